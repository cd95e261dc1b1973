#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Support/Files.h"

namespace weir::verify {

/// Whether some task of a dataflow region makes non-blocking stream calls, or waits for a later
/// one.
bool needsConcurrentTasks(const Body &body);

/// Copies of source files, by path, that run such regions as the hardware does.
///
///   before                    after, on the same lines
///     hls::stream<int> s;       hls::stream<int> s; const bool b = bound(s, 2);
///     produce(s);               Tasks t1; t1.start([&] { produce(s); });
///     consume(s);               Tasks t2; t2.start([&] { consume(s); });
///
/// `source` is the graph as the front end reads it, and `design` has the depths. A region is left
/// in order unless each task is a call statement, or with feedback a loop.
Files withConcurrentTasks(const Kernel &source, const Kernel &design);

} // namespace weir::verify
