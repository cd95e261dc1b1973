#include "Block.h"

namespace weir::hardware {

unsigned callIntervalOf(const Kernel &kernel) { return overlapsCalls(kernel) ? kernel.ii : 0; }

} // namespace weir::hardware
