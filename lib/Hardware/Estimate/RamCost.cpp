#include "RamCost.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

using llvm::divideCeil;

/// One way to configure a block RAM.
struct Shape {
  uint64_t depth;
  unsigned width;
  /// The bits under one write enable.
  unsigned byte;
  unsigned blocks;
  /// Whether it can only have one port that writes and another that reads.
  bool isSimple = false;
};

constexpr Shape amdShapes[] = {{16384, 1, 1, 1},     {8192, 2, 2, 1},  {4096, 4, 4, 1},
                               {2048, 9, 9, 1},      {1024, 18, 9, 1}, {512, 36, 9, 1, true},
                               {32768, 1, 1, 2},     {16384, 2, 2, 2}, {8192, 4, 4, 2},
                               {4096, 9, 9, 2},      {2048, 18, 9, 2}, {1024, 36, 9, 2},
                               {512, 72, 9, 2, true}};
constexpr Shape ice40Shapes[] = {{2048, 2, 2, 1}, {1024, 4, 4, 1}, {512, 8, 8, 1}, {256, 16, 1, 1}};

struct PortCount {
  unsigned readers = 0;
  unsigned writers = 0;
};

PortCount countPorts(const Ram &ram) {
  PortCount count;
  for (const Ram::Access &port : ram.ports) {
    count.readers += port.readData ? 1 : 0;
    count.writers += port.writeEnable ? 1 : 0;
  }
  return count;
}

double lutsOfChoice(uint64_t choices, unsigned lutInputs) {
  return lutInputs >= 6 ? static_cast<double>(divideCeil(choices - 1, 3))
                        : 0.8 * static_cast<double>(choices - 1) + (choices == 2 ? 0.2 : 0);
}

/// A deep memory is cut into slices of a block's depth, which then lie side by side in the blocks'
/// width. Yosys weighs the blocks against the multiplexer after them.
RamCost costInBlocks(const Ram &ram, unsigned width, Family family) {
  const auto [readers, writers] = countPorts(ram);
  const bool isIce40 = family == Family::Ice40;
  RamCost best;
  double least = INFINITY;
  for (const Shape &shape : isIce40 ? llvm::ArrayRef(ice40Shapes) : llvm::ArrayRef(amdShapes)) {
    if (shape.isSimple && writers > 1)
      continue;
    const uint64_t slices = divideCeil(ram.depth, shape.depth);
    const uint64_t sliceWidth = writers == 0 ? width : llvm::alignTo(width, shape.byte);
    const uint64_t replicas = shape.isSimple || isIce40 ? std::max(readers, 1U) : 1;
    const uint64_t cells = replicas * divideCeil(slices * sliceWidth, shape.width);
    const double cost =
        static_cast<double>(cells * (isIce40 ? 64 : 128 * shape.blocks + 1)) +
        0.5 * static_cast<double>((slices - 1) * width * readers + slices * writers);
    if (cost < least) {
      least = cost;
      best = {lutsOfChoice(slices, isIce40 ? 4 : 6) * width * readers +
                  static_cast<double>(slices > 1 ? slices * writers : 0),
              llvm::Log2_64_Ceil(slices) * readers, cells * shape.blocks};
    }
  }
  // Its blocks give no defined word while it is written, so each write is held back for a cycle.
  if (isIce40 && writers != 0) {
    best.luts += width + llvm::Log2_64_Ceil(ram.depth);
    best.flipFlops += 2 * width + llvm::Log2_64_Ceil(ram.depth) + 2;
  }
  return best;
}

/// Each read port has its own LUTs, and shares one of each eight with the write port.
RamCost costInLuts(const Ram &ram, unsigned width, Family family) {
  const auto [readers, writers] = countPorts(ram);
  if (family == Family::Ice40)
    return {lutsOfChoice(ram.depth, 4) * width * readers + static_cast<double>(ram.depth - 1),
            ram.depth * width};
  const unsigned cellLuts = family == Family::Series7 ? 4 : 8;
  const uint64_t slices = divideCeil(ram.depth, 64);
  const unsigned bitsPerLut = ram.depth <= 32 ? 2 : 1;
  const unsigned usable = ram.ports.size() == 1 ? cellLuts : cellLuts - 1;
  const uint64_t cells = slices * readers * divideCeil(width, usable * bitsPerLut);
  return {static_cast<double>(cells * cellLuts + (slices > 1 ? slices : 0)) +
          lutsOfChoice(slices, 6) * width * readers};
}

} // namespace

RamCost costOfRam(const Ram &ram, unsigned width, Family family) {
  if (width == 0 || ram.style == Ram::Style::Ultra)
    return {};
  return ram.style == Ram::Style::Block ? costInBlocks(ram, width, family)
                                        : costInLuts(ram, width, family);
}

double lutsOfRomColumn(uint64_t depth, unsigned lutInputs) {
  const uint64_t leaves = divideCeil(depth, uint64_t{1} << lutInputs);
  // Up to four LUT6 are joined by the slice's own multiplexers.
  const uint64_t joined = lutInputs >= 6 ? divideCeil(leaves, 4) : leaves;
  return static_cast<double>(leaves) + lutsOfChoice(joined, lutInputs);
}

} // namespace weir::hardware
