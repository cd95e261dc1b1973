#include "Search.h"

#include "Measure.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Verifier.h"
#include "weir/Hardware/Resources.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>

namespace weir::fit {
namespace {

using Key = FitFigures::Key;

constexpr size_t mostBuilds = 12;
/// Once a design is within the limits, the search ends after this many builds that were no better,
/// or when the kernels that it has built add up to this many operations.
constexpr size_t mostVainBuilds = 3;
constexpr size_t operationsBuilt = 12'000;
/// With few builds left, a target is better met with cycles to spare than just missed.
constexpr double caution = 1.03;
/// The plans of a front that are refined, from the best on.
constexpr size_t mostStarts = 3;
/// The model's figures for a structure that has not been built may be this much too high.
constexpr double optimism = 0.85;
/// A candidate is built only if it promises to gain this share.
constexpr double leastGain = 0.01;
/// A nest that is this far from its prediction has met something that the model lacks.
constexpr double surprise = 1.15;
/// The model is not wrong by this factor.
constexpr double hopeless = 16;
constexpr double quicklyCounted = 50'000;

/// A structure, and what building it has shown.
struct Family {
  Structure structure;
  std::vector<Plan> front;
  /// From the model's figures to the real ones, at the plan that was built last.
  std::optional<Figures> ratios;
  unsigned failures = 0;
  /// The plan to build next. Until that has been refined, `promise` is the best of the front.
  std::optional<Plan> next;
  Rank promise;
};

class Searcher {
public:
  Searcher(const Kernel &source, const Goal &wanted, PassContext &given, Finisher finisher,
           bool strict)
      : kernel(source), goal(wanted), context(given), finish(finisher), isStrict(strict) {}

  Outcome run() {
    Diagnostics quiet;
    PassContext silent = contextFor(quiet);
    Design written{clone(kernel)};
    finish(written, silent);
    for (const Diagnostic &diagnostic : quiet.all())
      knownWarnings.insert(diagnostic.name);
    Diagnostics ignored;
    PassContext surveying = contextFor(ignored);
    for (Structure &structure : findStructures(kernel, goal, surveying)) {
      std::vector<Plan> front = frontOf(structure, goal);
      reconsider(families.emplace_back(Family{std::move(structure), std::move(front)}));
    }
    outcome.trials.emplace_back();
    while (mayGoOn() && tryNext())
      continue;
    recordWritten(std::move(written), quiet);
    explainLimit();
    return std::move(outcome);
  }

private:
  PassContext contextFor(Diagnostics &diagnostics) const {
    diagnostics.lowered = context.diagnostics.lowered;
    diagnostics.quiet = true;
    return {diagnostics, context.device, context.budget, context.infer, context.libraryOperator};
  }

  bool mayGoOn() const {
    const size_t patience = bestRank.lateness > 0 ? 3 : 1;
    return builds < mostBuilds &&
           (bestRank.crowding > 0 ||
            (vainBuilds < patience * mostVainBuilds && operations < patience * operationsBuilt));
  }

  FitFigures measure(const Design &design, bool countsCycles = true) const {
    const Resources used = estimateResources(*design.netlist, context.device);
    return {
        {countsCycles ? cyclesOf(*design.rtl, goal) : 0, used.dsp, used.lut, used.ff, used.bram}};
  }

  void record(size_t place, double otherwiseCycles, Design design, const Diagnostics &reported) {
    Trial &trial = outcome.trials[place];
    Figures figures;
    llvm::copy(trial.figures, figures.begin());
    if (figures[Key::Cycles] == 0)
      figures[Key::Cycles] = otherwiseCycles;
    trial.likelyCycles = figures[Key::Cycles];
    double excess = 0;
    for (const double own : llvm::make_second_range(trial.excesses))
      excess = std::max(excess, own);
    if (const Rank rank = goal.rank(figures, excess); rank <= bestRank) {
      vainBuilds = rank < wantedRank() ? 0 : vainBuilds;
      bestRank = rank;
      outcome.best = place;
      outcome.design = std::move(design);
      outcome.diagnostics = reported.all();
    }
  }

