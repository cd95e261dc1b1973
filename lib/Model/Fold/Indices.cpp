#include "Indices.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cmath>

namespace weir::model::fold {
namespace {

Axes permuted(const Shape &shape, llvm::ArrayRef<int64_t> permutation) {
  const Integers strides = stridesOf(shape);
  Axes axes;
  for (const int64_t axis : permutation)
    axes.push_back({shape[axis], strides[axis]});
  return axes;
}

Integers blockSources(const Node &node, const Shape &in) {
  const int64_t block = node.integer("blocksize");
  if (node.op == "SpaceToDepth")
    return traverse(
        permuted({in[0], in[1], in[2] / block, block, in[3] / block, block}, {0, 3, 5, 1, 2, 4}));
  const int64_t depth = in[1] / block / block;
  return traverse(node.text("mode") == "CRD"
                      ? permuted({in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3})
                      : permuted({in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2}));
}

} // namespace

Integers stridesOf(const Shape &shape) {
  Integers strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Integers traverse(const Axes &axes, int64_t start) {
  int64_t count = 1;
  for (const StreamPort::Axis &axis : axes)
    count *= axis.extent;
  Integers indices(count, start);
  int64_t *data = indices.data();
  int64_t done = 1;
  for (const StreamPort::Axis &axis : llvm::reverse(axes)) {
    for (int64_t next = done; next < done * axis.extent; ++next)
      data[next] = data[next - done] + axis.stride;
    done *= axis.extent;
  }
  return indices;
}

std::optional<Axes> findAxes(llvm::ArrayRef<int64_t> order) {
  Axes axes;
  const int64_t count = std::ssize(order);
  for (int64_t run = 1; run < count; run *= axes.front().extent) {
    StreamPort::Axis axis{2, order[run]};
    while (axis.extent * run < count && order[axis.extent * run] == axis.extent * axis.stride)
      ++axis.extent;
    axes.insert(axes.begin(), axis);
  }
  if (axes.empty())
    axes.emplace_back();
  return llvm::equal(traverse(axes), order) ? std::optional(axes) : std::nullopt;
}

Integers invert(llvm::ArrayRef<int64_t> order) {
  Integers places(order.size());
  int64_t place = 0;
  for (const int64_t index : order)
    places[index] = place++;
  return places;
}

Integers withAxisLast(const Shape &shape, size_t axis) {
  if (axis >= shape.size())
    return traverse({{elementsOf(shape), 1}});
  Integers permutation = traverse({{std::ssize(shape), 1}});
  permutation.erase(permutation.begin() + static_cast<ptrdiff_t>(axis));
  permutation.push_back(static_cast<int64_t>(axis));
  return traverse(permuted(shape, permutation));
}

Integers along(const Shape &shape, size_t axis, llvm::ArrayRef<int64_t> places) {
  const int64_t run = stridesOf(shape)[axis];
  Integers indices;
  for (int64_t start = 0; start < elementsOf(shape); start += shape[axis] * run)
    for (const int64_t place : places)
      llvm::append_range(indices, llvm::seq(start + (place * run), start + ((place + 1) * run)));
  return indices;
}

Integers broadcast(const Shape &from, const Shape &to) {
  const Integers strides = stridesOf(from);
  Axes axes;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const size_t own = axis + from.size() - to.size();
    axes.push_back({to[axis], own < from.size() && from[own] != 1 ? strides[own] : 0});
  }
  return traverse(axes);
}

std::optional<Integers> sourcesOf(const Graph &graph, const Node &node, size_t output) {
  const Shape &in = graph.values[node.inputs[0]].shape;
  const Shape &out = graph.values[node.outputs[output]].shape;
  if (node.op == "Reshape" || node.op == "Identity")
    return traverse({{elementsOf(in), 1}});
  if (node.op == "Transpose")
    return traverse(permuted(in, node.integers("perm")));
  if (node.op == "Expand")
    return broadcast(in, out);
  if (node.op == "DepthToSpace" || node.op == "SpaceToDepth")
    return blockSources(node, in);
  if (node.op == "Slice") {
    Axes axes;
    int64_t first = 0;
    for (const auto [extent, stride, start, step] :
         llvm::zip(out, stridesOf(in), node.integers("starts"), node.integers("steps"))) {
      axes.push_back({extent, extent == 1 ? 0 : stride * step});
      first += start * stride;
    }
    return traverse(axes, first);
  }
  if (node.op == "Split") {
    const size_t axis = node.integer("axis");
    int64_t start = 0;
    for (size_t earlier = 0; earlier < output; ++earlier)
      start += graph.values[node.outputs[earlier]].shape[axis];
    return along(in, axis, traverse({{out[axis], 1}}, start));
  }
  if (node.op == "Gather" && graph.values[node.inputs[1]].isConstant) {
    const size_t axis = node.integer("axis");
    Integers places;
    for (const double index : graph.values[node.inputs[1]].data) {
      if (!(index >= -static_cast<double>(in[axis]) && index < static_cast<double>(in[axis])))
        return std::nullopt;
      places.push_back(llvm::mod(static_cast<int64_t>(index), in[axis]));
    }
    return along(in, axis, places);
  }
  return std::nullopt;
}

Integers nearestSources(const Node &node, size_t axis, int64_t from, int64_t to) {
  const double scale = node.numbers("scales")[axis];
  const std::string &transform = node.text("coordinate_transformation_mode");
  const std::string &mode = node.text("nearest_mode");
  const auto last = static_cast<double>(from - 1);
  Integers sources;
  for (int64_t place = 0; place < to; ++place) {
    const auto x = static_cast<double>(place);
    const double source = transform == "asymmetric" ? x / scale
                          : transform == "align_corners"
                              ? x * last / static_cast<double>(std::max<int64_t>(to - 1, 1))
                          : transform == "tf_half_pixel_for_nn" ? (x + 0.5) / scale
                          : transform == "pytorch_half_pixel" && to == 1
                              ? 0
                              : ((x + 0.5) / scale) - 0.5;
    const double whole = mode == "floor"               ? std::floor(source)
                         : mode == "ceil"              ? std::ceil(source)
                         : mode == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                       : std::ceil(source - 0.5);
    sources.push_back(static_cast<int64_t>(std::clamp(whole, 0.0, last)));
  }
  return sources;
}

} // namespace weir::model::fold
