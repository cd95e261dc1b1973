// Work that depends on constants alone is done now, so that its results become ROMs.
#include "Evaluator.h"
#include "Steps.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;
using Constants = llvm::SetVector<llvm::Constant *>;

/// For initialisers, which have no other way to run, and for loops that fill a table.
constexpr uint64_t maxRequiredSteps = 200'000'000;
/// For code that can also become hardware.
constexpr uint64_t maxOptionalSteps = 10'000'000;

/// Adds `start` and all that it reaches, the nearest first.
void addReferences(llvm::Constant &start, Constants &found) {
  size_t next = found.size();
  const auto addOperands = [&](llvm::User &user) {
    for (llvm::Value *operand : user.operands())
      if (llvm::isa_and_present<llvm::Constant>(operand) && !llvm::isa<llvm::ConstantData>(operand))
        found.insert(llvm::cast<llvm::Constant>(operand));
  };
  for (found.insert(&start); next < found.size(); ++next) {
    llvm::Constant *constant = found[next];
    addOperands(*constant);
    if (auto *function = dyn_cast<llvm::Function>(constant))
      for (llvm::Instruction &instruction : llvm::instructions(*function))
        addOperands(instruction);
  }
}

/// A global among `needed` that a start-up function may write, or without that list, the one that
/// it is most likely meant to fill.
llvm::GlobalVariable *targetOf(llvm::Function &initializer, const Constants *needed) {
  Constants reached;
  addReferences(initializer, reached);
  for (llvm::Constant *constant : reached)
    if (auto *global = dyn_cast<llvm::GlobalVariable>(constant);
        global && global->hasInitializer() && !global->isConstant() &&
        (needed ? needed->contains(global) : global->getInitializer()->isNullValue()))
      return global;
  return nullptr;
}

/// Gives each written global its new contents; all are read first, since they may point at
/// each other.
void commit(Evaluator &evaluator) {
  std::vector<std::pair<llvm::GlobalVariable *, llvm::Constant *>> contents;
  for (llvm::Value *object : evaluator.writtenObjects())
    if (auto *global = dyn_cast<llvm::GlobalVariable>(object))
      contents.emplace_back(global, evaluator.contentsOf(*global));
  for (auto [global, value] : contents)
    global->replaceInitializer(value);
}

/// `if (!flag) { first...; flag = true; } rest...`, for a flag that starts false.
struct Guard {
  llvm::GlobalVariable *flag = nullptr;
  llvm::BasicBlock *first = nullptr;
  llvm::BasicBlock *rest = nullptr;
};

std::optional<Guard> guardAt(llvm::BasicBlock &block) {
  using namespace llvm::PatternMatch;
  auto *branch = dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (!branch || !branch->isConditional())
    return std::nullopt;
  llvm::Value *value = branch->getCondition();
  bool runsIfTrue = false;
  for (llvm::Value *inner = nullptr;; value = inner) {
    // Any other user would see the flag as already set.
    if (!llvm::isa<llvm::Instruction>(value) || !value->hasOneUse() ||
        llvm::cast<llvm::Instruction>(value)->getParent() != &block)
      return std::nullopt;
    if (match(value, m_Not(m_Value(inner))) ||
        match(value, m_SpecificICmp(llvm::ICmpInst::ICMP_EQ, m_Value(inner), m_Zero())))
      runsIfTrue = !runsIfTrue;
    else if (!match(value, m_SpecificICmp(llvm::ICmpInst::ICMP_NE, m_Value(inner), m_Zero())) &&
             !match(value, m_CombineOr(m_Trunc(m_Value(inner)), m_ZExt(m_Value(inner)))))
      break;
  }
  auto *load = dyn_cast<llvm::LoadInst>(value);
  auto *flag = load ? dyn_cast<llvm::GlobalVariable>(load->getPointerOperand()) : nullptr;
  if (!flag || !flag->hasInitializer() || !flag->getInitializer()->isNullValue() ||
      !flag->hasNUses(2))
    return std::nullopt;
  return Guard{flag, branch->getSuccessor(!runsIfTrue), branch->getSuccessor(runsIfTrue)};
}

