#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

using Known = std::optional<llvm::APInt>;

/// What is known of the values of an iteration that starts with a variable at its initial value.
class Supposition {
public:
  explicit Supposition(const Carried &carried) : loop(*carried.variable->loop) {
    values[carried.variable] = carried.initial->value;
  }

  Known valueOf(const Op *op) {
    if (op->is(Opcode::Constant))
      return op->value;
    if (const auto found = values.find(op); found != values.end())
      return found->second;
    const bool isInteger = op->opcode >= Opcode::Add && op->opcode <= Opcode::Concat;
    const bool divides = op->opcode >= Opcode::UDiv && op->opcode <= Opcode::SRem;
    if (!isInteger || divides || isOutside(op, loop) || ++visits > mostVisits)
      return std::nullopt;
    const Known value = compute(*op);
    return values[op] = value;
  }

private:
  /// The update of a counter is short, and a loop may carry thousands of other values.
  static constexpr unsigned mostVisits = 32;

  Known compute(const Op &op) {
    if (op.is(Opcode::Select)) {
      if (const Known condition = valueOf(op.operands[0]))
        return valueOf(op.operands[condition->isZero() ? 2 : 1]);
      const Known first = valueOf(op.operands[1]);
      return first && first == valueOf(op.operands[2]) ? first : std::nullopt;
    }
    llvm::SmallVector<llvm::APInt, 3> operands;
    for (const Op *operand : op.operands) {
      const Known value = valueOf(operand);
      if (!value)
        return std::nullopt;
      operands.push_back(*value);
    }
    return evaluate(op.opcode, op.type, operands);
  }

  const Loop &loop;
  llvm::SmallDenseMap<const Op *, Known> values;
  unsigned visits = 0;
};

} // namespace

void foldConstantVariables(Kernel &kernel, PassContext &) {
  bool isChanged = false;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop))
      return;
    for (Carried &carried : op.loop->carried)
      if (carried.initial->is(Opcode::Constant) &&
          Supposition(carried).valueOf(carried.next) == carried.initial->value) {
        // Copying the body drops a variable whose next value is its first.
        carried.next = carried.initial;
        isChanged = true;
      }
  });
  if (isChanged)
    Rewriter(kernel).run();
}

} // namespace weir
