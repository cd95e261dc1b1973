#include "Step.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::model {
namespace {

std::vector<Tensor> evaluateStep(const Graph &graph, const Node &node,
                                 const std::vector<const Tensor *> &inputs, bool isExact,
                                 bool decidesExactly) {
  std::vector<Tensor> outputs;
  bool isEmpty = true;
  for (const ValueId id : node.outputs) {
    const Value &value = graph.values[id];
    outputs.push_back({value.type, value.shape, std::vector<double>(elementsOf(value.shape))});
    isEmpty &= outputs.back().data.empty();
  }
  const Step step{node, inputs, outputs, isExact, decidesExactly};
  if (!isEmpty && !evaluateElementwise(step) && !evaluateQuantiser(step) && !evaluateLayer(step) &&
      !evaluateMovement(step))
    bug({}, graph.describe(node) + " was read, but cannot be evaluated");
  return outputs;
}

Positions multiples(int64_t count, int64_t stride) {
  Positions table(count);
  for (int64_t index = 0; index < count; ++index)
    table[index] = index * stride;
  return table;
}

} // namespace

double convert(double number, ElementType type) {
  if (type.isFloat && type.bits == 16) {
    llvm::APFloat half(number);
    bool isInexact = false;
    half.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven, &isInexact);
    return half.convertToDouble();
  }
  if (type.isFloat)
    return type.bits == 32 ? static_cast<float>(number) : number;
  if (type.bits == 1)
    return number != 0;
  if (!std::isfinite(number))
    return 0;
  const double whole = std::trunc(number), range = std::ldexp(1, static_cast<int>(type.bits));
  if (type.bits == 64)
    return whole;
  return whole - range * std::floor(whole / range + (type.isSigned ? 0.5 : 0));
}

Positions combine(const std::vector<Positions> &tables) {
  Positions sums{0};
  for (const Positions &table : tables) {
    if (table == Positions{0})
      continue;
    Positions next(sums.size() * table.size());
    int64_t *sum = next.data();
    for (const int64_t start : sums)
      for (const int64_t offset : table)
        *sum++ = start < 0 || offset < 0 ? -1 : start + offset;
    sums = std::move(next);
  }
  return sums;
}

Positions stridesOf(const Shape &shape) {
  Positions strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Positions broadcastPositions(const Shape &shape, const Shape &result) {
  Shape padded = shape;
  padded.insert(padded.begin(), result.size() - shape.size(), 1);
  std::vector<Positions> tables;
  for (const auto [count, size, stride] : llvm::zip(result, padded, stridesOf(padded)))
    tables.push_back(multiples(count, size == 1 ? 0 : stride));
  return combine(tables);
}

Positions transposedPositions(const Shape &shape, const std::vector<int64_t> &order) {
  const Positions strides = stridesOf(shape);
  std::vector<Positions> tables;
  for (const int64_t axis : order)
    tables.push_back(multiples(shape[axis], strides[axis]));
  return combine(tables);
}

double Step::rounded(double number) const {
  return isExact && output().type.isFloat ? number : convert(number, output().type);
}

int Step::compare(double left, double right) const {
  constexpr double error = 0x1p-40;
  const bool isNear = decidesExactly && std::isfinite(right) &&
                      std::abs(left - right) <= error * std::max(1.0, std::abs(right));
  return isNear || left == right ? 0 : left > right ? 1 : -1;
}

Positions Step::channels(size_t axis) const {
  Shape shape(input(0).shape.size(), 1);
  if (!shape.empty())
    shape[axis] = input(0).shape[axis];
  return broadcastPositions(shape, input(0).shape);
}

std::vector<Tensor> evaluate(const Graph &graph, const Node &node,
                             const std::vector<const Tensor *> &inputs) {
  return evaluateStep(graph, node, inputs, false, false);
}

bool isDiscontinuous(const Node &node) {
  return llvm::is_contained({"Quant", "BipolarQuant", "Trunc", "MultiThreshold", "QuantizeLinear",
                             "Floor", "Ceil", "Round", "Sign", "Cast", "ArgMax", "ArgMin", "TopK",
                             "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"},
                            node.op);
}

Evaluator::Evaluator(const Graph &graph, Arithmetic arithmetic)
    : graph(graph), arithmetic(arithmetic) {
  for (const Node &node : graph.nodes)
    if (const auto inputs = inputsOf(node, {}))
      for (auto [id, result] :
           llvm::zip(node.outputs,
                     evaluateStep(graph, node, *inputs, arithmetic == Arithmetic::Exact, false)))
        constants[id] = std::move(result);
}

std::optional<std::vector<const Tensor *>> Evaluator::inputsOf(const Node &node,
                                                               const Tensors &known) const {
  std::vector<const Tensor *> inputs;
  for (const ValueId id : node.inputs) {
    if (graph.values[id].isConstant)
      inputs.push_back(&graph.values[id]);
    else if (constants.contains(id) || known.contains(id))
      inputs.push_back(&(known.contains(id) ? known : constants).at(id));
    else
      return std::nullopt;
  }
  return inputs;
}

Tensors Evaluator::run(Tensors known, std::optional<ValueId> goal) const {
  const bool isExact = arithmetic == Arithmetic::Exact;
  for (const Node &node : graph.nodes) {
    if (goal && known.contains(*goal))
      break;
    if (llvm::all_of(node.outputs,
                     [&](ValueId id) { return known.contains(id) || constants.contains(id); }))
      continue;
    if (const auto inputs = inputsOf(node, known))
      for (auto [id, result] :
           llvm::zip(node.outputs, evaluateStep(graph, node, *inputs, isExact, isExact)))
        known.try_emplace(id, std::move(result));
  }
  return known;
}

} // namespace weir::model
