// What a built design shows of itself and of its nests.
#pragma once

#include "Space.h"

namespace weir::fit {

/// Those of a call, or of `nominalFrames` if the goal speaks of frames. 0 if they are unknown.
uint64_t cyclesOf(const Kernel &scheduled, const Goal &goal);

/// The same for one run of a nest, by itself.
double cyclesAlone(Kernel &scheduled, const Nest &nest, const Goal &goal);

/// Why no option of the nest is faster than its fastest.
std::string limitOf(const Nest &nest);

} // namespace weir::fit
