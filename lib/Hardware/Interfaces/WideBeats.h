// Between the groups of elements that a kernel moves in a cycle and the wider beats of a bus. A
// run may start and end anywhere in a beat, so neither its address nor its length need be aligned.
#pragma once

#include "Hardware/Storage/Stream.h"

namespace weir::hardware {

/// Runs of elements, in the order in which their data moves.
struct Runs {
  Stream stream;
  /// The place of the first element in its beat.
  Bits offset;
  /// Not zero.
  Bits length;
  /// The elements of each group, but for the last, which may be short.
  Bits groupSize;
};

/// Drives `groups` from the result, whose `valid` and `data` are still to be driven.
Stream unpackBeats(const std::string &name, const Runs &runs, const Stream &groups,
                   const Port &port);

struct PackedBeats {
  /// The host's bytes, then a bit for each element that is to be written.
  Stream beats;
  /// Whether a group that was taken has not come out yet.
  Bits isBusy;
};

PackedBeats packBeats(const std::string &name, const Runs &runs, const Stream &groups,
                      const Port &port);

} // namespace weir::hardware
