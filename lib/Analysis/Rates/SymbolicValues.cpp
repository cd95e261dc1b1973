#include "SymbolicValues.h"

#include "Control.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace weir::rates {
namespace {

Wide powerOfTwo(uint64_t exponent) { return Wide{1} << exponent; }
Affine bitOf(bool holds) { return holds ? 1 : 0; }

Interval rangeOf(const Op &op) {
  const Interval asUnsigned = *op.unsignedRange();
  const Interval asSigned = *op.signedRange();
  return asSigned.high - asSigned.low < asUnsigned.high - asUnsigned.low ? asSigned : asUnsigned;
}

} // namespace

void SymbolicValues::perform(const Op &op) {
  if (op.is(Opcode::Assert)) {
    if (holds(op.predicate) && !holds(op.operands.front()))
      throw Infeasible();
  } else if (op.is(Opcode::Store)) {
    if (holds(op.predicate))
      slots[network.slotOf.at(op.memory)] = valueOf(op.storedValue());
  } else {
    const Value value = compute(op);
    computed[&op] = value;
    if (const auto slot = network.slotOf.find(&op); slot != network.slotOf.end())
      slots[slot->second] = value;
  }
}

void SymbolicValues::excludeOverruns() {
  const auto affineOf = [&](const Extent &extent) -> Value {
    Affine sum;
    for (const Extent::Term &term : extent.terms) {
      Value factor = 1;
      if (!term.factors.empty()) {
        const auto slot = network.slotOf.find(term.factors.front());
        factor = slot != network.slotOf.end() ? slots[slot->second] : std::nullopt;
      }
      if (!factor || term.factors.size() > 1)
        return std::nullopt;
      sum = addScaled(sum, *factor, term.coefficient);
    }
    return sum;
  };
  for (const std::vector<Extent> &overrun : network.kernel.overruns)
    if (llvm::all_of(overrun, [&](const Extent &extent) { return affineOf(extent).has_value(); }) &&
        llvm::all_of(overrun, [&](const Extent &extent) { return path.test(*affineOf(extent)); }))
      throw Infeasible();
}

Value SymbolicValues::valueOf(const Op *op) {
  if (op->is(Opcode::Constant))
    return op->width() <= network.widestTracked ? Value(op->value.getSExtValue()) : std::nullopt;
  if (const auto slot = network.slotOf.find(op); slot != network.slotOf.end())
    return slots[slot->second];
  if (const auto found = computed.find(op); found != computed.end())
    return found->second;
  const Value value = compute(*op);
  return computed[op] = value;
}

bool SymbolicValues::holds(const Op *condition) {
  if (const Value value = valueOf(condition))
    return value->isConstant() ? value->constant % 2 != 0
                               : path.test(path.divide(*value, 2).second - 1);
  const bool isGuessed = path.guess();
  const auto slot = network.slotOf.find(condition);
  (slot != network.slotOf.end() ? slots[slot->second] : computed[condition]) = bitOf(isGuessed);
  return isGuessed;
}

Affine SymbolicValues::integerOf(const Op *op, bool isSigned) {
  if (op->is(Opcode::Constant))
    return isSigned ? Wide{op->value.getSExtValue()} : Wide{op->value.getZExtValue()};
  const Wide bias = isSigned ? powerOfTwo(op->width() - 1) : 0;
  return path.divide(*valueOf(op) + bias, powerOfTwo(op->width())).second - bias;
}

/// A result that is not affine in `op` repeats only while `op` does, so it goes into the signature.
std::optional<uint64_t> SymbolicValues::constantOf(const Op *op) {
  if (op->is(Opcode::Constant))
    return op->asConstant();
  const Affine value = path.constraints().resolve(*valueOf(op));
  if (!value.isConstant())
    return std::nullopt;
  const uint64_t bits = static_cast<uint64_t>(value.constant) & llvm::maxUIntN(op->width());
  path.sign(bits);
  return bits;
}

bool SymbolicValues::isLess(const Op &op, bool isSigned) {
  const Affine left = integerOf(op.operands[0], isSigned);
  return path.test(integerOf(op.operands[1], isSigned) - left - 1);
}

Value SymbolicValues::computeUninterpreted(const Op &op) {
  llvm::SmallVector<llvm::APInt, 3> words;
  if (llvm::all_of(op.operands, [&](const Op *operand) {
        return path.constraints().resolve(*valueOf(operand)).isConstant();
      }))
    for (const Op *operand : op.operands)
      words.emplace_back(operand->width(), *constantOf(operand));
  if (words.size() == op.operands.size() && !op.is(Opcode::Load))
    return evaluate(op.opcode, op.type, words).getZExtValue();
  if (words.size() == op.operands.size()) {
    uint64_t address = 0;
    for (const auto &[dimension, subscript] : llvm::zip(op.memory->dimensions, words))
      address = (address * dimension.size) + subscript.getZExtValue();
    const Table &contents = op.memory->contents;
    return address < contents.size() ? contents.get(address).getZExtValue() : 0;
  }
  if (!network.isSteady[op.id] || op.is(Opcode::Load))
    return std::nullopt;
  std::vector<Affine> key{static_cast<int>(op.opcode), op.width()};
  for (const Op *operand : op.operands)
    key.insert(key.end(), {operand->width(), *valueOf(operand)});
  // Not the range of `op`, which may rest on a guard that another use of the symbol lacks.
  return path.uninterpreted(std::move(key), {0, powerOfTwo(op.width()) - 1});
}

