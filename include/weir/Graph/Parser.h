#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// Reads what `printKernel` wrote whole, or a person wrote in its syntax. It folds nothing. Text
/// that is no valid graph fails with an error at its place in `file`.
std::unique_ptr<Kernel> parseKernel(std::string_view text, std::string_view file);

} // namespace weir
