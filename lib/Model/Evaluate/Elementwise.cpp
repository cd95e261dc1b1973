// Arithmetic, activations and quantisers: each element of the result depends on one of each input.
#include "Step.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::model {
namespace {

using Operands = const std::vector<double> &;

double clip(double number, double least, double most) {
  return std::min(std::max(number, least), most);
}

/// In exact arithmetic, a number that only the error of doubles keeps off a tie or an integer is
/// it.
double snapped(const Step &step, double number) {
  constexpr double error = 0x1p-34;
  const double half = std::nearbyint(2 * number) / 2;
  return step.decidesExactly && std::abs(number - half) <= error ? half : number;
}

using Rounding = double (*)(double);

Rounding roundingOf(const std::string &mode) {
  static const std::map<std::string, Rounding> modes = {
      {"ROUND", [](double x) { return std::nearbyint(x); }},
      {"FLOOR", [](double x) { return std::floor(x); }},
      {"CEIL", [](double x) { return std::ceil(x); }},
      {"UP", [](double x) { return std::copysign(std::ceil(std::abs(x)), x); }},
      {"DOWN", [](double x) { return std::trunc(x); }},
      {"HALF_UP", [](double x) { return std::round(x); }},
      {"HALF_DOWN", [](double x) { return std::copysign(std::ceil(std::abs(x) - 0.5), x); }}};
  return modes.at(mode);
}

/// A step on the way to a quantiser's code.
double towardsCode(const Step &step, double number) {
  return step.decidesExactly
             ? number
             : convert(number, step.input(0).type.isFloat ? step.input(0).type : ElementType{});
}

struct CodeRange {
  bool isSigned;
  bool isNarrow;

