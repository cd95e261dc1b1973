#pragma once

#include "Network.h"
#include "Path.h"

namespace weir::rates {

/// A word that is congruent to the form modulo 2^width, or nothing if data decide it.
using Value = std::optional<Affine>;

/// Evaluates one pass through a block. It computes only what is asked for, so that a comparison
/// whose result is not needed does not split the path.
class SymbolicValues {
public:
  SymbolicValues(const Network &sliced, std::vector<Value> &state, Path &taken)
      : network(sliced), slots(state), path(taken) {}

  /// One of a block's `effects`.
  void perform(const Op &op);
  /// Rules out `Kernel::overruns`. Call it once the arguments have their symbols.
  void excludeOverruns();
  Value valueOf(const Op *op);
  bool holds(const Op *condition);

private:
  Value compute(const Op &op);
  Value computeArithmetic(const Op &op);
  Value computeBitwise(const Op &op);
  Value computeDivision(const Op &op);
  Value computeUninterpreted(const Op &op);
  bool isLess(const Op &op, bool isSigned);
  /// The integer that the bits of a known value stand for.
  Affine integerOf(const Op *op, bool isSigned);
  std::optional<uint64_t> constantOf(const Op *op);

  const Network &network;
  std::vector<Value> &slots;
  Path &path;
  llvm::SmallDenseMap<const Op *, Value, 64> computed;
};

} // namespace weir::rates
