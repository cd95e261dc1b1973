#include "Logic.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

bool isConstant(Bits a) { return a->kind == Net::Kind::Constant; }

/// Saturates, at a value that is beyond any word and safe to add to.
uint64_t numberIn(const llvm::APInt &value) { return value.getLimitedValue(uint64_t{1} << 40); }

uint64_t largestOf(Bits known) {
  uint64_t largest = 0;
  for (const llvm::APInt &value : known->values)
    largest = std::max(largest, numberIn(value));
  return largest;
}

Bits binary(Opcode opcode, Bits a, Bits b) {
  if (a.width() != b.width())
    bug(a->owner->location, "the operands of a net differ in width");
  return a->owner->logic(opcode, a.width(), {a, b});
}

Bits compare(Opcode opcode, Bits a, Bits b) {
  const unsigned width = std::max(a.width(), b.width());
  return a->owner->logic(opcode, 1, {a.resize(width), b.resize(width)});
}

bool areOpposite(Bits a, Bits b) {
  return (a->is(Opcode::Not) && a->operands[0] == b) || (b->is(Opcode::Not) && b->operands[0] == a);
}

Bits sliceOfConcat(Bits word, uint64_t offset, unsigned bits) {
  llvm::SmallVector<Bits, 4> parts;
  uint64_t start = 0;
  for (const Bits part : word->operands) {
    const uint64_t low = std::max(offset, start);
    const uint64_t high = std::min(offset + bits, start + part.width());
    if (low < high)
      parts.push_back(part.slice(low - start, high - low));
    start += part.width();
  }
  return concat(parts);
}

Bits shiftByConstant(Opcode opcode, Bits value, uint64_t amount) {
  const unsigned width = value.width();
  if (opcode == Opcode::LShr)
    return value.slice(amount, width);
  if (opcode == Opcode::Shl)
    return amount >= width ? value.like(0) : padBelow(value.slice(0, width - amount), amount);
  amount = std::min<uint64_t>(amount, width - 1);
  return value.slice(amount, width - amount).resize(width, true);
}

/// A shifter whose steps are whole, padded elements: a tree of multiplexers to synthesis.
Bits pickByShifting(const Lane *lane, Bits value, Bits index) {
  const unsigned stepBits = llvm::Log2_32_Ceil(value.width());
  const Bits word = pack(lane, value.resize(1U << stepBits));
  return shift(Opcode::LShr, word, padBelow(index, stepBits)).slice(0, value.width());
}

} // namespace

unsigned Bits::width() const { return net->width; }
bool Bits::isZero() const { return isConstant(*this) && net->values.front().isZero(); }
bool Bits::isAllOnes() const { return isConstant(*this) && net->values.front().isAllOnes(); }
Bits Bits::like(uint64_t value) const { return net->owner->constant(width(), value); }

Bits Bits::named(std::string_view name) const {
  if (net->name.empty())
    net->name = name;
  return *this;
}

Bits Bits::slice(uint64_t offset, unsigned bits) const {
  Netlist &netlist = *net->owner;
  if (offset >= width())
    return netlist.constant(bits, 0);
  if (offset + bits > width())
    return slice(offset, width() - offset).resize(bits);
  if (bits == width())
    return *this;
  if (!net->isStatic() && net->kind == Net::Kind::Logic) {
    const Bits inner = net->operands.front();
    if (net->is(Opcode::Concat))
      return sliceOfConcat(*this, offset, bits);
    if (net->is(Opcode::ZExt))
      return inner.slice(offset, bits);
    if (net->is(Opcode::SExt)) {
      const uint64_t low = std::min<uint64_t>(offset, inner.width() - 1);
      return inner.slice(low, std::min<uint64_t>(bits, inner.width() - low)).resize(bits, true);
    }
    if (net->is(Opcode::Extract) && isConstant(net->operands[1]))
      return inner.slice(largestOf(net->operands[1]) + offset, bits);
  }
  return netlist.logic(Opcode::Extract, bits, {*this, netlist.constant(32, offset)});
}

Bits Bits::resize(unsigned bits, bool isSigned) const {
  if (bits <= width())
    return slice(0, bits);
  if (net->is(Opcode::ZExt) || (isSigned && net->is(Opcode::SExt)))
    return net->operands[0].resize(bits, net->is(Opcode::SExt));
  return net->owner->logic(isSigned ? Opcode::SExt : Opcode::ZExt, bits, {*this});
}

