#pragma once

#include "SymbolicValues.h"

namespace weir::rates {

/// Where a process of a network stands.
struct Thread {
  struct Transfer {
    const Op *op = nullptr;
    /// A write that goes ahead although its FIFO is full, since all else would deadlock.
    bool overflows = false;

    bool operator==(const Transfer &) const = default;
  };

  bool isActive = false;
  /// Whether the block that it last ran reads a link.
  bool consumes = false;
  /// The block that it runs once `waiting` is empty.
  unsigned block = 0;
  llvm::SmallVector<Transfer, 3> waiting;

  bool operator==(const Thread &) const = default;
};

struct State {
  explicit State(const Network &network);

  std::vector<Thread> threads;
  /// The process that is served first, where free-running tasks each need their share of steps.
  unsigned turn = 0;
  std::vector<Value> slots;

  bool isAtSamePlace(const State &other) const {
    return threads == other.threads && turn == other.turn;
  }
  llvm::hash_code hashOfPlace() const;
  bool hasEnded() const;
};

/// Lets one process take one step. The order of steps cannot cause or avert a deadlock, so one
/// order stands for all. This one keeps the FIFOs as empty as it can. Where they would deadlock it
/// overfills one, and raises that link's entry in `depths` to match.
void advance(const Network &network, State &state, Path &path, std::vector<uint64_t> &depths);

} // namespace weir::rates
