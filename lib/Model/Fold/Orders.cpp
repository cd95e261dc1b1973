// Changes the order in which a signal travels.

#include "Signals.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <numeric>

namespace weir::model::fold {
namespace {

/// Selecting channels takes registers for a whole pixel.
constexpr int64_t mostSelectedChannels = 4096;
constexpr int64_t mostChannelsToSelectFirst = 256;

/// Whether each pixel that `sources` makes of `count` values takes the same of `channels`.
bool staysInPixels(const Integers &sources, int64_t count, int64_t channels) {
  for (int64_t position = count; position < std::ssize(sources); ++position)
    if (sources[position] != sources[position - count] + channels)
      return false;
  return *llvm::max_element(llvm::ArrayRef(sources).take_front(count)) < channels;
}

/// Of positions that are all below their count.
bool hasRepeats(const Integers &positions) {
  std::vector<char> isSeen(positions.size());
  return llvm::any_of(positions,
                      [&](int64_t position) { return std::exchange(isSeen[position], 1); });
}

} // namespace

Frame frameOf(const Shape &shape) {
  if (shape.size() < 3 || shape.size() > 4 || shape[0] != 1)
    refuseOperator(fmt::format("works on a tensor of {}", toString(shape)),
                   "export with a batch of one, and with images of one or two dimensions");
  return {shape.size() == 4 ? shape[2] : 1, shape.back(), shape[1]};
}

size_t SignalBuilder::addMover(Layer layer, size_t input) {
  const Layer &from = network.layers[input];
  const Range type = from.type;
  layer.inputs = {input};
  if (layer.ranges.empty()) {
    // Channels that meet in one have the range of all.
    const int64_t period = layer.kind == Layer::Kind::Transpose
                               ? std::gcd(from.frame.channels, layer.arguments[2])
                               : std::gcd(from.frame.channels, layer.frame.channels);
    std::vector<Range> ranges(from.ranges.begin(), from.ranges.begin() + period);
    for (const auto [channel, range] : llvm::enumerate(from.ranges))
      ranges[channel % period] = Range::of({ranges[channel % period], range});
    for (int64_t channel = 0; channel < layer.frame.channels; ++channel)
      layer.ranges.push_back(ranges[channel % period]);
  }
  const size_t index = add(std::move(layer));
  network.layers[index].type = type;
  return index;
}

void SignalBuilder::reshape(Signal &signal, Frame frame) {
  if (layerOf(signal).frame != frame)
    signal.layer = addMover({.kind = Layer::Kind::Reshape, .frame = frame}, signal.layer);
}

void SignalBuilder::selectChannels(Signal &signal, const Integers &channels) {
  Frame frame = layerOf(signal).frame;
  frame.channels = std::ssize(channels);
  signal.layer = addMover({.kind = Layer::Kind::SelectChannels,
                           .frame = frame,
                           .ranges = pick(layerOf(signal).ranges, channels),
                           .weights = {1, channels}},
                          signal.layer);
}

/// Brings each loop of `axes` in turn before all the stream's loops that are still out of place.
void SignalBuilder::transpose(Signal &signal, const Axes &axes) {
  Axes present = axes;
  llvm::sort(present, [](const auto &a, const auto &b) { return a.stride > b.stride; });
  for (const StreamPort::Axis &wanted : axes) {
    const auto found = std::ranges::find(present, wanted.stride, &StreamPort::Axis::stride);
    Integers arguments{1, wanted.extent, 1};
    for (auto axis = present.begin(); axis != present.end(); ++axis)
      if (axis != found)
        arguments[axis < found ? 0 : 2] *= axis->extent;
    present.erase(found);
    if (arguments[0] != 1)
      signal.layer = addMover(
          {.kind = Layer::Kind::Transpose, .frame = layerOf(signal).frame, .arguments = arguments},
          signal.layer);
  }
}

/// Makes a stream of the values at the positions `sources`.
void SignalBuilder::move(Signal &signal, Integers sources) {
  const Frame frame = layerOf(signal).frame;
  const int64_t count = std::ssize(sources);
  if (count == frame.values() && sources == traverse({{count, 1}}))
    return;
  signal.function = signal.function.moved(sources);
  const bool isPermutation = count == frame.values() && !hasRepeats(sources);
  // The channels go in the order of their first use, which leaves long runs to transpose.
  if (isPermutation && (frame.channels <= mostChannelsToSelectFirst || followsMatrix(signal))) {
    llvm::SetVector<int64_t, Integers> channels;
    for (size_t next = 0; std::ssize(channels) < frame.channels; ++next)
      channels.insert(sources[next] % frame.channels);
    if (!llvm::is_sorted(channels)) {
      const Integers places = invert(channels.getArrayRef());
      for (int64_t &source : sources)
        source += places[source % frame.channels] - (source % frame.channels);
      selectChannels(signal, channels.takeVector());
    }
  }
  if (const std::optional<Axes> axes = isPermutation ? findAxes(sources) : std::nullopt)
    return transpose(signal, *axes);
  const int64_t each = count / frame.pixels();
  if (count % frame.pixels() == 0 && staysInPixels(sources, each, frame.channels))
    sources.resize(each);
  else
    reshape(signal, {1, 1, frame.values()});
  if (std::max(layerOf(signal).frame.channels, std::ssize(sources)) > mostSelectedChannels)
    refuseOperator("needs its input in an order that is neither a transposition nor a choice of "
                   "channels",
                   "move the reordering or slicing out of the model");
  selectChannels(signal, sources);
}

bool SignalBuilder::followsMatrix(const Signal &signal) const {
  const Layer *layer = &layerOf(signal);
  if (layer->kind == Layer::Kind::Activate)
    layer = &network.layers[layer->inputs.front()];
  return layer->isMatrix() && layer->groups == 1;
}

void SignalBuilder::arrange(Signal &signal, const Integers &order, Frame frame) {
  move(signal, pick(signal.places, order));
  signal.places = invert(order);
  reshape(signal, frame);
}

void SignalBuilder::arrange(Signal &signal, const Integers &order, int64_t channels) {
  const Frame frame = layerOf(signal).frame;
  arrange(signal, order,
          frame.channels == channels ? frame : Frame{1, std::ssize(order) / channels, channels});
}

Frame SignalBuilder::arrangeImage(Signal &signal) {
  const Frame frame = frameOf(signal.shape);
  arrange(signal, withAxisLast(signal.shape, 1), frame);
  return frame;
}

void SignalBuilder::gather(Signal &signal, const Integers &sources, const Shape &shape) {
  Integers positions = pick(signal.places, sources);
  signal.shape = shape;
  if (positions.size() == signal.places.size() && !hasRepeats(positions)) {
    signal.places = std::move(positions);
    return;
  }
  // What is kept stays in its order.
  Integers order = traverse({{std::ssize(positions), 1}});
  llvm::stable_sort(order, [&](int64_t a, int64_t b) { return positions[a] < positions[b]; });
  move(signal, pick(positions, order));
  signal.places = invert(order);
}

void SignalBuilder::upsample(Signal &signal, int64_t down, int64_t across, const Shape &shape) {
  const Frame frame = arrangeImage(signal);
  if (frame.channels % signal.function.period() != 0)
    linearizeByChannel(signal);
  signal.shape = shape;
  signal.places = invert(withAxisLast(shape, 1));
  if (down * across != 1)
    signal.layer = addMover(
        {.kind = Layer::Kind::Upsample, .frame = frameOf(shape), .arguments = {down, across}},
        signal.layer);
}

} // namespace weir::model::fold
