// Pooling, and nodes that change the size of an image.

#include "Folder.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace weir::model::fold {
namespace {

using Kind = Layer::Kind;

/// Sets the padding after the input to what `out` places need.
Slide ending(Slide slide, int64_t in, int64_t out) {
  const int64_t needed =
      ((out - 1) * slide.stride) + ((slide.size - 1) * slide.dilation) + 1 - slide.before - in;
  slide.after = needed > 0 || -needed >= slide.stride ? needed : 0;
  if (slide.before > 0 && slide.before >= needed && slide.before - needed < slide.stride)
    slide.after = slide.before;
  return slide;
}

/// For each place along an axis, how many taps lie between `first` and `end`.
Reals countTaps(const Slide &slide, int64_t places, int64_t first, int64_t end) {
  Reals counts(places);
  for (int64_t place = 0; place < places; ++place)
    for (int64_t tap = 0; tap < slide.size; ++tap) {
      const int64_t source = (place * slide.stride) + (tap * slide.dilation) - slide.before;
      counts[place] += source >= first && source < end ? 1 : 0;
    }
  return counts;
}

/// The function of a sum of `count` values.
Function summed(Function function, int64_t count) {
  function.append(Step::affine(1, 0));
  for (double &offset : function.steps.front().b.values)
    offset *= static_cast<double>(count);
  return function;
}

} // namespace

Layer Folder::windowOf(const Node &node, Frame in) const {
  Layer layer{.frame = frameOf(shapeOf(node))};
  const auto slideAlong = [&](size_t axis) {
    return Slide{node.integers("kernel_shape")[axis], node.integers("strides")[axis],
                 node.integers("pads")[axis], 0, node.integers("dilations")[axis]};
  };
  const size_t axes = shapeOf(node).size() - 2;
  if (axes == 2)
    layer.down = ending(slideAlong(0), in.height, layer.frame.height);
  layer.across = ending(slideAlong(axes - 1), in.width, layer.frame.width);
  return layer;
}

Signal Folder::sumWindows(Signal x, Layer layer, double padding, const Shape &shape) {
  const bool pads = layer.down.pads() || layer.across.pads();
  const int64_t taps = layer.down.size * layer.across.size;
  linearizeByChannel(x);
  layer.fill = pads ? codeFor(x, padding) : 0;
  layer.kind = Kind::SumPool;
  layer.inputs = {x.layer};
  for (const Range &input : layerOf(x).ranges)
    layer.sums.push_back(scaleRange(pads ? input.with(layer.fill) : input, taps, 0));
  return {add(std::move(layer)), shape, invert(withAxisLast(shape, 1)), summed(x.function, taps)};
}

Signal Folder::foldPool(const Node &node) {
  Signal x = signalOf(node, 0);
  const Frame in = arrangeImage(x);
  Layer layer = windowOf(node, in);
  const Shape &shape = shapeOf(node);
  const Integers pads = node.integers("pads");
  const bool isMax = node.op == "MaxPool";
  const bool countsPads = !isMax && node.integer("count_include_pad") != 0;
  const auto taps = [&](const Slide &slide, int64_t places, int64_t extent, int64_t after) {
    return countTaps(slide, places, countsPads ? -slide.before : 0,
                     extent + (countsPads ? after : 0));
  };
  const Reals down =
      taps(layer.down, layer.frame.height, in.height, pads.size() == 4 ? pads[2] : 0);
  const Reals across = taps(layer.across, layer.frame.width, in.width, pads.back());
  if (llvm::is_contained(down, 0) || llvm::is_contained(across, 0))
    refuseOperator("has windows that hold only padding", "pad it less");
  if (layer.frame.pixels() == 1 && down[0] * across[0] == static_cast<double>(in.pixels()) &&
      !layer.down.pads() && !layer.across.pads())
    return reduce(std::move(x), isMax ? "Max" : "Mean", shape);
  if (isMax) {
    makeRising(x);
    layer.kind = Kind::MaxPool;
    return {addMover(std::move(layer), x.layer), shape, invert(withAxisLast(shape, 1)), x.function};
  }
  Signal y = sumWindows(std::move(x), layer, 0, shape);
  Reals shares;
  for (const double rows : down)
    for (const double columns : across)
      shares.insert(shares.end(), in.channels, 1 / (rows * columns));
  y.function.append({Step::Kind::Affine, Pattern(shares)});
  return y;
}

