// Writes a network as one call of <weir/components/network.h> for each layer.

#include "Emit/Hls/Text.h"
#include "Tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::model {
namespace {

using Kind = Layer::Kind;
using Words = std::vector<std::string>;

/// By `Layer::Kind`: the function, and the stem of the name of its result.
constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"receive", "x"},          {"dense", "dense"},        {"pointwise", "conv"},
    {"conv", "conv"},          {"maxPool", "pool"},       {"sumPool", "pool"},
    {"globalMaxPool", "pool"}, {"globalSumPool", "pool"}, {"activate", "act"},
    {"merge", "sum"},          {"merge", "product"},      {"concat", "joined"},
    {"reshape", "shaped"},     {"transpose", "turned"},   {"selectChannels", "chosen"},
    {"upsample", "larger"},    {"argmax", "best"},        {"softmax", "shares"}};

/// What the kernel's text refers to, apart from `spellings`.
constexpr std::string_view usedNames =
    "weir hls std main frames tables ap_axiu send duplicate Window Slide Ties symmetric bipolar "
    "thresholded requantized scaled tabulated negated chained plainSum weightedSum plainProduct";

constexpr size_t longestName = 64;

std::string spell(const Slide &slide) {
  Integers arguments{slide.size, slide.stride, slide.before, slide.after, slide.dilation};
  const Integers defaults{0, 1, 0, slide.before, 1};
  while (arguments.size() > 1 && arguments.back() == defaults[arguments.size() - 1])
    arguments.pop_back();
  return fmt::format("Slide<{}>", fmt::join(arguments, ", "));
}

std::string spellWindow(const Layer &layer) {
  if (layer.fill != 0)
    return fmt::format("Window<{}, {}, {}>", spell(layer.down), spell(layer.across), layer.fill);
  return layer.down == layer.across
             ? fmt::format("Window<{}>", spell(layer.down))
             : fmt::format("Window<{}, {}>", spell(layer.down), spell(layer.across));
}

class KernelWriter {
public:
  KernelWriter(const Graph &source, Network &layers)
      : graph(source), network(layers), readers(layers.countReaders()), streams(readers.size()) {
    names.reserveAllIn(usedNames);
    for (const auto &spelling : spellings)
      names.reserveAllIn(spelling.first);
  }

  Imported run(const std::string &top) {
    result.top = top.empty() ? nameFor(graph.file.stem().string(), "model") : top;
    names.reserveAllIn(result.top);
    Words parameters;
    code.comment(fmt::format("{} as integer layers. --fit chooses their lanes.",
                             model::quoted(graph.file.filename().string())));
    code.line("#include \"tables/tables.h\"");
    code.blankLine();
    code.line("#include <weir/components/network.h>");
    code.blankLine();
    for (auto *ports : {&network.inputs, &network.outputs})
      for (StreamPort &port : *ports) {
        port.name = nameFor(graph.values[port.port].name, ports == &network.inputs ? "in" : "out");
        parameters.push_back(
            fmt::format("hls::stream<ap_axiu<{}, 0, 0, 0>> &{}", port.beatBits, port.name));
      }
    code.open(fmt::format("void {}({}, unsigned frames)", result.top, fmt::join(parameters, ", ")));
    for (const StreamPort &port : llvm::concat<StreamPort>(network.inputs, network.outputs))
      code.pragma("HLS interface axis port=" + port.name);
    code.pragma("HLS interface s_axilite port=frames");
    code.pragma("HLS interface s_axilite port=return");
    code.pragma("HLS dataflow");
    code.comment("Each task counts the frames of a call, in as many bits as this leaves.");
    code.line("assert(frames <= 65535);");
    code.line("using namespace weir;");
    for (size_t index = 0; index < readers.size(); ++index)
      if (readers[index] != 0)
        writeLayer(index);
    code.blankLine();
    for (const auto [port, layer] : llvm::zip(network.outputs, network.results))
      code.line(fmt::format("send<{}>({}, {});", port.slotBits, takeStream(layer), port.name));
    code.close();

    result.files[result.top + ".cpp"] = std::move(code.text);
    result.files["tables/tables.h"] =
        fmt::format("#pragma once\n\n#include <weir/components/npy.h>\n\n"
                    "#pragma clang diagnostic ignored \"-Wc23-extensions\"\n{}",
                    tables.header);
    result.inputs = std::move(network.inputs);
    result.outputs = std::move(network.outputs);
    return std::move(result);
  }

private:
  /// `prefix` goes before a name that starts with no letter.
  std::string nameFor(llvm::StringRef wanted, std::string_view prefix) {
    wanted = wanted.drop_until(llvm::isAlnum).take_front(longestName);
    return names.take(!wanted.empty() && llvm::isAlpha(wanted.front())
                          ? wanted.str()
                          : fmt::format("{}_{}", prefix, wanted.str()));
  }

  /// Each reader but the last splits off a copy.
  std::string takeStream(size_t layer) {
    if (--readers[layer] == 0)
      return streams[layer];
    const std::string copies =
        names.take(streams[layer].substr(0, streams[layer].find('_')) + "_copies");
    code.line(fmt::format("auto {} = duplicate({});", copies, streams[layer]));
    streams[layer] = copies + ".second";
    return copies + ".first";
  }

  std::string tableName(const std::string &layer, std::string_view role) {
    const std::string name = names.take(fmt::format("{}_{}", layer, role));
    names.reserveAllIn(name + "_file");
    return name;
  }

