#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// For the hardware alone: overlaps the calls of pipelined functions in a kernel under
/// `ap_ctrl_none`. Each task then repeats its own calls, without waiting for the others.
///
///     before                      after
///       dataflow { A() B() }        dataflow { { for (;;) A() } { for (;;) B() } }
///
/// It is legal where only streams join the tasks, and no port needs to know when a call ends.
/// Otherwise each pipelined task gets a warning.
void repeatCalls(Kernel &kernel, PassContext &context);

} // namespace weir
