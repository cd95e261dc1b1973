// What the testbench's memory should hold after a call, byte by byte. It is kept by host address,
// so it needs no array's size and holds however the arguments overlap.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace weir {
namespace sim {

class Shadow {
public:
  /// Forgets the last call.
  void clear();
  /// Call before these bytes change.
  void keep(uint8_t *bytes, size_t count, bool isByReference);
  /// Takes what the reference wrote as the expectation, and puts back what was there before.
  void rewind();

  /// Whether the reference wrote any of these bytes.
  bool isWritten(const uint8_t *bytes, size_t count);
  uint8_t expectedAt(const uint8_t *byte);
  /// The addresses of the blocks in which some byte is not as expected, lowest first.
  std::vector<const uint8_t *> differences() const;

  /// A block lies within a page, so all of it can be read if any of it can.
  static constexpr size_t blockBytes = 64;

private:
  static constexpr size_t blocksInGroup = 64;

  struct Block {
    uint8_t *bytes = nullptr;
    /// A bit for each byte that anything wrote, and for each that the reference did.
    uint64_t kept = 0, written = 0;
    uint8_t expected[blockBytes];
  };
  struct Recent {
    uintptr_t group = 0;
    Block *blocks = nullptr;
  };

  Block &blockAt(const uint8_t *byte);

  std::unordered_map<uintptr_t, std::unique_ptr<Block[]>> groups;
  Recent recent[16];
  std::vector<Block *> used;
};

Shadow &shadow();

} // namespace sim
} // namespace weir
