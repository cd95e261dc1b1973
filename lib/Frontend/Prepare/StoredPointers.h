#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

namespace weir::frontend {

/// What the pointers that stay in memory, as in an array of pointers, can point into.
class StoredPointers {
public:
  using Roots = llvm::SmallSetVector<llvm::Value *, 4>;

  explicit StoredPointers(llvm::Function &top);

  /// The allocas and globals that `pointer` may point into.
  Roots rootsOf(llvm::Value &pointer);
  /// A power of two that divides the offset of every stored pointer into `root`.
  uint64_t alignmentIn(const llvm::Value &root) const;

private:
  /// Also ORs each offset and stride on the way into `offsetBits`.
  Roots trace(llvm::Value &pointer, uint64_t &offsetBits);
  bool addStored(llvm::Value &container, llvm::Value &pointer);

  const llvm::DataLayout &layout;
  /// For each object, where the pointers in it lead.
  llvm::DenseMap<const llvm::Value *, Roots> contents;
  llvm::DenseMap<const llvm::Value *, uint64_t> offsetBitsIn;
  /// What the loads seen so far give.
  llvm::DenseMap<const llvm::Value *, Roots> loaded;
};

} // namespace weir::frontend
