// The nodes that end a classifier.

#include "Folder.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

namespace weir::model::fold {
namespace {

using Kind = Layer::Kind;

/// An exponential of less than minus this rounds to zero.
constexpr double vanishingExponent = 12;
/// Differences between logits are cut to this.
constexpr double finestLogit = 0x1p-12;
constexpr double exponentialOne = 0x1p16;
constexpr int64_t softmaxOne = 1 << 15;

} // namespace

void Folder::foldArgmax(const Node &node) {
  const bool isTopK = node.op == "TopK";
  if (isTopK ? node.integer("k") != 1 : node.integer("select_last_index") != 0)
    refuseOperator("asks for more than the first best element",
                   "end the model before this node, and run the rest on the host");
  Signal x = signalOf(node, 0);
  const size_t axis = node.integer("axis");
  const int64_t channels = x.shape[axis];
  const double sign = (isTopK ? node.integer("largest") != 0 : node.op == "ArgMax") ? 1 : -1;
  x.function.append(Step::affine(sign, 0));
  arrange(x, withAxisLast(x.shape, axis), channels);
  Frame frame = layerOf(x).frame;
  // A function that all values share and that keeps them apart need not be built.
  const auto keepsApart = [](const Step &step) {
    return llvm::is_contained(
        {Step::Kind::Affine, Step::Kind::Sigmoid, Step::Kind::Tanh, Step::Kind::Exp}, step.kind);
  };
  if (isTopK && !readers[node.outputs.front()].empty())
    refuseOperator("gives the best value as well as its place", "use only the place, or ArgMax");
  std::vector<Step> &steps = x.function.steps;
  while (!steps.empty() && keepsApart(steps.back()) && Function{{steps.back()}}.period() == 1 &&
         (steps.back().kind != Step::Kind::Affine || steps.back().a[0] > 0))
    steps.pop_back();
  align(x, Precision::Final);
  reshape(x, frame);
  frame.channels = 1;
  const size_t layer = add(
      {.kind = Kind::Argmax, .inputs = {x.layer}, .frame = frame, .ranges = {{0, channels - 1}}});
  const ValueId output = node.outputs.back();
  signals[output] = {layer, graph.values[output].shape, traverse({{frame.pixels(), 1}})};
}

Signal Folder::foldSoftmax(const Node &node) {
  Signal x = signalOf(node, 0);
  const Integers axes = node.integers("axes");
  // The largest probability is at the largest logit.
  if (const Node *next = soleReaderOf(node.outputs.front());
      next != nullptr && llvm::is_contained({"ArgMax", "ArgMin", "TopK"}, next->op) &&
      axes == Integers{next->integer("axis")})
    return x;
  if (node.op != "Softmax")
    refuseOperator("has no layer in weir", "end the model with Softmax or ArgMax, or before it");
  int64_t channels = 1;
  for (const int64_t axis : axes)
    channels *= x.shape[axis];
  arrange(x, withAxisLast(x.shape, axes.size() == 1 ? axes.front() : x.shape.size()), channels);
  const Frame frame = layerOf(x).frame;
  approximation = 0;
  align(x, Precision::Final);
  reshape(x, frame);

  int64_t shift = 0;
  const Range type = layerOf(x).type;
  double unit = x.function.scale(0);
  for (; unit <= finestLogit / 2 && shift + 1 < type.bits(); ++shift)
    unit *= 2;
  const double distances = std::min(std::ceil(vanishingExponent / unit),
                                    static_cast<double>((type.high - type.low) >> shift));
  const auto fine = std::bit_ceil(static_cast<uint64_t>(std::sqrt(distances)) + 2);
  Layer layer{.kind = Kind::Softmax,
              .inputs = {x.layer},
              .frame = frame,
              .ranges = std::vector(channels, Range{0, softmaxOne}),
              .arguments = {shift}};
  const auto entry = [&](uint64_t distance) {
    return toInteger(exponentialOne * std::exp(-unit * static_cast<double>(distance)));
  };
  layer.weights.columns = fine;
  for (const uint64_t stride : {fine, uint64_t{1}})
    for (uint64_t index = 0; index < fine; ++index)
      layer.weights.data.push_back(entry(index * stride));
  // Each exponential is off by up to two units, and each logit by what was cut from it.
  tolerances[node.outputs.front()] = (static_cast<double>((2 * channels) + 4) / exponentialOne) +
                                     (shift != 0 ? unit : 0) + approximation;
  x.layer = add(std::move(layer));
  x.function = {{Step::affine(1.0 / softmaxOne, 0)}};
  return x;
}

/// Only a softmax is approximated within the graph, so only a few nodes may follow one.
void Folder::passTolerance(const Node &node) {
  double tolerance = 0;
  for (const ValueId input : node.inputs)
    if (tolerances.contains(input))
      tolerance = std::max(tolerance, tolerances[input]);
  if (tolerance == 0)
    return;
  const auto scale = [&](bool isLargest) {
    const size_t input = node.op == "Mul" && constantOf(node.inputs[0]) != nullptr ? 0 : 1;
    const auto [least, most] = std::ranges::minmax(constant(node, input).data, {},
                                                   [](double each) { return std::abs(each); });
    return std::abs(isLargest ? most : least);
  };
  if (node.op == "QuantizeLinear")
    tolerance = std::floor(tolerance / scale(false)) + 1;
  else if (node.op == "Quant" && !isBipolar(node))
    tolerance += scale(true);
  else if (node.op == "DequantizeLinear" || node.op == "Mul")
    tolerance *= scale(true);
  else if (!llvm::is_contained({"Identity", "Reshape", "Transpose", "Slice", "Split", "Gather",
                                "Concat", "Clip", "Relu"},
                               node.op))
    refuseOperator("follows a softmax, which the kernel only approximates",
                   "end the model at the softmax, or take ArgMax straight after it");
  for (const ValueId output : node.outputs)
    tolerances[output] = tolerance;
}

} // namespace weir::model::fold
