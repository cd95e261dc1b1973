#include "Memories.h"

#include "Rams.h"
#include "weir/Graph/RamPins.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::hardware {
namespace {

bool hasPins(const Memory &memory) {
  return memory.port != nullptr && memory.port->protocol != Protocol::AxiLite;
}

/// The digits of a bank's addresses, with their values if `subscripts` are given.
std::vector<AddressDigit> digitsOf(const Memory &memory, llvm::ArrayRef<Bits> subscripts = {}) {
  std::vector<AddressDigit> digits;
  const std::vector<uint64_t> strides = stridesOf(memory);
  for (size_t index = strides.size(); index-- > 0;)
    if (!memory.dimensions[index].isBanked)
      digits.push_back({subscripts.empty() ? Bits() : subscripts[index],
                        memory.dimensions[index].size, strides[index]});
  if (memory.port == nullptr)
    orderDigits(digits);
  return digits;
}

/// For a static subscript that varies along one lane: whether each bank is reached, and by which
/// index of that lane.
std::pair<Bits, Bits> invert(Bits subscript, const Lane *banks) {
  std::vector<llvm::APInt> isReached(banks->count, llvm::APInt(1, 0));
  std::vector<llvm::APInt> source(banks->count, llvm::APInt(32, 0));
  for (const auto &[index, bank] : llvm::enumerate(subscript->values)) {
    if (bank.ult(banks->count)) {
      isReached[bank.getZExtValue()] = 1;
      source[bank.getZExtValue()] = index;
    }
  }
  Netlist &netlist = *subscript->owner;
  return {netlist.table({banks}, std::move(isReached)), netlist.table({banks}, std::move(source))};
}

/// The row-major offset of the bank at `point`, which gives the index along each lane.
uint64_t bankOffset(const Memory &memory, llvm::ArrayRef<const Lane *> laneOf,
                    llvm::ArrayRef<uint64_t> fixed, const LanePoint &point) {
  uint64_t offset = 0;
  for (const auto &[lane, index, stride] : llvm::zip(laneOf, fixed, stridesOf(memory))) {
    offset += index * stride;
    for (const auto &[along, position] : point)
      offset += along == lane ? position * stride : 0;
  }
  return offset;
}

} // namespace

Memories::Memories(Netlist &target, const Kernel &kernel, const Device &chip,
                   const Arguments &inputs)
    : netlist(target), schedule(kernel.schedule()), device(chip), arguments(inputs) {
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.isAccess())
      return;
    if (op.is(Opcode::Store))
      written.insert(op.memory);
    const bool isScalarPort = op.memory->port != nullptr && op.memory->isRegisters();
    for (const auto &[index, subscript] : llvm::enumerate(op.subscripts()))
      if (isScalarPort || !subscript->is(Opcode::Constant))
        varying.emplace(op.memory, index);
  });
}

bool Memories::isRom(const Memory &memory) const {
  return memory.port == nullptr && !written.contains(&memory);
}

Memories::BankSet &Memories::setOf(const Memory &memory, llvm::ArrayRef<Op *> subscripts) {
  BankSet set{.memory = &memory, .name = memory.name};
  for (const auto &[index, dimension] : llvm::enumerate(memory.dimensions)) {
    const bool isFixed = dimension.isBanked && !varying.contains({&memory, index});
    set.fixed.push_back(isFixed ? subscripts[index]->value.getLimitedValue(dimension.size - 1) : 0);
    set.laneOf.push_back(nullptr);
    if (isFixed)
      set.name += fmt::format("_{}", set.fixed.back());
    else if (dimension.isBanked)
      set.lanes.push_back(set.laneOf.back() = netlist.bankLane(set.lanes.size(), dimension.size));
  }
  BankSet *&known = setIndex[{&memory, set.fixed}];
  if (known == nullptr)
    known = &sets.emplace_back(std::move(set));
  return *known;
}

