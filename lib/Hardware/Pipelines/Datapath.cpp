#include "Datapath.h"

#include "Hardware/Netlist/CarryChains.h"

#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::hardware {
namespace {

bool isSignedProduct(const Op &op) {
  return significanceOf(*op.operands[0]).isSigned || significanceOf(*op.operands[1]).isSigned;
}

Bits buildProduct(const Op &op, Bits a, Bits b) {
  const Significance left = significanceOf(*op.operands[0]);
  const Significance right = significanceOf(*op.operands[1]);
  const bool isSigned = isSignedProduct(op);
  const auto narrowed = [&](Bits operand, Significance significance) {
    const Bits kept = operand.resize(std::max(1U, significance.bits));
    return isSigned && !significance.isSigned ? kept.resize(kept.width() + 1) : kept;
  };
  const Bits product = multiply(narrowed(a, left), narrowed(b, right), productWidth(op), isSigned);
  product->source = &op;
  return product;
}

Bits signedLess(Bits a, Bits b) {
  return b.isZero() ? a.bit(a.width() - 1) : a->owner->logic(Opcode::SLt, 1, {a, b});
}

Bits buildBinary(const Op &op, Bits a, Bits b) {
  switch (op.opcode) {
  case Opcode::Add:
    return chainedSum(a, b);
  case Opcode::Sub:
    return chainedDifference(a, b);
  case Opcode::Mul:
    return buildProduct(op, a, b);
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    return shift(op.opcode, a, b);
  case Opcode::Eq:
    return equal(a, b);
  case Opcode::ULt:
  case Opcode::SLt:
    if (const Bits result = lessThroughTable(a, b, op.is(Opcode::SLt)))
      return result;
    return op.is(Opcode::SLt) ? signedLess(a, b) : less(a, b);
  case Opcode::UMin:
    return select(less(a, b), a, b);
  case Opcode::UMax:
    return select(less(a, b), b, a);
  case Opcode::SMin:
    return select(signedLess(a, b), a, b);
  case Opcode::SMax:
    return select(signedLess(a, b), b, a);
  case Opcode::Extract:
    return extract(a, b, op.width());
  case Opcode::Pick:
    return pick(op.lane, a, b);
  default:
    return {};
  }
}

} // namespace

Bits buildOperator(Netlist &netlist, const Op &op, llvm::ArrayRef<Bits> operands) {
  switch (op.opcode) {
  case Opcode::Constant:
    return netlist.constant(op.value);
  case Opcode::LaneIndex:
    return netlist.laneIndex({op.lane}).resize(op.width());
  case Opcode::Not:
    return ~operands[0];
  case Opcode::Select:
    return select(operands[0], operands[1], operands[2]);
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::Argument:
  case Opcode::Bitcast:
    return operands[0].resize(op.width(), op.is(Opcode::SExt));
  case Opcode::Insert:
    return insert(operands[0], operands[1], operands[2]);
  case Opcode::Concat:
    return concat(operands);
  case Opcode::Pack:
    return pack(op.lane, operands[0]);
  case Opcode::Bundle:
    return netlist.logic(Opcode::Bundle, op.width(), operands, op.lane);
  default:
    if (const Bits result =
            operands.size() == 2 ? buildBinary(op, operands[0], operands[1]) : Bits())
      return result;
    // Floats and divisions are not lowered where each lane has a constant, which the netlist folds.
    if (op.isStatic) {
      const Bits folded = netlist.logic(op.opcode, op.width(), operands);
      // SystemVerilog has no formula for a float.
      return op.opcode >= Opcode::FAdd && folded->kind == Net::Kind::Logic
                 ? netlist.table(folded->lanes, folded->values)
                 : folded;
    }
    bug(op.location, fmt::format("'{}' reached the netlist unlowered", nameOf(op.opcode)));
  }
}

Bits widenProduct(const Op &op, Bits product) {
  return op.is(Opcode::Mul) ? product.resize(op.width(), isSignedProduct(op)) : product;
}

unsigned productWidth(const Op &op) {
  return std::clamp(significanceOf(*op.operands[0]).bits + significanceOf(*op.operands[1]).bits, 1U,
                    op.width());
}

Bits buildDotProduct(const Op &op, llvm::ArrayRef<Bits> operands, Bits enables,
                     const Device &device) {
  Netlist &netlist = *enables->owner;
  std::vector<Bits> a;
  std::vector<Bits> b;
  for (size_t index = 2; index + 1 < operands.size(); index += 2) {
    a.push_back(operands[index]);
    b.push_back(operands[index + 1]);
  }
  const auto sized = [](const Op *number) {
    return fmt::format("{}'h{}", number->width(), llvm::toString(number->value, 16, false));
  };
  const Bits result = netlist.wire("dot", op.width(), op.lanes);
  result->instance = &netlist.blocks.emplace_back(Instance{
      .block = device.family == Family::UltraScalePlus ? "dot_product_dsp48e2" : "dot_product",
      .parameters = {{"N", std::to_string(a.size())},
                     {"A_BITS", std::to_string(a.front().width())},
                     {"B_BITS", std::to_string(b.front().width())},
                     {"P_BITS", std::to_string(op.width())},
                     {"OFFSET", sized(op.operands[1])},
                     {"ADDEND", sized(op.operands[0])}},
      .inputs = {{"enable", enables}, {"a", concat(a)}, {"b", concat(b)}, {"c", operands.back()}},
      .output = result,
      .op = &op});
  if (device.family != Family::UltraScalePlus)
    netlist.blocks.back().parameters.emplace_back(
        "WIDEST", std::to_string(technologyOf(device.family).dspWide));
  return result;
}

bool isWiring(const Op &op) {
  switch (op.opcode) {
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::Argument:
  case Opcode::Bitcast:
  case Opcode::Concat:
  case Opcode::Pack:
  case Opcode::Bundle:
    return true;
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
  case Opcode::Extract:
  case Opcode::Insert:
  case Opcode::Pick:
    return op.operands.back()->isStatic;
  default:
    return false;
  }
}

} // namespace weir::hardware
