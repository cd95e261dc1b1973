#pragma once

#include "weir/Analysis/Uses.h"
#include "weir/Graph/Builder.h"

namespace weir {

/// Variables that a loop replaces together whenever a candidate beats the best so far, as in an
/// argmax. All iterations then do what the one with the winning candidate would do alone.
struct Tournament {
  /// The variable that holds the best, then those that go with it.
  llvm::SmallVector<const Carried *> members;
  /// The members, and all that is computed from them.
  OpSet chain;
  Op *candidate = nullptr;
  /// `ULt`, `SLt` or `FLt`; `FMin` orders floats too, but puts -0 below +0.
  Opcode order = Opcode::ULt;
  bool largerWins = false;
  bool laterWinsTie = false;
  /// Conditions that the members do not affect, and the settings of them (one bit each) under
  /// which an iteration takes part.
  llvm::SmallVector<Op *> guards;
  llvm::SmallVector<unsigned> entries;
};

std::optional<Tournament> findTournament(const Loop &loop, const Carried &best);

/// The members' values after the loop, from one body that varies along `lane`. `map` gives the new
/// value of whatever is not in the chain.
llvm::SmallVector<Op *> playTournament(const Tournament &tournament, const Lane *lane,
                                       Builder &build, llvm::function_ref<Op *(Op *)> map);

} // namespace weir
