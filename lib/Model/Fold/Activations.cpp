// Builds a function from integers to integers as thresholds, a requantisation or a table.

#include "Activations.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <bit>
#include <cmath>

namespace weir::model::fold {
namespace {

using Wide = __int128;
using Ties = Activation::Ties;

/// Thresholds, or values that are tried one by one, in all channels together.
constexpr int64_t mostEntries = 1 << 24;
constexpr int64_t widestLookup = 4096;
constexpr unsigned longestShift = 44;
/// Lanes are chosen later. Logic counts once for each, and a table once for all.
constexpr double likelyLanes = 4;
constexpr double bitsInLut = 64;

double romCost(const Table &table) {
  return table.data.empty()
             ? 0
             : static_cast<double>(table.data.size() * Range::of(table.data).bits()) / bitsInLut;
}

/// In LUTs.
double costOf(Activation &activation, unsigned inBits) {
  double tables = 0;
  for (Table *table : activation.tables()) {
    table->shareRows();
    tables += romCost(*table);
  }
  double logic = activation.negations.data.empty() ? 0 : inBits;
  if (!activation.thresholds.data.empty())
    logic += std::bit_width(activation.thresholds.columns) * inBits;
  if (!activation.entries.data.empty())
    logic += inBits;
  if (const Integers &factors = activation.factors.data; !factors.empty()) {
    const unsigned rows = factors.size() == 1
                              ? std::popcount(static_cast<uint64_t>(std::abs(factors.front())))
                              : Range::of(factors).bits();
    logic += (rows * inBits) + (2 * activation.codes.bits());
  }
  // Each lane has a copy of a table that all channels share.
  const bool isShared = activation.thresholds.rows() == 1 || activation.entries.rows() == 1;
  return (likelyLanes * logic) + (isShared ? likelyLanes * tables : tables);
}

/// Finds the line `x * factor + bias` whose steps of 2^shift fall on the thresholds of a channel.
class LineFitter {
public:
  LineFitter(const Activation &staircase, llvm::ArrayRef<Range> rising)
      : steps(staircase), inputs(rising) {}

  /// With the least shift.
  std::optional<Activation> fit(Ties rule) {
    ties = rule;
    shift = 0;
    int64_t steepest = 0;
    for (size_t channel = 0; channel < inputs.size(); ++channel)
      while (!fitChannel(channel, 0))
        if (++shift > longestShift)
          return std::nullopt;
    for (size_t channel = 0; channel < inputs.size(); ++channel)
      steepest = std::max(steepest, fitChannel(channel, 0).value_or(Line{}).factor);
    // One factor for all needs no table, and often no multiplier.
    const bool isShared = llvm::all_of(llvm::seq(inputs.size()), [&](size_t channel) {
      return fitChannel(channel, steepest).value_or(Line{-1}).factor == steepest;
    });
    Activation result{.shift = shift, .ties = ties, .clamps = true, .codes = steps.codes};
    for (size_t channel = 0; channel < inputs.size(); ++channel) {
      const std::optional<Line> line = fitChannel(channel, isShared ? steepest : 0);
      if (!line)
        return std::nullopt;
      const bool falls = !steps.negations.data.empty() && steps.negations.data[channel] != 0;
      result.factors.data.push_back(falls ? -line->factor : line->factor);
      result.biases.data.push_back(line->bias);
    }
    return result;
  }

private:
  struct Line {
    int64_t factor = 0;
    int64_t bias = 0;
  };
  /// The line must reach `height` at `x`, or stay at most there. That bounds its bias.
  struct Bound {
    Wide bias;
    int64_t x = 0;
  };

  /// Raises the factor until the two bounds that conflict most no longer do.
  std::optional<Line> fitChannel(size_t channel, Wide factor) const {
    constexpr Wide limit = Wide{1} << 61;
    const Range input = inputs[channel];
    while (factor * std::max<int64_t>(input.magnitude(), 1) < limit) {
      Bound least{-4 * limit};
      Bound most{4 * limit};
      int64_t code = steps.codes.low;
      for (const int64_t threshold : steps.thresholds.row(channel)) {
        ++code;
        const bool skipsTie = ties == (code % 2 != 0 ? Ties::Even : Ties::Odd);
        const Wide height = (Wide{code} * (Wide{1} << shift)) + (skipsTie ? 1 : 0);
        if (const Wide bias = height - (threshold * factor);
            threshold <= input.high && bias > least.bias)
          least = {bias, threshold};
        if (const Wide bias = height - 1 - ((threshold - 1) * factor);
            threshold > input.low && bias < most.bias)
          most = {bias, threshold - 1};
      }
      if (least.bias <= most.bias) {
        const Wide bias = std::clamp<Wide>(0, least.bias, most.bias);
        if (bias <= -limit || bias >= limit)
          break;
        return Line{static_cast<int64_t>(factor), static_cast<int64_t>(bias)};
      }
      if (least.x <= most.x)
        break;
      factor += (least.bias - most.bias + least.x - most.x - 1) / (least.x - most.x);
    }
    return std::nullopt;
  }

  const Activation &steps;
  llvm::ArrayRef<Range> inputs;
  Ties ties = Ties::Up;
  unsigned shift = 0;
};

class StaircaseBuilder {
public:
  StaircaseBuilder(const Function &source, llvm::ArrayRef<Range> ranges)
      : function(source), inputs(ranges), all(Range::of(ranges)) {}

