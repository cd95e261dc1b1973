// What the `allocation` and `bind_op` pragmas of an operation ask, and the operands of a bound one.
#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// What `instances=` of an `allocation` or `op=` of a `bind_op` says: "mul", "dadd".
std::string operatorOf(const Pragma &pragma);
/// Whether weir can bind operators of that name.
bool isKnownOperator(std::string_view name);
/// Whether the pragma is about operations such as `op`.
bool concerns(const Pragma &pragma, const Op &op);

/// The units that an `allocation` allows, over all unrolled copies of its scope.
uint64_t limitOf(const Constraint &allocation);
/// The tightest `allocation` that concerns `op`, or null.
const Constraint *allocationOf(const Op &op);
/// The `bind_op` of the source's operation that `op` is or is a part of, or null.
const Pragma *requestOf(const Op &op);

enum class Implementation { Any, Fabric, Dsp };
/// What `impl=` asks of the multipliers of an operator. `request` may be null.
Implementation implementationOf(const Pragma *request);

/// The operands of a pure operation, without the bit that says whether its value is needed.
llvm::ArrayRef<Op *> dataOperands(const Op &op);
/// That bit, or null.
Op *neededBit(const Op &op);

} // namespace weir
