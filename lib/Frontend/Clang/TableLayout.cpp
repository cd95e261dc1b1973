// Gives the numbers of a scanned table the types of the object that it initialises.

#include "TableScanner.h"

#include <llvm/ADT/APFloat.h>

#include <cmath>

namespace weir::frontend {
namespace {

using llvm::APInt;
using llvm::APSInt;

/// Drops the low `dropped` bits of a signed number that has room for a carry.
APInt roundOff(const APInt &value, unsigned dropped, FixedFormat::Rounding mode) {
  using enum FixedFormat::Rounding;
  const bool isNegative = value.isNegative();
  const bool hasHalf = value[dropped - 1];
  const bool hasRest = value.countr_zero() < dropped - 1;
  const bool tieGoesUp = mode == Up || (mode == ToZero && isNegative) ||
                         (mode == Away && !isNegative) || (mode == ToEven && value[dropped]);
  const bool goesUp = mode == Truncate ? isNegative && (hasHalf || hasRest)
                                       : mode != Floor && hasHalf && (hasRest || tieGoesUp);
  return value.ashr(dropped) + (goesUp ? 1 : 0);
}

/// `digits` times two to the `exponent`. The rarer kinds of overflow are left to `ap_fixed` itself.
std::optional<APInt> toFixed(const APSInt &digits, int64_t exponent, const Shape &leaf,
                             const FixedFormat &format) {
  using enum FixedFormat::Overflow;
  constexpr int64_t longestShift = 4096;
  const int64_t shift = exponent + static_cast<int64_t>(leaf.bits) - format.wholeBits;
  if (std::abs(shift) > longestShift)
    return std::nullopt;
  APInt value =
      digits.extend(std::max<uint64_t>(digits.getBitWidth(), leaf.bits) + std::abs(shift) + 2);
  value = shift >= 0 ? value.shl(shift) : roundOff(value, -shift, format.rounding);
  const APInt highest =
      APInt::getLowBitsSet(value.getBitWidth(), leaf.bits - (leaf.isSigned ? 1 : 0));
  const APInt lowest = leaf.isSigned ? ~highest : APInt::getZero(value.getBitWidth());
  const bool isUnder =
      format.overflow == SaturateEvenly && leaf.isSigned ? value.sle(lowest) : value.slt(lowest);
  if ((!isUnder && value.sle(highest)) || (format.overflow == Wrap && format.saturationBits == 0))
    return value.trunc(leaf.bits);
  if (format.overflow == Saturate)
    return (isUnder ? lowest : highest).trunc(leaf.bits);
  return std::nullopt;
}

std::optional<APInt> convert(const APSInt &value, bool isReal, const Shape &leaf,
                             const FixedFormats &formats) {
  if (leaf.isFloat()) {
    if (isReal)
      return leaf.bits == 64 ? APInt(value)
                             : APInt::floatToBits(static_cast<float>(value.bitsToDouble()));
    llvm::APFloat real(leaf.bits == 64 ? llvm::APFloat::IEEEdouble() : llvm::APFloat::IEEEsingle());
    real.convertFromAPInt(value, value.isSigned(), llvm::RoundingMode::NearestTiesToEven);
    return real.bitcastToAPInt();
  }
  if (leaf.scalarKind == DataType::Kind::ApFixed) {
    constexpr int precision = std::numeric_limits<double>::digits;
    const auto format = formats.find(leaf.spelling);
    if (format == formats.end())
      return std::nullopt;
    if (!isReal)
      return toFixed(value, 0, leaf, format->second);
    int exponent = 0;
    const double digits = std::ldexp(std::frexp(value.bitsToDouble(), &exponent), precision);
    return toFixed(APSInt::get(static_cast<int64_t>(digits)), exponent - precision, leaf,
                   format->second);
  }
  if (isReal)
    return std::nullopt;
  return leaf.scalarKind == DataType::Kind::Bool ? APInt(1, !value.isZero())
                                                 : APInt(value.extOrTrunc(leaf.bits));
}

/// Follows C++'s rules for initialising an aggregate, in which inner braces may be left out.
class Filler {
public:
  Filler(const ScannedTable &table, const FixedFormats &known, uint8_t *target)
      : formats(known), rest(table.structure), next(table.values.data()), bytes(target) {}

  bool fill(const Shape &shape, uint64_t offset) {
    const bool hasBraces = rest.consume_front("{");
    const auto hasMore = [&] { return !rest.starts_with("}"); };
    if (shape.isLeaf() && hasMore() && !fillLeaf(shape, offset))
      return false;
    for (const Shape::Field &field : shape.fields)
      if (hasMore() && !fill(*field.shape, offset + field.byteOffset))
        return false;
    for (uint64_t i = 0; shape.is(Shape::Kind::Array) && i < shape.count && hasMore(); ++i)
      if (!fill(*shape.element, offset + (i * shape.element->bytes)))
        return false;
    return !hasBraces || rest.consume_front("}");
  }

private:
  bool fillLeaf(const Shape &leaf, uint64_t offset) {
    const bool isReal = rest.consume_front("r");
    if (!isReal && !rest.consume_front("v"))
      return false;
    const std::optional<APInt> bits = convert(*next++, isReal, leaf, formats);
    if (bits)
      llvm::StoreIntToMemory(*bits, bytes + offset, llvm::divideCeil(leaf.bits, 8));
    return bits.has_value();
  }

  const FixedFormats &formats;
  llvm::StringRef rest;
  const APSInt *next;
  uint8_t *bytes;
};

} // namespace

std::optional<std::vector<uint8_t>> ScannedTable::layOut(const Shape &shape,
                                                         const FixedFormats &formats) const {
  std::vector<uint8_t> bytes(shape.bytes);
  if (!Filler(*this, formats, bytes.data()).fill(shape, 0))
    return std::nullopt;
  return bytes;
}

} // namespace weir::frontend
