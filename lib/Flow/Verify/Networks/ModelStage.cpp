#include "ModelStage.h"

#include "Flow/Verify/Presets.h"
#include "RandomFrames.h"
#include "weir/Support/Json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::verify {
namespace {

/// A few roundings of a `float`, relative to the size of a number.
constexpr double floatNoise = 0x1p-20;

bool isClose(double left, double right) {
  return std::abs(left - right) <= floatNoise * (std::abs(left) + std::abs(right));
}

std::string elementName(const model::Value &value, size_t element) {
  std::vector<size_t> indices;
  for (const int64_t size : llvm::reverse(value.shape))
    indices.insert(indices.begin(), std::exchange(element, element / size) % size);
  return fmt::format("{}[{}]", model::quoted(value.name), fmt::join(indices, ", "));
}

/// Enough for every layer to meet many values, in a few seconds of simulation.
uint64_t usualFrames(const model::Graph &graph) {
  return std::clamp<int64_t>((int64_t{1} << 23) / std::max<int64_t>(graph.operations, 1), 3, 32);
}

} // namespace

ModelStage::ModelStage(const ImportedModel &imported, const Kernel &kernel,
                       const VerifyOptions &options)
    : graph(imported.graph), kernel(kernel), options(options),
      inFloat(graph, model::Arithmetic::Float) {
  for (const model::StreamPort &stream : imported.kernel.inputs)
    inputs.emplace_back(imported, stream, kernel);
  for (const model::StreamPort &stream : imported.kernel.outputs)
    outputs.emplace_back(imported, stream, kernel);
  for (const std::string &word : options.settings) {
    const auto [input, value] = portOf(word, false);
    if (!batches.emplace(input, readFrames(value, input->tensor)).second)
      refuseSetting(fmt::format("'{}' is set twice", input->port.name), "leave out one of them");
  }
  for (const std::string &word : options.saves)
    saves.push_back(portOf(word, true));
}

/// A port goes by the model's name for it, or by the kernel's. Either side of `=` may hold another.
std::pair<const FramePort *, std::string> ModelStage::portOf(const std::string &word,
                                                             bool isSave) const {
  std::vector<std::string> names;
  for (const FramePort &each : llvm::concat<const FramePort>(outputs, inputs)) {
    if (each.port.isWritten ? !isSave : !options.testbenches.empty())
      continue;
    for (const std::string &name : {each.tensor.name, each.port.name})
      if (word.starts_with(name + '=') && word.size() > name.size() + 1)
        return {&each, word.substr(name.size() + 1)};
    names.push_back(each.port.name);
  }
  refuseSetting(
      fmt::format("'--{} {}' is not a port of the model and a file", isSave ? "save" : "set", word),
      fmt::format("write PORT=FILE, with one of: {}", fmt::join(names, ", ")));
}

Codes ModelStage::encode(const FramePort &input, const model::Tensor &frame,
                         uint64_t &inexact) const {
  const model::Tensor carried = prepareFrame(input, inFloat, frame);
  const Codes codes = input.encode(carried);
  for (const auto [wanted, held] : llvm::zip(carried.data, input.decode(codes).data)) {
    if (isClose(wanted, held))
      continue;
    if (input.stream.carried != input.stream.port)
      bug({}, fmt::format("no code of the port '{}' stands for {}, which its quantiser gives",
                          input.port.name, wanted));
    ++inexact;
  }
  return codes;
}

