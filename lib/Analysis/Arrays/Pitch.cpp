#include "Pitch.h"

#include "weir/Analysis/ArrayUse.h"

#include <numeric>

namespace weir {
namespace {

/// Whether `atom` is an input, or one divided by a constant.
bool isLength(const Op &atom) {
  const auto digit = digitOf(atom);
  return atom.is(Opcode::Input) ||
         (digit && digit->divisor > 1 && digit->dividend->is(Opcode::Input));
}

} // namespace

bool Pitch::divides(const Polynomial::Product &product) const {
  return std::includes(product.begin(), product.end(), inputs.begin(), inputs.end());
}

bool Pitch::isWhole() const { return (extra * unit).denominator() == 1; }

Polynomial Pitch::length() const {
  Polynomial sum{{{inputs, unit}}};
  sum.add({{{{}, 1}}}, extra * unit);
  return sum;
}

std::optional<Linear> Pitch::divide(Polynomial &subscript) const {
  Polynomial row;
  Polynomial column;
  for (const auto &[product, coefficient] : subscript.terms) {
    if (!divides(product)) {
      column.terms[product] = coefficient;
      continue;
    }
    Polynomial::Product rest;
    std::set_difference(product.begin(), product.end(), inputs.begin(), inputs.end(),
                        std::back_inserter(rest));
    row.terms[rest] = coefficient / unit;
  }
  column.add(row, extra * -unit);
  subscript = std::move(row);
  return toLinear(column);
}

std::optional<Pitch> findPitch(llvm::ArrayRef<Polynomial> subscripts) {
  std::optional<Pitch> pitch;
  std::pair<int, unsigned> best;
  for (const Polynomial &subscript : subscripts)
    for (const auto &[product, coefficient] : subscript.terms) {
      Polynomial::Product inputs;
      Polynomial::Product others;
      for (const Polynomial::Factor &factor : product)
        (isLength(*factor.atom) ? inputs : others).push_back(factor);
      if (inputs.empty() || others.size() != 1)
        continue;
      const std::pair score(-static_cast<int>(inputs.size()), others[0].atom->id);
      if (pitch && score <= best)
        continue;
      best = score;
      // Rows of `width - 2`, say, leave a multiple of the row index beside the product.
      pitch = {inputs, 0, subscript.coefficientOf(others[0].atom) / coefficient};
    }
  if (!pitch)
    return std::nullopt;
  for (const Polynomial &subscript : subscripts)
    for (const auto &[product, coefficient] : subscript.terms)
      if (pitch->divides(product))
        pitch->unit = std::gcd(pitch->unit, coefficient.asInteger().value_or(1));
  return pitch;
}

std::optional<Linear> toLinear(const Polynomial &polynomial) {
  Linear form;
  for (const auto &[product, coefficient] : polynomial.terms) {
    const auto whole = coefficient.asInteger();
    if (product.size() > 1 || !whole)
      return std::nullopt;
    const Linear term =
        product.empty() ? Linear{1} : Linear{0, {{product[0].atom, product[0].isSigned, 1}}};
    form = plus(form, term, *whole);
  }
  return form;
}

} // namespace weir
