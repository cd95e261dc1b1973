#include "weir/Analysis/Linear.h"

#include "weir/Analysis/QuasiAffine.h"

#include <llvm/Support/CheckedArithmetic.h>

namespace weir {
namespace {

/// Deeper expressions are data, not addresses.
constexpr unsigned deepestForm = 12;

Linear atomOf(Op *op, bool isSigned) {
  const Range range = op->signedRange();
  return {0, {{op, isSigned && !(range && range->low >= 0), 1}}};
}

/// Moves `form` by a multiple of 2^width so that its range lies within `bounds`, if it can.
std::optional<Linear> fitInto(const Linear &form, unsigned width, const Range &bounds) {
  const Range range = form.range();
  if (!range || !bounds)
    return std::nullopt;
  if (bounds->contains(*range))
    return form;
  if (width > 62)
    return std::nullopt;
  const Wide shift = -((range->low - bounds->low) >> width) * (Wide{1} << width);
  if (!bounds->contains({range->low + shift, range->high + shift}) ||
      Interval{shift, shift}.signedBits() > 63)
    return std::nullopt;
  return addScaled(form, Linear{static_cast<int64_t>(shift)}, 1);
}

Linear exact(Op *op, bool isSigned, unsigned depth);
Linear congruent(Op *op, bool isSigned, unsigned depth);

/// Whether `a | b` is `a + b` because `a` is a multiple of a power of two above `b`.
bool areDisjoint(const Linear &a, const Op *b) {
  const Range range = b->unsignedRange();
  if (!range || range->bits() > 62)
    return false;
  const int64_t mask = (int64_t{1} << range->bits()) - 1;
  return (a.constant & mask) == 0 &&
         llvm::all_of(a.terms, [&](const Linear::Term &t) { return (t.coefficient & mask) == 0; });
}

std::optional<Linear> decompose(Op *op, bool isSigned, unsigned depth) {
  if (op->is(Opcode::Or)) {
    const Linear high = congruent(op->operands[0], isSigned, depth);
    if (!areDisjoint(high, op->operands[1]))
      return std::nullopt;
    return addScaled(high, exact(op->operands[1], false, depth), 1);
  }
  const auto form = decode(*op);
  if (!form)
    return std::nullopt;
  std::optional<Linear> sum = Linear{static_cast<int64_t>(form->constant)};
  for (const QuasiAffine::Term &term : form->terms) {
    using Reading = QuasiAffine::Reading;
    if (!sum || term.divides() || term.factor ||
        Interval{term.coefficient, term.coefficient}.signedBits() > 63)
      return std::nullopt;
    sum = addScaled(*sum,
                    term.reading == Reading::Modular
                        ? congruent(term.operand, isSigned, depth)
                        : exact(term.operand, term.reading == Reading::Signed, depth),
                    static_cast<int64_t>(term.coefficient));
  }
  return sum;
}

/// A form that equals `op` modulo 2^width.
Linear congruent(Op *op, bool isSigned, unsigned depth) {
  if (op->is(Opcode::Constant) && op->value.getSignificantBits() <= 63)
    return {op->width() == 1 ? op->value.isOne() : op->value.getSExtValue()};
  if (depth < deepestForm)
    if (auto form = decompose(op, isSigned, depth + 1))
      return *form;
  const Range range = op->range;
  return atomOf(op, range ? range->low < 0 : isSigned);
}

Linear exact(Op *op, bool isSigned, unsigned depth) {
  const Interval huge{isSigned ? -(Wide{1} << 99) : 0, Wide{1} << 99};
  const Range bounds =
      op->width() > Interval::maxBits ? huge : interpret({}, op->width(), isSigned);
  return fitInto(congruent(op, isSigned, depth), op->width(), bounds)
      .value_or(atomOf(op, isSigned));
}

/// Whether the only value in `form`'s range that is in bounds modulo 2^width is the true one.
bool cannotWrapInto(const Linear &form, unsigned width, uint64_t size) {
  const Range range = form.range();
  const Wide modulus = Wide{1} << std::min(width, Interval::maxBits);
  return range && range->low >= Wide{size} - modulus && range->high < modulus;
}

} // namespace

int64_t Linear::coefficientOf(const Op *atom) const {
  const auto *term = llvm::find_if(terms, [&](const Term &each) { return each.atom == atom; });
  return term == terms.end() ? 0 : term->coefficient;
}

Range Linear::range() const {
  Range sum = Interval{constant, constant};
  for (const Term &term : terms)
    sum = addRanges(sum,
                    multiplyRanges(interpret(term.atom->range, term.atom->width(), term.isSigned),
                                   Interval{term.coefficient, term.coefficient}));
  return sum;
}

std::optional<Linear> addScaled(const Linear &a, const Linear &b, int64_t scale) {
  const auto constant = llvm::checkedMulAdd(b.constant, scale, a.constant);
  if (!constant)
    return std::nullopt;
  Linear sum{*constant, a.terms};
  const auto key = [](const Linear::Term &term) { return std::pair(term.atom->id, term.isSigned); };
  for (const Linear::Term &term : b.terms) {
    auto *place = std::ranges::lower_bound(sum.terms, key(term), {}, key);
    if (place == sum.terms.end() || key(*place) != key(term))
      place = sum.terms.insert(place, {term.atom, term.isSigned, 0});
    const auto coefficient = llvm::checkedMulAdd(term.coefficient, scale, place->coefficient);
    if (!coefficient)
      return std::nullopt;
    place->coefficient = *coefficient;
    if (*coefficient == 0)
      sum.terms.erase(place);
  }
  return sum;
}

Linear linearize(Op *op, bool isSigned) { return exact(op, isSigned, 0); }

Linear linearizeSubscript(Op *subscript, uint64_t size) {
  // An extension of a subscript in bounds changes nothing, unless its sign bit can be set.
  while (subscript->is(Opcode::ZExt) ||
         (subscript->is(Opcode::SExt) && subscript->width() > 32 && size <= uint64_t{1} << 31))
    if (subscript->is(Opcode::SExt) && subscript->operands[0]->width() < 32)
      break;
    else
      subscript = subscript->operands[0];
  // Without bounds, every value that a narrow subscript wraps to is an element.
  if (size == 0 && subscript->width() < 32)
    return linearize(subscript);
  Linear form = congruent(subscript, subscript->width() >= 32, 0);
  // At 32 bits and more, wrapping into bounds would take a signed overflow in the source.
  // An address is itself taken modulo 2^64.
  if (cannotWrapInto(form, subscript->width(), size) || (size == 0 && subscript->width() >= 64) ||
      (subscript->width() >= 32 && llvm::all_of(form.terms, [](const Linear::Term &term) {
         return term.atom->is(Opcode::Index) || term.atom->is(Opcode::LaneIndex) ||
                term.atom->is(Opcode::Input) || term.atom->is(Opcode::Variable) ||
                std::abs(term.coefficient) == 1;
       })))
    return form;
  return linearize(subscript, size == 0);
}

Op *materialize(Builder &build, const Linear &form, unsigned width,
                llvm::function_ref<Op *(Op *)> mapAtom) {
  Op *sum = build.constant(width, 0);
  // Static terms go last, so that the run-time part is shared by all lanes.
  Op *staticSum = build.constant(width, form.constant);
  for (const Linear::Term &term : form.terms) {
    Op *atom = build.resize(mapAtom(term.atom), width, term.isSigned);
    Op *&total = atom->isStatic ? staticSum : sum;
    total = build.binary(term.coefficient < 0 ? Opcode::Sub : Opcode::Add, total,
                         build.withConstant(Opcode::Mul, atom, std::abs(term.coefficient)));
  }
  return build.add(sum, staticSum);
}

} // namespace weir
