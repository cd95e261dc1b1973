// Looks for calls that reach statements which no call has reached yet.
#pragma once

#include "buffer.h"

namespace weir {
namespace sim {

class Steering {
public:
  explicit Steering(const Buffers &buffers) : buffers(buffers), random(settings().seed) {}

  /// Takes the inputs of the call that was just made as a place to start from.
  void remember();
  /// A file of calls that reach something new if they are made next, or null if none is found.
  /// One call may do `allowedWork`.
  FILE *findCalls(uint64_t allowedWork);

private:
  using Inputs = std::vector<Bytes>;
  enum class Pace { Vary, Repeat };

  bool walk(FILE *file, const Inputs &start, uint64_t calls, Pace pace, uint64_t allowedWork);
  const Inputs &pickStart();
  void load(const Inputs &inputs);
  void mutate();
  bool satisfyComparison();
  Buffer *pickInput();

  const Buffers &buffers;
  Random random;
  std::vector<Inputs> corpus;
  /// Shared with the trials.
  Work &work = *new (sharedWords(sizeof(Work))) Work;
};

} // namespace sim
} // namespace weir
