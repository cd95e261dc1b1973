#include "Blocks.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using Nest = llvm::ArrayRef<const Loop *>;

Polynomial valueOf(Op *op) { return expand(linearizeSubscript(op, 0)); }

/// What a trip count is wherever the loop runs at all.
Op *spanOf(const Loop &loop) {
  Op *count = loop.count();
  while (count->is(Opcode::ZExt) || (count->is(Opcode::SMax) && count->operands[1]->isZero()))
    count = count->operands[0];
  return count;
}

/// `a / b`, if that is a constant.
std::optional<Fraction> ratioOf(const Polynomial &a, const Polynomial &b) {
  if (a.terms.empty())
    return 0;
  if (b.terms.empty())
    return std::nullopt;
  const Fraction ratio = a.terms.begin()->second / b.terms.begin()->second;
  Polynomial rest = a;
  rest.add(b, ratio * -1);
  return rest.terms.empty() ? std::optional(ratio) : std::nullopt;
}

/// How many times `span` is in `gap`. Where a loop runs at all, its span of `n / 2` is `n >> 1`.
std::optional<Fraction> partsOf(const Polynomial &gap, Op *span) {
  if (const auto ratio = ratioOf(gap, valueOf(span)))
    return ratio;
  const auto &[product, coefficient] = *gap.terms.begin();
  const auto own =
      gap.terms.size() == 1 && product.size() == 1 ? digitOf(*product[0].atom) : std::nullopt;
  const auto other = digitOf(*span);
  if (!own || !other || own->dividend != other->dividend || own->divisor != other->divisor ||
      own->modulus != 0 || other->modulus != 0)
    return std::nullopt;
  return coefficient;
}

/// How many times a positive `span` surely fits into `length`.
Fraction spansIn(const Polynomial &length, Op *span) {
  if (const auto ratio = ratioOf(length, valueOf(span)))
    return *ratio;
  if (const auto digit = digitOf(*span); digit && digit->modulus == 0)
    return ratioOf(length, valueOf(digit->dividend)).value_or(0) * digit->divisor;
  if (!span->is(Opcode::Shl) || span->operands[0]->asConstant() != 1 || length.terms.size() != 1 ||
      length.terms.begin()->first.size() != 1)
    return 0;
  // Twice `1 << (n - 1)` is `1 << n`.
  const Op &power = *length.terms.begin()->first.front().atom;
  if (!power.is(Opcode::Shl) || !power.operands[0]->asConstant() ||
      power.operands[0]->value.ugt(1024))
    return 0;
  const auto more =
      addScaled(linearize(power.operands[1], true), linearize(span->operands[1], true), -1);
  if (!more || !more->isConstant() || more->constant < 0 || more->constant > 8)
    return 0;
  return length.terms.begin()->second * (power.operands[0]->value.getSExtValue() << more->constant);
}

/// A subscript as what each loop adds to it in an iteration, and the rest.
struct Strides {
  Strides(Nest loops, const Polynomial &subscript) : nest(loops), steps(loops.size()) {
    add(subscript, 1);
  }

  void add(const Polynomial &value, const Fraction &scale) {
    for (const auto &[product, coefficient] : value.terms) {
      Polynomial::Product steady = product;
      std::erase_if(steady,
                    [&](const auto &each) { return !isInvariant(each.atom, *nest.front()); });
      if (steady.size() == product.size()) {
        rest.add({{{product, coefficient}}}, scale);
        continue;
      }
      const Op &moving = *llvm::find_if(product, [&](const auto &each) {
                            return !isInvariant(each.atom, *nest.front());
                          })->atom;
      const size_t level = llvm::find(nest, moving.loop) - nest.begin();
      if (level == nest.size() || steady.size() + 1 != product.size())
        isValid = false;
      else if (moving.is(Opcode::Index))
        steps[level].add({{{steady, coefficient}}}, scale);
      else if (moving.is(Opcode::Variable) && steady.empty())
        addCounter(carriedOf(&moving), level, coefficient * scale);
      else
        isValid = false;
    }
  }

  void addCounter(const Carried &counter, size_t level, const Fraction &scale) {
    Polynomial step = valueOf(counter.next);
    step.add(valueOf(counter.variable), -1);
    for (const auto &[product, coefficient] : step.terms)
      for (const Polynomial::Factor &factor : product)
        isValid &= isInvariant(factor.atom, *nest.front());
    steps[level].add(step, scale);
    add(valueOf(counter.initial), scale);
  }

  Nest nest;
  std::vector<Polynomial> steps;
  Polynomial rest;
  bool isValid = true;
};

} // namespace

std::optional<Blocks> findBlocks(Nest nest, Op *a, Op *b, uint64_t size) {
  const auto hasOwnSpan = [&](const Loop *loop) {
    return loop->count() && !loop->count()->isStatic;
  };
  if (nest.size() < 2 || llvm::none_of(nest, hasOwnSpan) || a->width() < 32 || b->width() < 32 ||
      !a->lanes.empty() || !b->lanes.empty())
    return std::nullopt;
  const Strides first(nest, expand(linearizeSubscript(a, size)));
  const Strides second(nest, expand(linearizeSubscript(b, size)));
  llvm::SmallVector<size_t, 2> levels;
  for (size_t level = 0; level < nest.size(); ++level) {
    if (first.steps[level].terms != second.steps[level].terms)
      return std::nullopt;
    if (!first.steps[level].terms.empty())
      levels.push_back(level);
  }
  if (!first.isValid || !second.isValid || levels.size() != 2)
    return std::nullopt;
  const Polynomial one{{{{}, 1}}};
  if (first.steps[levels[1]].terms != one.terms)
    std::swap(levels[0], levels[1]);
  if (first.steps[levels[1]].terms != one.terms || !hasOwnSpan(nest[levels[1]]))
    return std::nullopt;
  Op *span = spanOf(*nest[levels[1]]);
  Polynomial gap = first.rest;
  gap.add(second.rest, -1);
  const std::optional<Fraction> parts = partsOf(gap, span);
  if (!isInvariant(span, *nest.front()) || !parts || !parts->asInteger() ||
      parts->magnitude() + 1 > spansIn(first.steps[levels[0]], span))
    return std::nullopt;
  return Blocks{levels[0], levels[1], *parts == 0};
}

} // namespace weir