void Memories::add(MemoryAccess access) {
  const Memory &memory = *access.op->memory;
  // Control is arbitrary until the first edge of reset, and nothing restores a static.
  if (memory.isStatic && access.op->is(Opcode::Store))
    access.happens = access.happens & ~netlist.inReset();
  setOf(memory, access.op->subscripts()).accesses.push_back(std::move(access));
}

std::string Memories::pinPrefix(const BankSet &set, uint64_t copy) {
  const uint64_t offset = bankOffset(*set.memory, set.laneOf, set.fixed, pointOf(set.lanes, copy));
  uint64_t bank = 0;
  for (const auto &[dimension, stride] : llvm::zip(set.memory->dimensions, stridesOf(*set.memory)))
    if (dimension.isBanked)
      bank = bank * dimension.size + offset / stride % dimension.size;
  return bankName(*set.memory->port, bank);
}

Bits Memories::wordsFor(const Op &load) {
  const Memory &memory = *load.memory;
  BankSet &set = setOf(memory, load.subscripts());
  const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(&memory));
  if (memory.isRegisters()) {
    if (!written.contains(&memory))
      return arguments.at(memory.port).steady;
    if (!set.registers)
      set.registers = netlist.reg(set.name, memory.element.width, set.lanes);
    return set.registers;
  }
  Bits &data = set.readData[schedule[load].port];
  const std::string suffix = hasPins(memory) ? ramPinsOf(*memory.port, schedule[load].port).readData
                                             : fmt::format("_q{}", schedule[load].port);
  if (!data && hasPins(memory)) {
    std::vector<Bits> pins;
    for (uint64_t copy = 0; copy < instances(set.lanes); ++copy)
      pins.push_back(netlist.input(pinPrefix(set, copy) + suffix).resize(memory.element.width));
    data = unpack(set.lanes, concat(pins).named(set.name + suffix));
  } else if (!data) {
    data = netlist.wire(set.name + suffix, memory.element.width, set.lanes);
  }
  return data;
}

Bits Memories::pickBank(const Op &load, Bits words, llvm::ArrayRef<Bits> subscripts) {
  const BankSet &set = setOf(*load.memory, load.subscripts());
  // Wiring first, so that the multiplexers choose among fewer words.
  for (const bool isStatic : {true, false})
    for (const auto &[lane, subscript] : llvm::zip(set.laneOf, subscripts))
      if (lane != nullptr && subscript->isStatic() == isStatic)
        words = pick(lane, words, subscript);
  return words;
}

/// The access as each bank sees it: everything varies along the banks' lanes alone, and the one
/// subscript left is the address.
MemoryAccess Memories::towardBanks(const BankSet &set, MemoryAccess access) {
  Bits address = addressOf(netlist, digitsOf(*set.memory, access.subscripts));
  const auto follow = [&](const Lane *lane, Bits index) {
    for (Bits *signal : {&access.isWaiting, &access.happens, &access.value, &address})
      if (*signal)
        *signal = pick(lane, *signal, index);
  };
  Bits reaches = netlist.boolean(true);
  for (const auto &[banks, subscript] : llvm::zip(set.laneOf, access.subscripts)) {
    if (banks == nullptr)
      continue;
    if (subscript->lanes.empty()) {
      reaches = reaches & equal(subscript, netlist.laneIndex({banks}));
      continue;
    }
    if (!subscript->isStatic() || subscript->lanes.size() != 1)
      bug(access.op->location, "the lanes of an access do not each have their own bank");
    const auto [isReached, source] = invert(subscript, banks);
    reaches = reaches & isReached;
    follow(subscript->lanes.front(), source);
  }
  for (const Lane *lane : access.op->lanes)
    follow(lane, netlist.constant(1, 0));
  access.isWaiting = access.isWaiting & reaches;
  access.happens = access.happens & reaches;
  access.subscripts = {address};
  return access;
}

