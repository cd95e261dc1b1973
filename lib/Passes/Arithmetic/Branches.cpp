#include "Demand.h"
#include "Recurrence.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Passes/LibraryOperators.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace arithmetic;

/// Smaller products cost less than the multiplexers on their operands.
constexpr unsigned leastProductBits = 16;
constexpr size_t mostArms = 16;

Opcode familyOf(const Op &op) { return op.is(Opcode::FSub) ? Opcode::FAdd : op.opcode; }

bool isCostly(const Op &op, const Device &device) {
  if (op.isStatic || op.operands.empty())
    return false;
  const Op &last = *op.operands.back();
  if (op.is(Opcode::Mul))
    return needsMultiplier(op, device) &&
           significanceOf(*op.operands.front()).bits + significanceOf(last).bits >=
               leastProductBits;
  if (op.opcode >= Opcode::UDiv && op.opcode <= Opcode::SRem)
    return !last.is(Opcode::Constant);
  return op.opcode >= Opcode::FAdd && op.opcode <= Opcode::FSqrt &&
         !(op.is(Opcode::FDiv) && exactReciprocal(last));
}

/// Operations of one region, of which an iteration needs at most one.
struct Group {
  std::vector<Op *> arms;
  /// For each arm, conditions that hold if it is needed, and do not if an earlier one is.
  std::vector<Conditions> choices;
};

class BranchMerger : public Rewriter {
public:
  BranchMerger(Kernel &target, const Device &chip) : Rewriter(target), device(chip) {}

  /// Returns whether there is anything to merge.
  bool plan();

private:
  void planPipeline(const Region &region, llvm::ArrayRef<Loop *> nest);
  void orderEffects(const Region &region);
  std::optional<Condition> separator(const Op &own, const Op &other) const;
  bool tryJoin(Group &group, Op &op);
  llvm::SmallVector<Op *> needsOf(const Op &op) const;
  bool reaches(const Op &from, llvm::function_ref<bool(const Op *)> isTarget) const;

  void rewriteRegion(const Region &old) override;
  void emit(Op &old);
  llvm::SmallVector<Op *, 2> operandsOf(const Op &arm, unsigned width);
  void emitGroup(const Group &group);

  const Device &device;
  std::vector<Conditions> demands;
  std::deque<Group> groups;
  llvm::DenseMap<const Op *, Group *> groupOf;
  llvm::DenseMap<const Op *, Op *> effectBefore;
  /// The operations of the present region that are still to be copied.
  llvm::DenseSet<const Op *> pending;
};

/// A load may move if nothing changes its memory and nobody watches it.
void BranchMerger::orderEffects(const Region &region) {
  llvm::DenseSet<const Memory *> stored;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Store))
      stored.insert(op.memory);
  });
  Op *last = nullptr;
  for (Op *op : region) {
    const Port *port = op->memory ? op->memory->port : nullptr;
    const bool mayMove = op->is(Opcode::Load) && !stored.contains(op->memory) &&
                         !op->isVolatile() && (!port || port->protocol != Protocol::AxiMaster);
    if (op->isEffect() && !mayMove)
      effectBefore[op] = std::exchange(last, op);
  }
}

/// A condition of `own` that fails whenever `other` is needed.
std::optional<Condition> BranchMerger::separator(const Op &own, const Op &other) const {
  const auto testsForConstant = [&](const Condition &condition) {
    const Op &test = kernel.body->ops[condition.first];
    const bool does =
        condition.second && test.is(Opcode::Eq) && test.operands[1]->is(Opcode::Constant);
    return does ? test.operands[0] : nullptr;
  };
  for (const Condition &a : demands[own.id])
    for (const Condition &b : demands[other.id])
      if (a.first == b.first ? a.second != b.second
                             : testsForConstant(a) && testsForConstant(a) == testsForConstant(b))
        return a;
  return std::nullopt;
}

/// What must be copied before `op`, and with it all of its group.
llvm::SmallVector<Op *> BranchMerger::needsOf(const Op &op) const {
  llvm::SmallVector<Op *> needs(op.operands.begin(), op.operands.end());
  needs.append({op.predicate, effectBefore.lookup(&op)});
  if (const Group *group = groupOf.lookup(&op))
    for (const auto &[arm, choice] : llvm::zip(group->arms, group->choices)) {
      llvm::append_range(needs, arm->operands);
      for (const auto &[id, holds] : choice)
        needs.push_back(&kernel.body->ops[id]);
    }
  llvm::erase_if(needs, [&](const Op *need) { return !pending.contains(need); });
  return needs;
}

bool BranchMerger::reaches(const Op &from, llvm::function_ref<bool(const Op *)> isTarget) const {
  llvm::DenseSet<const Op *> seen;
  for (llvm::SmallVector<Op *> open = needsOf(from); !open.empty();) {
    const Op *op = open.pop_back_val();
    if (isTarget(op))
      return true;
    if (seen.insert(op).second)
      llvm::append_range(open, needsOf(*op));
  }
  return false;
}

