#include "weir/Graph/Evaluate.h"

#include <algorithm>

namespace weir {
namespace {

Range narrower(const Range &a, const Range &b) {
  if (!a || !b)
    return a ? a : b;
  return b->high - b->low < a->high - a->low ? b : a;
}

/// Applies `rule` to signed and to unsigned readings, and keeps the tighter answer.
template <typename Rule> Range eitherReading(const Op &a, const Op &b, Rule rule) {
  return narrower(rule(a.unsignedRange(), b.unsignedRange()),
                  rule(a.signedRange(), b.signedRange()));
}

Range tightest(const Op &op) { return op.range ? op.range : op.unsignedRange(); }

Range ofConstant(const llvm::APInt &value) {
  if (value.getBitWidth() == 1 || value.getSignificantBits() <= 64) {
    const Wide number = value.getBitWidth() == 1 ? value.isOne() : value.getSExtValue();
    return Interval{number, number};
  }
  if (value.getSignificantBits() >= Interval::maxBits)
    return {};
  const llvm::APInt wide = value.sextOrTrunc(128);
  const Wide number =
      Wide{wide.ashr(64).getSExtValue()} * (Wide{1} << 64) + wide.extractBitsAsZExtValue(64, 0);
  return Interval{number, number};
}

Range powersOfTwo(const Range &exponents) {
  if (!exponents || exponents->high >= Interval::maxBits)
    return {};
  return Interval{Wide{1} << exponents->low, Wide{1} << exponents->high};
}

Range shiftedRight(const Range &value, const Range &amount) {
  if (!value || !amount)
    return {};
  const Wide least = std::min<Wide>(amount->low, 126);
  const Wide most = std::min<Wide>(amount->high, 126);
  return Interval{std::min(value->low >> least, value->low >> most),
                  std::max(value->high >> least, value->high >> most)};
}

Range ofDivision(const Op &op) {
  const bool isSigned = op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  const Range a = interpret(op.operands[0]->range, op.width(), isSigned);
  const Range b = interpret(op.operands[1]->range, op.width(), isSigned);
  if (!a || !b)
    return {};
  if (op.is(Opcode::URem) || op.is(Opcode::SRem)) {
    const Wide limit = std::max({b->high, -b->low, Wide{1}}) - 1;
    return Interval{std::clamp<Wide>(a->low, -limit, 0), std::clamp<Wide>(a->high, 0, limit)};
  }
  if (b->low > 0)
    return Interval{std::min(a->low / b->low, a->low / b->high),
                    std::max(a->high / b->low, a->high / b->high)};
  const Wide magnitude = std::max(a->high, -a->low);
  return Interval{isSigned ? -magnitude : 0, magnitude};
}

/// What `bits` bits can hold, if bitwise logic keeps values within that.
Range closedUnderLogic(const Range &range) {
  if (!range || range->bits() > Interval::maxBits)
    return {};
  return interpret({}, range->bits(), range->low < 0);
}

Range ofLogic(const Op &op) {
  const Op &a = *op.operands[0];
  const Op &b = *op.operands[1];
  Range result = eitherReading(
      a, b, [](const Range &x, const Range &y) { return closedUnderLogic(uniteRanges(x, y)); });
  if (op.is(Opcode::And))
    for (const Range &side : {a.unsignedRange(), b.unsignedRange()})
      if (side)
        result = narrower(Interval{0, side->high}, result);
  return result;
}

Range ofExtremum(const Op &op) {
  const bool isSigned = op.is(Opcode::SMin) || op.is(Opcode::SMax);
  const Range a = interpret(op.operands[0]->range, op.width(), isSigned);
  const Range b = interpret(op.operands[1]->range, op.width(), isSigned);
  if (!a || !b)
    return {};
  if (op.is(Opcode::UMin) || op.is(Opcode::SMin))
    return Interval{std::min(a->low, b->low), std::min(a->high, b->high)};
  return Interval{std::max(a->low, b->low), std::max(a->high, b->high)};
}

Range ofChoice(llvm::ArrayRef<Op *> choices) {
  Range asSigned = choices.front()->signedRange();
  Range asUnsigned = choices.front()->unsignedRange();
  for (const Op *choice : choices.drop_front()) {
    asSigned = uniteRanges(asSigned, choice->signedRange());
    asUnsigned = uniteRanges(asUnsigned, choice->unsignedRange());
  }
  return narrower(asUnsigned, asSigned);
}

Range ofExtract(const Op &op) {
  const Op &word = *op.operands[0];
  const Range offset = op.operands[1]->unsignedRange();
  Range result = shiftedRight(word.unsignedRange(), offset);
  if (offset && offset->high + op.width() <= word.width())
    result = narrower(result, shiftedRight(word.range, offset));
  return result;
}

Range ofConcat(const Op &op) {
  Range sum = Interval{0, 0};
  Wide offset = 0;
  for (const Op *part : op.operands) {
    const Range digits = part == op.operands.back() && offset + part->width() == op.width()
                             ? tightest(*part)
                             : part->unsignedRange();
    sum = addRanges(sum, multiplyRanges(digits, powersOfTwo(Interval{offset, offset})));
    offset += part->width();
  }
  return sum;
}

Range ofReduce(const Op &op) {
  const Range each = tightest(*op.operands[0]);
  switch (op.combiner) {
  case Opcode::Add:
    return multiplyRanges(each, Interval{op.lane->count, op.lane->count});
  case Opcode::Mul:
    return {};
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return closedUnderLogic(each);
  default:
    return each;
  }
}

Range unreduced(const Op &op) {
  if (op.is(Opcode::Constant))
    return ofConstant(op.value);
  if (op.is(Opcode::LaneIndex))
    return Interval{0, op.lane->count - 1};
  if (op.isLeaf() || op.is(Opcode::Argument))
    return op.range;
  const Op &a = *op.operands.front();
  const Op &b = *op.operands.back();
  switch (op.opcode) {
  case Opcode::Add:
    return addRanges(a.range, b.range);
  case Opcode::Sub:
    return subtractRanges(a.range, b.range);
  case Opcode::Mul:
    return narrower(multiplyRanges(a.range, b.range), eitherReading(a, b, multiplyRanges));
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return ofDivision(op);
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return ofLogic(op);
  case Opcode::Not:
    return subtractRanges(Interval{-1, -1}, a.range);
  case Opcode::Shl:
    return multiplyRanges(a.range, powersOfTwo(b.unsignedRange()));
  case Opcode::LShr:
    return shiftedRight(a.unsignedRange(), b.unsignedRange());
  case Opcode::AShr:
    return shiftedRight(a.signedRange(), b.unsignedRange());
  case Opcode::UMin:
  case Opcode::UMax:
  case Opcode::SMin:
  case Opcode::SMax:
    return ofExtremum(op);
  case Opcode::Select:
    return ofChoice(llvm::ArrayRef(op.operands).drop_front());
  case Opcode::Bundle:
    return ofChoice(op.operands);
  case Opcode::ZExt:
    return a.unsignedRange();
  case Opcode::SExt:
    return a.signedRange();
  case Opcode::Extract:
    return ofExtract(op);
  case Opcode::Concat:
    return ofConcat(op);
  case Opcode::Reduce:
    return ofReduce(op);
  case Opcode::Pick:
    return a.range;
  default:
    return {};
  }
}

} // namespace

Range inferRange(const Op &op) {
  if (op.type.isFloat)
    return {};
  const Range range = unreduced(op);
  if (!range || op.width() > Interval::maxBits)
    return range;
  if (range->high - range->low >= (Wide{1} << op.width()) - 1)
    return {};
  // Prefer the representative that one of the two readings holds whole.
  for (const bool isSigned : {true, false})
    if (const Range read = interpret(range, op.width(), isSigned && op.width() > 1);
        read && read->high - read->low == range->high - range->low)
      return read;
  return range;
}

} // namespace weir
