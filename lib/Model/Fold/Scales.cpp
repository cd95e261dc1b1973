// Turns the function of a signal into activations.

#include "Signals.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cmath>
#include <numeric>

namespace weir::model::fold {
namespace {

using Kind = Step::Kind;

/// The bits kept of a smooth function that leaves the kernel without a quantiser.
constexpr int finalCurveBits = 10;
/// A smooth function of at most this many values is tabulated to full precision.
constexpr int64_t mostTabulated = 1024;

/// The bits kept of ratios between scales. Those of a float are all that a final result has.
unsigned bitsFor(Precision precision) { return precision == Precision::Exact ? 36 : 22; }

} // namespace

Range SignalBuilder::rangeAt(const Signal &signal, int64_t position) const {
  const std::vector<Range> &ranges = layerOf(signal).ranges;
  return ranges[position % ranges.size()];
}

size_t SignalBuilder::add(Layer layer) {
  if (layer.ranges.empty())
    layer.ranges = layer.sums;
  layer.type = Range::of(layer.ranges);
  layer.origin = origin;
  network.layers.push_back(std::move(layer));
  return network.layers.size() - 1;
}

Pattern SignalBuilder::bind(const Signal &signal, const Tensor &tensor) {
  const Reals &values = tensor.data;
  if (llvm::all_equal(values))
    return Pattern(values.front());
  return Pattern(pick(values, pick(broadcast(tensor.shape, signal.shape), invert(signal.places))));
}

void SignalBuilder::fitChannelsToFunction(Signal &signal) {
  const Frame frame = layerOf(signal).frame;
  const int64_t channels = std::lcm<int64_t>(frame.channels, signal.function.period());
  if (channels != frame.channels)
    reshape(signal, {1, frame.values() / channels, channels});
}

void SignalBuilder::activate(Signal &signal, Activation activation, std::vector<Range> ranges,
                             Step meaning) {
  const Frame frame = layerOf(signal).frame;
  for (Table *table : activation.tables())
    table->shareRows();
  ranges.resize(frame.channels, Range(ranges.front()));
  signal.layer = add({.kind = Layer::Kind::Activate,
                      .inputs = {signal.layer},
                      .frame = frame,
                      .ranges = std::move(ranges),
                      .activation = std::move(activation)});
  signal.function = {{std::move(meaning)}};
}

void SignalBuilder::quantize(Signal &signal) {
  const size_t count = signal.function.wholeSteps();
  if (count == 0)
    return;
  const std::vector<Step> rest(signal.function.steps.begin() + static_cast<ptrdiff_t>(count),
                               signal.function.steps.end());
  signal.function.steps.resize(count);
  fitChannelsToFunction(signal);
  const Function &function = signal.function;
  std::vector<Range> inputs = layerOf(signal).ranges;
  const std::vector<Range> channels = inputs;
  if (function.period() == 1)
    inputs = {Range::of(inputs)};
  Staircase staircase = buildStaircase(function, inputs);
  if (staircase.activation) {
    // A shared table still shows which channels are constant.
    if (inputs.size() == 1 && function.isMonotone()) {
      staircase.ranges.clear();
      for (const auto [low, high] : channels)
        staircase.ranges.push_back(
            Range::between(toInteger(function(0, static_cast<double>(low))),
                           toInteger(function(0, static_cast<double>(high)))));
    }
    activate(signal, std::move(*staircase.activation), std::move(staircase.ranges),
             Step::affine(1, 0));
  } else {
    Reals scales;
    Reals offsets;
    for (const auto [channel, input] : llvm::enumerate(inputs)) {
      const auto low = static_cast<double>(input.low);
      const double start = function(channel, low);
      scales.push_back(input.low == input.high ? 1 : function(channel, low + 1) - start);
      offsets.push_back(start - (scales.back() * low));
    }
    signal.function = {{{Kind::Affine, Pattern(scales), Pattern(offsets)}}};
  }
  for (const Step &step : rest)
    signal.function.append(step);
}

/// Makes the integers count `units` from `zeros`, within the bounds of `clamp`. The function is
/// affine, and repeats with the channels.
void SignalBuilder::rescale(Signal &signal, const Pattern &units, const Pattern &zeros,
                            const Step *clamp) {
  Activation activation{.clamps = clamp != nullptr};
  std::vector<Range> ranges;
  for (const auto [channel, input] : llvm::enumerate(layerOf(signal).ranges)) {
    const int64_t factor = toInteger(signal.function.scale(channel) / units[channel]);
    const int64_t bias =
        toInteger((signal.function.offset(channel) - zeros[channel]) / units[channel]);
    activation.factors.data.push_back(factor);
    activation.biases.data.push_back(bias);
    ranges.push_back(scaleRange(input, factor, bias));
  }
  if (clamp != nullptr) {
    const auto limit = [&](int64_t code) {
      const double bound = clamp->apply(0, static_cast<double>(code) * units[0]);
      return bound == static_cast<double>(code) * units[0] ? code : toInteger(bound / units[0]);
    };
    for (Range &range : ranges)
      range = {limit(range.low), limit(range.high)};
    activation.codes = Range::of(ranges);
  }
  activate(signal, std::move(activation), std::move(ranges), {Kind::Affine, units, zeros});
}

/// A ReLU or a clip after a scale is a clamp of finer integers.
bool SignalBuilder::linearizeClamp(Signal &signal, Precision precision) {
  Function whole{{Step::affine(1, 0)}};
  for (const Step &step : signal.function.steps)
    whole.append(step);
  const Step &clamp = whole.steps[1];
  if (clamp.kind != Kind::Clamp || !clamp.a.isUniform() || !clamp.b.isUniform())
    return false;
  Reals numbers = whole.steps[0].a.values;
  llvm::append_range(numbers, whole.steps[0].b.values);
  llvm::copy_if(Reals{clamp.a[0], clamp.b[0]}, std::back_inserter(numbers),
                [](double bound) { return std::abs(bound) < 0x1p64; });
  const double unit = chooseUnit(numbers, bitsFor(precision));
  if (!findUnit(numbers, bitsFor(precision)))
    approximation += unit * static_cast<double>(layerOf(signal).type.magnitude() + 1) / 2;
  signal.function = {{whole.steps[0]}};
  rescale(signal, Pattern(unit), Pattern(0), &clamp);
  for (const Step &step : llvm::drop_begin(whole.steps, 2)) {
    signal.function.append(step);
    if (step.kind == Kind::Affine)
      approximation *=
          std::max(*llvm::max_element(step.a.values), -*llvm::min_element(step.a.values));
  }
  return true;
}

void SignalBuilder::linearize(Signal &signal, Precision precision) {
  quantize(signal);
  while (!signal.function.isAffine()) {
    fitChannelsToFunction(signal);
    if (linearizeClamp(signal, precision))
      continue;
    Reals values;
    for (const auto [channel, input] : llvm::enumerate(layerOf(signal).ranges)) {
      const int64_t span = input.high - input.low;
      if (span >= mostTabulated && precision == Precision::Exact)
        refuseUnquantized("takes the result of an activation that has no quantiser",
                          "put a Quant, or a QuantizeLinear and a DequantizeLinear, before it");
      for (int64_t x = input.low; x < input.high; x += 1 + (span / mostTabulated))
        values.push_back(signal.function(channel, static_cast<double>(x)));
      values.push_back(signal.function(channel, static_cast<double>(input.high)));
    }
    const Range type = layerOf(signal).type;
    const bool isTabulated = type.high - type.low < mostTabulated || precision == Precision::Exact;
    const unsigned bits = isTabulated ? bitsFor(precision) : finalCurveBits;
    const double unit = chooseUnit(values, bits);
    if (!isTabulated || !findUnit(values, bits))
      approximation += unit / 2;
    for (Step step : {Step::affine(1 / unit, 0), Step{Kind::Round}, Step::affine(unit, 0)})
      signal.function.append(std::move(step));
    quantize(signal);
  }
}

void SignalBuilder::align(Signal &signal, Precision precision) {
  linearize(signal, precision);
  if (signal.function.period() == 1 && signal.function.scale(0) > 0)
    return;
  fitChannelsToFunction(signal);
  const double zero = signal.function.offset(0);
  Reals numbers;
  for (size_t position = 0; position < signal.function.period(); ++position)
    llvm::append_values(numbers, signal.function.scale(position),
                        signal.function.offset(position) - zero);
  const double unit = chooseUnit(numbers, bitsFor(precision));
  if (!findUnit(numbers, bitsFor(precision)))
    approximation += unit * static_cast<double>(layerOf(signal).type.magnitude() + 1) / 2;
  rescale(signal, Pattern(unit), Pattern(zero), nullptr);
}

void SignalBuilder::linearizeByChannel(Signal &signal) {
  const Frame frame = layerOf(signal).frame;
  linearize(signal, Precision::Exact);
  if (frame.channels % signal.function.period() != 0)
    align(signal, Precision::Exact);
  reshape(signal, frame);
}

void SignalBuilder::centre(Signal &signal, double value) {
  linearizeByChannel(signal);
  Reals units;
  bool isCentred = true;
  for (size_t channel = 0; channel < signal.function.period(); ++channel) {
    const double offset = signal.function.offset(channel) - value;
    units.push_back(
        chooseUnit({signal.function.scale(channel), offset}, bitsFor(Precision::Exact)));
    isCentred &= offset == 0;
  }
  if (!isCentred)
    rescale(signal, Pattern(units), Pattern(value), nullptr);
}

int64_t SignalBuilder::codeFor(Signal &signal, double value) {
  linearizeByChannel(signal);
  const Function &function = signal.function;
  const auto exact = [&](size_t channel) {
    return (value - function.offset(channel)) / function.scale(channel);
  };
  const double code = std::round(exact(0));
  const Range type = layerOf(signal).type.widened();
  const auto isFill = [&](size_t channel) { return std::abs(exact(channel) - code) < 0x1p-36; };
  if (code >= static_cast<double>(std::max<int64_t>(type.low, INT32_MIN)) &&
      code <= static_cast<double>(std::min<int64_t>(type.high, INT32_MAX)) &&
      llvm::all_of(llvm::seq(function.period()), isFill))
    return static_cast<int64_t>(code);
  centre(signal, value);
  return 0;
}

void SignalBuilder::makeRising(Signal &signal) {
  const auto channels = static_cast<size_t>(layerOf(signal).frame.channels);
  if (!signal.function.isMonotone() || channels % signal.function.period() != 0)
    linearizeByChannel(signal);
  Reals signs;
  for (const auto [channel, input] : llvm::enumerate(layerOf(signal).ranges))
    signs.push_back(signal.function(channel, static_cast<double>(input.high)) <
                            signal.function(channel, static_cast<double>(input.low))
                        ? -1
                        : 1);
  if (!llvm::is_contained(signs, -1))
    return;
  Activation activation;
  std::vector<Range> ranges;
  for (const auto [sign, input] : llvm::zip(signs, layerOf(signal).ranges)) {
    activation.negations.data.push_back(sign < 0 ? 1 : 0);
    ranges.push_back(scaleRange(input, sign < 0 ? -1 : 1, 0));
  }
  const Function function = signal.function;
  activate(signal, std::move(activation), std::move(ranges), {Kind::Affine, Pattern(signs)});
  for (const Step &step : function.steps)
    signal.function.append(step);
}

} // namespace weir::model::fold
