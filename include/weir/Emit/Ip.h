#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Support/Files.h"
#include "weir/Target/Device.h"

namespace weir {

/// How Vivado's catalog lists an IP. The defaults are Vitis', so that it can replace an export.
struct IpIdentity {
  std::string vendor = "xilinx.com";
  std::string library = "hls";
  /// Empty for the name of the top module.
  std::string name;
  std::string version = "1.0";
  std::string displayName;
  std::string description;
};

/// The `rtl/` folder of `output` under a top module in plain Verilog, as block designs need it,
/// by bare file name. That module has the kernel's name, and the design gains `_core`.
Files emitWrappedRtl(const Kernel &kernel, const Files &output);

/// A folder for Vivado's IP catalog, by path within it.
Files emitIp(const Kernel &kernel, const Device &device, const Files &output, IpIdentity identity);

} // namespace weir
