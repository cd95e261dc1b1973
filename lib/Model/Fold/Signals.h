#pragma once

#include "Activations.h"
#include "Indices.h"

namespace weir::model::fold {

/// A tensor of the model, as the stream of a layer and what that stands for.
struct Signal {
  size_t layer = 0;
  Shape shape;
  /// For each element, in row-major order, its position in the stream.
  Integers places;
  Function function;
};

/// How exactly a layer's integers must stand for real numbers.
enum class Precision : uint8_t {
  /// They reach a quantiser, which must round them as the model does.
  Exact,
  /// They leave the kernel, or are only compared.
  Final
};

/// Adds layers that change how a signal travels, and never what it stands for.
class SignalBuilder {
public:
  Network network;
  /// For the layers that are added next.
  std::string origin;
  /// The most by which `Precision::Final` has changed a value since this was cleared.
  double approximation = 0;

  const Layer &layerOf(const Signal &signal) const { return network.layers[signal.layer]; }
  Range rangeAt(const Signal &signal, int64_t position) const;
  /// Its type comes from its ranges, which are its sums if it has those.
  size_t add(Layer layer);
  /// A layer that passes on values of `input`, in their type.
  size_t addMover(Layer layer, size_t input);

  /// The values of a tensor that broadcasts to the signal's shape, by their positions in its
  /// stream.
  static Pattern bind(const Signal &signal, const Tensor &tensor);

  /// Builds as much of the function as gives whole numbers.
  void quantize(Signal &signal);
  /// Builds all of the function but a scale and an offset.
  void linearize(Signal &signal, Precision precision);
  /// Makes those the same for all values.
  void align(Signal &signal, Precision precision);
  /// Makes the function affine and the same for all pixels.
  void linearizeByChannel(Signal &signal);
  /// The same, and returns the one integer that stands for `value` in all channels.
  int64_t codeFor(Signal &signal, double value);
  /// Makes larger integers stand for larger values in each channel.
  void makeRising(Signal &signal);
  /// Takes offsets into the integers.
  void centre(Signal &signal, double value = 0);

  /// Sends the elements in `order`, in pixels of `frame`.
  void arrange(Signal &signal, const Integers &order, Frame frame);
  /// The same for any frame with these channels.
  void arrange(Signal &signal, const Integers &order, int64_t channels);
  /// As an image: the tensor has a batch of one, channels, and one or two more axes.
  Frame arrangeImage(Signal &signal);
  /// Makes a tensor of `shape` from the elements `sources`, which may repeat some and omit others.
  void gather(Signal &signal, const Integers &sources, const Shape &shape);
  /// Repeats each pixel.
  void upsample(Signal &signal, int64_t down, int64_t across, const Shape &shape);

  /// The same stream in other pixels.
  void reshape(Signal &signal, Frame frame);

private:
  void fitChannelsToFunction(Signal &signal);
  void activate(Signal &signal, Activation activation, std::vector<Range> ranges, Step meaning);
  void rescale(Signal &signal, const Pattern &units, const Pattern &zeros, const Step *clamp);
  bool linearizeClamp(Signal &signal, Precision precision);
  void selectChannels(Signal &signal, const Integers &channels);
  /// Such a layer can give its channels in any order, for nothing.
  bool followsMatrix(const Signal &signal) const;
  void transpose(Signal &signal, const Axes &axes);
  void move(Signal &signal, Integers sources);
};

/// A tensor of `shape` whose stream is an image.
Frame frameOf(const Shape &shape);

} // namespace weir::model::fold
