#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Makes one operator of those in a pipeline of which an iteration needs at most one.
///
///   before                         after
///     %p = fmul %a, %b               %x = select %c, %a, %d
///     %q = fmul %d, %e               %y = select %c, %b, %e
///     %r = select %c, %p, %q         %r = fmul %x, %y
///
/// It takes floating-point operators, dividers and large multipliers, unless on a recurrence.
void mergeBranches(Kernel &kernel, PassContext &context);

/// Builds sums of constant multiples that have terms in common, such as the rows of a constant
/// matrix times a vector, as one graph of shifts and additions.
///
///   before                         after
///     %y = 5 * %a + 5 * %b           %s = add %a, %b
///     %z = 3 * %a + 3 * %b + %c      %y = add %s, (shl %s, 2)
///                                    %z = add (sub (shl %s, 2), %s), %c
///
/// A matrix of more than 8,192 entries keeps its lanes, which pick from the multiples of each
/// input. One on a recurrence, or in a loop that asks for an II above 1, stays as it is.
void buildAdderGraphs(Kernel &kernel, PassContext &context);

/// Puts products, and their sums across lanes, on cascades of DSP blocks. Narrow products that
/// share an operand share a block:
///
///   before                             after
///     %p = mul %w[pe, i], %x[i]          %a = concat %w[2g, i], zeros, %w[2g + 1, i]
///     %s = reduce add i, %p              %d = dot_product %a[0], %x[0], ..., %a[3], %x[3]
///                                        %s[2g], %s[2g + 1] = fields of %d
///
/// Fields may be too narrow for their sums. The low bits of the next field's sum are then worked
/// out in LUTs and subtracted, which makes the room, so results are exact for all operands.
/// Products on a recurrence are left alone, since a cascade takes several cycles.
void packProducts(Kernel &kernel, PassContext &context);

/// Packs narrow products as `packProducts` does, but with plain multiplications and additions,
/// which Vitis maps to DSP blocks itself.
void packProductsAsArithmetic(Kernel &kernel, PassContext &context);

/// Counts single bits across lanes with trees of counters that each fill a row of LUTs.
void compressCounts(Kernel &kernel, PassContext &context);

/// Leaves no multiplication that is larger than one DSP block, or cheaper without one.
///
///   before                    after
///     %p = mul %x, 23           %t = add %x, (shl %x, 1)
///     %q = mul %x, 12           %p = sub (shl %t, 3), %x
///                               %q = shl %t, 2
///
/// Constants become shifts and additions, shared among the products of one value. Wide operands
/// are cut to the size of a block, and without blocks into rows. The scheduler then pipelines
/// the additions like any others.
void lowerMultipliers(Kernel &kernel, PassContext &context);

/// Whether a `Mul` is more than the few additions or selections that this would make of it.
bool needsMultiplier(const Op &product, const Device &device);

/// Turns `c ? a + b : a - b` into one adder. That waits for `c`, so a recurrence keeps both.
void mergeAdders(Kernel &kernel, PassContext &context);

/// Cuts each addition, comparison and shift that cannot finish within a cycle into pieces that can.
void splitSlowOperations(Kernel &kernel, PassContext &context);

/// Spares a long delay line its clearing, so that it fits shift-register LUTs. The line keeps its
/// words from call to call, and each tap reads as the first value until a new word has reached it.
void maskDelayLines(Kernel &kernel, PassContext &context);

} // namespace weir
