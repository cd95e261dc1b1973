// Tunes FIFO depths for throughput, on one run of the kernel's control. Where all rates are fixed
// that run is the only one, and so also proves that they cannot deadlock.

#include "Dataflow.h"
#include "weir/Analysis/Pacing.h"
#include "weir/Passes/Dataflow.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

namespace weir {
namespace {

using namespace dataflow;
using Depths = std::vector<uint64_t>;
using Sizing = Channel::Sizing;

/// Once this is spent, the search keeps the depths that it has proved so far.
constexpr int64_t maxEffort = 200'000'000;
/// The same where a timetable already gives depths that work.
constexpr int64_t effortBeyondTimetable = 20'000'000;
/// In a frame of the busiest link, times the tasks.
constexpr uint64_t mostTunedWords = 8192;
/// Depth is not spent to save less than one cycle in this many.
constexpr uint64_t tolerance = 256;
/// After so many FIFOs of one kind in a row have ended at one depth, the rest are tuned together.
constexpr unsigned enoughAlike = 16;
/// Far more than can be on their way at once, so that further ones only repeat the same states.
constexpr uint64_t mostFrames = 1 << 20;
constexpr uint64_t defaultDepth = 2;
/// Vitis' schedule may make each task on the longer of two paths a little later than weir's does.
constexpr uint64_t marginPerTask = 2;

bool isBalanced(const Traffic::Link &link) { return link.writer.words == link.reader.words; }

/// A size that a task divides into groups may leave a remainder, and so unequal totals. A multiple
/// of 120 seldom does.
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

uint64_t mostFramesOf(const Kernel &kernel, const Port &count) {
  uint64_t frames = mostFrames;
  for (const Op &op : kernel.body->ops)
    if (const Range range =
            op.is(Opcode::Input) && op.port == &count ? op.unsignedRange() : Range{})
      frames = static_cast<uint64_t>(std::clamp<Wide>(range->high, 1, frames));
  return frames;
}

class Sizer {
public:
  Sizer(Kernel &target, PassContext &passContext, Traffic traced, uint64_t sampled)
      : kernel(target), context(passContext), traffic(std::move(traced)), sample(sampled),
        reconvergent(findReconvergentPaths(traffic)) {}

  void run();

  /// Depths that hold for any number of frames.
  std::optional<Depths> paced;

private:
  Channel &channel(size_t link) const { return *traffic.links[link].channel; }
  void checkTotals() const;
  void chooseBounds();
  bool release();
  bool search();
  bool tryDepths(const Depths &trial);
  void shrink(llvm::ArrayRef<size_t> links);
  void shrinkAll();
  bool solve();
  void serve(const ArgumentValues &arguments);
  void serveIdleLinks();
  bool holdsForAllFrames() const;
  bool sizeForFrames();
  void commit(size_t link, bool isExact);

