// Small rewrites that free objects from memory, or pointers from doubt.
#include "Steps.h"
#include "StoredPointers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weir::frontend {

using llvm::dyn_cast;

StaticPlace placeOf(llvm::Value *pointer, const llvm::DataLayout &layout) {
  StaticPlace place{pointer};
  while (auto *step = dyn_cast<llvm::GEPOperator>(place.root)) {
    llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4> terms;
    llvm::APInt constant(64, 0);
    if (!step->collectOffset(layout, 64, terms, constant))
      break;
    place.offset += constant.getSExtValue();
    for (const auto &[index, stride] : terms)
      place.stride = std::gcd(place.stride, stride.abs().getZExtValue());
    place.root = step->getPointerOperand();
  }
  return place;
}

std::vector<llvm::Instruction *> accessesOf(llvm::Value &root) {
  llvm::SetVector<llvm::Value *> pointers;
  llvm::SetVector<llvm::Instruction *> accesses;
  pointers.insert(&root);
  bool isStored = false;
  for (size_t next = 0; next < pointers.size(); ++next)
    for (llvm::User *user : pointers[next]->users()) {
      auto *instruction = dyn_cast<llvm::Instruction>(user);
      auto *holder = dyn_cast<llvm::GlobalVariable>(user);
      if (!holder &&
          llvm::isa<llvm::GEPOperator, llvm::PHINode, llvm::SelectInst, llvm::Constant>(user))
        pointers.insert(user);
      else if (instruction)
        accesses.insert(instruction);
      // Once it is in memory, any pointer that is loaded may be this one.
      if ((holder || (llvm::isa<llvm::StoreInst>(user) && user->getOperand(0) == pointers[next])) &&
          !std::exchange(isStored, true))
        for (llvm::Function &function : holder ? *holder->getParent() : *instruction->getModule())
          for (llvm::Instruction &load : llvm::instructions(function))
            if (llvm::isa<llvm::LoadInst>(load) && load.getType()->isPointerTy())
              pointers.insert(&load);
    }
  return {accesses.begin(), accesses.end()};
}

bool findConstantGlobals(Lifting &lifting) {
  bool changed = false;
  for (llvm::GlobalVariable &global : lifting.module().globals()) {
    if (global.isConstant() || !global.hasInitializer() || global.use_empty())
      continue;
    if (llvm::all_of(accessesOf(global), [&](llvm::Instruction *access) {
          const auto *copy = dyn_cast<llvm::MemTransferInst>(access);
          return llvm::isa<llvm::LoadInst, llvm::ICmpInst>(access) || isLabel(*access) ||
                 (copy && llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(copy->getDest())));
        })) {
      global.setConstant(true);
      changed = true;
    }
  }
  return changed;
}

/// What `load` must find at a place that only `writers` store to, or null.
static llvm::Value *heldPointer(llvm::LoadInst &load, const StaticPlace &place,
                                llvm::ArrayRef<llvm::StoreInst *> writers,
                                const llvm::DominatorTree &dominators) {
  if (writers.empty()) {
    auto *global = dyn_cast<llvm::GlobalVariable>(place.root);
    if (!global || !global->hasInitializer() || !global->getInitializer()->needsRelocation())
      return nullptr;
    return llvm::ConstantFoldLoadFromConst(global->getInitializer(), load.getType(),
                                           llvm::APInt(64, place.offset), load.getDataLayout());
  }
  // Of stores that all come before the load, the last counts.
  if (!llvm::all_of(writers, [&](auto *store) { return dominators.dominates(store, &load); }))
    return nullptr;
  return (*llvm::max_element(writers, [&](auto *a, auto *b) { return dominators.dominates(a, b); }))
      ->getValueOperand();
}

