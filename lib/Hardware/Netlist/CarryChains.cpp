#include "CarryChains.h"

#include "Logic.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

/// Shorter sums become plain logic.
constexpr unsigned minChainBits = 4;
/// Leaves one input of a six-input LUT for the other operand.
constexpr unsigned tableAddressBits = 5;

Bits behindWiring(Bits value) {
  while (value->is(Opcode::ZExt) || value->is(Opcode::SExt) || value->is(Opcode::Extract) ||
         value->is(Opcode::Pick) || value->is(Opcode::Pack) || value->is(Opcode::Not))
    value = value->operands.front();
  return value;
}

bool isSmallTable(Bits value) {
  const Ram *ram = behindWiring(value)->ram;
  return ram != nullptr && ram->isRom() && !ram->ports.front().readEnable &&
         ram->ports.front().address.width() <= tableAddressBits;
}

bool isLogic(Bits value) {
  const Bits source = behindWiring(value);
  return source->is(Opcode::Select) || source->is(Opcode::And) || source->is(Opcode::Or) ||
         source->is(Opcode::Xor) || isSmallTable(source);
}

bool isSum(Bits value) {
  const Bits source = behindWiring(value);
  return (source->is(Opcode::Add) || source->is(Opcode::Sub)) && !source->operands[1]->isStatic();
}

bool needsChain(Bits a, Bits b) {
  return a.width() >= minChainBits && !a->isStatic() && !b->isStatic();
}

/// a - b - borrow, by way of one more bit below both.
Bits subtractWithBorrow(Bits a, Bits b, bool borrow) {
  Netlist &netlist = *a->owner;
  return (concat({netlist.boolean(!borrow), a}) - concat({netlist.boolean(true), b}))
      .slice(1, a.width());
}

/// One LUT a bit. Synthesis would draw a table that `value` addresses into its carry chain.
Bits shortIncrement(Bits value) {
  llvm::SmallVector<Bits> carries{value->owner->boolean(true)};
  for (unsigned bits = 1; bits < value.width(); ++bits)
    carries.push_back(equal(value.slice(0, bits), (1U << bits) - 1));
  return value ^ concat(carries);
}

} // namespace

Bits chainedSum(Bits a, Bits b) {
  if (a.width() > 2 && a.width() <= tableAddressBits && b == b.like(1) && !a->isStatic())
    return shortIncrement(a);
  if (!needsChain(a, b) || (isLogic(a) == isLogic(b) && !isSum(a) && !isSum(b)))
    return a + b;
  return isLogic(a) ? subtractWithBorrow(b, ~a, true) : subtractWithBorrow(a, ~b, true);
}

Bits chainedDifference(Bits a, Bits b) {
  return needsChain(a, b) && (isSum(a) || isSum(b)) ? subtractWithBorrow(a, b, false) : a - b;
}

Bits lessThroughTable(Bits a, Bits b, bool isSigned) {
  const bool isTableLeft = isSmallTable(a);
  if (!needsChain(a, b) || isTableLeft == isSmallTable(b))
    return {};
  // The top two bits take one place on the chain, which leaves one for the answer.
  const unsigned low = a.width() - 2;
  const auto shortened = [&](Bits own, Bits other) {
    const Bits flip = own.slice(low, 2).like(isSigned ? 2 : 0);
    const Bits isGreater = less(other.slice(low, 2) ^ flip, own.slice(low, 2) ^ flip);
    return concat({own.slice(0, low), isGreater}).resize(low + 2);
  };
  const Bits left = shortened(a, b);
  const Bits right = shortened(b, a);
  return (isTableLeft ? ~subtractWithBorrow(right, left, true) : left - right).bit(low + 1);
}

} // namespace weir::hardware
