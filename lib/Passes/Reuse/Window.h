#pragma once

#include "DelayLines.h"
#include "Plans.h"

namespace weir::reuse {

/// How the reads of a demand follow its outer loops: each subscript is a head, which is linear in
/// the indices of those loops, plus one of a few offsets.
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

/// When a helper takes beats and hands on windows, and what it keeps meanwhile.
struct WindowLayout {
  /// `form`, plus the size of its collapsed dimension if `addsSize`.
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
  /// The place of each in the channel's word.
  std::map<WindowLayout::Tap, unsigned> taps;
};

/// Adds the helper loop that writes each window to the outlets. The array's next reader gets each
/// beat as it leaves the tap at `passDistance`.
void buildWindowHelper(Editor &editor, const Demand &demand, const Stencil &stencil,
                       WindowLayout &layout, Stream stream, llvm::ArrayRef<const Outlet *> outlets,
                       const Distance &passDistance);

} // namespace weir::reuse
