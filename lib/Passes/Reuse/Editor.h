#pragma once

#include "weir/Analysis/ArrayUse.h"
#include "weir/Graph/Rewriter.h"

#include <llvm/ADT/DenseMap.h>

#include <functional>

namespace weir::reuse {

/// A rewrite that is given as edits at places of the old body. Those at one place keep their order.
class Editor : public Rewriter {
public:
  using Action = std::function<void()>;
  /// New values for some old ones, such as a helper's own counters for the user's loop indices.
  using Bindings = llvm::SmallDenseMap<const Op *, Op *>;

  explicit Editor(Kernel &target) : Rewriter(target) {}

  using Rewriter::build;
  using Rewriter::kernel;
  using Rewriter::map;

  void before(const Op *op, Action action) { befores[op].push_back(std::move(action)); }
  void replace(const Op *op, std::function<Op *()> make) { substitutes[op] = std::move(make); }
  void atStart(const Region &region, Action action);
  /// Ahead of those given earlier, so that edits at the two ends of a region nest.
  void atEnd(const Region &region, Action action);

  /// Builds a function of inputs and loop indices here, wherever the old one stood.
  Op *recompute(Op *old, Bindings bindings = Bindings());
  Op *recompute(const Linear &form, unsigned width, const Bindings &bindings = Bindings());
  Op *allOf(llvm::ArrayRef<Op *> oldConditions, const Bindings &bindings = Bindings());
  /// `form`, from atoms that have been rewritten already.
  Op *valueOf(const Linear &form, unsigned width);
  /// A load or store like `access`, of another element.
  Op *redirect(const Op &access, Memory &memory, llvm::ArrayRef<Op *> subscripts);
  /// 64 bits wide.
  Op *valueOf(const Size &size);
  /// 64 bits wide, and from 0 to `largest`.
  Op *valueOf(const Extent &extent, uint64_t largest);
  /// Signed, and not clamped. A test gives one bit.
  Op *signedValueOf(const Extent &extent, unsigned width);
  /// The iterations of a rectangular loop, counting its predicate.
  Op *tripsOf(const Loop &loop);

  Channel &addChannel(std::string name, Type element, Location location);
  /// A one-dimensional RAM.
  Memory &addBuffer(std::string name, Type element, uint64_t words, Location location);
  LoopInfo &addLoop(std::string name, Location location, bool isHelper);

protected:
  Op *rewrite(Op &old) override;
  void rewriteRegion(const Region &old) override;

private:
  Op *recomputeInto(Op *old, Bindings &bindings);
  Op *inputOf(const Port &port);
  bool hasWideInput(const Extent &extent);

  template <typename Key> using Edits = llvm::DenseMap<const Key *, std::vector<Action>>;
  Edits<Op> befores;
  Edits<Region> starts;
  Edits<Region> ends;
  llvm::DenseMap<const Op *, std::function<Op *()>> substitutes;
};

/// The bits that hold 0 to `largest`.
unsigned bitsFor(uint64_t largest);

} // namespace weir::reuse
