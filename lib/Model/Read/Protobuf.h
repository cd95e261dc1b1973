#pragma once

// The messages of onnx.proto that weir reads. Views point into the file's contents.

#include "weir/Model/Graph.h"

namespace weir::model {

/// docs/reference/limits.md states these.
constexpr uint64_t mostFileBytes = uint64_t{1} << 29;
constexpr size_t mostNodes = 100000;
constexpr size_t mostAxes = 8;
constexpr int64_t mostElements = int64_t{1} << 26;
constexpr int64_t mostOperations = int64_t{1} << 35;

struct AttributeProto : Attribute {
  /// An encoded TensorProto.
  std::optional<std::string_view> tensor;
};

struct NodeProto {
  std::string_view op, domain, name;
  /// An empty name stands for one that is left out.
  std::vector<std::string_view> inputs, outputs;
  std::map<std::string_view, AttributeProto> attributes;
};

struct ValueInfoProto {
  struct Dimension {
    int64_t size = 0;
    std::string_view name;
  };

  std::string_view name;
  int64_t type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct ModelProto {
  int64_t opset = 0;
  std::vector<NodeProto> nodes;
  std::vector<ValueInfoProto> inputs, outputs;
  /// Encoded TensorProtos, by name.
  std::map<std::string_view, std::string_view> initializers;
  /// QONNX's `finn_datatype` annotations.
  std::map<std::string_view, std::string_view> dataTypes;
};

ModelProto decodeModel(std::string_view contents, const std::filesystem::path &file);

/// `subject` starts each message about the tensor. A file of external data is noted in `graph`.
Tensor decodeTensor(std::string_view encoded, Graph &graph, const std::string &subject);

/// Such tensors are read as `float`.
constexpr int64_t bfloat16Code = 16;

/// What a `TensorProto.DataType` stands for.
ElementType elementTypeOf(int64_t code, const std::string &subject);

/// Refuses a negative size, and a shape beyond the limits.
void checkShape(const Shape &shape, const std::string &subject);

[[noreturn]] void refuseInvalid(const std::string &subject, std::string_view problem);
[[noreturn]] void refuseLarge(const std::string &subject, int64_t limit, std::string_view unit);

} // namespace weir::model
