#include "Duration.h"
#include "Grammar.h"
#include "Plan.h"
#include "Trend.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir {
namespace {

using namespace rates;
using Item = Traffic::Item;
using Sequence = Traffic::Sequence;

/// Operations evaluated before the control counts as too irregular.
constexpr int64_t maxEffort = 100'000'000;
constexpr uint64_t mostFramesInFull = 4;
/// A loop that is endless, or that only data can end, is followed for this many iterations.
constexpr uint64_t endlessTrips = 1024;
constexpr uint64_t endlessPeriods = uint64_t{1} << 40;

/// Finds a period after which every counter that wraps is back where it was.
class PeriodFinder {
public:
  explicit PeriodFinder(std::vector<uint64_t> state)
      : first(state), last(std::move(state)), directions(first.size()), wraps(first.size()) {}

  uint64_t period = 0;
  /// What a period adds to each variable.
  std::vector<uint64_t> gains;

  void observe(const std::vector<uint64_t> &state) {
    ++iterations;
    bool isBack = true;
    for (size_t i = 0; i < state.size(); ++i) {
      const int direction = state[i] > last[i] ? 1 : -1;
      if (state[i] != last[i] && std::exchange(directions[i], direction) == -direction &&
          !wraps[i]) {
        wraps[i] = true;
        period = returns = 0;
      }
      isBack &= !wraps[i] || state[i] == first[i];
    }
    last = state;
    // Many small factors make it likely that tests such as `x % 3` repeat as well.
    static constexpr std::array<uint64_t, 8> multiples{1, 2, 6, 12, 24, 60, 840, 6720};
    if (!isBack || !llvm::is_contained(multiples, ++returns))
      return;
    period = iterations;
    gains = state;
    for (size_t i = 0; i < state.size(); ++i)
      gains[i] -= first[i];
  }

private:
  std::vector<uint64_t> first;
  std::vector<uint64_t> last;
  std::vector<int> directions;
  std::vector<bool> wraps;
  uint64_t iterations = 0;
  uint64_t returns = 0;
};

class Tracer {
public:
  Tracer(const Kernel &kernel, uint64_t sample, const ArgumentValues &arguments, Traffic &target);

private:
  /// One run of a loop.
  struct LoopRun {
    Part &part;
    Sequence trace;
    uint64_t trips = 0;
    uint64_t evaluatedTrips = 0;
    bool hasEnded = false;
  };

  void idle(Sequence &trace);
  void traceParts(Parts &parts, Sequence &trace);
  void appendTogether(llvm::ArrayRef<std::pair<const Part *, Item>> runs, Sequence &trace);
  Item traceStep(Part &part);
  Item traceTasks(Part &part);
  Item traceLoop(Part &part);
  Item runLoop(Part &part);
  void iterate(LoopRun &run, Sequence &trace);
  void skipPeriods(LoopRun &run, const PeriodFinder &finder);
  const std::vector<uint64_t> &stateOf(const Part &part);

