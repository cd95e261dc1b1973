#include "Memories.h"
#include "Stream.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {

Lanes bankLanesOf(Netlist &netlist, const Port &port) {
  Lanes lanes;
  if (port.memory != nullptr)
    for (const Dimension &dimension : port.memory->dimensions)
      if (dimension.isBanked)
        lanes.push_back(netlist.bankLane(lanes.size(), dimension.size));
  return lanes;
}

Ram::Style styleOf(const Memory &memory, const Ram &ram, const Device &device) {
  const bool hasLatency =
      llvm::all_of(ram.ports, [](const auto &port) { return !port.readData || port.readEnable; });
  const llvm::StringRef asked = memory.storageImpl;
  if (!hasLatency)
    return Ram::Style::Distributed;
  // An UltraRAM powers up as zeros, and can hold nothing else then.
  if (asked.starts_with("uram") && device.family == Family::UltraScalePlus && !ram.contents)
    return Ram::Style::Ultra;
  if (ram.writers() > 1 || asked.starts_with("bram") || asked.starts_with("uram"))
    return Ram::Style::Block;
  if (asked == "lutram" || asked == "srl")
    return Ram::Style::Distributed;
  return usualStyle(ram.depth, ram.width, device);
}

std::vector<uint64_t> stridesOf(const Memory &memory) {
  std::vector<uint64_t> strides(memory.dimensions.size(), 1);
  for (size_t index = strides.size(); index-- > 1;)
    strides[index - 1] = strides[index] * memory.dimensions[index].size;
  return strides;
}

void orderDigits(std::vector<AddressDigit> &lowestFirst) {
  std::ranges::stable_partition(
      lowestFirst, [](const AddressDigit &digit) { return llvm::isPowerOf2_64(digit.radix); });
}

uint64_t depthOf(llvm::ArrayRef<AddressDigit> digits) {
  uint64_t depth = 1;
  for (const AddressDigit &digit : digits)
    depth *= digit.radix;
  return depth;
}

Bits addressOf(Netlist &netlist, llvm::ArrayRef<AddressDigit> lowestFirst) {
  Bits address = netlist.constant(1, 0);
  uint64_t depth = 1;
  for (const AddressDigit &digit : llvm::reverse(lowestFirst)) {
    if (digit.radix == 1)
      continue;
    depth *= digit.radix;
    const unsigned width = indexBits(depth);
    const Bits low = digit.value.resize(indexBits(digit.radix));
    address = llvm::isPowerOf2_64(digit.radix)
                  ? concat({low, address}).resize(width)
                  : scale(address, digit.radix, width) + low.resize(width);
  }
  return address;
}

uint64_t offsetOf(llvm::ArrayRef<AddressDigit> lowestFirst, uint64_t address) {
  uint64_t offset = 0;
  for (const AddressDigit &digit : lowestFirst) {
    offset += address % digit.radix * digit.stride;
    address /= digit.radix;
  }
  return offset;
}

llvm::APInt gatherWord(const Memory &memory, uint64_t base, llvm::ArrayRef<uint64_t> offsets) {
  const unsigned width = memory.element.width;
  const uint64_t size = memory.contents.size();
  llvm::APInt word(width * offsets.size(), 0);
  for (size_t index = 0; index < offsets.size(); ++index)
    if (base + offsets[index] < size)
      word.insertBits(memory.contents.get(base + offsets[index]), index * width);
  return word;
}

} // namespace weir::hardware
