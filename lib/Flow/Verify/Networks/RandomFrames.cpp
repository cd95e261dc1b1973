#include "RandomFrames.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <random>

namespace weir::verify {
namespace {

struct Range {
  double low = 0, high = 0;
};

class Source {
public:
  explicit Source(uint64_t seed) : generator(seed) {}

  /// The standard's distributions differ between libraries.
  double next(Range range = {0, 1}) {
    return range.low +
           (range.high - range.low) * std::ldexp(static_cast<double>(generator() >> 11), -53);
  }

  model::Tensor frame(const model::Value &input, Range range, double density = 1) {
    model::Tensor tensor{input.type, input.shape,
                         std::vector<double>(model::elementsOf(input.shape))};
    for (double &number : tensor.data)
      number = next() < density ? model::convert(next(range), input.type) : 0;
    return tensor;
  }

private:
  std::mt19937_64 generator;
};

/// A model does not say which inputs it expects. This takes the range that gives its first
/// quantiser's codes the greatest entropy.
Range rangeOf(const FramePort &input, const model::Evaluator &evaluator, Source &source) {
  constexpr size_t samples = 512;
  std::pair<double, Range> best{INFINITY, {}};
  for (int power = -8; power <= 16; ++power)
    for (const double low : {0.0, -std::exp2(power)}) {
      const Range range{low, std::exp2(power)};
      std::map<int64_t, double> counts;
      for (size_t drawn = 0; drawn < samples; drawn += input.order.size())
        for (const int64_t code :
             input.encode(prepareFrame(input, evaluator, source.frame(input.tensor, range))))
          ++counts[code];
      double crowding = 0;
      for (const auto &[code, count] : counts)
        crowding += count * std::log(count);
      if (crowding < best.first)
        best = {crowding, range};
    }
  return best.second;
}

} // namespace

model::Tensor prepareFrame(const FramePort &input, const model::Evaluator &evaluator,
                           model::Tensor frame) {
  const model::StreamPort &stream = input.stream;
  return evaluator.run({{stream.port, std::move(frame)}}, stream.carried).at(stream.carried);
}

std::vector<model::Tensor> drawFrames(const FramePort &input, const model::Evaluator &evaluator,
                                      uint64_t count, uint64_t seed) {
  Source source(seed);
  const model::StreamPort &stream = input.stream;
  const bool drawsCodes = stream.carried == stream.port;
  const Range codes{static_cast<double>(stream.lowest), static_cast<double>(stream.highest) + 1};
  const Range whole = drawsCodes ? codes : rangeOf(input, evaluator, source);
  std::vector<model::Tensor> frames;
  for (uint64_t index = 0; index < count; ++index) {
    // Faint frames use at least 8 codes.
    const double gain =
        std::pow(std::min(8 / (codes.high - codes.low), 1.0), index % 2 == 0 ? 0 : source.next());
    const double density = index % 3 == 2 ? source.next() : 1;
    const Range range{whole.low * gain, whole.high * gain};
    if (!drawsCodes) {
      frames.push_back(source.frame(input.tensor, range, density));
      continue;
    }
    Codes drawn(input.order.size());
    for (int64_t &code : drawn)
      code = std::clamp(
          static_cast<int64_t>(source.next() < density ? std::floor(source.next(range)) : 0),
          stream.lowest, stream.highest);
    frames.push_back(input.decode(drawn));
  }
  return frames;
}

} // namespace weir::verify
