#pragma once

#include "weir/Model/Import.h"

namespace weir {

/// A model with the kernel that was made of it.
struct ImportedModel {
  model::Graph graph;
  model::Imported kernel;

  const model::Value &tensorOf(const model::StreamPort &port) const {
    return graph.values[port.port];
  }
};

} // namespace weir
