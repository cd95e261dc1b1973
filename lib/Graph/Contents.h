#pragma once

#include "weir/Graph/Interpreter.h"

#include <unordered_map>

namespace weir {

/// The words of every memory and channel, as the interpreter sees them.
class Contents {
public:
  /// Forgets all but statics, and queues the words of input streams.
  void beginCall(const Kernel &kernel, PortData &ports);
  /// Hands queued words back to their ports.
  void endCall(const Kernel &kernel);

  /// The row-major source element at these subscripts, or nothing if it is out of range.
  std::optional<uint64_t> locate(const Memory &memory, llvm::ArrayRef<uint64_t> subscripts) const;
  /// Nothing if the word is unwritten.
  std::optional<llvm::APInt> load(const Memory &memory, uint64_t address);
  void store(const Memory &memory, uint64_t address, const llvm::APInt &word);

  std::deque<llvm::APInt> &queue(const Channel &channel) { return queues[&channel]; }
  const llvm::APInt &scalar(const Port &port) const { return data->at(port.name).front(); }

private:
  Wide valueOf(const Extent &extent) const;
  std::vector<uint64_t> movedElements(const Port &port) const;

  PortData *data = nullptr;
  std::unordered_map<const Memory *, std::unordered_map<uint64_t, llvm::APInt>> written;
  std::unordered_map<const Channel *, std::deque<llvm::APInt>> queues;
};

/// What `printf` makes of the text of a `Print` and the values of its operands.
std::string formatPrint(const Op &print, llvm::ArrayRef<llvm::APInt> arguments);

} // namespace weir
