#pragma once

#include "weir/Analysis/Uses.h"

namespace weir::reuse {

/// Moves `m_axi` accesses that would burst into helper nests of their own, where their loops are
/// about to be merged with other work. Vitis finds no burst in such a merged loop.
///
///   before                          after
///     loop y                          loop y, x (helper): write @fetched, load @in[y, x]
///       loop x: load @in[y, x]        loop y
///       ...                             loop x: read @fetched
///                                       ...
void addMovers(Kernel &kernel, const OpSet &bursting);

} // namespace weir::reuse