std::vector<PortData> ModelStage::makeCalls(Diagnostics &diagnostics) {
  uint64_t count = !batches.empty()      ? batches.begin()->second.size()
                   : options.frames != 0 ? options.frames
                                         : std::max<uint64_t>(usualFrames(graph), options.calls);
  for (const auto &[input, batch] : batches)
    if (batch.size() != count)
      refuseSetting(fmt::format("'{}' is given {} frames, and '{}' {}", input->port.name,
                                batch.size(), batches.begin()->first->port.name, count),
                    "give each input as many");
  if (options.frames != 0 && options.frames > count)
    refuseSetting(
        fmt::format("--set gives {} frames, and --frames asks for {}", count, options.frames),
        "leave out --frames");
  count = options.frames != 0 ? options.frames : count;
  // A second call shows that the first leaves nothing behind.
  const uint64_t usualCalls = batches.empty() && options.frames == 0 ? 2 : 1;
  constexpr uint64_t mostInCall = 65535;
  std::vector<PortData> calls(std::clamp<uint64_t>(options.calls != 0 ? options.calls : usualCalls,
                                                   llvm::divideCeil(count, mostInCall), count));
  std::vector<uint64_t> sizes(calls.size());
  for (const auto &[index, input] : llvm::enumerate(inputs)) {
    if (!batches.contains(&input))
      batches[&input] = drawFrames(input, inFloat, count, options.seed * inputs.size() + index);
    batches[&input].resize(count);
    uint64_t inexact = 0;
    for (const auto &[frame, tensor] : llvm::enumerate(batches[&input])) {
      input.append(encode(input, tensor, inexact), calls[frame * calls.size() / count]);
      sizes[frame * calls.size() / count] += index == 0 ? 1 : 0;
    }
    if (inexact != 0)
      diagnostics.report(
          warning(
              "input-rounded", {},
              fmt::format(
                  "the port '{}' holds {} to {} in steps of {}, so {} of its {} values "
                  "are replaced with the nearest, for the model too",
                  input.port.name,
                  static_cast<double>(input.stream.lowest) * input.scaleOf(0) + input.offsetOf(0),
                  static_cast<double>(input.stream.highest) * input.scaleOf(0) + input.offsetOf(0),
                  input.scaleOf(0), inexact, count * input.order.size()))
              .help("choose another type with --input-type"));
  }
  const Port &counter = kernel.ports.back();
  for (auto [call, size] : llvm::zip(calls, sizes)) {
    call[dataName(counter)] = {llvm::APInt(counter.element.bits, size)};
    for (const FramePort &output : outputs)
      call[dataName(output.port)] = {};
  }
  return calls;
}

std::optional<Diagnostic> ModelStage::collect(const std::vector<PortData> &given,
                                              const std::vector<PortData> &results) {
  if (given.size() != results.size())
    fail(error("option-conflict", {},
               "the inputs of these calls are too large to be compared with the model")
             .help("give fewer frames"),
         ExitCode::Usage);
  for (const auto &[call, result] : llvm::zip(given, results))
    for (uint64_t index = 0; index < call.at(dataName(kernel.ports.back())).front().getZExtValue();
         ++index) {
      Frame &frame = frames.emplace_back();
      for (const FramePort &each : llvm::concat<const FramePort>(inputs, outputs)) {
        const bool isOutput = each.port.isWritten;
        std::optional<Codes> codes = each.read(isOutput ? result : call, index);
        if (!codes)
          return error("model-mismatch", each.port.location,
                       fmt::format("frame {} of '{}' is not {} beats with TLAST on the last",
                                   frames.size() - 1, each.port.name, each.stream.beats()));
        for (const int64_t code : *codes)
          if (code < each.stream.lowest || code > each.stream.highest)
            return error("model-mismatch", each.port.location,
                         fmt::format("frame {} of '{}' holds the code {}, outside {} to {}",
                                     frames.size() - 1, each.port.name, code, each.stream.lowest,
                                     each.stream.highest));
        (isOutput ? frame.outputs : frame.inputs).push_back(std::move(*codes));
      }
    }
  return std::nullopt;
}

std::optional<std::string> ModelStage::findDifference(const Frame &frame,
                                                      const model::Tensors &values) const {
  for (const auto &[output, codes] : llvm::zip(outputs, frame.outputs)) {
    const std::vector<double> &wanted = values.at(output.stream.carried).data;
    const std::vector<double> got = output.decode(codes).data;
    for (const auto [index, element] : llvm::enumerate(output.order)) {
      const double step = std::abs(output.scaleOf(index)),
                   offset = std::abs(output.offsetOf(index));
      // However large the sum, the next code is never near enough.
      const double noise = std::min(floatNoise * (std::abs(got[element]) + offset + step),
                                    step == 0 ? INFINITY : step / 4);
      if (!(std::abs(got[element] - wanted[element]) <= output.stream.tolerance + noise))
        return fmt::format("{} is {:.9g} from the kernel and {:.9g} from the model",
                           elementName(output.carried, element), got[element], wanted[element]);
    }
  }
  return std::nullopt;
}

