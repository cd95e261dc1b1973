// LLVM's intrinsics, in the graph's operations.
#include "Importer.h"
#include "Opcodes.h"

namespace weir::frontend {
namespace {

namespace id = llvm::Intrinsic;

Op *reverseParts(Builder &build, Op *value, unsigned partBits) {
  llvm::SmallVector<Op *> parts;
  for (unsigned end = value->width(); end != 0; end -= partBits)
    parts.push_back(build.extract(value, end - partBits, partBits));
  return build.concat(parts);
}

Op *countOnes(Builder &build, Op *value) {
  const unsigned width = value->width();
  if (width == 1)
    return value;
  const unsigned bits = llvm::Log2_32(width) + 1;
  Op *low = build.resize(countOnes(build, build.extract(value, 0U, width / 2)), bits);
  return build.add(
      low,
      build.resize(countOnes(build, build.extract(value, width / 2, width - (width / 2))), bits));
}

/// Whether `value`, whose width is a power of two, is zero; and if not, its zeros from one end.
std::pair<Op *, Op *> findFirstOne(Builder &build, Op *value, bool fromTop) {
  const unsigned half = value->width() / 2;
  if (half == 0)
    return {build.bitNot(value), nullptr};
  const auto [nearIsZero, near] =
      findFirstOne(build, build.extract(value, fromTop ? half : 0, half), fromTop);
  const auto [farIsZero, far] =
      findFirstOne(build, build.extract(value, fromTop ? 0 : half, half), fromTop);
  Op *count = near ? build.concat({build.select(nearIsZero, far, near), nearIsZero}) : nearIsZero;
  return {build.bitAnd(nearIsZero, farIsZero), count};
}

Op *countZeros(Builder &build, Op *value, bool fromTop) {
  const unsigned width = value->width();
  const unsigned padding = llvm::PowerOf2Ceil(width) - width;
  if (padding != 0) {
    Op *ones = build.constant(padding, -1);
    value = fromTop ? build.concat({ones, value}) : build.concat({value, ones});
  }
  const auto [isZero, count] = findFirstOne(build, value, fromTop);
  if (!count)
    return isZero;
  Op *whole = build.constant(width, width);
  return build.select(isZero, whole, build.resize(count, width));
}

Op *funnelShift(Builder &build, llvm::ArrayRef<Op *> operands, bool isLeft) {
  const unsigned width = operands[0]->width();
  Op *amount = build.resize(build.withConstant(Opcode::URem, operands[2], width), 32);
  Op *offset = isLeft ? build.sub(build.constant(32, width), amount) : amount;
  return build.extract(build.concat({operands[1], operands[0]}), offset, width);
}

/// Saturating arithmetic, and that which reports overflow.
Op *checkedArithmetic(Builder &build, llvm::BinaryOpIntrinsic &call, Op *a, Op *b) {
  const unsigned width = a->width();
  const bool isSigned = call.isSigned();
  const bool isProduct = call.getBinaryOp() == llvm::Instruction::Mul;
  const unsigned wide = isProduct ? 2 * width : width + 1;
  const Opcode sum = call.getBinaryOp() == llvm::Instruction::Add ? Opcode::Add : Opcode::Sub;
  Op *left = build.resize(a, wide, isSigned);
  Op *exact = build.binary(isProduct ? Opcode::Mul : sum, left, build.resize(b, wide, isSigned));
  Op *wrapped = build.resize(exact, width);
  Op *fits = build.compare(Opcode::Eq, build.resize(wrapped, wide, isSigned), exact);
  if (llvm::isa<llvm::WithOverflowInst>(call)) {
    const llvm::DataLayout &layout = call.getDataLayout();
    Op *padded = build.resize(wrapped, bitOffsetOf(call.getType(), 1, layout));
    return build.resize(build.concat({padded, build.bitNot(fits)}),
                        typeOf(call.getType(), layout).width);
  }
  Op *limit = build.constant(width, sum == Opcode::Add ? -1 : 0);
  if (isSigned) {
    Op *signs = build.resize(build.extract(exact, width, 1), width, true);
    limit = build.bitXor(signs, build.constant(llvm::APInt::getSignedMaxValue(width)));
  }
  return build.select(fits, wrapped, limit);
}

Op *isInClass(Builder &build, Op *real, unsigned classes) {
  const unsigned width = real->width();
  const unsigned fractionBits = width == 32 ? 23 : 52;
  Op *bits = asInteger(build, real);
  Op *isNegative = build.extract(bits, width - 1, 1);
  Op *exponent = build.extract(bits, fractionBits, width - fractionBits - 1);
  Op *isWhole = build.equals(build.extract(bits, 0U, fractionBits), 0);
  const auto bySign = [&](unsigned negative, unsigned positive) {
    Op *ifNegative = build.boolean(classes & negative);
    return build.select(isNegative, ifNegative, build.boolean(classes & positive));
  };
  Op *infinite = bySign(llvm::fcNegInf, llvm::fcPosInf);
  Op *largest = build.select(isWhole, infinite, build.boolean(classes & llvm::fcNan));
  Op *zero = bySign(llvm::fcNegZero, llvm::fcPosZero);
  Op *subnormal = bySign(llvm::fcNegSubnormal, llvm::fcPosSubnormal);
  Op *smallest = build.select(isWhole, zero, subnormal);
  Op *normal = bySign(llvm::fcNegNormal, llvm::fcPosNormal);
  Op *finite = build.select(build.equals(exponent, 0), smallest, normal);
  return build.select(build.withConstant(Opcode::Eq, exponent, -1), largest, finite);
}

Op *copySign(Builder &build, Op *magnitude, Op *sign) {
  const unsigned top = magnitude->width() - 1;
  return build.bitcast(build.concat({build.extract(asInteger(build, magnitude), 0U, top),
                                     build.extract(asInteger(build, sign), top, 1)}),
                       true);
}

} // namespace

Op *reverseBits(Builder &build, Op *value) { return reverseParts(build, value, 1); }

Op *expandIntrinsic(Builder &build, llvm::IntrinsicInst &call, llvm::ArrayRef<Op *> operands) {
  Op *a = operands.front();
  if (auto *checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call))
    return checkedArithmetic(build, *checked, a, operands[1]);
  switch (call.getIntrinsicID()) {
  case id::abs: {
    Op *negated = build.sub(build.zero(a->type), a);
    return build.select(build.withConstant(Opcode::SLt, a, 0), negated, a);
  }
  case id::ctpop:
    return build.resize(countOnes(build, a), a->width());
  case id::ctlz:
  case id::cttz:
    return countZeros(build, a, call.getIntrinsicID() == id::ctlz);
  case id::bswap:
    return reverseParts(build, a, 8);
  case id::bitreverse:
    return reverseBits(build, a);
  case id::fshl:
  case id::fshr:
    return funnelShift(build, operands, call.getIntrinsicID() == id::fshl);
  case id::copysign:
    return copySign(build, a, operands[1]);
  case id::fmuladd:
    return build.binary(Opcode::FAdd, build.binary(Opcode::FMul, a, operands[1]), operands[2]);
  case id::is_fpclass:
    return isInClass(build, a, *operands[1]->asConstant());
  default:
    return nullptr;
  }
}

} // namespace weir::frontend
