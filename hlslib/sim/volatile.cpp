// Holds a back end to the reference's volatile accesses: all of them, in order, port by port.
#include "argument.h"

#include <cinttypes>

namespace weir {
namespace sim {
namespace {

std::string describeAccess(const Argument &argument, bool isWrite, int64_t offset) {
  return (isWrite ? "writes " : "reads ") + argument.describeElement(argument.elementAt(offset));
}

} // namespace

const VolatileAccess *Argument::dueVolatile() {
  if (!hasExpectation || footprint.hasPlainAccess || shown == Shown::Nothing)
    return nullptr;
  const std::vector<VolatileAccess> &all = footprint.volatiles;
  while (nextVolatile < all.size() && shown == Shown::Writes && !all[nextVolatile].isWrite)
    ++nextVolatile;
  return nextVolatile < all.size() ? &all[nextVolatile] : nullptr;
}

void Argument::failOrder(const std::string &actual, const std::string &wanted) const {
  fail({"volatile-order",
        format("volatile access %zu of '%s' differs in call %" PRIu64 ": %s %s, and %s %s",
               nextVolatile + 1, port.name, outcome().calls, nameOf(settings().stage),
               actual.c_str(), nameOf(settings().reference), wanted.c_str()),
        &port});
}

void Argument::noteTransfer(bool isWrite, Span span, const uint8_t *value) {
  if (!hasExpectation || footprint.volatiles.empty() || footprint.hasPlainAccess ||
      shown == Shown::Nothing || (shown == Shown::Writes && !isWrite))
    return;
  const VolatileAccess *due = dueVolatile();
  if (due == nullptr)
    failOrder(describeAccess(*this, isWrite, span.begin), "has made its last");
  // One access may take several beats, and a beat may be wider than the access.
  const int64_t begin = due->span.begin + volatileBytesDone;
  const int64_t end = std::min(span.end, due->span.end);
  if (due->isWrite != isWrite || begin < span.begin || begin >= end)
    failOrder(describeAccess(*this, isWrite, span.begin),
              describeAccess(*this, due->isWrite, begin));

  for (int64_t at = begin; isWrite && at < end;) {
    const int64_t index = elementAt(at), start = index * port.bytes;
    Bytes actual(port.bytes), wanted(port.bytes);
    for (; at < std::min<int64_t>(end, start + port.bytes); ++at) {
      actual[at - start] = value[at - span.begin];
      wanted[at - start] = due->value[at - due->span.begin];
    }
    for (const Field &field : port.fields) {
      const std::string write = "writes " + describeElement(index) + field.name + " = ";
      if (!isSameValue(field, actual.data(), wanted.data()))
        failOrder(write + describeValue(field, actual.data()),
                  write + describeValue(field, wanted.data()));
    }
  }
  volatileBytesDone = end < due->span.end ? end - due->span.begin : 0;
  nextVolatile += volatileBytesDone == 0 ? 1 : 0;
}

void Argument::checkVolatilesAreDone() {
  if (const VolatileAccess *due = dueVolatile())
    failOrder("never makes it", describeAccess(*this, due->isWrite, due->span.begin));
}

} // namespace sim
} // namespace weir
