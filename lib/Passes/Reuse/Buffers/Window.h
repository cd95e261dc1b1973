#pragma once

#include "DelayLines.h"
#include "Plans.h"

namespace weir::reuse {

/// A sliding window. Each subscript is the window's position (its head), which is linear in the
/// indices of the outer loops, plus one of a few constant offsets (its taps).
struct Stencil {
  /// One window for each of their iterations.
  llvm::ArrayRef<Loop *> loops;
  std::vector<uint64_t> mostTrips;
  /// For each dimension, what its head gains with an iteration of each loop.
  std::vector<std::vector<int64_t>> slopes;
  /// For each access and dimension, in rising order.
  std::vector<std::vector<std::vector<int64_t>>> offsets;

  Linear headOf(size_t dimension) const;
};

/// The line buffer of a stencil, and the timing of its windows against the input beats.
struct WindowLayout {
  /// Beats that arrive without completing a window: `form`, plus the size of the collapsed
  /// dimension if `addsSize`.
  struct Gap {
    Linear form;
    bool addsSize = false;
    uint64_t largest = 0;
  };
  /// An element of the beat at some distance.
  using Tap = std::pair<Distance, unsigned>;

  CollapsedDimensions collapsed;
  unsigned beat = 1;
  DelayLines lines;
  /// Along each collapsed dimension, how far the newest element is ahead of the head.
  std::vector<int64_t> lead;
  /// For each loop and collapsed dimension: what is skipped between two windows when that loop
  /// moves on.
  std::vector<std::vector<Gap>> gaps;

  Tap tapAt(llvm::ArrayRef<int64_t> offsets) const;
  Distance leadDistance() const;
};

/// The windows of one reader.
struct Outlet {
  Channel *channel = nullptr;
  /// The position of each tap in the channel's word.
  std::map<WindowLayout::Tap, unsigned> taps;
};

/// Adds the helper loop that writes each window to the outlets. The array's next reader gets each
/// beat as it leaves the tap at `passDistance`.
void buildWindowHelper(Editor &editor, const Demand &demand, const Stencil &stencil,
                       WindowLayout &layout, Stream stream, llvm::ArrayRef<const Outlet *> outlets,
                       const Distance &passDistance);

} // namespace weir::reuse