/// Over all pixels of the stream.
Signal Folder::reduce(Signal x, llvm::StringRef kind, const Shape &shape) {
  const Frame in = layerOf(x).frame;
  Layer layer{.kind = Kind::GlobalMaxPool, .frame = {1, 1, in.channels}};
  Signal y{.shape = shape, .places = traverse({{in.channels, 1}})};
  if (kind.contains("Max")) {
    makeRising(x);
    y.layer = addMover(std::move(layer), x.layer);
    y.function = x.function;
    return y;
  }
  linearizeByChannel(x);
  layer.kind = Kind::GlobalSumPool;
  layer.inputs = {x.layer};
  for (const Range &input : layerOf(x).ranges)
    layer.sums.push_back(scaleRange(input, in.pixels(), 0));
  y.layer = add(std::move(layer));
  y.function = summed(x.function, in.pixels());
  if (!kind.contains("Sum"))
    y.function.append(Step::affine(1 / static_cast<double>(in.pixels()), 0));
  return y;
}

Signal Folder::foldReduction(const Node &node) {
  Signal x = signalOf(node, 0);
  const Integers reduced = node.op.starts_with("Global")
                               ? traverse({{std::ssize(x.shape) - 2, 1}}, 2)
                               : node.integers("axes");
  // What is reduced becomes the pixels, and what is kept the channels.
  const Integers strides = stridesOf(x.shape);
  Axes axes;
  for (const bool isOuter : {true, false})
    for (int64_t axis = 0; axis < std::ssize(x.shape); ++axis)
      if (llvm::is_contained(reduced, axis) == isOuter)
        axes.push_back({x.shape[axis], strides[axis]});
  const Shape &shape = shapeOf(node);
  arrange(x, traverse(axes), elementsOf(shape));
  return reduce(std::move(x), node.op, shape);
}

Signal Folder::foldPad(const Node &node) {
  Signal x = signalOf(node, 0);
  const Integers pads = node.integers("pads");
  const Shape &shape = shapeOf(node);
  const size_t rank = shape.size();
  if (node.text("mode") != "constant" || rank < 2 || pads[0] != 0 || pads[rank] != 0)
    refuseOperator("pads the batch, or pads with other than a constant",
                   "pad only the channels, rows and columns, in the mode 'constant'");
  if (pads[1] != 0 || pads[rank + 1] != 0) {
    // New channels repeat their neighbour, at a scale of zero.
    Shape wider = x.shape;
    wider[1] = shape[1];
    Integers channels;
    Tensor kept{.shape = Shape(rank - 1, 1)};
    kept.shape[0] = shape[1];
    Tensor fills = kept;
    for (int64_t channel = -pads[1]; channel < shape[1] - pads[1]; ++channel) {
      channels.push_back(std::clamp<int64_t>(channel, 0, x.shape[1] - 1));
      kept.data.push_back(channels.back() == channel ? 1 : 0);
      fills.data.push_back(channels.back() == channel ? 0 : node.number("value"));
    }
    gather(x, along(x.shape, 1, channels), wider);
    x.function.append({Step::Kind::Affine, bind(x, kept), bind(x, fills)});
  }
  if (llvm::all_of(llvm::seq<size_t>(2, rank),
                   [&](size_t axis) { return pads[axis] == 0 && pads[axis + rank] == 0; }))
    return x;
  arrangeImage(x);
  Layer layer{.frame = frameOf(shape), .across = {1, 1, pads[rank - 1], pads.back()}};
  if (rank == 4)
    layer.down = {1, 1, pads[2], pads[6]};
  return sumWindows(std::move(x), std::move(layer), node.number("value"), shape);
}

