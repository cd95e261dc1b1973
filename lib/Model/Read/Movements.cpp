// The operators that make constants, and those that only move elements.
#include "NodeReader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cmath>

namespace weir::model {
namespace {

std::vector<int64_t> firstIntegers(size_t count) {
  std::vector<int64_t> list;
  llvm::append_range(list, llvm::seq(static_cast<int64_t>(count)));
  return list;
}

/// An index that may count from the end, within `least` and `most`.
int64_t clampIndex(int64_t index, int64_t size, int64_t least, int64_t most) {
  return std::clamp(index < 0 ? index + size : index, least, most);
}

} // namespace

void NodeReader::constant() {
  constexpr ElementType indexType{false, true, 64};
  hasData = true;
  if (node.op == "Size") {
    results = {{indexType, {}, {static_cast<double>(elementsOf(at(0).shape))}}};
  } else if (node.op == "Shape") {
    const Shape &shape = at(0).shape;
    const int64_t rank = std::ssize(shape), start = clampIndex(integer("start", 0), rank, 0, rank);
    const int64_t end = clampIndex(integer("end", rank), rank, start, rank);
    results = {{indexType, {end - start}, {shape.begin() + start, shape.begin() + end}}};
  }
  if (!results.empty())
    return;
  Tensor value{{}, {}, {0}};
  for (const auto &[name, attribute] : proto.attributes) {
    if (attribute.tensor)
      value = decodeTensor(*attribute.tensor, graph, subject);
    else if (name == "value_int" || name == "value_float")
      value = {name == "value_int" ? indexType : ElementType{}, {}, {number(name, 0)}};
    else if (name == "value_ints" || name == "value_floats")
      value = {name == "value_ints" ? indexType : ElementType{},
               {std::ssize(attribute.numbers)},
               attribute.numbers};
    else
      unsupported(fmt::format("holds a {}", model::quoted(name)), "use a dense tensor of numbers");
  }
  if (node.op == "Constant" ? proto.attributes.size() != 1 : value.data.size() != 1)
    invalid("does not hold exactly one value");
  if (node.op == "Constant")
    return results.push_back(std::move(value));
  give(required("shape", 0), value.type);
  results[0].data.assign(elementsOf(results[0].shape), value.data[0]);
}

void NodeReader::reshape() {
  const Shape &input = keep(0).shape;
  if (node.op == "Expand")
    return give(broadcast(input, required("shape", 1)));
  Shape shape;
  if (node.op == "Flatten") {
    const int64_t axis = integer("axis", 1);
    const size_t cut = axis == std::ssize(input) ? input.size() : axisOf(axis, input.size());
    shape = {elementsOf({input.begin(), input.begin() + static_cast<int64_t>(cut)}), -1};
  } else if (node.op == "Squeeze") {
    const Integers axes = axesOf(integers("axes", 1).value_or(Integers{}), input.size());
    for (const auto [axis, size] : llvm::enumerate(input))
      if (axes.empty() ? size != 1 : !llvm::is_contained(axes, static_cast<int64_t>(axis)))
        shape.push_back(size);
  } else if (node.op == "Unsqueeze") {
    Integers axes = required("axes", 1);
    checkShape(Shape(axes.size(), 1), subject);
    axes = axesOf(axes, input.size() + axes.size());
    llvm::sort(axes);
    shape = input;
    for (const int64_t axis : axes)
      shape.insert(shape.begin() + axis, 1);
  } else {
    shape = required("shape", 1);
    for (auto [size, before] : llvm::zip(shape, input))
      size = size == 0 && integer("allowzero", 0) == 0 ? before : size;
  }
  const Shape asked = shape;
  const auto open = llvm::find(shape, -1);
  if (open != shape.end())
    *open = 1;
  checkShape(shape, subject);
  if (open != shape.end())
    *open = elementsOf(input) / std::max<int64_t>(elementsOf(shape), 1);
  if (elementsOf(shape) != elementsOf(input))
    invalid(fmt::format("cannot reshape {} to {}", toString(input), toString(asked)));
  node.op = "Reshape";
  give(shape);
}

void NodeReader::transpose() {
  const Shape &input = keep(0).shape;
  Integers order = firstIntegers(input.size());
  std::ranges::reverse(order);
  order = axesOf(integers("perm").value_or(order), input.size());
  if (order.size() != input.size())
    invalid(fmt::format("does not order all the axes of {}", toString(input)));
  Shape shape;
  for (const int64_t axis : order)
    shape.push_back(input[axis]);
  set("perm", order);
  give(shape);
}

void NodeReader::concat() {
  Shape shape = at(0).shape;
  const size_t axis = keepAxis(1, shape.size());
  shape[axis] = 0;
  for (size_t position = 0; position < given.size(); ++position) {
    Shape part = at(position).shape;
    const int64_t size = part.size() == shape.size() ? std::exchange(part[axis], shape[axis]) : 0;
    if (part != shape)
      invalid(fmt::format("cannot join {} and {} along axis {}", toString(at(0).shape),
                          toString(at(position).shape), axis));
    if (size != 0)
      keep(position);
    shape[axis] += size;
  }
  give(shape);
}

void NodeReader::gather() {
  const Shape &input = keep(0).shape;
  const size_t axis = keepAxis(0, input.size());
  for (const int64_t index : required("indices", 1))
    if (index < -input[axis] || index >= input[axis])
      invalid(fmt::format("takes element {} of {}", index, input[axis]));
  Shape shape = input;
  const Shape &indices = keep(1).shape;
  shape.insert(shape.erase(shape.begin() + static_cast<int64_t>(axis)), indices.begin(),
               indices.end());
  give(shape);
}

void NodeReader::split() {
  Shape shape = keep(0).shape;
  const size_t axis = keepAxis(0, shape.size());
  const int64_t whole = shape[axis], parts = std::ssize(proto.outputs);
  Integers sizes(parts, (whole + parts - 1) / parts);
  sizes.back() -= sizes.back() * parts - whole;
  sizes = integers("split", 1).value_or(sizes);
  if (std::ssize(sizes) != parts || llvm::sum_of(sizes) != whole)
    invalid(fmt::format("has sizes that do not split {} elements in {}", whole, parts));
  for (const int64_t size : sizes) {
    shape[axis] = size;
    give(shape);
  }
}

void NodeReader::slice() {
  Shape shape = keep(0).shape;
  const Integers starts = required("starts", 1), ends = required("ends", 2);
  const Integers axes =
      axesOf(integers("axes", 3).value_or(firstIntegers(starts.size())), shape.size());
  const Integers steps = integers("steps", 4).value_or(Integers(starts.size(), 1));
  if (!llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}) ||
      llvm::is_contained(steps, 0))
    invalid("has lists of different lengths, or a step of 0");
  Integers allStarts(shape.size()), allSteps(shape.size(), 1);
  for (const auto [start, end, axis, step] : llvm::zip(starts, ends, axes, steps)) {
    const int64_t size = shape[axis], back = step < 0 ? 1 : 0;
    allStarts[axis] = clampIndex(start, size, 0, size - back);
    allSteps[axis] = step;
    const int64_t distance = clampIndex(end, size, -back, size - back) - allStarts[axis];
    shape[axis] = std::max<int64_t>((distance + step + 2 * back - 1) / step, 0);
  }
  set("starts", allStarts);
  set("steps", allSteps);
  give(shape);
}