/// Running the guarded code at power-up is the same, if nothing can see what it writes earlier.
void evaluateGuarded(Lifting &lifting, llvm::BasicBlock &block, const Guard &guard) {
  llvm::Function &function = *block.getParent();
  const llvm::DominatorTree dominators(function);
  Evaluator evaluator(lifting.program, lifting.module(), maxRequiredSteps);
  const bool isCompilers = guard.flag->getName().starts_with("_ZGV");
  if (llvm::GlobalVariable *variable =
          lifting.module().getNamedGlobal("_Z" + guard.flag->getName().substr(4).str());
      variable && isCompilers)
    evaluator.assumeInitial(*variable);
  const auto isPrivate = [&](llvm::Value *object) {
    return object == guard.flag ||
           llvm::all_of(accessesOf(*object), [&](llvm::Instruction *access) {
             return isLabel(*access) ||
                    (access->getFunction() == &function &&
                     (llvm::isa<llvm::AllocaInst>(object)
                          ? dominators.dominates(guard.first, access->getParent()) ||
                                (isCompilers && access->getParent()->isEntryBlock())
                          : dominators.properlyDominates(&block, access->getParent())));
           });
  };
  try {
    const auto isInside = [&](llvm::BasicBlock *at) {
      return dominators.dominates(guard.first, at);
    };
    if (!guard.first->getSinglePredecessor() || !guard.rest->phis().empty() ||
        evaluator.runFrom(&block, guard.first, isInside).second != guard.rest ||
        !llvm::is_contained(evaluator.writtenObjects(), guard.flag) ||
        evaluator.contentsOf(*guard.flag)->isNullValue() ||
        !llvm::all_of(evaluator.writtenObjects(), isPrivate))
      return;
    commit(evaluator);
  } catch (const Evaluator::Stuck &) {
    return;
  }
  auto *branch = llvm::cast<llvm::BranchInst>(block.getTerminator());
  branch->setCondition(
      llvm::ConstantInt::getBool(block.getContext(), branch->getSuccessor(0) == guard.rest));
}

/// Evaluates one loop in the flattened top function.
class LoopEvaluation {
public:
  LoopEvaluation(Lifting &owner, llvm::Loop &target, const llvm::DominatorTree &tree)
      : lifting(owner), loop(target), dominators(tree) {}

  bool run() {
    llvm::BasicBlock *entry = loop.getLoopPredecessor();
    if (!entry || !loop.getExitingBlock() || !loop.getExitBlock() || !isClosed())
      return false;
    Evaluator evaluator(lifting.program, lifting.module(),
                        tables.empty() ? maxOptionalSteps : maxRequiredSteps);
    try {
      evaluator.runFrom(entry, loop.getHeader(),
                        [&](llvm::BasicBlock *at) { return loop.contains(at); });
      // A recursive call may have written more than the loop's own stores show.
      if (!llvm::all_of(evaluator.writtenObjects(),
                        [&](llvm::Value *object) { return tables.contains(object); }))
        return false;
      for (llvm::Instruction *value : results)
        replacements.push_back(evaluator.resultOf(*value));
      for (llvm::Value *table : tables)
        replacements.push_back(evaluator.contentsOf(*table));
    } catch (const Evaluator::Stuck &) {
      return false;
    }
    replace(*entry);
    return true;
  }

private:
  /// Whether it needs nothing from outside, and alone writes what it writes.
  bool isClosed() {
    for (llvm::BasicBlock *block : loop.blocks())
      for (llvm::Instruction &instruction : *block) {
        if (isLabel(instruction))
          continue;
        if (!llvm::all_of(instruction.operands(),
                          [&](llvm::Value *used) { return isKnown(*used); }) ||
            (instruction.mayHaveSideEffects() && markerOf(instruction) > Marker::Body &&
             markerOf(instruction) != Marker::Assert))
          return false;
        if (auto *store = dyn_cast<llvm::StoreInst>(&instruction))
          tables.insert(llvm::getUnderlyingObject(store->getPointerOperand(), 0));
        if (llvm::any_of(instruction.users(), [&](llvm::User *user) {
              return !loop.contains(llvm::cast<llvm::Instruction>(user));
            }))
          results.push_back(&instruction);
      }
    return llvm::all_of(tables, [&](llvm::Value *table) { return isOnlyWriter(*table); });
  }

  bool isKnown(llvm::Value &value) const {
    auto *instruction = dyn_cast<llvm::Instruction>(&value);
    if (!instruction || loop.contains(instruction) || llvm::isa<llvm::AllocaInst>(instruction))
      return !llvm::isa<llvm::Argument>(value);
    const StaticPlace place = placeOf(&value, instruction->getDataLayout());
    return place.stride == 0 && llvm::isa<llvm::AllocaInst>(place.root);
  }

  bool isOnlyWriter(llvm::Value &table) const {
    const auto *global = dyn_cast<llvm::GlobalVariable>(&table);
    if (global ? !global->hasInitializer() : !llvm::isa<llvm::AllocaInst>(table))
      return false;
    return llvm::all_of(accessesOf(table), [&](llvm::Instruction *access) {
      return loop.contains(access) || isLabel(*access) ||
             (llvm::isa<llvm::LoadInst>(access) &&
              (!global || dominators.dominates(loop.getHeader(), access->getParent())));
    });
  }

