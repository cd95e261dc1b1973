#include "weir/Flow/Design.h"

#include "PassRunner.h"
#include "weir/Graph/Clone.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Progress.h"

namespace weir {

Design buildDesign(const CompileOptions &options, Diagnostics &diagnostics) {
  PassRunner runner(options, diagnostics);
  PassContext &context = runner.context;
  progress = {"frontend"};
  Design design{readKernel(options.source, options.budget, diagnostics)};
  context.afterPass("frontend", *design.hls);
  optimize(*design.hls, context, options.auditReductions);
  if (options.auditReductions)
    return design;
  context.afterPass("optimize", *design.hls);

  design.rtl = clone(*design.hls);
  Kernel &rtl = *design.rtl;
  lowerForHls(*design.hls, context);
  lowerForHardware(rtl, context);
  context.afterPass("lower", rtl);
  runner.run("schedule", rtl);
  runner.run("size-fifos", rtl);
  transferResults(rtl, *design.hls);
  progress = {"netlist", rtl.location};
  design.netlist = hardware::buildNetlist(rtl, options.device);
  return design;
}

} // namespace weir
