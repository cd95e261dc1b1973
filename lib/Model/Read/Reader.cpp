#include "NodeReader.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::model {
namespace {

/// Earlier ones broadcast by other rules.
constexpr int64_t firstOpset = 7;

class Reader {
public:
  Reader(const ModelProto &proto, const std::filesystem::path &file)
      : proto(proto), graph{file, proto.opset} {}

  Graph read() && {
    if (graph.opset < firstOpset)
      fail(error("unsupported-operator", {},
                 fmt::format("{} has opset {}, and weir reads {} and later", graph.file.string(),
                             graph.opset, firstOpset))
               .help("export it with a later one, or use onnx.version_converter"));
    for (const ValueInfoProto &input : proto.inputs)
      declared[input.name] = &input;
    for (const size_t index : neededNodes())
      add(proto.nodes[index]);
    for (const ValueInfoProto &output : proto.outputs)
      graph.outputs.push_back(valueNamed(output.name, graph.file.string() + ": the graph"));
    for (const ValueInfoProto &input : proto.inputs)
      if (declared[input.name] == &input && !proto.initializers.contains(input.name) &&
          named.contains(input.name))
        graph.inputs.push_back(named[input.name]);
    removeUnused();
    return std::move(graph);
  }

private:
  std::string describe(std::string_view kind, std::string_view name) const {
    return fmt::format("{}: {} {}", graph.file.string(), kind, model::quoted(name));
  }

  /// Those that an output depends on, in the file's order as far as that is topological.
  std::vector<size_t> neededNodes() {
    std::map<std::string_view, size_t> producers;
    for (const auto &[index, node] : llvm::enumerate(proto.nodes))
      for (const std::string_view name : node.outputs)
        if (!name.empty() && (!producers.emplace(name, index).second || declared.contains(name) ||
                              proto.initializers.contains(name)))
          refuseInvalid(describe("tensor", name), "is defined twice");

    // For each node, those that wait for it, and how many it waits for.
    std::map<size_t, std::vector<size_t>> users;
    std::map<size_t, size_t> waits;
    std::vector<size_t> pending;
    const auto need = [&](std::string_view name, std::optional<size_t> user) {
      const auto producer = producers.find(name);
      if (producer == producers.end())
        return;
      needed.insert(name);
      if (waits.emplace(producer->second, 0).second)
        pending.push_back(producer->second);
      if (user) {
        users[producer->second].push_back(*user);
        ++waits[*user];
      }
    };
    for (const ValueInfoProto &output : proto.outputs)
      need(output.name, {});
    for (size_t next = 0; next < pending.size(); ++next)
      for (const std::string_view name : proto.nodes[pending[next]].inputs)
        need(name, pending[next]);

    std::set<size_t> ready;
    for (const auto &[index, count] : waits)
      if (count == 0)
        ready.insert(index);
    std::vector<size_t> order;
    while (!ready.empty()) {
      order.push_back(ready.extract(ready.begin()).value());
      for (const size_t user : users[order.back()])
        if (--waits[user] == 0)
          ready.insert(user);
    }
    for (const auto &[index, count] : waits)
      if (count != 0)
        refuseInvalid(describe("tensor", proto.nodes[index].outputs.front()),
                      "depends on a cycle of nodes");
    return order;
  }

  ValueId define(std::string_view name) {
    Value &value = graph.values.emplace_back();
    value.name = name;
    if (const auto type = proto.dataTypes.find(name); type != proto.dataTypes.end())
      value.dataType = type->second;
    return named[name] = graph.values.size() - 1;
  }

  void assign(ValueId id, Tensor tensor, bool isConstant) {
    // Folding makes a few copies of a weight, and the evaluator keeps every tensor of a frame.
    if ((elements += elementsOf(tensor.shape)) > 4 * mostElements)
      refuseLarge(graph.file.string() + ": the graph", 4 * mostElements, "elements in all");
    static_cast<Tensor &>(graph.values[id]) = std::move(tensor);
    graph.values[id].isConstant = isConstant;
  }

  Tensor inputOf(const ValueInfoProto &input) const {
    const std::string subject = describe("input", input.name);
    Tensor tensor{elementTypeOf(input.type, subject)};
    const auto refuse = [&](const std::string &problem) {
      fail(error("dynamic-shape", {}, subject + problem)
               .help("export the model with fixed sizes; only the batch, which comes first, may be "
                     "open"));
    };
    if (!input.shape)
      refuse(" has no shape");
    for (const auto &[axis, dimension] : llvm::enumerate(*input.shape)) {
      if (dimension.size <= 0 && axis != 0)
        refuse(fmt::format(" leaves the size of axis {} open{}", axis,
                           dimension.name.empty() ? "" : ", as " + model::quoted(dimension.name)));
      tensor.shape.push_back(std::max<int64_t>(dimension.size, 1));
    }
    checkShape(tensor.shape, subject);
    return tensor;
  }

