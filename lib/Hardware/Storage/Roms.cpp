#include "Memories.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

/// The parts of a load's subscripts that are known at compile time, and the others.
struct SplitSubscripts {
  std::vector<AddressDigit> known;
  std::vector<AddressDigit> address;

  /// Looks into concatenations: one level of a search tree reaches only some of a table.
  void add(Bits subscript, uint64_t size, uint64_t stride) {
    if (subscript->isStatic()) {
      known.push_back({subscript, size, stride});
    } else if (subscript->is(Opcode::ZExt)) {
      add(subscript->operands[0], size, stride);
    } else if (subscript->is(Opcode::Concat)) {
      for (const Bits part : subscript->operands) {
        add(part, size, stride);
        if (part.width() >= indexBits(size))
          break;
        size = llvm::divideCeil(size, uint64_t{1} << part.width());
        stride <<= part.width();
      }
    } else if (size > 1) {
      const bool isShort = subscript.width() < indexBits(size);
      address.push_back({subscript, isShort ? uint64_t{1} << subscript.width() : size, stride});
    }
  }

  /// The offset of each element of a word, in the copy at `point`.
  std::vector<uint64_t> offsets(const LanePoint &point, const Lanes &wordLanes) const {
    std::vector<uint64_t> result(instances(wordLanes));
    for (auto [index, offset] : llvm::enumerate(result)) {
      LanePoint both = pointOf(wordLanes, index);
      llvm::append_range(both, point);
      for (const AddressDigit &digit : known)
        offset += valueAt(*digit.value, both).getLimitedValue(digit.radix) * digit.stride;
    }
    return result;
  }
};

/// Synthesis would move a table ahead of the registers on its address, into a cycle that has no
/// time for it. It leaves alone those with a power-up value.
void pinRegisters(Bits address) {
  if (address->kind == Net::Kind::Register && !address->powerUp)
    address->powerUp = llvm::APInt(address->totalBits(), 0);
  if (address->is(Opcode::Concat) || address->is(Opcode::Extract) || address->is(Opcode::ZExt) ||
      address->is(Opcode::Pick))
    llvm::for_each(address->operands, pinRegisters);
}

} // namespace

Bits buildRomLoad(Netlist &netlist, const Device &device, const Memory &memory,
                  llvm::ArrayRef<Bits> subscripts, Bits enable) {
  SplitSubscripts split;
  const std::vector<uint64_t> strides = stridesOf(memory);
  for (size_t index = subscripts.size(); index-- > 0;)
    split.add(subscripts[index], memory.dimensions[index].size, strides[index]);
  // With the shared digits lowest, the copies share the first levels of their logic.
  std::ranges::stable_partition(
      split.address, [](const AddressDigit &digit) { return digit.value->lanes.empty(); });
  orderDigits(split.address);
  const Bits address = addressOf(netlist, split.address);

  // Lanes that share the address share a word; the others each need a copy.
  Lanes knownLanes;
  for (const AddressDigit &digit : split.known)
    knownLanes = uniteLanes(knownLanes, digit.value->lanes);
  Lanes wordLanes = knownLanes;
  for (const Lane *lane : address->lanes)
    wordLanes = withoutLane(wordLanes, lane);
  if (split.address.empty())
    return unpack(wordLanes, netlist.constant(gatherWord(memory, 0, split.offsets({}, wordLanes))));

  if (!enable)
    pinRegisters(address);
  Ram rom{.name = memory.name + "_rom",
          .width = static_cast<unsigned>(memory.element.width * instances(wordLanes)),
          .depth = depthOf(split.address),
          .lanes = address->lanes,
          .copiesDiffer = wordLanes != knownLanes,
          .memory = &memory};
  const Bits word = netlist.wire(memory.name + "_word", rom.width, rom.lanes);
  rom.ports = {{.address = address, .readData = word, .readEnable = enable}};
  std::vector<std::vector<uint64_t>> offsets;
  for (uint64_t copy = 0; copy < (rom.copiesDiffer ? instances(rom.lanes) : 1); ++copy)
    offsets.push_back(split.offsets(pointOf(rom.lanes, copy), wordLanes));
  rom.contents = [&memory, digits = split.address, offsets](uint64_t copy, uint64_t at) {
    return gatherWord(memory, offsetOf(digits, at), offsets[copy]);
  };
  rom.style = styleOf(memory, rom, device);
  netlist.addRam(std::move(rom));
  return unpack(wordLanes, word);
}

} // namespace weir::hardware
