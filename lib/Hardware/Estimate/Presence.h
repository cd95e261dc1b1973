#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir::hardware {

/// How much of a net is left once synthesis has folded the constants of each lane, as the zeros of
/// a constant matrix remove their adders. Both are shares of its instances.
struct Presence {
  /// Those that are not constant.
  double varying = 1;
  /// Those that take logic or registers.
  double built = 1;
};

/// By id. It takes the constants of different nets to be independent.
std::vector<Presence> findPresences(const Netlist &netlist);

} // namespace weir::hardware
