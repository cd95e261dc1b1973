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

} // namespace weir
