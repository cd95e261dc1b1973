#include "weir/Analysis/Rates.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using Item = Traffic::Item;

/// A place in a sequence.
struct Frame {
  unsigned sequence = 0;
  size_t index = 0;
  /// Repetitions of the item that have not ended.
  uint64_t left = 0;
  /// Tells this visit of the item from others.
  uint64_t visit = 0;
};

struct Iteration {
  unsigned step = 0;
  unsigned cycle = 0;
  /// The first of its transfers that is still to come.
  unsigned transfer = 0;

  bool operator==(const Iteration &) const = default;
};

struct Process {
  llvm::SmallVector<Frame, 4> frames;
  /// Oldest first.
  llvm::SmallVector<Iteration, 8> pipeline;
  bool hasStarted = false;
  bool hasForked = false;
};

/// What happened to a FIFO since some moment.
struct Activity {
  uint64_t least = TokenSimulation::unbounded;
  uint64_t most = 0;
  bool hasBlocked = false;

  void include(const Activity &other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    hasBlocked |= other.hasBlocked;
  }
};

/// Brent's search for a state that recurs. The first watcher looks at every cycle; each further one
/// looks where the one before has just skipped, and so finds rows, then frames.
struct Watcher {
  std::vector<Process> processes;
  std::vector<uint64_t> levels;
  uint64_t cycle = 0;
  std::vector<Activity> activity;
  uint64_t looks = 0;
  uint64_t patience = 0;
};

class Simulator {
public:
  Simulator(const Traffic &input, llvm::ArrayRef<uint64_t> fifoDepths,
            TokenSimulation::Options choices, int64_t &budget)
      : traffic(input), depths(fifoDepths), options(choices), effort(budget),
        processes(input.processes.size()), levels(depths.size()), watchers(1) {
    result.peaks.resize(depths.size(), 1);
    watchers.front().activity.resize(depths.size());
  }

  TokenSimulation run();

private:
  const Item &itemOf(const Frame &frame) const {
    return traffic.sequences[frame.sequence][frame.index];
  }
  void enter(Process &process, unsigned sequence);
  void finishItem(Process &process);
  bool begin(Process &process, const Item &item);
  void advance(unsigned id);
  bool isBlocked(const Iteration &iteration);
  void tick(Process &process);
  void watch();
  bool look(Watcher &watcher);
  uint64_t periodsLeft(const Watcher &watcher) const;
  void skip(Watcher &watcher, uint64_t periods);

  const Traffic &traffic;
  llvm::ArrayRef<uint64_t> depths;
  TokenSimulation::Options options;
  int64_t &effort;
  TokenSimulation result;
  std::vector<Process> processes;
  std::vector<uint64_t> levels;
  std::vector<Traffic::Transfer> moves;
  std::vector<Watcher> watchers;
  uint64_t visits = 0;
  bool hasProgressed = false;
};

void Simulator::enter(Process &process, unsigned sequence) {
  if (!traffic.sequences[sequence].empty())
    process.frames.push_back({sequence, 0, traffic.sequences[sequence][0].count, ++visits});
}

void Simulator::finishItem(Process &process) {
  hasProgressed = true;
  while (!process.frames.empty() && --process.frames.back().left == 0) {
    Frame &frame = process.frames.back();
    if (++frame.index < traffic.sequences[frame.sequence].size()) {
      frame.left = itemOf(frame).count;
      frame.visit = ++visits;
      return;
    }
    process.frames.pop_back();
  }
}

