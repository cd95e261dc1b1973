#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Turns a count of comparisons against a ROM into a binary search, with one ROM for each level.
///
///   before                                     after
///     reduce add lane (%x >= @t[%row][lane])     %b0 = %x >= @t_level0[%row]
///                                                %b1 = %x >= @t_level1[%row][%b0] ...
///
/// Every row of the table must be sorted in one direction, in the comparison's order.
void buildSearchTrees(Kernel &kernel, PassContext &context);

/// Turns a chain of selects that compare one value with most of the numbers from 0 up into a
/// multiplexer. If no other number can occur, what the chain started from is no longer used.
void buildSwitches(Kernel &kernel, PassContext &context);

/// Finds ranges for loop variables: sums over a bounded trip count, counters that wrap at a
/// constant, and values that only ever copy narrow ones.
void boundVariables(Kernel &kernel, PassContext &context);

/// Replaces a loop variable by the constant that it starts at, where an iteration that begins with
/// that value ends with it, whatever else happens. A counter that wraps at 1 is such a variable.
///
///   before                                            after
///     %v = variable 0 then (%v == 0 ? 0 : %v + 1)       0
void foldConstantVariables(Kernel &kernel, PassContext &context);

/// Starts a static counter at its first value in each call, if every call leaves it there, as one
/// that counts the columns of whole rows does. The rates and cycles that it decides are then known.
void foldPeriodicStatics(Kernel &kernel, PassContext &context);

/// Turns a product of an outer loop's iteration number and a value that the loop does not change
/// into a running sum, where that saves a DSP block. In an innermost loop the sum would be a
/// recurrence, which might raise the II.
///
///   before                     after
///     %p = mul %i, %step         %p = variable 0 then %p + %step
void reduceStrength(Kernel &kernel, PassContext &context);

/// Rebuilds a deep network of XORs, shifts and masks in a recurrence, as in a CRC, as one sum of
/// constant columns over GF(2).
void flattenXorNetworks(Kernel &kernel, PassContext &context);

/// Rebuilds chains of one associative integer operation as trees, with what a loop carries joined
/// last. A conditional step `c ? s + x : s` counts as `s + (c ? x : 0)`. Where the steps of
/// a recurrence are used on the way, as in a prefix sum, each adds to the carried value directly.
void balanceTrees(Kernel &kernel, PassContext &context);

/// Where one step of a product or a wide sum outlasts a cycle and the loop asks for II=1,
/// interleaves the iterations over several partial results, which are combined after the loop.
void interleaveReductions(Kernel &kernel, PassContext &context);

/// Stores each ROM and static scalar in the fewest bits that its words need. The state of a state
/// machine is then quick to compare.
void narrowTables(Kernel &kernel, PassContext &context);

/// Computes each value and variable in no more bits than it can hold or its users read.
void narrowWidths(Kernel &kernel, PassContext &context);

/// Refuses a product or quotient so wide that spelling it out would exceed the memory budget.
void priceArithmetic(Kernel &kernel, PassContext &context);

/// Spells out reductions across lanes as trees, one operation for each level, and drops the
/// subscripts of streamed arrays, which hardware does not need.
void lowerReductions(Kernel &kernel, PassContext &context);

/// Spells out minima and maxima as comparisons. Any later rewrite would find them again.
void lowerExtrema(Kernel &kernel, PassContext &context);

} // namespace weir
