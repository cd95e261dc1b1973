// Nodes that treat each value by itself, with constants for their other inputs.

#include "Folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>
#include <numeric>

namespace weir::model::fold {
namespace {

using Kind = Step::Kind;

constexpr double infinity = std::numeric_limits<double>::infinity();

Rounding roundingOf(const Node &node) {
  if (node.op == "QuantizeLinear")
    return Rounding::HalfEven;
  return llvm::StringSwitch<Rounding>(node.text("rounding_mode"))
      .Case("HALF_UP", Rounding::HalfAway)
      .Case("HALF_DOWN", Rounding::HalfToZero)
      .Case("FLOOR", Rounding::Floor)
      .Case("CEIL", Rounding::Ceiling)
      .Case("UP", Rounding::Away)
      .Case("DOWN", Rounding::ToZero)
      .Default(Rounding::HalfEven);
}

double scalarOf(const Tensor &tensor) {
  if (!llvm::all_equal(tensor.data))
    refuseOperator("has bit widths or scales that differ from value to value",
                   "give it one for the whole tensor");
  return tensor.data.front();
}

Range codesOf(double bits, bool isSigned, bool isNarrow) {
  if (!(bits >= 1 && bits <= 48) || bits != std::floor(bits))
    refuseOperator(fmt::format("quantises to {} bits", bits), "use a whole number from 1 to 48");
  const int64_t count = int64_t{1} << static_cast<int>(bits);
  const int64_t spare = isNarrow ? 1 : 0;
  return isSigned ? Range{spare - (count / 2), (count / 2) - 1} : Range{0, count - 1 - spare};
}

Step dividing(Pattern divisors) {
  for (double &value : divisors.values)
    value = 1 / value;
  return {Kind::Affine, std::move(divisors)};
}
Step adding(Pattern terms) { return {Kind::Affine, Pattern(1), std::move(terms)}; }
Step clamping(double low, double high) { return {Kind::Clamp, Pattern(low), Pattern(high)}; }
Step clamping(Range codes) {
  return clamping(static_cast<double>(codes.low), static_cast<double>(codes.high));
}
Step rounding(Rounding mode) { return {.kind = Kind::Round, .rounding = mode}; }
Step counting(std::vector<Reals> rows, Pattern row) {
  return {.kind = Kind::Count,
          .a = std::move(row),
          .thresholds = std::make_shared<const std::vector<Reals>>(std::move(rows))};
}

void append(Signal &x, std::initializer_list<Step> steps) {
  for (const Step &step : steps)
    x.function.append(step);
}

Shape shapeAlong(size_t rank, size_t axis, size_t count) {
  Shape shape(rank, 1);
  if (axis < rank)
    shape[axis] = static_cast<int64_t>(count);
  return shape;
}

} // namespace

Tensor Folder::alongAxis(const Node &node, size_t input, size_t axis) const {
  Tensor tensor = constant(node, input);
  if (tensor.shape.size() == 1)
    tensor.shape = shapeAlong(shapeOf(node).size(), axis, tensor.data.size());
  return tensor;
}

bool Folder::isBipolar(const Node &node) const {
  return node.op == "BipolarQuant" ||
         (node.op == "Quant" && scalarOf(constant(node, 3)) == 1 && node.integer("signed") != 0);
}

Quantizer Folder::quantizerOf(const Node &node) const {
  if (node.op == "MultiThreshold") {
    const double scale = node.number("out_scale");
    return {{.data = {scale}},
            {.data = {-node.number("out_bias") / scale}},
            {0, constant(node, 1).shape.back()}};
  }
  if (isBipolar(node)) {
    // -1 and 1 travel as 0 and 1.
    Quantizer bits{
        constant(node, 1), node.op == "Quant" ? constant(node, 2) : Quantizer{}.zero, {0, 1}};
    for (double &scale : bits.scale.data)
      scale *= 2;
    for (double &zero : bits.zero.data)
      zero = (zero + 1) / 2;
    return bits;
  }
  if (node.op == "Quant")
    return {constant(node, 1), constant(node, 2),
            codesOf(scalarOf(constant(node, 3)), node.integer("signed") != 0,
                    node.integer("narrow") != 0)};
  const size_t axis = node.integer("axis");
  Quantizer quantizer{alongAxis(node, 1, axis)};
  if (node.inputs.size() > 2)
    quantizer.zero = alongAxis(node, 2, axis);
  if (const ElementType type = graph.values[node.outputs.front()].type; !type.isFloat)
    quantizer.codes = codesOf(type.bits, type.isSigned, false);
  return quantizer;
}

/// The codes of weights are those that arithmetic in `float` gives, as in training.
void Folder::quantizeConstant(const Node &node) {
  const Quantizer quantizer = quantizerOf(node);
  const Shape &shape = shapeOf(node);
  const auto spread = [&](const Tensor &tensor) {
    return llvm::all_equal(tensor.data) ? Reals{tensor.data.front()}
           : tensor.shape == shape      ? tensor.data
                                        : pick(tensor.data, broadcast(tensor.shape, shape));
  };
  Reals values = spread(constant(node, 0));
  values.resize(elementsOf(shape), double{values.front()});
  Pattern scales;
  Pattern zeros;
  scales.values = spread(quantizer.scale);
  zeros.values = spread(quantizer.zero);
  const bool givesCodes = node.op == "QuantizeLinear";
  const bool isSign = isBipolar(node);
  const bool hasZero = node.op == "Quant";
  const Rounding mode = isSign ? Rounding::HalfEven : roundingOf(node);
  const auto low = static_cast<double>(quantizer.codes.low);
  const auto high = static_cast<double>(quantizer.codes.high);
  size_t index = 0;
  for (double &value : values) {
    const double scale = scales[index];
    const double zero = zeros[index++];
    const float ratio = static_cast<float>(value) / static_cast<float>(isSign ? scale / 2 : scale);
    double code = 0;
    if (isSign)
      code = (hasZero ? ratio + static_cast<float>((2 * zero) - 1) : value) >= 0 ? 1 : 0;
    else if (givesCodes)
      code = std::nearbyint(ratio) + zero;
    else
      code = roundTo(ratio + static_cast<float>(zero), mode);
    code = code < low ? low : code > high ? high : code;
    value = givesCodes ? code : (code - zero) * scale;
  }
  constants[node.outputs.front()] = {.shape = shape, .data = std::move(values)};
}

bool Folder::appendQuantizer(const Node &node, Signal &x) const {
  if (node.op == "Trunc") {
    const Pattern scale = bind(x, constant(node, 1));
    const Pattern zero = bind(x, constant(node, 2));
    append(x, {dividing(scale), adding(zero), rounding(Rounding::HalfEven)});
    if (node.inputs.size() == 5) {
      const double dropped = scalarOf(constant(node, 3)) - scalarOf(constant(node, 4));
      append(x, {Step::affine(std::exp2(-dropped), 0),
                 rounding(roundingOf(node)),
                 adding(negated(zero)),
                 {Kind::Affine, scale}});
      return true;
    }
    const Pattern outScale = bind(x, constant(node, 4));
    Reals ratios(std::lcm(scale.values.size(), outScale.values.size()));
    for (const auto [index, ratio] : llvm::enumerate(ratios))
      ratio = std::exp2(std::nearbyint(std::log2(outScale[index] / scale[index])));
    const Step divide = dividing(Pattern(ratios));
    Function outZero{{{Kind::Affine, Pattern(0), negated(zero)}}};
    outZero.append(divide);
    append(x, {divide,
               rounding(roundingOf(node)),
               clamping(codesOf(scalarOf(constant(node, 5)), node.integer("signed") != 0,
                                node.integer("narrow") != 0)),
               adding(outZero.steps.front().b),
               {Kind::Affine, outScale}});
    return true;
  }
  if (node.op == "MultiThreshold") {
    const Tensor &table = constant(node, 1);
    std::vector<Reals> rows;
    Tensor numbers;
    for (llvm::ArrayRef rest = table.data; !rest.empty(); rest = rest.drop_front(rows[0].size())) {
      numbers.data.push_back(static_cast<double>(rows.size()));
      rows.push_back(rest.take_front(table.shape.back()).vec());
      // No value reaches a threshold that is not a number.
      std::ranges::replace_if(rows.back(), [](double each) { return std::isnan(each); }, infinity);
      llvm::sort(rows.back());
    }
    numbers.shape = shapeAlong(x.shape.size(), node.integer("axis"), rows.size());
    append(x, {counting(std::move(rows), bind(x, numbers)),
               Step::affine(node.number("out_scale"), node.number("out_bias"))});
    return true;
  }
  if (!llvm::is_contained({"Quant", "BipolarQuant", "QuantizeLinear", "DequantizeLinear"}, node.op))
    return false;
  const Quantizer quantizer = quantizerOf(node);
  const Pattern scale = bind(x, quantizer.scale);
  const Pattern zero = bind(x, quantizer.zero);
  if (node.op == "QuantizeLinear") {
    append(x, {dividing(scale), rounding(Rounding::HalfEven), adding(zero),
               clamping(quantizer.codes)});
    return true;
  }
  if (node.op == "Quant")
    append(x, {dividing(scale), adding(zero)});
  if (isBipolar(node))
    append(x, {counting({{node.op == "Quant" ? 0.5 : 0}}, Pattern(0))});
  else if (node.op == "Quant")
    append(x, {rounding(roundingOf(node)), clamping(quantizer.codes)});
  append(x, {adding(negated(zero)), {Kind::Affine, scale}});
  return true;
}

/// `x` is the node's input number `input`.
bool Folder::appendArithmetic(const Node &node, size_t input, Signal &x) const {
  const std::string &op = node.op;
  if (!llvm::is_contained({"Add", "Sum", "Sub", "Mul", "Div", "Min", "Max"}, op) &&
      (input != 0 || (op != "Pow" && op != "PRelu")))
    return false;
  for (size_t other = 0; other < node.inputs.size(); ++other) {
    if (other == input)
      continue;
    const Pattern y = bind(x, constant(node, other));
    if (op == "Add" || op == "Sum")
      append(x, {adding(y)});
    else if (op == "Sub")
      append(x, {adding(negated(y)), Step::affine(input == 0 ? 1 : -1, 0)});
    else if (op == "Mul")
      append(x, {{Kind::Affine, y}});
    else if (op == "Div" && input == 0)
      append(x, {dividing(y)});
    else if (op == "Div")
      append(x, {{Kind::Power, Pattern(-1)}, {Kind::Affine, y}});
    else if (op == "Min" || op == "Max")
      append(x, {op == "Min" ? Step{Kind::Clamp, Pattern(-infinity), y}
                             : Step{Kind::Clamp, y, Pattern(infinity)}});
    else
      append(x, {{op == "Pow" ? Kind::Power : Kind::Leak, y}});
  }
  if (op == "Div" && !graph.values[node.outputs.front()].type.isFloat)
    append(x, {rounding(Rounding::ToZero)});
  return true;
}

bool Folder::appendFunction(const Node &node, Signal &x) const {
  static const std::map<std::string, Step, std::less<>> fixed = {
      {"Relu", clamping(0, infinity)},
      {"Neg", Step::affine(-1, 0)},
      {"Abs", {Kind::Leak, Pattern(-1)}},
      {"Sigmoid", {Kind::Sigmoid}},
      {"Tanh", {Kind::Tanh}},
      {"HardSwish", {Kind::HardSwish}},
      {"Sign", {Kind::Sign}},
      {"Exp", {Kind::Exp}},
      {"Log", {Kind::Log}},
      {"Sqrt", {Kind::Power, Pattern(0.5)}},
      {"Reciprocal", {Kind::Power, Pattern(-1)}},
      {"Floor", rounding(Rounding::Floor)},
      {"Ceil", rounding(Rounding::Ceiling)},
      {"Round", rounding(Rounding::HalfEven)}};
  const std::string &op = node.op;
  if (const auto found = fixed.find(op); found != fixed.end()) {
    append(x, {found->second});
  } else if (op == "Clip") {
    append(x, {clamping(node.number("min"), node.number("max"))});
  } else if (op == "LeakyRelu" || op == "Elu") {
    append(x, {{op == "Elu" ? Kind::Elu : Kind::Leak, Pattern(node.number("alpha"))}});
  } else if (op == "HardSigmoid") {
    append(x, {Step::affine(node.number("alpha"), node.number("beta")), clamping(0, 1)});
  } else if (op == "Cast" && graph.values[node.outputs.front()].type.bits != 1) {
    if (!graph.values[node.outputs.front()].type.isFloat)
      append(x, {rounding(Rounding::ToZero)});
  } else if (op == "BatchNormalization") {
    const auto parameter = [&](size_t input) { return bind(x, alongAxis(node, input, 1)); };
    Pattern deviation = parameter(4);
    for (double &value : deviation.values)
      value = std::sqrt(value + node.number("epsilon"));
    append(x, {adding(negated(parameter(3))),
               dividing(deviation),
               {Kind::Affine, parameter(1), parameter(2)}});
  } else {
    return false;
  }
  return true;
}

bool Folder::foldElementwise(const Node &node) {
  const auto isData = [&](ValueId value) { return constantOf(value) == nullptr; };
  const auto data = llvm::find_if(node.inputs, isData);
  if (llvm::count_if(node.inputs, isData) > 1)
    return false;
  const bool isConstant = data == node.inputs.end();
  if (isConstant && llvm::is_contained({"Quant", "BipolarQuant", "QuantizeLinear"}, node.op))
    return quantizeConstant(node), true;

  // A constant is taken as a stream of its own values.
  const size_t input = isConstant ? 0 : data - node.inputs.begin();
  const Shape &shape = shapeOf(node);
  Signal x =
      isConstant ? Signal{0, shape, traverse({{elementsOf(shape), 1}})} : signalOf(node, input);
  const Shape given = std::exchange(x.shape, shape);
  if (elementsOf(given) != elementsOf(shape)) {
    if (!llvm::is_contained({"Add", "Sum", "Sub", "Mul", "Div", "Min", "Max"}, node.op))
      return false;
    x.shape = given;
    gather(x, broadcast(given, shape), shape);
  }
  const bool quantizes = input == 0 && appendQuantizer(node, x);
  if (!quantizes && !appendArithmetic(node, input, x) && !(input == 0 && appendFunction(node, x)))
    return false;
  const ValueId output = node.outputs.front();
  if (isConstant) {
    const Tensor &source = constant(node, 0);
    Reals values = pick(source.data, broadcast(source.shape, shape));
    for (const auto [index, value] : llvm::enumerate(values))
      value = x.function(index, value);
    constants[output] = {.shape = shape, .data = std::move(values)};
    return true;
  }
  // A clip of codes is how standard ONNX spells a quantiser of fewer bits.
  const Node *next = soleReaderOf(output);
  if (node.op != "QuantizeLinear" || next == nullptr || next->op != "Clip")
    if (quantizes || !graph.values[output].type.isFloat)
      quantize(x);
  signals[output] = std::move(x);
  return true;
}

} // namespace weir::model::fold
