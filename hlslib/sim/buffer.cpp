#include "buffer.h"

#include <sys/mman.h>
#include <unistd.h>

namespace weir {
namespace sim {
namespace {

constexpr uint64_t endlessStreamWords = 256;
/// How far before a pointer of no stated depth the kernel may look.
constexpr size_t leadingElements = 64;
constexpr size_t guardBytes = size_t{1} << 22;
/// In a file of inputs, the count of a port that has no data.
constexpr uint64_t absent = ~uint64_t{0};

Work ownWork, *countedWork = &ownWork;
uint64_t workLimit = absent;

} // namespace

uint64_t &unknownArrayElements() {
  static uint64_t count = 1024;
  return count;
}

bool Buffer::read(FILE *file) {
  uint64_t count = 0;
  if (std::fread(&count, sizeof count, 1, file) != 1)
    return false;
  isGiven = count != absent;
  elements.assign(isGiven ? count * port.bytes : 0, 0);
  Bytes word(bytesFor(port.bits));
  for (size_t at = 0; at < elements.size(); at += port.bytes) {
    if (std::fread(word.data(), 1, word.size(), file) != word.size())
      return false;
    unpack(port, word.data(), &elements[at]);
  }
  return true;
}

void Buffer::save(FILE *file) const {
  saveElements(file, port, elements.data(),
               isStream() && !isFixed ? wordsNeeded() : elements.size() / port.bytes);
}

void *Buffer::fillArray(bool guardsStart) {
  if (port.isAddressUsed && isGiven && elements.empty())
    return nullptr;
  const uint64_t declared = declaredElements(port);
  const size_t given = isGiven ? elements.size() : 0;
  elements.resize(given);
  elements.resize(std::max<size_t>(
      given, port.bytes * (declared != 0 || isGiven ? declared : unknownArrayElements())));
  random = Random(seed);
  for (size_t at = given; at < elements.size(); at += port.bytes)
    drawElement(port, style, random, &elements[at]);

  // A pointer that weir took for a scalar has room too, so that a call can show otherwise.
  const bool isOpen = argument.isTraced() && port.isUnbounded && declared == 0 && !isFixed;
  const bool isScalar = argument.isTraced() && port.passing == Passing::Pointer &&
                        port.shape.size() == 0 && !port.isUnbounded;
  const size_t lead = isOpen || isScalar ? leadingElements * port.bytes : 0;
  const size_t bytes = elements.size() + (isScalar ? lead : 0);
  const size_t paged = ((lead + bytes) / pageBytes() + 1) * pageBytes();
  if (paged != pagedBytes) {
    if (pages != nullptr)
      munmap(pages - guardBytes, pagedBytes + 2 * guardBytes);
    pages = reservePages(paged + 2 * guardBytes) + guardBytes;
    pagedBytes = paged;
    mprotect(pages, paged, PROT_READ | PROT_WRITE);
  }
  uint8_t *first = guardsStart ? pages + lead : pages + paged - bytes;
  std::copy(elements.begin(), elements.end(), first);
  // A record holds nothing before the pointer, so that part repeats what follows it.
  std::copy_n(elements.begin(), std::min(lead, elements.size()), first - lead);
  argument.room = {-static_cast<int64_t>(lead), static_cast<int64_t>(bytes)};
  return first;
}

void *Buffer::fillStream(uint64_t words) {
  queue.head = queue.tail = 0;
  queue.refill = outcome().isTrial && !isFixed ? refill : nullptr;
  queue.context = this;
  random = Random(seed);
  elements.resize(isGiven ? elements.size() : 0);
  for (size_t at = 0; at < elements.size(); at += port.bytes)
    std::memcpy(queue.push(), &elements[at], port.bytes);
  while (queue.size() < words && !isFixed && !port.isWritten)
    drawWord();
  return &queue;
}

uint64_t Buffer::wordsNeeded() const {
  // Tasks read after the call has returned.
  return elements.size() / port.bytes - (port.isWritten || design.hasTasks ? 0 : queue.size());
}

void Buffer::drawWord() {
  elements.resize(elements.size() + port.bytes);
  uint8_t *word = &elements[elements.size() - port.bytes];
  drawElement(port, style, random, word);
  std::memcpy(queue.push(), word, port.bytes);
}

bool Buffer::refill(Queue &queue) {
  Buffer &buffer = *static_cast<Buffer *>(queue.context);
  if (design.hasEndlessLoop && buffer.elements.size() >= endlessStreamWords * buffer.port.bytes)
    starve(buffer.port);
  buffer.drawWord();
  return true;
}

void tryCall(const Buffers &buffers, bool guardsStart, Work &work, uint64_t allowed) {
  // A kernel that asks whether a stream is empty must find something in it.
  const uint64_t eagerWords = design.dependsOnTiming ? 32 : 0;
  std::vector<void *> addresses;
  for (const auto &buffer : buffers) {
    addresses.push_back(buffer->isStream() ? buffer->fillStream(buffer->isGiven ? 0 : eagerWords)
                                           : buffer->fillArray(guardsStart));
    arguments()[addresses.size() - 1].bind(addresses.back());
  }
  countedWork = &work;
  workLimit = work.done + std::min(allowed, absent - work.done);
  runNatively(modelStage(), addresses.data(), Tracing::Observe);
}

uint64_t workDone() { return ownWork.done; }

/// `-fsanitize-coverage=trace-pc` calls this in each basic block of the kernel.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_trace_pc() {
  if (++countedWork->done <= workLimit)
    return;
  countedWork->wasTooLong = true;
  _exit(1);
}

void *streamAt(void *first, unsigned index) { return static_cast<Queue *>(first) + index; }

} // namespace sim
} // namespace weir
