#include "BankPlan.h"
#include "LaneMaps.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <fmt/format.h>

namespace weir {
namespace {

using Kind = Split::Kind;

/// One subscript of the banked memory.
struct Coordinate {
  Op *value = nullptr;
  /// Where banks rotate: `value` is (`fixed` + `rotation`) modulo the number of banks.
  Op *fixed = nullptr;
  Op *rotation = nullptr;
  /// Where they rotate by whole strips of one lane: that lane, and the strip that it reaches.
  const Lane *stripLane = nullptr;
  Op *strip = nullptr;
};

using Coordinates = llvm::SmallVector<Coordinate, 4>;

std::vector<Dimension> bankedShape(const Memory &memory, llvm::ArrayRef<Split> splits) {
  std::vector<Dimension> shape;
  for (auto [split, dimension] : llvm::zip(splits, memory.dimensions)) {
    const Dimension banks{split.factor, true};
    const Dimension words{llvm::divideCeil(dimension.size, split.factor), false};
    if (split.kind == Kind::Cyclic)
      shape.insert(shape.end(), {words, banks});
    else if (split.kind == Kind::Block)
      shape.insert(shape.end(), {banks, words});
    else
      shape.push_back(split.kind == Kind::Complete ? banks : dimension);
  }
  return shape;
}

/// Both kinds of split keep the order of elements, and only pad the end of the dimension.
Table paddedContents(const Memory &memory, llvm::ArrayRef<Split> splits, uint64_t words) {
  Table padded(memory.element.width, words);
  for (uint64_t element = 0; element < memory.elements(); ++element) {
    uint64_t rest = element;
    uint64_t address = 0;
    uint64_t stride = 1;
    for (auto [split, dimension] : llvm::reverse(llvm::zip(splits, memory.dimensions))) {
      address += stride * (rest % dimension.size);
      rest /= dimension.size;
      stride *= llvm::alignTo(dimension.size, split.factor);
    }
    padded.set(address, memory.contents.get(element));
  }
  return padded;
}

void reshape(Memory &memory, const std::vector<Split> &splits) {
  Memory banked{.dimensions = bankedShape(memory, splits)};
  if (!memory.contents.empty() && banked.elements() != memory.elements())
    memory.contents = paddedContents(memory, splits, banked.elements());
  memory.dimensions = std::move(banked.dimensions);
  if (memory.port)
    memory.port->splits = splits;
}

class Banker : public Rewriter {
public:
  Banker(Kernel &target, PassContext &given, const BankPlan &planned)
      : Rewriter(target), context(given), plan(planned) {
    for (const auto &[memory, splits] : plan) {
      sourceShapes[memory] = memory->dimensions;
      reshape(*memory, splits);
    }
  }

private:
  Op *compute(const Linear &form) {
    return materialize(build, form, 32, [](Op *atom) { return atom; });
  }

  Op *wrapped(Op *sum, int64_t modulus) {
    return build.select(build.withConstant(Opcode::ULt, sum, modulus), sum,
                        build.withConstant(Opcode::Add, sum, -modulus));
  }

