#pragma once

// Orders of the elements of tensors, each as a list of row-major indices.

#include "Model/Network.h"

namespace weir::model::fold {

using Axes = std::vector<StreamPort::Axis>;

Integers stridesOf(const Shape &shape);
/// The elements at `places` along one axis.
Integers along(const Shape &shape, size_t axis, llvm::ArrayRef<int64_t> places);
/// What a nest of loops visits.
Integers traverse(const Axes &axes, int64_t start = 0);
/// The nest that visits `order`, with as few loops as will do.
std::optional<Axes> findAxes(llvm::ArrayRef<int64_t> order);
/// Where each index is in `order`.
Integers invert(llvm::ArrayRef<int64_t> order);
/// `values[index]` for each of `indices`.
template <typename T>
std::vector<T> pick(const std::vector<T> &values, llvm::ArrayRef<int64_t> indices) {
  std::vector<T> picked(indices.size());
  T *next = picked.data();
  for (const int64_t index : indices)
    *next++ = values[index];
  return picked;
}

/// The order in which `axis` is innermost, or else row-major order.
Integers withAxisLast(const Shape &shape, size_t axis);
/// For each element of `to`, the one of `from` that broadcasting gives it.
Integers broadcast(const Shape &from, const Shape &to);

/// For each element of an output of a node that only moves those of its first input, which one it
/// is. Nothing for other nodes.
std::optional<Integers> sourcesOf(const Graph &graph, const Node &node, size_t output);

/// The source of each place along an axis of a `Resize` to the nearest element.
Integers nearestSources(const Node &node, size_t axis, int64_t from, int64_t to);

} // namespace weir::model::fold
