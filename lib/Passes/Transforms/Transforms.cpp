#include "weir/Passes/Transforms.h"

#include "NestRewriter.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Passes/Reuse.h"

namespace weir {

void normalizeLoops(Kernel &kernel, PassContext &context) {
  for (const PassFunction pass :
       {simplify, checkBounds, recoverSubscripts, promoteArrays, hoistAccesses, simplify})
    runNested(pass, kernel, context);
  std::set<std::string> names;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && !names.insert(op.loop->info->name).second)
      op.loop->info = &transforms::copyRecord(kernel, *op.loop->info, op.loop->info->name);
  });
}

Choices transformLoops(Kernel &kernel, const Choices &choices, PassContext &context) {
  Choices applied;
  normalizeLoops(kernel, context);
  copyPorts(kernel, choices, applied);
  cascadeLoops(kernel, choices, applied);
  distributeLoops(kernel, choices, applied);
  if (choices.formsTasks)
    separateNests(kernel);
  fuseBlocks(kernel, choices, applied);
  interchangeLoops(kernel, choices, applied);
  // In its new place, a loop may keep to one word of an array.
  runNested(hoistAccesses, kernel, context);
  runNested(simplify, kernel, context);
  jamLoops(kernel, choices, applied);
  applied.formsTasks = choices.formsTasks && formTasks(kernel);
  return applied;
}

} // namespace weir
