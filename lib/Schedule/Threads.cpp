#include "Threads.h"

#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

namespace weir::schedule {
namespace {

constexpr uint64_t typicalTrips = 64;
constexpr double lutsPerBlock = 100;
/// Of an AND-OR multiplexer, for each bit of each input.
constexpr double lutsPerChoice = 0.5;
/// Stands for the control and interfaces, which are no operations.
constexpr double leastArea = 100;
/// The share of the cycles that any saving is worth.
constexpr double negligibleLoss = 0.02;

bool isBarrier(const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); }

/// A loop whose count varies below a small bound, as in a triangular nest, runs half of it.
uint64_t guessTrips(const Loop &loop) {
  uint64_t trips = typicalTrips;
  for (const Carried &counter : loop.carried)
    if (const Range range = counter.variable->unsignedRange();
        range && counter.next->is(Opcode::Add) && counter.next->operands[0] == counter.variable &&
        counter.next->operands[1]->asConstant() == 1)
      trips = std::min<Wide>(trips, (range->high - range->low + 2) / 2);
  return trips;
}

double tripsOf(const Loop &loop) {
  const LoopInfo &info = *loop.info;
  const std::optional<uint64_t> known = loop.count() ? loop.constantTrips() : info.knownTrips;
  const uint64_t trips = known.value_or(info.maxTripsHint.value_or(guessTrips(loop)));
  return std::max(static_cast<double>(trips), 1.0);
}

class ThreadFinder {
public:
  explicit ThreadFinder(const Schedule &table) : schedule(table) {}

  /// Returns its cycles.
  double addThread(const Region &body, double runs) {
    const llvm::SaveAndRestore outer(path, {});
    Thread &thread = threads.emplace_back();
    addRegion(body, runs, thread);
    return thread.cycles;
  }

  std::deque<Thread> threads;

private:
  void add(Segment segment, Thread &thread) const {
    segment.path = path;
    thread.segments.push_back(segment);
    thread.cycles += segment.cycles();
  }

  void addLoop(const Loop &loop, double runs, Thread &thread) {
    if (!loop.isInnermost())
      return addRegion(loop.body, runs * tripsOf(loop), thread);
    const Schedule::Pipeline &built = schedule[*loop.info];
    const bool isPipelined = !loop.info->pipelineOff;
    add({loop.body, &loop, isPipelined, runs, tripsOf(loop), isPipelined ? built.ii : 0,
         built.depth},
        thread);
  }

  void addRegion(llvm::ArrayRef<Op *> rest, double runs, Thread &thread) {
    for (unsigned group = 0;;) {
      const llvm::ArrayRef<Op *> run = rest.take_until(isBarrier);
      add({.ops = run, .runs = runs, .length = schedule.lengthOf(run)}, thread);
      if (run.size() == rest.size())
        return;
      const Op &barrier = *rest[run.size()];
      rest = rest.drop_front(run.size() + 1);
      double slowest = 0;
      for (const Task *task : barrier.tasks)
        slowest = std::max(slowest, addThread(task->body, runs));
      thread.cycles += slowest + runs;
      group += startsWithPrevious(&barrier) ? 0 : 1;
      path.emplace_back(group, barrier.loop);
      if (barrier.is(Opcode::Loop))
        addLoop(*barrier.loop, runs, thread);
      path.pop_back();
    }
  }

  const Schedule &schedule;
  decltype(Segment::path) path;
};

double bitsOf(const Op *value) { return significanceOf(*value).bits; }

double areaOfOne(const Op &op, const Technology &technology) {
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
    return op.width();
  case Opcode::Mul:
  case Opcode::DotProduct:
    if (const unsigned blocks = dspBlocksOf(op, technology))
      return blocks * lutsPerBlock;
    return bitsOf(op.operands[0]) * bitsOf(op.operands[1]);
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    return op.operands[1]->isStatic ? 0 : op.width() * std::log2(op.width()) / 2;
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Select:
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return op.operands[1]->width() * lutsPerChoice;
  default:
    return 0;
  }
}

} // namespace

bool Segment::mayRunWith(const Segment &other) const {
  const auto [own, theirs] = std::ranges::mismatch(path, other.path);
  return this == &other ||
         (own != path.end() && theirs != other.path.end() && own->first == theirs->first);
}

unsigned requestedII(const Kernel &kernel, const Segment &segment) {
  const std::optional<unsigned> asked =
      segment.loop ? segment.loop->info->requestedII : kernel.requestedII;
  return segment.isPipelined ? std::max(asked.value_or(1), 1U) : 1;
}

std::vector<Thread> threadsOf(const Kernel &kernel) {
  const Schedule &schedule = kernel.schedule();
  const Region &top = kernel.body->top;
  if (kernel.pipelinePragma != nullptr && llvm::none_of(top, isBarrier)) {
    const Segment calls{
        top, nullptr, true, 1, typicalTrips, schedule.callII, schedule.lengthOf(top)};
    return {{{calls}, calls.cycles()}};
  }
  ThreadFinder finder(schedule);
  finder.addThread(top, 1);
  return {std::move_iterator(finder.threads.begin()), std::move_iterator(finder.threads.end())};
}

double areaOf(const Op &op, llvm::ArrayRef<Core> cores, const Technology &technology) {
  const Kernel *logic = op.core != 0 ? cores[op.core - 1].logic.get() : nullptr;
  return (logic ? areaOf(*logic, technology) : areaOfOne(op, technology)) *
         static_cast<double>(instances(op.lanes));
}

double areaOf(const Kernel &kernel, const Technology &technology) {
  double area = 0;
  walk(kernel.body->top, [&](const Op &op) { area += areaOf(op, kernel.cores, technology); });
  return area;
}

std::vector<double> areasOf(const Thread &thread, const Kernel &kernel,
                            const Technology &technology) {
  const Schedule &schedule = kernel.schedule();
  llvm::DenseMap<unsigned, unsigned> sharers;
  for (const Segment &segment : thread.segments)
    for (const Op *op : segment.ops)
      ++sharers[schedule[*op].unit];
  sharers[0] = 1;
  std::vector<double> areas;
  for (const Segment &segment : thread.segments) {
    double &area = areas.emplace_back();
    for (const Op *op : segment.ops) {
      const unsigned count = sharers.at(schedule[*op].unit);
      area += areaOf(*op, kernel.cores, technology) / count;
      if (count > 1)
        area += multiplexerArea(*op) * static_cast<double>(instances(op->lanes));
    }
  }
  return areas;
}

double multiplexerArea(const Op &op) {
  double bits = 0;
  for (const Op *operand : dataOperands(op))
    bits += operand->isStatic ? 0 : bitsOf(operand);
  return bits * lutsPerChoice;
}

Tradeoff::Tradeoff(const Kernel &kernel, const Technology &technology)
    : area(leastArea + areaOf(kernel, technology)),
      isHurried(llvm::any_of(kernel.pragmas, [](const Pragma &pragma) {
        return pragma.name == "latency" && numberOf(pragma, "max");
      })) {}

/// A tenth of the area is worth about 1% more cycles, half of it an eighth more, and all of it
/// half.
double Tradeoff::allowance(const Thread &thread, const Segment &segment, double saved) const {
  if (isHurried)
    return 0;
  const double share = std::clamp(saved / area, 0.0, 1.0);
  const double average = thread.cycles / static_cast<double>(thread.segments.size());
  return std::max(negligibleLoss * std::max(segment.cycles(), average),
                  thread.cycles * share * std::max(share / 2, 1.0 / 8));
}

} // namespace weir::schedule
