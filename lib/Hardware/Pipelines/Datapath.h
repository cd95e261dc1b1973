#pragma once

#include "Hardware/Netlist/Logic.h"

namespace weir::hardware {

/// The combinational logic of a pure operation, given its operands. A product comes back only as
/// wide as it can be, so that its registers are too: `widenProduct` restores the rest.
Bits buildOperator(Netlist &netlist, const Op &op, llvm::ArrayRef<Bits> operands);
Bits widenProduct(const Op &op, Bits product);
unsigned productWidth(const Op &op);

/// A `DotProduct` with its registers. Bit k of `enables` moves its stage k.
Bits buildDotProduct(const Op &op, llvm::ArrayRef<Bits> operands, Bits enables,
                     const Device &device);

/// Whether a pure operation only renames bits.
bool isWiring(const Op &op);

} // namespace weir::hardware
