#pragma once

#include "weir/Passes/Context.h"

namespace weir::schedule {

/// What a core computes, and how.
struct CoreKind {
  /// `UDiv` stands for all integer divisions and remainders, and `FAdd` also for `FSub`.
  Opcode opcode = Opcode::Add;
  bool isSigned = false;
  llvm::SmallVector<Type, 2> operands;
  Type result;
  /// The digits that an iterative core finds in a cycle; 0 for a pipelined one.
  unsigned step = 0;
  /// The inputs of its multiplexers, for which it leaves time.
  unsigned sharers = 0;
  const Pragma *request = nullptr;

  bool operator==(const CoreKind &) const = default;

  /// Whether the two differ only in the widths of their integers, by less than half.
  bool resembles(const CoreKind &other) const;
  /// Makes it wide enough for both.
  void widenTo(const CoreKind &other);
  /// Of a quotient or root; 0 for an operator that has no iterative form.
  unsigned digits() const;
  /// About the LUTs of a pipelined core, without DSP blocks.
  double area() const;
};

/// The narrowest pipelined core for `op`, if there is one for its opcode. An operation that
/// lowering turns into something cheaper, such as a division by a constant, has none.
std::optional<CoreKind> kindOf(const Op &op, const Device &device);

/// Whether the factors of a product must change places to suit its core.
bool swapsFactors(const Op &op);

/// Lowers and schedules the function of a core.
Core buildCore(const CoreKind &kind, PassContext &context);

} // namespace weir::schedule
