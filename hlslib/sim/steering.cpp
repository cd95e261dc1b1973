// Each trial is a walk: a run of calls from the kernel's present state, each with the inputs of the
// one before, slightly changed. Most changes make a comparison come out equal, by finding one of
// its operands in the inputs and putting the other there. Long walks run up counters.
#include "steering.h"

#include "coverage.h"

#include <unistd.h>

namespace weir {
namespace sim {
namespace {

constexpr unsigned mostFruitlessWalks = 96, fewestWalks = 8;
/// Enough for a counter of 16 bits.
constexpr uint64_t longestWalk = 70000;
/// The RTL will have to make the calls of a walk that succeeds.
constexpr uint64_t workInWalk = 6000000, workInAll = 60000000;

/// One of the times that a comparison in the kernel found its operands different.
struct Comparison {
  uint64_t value = 0, wanted = 0;
  unsigned bits = 0;
  uint64_t times = 0;
  bool wasEverEqual = false;
};

bool logsComparisons = false;
Comparison comparisons[1021];
std::vector<Comparison *> unequal;
Random sampler(0);

void logComparison(const void *site, uint64_t value, uint64_t wanted, unsigned bits) {
  if (!logsComparisons)
    return;
  const uintptr_t place =
      reinterpret_cast<uintptr_t>(site) - reinterpret_cast<uintptr_t>(design.invoke);
  Comparison &slot = comparisons[place % std::size(comparisons)];
  if (value == wanted) {
    // The upper limbs of wide words are often both zero.
    slot.wasEverEqual |= value != 0 || bits < 64;
    return;
  }
  if (slot.bits == 0)
    unequal.push_back(&slot);
  ++slot.times;
  // Favours early times, whose operands lie early in the inputs.
  if ((slot.times & (slot.times - 1)) == 0 && (slot.times == 1 || sampler.chance(25)))
    slot = {value, wanted, bits, slot.times, slot.wasEverEqual};
}

/// Neither operand is a constant, so either may be the input.
void logEitherWay(const void *site, uint64_t a, uint64_t b, unsigned bits) {
  if (logsComparisons && (sampler.next() & 1) != 0)
    std::swap(a, b);
  logComparison(site, a, b, bits);
}

/// Those of earlier calls stay until they are made again: the next state may come back to them.
void renewComparisons() {
  for (Comparison *comparison : unequal)
    comparison->times = 0;
}

uint64_t lowBits(uint64_t value, unsigned bits) {
  return bits < 64 ? value & ((uint64_t{1} << bits) - 1) : value;
}

/// The 64 bits from `bit` on, with zeros past the end.
uint64_t windowAt(const Bytes &bytes, size_t bit) {
  unsigned __int128 window = 0;
  std::memcpy(&window, &bytes[bit / 8], std::min<size_t>(9, bytes.size() - bit / 8));
  return static_cast<uint64_t>(window >> bit % 8);
}

void setWindow(Bytes &bytes, size_t bit, uint64_t value, unsigned bits) {
  copyBits(&bytes[bit / 8], bit % 8, reinterpret_cast<const uint8_t *>(&value), 0,
           std::min<size_t>(bits, 8 * bytes.size() - bit));
}

/// Where the inputs agree with most of the low bits of a value.
struct Match {
  Bytes *bytes = nullptr;
  size_t bit = 0;
  unsigned length = 0;
};

Match findValue(const Buffers &buffers, uint64_t value, unsigned bits, Random &random, Work &work) {
  constexpr size_t searchedBits = 8 << 15, bitsSearchedFinely = 8 << 9;
  Match best;
  unsigned bestScore = 0, ties = 0;
  for (const auto &buffer : buffers) {
    if (buffer->isFixed || !buffer->port.isRead)
      continue;
    const size_t end = std::min(8 * buffer->elements.size(), searchedBits);
    for (size_t bit = 0; bit < end; bit += bit < bitsSearchedFinely ? 1 : 8, ++work.done) {
      const uint64_t difference = lowBits(windowAt(buffer->elements, bit) ^ value, bits);
      const unsigned length = difference != 0 ? __builtin_ctzll(difference) : bits;
      const unsigned score = length + (bit % 8 == 0 ? 3 : 0);
      ties = score > bestScore ? 0 : ties;
      if (score >= bestScore && random.below(++ties) == 0) {
        best = {&buffer->elements, bit, length};
        bestScore = score;
      }
    }
  }
  return best;
}

/// Makes each number one that its type can hold, and that assertions allow.
void normalise(const Port &port, Bytes &elements) {
  if (port.asserted.size() != 0 && !elements.empty()) {
    const Field &field = *port.fields.begin();
    const int64_t allowed = std::clamp(integerAt(field, elements.data()), port.asserted.begin()[0],
                                       port.asserted.begin()[1]);
    setWindow(elements, 0, allowed, std::min(field.bits, 64U));
  }
  for (const Field &field : port.fields) {
    const unsigned bits = field.number == Number::Bool ? 1 : field.bits;
    for (size_t at = 0; bits != 8 * field.bytes && at < elements.size(); at += port.bytes)
      fillBits(&elements[at + field.byteOffset], bits, 8 * field.bytes, false);
  }
}

} // namespace

void Steering::remember() {
  corpus.emplace_back();
  for (const auto &buffer : buffers)
    corpus.back().push_back(buffer->elements);
}

/// What was found last is likeliest to lead further.
const Steering::Inputs &Steering::pickStart() {
  return corpus[corpus.size() - 1 - random.below(1 + random.below(corpus.size()))];
}

void Steering::load(const Inputs &inputs) {
  for (size_t port = 0; port < buffers.size(); ++port) {
    buffers[port]->elements = inputs[port];
    buffers[port]->isGiven = true;
  }
}

Buffer *Steering::pickInput() {
  Buffer *picked = nullptr;
  unsigned seen = 0;
  for (const auto &buffer : buffers)
    if (buffer->port.isRead && !buffer->isFixed && random.below(++seen) == 0)
      picked = buffer.get();
  return picked;
}

bool Steering::satisfyComparison() {
  if (unequal.empty())
    return false;
  Comparison chosen = *unequal[random.below(unequal.size())];
  for (unsigned tries = 0; tries < 4 && chosen.wasEverEqual; ++tries)
    chosen = *unequal[random.below(unequal.size())];
  uint64_t value = chosen.value, wanted = chosen.wanted;
  unsigned bits = chosen.bits;
  // An ordering may need a neighbour.
  wanted += random.chance(25) ? random.below(2) * 2 - 1 : 0;

  if (random.chance(20)) {
    // The operand may be a sum, which no input equals.
    Buffer *buffer = pickInput();
    if (buffer == nullptr || buffer->elements.empty())
      return false;
    const Port &port = buffer->port;
    const Field &field = port.fields.begin()[random.below(port.fields.size())];
    const uint64_t index = random.below(1 + random.below(buffer->elements.size() / port.bytes));
    const size_t bit = 8 * (index * port.bytes + field.byteOffset);
    const uint64_t old = windowAt(buffer->elements, bit), step = wanted - value;
    const uint64_t choices[] = {old + step, old + step, old - step, old ^ wanted ^ value};
    setWindow(buffer->elements, bit, choices[random.below(4)], std::min(field.bits, 64U));
    return true;
  }
  const unsigned significant = 64 - __builtin_clzll(lowBits(value | wanted, bits) | 1);
  if (significant > 8 && random.chance(25)) {
    // Network byte order.
    bits = 8 * bytesFor(significant);
    value = __builtin_bswap64(value) >> (64 - bits);
    wanted = __builtin_bswap64(wanted) >> (64 - bits);
  } else if (lowBits(value | wanted, bits) != 0) {
    // A field is often compared in place, under a mask.
    const unsigned masked = __builtin_ctzll(value | wanted);
    value >>= masked;
    wanted >>= masked;
    bits -= masked;
  }
  const Match match = findValue(buffers, value, bits, random, work);
  if (match.bytes != nullptr)
    setWindow(*match.bytes, match.bit, wanted, match.length);
  return match.bytes != nullptr;
}

void Steering::mutate() {
  if (random.chance(hasState() ? 20 : 5))
    return load(pickStart());
  Buffer *buffer = pickInput();
  if (buffer == nullptr || (random.chance(70) && satisfyComparison()))
    return;
  const Port &port = buffer->port;
  buffer->style = chooseStyle(port, random.below(8), random.below(4), random);
  Bytes &elements = buffer->elements;
  // No elements stand for a null pointer.
  if (port.isAddressUsed && random.chance(30))
    elements.clear();
  else if (!elements.empty() && random.chance(40))
    drawElement(port, buffer->style, random,
                &elements[random.below(elements.size() / port.bytes) * port.bytes]);
  else
    buffer->isGiven = false;
}

bool Steering::walk(FILE *file, const Inputs &start, uint64_t calls, Pace pace,
                    uint64_t allowedWork) {
  // A call costs the RTL far more than its work says, most of all where it waits for memory.
  const bool hasMaster =
      std::any_of(design.ports.begin(), design.ports.end(),
                  [](const Port &port) { return port.protocol == Protocol::AxiMaster; });
  const uint64_t workInCall = hasMaster ? 400 : 10;
  const uint64_t reached = coverage().reached, limit = work.done + workInWalk;
  load(start);
  logsComparisons = pace == Pace::Vary;
  sampler = Random(random.next());
  for (uint64_t call = 0; call < calls && (call < 2 || work.done < limit); ++call) {
    // A long walk mostly repeats itself, since one input that the kernel refuses ends it.
    if (call != 0 && pace == Pace::Vary && (call < 256 || random.chance(5)))
      mutate();
    renewComparisons();
    for (const auto &buffer : buffers) {
      if (!buffer->isFixed)
        normalise(buffer->port, buffer->elements);
      buffer->seed = random.next();
    }
    tryCall(buffers, false, work, allowedWork);
    work.done += workInCall;
    std::fputc(callMark, file);
    for (const auto &buffer : buffers) {
      buffer->save(file);
      buffer->isGiven = true;
      work.done += buffer->elements.size() / 2;
    }
    if (coverage().reached != reached)
      return std::fflush(file) == 0;
  }
  return false;
}

FILE *Steering::findCalls(uint64_t allowedWork) {
  static FILE *const file = std::tmpfile();
  if (file == nullptr || corpus.empty() || coverage().missed == 0)
    return nullptr;
  static unsigned walks = 0;
  for (unsigned attempt = 0; attempt < mostFruitlessWalks; ++attempt) {
    if (++walks > fewestWalks && work.done > workInAll)
      break;
    const bool isLong = hasState() && attempt % 12 == 5;
    const uint64_t calls = isLong ? longestWalk : 4 << random.below(7);
    const Pace pace = isLong && attempt % 24 == 17 ? Pace::Repeat : Pace::Vary;
    const Inputs &start = pickStart();
    random = Random(random.next());
    if (std::fseek(file, 0, SEEK_SET) != 0 || ftruncate(fileno(file), 0) != 0)
      break;
    const bool isFound = survivesTrial([&] {
      if (!walk(file, start, calls, pace, allowedWork))
        _exit(1);
    });
    if (isFound && std::fseek(file, 0, SEEK_SET) == 0)
      return file;
  }
  return nullptr;
}

// `-fsanitize-coverage=trace-cmp` calls these. A constant operand comes first.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
#define WEIR_TRACE_COMPARISONS(bytes, Operand)                                                     \
  void __sanitizer_cov_trace_cmp##bytes(Operand a, Operand b) {                                    \
    logEitherWay(__builtin_return_address(0), a, b, 8 * (bytes));                                  \
  }                                                                                                \
  void __sanitizer_cov_trace_const_cmp##bytes(Operand constant, Operand value) {                   \
    logComparison(__builtin_return_address(0), value, constant, 8 * (bytes));                      \
  }
WEIR_TRACE_COMPARISONS(1, uint8_t)
WEIR_TRACE_COMPARISONS(2, uint16_t)
WEIR_TRACE_COMPARISONS(4, uint32_t)
WEIR_TRACE_COMPARISONS(8, uint64_t)
#undef WEIR_TRACE_COMPARISONS

/// `cases` holds their count, their width and then their values.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
  if (logsComparisons && cases[0] != 0)
    logComparison(__builtin_return_address(0), value, cases[2 + sampler.below(cases[0])], cases[1]);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

} // namespace sim
} // namespace weir