Ram::Access Memories::buildPort(BankSet &set, unsigned port) {
  std::vector<Choice> addresses;
  std::vector<Choice> words;
  Ram::Access result;
  for (const MemoryAccess &original : set.accesses) {
    if (schedule[*original.op].port != port)
      continue;
    netlist.location = original.op->location;
    const MemoryAccess access = towardBanks(set, original);
    addresses.push_back({access.isWaiting, access.subscripts.front()});
    Bits &enable = access.value ? result.writeEnable : result.readEnable;
    enable = enable ? enable | access.happens : access.happens;
    if (access.value)
      words.push_back({access.isWaiting, access.value});
  }
  if (!addresses.empty())
    result.address = lastOf(addresses);
  if (!words.empty())
    result.writeData = lastOf(words);
  return result;
}

Outcome Memories::buildRegisters(BankSet &set, Bits callStarts) {
  const Memory &memory = *set.memory;
  if (!set.registers)
    set.registers = netlist.reg(set.name, memory.element.width, set.lanes);
  std::vector<Choice> words;
  Bits isStored = netlist.boolean(false);
  for (const MemoryAccess &original : set.accesses) {
    const MemoryAccess access = towardBanks(set, original);
    words.push_back({access.happens, access.value});
    isStored = isStored | access.happens;
  }
  Bits enable = isStored;
  if (memory.port != nullptr && memory.port->isRead) {
    words.push_back({callStarts, arguments.at(memory.port).atStart});
    enable = enable | callStarts;
    // A volatile one follows its input until the call has stored to it.
    if (memory.isVolatile()) {
      const Bits isOwn = netlist.state(set.name + "_is_own", 1, set.lanes);
      netlist.update(isOwn, isStored | (isOwn & ~callStarts));
      words.insert(words.begin(), {~isOwn, arguments.at(memory.port).steady});
      enable = enable | ~isOwn;
    }
  }
  if (memory.isStatic) {
    std::vector<uint64_t> offsets;
    for (uint64_t copy = 0; copy < instances(set.lanes); ++copy)
      offsets.push_back(bankOffset(memory, set.laneOf, set.fixed, pointOf(set.lanes, copy)));
    set.registers->powerUp = gatherWord(memory, 0, offsets);
  }
  if (memory.isReset) {
    words.push_back(
        {netlist.inReset(), unpack(set.lanes, netlist.constant(*set.registers->powerUp))});
    enable = enable | netlist.inReset();
  }
  netlist.update(set.registers, words.empty() ? set.registers.like(0) : lastOf(words), enable);
  return {set.registers, isStored};
}

void Memories::buildPins(BankSet &set) {
  for (const unsigned index : {0, 1}) {
    const Ram::Access port = buildPort(set, index);
    if (!port.address)
      continue;
    const Bits none = netlist.boolean(false);
    const Bits starts =
        (port.readEnable ? port.readEnable : none) | (port.writeEnable ? port.writeEnable : none);
    // The output registers of a slow RAM may share its enable, so the last word is read again
    // until all have come through.
    Bits enable = starts;
    Bits isDue = port.readEnable;
    for (unsigned cycle = 1; isDue && cycle < set.memory->readLatency; ++cycle)
      enable = enable | (isDue = netlist.pulse(set.name + "_is_reading", isDue));
    Bits address = enable == starts
                       ? port.address
                       : select(starts, port.address,
                                netlist.delay(set.name + "_last_address", port.address, starts));
    Bits writes = port.writeEnable;
    const Port &outside = *set.memory->port;
    const RamPins names = ramPinsOf(outside, index);
    std::vector<std::pair<std::string, Bits>> pins;
    if (outside.isBram) {
      address = padBelow(address, llvm::Log2_32(bramBytes(outside)));
      writes = writes ? writes.resize(bramBytes(outside), true) : writes;
      pins = {{names.clock, netlist.input("ap_clk")}, {names.reset, netlist.inReset()}};
    }
    pins.insert(pins.end(), {{names.address, address},
                             {names.enable, enable},
                             {names.writeEnable, writes},
                             {names.writeData, port.writeData}});
    for (uint64_t copy = 0; copy < instances(set.lanes); ++copy)
      for (const auto &[pin, value] : pins)
        if (value)
          netlist.output(pinPrefix(set, copy) + pin, pick(value, pointOf(set.lanes, copy)));
  }
}

