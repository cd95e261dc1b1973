#include "weir/Analysis/QuasiAffine.h"

namespace weir {
namespace {

using Reading = QuasiAffine::Reading;

/// Larger powers of two are data, not addresses.
constexpr uint64_t largestShift = 64;

Wide powerOfTwo(uint64_t exponent) { return Wide{1} << exponent; }

QuasiAffine single(QuasiAffine::Term term, Wide constant = 0) { return {{term}, constant}; }

/// For an operation whose second operand is the constant `right`.
std::optional<QuasiAffine> decodeWithConstant(const Op &op, uint64_t right) {
  Op *left = op.operands[0];
  const bool isSigned = op.is(Opcode::AShr) || op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  const Reading reading = isSigned ? Reading::Signed : Reading::Unsigned;
  switch (op.opcode) {
  case Opcode::Shl:
    if (right >= largestShift)
      return std::nullopt;
    return single({left, Reading::Modular, powerOfTwo(right)});
  case Opcode::Extract:
  case Opcode::LShr:
  case Opcode::AShr: {
    if (right > largestShift)
      return std::nullopt;
    const bool isInside = op.is(Opcode::Extract) && right + op.width() <= left->width();
    return single({left, isInside ? Reading::Modular : reading, 1, powerOfTwo(right)});
  }
  case Opcode::And: {
    if (!llvm::isShiftedMask_64(right))
      return std::nullopt;
    const Wide unit = powerOfTwo(llvm::countr_zero(right));
    const bool keepsTop = op.operands[1]->value.isNegative();
    return single({left, Reading::Modular, unit, unit, keepsTop ? 0 : (right / unit) + 1});
  }
  case Opcode::Or:
    // Low bits that are set after being cleared, or that were clear.
    if (!llvm::isMask_64(right))
      return std::nullopt;
    return single({left, Reading::Modular, Wide{right} + 1, Wide{right} + 1}, right);
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem: {
    if (right == 0 || (isSigned && op.operands[1]->value.isNegative()))
      return std::nullopt;
    const bool isQuotient = op.is(Opcode::UDiv) || op.is(Opcode::SDiv);
    return single({left, reading, 1, isQuotient ? right : 1, isQuotient ? 0 : right, isSigned});
  }
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<QuasiAffine> decode(const Op &op) {
  if (op.type.isFloat || op.isEffect())
    return std::nullopt;
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
    return QuasiAffine{
        {{op.operands[0]}, {op.operands[1], Reading::Modular, op.is(Opcode::Add) ? 1 : -1}}};
  case Opcode::Not:
    return single({op.operands[0], Reading::Modular, -1}, -1);
  case Opcode::Mul:
    if (const Op &right = *op.operands[1];
        right.is(Opcode::Constant) && right.value.getSignificantBits() <= 64)
      return single({op.operands[0], Reading::Modular, right.value.getSExtValue()});
    return single({.operand = op.operands[0], .factor = op.operands[1]});
  case Opcode::ZExt:
  case Opcode::SExt:
    return single({op.operands[0], op.is(Opcode::SExt) ? Reading::Signed : Reading::Unsigned});
  case Opcode::Concat: {
    QuasiAffine sum;
    uint64_t offset = 0;
    for (Op *part : op.operands) {
      if (offset >= largestShift)
        return std::nullopt;
      sum.terms.push_back({part, Reading::Unsigned, powerOfTwo(offset)});
      offset += part->width();
    }
    return sum;
  }
  default:
    const auto right = op.operands.size() == 2 ? op.operands[1]->asConstant() : std::nullopt;
    return right ? decodeWithConstant(op, *right) : std::nullopt;
  }
}

std::optional<Digit> digitOf(const Op &op) {
  const auto form = decode(op);
  if (!form)
    return std::nullopt;
  QuasiAffine::Term term = form->terms.front();
  if (op.is(Opcode::Extract))
    term.modulus = op.width() < 31 ? powerOfTwo(op.width()) : 0;
  else if (!term.divides() || term.coefficient != 1)
    return std::nullopt;
  if (term.divisor > INT32_MAX || term.modulus > Wide{INT32_MAX} + 1)
    return std::nullopt;
  return Digit{term.operand, static_cast<int64_t>(term.divisor),
               static_cast<int64_t>(term.modulus)};
}

} // namespace weir
