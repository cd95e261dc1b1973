#pragma once

#include "weir/Analysis/IndexSets.h"

namespace weir {

/// Whether the sites of `a` may together run more often than those of `b`, for some inputs. Also
/// true where that is not known: data decide, or the iterations are no boxes with fixed strides.
bool mayRunMoreOften(llvm::ArrayRef<Site> a, llvm::ArrayRef<Site> b);

} // namespace weir
