#pragma once

#include "weir/Hardware/Netlist.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace weir {

/// What the finished design shows of a pragma, or of one of its options.
struct Verdict {
  /// From best to worst. `Relaxed` stands for something else than was asked, on purpose.
  enum class Status { Honoured, Relaxed, Ignored };

  Status status = Status::Ignored;
  std::string reason;

  bool isIgnored() const { return status == Status::Ignored; }
};

struct PragmaVerdict {
  /// At best `Relaxed` if any option is not honoured.
  Verdict whole;
  /// One for each of `Pragma::settings`.
  std::vector<Verdict> options;

  bool hasIgnoredPart() const;
};

/// In the order of `Kernel::pragmas`.
using Audit = llvm::MapVector<const Pragma *, PragmaVerdict>;

/// Holds each pragma against the scheduled kernel and its hardware. Whatever they do not show is
/// ignored, and gets a warning. `measured` has the verdicts of the loop transformations, by the
/// pragma's place.
Audit auditPragmas(const Kernel &kernel, const hardware::Netlist &netlist, Diagnostics &diagnostics,
                   const std::map<size_t, Verdict> &measured);

/// The same verdicts, on the pragmas of a copy of the kernel.
Audit auditOfCopy(const Audit &audit, const Kernel &copy);

std::string_view nameOf(Verdict::Status status);

} // namespace weir
