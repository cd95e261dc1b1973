#pragma once

#include "Hardware/Storage/Memories.h"
#include "Hardware/Storage/Stream.h"
#include "WideBeats.h"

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
  /// The most and the fewest elements that one access moves.
  unsigned largestGroup = 1;
  unsigned smallestGroup = ~0U;

  /// Each asks for `length` elements from `first`: see `request`.
  std::optional<Outlet> requests;
  std::optional<Outlet> outgoing;
  Inlet incoming;
  /// For volatile stores: whether one has not been answered yet.
  Bits isUnanswered;

  /// Of the field of a request that tells how many elements each of its accesses moves.
  unsigned groupBits() const {
    return smallestGroup < largestGroup ? indexBits(largestGroup + 1) : 0;
  }
  Bits request(Bits first, Bits length, uint64_t group = 1) const;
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
  struct Requests;
  Requests takeRequests(Mover &mover, Bits mayStart);
  Runs widenRequests(const Mover &mover, Requests &requests);
  Stream buildBursts(const Mover &mover, const Requests &requests);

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
