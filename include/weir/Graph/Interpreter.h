#pragma once

#include "weir/Graph/Kernel.h"

#include <functional>
#include <map>
#include <set>

namespace weir {

/// The words at each port, by port name: one for a scalar, the row-major source elements of an
/// array however it is split or streamed, and the queue of a stream. The result is "return".
using PortData = std::map<std::string, std::vector<llvm::APInt>>;

/// The name under which `PortData` and the user know a port.
std::string dataName(const Port &port);

/// Runs a kernel's graph, keeping its statics between calls. Tasks are interleaved. A channel is
/// unbounded unless it hands over a memory.
///
/// Throws a located `Failure` on a read of an unwritten word (`unwritten-read`), a subscript out
/// of range (`out-of-bounds`), a failed `assert` (`assertion-failed`), a false `DependenceFact`
/// (`false-dependence`), a read that can never succeed (`deadlock`) and after `stepLimit`
/// operations (`step-limit`).
class Interpreter {
public:
  explicit Interpreter(const Kernel &kernel);
  ~Interpreter();

  /// One call. Reads inputs from `data`, and leaves outputs and unread stream words there.
  void call(PortData &data);

  uint64_t stepLimit = 200'000'000;
  /// Whether a read of an unwritten word fails, or gives an arbitrary value.
  bool checksUnwrittenReads = true;
  /// Loads that may find an unwritten word all the same.
  std::set<const Op *> uncheckedLoads;
  /// If set, gives the next word of an input stream that has run dry.
  std::function<llvm::APInt(const Port &)> refill;
  /// A load or store that happens, in one of its lanes.
  struct Access {
    const Op *op = nullptr;
    uint64_t address = 0;
    /// The loop whose own body holds it, or null. Each run of any loop has a number of its own.
    const Loop *loop = nullptr;
    uint64_t run = 0;
    uint64_t iteration = 0;
  };
  std::function<void(const Access &)> onAccess;
  /// What `Print` operations wrote.
  std::string printed;
  /// The volatile accesses in order: of each port by its name, and of all outside tasks under "".
  std::map<std::string, std::string> volatileAccesses;

private:
  class Machine;
  std::unique_ptr<Machine> machine;
};

} // namespace weir
