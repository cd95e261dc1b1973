#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir {
namespace {

using llvm::APFloat;
using llvm::APInt;

const llvm::fltSemantics &formatOf(unsigned width) {
  return width == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

APFloat asFloat(const APInt &bits) { return {formatOf(bits.getBitWidth()), bits}; }

APInt bit(bool value) { return {1, value ? 1U : 0U}; }

APInt convertFloat(Opcode opcode, Type type, const APInt &a) {
  bool ignored = false;
  if (opcode == Opcode::FloatToSInt || opcode == Opcode::FloatToUInt) {
    llvm::APSInt result(type.width, opcode == Opcode::FloatToUInt);
    asFloat(a).convertToInteger(result, APFloat::rmTowardZero, &ignored);
    return result;
  }
  APFloat result = opcode == Opcode::FConvert ? asFloat(a) : APFloat(formatOf(type.width));
  if (opcode == Opcode::FConvert)
    result.convert(formatOf(type.width), APFloat::rmNearestTiesToEven, &ignored);
  else
    result.convertFromAPInt(a, opcode == Opcode::SIntToFloat, APFloat::rmNearestTiesToEven);
  return result.bitcastToAPInt();
}

APInt evaluateFloat(Opcode opcode, llvm::ArrayRef<APInt> operands) {
  const APFloat a = asFloat(operands.front());
  const APFloat b = asFloat(operands.back());
  switch (opcode) {
  case Opcode::FAdd:
    return (a + b).bitcastToAPInt();
  case Opcode::FSub:
    return (a - b).bitcastToAPInt();
  case Opcode::FMul:
    return (a * b).bitcastToAPInt();
  case Opcode::FDiv:
    return (a / b).bitcastToAPInt();
  case Opcode::FSqrt:
    return operands[0].getBitWidth() == 32 ? APInt::floatToBits(std::sqrt(a.convertToFloat()))
                                           : APInt::doubleToBits(std::sqrt(a.convertToDouble()));
  case Opcode::FNeg:
    return (-a).bitcastToAPInt();
  case Opcode::FAbs:
    return llvm::abs(a).bitcastToAPInt();
  case Opcode::FMin:
    return llvm::minimumnum(a, b).bitcastToAPInt();
  case Opcode::FMax:
    return llvm::maximumnum(a, b).bitcastToAPInt();
  case Opcode::FEq:
    return bit(a == b);
  case Opcode::FLt:
    return bit(a < b);
  default:
    return bit(a <= b);
  }
}

APInt divide(Opcode opcode, const APInt &a, const APInt &b) {
  if (b.isZero())
    return b;
  if (opcode == Opcode::UDiv || opcode == Opcode::SDiv)
    return opcode == Opcode::UDiv ? a.udiv(b) : a.sdiv(b);
  return opcode == Opcode::URem ? a.urem(b) : a.srem(b);
}

APInt extractBits(const APInt &word, const APInt &offset, unsigned width) {
  const auto first = static_cast<unsigned>(offset.getLimitedValue(word.getBitWidth()));
  const unsigned present = std::min(width, word.getBitWidth() - first);
  return present == 0 ? APInt(width, 0) : word.extractBits(present, first).zext(width);
}

APInt insertBits(APInt word, const APInt &field, const APInt &offset) {
  const auto first = static_cast<unsigned>(offset.getLimitedValue(word.getBitWidth()));
  const unsigned present = std::min(field.getBitWidth(), word.getBitWidth() - first);
  if (present != 0)
    word.insertBits(field.trunc(present), first);
  return word;
}

APInt concatenate(llvm::ArrayRef<APInt> parts, unsigned width) {
  APInt word(width, 0);
  unsigned offset = 0;
  for (const APInt &part : parts) {
    word.insertBits(part, offset);
    offset += part.getBitWidth();
  }
  return word;
}

APInt dotProduct(llvm::ArrayRef<APInt> operands) {
  APInt sum = operands[0] + operands.back();
  const auto at = [&](size_t place) { return operands[place].sextOrTrunc(sum.getBitWidth()); };
  for (size_t place = 2; place + 1 < operands.size(); place += 2)
    sum += (at(place) - at(1)) * at(place + 1);
  return sum;
}

/// Evaluates static operations at one index along each lane.
class StaticPoint {
public:
  llvm::SmallDenseMap<const Lane *, unsigned> indices;

  APInt valueOf(const Op &op) {
    if (op.is(Opcode::Constant))
      return op.value;
    if (auto found = known.find(&op); found != known.end())
      return found->second;
    APInt value = compute(op);
    return known[&op] = value;
  }

private:
  APInt valueAt(const Op &op, const Lane *lane, uint64_t index) const {
    StaticPoint moved;
    moved.indices = indices;
    moved.indices[lane] = index < lane->count ? static_cast<unsigned>(index) : 0;
    return moved.valueOf(op);
  }

  APInt compute(const Op &op) {
    if (op.is(Opcode::LaneIndex))
      return APInt(32, indices.lookup(op.lane)).zextOrTrunc(op.width());
    if (op.is(Opcode::Bundle))
      return valueOf(*op.operands[indices.lookup(op.lane)]);
    if (op.is(Opcode::Pick))
      return valueAt(*op.operands[0], op.lane, valueOf(*op.operands[1]).getLimitedValue());
    llvm::SmallVector<APInt, 3> values;
    if (op.lane == nullptr) {
      for (const Op *operand : op.operands)
        values.push_back(valueOf(*operand));
      return evaluate(op.opcode, op.type, values);
    }
    for (unsigned index = 0; index < op.lane->count; ++index)
      values.push_back(valueAt(*op.operands[0], op.lane, index));
    return combineAlongLane(op, values);
  }

  llvm::SmallDenseMap<const Op *, APInt, 8> known;
};

} // namespace

APInt evaluate(Opcode opcode, Type type, llvm::ArrayRef<APInt> operands) {
  // On an iterative core, these may have one more operand, which does not affect their value.
  if (opcode == Opcode::FSqrt || opcode == Opcode::FDiv ||
      (opcode >= Opcode::UDiv && opcode <= Opcode::SRem))
    operands = operands.take_front(opcode == Opcode::FSqrt ? 1 : 2);
  const APInt &a = operands.front();
  const APInt &b = operands.back();
  const auto amount = [&] { return static_cast<unsigned>(b.getLimitedValue(type.width)); };
  switch (opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Mul:
    return a * b;
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return divide(opcode, a, b);
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::Not:
    return ~a;
  case Opcode::Shl:
    return a.shl(amount());
  case Opcode::LShr:
    return a.lshr(amount());
  case Opcode::AShr:
    return a.ashr(amount());
  case Opcode::UMin:
    return llvm::APIntOps::umin(a, b);
  case Opcode::UMax:
    return llvm::APIntOps::umax(a, b);
  case Opcode::SMin:
    return llvm::APIntOps::smin(a, b);
  case Opcode::SMax:
    return llvm::APIntOps::smax(a, b);
  case Opcode::Eq:
    return bit(a == b);
  case Opcode::ULt:
    return bit(a.ult(b));
  case Opcode::SLt:
    return bit(a.slt(b));
  case Opcode::Select:
    return a.isOne() ? operands[1] : b;
  case Opcode::ZExt:
    return a.zext(type.width);
  case Opcode::SExt:
    return a.sext(type.width);
  case Opcode::Extract:
    return extractBits(a, b, type.width);
  case Opcode::Insert:
    return insertBits(a, operands[1], b);
  case Opcode::Concat:
    return concatenate(operands, type.width);
  case Opcode::DotProduct:
    return dotProduct(operands);
  case Opcode::Argument:
  case Opcode::Bitcast:
    return a;
  case Opcode::FConvert:
  case Opcode::SIntToFloat:
  case Opcode::UIntToFloat:
  case Opcode::FloatToSInt:
  case Opcode::FloatToUInt:
    return convertFloat(opcode, type, a);
  default:
    return evaluateFloat(opcode, operands);
  }
}

APInt combineAlongLane(const Op &op, llvm::ArrayRef<APInt> values) {
  if (op.is(Opcode::Pack))
    return concatenate(values, op.width());
  APInt total = values.front();
  for (const APInt &value : values.drop_front())
    total = evaluate(op.combiner, op.type, {total, value});
  return total;
}

APInt evaluateStatic(const Op &op, llvm::ArrayRef<unsigned> laneIndices) {
  StaticPoint point;
  for (auto [lane, index] : llvm::zip(op.lanes, laneIndices))
    point.indices[lane] = index;
  return point.valueOf(op);
}

void forEachInstance(const Lanes &lanes, llvm::function_ref<void(llvm::ArrayRef<unsigned>)> visit) {
  llvm::SmallVector<unsigned, 4> indices(lanes.size());
  for (uint64_t left = instances(lanes); left > 0; --left) {
    visit(indices);
    for (size_t place = lanes.size(); place-- > 0;) {
      if (++indices[place] != lanes[place]->count)
        break;
      indices[place] = 0;
    }
  }
}

std::vector<uint64_t> staticValues(const Op &op) {
  std::vector<uint64_t> values;
  forEachInstance(op.lanes, [&](llvm::ArrayRef<unsigned> indices) {
    values.push_back(evaluateStatic(op, indices).getLimitedValue());
  });
  return values;
}

APInt identityOf(Opcode combiner, unsigned width) {
  switch (combiner) {
  case Opcode::Mul:
    return {width, 1};
  case Opcode::And:
  case Opcode::UMin:
    return APInt::getAllOnes(width);
  case Opcode::SMin:
    return APInt::getSignedMaxValue(width);
  case Opcode::SMax:
    return APInt::getSignedMinValue(width);
  default:
    return APInt::getZero(width);
  }
}

bool isCombiner(Opcode opcode) {
  return llvm::is_contained({Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::Xor,
                             Opcode::UMin, Opcode::UMax, Opcode::SMin, Opcode::SMax},
                            opcode);
}

} // namespace weir
