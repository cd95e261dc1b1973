#include "BankPlan.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <set>

namespace weir {
namespace {

using Kind = Split::Kind;
using Offsets = std::set<int64_t>;
using Group = llvm::SmallVector<const Op *>;

constexpr uint64_t mostRotatedBanks = 64;

Offsets offsetsOf(const Linear &fixed) {
  Lanes lanes;
  for (const Linear::Term &term : fixed.terms)
    lanes = uniteLanes(lanes, term.atom->lanes);
  Offsets offsets;
  forEachInstance(lanes, [&](llvm::ArrayRef<unsigned> indices) {
    int64_t sum = fixed.constant;
    for (const Linear::Term &term : fixed.terms) {
      llvm::SmallVector<unsigned, 2> own;
      for (const Lane *lane : term.atom->lanes)
        own.push_back(indices[llvm::find(lanes, lane) - lanes.begin()]);
      const llvm::APInt value = evaluateStatic(*term.atom, own);
      sum += term.coefficient *
             (term.isSigned ? value.sextOrTrunc(64) : value.zextOrTrunc(64)).getSExtValue();
    }
    offsets.insert(sum);
  });
  return offsets;
}

size_t countResidues(const Offsets &offsets, uint64_t modulus) {
  Offsets residues;
  for (const int64_t offset : offsets)
    residues.insert(llvm::mod(offset, static_cast<int64_t>(modulus)));
  return residues.size();
}

Split normalized(Split split, uint64_t size) {
  if (split.kind == Kind::None || size <= 1 || (split.factor <= 1 && split.kind != Kind::Complete))
    return {};
  return split.kind == Kind::Complete || split.factor >= size ? Split{Kind::Complete, size} : split;
}

/// What the accesses of one iteration do along one dimension.
struct Pattern {
  Offsets offsets;
  int64_t grain = 0;
  Range moves = Interval{0, 0};
  bool hasLanes = false;
  bool movesTogether = true;

  Pattern(const Group &group, size_t place, uint64_t size) {
    const Linear first = SubscriptParts(group.front()->subscripts()[place], size).dynamic;
    for (const Op *access : group) {
      const SubscriptParts parts(access->subscripts()[place], size);
      offsets.merge(offsetsOf(parts.fixed));
      grain = std::gcd(grain, parts.grain());
      moves = uniteRanges(moves, parts.dynamic.range());
      hasLanes |= !parts.fixed.isConstant();
      movesTogether &= parts.dynamic == first && !parts.isIrregular();
    }
  }

