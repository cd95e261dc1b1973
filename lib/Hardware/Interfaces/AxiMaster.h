#pragma once

#include "Hardware/Storage/Memories.h"
#include "Hardware/Storage/Stream.h"

namespace weir::hardware {

/// Moves the words of one `m_axi` port in one direction, for one task.
struct Mover {
  const Port *port = nullptr;
  bool isWrite = false;
  std::string name;
  /// The body of its task.
  const Region *task = nullptr;
  /// Whether `first` may lead to before the base address.
  bool isSigned = false;
  unsigned firstBits = 1;
  unsigned lengthBits = 1;

  /// Each asks for `length` elements from `first`: see `request`.
  std::optional<Outlet> requests;
  std::optional<Outlet> outgoing;
  Inlet incoming;
  /// For volatile stores: whether one has not been answered yet.
  Bits isUnanswered;

  Bits request(Bits first, Bits length) const;
  /// The request for one element.
  Bits request(const Op &access, llvm::ArrayRef<Bits> subscripts) const;
};

/// The `m_axi` bundles.
class AxiMasters {
public:
  AxiMasters(Netlist &target, const Kernel &source, const Device &chip, const Arguments &inputs);

  /// Null for an operation that is not on an `m_axi` port.
  Mover *moverOf(const Op &op) const { return byOperation.lookup(&op); }

  /// For a volatile operation: whether volatile stores before it are still on their way. Null if
  /// there can be none.
  Bits storesAheadOf(const Op &op) const;

  /// Connects the operations. Returns whether every store has been acknowledged.
  Bits finish();

private:
  void findMovers(const Region &region);
  void buildWrites(const MasterBundle &bundle, llvm::ArrayRef<Mover *> writers);
  void buildReads(const MasterBundle &bundle, llvm::ArrayRef<Mover *> readers);
  Stream buildBursts(Mover &mover, Bits mayStart);

  Netlist &netlist;
  const Kernel &kernel;
  const Device &device;
  const Arguments &arguments;
  std::deque<Mover> movers;
  llvm::DenseMap<const Op *, Mover *> byOperation;
  llvm::DenseMap<const Op *, const Region *> taskOfVolatile;
  /// For each port that is written: whether a store to it may still be on its way.
  llvm::MapVector<const Port *, Bits> isUnsettled;
};

} // namespace weir::hardware
