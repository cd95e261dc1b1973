#pragma once

// The real numbers that a stream of integers stands for. Scales, biases, norms and activations pile
// up here, at no cost in hardware, until a layer needs integers again.

#include "Model/Network.h"

#include <memory>

namespace weir::model::fold {

using Reals = std::vector<double>;

/// A number for each position of a stream. The list repeats.
struct Pattern {
  Reals values{0};

  Pattern() = default;
  explicit Pattern(double value) : values{value} {}
  /// Keeps the shortest period.
  explicit Pattern(Reals all);
  double operator[](size_t position) const {
    return values.size() == 1 ? values[0] : values[position % values.size()];
  }
  bool isUniform() const { return values.size() == 1; }
};

Pattern negated(Pattern pattern);

enum class Rounding : uint8_t { HalfEven, HalfAway, HalfToZero, Floor, Ceiling, Away, ToZero };

/// A value that only the error of doubles keeps from a tie counts as that tie.
double roundTo(double value, Rounding mode);

struct Step {
  enum class Kind : uint8_t {
    /// `x * a + b`
    Affine,
    /// Between `a` and `b`.
    Clamp,
    Round,
    /// How many of row `a` of `thresholds` the value reaches.
    Count,
    /// The slope is `a` below zero.
    Leak,
    Elu,
    Sigmoid,
    Tanh,
    HardSwish,
    Sign,
    Exp,
    /// `x` to the `a`.
    Power,
    Log
  };

  Kind kind = Kind::Affine;
  Pattern a;
  Pattern b;
  Rounding rounding = Rounding::HalfEven;
  /// Each row rises.
  std::shared_ptr<const std::vector<Reals>> thresholds;

  static Step affine(double scale, double offset) {
    return {Kind::Affine, Pattern(scale), Pattern(offset)};
  }
  double apply(size_t position, double x) const;
};

class Function {
public:
  /// Never two affine ones in a row.
  std::vector<Step> steps;

  void append(Step step);
  double operator()(size_t position, double x) const;
  /// After how many positions it repeats.
  size_t period() const;
  bool isAffine() const;
  /// Of an affine function.
  double scale(size_t position) const { return steps.empty() ? 1 : steps[0].a[position]; }
  double offset(size_t position) const { return steps.empty() ? 0 : steps[0].b[position]; }
  /// False unless it is sure to only rise or only fall at each position.
  bool isMonotone() const;
  /// How many of the first steps are sure to give whole numbers, at most.
  size_t wholeSteps() const;
  /// For a stream whose n-th value was at `sources[n]`.
  Function moved(llvm::ArrayRef<int64_t> sources) const;
};

/// The largest number of which all `values` are multiples, none by more than 2^`bits`. The error
/// may be `tolerance` times the largest value.
std::optional<double> findUnit(llvm::ArrayRef<double> values, unsigned bits,
                               double tolerance = 0x1p-44);

/// That number, or else one so small that rounding to its multiples keeps `bits` of the largest.
double chooseUnit(llvm::ArrayRef<double> values, unsigned bits);

} // namespace weir::model::fold
