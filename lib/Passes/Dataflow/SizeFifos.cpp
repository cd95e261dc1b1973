#include "weir/Analysis/Rates.h"
#include "weir/Passes/Dataflow.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

namespace weir {
namespace {

using Depths = std::vector<uint64_t>;
using Sizing = Channel::Sizing;

/// Once this is spent, the search keeps the depths that it has proved so far.
constexpr int64_t maxEffort = 200'000'000;
/// Depth is not spent to save less than one cycle in this many.
constexpr uint64_t tolerance = 256;
/// Where data decide the rates, a FIFO is made to hold all its words if they are this few bits.
constexpr uint64_t maxCautiousBits = 1 << 16;
constexpr size_t mostModes = 64;
constexpr uint64_t defaultDepth = 2;
/// A FIFO that holds all its words is not worth a warning up to this size.
constexpr uint64_t smallFifoBits = 8192;

bool isBalanced(const Traffic::Link &link) { return link.writer.words == link.reader.words; }

/// Counts that are only known at run time should not fail to divide into groups.
std::pair<Traffic, uint64_t> traceWithFittingSample(const Kernel &kernel) {
  const uint64_t first = largestTripHint(kernel).value_or(64);
  Traffic traffic = traceTraffic(kernel, first);
  if (traffic.certainty != Certainty::Fixed && !llvm::all_of(traffic.links, isBalanced)) {
    const uint64_t second = llvm::alignTo(first, 120);
    if (Traffic other = traceTraffic(kernel, second); llvm::all_of(other.links, isBalanced))
      return {std::move(other), second};
  }
  return {std::move(traffic), first};
}

/// The most words that each channel can be given in a call, where trip counts bound that.
llvm::DenseMap<const Channel *, uint64_t> boundWords(const Kernel &kernel) {
  llvm::DenseMap<const Channel *, uint64_t> bounds;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (!op.is(Opcode::Write))
      return;
    uint64_t times = 1;
    for (const Loop *loop : nest)
      times = llvm::SaturatingMultiply(times, loop->info->knownTrips.value_or(UINT64_MAX));
    bounds[op.channel] = llvm::SaturatingAdd(bounds[op.channel], times);
  });
  return bounds;
}

class Sizer {
public:
  Sizer(Kernel &target, PassContext &passContext, Traffic traced, uint64_t sampled)
      : kernel(target), context(passContext), traffic(std::move(traced)), sample(sampled),
        rings(findReconvergence(traffic)) {}

  void run();

private:
  Channel &channel(size_t link) const { return *traffic.links[link].channel; }
  void checkTotals() const;
  void chooseBounds();
  bool release();
  bool search();
  bool tryDepths(const Depths &trial);
  void shrink(size_t link);
  bool solve();
  void serve(const Mode &mode);
  void serveOtherModes();
  void commit(bool isSearched);
  void checkLongerRun();
  void warnUnproved(size_t link, std::string_view reason);
  void warnIfWhole(size_t link);

  Kernel &kernel;
  PassContext &context;
  Traffic traffic;
  uint64_t sample = 0;
  std::vector<std::optional<Certainty>> rings;
  int64_t effort = maxEffort;
  uint64_t deadline = TokenSimulation::unbounded;
  /// The best that is known to work, and the least that is allowed.
  Depths depths;
  Depths floors;
  /// The links that no run has used yet.
  llvm::SmallSetVector<size_t, 8> unseen;
};

void Sizer::checkTotals() const {
  for (const Traffic::Link &link : traffic.links)
    if (link.certainty() == Certainty::Fixed && !isBalanced(link))
      refuseUnequalTotals(*link.channel, link.writer.op, link.writer.words, link.reader.op,
                          link.reader.words);
}

void Sizer::chooseBounds() {
  for (const Traffic::Link &link : traffic.links) {
    Channel &fifo = *link.channel;
    const bool isGiven = fifo.sizing == Sizing::Proved || fifo.requestedDepth || !context.infer;
    if (fifo.sizing != Sizing::Proved)
      fifo.depth = std::max<uint64_t>(fifo.requestedDepth.value_or(defaultDepth), 1);
    floors.push_back(isGiven || link.certainty() == Certainty::Data ? fifo.depth : 1);
    depths.push_back(isGiven ? fifo.depth : TokenSimulation::unbounded);
    if (!isBalanced(link))
      floors.back() = depths.back() = TokenSimulation::ignored;
  }
}

