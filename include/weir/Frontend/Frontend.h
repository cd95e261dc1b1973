#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Support/Budget.h"
#include "weir/Support/Scripts.h"

#include <map>

namespace weir {

/// What a project's settings make of the ports that pragmas leave open.
struct PortDefaults {
  /// Vitis' `-flow_target vitis`, in which every port is AXI.
  bool isKernelFlow = false;
  /// As in Vitis, `bundle=control` is then not the bundle of those that name none.
  bool keepsNamedBundleApart = false;
  /// As in `Kernel`.
  bool hasLowReset = false;
  bool resetsStatics = false;
  /// Numbers by the name of their option in an `m_axi` pragma.
  std::map<std::string, unsigned> masterOptions;
};

/// Which functions with several calls stay functions: none; those that a pragma names or that are
/// too large to copy; or also any other that is large.
enum class KeptCalls { None, Needed, Large };

struct SourceOptions {
  std::vector<std::string> files;
  /// One more source, held in memory; may be empty.
  std::string text;
  /// A function's name, which may be qualified or have template arguments: `arith::divide<12>`.
  std::string top;
  std::vector<std::string> includeFolders;
  /// `NAME` or `NAME=VALUE`.
  std::vector<std::string> defines;
  std::string standard = "c++17";
  /// Tcl or `hls_config.cfg` files whose directives act as pragmas.
  std::vector<std::string> directiveFiles;
  /// Those that a project's script gave.
  std::vector<WrittenDirective> directives;
  /// Further words for the compiler, for some of `files`. They never reach a testbench.
  std::map<std::string, std::vector<std::string>> fileFlags;
  PortDefaults portDefaults;
  KeptCalls keptCalls = KeptCalls::Needed;
  /// Where `ap_int.h` and its family are.
  std::string libraryFolder;
};

/// Parses the sources and lifts the top function, with all that it calls, to a graph whose
/// loops are still rolled and whose arrays still have their source shapes.
std::unique_ptr<Kernel> readKernel(const SourceOptions &options, const Budget &budget,
                                   Diagnostics &diagnostics);

/// The same for each of `tops` in place of `options.top`, parsing the sources only once.
std::vector<std::unique_ptr<Kernel>> readKernels(const SourceOptions &options,
                                                 const std::vector<std::string> &tops,
                                                 const Budget &budget, Diagnostics &diagnostics);

} // namespace weir
