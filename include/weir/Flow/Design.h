#pragma once

#include "weir/Emit/FitResult.h"
#include "weir/Frontend/Frontend.h"
#include "weir/Hardware/Netlist.h"

namespace weir {

struct ModelOptions {
  std::string file;
  /// `TYPE` or `PORT=TYPE`.
  std::vector<std::string> inputTypes;
  std::optional<unsigned> streamBits;
};

/// The options of every command that takes sources.
struct CompileOptions {
  SourceOptions source;
  /// If set, `source` has no files until the model is imported.
  std::optional<ModelOptions> model;
  std::string outputFolder;
  Device device;
  Budget budget;
  bool strict = false;
  /// Adds the `ip/` folder to the output.
  bool writeIp = false;
  bool infer = true;
  std::optional<FitTarget> fit;
  std::vector<std::string> loweredErrors;
  /// Passes after which the graph is printed; "frontend" and "all" count too.
  std::vector<std::string> printAfter;
  /// Interprets the graph after each pass, on seeded inputs against the graph
  /// that the front end gave.
  bool checkPasses = false;
  /// Builds, as `Design::hls` alone, the kernel that checks reordered sums against their bounds.
  bool auditReductions = false;
};

/// A kernel after all passes, once for each back end. The two are copies until they are lowered, so
/// their ports and pragmas pair up by place.
struct Design {
  /// Vitis has its own cores for floats and division, so this keeps its arithmetic. Its IIs and
  /// FIFO depths are those found for `rtl`.
  std::unique_ptr<Kernel> hls;
  /// Lowered and scheduled.
  std::unique_ptr<Kernel> rtl;
  std::unique_ptr<hardware::Netlist> netlist;
  FitResult fit;
};

/// Front end, passes, schedule, FIFO depths and netlist. Writes no file.
Design buildDesign(const CompileOptions &options, Diagnostics &diagnostics);

} // namespace weir
