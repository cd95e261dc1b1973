#pragma once

#include "Space.h"
#include "weir/Flow/Design.h"

namespace weir::fit {

/// Takes a design whose `hls` kernel is as the front end or the loop transformations left it, and
/// runs every later pass.
using Finisher = llvm::function_ref<void(Design &, PassContext &)>;

/// A design that was built.
struct Trial {
  /// Nothing for the source as written.
  std::optional<Choices> choices;
  /// Its cycles are 0 where they were not counted.
  FitFigures figures{};
  /// The cycles, or else what those of its nests suggest.
  double likelyCycles = 0;
  /// For each nest with a `performance` pragma, by its loops: the ratio of cycles to the target.
  std::vector<std::pair<std::set<std::string>, double>> excesses;
  /// What keeps it from being faster, or empty.
  std::string limit;
};

struct Outcome {
  /// The source as written comes first.
  std::vector<Trial> trials;
  size_t best = 0;
  /// Of that trial, and what building it reported.
  Design design;
  std::vector<Diagnostic> diagnostics;
};

/// Builds the candidates that the model finds most promising, and corrects the model by each. With
/// `isStrict`, an internal error in any of them ends the command.
Outcome search(const Kernel &kernel, const Goal &goal, PassContext &context, Finisher finish,
               bool isStrict);

} // namespace weir::fit
