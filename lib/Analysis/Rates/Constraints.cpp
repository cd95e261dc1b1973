#include "Constraints.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace weir::rates {
namespace {

Wide multiplyAdd(Wide a, Wide b, Wide addend, unsigned bits) {
  // Checking a product of 128 bits is a slow library call.
  const auto isSmall = [](Wide value) { return value == static_cast<int64_t>(value); };
  const bool areSmall = isSmall(a) && isSmall(b);
  Wide result = areSmall ? Wide{static_cast<int64_t>(a)} * static_cast<int64_t>(b) : 0;
  if ((!areSmall && __builtin_mul_overflow(a, b, &result)) ||
      __builtin_add_overflow(result, addend, &result) || result >= Wide{1} << bits ||
      -result >= Wide{1} << bits)
    throw GaveUp();
  return result;
}

Wide nearestResidue(Wide value, Wide modulus) {
  if (2 * value <= modulus && -2 * value < modulus)
    return value;
  const Wide residue = value - (floorDivide(value, modulus) * modulus);
  return 2 * residue > modulus ? residue - modulus : residue;
}

int64_t commonFactor(const Affine &form) {
  int64_t factor = 0;
  for (const Affine::Term &term : form.terms)
    factor = std::gcd(factor, term.coefficient);
  return std::max<int64_t>(factor, 1);
}

/// The same integer solutions of `form >= 0`, with the least coefficients.
Affine tighten(Affine form) {
  const int64_t factor = commonFactor(form);
  for (Affine::Term &term : form.terms)
    term.coefficient /= factor;
  form.constant = floorDivide(form.constant, factor);
  return form;
}

int64_t lastCoefficient(const Affine &form) { return form.terms.back().coefficient; }

bool haveOppositeSigns(const Affine &a, const Affine &b) {
  return (lastCoefficient(a) < 0) != (lastCoefficient(b) < 0);
}

/// A positive multiple of `a`, plus the multiple of `b` that cancels their common last symbol.
Affine cancelLast(const Affine &a, const Affine &b) {
  return addScaled(a * std::abs(lastCoefficient(b)), b,
                   lastCoefficient(b) < 0 ? lastCoefficient(a) : -lastCoefficient(a));
}

} // namespace

Affine Affine::of(Symbol symbol) {
  Affine form;
  form.terms.push_back({symbol, 1});
  return form;
}

int64_t Affine::coefficientOf(Symbol symbol) const {
  for (const Term &term : terms)
    if (term.symbol == symbol)
      return term.coefficient;
  return 0;
}

Affine Affine::modulo(Wide modulus) const {
  Affine result = nearestResidue(constant, modulus);
  for (const Term &term : terms)
    if (const Wide residue = nearestResidue(term.coefficient, modulus))
      result.terms.push_back({term.symbol, static_cast<int64_t>(residue)});
  return result;
}

std::optional<Affine> Affine::dividedBy(Wide divisor) const {
  Affine result = constant / divisor;
  for (const Term &term : terms) {
    if (term.coefficient % divisor != 0)
      return std::nullopt;
    result.terms.push_back({term.symbol, static_cast<int64_t>(term.coefficient / divisor)});
  }
  return constant % divisor == 0 ? std::optional(result) : std::nullopt;
}

Affine addScaled(const Affine &a, const Affine &b, Wide scale) {
  Affine sum = multiplyAdd(b.constant, scale, a.constant, 120);
  const Affine::Term *own = a.terms.begin();
  for (const Affine::Term &term : b.terms) {
    while (own != a.terms.end() && own->symbol < term.symbol)
      sum.terms.push_back(*own++);
    const bool isShared = own != a.terms.end() && own->symbol == term.symbol;
    if (const Wide total =
            multiplyAdd(term.coefficient, scale, isShared ? (own++)->coefficient : 0, 62))
      sum.terms.push_back({term.symbol, static_cast<int64_t>(total)});
  }
  if (own != a.terms.end())
    sum.terms.append(own, a.terms.end());
  return sum;
}

Symbol Constraints::addSymbol() {
  constexpr size_t mostSymbols = 512;
  if (symbols.size() == mostSymbols)
    throw GaveUp();
  symbols.emplace_back();
  return symbols.size() - 1;
}

