#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Target/Device.h"

namespace weir {

/// Fills in the lowered body's `Schedule`: a cycle for each operation, and an II and a depth for
/// each innermost loop.
///
/// The timing contract, which the hardware relies on. `checkSchedule` checks all of it but the
/// order of `m_axi` accesses and the last rule.
///
/// - A segment is the body of an innermost loop, or a run of operations between loops and
///   dataflow regions. Its cycles count from 0, and it lasts `lengthOf` cycles. Whatever it uses
///   from outside, and the predicate and initial values of a loop, are steady registers.
/// - An operation takes its operands and predicate in `cycle`. Its value is there, as the output
///   of logic, in `readyCycle`. A use in a later cycle needs registers.
/// - Iterations start `ii` cycles apart. They may drift further apart at any stage, and every
///   dependence still holds. Only the sharing of a port or unit between different cycles needs them
///   to stay a multiple of `ii` apart. `repeat` is ready in a cycle below `ii`.
/// - A pipelined function that is one run overlaps its calls in the same way, at `callII`.
/// - A variable of an innermost loop is one register. It is read in its `cycle` and written at
///   the end of `writeCycle`, less than `ii` cycles later. Or it `isBypassed`: it is written
///   exactly `ii` cycles later, so it reads as its `next` while the iteration before is in the
///   write cycle, and else as its register. A chain of L variables so spans a recurrence of L
///   cycles. Variables of other loops are written when the body ends.
/// - `Mul` has `latency` registers after the product, and `DotProduct` one more than it has terms.
///   An operation that has a core has the core's. Other pure operations have none.
/// - Each operation with a core has a `unit`, and so may a `DotProduct`, or a `Mul` with latency 1.
///   Each task numbers its own units. An operation takes its unit in `cycle`, for the core's
///   `interval` or else for one cycle. Those spans do not meet within a segment, even modulo `ii`,
///   except that a quotient and its remainder may start together. Segments that share a unit never
///   run together.
/// - A load has latency 1, or 0 from registers and from small ROMs. Loads see a store from the
///   next cycle on; in the same cycle they see the old word. Registers and ROMs serve any number
///   of accesses, and of several stores to one register in a cycle the last in the region wins.
///   Accesses share a RAM's `port` in one cycle only if they reach different banks or
///   their predicates are exclusive. Within the design, stores prefer port 0 and loads port 1.
/// - `Read` has latency 0. Reads of one channel keep their order, across iterations too, one in
///   a cycle unless their predicates are exclusive; so do writes. `CanRead` and `CanWrite` are
///   later than the access before them, and no later than the one after; but see
///   `Loop::pollsAhead`.
/// - On an `m_axi` port, loads are ordered like the reads of one channel and stores like its
///   writes. A `Burst` precedes what it announces, and a read burst follows earlier stores. An
///   `inBurst` load has latency 0; another load sends its address in `cycle`, and blocks for its
///   data `latency` cycles later.
/// - Prints and asserts keep their order; those of one iteration may share a cycle.
/// - No access passes a `Read` or `Write` of a channel that `handsOver` a memory. Where tasks feed
///   back, no `Read` passes a `Write` to another task.
void scheduleKernel(Kernel &kernel, const Device &device, Diagnostics &diagnostics);

/// Calls `bug` if the schedule breaks the contract. It shares only the dependence analysis with the
/// scheduler; `watchAccessOrder` checks that.
void checkSchedule(const Kernel &kernel);

/// The cycles of a call that never waits on a port, or nothing if they depend on data.
std::optional<uint64_t> estimateCycles(const Kernel &kernel);

/// The same where each unknown count is what `loop_tripcount` says, or else `unhinted`.
uint64_t nominalCycles(const Kernel &kernel, uint64_t unhinted = 1);

/// Gives `copy`, which `clone` made of `scheduled` before that was lowered, the results that the
/// C++ states: each II, each FIFO's depth, and the kind of RAM that each port needs.
void transferResults(const Kernel &scheduled, Kernel &copy);

} // namespace weir
