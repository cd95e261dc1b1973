#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Whether two one-bit predicates are never true together.
bool areExclusive(const Op *p, const Op *q);

/// Whether two accesses of one iteration can touch the same word, in any of their lanes.
bool mayAlias(const Op &a, const Op &b);

/// Whether their subscripts can select the same bank.
bool mayShareBank(const Op &a, const Op &b);

/// The most of these accesses that can want one bank at once.
size_t bankPressure(llvm::ArrayRef<Op *> accesses);

/// The accesses as a load and a later store for each bank, or nothing if they are not just that.
llvm::SmallVector<std::pair<Op *, Op *>> pairByBank(llvm::ArrayRef<Op *> accesses);

/// Whether they touch the same word in each lane.
bool haveSameAddress(const Op &a, const Op &b);

/// The fewest iterations, at least one, after which `later` can touch a word that `earlier`
/// touched; nothing if it never can. Reads the loop's `DependenceFact`s, where flattening has left
/// what `nestDistance` found.
std::optional<uint64_t> carriedDistance(const Loop &loop, const Op &earlier, const Op &later);

/// The same by GCD and interval tests on the subscripts, over the iterations of a nest (outermost
/// first) as they will be numbered once it is flattened. The accesses may stand at any level of it.
std::optional<uint64_t> nestDistance(llvm::ArrayRef<const Loop *> nest, const Op &earlier,
                                     const Op &later);

class DependenceSolver;

/// `nestDistance`, with isl deciding what its quick tests cannot: where the subscripts differ by
/// more than a constant, bounds are not constant, or predicates keep the accesses apart.
class NestDependences {
public:
  explicit NestDependences(llvm::ArrayRef<Loop *> loops);
  ~NestDependences();

  std::optional<uint64_t> distance(const Op &earlier, const Op &later);

private:
  llvm::ArrayRef<Loop *> nest;
  /// Made on first need, as most nests have none.
  std::unique_ptr<DependenceSolver> solver;
};

DependenceFact::Kind dependenceKind(const Op &earlier, const Op &later);

} // namespace weir