Bits operator~(Bits a) {
  return a->is(Opcode::Not) ? a->operands[0] : a->owner->logic(Opcode::Not, a.width(), {a});
}

Bits operator&(Bits a, Bits b) {
  if (a.isZero() || b.isAllOnes() || a == b)
    return a;
  if (b.isZero() || a.isAllOnes())
    return b;
  return areOpposite(a, b) ? a.like(0) : binary(Opcode::And, a, b);
}

Bits operator|(Bits a, Bits b) {
  if (b.isZero() || a.isAllOnes() || a == b)
    return a;
  if (a.isZero() || b.isAllOnes())
    return b;
  return areOpposite(a, b) ? ~a.like(0) : binary(Opcode::Or, a, b);
}

Bits operator^(Bits a, Bits b) {
  if (a.isZero() || b.isZero())
    return a | b;
  return binary(Opcode::Xor, a, b);
}

Bits operator+(Bits a, Bits b) {
  if (a.isZero() || b.isZero())
    return a | b;
  return binary(Opcode::Add, a, b);
}

Bits operator-(Bits a, Bits b) { return b.isZero() ? a : binary(Opcode::Sub, a, b); }

Bits equal(Bits a, Bits b) {
  if (a == b)
    return a->owner->boolean(true);
  if (isConstant(a) && !isConstant(b))
    return equal(b, a);
  if (isConstant(b) && b->values.front().getActiveBits() > a.width())
    return a->owner->boolean(false);
  if (isConstant(b) && a.width() == 1)
    return b.isZero() ? ~a : a;
  return compare(Opcode::Eq, a, isConstant(b) ? b.resize(a.width()) : b);
}

Bits equal(Bits a, uint64_t b) { return equal(a, a->owner->constant(64, b)); }

Bits less(Bits a, Bits b) {
  if (b.isZero() || (a.isAllOnes() && a.width() >= b.width()))
    return a->owner->boolean(false);
  return compare(Opcode::ULt, a, b);
}

Bits select(Bits condition, Bits ifTrue, Bits ifFalse) {
  if (condition.isAllOnes() || ifTrue == ifFalse)
    return ifTrue;
  if (condition.isZero())
    return ifFalse;
  if (condition->is(Opcode::Not))
    return select(~condition, ifFalse, ifTrue);
  if (ifTrue.width() == 1 && isConstant(ifTrue))
    return ifTrue.isZero() ? ~condition & ifFalse : condition | ifFalse;
  if (ifTrue.width() == 1 && isConstant(ifFalse))
    return ifFalse.isZero() ? condition & ifTrue : ~condition | ifTrue;
  return condition->owner->logic(Opcode::Select, ifTrue.width(), {condition, ifTrue, ifFalse});
}

Bits anyOf(Netlist &netlist, llvm::ArrayRef<Bits> bits) {
  Bits result = netlist.boolean(false);
  for (const Bits bit : bits)
    result = result | bit;
  return result;
}

Bits concat(llvm::ArrayRef<Bits> lowestFirst) {
  llvm::SmallVector<Bits, 4> parts;
  unsigned width = 0;
  for (const Bits part : lowestFirst) {
    if (!part)
      continue;
    width += part.width();
    if (part->is(Opcode::Concat) && part->name.empty())
      llvm::append_range(parts, part->operands);
    else
      parts.push_back(part);
  }
  if (parts.size() == 1)
    return parts.front();
  if (parts.back().isZero())
    return concat(llvm::ArrayRef(parts).drop_back()).resize(width);
  return parts.front()->owner->logic(Opcode::Concat, width, parts);
}

Bits shift(Opcode opcode, Bits value, Bits amount) {
  if (isConstant(amount))
    return shiftByConstant(opcode, value, largestOf(amount));
  if (amount->is(Opcode::ZExt))
    return shift(opcode, value, amount->operands[0]);
  // Simulators differ on amounts wider than an `int`.
  constexpr unsigned widest = 30;
  if (amount.width() > widest + 1)
    amount =
        concat({amount.slice(0, widest), ~equal(amount.slice(widest, amount.width() - widest), 0)});
  return value->owner->logic(opcode, value.width(), {value, amount});
}

Bits padBelow(Bits value, unsigned zeros) {
  return zeros == 0 ? value : concat({value->owner->constant(zeros, 0), value});
}

Bits extract(Bits word, Bits offset, unsigned width) {
  if (isConstant(offset))
    return word.slice(largestOf(offset), width);
  if (offset->isStatic() && largestOf(offset) < uint64_t{2} * word.width()) {
    const uint64_t reach = std::max<uint64_t>(word.width(), largestOf(offset) + width);
    return word->owner->logic(Opcode::Extract, width, {word.resize(reach), offset});
  }
  return shift(Opcode::LShr, word, offset).resize(width);
}

