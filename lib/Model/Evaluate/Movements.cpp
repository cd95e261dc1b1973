// The operators that move elements.
#include "Step.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::model {
namespace {

void copy(const Tensor &from, const Positions &positions, Tensor &to, double outside = 0) {
  for (auto [number, position] : llvm::zip(to.data, positions))
    number = position < 0 ? outside : from.data[position];
}

/// The elements of `from` for a result of `shape`. `source(axis, index)` says from where along an
/// axis each index comes, and is negative for none.
template <typename Source> Positions along(const Shape &from, const Shape &shape, Source source) {
  std::vector<Positions> tables(shape.size());
  for (const auto [axis, stride] : llvm::enumerate(stridesOf(from)))
    for (int64_t index = 0; index < shape[axis]; ++index)
      tables[axis].push_back(source(axis, index) * stride);
  return combine(tables);
}

/// Where `part` lies in `whole`, if it starts at `start` along the node's axis.
Positions positionsOfPart(const Step &step, const Tensor &whole, const Tensor &part,
                          int64_t &start) {
  const size_t cut = step.node.integer("axis");
  const int64_t first = std::exchange(start, start + part.shape[cut]);
  return along(whole.shape, part.shape,
               [&](size_t axis, int64_t index) { return axis == cut ? first + index : index; });
}

void concat(const Step &step) {
  int64_t start = 0;
  for (const Tensor *part : step.inputs)
    for (const auto [number, position] :
         llvm::zip(part->data, positionsOfPart(step, step.output(), *part, start)))
      step.output().data[position] = number;
}

void split(const Step &step) {
  int64_t start = 0;
  for (Tensor &part : step.outputs)
    copy(step.input(0), positionsOfPart(step, step.input(0), part, start), part);
}

Positions gather(const Step &step) {
  const Shape &input = step.input(0).shape;
  const std::vector<double> &indices = step.input(1).data;
  const size_t picked = step.node.integer("axis");
  Shape shape = input;
  shape[picked] = std::ssize(indices);
  return along(input, shape, [&](size_t axis, int64_t index) {
    return axis == picked ? (static_cast<int64_t>(indices[index]) + input[axis]) % input[axis]
                          : index;
  });
}

Positions slice(const Step &step) {
  const auto starts = step.node.integers("starts"), steps = step.node.integers("steps");
  return along(step.input(0).shape, step.output().shape,
               [&](size_t axis, int64_t index) { return starts[axis] + index * steps[axis]; });
}

Positions pad(const Step &step) {
  const std::vector<int64_t> pads = step.node.integers("pads");
  const std::string &mode = step.node.text("mode");
  return along(step.input(0).shape, step.output().shape,
               [&](size_t axis, int64_t index) -> int64_t {
                 const int64_t size = step.input(0).shape[axis], at = index - pads[axis];
                 if (mode == "constant")
                   return at < size ? at : -1;
                 if (mode == "edge" || size == 1)
                   return std::clamp<int64_t>(at, 0, size - 1);
                 const int64_t period = mode == "wrap" ? size : 2 * size - 2;
                 const int64_t phase = (at % period + period) % period;
                 return phase < size ? phase : period - phase;
               });
}

Positions moveBlocks(const Step &step) {
  const Shape &shape = step.input(0).shape;
  const int64_t block = step.node.integer("blocksize"), depth = step.output().shape[1];
  if (step.node.op == "SpaceToDepth")
    return transposedPositions(
        {shape[0], shape[1], shape[2] / block, block, shape[3] / block, block}, {0, 3, 5, 1, 2, 4});
  if (step.node.text("mode") == "DCR")
    return transposedPositions({shape[0], block, block, depth, shape[2], shape[3]},
                               {0, 3, 4, 1, 5, 2});
  return transposedPositions({shape[0], depth, block, block, shape[2], shape[3]},
                             {0, 1, 4, 2, 5, 3});
}

/// Where in the input an index of the output lies. Runtimes work this out in `float`.
float coordinate(const Step &step, size_t axis, int64_t index) {
  const std::string &mode = step.node.text("coordinate_transformation_mode");
  const auto scale = static_cast<float>(step.node.numbers("scales")[axis]);
  const auto at = static_cast<float>(index);
  const auto lastIn = static_cast<float>(step.input(0).shape[axis] - 1);
  const auto lastOut = static_cast<float>(step.output().shape[axis] - 1);
  float x = (at + 0.5F) / scale - 0.5F;
  if (lastOut == 0 && (mode == "align_corners" || mode == "pytorch_half_pixel"))
    x = 0;
  else if (mode == "align_corners")
    x = at * lastIn / lastOut;
  else if (mode == "asymmetric")
    x = at / scale;
  else if (mode == "tf_half_pixel_for_nn")
    x = (at + 0.5F) / scale;
  return std::fmin(std::fmax(x, 0.0F), lastIn);
}

/// One axis after another, each element is a blend of two neighbours.
void resize(const Step &step) {
  const std::string &mode = step.node.text("nearest_mode");
  const bool isNearest = step.node.text("mode") == "nearest";
  Tensor tensor = step.input(0);
  std::vector<size_t> order(tensor.shape.size());
  std::iota(order.begin(), order.end(), 0);
  // Shrinking first keeps every tensor on the way within the larger of input and output.
  llvm::stable_sort(order, [&](size_t a, size_t b) {
    return step.node.numbers("scales")[a] < step.node.numbers("scales")[b];
  });
  for (const size_t resized : order) {
    const int64_t size = step.output().shape[resized], last = tensor.shape[resized] - 1;
    if (size == last + 1 && step.node.numbers("scales")[resized] == 1)
      continue;
    std::vector<double> places;
    for (int64_t index = 0; index < size; ++index) {
      const double x = coordinate(step, resized, index);
      places.push_back(!isNearest                    ? x
                       : mode == "floor"             ? std::floor(x)
                       : mode == "ceil"              ? std::ceil(x)
                       : mode == "round_prefer_ceil" ? std::floor(x + 0.5)
                                                     : std::ceil(x - 0.5));
    }
    Tensor next{tensor.type, tensor.shape};
    next.shape[resized] = size;
    const auto neighbours = [&](int64_t offset) {
      return along(tensor.shape, next.shape, [&](size_t axis, int64_t index) {
        return axis == resized ? std::min(static_cast<int64_t>(places[index]) + offset, last)
                               : index;
      });
    };
    const int64_t stride = stridesOf(next.shape)[resized];
    for (const auto [index, low, high] : llvm::enumerate(neighbours(0), neighbours(1))) {
      const double share = std::fmod(places[index / stride % size], 1);
      next.data.push_back(
          share == 0 ? tensor.data[low]
                     : step.rounded(tensor.data[low] * (1 - share) + tensor.data[high] * share));
    }
    tensor = std::move(next);
  }
  step.output().data = std::move(tensor.data);
}

} // namespace

bool evaluateMovement(const Step &step) {
  const std::string &op = step.node.op;
  const Tensor &input = step.input(0);
  Tensor &output = step.output();
  if (op == "Reshape")
    output.data = input.data;
  else if (op == "Expand")
    copy(input, broadcastPositions(input.shape, output.shape), output);
  else if (op == "Transpose")
    copy(input, transposedPositions(input.shape, step.node.integers("perm")), output);
  else if (op == "Gather")
    copy(input, gather(step), output);
  else if (op == "Slice")
    copy(input, slice(step), output);
  else if (op == "Pad")
    copy(input, pad(step), output, step.node.number("value"));
  else if (op == "DepthToSpace" || op == "SpaceToDepth")
    copy(input, moveBlocks(step), output);
  else if (op == "Concat")
    concat(step);
  else if (op == "Split")
    split(step);
  else if (op == "Resize")
    resize(step);
  else
    return false;
  return true;
}

} // namespace weir::model
