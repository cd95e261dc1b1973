#pragma once

#include "weir/Model/Evaluate.h"

namespace weir::model {

/// Indices into a tensor's data. A negative one lies outside the tensor.
using Positions = std::vector<int64_t>;

/// Every sum of one entry from each table, with the last table running fastest.
Positions combine(const std::vector<Positions> &tables);
Positions stridesOf(const Shape &shape);
/// For each element of `result`, the element of a tensor of `shape` that is broadcast to it.
Positions broadcastPositions(const Shape &shape, const Shape &result);
/// The elements of a tensor in the order that transposing it gives.
Positions transposedPositions(const Shape &shape, const std::vector<int64_t> &order);

/// The evaluation of one node.
struct Step {
  const Node &node;
  const std::vector<const Tensor *> &inputs;
  /// They have their types and sizes already.
  std::vector<Tensor> &outputs;
  bool isExact;
  /// Whether a quantiser picks its step in exact arithmetic too.
  bool decidesExactly;

  const Tensor &input(size_t index) const { return *inputs[index]; }
  Tensor &output() const { return outputs.front(); }
  /// A result as the output's type holds it.
  double rounded(double number) const;
  /// In exact arithmetic, numbers that differ only by the error of doubles are equal.
  int compare(double left, double right) const;
  /// Sets each element of the output to `compute(operands)`, with all the inputs broadcast.
  template <typename Compute> void map(Compute compute) const {
    std::vector<Positions> positions;
    for (const Tensor *tensor : inputs)
      positions.push_back(tensor->data.size() == 1 || tensor->shape == output().shape
                              ? Positions{}
                              : broadcastPositions(tensor->shape, output().shape));
    std::vector<double> operands(inputs.size());
    for (size_t index = 0; index < output().data.size(); ++index) {
      for (size_t operand = 0; operand < operands.size(); ++operand) {
        const std::vector<double> &data = inputs[operand]->data;
        operands[operand] = data[positions[operand].empty() ? std::min(index, data.size() - 1)
                                                            : positions[operand][index]];
      }
      output().data[index] = rounded(compute(operands));
    }
  }
  /// For each element of the first input, its index along `axis`.
  Positions channels(size_t axis) const;
};

/// Each returns whether the operator is one of its own.
bool evaluateElementwise(const Step &step);
bool evaluateQuantiser(const Step &step);
bool evaluateLayer(const Step &step);
bool evaluateMovement(const Step &step);

} // namespace weir::model
