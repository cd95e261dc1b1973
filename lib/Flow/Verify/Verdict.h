#pragma once

#include "Run.h"
#include "weir/Graph/Interpreter.h"

#include <llvm/Support/JSON.h>

namespace weir::verify {

/// What of the kernel no call of a native run reached.
struct Untested {
  Untested() = default;
  Untested(const Kernel &kernel, const Run &run);

  std::vector<Location> statements;
  std::vector<const Port *> outputs;
  /// The kernel has outputs, and wrote none.
  bool isSilent = false;

  bool empty() const { return statements.empty() && outputs.empty(); }
  Diagnostic describe() const;
  /// For `verify.json`.
  llvm::json::Object toJson() const;
};

/// For `verify.json`: the words that each stream and bus moved in the RTL.
llvm::json::Array describePorts(const Run &rtl);

/// For a kernel whose calls cannot be compared one by one: the outputs that differ over a whole
/// run. A stream agrees if it begins with all that `source` wrote, and any other port if it ends
/// with the same value.
std::vector<const Port *> differingOutputs(const Kernel &kernel,
                                           const std::vector<PortData> &source,
                                           const std::vector<PortData> &tested);

} // namespace weir::verify
