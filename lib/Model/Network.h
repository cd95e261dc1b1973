#pragma once

// A model as integer layers, between folding it and writing it. Each layer is one call of
// <weir/components/network.h>.

#include "weir/Model/Import.h"

#include <llvm/ADT/ArrayRef.h>

#include <array>

namespace weir::model {

using Integers = std::vector<int64_t>;

struct Range {
  int64_t low = 0;
  int64_t high = 0;

  static Range of(llvm::ArrayRef<int64_t> values);
  static Range of(llvm::ArrayRef<Range> ranges);
  static Range between(int64_t a, int64_t b) { return {std::min(a, b), std::max(a, b)}; }
  Range with(int64_t value) const { return {std::min(low, value), std::max(high, value)}; }
  bool isSigned() const { return low < 0; }
  /// Of the narrowest type that holds it.
  unsigned bits() const;
  /// All that this type holds.
  Range widened() const;
  int64_t magnitude() const { return std::max(-low, high); }
};

/// A row for each channel, or one for all.
struct Table {
  size_t columns = 1;
  Integers data;

  size_t rows() const { return data.size() / columns; }
  llvm::ArrayRef<int64_t> row(size_t index) const {
    return llvm::ArrayRef(data).slice(index * columns, columns);
  }
  llvm::MutableArrayRef<int64_t> row(size_t index) {
    return llvm::MutableArrayRef(data).slice(index * columns, columns);
  }
  /// Keeps one row if all are equal.
  void shareRows();
  /// Does nothing to a table that all channels share.
  void selectRows(llvm::ArrayRef<int64_t> sources);
};

/// A function of a channel and an integer. Its parts apply in this order, each if it has a table.
struct Activation {
  enum class Ties : uint8_t { Up, Even, Odd };

  /// 1 to negate.
  Table negations;
  /// The value counts those that it reaches, from `codes.low`.
  Table thresholds;
  /// `(value * factor + bias) >> shift`, clamped to `codes` if `clamps`.
  Table factors;
  Table biases;
  unsigned shift = 0;
  Ties ties = Ties::Up;
  bool clamps = false;
  Range codes;
  /// The value less `first` is a column.
  Table entries;
  int64_t first = 0;

  std::array<Table *, 5> tables() { return {&negations, &thresholds, &factors, &biases, &entries}; }
};

struct Frame {
  int64_t height = 1;
  int64_t width = 1;
  int64_t channels = 1;

  int64_t pixels() const { return height * width; }
  int64_t values() const { return pixels() * channels; }
  bool operator==(const Frame &) const = default;
};

/// How a window moves along one axis. Negative padding crops.
struct Slide {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t before = 0;
  int64_t after = 0;
  int64_t dilation = 1;

  bool pads() const { return before > 0 || after > 0; }
  bool operator==(const Slide &) const = default;
};

struct Layer {
  enum class Kind : uint8_t {
    Receive,
    Dense,
    Pointwise,
    Conv,
    MaxPool,
    SumPool,
    GlobalMaxPool,
    GlobalSumPool,
    Activate,
    Add,
    Multiply,
    Concat,
    Reshape,
    Transpose,
    SelectChannels,
    Upsample,
    Argmax,
    Softmax
  };

  Kind kind = Kind::Receive;
  /// Earlier layers.
  std::vector<size_t> inputs;
  Frame frame;
  /// Of each channel of the result.
  std::vector<Range> ranges;
  /// Decides the type of the result.
  Range type;
  /// The name of the node that it stands for.
  std::string origin;

  /// Of each channel before the activation, if the layer can have one.
  std::vector<Range> sums;
  std::optional<Activation> activation;
  /// The rows of a matrix, the two factors of a sum, the channels to select, or the coarse and the
  /// fine exponentials of a softmax.
  Table weights;
  /// Values are bits for -1 and 1, and a sum counts those that agree with their weights.
  bool isBipolar = false;
  /// The weights are such bits too, and not -1, 0 and 1.
  bool hasBitWeights = false;
  int64_t groups = 1;
  Slide down;
  Slide across;
  int64_t fill = 0;
  /// The template arguments of a transposition, an upsampling or a softmax.
  Integers arguments;

  bool isMatrix() const {
    return kind == Kind::Dense || kind == Kind::Pointwise || kind == Kind::Conv;
  }
};

struct Network {
  /// Those that receive come first, in the order of `inputs`.
  std::vector<Layer> layers;
  std::vector<StreamPort> inputs;
  std::vector<StreamPort> outputs;
  /// The layer that each output sends.
  std::vector<size_t> results;

  /// How many layers and outputs read each layer. Those that nothing needs count for nothing.
  std::vector<unsigned> countReaders() const;
};

namespace fold {

/// Leaves the ports without names and widths.
Network foldGraph(const Graph &graph, Diagnostics &diagnostics);

/// Joins activations to the layers before them, and removes the channels that nothing needs.
void simplify(Network &network);

} // namespace fold

/// Names the ports and writes the kernel.
Imported writeKernel(const Graph &graph, Network network, const std::string &top);

} // namespace weir::model
