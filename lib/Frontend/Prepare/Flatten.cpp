#include "ManualBursts.h"
#include "Steps.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace weir::frontend {
namespace {

// Left out on purpose: instcombine merges loads into phis of pointers and hides additions, the
// sinking and hoisting of simplifycfg merge reads of different streams, and indvars and
// loop-idiom replace loops by formulas and calls.
constexpr const char *tidy = "sroa<modify-cfg>,early-cse,instsimplify,simplifycfg<keep-loops>";
constexpr unsigned maxRounds = 32;

void dropUsedLists(llvm::Module &module) {
  for (const char *list : {"llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable *used = module.getNamedGlobal(list))
      used->eraseFromParent();
}

/// Takes the exits of a loop that are sure to be taken in its first iteration. `loop-deletion`
/// would only make the way back unreachable, which leaves any inner loop without an end.
struct TakeFirstExits : llvm::PassInfoMixin<TakeFirstExits> {
  static llvm::PreservedAnalyses run(llvm::Loop &loop, llvm::LoopAnalysisManager & /*analyses*/,
                                     llvm::LoopStandardAnalysisResults &known,
                                     llvm::LPMUpdater & /*updater*/) {
    llvm::SmallVector<llvm::BasicBlock *> exiting;
    loop.getExitingBlocks(exiting);
    for (llvm::BasicBlock *block : exiting)
      if (auto *branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
          branch && !loop.isInnermost() && known.LI.getLoopFor(block) == &loop &&
          known.SE.getExitCount(&loop, block, llvm::ScalarEvolution::ConstantMaximum)->isZero())
        branch->setCondition(llvm::ConstantInt::getBool(block->getContext(),
                                                        !loop.contains(branch->getSuccessor(0))));
    return llvm::PreservedAnalyses::all();
  }
};

class PassRunner {
public:
  PassRunner() {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(callGraphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraphs, modules);
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::LoopPassManager &passes, auto /*inner*/) {
          if (name == "first-exits")
            passes.addPass(TakeFirstExits());
          return name == "first-exits";
        });
  }

  void run(llvm::Function &function, llvm::StringRef pipeline) {
    llvm::FunctionPassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(function, functions);
    functions.clear();
  }

  /// A port stays even if nothing uses it.
  void dropUnreachable(Lifting &lifting) {
    llvm::SmallVector<llvm::GlobalValue *> ports;
    llvm::copy_if(lifting.portStorage, std::back_inserter(ports), std::identity());
    llvm::appendToCompilerUsed(lifting.module(), ports);
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, "globaldce"));
    passes.run(lifting.module(), modules);
    modules.clear();
    dropUsedLists(lifting.module());
    for (const llvm::GlobalValue *port : ports)
      port->removeDeadConstantUsers();
  }

private:
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
};

/// Hides all but `roots`, so that the rest can go when nothing reaches it.
void keepOnly(Lifting &lifting, llvm::ArrayRef<llvm::Function *> roots, PassRunner &passes) {
  dropUsedLists(lifting.module());
  for (llvm::GlobalObject &object : lifting.module().global_objects())
    if (!object.isDeclaration()) {
      object.setComdat(nullptr);
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  for (llvm::Function *root : roots)
    root->setLinkage(llvm::GlobalValue::ExternalLinkage);
  passes.dropUnreachable(lifting);
}

/// The ABI passes a `_BitInt(100)` by accessing it as a larger integer, which no pass can promote.
void widenOddAccesses(llvm::AllocaInst &local) {
  if (!local.getAllocatedType()->isIntegerTy() || local.getAllocatedType()->isIntegerTy(1))
    return;
  llvm::Type *whole = llvm::IntegerType::get(
      local.getContext(), local.getDataLayout().getTypeAllocSizeInBits(local.getAllocatedType()));
  local.setAllocatedType(whole);
  for (llvm::User *user : llvm::make_early_inc_range(local.users())) {
    llvm::Type *type =
        llvm::getLoadStorePointerOperand(user) == &local ? llvm::getLoadStoreType(user) : whole;
    if (!type->isIntegerTy() || type->getIntegerBitWidth() >= whole->getIntegerBitWidth() ||
        (type->getIntegerBitWidth() >= 8 && llvm::isPowerOf2_32(type->getIntegerBitWidth())))
      continue;
    llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(user));
    if (llvm::isa<llvm::StoreInst>(user))
      builder.CreateStore(builder.CreateZExt(user->getOperand(0), whole), &local);
    else
      user->replaceAllUsesWith(builder.CreateTrunc(builder.CreateLoad(whole, &local), type));
    llvm::cast<llvm::Instruction>(user)->eraseFromParent();
  }
}

