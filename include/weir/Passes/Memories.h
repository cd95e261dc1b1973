#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Refolds the graph. Arrays that nothing writes, or that only copy a ROM, become ROMs, and stores
/// that nothing reads go. Within a region, a load takes its value from an earlier access to the
/// same word.
void simplify(Kernel &kernel, PassContext &context);

/// Refuses an access that always happens and provably leaves its dimension. Warns of a store that
/// data can take just past the end of its array, and drops it when they do.
void checkBounds(Kernel &kernel, PassContext &context);

/// Keeps a word in a variable for the length of a loop that touches no other word of its array.
///
///   before                           after
///     loop                             %c = load @c[%i]
///       %c = load @c[%i]               loop: %c = %c + %x
///       store @c[%i], %c + %x          store @c[%i], %c
void hoistAccesses(Kernel &kernel, PassContext &context);

/// Forwards a word that one of the last few iterations stored, through a variable, to its load.
///
///   before                           after
///     loop %i                          %p = load @a[0]
///       %p = load @a[%i]               loop %i: %p = %p + %x
///       store @a[%i + 1], %p + %x        store @a[%i + 1], %p
///
/// The loop must store to that array once, in every iteration, at a steady stride. If it is
/// then still short of ports, words that it only reads are carried from load to load likewise.
void carryStores(Kernel &kernel, PassContext &context);

/// Keeps one row of a local table that a nest fills row by row, where each element of the row above
/// is read before the one below it is written.
void contractArrays(Kernel &kernel, PassContext &context);

/// Copies a local RAM whose loads a pipelined loop cannot make in its II. Stores go to all copies.
void replicateArrays(Kernel &kernel, PassContext &context);

/// Turns local arrays whose subscripts are all known at compile time into SSA values. A dimension
/// that lanes run along stays one value that varies along a lane.
void promoteArrays(Kernel &kernel, PassContext &context);

/// Turns small local arrays into SSA values, with multiplexers for their run-time subscripts: those
/// that were partitioned completely, or that one iteration uses more often than a RAM could serve.
void promoteIndexedArrays(Kernel &kernel, PassContext &context);

/// Removes a loop that fills an array with one value, where the next nest updates every element
/// in turn: its first visit takes the value instead of loading it.
void foldClearingLoops(Kernel &kernel, PassContext &context);

/// Splits arrays into banks: a port as its pragmas say, and otherwise as little as lets each
/// iteration's accesses happen at once. Then gives every access the form that back ends expect:
/// each of its lanes selects banks along one dimension, one bank for each index.
void assignBanks(Kernel &kernel, PassContext &context);

/// Makes one store of those that exclusive branches make to the same word, so that they need one
/// port whenever they are scheduled. Nothing between them may touch that word.
///
///   before                          after
///     store @a[%i], %x if %p          %v = load @a[%j] if %q
///     %v = load @a[%j] if %q          store @a[%i], (%p ? %x : %y) if %p | %q
///     store @a[%i], %y if %q
void mergeStores(Kernel &kernel, PassContext &context);

/// Lets a read-modify-write of a RAM start every cycle, by keeping the latest stores in variables
/// and loading only when none of them has the address.
void forwardStores(Kernel &kernel, PassContext &context);

} // namespace weir