Bits insert(Bits word, Bits field, Bits offset) {
  const unsigned width = word.width();
  if (!isConstant(offset)) {
    const Bits mask = shift(Opcode::Shl, (~field.like(0)).resize(width), offset);
    return (word & ~mask) | shift(Opcode::Shl, field.resize(width), offset);
  }
  const uint64_t low = largestOf(offset);
  if (low >= width)
    return word;
  const uint64_t high = std::min<uint64_t>(low + field.width(), width);
  return concat({low > 0 ? word.slice(0, low) : Bits(), field.slice(0, high - low),
                 high < width ? word.slice(high, width - high) : Bits()});
}

Bits scale(Bits value, uint64_t factor, unsigned width) {
  value = value.resize(width);
  Bits added = value.like(0);
  Bits subtracted = value.like(0);
  // Canonical signed digits: a run of ones becomes one addition and one subtraction.
  for (unsigned position = 0; factor != 0; ++position, factor /= 2) {
    if (factor % 2 == 0)
      continue;
    const bool subtracts = factor % 4 == 3 && factor != 3;
    Bits &sum = subtracts ? subtracted : added;
    sum = sum + shiftByConstant(Opcode::Shl, value, position);
    factor += subtracts ? 1 : 0;
  }
  return added - subtracted;
}

Bits multiply(Bits a, Bits b, unsigned width, bool isSigned) {
  if (a->isStatic() && b->isStatic())
    return binary(Opcode::Mul, a.resize(width, isSigned), b.resize(width, isSigned));
  const auto fitted = [&](Bits operand) {
    return operand.resize(std::min(operand.width(), width));
  };
  return a->owner->logic(Opcode::Mul, width, {fitted(a), fitted(b)}, nullptr, isSigned);
}

Bits pack(const Lane *lane, Bits value) {
  return value->owner->logic(Opcode::Pack, value.width() * lane->count, {value}, lane);
}

Bits pick(const Lane *lane, Bits value, Bits index) {
  Netlist &netlist = *value->owner;
  if (!value->variesAlong(lane))
    return value;
  if (!index->isStatic()) {
    constexpr unsigned mostSpelledOut = 4;
    index = index.resize(std::min(index.width(), indexBits(lane->count)));
    if (lane->count > mostSpelledOut)
      return pickByShifting(lane, value, index);
    llvm::SmallVector<Bits, mostSpelledOut> options;
    for (unsigned option = 0; option < lane->count; ++option)
      options.push_back(pick(lane, value, netlist.constant(32, option)));
    return choose(options, index);
  }
  if (largestOf(index) >= lane->count)
    index = select(less(index, index.like(lane->count)), index, index.like(0));
  if (isConstant(index) && value->is(Opcode::Bundle) && value->lane == lane)
    return pick(lane, value->operands[largestOf(index)], index);
  if (index->lanes == Lanes{lane} && index.resize(32) == netlist.laneIndex({lane}).resize(32))
    return value;
  return netlist.logic(Opcode::Pick, value.width(), {value, index}, lane);
}

Bits pick(Bits value, const LanePoint &point) {
  for (const auto &[lane, index] : point)
    value = pick(lane, value, value->owner->constant(32, index));
  return value;
}

Bits packAll(const Lanes &lanes, Bits value) {
  for (const Lane *lane : llvm::reverse(lanes))
    value = pack(lane, value);
  return value;
}

Bits unpack(const Lanes &lanes, Bits word) {
  const unsigned width = word.width() / instances(lanes);
  return extract(word, word->owner->laneIndex(lanes, width), width);
}

Bits choose(llvm::ArrayRef<Bits> options, Bits index) {
  if (options.size() == 1)
    return options.front();
  const unsigned top = indexBits(options.size()) - 1;
  const size_t half = size_t{1} << top;
  return select(index.bit(top), choose(options.drop_front(half), index),
                choose(options.take_front(half), index));
}

Bits lastOf(llvm::ArrayRef<Choice> choices) {
  Bits result = choices.front().value;
  for (const Choice &choice : choices.drop_front())
    result = select(choice.condition, choice.value, result);
  return result;
}

unsigned indexBits(uint64_t count) { return std::max(1U, llvm::Log2_64_Ceil(count)); }

} // namespace weir::hardware
