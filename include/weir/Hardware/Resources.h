#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir {

struct Resources {
  /// Includes the LUTs that distributed RAM and shift registers occupy.
  uint64_t lut = 0;
  uint64_t ff = 0;
  uint64_t dsp = 0;
  /// In 18 Kib blocks; 4 Kib on iCE40.
  uint64_t bram = 0;

  Resources &operator+=(const Resources &other);
};

/// A FIFO between the kernel and an `m_axi` bus.
struct BusBuffer {
  std::string name;
  Location location;
  uint64_t depth = 0;
  unsigned bits = 0;
};

/// The storage that the RTL has beyond the memories and channels of the graph.
std::vector<BusBuffer> busBuffers(const hardware::Netlist &netlist);

/// What the RTL needs, read from its netlist without synthesis.
Resources estimateResources(const hardware::Netlist &netlist, const Device &device);

/// The same, divided up. Logic that several parts share counts with the first.
std::vector<std::pair<hardware::Purpose, Resources>>
itemizeResources(const hardware::Netlist &netlist, const Device &device);

} // namespace weir
