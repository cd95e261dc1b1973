#pragma once

#include "Frames.h"
#include "weir/Flow/Verify.h"
#include "weir/Model/Evaluate.h"

#include <llvm/Support/JSON.h>

namespace weir::verify {

/// Gives a model's kernel its frames, and compares what comes back with the model's own graph.
class ModelStage {
public:
  /// Fails with `ExitCode::Usage` on a bad `--set` or `--save`.
  ModelStage(const ImportedModel &imported, const Kernel &kernel, const VerifyOptions &options);

  /// The inputs of each call: the batches of `--set`, or random ones.
  std::vector<PortData> makeCalls(Diagnostics &diagnostics);
  /// Takes the frames out of what the calls were given, and what they gave.
  std::optional<Diagnostic> collect(const std::vector<PortData> &given,
                                    const std::vector<PortData> &results);
  /// The first output that float rounding at a threshold does not explain.
  std::optional<Diagnostic> compare(Diagnostics &diagnostics);
  void save() const;

  size_t frameCount() const { return frames.size(); }
  llvm::json::Object toJson() const;

private:
  struct Frame {
    std::vector<Codes> inputs, outputs;
  };
  /// The frames in which a node is the first to round otherwise in float.
  struct Rounding {
    std::vector<uint64_t> frames;
    std::string example;
  };

  std::pair<const FramePort *, std::string> portOf(const std::string &word, bool isSave) const;
  Codes encode(const FramePort &input, const model::Tensor &frame, uint64_t &inexact) const;
  std::optional<std::string> findDifference(const Frame &frame, const model::Tensors &values) const;
  void noteRounding(uint64_t frame, const model::Tensors &floats, const model::Tensors &exact);

  const model::Graph &graph;
  const Kernel &kernel;
  const VerifyOptions &options;
  const model::Evaluator inFloat;
  std::vector<FramePort> inputs, outputs;
  /// In the model's own units.
  std::map<const FramePort *, std::vector<model::Tensor>> batches;
  std::vector<std::pair<const FramePort *, std::string>> saves;
  std::vector<Frame> frames;
  std::map<const model::Node *, Rounding> roundings;
};

} // namespace weir::verify
