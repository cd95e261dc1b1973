#include "LoopPlan.h"

#include "Frontend/Prepare/Steps.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

bool mayChange(const llvm::Loop &loop, llvm::LoadInst &load) {
  const llvm::DataLayout &layout = load.getDataLayout();
  const StaticPlace read = placeOf(load.getPointerOperand(), layout);
  const auto sizeOf = [&](llvm::Instruction &access) {
    return static_cast<int64_t>(layout.getTypeStoreSize(llvm::getLoadStoreType(&access)));
  };
  if (load.isVolatile() || !llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(read.root))
    return true;
  return llvm::any_of(accessesOf(*read.root), [&](llvm::Instruction *access) {
    auto *store = dyn_cast<llvm::StoreInst>(access);
    if (!store || !loop.contains(store))
      return false;
    const StaticPlace written = placeOf(store->getPointerOperand(), layout);
    return written.root != read.root || written.stride != 0 || read.stride != 0 ||
           (written.offset < read.offset + sizeOf(load) &&
            read.offset < written.offset + sizeOf(*store));
  });
}

/// A bound such as `config.rows` or `n / 2` is worked out in each iteration, which hides that it
/// is fixed. Returns whether `value` is now outside the loop.
bool hoist(const llvm::Loop &loop, llvm::Value *value, unsigned depth = 0) {
  constexpr unsigned maxDepth = 12;
  auto *instruction = dyn_cast<llvm::Instruction>(value);
  if (!instruction || !loop.contains(instruction))
    return true;
  if (depth > maxDepth || llvm::isa<llvm::PHINode>(instruction) ||
      instruction->mayHaveSideEffects())
    return false;
  bool isFixed = true;
  for (llvm::Value *operand : instruction->operands())
    isFixed &= hoist(loop, operand, depth + 1);
  auto *load = dyn_cast<llvm::LoadInst>(instruction);
  if (!isFixed || (load && (load->getParent() != loop.getHeader() || mayChange(loop, *load))))
    return false;
  instruction->moveBefore(loop.getLoopPreheader()->getTerminator()->getIterator());
  return true;
}

bool onlyTests(const llvm::Loop &loop) {
  return loop.getHeader() != loop.getLoopLatch() &&
         llvm::all_of(*loop.getHeader(), [](const llvm::Instruction &instruction) {
           return isLabel(instruction) || !instruction.mayReadOrWriteMemory();
         });
}

bool mustEnd(const llvm::Loop &loop) {
  return llvm::all_of(loop.blocks(), [](const llvm::BasicBlock *block) {
    return llvm::all_of(*block, [](const llvm::Instruction &instruction) {
      return !instruction.isVolatile() &&
             (isLabel(instruction) || !llvm::isa<llvm::CallInst>(instruction) ||
              !instruction.mayHaveSideEffects());
    });
  });
}

bool feedsAddress(const llvm::Value &value, unsigned depth = 0) {
  constexpr unsigned maxDepth = 5;
  return value.getType()->isPointerTy() ||
         (depth < maxDepth &&
          llvm::any_of(
              value.users(),
              [&](const llvm::User *user) {
                return llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst,
                                 llvm::PHINode>(user) &&
                       feedsAddress(*user, depth + 1);
              }));
}

class Planner {
public:
  Planner(llvm::LoopInfo &all, llvm::ScalarEvolution &analysis)
      : loops(all), evolution(analysis), expander(analysis, "plan", false) {}

  LoopPlan plan(llvm::Loop &loop) {
    LoopPlan plan;
    llvm::SmallVector<llvm::BasicBlock *> exiting;
    loop.getExitingBlocks(exiting);
    const llvm::SCEV *count = nullptr;
    for (llvm::BasicBlock *block : exiting)
      if (!count && loops.getLoopFor(block) == &loop)
        count = countAt(loop, *block, plan);
    if (!count)
      return {};
    llvm::Instruction *before = loop.getLoopPreheader()->getTerminator();
    plan.count = expander.expandCodeFor(count, count->getType(), before);
    for (llvm::PHINode &phi : loop.getHeader()->phis())
      if (const llvm::SCEV *step = stepOf(loop, phi))
        plan.steps[&phi] = expander.expandCodeFor(step, step->getType(), before);
    return plan;
  }

private:
  const llvm::SCEV *countAt(llvm::Loop &loop, llvm::BasicBlock &block, LoopPlan &plan) {
    using namespace llvm::PatternMatch;
    auto *branch = dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (!branch)
      return nullptr;
    const llvm::SCEV *taken = evolution.getExitCount(&loop, &block);
    if (const llvm::SCEV *span = countSpan(loop, *branch))
      taken = span;
    plan.isExact = !llvm::isa<llvm::SCEVCouldNotCompute>(taken);
    if (!plan.isExact)
      taken = countNarrow(loop, *branch);
    plan.isExact = !llvm::isa<llvm::SCEVCouldNotCompute>(taken);
    // In `i < n && !found`, one half still gives a bound.
    if (!plan.isExact && match(branch->getCondition(), m_LogicalOp()))
      taken = evolution.getExitCount(&loop, &block, llvm::ScalarEvolution::SymbolicMaximum);
    if (llvm::isa<llvm::SCEVCouldNotCompute>(taken))
      return nullptr;
    plan.exiting = &block;
    plan.exit = branch->getSuccessor(loop.contains(branch->getSuccessor(0)));
    plan.testsFirst = &block == loop.getHeader() && onlyTests(loop);
    if (plan.testsFirst)
      return taken;
    if (evolution.getUnsignedRangeMax(taken).isAllOnes())
      taken = evolution.getZeroExtendExpr(
          taken,
          llvm::IntegerType::get(block.getContext(), taken->getType()->getIntegerBitWidth() + 1));
    return evolution.getAddExpr(taken, evolution.getOne(taken->getType()));
  }