  /// Quotient and remainder of a subscript, with as little division at run time as possible.
  std::pair<Coordinate, Coordinate> divide(Op *subscript, uint64_t size, int64_t divisor) {
    const SubscriptParts parts(subscript, size);
    Linear whole;
    Linear moving;
    Linear fixed{parts.fixed.constant};
    for (Linear::Term term :
         llvm::concat<const Linear::Term>(parts.dynamic.terms, parts.fixed.terms))
      if (term.coefficient % divisor == 0)
        whole.terms.push_back({term.atom, term.isSigned, term.coefficient / divisor});
      else
        (term.atom->isStatic ? fixed : moving).terms.push_back(term);
    const auto quotient = [&](Op *op) { return build.withConstant(Opcode::UDiv, op, divisor); };
    const auto remainder = [&](Op *op) { return build.withConstant(Opcode::URem, op, divisor); };
    const auto makeNonNegative = [&](Linear &form) {
      const Range range = form.range();
      if (!range || range->signedBits() > 30)
        return false;
      const int64_t laps = llvm::divideFloorSigned(static_cast<int64_t>(range->low), divisor);
      form.constant -= laps * divisor;
      whole.constant += laps;
      return true;
    };
    if (fixed.isConstant() && !moving.isConstant())
      moving.constant = std::exchange(fixed.constant, 0);
    if (!makeNonNegative(fixed) || !makeNonNegative(moving)) {
      if (parts.fixed.isConstant() || parts.isIrregular() || !parts.fixed.range())
        return {{quotient(build.resize(subscript, 32))}, {remainder(build.resize(subscript, 32))}};
      // Some lane is in bounds, so the part that they share is not far below zero.
      const int64_t laps = (static_cast<int64_t>(parts.fixed.range()->high) / divisor) + 1;
      whole = Linear{-laps};
      fixed = parts.fixed;
      moving = parts.dynamic;
      moving.constant = laps * divisor;
      makeNonNegative(fixed);
    }
    Op *still = compute(fixed);
    Op *turn = compute(moving);
    Op *sum = build.add(remainder(turn), remainder(still));
    Op *carry = build.resize(build.bitNot(build.withConstant(Opcode::ULt, sum, divisor)), 32);
    Op *word =
        build.add(build.add(compute(whole), quotient(turn)), build.add(quotient(still), carry));
    const bool rotates = !turn->isStatic && turn->lanes.empty();
    Coordinate bank{wrapped(sum, divisor), rotates ? remainder(still) : nullptr,
                    rotates ? remainder(turn) : nullptr};
    const std::optional<Linear> strips = rotates ? stripsOf(fixed, moving) : std::nullopt;
    if (!strips)
      return {{word}, bank};
    const Lane *lane = fixed.terms.front().atom->lane;
    // Where the banks end within a strip, its last lanes must be out of bounds, and not wrap.
    if (divisor % lane->count != 0 &&
        (std::cmp_not_equal(divisor, size) || whole != Linear{} || moving.range()->high >= divisor))
      return {{word}, bank};
    const auto count = static_cast<int64_t>(llvm::divideCeil(divisor, lane->count));
    if (count < 2)
      return {{word}, bank};
    bank.stripLane = lane;
    bank.strip = build.withConstant(Opcode::URem, compute(*strips), count);
    return {{build.add(compute(whole), build.withConstant(Opcode::UDiv, compute(*strips), count))},
            bank};
  }

  /// `moving` in strips, if `fixed` is the index of a lane and they never split a strip of it.
  static std::optional<Linear> stripsOf(const Linear &fixed, Linear moving) {
    if (fixed.constant != 0 || fixed.terms.size() != 1 || fixed.terms[0].coefficient != 1 ||
        !fixed.terms[0].atom->is(Opcode::LaneIndex) || !moving.range())
      return std::nullopt;
    const int64_t count = fixed.terms[0].atom->lane->count;
    bool isWhole = moving.constant % count == 0;
    moving.constant /= count;
    for (Linear::Term &term : moving.terms) {
      isWhole &= term.coefficient % count == 0;
      term.coefficient /= count;
    }
    return isWhole ? std::optional(moving) : std::nullopt;
  }

  Coordinates coordinatesOf(Memory &memory, llvm::ArrayRef<Op *> subscripts) {
    const auto found = plan.find(&memory);
    Coordinates coordinates;
    for (auto [place, subscript] : llvm::enumerate(subscripts)) {
      const Split split = found == plan.end() ? Split{} : found->second[place];
      const uint64_t size = found == plan.end() ? 0 : sourceShapes[&memory][place].size;
      if (split.kind == Kind::None || (split.kind == Kind::Complete && subscript->isStatic)) {
        coordinates.push_back({subscript});
      } else if (split.kind == Kind::Complete) {
        coordinates.push_back(subscript->lanes.empty()
                                  ? Coordinate{subscript}
                                  : divide(subscript, size, static_cast<int64_t>(size)).second);
      } else {
        const uint64_t divisor =
            split.kind == Kind::Cyclic ? split.factor : llvm::divideCeil(size, split.factor);
        const auto [high, low] = divide(subscript, size, static_cast<int64_t>(divisor));
        coordinates.append({high, low});
      }
    }
    return coordinates;
  }

