#pragma once

#include "weir/Graph/Kernel.h"

namespace weir::reuse {

/// Restates the accesses of `memory`, and the loops around them, in the terms that the planners
/// understand. Without `infers`, the loop nest and the number of accesses stay as they are. Returns
/// the body as it was.
std::unique_ptr<Body> normalizeAccesses(Kernel &kernel, const Memory &memory, bool infers);

/// Gives trip counts to the loops around the accesses of `memory`, without the iterations at their
/// ends that do nothing, and computes their counters from their indices.
void countAccesses(Kernel &kernel, const Memory &memory);

/// `recoverSubscripts`, for one array.
void recoverSubscriptsOf(Kernel &kernel, const Memory &memory);

/// Splits a loop that goes through several rows, as in `in[x / 2]` or with `if (++x == width)`, so
/// that the row and the column are indices. Returns whether there was one.
bool splitLoopIntoRows(Kernel &kernel, const Memory &memory);

/// Gives a trip count to a loop such as `for (unsigned i = 0; i < n; i += 2)` whose counter the
/// subscripts follow. Returns whether there was one.
bool countUnsignedLoop(Kernel &kernel, const Memory &memory);

/// Computes from loop indices a counter with a fixed step, as in `out[n++]`. Returns whether there
/// was one.
bool solveCounter(Kernel &kernel, const Memory &memory);

/// The loop variables from which the array's subscripts follow.
std::vector<Op *> countersOf(const Kernel &kernel, const Memory &memory);

} // namespace weir::reuse
