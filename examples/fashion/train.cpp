// Trains a network with its 4-bit weights and activations in the loop, and writes it as QONNX.
// usage: train DATASET_FOLDER MODEL.onnx

#include "dataset.h"
#include "onnx.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

constexpr int epochs = 5, batch = 32, levels = 15;
constexpr float learningRate = 0.004F;
/// The real value of one step of an activation.
constexpr float step = 0.2F;

std::mt19937 generator(1);

/// One number under Adam's rule.
struct Parameter {
  float value = 0, mean = 0, square = 0;

  void update(float &gradient, float rate) {
    mean += 0.1F * (gradient - mean);
    square += 0.005F * (gradient * gradient - square);
    value -= rate * mean / (std::sqrt(square) + 1e-6F);
    gradient = 0;
  }
};

/// `Out` sums of `In` products. Gradients pass straight through the rounding of the weights.
template <int In, int Out> struct Matrix {
  Parameter weights[Out][In], biases[Out];
  float scale = 0, rounded[Out][In] = {}, transposed[In][Out] = {};
  float weightGradients[Out][In] = {}, biasGradients[Out] = {};

  Matrix() {
    std::normal_distribution<float> initial(0, std::sqrt(1.0F / In));
    for (auto &row : weights)
      for (Parameter &weight : row)
        weight.value = initial(generator);
    update(0);
  }

  void update(float rate) {
    float squares = 0;
    for (int o = 0; o < Out; ++o) {
      biases[o].update(biasGradients[o], rate);
      for (int i = 0; i < In; ++i) {
        weights[o][i].update(weightGradients[o][i], rate);
        squares += weights[o][i].value * weights[o][i].value;
      }
    }
    scale = 0.4F * std::sqrt(squares / (In * Out));
    for (int o = 0; o < Out; ++o)
      for (int i = 0; i < In; ++i) {
        float &weight = weights[o][i].value;
        weight = std::clamp(weight, -8.4F * scale, 7.4F * scale);
        transposed[i][o] = rounded[o][i] = scale * std::nearbyint(weight / scale);
      }
  }

  void forward(const float *in, float *out) const {
    float sums[Out];
    for (int o = 0; o < Out; ++o)
      sums[o] = biases[o].value;
    for (int i = 0; i < In; ++i)
      for (int o = 0; o < Out; ++o)
        sums[o] += transposed[i][o] * in[i];
    std::copy_n(sums, Out, out);
  }

  void backward(int o, float gradient, const float *in, float *inGradients) {
    biasGradients[o] += gradient;
    for (int i = 0; i < In; ++i) {
      weightGradients[o][i] += gradient * in[i];
      inGradients[i] += gradient * rounded[o][i];
    }
  }

  /// The quantised weights. ONNX has the channel as the outer index of an image, where training has
  /// it as the inner one.
  std::string addWeights(onnx::Graph &graph, const std::string &name, int channels,
                         const onnx::Integers &shape) const {
    std::vector<float> values;
    for (const auto &row : rounded)
      for (int channel = 0; channel < channels; ++channel)
        for (int i = channel; i < In; i += channels)
          values.push_back(row[i]);
    return graph.quant(name + "_weights", graph.constant(values, shape), scale, 4, true);
  }

  std::string addBiases(onnx::Graph &graph, const std::string &name) const {
    std::vector<float> values;
    for (const Parameter &bias : biases)
      values.push_back(bias.value);
    return graph.quant(name + "_biases", graph.constant(values, {Out}), scale * step, 16, true);
  }
};