/// A slice of the rows and columns of an image is a window of one pixel.
std::optional<Signal> Folder::foldCrop(const Node &node) {
  if (node.op != "Slice" || !signals.contains(node.inputs.front()))
    return std::nullopt;
  Signal x = signalOf(node, 0);
  const Shape &shape = shapeOf(node);
  const Integers starts = node.integers("starts");
  const Integers steps = node.integers("steps");
  if (shape.size() < 3 || shape.size() > 4 || x.shape[0] != 1 || shape == x.shape ||
      shape[1] != x.shape[1] || *llvm::min_element(steps) < 1 ||
      x.places != invert(withAxisLast(x.shape, 1)))
    return std::nullopt;
  arrangeImage(x);
  const auto slideAlong = [&](size_t axis) {
    return ending({1, shape[axis] == 1 ? 1 : steps[axis], -starts[axis]}, x.shape[axis],
                  shape[axis]);
  };
  const Layer layer{.frame = frameOf(shape),
                    .down = shape.size() == 4 ? slideAlong(2) : Slide{},
                    .across = slideAlong(shape.size() - 1)};
  return sumWindows(std::move(x), layer, 0, shape);
}

Signal Folder::foldResize(const Node &node) {
  Signal x = signalOf(node, 0);
  const Shape &shape = shapeOf(node);
  const Frame in = frameOf(x.shape);
  const Frame out = frameOf(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t factor = shape[axis] / x.shape[axis];
    if (node.text("mode") != "nearest" || factor < 1 || (axis < 2 && factor != 1) ||
        nearestSources(node, axis, x.shape[axis], shape[axis]) !=
            traverse({{x.shape[axis], 1}, {factor, 0}}))
      refuseOperator("does not just repeat each pixel a whole number of times",
                     "use the mode 'nearest' with whole scales, or a convolution and DepthToSpace");
  }
  upsample(x, out.height / in.height, out.width / in.width, shape);
  return x;
}

Signal Folder::foldConcat(const Node &node) {
  const Shape &shape = shapeOf(node);
  const size_t axis = node.integer("axis");
  std::vector<Signal> parts;
  for (size_t input = 0; input < node.inputs.size(); ++input)
    parts.push_back(signalOf(node, input));
  const int64_t run = stridesOf(shape)[axis];
  const int64_t outer = elementsOf(shape) / shape[axis] / run;
  // Images join pixel by pixel. Parts that follow each other whole keep whatever order they have.
  const bool joinsPixels =
      run > 1 &&
      (outer > 1
           ? llvm::any_of(parts, [](const Signal &part) { return !llvm::is_sorted(part.places); })
           : llvm::any_of(parts,
                          [&](const Signal &part) { return layerOf(part).frame.pixels() > 1; }));
  Signal y{.shape = shape, .places = Integers(elementsOf(shape))};
  const int64_t pixels = joinsPixels ? outer * run : outer;
  const int64_t channels = elementsOf(shape) / pixels;
  Reals scales;
  Reals offsets;
  for (Signal &part : parts) {
    const int64_t own = std::ssize(part.places) / pixels;
    arrange(part,
            pixels == 1 ? invert(part.places)
                        : withAxisLast(part.shape, joinsPixels ? axis : shape.size()),
            own);
    linearizeByChannel(part);
    const int64_t first = std::ssize(scales);
    const int64_t start = first * (joinsPixels ? run : 1);
    const int64_t length = std::ssize(part.places) / outer;
    for (int64_t index = 0; index < std::ssize(part.places); ++index)
      y.places[(index / length * shape[axis] * run) + start + (index % length)] =
          (part.places[index] / own * channels) + first + (part.places[index] % own);
    for (int64_t channel = 0; channel < own; ++channel) {
      scales.push_back(part.function.scale(channel));
      offsets.push_back(part.function.offset(channel));
    }
    if (first == 0) {
      y.layer = part.layer;
      continue;
    }
    Layer layer{.kind = Kind::Concat,
                .inputs = {y.layer, part.layer},
                .frame = layerOf(y).frame,
                .ranges = layerOf(y).ranges};
    layer.frame.channels += own;
    llvm::append_range(layer.ranges, layerOf(part).ranges);
    y.layer = add(std::move(layer));
  }
  y.function = {{{Step::Kind::Affine, Pattern(scales), Pattern(offsets)}}};
  return y;
}

} // namespace weir::model::fold
