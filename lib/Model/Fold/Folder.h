#pragma once

#include "Signals.h"

#include <llvm/ADT/StringRef.h>

namespace weir::model::fold {

/// A quantiser's codes, and what each is worth: `(code - zero) * scale`.
struct Quantizer {
  Tensor scale{.data = {1}};
  Tensor zero{.data = {0}};
  Range codes;
};

/// Walks the graph in order. Each node becomes a constant, more steps of a signal's function, a new
/// view of its stream, or layers.
class Folder : SignalBuilder {
public:
  Folder(const Graph &source, Diagnostics &sink);

  Network run();

private:
  const Tensor *constantOf(ValueId value) const;
  /// Refuses an input that the model computes at run time.
  const Tensor &constant(const Node &node, size_t input) const;
  Signal signalOf(const Node &node, size_t input) const;
  const Shape &shapeOf(const Node &node, size_t output = 0) const;
  /// Null unless one node, and no output, reads the value.
  const Node *soleReaderOf(ValueId value) const;
  void foldNode(const Node &node);

  // Ports.cpp
  void receive(ValueId input);
  std::optional<Quantizer> findInputQuantizer(ValueId &carried);
  void send(ValueId output);

  // Elementwise.cpp
  /// A constant input, shaped to broadcast along the node's axis.
  Tensor alongAxis(const Node &node, size_t input, size_t axis) const;
  bool isBipolar(const Node &node) const;
  Quantizer quantizerOf(const Node &node) const;
  void quantizeConstant(const Node &node);
  bool appendQuantizer(const Node &node, Signal &x) const;
  bool appendArithmetic(const Node &node, size_t input, Signal &x) const;
  bool appendFunction(const Node &node, Signal &x) const;
  bool foldElementwise(const Node &node);

  // Products.cpp
  Signal multiply(Signal x, const Reals &weights, Layer layer);
  Signal foldMatMul(const Node &node);
  Signal foldConv(const Node &node);
  Signal merge(const Node &node, Signal a, Signal b);
  Signal foldMerge(const Node &node);

  // Windows.cpp
  Layer windowOf(const Node &node, Frame in) const;
  Signal sumWindows(Signal x, Layer layer, double padding, const Shape &shape);
  Signal foldPool(const Node &node);
  Signal reduce(Signal x, llvm::StringRef kind, const Shape &shape);
  Signal foldReduction(const Node &node);
  Signal foldPad(const Node &node);
  std::optional<Signal> foldCrop(const Node &node);
  Signal foldResize(const Node &node);
  Signal foldConcat(const Node &node);

  // Decisions.cpp
  void foldArgmax(const Node &node);
  Signal foldSoftmax(const Node &node);
  void passTolerance(const Node &node);

  const Graph &graph;
  Diagnostics &diagnostics;
  std::vector<std::vector<const Node *>> readers;
  std::map<ValueId, Tensor> constants;
  std::map<ValueId, Signal> signals;
  /// How far a value may be from the model's.
  std::map<ValueId, double> tolerances;
};

} // namespace weir::model::fold
