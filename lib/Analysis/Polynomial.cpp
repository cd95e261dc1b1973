#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Deeper expressions are data, not addresses.
constexpr unsigned deepest = 8;

Fraction fractionOf(Wide value) {
  constexpr int64_t digit = int64_t{1} << 62;
  return (Fraction(static_cast<int64_t>(value / digit)) * digit) +
         static_cast<int64_t>(value % digit);
}

Polynomial constantOf(const Fraction &value) {
  Polynomial result;
  result.add({{{{}, 1}}}, value);
  return result;
}

Polynomial single(const Linear::Term &term) { return {{{{{term.atom, term.isSigned}}, 1}}}; }

Polynomial multiply(const Polynomial &a, const Polynomial &b) {
  Polynomial result;
  for (const auto &[left, scale] : a.terms)
    for (const auto &[right, coefficient] : b.terms) {
      Polynomial::Product product;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(product));
      result.add({{{product, coefficient}}}, scale);
    }
  return result;
}

/// Expands forms exactly, or into their trend.
class Expander {
public:
  explicit Expander(bool guess) : isTrend(guess) {}

  Polynomial of(const Linear &form) {
    Polynomial sum = constantOf(form.constant);
    ++depth;
    for (const Linear::Term &term : form.terms)
      sum.add(ofAtom(term), term.coefficient);
    --depth;
    return sum;
  }

private:
  Polynomial of(Op *op) { return of(linearize(op, op->width() >= 32 || isNegative(op))); }
  static bool isNegative(const Op *op) { return op->range && op->range->low < 0; }

  Polynomial ofAtom(const Linear::Term &term) {
    Op &op = *term.atom;
    if (op.is(Opcode::Index) || op.is(Opcode::Input))
      return single(term);
    if (depth >= deepest)
      return isTrend ? Polynomial{} : single(term);
    if (isTrend)
      return ofTrend(op);
    const auto form = op.width() >= 32 ? decode(op) : std::nullopt;
    const auto isExact = [&](const QuasiAffine::Term &each) {
      return !each.divides() && each.operand->width() >= 32 && !op.is(Opcode::Concat);
    };
    return form && llvm::all_of(form->terms, isExact) ? of(*form) : single(term);
  }

  /// An approximation: divisions do not round, and a remainder counts as not growing.
  Polynomial of(const QuasiAffine &form) {
    Polynomial sum = constantOf(fractionOf(form.constant));
    for (const QuasiAffine::Term &term : form.terms)
      if (term.modulus == 0 || term.divisor != 1)
        sum.add(term.factor ? multiply(of(term.operand), of(term.factor)) : of(term.operand),
                fractionOf(term.coefficient) / fractionOf(term.divisor));
    return sum;
  }

  Polynomial ofTrend(Op &op) {
    // `min(n, 1)` is no clamp, but how a trip count such as n / 3 is rounded up.
    if (op.is(Opcode::UMin) && op.operands[1]->asConstant() == 1)
      return {};
    if (op.is(Opcode::Select) || op.is(Opcode::Or) ||
        (op.opcode >= Opcode::UMin && op.opcode <= Opcode::SMax))
      return op.type.isFloat ? Polynomial{}
                             : steeper(of(op.operands.end()[-2]), of(op.operands.back()));
    const auto form = decode(op);
    return form ? of(*form) : Polynomial{};
  }

  static Polynomial steeper(Polynomial a, Polynomial b) {
    const auto steepness = [](const Polynomial &polynomial) {
      std::tuple<bool, Fraction, Fraction> score;
      for (const auto &[product, coefficient] : polynomial.terms)
        if (llvm::any_of(product, [](const auto &each) { return each.atom->is(Opcode::Index); })) {
          std::get<0>(score) = true;
          std::get<1>(score) = std::get<1>(score) + coefficient;
        } else if (!product.empty()) {
          std::get<2>(score) = std::get<2>(score) + coefficient;
        }
      return score;
    };
    return steepness(a) >= steepness(b) ? std::move(a) : std::move(b);
  }

  bool isTrend;
  unsigned depth = 0;
};

} // namespace

void Polynomial::add(const Polynomial &other, const Fraction &scale) {
  for (const auto &[product, coefficient] : other.terms)
    if (Fraction &own = terms[product]; (own = own + (coefficient * scale)) == 0)
      terms.erase(product);
}

Fraction Polynomial::coefficientOf(Op *atom) const {
  const auto found = terms.find({{atom}});
  return found == terms.end() ? 0 : found->second;
}

Polynomial expand(const Linear &form) { return Expander(false).of(form); }

Polynomial trendOf(const Linear &form) { return Expander(true).of(form); }

std::optional<Extent> toExtent(const Polynomial &polynomial) {
  constexpr int64_t largestDivisor = 1024;
  Extent extent;
  for (const Fraction &coefficient : llvm::make_second_range(polynomial.terms)) {
    const Fraction divisor = (coefficient * extent.divisor).denominator() * extent.divisor;
    if (divisor > largestDivisor)
      return std::nullopt;
    extent.divisor = *divisor.asInteger();
  }
  for (const auto &[product, coefficient] : llvm::reverse(polynomial.terms)) {
    const auto scaled = (coefficient * extent.divisor).asInteger();
    if (!scaled)
      return std::nullopt;
    Extent::Term term{*scaled};
    for (const Polynomial::Factor &factor : product) {
      if (!factor.atom->is(Opcode::Input) || factor.atom->width() > 64)
        return std::nullopt;
      term.factors.push_back(factor.atom->port);
    }
    llvm::sort(term.factors, [](const Port *a, const Port *b) { return a->name < b->name; });
    extent.terms.push_back(std::move(term));
  }
  return extent;
}

void forEachSource(const Op *op, llvm::function_ref<void(const Op &)> visit) {
  llvm::SmallDenseSet<const Op *, 16> seen{op};
  llvm::SmallVector<const Op *> pending{op};
  while (!pending.empty()) {
    const Op *next = pending.pop_back_val();
    if (next->isLeaf() || next->isEffect()) {
      visit(*next);
      continue;
    }
    for (const Op *operand : next->operands)
      if (seen.insert(operand).second)
        pending.push_back(operand);
  }
}

bool isIndexFunction(const Op *op, llvm::ArrayRef<Loop *> loops) {
  bool holds = true;
  forEachSource(op, [&](const Op &source) {
    holds &= source.is(Opcode::Constant) || source.is(Opcode::Input) ||
             (source.is(Opcode::Index) && llvm::is_contained(loops, source.loop));
  });
  return holds;
}

} // namespace weir