  ValueId valueNamed(std::string_view name, const std::string &user) {
    if (const auto found = named.find(name); found != named.end() && !name.empty())
      return found->second;
    const auto initializer = proto.initializers.find(name);
    const bool isConstant = initializer != proto.initializers.end();
    if (name.empty() || (!isConstant && !declared.contains(name)))
      refuseInvalid(user, fmt::format("uses {}, which nothing defines", model::quoted(name)));
    const ValueId id = define(name);
    assign(id,
           isConstant ? decodeTensor(initializer->second, graph, describe("tensor", name))
                      : inputOf(*declared[name]),
           isConstant);
    return id;
  }

  void add(const NodeProto &source) {
    Node node{std::string(source.op), std::string(source.name)};
    for (const std::string_view name : source.outputs)
      node.outputs.push_back(define(name));
    const std::string subject = graph.describe(node);
    std::vector<std::optional<ValueId>> given;
    for (const std::string_view name : source.inputs)
      given.push_back(name.empty() ? std::nullopt : std::optional(valueNamed(name, subject)));

    NodeReader reader(graph, source, std::move(given), node);
    for (size_t index = reader.results.size(); index < source.outputs.size(); ++index)
      if (needed.contains(source.outputs[index]))
        fail(error("unsupported-operator", {},
                   fmt::format("{} has its optional output {} in use", subject,
                               model::quoted(source.outputs[index])))
                 .help("export the model without that output"));
    while (node.outputs.size() < reader.results.size())
      node.outputs.push_back(define(""));
    node.outputs.resize(reader.results.size());

    const bool folds = !reader.isQuantiser() && llvm::all_of(node.inputs, [&](ValueId input) {
      return graph.values[input].isConstant;
    });
    // Folding happens in every command, and evaluating only in `verify`.
    int64_t &spent = folds ? foldingSteps : graph.operations;
    const int64_t limit = folds ? 4 * mostElements : mostOperations;
    if ((spent += reader.effort * elementsOf(reader.results[0].shape)) > limit)
      refuseLarge(subject + ", with those before it,", limit,
                  folds ? "operations on constants" : "operations a frame");
    for (const auto [output, result] : llvm::zip(node.outputs, reader.results)) {
      if (!folds && elementsOf(result.shape) == 0)
        refuseInvalid(subject, "gives an empty tensor");
      assign(output, std::move(result), folds);
    }
    if (!folds)
      return graph.nodes.push_back(std::move(node));
    if (reader.hasData)
      return;
    std::vector<const Tensor *> inputs;
    for (const ValueId input : node.inputs)
      inputs.push_back(&graph.values[input]);
    for (auto [output, result] : llvm::zip(node.outputs, evaluate(graph, node, inputs)))
      graph.values[output].data = std::move(result.data);
  }

  /// Folding leaves behind constants, and nodes of which only the shape was needed.
  void removeUnused() {
    std::set<ValueId> used(graph.outputs.begin(), graph.outputs.end());
    const auto isUsed = [&](ValueId id) { return used.contains(id); };
    std::vector<Node> nodes;
    for (Node &node : llvm::reverse(graph.nodes))
      if (llvm::any_of(node.outputs, isUsed)) {
        used.insert(node.inputs.begin(), node.inputs.end());
        used.insert(node.outputs.begin(), node.outputs.end());
        nodes.push_back(std::move(node));
      }
    graph.nodes.assign(std::move_iterator(nodes.rbegin()), std::move_iterator(nodes.rend()));
    llvm::erase_if(graph.inputs, std::not_fn(isUsed));

    std::vector<Value> values;
    std::map<ValueId, ValueId> moved;
    for (const ValueId id : used) {
      moved[id] = values.size();
      values.push_back(std::move(graph.values[id]));
    }
    graph.values = std::move(values);
    for (ValueId &id : llvm::concat<ValueId>(graph.inputs, graph.outputs))
      id = moved[id];
    for (auto [index, node] : llvm::enumerate(graph.nodes)) {
      for (ValueId &id : llvm::concat<ValueId>(node.inputs, node.outputs))
        id = moved[id];
      for (const ValueId output : node.outputs)
        graph.values[output].producer = index;
    }
  }

  const ModelProto &proto;
  Graph graph;
  std::map<std::string_view, const ValueInfoProto *> declared;
  std::map<std::string_view, ValueId> named;
  /// The outputs of nodes that something uses.
  std::set<std::string_view> needed;
  int64_t elements = 0, foldingSteps = 0;
};

} // namespace

Graph readModel(const std::filesystem::path &file) {
  std::error_code unknown;
  if (const uint64_t size = std::filesystem::file_size(file, unknown);
      !unknown && size > mostFileBytes)
    refuseLarge(file.string(), mostFileBytes, "bytes");
  const std::string contents = readFile(file);
  return Reader(decodeModel(contents, file), file).read();
}

} // namespace weir::model
