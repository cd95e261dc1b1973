#include "Alternatives.h"

#include "CycleCounter.h"
#include "Flow/PassRunner.h"
#include "NestForms.h"
#include "weir/Graph/Clone.h"
#include "weir/Hardware/Resources.h"
#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace forms;

/// How many times faster another form must make its nest, and the whole kernel.
constexpr double leastNestGain = 1.2;
constexpr double leastGain = 1.05;
/// A nest must promise to save this share of the cycles that remain. Unrolling takes much area.
constexpr double leastCheapShare = 0.02;
constexpr double leastUnrolledShare = 1.0 / 3;
/// Without inference, a larger kernel mostly waits for its RAMs, and is slow to schedule.
constexpr size_t mostRebuiltOperations = 2000;

double areaOf(const Design &design, const Device &device) {
  constexpr double lutsPerBlock = 100;
  const Resources used = estimateResources(*design.netlist, device);
  return static_cast<double>(used.lut + 1) +
         (lutsPerBlock * static_cast<double>(used.dsp + used.bram));
}

/// A design that is N times faster may be N squared times larger, and a small one more than that.
double mostArea(double before, double gain) {
  constexpr double slack = 4;
  constexpr double smallDesign = 32'000;
  const double earned = gain * gain * before;
  return std::max(earned, std::min(slack * earned, before + smallDesign));
}

bool warnsAnew(const Diagnostics &other, const Diagnostics &best) {
  return llvm::any_of(other.all(), [&](const Diagnostic &diagnostic) {
    return diagnostic.severity != Severity::Remark &&
           std::ranges::find(best.all(), diagnostic.name, &Diagnostic::name) == best.all().end();
  });
}

/// How many times longer than its schedule says the worst loop waits for single transfers on
/// `m_axi`, of which only a few can be under way.
double busPressure(const Kernel &scheduled) {
  constexpr double cyclesPerTransfer = 4;
  double worst = 1;
  walk(scheduled.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop) || !op.loop->isInnermost())
      return;
    const auto singles = llvm::count_if(op.loop->body, [](const Op *each) {
      const Port *port = each->isAccess() ? each->memory->port : nullptr;
      return port && port->protocol == Protocol::AxiMaster && !each->inBurst;
    });
    worst = std::max(worst, cyclesPerTransfer * static_cast<double>(singles) /
                                scheduled.schedule()[*op.loop->info].ii);
  });
  return worst;
}

/// Whether some pipeline misses its II, or spends much of its time filling.
bool losesCycles(const Kernel &scheduled) {
  constexpr uint64_t tripsPerStage = 8;
  constexpr uint64_t shallow = 4;
  bool loses = false;
  walkNested(scheduled.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    if (!op.is(Opcode::Loop) || !op.loop->isInnermost())
      return;
    const Schedule::Pipeline &pipeline = scheduled.schedule()[*op.loop->info];
    const uint64_t trips = op.loop->info->knownTrips.value_or(UINT64_MAX);
    const bool fills = around.empty() ? pipeline.depth > shallow + (trips / 20)
                                      : trips < tripsPerStage * (pipeline.depth + 1);
    loses |= fills || !pipeline.limit.empty();
  });
  return loses;
}

bool hasInnerChannel(const Kernel &kernel) {
  return llvm::any_of(usedChannels(kernel.body->top),
                      [](const Channel *each) { return !each->port; });
}

struct Candidate {
  /// What the passes started from.
  std::shared_ptr<const Kernel> source;
  Design design;
  Diagnostics diagnostics;
  bool infers = true;
};

/// A nest that promises to gain in some form.
struct Prospect {
  size_t place = 0;
  double cycles = 0;
  double saving = 0;
};

class Chooser {
public:
  /// `earlier` is what was reported before any pass ran.
  Chooser(Candidate written, const Diagnostics &earlier, const CompileOptions &given,
          const PassContext &outer, fit::Finisher finisher)
      : best(std::move(written)), before(earlier), options(given), context(outer), finish(finisher),
        source(best.source), nests(findNests(*source, pipelines())) {}

  Candidate run() {
    for (const Form form : {Form::Paired, Form::Swapped, Form::SwappedPaired, Form::Unrolled})
      tryForm(form);
    tryUnflattened();
    tryUninferred();
    if (Diagnostics aloud = before; hasChanged && !options.printAfter.empty())
      finishCopy(best, aloud, true);
    return std::move(best);
  }

private:
  Pipelines pipelines() const { return best.design.rtl->schedule().pipelines; }

  Design finishCopy(const Candidate &candidate, Diagnostics &own, bool prints) const {
    CompileOptions given = options;
    given.infer = candidate.infers;
    if (!prints)
      given.printAfter.clear();
    Design design{clone(*candidate.source)};
    PassRunner runner(given, own);
    runner.context.libraryOperator = context.libraryOperator;
    runner.context.afterPass("frontend", *design.hls);
    finish(design, runner.context);
    return design;
  }