  /// Whether the model finds the source as written far slower than a design that is within the
  /// limits. Counting its cycles can take longer than all the rest of the search.
  bool isOutclassed(const Kernel &written) const {
    if (outcome.best == 0 || bestRank.crowding > 0 || goal.isLocal)
      return false;
    const double enough = std::max(outcome.trials[outcome.best].likelyCycles,
                                   static_cast<double>(goal.limits[Key::Cycles].value_or(0)));
    return llvm::any_of(families.front().structure.nests, [&](const Nest &nest) {
      if (nest.forms.empty())
        return nest.iterations > std::max(hopeless * hopeless * enough, quicklyCounted);
      Factors lanes;
      for (const NestModel::Level &level : nest.forms.front().model.levels) {
        const auto info = std::ranges::find(written.loopInfos, level.name, &LoopInfo::name);
        lanes.push_back(info == written.loopInfos.end() ? level.trips
                                                        : std::max<uint64_t>(info->copies, 1));
      }
      const auto prediction = predict(nest.forms.front().model, lanes);
      return prediction && prediction->cycles > std::max(hopeless * enough, quicklyCounted);
    });
  }

  void recordWritten(Design design, const Diagnostics &reported) {
    Trial &trial = outcome.trials.front();
    trial.figures = measure(design, !isOutclassed(*design.rtl));
    double iterations = 0;
    for (const Family &family : llvm::ArrayRef(families).take_front())
      for (const Nest &nest : family.structure.nests) {
        iterations += nest.repeats * nest.iterations;
        if (const double allowed = allowedCycles(nest); allowed != HUGE_VAL)
          trial.excesses.emplace_back(nest.loops, cyclesAlone(*design.rtl, nest, goal) / allowed);
      }
    record(0, iterations, std::move(design), reported);
  }

  /// All of a nest's cycles are counted against each of its targets.
  static double allowedCycles(const Nest &nest) {
    double allowed = HUGE_VAL;
    if (nest.forms.empty())
      return allowed;
    const auto &levels = nest.forms.front().model.levels;
    std::vector<double> runs;
    for (const NestModel::Level &level : levels) {
      runs.push_back(
          runs.empty() ? 1 : runs[level.parent] * static_cast<double>(levels[level.parent].trips));
      if (level.target)
        allowed = std::min(allowed, runs.back() * static_cast<double>(*level.target));
    }
    return allowed;
  }

  Rank promiseOf(const Family &family, const Plan &plan) const {
    Figures figures = family.structure.figuresOf(plan);
    for (size_t key = 0; key < figures.size(); ++key)
      figures[key] *= (family.ratios ? *family.ratios : guesses)[key];
    if (operations > operationsBuilt / 2 && goal.limits[Key::Cycles] && !goal.frames)
      figures[Key::Cycles] *= caution;
    Rank rank = goal.rank(figures, family.structure.excessOf(plan.picks));
    if (!family.ratios)
      rank.price += std::log(optimism) * (goal.savesArea ? 1 : 0.1);
    return rank;
  }

  void reconsider(Family &family) const {
    family.next.reset();
    family.promise = {HUGE_VAL};
    for (const Plan &plan : family.front)
      family.promise = std::min(family.promise, promiseOf(family, plan));
  }

  /// What the first design shows of the model's areas is taken to hold for the other families.
  void guessFrom(const Figures &ratios) {
    for (const size_t key : {Key::Dsp, Key::Lut, Key::Ff})
      guesses[key] = key == Key::Dsp ? std::min(ratios[key], 1.0) : std::min(ratios[key], 3.0);
    for (Family &family : families)
      reconsider(family);
  }

