#pragma once

// The layers of <weir/components/network.h> choose their own lanes, from two macros. Fitting such a
// kernel is a search for those.

#include "Flow/Fit/Search.h"

namespace weir {

/// The sources with the macros that `--fit` most likely ends with.
SourceOptions withFirstFolding(const CompileOptions &options);

bool isNetwork(const Kernel &kernel);

/// `first` was read from `withFirstFolding`.
Design foldNetwork(std::unique_ptr<Kernel> first, const CompileOptions &options,
                   Diagnostics &diagnostics, fit::Finisher finish);

} // namespace weir
