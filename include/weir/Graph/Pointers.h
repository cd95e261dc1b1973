// Ports that a kernel reaches through a pointer.
#pragma once

#include "weir/Graph/Op.h"

namespace weir {

/// Whether a subscript of a dimension of `size` is signed, and may lead before the pointer.
inline bool mayBeNegative(const Op &subscript, uint64_t size) {
  const Range range = subscript.signedRange();
  return size == 0 && subscript.width() >= 32 && (!range || range->low < 0);
}

/// The same for the first subscript of a load or store, the only one that can have no bounds.
inline bool mayBeNegative(const Op &access) {
  return !access.subscripts().empty() &&
         mayBeNegative(*access.subscripts().front(), access.memory->dimensions.front().size);
}

/// For a pointer, what `depth=` says, or 0. It may guide a choice, and proves nothing.
inline uint64_t simulatedElements(const Port &port) {
  uint64_t elements = 1;
  for (const uint64_t size : port.shape)
    elements = llvm::SaturatingMultiply(elements, size);
  return elements;
}

/// A volatile scalar that moves a word, with a handshake, for each access.
inline bool isVolatileStream(const Port &port) {
  return port.isVolatile && port.channel != nullptr;
}

/// A streamed array whose declaration gives no size.
inline bool isStreamedPointer(const Port &port) {
  return (port.protocol == Protocol::Axis || port.protocol == Protocol::Fifo) &&
         !port.shape.empty() &&
         (port.passing == Port::Passing::Pointer ||
          port.declaration.find("$[]") != std::string::npos);
}

/// The bytes of one transfer on `m_axi`. An element whose size is no power of two takes several.
inline unsigned beatBytes(const Port &port) { return port.element.bytes & -port.element.bytes; }
inline unsigned beatsPerElement(const Port &port) { return port.element.bytes / beatBytes(port); }
/// The same as `beatBytes`, unless the port is widened.
inline unsigned busBeatBytes(const Port &port) { return beatBytes(port) * port.elementsPerBeat; }

} // namespace weir
