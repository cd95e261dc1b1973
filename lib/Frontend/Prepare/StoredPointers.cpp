#include "StoredPointers.h"

#include "Frontend/Import/Opcodes.h"
#include "Steps.h"

#include <llvm/IR/InstIterator.h>

namespace weir::frontend {

using llvm::dyn_cast;

StoredPointers::StoredPointers(llvm::Function &top) : layout(top.getDataLayout()) {
  std::vector<llvm::Instruction *> accesses;
  for (llvm::Instruction &instruction : llvm::instructions(top))
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
        (llvm::getLoadStoreType(&instruction)->isPointerTy() ||
         instruction.hasMetadata(rawCopyTag)))
      accesses.push_back(&instruction);
  if (accesses.empty())
    return;
  for (llvm::GlobalVariable &global : top.getParent()->globals())
    if (global.hasInitializer() && global.getInitializer()->needsRelocation()) {
      std::vector<uint8_t> bytes(layout.getTypeAllocSize(global.getValueType()));
      writeBytes(*global.getInitializer(), bytes.data(), layout,
                 [&](const llvm::Constant &pointer) {
                   return addStored(global, const_cast<llvm::Constant &>(pointer));
                 });
    }
  for (bool changed = true; std::exchange(changed, false);)
    for (llvm::Instruction *access : accesses)
      for (llvm::Value *container : rootsOf(*llvm::getLoadStorePointerOperand(access)))
        changed |= llvm::isa<llvm::StoreInst>(access)
                       ? addStored(*container, *access->getOperand(0))
                       : loaded[access].set_union(contents[container]);
}

bool StoredPointers::addStored(llvm::Value &container, llvm::Value &pointer) {
  uint64_t offsetBits = 0;
  const Roots roots = trace(pointer, offsetBits);
  for (const llvm::Value *root : roots)
    offsetBitsIn[root] |= offsetBits;
  return contents[&container].set_union(roots);
}

StoredPointers::Roots StoredPointers::trace(llvm::Value &pointer, uint64_t &offsetBits) {
  Roots roots;
  Roots steps;
  steps.insert(&pointer);
  for (size_t next = 0; next < steps.size(); ++next) {
    const StaticPlace place = placeOf(steps[next], layout);
    offsetBits |= place.offset | place.stride;
    if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(place.root))
      roots.insert(place.root);
    else if (llvm::isa<llvm::LoadInst>(place.root))
      roots.set_union(loaded.lookup(place.root));
    else if (auto *choice = dyn_cast<llvm::Instruction>(place.root))
      for (llvm::Value *operand : choice->operands())
        if (operand->getType()->isPointerTy())
          steps.insert(operand);
  }
  return roots;
}

StoredPointers::Roots StoredPointers::rootsOf(llvm::Value &pointer) {
  uint64_t offsetBits = 0;
  return trace(pointer, offsetBits);
}

uint64_t StoredPointers::alignmentIn(const llvm::Value &root) const {
  constexpr uint64_t largest = uint64_t{1} << 31;
  return uint64_t{1} << llvm::countr_zero(offsetBitsIn.lookup(&root) | largest);
}

} // namespace weir::frontend
