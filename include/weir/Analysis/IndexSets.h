#pragma once

#include "weir/Analysis/Linear.h"

namespace weir {

/// A number of elements: `factor`, times `extent` where that is set at run time.
struct Size {
  uint64_t factor = 1;
  std::optional<Extent> extent;
  /// `extent` is cut to this.
  uint64_t largestExtent = 1;

  bool isConstant() const { return !extent; }
  uint64_t largest() const { return factor * largestExtent; }
};

/// The iterations of a nest in which all of `conditions` hold.
struct Site {
  /// Outermost first.
  llvm::SmallVector<Loop *, 4> loops;
  std::vector<Op *> conditions;
};

/// A place that touches `length` consecutive elements of an array in each of its iterations.
struct Sweep {
  llvm::SmallVector<Loop *, 4> loops;
  /// It runs where all the conditions of any one entry hold.
  std::vector<std::vector<Op *>> guards;
  /// The operation of the innermost body at which it happens.
  const Op *position = nullptr;
  /// Of the first element.
  std::vector<Linear> address;
  uint64_t length = 1;
};

/// Exact answers about sets of iterations and subscripts, in time that does not depend on their
/// size. Inputs are parameters, so an answer holds for every call. Whatever depends on data may
/// take any value, and a question that is too hard gets the cautious answer.
class IndexSets {
public:
  /// For nests of up to `depth` loops, always given from the same outermost level.
  explicit IndexSets(size_t depth);
  ~IndexSets();

  /// Leaves out the inputs for which `subscript` would leave its array, unless none would remain.
  /// Only the iterations in which `whereZero` is zero count.
  void assumeInBounds(const Site &site, const Linear &subscript, uint64_t size,
                      const Linear &whereZero = {});
  /// The same for those that surely make a function of the inputs false.
  void assume(Op *condition);
  /// And for those that surely make `extent` and all of `forms` negative in one iteration.
  void assumeNotAllNegative(const Site &site, const Extent &extent, llvm::ArrayRef<Linear> forms);
  bool mayAllBeNegative(const Site &site, const Extent &extent, llvm::ArrayRef<Linear> forms);

  /// Whether the extent's division never rounds.
  bool isWhole(const Extent &extent);

  bool mayRun(const Site &site);
  /// Of `form + scale * size`. Nothing if the site never runs.
  Range bounds(const Site &site, const Linear &form, const Size &size = {}, int64_t scale = 0);
  /// Of `a - b`, in the calls in which the site runs.
  Range excessOf(const Size &a, const Size &b, const Site &site);
  /// In rising order; nothing if there are more than `limit`.
  std::optional<std::vector<int64_t>> values(const Site &site, const Linear &form, size_t limit);

  /// For each dimension, one more than the subscript of the last element, in row-major order, that
  /// the sweeps may touch; 0 where they touch none. With one dimension, it is at `least` that.
  /// Calls in which one of the trip counts `ignoredIfZero` is zero may get any answer.
  std::optional<std::vector<Extent>> endOf(llvm::ArrayRef<Sweep> sweeps,
                                           const std::optional<Size> &least = {},
                                           llvm::ArrayRef<Op *> ignoredIfZero = {});
  /// Whether they surely touch the last element of an array of `sizes`, in every call in which they
  /// may touch any.
  bool reach(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes);
  /// Whether the sweeps of one dimension may touch one of its last `distance` elements, in every
  /// call in which they may touch any and `size` exceeds `least`. Their subscripts must do so
  /// whatever the data.
  bool approach(llvm::ArrayRef<Sweep> sweeps, const Size &size, int64_t distance,
                const Size &least);
  /// Whether the two are equal for all inputs, once clamped at zero.
  bool areEqual(const Size &a, const Size &b);

  /// Whether some guard of the sweep holds in every iteration.
  bool alwaysRuns(const Sweep &sweep);
  /// Whether the sweeps together touch each element of an array of `sizes` once, in row-major
  /// order. Those that share a position happen in the order given.
  bool coverInOrder(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes);
  /// Whether they surely touch each element, in any order.
  bool cover(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> sizes);
  /// Whether `earlier` have surely touched the elements of `later`, each in the same iteration
  /// of the loops that the two share.
  bool precede(llvm::ArrayRef<Sweep> earlier, const Sweep &later);

private:
  class Solver;
  std::unique_ptr<Solver> solver;
};

} // namespace weir
