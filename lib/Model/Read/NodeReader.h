#pragma once

#include "Protobuf.h"

namespace weir::model {

/// Checks one node of the file, brings it into the form that `Node` describes, and infers the types
/// and shapes of its results.
class NodeReader {
public:
  /// `given` has the node's inputs by their position in the file.
  NodeReader(Graph &graph, const NodeProto &proto, std::vector<std::optional<ValueId>> given,
             Node &node);

  /// Whether the operator is one of QONNX's, or QuantizeLinear or DequantizeLinear.
  bool isQuantiser() const;

  /// Without data, unless the node itself holds them, as Constant and Shape do.
  std::vector<Tensor> results;
  bool hasData = false;
  /// The steps that each element of the first result takes.
  int64_t effort = 1;

private:
  using Integers = std::vector<int64_t>;

  [[noreturn]] void invalid(std::string_view problem) const;
  [[noreturn]] void unsupported(std::string_view problem, std::string remedy) const;

  bool has(size_t position) const { return position < given.size() && given[position]; }
  const Value &at(size_t position) const;
  /// Makes that input the next one of the node.
  const Value &keep(size_t position);
  /// A list that is an attribute in early opsets, and a constant input in later ones.
  std::optional<std::vector<double>> parameter(std::string_view name, size_t position = -1) const;
  std::optional<Integers> integers(std::string_view name, size_t position = -1) const;
  Integers required(std::string_view name, size_t position = -1) const;
  double number(std::string_view name, double fallback, size_t position = -1) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  size_t axisOf(int64_t axis, size_t rank) const;
  Integers axesOf(Integers axes, size_t rank) const;
  Shape broadcast(const Shape &left, const Shape &right) const;

  void set(const char *name, double value) { node.attributes[name].numbers = {value}; }
  void set(const char *name, const Integers &values);
  int64_t keepFlag(const char *name, bool fallback);
  size_t keepAxis(int64_t fallback, size_t rank);
  /// The first choice is the default.
  std::string keepChoice(const char *name, std::initializer_list<std::string_view> choices);
  void give(Shape shape, std::optional<ElementType> type = {});

  // In Operators.cpp.
  void read();
  void elementwise(size_t operands);
  void activation();
  void quantiser();
  void multiThreshold();
  void linearQuantiser();
  void matMul();
  void gemm();
  Shape window(const Shape &input, const Integers &kernel);
  void conv();
  void pool();
  void batchNormalization();
  void reduce();
  void select();

  // In Movements.cpp.
  void constant();
  void reshape();
  void transpose();
  void concat();
  void gather();
  void split();
  void slice();
  void pad();
  void resize();
  void moveBlocks();

  Graph &graph;
  const NodeProto &proto;
  std::vector<std::optional<ValueId>> given;
  Node &node;
  std::string subject;
};

} // namespace weir::model
