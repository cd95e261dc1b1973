// The ways to build a kernel that the search chooses among.
#pragma once

#include "Model.h"
#include "weir/Emit/FitResult.h"
#include "weir/Passes/Transforms.h"

namespace weir::fit {

using Figures = ByFitKey<double>;

/// Lower is better, from first to last.
struct Rank {
  /// By how much resources, and then cycles, exceed their limits.
  double crowding = 0;
  double lateness = 0;
  double price = 0;

  auto operator<=>(const Rank &) const = default;
};

struct Goal {
  /// With `frames`, its cycles are those of `nominalFrames`.
  FitTarget limits;
  /// The least area that meets the limits, and not the fewest cycles within them.
  bool savesArea = false;
  /// Only nests with a `performance` pragma may change.
  bool isLocal = false;
  /// The place of the port that counts frames, if the interval between those is what matters.
  std::optional<size_t> frames;

  /// One number for an area, in which the resources with a limit count most.
  double weigh(const Cost &cost) const;
  /// `excess` is the largest ratio of a loop's cycles to its target.
  Rank rank(const Figures &figures, double excess = 0) const;
};

/// One way to build a nest.
struct Option : Prediction {
  /// Its place in `Nest::forms`.
  unsigned form = 0;
  /// Empty to leave the nest as written.
  Factors lanes;
  /// The loops that have lanes. Options that differ only in how many tend to fail alike.
  LoopMask widened = 0;

  void scale(double ratio);
};

/// Nothing unless the passes can build the nest with these lanes.
std::optional<Option> optionOf(const NestModel &model, unsigned form, const Factors &lanes);

/// An outermost loop, of the kernel or of a task.
struct Nest {
  struct Form {
    /// Empty for the order as written.
    std::vector<std::string> order;
    NestModel model;
  };

  std::string name;
  Location location;
  std::set<std::string> loops;
  /// Its runs in one call.
  double repeats = 1;
  /// Of its innermost loops as written, in one run.
  double iterations = 0;
  std::vector<Form> forms;
  std::vector<Option> options;
  /// By form and widened loops: how much slower than predicted such an option was built.
  std::map<std::pair<unsigned, LoopMask>, double> surprises;
  /// The same for all options, from builds that came near their predictions.
  double bias = 1;

  /// Only options that keep these links in order count.
  uint32_t streams = 0;
  /// Its runs follow each other without draining.
  bool runsOn = false;

  bool allows(const Option &option) const { return (option.ordered & streams) == streams; }
  double cyclesOf(const Option &option) const;
};

/// How nests run in relation to each other.
struct Group {
  /// The parts of a `Sequence` take turns in one task, so they share multipliers. `Stages` are
  /// tasks that wait for each other.
  enum class Kind : uint8_t { Nest, Sequence, Stages, Overlap };

  Kind kind = Kind::Nest;
  size_t nest = 0;
  std::vector<Group> parts;
  /// In an overlap, the share of a quicker part's cycles that the slowest cannot hide.
  double lag = 0;
};

struct Estimate {
  double cycles = 0;
  Cost cost;
};

/// An option for each nest, by its place, and what the model predicts of them.
struct Plan : Estimate {
  std::vector<unsigned> picks;
};

/// The choices that decide which nests there are, and then the options of each.
struct Structure {
  Choices choices;
  std::vector<Nest> nests;
  Group whole;
  /// Of the local arrays between its nests.
  double storedBits = 0;
  /// What building has shown that every overlap lags besides.
  double lag = 0;

  /// Two parts of a group together.
  Estimate join(const Group &group, const Estimate &a, const Estimate &b) const;
  Estimate estimate(llvm::ArrayRef<unsigned> picks) const;
  Figures figuresOf(const Estimate &estimate) const;
  double excessOf(llvm::ArrayRef<unsigned> picks) const;
  Choices choicesFor(llvm::ArrayRef<unsigned> picks) const;
};

/// The first keeps the nests of the source.
std::vector<Structure> findStructures(const Kernel &kernel, const Goal &goal, PassContext &context);

/// The options for one form that no like option beats, from about `effort` that are tried.
std::vector<Option> listOptions(const NestModel &model, double repeats, const Goal &goal,
                                size_t effort);

/// The plans that no other beats in both cycles and area, the fastest first. Their costs leave out
/// what nests pay for each other's banks.
std::vector<Plan> frontOf(const Structure &structure, const Goal &goal);

/// Adds that cost to the plan, and changes one nest at a time for as long as its rank improves.
void refine(Structure &structure, Plan &plan, llvm::function_ref<Rank(const Plan &)> rankOf);

} // namespace weir::fit
