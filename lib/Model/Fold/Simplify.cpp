#include "Activations.h"
#include "Indices.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir::model::fold {
namespace {

using Kind = Layer::Kind;

/// Channels are kept in multiples of this, so that lanes can divide them.
constexpr size_t channelGrain = 4;

bool isPlainMatrix(const Layer &layer) { return layer.isMatrix() && layer.groups == 1; }

void selectRows(Layer &layer, const Integers &rows) {
  if (layer.weights.rows() == 1)
    layer.weights.data = pick(
        layer.weights.data, traverse({{std::ssize(rows), 0}, {std::ssize(layer.weights.data), 1}}));
  else
    layer.weights.selectRows(rows);
  if (layer.activation)
    for (Table *table : layer.activation->tables())
      table->selectRows(rows);
  layer.sums = pick(layer.sums, rows);
  layer.ranges = pick(layer.ranges, rows);
  layer.frame.channels = std::ssize(rows);
}

/// Negates rows of weights in place of their sums, unless they would need another bit.
void absorbNegations(Layer &layer, Activation &activation) {
  const Integers &negations = activation.negations.data;
  if (negations.empty() || (layer.isBipolar && activation.thresholds.data.empty()))
    return;
  Table weights = layer.weights;
  std::vector<Range> sums = layer.sums;
  Table thresholds = activation.thresholds;
  if (layer.isBipolar && thresholds.rows() == 1)
    thresholds.data =
        pick(thresholds.data, traverse({{std::ssize(sums), 0}, {std::ssize(thresholds.data), 1}}));
  for (size_t row = 0; row < weights.rows(); ++row) {
    if (negations[row % negations.size()] == 0)
      continue;
    // Bipolar weights then count the values that disagreed.
    int64_t total = 0;
    for (int64_t &weight : weights.row(row)) {
      total += layer.hasBitWeights || (layer.isBipolar && weight != 0) ? 1 : 0;
      weight = (layer.hasBitWeights ? 1 : 0) - weight;
    }
    sums[row] = scaleRange(sums[row], -1, total);
    for (size_t step = 0; layer.isBipolar && step < thresholds.columns; ++step)
      thresholds.row(row)[step] += total;
  }
  if (!layer.isBipolar && Range::of(weights.data).bits() > Range::of(layer.weights.data).bits())
    return;
  layer.weights = std::move(weights);
  layer.sums = std::move(sums);
  activation.thresholds = std::move(thresholds);
  activation.negations = {};
}

/// Whether `before` could take over the work of `layer`, its only reader, and now has.
bool absorb(Layer &before, Layer &layer) {
  if (layer.kind == Kind::Activate && !before.sums.empty() && !before.activation) {
    before.activation = std::move(layer.activation);
    before.ranges = layer.ranges;
    before.type = layer.type;
    if (before.isMatrix() && before.activation)
      absorbNegations(before, *before.activation);
    return true;
  }
  if (layer.kind == Kind::SelectChannels && isPlainMatrix(before)) {
    selectRows(before, layer.weights.data);
    return true;
  }
  if (layer.kind == Kind::Reshape &&
      (before.kind == Kind::Receive || before.kind == Kind::Reshape)) {
    before.frame = layer.frame;
    before.ranges = layer.ranges;
    return true;
  }
  return false;
}

/// Removes the channels of `before` that have only weights of zero in `layer`, its only reader.
void prune(Layer &before, Layer &layer) {
  const size_t channels = before.frame.channels;
  std::vector<char> isUsed(channels);
  size_t channel = 0;
  for (const int64_t weight : layer.weights.data) {
    isUsed[channel] |= weight != 0 ? 1 : 0;
    channel = channel + 1 == channels ? 0 : channel + 1;
  }
  const size_t used = llvm::count(isUsed, 1);
  size_t spare = llvm::alignTo(std::max<size_t>(used, 1), channelGrain) - used;
  // A count with few divisors would cost more than a few channels do.
  if (8 * (used + spare) > 7 * channels)
    return;
  Integers kept;
  for (size_t index = 0; index < channels; ++index)
    if (isUsed[index] != 0 || spare != 0) {
      spare -= isUsed[index] != 0 ? 0 : 1;
      kept.push_back(static_cast<int64_t>(index));
    }
  selectRows(before, kept);
  Table weights{layer.weights.columns / channels * kept.size()};
  for (size_t start = 0; start < layer.weights.data.size(); start += channels)
    for (const int64_t index : kept)
      weights.data.push_back(layer.weights.data[start + index]);
  layer.weights = std::move(weights);
}

} // namespace

void simplify(Network &network) {
  std::vector<Layer> &layers = network.layers;
  std::vector<unsigned> readers = network.countReaders();
  Integers successors = traverse({{std::ssize(layers), 1}});
  for (const auto [index, layer] : llvm::enumerate(layers)) {
    for (size_t &input : layer.inputs)
      input = successors[input];
    if (readers[index] == 0 || layer.inputs.size() != 1)
      continue;
    if (const size_t input = layer.inputs.front();
        readers[input] == 1 && absorb(layers[input], layer)) {
      successors[index] = static_cast<int64_t>(input);
      readers[input] = std::exchange(readers[index], 0);
    }
  }
  for (size_t &result : network.results)
    result = successors[result];
  for (size_t index = layers.size(); index-- > 0;)
    if (Layer &layer = layers[index];
        readers[index] != 0 && isPlainMatrix(layer) && !layer.hasBitWeights)
      if (const size_t input = layer.inputs.front();
          readers[input] == 1 && isPlainMatrix(layers[input]))
        prune(layers[input], layer);
}

} // namespace weir::model::fold
