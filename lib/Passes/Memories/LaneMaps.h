#pragma once

#include "weir/Graph/Builder.h"

namespace weir {

/// An index for each of several lanes.
using LaneChoice = llvm::SmallVector<std::pair<const Lane *, Op *>, 2>;

/// `value` at these indices, which may themselves vary along the lanes that they replace.
Op *pickAll(Builder &build, Op *value, LaneChoice choice);

/// Which lane instance gives a static subscript each of its values.
class InverseMap {
public:
  /// Nothing unless `subscript` is static and no two instances share a value below `size`.
  static std::optional<InverseMap> of(const Op &subscript, uint64_t size);

  /// Whether some instance has the static value `position`. Adds that instance to `choice`.
  Op *apply(Builder &build, Op *position, LaneChoice &choice) const;

private:
  Lanes lanes;
  /// For each lane and each value of the subscript.
  std::vector<std::vector<std::optional<int64_t>>> indices;
};

/// Whether each lane of an access moves exactly one of its subscripts, and that one injectively
/// and statically, so that no two lanes meet.
bool isStaticallyInjective(const Op &access);

} // namespace weir
