// Writes an ONNX file: the few messages of onnx.proto that a chain of layers needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onnx {

using Integers = std::vector<int64_t>;

inline std::string varint(uint64_t number) {
  return number < 128 ? std::string(1, char(number)) : char(number | 128) + varint(number >> 7);
}
inline std::string field(int tag, int64_t number) { return varint(tag * 8) + varint(number); }
inline std::string field(int tag, const std::string &bytes) {
  return varint(tag * 8 + 2) + varint(bytes.size()) + bytes;
}
inline std::string field(int tag, const Integers &numbers) {
  std::string bytes;
  for (const int64_t number : numbers)
    bytes += field(tag, number);
  return bytes;
}

inline std::string attribute(const char *name, int64_t number) {
  return field(5, field(1, name) + field(3, number) + field(20, 2));
}
inline std::string attribute(const char *name, const std::string &text) {
  return field(5, field(1, name) + field(4, text) + field(20, 3));
}
inline std::string attribute(const char *name, const Integers &numbers) {
  return field(5, field(1, name) + field(8, numbers) + field(20, 7));
}

/// Each function that adds a tensor returns its name. All tensors are of `float`.
class Graph {
public:
  std::string input(const std::string &name, const Integers &shape) {
    graph += field(11, valueInfo(name, shape));
    return name;
  }

  void output(const std::string &name, const Integers &shape) {
    graph += field(12, valueInfo(name, shape));
  }

  std::string constant(const std::vector<float> &values, const Integers &shape = {}) {
    const std::string name = "constant" + std::to_string(constants++);
    const std::string bytes(reinterpret_cast<const char *>(values.data()), 4 * values.size());
    graph += field(5, field(1, shape) + field(2, 1) + field(8, name) + field(9, bytes));
    return name;
  }

  std::string node(const std::string &name, const std::string &op,
                   const std::vector<std::string> &inputs, std::string fields = "") {
    for (const std::string &each : inputs)
      fields += field(1, each);
    graph += field(1, fields + field(2, name) + field(3, name) + field(4, op));
    return name;
  }

  std::string quant(const std::string &name, const std::string &input, float scale, float bits,
                    bool isSigned, const std::string &rounding = "ROUND") {
    return node(name, "Quant", {input, constant({scale}), constant({0}), constant({bits})},
                field(7, qonnx) + attribute("signed", isSigned) + attribute("narrow", 0) +
                    attribute("rounding_mode", rounding));
  }

  std::string model(const std::string &name) const {
    return field(1, 7) + field(7, field(2, name) + graph) + field(8, field(2, 13)) +
           field(8, field(1, qonnx) + field(2, 1));
  }

private:
  static std::string valueInfo(const std::string &name, const Integers &shape) {
    std::string dimensions;
    for (const int64_t size : shape)
      dimensions += field(1, field(1, size));
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, dimensions)));
  }

  static constexpr const char *qonnx = "qonnx.custom_op.general";
  std::string graph;
  int constants = 0;
};

} // namespace onnx