/// The cheap part of `tidy`, which leaves structs whole and keeps the shape of loops.
void promoteScalars(llvm::Function &function) {
  llvm::DominatorTree dominators(function);
  for (std::vector<llvm::AllocaInst *> locals;; locals.clear()) {
    for (llvm::Instruction &instruction : function.getEntryBlock())
      if (auto *local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
          local && !local->getAllocatedType()->isAggregateType() && llvm::isAllocaPromotable(local))
        locals.push_back(local);
    if (locals.empty())
      return;
    llvm::PromoteMemToReg(locals, dominators);
  }
}

/// A switch that covers every value is given a default that cannot be reached, which would look
/// like a way out of the loops around it. Its last case takes that place.
void closeSwitches(llvm::Function &function) {
  for (llvm::BasicBlock &block : function)
    if (auto *choice = llvm::dyn_cast<llvm::SwitchInst>(block.getTerminator());
        choice && choice->getNumCases() != 0 && choice->defaultDestUnreachable()) {
      const auto last = std::prev(choice->case_end());
      choice->getDefaultDest()->removePredecessor(&block);
      choice->setDefaultDest(last->getCaseSuccessor());
      choice->removeCase(last);
    }
  llvm::EliminateUnreachableBlocks(function);
}

bool hasIrreducibleLoop(llvm::Function &function) {
  llvm::ReversePostOrderTraversal<const llvm::Function *> order(&function);
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  return llvm::containsIrreducibleCFG<const llvm::BasicBlock *>(order, loops);
}

std::vector<llvm::Function *> definedFunctions(llvm::Module &module) {
  std::vector<llvm::Function *> functions;
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      functions.push_back(&function);
  return functions;
}

/// All that needs functions to be apart.
void prepareFunctions(Lifting &lifting, PassRunner &passes) {
  std::vector<llvm::Function *> roots = takeGlobalInitializers(lifting);
  roots.push_back(&lifting.top);
  keepOnly(lifting, roots, passes);
  for (llvm::Function *function : definedFunctions(lifting.module())) {
    // Inlining would turn these into calls of their own.
    for (llvm::Argument &argument : function->args())
      argument.removeAttr(llvm::Attribute::NoAlias);
    lowerDeclarations(lifting, *function);
    lowerLibraryCalls(lifting, *function);
    markScopes(lifting, *function);
    placeDirectives(lifting, *function);
    for (llvm::Instruction &instruction : function->getEntryBlock())
      if (auto *local = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
        widenOddAccesses(*local);
    promoteScalars(*function);
  }
  evaluateGlobalInitializers(lifting, llvm::ArrayRef(roots).drop_back());
  keepOnly(lifting, &lifting.top, passes);
  for (llvm::Function *function : definedFunctions(lifting.module()))
    evaluateStaticInitializers(lifting, *function);
  noteInlinePragmas(lifting);
  markTasks(lifting);
  markCalls(lifting);
}

/// Each step can let another go on: a known pointer reveals a callee, or the type of a copy.
bool resolveMore(Lifting &lifting) {
  bool changed = inlineCalls(lifting);
  changed |= lowerCopies(lifting, false);
  changed |= settleArguments(lifting);
  changed |= releaseScalars(lifting);
  changed |= findConstantGlobals(lifting);
  changed |= splitChosenLoads(lifting.top);
  changed |= separateChosenLocals(lifting);
  return changed || lowerCopies(lifting, true) || forwardStoredPointers(lifting.top) ||
         unrollTasks(lifting) || evaluateConstantCode(lifting) || unfoldRecursion(lifting) ||
         lowerManualBursts(lifting);
}

} // namespace

void flatten(Lifting &lifting) {
  PassRunner passes;
  llvm::Function &top = lifting.top;
  prepareFunctions(lifting, passes);
  inlineCalls(lifting);
  passes.dropUnreachable(lifting);
  promoteScalars(top);
  settleArguments(lifting);
  lowerCopies(lifting, false);
  releaseScalars(lifting);
  findConstantGlobals(lifting);
  passes.run(top, std::string("lower-expect,lower-constant-intrinsics,") + tidy);
  unsigned rounds = 0;
  do
    passes.run(top, std::string("loop(first-exits,loop-deletion),") + tidy + ",adce");
  while (++rounds < maxRounds && resolveMore(lifting));
  closeSwitches(top);
  narrowPhis(top);
  // LLVM's repair of a loop with several entries cannot handle a switch.
  if (hasIrreducibleLoop(top))
    passes.run(top, "lower-switch");
  passes.run(top, "instsimplify,early-cse,dce,fix-irreducible,loop-simplify");
}

} // namespace weir::frontend