  /// The fewest banks that keep the offsets apart.
  Split split(uint64_t size) const {
    const uint64_t count = offsets.size();
    if (count < 2)
      return {};
    if (grain == 0 && size <= 4 * count)
      return {Kind::Complete, size};
    int64_t stride = 0;
    for (const int64_t offset : offsets)
      stride = std::gcd(stride, offset);
    const uint64_t blocks = llvm::divideCeil(size, stride);
    if (grain != 0 && moves && Interval{0, stride - 1}.contains(*moves) &&
        std::cmp_equal(llvm::divideCeil(size, blocks), stride))
      return {Kind::Block, blocks};
    const auto firstThatSeparates = [&](size_t wanted,
                                        llvm::function_ref<bool(uint64_t)> isAllowed) {
      for (uint64_t factor = wanted; factor <= 8 * wanted; ++factor)
        if (isAllowed(factor) && countResidues(offsets, factor) == wanted)
          return Split{Kind::Cyclic, factor};
      return Split{};
    };
    // Banks that never rotate need no multiplexers.
    const size_t aligned = grain == 0 ? count : countResidues(offsets, grain);
    const Split still =
        firstThatSeparates(aligned, [&](uint64_t factor) { return grain % factor == 0; });
    if (!movesTogether || count > mostRotatedBanks || (still.factor > 1 && 2 * aligned >= count))
      return still;
    const Split cheap =
        firstThatSeparates(count, [](uint64_t factor) { return std::has_single_bit(factor); });
    return cheap.kind != Kind::None ? cheap
                                    : firstThatSeparates(count, [](uint64_t) { return true; });
  }
};

/// Whether the splits, as made by `Pattern`, always send two accesses to different banks.
bool areSeparated(const Op &a, const Op &b, llvm::ArrayRef<Split> splits) {
  for (auto [place, split] : llvm::enumerate(splits)) {
    const uint64_t size = a.memory->dimensions[place].size;
    const SubscriptParts left(a.subscripts()[place], size);
    const SubscriptParts right(b.subscripts()[place], size);
    // The split may have been made for another loop.
    const bool areCongruent =
        split.kind == Kind::Cyclic && left.fixed.isConstant() && right.fixed.isConstant() &&
        (left.fixed.constant - right.fixed.constant) % static_cast<int64_t>(split.factor) == 0;
    if (split.kind != Kind::None && left.fixed != right.fixed && !areCongruent &&
        (left.dynamic == right.dynamic ||
         std::gcd(left.grain(), right.grain()) % split.factor == 0))
      return true;
  }
  return false;
}

/// Whether data choose a different place for each lane.
bool scatters(const Op *access) {
  return llvm::any_of(
      llvm::zip(access->subscripts(), access->memory->dimensions), [](const auto &each) {
        const auto [subscript, dimension] = each;
        return !subscript->lanes.empty() && SubscriptParts(subscript, dimension.size).isIrregular();
      });
}

bool isCrowded(const Group &group, llvm::ArrayRef<Split> splits) {
  return llvm::any_of(llvm::ArrayRef(group).take_front(16), [&](const Op *access) {
    return std::cmp_greater(
        llvm::count_if(group,
                       [&](const Op *other) { return !areSeparated(*access, *other, splits); }),
        portsOfRam);
  });
}

void widen(Split &split, Split wanted, uint64_t size) {
  if (split.kind == Kind::Cyclic && wanted.kind == Kind::Cyclic)
    wanted.factor = std::lcm(split.factor, wanted.factor);
  wanted = normalized(wanted, size);
  if (wanted.factor > split.factor)
    split = wanted;
}

struct Demand {
  /// The accesses of each region, and whether it is the body of a loop.
  llvm::SmallVector<std::pair<Group, bool>> groups;
};

void collect(const Region &region, bool isLoop, llvm::MapVector<Memory *, Demand> &demands) {
  llvm::MapVector<Memory *, Group> groups;
  for (const Op *op : region) {
    if (op->isAccess())
      groups[op->memory].push_back(op);
    if (op->is(Opcode::Loop))
      collect(op->loop->body, true, demands);
    for (const Task *task : op->tasks)
      collect(task->body, false, demands);
  }
  for (auto &[memory, group] : groups)
    demands[memory].groups.emplace_back(
        std::move(group),
        isLoop && llvm::none_of(region, [](const Op *op) { return op->is(Opcode::Loop); }));
}

/// Adds to `splits` what lanes need, then what crowded iterations need, leaving `isFixed` ones.
void inferSplits(const Memory &memory, const Demand &demand, std::vector<Split> &splits,
                 llvm::function_ref<bool(size_t)> isFixed) {
  for (const bool forLanes : {true, false})
    for (const auto &[group, isPipeline] : demand.groups)
      for (auto [place, dimension] : llvm::enumerate(memory.dimensions)) {
        if (isFixed(place) || (!forLanes && !(isPipeline && isCrowded(group, splits))))
          continue;
        const auto serve = [&, place = place, size = dimension.size](const Group &accesses) {
          const Pattern pattern(accesses, place, size);
          if (pattern.hasLanes || !forLanes)
            widen(splits[place], pattern.split(size), size);
        };
        if (!forLanes)
          serve(group);
        for (const Op *access : group)
          if (forLanes && !access->subscripts()[place]->lanes.empty())
            serve({access});
      }
}

/// Whether one loop fills one index of a dimension while another may read a second: double
/// buffering, whose loops can only run side by side on separate banks.
bool holdsBuffers(const Demand &demand, size_t place, uint64_t size) {
  constexpr uint64_t mostBuffers = 4;
  llvm::SmallVector<const Op *> filled;
  llvm::SmallVector<const Op *> drained;
  for (const auto &[group, isPipeline] : demand.groups) {
    const Op *index = group.front()->subscripts()[place];
    bool isSteady =
        isPipeline && index->lanes.empty() &&
        llvm::all_of(group, [&](const Op *access) { return access->subscripts()[place] == index; });
    forEachSource(
        index, [&](const Op &source) { isSteady &= !source.loop || !source.loop->isInnermost(); });
    if (!isSteady)
      return false;
    (group.back()->is(Opcode::Store) ? filled : drained).push_back(index);
  }
  return size <= mostBuffers && llvm::any_of(filled, [&](const Op *index) {
           return llvm::any_of(drained, [&](const Op *other) { return other != index; });
         });
}

std::vector<Split> chooseSplits(const Memory &memory, const Demand &demand, bool infer) {
  std::vector<Split> requested(memory.dimensions.size());
  for (auto [split, asked, dimension] :
       llvm::zip(requested, memory.requestedSplits, memory.dimensions))
    split = normalized(asked, dimension.size);
  // A port that is split completely is scalars, even if a dimension has only one index.
  if (memory.port && !memory.requestedSplits.empty() &&
      llvm::all_of(memory.requestedSplits,
                   [](const Split &asked) { return asked.kind == Kind::Complete; }))
    return memory.requestedSplits;
  // Whoever partitions a port has said which pins it is to have.
  const bool isFixed =
      memory.port && (!memory.isIndexedByUnroll || findPragma(memory.pragmas, "array_partition"));
  if (!infer || !memory.allowsAutomaticBanking || isFixed)
    return requested;
  std::vector<Split> splits = memory.port ? requested : std::vector<Split>(requested.size());
  inferSplits(memory, demand, splits,
              [&](size_t place) { return memory.port && requested[place].kind != Kind::None; });
  if (llvm::any_of(demand.groups, [&](const auto &each) {
        return each.second && (isCrowded(each.first, splits) || llvm::any_of(each.first, scatters));
      }))
    for (auto [split, asked, dimension] : llvm::zip(splits, requested, memory.dimensions))
      widen(split, asked, dimension.size);
  for (const auto [place, asked] : llvm::enumerate(requested))
    if (asked.kind == Kind::Complete && holdsBuffers(demand, place, asked.factor))
      splits[place] = asked;
  return splits;
}

bool isSplittable(const Memory &memory) {
  if (llvm::any_of(memory.dimensions,
                   [](const Dimension &each) { return each.isBanked || each.size == 0; }))
    return false;
  // The front end gives an array the protocol of a scalar only if it is split completely.
  return !memory.port || memory.port->protocol <= Protocol::Memory;
}

void declineBusSplits(const Memory &memory, PassContext &context) {
  const Port *port = memory.port;
  if (!port || (port->protocol != Protocol::AxiLite && port->protocol != Protocol::AxiMaster))
    return;
  for (const Pragma *pragma : memory.pragmas)
    if (pragma->name == "array_partition" || pragma->name == "array_reshape")
      context.diagnostics.report(
          warning("split-bus-port", pragma->location,
                  fmt::format("'{}' is on a bus, and cannot be partitioned", port->name))
              .help("copy it into a local array, and partition that"));
}

} // namespace

SubscriptParts::SubscriptParts(Op *subscript, uint64_t size)
    : fixed(linearizeSubscript(subscript, size)) {
  for (const Linear::Term &term : fixed.terms)
    if (!term.atom->isStatic)
      dynamic.terms.push_back(term);
  llvm::erase_if(fixed.terms, [](const Linear::Term &term) { return !term.atom->isStatic; });
}

int64_t SubscriptParts::grain() const {
  int64_t divisor = 0;
  for (const Linear::Term &term : dynamic.terms)
    divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

bool SubscriptParts::isIrregular() const {
  return llvm::any_of(dynamic.terms,
                      [](const Linear::Term &term) { return !term.atom->lanes.empty(); });
}

BankPlan planBanks(const Kernel &kernel, PassContext &context) {
  llvm::MapVector<Memory *, Demand> demands;
  // A port keeps the banks that it asked for even if nothing touches it.
  for (const Port &port : kernel.ports)
    if (port.memory)
      demands[port.memory];
  collect(kernel.body->top, false, demands);
  BankPlan plan;
  for (const auto &[memory, demand] : demands) {
    if (!isSplittable(*memory)) {
      declineBusSplits(*memory, context);
      continue;
    }
    std::vector<Split> splits = chooseSplits(*memory, demand, context.infer);
    double banks = 1;
    for (const Split &split : splits)
      banks *= static_cast<double>(split.factor);
    // The banks of a port are listed one by one; the others are only a count.
    context.budget.checkOperations(
        memory->port ? 4 * banks : banks / 16, memory->location,
        fmt::format("splitting '{}' into {:.0f} banks", memory->name, banks),
        "partition fewer dimensions, or by a smaller factor");
    if (banks > 1)
      plan[memory] = std::move(splits);
  }
  return plan;
}

} // namespace weir
