#include "Path.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::rates {
namespace {

/// A quotient with more possible values becomes a symbol, where fewer get a path each.
constexpr Wide mostQuotients = 3;
/// A larger divisor would make coefficients overflow, so its results are left uninterpreted.
constexpr Wide largestExactDivisor = 1 << 16;

} // namespace

Knowledge &Path::edit() {
  if (knowledge.use_count() > 1)
    knowledge = std::make_shared<Knowledge>(*knowledge);
  return *knowledge;
}

bool Path::choose() {
  if (chosen == choices.size()) {
    alternatives.emplace_back(choices).push_back(false);
    choices.push_back(true);
  }
  return choices[chosen++];
}

void Path::assume(const Affine &form) {
  if (!edit().constraints.assume(form))
    throw Infeasible();
}

bool Path::decide(const Affine &form) {
  if (form.isConstant())
    return form.constant >= 0;
  const Affine resolved = constraints().resolve(form);
  if (constraints().lowest(resolved) >= 0)
    return true;
  if (constraints().highest(resolved).value_or(0) < 0)
    return false;
  const bool holds = choose();
  assume(holds ? resolved : -1 - resolved);
  return holds;
}

bool Path::test(const Affine &form) {
  const bool holds = decide(form);
  facts.push_back(holds ? form : -1 - form);
  sign(holds ? 1 : 0);
  return holds;
}

bool Path::guess() {
  const bool holds = choose();
  ++guesses;
  sign(holds ? 1 : 0);
  return holds;
}

Affine Path::addSymbol(Wide low, std::optional<Wide> high) {
  Affine symbol = Affine::of(edit().constraints.addSymbol());
  assume(symbol - low);
  if (high)
    assume(*high - symbol);
  return symbol;
}

Affine Path::uninterpreted(std::vector<Affine> key, Interval range) {
  const auto areEqual = [&](const Affine &a, const Affine &b) {
    return constraints().resolve(a - b) == Affine();
  };
  for (const auto &[known, symbol] : knowledge->uninterpreted)
    if (std::ranges::equal(known, key, areEqual))
      return symbol;
  Affine symbol = addSymbol(range.low, range.high);
  edit().uninterpreted.emplace_back(std::move(key), symbol);
  return symbol;
}

std::pair<Affine, Affine> Path::divideResidue(const Affine &dividend, Wide divisor) {
  constexpr Wide far = Wide{1} << Interval::maxBits;
  const std::optional<Wide> lowest = constraints().lowest(dividend);
  const std::optional<Wide> highest = constraints().highest(dividend);
  Wide least = floorDivide(lowest.value_or(-far), divisor);
  const Wide most = floorDivide(highest.value_or(far), divisor);
  if (most - least < mostQuotients) {
    while (least < most && decide(dividend - ((least + 1) * divisor)))
      ++least;
    return {least, dividend - (least * divisor)};
  }
  if (divisor > largestExactDivisor)
    return {uninterpreted({-1, dividend, divisor}, {least, most}),
            uninterpreted({-2, dividend, divisor}, {0, divisor - 1})};
  // Rewriting the dividend in the new symbols makes its later divisions exact.
  const Symbol quotient = edit().constraints.addSymbol();
  const Affine remainder = addSymbol(0, divisor - 1);
  if (!edit().constraints.equate(addScaled(dividend - remainder, Affine::of(quotient), -divisor),
                                 quotient))
    throw Infeasible();
  return {Affine::of(quotient), remainder};
}

std::pair<Affine, Affine> Path::divide(const Affine &dividend, Wide divisor) {
  std::pair<Affine, Affine> result;
  if (dividend.isConstant()) {
    result.first = floorDivide(dividend.constant, divisor);
    result.second = dividend.constant - (result.first.constant * divisor);
  } else {
    const Affine resolved = constraints().resolve(dividend);
    const Affine residue = resolved.modulo(divisor);
    result = divideResidue(residue, divisor);
    result.first = result.first + *(resolved - residue).dividedBy(divisor);
  }
  facts.push_back(result.second);
  facts.push_back(divisor - 1 - result.second);
  return result;
}

} // namespace weir::rates
