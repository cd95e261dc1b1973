#pragma once

#include "Hardware/Netlist/Logic.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::hardware {

/// The functional units of a kernel, each behind multiplexers for the operations that it serves.
///
/// A pipelined unit takes operands in every cycle and moves them on by itself, unless a client
/// holds one of its stages. An iterative unit starts when it is told to, and keeps its result.
class Units {
public:
  /// One operation that is bound to a unit.
  struct Client {
    const Op *op = nullptr;
    llvm::SmallVector<Bits, 3> operands;
    /// Whether the unit has these operands, which is so for one operation at most; and whether
    /// its iteration also moves on.
    Bits isSelected;
    Bits starts;
    /// If there are any: for each register of the unit, whether this client lets it load.
    std::vector<Bits> enables;
    /// A wire for the unit to drive. If `isEarly`, it gets what the last register is about to load.
    Bits result;
    bool isEarly = false;
  };

  Units(Netlist &target, const Kernel &source, const Device &chip);

  void add(Client client);
  /// Builds the units that now have all of their clients.
  void buildComplete();

private:
  struct Unit {
    size_t expected = 0;
    std::vector<Client> clients;
  };

  /// Each task numbers its units for itself.
  void findUnits(const Region &region, std::map<unsigned, Unit *> &numbered);

  Netlist &netlist;
  const Kernel &kernel;
  const Device &device;
  std::deque<Unit> units;
  /// By the id of each operation.
  llvm::DenseMap<unsigned, Unit *> unitOf;
  std::vector<Unit *> complete;
};

} // namespace weir::hardware
