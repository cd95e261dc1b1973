#include "Dataflow.h"
#include "Leftovers.h"
#include "weir/Analysis/Rates.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir::dataflow {
namespace {

using Sizing = Channel::Sizing;

/// A user's stream that needs more than a large device's RAM counts as having no bound.
constexpr uint64_t largestStreamBits = uint64_t{1} << 26;
/// More than any FPGA holds.
constexpr uint64_t largestFifoBits = uint64_t{1} << 32;
/// Beyond this, a user who gave a depth is trusted to know the inputs better than the proof does.
constexpr uint64_t largestRaiseBits = uint64_t{1} << 16;
/// A FIFO that holds all its words is not worth a warning up to this size.
constexpr uint64_t smallFifoBits = 8192;

uint64_t bitsOf(const Channel &fifo) {
  return llvm::SaturatingMultiply<uint64_t>(fifo.depth, fifo.element.width);
}

bool isWhole(const Channel &fifo, uint64_t words) {
  return !fifo.requestedDepth && bitsOf(fifo) > smallFifoBits && fifo.depth >= words - (words / 10);
}

class Guarantor {
public:
  Guarantor(const Kernel &target, PassContext &passContext, const Traffic &traced)
      : kernel(target), context(passContext), traffic(traced) {
    walk(kernel.body->top, [&](const Op &op) {
      if (op.is(Opcode::CanWrite))
        polled.insert(op.channel);
    });
  }

  void secure(llvm::ArrayRef<unsigned> links);
  void warnOfGivenDepths();

private:
  uint64_t mostBitsFor(const Channel &fifo) const;
  void deepen(const Traffic::Link &link, uint64_t depth);
  void leaveUnproved(Channel &fifo, std::string_view reason);

  const Kernel &kernel;
  PassContext &context;
  const Traffic &traffic;
  llvm::DenseSet<const Channel *> polled;
  std::optional<Diagnostic> givenDepths;
};

Diagnostic describeUnproved(const Channel &fifo, std::string_view reason) {
  return warning("fifo-depth-unproved", fifo.location,
                 fmt::format("stream '{}' may need more than its depth of {}: {}", fifo.name,
                             fifo.depth, reason))
      .help(fmt::format("bound the sizes with 'assert'{}; 'weir verify' shows how full it gets",
                        fifo.requestedDepth
                            ? ""
                            : fmt::format(", or give a depth with '#pragma HLS stream "
                                          "variable={} depth=N'",
                                          fifo.name)));
}

uint64_t Guarantor::mostBitsFor(const Channel &fifo) const {
  if (!fifo.isDeclared || fifo.isSerialized)
    return largestFifoBits;
  // A polled FIFO keeps its given depth, which the results of `full` and `write_nb` depend on.
  if (fifo.requestedDepth)
    return polled.contains(&fifo) ? 0 : largestRaiseBits;
  return context.infer ? largestStreamBits : 0;
}

void Guarantor::deepen(const Traffic::Link &link, uint64_t depth) {
  Channel &fifo = *link.channel;
  if (fifo.requestedDepth)
    warnOfRaise(fifo, depth, "could", context);
  const bool hasWarned = isWhole(fifo, link.writer.words);
  fifo.depth = depth;
  fifo.sizing = Sizing::Proved;
  if (!hasWarned)
    warnIfWhole(link, fifo.safeDepth.value_or(depth), context);
}

void Guarantor::leaveUnproved(Channel &fifo, std::string_view reason) {
  if (fifo.isSerialized)
    fail(error("fifo-unbounded", fifo.location,
               fmt::format("'{}' would have to hold any number of words, because tasks that share "
                           "memory run one after the other",
                           fifo.name))
             .help("bound the sizes with 'assert', or give each task an array or argument of its "
                   "own"));
  if (!fifo.isDeclared)
    fail(error("fifo-unbounded", fifo.location,
               fmt::format("no depth can be shown to keep the FIFO for '{}' from deadlock",
                           fifo.name))
             .help("bound the sizes with 'assert'"));
  if (fifo.sizing == Sizing::Proved)
    fifo.sizing = Sizing::Observed;
  if (!fifo.requestedDepth)
    context.diagnostics.report(describeUnproved(fifo, reason));
  else if (!givenDepths)
    givenDepths = describeUnproved(fifo, reason);
  else
    givenDepths->notes.emplace_back(fifo.location, fmt::format("so may '{}'", fifo.name));
}

void Guarantor::secure(llvm::ArrayRef<unsigned> links) {
  std::vector<Channel *> channels;
  for (const unsigned link : links)
    channels.push_back(traffic.links[link].channel);
  const auto isSettled = [](const Channel *fifo) {
    return fifo->handsOver || (fifo->safeDepth && fifo->depth >= fifo->safeDepth);
  };
  if (llvm::all_of(channels, isSettled))
    return;
  const std::optional<std::vector<uint64_t>> needs = proveDepths(kernel, channels);
  for (const auto [index, fifo] : llvm::enumerate(channels)) {
    const uint64_t depth = std::min(needs ? (*needs)[index] : TokenSimulation::unbounded,
                                    fifo->safeDepth.value_or(TokenSimulation::unbounded));
    if (fifo->handsOver || depth <= fifo->depth)
      continue;
    if (depth <= mostBitsFor(*fifo) / fifo->element.width)
      deepen(traffic.links[links[index]], depth);
    else if (!context.infer && !fifo->requestedDepth)
      leaveUnproved(*fifo, "the default depth can deadlock");
    else if (fifo->isStatic)
      leaveUnproved(*fifo, "words may build up in it from call to call");
    else
      leaveUnproved(*fifo, needs ? "its need grows with an argument or with the data"
                                 : "its rates are too irregular to prove");
  }
}

void Guarantor::warnOfGivenDepths() {
  if (givenDepths)
    context.diagnostics.report(std::move(*givenDepths));
}

} // namespace

void warnOfRaise(const Channel &fifo, uint64_t depth, std::string_view verb, PassContext &context) {
  context.diagnostics.report(warning(
      "fifo-depth-raised", fifo.location,
      fmt::format("stream '{}' {} deadlock at the given depth of {}, and now holds {} words",
                  fifo.name, verb, fifo.depth, depth)));
}

void warnIfWhole(const Traffic::Link &link, uint64_t words, PassContext &context) {
  const Channel &fifo = *link.channel;
  if (!isWhole(fifo, words) || !link.reader.op)
    return;
  context.diagnostics.report(
      warning("whole-frame-buffer", link.reader.op->location,
              fmt::format("all of '{}' is buffered ({} bits), because this read may wait for "
                          "something that comes only after its last word",
                          fifo.name, bitsOf(fifo)))
          .note(link.writer.op->location, "written here"));
}

void preventDeadlock(const Kernel &kernel, const Traffic &traffic,
                     llvm::ArrayRef<std::vector<unsigned>> groups, PassContext &context) {
  if (!groups.empty())
    findSafeDepths(kernel);
  Guarantor guarantor(kernel, context, traffic);
  for (const std::vector<unsigned> &links : groups)
    guarantor.secure(links);
  guarantor.warnOfGivenDepths();
  handleLeftovers(kernel, traffic, context);
}

} // namespace weir::dataflow
