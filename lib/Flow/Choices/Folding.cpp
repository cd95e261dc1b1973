#include "Folding.h"

#include "Flow/PassRunner.h"
#include "weir/Analysis/Pacing.h"
#include "weir/Analysis/TaskCycles.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Hardware/Resources.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir {
namespace {

using Key = FitTarget::Key;

constexpr uint64_t slowest = 1'000'000'000'000;
/// Values of `WEIR_DSP_BITS`, each of which takes fewer blocks than the one before.
constexpr std::array<uint64_t, 5> dspChoices{2, 4, 5, 9, 64};
constexpr size_t mostBuilds = 12;
/// An interval is as good as found once it is known within this factor.
constexpr double closeEnough = 1.15;

struct Folding {
  uint64_t interval = slowest;
  uint64_t dspBits = dspChoices[1];
};

Folding firstFolding(const CompileOptions &options) {
  return {std::clamp<uint64_t>(
      options.fit ? (*options.fit)[Key::Cycles].value_or(slowest) : slowest, 1, slowest)};
}

SourceOptions withFolding(SourceOptions source, Folding folding) {
  source.defines.push_back(fmt::format("WEIR_INTERVAL={}", folding.interval));
  source.defines.push_back(fmt::format("WEIR_DSP_BITS={}", folding.dspBits));
  return source;
}

/// The cycles that each further frame adds to a call, or 0 if that is unknown. A short call is
/// simulated, which also shows the waits that its FIFOs cause.
uint64_t measureInterval(const Kernel &kernel) {
  constexpr uint64_t frames = 16;
  constexpr uint64_t mostSimulated = 20'000;
  const Port *count = frameCountOf(kernel);
  if (count == nullptr)
    return estimateCycles(kernel).value_or(0);
  const uint64_t busiest = cyclesPerFrame(kernel, *count).value_or(0);
  if (busiest * kernel.body->tasks.size() > mostSimulated)
    return busiest;
  const uint64_t few = nominalCycles(kernel, frames);
  const uint64_t more = nominalCycles(kernel, 2 * frames);
  return few == 0 || more <= few ? busiest : std::max(busiest, (more - few) / frames);
}

struct Candidate {
  Folding folding;
  Design design;
  std::vector<Diagnostic> messages;
  FitFigures figures{};
};

class Search {
public:
  Search(const CompileOptions &given, const Diagnostics &sink, fit::Finisher finisher)
      : options(given), target(given.fit.value_or(FitTarget{})), lowered(sink.lowered),
        finish(finisher) {}

  /// Builds `kernel`, or else reads it, and keeps it if it is the best so far.
  FitFigures build(Folding folding, std::unique_ptr<Kernel> kernel = nullptr) {
    Diagnostics diagnostics;
    diagnostics.lowered = lowered;
    diagnostics.quiet = true;
    PassRunner runner(options, diagnostics);
    progress = {"frontend"};
    Candidate candidate{folding};
    Design &design = candidate.design;
    design.hls =
        kernel ? std::move(kernel)
               : readKernel(withFolding(options.source, folding), options.budget, diagnostics);
    runner.context.afterPass("frontend", *design.hls);
    finish(design, runner.context);
    const Resources used = estimateResources(*design.netlist, options.device);
    const FitFigures figures = candidate.figures = {
        {measureInterval(*design.rtl), used.dsp, used.lut, used.ff, used.bram}};
    candidate.messages = diagnostics.all();
    built.push_back(figures);
    if (built.size() == 1 || rank(figures) < rank(best.figures))
      best = std::move(candidate);
    return figures;
  }

