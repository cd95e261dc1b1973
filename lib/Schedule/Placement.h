#pragma once

#include "Ports.h"
#include "Problem.h"

namespace weir::schedule {

/// Why an II cannot be met.
struct Obstacle {
  enum class Kind { Recurrence, Port, Exit };

  Kind kind = Kind::Recurrence;
  /// The operation that found no port or unit, or the exit test.
  unsigned node = none;
  /// The edges of a recurrence, or those that lead to the exit test, last first.
  std::vector<unsigned> path;
};

/// The cycles of a problem's nodes at one II.
struct Placement {
  struct Slot {
    unsigned cycle = 0;
    unsigned port = 0;
    Arrival arrival;
    /// The latest time that it uses in its cycle.
    unsigned finish = 0;
  };

  /// An `interval` of 0 stands for a segment that does not overlap itself.
  Placement(const Problem &constraints, unsigned interval, bool twoWriters)
      : problem(constraints), ii(interval), slots(problem.nodes.size()),
        ports(problem.delays, ii, twoWriters) {}

  const Problem &problem;
  unsigned ii = 0;
  std::vector<Slot> slots;
  Ports ports;

  unsigned ready(unsigned node) const { return slots[node].cycle + problem.nodes[node].latency; }
  Schedule::Slot slotOf(unsigned node) const;
  /// The first cycle that the edge allows its target.
  int64_t earliest(const Edge &edge) const;
  /// Works out the arrival of an operation in its present cycle. False if it ends too late, and
  /// would end sooner in the next cycle.
  bool time(unsigned node);
};

/// Places every node as early as it can be.
std::optional<Obstacle> placeEarly(Placement &placement);

/// Leaves the placement in `best` if `ii` can be met, with the cheapest kinds of RAM that allow it.
std::optional<Obstacle> placeAt(const Problem &problem, unsigned ii,
                                std::optional<Placement> &best);

/// Moves operations later where that saves pipeline registers. The length does not change.
void sinkLate(Placement &placement);

struct Explanation {
  std::string cause;
  std::vector<std::pair<Location, std::string>> notes;
  std::string remedy;
};

Explanation explain(const Problem &problem, const Obstacle &obstacle);

} // namespace weir::schedule
