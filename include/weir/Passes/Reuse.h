/// Data reuse: serving a loop nest's array accesses from a stream and a small buffer.
///
/// An `axis` array arrives once, in row-major order, and an `m_axi` array is fast only in that
/// order. These passes keep what is still needed of it on chip. Take rows of 64 pixels:
///
///     for (y = 0; y < 62; ++y)
///       for (x = 0; x < 63; ++x)
///         out[y][x] = in[y][x] + in[y + 2][x] + in[y + 2][x + 1];
///
/// 1. Normalize.h turns the source's counters and pointers into affine subscripts.
/// 2. `ArrayUse` finds the frame, which is the part of the array that one call moves: 64 x 64.
/// 3. BufferChoice.h picks a form of buffer for each task's accesses (its `Demand`). `out` is
///    written in order, so its store becomes a stream write. The loads of `in` are a sliding window
///    with offsets (0, 0), (2, 0) and (2, 1). These trail the newest pixel by 129, 1 and 0 beats,
///    so a line buffer of two rows and a register hold them.
/// 4. The chosen `Plan` adds a helper loop that runs the buffer, and replaces the loads:
///
///        loop 64 * 64 (helper)                 loop y, x
///          %p = read @in                         %w = read @in_windows
///          shift %p into the line buffer         write @out, sum of the three taps in %w
///          write @in_windows, taps if whole
///
/// 5. Once nests are flat, `buildReuseBuffers` fuses the two into one loop, or makes them tasks.
///
/// Other forms are a circular buffer, where inner loops go over the same elements again; a tile or
/// frame buffer, which serves any order; and none, where Sequence.h proves that data-dependent
/// accesses come in order. Every choice rests on a proof for all arguments, from isl (`IndexSets`)
/// or by induction. Where that fails or gives up, the next larger form is built.

#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Takes the divisions out of subscripts that came from a flat address, as through a pointer to a
/// row, where the loop bounds and the predicate prove that no column leaves its row.
///
///   before                                                  after
///     load @in[(y * 64 + x) / 64, (y * 64 + x) % 64]          load @in[y, x]
void recoverSubscripts(Kernel &kernel, PassContext &context);

/// Sets `Port::endsEarly` on each streamed array that is walked by a loop which data can end. It
/// runs before unrolling, so that the beats of a port do not depend on how its loops are built.
void findEarlyEnds(Kernel &kernel, PassContext &context);

/// Turns arrays that can move in row-major order into channels: `axis` and `ap_fifo` ports,
/// arrays between tasks, and memory ports whose elements are read again and again.
///
///   before (rows of 64)             after
///     loop y, x                       loop (helper): read @in, shift two rows, write @window
///       load @in[y, x]                loop y, x
///       load @in[y + 2, x + 2]          read @window
///
/// Accesses that already come in order become reads and writes where they stand. Otherwise a
/// helper loop keeps the span from the oldest element still needed to the newest (Cong et al.,
/// DAC 2014): in a line buffer where the reads trail the newest element by a few fixed distances,
/// else in a circular buffer. What is left is copied a row, a plane or, with a warning, a frame at
/// a time. Without inference, only accesses that come in order are accepted.
void planReuse(Kernel &kernel, PassContext &context);

/// Makes each helper loop run beside the loop that it serves, once nests are flat.
///
///   before                          after
///     loop: ... write @window if w    loop
///     loop: read @window if r ...       the helper's step, if !w or r
///                                       the user's step, if !r or w
///
/// The two become one loop, with no FIFO, when both take a step a cycle and neither's wait for
/// input can hold up the other. Any other helper becomes a task.
void buildReuseBuffers(Kernel &kernel, PassContext &context);

} // namespace weir
