#pragma once

#include "weir/Passes/Context.h"

namespace weir {

/// Announces runs of consecutive `m_axi` accesses, so that they travel as AXI bursts.
///
///   before                         after
///     loop y < h                     burst @in[0], h * 64
///       loop x < 64                  loop y < h
///         load @in[y * 64 + x]         loop x < 64
///                                        load.burst @in[y * 64 + x]
///
/// A burst covers as many enclosing loops as keep the addresses consecutive. It applies when
/// those loops have trip counts, the accesses happen in every iteration, and nothing else in them
/// uses the same direction of the bundle or could see the data move early or late. Otherwise
/// the remark `no-burst` names the obstacle. Rows with gaps between them are asked for a row ahead.
///
/// Where `max_widen_bitwidth` allows, the neighbouring accesses of an iteration become one access
/// along a lane, and the port's beats widen to hold them.
void inferBursts(Kernel &kernel, PassContext &context);

/// How far an `m_axi` port may be widened: a power of two, and 1 if it may not.
unsigned mostElementsPerBeat(const Port &port);

} // namespace weir
