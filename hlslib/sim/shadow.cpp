#include "shadow.h"

#include <algorithm>
#include <cstring>

namespace weir {
namespace sim {
namespace {

size_t placeInBlock(const uint8_t *byte) {
  return reinterpret_cast<uintptr_t>(byte) % Shadow::blockBytes;
}

bool hasBit(uint64_t mask, size_t bit) { return (mask >> bit & 1) != 0; }

} // namespace

Shadow::Block &Shadow::blockAt(const uint8_t *byte) {
  const uintptr_t block = reinterpret_cast<uintptr_t>(byte) / blockBytes;
  const uintptr_t group = block / blocksInGroup;
  Recent &slot = recent[group % std::size(recent)];
  if (slot.group != group || slot.blocks == nullptr) {
    std::unique_ptr<Block[]> &blocks = groups[group];
    if (!blocks)
      blocks = std::make_unique<Block[]>(blocksInGroup);
    slot = {group, blocks.get()};
  }
  return slot.blocks[block % blocksInGroup];
}

void Shadow::clear() {
  for (Block *block : used)
    block->kept = block->written = 0;
  used.clear();
  // A testbench may bring new buffers to each call.
  constexpr size_t mostGroupsKept = 1 << 14;
  if (groups.size() > mostGroupsKept)
    *this = {};
}

void Shadow::keep(uint8_t *bytes, size_t count, bool isByReference) {
  while (count != 0) {
    const size_t first = placeInBlock(bytes);
    const size_t step = std::min(count, blockBytes - first);
    Block &block = blockAt(bytes);
    if (block.kept == 0) {
      block.bytes = bytes - first;
      std::memcpy(block.expected, block.bytes, blockBytes);
      used.push_back(&block);
    }
    const uint64_t mask = ~uint64_t{0} >> (blockBytes - step) << first;
    block.kept |= mask;
    block.written |= isByReference ? mask : 0;
    bytes += step;
    count -= step;
  }
}

void Shadow::rewind() {
  for (Block *block : used)
    for (size_t at = 0; at < blockBytes; ++at)
      if (hasBit(block->kept, at) && block->bytes[at] != block->expected[at])
        std::swap(block->bytes[at], block->expected[at]);
}

bool Shadow::isWritten(const uint8_t *bytes, size_t count) {
  for (const uint8_t *byte = bytes; byte != bytes + count; ++byte)
    if (hasBit(blockAt(byte).written, placeInBlock(byte)))
      return true;
  return false;
}

uint8_t Shadow::expectedAt(const uint8_t *byte) {
  const Block &block = blockAt(byte);
  return hasBit(block.kept, placeInBlock(byte)) ? block.expected[placeInBlock(byte)] : *byte;
}

std::vector<const uint8_t *> Shadow::differences() const {
  std::vector<const uint8_t *> found;
  for (const Block *block : used) {
    if (std::memcmp(block->bytes, block->expected, blockBytes) == 0)
      continue;
    size_t at = 0;
    while (at < blockBytes && !(hasBit(block->kept, at) && block->bytes[at] != block->expected[at]))
      ++at;
    if (at < blockBytes)
      found.push_back(block->bytes);
  }
  std::sort(found.begin(), found.end());
  return found;
}

Shadow &shadow() {
  static Shadow &memory = *new Shadow;
  return memory;
}

} // namespace sim
} // namespace weir
