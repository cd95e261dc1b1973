// The operators that compute.
#include "NodeReader.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>

namespace weir::model {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr ElementType indexType{false, true, 64};

std::string remedyFor(const NodeProto &proto) {
  const llvm::StringRef op = proto.op, domain = proto.domain;
  if (op.starts_with("QLinear") || op.ends_with("Integer") || op == "QGemm" ||
      op.starts_with("DynamicQuantize"))
    return "quantise the model statically, in the QDQ format";
  if (domain.contains("fpgadataflow") || domain.contains("channels_last") ||
      llvm::is_contained({"Im2Col", "QuantAvgPool2d", "XnorPopcountMatMul", "MaxPoolNHWC"}, op))
    return "give weir the model as it was exported, before FINN or QONNX transformed it";
  return "replace it with operators that the manual's page on models lists, or cut the model "
         "before it with onnx.utils.extract_model and run the rest on the host";
}

} // namespace

bool NodeReader::isQuantiser() const {
  return llvm::is_contained(Names{"Quant", "IntQuant", "BipolarQuant", "Trunc", "MultiThreshold",
                                  "QuantizeLinear", "DequantizeLinear"},
                            proto.op);
}

void NodeReader::read() {
  const auto is = [&](Names names) { return llvm::is_contained(names, proto.op); };
  const Names ownDomains = {"onnx.brevitas", "finn.custom_op.general", "qonnx.custom_op.general",
                            "com.microsoft"};
  if (!proto.domain.empty() && proto.domain != "ai.onnx" &&
      !(isQuantiser() && llvm::is_contained(ownDomains, proto.domain)))
    unsupported(
        fmt::format("is an operator of {} that weir does not support", model::quoted(proto.domain)),
        remedyFor(proto));
  if (is({"Add", "Sub", "Mul", "Div", "Pow", "PRelu", "Equal", "Less", "LessOrEqual", "Greater",
          "GreaterOrEqual", "Mod", "And", "Or"}))
    return elementwise(2);
  if (is({"Min", "Max", "Sum", "Where"}))
    return elementwise(is({"Where"}) ? 3 : std::max<size_t>(given.size(), 1));
  if (is({"Relu", "Sigmoid", "Tanh", "HardSwish", "Neg", "Abs", "Sign", "Floor", "Ceil", "Round",
          "Sqrt", "Exp", "Log", "Reciprocal", "Identity", "Not"}))
    return elementwise(1);

  static const std::map<std::string_view, void (NodeReader::*)()> readers = [] {
    std::map<std::string_view, void (NodeReader::*)()> table;
    const auto add = [&](void (NodeReader::*reader)(), Names names) {
      for (const std::string_view name : names)
        table[name] = reader;
    };
    add(&NodeReader::activation,
        {"Clip", "LeakyRelu", "Elu", "HardSigmoid", "Dropout", "Cast", "CastLike"});
    add(&NodeReader::quantiser, {"Quant", "IntQuant", "BipolarQuant", "Trunc"});
    add(&NodeReader::multiThreshold, {"MultiThreshold"});
    add(&NodeReader::linearQuantiser, {"QuantizeLinear", "DequantizeLinear"});
    add(&NodeReader::matMul, {"MatMul"});
    add(&NodeReader::gemm, {"Gemm"});
    add(&NodeReader::conv, {"Conv"});
    add(&NodeReader::pool, {"MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"});
    add(&NodeReader::batchNormalization, {"BatchNormalization"});
    add(&NodeReader::reduce, {"ReduceMean", "ReduceSum", "ReduceMax", "ReduceProd"});
    add(&NodeReader::select, {"Softmax", "LogSoftmax", "ArgMax", "ArgMin", "TopK"});
    add(&NodeReader::constant, {"Constant", "ConstantOfShape", "Shape", "Size"});
    add(&NodeReader::reshape, {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand"});
    add(&NodeReader::transpose, {"Transpose"});
    add(&NodeReader::concat, {"Concat"});
    add(&NodeReader::gather, {"Gather"});
    add(&NodeReader::split, {"Split"});
    add(&NodeReader::slice, {"Slice"});
    add(&NodeReader::pad, {"Pad"});
    add(&NodeReader::resize, {"Resize", "Upsample"});
    add(&NodeReader::moveBlocks, {"DepthToSpace", "SpaceToDepth"});
    return table;
  }();
  const auto reader = readers.find(proto.op);
  if (reader == readers.end())
    unsupported("is an operator that weir does not support", remedyFor(proto));
  (this->*reader->second)();
}

void NodeReader::elementwise(size_t operands) {
  Shape shape;
  for (size_t position = 0; position < operands; ++position)
    shape = broadcast(shape, keep(position).shape);
  const bool compares = llvm::is_contained(
      Names{"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}, proto.op);
  if (node.op == "Mod")
    keepFlag("fmod", false);
  effort = static_cast<int64_t>(operands);
  give(shape, compares ? ElementType{false, false, 1} : at(node.op == "Where" ? 1 : 0).type);
}

void NodeReader::activation() {
  elementwise(1);
  if (node.op == "Clip") {
    set("min", number("min", -infinity, 1));
    set("max", number("max", infinity, 2));
  } else if (node.op == "Dropout") {
    if (number("training_mode", 0, 2) != 0)
      unsupported("is in training mode", "export the model in evaluation mode");
    node.op = "Identity";
  } else if (node.op.starts_with("Cast")) {
    if (integer("to", 0) == bfloat16Code)
      unsupported("rounds to bfloat16", "export the model in float32");
    results[0].type = node.op == "Cast" ? elementTypeOf(integer("to", 0), subject) : at(1).type;
    node.op = "Cast";
  } else {
    set("alpha", number("alpha", node.op == "LeakyRelu" ? 0.01F : node.op == "Elu" ? 1 : 0.2F));
    if (node.op == "HardSigmoid")
      set("beta", number("beta", 0.5));
  }
}

void NodeReader::quantiser() {
  const bool isTrunc = node.op == "Trunc";
  const size_t operands = node.op == "BipolarQuant" ? 2 : !isTrunc ? 4 : has(5) ? 6 : 5;
  elementwise(operands);
  results[0].type = at(0).type.isFloat ? at(0).type : ElementType{};
  if (node.op == "BipolarQuant")
    return;
  for (size_t position = 1; position < operands; ++position) {
    const bool isScale = position == 1 || (position == 4 && operands == 6);
    for (const double value : at(position).data)
      if (isScale ? value <= 0
                  : position > 2 && (value < 1 || value > 64 || std::fmod(value, 1) != 0))
        invalid(fmt::format("has a {} of {}", isScale ? "scale" : "bit width", value));
  }
  node.op = isTrunc ? "Trunc" : "Quant";
  if (operands != 5) {
    keepFlag("signed", true);
    keepFlag("narrow", !isTrunc);
  }
  if (keepChoice("rounding_mode", {isTrunc ? "FLOOR" : "ROUND", isTrunc ? "ROUND" : "FLOOR", "CEIL",
                                   "UP", "DOWN", "HALF_UP", "HALF_DOWN", "HALF_EVEN"}) ==
      "HALF_EVEN")
    node.attributes["rounding_mode"].text = "ROUND";
}

void NodeReader::multiThreshold() {
  const Shape &shape = keep(0).shape, &thresholds = keep(1).shape;
  const auto textOf = [&](const char *name) {
    return proto.attributes.contains(name) ? proto.attributes.at(name).text : "";
  };
  const size_t axis =
      axisOf(textOf("data_layout").ends_with('C') || shape.size() == 1 ? -1 : 1, shape.size());
  if (thresholds.size() != 2 || (thresholds[0] != 1 && thresholds[0] != shape[axis]))
    invalid(fmt::format("has {} thresholds for {} channels", toString(thresholds), shape[axis]));
  set("axis", static_cast<double>(axis));
  set("out_scale", number("out_scale", 1));
  set("out_bias", number("out_bias", 0));
  node.attributes["out_dtype"].text = textOf("out_dtype");
  effort = thresholds[1];
  give(shape, at(0).type.isFloat ? at(0).type : ElementType{});
}

void NodeReader::linearQuantiser() {
  const Value &input = keep(0), &scale = keep(1);
  if (integer("block_size", 0) != 0)
    unsupported("is quantised in blocks", "use one scale for each tensor or each channel");
  const int64_t scales = elementsOf(scale.shape);
  if (scales == 1)
    set("axis", 0);
  else if (scale.shape != Shape{input.shape[keepAxis(1, input.shape.size())]})
    invalid(fmt::format("has {} scales for axis {} of {}", toString(scale.shape),
                        node.integer("axis"), toString(input.shape)));
  if (has(2) && !llvm::is_contained({int64_t{1}, scales}, elementsOf(keep(2).shape)))
    invalid("has not as many zero points as scales");
  const bool quantises = node.op == "QuantizeLinear";
  for (const double value : scale.data)
    if (quantises && value <= 0)
      invalid(fmt::format("has a scale of {}", value));
  ElementType type = !quantises ? scale.type : has(2) ? at(2).type : ElementType{false, false, 8};
  if (const int64_t code = integer("output_dtype", 0); code != 0)
    type = elementTypeOf(code, subject);
  if (type.isFloat == quantises || (!quantises && input.type.isFloat))
    invalid("does not convert between floats and integers");
  give(input.shape, type);
}

void NodeReader::matMul() {
  Shape left = keep(0).shape, right = keep(1).shape;
  if (left.empty() || right.empty() ||
      left.back() != right[right.size() > 1 ? right.size() - 2 : 0])
    invalid(fmt::format("cannot multiply {} by {}", toString(left), toString(right)));
  const auto batchOf = [](const Shape &shape) {
    return Shape(shape.begin(), shape.end() - std::min<int64_t>(std::ssize(shape), 2));
  };
  Shape shape = broadcast(batchOf(left), batchOf(right));
  if (left.size() > 1)
    shape.push_back(left[left.size() - 2]);
  if (right.size() > 1)
    shape.push_back(right.back());
  effort = left.back();
  give(shape);
}

void NodeReader::gemm() {
  const Shape &left = keep(0).shape, &right = keep(1).shape;
  const int64_t turnsLeft = keepFlag("transA", false), turnsRight = keepFlag("transB", false);
  if (left.size() != 2 || right.size() != 2 || left[1 - turnsLeft] != right[turnsRight])
    invalid(fmt::format("cannot multiply {} by {}", toString(left), toString(right)));
  const Shape shape{left[turnsLeft], right[1 - turnsRight]};
  if (has(2) && broadcast(shape, keep(2).shape) != shape)
    invalid(fmt::format("cannot add {} to {}", toString(at(2).shape), toString(shape)));
  set("alpha", number("alpha", 1));
  set("beta", number("beta", 1));
  effort = right[turnsRight];
  give(shape);
}

/// The shape that sliding a window over `input` gives.
Shape NodeReader::window(const Shape &input, const Integers &kernel) {
  const size_t axes = kernel.size();
  const Integers strides = integers("strides").value_or(Integers(axes, 1));
  const Integers dilations = integers("dilations").value_or(Integers(axes, 1));
  const std::string padding =
      keepChoice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  node.attributes.erase("auto_pad");
  Integers pads(2 * axes);
  if (padding == "NOTSET")
    pads = integers("pads").value_or(pads);
  if (axes == 0 || input.size() != axes + 2 || strides.size() != axes || dilations.size() != axes ||
      pads.size() != 2 * axes)
    invalid(fmt::format("has a window that does not suit its input of {}", toString(input)));
  checkShape(kernel, subject);
  const bool roundsUp = node.op != "Conv" && keepFlag("ceil_mode", false) != 0;
  Shape shape = input;
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t size = input[axis + 2], stride = strides[axis];
    int64_t &before = pads[axis], &after = pads[axis + axes];
    if (std::min({kernel[axis], stride, dilations[axis], before + 1, after + 1}) < 1)
      invalid("has a size, stride or dilation below 1, or negative padding");
    const int64_t span = (kernel[axis] - 1) * dilations[axis] + 1;
    if (padding.starts_with("SAME")) {
      const int64_t total = std::max<int64_t>((size - 1) / stride * stride + span - size, 0);
      before = (total + (padding == "SAME_LOWER" ? 1 : 0)) / 2;
      after = total - before;
    }
    const int64_t room = size + before + after - span + (roundsUp ? stride - 1 : 0);
    if (room < 0)
      invalid(fmt::format("has a window larger than its input of {}", toString(input)));
    // A last window that rounding up would start in the padding is left out.
    shape[axis + 2] = room / stride + (roundsUp && room / stride * stride >= size + before ? 0 : 1);
    checkShape({size + before + after}, subject);
  }
  set("kernel_shape", kernel);
  set("strides", strides);
  set("dilations", dilations);
  set("pads", pads);
  effort = elementsOf(kernel);
  return shape;
}

void NodeReader::conv() {
  const Shape &input = keep(0).shape, &weights = keep(1).shape;
  const int64_t groups = integer("group", 1);
  if (weights.size() < 3 || weights.size() != input.size() || groups < 1 ||
      weights[1] * groups != input[1] || weights[0] % groups != 0)
    invalid(fmt::format("has weights of {} and {} group{}, which do not suit its input of {}",
                        toString(weights), groups, groups == 1 ? "" : "s", toString(input)));
  const Integers kernel(weights.begin() + 2, weights.end());
  if (integers("kernel_shape").value_or(kernel) != kernel)
    invalid("has another kernel_shape than its weights");
  if (has(2) && elementsOf(keep(2).shape) != weights[0])
    invalid(fmt::format("has {} biases for {} channels", toString(at(2).shape), weights[0]));
  set("group", static_cast<double>(groups));
  Shape shape = window(input, kernel);
  shape[1] = weights[0];
  effort *= weights[1];
  give(shape);
}

void NodeReader::pool() {
  Shape shape = keep(0).shape;
  if (!node.op.starts_with("Global")) {
    keepFlag("count_include_pad", false);
    return give(window(shape, required("kernel_shape")));
  }
  axisOf(2, shape.size());
  for (int64_t &size : llvm::drop_begin(shape, 2))
    effort *= std::exchange(size, 1);
  give(shape);
}

void NodeReader::batchNormalization() {
  const Shape &shape = keep(0).shape;
  if (integer("training_mode", 0) != 0)
    unsupported("is in training mode", "export the model in evaluation mode");
  const int64_t channels = shape[axisOf(1, shape.size())];
  for (size_t position = 1; position < 5; ++position)
    if (elementsOf(keep(position).shape) != channels)
      invalid(
          fmt::format("has {} parameters for {} channels", toString(at(position).shape), channels));
  set("epsilon", number("epsilon", 1e-5F));
  for (const double variance : at(4).data)
    if (variance + node.number("epsilon") <= 0)
      invalid(fmt::format("has a variance of {}", variance));
  give(shape);
}

void NodeReader::reduce() {
  const Shape &input = keep(0).shape;
  Integers axes = axesOf(integers("axes", 1).value_or(Integers{}), input.size());
  if (axes.empty() && integer("noop_with_empty_axes", 0) == 0)
    llvm::append_range(axes, llvm::seq(std::ssize(input)));
  llvm::sort(axes);
  set("axes", axes);
  Shape shape;
  for (const auto [axis, size] : llvm::enumerate(input)) {
    const bool isReduced = llvm::is_contained(axes, static_cast<int64_t>(axis));
    effort *= isReduced ? size : 1;
    if (!isReduced || integer("keepdims", 1) != 0)
      shape.push_back(isReduced ? 1 : size);
  }
  give(shape);
}

void NodeReader::select() {
  Shape shape = keep(0).shape;
  if (node.op.ends_with("Softmax")) {
    // Before opset 13, it takes in all the later axes too.
    const bool isOld = graph.opset < 13;
    const auto first = static_cast<int64_t>(axisOf(integer("axis", isOld ? 1 : -1), shape.size()));
    Integers axes;
    llvm::append_range(axes, llvm::seq(first, isOld ? std::ssize(shape) : first + 1));
    set("axes", axes);
    return give(shape);
  }
  const size_t axis = keepAxis(node.op == "TopK" ? -1 : 0, shape.size());
  effort = shape[axis];
  if (node.op == "TopK") {
    const Integers count = required("k", 1);
    if (count.size() != 1 || count[0] < 1 || count[0] > shape[axis])
      invalid(fmt::format("has a k that does not suit {} elements", shape[axis]));
    set("k", static_cast<double>(shape[axis] = count[0]));
    keepFlag("largest", true);
    give(shape);
  } else {
    keepFlag("select_last_index", false);
    shape[axis] = 1;
    if (integer("keepdims", 1) == 0)
      shape.erase(shape.begin() + static_cast<int64_t>(axis));
  }
  give(shape, indexType);
}

} // namespace weir::model
