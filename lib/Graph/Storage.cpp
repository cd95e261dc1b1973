#include "weir/Graph/Storage.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace weir {

Table::Table(unsigned wordWidth, uint64_t words)
    : width(wordWidth), bytes(std::make_shared<std::vector<uint8_t>>(words * stride())) {}

llvm::APInt Table::get(uint64_t index) const {
  const uint8_t *first = &(*bytes)[index * stride()];
  if (width <= 64) {
    uint64_t word = 0;
    std::memcpy(&word, first, stride());
    return {width, word};
  }
  llvm::APInt word(width, 0);
  llvm::LoadIntFromMemory(word, first, stride());
  return word;
}

void Table::set(uint64_t index, const llvm::APInt &word) {
  if (bytes.use_count() > 1)
    bytes = std::make_shared<std::vector<uint8_t>>(*bytes);
  std::memcpy(&(*bytes)[index * stride()], word.zextOrTrunc(width).getRawData(), stride());
}

uint64_t Memory::elements() const {
  uint64_t product = 1;
  for (const Dimension &dimension : dimensions)
    product = llvm::SaturatingMultiply(product, dimension.size);
  return product;
}

uint64_t Memory::banks() const {
  uint64_t product = 1;
  for (const Dimension &dimension : dimensions)
    product *= dimension.isBanked ? dimension.size : 1;
  return product;
}

bool Memory::isRegisters() const { return std::ranges::all_of(dimensions, &Dimension::isBanked); }

} // namespace weir
