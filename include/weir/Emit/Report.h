#pragma once

#include "weir/Audit/Audit.h"
#include "weir/Support/Files.h"
#include "weir/Target/Device.h"

namespace weir {

struct Report {
  /// `report.json` and `report.html`.
  Files files;
  /// One screen for a terminal, ending in a newline.
  std::string summary;
};

/// Describes a scheduled kernel. `hlsBody` is the body that `emitHls` prints.
Report emitReport(const Kernel &kernel, const Body &hlsBody, const Device &device,
                  const Diagnostics &diagnostics, const Audit &audit = {});

} // namespace weir
