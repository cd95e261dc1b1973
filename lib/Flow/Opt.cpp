#include "weir/Flow/Opt.h"

#include "PassRunner.h"
#include "weir/Flow/Compile.h"
#include "weir/Graph/Parser.h"
#include "weir/Graph/Printer.h"
#include "weir/Support/MemoryWatch.h"
#include "weir/Support/Output.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>

namespace weir {
namespace {

[[noreturn]] void refuseUsage(std::string message) {
  fail(error("usage", {}, std::move(message)).help("run 'weir opt --help'"), ExitCode::Usage);
}

bool isGraphFile(llvm::StringRef file) {
  return file == "-" || file.ends_with_insensitive(".weir");
}

std::unique_ptr<Kernel> readInput(const CompileOptions &options, Diagnostics &diagnostics) {
  const SourceOptions &source = options.source;
  if (llvm::none_of(source.files, isGraphFile)) {
    if (source.top.empty())
      refuseUsage("C++ input needs --top");
    return readKernel(source, options.budget, diagnostics);
  }
  if (source.files.size() > 1)
    refuseUsage("a graph must be the only input");
  const std::string &file = source.files.front();
  return file == "-" ? parseKernel(readFile("/dev/stdin"), "<stdin>")
                     : parseKernel(readFile(file), file);
}

void checkPhase(const Kernel &kernel, const Pass &pass) {
  constexpr std::string_view leadsTo[] = {"", "unroll", "optimize", "optimize,lower",
                                          "optimize,lower,schedule"};
  if (const auto defect = findDefect(kernel, pass.needs))
    fail(error("pass-too-early", defect->op->location,
               fmt::format("'{}' cannot run yet: this {} {}", pass.name, nameOf(defect->op->opcode),
                           defect->rule))
             .help(fmt::format("run '{}' first", leadsTo[static_cast<size_t>(pass.needs)])));
}

} // namespace

void runOpt(const SourceArguments &arguments, const std::vector<std::string> &passes) {
  const CompileOptions options = compileOptionsFrom(arguments);
  if (options.model)
    refuseUsage("a model must first be compiled, which writes its C++ to source/");
  Diagnostics diagnostics;
  diagnostics.lowered.insert(options.loweredErrors.begin(), options.loweredErrors.end());
  PassRunner runner(options, diagnostics);
  llvm::for_each(passes, PassRunner::find);

  progress = {"frontend"};
  const MemoryWatch watch(options.budget.limit, Location::at(options.source.files.front(), 1, 1));
  const std::unique_ptr<Kernel> kernel = readInput(options, diagnostics);
  runner.context.afterPass("frontend", *kernel);
  for (const std::string &name : passes) {
    checkPhase(*kernel, PassRunner::find(name));
    runner.run(name, *kernel);
  }
  fmt::print("{}", printKernel(*kernel, Detail::Whole));
}

} // namespace weir
