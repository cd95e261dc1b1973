#include "Tails.h"

#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Reads one access's predicate as guards and a limit.
class Conditions {
public:
  /// The access is number `place` of `count` in each iteration.
  Conditions(Op &predicate, const Loop &around, int64_t position, int64_t count)
      : loop(around), place(position), size(count) {
    const bool isPicked = predicate.is(Opcode::Pick) && predicate.operands[1]->asConstant();
    if (isPicked) {
      lane = predicate.lane;
      laneIndex = static_cast<int64_t>(predicate.operands[1]->value.getZExtValue());
    }
    add(isPicked ? *predicate.operands[0] : predicate);
    llvm::sort(guards, [](const Op *a, const Op *b) { return a->id < b->id; });
  }

  llvm::SmallVector<Op *, 2> guards;
  std::optional<Linear> limit;

private:
  void add(Op &condition) {
    if (condition.is(Opcode::And)) {
      add(*condition.operands[0]);
      add(*condition.operands[1]);
    } else if (const auto own = limitOf(condition); own && (!limit || limit->terms == own->terms)) {
      limit = limit && limit->constant < own->constant ? limit : own;
    } else if (!condition.isAllOnes()) {
      guards.push_back(&condition);
    }
  }

  std::optional<Linear> limitOf(const Op &condition) const {
    const bool isNegated = condition.is(Opcode::Not);
    const Op &test = isNegated ? *condition.operands[0] : condition;
    if ((!test.is(Opcode::ULt) && !test.is(Opcode::SLt)) || test.operands[0]->width() > 64)
      return std::nullopt;
    const auto side = [&](bool isRight) {
      return linearize(test.operands[isRight ? 1 : 0], test.is(Opcode::SLt));
    };
    // The condition holds where this exceeds `size * index + place`, once the index is taken out.
    std::optional<Linear> room = addScaled(side(!isNegated), side(isNegated), -1);
    if (!room || room->coefficientOf(loop.index) != -size)
      return std::nullopt;
    Linear rest{room->constant};
    for (const Linear::Term &term : room->terms)
      if (term.atom->is(Opcode::LaneIndex) && term.atom->lane == lane && term.coefficient == -1)
        rest.constant -= laneIndex;
      else if (term.atom->lanes.empty() && isInvariant(term.atom, loop) &&
               std::abs(term.coefficient) == 1)
        rest.terms.push_back(term);
      else if (term.atom != loop.index && term.atom->is(Opcode::Index) && term.atom->width() <= 32)
        rest.terms.push_back(term);
      else if (term.atom != loop.index)
        return std::nullopt;
    return addScaled(rest, Linear{place + (isNegated ? 1 : 0)}, 1);
  }

  const Loop &loop;
  const int64_t place;
  const int64_t size;
  const Lane *lane = nullptr;
  int64_t laneIndex = 0;
};

} // namespace

std::optional<Tail> findTail(llvm::ArrayRef<Op *> accesses, const Loop &loop) {
  if (!loop.isCounted())
    return std::nullopt;
  const auto size = static_cast<int64_t>(accesses.size());
  const Conditions last(*accesses.back()->predicate, loop, size - 1, size);
  if (!last.limit || llvm::any_of(last.guards, [](const Op *op) { return !op->lanes.empty(); }))
    return std::nullopt;
  for (int64_t place = 0; place + 1 < size; ++place) {
    const Conditions own(*accesses[place]->predicate, loop, place, size);
    // The builder folds a test that the ranges decide.
    const Range index = loop.index->unsignedRange();
    const Range limit = last.limit->range();
    const bool isAlwaysBelow = index && limit && (size * index->high) + place < limit->low;
    if (own.guards != last.guards || (own.limit ? own.limit != last.limit : !isAlwaysBelow))
      return std::nullopt;
  }
  return Tail{last.guards, *last.limit};
}

} // namespace weir
