#pragma once

#include "weir/Graph/Interpreter.h"

namespace weir {

/// `--check-passes`: holds the graph after each pass to what the first graph did on seeded inputs.
class PassChecker {
public:
  /// Calls `bug` if the graph gives other results than before.
  void check(std::string_view pass, const Kernel &kernel);

private:
  /// A few calls in a row, on inputs made from one seed.
  struct Trial {
    uint64_t seed = 0;
    std::vector<PortData> results;
    std::string printed;
    std::map<std::string, std::string> volatileAccesses;
  };

  Trial run(const Kernel &kernel, uint64_t seed, uint64_t stepLimit) const;
  void record(const Kernel &kernel);

  std::optional<Diagnostic> lastFault;
  bool hasRecorded = false;
  /// A graph that a pass left as it was need not run again.
  std::string lastChecked;
  std::vector<Trial> trials;
  /// The words at each port when the trials were recorded. A pass may lift the depth of a pointer.
  std::map<std::string, uint64_t> words;
};

} // namespace weir
