#include "weir/Model/Import.h"

#include "Network.h"

#include <llvm/Support/MathExtras.h>

#include <bit>

namespace weir::model {
namespace {

constexpr unsigned usualBeatBits = 32;
constexpr unsigned widestBeatBits = 4096;

void chooseWidths(StreamPort &port, Range type, const ImportOptions &options) {
  port.lowest = type.low;
  port.highest = type.high;
  port.slotBits = std::bit_ceil(type.bits());
  port.beatBits = std::max(options.streamBits.value_or(usualBeatBits), port.slotBits);
  while (!options.streamBits && options.interval && port.beatBits < widestBeatBits &&
         std::cmp_greater(port.beats(), std::max<uint64_t>(*options.interval, 1)))
    port.beatBits *= 2;
}

} // namespace

std::vector<size_t> StreamPort::order() const {
  std::vector<size_t> indices{0};
  for (const Axis &axis : layout) {
    std::vector<size_t> finer;
    finer.reserve(indices.size() * axis.extent);
    for (const size_t start : indices)
      for (int64_t step = 0; step < axis.extent; ++step)
        finer.push_back(start + (step * axis.stride));
    indices = std::move(finer);
  }
  return indices;
}

int64_t StreamPort::codes() const {
  int64_t count = 1;
  for (const Axis &axis : layout)
    count *= axis.extent;
  return count;
}

int64_t StreamPort::beats() const { return llvm::divideCeilSigned(codes() * slotBits, beatBits); }

Imported importModel(const Graph &graph, const ImportOptions &options, Diagnostics &diagnostics) {
  Network network = fold::foldGraph(graph, diagnostics);
  fold::simplify(network);
  for (size_t index = 0; index < network.inputs.size(); ++index)
    chooseWidths(network.inputs[index], network.layers[index].type, options);
  for (size_t index = 0; index < network.outputs.size(); ++index)
    chooseWidths(network.outputs[index], network.layers[network.results[index]].type, options);
  return writeKernel(graph, std::move(network), options.top);
}

} // namespace weir::model