  Kernel &kernel;
  PassContext &context;
  Traffic traffic;
  uint64_t sample = 0;
  std::vector<Reconvergence> reconvergent;
  int64_t effort = maxEffort;
  uint64_t deadline = TokenSimulation::unbounded;
  uint64_t mostLost = TokenSimulation::unbounded;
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
  floors.clear();
  depths.clear();
  for (const Traffic::Link &link : traffic.links) {
    Channel &fifo = *link.channel;
    const bool isGiven = fifo.handsOver || fifo.requestedDepth || !context.infer;
    if (!fifo.handsOver)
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
      return transfer.isWrite && !channel(transfer.channel).handsOver;
    });
    const Traffic::Link &link =
        traffic.links[full != run.blocked.end() ? full->channel : run.blocked[0].channel];
    if (full == run.blocked.end() && traffic.certainty == Certainty::Fixed)
      fail(error("deadlock", link.reader.op->location,
                 fmt::format("this read of '{}' waits for a word that can only be written later",
                             link.channel->name))
               .note(link.writer.op->location, "written here")
               .help("write the first words before they are needed"));
    if (full == run.blocked.end() || (!context.infer && !link.channel->requestedDepth))
      return false;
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
  auto adopt = [&](const Depths &candidate) {
    const bool isSafe = reconvergent.empty() ||
                        simulateTokens(traffic, candidate, {.isSerial = true}, effort).finished();
    if (isSafe)
      depths = candidate;
    return isSafe;
  };
  return adopt(tight) || (tight != trial && adopt(trial));
}

/// Most FIFOs need next to nothing or all that they have, so the ends are tried before bisecting.
void Sizer::shrink(llvm::ArrayRef<size_t> links) {
  const auto deepest = [&] {
    return *llvm::max_element(llvm::map_range(links, [&](size_t link) { return depths[link]; }));
  };
  uint64_t low = floors[links.front()];
  for (unsigned round = 0; low < deepest() && effort > 0; ++round) {
    const uint64_t cap = round == 0 ? deepest() - 1 : round < 3 ? low : (low + deepest()) / 2;
    Depths trial = depths;
    for (const size_t link : links)
      trial[link] = std::min(trial[link], cap);
    if (!tryDepths(trial))
      low = cap + 1;
  }
}

/// Each trial simulates every task, so a grid of them cannot afford one for each FIFO.
void Sizer::shrinkAll() {
  std::vector<size_t> order(depths.size());
  std::iota(order.begin(), order.end(), 0);
  auto bitsOf = [&](size_t link) { return Wide{depths[link]} * channel(link).element.width; };
  llvm::stable_sort(order, [&](size_t a, size_t b) { return bitsOf(a) > bitsOf(b); });

  struct Kind {
    uint64_t lastDepth = 0;
    unsigned streak = 0;
    std::vector<size_t> rest;
  };
  std::map<std::tuple<std::string, uint64_t, uint64_t>, Kind> kinds;
  for (const size_t link : order) {
    if (depths[link] <= floors[link])
      continue;
    Kind &kind = kinds[{channel(link).location.str(), floors[link], depths[link]}];
    if (kind.streak == enoughAlike) {
      kind.rest.push_back(link);
      continue;
    }
    shrink(link);
    kind.streak = std::exchange(kind.lastDepth, depths[link]) == depths[link] ? kind.streak + 1 : 1;
  }
  for (const Kind &kind : llvm::make_second_range(kinds))
    if (!kind.rest.empty())
      shrink(kind.rest);
}

bool Sizer::search() {
  const TokenSimulation ideal = simulateTokens(traffic, depths, {}, effort);
  if (!ideal.finished())
    return false;
  deadline = ideal.cycles + std::min(ideal.cycles / tolerance, mostLost);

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
  shrinkAll();
  return true;
}

bool Sizer::solve() {
  chooseBounds();
  return traffic.isComplete && release() && search();
}

void Sizer::serve(const ArgumentValues &arguments) {
  Sizer other(kernel, context, traceTraffic(kernel, sample, arguments), sample);
  for (const auto [link, depth] : llvm::zip(other.traffic.links, depths))
    if (depth != TokenSimulation::ignored && !isBalanced(link))
      return;
  if (!other.solve())
    return;
  unseen.remove_if([&](size_t link) { return other.traffic.links[link].writer.words != 0; });
  for (auto [depth, needed] : llvm::zip(depths, other.depths))
    depth = depth == TokenSimulation::ignored ? depth : std::max(depth, needed);
}

/// The sample may leave a region idle, whose reconvergent paths would then be slow.
void Sizer::serveIdleLinks() {
  for (const auto [index, link] : llvm::enumerate(traffic.links))
    if (link.writer.words == 0 && link.certainty() != Certainty::Fixed)
      unseen.insert(index);
  for (const Reconvergence &paths : reconvergent)
    for (const unsigned link : paths.links)
      if (const Op *write = traffic.links[link].writer.op;
          context.infer && write && unseen.contains(link))
        if (const auto arguments = findArgumentsThatReach(kernel, sample, *write))
          serve(*arguments);
  for (const size_t link : unseen)
    depths[link] = TokenSimulation::ignored;
}

/// A call of fewer frames only leaves out the last words of each link, so its waits are among those
/// of the longest. Depths for that call hold for all.
bool Sizer::holdsForAllFrames() const {
  if (reconvergent.empty())
    return true;
  const Port *count = frameCountOf(kernel);
  const Traffic longest = traceTraffic(kernel, sample, {{count, mostFramesOf(kernel, *count)}});
  int64_t budget = effortBeyondTimetable;
  return longest.isComplete && llvm::all_of(longest.links, isBalanced) &&
         longest.links.front().writer.words >= traffic.links.front().writer.words &&
         simulateTokens(longest, depths, {.isSerial = true}, budget).finished();
}

bool Sizer::sizeForFrames() {
  if (!paced)
    return false;
  effort = effortBeyondTimetable;
  // A cycle in each frame could miss an interval that the tasks just meet.
  mostLost = sample / 4;
  if (sample == pacedFrames || !solve() || effort <= 0 || !holdsForAllFrames()) {
    chooseBounds();
    depths = *paced;
  }
  return true;
}

/// Only an exact run can overrule the user's depth.
void Sizer::commit(size_t link, bool isExact) {
  Channel &fifo = channel(link);
  if (fifo.handsOver)
    return;
  if (depths[link] != TokenSimulation::ignored && (isExact || !fifo.requestedDepth)) {
    if (fifo.requestedDepth && depths[link] > fifo.depth)
      warnOfRaise(fifo, depths[link], "would", context);
    fifo.depth = depths[link];
    if (fifo.depth > defaultDepth)
      warnIfWhole(traffic.links[link], traffic.links[link].writer.words, context);
  }
  fifo.sizing = fifo.requestedDepth == fifo.depth ? Sizing::Requested
                : context.infer                   ? Sizing::Proved
                                                  : Sizing::Default;
}

void Sizer::run() {
  if (traffic.isComplete)
    checkTotals();
  const bool isPeriodic = sizeForFrames();
  const bool isTuned = isPeriodic || solve();
  if (isTuned)
    serveIdleLinks();
  else
    llvm::fill(depths, TokenSimulation::ignored);

  std::vector<std::vector<unsigned>> unproved;
  std::vector<std::optional<Certainty>> certainties(depths.size());
  for (const Reconvergence &paths : reconvergent) {
    if (!isTuned || (paths.certainty != Certainty::Fixed && !isPeriodic))
      unproved.push_back(paths.links);
    for (const unsigned link : paths.links)
      certainties[link] = paths.certainty;
  }
  for (unsigned link = 0; link < depths.size(); ++link) {
    const Certainty own = traffic.links[link].certainty();
    commit(link, certainties[link].value_or(own) == Certainty::Fixed);
    // The next call cannot take the words that keep this one from ending.
    if (!certainties[link] && channel(link).isStatic && (!isTuned || own != Certainty::Fixed))
      unproved.push_back({link});
  }
  preventDeadlock(kernel, traffic, unproved, context);

  for (const Reconvergence &paths : reconvergent)
    for (const unsigned link : paths.links)
      if (paths.processes > 1 && channel(link).sizing != Sizing::Requested)
        channel(link).vitisMargin = marginPerTask * paths.processes;
  for (const Traffic::Link &link : traffic.links) {
    const Channel &fifo = *link.channel;
    context.budget.checkBytes(static_cast<double>(fifo.depth) * fifo.element.width / 8,
                              fifo.location, fmt::format("the FIFO of stream '{}'", fifo.name),
                              "let its reader start before its writer has finished");
  }
}

} // namespace

