#include "weir/Graph/Constraints.h"

#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir {
namespace {

struct Operator {
  std::string_view name;
  /// Narrowing may drop a division's sign, and Vitis' adder also subtracts.
  Opcode opcodes[2];
  /// Of a floating-point result; 0 for any.
  unsigned width = 0;
};

constexpr Operator operators[] = {
    {"add", {Opcode::Add, Opcode::Add}},           {"sub", {Opcode::Sub, Opcode::Sub}},
    {"mul", {Opcode::Mul, Opcode::Mul}},           {"sdiv", {Opcode::SDiv, Opcode::UDiv}},
    {"udiv", {Opcode::SDiv, Opcode::UDiv}},        {"srem", {Opcode::SRem, Opcode::URem}},
    {"urem", {Opcode::SRem, Opcode::URem}},        {"fadd", {Opcode::FAdd, Opcode::FSub}, 32},
    {"dadd", {Opcode::FAdd, Opcode::FSub}, 64},    {"fsub", {Opcode::FAdd, Opcode::FSub}, 32},
    {"dsub", {Opcode::FAdd, Opcode::FSub}, 64},    {"fmul", {Opcode::FMul, Opcode::FMul}, 32},
    {"dmul", {Opcode::FMul, Opcode::FMul}, 64},    {"fdiv", {Opcode::FDiv, Opcode::FDiv}, 32},
    {"ddiv", {Opcode::FDiv, Opcode::FDiv}, 64},    {"fsqrt", {Opcode::FSqrt, Opcode::FSqrt}, 32},
    {"dsqrt", {Opcode::FSqrt, Opcode::FSqrt}, 64},
};

} // namespace

std::string operatorOf(const Pragma &pragma) {
  return wordOf(pragma, pragma.name == "allocation" ? "instances" : "op");
}

bool isKnownOperator(std::string_view name) {
  return std::ranges::find(operators, name, &Operator::name) != std::end(operators);
}

bool concerns(const Pragma &pragma, const Op &op) {
  const auto *named = std::ranges::find(operators, operatorOf(pragma), &Operator::name);
  return named != std::end(operators) && !op.isStatic &&
         llvm::is_contained(named->opcodes, op.is(Opcode::DotProduct) ? Opcode::Mul : op.opcode) &&
         (named->width == 0 || named->width == op.width());
}

uint64_t limitOf(const Constraint &allocation) {
  uint64_t limit = numberOf(*allocation.pragma, "limit").value_or(UINT64_MAX);
  for (const LoopInfo *loop : allocation.around)
    limit = llvm::SaturatingMultiply(limit, std::max<uint64_t>(loop->copies, 1));
  return limit;
}

const Constraint *allocationOf(const Op &op) {
  const Constraint *tightest = nullptr;
  for (const Constraint &each : op.constraints)
    if (each.pragma->name == "allocation" && concerns(*each.pragma, op) &&
        (tightest == nullptr || limitOf(each) < limitOf(*tightest)))
      tightest = &each;
  return tightest;
}

const Pragma *requestOf(const Op &op) {
  for (const Constraint &each : llvm::reverse(op.constraints))
    if (each.pragma->name == "bind_op")
      return each.pragma;
  return nullptr;
}

Implementation implementationOf(const Pragma *request) {
  const std::string word = request ? wordOf(*request, "impl") : "";
  if (word == "fabric" || word == "nodsp")
    return Implementation::Fabric;
  return word.ends_with("dsp") ? Implementation::Dsp : Implementation::Any;
}

llvm::ArrayRef<Op *> dataOperands(const Op &op) {
  const llvm::ArrayRef<Op *> all = op.operands;
  return op.core == 0 ? all : all.take_front(op.is(Opcode::FSqrt) ? 1 : 2);
}

Op *neededBit(const Op &op) {
  return dataOperands(op).size() < op.operands.size() ? op.operands.back() : nullptr;
}

} // namespace weir
