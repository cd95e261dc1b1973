#pragma once

#include "weir/Analysis/ArrayUse.h"

namespace weir::reuse {

/// Streams an array whose reader runs the same nest as its writer, whatever part of it that covers.
/// Where the writer skips elements that an earlier run wrote, the reader keeps them.
///
///   before                            after
///     task: loop %i < %n                task: loop %i < %n
///       store @a[%i], %x if %p            write @a, %x if %p
///     task: loop %i < %n                task: loop %i < %n
///       %y = load @a[%i]                  %new = read @a if %p
///                                         store @a[%i], %new if %p
///                                         %y = %p ? %new : load @a[%i]
bool streamInStep(Kernel &kernel, const ArrayUse &use);

} // namespace weir::reuse