/// The lowest offset in each object that a raw copy may write. A copy runs upward from its start.
static llvm::DenseMap<llvm::Value *, int64_t> findFirstOverwritten(llvm::Function &function) {
  llvm::DenseMap<llvm::Value *, int64_t> firsts;
  std::optional<StoredPointers> storedPointers;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    auto *store = dyn_cast<llvm::StoreInst>(&instruction);
    if (!store || !store->hasMetadata(rawCopyTag))
      continue;
    if (!storedPointers)
      storedPointers.emplace(function);
    const StaticPlace place = placeOf(store->getPointerOperand(), function.getDataLayout());
    for (llvm::Value *root : storedPointers->rootsOf(*store->getPointerOperand())) {
      int64_t &first = firsts.try_emplace(root, INT64_MAX).first->second;
      first = std::min(first, root == place.root ? place.offset : 0);
    }
  }
  return firsts;
}

bool forwardStoredPointers(llvm::Function &function) {
  const llvm::DataLayout &layout = function.getDataLayout();
  std::map<std::pair<llvm::Value *, int64_t>, std::vector<llvm::StoreInst *>> stores;
  llvm::DenseSet<llvm::Value *> indexed;
  std::vector<llvm::LoadInst *> loads;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) ||
        !llvm::getLoadStoreType(&instruction)->isPointerTy())
      continue;
    if (auto *load = dyn_cast<llvm::LoadInst>(&instruction)) {
      loads.push_back(load);
      continue;
    }
    const StaticPlace place = placeOf(llvm::getLoadStorePointerOperand(&instruction), layout);
    if (!llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(place.root))
      return false;
    if (place.stride != 0)
      indexed.insert(place.root);
    stores[{place.root, place.offset}].push_back(llvm::cast<llvm::StoreInst>(&instruction));
  }
  // A pointer that is never read back would keep its object in memory for nothing.
  if (loads.empty()) {
    for (const auto &[place, writers] : stores)
      for (llvm::StoreInst *store : writers)
        store->eraseFromParent();
    return !stores.empty();
  }

  const auto firstOverwritten = findFirstOverwritten(function);
  const llvm::DominatorTree dominators(function);
  bool changed = false;
  for (llvm::LoadInst *load : loads) {
    const StaticPlace place = placeOf(load->getPointerOperand(), layout);
    if (place.stride != 0 || indexed.contains(place.root) ||
        firstOverwritten.lookup_or(place.root, INT64_MAX) < place.offset + layout.getPointerSize())
      continue;
    llvm::Value *held = heldPointer(*load, place, stores[{place.root, place.offset}], dominators);
    if (!held)
      continue;
    load->replaceAllUsesWith(held);
    load->eraseFromParent();
    changed = true;
  }
  return changed;
}

namespace {

/// Splits an access through `c ? &local : other` in two. Returns the access of `other`, if any.
llvm::Instruction *separateLocal(llvm::Instruction &access, llvm::Instruction &choice,
                                 const StaticPlace &local, llvm::Value *chosen, int64_t offset) {
  llvm::IRBuilder<> builder(&choice);
  llvm::Value *isLocal = nullptr;
  llvm::Value *other = nullptr;
  if (auto *select = dyn_cast<llvm::SelectInst>(&choice)) {
    const bool isFirst = select->getTrueValue() == chosen;
    isLocal = isFirst ? select->getCondition() : builder.CreateNot(select->getCondition());
    other = select->getOperand(isFirst ? 2 : 1);
  } else if (auto &phi = llvm::cast<llvm::PHINode>(choice);
             llvm::any_of(phi.operands(), [&](llvm::Value *each) {
               return each != chosen && !llvm::isa<llvm::UndefValue>(each);
             })) {
    llvm::PHINode *flag = builder.CreatePHI(builder.getInt1Ty(), phi.getNumOperands());
    for (const llvm::Use &each : phi.operands())
      flag->addIncoming(builder.getInt1(each == chosen), phi.getIncomingBlock(each));
    isLocal = flag;
    other = builder.Insert(phi.clone());
    llvm::cast<llvm::PHINode>(other)->replaceUsesOfWith(chosen,
                                                        llvm::UndefValue::get(phi.getType()));
  }

  const auto redirect = [&](llvm::Instruction &target, llvm::Value *base, int64_t distance) {
    builder.SetInsertPoint(&target);
    target.setOperand(llvm::isa<llvm::StoreInst>(target),
                      builder.CreatePtrAdd(base, builder.getInt64(distance)));
  };
  if (!other) {
    redirect(access, local.root, local.offset + offset);
    return nullptr;
  }
  llvm::Instruction *thenEnd = nullptr;
  llvm::Instruction *elseEnd = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(isLocal, access.getIterator(), &thenEnd, &elseEnd);
  llvm::Instruction *copy = access.clone();
  copy->insertBefore(thenEnd->getIterator());
  if (llvm::isa<llvm::LoadInst>(access)) {
    llvm::PHINode *value = llvm::IRBuilder<>(&access).CreatePHI(access.getType(), 2);
    access.replaceAllUsesWith(value);
    value->addIncoming(copy, thenEnd->getParent());
    value->addIncoming(&access, elseEnd->getParent());
  }
  access.moveBefore(elseEnd->getIterator());
  redirect(*copy, local.root, local.offset + offset);
  redirect(access, other, offset);
  return &access;
}

} // namespace

