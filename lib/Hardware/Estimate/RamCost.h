#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir::hardware {

/// What one copy of a memory takes, as Yosys maps it.
struct RamCost {
  double luts = 0;
  uint64_t flipFlops = 0;
  uint64_t blocks = 0;
};

/// `width` counts the bits of a word that are not the same at every address.
RamCost costOfRam(const Ram &ram, unsigned width, Family family);

/// The LUTs for one bit of a ROM that is built from logic.
double lutsOfRomColumn(uint64_t depth, unsigned lutInputs);

} // namespace weir::hardware
