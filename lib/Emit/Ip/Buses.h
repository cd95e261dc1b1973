#pragma once

#include "weir/Hardware/Signals.h"

namespace weir::ip {

/// Pins that a block design connects as one, in the terms of Vivado's bus definitions.
struct Bus {
  struct Pin {
    /// Its name in the definition: "TDATA".
    std::string logical;
    std::string physical;
  };

  std::string name;
  /// "interface" or "signal".
  std::string library;
  /// "axis", "aximm", "clock"
  std::string type;
  bool isMaster = false;
  std::vector<Pin> pins;
  std::vector<std::pair<std::string, std::string>> parameters;
};

/// As in Vitis, strobes such as `_ap_vld` and `_ce0` belong to no bus.
std::vector<Bus> busesOf(const Kernel &kernel);

} // namespace weir::ip
