#include "Syntax.h"

#include "Graph/Fold.h"
#include "weir/Graph/Evaluate.h"

namespace weir::text {

Op defaultsOf(const Op &op) {
  Op defaults;
  if (op.is(Opcode::Result)) {
    const Op &variable = *llvm::find_if(llvm::reverse(op.loop->carried), [&](const Carried &each) {
                            return each.result == &op;
                          })->variable;
    defaults.range = variable.range;
    defaults.location = variable.location;
  } else if (op.is(Opcode::Loop) || op.is(Opcode::Index)) {
    defaults.location = op.loop->info->location;
    if (op.is(Opcode::Index))
      defaults.range = indexRange(*op.loop->count());
  } else if (!op.isEffect() && !op.is(Opcode::Input) && !op.is(Opcode::Variable)) {
    defaults.range = inferRange(op);
  }
  return defaults;
}

} // namespace weir::text
