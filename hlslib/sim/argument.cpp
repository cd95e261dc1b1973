#include "argument.h"

#include "shadow.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

namespace weir {
namespace sim {
namespace {

double floatAt(const Field &field, const uint8_t *element) {
  float narrow = 0;
  double wide = 0;
  if (field.bytes == sizeof wide)
    std::memcpy(&wide, element + field.byteOffset, sizeof wide);
  else
    std::memcpy(&narrow, element + field.byteOffset, sizeof narrow);
  return field.bytes == sizeof wide ? wide : narrow;
}

std::string hexadecimal(const Field &field, const uint8_t *element) {
  Bytes bytes(bytesFor(field.bits));
  copyBits(bytes.data(), 0, element + field.byteOffset, 0, field.bits);
  std::string digits;
  for (const uint8_t byte : bytes)
    digits.insert(0, format("%02x", byte));
  return "0x" + digits.substr(digits.size() - (field.bits + 3) / 4);
}

} // namespace

int64_t integerAt(const Field &field, const uint8_t *element) {
  uint8_t bytes[8];
  const unsigned bits = std::min(field.bits, 64U);
  copyBits(bytes, 0, element + field.byteOffset, 0, bits);
  fillBits(bytes, bits, 64, field.number == Number::Signed && bitAt(bytes, bits - 1));
  int64_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

bool isSameValue(const Field &field, const uint8_t *a, const uint8_t *b) {
  if (field.number == Number::Float && std::isnan(floatAt(field, a)))
    return std::isnan(floatAt(field, b));
  a += field.byteOffset;
  b += field.byteOffset;
  const unsigned whole = field.bits / 8;
  const unsigned mask = (1U << field.bits % 8) - 1;
  return std::memcmp(a, b, whole) == 0 && (mask == 0 || ((a[whole] ^ b[whole]) & mask) == 0);
}

void pack(const Port &port, const uint8_t *element, uint8_t *word) {
  std::memset(word, 0, bytesFor(port.bits));
  for (const Field &field : port.fields)
    copyBits(word, field.bitOffset, element + field.byteOffset, 0, field.bits);
}

void unpack(const Port &port, const uint8_t *word, uint8_t *element) {
  for (const Field &field : port.fields) {
    uint8_t *value = element + field.byteOffset;
    copyBits(value, 0, word, field.bitOffset, field.bits);
    fillBits(value, field.bits, 8 * field.bytes, false);
  }
}

std::string describeValue(const Field &field, const uint8_t *element, bool withBits) {
  if (field.bits > 64)
    return hexadecimal(field, element);
  std::string text;
  if (field.number == Number::Float)
    text = format("%.*g", field.bits == 32 ? 9 : 17, floatAt(field, element));
  else
    text =
        format(field.number == Number::Signed ? "%" PRId64 : "%" PRIu64, integerAt(field, element));
  return withBits ? text + " (" + hexadecimal(field, element) + ")" : text;
}

uint64_t declaredElements(const Port &port) {
  uint64_t count = 1;
  for (const Dimension &dimension : port.shape)
    count *= dimension.size;
  return count;
}

bool hasUnknownSize(const Port &port) { return declaredElements(port) == 0 || port.isUnbounded; }

void saveElements(FILE *file, const Port &port, const uint8_t *first, uint64_t count) {
  std::fwrite(&count, sizeof count, 1, file);
  Bytes word(bytesFor(port.bits));
  for (uint64_t index = 0; index < count; ++index) {
    pack(port, first + index * port.bytes, word.data());
    std::fwrite(word.data(), 1, word.size(), file);
  }
}

Argument::Argument(const Port &port) : port(port), valueMask(port.bytes, 0xff) {
  for (const Field &field : port.fields)
    fillBits(valueMask.data() + field.byteOffset, field.bits, 8 * field.bytes, false);
}

uint64_t Argument::wordsMoved() const {
  return port.isWritten ? queued() - queuedBefore : queuedBefore - queued();
}

uint64_t Argument::results() const {
  if (!port.isWritten || data == nullptr)
    return 0;
  if (isStream())
    return wordsMoved();
  return hasUnknownSize(port) || port.endsEarly ? std::max(endOf(footprint.written), endOf(stored))
                                                : size;
}

int64_t Argument::integer() const { return integerAt(*port.fields.begin(), data); }

void Argument::bind(void *address) {
  data = static_cast<uint8_t *>(address);
  hasExpectation = false;
  if (isStream()) {
    queuedBefore = queued();
    headBefore = queue().head;
    return;
  }
  footprint = {};
  if (port.shape.size() != 0 && port.shape.begin()->extent != nullptr)
    footprint.indices.resize(port.shape.size());
  stored = {};
  if (!writtenAt.empty())
    writtenAt.clear();
  nextVolatile = volatileBytesDone = 0;
  // A testbench may pass null for an array that this call does not touch.
  const bool isOpen = data != nullptr && hasUnknownSize(port);
  before = isOpen ? unboundedElements : 0;
  size = isOpen ? unboundedElements : data != nullptr ? declaredElements(port) : 0;
  if (isOpen && !room.isEmpty()) {
    before = -elementAt(room.begin);
    size = endOf(room);
  }
}

void Argument::remember() {
  if (isStream() || isTraced() || !port.isWritten)
    return;
  if (!hasUnknownSize(port))
    footprint.written = readable();
  if (!footprint.written.isEmpty())
    shadow().keep(data, footprint.written.end, true);
}

void Argument::rewind() {
  hasExpectation = true;
  if (!isStream()) {
    if (!isTraced())
      return;
    // All between a pointer and an element that it reaches belongs to one array.
    before = footprint.touched.begin < 0 ? -elementAt(footprint.touched.begin) : 0;
    size = hasUnknownSize(port) ? endOf(footprint.touched) : size;
    return;
  }
  expectedWords = wordsMoved();
  if (port.isWritten) {
    expected.assign(element(queuedBefore), element(queued()));
    queue().tail -= expectedWords;
  } else {
    queue().head = headBefore;
  }
}

void Argument::failStray(const char *verb, int64_t offset) const {
  const Span &span = footprint.touched;
  std::string message = format("%s %s %s in call %" PRIu64, nameOf(settings().stage), verb,
                               describeElement(elementAt(offset)).c_str(), outcome().calls);
  if (hasExpectation && isTraced()) {
    message += format(", and %s does not\nit touches ", nameOf(settings().reference));
    message += span.isEmpty() ? format("nothing of '%s'", port.name)
                              : describeElement(elementAt(span.begin)) + " to " +
                                    describeElement(elementAt(span.end - 1));
  } else {
    message += ", outside the array";
  }
  fail({"stray-access", message, &port});
}

void Argument::checkRead(const Span &span) const {
  if (span.begin < readable().begin)
    failStray("reads", span.begin);
  // Where the type has rows, one element proves that its whole row exists.
  int64_t row = port.bytes;
  for (size_t axis = 1; axis < port.shape.size(); ++axis)
    row *= static_cast<int64_t>(port.shape.begin()[axis].size);
  if (span.end > std::max((readable().end + row - 1) / row * row, footprint.touched.end))
    failStray("reads", span.end - 1);
}

void Argument::willWrite(const Span &span) {
  // Even the value that is there already must not be written back: others may own that memory.
  const bool isExact = hasExpectation && isTraced() && hasUnknownSize(port);
  const Span limit = {readable().begin, std::max(readable().end, footprint.written.end)};
  for (int64_t at = elementAt(span.begin) * port.bytes; at < span.end; at += port.bytes)
    if (at < limit.begin || at >= limit.end ||
        (isExact && !shadow().isWritten(data + at, port.bytes)))
      failStray("writes", at);
  stored.add(span);
  if (hasExpectation)
    shadow().keep(data + span.begin, span.end - span.begin, false);
}

void Argument::noteWrite(const Span &span, uint64_t cycle) {
  for (int64_t at = span.begin; hasExpectation && at < span.end; ++at)
    if (data[at] != shadow().expectedAt(data + at)) {
      writtenAt[elementAt(at)] = cycle;
      at = (elementAt(at) + 1) * port.bytes - 1;
    }
  noteTransfer(true, span, data + span.begin);
}

void Argument::store(uint64_t index, const uint8_t *word, uint64_t cycle) {
  const auto begin = static_cast<int64_t>(index * port.bytes);
  const Span span{begin, begin + port.bytes};
  stored.add(span);
  if (hasExpectation)
    shadow().keep(element(index), port.bytes, false);
  unpack(port, word, element(index));
  noteWrite(span, cycle);
}

void Argument::storeBytes(const Span &span, const uint8_t *bytes, uint64_t cycle) {
  willWrite(span);
  unsigned place = span.begin - elementAt(span.begin) * port.bytes;
  for (int64_t at = span.begin; at < span.end; ++at) {
    data[at] = *bytes++ & valueMask[place];
    place = place + 1 == port.bytes ? 0 : place + 1;
  }
  noteWrite(span, cycle);
}

void Argument::append(const uint8_t *word, uint64_t cycle) {
  const uint64_t index = wordsMoved();
  auto *slot = static_cast<uint8_t *>(queue().push());
  unpack(port, word, slot);
  if (!hasExpectation)
    return;
  if (index >= expectedWords)
    fail({"mismatch",
          format("the RTL wrote %s = %s at cycle %" PRIu64 " of call %" PRIu64
                 ", where %s wrote only %" PRIu64 " words",
                 describeElement(index).c_str(), describeValue(*port.fields.begin(), slot).c_str(),
                 cycle, outcome().calls, nameOf(settings().reference), expectedWords),
          &port});
  compareElement(index, slot, &expected[index * port.bytes], cycle);
}

void Argument::compareElement(int64_t index, const uint8_t *actual, const uint8_t *wanted,
                              uint64_t cycle) const {
  for (const Field &field : port.fields) {
    if (isSameValue(field, actual, wanted))
      continue;
    std::string when;
    if (settings().stage == Stage::Rtl)
      when = cycle != 0 ? format(" at cycle %" PRIu64, cycle) : ", never writing it";
    fail({"mismatch",
          format("%s%s differs in call %" PRIu64 ": %s gave %s%s, and %s gave %s",
                 describeElement(index).c_str(), field.name, outcome().calls,
                 nameOf(settings().stage), describeValue(field, actual).c_str(), when.c_str(),
                 nameOf(settings().reference), describeValue(field, wanted).c_str()),
          &port});
  }
}

void Argument::compareStream() const {
  if (wordsMoved() != expectedWords)
    fail({"mismatch",
          format("%s %s %" PRIu64 " words of '%s' in call %" PRIu64 ", and %s %" PRIu64,
                 nameOf(settings().stage), port.isWritten ? "wrote" : "read", wordsMoved(),
                 port.name, outcome().calls, nameOf(settings().reference), expectedWords),
          &port});
  if (!port.isWritten || expected.empty() ||
      std::memcmp(firstResult(), expected.data(), expected.size()) == 0)
    return;
  for (size_t at = 0; at < expected.size(); at += port.bytes)
    compareElement(at / port.bytes, firstResult() + at, &expected[at], 0);
}

void Argument::compare(const std::vector<const uint8_t *> &differences) {
  if (!hasExpectation)
    return;
  if (isStream())
    return compareStream();
  checkVolatilesAreDone();
  Span changed = footprint.written;
  changed.add(stored);
  for (const uint8_t *block : differences) {
    const int64_t begin = std::max<int64_t>(block - data, changed.begin);
    const int64_t end = std::min<int64_t>(block + Shadow::blockBytes - data, changed.end);
    if (begin >= end)
      continue;
    Bytes wanted(port.bytes);
    for (int64_t index = elementAt(begin); index * port.bytes < end; ++index) {
      for (unsigned at = 0; at < port.bytes; ++at)
        wanted[at] = shadow().expectedAt(element(index) + at);
      const auto write = writtenAt.find(index);
      compareElement(index, element(index), wanted.data(),
                     write != writtenAt.end() ? write->second : 0);
    }
  }
}

std::string Argument::describeElement(int64_t index) const {
  if (isStream() || (port.shape.size() == 0 && index != 0))
    return format("%s[%" PRId64 "]", port.name, index);
  std::string subscripts;
  for (const Dimension *dimension = port.shape.end(); dimension != port.shape.begin();) {
    const bool isOutermost = --dimension == port.shape.begin();
    const int64_t size = isOutermost ? 0 : dimension->size;
    const int64_t outer = isOutermost ? 0 : divideDown(index, size);
    subscripts.insert(0, format("[%" PRId64 "]", index - outer * size));
    index = outer;
  }
  return port.name + subscripts;
}

int64_t valueOfPort(unsigned position) { return arguments()[position].integer(); }

std::vector<Argument> &arguments() {
  static auto &all = *new std::vector<Argument>(design.ports.begin(), design.ports.end());
  return all;
}

} // namespace sim
} // namespace weir