  void replace(llvm::BasicBlock &entry) {
    llvm::BasicBlock *exit = loop.getExitBlock();
    for (llvm::PHINode &phi : exit->phis())
      phi.addIncoming(phi.getIncomingValueForBlock(loop.getExitingBlock()), loop.getHeader());
    llvm::Constant **next = replacements.data();
    for (llvm::Instruction *value : results) {
      llvm::Constant *constant = *next++;
      value->replaceAllUsesWith(constant ? constant
                                         : llvm::Constant::getNullValue(value->getType()));
    }
    for (llvm::Value *table : tables) {
      llvm::Constant *contents = *next++;
      auto *rom = new llvm::GlobalVariable(lifting.module(), contents->getType(), true,
                                           llvm::GlobalValue::InternalLinkage, contents);
      const Variable *variable = lifting.program.variableOf(*table);
      lifting.program.attach(
          *rom, lifting.program.addVariable(
                    variable ? *variable : Variable{.shape = lifting.program.shapeOf(*table)}));
      table->replaceAllUsesWith(rom);
    }
    auto *bypass = llvm::BasicBlock::Create(entry.getContext(), "evaluated", entry.getParent());
    llvm::BranchInst::Create(exit, bypass);
    for (llvm::PHINode &phi : exit->phis())
      phi.setIncomingBlock(phi.getNumIncomingValues() - 1, bypass);
    loop.getHeader()->removePredecessor(&entry, true);
    entry.getTerminator()->replaceSuccessorWith(loop.getHeader(), bypass);
    llvm::removeUnreachableBlocks(*entry.getParent());
  }

  Lifting &lifting;
  llvm::Loop &loop;
  const llvm::DominatorTree &dominators;
  std::vector<llvm::Instruction *> results;
  llvm::SetVector<llvm::Value *> tables;
  /// For the results, then the tables.
  std::vector<llvm::Constant *> replacements;
};

bool evaluateOneLoop(Lifting &lifting) {
  const llvm::DominatorTree dominators(lifting.top);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(loops.getLoopsInPreorder(), [&](llvm::Loop *loop) {
    return LoopEvaluation(lifting, *loop, dominators).run();
  });
}

bool evaluateCall(Lifting &lifting, llvm::CallInst &call) {
  if (markerOf(call) || call.getType()->isVoidTy() ||
      !llvm::all_of(call.operands(), llvm::IsaPred<llvm::Constant>))
    return false;
  try {
    Evaluator evaluator(lifting.program, lifting.module(), maxOptionalSteps);
    evaluator.execute(call);
    if (!evaluator.writtenObjects().empty())
      return false;
    call.replaceAllUsesWith(evaluator.resultOf(call));
  } catch (const Evaluator::Stuck &) {
    return false;
  }
  call.eraseFromParent();
  return true;
}

} // namespace

std::vector<llvm::Function *> takeGlobalInitializers(Lifting &lifting) {
  llvm::GlobalVariable *list = lifting.module().getNamedGlobal("llvm.global_ctors");
  if (!list)
    return {};
  std::vector<llvm::Function *> all;
  for (llvm::Value *entry : list->getInitializer()->operands()) {
    auto *function = llvm::cast<llvm::Function>(llvm::cast<llvm::User>(entry)->getOperand(1));
    if (!function->getName().starts_with("_GLOBAL__"))
      all.push_back(function);
    else
      for (llvm::Instruction &instruction : llvm::instructions(*function))
        if (auto *call = dyn_cast<llvm::CallInst>(&instruction))
          all.push_back(call->getCalledFunction());
  }
  list->eraseFromParent();

  Constants needed;
  addReferences(lifting.top, needed);
  std::vector<llvm::Function *> initializers;
  for (llvm::Function *function : llvm::reverse(all))
    if (targetOf(*function, &needed)) {
      addReferences(*function, needed);
      initializers.push_back(function);
    }
  return {initializers.rbegin(), initializers.rend()};
}

void evaluateGlobalInitializers(Lifting &lifting, llvm::ArrayRef<llvm::Function *> initializers) {
  if (initializers.empty())
    return;
  Evaluator evaluator(lifting.program, lifting.module(), maxRequiredSteps);
  evaluator.isStartUp = true;
  llvm::Function *running = nullptr;
  try {
    for (llvm::Function *initializer : initializers)
      evaluator.call(*(running = initializer));
    commit(evaluator);
  } catch (const Evaluator::Stuck &stuck) {
    const llvm::GlobalVariable *target = targetOf(*running, nullptr);
    const Variable *variable = target ? lifting.program.variableOf(*target) : nullptr;
    Diagnostic problem = error(
        "initializer-not-constant", variable ? variable->location : lifting.signature.location,
        fmt::format("the initial value of '{}' cannot be worked out at compile time",
                    variable ? variable->name : "a global"));
    if (const Location where = lifting.program.locate(*stuck.instruction))
      problem.notes.emplace_back(where, "evaluation stopped here");
    fail(std::move(problem).help("initialise it from constants, or pass it as an argument"));
  }
}

void evaluateStaticInitializers(Lifting &lifting, llvm::Function &function) {
  bool hasGuards = false;
  for (llvm::BasicBlock &block : function)
    if (const auto guard = guardAt(block)) {
      evaluateGuarded(lifting, block, *guard);
      hasGuards = true;
    }
  if (hasGuards)
    llvm::removeUnreachableBlocks(function);
}

bool evaluateConstantCode(Lifting &lifting) {
  bool changed = false;
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(lifting.top)))
    if (auto *call = dyn_cast<llvm::CallInst>(&instruction))
      changed |= evaluateCall(lifting, *call);
  while (evaluateOneLoop(lifting))
    changed = true;
  return changed;
}

} // namespace weir::frontend