/// Lifts the user's depths that must deadlock. False if no depths could be shown to work.
bool Sizer::release() {
  while (true) {
    const TokenSimulation run = simulateTokens(traffic, depths, {.isSerial = true}, effort);
    if (run.outcome != TokenSimulation::Outcome::Deadlock)
      return run.finished();
    const auto full = llvm::find_if(run.blocked, [&](const Traffic::Transfer &transfer) {
      return transfer.isWrite && channel(transfer.channel).sizing != Sizing::Proved;
    });
    const Traffic::Link &link =
        traffic.links[full != run.blocked.end() ? full->channel : run.blocked[0].channel];
    if (full == run.blocked.end() && traffic.certainty == Certainty::Fixed)
      fail(error("deadlock", link.reader.op->location,
                 fmt::format("this read of '{}' waits for a word that can only be written later",
                             link.channel->name))
               .note(link.writer.op->location, "written here")
               .help("write the first words before they are needed"));
    if (full == run.blocked.end())
      return false;
    if (!context.infer && !link.channel->requestedDepth) {
      warnUnproved(full->channel, "the default depth deadlocks");
      return false;
    }
    depths[full->channel] = TokenSimulation::unbounded;
  }
}

/// Adopts `trial`, less what it leaves unused, if it is fast enough and cannot deadlock.
bool Sizer::tryDepths(const Depths &trial) {
  const TokenSimulation timed = simulateTokens(traffic, trial, {.deadline = deadline}, effort);
  if (!timed.finished())
    return false;
  Depths tight = trial;
  for (size_t link = 0; link < tight.size(); ++link)
    tight[link] = std::min(trial[link], std::max(timed.peaks[link], floors[link]));
  const bool hasRing = llvm::any_of(rings, [](const auto &ring) { return ring.has_value(); });
  auto adopt = [&](const Depths &candidate) {
    const bool isSafe =
        !hasRing || simulateTokens(traffic, candidate, {.isSerial = true}, effort).finished();
    if (isSafe)
      depths = candidate;
    return isSafe;
  };
  return adopt(tight) || (tight != trial && adopt(trial));
}

/// Most FIFOs need next to nothing or all that they have, so the ends are tried before bisecting.
void Sizer::shrink(size_t link) {
  uint64_t low = floors[link];
  for (unsigned round = 0; low < depths[link] && effort > 0; ++round) {
    Depths trial = depths;
    trial[link] = round == 0 ? depths[link] - 1 : round < 3 ? low : (low + depths[link]) / 2;
    if (!tryDepths(trial))
      low = trial[link] + 1;
  }
}

bool Sizer::search() {
  const TokenSimulation ideal = simulateTokens(traffic, depths, {}, effort);
  if (!ideal.finished())
    return false;
  deadline = ideal.cycles + (ideal.cycles / tolerance);

  for (size_t link = 0; link < depths.size(); ++link)
    depths[link] = std::min(depths[link], std::max(traffic.links[link].writer.words, floors[link]));
  for (uint64_t cap = defaultDepth;; cap *= 4) {
    Depths trial = depths;
    for (size_t link = 0; link < trial.size(); ++link)
      trial[link] = std::min(trial[link], std::max(cap, floors[link]));
    const bool isLast = trial == depths;
    if (tryDepths(trial) || isLast)
      break;
    if (effort <= 0)
      return false;
  }

  std::vector<size_t> order(depths.size());
  std::iota(order.begin(), order.end(), 0);
  auto bitsOf = [&](size_t link) { return Wide{depths[link]} * channel(link).element.width; };
  llvm::stable_sort(order, [&](size_t a, size_t b) { return bitsOf(a) > bitsOf(b); });
  for (const size_t link : order)
    shrink(link);
  return true;
}

void Sizer::warnUnproved(size_t link, std::string_view reason) {
  const Channel &fifo = channel(link);
  context.diagnostics.report(
      warning("fifo-depth-unproved", fifo.location,
              fmt::format("stream '{}' may need more than its depth of {}: {}", fifo.name,
                          fifo.depth, reason))
          .help(fmt::format("bound the sizes with 'assert', or give a depth with '#pragma HLS "
                            "stream variable={} depth=N'; 'weir verify' shows how full it gets",
                            fifo.name)));
}

void Sizer::warnIfWhole(size_t link) {
  const Channel &fifo = channel(link);
  const Traffic::Link &ends = traffic.links[link];
  const uint64_t bits = llvm::SaturatingMultiply<uint64_t>(fifo.depth, fifo.element.width);
  if (fifo.requestedDepth || bits <= smallFifoBits ||
      fifo.depth < ends.writer.words - (ends.writer.words / 10))
    return;
  context.diagnostics.report(
      warning(
          "whole-frame-buffer", ends.reader.op->location,
          fmt::format("all of '{}' is buffered ({} bits), because this read waits for something "
                      "that comes only after its last word",
                      fifo.name, bits))
          .note(ends.writer.op->location, "written here"));
}

