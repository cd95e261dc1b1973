#include "weir/Flow/PassChecker.h"

#include "weir/Graph/Printer.h"
#include "weir/Schedule/AccessOrder.h"

#include "weir/Graph/Pointers.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <random>

namespace weir {
namespace {

using llvm::APInt;

constexpr unsigned wantedTrials = 2;
constexpr unsigned mostAttempts = 12;
constexpr unsigned callsInTrial = 2;
constexpr uint64_t stepsInCall = 3'000'000;
constexpr uint64_t wordsBehindPointer = 256;
constexpr uint64_t largestArray = 1 << 20;

APInt randomWord(std::mt19937_64 &random, const DataType &type) {
  if (type.kind == DataType::Kind::Float) {
    const double value =
        std::ldexp(static_cast<double>(random() % 2001) - 1000, static_cast<int>(random() % 9) - 6);
    return type.bits == 32 ? APInt::floatToBits(static_cast<float>(value))
                           : APInt::doubleToBits(value);
  }
  llvm::SmallVector<uint64_t> limbs(APInt::getNumWords(type.bits));
  llvm::for_each(limbs, [&](uint64_t &limb) { limb = random(); });
  const APInt edges[] = {APInt::getZero(type.bits), APInt::getAllOnes(type.bits),
                         APInt::getSignedMinValue(type.bits), APInt::getSignedMaxValue(type.bits)};
  const uint64_t style = random() % 16;
  return style < std::size(edges) ? edges[style] : APInt(type.bits, limbs);
}

/// Moves `word` into `range` unless it is there already.
APInt confined(const APInt &word, Interval range) {
  const unsigned width = word.getBitWidth();
  const APInt low = APInt(64, static_cast<uint64_t>(range.low)).sextOrTrunc(width);
  const auto span = static_cast<uint64_t>(range.high - range.low);
  return (word - low).ule(span) ? word : low + (word - low).urem(span + 1);
}

std::mt19937_64 randomFor(const Port &port, uint64_t seed) {
  return std::mt19937_64(llvm::xxh3_64bits(port.name) + seed);
}

/// Scalars are often sizes, so all but the first seed keep them small.
std::vector<APInt> inputsFor(const Port &port, uint64_t count, uint64_t seed,
                             std::mt19937_64 &random) {
  if (port.passing == Port::Passing::Stream || port.passing == Port::Passing::Return)
    return {};
  // A streamed output moves whole, with zeros where the kernel writes nothing.
  if (port.isWritten && (port.protocol == Protocol::Axis || port.protocol == Protocol::Fifo))
    return {count, APInt::getZero(port.element.bits)};
  std::vector<APInt> words;
  while (words.size() < count)
    words.push_back(randomWord(random, port.element));
  if (port.element.kind != DataType::Kind::Float && seed > 0 &&
      (port.shape.empty() || seed >= mostAttempts / 2))
    for (APInt &word : words)
      word = APInt(64, 1 + (random() % (seed % 2 == 1 ? 23 : 3))).zextOrTrunc(port.element.bits);
  return words;
}

bool isNaN(const APInt &word, const DataType &type) {
  return type.kind == DataType::Kind::Float &&
         llvm::APFloat(type.bits == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble(),
                       word)
             .isNaN();
}

void compare(const Port &port, llvm::ArrayRef<APInt> before, llvm::ArrayRef<APInt> after) {
  if (before.size() != after.size())
    bug(port.location,
        fmt::format("'{}' now has {} words, not {}", port.name, after.size(), before.size()));
  for (auto [index, was, is] : llvm::enumerate(before, after))
    if (was != is && !(isNaN(was, port.element) && isNaN(is, port.element)))
      bug(port.location,
          fmt::format("word {} of '{}' is now 0x{}, not 0x{}", index, port.name,
                      llvm::toString(is, 16, false), llvm::toString(was, 16, false)));
}

/// Tasks interleave in any order, so the log of all accesses, "*", binds only a kernel that had
/// none in a task. It then does so even if a pass has moved them into one.
bool keepsOrder(std::map<std::string, std::string> before,
                std::map<std::string, std::string> after) {
  const char *unbound = before[""] == before["*"] ? "" : "*";
  for (const char *key : {"", "*"})
    after.try_emplace(key);
  after[unbound] = before[unbound];
  return before == after;
}

} // namespace

PassChecker::Trial PassChecker::run(const Kernel &kernel, uint64_t seed, uint64_t stepLimit) const {
  std::map<const Port *, std::mt19937_64> randoms;
  for (const Port &port : kernel.ports)
    randoms[&port] = randomFor(port, seed);
  Interpreter interpreter(kernel);
  interpreter.stepLimit = stepLimit;
  interpreter.refill = [&](const Port &port) { return randomWord(randoms[&port], port.element); };
  interpreter.onAccess = watchAccessOrder(kernel.schedule());
  Trial trial{seed};
  for (unsigned call = 0; call < callsInTrial; ++call) {
    PortData &data = trial.results.emplace_back();
    for (const Port &port : kernel.ports)
      data[dataName(port)] = inputsFor(port, words.at(port.name), seed, randoms[&port]);
    for (const Port &port : kernel.ports)
      if (port.promised && port.promised->signedBits() < 64)
        for (APInt &word : data[dataName(port)])
          word = confined(word, *port.promised);
    interpreter.call(data);
  }
  trial.printed = interpreter.printed;
  trial.volatileAccesses = interpreter.volatileAccesses;
  return trial;
}

void PassChecker::record(const Kernel &kernel) {
  hasRecorded = true;
  trials.clear();
  if (llvm::any_of(kernel.ports, [](const Port &port) {
        return port.memory && simulatedElements(port) > largestArray;
      }))
    return;
  for (const Port &port : kernel.ports) {
    uint64_t &count = words[port.name] = 1;
    for (const uint64_t size : port.shape)
      count *= size == 0 ? wordsBehindPointer : size;
  }
  unsigned overruns = 0;
  for (uint64_t seed = 0; seed < mostAttempts && trials.size() < wantedTrials && overruns < 3;
       ++seed) {
    try {
      trials.push_back(run(kernel, seed, stepsInCall));
    } catch (const Failure &failure) {
      // These inputs are not ones that the kernel accepts.
      overruns += failure.diagnostic.name == "step-limit" ? 1 : 0;
      lastFault = failure.diagnostic;
    }
  }
}

void PassChecker::check(std::string_view pass, const Kernel &kernel) {
  std::string text = printKernel(kernel);
  walk(kernel.body->top, [&](Op &op) {
    if (op.is(Opcode::Loop))
      text += std::to_string(op.loop->info->dependences.size());
  });
  if (text == std::exchange(lastChecked, text))
    return;
  if (!hasRecorded || (pass == "float-reductions" && !kernel.reductions.empty())) {
    record(kernel);
    Diagnostic unchecked = remark("passes-unchecked", kernel.location,
                                  "no seeded input lets this kernel finish quickly and without a "
                                  "fault, so only the form of its "
                                  "graph is checked");
    if (lastFault)
      unchecked.notes.emplace_back(lastFault->location, lastFault->message);
    if (trials.empty())
      fmt::print(stderr, "{}", unchecked.render());
    return;
  }
  for (const Trial &before : trials) {
    Trial after;
    try {
      after = run(kernel, before.seed, 200 * stepsInCall);
    } catch (const Failure &failure) {
      bug(failure.diagnostic.location, failure.diagnostic.message);
    }
    for (auto [was, is] : llvm::zip(before.results, after.results))
      for (const Port &port : kernel.ports)
        compare(port, was.at(dataName(port)), is.at(dataName(port)));
    if (before.printed != after.printed)
      bug(kernel.location, "the kernel now prints something else");
    if (!keepsOrder(before.volatileAccesses, after.volatileAccesses))
      bug(kernel.location, "the kernel now makes other volatile accesses, or in another order");
  }
}

} // namespace weir
