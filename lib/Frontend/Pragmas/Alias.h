#pragma once

#include "Frontend/Prepare/Steps.h"

namespace weir::frontend {

/// Whether an `alias` pragma of the top function names this argument.
bool isAliased(Lifting &lifting, unsigned argument);

} // namespace weir::frontend
