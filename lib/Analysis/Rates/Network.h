#pragma once

#include "weir/Analysis/Rates.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>

namespace weir::rates {

/// The slice of a scheduled kernel that decides when some channels are used, as processes of basic
/// blocks. Other channels are taken never to block.
struct Network {
  Network(const Kernel &kernel, llvm::ArrayRef<Channel *> channels);

  struct Block {
    enum class Exit : uint8_t { Next, EnterLoop, RepeatLoop, Fork, Join, Finish, NextCall };

    /// In order: values that have a slot, accesses of static scalars, and assertions.
    std::vector<const Op *> effects;
    /// By cycle.
    std::vector<const Op *> transfers;
    Exit exit = Exit::Next;
    /// The loop or dataflow region that `exit` concerns.
    const Op *op = nullptr;
    /// Where a loop repeats from, or where control goes if `op` is skipped.
    unsigned target = 0;
    /// The processes that it starts or waits for.
    std::vector<unsigned> children;
    /// The links that the source has emptied by now.
    std::vector<unsigned> drained;
  };
  struct Process {
    unsigned parent = 0;
    std::vector<Block> blocks;
    std::vector<unsigned> after;
    bool isFreeRunning = false;
    /// It is free-running, or part of a task that is.
    bool outlivesCall = false;
    /// The links that it or a process within it reads, and writes.
    llvm::BitVector reads;
    llvm::BitVector writes;
  };
  /// A word of state: a link's level, a static scalar, or a value that outlives its block.
  struct Slot {
    static constexpr unsigned permanent = ~0U;

    /// 0 for a level, which does not wrap.
    unsigned width = 0;
    /// Where it is set.
    unsigned process = permanent;
    unsigned block = 0;
  };

  const Kernel &kernel;
  std::vector<Channel *> links;
  /// The kernel, then each task after its parent.
  std::vector<Process> processes;
  /// The first are the levels of `links`.
  std::vector<Slot> slots;
  /// By channel, memory, port or operation.
  llvm::DenseMap<const void *, unsigned> slotOf;
  /// The static scalars that have slots.
  std::vector<const Memory *> statics;
  /// By id: whether the operation has one value throughout a call.
  std::vector<bool> isSteady;
  bool hasFreeRunning = false;
  /// Wider values are taken for data.
  unsigned widestTracked = 64;
};

} // namespace weir::rates
