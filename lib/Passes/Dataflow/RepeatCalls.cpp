#include "weir/Passes/Calls.h"

#include "Dataflow.h"
#include "weir/Analysis/Trips.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

struct Obstacle {
  std::string cause;
  std::string remedy;
};

bool holdsLoop(const Region &body) {
  return llvm::any_of(
      body, [](const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); });
}

bool readsArgument(const Op &op) {
  return op.is(Opcode::Input) || (op.is(Opcode::Load) && op.memory->port != nullptr &&
                                  op.memory->isRegisters() && !op.memory->port->isWritten);
}

/// Whether each task may work the value out for itself.
bool isRepeatable(const Op *op) {
  return !op->isEffect() || readsArgument(*op) ||
         (op->is(Opcode::Load) && op->memory->role == Memory::Role::Rom);
}

bool marksCalls(const Port &port) {
  if (port.channel != nullptr)
    return false;
  if (port.protocol == Protocol::AxiMaster || port.passing == Port::Passing::Return)
    return port.isWritten;
  const bool isScalar = port.memory == nullptr || port.memory->isRegisters();
  return port.protocol == Protocol::Ack || port.protocol == Protocol::Handshake ||
         (port.protocol == Protocol::Valid && port.isRead) ||
         (isScalar && port.isRead && port.isWritten);
}

/// Only a pipeline carries the arguments of a call along with it.
bool needsSteadyArguments(const Task &task, const Region &top) {
  bool uses = false;
  walk(task.body, [&](const Op &op) {
    uses |= readsArgument(op);
    forEachUse(
        op, [&](const Op *used) { uses |= readsArgument(*used) || llvm::is_contained(top, used); });
  });
  return uses && holdsLoop(task.body) && !isFreeRunning(task);
}

std::optional<Obstacle> findObstacle(const Kernel &kernel, const Op &region) {
  const Region &top = kernel.body->top;
  if (kernel.control != BlockProtocol::None)
    return Obstacle{
        "the kernel starts a call only when the last has ended",
        "pipeline a loop over the stream instead, or let the kernel run freely under ap_ctrl_none"};
  if (top.back() != &region || !region.predicate->isAllOnes() ||
      !llvm::all_of(llvm::drop_end(top), isRepeatable))
    return Obstacle{"the kernel does more than run its region", "move that work into a task"};
  for (const Port &port : kernel.ports)
    if (marksCalls(port))
      return Obstacle{fmt::format("port '{}' needs each call to end first", port.name),
                      "pass it as a stream or a plain value"};
  if (const auto shared = dataflow::sharedMemories(region); !shared.empty())
    return Obstacle{fmt::format("tasks share the memory '{}'", shared.front().memory->name),
                    "pass it through a stream"};
  for (const Task *task : region.tasks)
    if (needsSteadyArguments(*task, top))
      return Obstacle{fmt::format("task '{}' holds a loop, and needs its arguments until that ends",
                                  task->info->name),
                      "send them to it through a stream"};
  return std::nullopt;
}

/// Only a loop polls ahead of its writes, and forwards its stores to the loads that follow.
bool gainsInLoop(const Op *op) {
  return op->is(Opcode::CanWrite) ||
         (op->is(Opcode::Store) && op->memory->isStatic && !op->memory->isRegisters());
}

class Repeater : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    const Op &region = *old.back();
    if (!region.is(Opcode::Dataflow)) {
      build.beginLoop(*kernel.calls, build.boolean(true), nullptr);
      Rewriter::rewriteRegion(old);
      return build.endLoop();
    }
    llvm::SmallVector<Task *> tasks;
    for (const Task *task : region.tasks) {
      TaskInfo &info = *task->info;
      tasks.push_back(&build.beginTask(info));
      build.location = info.location;
      const bool repeats = !isFreeRunning(*task);
      if (repeats) {
        LoopInfo &calls = info.calls != nullptr
                              ? *info.calls
                              : kernel.loopInfos.emplace_back(
                                    LoopInfo{.location = info.location, .repeatsCall = true});
        calls.name = info.name;
        build.beginLoop(calls, build.boolean(true), nullptr);
      }
      for (Op *op :
           llvm::concat<Op *const>(llvm::ArrayRef(old).drop_back(), llvm::ArrayRef(task->body)))
        visit(*op);
      if (repeats)
        build.endLoop();
      build.endTask();
    }
    build.location = region.location;
    build.dataflow(tasks, build.boolean(true));
  }
};

} // namespace

void repeatCalls(Kernel &kernel, PassContext &context) {
  const auto repeat = [&] {
    Repeater(kernel).run();
    if (context.infer)
      runNested(forwardStores, kernel, context);
  };
  // The top function is pipelined, or only wraps one that is.
  if (kernel.control == BlockProtocol::None && kernel.calls != nullptr &&
      !holdsLoop(kernel.body->top)) {
    const bool repeats =
        llvm::any_of(kernel.body->top, gainsInLoop) && llvm::none_of(kernel.ports, marksCalls);
    kernel.pipelinePragma = repeats ? nullptr : kernel.calls->pipelinePragma;
    kernel.requestedII = kernel.calls->requestedII;
    return repeats ? repeat() : void();
  }
  const auto isPipelined = [](const Task *task) {
    return task->info->calls != nullptr && !holdsLoop(task->body);
  };
  for (const Op *region : dataflow::regionsOf(kernel)) {
    if (llvm::none_of(region->tasks, isPipelined))
      continue;
    const std::optional<Obstacle> obstacle = findObstacle(kernel, *region);
    if (!obstacle)
      return repeat();
    for (const Task *task : llvm::make_filter_range(region->tasks, isPipelined))
      context.diagnostics.report(warning("ii-missed", task->info->calls->location,
                                         fmt::format("calls of '{}' do not overlap, as {}",
                                                     task->info->name, obstacle->cause))
                                     .help(obstacle->remedy));
  }
}

} // namespace weir
