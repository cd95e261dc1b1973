#include "Search.h"

#include "weir/Graph/Clone.h"
#include "weir/Graph/Verifier.h"
#include "weir/Hardware/Resources.h"
#include "weir/Schedule/Schedule.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

namespace weir::fit {
namespace {

using Key = FitFigures::Key;
using Figures = ByFitKey<double>;

/// Fewer for a large kernel, so that the search takes a few times as long as one compilation.
constexpr size_t mostBuilds = 14;
constexpr size_t fewestBuilds = 6;
constexpr size_t operationsBuilt = 20'000;
/// The model's figures for a structure that has not been built may be this much too high.
constexpr double optimism = 0.7;
/// A candidate is built only if it promises to gain this share.
constexpr double leastGain = 0.01;
/// A nest that is this much slower than predicted has met something that the model lacks.
constexpr double surprise = 1.15;
/// The model is not wrong by this factor.
constexpr double hopeless = 16;
constexpr double quicklyCounted = 50'000;

/// Lower is better, from first to last.
struct Rank {
  /// By how much resources, and then cycles, exceed their limits.
  double crowding = 0;
  double lateness = 0;
  double price = 0;

  auto operator<=>(const Rank &) const = default;
};

Rank rankOf(const Figures &figures, double excess, const Goal &goal) {
  const auto overrun = [&](size_t key) {
    const auto limit = static_cast<double>(goal.limits[key].value_or(UINT64_MAX));
    return std::max(std::log((figures[key] + 1) / (limit + 1)), 0.0);
  };
  const double area = std::log(figures[Key::Lut] + (figures[Key::Ff] / 2) +
                               (128 * figures[Key::Dsp]) + (384 * figures[Key::Bram]) + 1);
  // Twice the area must save about 5% of the cycles.
  constexpr double areaWeight = 0.08;
  const double speed = std::log(figures[Key::Cycles] + 1) + (areaWeight * area);
  Rank rank{.price = goal.savesArea ? area : speed};
  for (size_t key = Key::Dsp; key < figures.size(); ++key)
    rank.crowding += overrun(key);
  if (const double late = overrun(Key::Cycles) + std::log(std::max(excess, 1.0)); late > 0)
    rank.lateness = late + (areaWeight * area);
  return rank;
}

Figures figuresOf(const Plan &plan) {
  return {{plan.cycles + 1, plan.cost.dsp, plan.cost.lut + 100, plan.cost.lut + 100, 1}};
}

/// The cycles of one run of a nest of the scheduled kernel, by itself. 0 if they are unknown.
double cyclesAlone(Kernel &kernel, const Nest &nest) {
  const auto isNamed = [&](const LoopInfo *info) { return nest.loops.contains(info->name); };
  // A loop around tasks may have moved into each of them.
  double runs = nest.repeats;
  Region alone;
  const std::function<void(const Region &)> collect = [&](const Region &region) {
    for (Op *op : region) {
      bool isOwn = false;
      bool holdsTasks = false;
      walk({op}, [&](const Op &inner) {
        holdsTasks |= inner.is(Opcode::Dataflow);
        isOwn |= inner.is(Opcode::Loop) &&
                 (isNamed(inner.loop->info) || llvm::any_of(inner.loop->info->absorbed, isNamed));
      });
      for (const Task *task : op->tasks)
        collect(task->body);
      if (op->is(Opcode::Loop) && holdsTasks) {
        runs = isOwn ? 1 : runs;
        collect(op->loop->body);
      } else if (!op->isEffect() || (isOwn && !holdsTasks)) {
        alone.push_back(op);
      }
    }
  };
  collect(kernel.body->top);
  const llvm::SaveAndRestore cut(kernel.body->top, alone);
  return static_cast<double>(nominalCycles(kernel)) / runs;
}

/// Why no option of the nest is faster than its fastest.
std::string limitOf(const Nest &nest) {
  const Option &fastest = *std::ranges::min_element(nest.options, {}, &Option::cycles);
  if (fastest.lanes.empty())
    return fmt::format("'{}' is left as written", nest.name);
  const NestModel &model = nest.forms[fastest.form].model;
  if (fastest.busiest >= 0) {
    using Medium = NestModel::Access::Medium;
    const NestModel::Access &access = model.accesses[fastest.busiest];
    return access.medium == Medium::Stream || access.medium == Medium::Bus
               ? fmt::format("port '{}' moves one word a cycle", access.name)
               : fmt::format("'{}' cannot be split into banks that serve more lanes", access.name);
  }
  std::string limit = fmt::format("'{}' has all the lanes that it can take", nest.name);
  uint64_t most = 1;
  for (const auto [level, lanes] : llvm::zip(model.levels, fastest.lanes))
    if (level.trips / lanes > most && (!level.obstacle.empty() || level.fixedLanes != 0)) {
      most = level.trips / lanes;
      limit = level.fixedLanes != 0 ? fmt::format("a pragma fixes the lanes of '{}'", level.name)
                                    : level.obstacle;
    }
  return limit;
}

/// A structure, and what building it has shown.
struct Family {
  Structure structure;
  std::vector<Plan> front;
  /// From the model's figures to the real ones, at the plan that was built last.
  std::optional<Figures> ratios;
  unsigned failures = 0;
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
    for (Structure &structure : findStructures(kernel, goal, silent)) {
      std::vector<Plan> front = frontOf(structure, goal);
      families.push_back({std::move(structure), std::move(front)});
    }
    outcome.trials.emplace_back();
    const size_t builds = std::clamp(operationsBuilt / (countOperations(kernel.body->top) + 1),
                                     fewestBuilds, mostBuilds);
    for (size_t build = 0; build < builds && tryNext(); ++build)
      continue;
    recordWritten(written);
    explainLimit();
    return std::move(outcome);
  }

private:
  PassContext contextFor(Diagnostics &diagnostics) const {
    diagnostics.lowered = context.diagnostics.lowered;
    diagnostics.quiet = true;
    return {diagnostics, context.device, context.budget, context.infer, context.libraryOperator};
  }