  void meetInterval(Folding folding, FitFigures figures) {
    const uint64_t wanted = folding.interval;
    // A line buffer may lose a few cycles in each frame. More than that is a limit that lanes do
    // not lift, and the other layers need be no faster.
    if (figures[Key::Cycles] > wanted + (wanted / 2)) {
      folding.interval = figures[Key::Cycles];
      tryBuilding(folding);
      figures = {};
    }
    for (uint64_t before = slowest;
         figures[Key::Cycles] > wanted && figures[Key::Cycles] < before && folding.interval > 1;) {
      before = figures[Key::Cycles];
      folding.interval =
          std::max<uint64_t>(std::min(folding.interval - 1,
                                      static_cast<uint64_t>(static_cast<double>(folding.interval) *
                                                            static_cast<double>(wanted) /
                                                            static_cast<double>(before))),
                             1);
      figures = tryBuilding(folding).value_or(figures);
    }
    moveProducts(folding = best.folding, best.figures);
  }

  /// Starts from the slowest design, since the fastest may be too large to build.
  void fillResources(Folding folding, FitFigures figures) {
    figures = moveProducts(folding, figures);
    if (loadOf(figures) > 1)
      return;
    auto fits = static_cast<double>(figures[Key::Cycles]);
    double exceeds = 0;
    while (fits > 1 && fits > closeEnough * exceeds && built.size() < mostBuilds) {
      const double guess = exceeds != 0 ? std::sqrt(fits * exceeds)
                                        : fits * std::clamp(loadOf(figures) / 2, 1.0 / 64, 0.5);
      folding.interval = std::max<uint64_t>(static_cast<uint64_t>(guess), 1);
      if (static_cast<double>(folding.interval) <= exceeds)
        break;
      std::optional<FitFigures> next = tryBuilding(folding);
      if (!next || loadOf(*next) > 1) {
        exceeds = static_cast<double>(folding.interval);
        continue;
      }
      // A port or a window holds it back.
      if ((*next)[Key::Cycles] > 2 * folding.interval &&
          (*next)[Key::Cycles] >= figures[Key::Cycles])
        break;
      figures = *next;
      fits = static_cast<double>(std::min(folding.interval, figures[Key::Cycles]));
    }
  }

  /// The first limit that the figures exceed.
  std::optional<size_t> findMiss(const FitFigures &figures) const {
    for (const size_t key : {Key::Dsp, Key::Lut, Key::Ff, Key::Bram, Key::Cycles})
      if (exceeds(figures, key))
        return key;
    return std::nullopt;
  }

  Candidate best;
  std::vector<FitFigures> built;

private:
  bool exceeds(const FitFigures &figures, size_t key) const {
    return figures[key] > target[key].value_or(UINT64_MAX);
  }

  /// The largest share of a limit on resources that is used.
  double loadOf(const FitFigures &figures) const {
    double load = 0;
    for (const size_t key : {Key::Dsp, Key::Lut, Key::Ff, Key::Bram})
      if (const std::optional<uint64_t> limit = target[key])
        load =
            std::max(load, (static_cast<double>(figures[key]) + 0.01) /
                               (static_cast<double>(*limit) + 0.01) * (figures[key] == 0 ? 0 : 1));
    return load;
  }

  std::tuple<double, uint64_t, uint64_t> rank(const FitFigures &figures) const {
    constexpr uint64_t lutsPerBlock = 100;
    return {std::max(loadOf(figures), 1.0),
            std::max(figures[Key::Cycles], target[Key::Cycles].value_or(0)),
            figures[Key::Lut] + (lutsPerBlock * (figures[Key::Dsp] + figures[Key::Bram]))};
  }

  /// Nothing if the design exceeds one of weir's own limits.
  std::optional<FitFigures> tryBuilding(Folding folding) {
    try {
      return build(folding);
    } catch (const Failure &failure) {
      if (failure.code != ExitCode::Refused)
        throw;
      built.emplace_back();
      return std::nullopt;
    }
  }

  /// Between DSP blocks and LUTs, while one of the two is over its limit.
  FitFigures moveProducts(Folding &folding, FitFigures figures) {
    if (exceeds(figures, Key::Lut) && !exceeds(figures, Key::Dsp)) {
      const Folding other{folding.interval, dspChoices.front()};
      if (const auto next = tryBuilding(other); next && loadOf(*next) < loadOf(figures)) {
        folding = other;
        return *next;
      }
    }
    for (const uint64_t bits : dspChoices)
      if (bits > folding.dspBits && exceeds(figures, Key::Dsp)) {
        folding.dspBits = bits;
        figures = tryBuilding(folding).value_or(figures);
      }
    return figures;
  }

