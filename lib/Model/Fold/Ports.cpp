// What the codes on the kernel's streams stand for.

#include "Folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>

namespace weir::model::fold {
namespace {

/// As in hls4ml.
constexpr std::string_view defaultInputType = "FIXED<16,6>";
constexpr unsigned widestInput = 32;

Range integersOf(unsigned bits, bool isSigned) {
  const int64_t count = int64_t{1} << bits;
  return isSigned ? Range{-count / 2, (count / 2) - 1} : Range{0, count - 1};
}

/// One of QONNX's names, unless it is that of a float.
std::optional<Quantizer> parseType(llvm::StringRef name) {
  if (name == "BIPOLAR")
    return Quantizer{{.data = {2}}, {.data = {0.5}}, {0, 1}};
  if (name == "BINARY" || name == "TERNARY")
    return Quantizer{.codes = {name == "BINARY" ? 0 : -1, 1}};
  const bool isSigned = !name.consume_front("U");
  const bool isFixed = name.consume_front("FIXED<");
  unsigned bits = 0;
  if ((!isFixed && !name.consume_front("INT")) || name.consumeInteger(10, bits))
    return std::nullopt;
  int wholeBits = static_cast<int>(bits);
  if (bits < 1 || bits > widestInput ||
      (isFixed && (name.ltrim(", ").rtrim('>').getAsInteger(10, wholeBits) || wholeBits < -64 ||
                   wholeBits > 64)))
    refuseSize("has a type that weir cannot take", "give one of 1 to 32 bits with --input-type");
  return Quantizer{.scale = {.data = {std::ldexp(1, wholeBits - static_cast<int>(bits))}},
                   .codes = integersOf(bits, isSigned)};
}

} // namespace

/// Moves `carried` from an input to the result of its quantiser, if only a chain of simple nodes
/// lies between them.
std::optional<Quantizer> Folder::findInputQuantizer(ValueId &carried) {
  constexpr std::string_view simple[] = {"Add",
                                         "Sub",
                                         "Mul",
                                         "Div",
                                         "Relu",
                                         "Clip",
                                         "Neg",
                                         "Tanh",
                                         "Transpose",
                                         "Reshape",
                                         "Identity",
                                         "Cast",
                                         "BatchNormalization"};
  const auto next = [&](ValueId value) {
    const Node *node = soleReaderOf(value);
    return node != nullptr && llvm::all_of(node->inputs,
                                           [&](ValueId input) {
                                             return input == value ||
                                                    graph.values[input].isConstant;
                                           })
               ? node
               : nullptr;
  };
  const Node *node = next(carried);
  while (node != nullptr && llvm::is_contained(simple, node->op))
    node = next(node->outputs.front());
  if (node == nullptr || graph.values[node->inputs.front()].isConstant ||
      !llvm::is_contained({"Quant", "BipolarQuant", "QuantizeLinear", "MultiThreshold"}, node->op))
    return std::nullopt;
  Quantizer quantizer = quantizerOf(*node);
  if (llvm::is_contained(quantizer.scale.data, 0))
    return std::nullopt;
  carried = node->outputs.front();
  if (node->op != "QuantizeLinear")
    return quantizer;
  if (node = next(carried); node != nullptr && node->op == "Clip") {
    for (int64_t *code : {&quantizer.codes.low, &quantizer.codes.high})
      *code = toInteger(
          std::min(std::max(static_cast<double>(*code), node->number("min")), node->number("max")));
    node = next(carried = node->outputs.front());
  }
  if (node == nullptr || node->op != "DequantizeLinear" || node->inputs.front() != carried)
    return Quantizer{.codes = quantizer.codes};
  carried = node->outputs.front();
  const Quantizer worth = quantizerOf(*node);
  return Quantizer{worth.scale, worth.zero, quantizer.codes};
}

void Folder::receive(ValueId input) {
  const Value &value = graph.values[input];
  ValueId carried = input;
  std::optional<Quantizer> quantizer = parseType(value.dataType);
  if (!quantizer && !value.type.isFloat)
    quantizer = {.codes = integersOf(std::min(value.type.bits, widestInput), value.type.isSigned)};
  if (!quantizer)
    quantizer = findInputQuantizer(carried);
  if (!quantizer) {
    quantizer = parseType(defaultInputType);
    diagnostics.report(
        remark("input-type-assumed", {},
               fmt::format("{}: input {} has no quantiser, so it travels as {}",
                           graph.file.string(), model::quoted(value.name), defaultInputType))
            .help("choose another type with --input-type"));
  }

  // An image goes with its channels innermost, unless the model starts by putting them first.
  Signal signal{.shape = graph.values[carried].shape};
  const Shape &shape = signal.shape;
  const Node *first = soleReaderOf(carried);
  const bool isImage = (shape.size() == 3 || shape.size() == 4) && shape[0] == 1 &&
                       llvm::any_of(graph.nodes, [](const Node &node) {
                         return node.op == "Conv" || node.op.ends_with("Pool") ||
                                node.op == "Resize" || node.op.ends_with("ToSpace");
                       });
  const bool hasChannelsFirst = isImage && (first == nullptr || first->op != "Transpose");
  const Integers order = withAxisLast(shape, hasChannelsFirst ? 1 : shape.size());
  const Frame frame = hasChannelsFirst ? frameOf(shape)
                      : isImage
                          ? Frame{shape.size() == 4 ? shape[1] : 1, shape.end()[-2], shape.back()}
                          : Frame{1, 1, elementsOf(shape)};
  origin = value.name;
  signal.layer = add({.frame = frame, .ranges = std::vector(frame.channels, quantizer->codes)});
  signal.places = invert(order);
  signal.function.append({Step::Kind::Affine, Pattern(1), negated(bind(signal, quantizer->zero))});
  signal.function.append({Step::Kind::Affine, bind(signal, quantizer->scale)});
  network.inputs.push_back({.port = input,
                            .carried = carried,
                            .layout = findAxes(order).value_or(Axes{}),
                            .scale = signal.function.steps.front().a.values,
                            .offset = signal.function.steps.front().b.values});
  signals[carried] = std::move(signal);
}

void Folder::send(ValueId output) {
  if (!signals.contains(output))
    refuseOperator("depends on no input", "remove it from the model");
  Signal signal = signals.at(output);
  approximation = tolerances.contains(output) ? tolerances[output] : 0;
  linearize(signal, Precision::Final);
  if (!findAxes(invert(signal.places)))
    arrange(signal, withAxisLast(signal.shape, signal.shape.size()), layerOf(signal).frame);
  signal.function.append(Step::affine(1, 0));
  // Codes that can be compared as they are, where that takes only whole biases.
  const Step &worth = signal.function.steps.front();
  const auto isWhole = [&](double offset) {
    const double steps = (offset - worth.b[0]) / worth.a[0];
    return std::abs(steps - std::round(steps)) < 0x1p-40 && std::abs(steps) < 0x1p20;
  };
  if (worth.a.isUniform() && !worth.b.isUniform() && llvm::all_of(worth.b.values, isWhole))
    align(signal, Precision::Final);
  network.results.push_back(signal.layer);
  network.outputs.push_back({.port = output,
                             .carried = output,
                             .layout = findAxes(invert(signal.places)).value_or(Axes{}),
                             .scale = signal.function.steps.front().a.values,
                             .offset = signal.function.steps.front().b.values,
                             .tolerance = approximation});
}

} // namespace weir::model::fold
