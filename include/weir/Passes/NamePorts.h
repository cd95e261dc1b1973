#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Gives each port its name in hardware, and each `s_axilite` register its address.
///
///   before                       after
///     int input, int n             input_r at 0x10, n at 0x18
///
/// A name gains `_r` while Verilog, VHDL or Vitis reserves it, or one of its signals would
/// clash with those of an earlier port. Addresses follow Vitis' order and strides, around any
/// that `offset=` fixed. Registers that overlap are refused.
void namePorts(Kernel &kernel, PassContext &context);

/// Makes an output of each completely partitioned port whose loads only read back what the call had
/// stored.
void settleDirections(Kernel &kernel, PassContext &context);

/// Whether a port or module may not have this name.
bool isReservedWord(std::string_view name);

/// `name` with each character that Verilog does not allow in an identifier replaced.
std::string toIdentifier(std::string_view name);

/// The bytes of address space that a port takes in its `s_axilite` bundle for each element:
/// 1, 2, or a power-of-two number of 32-bit words for arrays, and whole words for scalars.
unsigned liteElementBytes(const Port &port);

/// The bytes from `registerOffset` that belong to the port: an array's window, or a value and
/// the control word after it.
unsigned liteSpanBytes(const Port &port);

/// The `s_axilite` bundle that holds the port or its base address, or empty.
const std::string &liteBundleOf(const Port &port);

} // namespace weir