void Memories::buildRam(BankSet &set) {
  const Memory &memory = *set.memory;
  const std::vector<AddressDigit> digits = digitsOf(memory);
  const Ram::Access ports[] = {buildPort(set, 0), buildPort(set, 1)};
  Ram ram{.name = set.name, .depth = depthOf(digits)};

  // Banks that are always used alike become one memory of wider words.
  for (const Ram::Access &port : ports)
    for (const Bits control : {port.address, port.writeEnable, port.readEnable})
      if (control)
        ram.lanes = uniteLanes(ram.lanes, control->lanes);
  Lanes wordLanes = set.lanes;
  for (const Lane *lane : ram.lanes)
    wordLanes = withoutLane(wordLanes, lane);
  ram.width = memory.element.width * instances(wordLanes);

  for (const auto &[index, original] : llvm::enumerate(ports)) {
    if (!original.address)
      continue;
    Ram::Access &port = ram.ports.emplace_back(original);
    if (port.writeData)
      port.writeData = packAll(wordLanes, port.writeData);
    if (!port.readEnable)
      continue;
    const Bits data = set.readData.at(index);
    port.readData =
        wordLanes.empty() ? data : netlist.wire(set.name + "_word", ram.width, ram.lanes);
    if (port.readData != data)
      netlist.drive(data, unpack(wordLanes, port.readData));
  }
  if (hostPorts.contains(&memory))
    ram.ports.push_back(hostPorts[&memory]);

  ram.startsCleared = memory.isStatic && memory.contents.empty();
  if (memory.isStatic && !ram.startsCleared) {
    const auto offsetsAlong = [&](const Lanes &lanes, llvm::ArrayRef<uint64_t> fixed) {
      std::vector<uint64_t> offsets;
      for (uint64_t index = 0; index < instances(lanes); ++index)
        offsets.push_back(bankOffset(memory, set.laneOf, fixed, pointOf(lanes, index)));
      return offsets;
    };
    ram.copiesDiffer = !ram.lanes.empty();
    ram.contents = [&memory, digits, copies = offsetsAlong(ram.lanes, set.fixed),
                    inWord = offsetsAlong(wordLanes, std::vector<uint64_t>(set.fixed.size()))](
                       uint64_t copy, uint64_t address) {
      return gatherWord(memory, copies[copy] + offsetOf(digits, address), inWord);
    };
  }
  // Other banks are written, but not these.
  if (ram.isRom() && !ram.contents) {
    ram.startsCleared = false;
    ram.contents = [width = ram.width](uint64_t, uint64_t) { return llvm::APInt(width, 0); };
  }
  ram.style = styleOf(memory, ram, device);
  ram.memory = &memory;
  if (memory.isReset && !ram.isRom())
    restoreOnReset(netlist, ram, device);
  addMappableRam(netlist, std::move(ram), device);
}

std::map<const Port *, Outcome> Memories::finish(Bits callStarts) {
  for (const auto &[memory, port] : hostPorts)
    setOf(*memory, {});
  std::map<const Port *, Outcome> outcomes;
  for (BankSet &set : sets) {
    const Memory &memory = *set.memory;
    const bool isRegisters = memory.isRegisters();
    if (isRegisters && !written.contains(&memory))
      continue;
    netlist.location = memory.location;
    const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(&memory));
    netlist.beginSection((isRegisters ? "Registers " : "Memory ") + set.name);
    // The last access in this order wins. A register must keep the youngest iteration's word;
    // a RAM's port goes to the oldest, for which the others wait.
    llvm::stable_sort(set.accesses, [&](const MemoryAccess &a, const MemoryAccess &b) {
      return isRegisters ? a.cycle > b.cycle : a.cycle < b.cycle;
    });
    if (isRegisters)
      outcomes[memory.port] = buildRegisters(set, callStarts);
    else if (hasPins(memory))
      buildPins(set);
    else
      buildRam(set);
  }
  return outcomes;
}

} // namespace weir::hardware
