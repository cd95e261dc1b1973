#pragma once

#include "Hardware/Netlist/Logic.h"

namespace weir::hardware {

/// Words that move when `valid` and `ready` both hold. Once valid, a word stays until it moves.
/// `ready` is a wire, which the consumer drives.
struct Stream {
  Bits valid;
  Bits data;
  Bits ready;

  static Stream of(const std::string &name, Bits valid, Bits data);
  Bits moves() const { return valid & ready; }
  void accept(Bits when) const { ready->owner->drive(ready, when); }
};

struct Queue {
  Stream out;
  /// The words that it holds.
  Bits level;
};

/// A show-ahead FIFO of exactly `depth` words. A word can be read, and its place written again,
/// from the next cycle on; no path leads through it. While `drops` holds, if given, it is emptied
/// and takes every word.
Queue buildQueue(const std::string &name, const Stream &in, uint64_t depth, const Device &device,
                 Bits drops = {});

/// Two registers that cut every path and keep the full rate. It is empty while not valid.
Stream buildSlice(const std::string &name, const Stream &in);

/// A skid buffer: one register that cuts the backward path only, and adds no cycle.
Stream buildSkid(const std::string &name, const Stream &in);

/// One register. It cuts the forward paths only.
Stream buildStage(const std::string &name, const Stream &in);

/// Adds one where `up` holds and takes one away where `down` does.
void countUpAndDown(Bits counter, Bits up, Bits down, Bits clears = {});

/// Where a RAM of this shape belongs if nobody asked.
Ram::Style usualStyle(uint64_t depth, unsigned width, const Device &device);

/// The end of a stream that any number of operations read, one at a time.
struct Inlet {
  Stream stream;
  std::vector<Bits> takes;
  /// Where an operation waits for a word.
  std::vector<Bits> waits;

  void close() const;
};

/// The same for writing.
struct Outlet {
  Outlet(Netlist &netlist, std::string streamName, unsigned width);

  std::string name;
  Stream stream;
  std::vector<Bits> offers;
  std::vector<Choice> words;
  std::vector<Bits> waits;

  void close() const;
};

} // namespace weir::hardware
