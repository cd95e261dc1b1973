#include "weir/Emit/Testbench.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// In the source, where a function that the RTL repeats is called once.
bool isEndless(const Op &op) {
  return op.is(Opcode::Loop) && op.loop->count() == nullptr && op.loop->repeat->isAllOnes() &&
         !op.loop->info->repeatsCall;
}

/// With no handshake and no stream to hold it back, it makes calls of its own between ours.
bool countsClockCycles(const Kernel &kernel) {
  if (kernel.control != BlockProtocol::None ||
      llvm::any_of(kernel.ports, [](const Port &port) { return port.channel != nullptr; }))
    return false;
  bool hasState = false;
  walk(kernel.body->top, [&](const Op &op) {
    hasState |= op.is(Opcode::Store) &&
                (op.memory->isStatic || (op.memory->port != nullptr && op.memory->port->isRead));
  });
  return hasState;
}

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

} // namespace

Behaviour behaviourOf(const Kernel &kernel) {
  Behaviour behaviour;
  walk(kernel.body->top, [&](const Op &op) {
    behaviour.prints |= op.is(Opcode::Print);
    behaviour.hasEndlessLoop |= isEndless(op);
    behaviour.dependsOnTiming |= op.is(Opcode::CanRead) || op.is(Opcode::CanWrite);
    for (const Task *task : op.tasks)
      walk(task->body, [&](const Op &inner) { behaviour.hasTasks |= isEndless(inner); });
  });
  behaviour.dependsOnTiming |= behaviour.hasTasks || countsClockCycles(kernel);
  return behaviour;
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

} // namespace weir
