// The passes that turn `#pragma HLS dataflow` into concurrent processes joined by FIFOs. The front
// end leaves each region as tasks that mean what they would if run in order. Take:
//
//     for (int f = 0; f < frames; ++f) {
//     #pragma HLS dataflow
//       int row[64], peak;
//       measure(in[f], row, peak);
//       scale(row, peak, out[f]);
//     }
//
// 1. `formDataflow` makes a channel of `peak`.
// 2. `planReuse` finds that `row` is written and read in the same order. `formBatch` moves the loop
//    into both tasks, so that frames overlap, and `row` becomes a channel too.
// 3. Had the orders differed, `shareRemainingArrays` would have kept `row` as a memory and started
//    `scale` after `measure`, and `overlapIterations` would have made it a ping-pong buffer.
// 4. `sizeFifos` sees that the two channels are reconvergent paths, and that `peak` is written last
//    but read first. It makes `row` deep enough for a frame.

#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Empties a stream that is declared in a loop at the end of each iteration, unless its two ends
/// are proved to move equally many words. Within one task it counts the words that are left.
/// Between two, the writer marks the end:
///
///     before   dataflow { { ... write @s } { ... read @s } }
///     after    dataflow { { ... write @s; write @s, mark } { ... read @s; do read @s until mark }
///     }
void drainStreams(Kernel &kernel, PassContext &context);

/// Where a loop around a region carries a variable that one task alone uses, that task keeps it in
/// a register of its own. The loop can then move into the tasks.
void keepStateInTasks(Kernel &kernel, PassContext &context);

/// Turns the tasks of each dataflow region, which so far mean what they would if run in order,
/// into processes that can run at once.
///
///     before                               after
///       for i { dataflow { A(i) B(i) } }     dataflow { { for i A(i) } { for i B(i) } }
///
/// Nested regions join their parent, and a scalar that one task hands to others travels through
/// channels. A stream with two readers or writers is refused, as are unequal totals.
void formDataflow(Kernel &kernel, PassContext &context);

/// Distributes a loop around a region whose tasks pass arrays that live for one iteration. Each
/// array gains a first dimension for the iteration, so it must then become a stream. Returns those
/// arrays, or nothing if the loop cannot be distributed.
///
///     before   for i { T a; dataflow { A(a) B(a) } }
///     after    dataflow { { for i A(a[i]) } { for i B(a[i]) } }
std::optional<std::vector<Memory *>> formBatch(Kernel &kernel, const LoopInfo &loop);

/// Brings the arrays that tasks still share after `planReuse` into the form that Vitis accepts:
/// one task writes each, and one later task reads it once the first has ended. Further readers get
/// copies. Tasks that share memory in any other way are merged, or refused without inference.
void shareRemainingArrays(Kernel &kernel, PassContext &context);

/// For the RTL alone: distributes the loops around regions whose tasks pass arrays, so that a
/// writer starts its next iteration while the reader is still in the previous one. An array that
/// carries nothing between iterations becomes a ping-pong buffer.
void overlapIterations(Kernel &kernel, PassContext &context);

/// Gives each channel of the scheduled body a depth that is proved not to deadlock and is tuned not
/// to slow the kernel, and a margin for Vitis where paths reconverge.
void sizeFifos(Kernel &kernel, PassContext &context);

/// Either operation is null if the channel has no such end.
[[noreturn]] void refuseUnequalTotals(const Channel &channel, const Op *write, uint64_t written,
                                      const Op *read, uint64_t wanted);

} // namespace weir
