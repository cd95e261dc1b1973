#pragma once

#include "Hardware/Netlist/Logic.h"

namespace weir::hardware {

/// Adds an array's RAM, of one or two ports, in a form that synthesis can map to the device: as it
/// is, as registers, or as several simpler RAMs.
void addMappableRam(Netlist &netlist, Ram ram, const Device &device);

} // namespace weir::hardware
