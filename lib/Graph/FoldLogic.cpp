#include "Fold.h"

#include "weir/Graph/Predicates.h"

namespace weir {
namespace {

bool areComplements(const Op *a, const Op *b) {
  return (a->is(Opcode::Not) && a->operands[0] == b) || (b->is(Opcode::Not) && b->operands[0] == a);
}

/// (p & x) | (p & ~x) is p: two branches reconverge.
Op *rejoined(const Op *a, const Op *b) {
  if (!a->is(Opcode::And) || !b->is(Opcode::And))
    return nullptr;
  for (const unsigned i : {0, 1})
    for (const unsigned j : {0, 1})
      if (a->operands[i] == b->operands[j] &&
          areComplements(a->operands[1 - i], b->operands[1 - j]))
        return a->operands[i];
  return nullptr;
}

Op *foldAnd(Builder &build, Op *a, Op *b) {
  if (a == b)
    return a;
  if (a->width() == 1) {
    if (excludes(a, b))
      return build.boolean(false);
    if (implies(a, b))
      return a;
    return implies(b, a) ? b : nullptr;
  }
  const Range range = a->unsignedRange();
  return isConstant(b) && range && range->bits() <= b->value.countr_one() ? a : nullptr;
}

/// (high << n) | low, where `low` has at most n bits.
Op *asConcat(Builder &build, const Op *shifted, const Op *low) {
  const auto distance =
      shifted->is(Opcode::Shl) ? shifted->operands[1]->asConstant() : std::nullopt;
  if (!distance || !low->is(Opcode::ZExt) || low->operands[0]->width() > *distance)
    return nullptr;
  const auto split = static_cast<unsigned>(*distance);
  return build.concat({build.resize(low->operands[0], split),
                       build.resize(shifted->operands[0], shifted->width() - split)});
}

Op *foldOr(Builder &build, Op *a, Op *b) {
  if (a == b || b->isAllOnes())
    return b;
  if (areComplements(a, b))
    return build.constant(a->width(), -1);
  if (a->width() == 1 && implies(a, b))
    return b;
  if (a->width() == 1 && implies(b, a))
    return a;
  if (Op *word = a->is(Opcode::Shl) ? asConcat(build, a, b) : asConcat(build, b, a))
    return word;
  return rejoined(a, b);
}

Op *foldXor(Builder &build, Op *a, Op *b) {
  if (a == b)
    return build.zero(a->type);
  return b->isAllOnes() ? build.bitNot(a) : nullptr;
}

Op *foldEqualityToConstant(Builder &build, Op *a, Op *b) {
  if (a->width() == 1)
    return b->isZero() ? build.bitNot(a) : a;
  if (isExtension(a)) {
    Op *inner = a->operands[0];
    Op *narrow = build.resize(b, inner->width());
    return build.resize(narrow, a->width(), a->is(Opcode::SExt)) == b
               ? build.compare(Opcode::Eq, inner, narrow)
               : build.boolean(false);
  }
  if (a->is(Opcode::Add) && isConstant(a->operands[1]))
    return build.compare(Opcode::Eq, a->operands[0], build.sub(b, a->operands[1]));
  if (a->is(Opcode::Select) && isConstant(a->operands[1]) && isConstant(a->operands[2]))
    return build.select(a->operands[0], build.boolean(a->operands[1] == b),
                        build.boolean(a->operands[2] == b));
  return nullptr;
}

Op *foldComparison(Builder &build, Opcode opcode, Op *a, Op *b) {
  if (a == b)
    return build.boolean(opcode == Opcode::Eq);
  for (const bool isSigned : {false, true}) {
    const Range left = interpret(a->range, a->width(), isSigned);
    const Range right = interpret(b->range, b->width(), isSigned);
    if (!left || !right)
      continue;
    if (opcode == Opcode::Eq && (left->high < right->low || right->high < left->low))
      return build.boolean(false);
    if (opcode == (isSigned ? Opcode::SLt : Opcode::ULt) &&
        (left->high < right->low || left->low >= right->high))
      return build.boolean(left->high < right->low);
  }
  return opcode == Opcode::Eq && isConstant(b) ? foldEqualityToConstant(build, a, b) : nullptr;
}

Op *asExtremum(Builder &build, const Op *condition, Op *ifTrue, Op *ifFalse) {
  const bool isSigned = condition->is(Opcode::SLt);
  if (!isSigned && !condition->is(Opcode::ULt))
    return nullptr;
  // C++ compares narrow values after promoting them.
  const auto standsFor = [&](const Op *compared, const Op *chosen, bool readSigned) {
    if (compared == chosen)
      return readSigned == isSigned;
    if (readSigned && !isSigned)
      return false;
    if (isConstant(compared) && isConstant(chosen) && compared->width() > chosen->width())
      return compared->value == (readSigned ? chosen->value.sext(compared->width())
                                            : chosen->value.zext(compared->width()));
    return compared->is(readSigned ? Opcode::SExt : Opcode::ZExt) &&
           compared->operands[0] == chosen;
  };
  const Op *less = condition->operands[0];
  const Op *greater = condition->operands[1];
  for (const bool readSigned : {false, true}) {
    if (standsFor(less, ifTrue, readSigned) && standsFor(greater, ifFalse, readSigned))
      return build.binary(readSigned ? Opcode::SMin : Opcode::UMin, ifTrue, ifFalse);
    if (standsFor(less, ifFalse, readSigned) && standsFor(greater, ifTrue, readSigned))
      return build.binary(readSigned ? Opcode::SMax : Opcode::UMax, ifFalse, ifTrue);
  }
  return nullptr;
}

Op *foldBooleanSelect(Builder &build, Op *condition, Op *ifTrue, Op *ifFalse) {
  if (ifTrue->isAllOnes() || ifTrue == condition)
    return build.bitOr(condition, ifFalse);
  if (ifFalse->isZero() || ifFalse == condition)
    return build.bitAnd(condition, ifTrue);
  if (ifTrue->isZero())
    return build.bitAnd(build.bitNot(condition), ifFalse);
  return ifFalse->isAllOnes() ? build.bitOr(build.bitNot(condition), ifTrue) : nullptr;
}

/// C++ must guard a shift against oversize amounts; here they already give zero.
bool isGuardedShift(const Op *condition, const Op *shift, const Op *otherwise) {
  if (!otherwise->isZero() || !condition->is(Opcode::ULt) ||
      (!shift->is(Opcode::Shl) && !shift->is(Opcode::LShr)) ||
      condition->operands[1]->asConstant().value_or(0) < shift->width())
    return false;
  const Op *tested = condition->operands[0];
  return shift->operands[1] == (tested->is(Opcode::ZExt) ? tested->operands[0] : tested);
}

Op *foldSelect(Builder &build, Op *condition, Op *ifTrue, Op *ifFalse) {
  if (ifTrue == ifFalse || isConstant(condition))
    return condition->isZero() ? ifFalse : ifTrue;
  if (condition->is(Opcode::Not))
    return build.select(condition->operands[0], ifFalse, ifTrue);
  if (isGuardedShift(condition, ifTrue, ifFalse))
    return ifTrue;
  if (ifTrue->is(Opcode::Select)) {
    if (implies(condition, ifTrue->operands[0]))
      return build.select(condition, ifTrue->operands[1], ifFalse);
    if (excludes(condition, ifTrue->operands[0]))
      return build.select(condition, ifTrue->operands[2], ifFalse);
    if (ifTrue->operands[2] == ifFalse && condition->lanes == ifTrue->operands[0]->lanes)
      return build.select(build.bitAnd(condition, ifTrue->operands[0]), ifTrue->operands[1],
                          ifFalse);
  }
  if (ifFalse->is(Opcode::Select) && implies(ifFalse->operands[0], condition))
    return build.select(condition, ifTrue, ifFalse->operands[2]);
  if (ifTrue->type.isFloat)
    return nullptr;
  if (ifTrue->width() == 1)
    return foldBooleanSelect(build, condition, ifTrue, ifFalse);
  if (ifFalse->isZero() && ifTrue->asConstant() == 1)
    return build.resize(condition, ifTrue->width());
  if (ifTrue->isZero() && ifFalse->asConstant() == 1)
    return build.resize(build.bitNot(condition), ifTrue->width());
  return build.findsExtrema ? asExtremum(build, condition, ifTrue, ifFalse) : nullptr;
}

} // namespace

Op *foldLogic(Builder &build, const Op &op) {
  Op *a = op.operands.front();
  Op *b = op.operands.back();
  switch (op.opcode) {
  case Opcode::And:
    return foldAnd(build, a, b);
  case Opcode::Or:
    return foldOr(build, a, b);
  case Opcode::Xor:
    return foldXor(build, a, b);
  case Opcode::Not:
    return a->is(Opcode::Not) ? a->operands[0] : nullptr;
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return foldComparison(build, op.opcode, a, b);
  case Opcode::Select:
    return foldSelect(build, a, op.operands[1], b);
  default:
    return nullptr;
  }
}

} // namespace weir
