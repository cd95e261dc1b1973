// What the binder weighs: the time that each segment takes, and the area of its operators.
#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Target/Technology.h"

namespace weir::schedule {

struct Segment {
  /// May be empty.
  llvm::ArrayRef<Op *> ops;
  /// The innermost loop whose body it is, or null.
  const Loop *loop = nullptr;
  /// For the calls of a pipelined function, and for a loop that is not under `pipeline off`.
  bool isPipelined = false;
  /// How often it starts in a call, and its iterations each time. Unknown counts are guessed.
  double runs = 1;
  double trips = 1;
  /// As scheduled. `ii` is 0 unless it is pipelined.
  unsigned ii = 0;
  unsigned length = 0;
  /// For each loop that holds it, outermost first: a number that the loop shares with those that
  /// run beside it, and the loop.
  llvm::SmallVector<std::pair<unsigned, const Loop *>, 4> path;

  bool mayRunWith(const Segment &other) const;
  double cyclesAt(unsigned interval, unsigned depth) const {
    return runs * (((trips - 1) * (isPipelined ? interval : depth)) + depth);
  }
  double cycles() const { return cyclesAt(ii, length); }
};

/// The segments of one task, or those outside all tasks.
struct Thread {
  std::vector<Segment> segments;
  /// Including those in which it waits for its own tasks.
  double cycles = 0;
};

/// The order and number of threads and segments follow from the loops and tasks alone.
std::vector<Thread> threadsOf(const Kernel &kernel);

/// The II that a pragma asks of a pipelined segment, or 1.
unsigned requestedII(const Kernel &kernel, const Segment &segment);

/// A rough area of all instances of a lowered operation, in LUTs, with a price for DSP blocks.
double areaOf(const Op &op, llvm::ArrayRef<Core> cores, const Technology &technology);
double areaOf(const Kernel &kernel, const Technology &technology);
/// That of each segment of a scheduled thread, with its share of the units that it uses.
std::vector<double> areasOf(const Thread &thread, const Kernel &kernel,
                            const Technology &technology);
/// What it costs to add the operands of `op` to the multiplexers of a unit, for one instance.
double multiplexerArea(const Op &op);

/// The exchange rate between time and area.
class Tradeoff {
public:
  /// `kernel` is lowered.
  Tradeoff(const Kernel &kernel, const Technology &technology);

  /// The cycles that a segment may lose in a call, for so much less area.
  double allowance(const Thread &thread, const Segment &segment, double saved) const;

private:
  double area = 0;
  /// `#pragma HLS latency` sets a maximum somewhere.
  bool isHurried = false;
};

} // namespace weir::schedule
