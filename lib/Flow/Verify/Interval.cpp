#include "Interval.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::verify {
namespace {

/// What the reported II of `pipeline` pragmas means for the beats at a port.
struct Promise {
  /// The cycles from one to the next while nothing outside holds them up, or 0 for no promise.
  unsigned interval = 0;
  Location location;
  /// It holds of a function's calls, which need not each move a beat.
  bool isOfCalls = false;
};

/// Whether the tasks, and the streams between them, form no cycle.
bool isAcyclic(const std::vector<const Task *> &tasks) {
  std::map<const Channel *, const Task *> writers;
  std::multimap<const Task *, const Channel *> inputs;
  for (const Task *task : tasks)
    walk(task->body, [&](const Op &op) {
      if (op.is(Opcode::Write))
        writers[op.channel] = task;
      else if (op.is(Opcode::Read))
        inputs.emplace(task, op.channel);
    });
  std::set<const Task *> waiting(tasks.begin(), tasks.end());
  const auto isFree = [&](const Task *task) {
    return llvm::none_of(llvm::make_range(inputs.equal_range(task)), [&](const auto &input) {
      return waiting.contains(writers[input.second]);
    });
  };
  for (auto next = waiting.begin(); (next = llvm::find_if(waiting, isFree)) != waiting.end();)
    waiting.erase(next);
  return waiting.empty();
}

/// A free-running kernel that is one pipelined function, or a chain of them, keeps the slowest's
/// pace.
Promise promiseOfCalls(const Kernel &kernel, const std::vector<const Task *> &tasks) {
  if (tasks.empty())
    return kernel.pipelinePragma != nullptr
               ? Promise{kernel.schedule().callII, kernel.pipelinePragma->location, true}
               : Promise{};
  Promise promise;
  for (const Task *task : tasks) {
    const LoopInfo *calls = nullptr;
    walk(task->body, [&](const Op &op) {
      if (op.is(Opcode::Loop) && op.loop->info->repeatsCall && op.loop->isInnermost())
        calls = op.loop->info;
    });
    if (calls == nullptr || calls->pipelinePragma == nullptr)
      return {};
    if (kernel.schedule()[*calls].ii > promise.interval)
      promise = {kernel.schedule()[*calls].ii, calls->pipelinePragma->location, true};
  }
  return isAcyclic(tasks) ? promise : Promise{};
}

/// The port moves in every iteration of a pipelined loop that runs for a while, and nowhere else.
Promise promiseOfLoop(const Kernel &kernel, const Port &port) {
  constexpr uint64_t leastTrips = 4;
  Promise promise;
  unsigned uses = 0;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (op.channel != port.channel || ++uses > 1 || loops.empty() || !op.predicate->isAllOnes())
      return;
    const Loop &loop = *loops.back();
    const Pragma *pragma = loop.info->pipelinePragma;
    if (pragma != nullptr && loop.isInnermost() &&
        (loops.size() == 1 || loop.constantTrips().value_or(0) >= leastTrips))
      promise = {kernel.schedule()[*loop.info].ii, pragma->location};
  });
  return uses == 1 ? promise : Promise{};
}

Promise promiseOf(const Kernel &kernel, const Port &port) {
  // Memory sets a pace of its own.
  if (port.channel == nullptr || llvm::any_of(kernel.ports, [](const Port &other) {
        return other.protocol == Protocol::AxiMaster;
      }))
    return {};
  std::vector<const Task *> tasks;
  walk(kernel.body->top, [&](const Op &op) { llvm::append_range(tasks, op.tasks); });
  if (kernel.control == BlockProtocol::None)
    if (const Promise promise = promiseOfCalls(kernel, tasks); promise.interval != 0)
      return promise;
  return tasks.empty() ? promiseOfLoop(kernel, port) : Promise{};
}

} // namespace

std::optional<Diagnostic> findSlowPort(const Kernel &kernel, const Run &source, const Run &rtl) {
  // A register slice or a shallow FIFO lets a few beats through at any rate.
  constexpr uint64_t leastGaps = 16;
  for (const auto &[index, port] : llvm::enumerate(kernel.ports)) {
    const Activity native = source.calls != 0 ? source.activity[index] : Activity{};
    const Activity &seen = rtl.activity[index];
    const Promise promise = promiseOf(kernel, port);
    // A function need not move a word in each call, so the source must show that it does.
    const bool isSteady = !promise.isOfCalls ||
                          native.steadyCalls >= std::max(leastGaps, native.activeCalls * 9 / 10);
    if (promise.interval != 0 && isSteady && seen.gaps >= leastGaps &&
        seen.shortGap > promise.interval)
      return error("ii-not-met", promise.location,
                   fmt::format("the report promises an II of {}, but '{}' moved {} beats in {} "
                               "cycles, most of them at least {} apart",
                               promise.interval, port.name, seen.words, seen.cycles,
                               seen.shortGap));
  }
  return std::nullopt;
}

} // namespace weir::verify
