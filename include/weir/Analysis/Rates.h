#pragma once

#include "weir/Graph/Kernel.h"

#include <map>

namespace weir {

/// Whether no task of a region reads what a later one writes.
bool streamsForward(const Op &region);

/// What a rate depends on.
enum class Certainty : uint8_t { Fixed, Arguments, Data };

/// The transfers of one call on the channels within a scheduled kernel, in order. Repetitions are
/// stored as counts, so its size follows the structure of the loops, not their lengths.
struct Traffic {
  struct Transfer {
    unsigned cycle = 0;
    unsigned channel = 0;
    bool isWrite = false;
  };
  /// One iteration of a pipeline, or one pass through a run of operations.
  struct Step {
    unsigned ii = 1;
    unsigned depth = 1;
    /// By cycle.
    std::vector<Transfer> transfers;
  };
  struct Item {
    /// `Drain` waits for the steps before it to end.
    enum class Kind : uint8_t { Step, Drain, Sequence, Fork };

    Kind kind = Kind::Drain;
    unsigned id = 0;
    uint64_t count = 1;

    auto operator<=>(const Item &) const = default;
  };
  using Sequence = std::vector<Item>;
  /// The processes that a dataflow region starts, each with its sequence.
  using Fork = std::vector<std::pair<unsigned, unsigned>>;
  struct Process {
    unsigned parent = 0;
    /// The dataflow region of which it is a task.
    const Op *region = nullptr;
    std::vector<unsigned> after;
    /// It uses a link itself, or one leads out of a region that it runs.
    bool isConnected = false;
  };
  struct End {
    /// The first operation on it, or null.
    const Op *op = nullptr;
    /// The innermost that holds all its operations.
    unsigned process = 0;
    uint64_t words = 0;
    Certainty certainty = Certainty::Fixed;
  };
  struct Link {
    Channel *channel = nullptr;
    End writer;
    End reader;
    /// It carries one word, sent before its writer can have waited for anything: a size, say.
    bool isOpening = false;

    Certainty certainty() const { return std::max(writer.certainty, reader.certainty); }
  };

  std::vector<Step> steps;
  /// Each comes after those that it holds, and the last is the kernel's.
  std::vector<Sequence> sequences;
  std::vector<Fork> forks;
  /// The kernel, then each task.
  std::vector<Process> processes;
  std::vector<Link> links;
  /// The least certain of all that decides how long a call takes.
  Certainty certainty = Certainty::Fixed;
  /// False if the control was too irregular to follow. Only the links' ends are then filled in.
  bool isComplete = true;
};

/// Values of some arguments, which make the kernel take other paths than the sampled ones do.
using ArgumentValues = std::map<const Port *, uint64_t>;

/// Searches for arguments, as near the sampled ones as it can, with which `op` is reached.
std::optional<ArgumentValues> findArgumentsThatReach(const Kernel &kernel, uint64_t sample,
                                                     const Op &op);

/// Runs the control of the scheduled body, skipping the periods in which its counters advance
/// evenly. An argument is taken at its bound if it has one; any other unknown is `sample`.
Traffic traceTraffic(const Kernel &kernel, uint64_t sample, const ArgumentValues &arguments = {});

/// Links that lie on a common cycle of the task graph, whichever way they point: reconvergent
/// paths, or feedback. Every deadlock is a cycle of waits within one such group.
struct Reconvergence {
  std::vector<unsigned> links;
  unsigned processes = 0;
  /// The least certain of the links' rates.
  Certainty certainty = Certainty::Fixed;
};

std::vector<Reconvergence> findReconvergentPaths(const Traffic &traffic);

/// Depths, no less than they have now, with which `channels` cannot deadlock the scheduled kernel,
/// whatever its arguments, data, stalls and number of calls. It takes the source to be correct with
/// unbounded FIFOs, and to leave words only in static streams. A depth is
/// `TokenSimulation::unbounded` where it finds no bound, and there are none if the proof runs out
/// of effort.
std::optional<std::vector<uint64_t>> proveDepths(const Kernel &kernel,
                                                 llvm::ArrayRef<Channel *> channels);

/// The largest count that `loop_tripcount` names.
std::optional<uint64_t> largestTripHint(const Kernel &kernel);

/// A cycle-accurate run of traffic over bounded FIFOs, with ports that never wait. It skips the
/// periods in which the whole system repeats itself.
struct TokenSimulation {
  static constexpr uint64_t unbounded = uint64_t{1} << 60;
  /// The depth of a channel that is left out, as if it were a port.
  static constexpr uint64_t ignored = 0;

  struct Options {
    /// Whether each pipeline takes one iteration at a time. No pattern of stalls is worse, so
    /// depths that do not deadlock this way never do.
    bool isSerial = false;
    uint64_t deadline = unbounded;
  };
  enum class Outcome { Finished, Deadlock, Late, OutOfEffort };

  Outcome outcome = Outcome::Finished;
  uint64_t cycles = 0;
  /// For each link, the least depth with which the run is the same.
  std::vector<uint64_t> peaks;
  /// In a deadlock, the transfers that wait.
  std::vector<Traffic::Transfer> blocked;

  bool finished() const { return outcome == Outcome::Finished; }
};

/// Takes the work that it does from `effort`.
TokenSimulation simulateTokens(const Traffic &traffic, llvm::ArrayRef<uint64_t> depths,
                               TokenSimulation::Options options, int64_t &effort);

} // namespace weir