void sizeFifos(Kernel &kernel, PassContext &context) {
  if (llvm::all_of(usedChannels(kernel.body->top), std::mem_fn(&Channel::port)))
    return;
  std::optional<Depths> paced;
  if (const Port *count = frameCountOf(kernel);
      count != nullptr && context.infer && mostFramesOf(kernel, *count) >= pacedFrames &&
      llvm::none_of(usedChannels(kernel.body->top),
                    [](const Channel *fifo) { return fifo->requestedDepth.has_value(); })) {
    Traffic few = traceTraffic(kernel, pacedFrames, {{count, pacedFrames}});
    paced = paceDepths(few, traceTraffic(kernel, pacedFrames, {{count, pacedFrames - 1}}));
    // The timetable is only a few words too deep, which is not worth a long search.
    if (paced && llvm::any_of(few.links, [&](const Traffic::Link &link) {
          return link.writer.words * few.processes.size() > mostTunedWords * pacedFrames;
        })) {
      Sizer sizer(kernel, context, std::move(few), pacedFrames);
      sizer.paced = std::move(paced);
      return sizer.run();
    }
  }
  auto [traffic, sample] = traceWithFittingSample(kernel);
  Sizer sizer(kernel, context, std::move(traffic), sample);
  sizer.paced = std::move(paced);
  sizer.run();
}

} // namespace weir
