#pragma once

#include "weir/Frontend/Frontend.h"
#include "weir/Target/Device.h"

namespace weir {

/// The options of every command that takes sources.
struct CompileOptions {
  SourceOptions source;
  std::string outputFolder;
  Device device;
  Budget budget;
  bool strict = false;
  /// Adds the `ip/` folder to the output.
  bool writeIp = false;
  bool infer = true;
  std::vector<std::string> loweredErrors;
  /// Passes after which the graph is printed; "frontend" and "all" count too.
  std::vector<std::string> printAfter;
  /// Verifies the graph after each pass, and interprets it on seeded inputs against the graph
  /// that the front end gave.
  bool checkPasses = false;
  /// Builds, as `hlsBody` alone, the kernel that checks reordered sums against their bounds.
  bool auditReductions = false;
};

/// A kernel after all passes.
struct Design {
  /// Its body is lowered and scheduled: the RTL's.
  std::unique_ptr<Kernel> kernel;
  /// The same machine before arithmetic was lowered: the HLS back end's. Both bodies share the
  /// kernel's ports, memories, channels and loop records.
  std::unique_ptr<Body> hlsBody;
};

/// Front end, passes, schedule and FIFO depths. Writes no file.
Design buildDesign(const CompileOptions &options, Diagnostics &diagnostics);

} // namespace weir