bool separateChosenLocals(Lifting &lifting) {
  const llvm::DataLayout &layout = lifting.top.getDataLayout();
  std::vector<llvm::Instruction *> accesses;
  for (llvm::Instruction &instruction : llvm::instructions(lifting.top))
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction))
      accesses.push_back(&instruction);
  bool changed = false;
  while (!accesses.empty()) {
    llvm::Instruction *access = accesses.back();
    accesses.pop_back();
    const StaticPlace place = placeOf(llvm::getLoadStorePointerOperand(access), layout);
    if (place.stride != 0 || !llvm::isa<llvm::PHINode, llvm::SelectInst>(place.root))
      continue;
    auto &choice = llvm::cast<llvm::Instruction>(*place.root);
    for (llvm::Value *chosen : choice.operands()) {
      const StaticPlace local = placeOf(chosen, layout);
      const Variable *variable = lifting.program.variableOf(*local.root);
      if (!llvm::isa<llvm::AllocaInst>(local.root) || local.stride != 0 ||
          (variable && variable->shape->contains(Shape::Kind::Array)))
        continue;
      if (llvm::Instruction *rest = separateLocal(*access, choice, local, chosen, place.offset))
        accesses.push_back(rest);
      changed = true;
      break;
    }
  }
  return changed;
}

bool splitChosenLoads(llvm::Function &function) {
  constexpr unsigned searchedInstructions = 200;
  bool changed = false;
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *load = dyn_cast<llvm::LoadInst>(&instruction);
    auto *choice = load ? dyn_cast<llvm::SelectInst>(load->getPointerOperand()) : nullptr;
    if (!choice || !load->isSimple())
      continue;
    const auto heldAt = [&](llvm::Value *pointer) -> llvm::Value * {
      auto from = load->getIterator();
      llvm::Value *value = llvm::findAvailablePtrLoadStore(
          llvm::MemoryLocation::get(load).getWithNewPtr(pointer), load->getType(), false,
          load->getParent(), from, searchedInstructions, nullptr, nullptr, nullptr);
      return value && value->getType() == load->getType() ? value : nullptr;
    };
    llvm::Value *ifTrue = heldAt(choice->getTrueValue());
    llvm::Value *ifFalse = heldAt(choice->getFalseValue());
    if (!ifTrue || !ifFalse)
      continue;
    load->replaceAllUsesWith(
        llvm::IRBuilder<>(load).CreateSelect(choice->getCondition(), ifTrue, ifFalse));
    load->eraseFromParent();
    changed = true;
  }
  return changed;
}

} // namespace weir::frontend
