#include "weir/Passes/Transforms.h"

#include "NestRewriter.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Passes/Reuse.h"

namespace weir {

const LoopChoice &Choices::of(const Loop &loop) const {
  static const LoopChoice none;
  const auto found = loops.find(loop.info->name);
  return found == loops.end() ? none : found->second;
}

void normalizeLoops(Kernel &kernel, PassContext &context) {
  for (const PassFunction pass :
       {simplify, checkBounds, recoverSubscripts, promoteArrays, hoistAccesses, simplify})
    runNested(pass, kernel, context);
  std::set<std::string> names;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && !names.insert(op.loop->info->name).second)
      op.loop->info = &transforms::copyRecord(kernel, *op.loop->info, op.loop->info->name);
  });
  names.clear();
  for (const Port &port : kernel.ports)
    names.insert(port.name);
  for (Memory *memory : usedMemories(kernel.body->top))
    if (!memory->port && !names.insert(memory->name).second)
      memory->name = transforms::freeMemoryName(kernel, memory->name);
}

Choices restructureLoops(Kernel &kernel, const Choices &choices, PassContext &context) {
  Choices applied;
  copyPorts(kernel, choices, applied);
  reshapeArrays(kernel);
  cascadeLoops(kernel, choices, applied);
  splitLoops(kernel, choices, applied);
  distributeLoops(kernel, choices, applied);
  fuseLoops(kernel, choices, applied, context);
  if (choices.formsTasks ||
      llvm::any_of(choices.loops, [](const auto &each) { return each.second.block != 0; }))
    separateNests(kernel);
  blockLoops(kernel, choices, applied);
  overlapLoops(kernel, choices, applied);
  runNested(hoistAccesses, kernel, context);
  runNested(simplify, kernel, context);
  return applied;
}

void reorderLoops(Kernel &kernel, const Choices &choices, Choices &applied, PassContext &context) {
  if (llvm::all_of(choices.loops, [](const auto &each) { return each.second.order.empty(); }))
    return;
  interchangeLoops(kernel, choices, applied);
  // In its new place, a loop may keep to one word of an array.
  runNested(hoistAccesses, kernel, context);
  runNested(simplify, kernel, context);
}

Choices transformLoops(Kernel &kernel, const Choices &choices, PassContext &context) {
  normalizeLoops(kernel, context);
  Choices applied = restructureLoops(kernel, choices, context);
  reorderLoops(kernel, choices, applied, context);
  jamLoops(kernel, choices, applied);
  applied.formsTasks = choices.formsTasks && formTasks(kernel);
  for (Memory *memory : usedMemories(kernel.body->top))
    if (!memory->port && memory->reuse != Memory::Reuse::Required &&
        choices.kept.contains(memory->name)) {
      memory->reuse = Memory::Reuse::Off;
      applied.kept.insert(memory->name);
    }
  return applied;
}

} // namespace weir
