#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Chooses the operations that will run on functional units, from a trial schedule of a copy.
/// Floating-point operators, dividers, wide shifts and multipliers made of LUTs get a `Core` if
/// they can share one or if an iterative one is fast enough, and so does whatever `allocation`
/// or `bind_op` constrains. An operation with lanes is cut into as many as can take turns:
///
///   before                       after, at an II of 4
///     %s = fadd %a, %b <x8>        %s0 = fadd %a[0:2], %b[0:2] <x2> {core=1}
///                                  ...
///                                  %s3 = fadd %a[6:8], %b[6:8] <x2> {core=1}
///
/// Products on DSP blocks are cut in the same way, but need no core. The scheduler then gives
/// each of these operations its unit.
void bindOperators(Kernel &kernel, PassContext &context);

} // namespace weir
