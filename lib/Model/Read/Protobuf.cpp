#include "Protobuf.h"

#include "weir/Model/Evaluate.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <protozero/pbf_reader.hpp>

#include <bit>

namespace weir::model {
namespace {

namespace fs = std::filesystem;
using Wire = protozero::pbf_wire_type;

/// The fields of a message in turn. One that is not taken is skipped, as protobuf's own parser does
/// with a field that it does not know, or that has another wire type.
class Message {
public:
  explicit Message(std::string_view encoded) : reader(encoded.data(), encoded.size()) {}

  bool next() {
    if (isPending)
      reader.skip();
    return isPending = reader.next();
  }

  bool take(unsigned field, std::string_view &bytes) {
    if (!claim(field, Wire::length_delimited))
      return false;
    const protozero::data_view view = reader.get_view();
    bytes = {view.data(), view.size()};
    return true;
  }

  bool take(unsigned field, int64_t &number) {
    if (!claim(field, Wire::varint))
      return false;
    number = reader.get_int64();
    return true;
  }

  void append(unsigned field, std::vector<std::string_view> &list) {
    if (std::string_view bytes; take(field, bytes))
      list.push_back(bytes);
  }

  /// Numbers may come packed or one by one.
  void append(unsigned field, Wire wire, std::vector<double> &list) {
    const auto add = [&](auto packed) {
      for (const auto number : packed)
        list.push_back(static_cast<double>(number));
    };
    if (claim(field, wire))
      list.push_back(wire == Wire::fixed32   ? reader.get_float()
                     : wire == Wire::fixed64 ? reader.get_double()
                                             : static_cast<double>(reader.get_int64()));
    else if (!claim(field, Wire::length_delimited))
      return;
    else if (wire == Wire::varint)
      add(reader.get_packed_int64());
    else if (wire == Wire::fixed32)
      add(reader.get_packed_float());
    else
      add(reader.get_packed_double());
  }

private:
  bool claim(unsigned field, Wire wire) {
    if (!isPending || reader.tag() != field || reader.wire_type() != wire)
      return false;
    isPending = false;
    return true;
  }

  protozero::pbf_reader reader;
  bool isPending = false;
};

/// The last such field, which is the one that counts.
template <typename Type> Type fieldOf(std::string_view encoded, unsigned field) {
  Type value{};
  for (Message message(encoded); message.next();)
    message.take(field, value);
  return value;
}

std::string_view textOf(std::string_view encoded, unsigned field) {
  return fieldOf<std::string_view>(encoded, field);
}

std::vector<std::string_view> listOf(std::string_view encoded, unsigned field) {
  std::vector<std::string_view> list;
  for (Message message(encoded); message.next();)
    message.append(field, list);
  return list;
}

/// A repeated StringStringEntryProto.
std::map<std::string_view, std::string_view> entriesOf(std::string_view encoded, unsigned field) {
  constexpr unsigned key = 1, value = 2;
  std::map<std::string_view, std::string_view> entries;
  for (const std::string_view entry : listOf(encoded, field))
    entries[textOf(entry, key)] = textOf(entry, value);
  return entries;
}

std::pair<std::string_view, AttributeProto> decodeAttribute(std::string_view encoded) {
  constexpr unsigned name = 1, f = 2, i = 3, s = 4, t = 5, floats = 7, ints = 8, type = 20;
  constexpr int64_t floatType = 1, intType = 2;
  AttributeProto attribute;
  attribute.text = textOf(encoded, s);
  for (Message message(encoded); message.next();) {
    for (const unsigned field : {f, floats})
      message.append(field, Wire::fixed32, attribute.numbers);
    for (const unsigned field : {i, ints})
      message.append(field, Wire::varint, attribute.numbers);
    if (std::string_view tensor; message.take(t, tensor))
      attribute.tensor = tensor;
  }
  // A proto3 writer leaves out a zero.
  if (const auto kind = fieldOf<int64_t>(encoded, type);
      attribute.numbers.empty() && (kind == floatType || kind == intType))
    attribute.numbers = {0};
  return {textOf(encoded, name), std::move(attribute)};
}

NodeProto decodeNode(std::string_view encoded) {
  constexpr unsigned input = 1, output = 2, name = 3, opType = 4, attribute = 5, domain = 7;
  NodeProto node{textOf(encoded, opType), textOf(encoded, domain), textOf(encoded, name),
                 listOf(encoded, input), listOf(encoded, output)};
  for (const std::string_view each : listOf(encoded, attribute))
    node.attributes.insert(decodeAttribute(each));
  return node;
}

ValueInfoProto decodeValueInfo(std::string_view encoded) {
  constexpr unsigned name = 1, type = 2, tensorType = 1, elemType = 1, shape = 2, dim = 1;
  constexpr unsigned dimValue = 1, dimParam = 2;
  const std::string_view tensor = textOf(textOf(encoded, type), tensorType);
  ValueInfoProto info{textOf(encoded, name), fieldOf<int64_t>(tensor, elemType)};
  for (const std::string_view dimensions : listOf(tensor, shape)) {
    info.shape.emplace();
    for (const std::string_view each : listOf(dimensions, dim))
      info.shape->push_back({fieldOf<int64_t>(each, dimValue), textOf(each, dimParam)});
  }
  return info;
}

void decodeGraph(std::string_view encoded, ModelProto &model, const std::string &file) {
  constexpr unsigned node = 1, initializer = 5, input = 11, output = 12, annotation = 14;
  constexpr unsigned tensorName = 8, annotatedName = 1, parameters = 2;
  for (Message message(encoded); message.next();) {
    if (std::string_view each; message.take(node, each)) {
      model.nodes.push_back(decodeNode(each));
    } else if (message.take(initializer, each)) {
      model.initializers[textOf(each, tensorName)] = each;
    } else if (message.take(input, each)) {
      model.inputs.push_back(decodeValueInfo(each));
    } else if (message.take(output, each)) {
      model.outputs.push_back(decodeValueInfo(each));
    } else if (message.take(annotation, each)) {
      if (const std::string_view type = entriesOf(each, parameters)["finn_datatype"]; !type.empty())
        model.dataTypes[textOf(each, annotatedName)] = type;
    }
    if (std::max({model.nodes.size(), model.inputs.size(), model.outputs.size()}) > mostNodes)
      refuseLarge(file + ": the graph", mostNodes, "nodes, inputs or outputs");
  }
}

double numberOf(uint64_t bits, ElementType type, int64_t code) {
  if (code == bfloat16Code)
    return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  if (type.isFloat && type.bits == 16)
    return llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, bits & 0xffff))
        .convertToDouble();
  if (type.isFloat)
    return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                           : std::bit_cast<double>(bits);
  if (type.isSigned)
    return static_cast<double>(llvm::SignExtend64(bits, type.bits));
  return type.bits == 1 ? bits != 0 : static_cast<double>(bits & llvm::maxUIntN(type.bits));
}

