#pragma once

#include "Control.h"

#include <map>

namespace weir::rates {

struct Part;
using Parts = std::vector<Part>;

/// A piece of a region, with only what the control needs of it.
struct Part {
  /// A loop or dataflow region; null for a run of other operations.
  const Op *op = nullptr;

  std::vector<const Op *> evaluated;
  /// The step in which every predicate holds, and those predicates.
  Traffic::Step fullStep;
  std::vector<const Op *> predicates;
  /// The steps seen so far, by which predicates held.
  std::map<std::string, unsigned> steps;

  bool hasTransfers = false;
  /// The body of a loop, or of each task.
  std::vector<Parts> bodies;
  std::vector<unsigned> processes;
  std::vector<const Carried *> carried;
  /// What a loop uses from outside, and what came of the last run with their values.
  std::vector<const Op *> inputs;
  std::optional<std::pair<std::vector<uint64_t>, Traffic::Item>> lastRun;
};

/// Notes that `a` can wait for `b`, or the reverse. Returns the innermost process that holds both.
unsigned connect(std::vector<Traffic::Process> &processes, unsigned a, unsigned b);

/// Also fills in the processes, links and certainty of `traffic`.
Parts planTrace(const Kernel &kernel, const Control &control, Traffic &traffic);

} // namespace weir::rates
