// Functions that are built once for several calls.
//
// Every call keeps its own copy of the function's body through all passes and the scheduler, so
// each analysis sees the arrays and streams that this call really uses. Its scalar arguments are
// opaque, so the copies come out alike. They are then folded into one:
//
//   call { %x = load @a[%i] ... }      call(true) { %first = argument
//   call { %y = load @b[%i] ... }                   %x = load @a[%i] if %first
//                                                   %y = load @b[%i] if not %first
//                                                   %z = select %first, %x, %y ... }
//                                      call(false)
//
// Two operations become one only if they compute the same, and each access keeps the cycle that
// its own schedule gave it. A copy that differs too much stays a function of its own.
#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir::hardware {

/// `buildNetlist`, with one instance of a function for all calls that never run together and whose
/// copies fold. In `kernel`, those calls then have one name and one set of local arrays.
std::unique_ptr<Netlist> buildSharedNetlist(Kernel &kernel, const Device &device,
                                            Diagnostics *diagnostics = nullptr);

} // namespace weir::hardware
