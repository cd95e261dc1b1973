#include "Trend.h"

#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

namespace weir::rates {

using llvm::maxUIntN;
using llvm::SignExtend64;

uint64_t TrendEvaluator::steady(Trend trend) {
  if (trend.slope != 0)
    limit = 0;
  return trend.value;
}

void TrendEvaluator::confine(uint64_t value, int64_t slope, uint64_t low, uint64_t high) {
  const auto step = static_cast<uint64_t>(slope);
  if (slope != 0)
    limit = std::min(limit, slope > 0 ? (high - value) / step : (value - low) / -step);
}

/// Extends a trend to 64 bits. The result holds until the narrow value wraps.
Trend TrendEvaluator::extend(Trend trend, unsigned width, bool isSigned) {
  const uint64_t bias = isSigned ? uint64_t{1} << (width - 1) : 0;
  const int64_t slope = SignExtend64(trend.slope, width);
  confine(trend.value ^ bias, slope, 0, maxUIntN(width));
  return {(trend.value ^ bias) - bias, static_cast<uint64_t>(slope)};
}

/// Linear for as long as the bits that are dropped carry nothing more into the others.
Trend TrendEvaluator::shiftRight(Trend trend, unsigned width, uint64_t amount, bool isSigned) {
  if (amount >= width && !isSigned)
    return {};
  const auto dropped = static_cast<unsigned>(std::min<uint64_t>(amount, width - 1));
  if (dropped == 0)
    return extend(trend, width, isSigned);
  const int64_t lowSlope = SignExtend64(trend.slope, dropped);
  confine(trend.value & maxUIntN(dropped), lowSlope, 0, maxUIntN(dropped));
  return extend({trend.value >> dropped, ((trend.slope - lowSlope) & maxUIntN(width)) >> dropped},
                width - dropped, isSigned);
}

Trend TrendEvaluator::equal(Trend a, Trend b, unsigned width) {
  const uint64_t difference = (a.value - b.value) & maxUIntN(width);
  confine(difference, SignExtend64(a.slope - b.slope, width), difference == 0 ? 0 : 1,
          difference == 0 ? 0 : maxUIntN(width));
  return {difference == 0 ? 1U : 0U};
}

Trend TrendEvaluator::less(Trend a, Trend b, unsigned width, bool isSigned) {
  auto widen = [&](Trend trend) {
    trend = extend(trend, width, isSigned);
    return std::pair(isSigned ? Wide{static_cast<int64_t>(trend.value)} : Wide{trend.value},
                     Wide{static_cast<int64_t>(trend.slope)});
  };
  const auto [left, leftSlope] = widen(a);
  const auto [right, rightSlope] = widen(b);
  const bool isLess = left < right;
  const Wide room = isLess ? right - left - 1 : left - right;
  const Wide closing = isLess ? leftSlope - rightSlope : rightSlope - leftSlope;
  if (closing > 0)
    limit = static_cast<uint64_t>(std::min<Wide>(limit, room / closing));
  return {isLess ? 1U : 0U};
}

Trend TrendEvaluator::bitwise(Opcode opcode, Trend a, Trend b) {
  if (a.slope == 0)
    std::swap(a, b);
  const uint64_t mask = steady(b);
  if (opcode == Opcode::And && a.slope != 0 && llvm::isMask_64(mask))
    return extend({a.value & mask, a.slope & mask}, std::bit_width(mask), false);
  // Bits below the slope's lowest never change.
  if (std::cmp_greater(std::bit_width(mask), std::countr_zero(a.slope)))
    limit = 0;
  if (opcode == Opcode::And)
    return {a.value & mask};
  return {opcode == Opcode::Or ? a.value | mask : a.value ^ mask, a.slope};
}

Trend TrendEvaluator::concatenate(const Op &op) {
  Trend whole;
  unsigned offset = 0;
  for (const Op *part : op.operands) {
    const Trend field = extend(trends[part->id], part->width(), false);
    whole.value += field.value << offset;
    whole.slope += field.slope << offset;
    offset += part->width();
  }
  return whole;
}

Trend TrendEvaluator::lookUp(const Op &load) {
  uint64_t address = 0;
  for (const auto &[dimension, subscript] : llvm::zip(load.memory->dimensions, load.operands))
    address = (address * dimension.size) + steady(trends[subscript->id]);
  const Table &contents = load.memory->contents;
  return {address < contents.size() ? contents.get(address).getZExtValue() : 0};
}

Trend TrendEvaluator::evaluateSteady(const Op &op) {
  llvm::SmallVector<llvm::APInt, 3> operands;
  for (const Op *operand : op.operands)
    operands.emplace_back(operand->width(), steady(trends[operand->id]));
  return {weir::evaluate(op.opcode, op.type, operands).getZExtValue()};
}

Trend TrendEvaluator::compute(const Op &op) {
  if (op.is(Opcode::Load))
    return lookUp(op);
  const unsigned width = op.operands.front()->width();
  const Trend a = trends[op.operands.front()->id];
  const Trend b = trends[op.operands.back()->id];
  switch (op.opcode) {
  case Opcode::Add:
    return {a.value + b.value, a.slope + b.slope};
  case Opcode::Sub:
    return {a.value - b.value, a.slope - b.slope};
  case Opcode::Mul:
    return {a.value * b.value, a.slope == 0 ? a.value * b.slope : a.slope * steady(b)};
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return bitwise(op.opcode, a, b);
  case Opcode::Argument:
    return a;
  case Opcode::Not:
    return {~a.value, -a.slope};
  case Opcode::Shl:
    return steady(b) >= width ? Trend{} : Trend{a.value << b.value, a.slope << b.value};
  case Opcode::Extract:
    if (steady(b) == 0 && op.width() <= width)
      return a;
    [[fallthrough]];
  case Opcode::LShr:
  case Opcode::AShr:
    return shiftRight(a, width, steady(b), op.is(Opcode::AShr));
  case Opcode::Eq:
    return equal(a, b, width);
  case Opcode::ULt:
  case Opcode::SLt:
    return less(a, b, width, op.is(Opcode::SLt));
  case Opcode::Select:
    return steady(a) != 0 ? trends[op.operands[1]->id] : b;
  case Opcode::ZExt:
  case Opcode::SExt:
    return extend(a, width, op.is(Opcode::SExt));
  case Opcode::Concat:
    return concatenate(op);
  default:
    return evaluateSteady(op);
  }
}

void TrendEvaluator::evaluate(const Op &op) {
  const Trend trend = compute(op);
  trends[op.id] = {trend.value & maxUIntN(op.width()), trend.slope & maxUIntN(op.width())};
}

} // namespace weir::rates