  /// The count of `for (int i = a; i < a + n; ++i)`. LLVM leaves `a` in it, and so hides that the
  /// count is the same in each run.
  const llvm::SCEV *countSpan(llvm::Loop &loop, llvm::BranchInst &branch) {
    using namespace llvm::PatternMatch;
    llvm::Value *counter = nullptr;
    llvm::Value *first = nullptr;
    llvm::Value *span = nullptr;
    llvm::Value *end = nullptr;
    llvm::CmpPredicate test;
    if (branch.getParent() != loop.getHeader() || !loop.contains(branch.getSuccessor(0)) ||
        !match(branch.getCondition(), m_ICmp(test, m_Value(counter), m_Value(end))) ||
        !llvm::ICmpInst::isLT(test) || !match(end, m_Add(m_Value(first), m_Value(span))))
      return nullptr;
    const auto *steps = dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(counter));
    if (!steps || steps->getLoop() != &loop || !steps->getStepRecurrence(evolution)->isOne())
      return nullptr;
    if (evolution.getSCEV(span) == steps->getStart())
      std::swap(first, span);
    if (evolution.getSCEV(first) != steps->getStart() || !loop.isLoopInvariant(first) ||
        !loop.isLoopInvariant(span))
      return nullptr;
    const llvm::SCEV *count = evolution.getSCEV(span);
    if (llvm::ICmpInst::isSigned(test))
      return match(end, m_NSWAdd(m_Value(), m_Value()))
                 ? evolution.getSMaxExpr(count, evolution.getZero(span->getType()))
                 : nullptr;
    // An unsigned sum must be shown not to wrap.
    const llvm::SCEV *room = evolution.getConstant(~evolution.getUnsignedRangeMax(count));
    return evolution.isKnownPredicateAt(llvm::ICmpInst::ICMP_ULE, steps->getStart(), room, &branch)
               ? count
               : nullptr;
  }

  /// The count of `for (unsigned i = a; i < n; ++i)` where `n` is wider than `i`. If `i` wrapped,
  /// the loop would never end, which C++ rules out for one that has no stream or volatile access.
  const llvm::SCEV *countNarrow(llvm::Loop &loop, llvm::BranchInst &branch) {
    using namespace llvm::PatternMatch;
    constexpr unsigned narrowest = 32;
    const llvm::SCEV *unknown = evolution.getCouldNotCompute();
    llvm::CmpPredicate test;
    llvm::Value *counter = nullptr;
    llvm::Value *bound = nullptr;
    if (loop.getExitingBlock() != loop.getHeader() || branch.getParent() != loop.getHeader() ||
        !loop.contains(branch.getSuccessor(0)) || !mustEnd(loop) ||
        !match(branch.getCondition(), m_c_ICmp(test, m_ZExt(m_Value(counter)), m_Value(bound))) ||
        !llvm::ICmpInst::isLT(test) || !loop.isLoopInvariant(bound))
      return unknown;
    const auto *steps = dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(counter));
    const unsigned width = counter->getType()->getIntegerBitWidth();
    if (width < narrowest || !steps || steps->getLoop() != &loop ||
        !steps->getStepRecurrence(evolution)->isOne())
      return unknown;
    const llvm::SCEV *end = evolution.getSCEV(bound);
    if (llvm::ICmpInst::isSigned(test))
      end = evolution.getSMaxExpr(end, evolution.getZero(bound->getType()));
    end = evolution.getTruncateExpr(end, counter->getType());
    return evolution.getMinusSCEV(evolution.getUMaxExpr(end, steps->getStart()), steps->getStart());
  }

  const llvm::SCEV *stepOf(llvm::Loop &loop, llvm::PHINode &phi) {
    if (!evolution.isSCEVable(phi.getType()))
      return nullptr;
    const auto *recurrence = dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(&phi));
    if (!recurrence || recurrence->getLoop() != &loop || !recurrence->isAffine())
      return nullptr;
    // A step that is not constant takes a multiplier, which only an address is worth.
    const llvm::SCEV *step = recurrence->getStepRecurrence(evolution);
    if (llvm::isa<llvm::SCEVConstant>(step))
      return step;
    return phi.getType()->isIntegerTy() && feedsAddress(phi) ? step : nullptr;
  }

  llvm::LoopInfo &loops;
  llvm::ScalarEvolution &evolution;
  llvm::SCEVExpander expander;
};

} // namespace

LoopPlans planLoops(llvm::LoopInfo &loops, llvm::ScalarEvolution &evolution) {
  const auto outermostFirst = loops.getLoopsInPreorder();
  for (llvm::Loop *loop : outermostFirst)
    for (llvm::BasicBlock *end : {loop->getHeader(), loop->getLoopLatch()})
      if (auto *branch = dyn_cast<llvm::BranchInst>(end->getTerminator());
          branch && branch->isConditional() && loop->isLoopExiting(end))
        hoist(*loop, branch->getCondition());

  // An inner loop's count may add a counter to an outer loop.
  Planner planner(loops, evolution);
  LoopPlans plans;
  for (llvm::Loop *loop : llvm::reverse(outermostFirst))
    plans[loop] = planner.plan(*loop);
  return plans;
}

} // namespace weir::frontend
