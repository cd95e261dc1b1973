// When the iterations of a loop may be reordered.
#pragma once

#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::transforms {

using Memories = llvm::SmallVector<Memory *, 2>;

/// The loops that stand directly in the region.
llvm::SmallVector<Loop *, 2> loopsIn(llvm::ArrayRef<Op *> region);

/// The loops from `root` down to the first that holds none, or several.
llvm::SmallVector<Loop *> chainOf(Loop &root);
/// Null if no loop has this name.
Loop *findLoop(const Kernel &kernel, const std::string &name);
bool holdsTasks(Op &op);
bool isStoredIn(llvm::ArrayRef<Op *> ops, const Memory &memory);

/// By how many elements, in row-major order, the access moves with each iteration of the loop.
int64_t addressStep(const Op &access, const Loop &loop);

/// Whether the operation computes on data with a multiplier, a divider or floating-point logic.
bool isCostly(const Op &op);

/// Whether all loops in `ops` are counted, and all effects plain accesses or assertions.
bool isPlain(llvm::ArrayRef<Op *> ops);
inline bool isPlain(const Loop &loop) { return isPlain(loop.op); }

/// Whether a pragma of the user's fixes the loop's place in its nest.
bool isPinned(const Loop &loop);

/// Whether interchange made the array, which is then banked exactly as its lanes ask.
inline bool isAccumulator(const Memory &memory) {
  return !memory.allowsAutomaticBanking && memory.pragmas.empty() && !memory.port;
}

/// The local arrays that only the loop uses, and through which no value passes from one of its
/// iterations to another. Each iteration could have a copy of its own.
Memories privateArrays(const Kernel &kernel, Loop &loop);
void markPrivate(LoopInfo &info, const Memory &memory);
void unmarkPrivate(LoopInfo &info, const Memory &memory);

/// Whether an access in `later` can touch, in a later iteration of the loop, a word that one in
/// `earlier` touched, with a store among the two. Both are parts of its body.
bool carriesDependence(Loop &loop, llvm::ArrayRef<Op *> earlier, llvm::ArrayRef<Op *> later,
                       const Memories &ignored);

/// Iteration n of a loop keeps to the `stride` subscripts from `start + n * stride` of a dimension.
struct Slicing {
  size_t dimension = 0;
  int64_t stride = 0;
  Linear start;

  bool operator==(const Slicing &) const = default;
};

/// For all accesses of the array in one run of `nest`, which is or holds `loop`.
std::optional<Slicing> slicingOf(const Loop &nest, const Memory &memory, const Loop &loop);

/// `inner` must be the only loop in the body of `outer`.
bool maySwap(const Kernel &kernel, Loop &outer, Loop &inner);

/// Whether `ops` surely store every element of the array.
bool storesAll(llvm::ArrayRef<Op *> ops, const Memory &memory);
/// Whether they surely load, or store, the first `count` elements behind a pointer.
bool touchesAll(llvm::ArrayRef<Op *> ops, const Memory &memory, Opcode kind, uint64_t count);
/// Whether they store every element, and load none.
bool overwrites(llvm::ArrayRef<Op *> ops, const Memory &memory);

/// Whether a load in the region may see what the array held before it.
bool readsOldContents(const Region &region, const Memory &memory);

/// How several iterations of a loop can share one run of the loops inside it.
struct Jam {
  /// An operation that folds one more term into a reduction.
  struct Fold {
    size_t termPlace = 0;
    /// The term counts where each of these has the given value.
    llvm::SmallVector<std::pair<Op *, bool>, 2> conditions;
  };

  Memories privates;
  /// What differs from one iteration to the next, once the terms of reductions are combined.
  OpSet varying;
  llvm::DenseMap<const Op *, Fold> folds;
  /// For each select in a reduction, the arm that holds the folds which it decides on.
  llvm::DenseMap<const Op *, Op *> bypasses;
  /// The variables of inner loops that continue a reduction.
  OpSet continued;
};

std::optional<Jam> planJam(const Kernel &kernel, Loop &loop);

} // namespace weir::transforms
