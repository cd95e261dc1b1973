#pragma once

#include "Tournament.h"

namespace weir {

/// How the iterations of a loop can all happen at once.
struct LanePlan {
  /// What the loop does to one of its variables.
  struct Step {
    enum class Kind { Reduce, Pack, Last, Compete };

    Kind kind = Kind::Last;
    Opcode combiner = Opcode::Add;
    /// For `Pack`: later iterations fill lower bits.
    bool isReversed = false;
  };

  /// In the order of `Loop::carried`.
  std::vector<Step> steps;
  /// These settle the variables that `Compete`.
  std::vector<Tournament> tournaments;
};

/// The associative operation by which each iteration folds values into the variable, if that is
/// all that its next value does with it.
std::optional<Opcode> combinerOf(const Loop &loop, const Carried &carried);

/// Nothing unless the loop is innermost, has a constant trip count, and its iterations are
/// independent but for such steps.
std::optional<LanePlan> planLanes(const Loop &loop);

} // namespace weir
