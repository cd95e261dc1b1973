#include "weir/Flow/Explore.h"

#include "Suite/Plot.h"
#include "Suite/Runner.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace weir {
namespace {

namespace json = llvm::json;
using namespace regression;
using Mark = PlotPoint::Mark;

struct Candidate {
  const Config *config = nullptr;
  /// With `cycles` and `area`.
  Figures figures;
  bool meetsBudget = false;
  Mark mark = Mark::Dominated;

  uint64_t cycles() const { return figures.at("cycles"); }
  uint64_t area() const { return figures.at("area"); }
};

/// Each resource in LUTs, at about the ratio in which a mid-size UltraScale+ part holds them.
uint64_t areaOf(const Figures &figures) {
  return figures.at("lut") + figures.at("ff") / 2 + figures.at("dsp") * 128 +
         figures.at("bram") * 384;
}

Candidate candidateOf(const Config &config, Figures figures) {
  figures["cycles"] = cyclesOf(figures).value_or(figures["nominal_cycles"]);
  figures["area"] = areaOf(figures);
  const bool meetsBudget = findExcesses(figures, config.budget, "budget").empty();
  return {&config, std::move(figures), meetsBudget};
}

/// Sorts by cycles, marks the front, and returns the cheapest candidate within the budget.
const Candidate *rank(std::vector<Candidate> &candidates) {
  std::ranges::stable_sort(
      candidates, {}, [](const Candidate &each) { return std::pair(each.cycles(), each.area()); });
  uint64_t leastArea = UINT64_MAX;
  Candidate *cheapest = nullptr;
  for (Candidate &candidate : candidates) {
    if (candidate.area() < leastArea) {
      leastArea = candidate.area();
      candidate.mark = Mark::Front;
    }
    if (candidate.meetsBudget && (cheapest == nullptr || candidate.area() < cheapest->area()))
      cheapest = &candidate;
  }
  return cheapest;
}

class Exploration {
public:
  /// Returns whether some config meets its budget.
  bool add(const std::string &kernel, std::vector<Candidate> &candidates) {
    const Candidate *cheapest = rank(candidates);
    std::vector<TableRow> rows;
    std::vector<PlotPoint> points;
    json::Array entries;
    for (const Candidate &candidate : candidates) {
      const std::string name = candidate.config->name();
      const bool isOnFront = candidate.mark == Mark::Front;
      if (isOnFront || &candidate == cheapest)
        rows.push_back(
            {name,
             fmt::format("{}{}", candidate.area(), candidate.meetsBudget ? "" : ", over budget"),
             candidate.figures});
      points.push_back({name, static_cast<double>(candidate.cycles()),
                        static_cast<double>(candidate.area()),
                        &candidate == cheapest ? Mark::Chosen : candidate.mark});
      entries.push_back(json::Object{{"name", name},
                                     {"figures", toJson(candidate.figures)},
                                     {"front", isOnFront},
                                     {"within_budget", candidate.meetsBudget}});
    }
    fmt::print("{}: the Pareto front of {} configs\n{}\n{}\n", kernel, candidates.size(),
               printTable(rows, "area"), plotAsText(points));
    printVerdict(candidates, cheapest);
    const std::filesystem::path folder = candidates.front().config->sources.outputFolder;
    files[folder.parent_path().filename() / "explore.svg"] = plotAsSvg(points, kernel);
    kernels.push_back(json::Object{
        {"name", kernel},
        {"cheapest", cheapest != nullptr ? json::Value(cheapest->config->name()) : nullptr},
        {"configs", std::move(entries)}});
    return cheapest != nullptr;
  }

  void write(const std::string &folder) {
    files["explore.json"] = printJson(json::Object{{"schema", 1}, {"kernels", std::move(kernels)}});
    writeOutput(folder, "explore", files);
  }

private:
  static void printVerdict(const std::vector<Candidate> &candidates, const Candidate *cheapest) {
    if (llvm::any_of(candidates, [](const Candidate &each) {
          return !each.figures.contains("estimated_cycles");
        }))
      fmt::print("Cycles depend on data: a loop of unknown length counts as its loop_tripcount, "
                 "or once.\n");
    if (cheapest == nullptr)
      fmt::print("No config meets the budget.\n\n");
    else
      fmt::print("Cheapest within the budget: {} ({} cycles, area {})\n\n",
                 cheapest->config->name(), cheapest->cycles(), cheapest->area());
  }

  Files files;
  json::Array kernels;
};

/// Whether the kernel has only this config, and leaves its lanes open.
bool isAlone(const Config &config) {
  return config.point.empty() && config.sources.fit.empty() && !config.sources.noInfer;
}

/// Adds configs that `--fit` makes of `written`, each with half the cycles of the one before, until
/// no design is that fast.
void sweepTargets(const Config &written, uint64_t cycles, const SuiteArguments &arguments,
                  std::vector<Config> &configs, std::vector<Outcome> &outcomes) {
  while (cycles > 1) {
    Config config = written;
    config.sources.fit = fmt::format("cycles={}", cycles / 2);
    config.point = config.sources.fit;
    config.sources.outputFolder =
        std::filesystem::path(written.sources.outputFolder).parent_path() / config.point;
    // The ranking holds each config to the budget, so only the target can be missed here.
    Config unbounded = config;
    unbounded.budget.clear();
    Outcome outcome = std::move(runConfigs({unbounded}, arguments).front());
    if (!outcome.passed() && outcome.code != ExitCode::Bug)
      return;
    cycles = outcome.passed() ? outcome.figures["nominal_cycles"] : 0;
    configs.push_back(std::move(config));
    outcomes.push_back(std::move(outcome));
  }
}

} // namespace

void runExplore(SuiteArguments arguments) {
  arguments.compileOnly = true;
  std::vector<Config> configs = selectConfigs(readSuite(arguments), arguments);
  std::vector<Outcome> outcomes = runConfigs(configs, arguments);
  for (size_t place = 0, listed = configs.size(); place < listed; ++place)
    if (const Config written = configs[place]; isAlone(written) && outcomes[place].passed())
      sweepTargets(written, outcomes[place].figures["nominal_cycles"], arguments, configs,
                   outcomes);
  llvm::MapVector<llvm::StringRef, std::vector<Candidate>> byKernel;
  ExitCode code = ExitCode::Success;
  for (auto [config, outcome] : llvm::zip(configs, outcomes)) {
    std::vector<Candidate> &candidates = byKernel[config.kernel];
    if (outcome.passed())
      candidates.push_back(candidateOf(config, outcome.figures));
    else
      fmt::print("{}\n", printFailure(config, outcome));
    // A sweep often holds configs that the kernel refuses or that pass a limit.
    if (outcome.code == ExitCode::Bug || outcome.code == ExitCode::Usage)
      code = outcome.code;
  }
  Exploration exploration;
  for (auto &[kernel, candidates] : byKernel) {
    const bool isMet = !candidates.empty() && exploration.add(kernel.str(), candidates);
    if (!isMet && code == ExitCode::Success)
      code = candidates.empty() ? ExitCode::Refused : ExitCode::Missed;
  }
  exploration.write(arguments.outputFolder);
  if (code != ExitCode::Success)
    fail({}, code);
}

} // namespace weir
