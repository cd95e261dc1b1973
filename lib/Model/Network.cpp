#include "Network.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

namespace weir::model {

Range Range::of(llvm::ArrayRef<int64_t> values) {
  Range range{values.front(), values.front()};
  for (const int64_t value : values)
    if (value < range.low || value > range.high)
      range = range.with(value);
  return range;
}

Range Range::of(llvm::ArrayRef<Range> ranges) {
  Range all = ranges.front();
  for (const Range &range : ranges)
    all = all.with(range.low).with(range.high);
  return all;
}

unsigned Range::bits() const {
  const unsigned digits = std::bit_width(static_cast<uint64_t>(std::max({~low, high, int64_t{0}})));
  return isSigned() ? digits + 1 : std::max(digits, 1U);
}

Range Range::widened() const {
  const auto top = static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(bits() - isSigned()));
  return {isSigned() ? ~top : 0, top};
}

void Table::shareRows() {
  if (!data.empty() && llvm::equal(llvm::ArrayRef(data).drop_front(columns),
                                   llvm::ArrayRef(data).drop_back(columns)))
    data.resize(columns);
}

void Table::selectRows(llvm::ArrayRef<int64_t> sources) {
  if (rows() <= 1)
    return;
  Integers selected;
  for (const int64_t source : sources)
    llvm::append_range(selected, row(source));
  data = std::move(selected);
}

std::vector<unsigned> Network::countReaders() const {
  std::vector<unsigned> readers(layers.size());
  for (const size_t result : results)
    ++readers[result];
  for (size_t index = layers.size(); index-- > 0;)
    for (const size_t input : layers[index].inputs)
      readers[input] += readers[index] != 0 ? 1 : 0;
  return readers;
}

} // namespace weir::model
