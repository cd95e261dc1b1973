#include "BankPlan.h"
#include "weir/Graph/Rewriter.h"

namespace weir {
namespace {

using Loads = llvm::SmallVector<Op *>;

class Gatherer : public Rewriter {
public:
  Gatherer(Kernel &target, Memory &banked, size_t dimension, Split how)
      : Rewriter(target), memory(banked), place(dimension), split(how) {
    findGroups(kernel.body->top);
  }

  bool hasWork() const { return !groups.empty(); }

private:
  SubscriptParts partsOf(const Op *load, size_t dimension) const {
    return {load->subscripts()[dimension], memory.dimensions[dimension].size};
  }

  /// Whether the load's lanes differ only in their banks, which data choose.
  bool permutesBanks(const Op *load) const {
    const Lanes &own = load->subscripts()[place]->lanes;
    return split.kind == Split::Kind::Complete && !own.empty() &&
           partsOf(load, place).isIrregular() && memory.dimensions.size() > 1 &&
           llvm::all_of(llvm::enumerate(load->subscripts()), [&](const auto &each) {
             const Lanes &other = each.value()->lanes;
             return each.index() == place ||
                    uniteLanes(own, other).size() == own.size() + other.size();
           });
  }

  bool hasMovingBank(const Op *load) const {
    if (permutesBanks(load))
      return true;
    const SubscriptParts parts = partsOf(load, place);
    return load->subscripts()[place]->lanes.empty() &&
           (split.kind == Split::Kind::Complete ? parts.grain() != 0
                                                : parts.grain() % split.factor != 0);
  }

  /// Whether `op` can be computed where `first` stands.
  static bool isReadyAt(const Op *op, const Op *first, unsigned depth = 0) {
    if (op->isStatic || op->is(Opcode::Input) || op->id < first->id)
      return true;
    return !op->isLeaf() && !op->isEffect() && depth < 10 &&
           llvm::all_of(
               op->operands,
               [&](const Op *operand) { return isReadyAt(operand, first, depth + 1); });
  }

  bool fits(const Op *load, const Loads &group) const {
    const Op *first = group.front();
    for (size_t dimension = 0; dimension < memory.dimensions.size(); ++dimension) {
      const SubscriptParts own = partsOf(load, dimension);
      const SubscriptParts other = partsOf(first, dimension);
      const bool mayDiffer = dimension == place && split.kind == Split::Kind::Complete;
      if (!mayDiffer &&
          (own.dynamic != other.dynamic || (dimension != place && own.fixed != other.fixed)))
        return false;
    }
    const auto sharesBank = [&](const Op *member) {
      const int64_t distance =
          partsOf(load, place).fixed.constant - partsOf(member, place).fixed.constant;
      return distance % static_cast<int64_t>(split.factor) == 0;
    };
    return isReadyAt(load->predicate, first) && isReadyAt(load->subscripts()[place], first) &&
           (split.kind == Split::Kind::Complete
                ? addressLanesOf(load) == addressLanesOf(first)
                : load->lanes == first->lanes && llvm::none_of(group, sharesBank));
  }

  /// Along any other lane of a load, only the bank or the predicate changes.
  Lanes addressLanesOf(const Op *load) const {
    Lanes lanes;
    for (const auto [dimension, subscript] : llvm::enumerate(load->subscripts()))
      if (dimension != place)
        lanes = uniteLanes(lanes, subscript->lanes);
    return lanes;
  }

  void findGroups(const Region &region) {
    std::vector<Loads> open;
    const auto close = [&] {
      for (Loads &group : std::exchange(open, {}))
        if (group.size() > 1 || permutesBanks(group.front()))
          groups[group.front()] = group;
    };
    for (Op *op : region) {
      if (op->is(Opcode::Loop))
        findGroups(op->loop->body);
      for (const Task *task : op->tasks)
        findGroups(task->body);
      if (op->is(Opcode::Load) && op->memory == &memory && hasMovingBank(op)) {
        const auto group = llvm::find_if(open, [&](const Loads &each) { return fits(op, each); });
        (group == open.end() ? open.emplace_back() : *group).push_back(op);
      } else if (op->is(Opcode::Loop) || op->is(Opcode::Dataflow) ||
                 (op->is(Opcode::Store) && op->memory == &memory)) {
        close();
      }
    }
    close();
  }

  Op *mapEarly(Op *op, const Op *first) {
    if (op->isStatic || op->isLeaf() || op->id < first->id)
      return map(op);
    for (Op *operand : op->operands)
      mapEarly(operand, first);
    visit(*op);
    return map(op);
  }

  void gather(const Loads &group) {
    const Op *first = group.front();
    Op load = prototypeOf(*first);
    const bool readsAllBanks = split.kind == Split::Kind::Complete;
    Lanes used;
    for (const Op *member : group)
      used = uniteLanes(used, member->lanes);
    const Lane *lane =
        kernel.laneOf(static_cast<unsigned>(readsAllBanks ? split.factor : group.size()), used);
    Loads indices;
    Loads predicates;
    Loads offsets;
    for (const Op *member : group) {
      indices.push_back(readsAllBanks
                            ? build.resize(mapEarly(member->subscripts()[place], first), 32)
                            : build.number(indices.size()));
      predicates.push_back(mapEarly(member->predicate, first));
      offsets.push_back(build.constant(32, partsOf(member, place).fixed.constant));
    }
    if (readsAllBanks) {
      load.operands[place] = build.laneIndex(lane);
      load.predicate = build.boolean(false);
      const Lanes kept = addressLanesOf(first);
      for (auto [member, index, predicate] : llvm::zip(group, indices, predicates)) {
        Op *isWanted =
            build.bitAnd(predicate, build.compare(Opcode::Eq, index, build.laneIndex(lane)));
        for (const Lane *reader : member->lanes)
          if (!llvm::is_contained(kept, reader))
            isWanted = build.reduce(Opcode::Or, reader, isWanted);
        load.predicate = build.bitOr(load.predicate, isWanted);
      }
    } else {
      Op *base = materialize(build, partsOf(first, place).dynamic, 32,
                             [&](Op *atom) { return map(atom); });
      load.operands[place] = build.add(base, build.bundle(lane, offsets));
      load.predicate = build.bundle(lane, predicates);
    }
    Op *words = build.create(std::move(load));
    for (auto [member, index] : llvm::zip(group, indices))
      gathered[member] = build.pick(lane, words, index);
  }

  Op *rewrite(Op &old) override {
    if (const auto group = groups.find(&old); group != groups.end())
      gather(group->second);
    Op *word = gathered.lookup(&old);
    return word ? word : copy(old);
  }

  Memory &memory;
  size_t place;
  Split split;
  /// By their first member.
  llvm::DenseMap<const Op *, Loads> groups;
  llvm::DenseMap<const Op *, Op *> gathered;
};

} // namespace

void gatherLoads(Kernel &kernel, const BankPlan &plan) {
  for (const auto &[memory, splits] : plan)
    for (auto [place, split] : llvm::enumerate(splits))
      if (memory->role != Memory::Role::Rom && !memory->isVolatile() &&
          (split.kind == Split::Kind::Cyclic || split.kind == Split::Kind::Complete))
        if (Gatherer gatherer(kernel, *memory, place, split); gatherer.hasWork())
          gatherer.run();
}

} // namespace weir
