#pragma once

#include "Streams.h"

namespace weir::reuse {

/// Why a form of buffer does not fit.
struct Obstacle {
  Location location;
  /// Completes "because".
  std::string reason;
};

/// One user's accesses of an array, as a planner sees them.
struct Demand {
  IndexSets *sets = nullptr;
  const Memory *memory = nullptr;
  const Region *region = nullptr;
  Frame frame;
  /// Those that can run.
  std::vector<Access> accesses;
  /// Elements in each word that arrives.
  unsigned beat = 1;
};

/// One way to serve a demand from a stream, or to feed a stream from it.
class Plan {
public:
  virtual ~Plan() = default;
  /// The plan, and the demand that it was made for, must outlive the editor's run.
  virtual void apply(Editor &editor, const Stream &stream) = 0;

  /// Lets a later task's window share this plan's line buffer. Returns whether it can.
  virtual bool adopt(Plan & /*other*/) { return false; }

  /// The reuse distance: elements kept at once, not counting duplicates for more read ports.
  uint64_t span = 0;
  bool isWindow = false;
  uint64_t storedBits = 0;
  /// The fill latency: beats that arrive before the one that lets the first iteration run.
  uint64_t lead = 0;
  /// By how many beats the next task in the daisy chain may trail this one's input, or 0.
  uint64_t nextReaderLag = 0;
  /// Whether some elements of an output may not be written, and are sent as zeros.
  bool hasHoles = false;
};

/// Accesses that become reads or writes where they stand.
class InOrderPlan : public Plan {
public:
  /// The widest beat, in elements, that divides every run of consecutive accesses.
  unsigned beat = 1;
  unsigned longestRun = 1;
  /// Whether a run of several elements stands in an outer loop, where its beats would stall the
  /// nest.
  bool hasRunBesideLoop = false;
};

/// With `asWritten`, a read is neither moved out of a loop nor past another.
std::unique_ptr<InOrderPlan> planInOrder(const Demand &demand, bool asWritten);

/// Makes each access a beat where it stands, if each is proved to be of the next element, as in
/// `if (keep) out[n++] = value`. Unless the stream `endsEarly`, a last loop moves what is left.
std::unique_ptr<Plan> planSequential(const Demand &demand, bool endsEarly, Obstacle &obstacle);

/// The same without a proof or a last loop, on the word of `#pragma weir sequential`.
std::unique_ptr<Plan> planAsPromised(const Demand &demand);

/// For a stream that ends early and is used in any order: a frame buffer, of which only the
/// elements up to the furthest access move.
std::unique_ptr<Plan> planOnDemand(const Demand &demand);

/// A line buffer and sliding window, for reads at a few fixed distances behind the newest element.
class WindowPlan : public Plan {
public:
  uint64_t windowBits = 0;
  /// Whether the taps are time-multiplexed: inner loops select among those of one window.
  bool isReplayed = false;
  /// Whether those loops often stand idle while the beats between two windows arrive.
  bool waitsForGaps = false;
};

std::unique_ptr<WindowPlan> planWindow(const Demand &demand, Obstacle &obstacle);

/// A circular RAM that is filled ahead of the reads, with a copy for each read of an iteration.
class CircularBufferPlan : public Plan {
public:
  size_t copies = 1;
};

std::unique_ptr<CircularBufferPlan> planCircularBuffer(const Demand &demand, Obstacle &obstacle);

/// A local array for the smallest part of the frame that an outer iteration has to itself,
/// filled before that iteration or sent after it. It serves any demand.
std::unique_ptr<Plan> planTileBuffer(const Demand &demand);

/// The first load that may see what the array held before the user's stores, or null. One that only
/// keeps the other fields of an element counts with `countsKeptBits`.
const Access *findReadOfOldContents(const Demand &demand, bool countsKeptBits);

/// For each of `loops`, the most that any of `forms` gains with one of its iterations.
std::vector<double> slopesOf(llvm::ArrayRef<Linear> forms, llvm::ArrayRef<Loop *> loops);

/// The leading loops of `loops` that are rectangular; `obstacle` names the first that is not.
llvm::ArrayRef<Loop *> rectangularLoops(llvm::ArrayRef<Loop *> loops, Obstacle &obstacle);

/// The most iterations of each loop of a rectangular nest.
std::vector<uint64_t> largestTrips(IndexSets &sets, llvm::ArrayRef<Loop *> loops);

/// Counters with which a helper loop mirrors the indices of a rectangular nest of the user's.
Odometer shadowOf(Editor &editor, llvm::ArrayRef<Loop *> loops, llvm::ArrayRef<uint64_t> trips,
                  const std::string &name);

/// The change in the sum of `slopes` times indices when the loop at `level` moves on and those
/// inside it start again.
Linear stepOf(llvm::ArrayRef<int64_t> slopes, llvm::ArrayRef<Loop *> loops, size_t level);

} // namespace weir::reuse