/// A padded 3x3 convolution, a 2x2 maximum and a 4-bit activation.
template <int Side, int In, int Out> struct Stage : Matrix<9 * In, Out> {
  static constexpr int pixels = Side * Side;
  float windows[pixels][9 * In] = {}, sums[pixels][Out] = {}, out[pixels / 4 * Out] = {};
  int winners[pixels / 4 * Out] = {};

  /// Visits each run of `In` values that a window takes from the image.
  template <class Visit> static void forEachTap(Visit visit) {
    for (int p = 0; p < pixels; ++p)
      for (int tap = 0; tap < 9; ++tap) {
        const int y = p / Side + tap / 3 - 1, x = p % Side + tap % 3 - 1;
        if (y >= 0 && y < Side && x >= 0 && x < Side)
          visit(p, tap * In, (y * Side + x) * In);
      }
  }

  const float *forward(const float *in) {
    forEachTap([&](int p, int to, int from) { std::copy_n(in + from, In, windows[p] + to); });
    for (int p = 0; p < pixels; ++p)
      Matrix<9 * In, Out>::forward(windows[p], sums[p]);
    for (int i = 0; i < pixels / 4 * Out; ++i) {
      const int o = i % Out, corner = i / Out / (Side / 2) * 2 * Side + i / Out % (Side / 2) * 2;
      int best = corner;
      for (const int p : {corner + 1, corner + Side, corner + Side + 1})
        best = sums[p][o] > sums[best][o] ? p : best;
      winners[i] = best;
      out[i] = step * std::clamp(std::floor(sums[best][o] / step + 0.5F), 0.0F, float(levels));
    }
    return out;
  }

  void backward(const float *gradients, float *inGradients) {
    float windowGradients[pixels][9 * In] = {};
    for (int i = 0; i < pixels / 4 * Out; ++i) {
      const int o = i % Out, p = winners[i];
      if (sums[p][o] > 0 && sums[p][o] < levels * step)
        Matrix<9 * In, Out>::backward(o, gradients[i], windows[p], windowGradients[p]);
    }
    if (inGradients != nullptr)
      forEachTap([&](int p, int from, int to) {
        for (int c = 0; c < In; ++c)
          inGradients[to + c] += windowGradients[p][from + c];
      });
  }

  std::string add(onnx::Graph &graph, const std::string &name, const std::string &input) const {
    using onnx::attribute, onnx::Integers;
    const std::string sum = graph.node(
        name, "Conv",
        {input, this->addWeights(graph, name, In, {Out, In, 3, 3}), this->addBiases(graph, name)},
        attribute("pads", Integers{1, 1, 1, 1}));
    const std::string level =
        graph.quant(name + "_levels", graph.node(name + "_relu", "Relu", {sum}), step, 4, false);
    return graph.node(name + "_pool", "MaxPool", {level},
                      attribute("kernel_shape", Integers{2, 2}) +
                          attribute("strides", Integers{2, 2}));
  }
};

Stage<28, 1, 8> first;
Stage<14, 8, 16> second;
Matrix<784, 10> dense;

/// Returns whether the network was right, and if it `learns` adds up the gradients.
bool show(const Sample &sample, bool learns) {
  float image[784], scores[10];
  for (int i = 0; i < 784; ++i)
    image[i] = step * sample.pixels[i];
  const float *features = second.forward(first.forward(image));
  dense.forward(features, scores);
  const float *best = std::max_element(scores, scores + 10);
  if (learns) {
    float total = 0, secondGradients[784] = {}, firstGradients[14 * 14 * 8] = {};
    for (const float score : scores)
      total += std::exp(score - *best);
    for (int o = 0; o < 10; ++o)
      dense.backward(o, std::exp(scores[o] - *best) / total - float(o == sample.label), features,
                     secondGradients);
    second.backward(secondGradients, firstGradients);
    first.backward(firstGradients, nullptr);
  }
  return best - scores == sample.label;
}

/// It takes pixels from 0 to 255, and gives a score for each class.
std::string model() {
  onnx::Graph graph;
  std::string x =
      graph.quant("pixels", graph.input("image", {1, 1, 28, 28}), 16, 4, false, "FLOOR");
  x = graph.node("scaled", "Mul", {x, graph.constant({step / 16})});
  x = graph.node("features", "Flatten", {second.add(graph, "conv2", first.add(graph, "conv1", x))});
  x = graph.node(
      "scores", "Gemm",
      {x, dense.addWeights(graph, "dense", 16, {10, 784}), dense.addBiases(graph, "dense")},
      onnx::attribute("transB", 1));
  graph.output(x, {1, 10});
  return graph.model("fashion");
}

} // namespace

int main(int count, char **arguments) {
  if (count != 3) {
    std::fputs("usage: train DATASET_FOLDER MODEL.onnx\n", stderr);
    return 2;
  }
  std::vector<Sample> samples = readSamples(arguments[1], "train");
  for (int epoch = 0; epoch < epochs; ++epoch) {
    std::shuffle(samples.begin(), samples.end(), generator);
    int right = 0;
    for (size_t i = 0; i < samples.size(); ++i) {
      right += show(samples[i], true);
      if (i % batch == batch - 1) {
        const float rate = learningRate * (1 - (epoch + float(i) / samples.size()) / epochs);
        first.update(rate), second.update(rate), dense.update(rate / 2);
      }
    }
    std::printf("epoch %d: %.2f%% of the training images\n", epoch + 1,
                100.0 * right / samples.size());
  }

  if (!(std::ofstream(arguments[2], std::ios::binary) << model() << std::flush)) {
    std::fprintf(stderr, "cannot write %s\n", arguments[2]);
    return 2;
  }

  samples = readSamples(arguments[1], "t10k");
  const auto right = std::count_if(samples.begin(), samples.end(),
                                   [](const Sample &sample) { return show(sample, false); });
  std::printf("%.2f%% of the test images\n", 100.0 * right / samples.size());
}
