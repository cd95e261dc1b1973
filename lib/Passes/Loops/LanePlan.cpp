#include "LanePlan.h"

#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetOperations.h>

namespace weir {
namespace {

using Step = LanePlan::Step;

/// Running each operation for all iterations before the next keeps dependences that point
/// forwards in the body, and breaks the others.
bool hasBackwardDependence(const Loop &loop) {
  llvm::MapVector<const Memory *, llvm::SmallVector<const Op *>> seen;
  for (const Op *op : loop.body) {
    if (!op->isAccess())
      continue;
    seen[op->memory].push_back(op);
    for (const Op *above : seen[op->memory])
      if ((op->is(Opcode::Store) || above->is(Opcode::Store)) && nestDistance(&loop, *op, *above))
        return true;
  }
  return false;
}

/// The combiner if `op` folds one more value into `chain`; `Select` if it merely passes it on.
std::optional<Opcode> linkOf(const Op &op, const OpSet &chain, unsigned width) {
  const auto isChained = [&](size_t index) { return chain.contains(op.operands[index]); };
  if (op.is(Opcode::Select))
    return !isChained(0) && isChained(1) && isChained(2) ? std::optional(op.opcode) : std::nullopt;
  if (op.is(Opcode::ZExt) || op.is(Opcode::SExt) ||
      (op.is(Opcode::Extract) && op.operands[1]->isZero() && op.width() >= width))
    return Opcode::Select;
  if (op.is(Opcode::Sub))
    return isChained(1) ? std::nullopt : std::optional(Opcode::Add);
  if (!isCombiner(op.opcode) || isChained(0) == isChained(1))
    return std::nullopt;
  // Sums and bit operations survive truncation; a minimum or maximum does not.
  const bool isOrdered = op.opcode >= Opcode::UMin;
  return isOrdered && op.width() != width ? std::nullopt : std::optional(op.opcode);
}

std::optional<Step> asReduction(const Carried &carried, const OpSet &chain) {
  std::optional<Opcode> combiner;
  for (const Op *op : chain) {
    if (op == carried.variable)
      continue;
    const auto link = linkOf(*op, chain, carried.variable->width());
    if (!link || (*link != Opcode::Select && combiner && *link != *combiner))
      return std::nullopt;
    if (*link != Opcode::Select)
      combiner = link;
  }
  return combiner ? std::optional(Step{Step::Kind::Reduce, *combiner}) : std::nullopt;
}

std::optional<Step> asPack(const Loop &loop, const Carried &carried, const OpSet &chain) {
  const Op &insert = *carried.next;
  if (chain.size() != 2 || !insert.is(Opcode::Insert) || insert.operands[0] != carried.variable ||
      insert.operands[1] == carried.variable)
    return std::nullopt;
  const Linear offset = linearize(insert.operands[2]);
  const int64_t stride = offset.coefficientOf(loop.index);
  const auto isSteady = [&](const Linear::Term &term) {
    return term.atom == loop.index || isInvariant(term.atom, loop);
  };
  if (std::abs(stride) != insert.operands[1]->width() || !llvm::all_of(offset.terms, isSteady))
    return std::nullopt;
  return Step{Step::Kind::Pack, Opcode::Add, stride < 0};
}

std::optional<Step> stepOf(const Loop &loop, const Carried &carried) {
  const OpSet chain = dependents(loop.body, carried.variable);
  if (llvm::any_of(loop.carried, [&](const Carried &other) {
        return &other != &carried && chain.contains(other.next);
      }))
    return std::nullopt;
  if (!chain.contains(carried.next))
    return chain.size() == 1 ? std::optional(Step{}) : std::nullopt;
  if (auto pack = asPack(loop, carried, chain))
    return pack;
  return asReduction(carried, chain);
}

} // namespace

std::optional<Opcode> combinerOf(const Loop &loop, const Carried &carried) {
  OpSet chain = dependents(loop.body, carried.variable);
  llvm::set_intersect(chain, sources(loop, carried.next));
  const auto step = asReduction(carried, chain);
  return step ? std::optional(step->combiner) : std::nullopt;
}

std::optional<LanePlan> planLanes(const Loop &loop) {
  const auto fitsLanes = [](const Op *op) {
    return !op->isEffect() || (op->isAccess() && !op->isVolatile()) || op->is(Opcode::Assert);
  };
  if (loop.constantTrips().value_or(0) < 2 || !llvm::all_of(loop.body, fitsLanes))
    return std::nullopt;
  LanePlan plan;
  llvm::SmallVector<std::optional<Step>> steps;
  for (const Carried &carried : loop.carried)
    steps.push_back(stepOf(loop, carried));
  for (auto [carried, step] : llvm::zip(loop.carried, steps))
    if (auto tournament = step ? std::nullopt : findTournament(loop, carried)) {
      for (const Carried *member : tournament->members)
        steps[member - loop.carried.data()] = Step{Step::Kind::Compete};
      plan.tournaments.push_back(std::move(*tournament));
    }
  for (const std::optional<Step> &step : steps) {
    if (!step)
      return std::nullopt;
    plan.steps.push_back(*step);
  }
  return hasBackwardDependence(loop) ? std::nullopt : std::optional(std::move(plan));
}

} // namespace weir
