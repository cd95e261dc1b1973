#pragma once

#include "Function.h"

namespace weir::model::fold {

/// What stands in the way of folding a node. The caller names the node.
struct Refusal {
  Diagnostic diagnostic;
};

/// Each throws a `Refusal`. The reason goes on from the node's name.
[[noreturn]] void refuseOperator(const std::string &reason, std::string remedy);
[[noreturn]] void refuseUnquantized(const std::string &reason, std::string remedy);
[[noreturn]] void refuseSize(const std::string &reason, std::string remedy);

/// Rounds, and refuses what is no number or leaves no room in 64 bits.
int64_t toInteger(long double value);

/// The range of `x * factor + bias`.
Range scaleRange(Range x, int64_t factor, int64_t bias);

struct Staircase {
  /// Nothing if the function only scales and shifts each channel.
  std::optional<Activation> activation;
  /// Of each channel's result.
  std::vector<Range> ranges;
};

/// The cheapest activation that equals `function`, which gives whole numbers, on all of each
/// channel's range.
Staircase buildStaircase(const Function &function, llvm::ArrayRef<Range> inputs);

} // namespace weir::model::fold
