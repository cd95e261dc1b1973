#pragma once

#include "Run.h"

namespace weir::verify {

/// A port whose beats were free to follow each other at a reported II, and hardly ever did.
/// `kernel` is the RTL's.
std::optional<Diagnostic> findSlowPort(const Kernel &kernel, const Run &source, const Run &rtl);

} // namespace weir::verify