Value SymbolicValues::computeBitwise(const Op &op) {
  const std::optional<uint64_t> mask = op.operands[1]->asConstant();
  if (!mask)
    return computeUninterpreted(op);
  const Affine word = *valueOf(op.operands[0]);
  const auto lowBits = [&](unsigned count) {
    return count == 0            ? 0
           : count == op.width() ? word
                                 : path.divide(word, powerOfTwo(count)).second;
  };
  Affine masked;
  for (uint64_t rest = *mask; rest != 0;) {
    const unsigned low = std::countr_zero(rest);
    const unsigned high = low + std::countr_one(rest >> low);
    masked = masked - lowBits(low);
    masked = masked + lowBits(high);
    rest &= ~llvm::maxUIntN(high);
  }
  if (op.is(Opcode::And))
    return masked;
  return addScaled(word + *mask, masked, op.is(Opcode::Or) ? -1 : -2);
}

Value SymbolicValues::computeDivision(const Op &op) {
  const bool isSigned = op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  const std::optional<uint64_t> divisor = constantOf(op.operands[1]);
  if (!divisor || *divisor == 0 || (isSigned && *divisor >= powerOfTwo(op.width() - 1)))
    return computeUninterpreted(op);
  const Affine dividend = integerOf(op.operands[0], isSigned);
  const Wide sign = !isSigned || path.test(dividend) ? 1 : -1;
  const auto [quotient, remainder] = path.divide(dividend * sign, *divisor);
  return (op.is(Opcode::UDiv) || op.is(Opcode::SDiv) ? quotient : remainder) * sign;
}

/// Every operand is known.
Value SymbolicValues::computeArithmetic(const Op &op) {
  if (op.is(Opcode::Load))
    return computeUninterpreted(op);
  const Op *first = op.operands.front();
  const Op *last = op.operands.back();
  Affine a = path.constraints().resolve(*valueOf(first));
  const Affine b = path.constraints().resolve(*valueOf(last));
  switch (op.opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Sub:
    return a - b;
  case Opcode::Not:
    return -1 - a;
  case Opcode::Mul:
    if (!a.isConstant() && !b.isConstant())
      break;
    return a.isConstant() ? b * a.constant : a * b.constant;
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return computeDivision(op);
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return computeBitwise(op);
  case Opcode::Shl:
    if (const std::optional<uint64_t> amount = constantOf(last))
      return *amount >= op.width() ? 0 : a * powerOfTwo(*amount);
    break;
  case Opcode::Extract:
    if (last->isZero() && op.width() <= first->width())
      return a;
    [[fallthrough]];
  case Opcode::LShr:
  case Opcode::AShr:
    if (const std::optional<uint64_t> amount = constantOf(last))
      return path
          .divide(integerOf(first, op.is(Opcode::AShr)),
                  powerOfTwo(std::min<uint64_t>(*amount, first->width())))
          .first;
    break;
  case Opcode::Eq: {
    const Affine left = integerOf(first, false);
    const Affine difference = left - integerOf(last, false);
    return bitOf(path.test(difference) && !path.test(difference - 1));
  }
  case Opcode::ULt:
  case Opcode::SLt:
    return bitOf(isLess(op, op.is(Opcode::SLt)));
  case Opcode::UMin:
  case Opcode::SMin:
    return isLess(op, op.is(Opcode::SMin)) ? a : b;
  case Opcode::UMax:
  case Opcode::SMax:
    return isLess(op, op.is(Opcode::SMax)) ? b : a;
  case Opcode::ZExt:
  case Opcode::SExt:
    return integerOf(first, op.is(Opcode::SExt));
  case Opcode::Concat: {
    Affine whole = b;
    for (const Op *part : llvm::drop_begin(llvm::reverse(op.operands)))
      whole = addScaled(integerOf(part, false), whole, powerOfTwo(part->width()));
    return whole;
  }
  default:
    break;
  }
  return computeUninterpreted(op);
}

Value SymbolicValues::compute(const Op &op) {
  if (op.width() > network.widestTracked || !op.lanes.empty())
    return std::nullopt;
  if (op.is(Opcode::Input)) {
    const Interval range = *interpret(op.port->promised, op.width(), op.port->element.isSigned);
    return path.addSymbol(range.low, range.high);
  }
  if (const auto slot = network.slotOf.find(op.memory); slot != network.slotOf.end())
    return slots[slot->second];
  if (Control::isUnknown(op) || op.isLeaf()) {
    if (!network.isSteady[op.id] || op.width() == 1)
      return std::nullopt;
    return path.addSymbol(rangeOf(op).low, rangeOf(op).high);
  }
  if (op.is(Opcode::Argument))
    return valueOf(op.operands.front());
  if (op.is(Opcode::Select))
    return valueOf(op.operands[holds(op.operands[0]) ? 1 : 2]);
  if (op.width() == 1 && op.is(Opcode::Not))
    return bitOf(!holds(op.operands[0]));
  if (op.width() == 1 && (op.is(Opcode::And) || op.is(Opcode::Or) || op.is(Opcode::Xor))) {
    const bool first = holds(op.operands[0]);
    if (op.is(Opcode::Xor))
      return bitOf(first != holds(op.operands[1]));
    return bitOf(first == op.is(Opcode::Or) ? first : holds(op.operands[1]));
  }
  if (!llvm::all_of(op.operands, [&](const Op *operand) { return valueOf(operand).has_value(); }))
    return std::nullopt;
  const Value value = computeArithmetic(op);
  return value ? Value(value->modulo(powerOfTwo(op.width()))) : std::nullopt;
}

} // namespace weir::rates
