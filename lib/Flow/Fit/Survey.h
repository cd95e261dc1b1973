// Reads the nests of a transformed kernel, and how they run in relation to each other.
#pragma once

#include "Space.h"

namespace weir::fit {

/// Whether the loop, or one inside it, has a `performance` pragma.
bool holdsTarget(const Loop &loop);

class Surveyor {
public:
  Surveyor(const Goal &wanted, PassContext &given) : goal(wanted), context(given) {}

  /// Each with the orders that are worth trying, and their options.
  std::vector<Nest> readNests(const Kernel &kernel);

private:
  const std::vector<Option> &optionsOf(const NestModel &model, double repeats, size_t effort);

  struct Listing {
    NestModel model;
    double repeats = 1;
    std::vector<Option> options;
  };

  const Goal &goal;
  PassContext &context;
  /// Most nests are the same in several structures.
  std::deque<Listing> listings;
};

/// Works out how the structure's nests run in `kernel`, and which arrays stream between them. With
/// `mayRunOn`, so do those of tasks in a loop. Returns whether any does.
bool arrange(Structure &structure, const Kernel &kernel, bool mayRunOn);

/// Whether a variable or a word of memory takes more than a cycle to reach the next iteration.
bool hasSlowRecurrence(const NestModel &model);

} // namespace weir::fit
