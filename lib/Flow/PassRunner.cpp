#include "PassRunner.h"

#include "Fit/Fit.h"
#include "weir/Graph/Printer.h"
#include "weir/Hardware/Netlist.h"
#include "weir/Passes/Dataflow.h"
#include "weir/Schedule/Binding.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Progress.h"
#include "weir/Support/Spelling.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

/// Gives each operation a cycle and each innermost loop an II, by modulo scheduling, and checks the
/// result. `include/weir/Schedule/Schedule.h` states the timing contract.
void schedule(Kernel &kernel, PassContext &context) {
  scheduleKernel(kernel, context.device, context.diagnostics);
  checkSchedule(kernel);
  hardware::reportCallInterval(kernel, context.diagnostics);
}

/// Applies the loop transformations that `#pragma weir transform` names, before all other passes.
/// `--fit` searches for such choices. `include/weir/Passes/Transforms.h` describes each.
void transform(Kernel &kernel, PassContext &context) {
  transformLoops(kernel, fit::choicesOf(kernel.topPragmas), context);
}

constexpr Pass ownPasses[] = {
    {"transform", transform},
    {"bind", bindOperators, false, Phase::Banked},
    {"schedule", schedule, false, Phase::Lowered, Phase::Scheduled},
    {"size-fifos", sizeFifos, false, Phase::Scheduled},
};

} // namespace

PassRunner::PassRunner(const CompileOptions &given, Diagnostics &diagnostics)
    : context{diagnostics,
              given.device,
              given.budget,
              given.infer,
              std::bind_front(&PassRunner::libraryOperator, this),
              std::bind_front(&PassRunner::afterPass, this)},
      options(given) {
  for (const std::string &name : options.printAfter)
    if (name != "all" && name != "frontend")
      for (const llvm::StringRef step : llvm::split(name, '.'))
        find(step);
}

const Pass &PassRunner::find(std::string_view name) {
  static const std::vector<Pass> passes = [] {
    std::vector<Pass> all = allPasses();
    llvm::append_range(all, ownPasses);
    return all;
  }();
  const auto found = std::ranges::find(passes, name, &Pass::name);
  if (found == passes.end())
    fail(error("unknown-pass", {}, fmt::format("there is no pass '{}'", name))
             .help(suggest(name, llvm::map_to_vector(passes, std::mem_fn(&Pass::name)))),
         ExitCode::Usage);
  return *found;
}

void PassRunner::run(std::string_view name, Kernel &kernel) {
  const Pass &pass = find(name);
  runPass(pass.name, pass.run, kernel, context);
}

void PassRunner::afterPass(std::string_view name, const Kernel &kernel) {
  if (llvm::is_contained(options.printAfter, name) ||
      llvm::is_contained(options.printAfter, "all")) {
    fmt::print("; after {}\n{}\n", name, printKernel(kernel));
    std::fflush(stdout);
  }
  const bool isNested = name.find('.') != std::string_view::npos;
  if (!isNested && name != "frontend")
    phase = std::max(phase, find(name).gives);
  verifyKernel(kernel, phase);
  if (options.checkPasses && !isNested)
    checker.check(name, kernel);
}

const Kernel &PassRunner::libraryOperator(const std::string &function) {
  std::unique_ptr<Kernel> &kernel = operators[function];
  if (!kernel) {
    const llvm::SaveAndRestore caller(progress);
    kernel = readKernel({.text = "#include <weir/arith/operators.h>\n",
                         .top = "weir::arith::" + function,
                         .libraryFolder = options.source.libraryFolder},
                        options.budget, context.diagnostics);
    prepareOperator(*kernel, context);
  }
  return *kernel;
}

} // namespace weir
