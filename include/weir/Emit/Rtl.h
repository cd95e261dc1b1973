#pragma once

#include "weir/Hardware/Netlist.h"
#include "weir/Support/Files.h"
#include "weir/Target/Device.h"

namespace weir {

/// The `rtl/` folder of a scheduled kernel: SystemVerilog, memory images, the file list
/// `files.f`, the C headers of `s_axilite` bundles and the Vivado scripts. Images are loaded by
/// their bare names, so tools must run in that folder.
Files emitRtl(const Kernel &kernel, const hardware::Netlist &netlist, const Device &device);

/// The XDC line that gives `ap_clk` its period.
std::string printClockConstraint(const Device &device);

} // namespace weir
