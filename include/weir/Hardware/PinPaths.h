#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir::hardware {

/// Leaves no combinational path from an input pin to an output pin of the AXI ports, with as few
/// registers as it can. An output gets one only with `mayHoldOutputs`. Returns whether such a
/// register still holds a word.
Bits cutPinPaths(Netlist &netlist, const Kernel &kernel, bool mayHoldOutputs);

/// The `axis` inputs whose TREADY is a flip-flop's, and so takes a word before it is wanted.
std::vector<std::string> portsThatReadAhead(const Netlist &netlist);

} // namespace weir::hardware