  static Op *fixedPartOf(const Coordinate &coordinate) {
    return coordinate.rotation ? coordinate.fixed : coordinate.value;
  }

  /// A lane of the access whose instances cannot be given a bank each, or null.
  static const Lane *findSharingLane(const Lanes &lanes, const Coordinates &coordinates,
                                     llvm::ArrayRef<Dimension> shape) {
    Lanes served;
    for (auto [coordinate, dimension] : llvm::zip(coordinates, shape)) {
      const Op *fixed = fixedPartOf(coordinate);
      if (!dimension.isBanked || fixed->lanes.empty())
        continue;
      const Lanes all = uniteLanes(served, fixed->lanes);
      if (all.size() != served.size() + fixed->lanes.size() ||
          !InverseMap::of(*fixed, dimension.size))
        return fixed->lanes.back();
      served = all;
    }
    const auto *unserved =
        llvm::find_if(lanes, [&](const Lane *lane) { return !llvm::is_contained(served, lane); });
    return unserved == lanes.end() ? nullptr : *unserved;
  }

  Op *create(Op access, const Coordinates &coordinates) {
    access.operands.resize(access.is(Opcode::Store) ? 1 : 0);
    for (const Coordinate &coordinate : coordinates)
      access.operands.push_back(coordinate.value);
    return build.create(std::move(access));
  }

  /// Each bank then serves only one lane, and needs no multiplexer.
  void spreadStrips(Op &access, Coordinates &coordinates, llvm::ArrayRef<Dimension> shape,
                    Coordinate &own, const Lane *bank) {
    Op *index = build.laneIndex(bank);
    const unsigned count = own.stripLane->count;
    const LaneChoice owner{{own.stripLane, build.withConstant(Opcode::URem, index, count)}};
    access.predicate = build.bitAnd(
        pickAll(build, access.predicate, owner),
        build.compare(Opcode::Eq, own.strip, build.withConstant(Opcode::UDiv, index, count)));
    if (access.is(Opcode::Store))
      access.operands[0] = pickAll(build, access.operands[0], owner);
    for (auto [other, dimension] : llvm::zip(coordinates, shape))
      if (!dimension.isBanked)
        other.value = pickAll(build, other.value, owner);
    own = {index};
  }

  /// Where lanes do not simply line up with banks, the access runs along the banks instead: each
  /// bank takes the operands of the lane that wants it, and each lane picks its bank's word.
  Op *route(Op access, Coordinates coordinates, llvm::ArrayRef<Dimension> shape) {
    LaneChoice returns;
    LaneChoice strips;
    Lanes taken = access.lanes;
    for (auto [coordinate, dimension] : llvm::zip(coordinates, shape)) {
      const Op *fixed = fixedPartOf(coordinate);
      const Range range = fixed->unsignedRange();
      if (!dimension.isBanked || fixed->lanes.empty() ||
          (!coordinate.rotation && fixed->lanes.size() == 1 && range &&
           range->high < dimension.size))
        continue;
      const Lane *bank = kernel.laneOf(static_cast<unsigned>(dimension.size), taken);
      taken = uniteLanes(taken, {bank});
      const auto banks = static_cast<int64_t>(dimension.size);
      if (const Lane *lane = coordinate.stripLane) {
        const Lane *each =
            kernel.laneOf(static_cast<unsigned>(llvm::divideCeil(banks, lane->count)), taken);
        taken = uniteLanes(taken, {each});
        Op *first = build.withConstant(Opcode::Mul, build.laneIndex(each), lane->count);
        returns.emplace_back(bank,
                             build.binary(Opcode::UMin, build.add(first, build.laneIndex(lane)),
                                          build.constant(32, banks - 1)));
        strips.emplace_back(each, coordinate.strip);
        spreadStrips(access, coordinates, shape, coordinate, bank);
        continue;
      }
      LaneChoice choice;
      Op *isWanted =
          InverseMap::of(*fixed, dimension.size)->apply(build, build.laneIndex(bank), choice);
      Op *source = build.laneIndex(bank);
      if (coordinate.rotation)
        source = wrapped(
            build.sub(build.withConstant(Opcode::Add, source, banks), coordinate.rotation), banks);
      const auto moved = [&](Op *value) {
        return build.pick(bank, pickAll(build, value, choice), source);
      };
      access.predicate = build.bitAnd(moved(access.predicate), build.pick(bank, isWanted, source));
      if (access.is(Opcode::Store))
        access.operands[0] = moved(access.operands[0]);
      for (auto [other, otherDimension] : llvm::zip(coordinates, shape))
        if (!otherDimension.isBanked)
          other.value = moved(other.value);
      returns.emplace_back(bank, coordinate.value);
      coordinate = {build.laneIndex(bank)};
    }
    Op *result = create(std::move(access), coordinates);
    return result && result->width() != 0 ? pickAll(build, pickAll(build, result, returns), strips)
                                          : result;
  }