bool BranchMerger::tryJoin(Group &group, Op &op) {
  const Op &first = *group.arms.front();
  if (familyOf(first) != familyOf(op) || first.lanes != op.lanes ||
      first.constraints != op.constraints || (op.type.isFloat && first.type != op.type) ||
      group.arms.size() == mostArms)
    return false;
  Conditions choice;
  for (const Op *arm : group.arms) {
    const std::optional<Condition> condition = separator(op, *arm);
    if (!condition)
      return false;
    choice.push_back(*condition);
  }
  group.arms.push_back(&op);
  group.choices.push_back(std::move(choice));
  groupOf[&op] = &group;
  if (!reaches(op, [&](const Op *need) { return groupOf.lookup(need) == &group; }))
    return true;
  group.arms.pop_back();
  group.choices.pop_back();
  groupOf.erase(&op);
  return false;
}

void BranchMerger::planPipeline(const Region &region, llvm::ArrayRef<Loop *> nest) {
  std::vector<Op *> costly;
  llvm::copy_if(region, std::back_inserter(costly),
                [&](const Op *op) { return isCostly(*op, device); });
  if (costly.size() < 2)
    return;
  if (demands.empty())
    demands = findDemands(*kernel.body);
  // A multiplexer would lengthen a recurrence.
  std::erase_if(costly,
                [&](const Op *op) { return demands[op->id].empty() || isUrgent(*op, nest); });
  if (costly.size() < 2)
    return;
  orderEffects(region);
  pending = {region.begin(), region.end()};
  const size_t first = groups.size();
  for (Op *op : costly)
    if (llvm::none_of(llvm::drop_begin(groups, first),
                      [&](Group &group) { return tryJoin(group, *op); }))
      groupOf[op] = &groups.emplace_back(Group{{op}, {{}}});
  pending.clear();
}

bool BranchMerger::plan() {
  const Region &top = kernel.body->top;
  if (kernel.pipelinePragma != nullptr && kernel.body->loops.empty() &&
      kernel.body->tasks.empty() && llvm::none_of(top, [](const Op *op) {
        return op->is(Opcode::Store) && op->memory->isStatic;
      }))
    planPipeline(top, {});
  walk(top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && op.loop->isInnermost())
      planPipeline(op.loop->body, op.loop);
  });
  for (const Group &group : groups)
    if (group.arms.size() == 1)
      groupOf.erase(group.arms.front());
  return !groupOf.empty();
}

/// The wider factor of a product comes first, so that the merged one is no larger than it must be.
llvm::SmallVector<Op *, 2> BranchMerger::operandsOf(const Op &arm, unsigned width) {
  llvm::SmallVector<Op *, 2> operands;
  const bool isUnsigned = arm.is(Opcode::UDiv) || arm.is(Opcode::URem);
  for (Op *operand : arm.operands)
    operands.push_back(
        build.resize(map(operand), width,
                     arm.is(Opcode::Mul) ? significanceOf(*operand).isSigned : !isUnsigned));
  if (arm.is(Opcode::FSub))
    operands[1] = build.create(Opcode::FNeg, arm.type, operands[1]);
  if (arm.is(Opcode::Mul) &&
      significanceOf(*arm.operands[0]).bits < significanceOf(*arm.operands[1]).bits)
    std::swap(operands[0], operands[1]);
  return operands;
}

void BranchMerger::emitGroup(const Group &group) {
  const Op &first = *group.arms.front();
  build.location = first.location;
  unsigned width = 0;
  for (const Op *arm : group.arms)
    width = std::max(width, arm->width());
  llvm::SmallVector<Op *, 2> merged = operandsOf(first, width);
  for (const auto &[arm, choice] : llvm::drop_begin(llvm::zip(group.arms, group.choices))) {
    Op *isChosen =
        conjunction(build, choice, [&](unsigned id) { return map(&kernel.body->ops[id]); });
    for (auto [operand, own] : llvm::zip(merged, operandsOf(*arm, width)))
      operand = build.select(isChosen, own, operand);
  }
  const llvm::SaveAndRestore<llvm::ArrayRef<Constraint>> governed(build.constraints,
                                                                  first.constraints);
  Op *result = build.create(familyOf(first), {width, first.type.isFloat}, merged);
  for (const Op *arm : group.arms) {
    const Significance used = significanceOf(*arm);
    bind(arm, build.resize(build.resize(result, used.bits), arm->width(), used.isSigned));
    pending.erase(arm);
  }
}

void BranchMerger::emit(Op &old) {
  if (!pending.contains(&old))
    return;
  for (Op *need : needsOf(old))
    emit(*need);
  if (const Group *group = groupOf.lookup(&old))
    return emitGroup(*group);
  pending.erase(&old);
  visit(old);
}

void BranchMerger::rewriteRegion(const Region &old) {
  if (llvm::none_of(old, [&](const Op *op) { return groupOf.contains(op); }))
    return Rewriter::rewriteRegion(old);
  pending = {old.begin(), old.end()};
  for (Op *op : old)
    emit(*op);
}

} // namespace

void mergeBranches(Kernel &kernel, PassContext &context) {
  BranchMerger merger(kernel, context.device);
  if (merger.plan())
    merger.run();
}

} // namespace weir