  Traffic &traffic;
  Control control;
  Grammar grammar;
  std::optional<Durations> durations;
  TrendEvaluator values;
  int64_t effort = maxEffort;
  std::vector<uint64_t> state;
  std::vector<Trend> nextValues;
};

Tracer::Tracer(const Kernel &kernel, uint64_t sample, const ArgumentValues &arguments,
               Traffic &target)
    : traffic(target), control(kernel), grammar(target) {
  // Frames that are all alike are regular, however long each is.
  if (!kernel.frameCount.empty() && sample <= mostFramesInFull)
    effort *= static_cast<int64_t>(kernel.body->tasks.size() + 1);
  values.trends.resize(kernel.body->ops.size());
  for (const Op *op : control.members)
    if (op->is(Opcode::Input) && arguments.contains(op->port))
      values[op].value = arguments.at(op->port);
    else if (Control::isUnknown(*op))
      values[op].value = sampleOf(kernel, *op, sample);
    else if (op->is(Opcode::Constant))
      values[op].value = op->value.getZExtValue();
  Parts parts = planTrace(kernel, control, traffic);
  durations.emplace(traffic);
  traffic.steps.emplace_back();
  Sequence top;
  idle(top);
  traceParts(parts, top);
  idle(top);
  grammar.finish(std::move(top));
  traffic.isComplete = effort > 0;
}

/// A cycle in which the hardware only passes control on.
void Tracer::idle(Sequence &trace) {
  grammar.append(trace, {Item::Kind::Step, 0});
  grammar.append(trace, {Item::Kind::Drain});
}

Item Tracer::traceStep(Part &part) {
  effort -= static_cast<int64_t>(part.evaluated.size()) + 8;
  for (const Op *op : part.evaluated)
    values.evaluate(*op);
  std::string held;
  for (const Op *predicate : part.predicates)
    held.push_back(values.holds(predicate) ? '1' : '0');
  const auto [entry, isNew] = part.steps.try_emplace(held, traffic.steps.size());
  if (isNew) {
    Traffic::Step &step = traffic.steps.emplace_back(part.fullStep);
    step.transfers.clear();
    for (const auto &[transfer, mark] : llvm::zip(part.fullStep.transfers, held))
      if (mark == '1')
        step.transfers.push_back(transfer);
  }
  return {Item::Kind::Step, entry->second};
}

Item Tracer::traceTasks(Part &part) {
  Traffic::Fork fork;
  for (auto [process, body] : llvm::zip(part.processes, part.bodies)) {
    Sequence trace;
    if (!traffic.processes[process].after.empty())
      idle(trace);
    traceParts(body, trace);
    fork.emplace_back(process, grammar.intern(std::move(trace)));
  }
  return {Item::Kind::Fork, grammar.intern(std::move(fork))};
}

void Tracer::traceParts(Parts &parts, Sequence &trace) {
  llvm::SmallVector<std::pair<const Part *, Item>, 2> together;
  for (auto [place, part] : llvm::enumerate(parts)) {
    if (part.op == nullptr) {
      grammar.append(trace, traceStep(part));
      grammar.append(trace, {Item::Kind::Drain});
      continue;
    }
    for (const Carried *carried : part.carried)
      values[carried->result] = values[carried->initial];
    const Item run = !values.holds(part.op->predicate) ? Item{.count = 0}
                     : part.op->is(Opcode::Loop)       ? traceLoop(part)
                                                       : traceTasks(part);
    together.emplace_back(&part, run);
    if (place + 1 < parts.size() && parts[place + 1].op && startsWithPrevious(parts[place + 1].op))
      continue;
    idle(trace);
    appendTogether(together, trace);
    together.clear();
  }
}

/// Of parts that run side by side, at most one moves words between tasks. The rest only take time.
void Tracer::appendTogether(llvm::ArrayRef<std::pair<const Part *, Item>> runs, Sequence &trace) {
  if (runs.size() == 1)
    return grammar.append(trace, runs.front().second);
  uint64_t longest = 0;
  Item traced{.count = 0};
  for (const auto &[part, run] : runs) {
    longest = std::max(longest, durations->of(run).total());
    if (part->hasTransfers)
      traced = run;
    else if (run.kind == Item::Kind::Fork && run.count != 0)
      grammar.intern(Sequence{run}); // so that the cycles of a call can still be measured
  }
  grammar.append(trace, traced);
  grammar.append(trace, {Item::Kind::Step, 0, longest - durations->of(traced).total()});
  grammar.append(trace, {Item::Kind::Drain});
}

/// An inner loop is traced for fixed inputs, so an outer loop that changes one skips no periods.
Item Tracer::traceLoop(Part &part) {
  std::vector<uint64_t> inputs;
  for (const Op *input : part.inputs) {
    if (std::exchange(values[input].slope, 0) != 0)
      values.limit = 0;
    inputs.push_back(values[input].value);
  }
  if (!part.lastRun || part.lastRun->first != inputs) {
    const uint64_t outerLimit = values.limit;
    part.lastRun.emplace(std::move(inputs), runLoop(part));
    values.limit = outerLimit;
  }
  for (const Carried *carried : part.carried)
    values[carried->result] = {values[carried->variable].value};
  return part.lastRun->second;
}

const std::vector<uint64_t> &Tracer::stateOf(const Part &part) {
  state.clear();
  for (const Carried *carried : part.carried)
    state.push_back(values[carried->variable].value);
  return state;
}

void Tracer::iterate(LoopRun &run, Sequence &trace) {
  const Loop &loop = *run.part.op->loop;
  Parts &body = run.part.bodies.front();
  if (body.size() == 1 && body.front().op == nullptr)
    grammar.append(trace, traceStep(body.front()));
  else
    traceParts(body, trace);
  if (body.back().op != nullptr)
    idle(trace);
  ++run.trips;
  ++run.evaluatedTrips;
  const bool isCut =
      run.evaluatedTrips >= endlessTrips * (run.evaluatedTrips == run.trips ? 1 : 64) &&
      control.certaintyOfRun(*loop.op) == Certainty::Data;
  run.hasEnded = !values.holds(loop.repeat) || isCut || --effort <= 0;
  nextValues.clear();
  for (const Carried *carried : run.part.carried)
    nextValues.push_back(values[carried->next]);
  for (const auto &[carried, next] : llvm::zip(run.part.carried, nextValues))
    values[carried->variable] = next;
}

/// Evaluates one period as a function of its number, to find how many more take the same path.
void Tracer::skipPeriods(LoopRun &run, const PeriodFinder &finder) {
  auto maskOf = [](const Carried *carried) { return llvm::maxUIntN(carried->variable->width()); };
  std::vector<Trend> starts;
  for (const auto &[carried, gain] : llvm::zip(run.part.carried, finder.gains)) {
    values[carried->variable].slope = gain & maskOf(carried);
    starts.push_back(values[carried->variable]);
  }
  values.limit = TrendEvaluator::forever;
  Sequence period;
  for (uint64_t i = 0; i < finder.period && !run.hasEnded; ++i)
    iterate(run, period);

  uint64_t more = run.hasEnded ? 0 : values.limit;
  for (const auto &[carried, start] : llvm::zip(run.part.carried, starts)) {
    const Trend end = values[carried->variable];
    if (end.slope != start.slope || end.value != ((start.value + start.slope) & maskOf(carried)))
      more = 0;
  }
  if (more >= endlessPeriods) {
    more = (std::max(endlessTrips, run.trips) - run.trips) / finder.period;
    traffic.certainty = Certainty::Data;
  }
  for (const Carried *carried : run.part.carried) {
    Trend &trend = values[carried->variable];
    trend = {(trend.value + (more * trend.slope)) & maskOf(carried)};
  }
  if (values.limit >= endlessPeriods)
    run.evaluatedTrips += more * finder.period;
  run.trips += more * finder.period;
  if (more != 0)
    return grammar.append(run.trace, grammar.itemFor(std::move(period), more + 1));
  for (const Item &item : period)
    grammar.append(run.trace, item);
}

Item Tracer::runLoop(Part &part) {
  const Loop &loop = *part.op->loop;
  LoopRun run{part};
  for (const Carried *carried : part.carried)
    values[carried->variable] = values[carried->initial];

  const bool isSilent =
      loop.isInnermost() && loop.info->knownTrips && part.bodies[0][0].predicates.empty() &&
      llvm::none_of(part.carried, [&](const Carried *c) { return control.contains(c->result); });
  if (isSilent) {
    run.trace = {traceStep(part.bodies[0][0])};
    run.trace.back().count = std::max<uint64_t>(*loop.info->knownTrips, 1);
    run.hasEnded = true;
  }
  // The window grows until it spans a row, and then rows are skipped as pixels were.
  for (uint64_t window = 16; !run.hasEnded;) {
    PeriodFinder finder(stateOf(part));
    for (uint64_t i = 0; i < window && !run.hasEnded; ++i) {
      iterate(run, run.trace);
      finder.observe(stateOf(part));
    }
    if (finder.period != 0 && !run.hasEnded)
      skipPeriods(run, finder);
    if (run.evaluatedTrips > 4 * window * std::max<uint64_t>(window / 16384, 1))
      window *= 2;
  }
  grammar.append(run.trace, {Item::Kind::Drain});
  return grammar.itemFor(std::move(run.trace));
}

} // namespace

Traffic traceTraffic(const Kernel &kernel, uint64_t sample, const ArgumentValues &arguments) {
  Traffic traffic;
  const Tracer tracer(kernel, sample, arguments, traffic);
  return traffic;
}

} // namespace weir
