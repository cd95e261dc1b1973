#include "Steps.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace weir::frontend {
namespace {

/// What an instruction costs at its peak, given that most are gone before the graph is built.
constexpr double bytesPerInstruction = 1024;
constexpr unsigned maxCallDepth = 2000;

std::vector<llvm::CallInst *> callsIn(llvm::Function &function) {
  std::vector<llvm::CallInst *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
      if (const llvm::Function *callee = call->getCalledFunction();
          callee && !callee->isDeclaration() && !callee->isVarArg())
        calls.push_back(call);
  return calls;
}

/// Works from the leaves of the call tree up, so that each function is expanded once.
class Inliner {
public:
  explicit Inliner(Lifting &target) : lifting(target) {}

  bool run() {
    measure(lifting.top);
    bool changed = false;
    for (auto &[function, size] : sizes) {
      changed = expand(*function);
      claimLocals(*function);
    }
    return changed;
  }

private:
  void measure(llvm::Function &function) {
    active.insert(&function);
    double size = function.getInstructionCount();
    for (llvm::CallInst *call : callsIn(function)) {
      llvm::Function *callee = call->getCalledFunction();
      if (active.size() > maxCallDepth)
        lifting.program.refuse(*call, "nesting-limit",
                               fmt::format("calls are nested more than {} deep", maxCallDepth),
                               "write the innermost levels as a loop");
      if (active.contains(callee))
        recursive.insert(callee);
      else if (!sizes.contains(callee))
        measure(*callee);
      size += recursive.contains(callee) ? 0 : sizes.lookup(callee);
      if (size * bytesPerInstruction > static_cast<double>(lifting.budget.limit))
        lifting.budget.checkBytes(
            size * bytesPerInstruction, lifting.program.locate(*call),
            fmt::format("inlining '{}' into '{}'", plainName(*callee), plainName(function)),
            "call it from one place in a loop, so that the hardware is shared");
    }
    active.erase(&function);
    sizes[&function] = size;
  }

  bool expand(llvm::Function &function) {
    bool changed = false;
    // Last call first: each one splits its block, and moves all that follows.
    const std::vector<llvm::CallInst *> calls = callsIn(function);
    for (llvm::CallInst *call : llvm::reverse(calls)) {
      llvm::InlineFunctionInfo info;
      if (!recursive.contains(call->getCalledFunction()))
        changed |= llvm::InlineFunction(*call, info, false, nullptr, false).isSuccess();
    }
    for (llvm::CallInst *call : findMarkers(function, Marker::Pragma))
      if (const PragmaUse use(lifting.program, *call);
          (use.scope() == FunctionScope || use.scope() == TopScope) &&
          (use.is("dependence") || (use.is("pipeline") && !use.source.has("off"))))
        passToLoops(*call);
    return changed;
  }

  /// A function's `pipeline` or `dependence` concerns every loop in it, its callees' included.
  static void passToLoops(llvm::CallInst &pragma) {
    constexpr const char *doneTag = "weir.passed";
    if (pragma.getMetadata(doneTag))
      return;
    pragma.setMetadata(doneTag, llvm::MDNode::get(pragma.getContext(), {}));
    const llvm::DominatorTree dominators(*pragma.getFunction());
    const llvm::LoopInfo loops(dominators);
    for (const llvm::Loop *loop : loops.getLoopsInPreorder()) {
      llvm::Instruction *end = loop->getHeader()->getTerminator();
      if (!llvm::all_of(pragma.args(),
                        [&](llvm::Value *used) { return dominators.dominates(used, end); }))
        continue;
      auto *copy = llvm::cast<llvm::CallInst>(pragma.clone());
      copy->setArgOperand(PragmaScope,
                          llvm::ConstantInt::getSigned(copy->getArgOperand(PragmaScope)->getType(),
                                                       InheritedScope));
      copy->insertBefore(end->getIterator());
    }
  }

  Lifting &lifting;
  /// Callees come before their callers.
  llvm::MapVector<llvm::Function *, double> sizes;
  llvm::DenseSet<llvm::Function *> active;
  llvm::DenseSet<llvm::Function *> recursive;
};

} // namespace

bool inlineCalls(Lifting &lifting) { return Inliner(lifting).run(); }

bool unfoldRecursion(Lifting &lifting) {
  constexpr unsigned maxInstructions = 50'000;
  if (lifting.unfoldedLevels++ >= maxUnfoldedLevels)
    return false;
  bool changed = false;
  unsigned size = lifting.top.getInstructionCount();
  for (llvm::CallInst *call : callsIn(lifting.top)) {
    size += call->getCalledFunction()->getInstructionCount();
    if (size > maxInstructions || call->getCalledFunction() == &lifting.top)
      break;
    // Without a constant to count down, the depth can only depend on data.
    if (llvm::InlineFunctionInfo info; llvm::any_of(call->args(), llvm::IsaPred<llvm::ConstantInt>))
      changed |= llvm::InlineFunction(*call, info, false, nullptr, false).isSuccess();
  }
  return changed;
}

} // namespace weir::frontend