  Staircase run() {
    const bool isMonotone = function.isMonotone();
    if (!isMonotone && !canTryAll())
      refuseSize("ends a function that both rises and falls, of too many values",
                 "quantise the input of that function to fewer bits");
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      results.push_back(Range::between(at(channel, input.low), at(channel, input.high)));
      for (int64_t x = input.low; !isMonotone && x < input.high; ++x)
        results.back() = results.back().with(at(channel, x));
    }
    if (isAffine())
      return {std::nullopt, results};
    if (all.high - all.low < widestLookup && canTryAll())
      consider(tabulate());
    if (isMonotone)
      addThresholds();
    else
      consider(tabulatePieces());
    if (!best)
      refuseSize("gives too many different values", "quantise to at most 16 bits");
    return {std::move(best), results};
  }

private:
  int64_t at(size_t channel, int64_t x) const {
    return toInteger(function(channel, static_cast<double>(x)));
  }
  int64_t mostPerChannel() const { return mostEntries / std::ssize(inputs); }
  bool canTryAll() const { return all.high - all.low < mostPerChannel(); }

  void consider(Activation activation) {
    if (const double cost = costOf(activation, all.bits()); !best || cost < leastCost) {
      leastCost = cost;
      best = std::move(activation);
    }
  }

  bool isAffine() const {
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      const int64_t start = at(channel, input.low);
      const int64_t slope = input.low == input.high ? 0 : at(channel, input.low + 1) - start;
      if (results[channel].low == results[channel].high)
        continue;
      if (!canTryAll())
        return false;
      for (int64_t x = input.high; x > input.low; --x)
        if (at(channel, x) != start + (Wide{slope} * (x - input.low)))
          return false;
    }
    return true;
  }

  Activation tabulate() const {
    Activation table{.entries = {static_cast<size_t>(all.high - all.low + 1)}, .first = all.low};
    for (const auto [channel, input] : llvm::enumerate(inputs))
      for (int64_t x = all.low; x <= all.high; ++x)
        table.entries.data.push_back(at(channel, std::clamp(x, input.low, input.high)));
    return table;
  }

  /// Thresholds wherever the result changes, and a table of the results between them.
  Activation tabulatePieces() const {
    std::vector<Integers> changes(inputs.size());
    size_t steps = 1;
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      for (int64_t x = input.low + 1; x <= input.high; ++x)
        if (at(channel, x) != at(channel, x - 1))
          changes[channel].push_back(x);
      steps = std::max(steps, changes[channel].size());
    }
    Activation pieces{.thresholds = {steps}, .entries = {steps + 1}};
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      changes[channel].resize(steps, input.high);
      llvm::append_range(pieces.thresholds.data, changes[channel]);
      pieces.entries.data.push_back(at(channel, input.low));
      for (const int64_t x : changes[channel])
        pieces.entries.data.push_back(at(channel, x));
    }
    return pieces;
  }

  /// Appends the least value that gives each code from `codes.low` to `codes.high`. All of them lie
  /// in `x`.
  void bisect(size_t channel, int64_t sign, Range x, Range codes, Integers &thresholds) const {
    if (codes.low > codes.high)
      return;
    if (x.low == x.high) {
      thresholds.insert(thresholds.end(), codes.high - codes.low + 1, x.low);
      return;
    }
    const int64_t middle = x.low + ((x.high - x.low) / 2);
    const int64_t code = std::clamp(at(channel, sign * middle), codes.low - 1, codes.high);
    bisect(channel, sign, {x.low, middle}, {codes.low, code}, thresholds);
    bisect(channel, sign, {middle + 1, x.high}, {code + 1, codes.high}, thresholds);
  }

  void addThresholds() {
    Activation steps{.codes = Range::of(results)};
    if (steps.codes.high - steps.codes.low > std::min<int64_t>(mostPerChannel(), UINT16_MAX))
      return;
    steps.thresholds.columns = steps.codes.high - steps.codes.low;
    std::vector<Range> rising;
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      const int64_t sign = at(channel, input.high) < at(channel, input.low) ? -1 : 1;
      steps.negations.data.push_back(sign < 0 ? 1 : 0);
      rising.push_back(scaleRange(input, sign, 0));
      bisect(channel, sign, {rising.back().low, rising.back().high + 1},
             {steps.codes.low + 1, steps.codes.high}, steps.thresholds.data);
    }
    if (!llvm::is_contained(steps.negations.data, 1))
      steps.negations.data.clear();
    for (const Ties ties : {Ties::Up, Ties::Even, Ties::Odd})
      if (std::optional<Activation> line = LineFitter(steps, rising).fit(ties))
        consider(std::move(*line));
    consider(std::move(steps));
  }

  const Function &function;
  llvm::ArrayRef<Range> inputs;
  Range all;
  std::vector<Range> results;
  std::optional<Activation> best;
  double leastCost = 0;
};

} // namespace

void refuseOperator(const std::string &reason, std::string remedy) {
  throw Refusal{error("unsupported-operator", {}, reason).help(std::move(remedy))};
}

void refuseUnquantized(const std::string &reason, std::string remedy) {
  throw Refusal{error("unquantised-layer", {}, reason).help(std::move(remedy))};
}

void refuseSize(const std::string &reason, std::string remedy) {
  throw Refusal{error("model-too-large", {}, reason).help(std::move(remedy))};
}

int64_t toInteger(long double value) {
  if (!(std::abs(value) < 0x1p60L))
    refuseSize("can give a value that is not finite, or that needs more than 60 bits",
               "check its scales and constants, and quantise its input");
  return std::llround(value);
}

Range scaleRange(Range x, int64_t factor, int64_t bias) {
  const auto at = [&](long double value) { return toInteger((value * factor) + bias); };
  return Range::between(at(x.low), at(x.high));
}

Staircase buildStaircase(const Function &function, llvm::ArrayRef<Range> inputs) {
  return StaircaseBuilder(function, inputs).run();
}

} // namespace weir::model::fold