  std::string spellActivation(const std::string &layer, const Activation &activation) {
    Words parts;
    const auto list = [&](std::string_view role, const Table &table) {
      return tables.addList(tableName(layer, role), table.data);
    };
    const auto matrix = [&](std::string_view role, const Table &table, int64_t first) {
      return tables.addMatrix(tableName(layer, role), table) +
             (first == 0 ? "" : fmt::format(", {}", first));
    };
    if (!activation.negations.data.empty())
      parts.push_back(fmt::format("negated({})", list("signs", activation.negations)));
    if (!activation.thresholds.data.empty())
      parts.push_back(fmt::format(
          "thresholded({})", matrix("thresholds", activation.thresholds, activation.codes.low)));
    if (!activation.factors.data.empty()) {
      constexpr std::array ties{"", ", Ties::Even", ", Ties::Odd"};
      const std::string factors = list("factors", activation.factors);
      parts.push_back(fmt::format("{}({}, {})",
                                  activation.clamps
                                      ? fmt::format("requantized<{}, {}, {}{}>", activation.shift,
                                                    activation.codes.low, activation.codes.high,
                                                    ties.at(static_cast<size_t>(activation.ties)))
                                      : "scaled",
                                  factors, list("biases", activation.biases)));
    }
    if (!activation.entries.data.empty())
      parts.push_back(
          fmt::format("tabulated({})", matrix("entries", activation.entries, activation.first)));
    std::string text = parts.front();
    for (const std::string &part : llvm::drop_begin(parts))
      text = fmt::format("chained({}, {})", text, part);
    return text;
  }

  std::string spellWeights(const std::string &name, const Layer &layer) {
    std::string table =
        tables.addMatrix(tableName(name, "weights"), layer.weights,
                         layer.isBipolar && !layer.hasBitWeights ? Range{-1, 1} : Range{});
    const Range range = Range::of(layer.weights.data);
    if (layer.isBipolar)
      return fmt::format("bipolar({})", table);
    return range.isSigned() && range.low != range.widened().low
               ? fmt::format("symmetric({})", table)
               : table;
  }

  /// Adds what is particular to the layer's kind.
  void addArguments(size_t index, const std::string &name, Words &types, Words &values) {
    const Layer &layer = network.layers[index];
    const Frame &frame = layer.frame;
    const std::string extents =
        fmt::format("{}, {}, {}", frame.height, frame.width, frame.channels);
    if (llvm::is_contained({Kind::Conv, Kind::MaxPool, Kind::SumPool}, layer.kind))
      types.push_back(spellWindow(layer));
    if (layer.isMatrix())
      values.push_back(spellWeights(name, layer));
    switch (layer.kind) {
    case Kind::Receive:
      types = {typeFor(layer.type), std::to_string(network.inputs[index].slotBits), extents};
      values = {network.inputs[index].name, "frames"};
      break;
    case Kind::Add:
      values.push_back(
          layer.weights.data == Integers{1, 1}
              ? "plainSum()"
              : fmt::format("weightedSum({})",
                            tables.addMatrix(tableName(name, "terms"), layer.weights)));
      break;
    case Kind::Multiply:
      values.emplace_back("plainProduct()");
      break;
    case Kind::Activate:
    case Kind::Concat:
      types.push_back(typeFor(layer.type));
      break;
    case Kind::Reshape:
      types.push_back(extents);
      break;
    case Kind::SelectChannels:
      values.push_back(tables.addList(tableName(name, "sources"), layer.weights.data));
      break;
    case Kind::Softmax:
      values.push_back(tables.addList(tableName(name, "coarse"), layer.weights.row(0)));
      values.push_back(tables.addList(tableName(name, "fine"), layer.weights.row(1)));
      break;
    default:
      break;
    }
  }

  void writeLayer(size_t index) {
    const Layer &layer = network.layers[index];
    const auto [function, stem] = spellings[static_cast<size_t>(layer.kind)];
    const std::string name = names.take(fmt::format("{}{}", stem, ++counts[stem]));
    code.blankLine();
    code.comment(fmt::format("{}: {} x {} x {}", model::quoted(layer.origin), layer.frame.height,
                             layer.frame.width, layer.frame.channels));
    Words types;
    Words values;
    for (const size_t input : layer.inputs)
      values.push_back(takeStream(input));
    addArguments(index, name, types, values);
    for (const int64_t argument : layer.arguments)
      types.push_back(std::to_string(argument));
    if (!layer.sums.empty()) {
      types.push_back(typeFor(Range::of(layer.sums)));
      if (types.back() != typeFor(layer.type))
        types.push_back(typeFor(layer.type));
    }
    if (layer.activation)
      values.push_back(spellActivation(name, *layer.activation));
    code.line(fmt::format("auto {} = {}{}({});", name, function,
                          types.empty() ? "" : fmt::format("<{}>", fmt::join(types, ", ")),
                          fmt::join(values, ", ")));
    streams[index] = name;
  }

  const Graph &graph;
  Network &network;
  /// How many have yet to read each layer, and the expression for its stream.
  std::vector<unsigned> readers;
  Words streams;
  std::map<std::string_view, unsigned> counts;
  Imported result;
  hls::Names names;
  hls::Writer code;
  TableWriter tables{result.files};
};

} // namespace

Imported writeKernel(const Graph &graph, Network network, const std::string &top) {
  return KernelWriter(graph, network).run(top);
}

} // namespace weir::model
