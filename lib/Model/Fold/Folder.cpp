#include "Folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::model::fold {
namespace {

bool isOneOf(const Node &node, std::initializer_list<std::string_view> operators) {
  return llvm::is_contained(operators, node.op);
}

/// Runs `action`, and says of a refusal what it concerns.
void blame(const std::string &subject, llvm::function_ref<void()> action) {
  try {
    action();
  } catch (Refusal &refusal) {
    refusal.diagnostic.message = subject + " " + refusal.diagnostic.message;
    fail(std::move(refusal.diagnostic));
  }
}

} // namespace

Folder::Folder(const Graph &source, Diagnostics &sink)
    : graph(source), diagnostics(sink), readers(source.values.size()) {
  for (const Node &node : graph.nodes)
    for (const ValueId input : node.inputs)
      readers[input].push_back(&node);
  for (const ValueId output : graph.outputs)
    readers[output].push_back(nullptr);
}

const Tensor *Folder::constantOf(ValueId value) const {
  if (graph.values[value].isConstant)
    return &graph.values[value];
  const auto found = constants.find(value);
  return found == constants.end() ? nullptr : &found->second;
}

const Tensor &Folder::constant(const Node &node, size_t input) const {
  const Tensor *tensor = constantOf(node.inputs[input]);
  if (tensor == nullptr)
    refuseOperator(fmt::format("takes {}, which is not constant",
                               model::quoted(graph.values[node.inputs[input]].name)),
                   "export weights, scales and other parameters as initializers");
  return *tensor;
}

Signal Folder::signalOf(const Node &node, size_t input) const {
  const auto found = signals.find(node.inputs[input]);
  if (found == signals.end())
    refuseOperator(fmt::format("takes the constant {} where weir needs data",
                               model::quoted(graph.values[node.inputs[input]].name)),
                   "fold the constant into the model before exporting it");
  return found->second;
}

const Shape &Folder::shapeOf(const Node &node, size_t output) const {
  return graph.values[node.outputs[output]].shape;
}

const Node *Folder::soleReaderOf(ValueId value) const {
  return readers[value].size() == 1 ? readers[value].front() : nullptr;
}

void Folder::foldNode(const Node &node) {
  const auto give = [&](Signal result) { signals[node.outputs.front()] = std::move(result); };
  if (std::optional<Signal> cropped = foldCrop(node))
    return give(std::move(*cropped));
  for (const auto [index, output] : llvm::enumerate(node.outputs)) {
    const std::optional<Integers> sources = sourcesOf(graph, node, index);
    if (!sources)
      break;
    if (const Tensor *tensor = constantOf(node.inputs.front()))
      constants[output] = {tensor->type, shapeOf(node, index), pick(tensor->data, *sources)};
    else
      gather(signals[output] = signalOf(node, 0), *sources, shapeOf(node, index));
    if (index + 1 == node.outputs.size())
      return;
  }
  if (foldElementwise(node))
    return;
  if (isOneOf(node, {"MatMul", "Gemm"}))
    return give(foldMatMul(node));
  if (node.op == "Conv")
    return give(foldConv(node));
  if (isOneOf(node, {"Add", "Sub", "Sum", "Mul"}))
    return give(foldMerge(node));
  if (isOneOf(node, {"MaxPool", "AveragePool"}))
    return give(foldPool(node));
  if (isOneOf(node, {"GlobalAveragePool", "GlobalMaxPool", "ReduceMean", "ReduceSum", "ReduceMax"}))
    return give(foldReduction(node));
  if (node.op == "Pad")
    return give(foldPad(node));
  if (node.op == "Resize")
    return give(foldResize(node));
  if (node.op == "Concat")
    return give(foldConcat(node));
  if (isOneOf(node, {"ArgMax", "ArgMin", "TopK"}))
    return foldArgmax(node);
  if (isOneOf(node, {"Softmax", "LogSoftmax"}))
    return give(foldSoftmax(node));
  refuseOperator("has no layer in weir, for these inputs",
                 "end the model before this node, and run the rest on the host");
}

Network Folder::run() {
  const std::string file = graph.file.string();
  const auto describe = [&](std::string_view kind, ValueId port) {
    return fmt::format("{}: {} {}", file, kind, model::quoted(graph.values[port].name));
  };
  std::vector<bool> runsOnHost(graph.nodes.size());
  for (const ValueId input : graph.inputs) {
    blame(describe("input", input), [&] { receive(input); });
    for (ValueId value = input; value != network.inputs.back().carried;) {
      const Node *node = soleReaderOf(value);
      runsOnHost[node - graph.nodes.data()] = true;
      value = node->outputs.front();
    }
  }
  for (const auto [node, isDone] : llvm::zip(graph.nodes, runsOnHost)) {
    if (isDone)
      continue;
    origin = node.name.empty() ? graph.values[node.outputs.front()].name : node.name;
    blame(graph.describe(node), [&] {
      passTolerance(node);
      foldNode(node);
    });
    // Only what a later node or an output reads is kept.
    for (const ValueId input : node.inputs) {
      if (readers[input].back() == &node) {
        constants.erase(input);
        signals.erase(input);
      }
    }
  }
  for (const ValueId output : graph.outputs) {
    origin = graph.values[output].name;
    blame(describe("output", output), [&] { send(output); });
  }
  const std::vector<unsigned> counts = network.countReaders();
  for (const auto [input, count] : llvm::zip(graph.inputs, counts))
    if (count == 0)
      blame(describe("input", input),
            [] { refuseOperator("reaches no output", "remove it from the model"); });
  return std::move(network);
}

Network foldGraph(const Graph &graph, Diagnostics &diagnostics) {
  return Folder(graph, diagnostics).run();
}

} // namespace weir::model::fold
