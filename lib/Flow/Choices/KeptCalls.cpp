#include "KeptCalls.h"

#include "weir/Graph/Calls.h"
#include "weir/Hardware/Resources.h"
#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// What an unknown trip count is taken to be.
constexpr uint64_t typicalTrips = 64;
/// In LUTs: a smaller design is not worth a second build.
constexpr double leastArea = 400;
/// What the second build may cost, where a pragma asks for it and where none does.
constexpr double askedGrowth = 1.05;
constexpr double unaskedGrowth = 0.85;
constexpr double slowdown = 1.03;
constexpr double areaOfCall = 16;
constexpr double cyclesOfCall = 4;

double areaOf(const Design &design, const Device &device) {
  constexpr uint64_t lutsPerBlock = 100;
  const Resources used = estimateResources(*design.netlist, device);
  return static_cast<double>(used.lut) + (lutsPerBlock * static_cast<double>(used.dsp + used.bram));
}

/// The inlined copies that might have stayed calls: those with `inline off`, or those without.
size_t countCandidates(const Design &design, bool areAsked) {
  return llvm::count_if(design.rtl->taskInfos, [&](const TaskInfo &info) {
    return isInlinedCopy(info) && info.location && info.pragmas.empty() != areAsked;
  });
}

CompileOptions withCalls(CompileOptions options, KeptCalls kept) {
  options.source.keptCalls = kept;
  return options;
}

} // namespace

Design buildWithBestCalls(const CompileOptions &options, Diagnostics &diagnostics,
                          DesignBuilder build) {
  bool hasCalls = false;
  Design needed;
  try {
    needed = build(options, diagnostics, hasCalls);
  } catch (const Failure &failure) {
    if (failure.code != ExitCode::Refused ||
        !(hasCalls || failure.diagnostic.name == "pragma-not-constant"))
      throw;
    return build(withCalls(options, KeptCalls::None), diagnostics, hasCalls);
  }
  if (!needed.netlist || !options.infer || options.fit || !options.printAfter.empty())
    return needed;
  const size_t asked = countCandidates(needed, true);
  if (asked == 0 &&
      (countCandidates(needed, false) == 0 || areaOf(needed, options.device) < leastArea))
    return needed;

  Diagnostics own = diagnostics;
  own.quiet = true;
  Design shared;
  try {
    shared = build(withCalls(options, KeptCalls::Large), own, hasCalls);
  } catch (const Failure &failure) {
    if (failure.code == ExitCode::Bug && options.checkPasses)
      throw;
    return needed;
  }
  const auto cyclesOf = [](const Design &design) {
    return static_cast<double>(nominalCycles(*design.rtl, typicalTrips));
  };
  const auto news = llvm::drop_begin(own.all(), diagnostics.all().size());
  const auto isNewWarning = [&](const Diagnostic &diagnostic) {
    return diagnostic.severity != Severity::Remark &&
           !llvm::is_contained(llvm::map_range(diagnostics.all(), std::mem_fn(&Diagnostic::name)),
                               diagnostic.name);
  };
  const double cycles = cyclesOf(shared);
  const double area = areaOf(needed, options.device);
  const double mostArea = asked != 0 ? (askedGrowth * area) + areaOfCall : unaskedGrowth * area;
  if (cycles == 0 || cycles > (slowdown * cyclesOf(needed)) + cyclesOfCall ||
      llvm::any_of(news, isNewWarning) || areaOf(shared, options.device) > mostArea)
    return needed;
  return shared;
}

} // namespace weir
