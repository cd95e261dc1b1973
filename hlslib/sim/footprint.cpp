#include "argument.h"
#include "shadow.h"

namespace weir {
namespace sim {
namespace {

// These agree with weir's lib/Flow/Verify/Instrument.cpp.
constexpr unsigned tagShift = 48;
constexpr unsigned writeFlag = 1, volatileFlag = 2, opaqueFlag = 4;

Tracing tracing = Tracing::Off;
Argument *tracedArguments = nullptr;

/// An access is reported before it is made, so a write's value is taken at the next report.
struct {
  Argument *argument = nullptr;
  VolatileAccess access;
} lastVolatile;

void finishVolatile() {
  Argument &argument = *lastVolatile.argument;
  VolatileAccess &access = lastVolatile.access;
  lastVolatile.argument = nullptr;
  if (access.isWrite)
    access.value.assign(argument.data + access.span.begin, argument.data + access.span.end);
  if (tracing == Tracing::Check)
    argument.noteTransfer(access.isWrite, access.span, access.value.data());
  else
    argument.footprint.volatiles.push_back(std::move(access));
}

void noteIndices(Argument &argument, uint64_t element) {
  const List<Dimension> &shape = argument.port.shape;
  for (size_t axis = shape.size(); axis-- != 0;) {
    const uint64_t size = axis != 0 ? shape.begin()[axis].size : element + 1;
    uint64_t &count = argument.footprint.indices[axis];
    count = std::max(count, element % size + 1);
    element /= size;
  }
}

void observe(Argument &argument, const Span &span, unsigned flags) {
  Footprint &footprint = argument.footprint;
  footprint.touched.add(span);
  footprint.accessedBytes += span.end - span.begin;
  footprint.hasPlainAccess |= (flags & volatileFlag) == 0;
  if ((flags & writeFlag) != 0)
    footprint.written.add(span);
  if (!footprint.indices.empty())
    noteIndices(argument, (span.end - 1) / argument.port.bytes);
  if (outcome().isTrial && !argument.room.isEmpty() &&
      (span.begin < argument.room.begin || span.end > argument.room.end))
    fail({});
}

/// What a kernel reaches from the end of a range, its hardware may reach from the beginning.
size_t portThatServes(size_t position) {
  const Port *ports = design.ports.begin();
  const auto isAccessed = [&](size_t each) { return ports[each].isRead || ports[each].isWritten; };
  if (ports[position].isAddressUsed && !isAccessed(position))
    for (size_t earlier = position; earlier-- != 0;)
      if (ports[earlier].isAddressUsed && isAccessed(earlier))
        return earlier;
  return position;
}

} // namespace

Trace::Trace(Tracing mode, void **addresses) : tagged(addresses, addresses + design.ports.size()) {
  if (!settings().isInstrumented || mode == Tracing::Off)
    return;
  tracing = mode;
  tracedArguments = arguments().data();
  for (size_t port = 0; port < tagged.size(); ++port)
    if (arguments()[port].isTraced() && tagged[port] != nullptr)
      tagged[port] = static_cast<uint8_t *>(tagged[port]) + ((port + 1) << tagShift);
}

Trace::~Trace() {
  if (lastVolatile.argument != nullptr)
    finishVolatile();
  tracing = Tracing::Off;
}

extern "C" void weirAccess(uintptr_t pointer, uint64_t bytes, unsigned flags) {
  const size_t port = (pointer >> tagShift) - 1;
  if (tracing == Tracing::Off || port >= design.ports.size())
    return;
  if (lastVolatile.argument != nullptr)
    finishVolatile();
  Argument &argument = tracedArguments[portThatServes(port)];
  if ((flags & opaqueFlag) != 0) {
    // A library function has the pointer, as `frexp` may.
    bytes = argument.port.bytes;
    flags = argument.port.isWritten ? writeFlag : 0;
  }
  if (bytes == 0)
    return;
  const bool isWrite = (flags & writeFlag) != 0;
  const int64_t offset =
      (pointer & ((uintptr_t{1} << tagShift) - 1)) - reinterpret_cast<uintptr_t>(argument.data);
  const Span span{offset, offset + static_cast<int64_t>(bytes)};
  if (tracing != Tracing::Check)
    observe(argument, span, flags);
  else if (isWrite)
    argument.willWrite(span);
  else
    argument.checkRead(span);
  if (isWrite && tracing == Tracing::Reference)
    shadow().keep(argument.data + offset, bytes, true);
  // A plain access in place of a volatile one is none: an optimiser may drop it.
  if ((flags & volatileFlag) != 0)
    lastVolatile = {&argument, {isWrite, span, {}}};
}

} // namespace sim
} // namespace weir
