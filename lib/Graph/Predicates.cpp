#include "weir/Graph/Predicates.h"

namespace weir {
namespace {

struct Literal {
  const Op *op;
  bool holds;

  Literal(const Op *value, bool isTrue) : op(value), holds(isTrue) {
    for (; op->is(Opcode::Not); op = op->operands[0])
      holds = !holds;
  }
  Literal operand(size_t index) const { return {op->operands[index], holds}; }
  bool isConjunction() const { return op->is(holds ? Opcode::And : Opcode::Or); }
  bool isDisjunction() const { return op->is(holds ? Opcode::Or : Opcode::And); }
  bool isFalse() const { return holds ? op->isZero() : op->isAllOnes(); }
  bool isEqualityToConstant() const {
    return holds && op->is(Opcode::Eq) && op->operands[1]->is(Opcode::Constant);
  }
};

/// Whether `whole` is a conjunction with the opposite of `part` among its terms.
bool denies(Literal whole, Literal part, unsigned depth = 0) {
  if (whole.op == part.op)
    return whole.holds != part.holds;
  return whole.op->id > part.op->id && whole.isConjunction() && depth < 6 &&
         (denies(whole.operand(0), part, depth + 1) || denies(whole.operand(1), part, depth + 1));
}

/// `effort` bounds the search, which is exponential in general.
bool contradict(Literal p, Literal q, int &effort) {
  if (p.isFalse() || q.isFalse())
    return true;
  if (p.op == q.op)
    return p.holds != q.holds;
  if (p.isEqualityToConstant() && q.isEqualityToConstant())
    return p.op->operands[0] == q.op->operands[0];
  if (denies(p, q) || denies(q, p))
    return true;
  if (--effort < 0)
    return false;
  if (!p.isDisjunction() && (q.isDisjunction() || !p.isConjunction()))
    std::swap(p, q);
  if (p.isDisjunction() && contradict(p.operand(0), q, effort) &&
      contradict(p.operand(1), q, effort))
    return true;
  // Take the newer conjunction apart first: the older may be one of its parts.
  if (q.isConjunction() && (!p.isConjunction() || q.op->id > p.op->id))
    std::swap(p, q);
  return p.isConjunction() &&
         (contradict(p.operand(1), q, effort) || contradict(p.operand(0), q, effort));
}

/// The literals that must all hold if `whole` does, as far as a short list has room.
llvm::SmallVector<Literal, 32> conjunctsOf(Literal whole) {
  llvm::SmallVector<Literal, 32> all = {whole};
  for (size_t next = 0; next < all.size() && all.size() + 2 <= all.capacity(); ++next)
    if (const Literal each = all[next]; each.isConjunction())
      all.append({each.operand(0), each.operand(1)});
  return all;
}

/// The arms of a state machine differ in one test, which may lie under many others.
bool differInOneTest(Literal p, Literal q) {
  const auto others = conjunctsOf(q);
  for (const Literal a : conjunctsOf(p))
    for (const Literal b : others)
      if (a.op == b.op ? a.holds != b.holds
                       : a.isEqualityToConstant() && b.isEqualityToConstant() &&
                             a.op->operands[0] == b.op->operands[0])
        return true;
  return false;
}

constexpr int searchEffort = 48;

} // namespace

bool implies(const Op *p, const Op *q) {
  int effort = searchEffort;
  return contradict({p, true}, {q, false}, effort);
}

bool excludes(const Op *p, const Op *q) {
  int effort = searchEffort;
  return contradict({p, true}, {q, true}, effort) || differInOneTest({p, true}, {q, true});
}

} // namespace weir
