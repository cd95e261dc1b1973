#include "weir/Flow/Design.h"

#include "PassRunner.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Support/Progress.h"

namespace weir {

Design buildDesign(const CompileOptions &options, Diagnostics &diagnostics) {
  PassRunner runner(options, diagnostics);
  PassContext &context = runner.context;
  progress = {"frontend"};
  Design design{readKernel(options.source, options.budget, diagnostics)};
  Kernel &kernel = *design.kernel;
  context.afterPass("frontend", kernel);
  optimize(kernel, context, options.auditReductions);
  if (options.auditReductions) {
    design.hlsBody = Rewriter(kernel).run();
    return design;
  }
  context.afterPass("optimize", kernel);
  design.hlsBody = lowerForHardware(kernel, context);
  context.afterPass("lower", kernel);
  runner.run("schedule", kernel);
  runner.run("size-fifos", kernel);
  return design;
}

} // namespace weir