/// Whether the process can go on to another item in this cycle.
bool Simulator::begin(Process &process, const Item &item) {
  switch (item.kind) {
  case Item::Kind::Sequence:
    enter(process, item.id);
    return true;
  case Item::Kind::Step:
    if (!process.pipeline.empty() &&
        (options.isSerial || process.pipeline.back().cycle < traffic.steps[item.id].ii))
      return false;
    // Once it is not the youngest, an iteration matters only for its transfers.
    if (!process.pipeline.empty() && traffic.steps[process.pipeline.back().step].transfers.empty())
      process.pipeline.pop_back();
    process.pipeline.push_back({item.id});
    break;
  case Item::Kind::Drain:
    if (!process.pipeline.empty())
      return false;
    break;
  case Item::Kind::Fork:
    if (!std::exchange(process.hasForked, true))
      for (const auto &[child, sequence] : traffic.forks[item.id]) {
        processes[child].hasStarted = false;
        enter(processes[child], sequence);
        hasProgressed = true;
      }
    for (const auto &[child, sequence] : traffic.forks[item.id])
      if (!processes[child].frames.empty())
        return false;
    process.hasForked = false;
  }
  finishItem(process);
  return true;
}

void Simulator::advance(unsigned id) {
  Process &process = processes[id];
  process.hasStarted =
      process.hasStarted || llvm::all_of(traffic.processes[id].after, [&](unsigned earlier) {
        return processes[earlier].frames.empty();
      });
  while (process.hasStarted && !process.frames.empty() && --effort > 0 &&
         begin(process, itemOf(process.frames.back())))
    continue;
}

bool Simulator::isBlocked(const Iteration &iteration) {
  bool waits = false;
  for (const Traffic::Transfer &transfer :
       llvm::drop_begin(traffic.steps[iteration.step].transfers, iteration.transfer)) {
    if (transfer.cycle != iteration.cycle)
      break;
    const uint64_t depth = depths[transfer.channel];
    if (depth != TokenSimulation::ignored &&
        levels[transfer.channel] == (transfer.isWrite ? depth : 0)) {
      watchers.front().activity[transfer.channel].hasBlocked = true;
      result.blocked.push_back(transfer);
      waits = true;
    }
  }
  return waits;
}

/// A stage that waits holds all before it, and those after it go on.
void Simulator::tick(Process &process) {
  effort -= static_cast<int64_t>(process.pipeline.size()) + 2;
  for (Iteration &iteration : process.pipeline) {
    if (isBlocked(iteration))
      break;
    hasProgressed = true;
    const Traffic::Step &step = traffic.steps[iteration.step];
    auto hasMore = [&] { return iteration.transfer < step.transfers.size(); };
    while (hasMore() && step.transfers[iteration.transfer].cycle == iteration.cycle)
      moves.push_back(step.transfers[iteration.transfer++]);
    ++iteration.cycle;
    if (hasMore() && options.isSerial)
      iteration.cycle = step.transfers[iteration.transfer].cycle;
    else if (!hasMore() && (options.isSerial || &iteration != &process.pipeline.back()))
      iteration.cycle = std::max(step.depth, step.ii);
  }
  llvm::erase_if(process.pipeline, [&](const Iteration &iteration) {
    const Traffic::Step &step = traffic.steps[iteration.step];
    return iteration.cycle >= std::max(step.depth, step.ii);
  });
}

/// How often the time since the watcher's snapshot is sure to repeat.
uint64_t Simulator::periodsLeft(const Watcher &watcher) const {
  uint64_t periods = TokenSimulation::unbounded;
  for (const auto &[now, then] : llvm::zip(processes, watcher.processes)) {
    if (now.pipeline != then.pipeline || now.frames.size() != then.frames.size() ||
        now.hasStarted != then.hasStarted || now.hasForked != then.hasForked)
      return 0;
    for (const auto &[frame, before] : llvm::zip(now.frames, then.frames)) {
      if (frame.sequence != before.sequence || frame.index != before.index ||
          (frame.left != before.left && frame.visit != before.visit))
        return 0;
      if (frame.left != before.left)
        periods = std::min(periods, (frame.left - 1) / (before.left - frame.left));
    }
  }
  // A FIFO may fill or empty steadily, so long as that holds nobody up.
  for (size_t link = 0; link < levels.size(); ++link) {
    const Activity &activity = watcher.activity[link];
    const uint64_t now = levels[link];
    const uint64_t then = watcher.levels[link];
    if (now == then)
      continue;
    const uint64_t room = now > then ? depths[link] - activity.most : activity.least;
    if (activity.hasBlocked || room == 0)
      return 0;
    periods = std::min(periods, (room - 1) / (now > then ? now - then : then - now));
  }
  return periods == TokenSimulation::unbounded ? 0 : periods;
}

