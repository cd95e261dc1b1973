#include "Rams.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

/// Words this few take no more LUTs as flip-flops than as RAM. They then need no `generate` block
/// for each bank, which is what costs Verilator time.
bool suitsRegisters(const Ram &ram) {
  constexpr uint64_t fewWords = 4;
  constexpr uint64_t manyBanks = 64;
  // A second writer would otherwise take a whole block for each bank.
  if (ram.writers() > 1 && ram.depth <= fewWords && ram.memory && ram.memory->storageImpl.empty())
    return true;
  // Synthesis cannot tell a one-bit address from an enable, and then sees too many ports.
  return ram.depth <= std::max(ram.writers(), 1U) ||
         (ram.style == Ram::Style::Distributed && ram.depth <= fewWords &&
          instances(ram.lanes) >= manyBanks);
}

void buildFromRegisters(Netlist &netlist, const Ram &ram) {
  std::vector<Bits> words;
  for (uint64_t address = 0; address < ram.depth; ++address) {
    const Bits word =
        netlist.reg(fmt::format("{}_word{}", ram.name, address), ram.width, ram.lanes);
    std::vector<Choice> writes;
    Bits isWritten = netlist.boolean(false);
    for (const Ram::Access &port : ram.ports) {
      if (!port.writeEnable)
        continue;
      writes.push_back({port.writeEnable & equal(port.address, address), port.writeData});
      isWritten = isWritten | writes.back().condition;
    }
    netlist.update(word, writes.empty() ? word : lastOf(writes), isWritten);
    if (ram.contents || ram.startsCleared)
      word->powerUp = llvm::APInt(word->totalBits(), 0);
    for (uint64_t copy = 0; ram.contents && copy < instances(ram.lanes); ++copy)
      word->powerUp->insertBits(ram.contents(copy, address), copy * ram.width);
    words.push_back(word);
  }
  for (const Ram::Access &port : ram.ports)
    if (port.readData)
      netlist.drive(port.readData, netlist.delay(ram.name + "_read", choose(words, port.address),
                                                 port.readEnable));
}

/// Gives `port` the word that `read` shows a cycle after each of the port's reads, and holds it.
void holdForPort(Netlist &netlist, const Ram &ram, const Ram::Access &port, Bits read) {
  const Bits isFresh = netlist.delay(ram.name + "_was_read", port.readEnable);
  netlist.drive(port.readData,
                select(isFresh, read, netlist.delay(ram.name + "_held", read, isFresh)));
}

/// Synthesis merges two reads of one address, and a block RAM cannot then give each its own
/// output register. So they become one port here.
void mergePorts(Netlist &netlist, Ram &ram) {
  Ram::Access merged{.address = ram.ports.front().address,
                     .readData = netlist.wire(ram.name + "_read", ram.width, ram.lanes),
                     .readEnable = netlist.boolean(false)};
  std::vector<Choice> writes;
  for (const Ram::Access &port : ram.ports) {
    merged.readEnable = merged.readEnable | port.readEnable;
    holdForPort(netlist, ram, port, merged.readData);
    if (!port.writeEnable)
      continue;
    writes.push_back({port.writeEnable, port.writeData});
    merged.writeEnable = writes.front().condition | port.writeEnable;
    merged.writeData = lastOf(writes);
  }
  ram.ports = {merged};
}

/// A read in every cycle, which sees the word that the bank's first port writes in that cycle.
Bits addTransparentRead(Netlist &netlist, Ram &bank, Bits address) {
  const Ram::Access write = bank.ports.front();
  const Bits stored = netlist.wire(bank.name + "_stored", bank.width, bank.lanes);
  bank.ports.push_back(
      {.address = address, .readData = stored, .readEnable = netlist.boolean(true)});
  const Bits collides = write.writeEnable & equal(write.address, address);
  return select(netlist.delay(bank.name + "_collides", collides),
                netlist.delay(bank.name + "_newest", write.writeData), stored);
}

/// Two writers from RAMs that take one. A word is the XOR of two banks, and each port writes its
/// own bank a cycle late, once it has read the other.
void buildFromXorBanks(Netlist &netlist, const Ram &ram) {
  std::vector<Ram> banks;
  for (const Ram::Access &port : ram.ports) {
    const std::string name = fmt::format("{}_bank{}", ram.name, banks.size());
    const Bits writes = netlist.reg(name + "_writes", 1, port.writeEnable->lanes);
    netlist.update(writes, port.writeEnable);
    writes->powerUp = llvm::APInt(writes->totalBits(), 0);
    banks.push_back({.name = name,
                     .width = ram.width,
                     .depth = ram.depth,
                     .lanes = ram.lanes,
                     .style = ram.style,
                     .ports = {{netlist.delay(name + "_address", port.address), writes,
                                netlist.wire(name + "_data", ram.width, ram.lanes)}},
                     .startsCleared = true,
                     .memory = ram.memory});
  }
  banks.front().contents = ram.contents;
  banks.front().copiesDiffer = ram.copiesDiffer;
  banks.front().startsCleared = !ram.contents;

  for (const auto &[index, port] : llvm::enumerate(ram.ports)) {
    Ram &own = banks[index];
    const Bits other = addTransparentRead(netlist, banks[1 - index], port.address);
    netlist.drive(own.ports.front().writeData,
                  netlist.delay(own.name + "_word", port.writeData) ^ other);
    if (port.readData)
      holdForPort(netlist, ram, port, addTransparentRead(netlist, own, port.address) ^ other);
  }
  for (Ram &bank : banks)
    netlist.addRam(std::move(bank));
}

bool readsOneAddressTwice(const Ram &ram) {
  return ram.ports.size() == 2 && ram.ports[0].address == ram.ports[1].address &&
         ram.ports[0].readEnable && ram.ports[1].readEnable;
}

/// An UltraRAM port reads or writes in a cycle, and only one of the two ports reads the old word
/// while the other writes it.
bool suitsUltraRam(const Ram &ram) {
  return !readsOneAddressTwice(ram) && llvm::count_if(ram.ports, [](const Ram::Access &port) {
                                         return port.writeEnable && port.readData;
                                       }) < 2;
}

} // namespace

void addMappableRam(Netlist &netlist, Ram ram, const Device &device) {
  if (suitsRegisters(ram))
    return buildFromRegisters(netlist, ram);
  if (ram.style == Ram::Style::Ultra && !suitsUltraRam(ram))
    ram.style = Ram::Style::Block;
  if (ram.style == Ram::Style::Block && readsOneAddressTwice(ram))
    mergePorts(netlist, ram);
  if (device.family == Family::Ice40 && ram.writers() > 1) {
    // The XOR banks of fewer words would take three or four blocks that are nearly empty.
    constexpr uint64_t fewWords = 16;
    if (ram.depth > fewWords)
      return buildFromXorBanks(netlist, ram);
    ram.style = Ram::Style::Distributed;
  }
  netlist.addRam(std::move(ram));
}

} // namespace weir::hardware