  FitFigures measure(const Design &design, bool countsCycles = true) const {
    const Resources used = estimateResources(*design.netlist, context.device);
    return {
        {countsCycles ? nominalCycles(*design.rtl) : 0, used.dsp, used.lut, used.ff, used.bram}};
  }

  void record(size_t place, double otherwiseCycles) {
    Trial &trial = outcome.trials[place];
    Figures figures;
    llvm::copy(trial.figures, figures.begin());
    if (figures[Key::Cycles] == 0)
      figures[Key::Cycles] = otherwiseCycles;
    trial.likelyCycles = figures[Key::Cycles];
    double excess = 0;
    for (const double own : llvm::make_second_range(trial.excesses))
      excess = std::max(excess, own);
    const Rank rank = rankOf(figures, excess, goal);
    if (rank <= bestRank) {
      bestRank = rank;
      outcome.best = place;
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

  void recordWritten(Design &design) {
    Trial &trial = outcome.trials.front();
    trial.figures = measure(design, !isOutclassed(*design.rtl));
    for (size_t place = 0; !families.empty() && place < families[0].structure.nests.size();
         ++place) {
      const Nest &nest = families[0].structure.nests[place];
      if (nest.forms.empty())
        continue;
      // All of the nest's cycles are counted against each of its targets.
      const auto &levels = nest.forms.front().model.levels;
      double allowed = HUGE_VAL;
      std::vector<double> runs;
      for (const NestModel::Level &level : levels) {
        runs.push_back(runs.empty()
                           ? 1
                           : runs[level.parent] * static_cast<double>(levels[level.parent].trips));
        if (level.target)
          allowed = std::min(allowed, runs.back() * static_cast<double>(*level.target));
      }
      if (allowed != HUGE_VAL)
        trial.excesses.emplace_back(nest.loops, cyclesAlone(*design.rtl, nest) / allowed);
    }
    double iterations = 0;
    for (size_t place = 0; !families.empty() && place < families[0].structure.nests.size(); ++place)
      iterations += families[0].structure.nests[place].iterations;
    record(0, iterations);
  }

  Rank promiseOf(const Family &family, const Plan &plan) const {
    Figures figures = figuresOf(plan);
    for (size_t key = 0; key < figures.size(); ++key)
      figures[key] *= family.ratios ? (*family.ratios)[key] : key == Key::Cycles ? 1 : guesses[key];
    double excess = 0;
    for (const auto [nest, pick] : llvm::zip(family.structure.nests, plan.picks))
      excess = std::max(excess, nest.options[pick].excess);
    Rank rank = rankOf(figures, excess, goal);
    if (!family.ratios)
      rank.price += std::log(optimism) * (goal.savesArea ? 1 : 0.1);
    return rank;
  }

  /// False once no candidate promises to be better than the best so far.
  bool tryNext() {
    Rank promise = bestRank;
    (promise.crowding > 0   ? promise.crowding
     : promise.lateness > 0 ? promise.lateness
                            : promise.price) -=
        promise.crowding > 0 || promise.lateness > 0 ? 1e-9 : leastGain;
    std::pair<Family *, const Plan *> next;
    for (Family &family : families)
      for (const Plan &plan : family.front)
        if (const Rank rank = promiseOf(family, plan);
            rank < promise && family.failures < 3 && !built.contains({&family, plan.picks})) {
          promise = rank;
          next = {&family, &plan};
        }
    if (!next.first)
      return false;
    Family &family = *next.first;
    built.insert({&family, next.second->picks});
    build(family, *next.second);
    family.front = frontOf(family.structure, goal);
    return true;
  }

  /// Whether the design rests on something unproved that the source as written does not.
  bool isRisky(const Diagnostics &diagnostics) const {
    return llvm::any_of(diagnostics.all(), [&](const Diagnostic &diagnostic) {
      return !knownWarnings.contains(diagnostic.name) &&
             llvm::is_contained(
                 {"fifo-depth-unproved", "tasks-overlap", "stream-holes", "ii-missed"},
                 llvm::StringRef(diagnostic.name));
    });
  }

  void build(Family &family, Plan plan) {
    alignBanks(family.structure, plan, goal);
    const Choices choices = family.structure.choicesFor(plan.picks);
    if (!tried.insert(choices).second)
      return;
    Diagnostics quiet;
    PassContext silent = contextFor(quiet);
    Design design{clone(kernel)};
    Trial trial;
    try {
      trial.choices = transformLoops(*design.hls, choices, silent);
      verifyKernel(*design.hls);
      finish(design, silent);
    } catch (const Failure &failure) {
      if (isStrict && failure.code == ExitCode::Bug)
        throw;
      trial.choices.reset();
    }
    if (!trial.choices || isRisky(quiet)) {
      ++family.failures;
      for (const auto [nest, pick] : llvm::zip(family.structure.nests, plan.picks))
        slowDown(nest, nest.options[pick], 2);
      return;
    }
    trial.figures = measure(design);
    correct(family, plan, *design.rtl, trial);
    outcome.trials.push_back(std::move(trial));
    record(outcome.trials.size() - 1, plan.cycles);
  }

  static void scale(Option &option, double ratio) {
    option.cycles *= ratio;
    option.linkedCycles *= ratio;
    option.excess *= ratio;
  }

  /// The same is expected of all options that are like `seen`.
  static void slowDown(Nest &nest, Option seen, double ratio) {
    for (Option &option : nest.options)
      if (option.form == seen.form && option.widened == seen.widened)
        scale(option, ratio);
  }

  /// Makes the model give the real figures for this plan.
  void correct(Family &family, Plan &plan, Kernel &scheduled, Trial &trial) {
    for (const auto [nest, pick] : llvm::zip(family.structure.nests, plan.picks)) {
      Option &option = nest.options[pick];
      const double cycles = cyclesAlone(scheduled, nest);
      if (option.lanes.empty())
        option.cycles = option.linkedCycles = cycles;
      else if (cycles > (surprise * option.cycles) + 16)
        slowDown(nest, option, cycles / option.cycles);
      else if (cycles > option.cycles || (option.excess > 0 && cycles > 0))
        scale(option, cycles / option.cycles);
      if (option.excess > 0)
        trial.excesses.emplace_back(nest.loops, option.excess * (1 - 1e-12));
    }
    Structure &structure = family.structure;
    // The lag that explains the whole, by bisection.
    if (const auto real = static_cast<double>(trial.figures[Key::Cycles]); real != 0) {
      structure.lag = 0.5;
      for (int halvings = 2; halvings < 16; ++halvings)
        structure.lag += std::ldexp(structure.cyclesOf(plan.picks) < real ? 1 : -1, -halvings);
    }
    plan.cycles = structure.cyclesOf(plan.picks);
    Figures &ratios = family.ratios.emplace(figuresOf(plan));
    for (const auto [ratio, real] : llvm::zip(ratios, trial.figures))
      ratio = ratio == 0 ? 1 : static_cast<double>(real) / ratio;
    if (ratios[Key::Cycles] == 0)
      ratios[Key::Cycles] = 1;
    guesses[Key::Dsp] = std::min(ratios[Key::Dsp], 1.0);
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
  /// The ratios for a structure that has not been built.
  Figures guesses{{1, 1, 1, 1, 0}};
  std::set<std::pair<const Family *, std::vector<unsigned>>> built;
  /// Different plans may come to the same choices once their banks are aligned.
  std::set<Choices> tried;
  Outcome outcome;
  Rank bestRank{HUGE_VAL};
};

} // namespace

Outcome search(const Kernel &kernel, const Goal &goal, PassContext &context, Finisher finish,
               bool isStrict) {
  return Searcher(kernel, goal, context, finish, isStrict).run();
}

} // namespace weir::fit
