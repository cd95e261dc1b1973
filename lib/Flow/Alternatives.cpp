#include "Alternatives.h"

#include "PassRunner.h"
#include "weir/Graph/Clone.h"
#include "weir/Hardware/Resources.h"
#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

/// Vitis pipelines the parent of a loop that has no more trips than this.
constexpr uint64_t mostShortTrips = 64;
constexpr uint64_t mostUnrolledOperations = 4096;
/// What an unknown trip count is taken to be.
constexpr uint64_t typicalTrips = 64;

using Pipelines = llvm::ArrayRef<Schedule::Pipeline>;

/// Passes copy the records of loops, so a loop is known by its place in the source.
bool isBuiltAs(const LoopInfo &source, Pipelines built,
               llvm::function_ref<bool(const Schedule::Pipeline &)> matches) {
  return llvm::any_of(built, [&](const Schedule::Pipeline &pipeline) {
    return pipeline.loop->location == source.location && !pipeline.loop->isHelper &&
           matches(pipeline);
  });
}

/// Keeps each loop that misses its II out of the loops around it. Returns whether there is one.
bool unflatten(Kernel &kernel, Pipelines built) {
  bool changes = false;
  for (LoopInfo &info : kernel.loopInfos)
    if (isBuiltAs(info, built, [](const Schedule::Pipeline &pipeline) {
          return !pipeline.limit.empty() && !pipeline.loop->absorbed.empty();
        }))
      changes = info.flattenOff = true;
  return changes;
}

bool isUnrolled(const Loop &loop) { return loop.info->unrollFactor == 0; }

bool hasNoDirective(const Loop &loop) {
  const LoopInfo &info = *loop.info;
  return !info.pipelinePragma && !info.pipelineOff && !info.unrollFactor && !info.flattenOff;
}

/// The operations of a region with its loops unrolled, if each is short and holds no other that
/// is rolled. Those are added to `rolled`.
std::optional<uint64_t> unrolledSize(const Region &region, bool isInRolled,
                                     std::vector<LoopInfo *> &rolled) {
  uint64_t size = region.size();
  for (const Op *op : region) {
    if (op->is(Opcode::Dataflow))
      return std::nullopt;
    if (!op->is(Opcode::Loop))
      continue;
    const Loop &loop = *op->loop;
    const bool isRolled = !isUnrolled(loop);
    const uint64_t trips = loop.constantTrips().value_or(UINT64_MAX);
    if (trips > mostShortTrips || (isRolled && (isInRolled || !hasNoDirective(loop))))
      return std::nullopt;
    if (isRolled)
      rolled.push_back(loop.info);
    const auto inner = unrolledSize(loop.body, isInRolled || isRolled, rolled);
    if (!inner || (size += trips * *inner) > mostUnrolledOperations)
      return std::nullopt;
  }
  return size;
}

/// Unrolls the short loops that miss an II of 1 or drain, which makes their parent the pipeline.
bool pipelineParents(Kernel &kernel, Pipelines built) {
  const auto losesCycles = [&](const LoopInfo *info) {
    return isBuiltAs(*info, built, [](const Schedule::Pipeline &pipeline) {
      return pipeline.ii > 1 || pipeline.loop->absorbed.empty();
    });
  };
  std::vector<LoopInfo *> chosen;
  walk(kernel.body->top, [&](const Op &op) {
    std::vector<LoopInfo *> rolled;
    if (op.is(Opcode::Loop) && hasNoDirective(*op.loop) &&
        unrolledSize(op.loop->body, false, rolled) && llvm::any_of(rolled, losesCycles))
      llvm::append_range(chosen, rolled);
  });
  for (LoopInfo *info : chosen)
    info->unrollFactor = 0;
  return !chosen.empty();
}

struct Alternative {
  bool (*apply)(Kernel &, Pipelines);
  /// How many times faster it must be.
  double leastGain;
};

constexpr Alternative alternatives[] = {{pipelineParents, 2}, {unflatten, 1.05}};

/// An alternative may cost this many times the cycles times area.
constexpr double mostWaste = 3;

double areaOf(const Design &design, const Device &device) {
  constexpr double lutsPerBlock = 100;
  const Resources used = estimateResources(*design.netlist, device);
  return static_cast<double>(used.lut + 1) +
         (lutsPerBlock * static_cast<double>(used.dsp + used.bram));
}

bool beats(const Design &other, const Design &best, double leastGain, const Device &device) {
  const auto cycles = static_cast<double>(nominalCycles(*other.rtl, typicalTrips));
  const auto before = static_cast<double>(nominalCycles(*best.rtl, typicalTrips));
  return cycles != 0 && cycles * leastGain <= before &&
         cycles * areaOf(other, device) <= mostWaste * before * areaOf(best, device);
}

bool warnsAnew(const Diagnostics &other, const Diagnostics &best) {
  return llvm::any_of(other.all(), [&](const Diagnostic &diagnostic) {
    return diagnostic.severity != Severity::Remark &&
           std::ranges::find(best.all(), diagnostic.name, &Diagnostic::name) == best.all().end();
  });
}

bool holdsNest(const Kernel &kernel) {
  bool found = false;
  walk(kernel.body->top,
       [&](const Op &op) { found = found || (op.is(Opcode::Loop) && !op.loop->isInnermost()); });
  return found;
}

} // namespace

Design buildBest(Design written, const CompileOptions &options, PassContext &context,
                 fit::Finisher finish) {
  Design best = std::move(written);
  if (!holdsNest(*best.hls)) {
    finish(best, context);
    return best;
  }
  Diagnostics &diagnostics = context.diagnostics;
  const Diagnostics shown = diagnostics;
  // Between printed graphs, diagnostics come as they arise.
  const bool prints = !options.printAfter.empty();
  const llvm::scope_exit showHeld([&] {
    const Diagnostics held = std::exchange(diagnostics, shown);
    const llvm::SaveAndRestore once(diagnostics.quiet, shown.quiet || prints);
    for (const Diagnostic &diagnostic : held.all())
      diagnostics.report(diagnostic);
  });
  diagnostics.quiet |= !prints;
  std::unique_ptr<Kernel> source = clone(*best.hls);
  finish(best, context);

  const auto build = [&](const Kernel &kernel, const CompileOptions &given, Diagnostics &own) {
    Design design{clone(kernel)};
    PassRunner runner(given, own);
    runner.context.libraryOperator = context.libraryOperator;
    runner.context.afterPass("frontend", *design.hls);
    finish(design, runner.context);
    return design;
  };
  CompileOptions unprinted = options;
  unprinted.printAfter.clear();
  for (const Alternative &alternative : alternatives) {
    std::unique_ptr<Kernel> changed = clone(*source);
    if (!alternative.apply(*changed, best.rtl->schedule().pipelines))
      continue;
    Design other;
    Diagnostics own = shown;
    own.quiet = true;
    try {
      other = build(*changed, unprinted, own);
    } catch (const Failure &failure) {
      if (failure.code == ExitCode::Bug && options.checkPasses)
        throw;
      continue;
    }
    if (warnsAnew(own, diagnostics) || !beats(other, best, alternative.leastGain, options.device))
      continue;
    if (Diagnostics aloud = shown; prints)
      build(*changed, options, aloud);
    std::swap(best, other);
    source = std::move(changed);
    diagnostics = std::move(own);
  }
  return best;
}

} // namespace weir