/// Elements are little-endian, and those of 2 or 4 bits share a byte.
void unpack(std::string_view bytes, Tensor &tensor, int64_t code, const std::string &subject) {
  const uint64_t bits = code == bfloat16Code ? 16 : tensor.type.bits == 1 ? 8 : tensor.type.bits;
  const uint64_t count = elementsOf(tensor.shape);
  if (bytes.size() != llvm::divideCeil(count * bits, 8))
    refuseInvalid(subject, fmt::format("is {}, but has {} bytes of data", toString(tensor.shape),
                                       bytes.size()));
  tensor.data.resize(count);
  const char *first = bytes.data();
  for (uint64_t index = 0; index < count; ++index) {
    uint64_t word = 0;
    for (uint64_t byte = 0; byte * 8 < bits; ++byte)
      word |= uint64_t{static_cast<uint8_t>(first[index * bits / 8 + byte])} << 8 * byte;
    tensor.data[index] = numberOf(word >> index * bits % 8, tensor.type, code);
  }
}

std::unique_ptr<llvm::MemoryBuffer>
readExternal(std::map<std::string_view, std::string_view> entries, Graph &graph,
             const std::string &subject) {
  const auto refuse = [&](std::string_view problem) {
    fail(error("external-data", {},
               fmt::format("{} has its data in {}, which {}", subject,
                           model::quoted(entries["location"]), problem))
             .help("put that file in the model's folder, or save the model without external data"));
  };
  const auto leaves = [](const fs::path &path) {
    return path.empty() || path.is_absolute() || *path.begin() == "..";
  };
  const fs::path location = fs::path(entries["location"]).lexically_normal();
  if (leaves(location) || location.native().find('\0') != std::string::npos)
    refuse("is outside the model's folder");
  std::error_code fault;
  const fs::path folder = fs::canonical(fs::absolute(graph.file).parent_path(), fault);
  const fs::path path = fs::canonical(folder / location, fault);
  if (fault)
    refuse("cannot be read: " + fault.message());
  if (leaves(path.lexically_relative(folder)))
    refuse("is a link out of the model's folder");
  const uint64_t size = fs::file_size(path, fault);
  if (fault)
    refuse("is not a regular file");
  uint64_t offset = 0;
  if (entries.contains("offset") && !llvm::to_integer(entries["offset"], offset, 10))
    refuseInvalid(subject, "has a malformed offset");
  uint64_t length = size - std::min(offset, size);
  if (entries.contains("length") && !llvm::to_integer(entries["length"], length, 10))
    refuseInvalid(subject, "has a malformed length");
  if (offset > size || length > size - offset)
    refuse("is too short");
  if (length > mostFileBytes)
    refuseLarge(subject, mostFileBytes, "bytes");
  auto buffer = llvm::MemoryBuffer::getFileSlice(path.string(), length, offset);
  if (!buffer)
    refuse("cannot be read: " + buffer.getError().message());
  graph.dataFiles.insert(path);
  return std::move(*buffer);
}

} // namespace

void refuseInvalid(const std::string &subject, std::string_view problem) {
  fail(error("invalid-model", {}, fmt::format("{} {}", subject, problem))
           .help("export the model again; onnx.checker.check_model may say more"));
}

