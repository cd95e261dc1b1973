#include "weir/Graph/Op.h"

#include <llvm/ADT/STLExtras.h>

#include <array>

namespace weir {

Lanes uniteLanes(const Lanes &a, const Lanes &b) {
  if (a.empty() || a == b)
    return b;
  Lanes all;
  std::ranges::set_union(a, b, std::back_inserter(all), {}, &Lane::id, &Lane::id);
  return all;
}

Lanes withoutLane(Lanes lanes, const Lane *lane) {
  llvm::erase(lanes, lane);
  return lanes;
}

uint64_t instances(const Lanes &lanes) {
  uint64_t product = 1;
  for (const Lane *lane : lanes)
    product = llvm::SaturatingMultiply<uint64_t>(product, lane->count);
  return product;
}

std::string_view nameOf(Opcode opcode) {
  static constexpr std::array names = {
      "constant", "input",    "lane",    "index",   "variable", "result", "add",     "sub",
      "mul",      "udiv",     "sdiv",    "urem",    "srem",     "and",    "or",      "xor",
      "not",      "shl",      "lshr",    "ashr",    "umin",     "umax",   "smin",    "smax",
      "eq",       "ult",      "slt",     "select",  "zext",     "sext",   "extract", "insert",
      "concat",   "argument", "bitcast", "fadd",    "fsub",     "fmul",   "fdiv",    "fsqrt",
      "fneg",     "fabs",     "fmin",    "fmax",    "feq",      "flt",    "fle",     "fconvert",
      "sitof",    "uitof",    "ftosi",   "ftoui",   "dot",      "reduce", "pack",    "pick",
      "bundle",   "load",     "store",   "burst",   "read",     "write",  "canread", "canwrite",
      "assert",   "print",    "loop",    "dataflow"};
  static_assert(names.size() == static_cast<size_t>(Opcode::Dataflow) + 1);
  return names[static_cast<size_t>(opcode)];
}

bool Op::variesAlong(const Lane *other) const { return llvm::is_contained(lanes, other); }

std::optional<uint64_t> Op::asConstant() const {
  return is(Opcode::Constant) ? value.tryZExtValue() : std::nullopt;
}

llvm::ArrayRef<Op *> Op::subscripts() const {
  return llvm::ArrayRef(operands).drop_front(is(Opcode::Store) || is(Opcode::Write) ? 1 : 0);
}

} // namespace weir
