// The dimensions that hide in the subscripts of a flat array, as in `a[i * N + j]`.
#pragma once

#include "weir/Analysis/Linear.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::transforms {

struct Shape {
  /// Outermost first. One size if the array shows no rows.
  std::vector<uint64_t> sizes;
  /// Those of each access, each of which stays within its dimension.
  llvm::DenseMap<const Op *, std::vector<Linear>> subscripts;
};

/// For an array of one dimension with this many elements.
Shape findShape(const Kernel &kernel, const Memory &memory, uint64_t elements);

/// For a flat `ap_memory` port: the steps from row to row, plane to plane and so on, rising.
std::vector<uint64_t> pitchesOf(const Kernel &kernel, const Memory &memory);

using Pitches = llvm::DenseMap<const Memory *, std::vector<uint64_t>>;

/// A port has one split, which cannot follow lanes along two of its hidden dimensions. So such an
/// access spans whole rows instead, and each lane picks its element among a few.
///
///   before (rows of 12, lanes r and c of 4)     after (a lane w of 12)
///     load @a[12 * (4 * %i + r) + 4 * %j + c]     %row = load @a[12 * (4 * %i + r) + w] if w / 4
///     == %j
///                                                 pick %row, 4 * %j + c
void spreadOverRows(Kernel &kernel, const Pitches &pitches);

} // namespace weir::transforms
