#include "weir/Passes/Integers.h"

#include <fmt/format.h>

namespace weir {
namespace {

/// Peak bytes over all stages for each pair of operand bits, as measured.
constexpr double bytesOfProduct = 64;
constexpr double bytesOfQuotient = 2048;

unsigned significantBits(const Op *op) {
  while (op->is(Opcode::ZExt) || op->is(Opcode::SExt))
    op = op->operands[0];
  return op->is(Opcode::Constant) ? op->value.getSignificantBits() : op->width();
}

} // namespace

void priceArithmetic(Kernel &kernel, PassContext &context) {
  walk(kernel.body->top, [&](const Op &op) {
    if (op.opcode < Opcode::Mul || op.opcode > Opcode::SRem)
      return;
    const bool isProduct = op.is(Opcode::Mul);
    const unsigned left = significantBits(op.operands[0]);
    const unsigned right = significantBits(op.operands[1]);
    context.budget.checkBytes(
        (isProduct ? bytesOfProduct : bytesOfQuotient) * left * right, op.location,
        fmt::format("{} {} bits by {}", isProduct ? "multiplying" : "dividing", left, right),
        "work on narrower words in a loop");
  });
}

} // namespace weir
