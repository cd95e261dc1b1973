// Finds the operations that `allocation` and `bind_op` govern.
#include "Pragmas.h"

#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

/// Whether the code at `place` was inlined, directly or not, into the call that `marker` is in.
bool isInCallOf(const llvm::DILocation *place, const llvm::DILocation *marker) {
  if (marker == nullptr || marker->getInlinedAt() == nullptr)
    return true;
  for (; place != nullptr; place = place->getInlinedAt())
    if (place->getInlinedAt() == marker->getInlinedAt())
      return true;
  return false;
}

/// `scope` tells this place from the others of the same pragma.
void applyAllocation(const PragmaUse &use, Pragma &pragma, unsigned scope, const Importer &importer,
                     PragmaLog &log) {
  if (numberOf(pragma, "limit") == 0U)
    return log.ignore(pragma, "no design has fewer than one");
  const llvm::Loop *own = importer.irLoops().getLoopFor(use.call.getParent());
  const bool isInLoop = use.scope() >= 0 && own != nullptr;
  Constraint constraint{&pragma, scope};
  for (const llvm::Loop *loop = isInLoop ? own->getParentLoop() : own; loop;
       loop = loop->getParentLoop())
    if (const Loop *imported = importer.loopAround(*loop->getHeader()))
      constraint.around.push_back(imported->info);
  for (const llvm::Instruction &instruction : llvm::instructions(*use.call.getFunction())) {
    if ((isInLoop && !own->contains(&instruction)) ||
        !isInCallOf(instruction.getDebugLoc(), use.call.getDebugLoc()))
      continue;
    Op *op = importer.importedAs(instruction);
    if (op && concerns(pragma, *op) && !llvm::is_contained(op->constraints, constraint))
      op->constraints.push_back(constraint);
  }
}

void applyBinding(const Pragma &pragma, Body &body) {
  llvm::SmallVector<Op *> pending;
  for (Op &op : body.ops)
    if (op.pragma == &pragma)
      pending.push_back(&op);
    else if (op.is(Opcode::Store) && llvm::is_contained(op.memory->pragmas, &pragma))
      pending.push_back(op.storedValue());
  // The statement that gives the variable its value ends at those of other variables.
  llvm::DenseSet<const Op *> seen;
  while (!pending.empty()) {
    Op *op = pending.pop_back_val();
    if (op->isEffect() || !seen.insert(op).second)
      continue;
    if (concerns(pragma, *op) && requestOf(*op) != &pragma)
      op->constraints.push_back({&pragma});
    for (Op *operand : op->operands)
      if (operand->name.empty() || operand->location.line == op->location.line)
        pending.push_back(operand);
  }
}

/// A pipeline whose pragma names no II takes the longest that a function in it asks for, which is
/// how a library says that its operators should take turns.
void adoptIntervals(Kernel &kernel) {
  const auto adopt = [](const Pragma *own, const Pragmas &callees, std::optional<unsigned> &ii) {
    if (own == nullptr || own->find("ii") != nullptr || own->has("off"))
      return;
    for (const Pragma *callee : callees)
      if (callee->name == "pipeline" && numberOf(*callee, "ii") > ii.value_or(1))
        ii = numberOf(*callee, "ii");
  };
  for (LoopInfo &info : kernel.loopInfos)
    adopt(info.pipelinePragma, info.pragmas, info.requestedII);
  if (kernel.calls != nullptr)
    adopt(kernel.pipelinePragma, kernel.calls->pragmas, kernel.requestedII);
}

} // namespace

void constrainOperations(Lifting &lifting, const Importer &importer, PragmaLog &log) {
  adoptIntervals(log.kernel);
  unsigned scope = 0;
  for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma)) {
    const PragmaUse use(lifting.program, *call);
    if ((!use.is("allocation") && !use.is("bind_op")) || use.number("if") == 0 ||
        use.scope() == InheritedScope || use.scope() == LostScope)
      continue;
    Pragma &pragma = log.record(use.source, &use);
    if (!pragma.problem.empty() || wordOf(pragma, "type") == "function")
      continue;
    if (!isKnownOperator(operatorOf(pragma)))
      log.ignore(pragma, fmt::format("weir binds no operator '{}'", operatorOf(pragma)));
    else if (use.is("allocation"))
      applyAllocation(use, pragma, ++scope, importer, log);
    else
      applyBinding(pragma, *log.kernel.body);
  }
}

} // namespace weir::frontend