void refuseLarge(const std::string &subject, int64_t limit, std::string_view unit) {
  fail(error("model-too-large", {},
             fmt::format("{} exceeds the limit of {} {}", subject, limit, unit))
           .help("cut the model into parts with onnx.utils.extract_model, or shrink its input"));
}

void checkShape(const Shape &shape, const std::string &subject) {
  if (shape.size() > mostAxes)
    refuseLarge(subject, mostAxes, "axes");
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0)
      refuseInvalid(subject, "has a negative size");
    if (size > mostElements || (count *= std::max<int64_t>(size, 1)) > mostElements)
      refuseLarge(subject, mostElements, "elements");
  }
}

ElementType elementTypeOf(int64_t code, const std::string &subject) {
  static const std::map<int64_t, ElementType> types = {{1, {true, true, 32}},
                                                       {2, {false, false, 8}},
                                                       {3, {false, true, 8}},
                                                       {4, {false, false, 16}},
                                                       {5, {false, true, 16}},
                                                       {6, {false, true, 32}},
                                                       {7, {false, true, 64}},
                                                       {9, {false, false, 1}},
                                                       {10, {true, true, 16}},
                                                       {11, {true, true, 64}},
                                                       {12, {false, false, 32}},
                                                       {13, {false, false, 64}},
                                                       {bfloat16Code, {true, true, 32}},
                                                       {21, {false, false, 4}},
                                                       {22, {false, true, 4}},
                                                       {25, {false, false, 2}},
                                                       {26, {false, true, 2}}};
  const auto found = types.find(code);
  if (found == types.end())
    fail(error("unsupported-operator", {},
               fmt::format("{} has elements of ONNX type {}", subject, code))
             .help("use tensors of integers, or of floats of 16 bits or more"));
  return found->second;
}

Tensor decodeTensor(std::string_view encoded, Graph &graph, const std::string &subject) try {
  constexpr unsigned dims = 1, dataType = 2, floatData = 4, int32Data = 5, int64Data = 7;
  constexpr unsigned rawData = 9, doubleData = 10, uint64Data = 11, externalData = 13,
                     location = 14;
  const auto code = fieldOf<int64_t>(encoded, dataType);
  Tensor tensor{elementTypeOf(code, subject)};
  std::vector<double> sizes;
  for (Message message(encoded); message.next();) {
    message.append(dims, Wire::varint, sizes);
    message.append(floatData, Wire::fixed32, tensor.data);
    message.append(doubleData, Wire::fixed64, tensor.data);
    for (const unsigned field : {int32Data, int64Data, uint64Data})
      message.append(field, Wire::varint, tensor.data);
  }
  for (const double size : sizes)
    tensor.shape.push_back(static_cast<int64_t>(std::clamp<double>(size, -1, mostElements + 1)));
  checkShape(tensor.shape, subject);

  const bool isShortFloat = code == bfloat16Code || tensor.type == ElementType{true, true, 16};
  if (fieldOf<int64_t>(encoded, location) != 0) {
    unpack(readExternal(entriesOf(encoded, externalData), graph, subject)->getBuffer(), tensor,
           code, subject);
  } else if (tensor.data.empty()) {
    unpack(textOf(encoded, rawData), tensor, code, subject);
  } else if (isShortFloat || tensor.type.bits == 2 || tensor.type.bits == 4) {
    // `int32_data` then holds bit patterns.
    std::string bytes;
    for (const double number : tensor.data)
      for (int byte = 0; byte < (isShortFloat ? 2 : 1); ++byte)
        bytes +=
            static_cast<char>(static_cast<int>(convert(number, {false, false, 16})) >> 8 * byte);
    unpack(bytes, tensor, code, subject);
  } else if (std::ssize(tensor.data) != elementsOf(tensor.shape)) {
    refuseInvalid(subject, fmt::format("is {}, but has {} elements", toString(tensor.shape),
                                       tensor.data.size()));
  } else {
    for (double &number : tensor.data)
      number = convert(number, tensor.type);
  }
  return tensor;
} catch (const protozero::exception &) {
  refuseInvalid(subject, "is damaged");
}

ModelProto decodeModel(std::string_view contents, const fs::path &file) try {
  constexpr unsigned graph = 7, opsetImport = 8, domain = 1, version = 2;
  if (contents.starts_with("version https://git-lfs"))
    fail(error("invalid-model", {}, file.string() + " is a Git LFS pointer, not a model")
             .help("fetch the model with 'git lfs pull'"));
  ModelProto model;
  for (const std::string_view each : listOf(contents, opsetImport))
    if (textOf(each, domain).empty() || textOf(each, domain) == "ai.onnx")
      model.opset = fieldOf<int64_t>(each, version);
  for (const std::string_view part : listOf(contents, graph))
    decodeGraph(part, model, file.string());
  if (model.outputs.empty())
    refuseInvalid(file.string(), "holds no graph with an output");
  return model;
} catch (const protozero::exception &) {
  refuseInvalid(file.string(), "is damaged, cut short, or not an ONNX file");
}

} // namespace weir::model
