#pragma once

#include "Pragmas.h"

namespace weir::frontend {

/// For `config_rtl -reset state`: resets each static that has no `reset` pragma of its own.
void resetStatics(PragmaLog &log);

} // namespace weir::frontend
