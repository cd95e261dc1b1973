#include "Multiples.h"

#include "LinearForms.h"

#include <bit>

namespace weir::arithmetic {
namespace {

/// A product with a narrower factor is cheap as it is.
constexpr unsigned leastBits = 4;
constexpr unsigned mostBits = 12;
constexpr uint64_t leastLanes = 64;

size_t knownSide(const Op &product) { return isKnown(*product.operands[1]) ? 1 : 0; }

/// A static value that is `of` each instance of a known one.
Op *tabulate(Builder &build, const Op &known, llvm::function_ref<Op *(const llvm::APInt &)> of,
             Point point = {}) {
  if (point.size() == known.lanes.size())
    return of(knownValue(known, point));
  const Lane *lane = known.lanes[point.size()];
  llvm::SmallVector<Op *> values;
  for (unsigned index = 0; index < lane->count; ++index) {
    point[lane->id] = index;
    values.push_back(tabulate(build, known, of, point));
  }
  return build.bundle(lane, values);
}

} // namespace

bool suitsMultiples(const Op &op) {
  if (!op.is(Opcode::Mul) || !op.constraints.empty() || !isKnown(*op.operands[knownSide(op)]))
    return false;
  const Op &value = *op.operands[1 - knownSide(op)];
  const unsigned bits = significanceOf(*op.operands[knownSide(op)]).bits;
  return bits >= leastBits && bits <= mostBits && op.width() > bits && !isKnown(value) &&
         instances(op.lanes) / instances(value.lanes) >=
             std::max(leastLanes, uint64_t{1} << (bits - 1));
}

Op *pickMultiples(Builder &build, const Op &product, llvm::function_ref<Op *(Op *)> map) {
  const Op &known = *product.operands[knownSide(product)];
  const Significance weights = significanceOf(known);
  Op *value = map(product.operands[1 - knownSide(product)]);
  const unsigned width = product.width();

  // Entry k is the multiple whose factor has the bits of 2k + 1. Each bit doubles the entries.
  Op *odd = value;
  for (unsigned bit = 1; bit < weights.bits; ++bit) {
    const Lane *lane = bit > 1 ? build.kernel.laneOf(1U << (bit - 1), value->lanes) : nullptr;
    Op *entry =
        lane ? build.extract(odd, build.withConstant(Opcode::Mul, build.laneIndex(lane), width),
                             width)
             : odd;
    const bool isSign = weights.isSigned && bit + 1 == weights.bits;
    Op *more = build.binary(isSign ? Opcode::Sub : Opcode::Add, entry,
                            build.withConstant(Opcode::Shl, value, bit));
    odd = build.concat({odd, lane ? build.pack(lane, more) : more});
  }

  // Zero is any multiple, shifted out of the word.
  const auto twosOf = [&](const llvm::APInt &weight) { return weight.countr_zero(); };
  Op *offset = tabulate(build, known, [&](const llvm::APInt &weight) {
    const llvm::APInt factor = weight.ashr(twosOf(weight)).trunc(weights.bits);
    return build.constant(32, static_cast<int64_t>(factor.getZExtValue() / 2 * width));
  });
  Op *shift = tabulate(build, known, [&](const llvm::APInt &weight) {
    return build.constant(std::bit_width(width), twosOf(weight));
  });
  return build.binary(Opcode::Shl, build.extract(odd, offset, width), shift);
}

} // namespace weir::arithmetic
