#pragma once

#include "weir/Graph/Op.h"

namespace weir {

struct Carried;

/// When each operation of a body runs, and on which unit. It is a table beside the operations,
/// which the scheduler leaves as they are. `weir/Schedule/Schedule.h` has the timing contract.
struct Schedule {
  struct Slot {
    /// The cycle of its segment in which it starts, and the registers inside it. A segment is the
    /// body of an innermost loop, or a run of operations between loops and dataflow regions.
    unsigned cycle = 0;
    unsigned latency = 0;
    /// The port of its memory's banks that a load or store uses.
    unsigned port = 0;
    /// The functional unit that it is bound to, from 1. With 0 it has logic of its own.
    unsigned unit = 0;

    bool operator==(const Slot &) const = default;
  };

  /// An innermost loop, or the calls of a pipelined function. Under `pipelineOff`, `ii` is `depth`.
  struct Pipeline {
    const LoopInfo *loop = nullptr;
    unsigned ii = 0;
    unsigned depth = 0;
    /// What keeps `ii` from being lower, or empty.
    std::string limit;
  };

  /// By id. Empty until the body is scheduled.
  std::vector<Slot> slots;
  std::vector<Pipeline> pipelines;
  /// Calls of the kernel overlap at this interval. 0 if they do not.
  unsigned callII = 0;

  Slot operator[](const Op &op) const { return op.id < slots.size() ? slots[op.id] : Slot{}; }
  /// One whose `ii` is 0 if the loop is no pipeline.
  const Pipeline &operator[](const LoopInfo &loop) const;

  unsigned readyCycle(const Op &op) const { return (*this)[op].cycle + (*this)[op].latency; }
  /// The cycles that a run of operations takes: 0 if it is empty. An innermost loop's are its
  /// `depth`, which also covers its variables.
  unsigned lengthOf(llvm::ArrayRef<Op *> segment) const;
  /// For a variable of the innermost `loop`.
  unsigned writeCycle(const Loop &loop, const Carried &carried) const;
  bool isBypassed(const Loop &loop, const Carried &carried) const;
};

} // namespace weir