  /// Nothing if that kernel is refused, or is worse than the best in a way that cycles do not show.
  std::optional<Candidate> build(llvm::function_ref<std::unique_ptr<Kernel>(PassContext &)> make,
                                 bool infers = true) {
    Candidate other{.diagnostics = before, .infers = infers};
    other.diagnostics.quiet = true;
    try {
      PassContext plain{other.diagnostics, context.device, context.budget};
      other.source = make(plain);
      other.design = finishCopy(other, other.diagnostics, false);
    } catch (const Failure &failure) {
      if (failure.code == ExitCode::Bug && options.checkPasses)
        throw;
      return std::nullopt;
    }
    // Without inference, the depths of FIFOs are not proved.
    if (warnsAnew(other.diagnostics, best.diagnostics) ||
        busPressure(*other.design.rtl) > busPressure(*best.design.rtl) ||
        (!infers && hasInnerChannel(*other.design.rtl)))
      return std::nullopt;
    return other;
  }

  bool adopt(std::optional<Candidate> other) {
    const double cycles = other ? counter.cyclesOf(*other->design.rtl) : 0;
    const double gain = cycles != 0 ? bestCycles() / cycles : 0;
    if (gain < leastGain ||
        areaOf(other->design, options.device) > mostArea(areaOf(best.design, options.device), gain))
      return false;
    best = std::move(*other);
    knownCycles = cycles;
    return hasChanged = true;
  }

  double bestCycles() {
    if (!knownCycles)
      knownCycles = counter.cyclesOf(*best.design.rtl);
    return *knownCycles;
  }

  /// Builds every nest that promises to gain in that form, and keeps it for those that do.
  void tryForm(Form form) {
    std::vector<Nest> changed = nests;
    std::vector<Prospect> prospects;
    for (auto [place, nest] : llvm::enumerate(changed)) {
      double gain = 0;
      for (Parent &parent : nest.parents) {
        const double promise = parent.promise(form);
        if (promise == 0 || promise * leastNestGain > parent.promise(parent.form))
          continue;
        gain = std::max(gain, parent.promise(parent.form) / promise);
        parent.form = form;
      }
      if (gain == 0)
        continue;
      const double cycles = counter.cyclesOf(*best.design.rtl, nest.loops);
      // One pipeline also hides the code around the short loops.
      const Parent &first = nest.parents.front();
      const double promised = form == Form::Unrolled && nest.parents.size() == 1 && first.iterations
                                  ? static_cast<double>(first.iterations) * first.promise(form)
                                  : cycles / gain;
      prospects.push_back({place, cycles, cycles - promised});
    }
    const auto dropIf = [&](auto isPoor) {
      return std::erase_if(prospects, [&](const Prospect &prospect) {
        if (!isPoor(prospect))
          return false;
        changed[prospect.place] = nests[prospect.place];
        return true;
      });
    };
    double left = prospects.empty() ? 0 : bestCycles();
    for (const Prospect &prospect : prospects)
      left -= prospect.saving;
    // A nest that matters little must not ride on the gain of another.
    const double leastShare = form == Form::Unrolled ? leastUnrolledShare : leastCheapShare;
    dropIf([&](const Prospect &prospect) { return prospect.saving <= leastShare * left; });
    if (prospects.empty())
      return;
    const auto make = [&](PassContext &plain) { return applyForms(*source, changed, plain); };
    std::optional<Candidate> other = build(make);
    if (!other)
      return;
    const size_t losers = dropIf([&](const Prospect &prospect) {
      return counter.cyclesOf(*other->design.rtl, nests[prospect.place].loops) * leastNestGain >
             prospect.cycles;
    });
    if (!prospects.empty() && adopt(losers == 0 ? std::move(other) : build(make)))
      nests = std::move(changed);
  }

  /// Keeps each loop that misses its II out of the loops around it.
  void tryUnflattened() {
    const auto missesII = [&](const LoopInfo &info) {
      const Schedule::Pipeline *pipeline = pipelineOf(info, pipelines());
      return pipeline && !pipeline->limit.empty() && !pipeline->loop->absorbed.empty();
    };
    if (llvm::any_of(best.source->loopInfos, missesII))
      adopt(build([&](PassContext &) {
        std::unique_ptr<Kernel> changed = clone(*best.source);
        for (LoopInfo &info : changed->loopInfos)
          info.flattenOff |= missesII(info);
        return changed;
      }));
  }

  /// A buffer, a forwarded word or a tree can cost more cycles than it saves.
  void tryUninferred() {
    // A task that fetches or puts is what lets Vitis find its burst in the C++.
    const Kernel &built = *best.design.hls;
    if (hasInnerChannel(built) && llvm::any_of(built.body->ops, std::mem_fn(&Op::inBurst)))
      return;
    if (source->body->tasks.empty() && !hasInnerChannel(*source) &&
        countOperations(best.design.rtl->body->top) <= mostRebuiltOperations &&
        losesCycles(*best.design.rtl) && estimateCycles(*best.design.rtl))
      adopt(build([&](PassContext &) { return clone(*source); }, false));
  }

  Candidate best;
  const Diagnostics &before;
  const CompileOptions &options;
  const PassContext &context;
  fit::Finisher finish;
  /// As written. `nests` points into it.
  std::shared_ptr<const Kernel> source;
  CycleCounter counter{*source};
  std::vector<Nest> nests;
  std::optional<double> knownCycles;
  bool hasChanged = false;
};

} // namespace

Design buildBest(Design written, const CompileOptions &options, PassContext &context,
                 fit::Finisher finish) {
  Design best = std::move(written);
  if (best.hls->body->loops.empty()) {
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
  Candidate chosen =
      Chooser({std::move(source), std::move(best), diagnostics}, shown, options, context, finish)
          .run();
  diagnostics = std::move(chosen.diagnostics);
  return std::move(chosen.design);
}

} // namespace weir
