#pragma once

#include "Hardware/Netlist/Logic.h"

#include <llvm/ADT/MapVector.h>

#include <set>

namespace weir::hardware {

/// A scalar argument, with one instance for each bank.
struct Argument {
  /// In the cycle that starts a call, and from the next one until the call ends.
  Bits atStart;
  Bits steady;
};
using Arguments = std::map<const Port *, Argument>;

/// A scalar result, and whether it is being stored.
struct Outcome {
  Bits value;
  Bits isStored;
};

/// A load or store in the cycle that starts it.
struct MemoryAccess {
  const Op *op = nullptr;
  unsigned cycle = 0;
  /// Whether it is in its stage and wanted, and whether it also goes ahead.
  Bits isWaiting;
  Bits happens;
  llvm::SmallVector<Bits, 3> subscripts;
  Bits value;
};

/// The RAMs and registers that loads and stores reach, and the pins of `ap_memory` ports.
class Memories {
public:
  Memories(Netlist &target, const Kernel &kernel, const Device &chip, const Arguments &inputs);

  bool isRom(const Memory &memory) const;
  void add(MemoryAccess access);
  /// The words that a load chooses from: the registers, or the output of its port of each bank.
  Bits wordsFor(const Op &load);
  Bits pickBank(const Op &load, Bits words, llvm::ArrayRef<Bits> subscripts);
  /// Gives an `s_axilite` array the port through which the host reaches it.
  void addHostPort(const Memory &memory, const Ram::Access &port) { hostPorts[&memory] = port; }

  /// Connects all accesses. `callStarts` loads the scalars that are both read and written.
  std::map<const Port *, Outcome> finish(Bits callStarts);

private:
  /// The banks that agree in every dimension that only constants index. Each such set is built
  /// on its own, which spares it the selection among accesses that never reach it.
  struct BankSet {
    const Memory *memory = nullptr;
    std::string name;
    /// For each dimension: its lane or null, and its constant index or 0.
    llvm::SmallVector<const Lane *, 3> laneOf;
    std::vector<uint64_t> fixed;
    Lanes lanes;

    std::vector<MemoryAccess> accesses;
    Bits registers;
    std::map<unsigned, Bits> readData;
  };

  BankSet &setOf(const Memory &memory, llvm::ArrayRef<Op *> subscripts);
  MemoryAccess towardBanks(const BankSet &set, MemoryAccess access);
  Ram::Access buildPort(BankSet &set, unsigned port);
  Outcome buildRegisters(BankSet &set, Bits callStarts);
  void buildRam(BankSet &set);
  void buildPins(BankSet &set);
  static std::string pinPrefix(const BankSet &set, uint64_t copy);

  Netlist &netlist;
  const Schedule &schedule;
  const Device &device;
  const Arguments &arguments;
  std::set<const Memory *> written;
  /// Each memory's dimensions that some access indexes with more than a constant.
  std::set<std::pair<const Memory *, size_t>> varying;
  std::map<std::pair<const Memory *, std::vector<uint64_t>>, BankSet *> setIndex;
  std::deque<BankSet> sets;
  llvm::MapVector<const Memory *, Ram::Access> hostPorts;
};

/// One lane for each banked dimension of the port's memory, if it has one.
Lanes bankLanesOf(Netlist &netlist, const Port &port);

/// The style that `bind_storage` asks for, or else the usual one.
Ram::Style styleOf(const Memory &memory, const Ram &ram, const Device &device);

/// No reset reaches the words of a RAM. So each gets a flag that reset clears, and reads as its
/// power-up contents until it is written again. Call this before the RAM is added.
void restoreOnReset(Netlist &netlist, Ram &ram, const Device &device);

/// One digit of an address.
struct AddressDigit {
  Bits value;
  uint64_t radix = 1;
  /// The distance between its values in the memory's row-major contents.
  uint64_t stride = 0;
};

/// The distance between the indices of each dimension in row-major order.
std::vector<uint64_t> stridesOf(const Memory &memory);
/// Puts the radices that are powers of two lowest, where they need no adder.
void orderDigits(std::vector<AddressDigit> &lowestFirst);
uint64_t depthOf(llvm::ArrayRef<AddressDigit> digits);
Bits addressOf(Netlist &netlist, llvm::ArrayRef<AddressDigit> lowestFirst);
/// The row-major offset that an address stands for.
uint64_t offsetOf(llvm::ArrayRef<AddressDigit> lowestFirst, uint64_t address);
/// The elements at `base` plus each offset, side by side; zero where there is none.
llvm::APInt gatherWord(const Memory &memory, uint64_t base, llvm::ArrayRef<uint64_t> offsets);

/// A ROM of just the words that one load can reach. `enable` is null for a read without latency.
Bits buildRomLoad(Netlist &netlist, const Device &device, const Memory &memory,
                  llvm::ArrayRef<Bits> subscripts, Bits enable);

} // namespace weir::hardware
