#pragma once

#include "weir/Audit/Audit.h"
#include "weir/Support/Files.h"
#include "weir/Target/Device.h"

namespace weir {

/// `hls/NAME.cpp`, its headers and the Vitis scripts. The kernel is not lowered, and has been given
/// its IIs and FIFO depths. The pragmas that `audit` finds ignored are repeated.
Files emitHls(const Kernel &kernel, const Device &device, const Audit &audit = {});

/// The operations in the C++ for `body` once its unrolled loops are expanded. A function that is
/// not inlined counts once.
uint64_t predictExpansion(const Body &body);

/// The library headers that the kernel's signature needs, `ap_int.h` included.
std::set<std::string> headersOfPortTypes(const Kernel &kernel);

/// As the `interface` pragma spells it.
std::string_view protocolName(Protocol protocol);

/// `--part`, or else an AMD part of the family.
std::string partOf(const Device &device);

/// `text` as one Tcl word, in which nothing is substituted.
std::string tclWord(std::string_view text);

} // namespace weir
