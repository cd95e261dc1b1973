#include "beats.h"

#include <cinttypes>

namespace weir {
namespace sim {

bool Beats::plan() {
  if (port.shape.size() == 0)
    return planScalar();
  const Footprint &footprint = argument.footprint;
  extents.clear();
  count = port.isWritten && hasUnknownSize(port) && argument.hasExpectation
              ? argument.endOf(footprint.written)
              : argument.size;
  if (port.shape.begin()->extent != nullptr) {
    count = 1;
    for (const Dimension &dimension : port.shape) {
      const uint64_t indices = std::max<int64_t>(dimension.extent(), 0);
      extents.push_back(dimension.size != 0 ? std::min(indices, dimension.size) : indices);
      count *= extents.back();
    }
    count = argument.data != nullptr ? count : 0;
  }
  if (!argument.hasExpectation || !argument.isTraced())
    return !port.endsEarly;
  if (port.endsEarly) {
    const uint64_t end = argument.endOf(footprint.touched);
    count = end != 0 ? beatOf(end - 1) + 1 : 0;
    return true;
  }
  checkExtents();
  checkPacketEnd();
  return true;
}

/// A volatile scalar moves a beat for each access.
bool Beats::planScalar() {
  const Footprint &footprint = argument.footprint;
  const bool isKnown = argument.hasExpectation && argument.isTraced();
  count = argument.size;
  if (!port.isVolatile && footprint.volatiles.empty())
    return true;
  count = isKnown ? footprint.volatiles.size() : unboundedElements;
  return isKnown;
}

uint64_t Beats::elementOf(uint64_t beat) const {
  if (extents.size() < 2)
    return port.shape.size() != 0 ? beat : 0;
  uint64_t element = 0, stride = 1;
  for (size_t axis = extents.size(); axis-- != 0;) {
    element += beat % extents[axis] * stride;
    beat /= extents[axis];
    stride *= port.shape.begin()[axis].size;
  }
  return element;
}

uint64_t Beats::beatOf(uint64_t element) const {
  uint64_t beat = 0, stride = 1;
  for (size_t axis = extents.size(); axis > 1; --axis) {
    const uint64_t size = port.shape.begin()[axis - 1].size;
    beat += element % size * stride;
    element /= size;
    stride *= extents[axis - 1];
  }
  return beat + element * stride;
}

void Beats::failCount(const std::string &why) const {
  fail({"wrong-beats",
        format("the design moves %" PRIu64 " beats of '%s' in call %" PRIu64 ", but %s %s", count,
               port.name, outcome().calls, nameOf(settings().reference), why.c_str()),
        &port});
}

/// A loop's bound may lie past the last element that it touches. But where the source touches just
/// as many as the arguments say, a sender will bring no more.
void Beats::checkExtents() const {
  // Fewer may be so many by chance.
  constexpr uint64_t leastTelling = 4;
  const Footprint &footprint = argument.footprint;
  uint64_t elements = 1;
  for (const uint64_t indices : footprint.indices)
    elements *= indices;
  const bool isDense = footprint.accessedBytes >= elements * port.bytes;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const uint64_t touched = footprint.indices[axis];
    uint64_t named = 1;
    for (const unsigned position : port.shape.begin()[axis].extentPorts)
      named *= valueOfPort(position);
    if (touched > extents[axis] ||
        (touched < extents[axis] && touched == named && touched >= leastTelling && isDense))
      failCount(format("uses %" PRIu64 " indices of dimension %zu, not %" PRIu64, touched, axis + 1,
                       extents[axis]));
  }
}

/// A source that stops at TLAST in packets of two lengths, and never reads past one, ends there.
void Beats::checkPacketEnd() {
  const Wire *last = std::find_if(port.wires.begin(), port.wires.end(), [](const Wire &wire) {
    return std::strcmp(wire.suffix, "_TLAST") == 0;
  });
  const uint64_t touched = argument.endOf(argument.footprint.touched);
  if (last == port.wires.end() || port.isWritten || ignoresPackets || touched == 0 ||
      touched >= count)
    return;
  Bytes word(bytesFor(port.bits));
  for (uint64_t index = 0; index < touched && !ignoresPackets; ++index) {
    argument.load(index, word.data());
    ignoresPackets = bitAt(word.data(), last->bitOffset) != (index + 1 == touched);
  }
  if (!ignoresPackets && earlierPacket != 0 && earlierPacket != touched)
    failCount(format("stops at TLAST, after %" PRIu64, touched));
  earlierPacket = touched;
}

} // namespace sim
} // namespace weir