  /// Finds the family's best plan that has not been built.
  void chooseNext(Family &family) const {
    const auto rankOf = [&](const Plan &plan) { return promiseOf(family, plan); };
    std::vector<std::pair<Rank, const Plan *>> starts;
    for (const Plan &plan : family.front)
      starts.emplace_back(rankOf(plan), &plan);
    std::ranges::sort(starts);
    family.promise = {HUGE_VAL};
    for (const auto &[rank, start] : llvm::ArrayRef(starts).take_front(mostStarts)) {
      Plan plan = *start;
      refine(family.structure, plan, rankOf);
      if (rankOf(plan) < family.promise &&
          !tried.contains(family.structure.choicesFor(plan.picks))) {
        family.promise = rankOf(plan);
        family.next = std::move(plan);
      }
    }
  }

  /// What a design must beat to be worth building.
  Rank wantedRank() const {
    Rank wanted = bestRank;
    if (wanted.crowding > 0)
      wanted.crowding = std::min(wanted.crowding, 1e9) - 1e-9;
    else if (wanted.lateness > 0)
      wanted.lateness -= 1e-9;
    else
      wanted.price -= leastGain;
    return wanted;
  }

  /// False once no candidate promises to be better than the best so far.
  bool tryNext() {
    const auto family = std::ranges::min_element(families, {}, &Family::promise);
    if (family == families.end() || family->promise >= wantedRank())
      return false;
    if (!family->next) {
      chooseNext(*family);
      return true;
    }
    build(*family, *family->next);
    family->front = frontOf(family->structure, goal);
    if (builds == 1 && family->ratios)
      guessFrom(*family->ratios);
    reconsider(*family);
    if (family->failures == 3)
      family->promise = {HUGE_VAL};
    return true;
  }

  /// Whether the design rests on something unproved that the source as written does not.
  bool isRisky(const Diagnostics &diagnostics) const {
    return llvm::any_of(diagnostics.all(), [&](const Diagnostic &diagnostic) {
      return !knownWarnings.contains(diagnostic.name) &&
             llvm::is_contained({"fifo-depth-unproved", "tasks-overlap", "tasks-merged",
                                 "stream-holes", "ii-missed"},
                                llvm::StringRef(diagnostic.name));
    });
  }

  void build(Family &family, Plan plan) {
    const Choices choices = family.structure.choicesFor(plan.picks);
    tried.insert(choices);
    ++builds;
    ++vainBuilds;
    Diagnostics quiet;
    PassContext silent = contextFor(quiet);
    Design design{clone(kernel)};
    Trial trial;
    try {
      trial.choices = transformLoops(*design.hls, choices, silent);
      verifyKernel(*design.hls);
      finish(design, silent);
      operations += design.rtl->body->ops.size();
    } catch (const Failure &failure) {
      if (isStrict && failure.code == ExitCode::Bug)
        throw;
      trial.choices.reset();
    }
    if (!trial.choices || isRisky(quiet)) {
      ++family.failures;
      for (const auto [nest, pick] : llvm::zip(family.structure.nests, plan.picks))
        scaleAlike(nest, nest.options[pick], 2);
      return;
    }
    trial.figures = measure(design);
    correct(family, plan, *design.rtl, trial);
    outcome.trials.push_back(std::move(trial));
    record(outcome.trials.size() - 1, plan.cycles, std::move(design), quiet);
  }

  /// The same is expected of all options that are like `seen`.
  static void scaleAlike(Nest &nest, Option seen, double ratio) {
    nest.surprises.try_emplace({seen.form, seen.widened}, 1).first->second *= ratio;
    for (Option &option : nest.options)
      if (option.form == seen.form && option.widened == seen.widened)
        option.scale(ratio);
  }

