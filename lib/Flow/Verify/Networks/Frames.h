#pragma once

// A model's frames on their way to and from the words of its kernel's streams.

#include "weir/Graph/Interpreter.h"
#include "weir/Model/ImportedModel.h"

namespace weir::verify {

/// One frame of one port, in the stream's order.
using Codes = std::vector<int64_t>;

class FramePort {
public:
  FramePort(const ImportedModel &imported, const model::StreamPort &stream, const Kernel &kernel);

  /// The codes nearest to the values of `stream.carried`.
  Codes encode(const model::Tensor &carried) const;
  model::Tensor decode(const Codes &codes) const;
  double scaleOf(size_t code) const { return stream.scale[code % stream.scale.size()]; }
  double offsetOf(size_t code) const { return stream.offset[code % stream.offset.size()]; }

  void append(const Codes &codes, PortData &call) const;
  /// Nothing if the call lacks that frame, or TLAST does not mark exactly its last beat.
  std::optional<Codes> read(const PortData &call, uint64_t frame) const;

  const model::StreamPort &stream;
  /// The graph's input or output, and what the codes stand for.
  const model::Value &tensor, &carried;
  const Port &port;
  /// For each code, its element of `carried`.
  const std::vector<size_t> order;

private:
  const DataType::Field &field(std::string_view name) const;
};

/// The batch of `--set`, in the model's units and layout.
std::vector<model::Tensor> readFrames(const std::string &value, const model::Value &input);

/// Writes a batch in the form that `readFrames` takes.
void saveFrames(const std::string &path, const model::Value &tensor,
                const std::vector<model::Tensor> &frames);

} // namespace weir::verify
