#pragma once

#include "weir/Flow/Design.h"

namespace weir {

struct VerifyOptions {
  /// C or C++ sources of the testbench, and data files that it reads. Empty for random inputs.
  std::vector<std::string> testbenches;
  std::vector<std::string> testbenchArguments;
  /// For compiling and linking the testbench.
  std::vector<std::string> compilerFlags;
  std::vector<std::string> linkerFlags;
  /// For the native build of one source, the kernel's or the testbench's.
  std::map<std::string, std::vector<std::string>> fileFlags;
  /// Where the testbench runs; empty lets weir choose.
  std::string workingFolder;
  /// How often valid and ready are withheld: 0 to 99.
  unsigned stallPercent = 0;
  uint64_t seed = 1;
  /// Some of "source", "hls", "rtl" and "model", which only a model has.
  std::vector<std::string> stages = {"source", "hls", "rtl", "model"};
  /// Verilog to test in place of weir's own, or empty.
  std::string rtlFolder;
  bool trace = false;
  /// `PORT=VALUE` or `PORT=FILE`.
  std::vector<std::string> settings;
  /// `PORT=FILE`.
  std::vector<std::string> saves;
  /// Calls made without a testbench; 0 lets weir choose.
  unsigned calls = 0;
  /// Random frames for a model; 0 lets weir choose.
  unsigned frames = 0;
  /// Cycles from an `m_axi` request to its answer.
  unsigned memoryLatency = 64;
  /// Cycles after which one call counts as a hang; 0 derives that from the native run.
  uint64_t maxCycles = 0;
  /// CPU seconds that the testbench may take in a native stage.
  unsigned timeout = 60;
};

/// Whether a `--tb` file is compiled, rather than included or read.
bool isCompiledSource(const std::string &file);

/// Compiles the kernel, runs the stages and writes `verify.json`. Fails with
/// `ExitCode::Mismatch` on a wrong result, a hang or a protocol violation.
void runVerify(const CompileOptions &compile, const VerifyOptions &options,
               Diagnostics &diagnostics);

} // namespace weir