Affine Constraints::resolve(const Affine &form) const {
  Affine result = form;
  for (const auto &[symbol, coefficient] : form.terms)
    if (const std::optional<Affine> &definition = symbols[symbol].definition)
      result = addScaled(result, *definition - Affine::of(symbol), coefficient);
  return result;
}

std::optional<Wide> Constraints::highest(const Affine &form) const {
  if (form.isConstant())
    return form.constant;
  std::optional<Wide> best;
  for (const Affine &bound : symbols[form.terms.back().symbol].bounds)
    if (haveOppositeSigns(form, bound))
      if (const std::optional<Wide> scaled = highest(cancelLast(form, bound))) {
        const Wide value = floorDivide(*scaled, std::abs(lastCoefficient(bound)));
        best = std::min(best.value_or(value), value);
      }
  return best;
}

std::optional<Wide> Constraints::lowest(const Affine &form) const {
  const std::optional<Wide> negated = highest(form * -1);
  return negated ? std::optional(-*negated) : std::nullopt;
}

bool Constraints::implies(const Affine &form) const {
  const Affine resolved = resolve(form);
  if (lowest(resolved) >= 0)
    return true;
  return !resolved.isConstant() && !Constraints(*this).assume(-1 - resolved);
}

void Constraints::define(Symbol symbol, const Affine &value, std::vector<Affine> &pending) {
  symbols[symbol].definition = value;
  for (Entry &entry : symbols) {
    if (entry.definition && entry.definition->coefficientOf(symbol) != 0)
      entry.definition = resolve(*entry.definition);
    std::erase_if(entry.bounds, [&](const Affine &bound) {
      if (bound.coefficientOf(symbol) == 0)
        return false;
      pending.push_back(bound);
      return true;
    });
  }
}

/// Where no coefficient is 1, steps of Euclid's algorithm change the symbols until one is.
bool Constraints::eliminate(Affine zero, Symbol spared, std::vector<Affine> &pending) {
  while (true) {
    const Affine resolved = resolve(zero);
    const std::optional<Affine> reduced = resolved.dividedBy(commonFactor(resolved));
    if (!reduced || reduced->isConstant())
      return reduced == Affine();
    zero = *reduced;
    const auto [symbol, pivot] = *std::ranges::min_element(zero.terms, {}, [&](const auto &term) {
      return std::tuple(std::abs(term.coefficient), term.symbol >= spared, ~term.symbol);
    });
    if (std::abs(pivot) == 1) {
      define(symbol, addScaled(Affine::of(symbol), zero, -pivot), pending);
      return true;
    }
    Affine value = Affine::of(addSymbol());
    for (const Affine::Term &term : zero.terms)
      if (term.symbol != symbol)
        value = addScaled(value, Affine::of(term.symbol), -(term.coefficient / pivot));
    define(symbol, value, pending);
  }
}

bool Constraints::assumeAll(std::vector<Affine> pending) {
  constexpr unsigned mostRounds = 4096;
  for (unsigned round = 0; !pending.empty(); ++round) {
    if (round == mostRounds)
      throw GaveUp();
    const Affine form = tighten(resolve(pending.back()));
    pending.pop_back();
    if (lowest(form) >= 0)
      continue;
    if (const std::optional<Wide> most = highest(form); most && *most <= 0) {
      if (*most < 0 || !eliminate(form, symbols.size(), pending))
        return false;
      continue;
    }
    std::vector<Affine> &bounds = symbols[form.terms.back().symbol].bounds;
    std::erase_if(bounds, [&](const Affine &old) {
      if (haveOppositeSigns(old, form))
        pending.push_back(cancelLast(old, form));
      return !haveOppositeSigns(old, form) && lowest(cancelLast(old, form)) >= 0;
    });
    bounds.push_back(form);
  }
  return true;
}

bool Constraints::assume(const Affine &form) { return assumeAll({form}); }

bool Constraints::equate(const Affine &form, Symbol spared) {
  std::vector<Affine> pending;
  return eliminate(form, spared, pending) && assumeAll(std::move(pending));
}

} // namespace weir::rates
