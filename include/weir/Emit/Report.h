#pragma once

#include "weir/Emit/FitResult.h"
#include "weir/Support/Files.h"
#include "weir/Target/Device.h"

namespace weir {

struct ImportedModel;

struct Report {
  /// `report.json` and `report.html`, and `fit.tcl` after a search.
  Files files;
  /// One screen for a terminal, ending in a newline.
  std::string summary;
};

/// Loops and tasks are described as `hls` has them, and storage and cycles as `rtl` does.
Report emitReport(const Kernel &hls, const Kernel &rtl, const hardware::Netlist &netlist,
                  const Device &device, const Diagnostics &diagnostics, const Audit &audit,
                  const FitResult &fit, const ImportedModel *model = nullptr);

} // namespace weir
