// The data at one port during one call, and what the reference made of it.
#pragma once

#include "../weir/detail/queue.h"
#include "footprint.h"

#include <cstdio>
#include <unordered_map>

namespace weir {
namespace sim {

using detail::Queue;

/// Between an element in host memory and the `bytesFor(port.bits)` bytes of its word.
void pack(const Port &port, const uint8_t *element, uint8_t *word);
void unpack(const Port &port, const uint8_t *word, uint8_t *element);

/// The low 64 bits, extended by the field's sign.
int64_t integerAt(const Field &field, const uint8_t *element);

/// All NaNs are the same.
bool isSameValue(const Field &field, const uint8_t *a, const uint8_t *b);

/// "-3 (0xfd)" or, without `withBits`, "-3".
std::string describeValue(const Field &field, const uint8_t *element, bool withBits = true);

/// The product of the dimensions: 1 for a scalar, 0 if unknown.
uint64_t declaredElements(const Port &port);

/// A pointer's `depth=` is only a hint, so its true size has to be found out.
bool hasUnknownSize(const Port &port);

/// The size of such an array until then.
constexpr uint64_t unboundedElements = uint64_t{1} << 32;

/// A 64-bit count, then the words.
void saveElements(FILE *file, const Port &port, const uint8_t *first, uint64_t count);

/// Which volatile accesses a back end's protocol lets us see.
enum class Shown { Nothing, Writes, All };

class Argument {
public:
  explicit Argument(const Port &port);

  const Port &port;
  /// The testbench's own storage.
  uint8_t *data = nullptr;
  /// What exists around `data`, where the runtime made the array itself.
  Span room;
  /// The elements that may be accessed, before `data` and from there on.
  uint64_t before = 0, size = 0;
  /// Whether a reference has run this call.
  bool hasExpectation = false;
  /// The words that the reference read from a stream, or wrote to it.
  uint64_t expectedWords = 0;
  /// The reference's, or else that of the native stage under test.
  Footprint footprint;
  Shown shown = Shown::Nothing;

  bool isStream() const { return port.passing == Passing::Stream; }
  /// Whether native code reports what it does with it.
  bool isTraced() const {
    return settings().isInstrumented && !isStream() && port.passing != Passing::Value &&
           port.passing != Passing::Return;
  }
  Activity &activity() const { return outcome().activity[&port - design.ports.begin()]; }
  Queue &queue() const { return *reinterpret_cast<Queue *>(data); }
  uint64_t queued() const { return queue().size(); }
  /// For a stream, counted from its head.
  uint8_t *element(int64_t index) const {
    return (isStream() ? queue().data + queue().head * port.bytes : data) + index * port.bytes;
  }
  int64_t elementAt(int64_t offset) const { return divideDown(offset, port.bytes); }
  /// One past the last element that holds a byte of `span`, or 0.
  uint64_t endOf(const Span &span) const { return span.end > 0 ? elementAt(span.end - 1) + 1 : 0; }
  /// Read from a stream or written to it in this call.
  uint64_t wordsMoved() const;
  /// The elements of an output that this call gave, and the first of them.
  uint64_t results() const;
  const uint8_t *firstResult() const { return element(isStream() ? queuedBefore : 0); }
  /// The value of a scalar integer.
  int64_t integer() const;

  void bind(void *address);
  /// Call before the reference runs.
  void remember();
  /// Call after it, with `Shadow::rewind`: takes its results as the expectation, and undoes them.
  void rewind();

  /// The bytes that the stage under test may read.
  Span readable() const {
    return {-static_cast<int64_t>(before * port.bytes), static_cast<int64_t>(size * port.bytes)};
  }
  /// Each fails if the stage under test strays from what the reference did.
  void checkRead(const Span &span) const;
  void willWrite(const Span &span);
  [[noreturn]] void failStray(const char *verb, int64_t offset) const;
  /// An access that must be the reference's next volatile one, if it made such.
  void noteTransfer(bool isWrite, Span span, const uint8_t *value);

  void load(uint64_t index, uint8_t *word) const { pack(port, element(index), word); }
  /// The RTL writes an element in a cycle of this call.
  void store(uint64_t index, const uint8_t *word, uint64_t cycle);
  /// The same for bytes of the host's layout.
  void storeBytes(const Span &span, const uint8_t *bytes, uint64_t cycle);
  /// The same for a stream, whose words are compared at once.
  void append(const uint8_t *word, uint64_t cycle);
  /// Fails unless the results are those of the reference. `differences` are the shadow's.
  void compare(const std::vector<const uint8_t *> &differences);

  /// "out[3][4]"
  std::string describeElement(int64_t index) const;

private:
  void noteWrite(const Span &span, uint64_t cycle);
  void compareElement(int64_t index, const uint8_t *actual, const uint8_t *wanted,
                      uint64_t cycle) const;
  void compareStream() const;
  const VolatileAccess *dueVolatile();
  void checkVolatilesAreDone();
  [[noreturn]] void failOrder(const std::string &actual, const std::string &wanted) const;

  uint64_t queuedBefore = 0;
  size_t headBefore = 0;
  /// The words that the reference wrote to a stream.
  Bytes expected;
  /// Clears the bits above each number of an element.
  Bytes valueMask;
  /// What the stage under test wrote.
  Span stored;
  /// The cycle of the RTL's last wrong write to an element.
  std::unordered_map<int64_t, uint64_t> writtenAt;
  size_t nextVolatile = 0;
  int64_t volatileBytesDone = 0;
};

/// One for each port.
std::vector<Argument> &arguments();

} // namespace sim
} // namespace weir
