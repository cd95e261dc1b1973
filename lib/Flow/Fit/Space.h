// The ways to build a kernel that the search chooses among.
#pragma once

#include "Model.h"
#include "weir/Emit/FitResult.h"
#include "weir/Passes/Transforms.h"

namespace weir::fit {

struct Goal {
  FitTarget limits;
  /// The least area that meets the limits, and not the fewest cycles within them.
  bool savesArea = false;
  /// Only nests with a `performance` pragma may change.
  bool isLocal = false;

  /// One number for an area, in which the resources with a limit count most.
  double weigh(const Cost &cost) const;
};

/// One way to build a nest.
struct Option : Prediction {
  /// Its place in `Nest::forms`.
  unsigned form = 0;
  /// Empty to leave the nest as written.
  Factors lanes;
  /// The loops that have lanes. Options that differ only in how many tend to fail alike.
  LoopMask widened = 0;
};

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

  /// Only options that keep these links in order count.
  uint32_t streams = 0;
  /// The nests of one stage run at once, and the stages in turn.
  unsigned stage = 0;

  double cyclesOf(const Option &option) const {
    return repeats * (streams != 0 ? option.linkedCycles : option.cycles);
  }
};

/// The choices that decide which nests there are, and then the options of each.
struct Structure {
  Choices choices;
  std::vector<Nest> nests;
  /// Of two nests that run at once, the share of the quicker's cycles that the slower cannot hide.
  double lag = 0.01;

  double cyclesOf(llvm::ArrayRef<unsigned> picks) const;
  /// `picks` has the place of an option for each nest.
  Choices choicesFor(llvm::ArrayRef<unsigned> picks) const;
};

/// The first keeps the nests of the source.
std::vector<Structure> findStructures(const Kernel &kernel, const Goal &goal, PassContext &context);

/// The options for one form that no like option beats, from about `effort` that are tried.
std::vector<Option> listOptions(const NestModel &model, double repeats, const Goal &goal,
                                size_t effort);

/// The options of all nests, and what the model predicts of them.
struct Plan {
  std::vector<unsigned> picks;
  double cycles = 0;
  Cost cost;
};

/// Changes the lanes of the plan's smaller nests to suit the banks that its larger ones need, where
/// that costs little. Factors that do not divide each other would multiply the banks.
void alignBanks(Structure &structure, Plan &plan, const Goal &goal);

/// The plans that no other beats in both cycles and area, the fastest first.
std::vector<Plan> frontOf(const Structure &structure, const Goal &goal);

} // namespace weir::fit
