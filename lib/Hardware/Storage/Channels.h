#pragma once

#include "Stream.h"

namespace weir::hardware {

/// The FIFOs between tasks, and the stream ports.
class Channels {
public:
  Channels(Netlist &target, const Kernel &source, const Device &device);

  Inlet &inlet(const Channel &channel) { return inlets.at(&channel); }
  Outlet &outlet(const Channel &channel) { return outlets.at(&channel); }
  /// What `CanWrite` sees.
  Bits hasRoom(const Channel &channel) {
    return rooms.contains(&channel) ? rooms.at(&channel) : outlet(channel).stream.ready;
  }

  /// Says that nothing will read the channel again in this call while `hasEnded` holds.
  void noteReaderEnd(const Channel &channel, Bits hasEnded) {
    Bits &ends = readerEnds[&channel];
    ends = ends ? ends | hasEnded : hasEnded;
  }

  /// Connects the operations. Returns whether every word for the ports has left the design.
  Bits finish(Bits isFinishing);

private:
  void addInputPort(const Port &port, const Channel &channel);
  void addOutputPort(const Port &port, Stream stream);
  Queue addQueue(const Channel &channel, uint64_t depth, uint64_t spare, const Device &device);
  void addProbes();

  Netlist &netlist;
  const Kernel &kernel;
  std::map<const Channel *, Inlet> inlets;
  std::map<const Channel *, Outlet> outlets;
  std::map<const Channel *, Bits> levels;
  std::map<const Channel *, Bits> rooms;
  /// For each FIFO that drops its leftovers: when it does.
  std::map<const Channel *, Bits> drops;
  std::map<const Channel *, Bits> readerEnds;
  std::vector<Bits> leaving;
};

/// Whether the words of an output port pass a register slice. One that is polled needs it too:
/// TVALID must not wait for TREADY.
bool hasOutputSlice(const Kernel &kernel, const Port &port);

} // namespace weir::hardware
