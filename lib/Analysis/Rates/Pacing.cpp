#include "weir/Analysis/Pacing.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir {
namespace {

using Item = Traffic::Item;
using Time = long double;

/// Absorbs the rounding of times, and is far less than a cycle.
constexpr Time slack = 1.0L / 256;

/// Measures sequences, and how far the words of one end of a link are from evenly spaced.
class Timetable {
public:
  /// The most that words come before and after their even places.
  struct Jitter {
    Time least = INFINITY;
    Time most = -INFINITY;
  };

  explicit Timetable(const Traffic &traced) : traffic(traced) {
    for (const Traffic::Step &step : traffic.steps)
      deepest = std::max(deepest, step.depth);
    for (const Traffic::Sequence &sequence : traffic.sequences) {
      Time total = 0;
      for (const Item &item : sequence)
        total += cyclesOf(item) * item.count;
      cycles.push_back(total);
    }
  }

  /// Of each sequence, if it never waits.
  std::vector<Time> cycles;

  /// Each cycle of the task is stretched to `stretch`, and words are due `spacing` apart. A serial
  /// task makes all transfers of an iteration at its start.
  Jitter jitterOf(unsigned sequence, unsigned link, bool isWrite, Time stretch, Time spacing,
                  bool isSerial) {
    question = {link, isWrite, stretch, spacing, isSerial};
    known.clear();
    return measure(sequence).jitter;
  }

private:
  struct Stretch {
    Jitter jitter;
    /// By how much later than their even places it leaves the words after it.
    Time drift = 0;

    void append(const Stretch &next, uint64_t count) {
      const Time last = next.drift * (count - 1);
      jitter.least = std::min(jitter.least, drift + next.jitter.least + std::min<Time>(last, 0));
      jitter.most = std::max(jitter.most, drift + next.jitter.most + std::max<Time>(last, 0));
      drift += next.drift * count;
    }
  };

  Time cyclesOf(const Item &item) const {
    return item.kind == Item::Kind::Sequence ? cycles[item.id]
           : item.kind == Item::Kind::Step   ? traffic.steps[item.id].ii
                                             : deepest;
  }

  Stretch measure(unsigned sequence) {
    if (const auto found = known.find(sequence); found != known.end())
      return found->second;
    Stretch whole;
    for (const Item &item : traffic.sequences[sequence])
      if (item.count != 0)
        whole.append(item.kind == Item::Kind::Sequence ? measure(item.id) : measure(item),
                     item.count);
    return known[sequence] = whole;
  }

  Stretch measure(const Item &item) const {
    Stretch own;
    if (item.kind == Item::Kind::Step)
      for (const Traffic::Transfer &transfer : traffic.steps[item.id].transfers)
        if (transfer.channel == question.link && transfer.isWrite == question.isWrite) {
          const Time at = static_cast<Time>(transfer.cycle) / (question.isSerial ? 2 * deepest : 1);
          own.append({{at, at}, -question.spacing}, 1);
        }
    own.drift += cyclesOf(item) * question.stretch;
    return own;
  }

  const Traffic &traffic;
  unsigned deepest = 1;
  struct {
    unsigned link = 0;
    bool isWrite = false;
    Time stretch = 1;
    Time spacing = 1;
    bool isSerial = false;
  } question;
  std::map<unsigned, Stretch> known;
};

bool isOneForwardRegion(const Traffic &traffic) {
  const auto forks = [](const Item &item) { return item.kind == Item::Kind::Fork; };
  return traffic.isComplete && traffic.forks.size() == 1 &&
         llvm::all_of(llvm::drop_end(traffic.sequences),
                      [&](const auto &each) { return llvm::none_of(each, forks); }) &&
         llvm::count_if(traffic.sequences.back(), forks) == 1 &&
         llvm::find_if(traffic.sequences.back(), forks)->count == 1 &&
         llvm::all_of(traffic.processes, [](const auto &each) { return each.after.empty(); }) &&
         llvm::all_of(traffic.links, [](const Traffic::Link &link) {
           return link.writer.process != 0 && link.writer.process < link.reader.process &&
                  link.writer.words == link.reader.words && link.writer.words != 0;
         });
}

} // namespace

const Port *frameCountOf(const Kernel &kernel) {
  const auto found = std::ranges::find(kernel.ports, kernel.frameCount, &Port::name);
  return kernel.frameCount.empty() || found == kernel.ports.end() ? nullptr : &*found;
}

std::optional<std::vector<uint64_t>> paceDepths(const Traffic &traffic, const Traffic &fewer) {
  if (!isOneForwardRegion(traffic) || !isOneForwardRegion(fewer))
    return std::nullopt;
  Timetable timetable(traffic);
  std::vector<unsigned> sequences(traffic.processes.size());
  // The difference leaves out what a task does only before its first frame or after its last.
  std::vector<Time> cycles(traffic.processes.size());
  const Timetable shorter(fewer);
  Time interval = 1;
  for (const auto &[own, other] : llvm::zip(traffic.forks.front(), fewer.forks.front())) {
    const auto [process, sequence] = own;
    sequences[process] = sequence;
    cycles[process] = std::max<Time>(timetable.cycles[sequence] - shorter.cycles[other.second], 1);
    interval = std::max(interval, cycles[process]);
  }

  std::vector<uint64_t> depths(traffic.links.size(), 1);
  // The first timetable gives the throughput, and the second is the worst that stalls can do.
  for (const bool isSerial : {false, true}) {
    const Time handover = isSerial ? 2 * slack : 1;
    std::vector<Time> starts(traffic.processes.size());
    for (unsigned process = 1; process < starts.size(); ++process) {
      std::vector<std::tuple<unsigned, Time, Time>> waits;
      for (const auto [index, link] : llvm::enumerate(traffic.links)) {
        if (link.reader.process != process)
          continue;
        const Time spacing = interval * pacedFrames / link.writer.words;
        const auto jitterOf = [&](unsigned owner, bool isWrite) {
          return timetable.jitterOf(sequences[owner], index, isWrite, interval / cycles[owner],
                                    spacing, isSerial);
        };
        const auto written = jitterOf(link.writer.process, true);
        const auto read = jitterOf(process, false);
        const Time source = starts[link.writer.process];
        const Time ready = source + written.most + handover - read.least;
        starts[process] = waits.empty() ? ready : std::max(starts[process], ready);
        waits.emplace_back(index, read.most + handover - source - written.least, spacing);
      }
      for (const auto &[link, wait, spacing] : waits)
        depths[link] =
            std::max(depths[link],
                     static_cast<uint64_t>(std::ceil((starts[process] + wait - slack) / spacing)));
    }
  }
  return depths;
}

} // namespace weir