/// Up to the first node that takes another step, the two runs differ only by rounding.
void ModelStage::noteRounding(uint64_t frame, const model::Tensors &floats,
                              const model::Tensors &exact) {
  for (const model::Node &node : graph.nodes) {
    const model::ValueId from = node.inputs.front(), to = node.outputs.back();
    if (!model::isDiscontinuous(node) || !floats.contains(from) || !floats.contains(to))
      continue;
    for (const auto [element, rounded, real] :
         llvm::enumerate(floats.at(to).data, exact.at(to).data)) {
      if (isClose(rounded, real))
        continue;
      Rounding &rounding = roundings[&node];
      rounding.frames.push_back(frame);
      if (rounding.frames.size() > 1)
        return;
      rounding.example = fmt::format("in frame {}, {} is {:.9g} in float and {:.9g} exactly", frame,
                                     elementName(graph.values[to], element), rounded, real);
      if (graph.values[from].shape == graph.values[to].shape)
        rounding.example += fmt::format(", from {:.9g} and {:.12g}", floats.at(from).data[element],
                                        exact.at(from).data[element]);
      return;
    }
  }
}

std::optional<Diagnostic> ModelStage::compare(Diagnostics &diagnostics) {
  std::optional<model::Evaluator> exactly;
  for (const auto &[index, frame] : llvm::enumerate(frames)) {
    model::Tensors given, floats;
    for (const auto &[input, codes] : llvm::zip(inputs, frame.inputs)) {
      const model::ValueId id = input.stream.carried;
      for (double &number : (floats[id] = given[id] = input.decode(codes)).data)
        number = model::convert(number, input.carried.type);
    }
    floats = inFloat.run(std::move(floats));
    if (!findDifference(frame, floats))
      continue;
    if (!exactly)
      exactly.emplace(graph, model::Arithmetic::Exact);
    const model::Tensors exact = exactly->run(std::move(given));
    if (const std::optional<std::string> difference = findDifference(frame, exact))
      return error("model-mismatch", {}, fmt::format("in frame {}, {}", index, *difference))
          .note({}, "rounding is not the cause: the model gives that in exact arithmetic")
          .help("this is a bug in weir; please report it with the model");
    noteRounding(index, floats, exact);
  }
  if (roundings.empty())
    return std::nullopt;
  Diagnostic found = remark("model-rounding", {}, "");
  size_t count = 0;
  for (const auto &[node, rounding] : roundings) {
    count += rounding.frames.size();
    found.notes.emplace_back(Location{}, fmt::format("{} is the first to differ in {} of them: {}",
                                                     graph.describe(*node), rounding.frames.size(),
                                                     rounding.example));
  }
  found.message = fmt::format("in {} of {} frames, float rounding takes a value across a threshold "
                              "and changes an output; the kernel gives the exact result",
                              count, frames.size());
  diagnostics.report(std::move(found));
  return std::nullopt;
}

void ModelStage::save() const {
  for (const auto &[port, path] : saves) {
    std::vector<model::Tensor> tensors;
    if (!port->port.isWritten)
      tensors = batches.at(port);
    else
      for (const Frame &frame : frames)
        tensors.push_back(port->decode(frame.outputs[port - outputs.data()]));
    saveFrames(path, port->tensor, tensors);
  }
}

llvm::json::Object ModelStage::toJson() const {
  llvm::json::Array nodes;
  for (const auto &[node, rounding] : roundings)
    nodes.push_back(
        llvm::json::Object{{"node", jsonText(node->name)},
                           {"tensor", jsonText(graph.values[node->outputs.back()].name)},
                           {"frames", rounding.frames}});
  return llvm::json::Object{{"frames", frames.size()}, {"rounding", std::move(nodes)}};
}

} // namespace weir::verify
