#pragma once

#include "weir/Hardware/Netlist.h"

/// A carry chain takes one operand straight into its mux, and both through a LUT. Logic on the
/// second operand shares that LUT, while logic on the first needs one of its own. Synthesis may
/// swap the operands of a sum, or merge several sums into full adders at twice the price, but
/// leaves a difference alone. These forms are therefore differences wherever that saves LUTs.
namespace weir::hardware {

Bits chainedSum(Bits a, Bits b);
Bits chainedDifference(Bits a, Bits b);
/// `a < b` where one side is read from a small table, which then shares the chain's LUTs; else
/// null.
Bits lessThroughTable(Bits a, Bits b, bool isSigned);

} // namespace weir::hardware
