#pragma once

#include "Hardware/Storage/Memories.h"

namespace weir::hardware {

/// The pins of scalar arguments and results, and their handshakes.
class ScalarPorts {
public:
  ScalarPorts(Netlist &target, const Kernel &source) : netlist(target), kernel(source) {}

  /// `isFree` holds between calls, `isWanted` while one should start, and `starts` when it does.
  /// Returns whether all arguments are there.
  Bits addInputs(Arguments &arguments, Bits isFree, Bits isWanted, Bits starts);

  /// Results with an acknowledgement are offered once, while `isFinishing`. Returns whether none
  /// is left.
  Bits addOutputs(const std::map<const Port *, Outcome> &outcomes, Bits isFinishing);

private:
  Netlist &netlist;
  const Kernel &kernel;
};

/// Whether the port has plain data pins in that direction.
bool hasInputPins(const Port &port);
bool hasOutputPins(const Port &port);

} // namespace weir::hardware