  static void correct(Nest &nest, Option &option, double cycles) {
    const double predicted = nest.runsOn ? nest.cyclesOf(option) / nest.repeats : option.cycles;
    const double ratio = cycles / predicted;
    if (option.lanes.empty()) {
      option.cycles = option.linkedCycles = cycles;
    } else if (cycles > (surprise * predicted) + 16) {
      scaleAlike(nest, option, ratio);
    } else if (ratio > 1 && ratio < surprise && option.excess == 0) {
      nest.bias *= ratio;
      for (Option &each : nest.options)
        each.scale(ratio);
    } else if (ratio > 1 ||
               (ratio > 0 && (option.excess > 0 || nest.streams == 0) && option.busiest < 0)) {
      // It may be quicker only because, by itself, it waits for no port or stream.
      option.scale(ratio);
    }
  }

  /// Makes the model give the real figures for this plan.
  void correct(Family &family, Plan &plan, Kernel &scheduled, Trial &trial) const {
    Structure &structure = family.structure;
    for (const auto [nest, pick] : llvm::zip(structure.nests, plan.picks)) {
      Option &option = nest.options[pick];
      correct(nest, option, cyclesAlone(scheduled, nest, goal));
      if (option.excess > 0)
        trial.excesses.emplace_back(nest.loops, option.excess * (1 - 1e-12));
    }
    // The lag that explains the whole, by bisection.
    if (const auto real = static_cast<double>(trial.figures[Key::Cycles]); real != 0) {
      structure.lag = 0;
      for (int halvings = 1; halvings < 30; ++halvings)
        structure.lag +=
            std::ldexp(structure.estimate(plan.picks).cycles < real ? 1 : -1, -halvings);
    }
    plan.cycles = structure.estimate(plan.picks).cycles;
    Figures &ratios = family.ratios.emplace(structure.figuresOf(plan));
    for (const auto [ratio, real] : llvm::zip(ratios, trial.figures))
      ratio = ratio == 0 ? 1 : static_cast<double>(real) / ratio;
    if (ratios[Key::Cycles] == 0)
      ratios[Key::Cycles] = 1;
  }

  void explainLimit() {
    Trial &best = outcome.trials[outcome.best];
    const Family *fastest = nullptr;
    for (const Family &family : families)
      if (!fastest || family.front.front().cycles < fastest->front.front().cycles)
        fastest = &family;
    if (!fastest) {
      best.limit = "the kernel has no loop";
      return;
    }
    const auto cyclesOf = [&](const Nest &nest) {
      const Option &own = *std::ranges::min_element(nest.options, {}, &Option::cycles);
      return goal.isLocal ? own.excess : nest.repeats * own.cycles;
    };
    best.limit = limitOf(*std::ranges::max_element(fastest->structure.nests, {}, cyclesOf));
    double tightest = 0;
    const double cycles = best.likelyCycles;
    for (size_t key = Key::Dsp; key < fitKeys.size(); ++key)
      if (const auto limit = goal.limits[key];
          limit && surprise * fastest->front.front().cycles < cycles) {
        const double use =
            static_cast<double>(best.figures[key] + 1) / static_cast<double>(*limit + 1);
        if (use > std::max(tightest, 0.4))
          best.limit = fmt::format("more lanes would exceed {}={}", fitKeys[key], *limit);
        tightest = std::max(tightest, use);
      }
  }

  const Kernel &kernel;
  const Goal &goal;
  PassContext &context;
  Finisher finish;
  bool isStrict;
  std::set<std::string> knownWarnings;
  std::vector<Family> families;
  /// The ratios of a family that has not been built.
  Figures guesses{{1, 1, 1, 1, 1}};
  std::set<Choices> tried;
  size_t builds = 0;
  size_t vainBuilds = 0;
  size_t operations = 0;
  Outcome outcome;
  Rank bestRank{HUGE_VAL};
};

} // namespace

Outcome search(const Kernel &kernel, const Goal &goal, PassContext &context, Finisher finish,
               bool isStrict) {
  return Searcher(kernel, goal, context, finish, isStrict).run();
}

} // namespace weir::fit