void NodeReader::pad() {
  Shape shape = keep(0).shape;
  const Integers axes =
      axesOf(integers("axes", 3).value_or(firstIntegers(shape.size())), shape.size());
  const Integers pads = required("pads", 1);
  if (pads.size() != 2 * axes.size())
    invalid(fmt::format("has {} pads for {} axes", pads.size(), axes.size()));
  Integers all(2 * shape.size());
  for (const auto [index, axis] : llvm::enumerate(axes)) {
    shape[axis] += all[axis] = pads[index];
    shape[axis] += all[axis + shape.size()] = pads[index + axes.size()];
  }
  set("pads", all);
  set("value", number("value", 0, 2));
  keepChoice("mode", {"constant", "reflect", "edge", "wrap"});
  give(shape);
}

void NodeReader::resize() {
  Shape shape = keep(0).shape;
  if (integer("antialias", 0) != 0)
    unsupported("antialiases", "export it without that");
  keepChoice("mode", {"nearest", "linear"});
  keepChoice("keep_aspect_ratio_policy", {"stretch"});
  node.attributes.erase("keep_aspect_ratio_policy");
  const bool isOld = node.op == "Upsample" || graph.opset < 11;
  keepChoice("coordinate_transformation_mode",
             {isOld ? "asymmetric" : "half_pixel", isOld ? "half_pixel" : "asymmetric",
              "pytorch_half_pixel", "align_corners", "tf_half_pixel_for_nn"});
  keepChoice("nearest_mode", {isOld ? "floor" : "round_prefer_floor",
                              isOld ? "round_prefer_floor" : "floor", "round_prefer_ceil", "ceil"});
  const Integers axes =
      axesOf(integers("axes").value_or(firstIntegers(shape.size())), shape.size());
  const Integers sizes = integers("sizes", 3).value_or(Integers{});
  const std::vector<double> scales =
      parameter("scales", isOld ? 1 : 2).value_or(std::vector<double>{});
  if ((sizes.empty() ? scales.size() : sizes.size()) != axes.size())
    invalid(fmt::format("has no scale or size for each of {} axes", axes.size()));
  std::vector<double> all(shape.size(), 1);
  for (const auto [index, axis] : llvm::enumerate(axes)) {
    const auto size = static_cast<double>(shape[axis]);
    all[axis] = sizes.empty() ? scales[index] : static_cast<double>(sizes[index]) / size;
    if (all[axis] <= 0 || all[axis] > mostElements)
      invalid(fmt::format("has a scale of {}", all[axis]));
    if (isOld && all[axis] < 1)
      unsupported("shrinks its input, which opset 10 leaves undefined",
                  "export with opset 11 or later");
    shape[axis] =
        sizes.empty() ? static_cast<int64_t>(static_cast<float>(size * all[axis])) : sizes[index];
  }
  node.op = "Resize";
  node.attributes["scales"].numbers = all;
  give(shape);
}

void NodeReader::moveBlocks() {
  const Shape &input = keep(0).shape;
  const int64_t block = integer("blocksize", 0);
  const bool spreads = node.op == "DepthToSpace";
  if (input.size() != 4 || block < 1 ||
      (spreads ? input[1] % (block * block) : input[2] % block + input[3] % block) != 0)
    invalid(fmt::format("has a blocksize of {}, which does not suit {}", block, toString(input)));
  set("blocksize", static_cast<double>(block));
  if (!spreads)
    return give({input[0], input[1] * block * block, input[2] / block, input[3] / block});
  keepChoice("mode", {"DCR", "CRD"});
  give({input[0], input[1] / block / block, input[2] * block, input[3] * block});
}

} // namespace weir::model