void Simulator::skip(Watcher &watcher, uint64_t periods) {
  for (auto [now, then] : llvm::zip(processes, watcher.processes))
    for (auto [frame, before] : llvm::zip(now.frames, then.frames))
      frame.left -= periods * (before.left - frame.left);
  for (size_t link = 0; link < levels.size(); ++link) {
    const bool fills = levels[link] > watcher.levels[link];
    const uint64_t change = periods * (levels[link] - watcher.levels[link]);
    Activity &activity = watcher.activity[link];
    levels[link] += change;
    (fills ? activity.most : activity.least) += change;
    if (fills)
      result.peaks[link] = std::max(result.peaks[link], activity.most + 1);
  }
  result.cycles += periods * (result.cycles - watcher.cycle);
}

/// Whether it skipped.
bool Simulator::look(Watcher &watcher) {
  if (const uint64_t periods = watcher.patience == 0 ? 0 : periodsLeft(watcher)) {
    skip(watcher, periods);
    watcher.patience = 0;
    return true;
  }
  if (++watcher.looks >= watcher.patience) {
    if (&watcher != &watchers.back())
      for (auto [outer, inner] : llvm::zip((&watcher + 1)->activity, watcher.activity))
        outer.include(inner);
    for (auto [activity, level] : llvm::zip(watcher.activity, levels))
      activity = {level, level};
    watcher.processes = processes;
    watcher.levels = levels;
    watcher.cycle = result.cycles;
    watcher.looks = 0;
    watcher.patience = std::max<uint64_t>(2 * watcher.patience, 1);
    effort -= static_cast<int64_t>(4 * processes.size());
  }
  return false;
}

void Simulator::watch() {
  for (size_t i = 0; look(watchers[i]); ++i) {
    if (i + 1 == watchers.size())
      watchers.emplace_back().activity.resize(levels.size());
    for (auto [outer, inner, level] :
         llvm::zip(watchers[i + 1].activity, watchers[i].activity, levels)) {
      outer.include(inner);
      inner = {level, level};
    }
  }
}

TokenSimulation Simulator::run() {
  using Outcome = TokenSimulation::Outcome;
  enter(processes.front(), traffic.sequences.size() - 1);
  while (result.finished()) {
    hasProgressed = false;
    result.blocked.clear();
    moves.clear();
    for (unsigned id = 0; id < processes.size(); ++id)
      advance(id);
    if (processes.front().frames.empty())
      break;
    for (Process &process : processes)
      tick(process);
    llvm::erase_if(
        moves, [&](const auto &move) { return depths[move.channel] == TokenSimulation::ignored; });
    for (const Traffic::Transfer &move : moves)
      if (move.isWrite)
        result.peaks[move.channel] = std::max(result.peaks[move.channel], ++levels[move.channel]);
    for (const Traffic::Transfer &move : moves)
      levels[move.channel] -= move.isWrite ? 0 : 1;
    for (const Traffic::Transfer &move : moves)
      watchers.front().activity[move.channel].include({levels[move.channel], levels[move.channel]});
    ++result.cycles;
    if (effort <= 0)
      result.outcome = Outcome::OutOfEffort;
    else if (!hasProgressed)
      result.outcome = Outcome::Deadlock;
    else if (result.cycles > options.deadline)
      result.outcome = Outcome::Late;
    else
      watch();
  }
  return std::move(result);
}

} // namespace

TokenSimulation simulateTokens(const Traffic &traffic, llvm::ArrayRef<uint64_t> depths,
                               TokenSimulation::Options options, int64_t &effort) {
  return Simulator(traffic, depths, options, effort).run();
}

} // namespace weir
