#include "weir/Flow/Design.h"

#include "Fit/Fit.h"
#include "Flow/Choices/Alternatives.h"
#include "Flow/Choices/Folding.h"
#include "Flow/Choices/KeptCalls.h"
#include "PassRunner.h"
#include "weir/Graph/Clone.h"
#include "weir/Hardware/Calls.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Progress.h"

namespace weir {
namespace {

void finishDesign(Design &design, PassContext &context) {
  const auto mark = [&](std::string_view step, const Kernel &kernel) {
    if (context.afterPass)
      context.afterPass(step, kernel);
  };
  optimize(*design.hls, context, false);
  mark("optimize", *design.hls);

  design.rtl = clone(*design.hls);
  Kernel &rtl = *design.rtl;
  lowerForHls(*design.hls, context);
  lowerForHardware(rtl, context, &PassRunner::find("bind"));
  mark("lower", rtl);
  for (const std::string_view name : {"schedule", "size-fifos"})
    runPass(name, PassRunner::find(name).run, rtl, context);
  transferResults(rtl, *design.hls);
  progress = {"netlist", rtl.location};
  design.netlist = hardware::buildSharedNetlist(rtl, context.device, &context.diagnostics);
}

Design buildOnce(const CompileOptions &options, Diagnostics &diagnostics, bool &hasCalls) {
  PassRunner runner(options, diagnostics);
  PassContext &context = runner.context;
  progress = {"frontend"};
  Design design{readKernel(withFirstFolding(options), options.budget, diagnostics)};
  if (isNetwork(*design.hls) && !options.auditReductions)
    return foldNetwork(std::move(design.hls), options, diagnostics, finishDesign);
  walk(design.hls->body->top, [&](const Op &op) { hasCalls |= isCall(op); });
  context.afterPass("frontend", *design.hls);
  if (options.auditReductions) {
    optimize(*design.hls, context, true);
    return design;
  }
  // The passes of a design that the search has built run again only to be watched.
  Design built;
  const bool isWatched = options.checkPasses || !options.printAfter.empty();
  design.fit = fit::fitKernel(*design.hls, options.fit, context, finishDesign, options.checkPasses,
                              isWatched ? nullptr : &built);
  if (built.netlist) {
    built.fit = std::move(design.fit);
    return built;
  }
  if (options.infer && design.fit.candidates.empty() && design.fit.verdicts.empty())
    return buildBest(std::move(design), options, context, finishDesign);
  finishDesign(design, context);
  return design;
}

} // namespace

Design buildDesign(const CompileOptions &options, Diagnostics &diagnostics) {
  return buildWithBestCalls(options, diagnostics, buildOnce);
}

} // namespace weir