  const CompileOptions &options;
  FitTarget target;
  std::set<std::string> lowered;
  fit::Finisher finish;
};

void describeFit(const Search &search, const FitTarget &target, const Kernel &kernel,
                 FitResult &fit) {
  const auto [interval, dspBits] = search.best.folding;
  const FitFigures &figures = search.best.figures;
  fit.target = target;
  fit.target.isInterval = true;
  fit.candidates = search.built;
  fit.decisions = {{kernel.name, kernel.location,
                    fmt::format("each layer has the lanes for {} cycles a frame",
                                std::min(interval, std::max<uint64_t>(figures[Key::Cycles], 1)))},
                   {kernel.name, kernel.location,
                    dspBits == dspChoices.back()
                        ? "all products are in LUTs"
                        : fmt::format("products of {} bits or more are in DSP blocks", dspBits)}};
  fit.directives = fmt::format("# With --directives, these rebuild the design with no search.\n"
                               "set_directive_transform -interval {} -dsp_bits {} {{{}}}\n",
                               interval, dspBits, kernel.name);
  const std::optional<size_t> key = search.findMiss(figures);
  if (!key)
    return;
  fit.limit = *key == Key::Cycles   ? "a port moves one beat a cycle, and a window one pixel"
              : target[Key::Cycles] ? "fewer lanes would miss the interval"
                                    : "fewer lanes would save no more";
  fit.miss = error("fit-missed", kernel.location,
                   fmt::format("no design meets {0}={1}, and the nearest has {0}={2}: {3}",
                               fitKeys[*key], target[*key].value_or(0), figures[*key], fit.limit))
                 .help("the nearest design has been written; relax the target, or lift that limit");
}

} // namespace

SourceOptions withFirstFolding(const CompileOptions &options) {
  return options.fit ? withFolding(options.source, firstFolding(options)) : options.source;
}

bool isNetwork(const Kernel &kernel) {
  return llvm::any_of(kernel.sourceFiles, [](const std::string &file) {
    return file.ends_with("weir/components/layers/tensor.h");
  });
}

Design foldNetwork(std::unique_ptr<Kernel> first, const CompileOptions &options,
                   Diagnostics &diagnostics, fit::Finisher finish) {
  Search search(options, diagnostics, finish);
  Folding folding = firstFolding(options);
  FitResult fit;
  for (const auto [place, pragma] : llvm::enumerate(first->pragmas))
    if (pragma.name == "transform" && (pragma.find("interval") || pragma.find("dsp_bits"))) {
      if (options.fit)
        fail(error("fit-and-transform", pragma.location,
                   "this fixes the choices that --fit would search")
                 .help("leave out one of the two"),
             ExitCode::Usage);
      folding = {std::max<uint64_t>(numberOf(pragma, "interval").value_or(folding.interval), 1),
                 numberOf(pragma, "dsp_bits").value_or(folding.dspBits)};
      fit.verdicts[place] = {Verdict::Status::Honoured};
    }
  const FitFigures figures =
      search.build(folding, fit.verdicts.empty() ? std::move(first) : nullptr);
  if (options.fit) {
    if ((*options.fit)[Key::Cycles])
      search.meetInterval(folding, figures);
    else
      search.fillResources(folding, figures);
    describeFit(search, *options.fit, *search.best.design.hls, fit);
  }
  for (Diagnostic &message : search.best.messages)
    diagnostics.report(std::move(message));
  if (const uint64_t interval = search.best.figures[Key::Cycles])
    fit.interval = interval;
  else if (options.fit)
    diagnostics.report(warning("fit-unconfirmed", search.best.design.hls->location,
                               "the cycles from one frame to the next are too irregular to count")
                           .help("measure them with weir verify"));
  search.best.design.fit = std::move(fit);
  return std::move(search.best.design);
}

} // namespace weir
