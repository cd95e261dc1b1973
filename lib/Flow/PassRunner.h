#pragma once

#include "weir/Flow/Design.h"
#include "weir/Flow/PassChecker.h"
#include "weir/Passes/Pipeline.h"

#include <map>

namespace weir {

/// Runs passes on one kernel as the options say. After each, it verifies the graph, and prints or
/// interprets it on request.
class PassRunner {
public:
  PassRunner(const CompileOptions &given, Diagnostics &diagnostics);
  PassRunner(const PassRunner &) = delete;

  /// A pass of any stage. Another name is a usage error.
  static const Pass &find(std::string_view name);
  void run(std::string_view name, Kernel &kernel);

  PassContext context;

private:
  void afterPass(std::string_view name, const Kernel &kernel);
  const Kernel &libraryOperator(const std::string &function);

  const CompileOptions &options;
  Phase phase = Phase::Source;
  PassChecker checker;
  /// The functions of `hlslib/weir/arith/` that have been asked for.
  std::map<std::string, std::unique_ptr<Kernel>> operators;
};

} // namespace weir
