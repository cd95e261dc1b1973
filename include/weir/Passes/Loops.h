#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Unrolls the loops that ask for it, those inside a pipelined loop or function, and small
/// constant loops over local data.
///
///   before                           after
///     loop %i < 80                     %x = load @a[lane]
///       %x = load @a[%i]               %t = reduce add lane %x
///       %s = %s + %x                   %s = %s + %t
///
/// A loop becomes a lane when it carries only reductions, packs or last values and no dependence
/// runs backwards through its body. Otherwise, or where constants differ from trip to trip, it is
/// copied, once the budget has accepted the price.
void unrollLoops(Kernel &kernel, PassContext &context);

/// Merges each innermost loop with the loops around it, so that its pipeline does not drain.
///
///   before                           after
///     loop %y < 4                      loop
///       %b = load @bias[%y]              %b = load @bias[%y] if %x == 0
///       loop %x < 8 ...                  ...
///       store @out[%y], %s               store @out[%y], %s if %x == 7
///
/// Code before an inner loop joins its first iteration, and code after it the last. A level is
/// left alone, with a remark, where merging it would slow every iteration. What is known of
/// memory dependences is recorded as facts, since the subscripts are no longer affine.
void flattenNests(Kernel &kernel, PassContext &context);

/// Loads the bounds of an inner loop in a task of their own, which runs ahead of the rows. The nest
/// can then be flattened.
///
///   before                           after
///     loop %r                          task: loop %r
///       %n = load @lengths[%r]           write @bounds, load @lengths[%r]
///       loop %i < %n ...               task: loop %r
///                                        loop %i < read @bounds ...
void fetchBoundsAhead(Kernel &kernel, PassContext &context);

/// Flattens the plain nests that burst. `flattenNests` leaves those for the HLS C++, since Vitis
/// finds a burst only in counted loops.
void flattenBurstNests(Kernel &kernel, PassContext &context);

/// Replaces every trip count and index by a counter variable and a `repeat` condition.
void lowerCounters(Kernel &kernel, PassContext &context);

/// Starts loops and calls together where they share no value, RAM or stream, and reads the bus
/// ahead of loops that do not affect the read.
///
///   before                           after
///     loop: store @a                   loop: store @a
///     loop: load @a                    loop: store @b {startsWithPrevious}
///     loop: store @b                   loop: load @a
void runSideBySide(Kernel &kernel, PassContext &context);

} // namespace weir
