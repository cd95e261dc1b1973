#pragma once

#include "Legality.h"
#include "weir/Graph/Rewriter.h"

namespace weir::transforms {

/// The values that `earlier` defines and that `later` or `roots` need, in order. It looks through
/// those that `isRepeatable`, and so lists their operands too.
llvm::SmallVector<Op *> liveValues(llvm::ArrayRef<Op *> earlier, llvm::ArrayRef<Op *> later,
                                   llvm::ArrayRef<Op *> roots,
                                   llvm::function_ref<bool(const Op &)> isRepeatable);

/// Whether the value is computed from its operands alone.
inline bool isPure(const Op &op) { return !op.isEffect() && !op.isLeaf(); }

/// A record like `original`, under the first free name that starts with `name`.
LoopInfo &copyRecord(Kernel &kernel, const LoopInfo &original, const std::string &name);
/// An array without dimensions, under the first free name that starts with that of `value`.
Memory &addScratch(Kernel &kernel, const Op &value);
std::string freeMemoryName(const Kernel &kernel, const std::string &name);

/// A rewriter that can give an array a layer for each iteration, or each lane, of a loop.
class NestRewriter : public Rewriter {
public:
  using Rewriter::Rewriter;

protected:
  /// Adds a first dimension. Each access that follows takes its subscript from `layers[&loop]`.
  void addLayers(Memory &memory, const Loop &loop, uint64_t count);
  Op layered(const Op &old);
  Op *rewrite(Op &old) override { return build.create(layered(old)); }
  void rewriteLoop(Loop &old) override;
  /// Called for each loop in place of `rewriteLoop`.
  virtual void transform(Loop &old) = 0;

  /// An array with a word for each iteration of `loop`, which lasts for one run of that loop.
  Memory &addColumn(const Op &value, const Loop &loop);
  /// The new value of `old`, or 0 where its predicate has left it unspecified.
  Op *definedValue(Op &old);

  llvm::DenseMap<const Loop *, Op *> layers;
  /// The old loops down to the one that is being transformed.
  llvm::SmallVector<Loop *> enclosing;

private:
  /// Outermost dimension first.
  llvm::DenseMap<const Memory *, llvm::SmallVector<const Loop *, 2>> layeredBy;
};

} // namespace weir::transforms