  /// `op` at one index, recomputed where that keeps it a linear form.
  Op *specialize(Op *op, const Lane *lane, Op *index, unsigned depth = 0) {
    if (!op->variesAlong(lane) || op->isLeaf() || op->isEffect() || op->lane || depth > 8)
      return build.pick(lane, op, index);
    llvm::SmallVector<Op *, 3> operands;
    for (Op *operand : op->operands)
      operands.push_back(specialize(operand, lane, index, depth + 1));
    return build.create(op->opcode, op->type, operands);
  }

  Op *expand(const Op &access, const Lane *lane) {
    expanded += lane->count;
    context.budget.checkOperations(
        8 * expanded, access.location,
        fmt::format("serving the lanes that read or write '{}' one by one", access.memory->name),
        "partition the dimension that the unrolled loop runs along, or unroll by a smaller factor");
    llvm::SmallVector<Op *> words;
    for (unsigned index = 0; index < lane->count; ++index) {
      Op single = access;
      single.predicate = build.pick(lane, access.predicate, build.number(index));
      for (auto [place, operand] : llvm::enumerate(single.operands))
        operand = access.is(Opcode::Store) && place == 0
                      ? build.pick(lane, operand, build.number(index))
                      : specialize(operand, lane, build.number(index));
      words.push_back(place(std::move(single)));
    }
    return access.is(Opcode::Load) ? build.bundle(lane, words) : nullptr;
  }

  Op *place(Op access) {
    access.lanes.clear();
    for (const Op *operand : access.operands)
      access.lanes = uniteLanes(access.lanes, operand->lanes);
    for (const Lane *lane : Lanes(access.predicate->lanes))
      if (!llvm::is_contained(access.lanes, lane))
        access.predicate = build.reduce(Opcode::Or, lane, access.predicate);
    Memory &memory = *access.memory;
    const llvm::ArrayRef<Dimension> shape = memory.dimensions;
    const Coordinates coordinates = coordinatesOf(memory, access.subscripts());
    for (auto [coordinate, dimension] : llvm::zip(coordinates, shape))
      if (dimension.isBanked && coordinate.value->asConstant() >= dimension.size)
        return access.is(Opcode::Load) ? build.zero(access.type) : nullptr;
    if (access.is(Opcode::Load) && (memory.role == Memory::Role::Rom ||
                                    llvm::all_of(shape, std::mem_fn(&Dimension::isBanked))))
      return create(std::move(access), coordinates);
    const Lane *sharing = findSharingLane(access.lanes, coordinates, shape);
    return sharing ? expand(access, sharing) : route(std::move(access), coordinates, shape);
  }

  Op *rewrite(Op &old) override { return old.isAccess() ? place(prototypeOf(old)) : copy(old); }

  PassContext &context;
  const BankPlan &plan;
  llvm::DenseMap<const Memory *, std::vector<Dimension>> sourceShapes;
  double expanded = 0;
};

} // namespace

void assignBanks(Kernel &kernel, PassContext &context) {
  const BankPlan plan = planBanks(kernel, context);
  gatherLoads(kernel, plan);
  Banker(kernel, context, plan).run();
}

} // namespace weir
