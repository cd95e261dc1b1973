#pragma once

// A neural network as an ONNX file states it, with static shapes and in one form for all opsets.

#include "weir/Support/Diagnostics.h"

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace weir::model {

using Shape = std::vector<int64_t>;

int64_t elementsOf(const Shape &shape);
/// `1x3x32x32`, or `scalar`.
std::string toString(const Shape &shape);

struct ElementType {
  bool isFloat = true;
  bool isSigned = true;
  /// 1 for `bool`.
  unsigned bits = 32;

  bool operator==(const ElementType &) const = default;
};

struct Tensor {
  ElementType type;
  Shape shape;
  /// In row-major order. Each is a value of `type`.
  std::vector<double> data;
};

/// An edge of the graph. Only a constant has data.
struct Value : Tensor {
  /// Any bytes, like every name in a model.
  std::string name;
  bool isConstant = false;
  /// The index of the node that computes it. Constants and the graph's inputs have none.
  std::optional<size_t> producer;
  /// QONNX's annotation, such as `BIPOLAR`, `UINT8` or `INT4`, if the file has one.
  std::string dataType;
};

/// An index into `Graph::values`.
using ValueId = size_t;

struct Attribute {
  /// Integers and floats, one or a list.
  std::vector<double> numbers;
  std::string text;
};

/// A node has all the attributes listed here, whatever the opset, and no axis is negative. What
/// later opsets pass as a constant input is an attribute, unless it is shown in parentheses.
///
/// - Quant(x, scale, zero point, bits), also for IntQuant: signed, narrow, rounding_mode (capitals)
/// - BipolarQuant(x, scale)
/// - Trunc(x, scale, zero point, bits in, bits out): rounding_mode
/// - Trunc(x, scale, zero point, bits in, scale out, bits out): rounding_mode, signed, narrow
/// - MultiThreshold(x, thresholds): out_scale, out_bias, out_dtype, axis (of the channels)
/// - QuantizeLinear, DequantizeLinear(x, scale[, zero point]): axis
/// - Gemm(a, b[, c]): alpha, beta, transA, transB
/// - Conv(x, w[, bias]): group, kernel_shape, strides, dilations, pads (all starts, then all ends)
/// - MaxPool, AveragePool: the same but group; ceil_mode, count_include_pad
/// - BatchNormalization(x, scale, bias, mean, variance): epsilon
/// - Clip: min, max, which may be infinite
/// - LeakyRelu, Elu: alpha
/// - HardSigmoid: alpha, beta
/// - Reshape, also for Flatten, Squeeze and Unsqueeze: none, since the result has the shape
/// - Transpose: perm
/// - Concat, Gather, Split: axis
/// - Slice: starts and steps, for every axis. The result's shape gives the ends
/// - Pad: pads (all starts, then all ends), value, mode
/// - Resize, also for Upsample: scales (for every axis), mode, coordinate_transformation_mode,
///   nearest_mode
/// - DepthToSpace: blocksize, mode
/// - SpaceToDepth: blocksize
/// - ReduceMean, ReduceSum, ReduceMax, Softmax, LogSoftmax: axes, in rising order
/// - ArgMax, ArgMin: axis, select_last_index
/// - TopK: axis, k, largest
///
/// These have none: MatMul, GlobalAveragePool, GlobalMaxPool, Add, Sub, Mul, Div, Pow, Min, Max,
/// Sum, PRelu, Relu, Sigmoid, Tanh, HardSwish, Neg, Abs, Sign, Floor, Ceil, Round, Sqrt, Exp, Log,
/// Reciprocal, Cast, Expand, Identity (also for Dropout), Where and the comparisons.
struct Node {
  /// The operator, without its domain.
  std::string op;
  /// May be empty.
  std::string name;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;

  double number(std::string_view attribute) const;
  int64_t integer(std::string_view attribute) const;
  std::vector<int64_t> integers(std::string_view attribute) const;
  const std::vector<double> &numbers(std::string_view attribute) const;
  const std::string &text(std::string_view attribute) const;
};

struct Graph {
  std::filesystem::path file;
  /// The version of the standard operators.
  int64_t opset = 0;
  std::vector<Value> values;
  /// In topological order. Each contributes to an output.
  std::vector<Node> nodes;
  /// Without those that have an initializer. A first dimension that the file leaves open is 1.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// Multiplications and other steps in one frame.
  int64_t operations = 0;
  /// The files of external data that were read.
  std::set<std::string> dataFiles;

  /// How a message starts that is about a node: `net.onnx: node 'conv1' (Conv)`.
  std::string describe(const Node &node) const;
};

/// `name` in quotes, shortened, with what is not printable escaped.
std::string quoted(std::string_view name);

/// Reads an ONNX file, infers its shapes, and folds the nodes that depend only on constants and
/// shapes. A quantiser of constants stays a node, and so does what follows it. Fails with a
/// diagnostic on a model that it cannot take.
Graph readModel(const std::filesystem::path &file);

/// The outputs of a node of `graph`, given a tensor for each of its inputs.
std::vector<Tensor> evaluate(const Graph &graph, const Node &node,
                             const std::vector<const Tensor *> &inputs);

} // namespace weir::model
