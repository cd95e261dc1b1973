#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weir {

/// The options of a command that takes sources, as the user spelled them.
struct SourceArguments {
  std::vector<std::string> files;
  std::string top;
  std::string outputFolder = "weir-out";
  std::vector<std::string> includeFolders;
  std::vector<std::string> defines;
  /// Words for the compiler that, unlike `defines`, do not reach the testbench.
  std::vector<std::string> kernelFlags;
  std::vector<std::string> directiveFiles;
  std::string standard = "c++17";
  std::string clock = "5ns";
  std::string clockUncertainty;
  std::string device = "xcup";
  std::string part;
  std::string fit;
  /// For a model: `[PORT=]TYPE`, and the bits of TDATA.
  std::vector<std::string> inputTypes;
  std::string streamWidth;
  std::string maxMemory = "2GiB";
  bool strict = false;
  bool writeIp = false;
  bool noInfer = false;
  /// What follows each `-W`.
  std::vector<std::string> warningFlags;
  std::vector<std::string> printAfter;
  bool checkPasses = false;
  std::string depfile;
  std::string depfileTarget;
};

/// Whether a source is an ONNX model, by its name.
bool isModelFile(const std::string &file);

/// The shortest command-line words that give these arguments.
std::vector<std::string> wordsOf(const SourceArguments &arguments);

struct VerifyArguments {
  std::vector<std::string> testbenches;
  std::vector<std::string> testbenchArguments;
  /// Words for the compiler and the linker of the testbench.
  std::vector<std::string> compilerFlags;
  std::vector<std::string> linkerFlags;
  std::optional<unsigned> stallPercent;
  std::optional<uint64_t> seed;
  std::vector<std::string> stages;
  std::string rtlFolder;
  bool trace = false;
  std::vector<std::string> settings;
  std::vector<std::string> saves;
  std::optional<unsigned> memoryLatency;
  std::optional<uint64_t> maxCycles;
  std::optional<unsigned> calls;
  std::optional<unsigned> frames;
  std::string timeout;
};

std::vector<std::string> wordsOf(const VerifyArguments &arguments);

struct RunArguments {
  /// Tcl, or an `hls_config.cfg`.
  std::string script;
  std::vector<std::string> words;
  /// Empty to put each project where the script says.
  std::string outputFolder;
};

struct SuiteArguments {
  std::string file;
  std::string outputFolder = "weir-out";
  /// 0 for one on each core.
  unsigned jobs = 0;
  /// Shell-style patterns; a config runs if its name matches one.
  std::vector<std::string> filters;
  std::string shard;
  std::string launcher;
  std::string junitFile;
  std::string baselineFile;
  bool updateBaseline = false;
  bool compileOnly = false;
  bool list = false;
  bool noCache = false;
  /// Set by weir itself, for a config that a launcher starts.
  std::string resultFile;
  /// Added to those of every kernel.
  std::vector<std::string> includeFolders;
  std::vector<std::string> defines;
};

} // namespace weir
