// Which elements of an `axis` or `ap_fifo` port move in a call, where the source has no stream.
#pragma once

#include "argument.h"

namespace weir {
namespace sim {

class Beats {
public:
  explicit Beats(const Argument &argument) : argument(argument), port(argument.port) {}

  /// Call once the reference has run. False if `count` is only an upper bound. Fails if the count
  /// that the design states cannot be what the source means.
  bool plan();
  uint64_t elementOf(uint64_t beat) const;

  uint64_t count = 0;

private:
  bool planScalar();
  uint64_t beatOf(uint64_t element) const;
  void checkExtents() const;
  void checkPacketEnd();
  [[noreturn]] void failCount(const std::string &why) const;

  const Argument &argument;
  const Port &port;
  /// The indices that move in each dimension, or nothing if all do.
  std::vector<uint64_t> extents;
  /// The length of a packet at whose end the source stopped reading, or 0.
  uint64_t earlierPacket = 0;
  bool ignoresPackets = false;
};

} // namespace sim
} // namespace weir
