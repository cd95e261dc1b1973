// Products of one value with many small constants, as a choice among all of its odd multiples.
#pragma once

#include "weir/Graph/Builder.h"

namespace weir::arithmetic {

/// Whether `op` is a product that has a known factor in each lane, and more lanes with the same
/// other factor than that has odd multiples.
bool suitsMultiples(const Op &op);

/// Builds such a product: an adder for each odd multiple, and then only wiring.
Op *pickMultiples(Builder &build, const Op &product, llvm::function_ref<Op *(Op *)> map);

} // namespace weir::arithmetic