void Sizer::commit(bool isSearched) {
  const auto bounds = boundWords(kernel);
  for (size_t link = 0; link < traffic.links.size(); ++link) {
    Channel &fifo = channel(link);
    if (fifo.sizing == Sizing::Proved)
      continue;
    const bool isKnown = isSearched && depths[link] != TokenSimulation::ignored;
    const Certainty certainty =
        isKnown ? rings[link].value_or(traffic.links[link].certainty()) : Certainty::Data;
    if (isKnown && fifo.requestedDepth && depths[link] > fifo.depth)
      context.diagnostics.report(warning(
          "fifo-depth-raised", fifo.location,
          fmt::format("stream '{}' would deadlock at the given depth of {}, and now holds {} words",
                      fifo.name, fifo.depth, depths[link])));
    fifo.depth = isKnown ? depths[link] : fifo.depth;
    if (isKnown && fifo.depth > defaultDepth)
      warnIfWhole(link);
    fifo.sizing = certainty == Certainty::Fixed ? Sizing::Proved
                  : isKnown                     ? Sizing::Observed
                                                : Sizing::Default;
    if (fifo.requestedDepth == fifo.depth) {
      fifo.sizing = Sizing::Requested;
    } else if (!context.infer) {
      fifo.sizing = Sizing::Default;
    } else if (rings[link] && certainty == Certainty::Data) {
      const uint64_t bound = bounds.lookup(&fifo);
      if (bound <= maxCautiousBits / fifo.element.width) {
        fifo.depth = std::max(fifo.depth, bound);
        fifo.sizing = Sizing::Proved;
      } else {
        warnUnproved(link, isSearched && rings[link] == Certainty::Data
                               ? "it lies on one of several paths between two tasks, whose rates "
                                 "depend on data"
                               : "the rates could not be worked out");
      }
    }
    context.budget.checkBytes(static_cast<double>(fifo.depth) * fifo.element.width / 8,
                              fifo.location, fmt::format("the FIFO of stream '{}'", fifo.name),
                              "let its reader start before its writer has finished");
  }
}

/// A depth that must grow with an argument cannot be right for all its values.
void Sizer::checkLongerRun() {
  if (!llvm::is_contained(rings, Certainty::Arguments))
    return;
  const Traffic longer = traceTraffic(kernel, 2 * sample);
  Depths actual;
  for (const Traffic::Link &link : longer.links)
    actual.push_back(isBalanced(link) ? link.channel->depth : TokenSimulation::ignored);
  effort = maxEffort;
  const TokenSimulation run = simulateTokens(longer, actual, {.isSerial = true}, effort);
  for (const Traffic::Transfer &transfer : run.blocked)
    if (run.outcome == TokenSimulation::Outcome::Deadlock && transfer.isWrite &&
        channel(transfer.channel).depth > defaultDepth &&
        channel(transfer.channel).sizing == Sizing::Observed)
      warnUnproved(transfer.channel,
                   fmt::format("the need grows with an argument, which was taken as {}", sample));
}

bool Sizer::solve() {
  chooseBounds();
  return traffic.isComplete && release() && search();
}

void Sizer::serve(const Mode &mode) {
  Sizer other(kernel, context, traceTraffic(kernel, sample, mode), sample);
  for (const auto [link, depth] : llvm::zip(other.traffic.links, depths))
    if (depth != TokenSimulation::ignored && !isBalanced(link))
      return;
  // Depths that already serve are kept, unless they were never tried.
  const auto isNew = [&](size_t link) { return other.traffic.links[link].writer.words != 0; };
  if (!other.traffic.isComplete ||
      (llvm::none_of(unseen, isNew) &&
       simulateTokens(other.traffic, depths, {.isSerial = true}, other.effort).finished()) ||
      !other.solve())
    return;
  unseen.remove_if(isNew);
  for (auto [depth, needed] : llvm::zip(depths, other.depths))
    depth = depth == TokenSimulation::ignored ? depth : std::max(depth, needed);
}

/// Arguments may choose between regions or paths, of which one run sees only some.
void Sizer::serveOtherModes() {
  for (const auto [index, link] : llvm::enumerate(traffic.links))
    if (link.writer.words == 0 && link.certainty() != Certainty::Fixed)
      unseen.insert(index);
  if (context.infer && llvm::is_contained(rings, Certainty::Arguments)) {
    const std::vector<Mode> modes = findModes(kernel);
    for (const Mode &mode : llvm::ArrayRef(modes).take_front(mostModes))
      serve(mode);
  }
  for (const auto [index, link] : llvm::enumerate(traffic.links))
    if (context.infer && rings[index] && unseen.contains(index) && link.writer.op)
      if (const auto mode = findModeThatReaches(kernel, sample, *link.writer.op))
        serve(*mode);
  for (const size_t link : unseen)
    depths[link] = TokenSimulation::ignored;
}

void Sizer::run() {
  if (traffic.isComplete)
    checkTotals();
  const bool isSearched = solve();
  if (isSearched)
    serveOtherModes();
  commit(isSearched);
  if (isSearched)
    checkLongerRun();
}

} // namespace

void sizeFifos(Kernel &kernel, PassContext &context) {
  if (llvm::all_of(usedChannels(kernel.body->top), std::mem_fn(&Channel::port)))
    return;
  auto [traffic, sample] = traceWithFittingSample(kernel);
  Sizer(kernel, context, std::move(traffic), sample).run();
}

} // namespace weir
