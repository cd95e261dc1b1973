#include "Packing.h"

#include "weir/Model/ImportedModel.h"
#include "weir/Support/Json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::report {
namespace {

using model::StreamPort;

/// "row-major", "channels last", or a pointer to the full layout.
std::string describeOrder(const StreamPort &port, const model::Shape &shape) {
  const std::vector<size_t> order = port.order();
  if (llvm::is_sorted(order))
    return "row-major";
  const size_t channels = shape.size() > 2 ? shape[1] : 1, places = order.size() / channels;
  for (const auto [index, element] : llvm::enumerate(order))
    if (element != index % channels * places + index / channels)
      return "see report.json";
  return "channels last";
}

std::string describeValue(const StreamPort &port) {
  if (!llvm::all_equal(port.scale) || !llvm::all_equal(port.offset))
    return "see report.json";
  const double scale = port.scale.front(), offset = port.offset.front();
  return (scale == 1 ? "code" : fmt::format("code * {:.7g}", scale)) +
         (offset == 0 ? "" : fmt::format(" {} {:.7g}", offset < 0 ? '-' : '+', std::abs(offset)));
}

} // namespace

std::vector<std::vector<std::string>> packingRows(const ImportedModel *model) {
  std::vector<std::vector<std::string>> rows;
  if (model == nullptr)
    return rows;
  for (const StreamPort &port :
       llvm::concat<const StreamPort>(model->kernel.inputs, model->kernel.outputs)) {
    const model::Value &carried = model->graph.values[port.carried];
    rows.push_back(
        {port.name,
         model::toString(carried.shape) + (port.carried == port.port ? "" : ", quantised"),
         describeOrder(port, carried.shape), fmt::format("{} to {}", port.lowest, port.highest),
         describeValue(port), fmt::format("{} bit{}", port.slotBits, port.slotBits == 1 ? "" : "s"),
         fmt::format("{} x {} bits", port.beats(), port.beatBits)});
  }
  return rows;
}

void writePacking(llvm::json::OStream &json, const ImportedModel &model) {
  const auto writePort = [&](const StreamPort &port) {
    const model::Value &carried = model.graph.values[port.carried];
    json.attribute("port", port.name);
    json.attribute("name", jsonText(model.tensorOf(port).name));
    json.attribute("carries", jsonText(carried.name));
    json.attribute("shape", llvm::json::Array(carried.shape));
    json.attributeArray("layout", [&] {
      for (const StreamPort::Axis &axis : port.layout)
        json.value(llvm::json::Object{{"extent", axis.extent}, {"stride", axis.stride}});
    });
    json.attribute("lowest", port.lowest);
    json.attribute("highest", port.highest);
    json.attribute("scale", llvm::json::Array(port.scale));
    json.attribute("offset", llvm::json::Array(port.offset));
    json.attribute("tolerance", port.tolerance);
    json.attribute("slot_bits", port.slotBits);
    json.attribute("beat_bits", port.beatBits);
    json.attribute("beats", port.beats());
  };
  json.attributeObject("model", [&] {
    for (const auto &[key, ports] :
         {std::pair{"inputs", &model.kernel.inputs}, {"outputs", &model.kernel.outputs}})
      json.attributeArray(key, [&] {
        for (const StreamPort &port : *ports)
          json.object([&] { writePort(port); });
      });
  });
}

} // namespace weir::report
