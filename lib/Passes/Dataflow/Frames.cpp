// Finds the argument that counts frames, in a kernel whose tasks treat every frame alike.

#include "Dataflow.h"
#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::dataflow {
namespace {

/// Whether the operation bears on when words move between tasks.
bool isTraffic(const Op &op) {
  return op.channel != nullptr || op.is(Opcode::Loop) || op.is(Opcode::Dataflow) ||
         (op.isAccess() && op.memory->role != Memory::Role::Rom);
}

/// Whether the value follows from the loops within one frame.
bool isSameInEachFrame(const Op *value, llvm::ArrayRef<Loop *> nest) {
  bool holds = true;
  forEachSource(value, [&](const Op &source) {
    holds &= source.is(Opcode::Constant) || source.is(Opcode::LaneIndex) ||
             (source.is(Opcode::Index) && llvm::is_contained(nest.drop_front(), source.loop));
  });
  return holds;
}

bool repeatsInEachFrame(const Op &op, llvm::ArrayRef<Loop *> nest) {
  const auto isSame = [&](const Op *value) { return isSameInEachFrame(value, nest); };
  if (op.is(Opcode::Loop))
    return op.loop->constantTrips() && op.loop->isCounted() && isSame(op.predicate);
  if (op.is(Opcode::Dataflow))
    return op.predicate->isAllOnes();
  const bool blocks =
      op.isAccess() || ((op.is(Opcode::Read) || op.is(Opcode::Write)) && !op.channel->isStatic);
  return blocks && isSame(op.predicate) && llvm::all_of(op.subscripts(), isSame);
}

} // namespace

const Port *findFrameCount(const Kernel &kernel) {
  const Port *count = nullptr;
  bool holds = true;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (!holds || !isTraffic(op))
      return;
    if (!nest.empty()) {
      holds = repeatsInEachFrame(op, nest);
    } else if (op.is(Opcode::Loop) && op.loop->isCounted() && op.loop->count()->is(Opcode::Input)) {
      const Port *own = op.loop->count()->port;
      holds = op.predicate->isAllOnes() && (count == nullptr || count == own);
      count = own;
    } else {
      holds = op.is(Opcode::Dataflow) && op.predicate->isAllOnes();
    }
  });
  return holds ? count : nullptr;
}

} // namespace weir::dataflow
