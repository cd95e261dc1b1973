#pragma once

// Runs a model's graph as its operators are specified. It is the reference for the importer, and
// shares no code with it.

#include "weir/Model/Graph.h"

namespace weir::model {

enum class Arithmetic {
  /// Every step is rounded to its tensor's type, as in any runtime.
  Float,
  /// As near to real numbers as doubles come. Constants are still quantised as in `Float`.
  Exact
};

using Tensors = std::map<ValueId, Tensor>;

class Evaluator {
public:
  Evaluator(const Graph &graph, Arithmetic arithmetic);

  /// Adds to `known` every value that follows from it, and that it lacks, until it holds `goal`.
  Tensors run(Tensors known, std::optional<ValueId> goal = {}) const;

private:
  std::optional<std::vector<const Tensor *>> inputsOf(const Node &node, const Tensors &known) const;

  const Graph &graph;
  Arithmetic arithmetic;
  /// The results of the nodes that depend on no input.
  Tensors constants;
};

/// Whether a node rounds its input to steps, or compares it.
bool isDiscontinuous(const Node &node);

/// Converts a number as Cast does.
double convert(double number, ElementType type);

} // namespace weir::model
