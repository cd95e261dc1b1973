// The storage behind the ports when there is no testbench.
#pragma once

#include "native.h"
#include "stimulus.h"

#include <memory>

namespace weir {
namespace sim {

class Buffer {
public:
  Buffer(Argument &argument, void *place)
      : port(argument.port), argument(argument), queue(*new (place) Queue(port.bytes)) {}

  const Port &port;
  Style style;
  uint64_t seed = 0;
  /// The elements of the next call. `fill` draws them unless they are given.
  Bytes elements;
  bool isGiven = false;
  /// Given by the user, for every call.
  bool isFixed = false;

  bool isStream() const { return port.passing == Passing::Stream; }
  bool isIntegerScalar() const {
    return port.shape.size() == 0 && !isStream() && port.fields.begin()->number != Number::Float;
  }

  /// Reads this port's part of a recorded call; false at the end of the file.
  bool read(FILE *file);
  /// Writes it, after a trial.
  void save(FILE *file) const;

  /// An array begins right after an inaccessible page, or else ends right before one.
  void *fillArray(bool guardsStart);
  /// Holds at least `words`. In a trial, more are drawn as the kernel reads them.
  void *fillStream(uint64_t words);
  /// How many words a stream needs for the trial that has just run to run again.
  uint64_t wordsNeeded() const;

private:
  void drawWord();
  static bool refill(Queue &queue);

  Argument &argument;
  Random random{0};
  Queue &queue;
  uint8_t *pages = nullptr;
  size_t pagedBytes = 0;
};

using Buffers = std::vector<std::unique_ptr<Buffer>>;

/// The size given to an array that has none.
uint64_t &unknownArrayElements();

/// Counts the basic blocks that the kernel runs. Unlike time, that is the same on every run.
struct Work {
  uint64_t done = 0;
  bool wasTooLong = false;
};

/// For a trial: fills the buffers, and makes a call that may add `allowed` to `work`.
void tryCall(const Buffers &buffers, bool guardsStart, Work &work, uint64_t allowed);

/// Of this process, outside trials.
uint64_t workDone();

} // namespace sim
} // namespace weir