  double clamp(double code, double bits) const {
    const double count = std::exp2(bits), spare = isNarrow ? 1 : 0;
    return isSigned ? clip(code, spare - count / 2, count / 2 - 1)
                    : clip(code, 0, count - 1 - spare);
  }
};

CodeRange rangeOf(const Node &node) {
  return {node.integer("signed") != 0, node.integer("narrow") != 0};
}

/// `x / scale + zero point`, of the first three operands.
double unscaled(const Step &step, Operands x) {
  return snapped(step, towardsCode(step, towardsCode(step, x[0] / x[1]) + x[2]));
}

void quant(const Step &step) {
  const Rounding round = roundingOf(step.node.text("rounding_mode"));
  const CodeRange range = rangeOf(step.node);
  step.map([&](Operands x) {
    const double level = unscaled(step, x);
    // QONNX takes one signed bit to mean bipolar.
    const double code =
        x[3] == 1 && range.isSigned ? (level >= 0 ? 1 : -1) : round(range.clamp(level, x[3]));
    return step.rounded(code - x[2]) * x[1];
  });
}

void trunc(const Step &step) {
  const Rounding round = roundingOf(step.node.text("rounding_mode"));
  if (step.inputs.size() == 5)
    return step.map([&](Operands x) {
      return (round(std::nearbyint(unscaled(step, x)) / std::exp2(x[3] - x[4])) - x[2]) * x[1];
    });
  const CodeRange range = rangeOf(step.node);
  step.map([&](Operands x) {
    const double ratio = std::exp2(std::nearbyint(std::log2(x[4] / x[1])));
    const double code = round(range.clamp(std::nearbyint(unscaled(step, x)) / ratio, x[5]));
    return (code - x[2] / ratio) * x[4];
  });
}

void multiThreshold(const Step &step) {
  const Tensor &thresholds = step.input(1);
  const int64_t count = thresholds.shape[1];
  const double scale = step.node.number("out_scale"), bias = step.node.number("out_bias");
  for (auto [result, x, channel] : llvm::zip(step.output().data, step.input(0).data,
                                             step.channels(step.node.integer("axis")))) {
    const double *row = &thresholds.data[thresholds.shape[0] == 1 ? 0 : channel * count];
    double passed = 0;
    for (int64_t index = 0; index < count; ++index)
      passed += step.compare(x, row[index]) >= 0 ? 1 : 0;
    result = step.rounded(step.rounded(scale * passed) + bias);
  }
}

void linearQuantiser(const Step &step) {
  const bool quantises = step.node.op == "QuantizeLinear";
  const ElementType type = step.output().type;
  const auto parameter = [&](size_t index, size_t channel) {
    if (index >= step.inputs.size())
      return 0.0;
    const std::vector<double> &data = step.input(index).data;
    return data[data.size() == 1 ? 0 : channel];
  };
  for (auto [result, x, channel] : llvm::zip(step.output().data, step.input(0).data,
                                             step.channels(step.node.integer("axis")))) {
    const double scale = parameter(1, channel), zero = parameter(2, channel);
    result = quantises ? CodeRange{type.isSigned, false}.clamp(
                             std::nearbyint(snapped(step, towardsCode(step, x / scale))) + zero,
                             type.bits)
                       : step.rounded((x - zero) * scale);
  }
}

using Function = double (*)(const Step &, Operands);

const std::map<std::string, Function> &functions() {
  using S = const Step &;
  static const std::map<std::string, Function> table = {
      {"Add", [](S, Operands x) { return x[0] + x[1]; }},
      {"Sub", [](S, Operands x) { return x[0] - x[1]; }},
      {"Mul", [](S, Operands x) { return x[0] * x[1]; }},
      {"Div", [](S, Operands x) { return x[0] / x[1]; }},
      {"Pow", [](S, Operands x) { return std::pow(x[0], x[1]); }},
      {"Mod",
       [](S step, Operands x) {
         return step.node.integer("fmod") != 0 ? std::fmod(x[0], x[1])
                                               : x[0] - x[1] * std::floor(x[0] / x[1]);
       }},
      {"Min", [](S, Operands x) { return *llvm::min_element(x); }},
      {"Max", [](S, Operands x) { return *llvm::max_element(x); }},
      {"Sum", [](S, Operands x) { return llvm::sum_of(x); }},
      {"Neg", [](S, Operands x) { return -x[0]; }},
      {"Abs", [](S, Operands x) { return std::abs(x[0]); }},
      {"Sqrt", [](S, Operands x) { return std::sqrt(x[0]); }},
      {"Exp", [](S, Operands x) { return std::exp(x[0]); }},
      {"Log", [](S, Operands x) { return std::log(x[0]); }},
      {"Reciprocal", [](S, Operands x) { return 1 / x[0]; }},
      {"Identity", [](S, Operands x) { return x[0]; }},
      {"Cast",
       [](S step, Operands x) { return step.output().type.isFloat ? x[0] : snapped(step, x[0]); }},
      {"Floor", [](S step, Operands x) { return std::floor(snapped(step, x[0])); }},
      {"Ceil", [](S step, Operands x) { return std::ceil(snapped(step, x[0])); }},
      {"Round", [](S step, Operands x) { return std::nearbyint(snapped(step, x[0])); }},
      {"Sign", [](S step, Operands x) -> double { return step.compare(x[0], 0); }},
      {"Equal", [](S step, Operands x) -> double { return step.compare(x[0], x[1]) == 0; }},
      {"Less", [](S step, Operands x) -> double { return step.compare(x[1], x[0]) > 0; }},
      {"LessOrEqual", [](S step, Operands x) -> double { return step.compare(x[1], x[0]) >= 0; }},
      {"Greater", [](S step, Operands x) -> double { return step.compare(x[0], x[1]) > 0; }},
      {"GreaterOrEqual",
       [](S step, Operands x) -> double { return step.compare(x[0], x[1]) >= 0; }},
      {"And", [](S, Operands x) -> double { return x[0] != 0 && x[1] != 0; }},
      {"Or", [](S, Operands x) -> double { return x[0] != 0 || x[1] != 0; }},
      {"Not", [](S, Operands x) -> double { return x[0] == 0; }},
      {"Where", [](S, Operands x) { return x[0] != 0 ? x[1] : x[2]; }},
      {"Relu", [](S, Operands x) { return std::max(x[0], 0.0); }},
      {"PRelu", [](S, Operands x) { return x[0] < 0 ? x[0] * x[1] : x[0]; }},
      {"LeakyRelu",
       [](S step, Operands x) { return x[0] < 0 ? x[0] * step.node.number("alpha") : x[0]; }},
      {"Elu",
       [](S step, Operands x) {
         return x[0] < 0 ? std::expm1(x[0]) * step.node.number("alpha") : x[0];
       }},
      {"Clip",
       [](S step, Operands x) {
         return clip(x[0], step.node.number("min"), step.node.number("max"));
       }},
      {"Sigmoid", [](S, Operands x) { return 1 / (1 + std::exp(-x[0])); }},
      {"Tanh", [](S, Operands x) { return std::tanh(x[0]); }},
      {"HardSigmoid",
       [](S step,
          Operands
              x) { return clip(step.node.number("alpha") * x[0] + step.node.number("beta"), 0, 1); }},
      {"HardSwish", [](S, Operands x) { return x[0] * clip(x[0] / 6 + 0.5, 0, 1); }},
      {"BipolarQuant",
       [](S step, Operands x) { return step.compare(x[0], 0) >= 0 ? x[1] : -x[1]; }}};
  return table;
}

} // namespace

bool evaluateElementwise(const Step &step) {
  const auto found = functions().find(step.node.op);
  if (found == functions().end())
    return false;
  step.map([&, compute = found->second](Operands x) { return compute(step, x); });
  return true;
}

bool evaluateQuantiser(const Step &step) {
  const std::string &op = step.node.op;
  if (op == "Quant")
    quant(step);
  else if (op == "Trunc")
    trunc(step);
  else if (op == "MultiThreshold")
    multiThreshold(step);
  else if (op == "QuantizeLinear" || op == "DequantizeLinear")
    linearQuantiser(step);
  else
    return false;
  return true;
}

} // namespace weir::model
