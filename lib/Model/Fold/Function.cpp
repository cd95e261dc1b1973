#include "Function.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numeric>

namespace weir::model::fold {
namespace {

using Kind = Step::Kind;

constexpr double tieTolerance = 0x1p-34;
constexpr double thresholdTolerance = 0x1p-40;

bool isWhole(const Pattern &pattern) {
  return llvm::all_of(pattern.values, [](double value) { return value == std::floor(value); });
}

double largestOf(llvm::ArrayRef<double> values) {
  double largest = 0;
  for (const double value : values)
    largest = std::max(largest, std::abs(value));
  return largest;
}

/// The least denominator of a continued fraction that comes within `error` of `value`.
double denominatorOf(double value, double error, double limit) {
  long double before = 0;
  long double denominator = 1;
  for (long double rest = value; denominator <= limit;) {
    const long double product = value * denominator;
    if (std::abs(product - std::round(product)) <= error * denominator)
      break;
    rest = 1 / (rest - std::floor(rest));
    before = std::exchange(denominator, (std::floor(rest) * denominator) + before);
  }
  return static_cast<double>(denominator);
}

} // namespace

Pattern::Pattern(Reals all) : values(std::move(all)) {
  const size_t size = values.size();
  for (size_t period = 1; period <= size / 2; ++period)
    if (size % period == 0 && std::equal(values.begin() + period, values.end(), values.begin())) {
      values = Reals(values.begin(), values.begin() + period);
      return;
    }
}

Pattern negated(Pattern pattern) {
  for (double &value : pattern.values)
    value = 0 - value;
  return pattern;
}

double roundTo(double value, Rounding mode) {
  if (const double tie = std::round(2 * value) / 2; std::abs(value - tie) <= tieTolerance)
    value = tie;
  switch (mode) {
  case Rounding::HalfEven:
    return std::nearbyint(value);
  case Rounding::HalfAway:
    return std::round(value);
  case Rounding::HalfToZero:
    return std::copysign(std::ceil(std::abs(value) - 0.5), value);
  case Rounding::Floor:
    return std::floor(value);
  case Rounding::Ceiling:
    return std::ceil(value);
  case Rounding::Away:
    return std::copysign(std::ceil(std::abs(value)), value);
  case Rounding::ToZero:
    return std::trunc(value);
  }
  return value;
}

double Step::apply(size_t position, double x) const {
  switch (kind) {
  case Kind::Affine:
    return (x * a[position]) + b[position];
  case Kind::Clamp:
    return std::min(std::max(x, a[position]), b[position]);
  case Kind::Round:
    return roundTo(x, rounding);
  case Kind::Count: {
    const Reals &row = (*thresholds)[static_cast<size_t>(a[position])];
    const double reach = x + (thresholdTolerance * std::max(1.0, std::abs(x)));
    return static_cast<double>(llvm::upper_bound(row, reach) - row.begin());
  }
  case Kind::Leak:
    return x < 0 ? x * a[position] : x;
  case Kind::Elu:
    return x < 0 ? std::expm1(x) * a[position] : x;
  case Kind::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case Kind::Tanh:
    return std::tanh(x);
  case Kind::HardSwish:
    return x * std::clamp(x + 3, 0.0, 6.0) / 6;
  case Kind::Sign:
    return std::abs(x) <= thresholdTolerance ? 0 : std::copysign(1, x);
  case Kind::Exp:
    return std::exp(x);
  case Kind::Power:
    return std::pow(x, a[position]);
  case Kind::Log:
    return std::log(x);
  }
  return x;
}

void Function::append(Step step) {
  if (steps.empty() || step.kind != Kind::Affine || steps.back().kind != Kind::Affine)
    return steps.push_back(std::move(step));
  Step &last = steps.back();
  const size_t period = std::lcm(Function{{last}}.period(), Function{{step}}.period());
  Reals scales(period);
  Reals offsets(period);
  for (size_t position = 0; position < period; ++position) {
    scales[position] = last.a[position] * step.a[position];
    offsets[position] = step.apply(position, last.b[position]);
  }
  last = {Kind::Affine, Pattern(std::move(scales)), Pattern(std::move(offsets))};
}

double Function::operator()(size_t position, double x) const {
  for (const Step &step : steps)
    x = step.apply(position, x);
  return x;
}

size_t Function::period() const {
  size_t period = 1;
  for (const Step &step : steps)
    period = std::lcm(period, std::lcm(step.a.values.size(), step.b.values.size()));
  return period;
}

bool Function::isAffine() const {
  return steps.empty() || (steps.size() == 1 && steps[0].kind == Kind::Affine);
}

bool Function::isMonotone() const {
  return llvm::none_of(steps, [](const Step &step) {
    return step.kind == Kind::HardSwish || step.kind == Kind::Power ||
           ((step.kind == Kind::Leak || step.kind == Kind::Elu) &&
            *llvm::min_element(step.a.values) < 0);
  });
}

size_t Function::wholeSteps() const {
  size_t count = 0;
  for (const auto [index, step] : llvm::enumerate(steps)) {
    const bool rounds =
        step.kind == Kind::Round || step.kind == Kind::Count || step.kind == Kind::Sign;
    const bool keepsWhole = count == index && isWhole(step.a) && isWhole(step.b) &&
                            (step.kind == Kind::Affine || step.kind == Kind::Clamp);
    if (rounds || keepsWhole)
      count = index + 1;
  }
  // A scale at the end is free where it is.
  return count != 0 && steps[count - 1].kind == Kind::Affine ? count - 1 : count;
}

Function Function::moved(llvm::ArrayRef<int64_t> sources) const {
  Function result = *this;
  for (Step &step : result.steps)
    for (Pattern *pattern : {&step.a, &step.b})
      if (!pattern->isUniform()) {
        Reals values;
        values.reserve(sources.size());
        for (const int64_t source : sources)
          values.push_back((*pattern)[source]);
        *pattern = Pattern(std::move(values));
      }
  return result;
}

std::optional<double> findUnit(llvm::ArrayRef<double> values, unsigned bits, double tolerance) {
  const double largest = largestOf(values);
  if (largest == 0)
    return 1;
  const double limit = std::ldexp(1, static_cast<int>(bits));
  double parts = 1;
  for (const double value : values) {
    const double multiple = value / largest * parts;
    if (std::abs(multiple - std::nearbyint(multiple)) <= tolerance * parts)
      continue;
    parts *= denominatorOf(std::abs(multiple), tolerance * parts, limit / parts);
    if (!(parts <= limit))
      return std::nullopt;
  }
  return largest / parts;
}

double chooseUnit(llvm::ArrayRef<double> values, unsigned bits) {
  return findUnit(values, bits).value_or(std::ldexp(largestOf(values), -static_cast<int>(bits)));
}

} // namespace weir::model::fold
