// Which statements of the kernel have run. `weir verify` puts these records into its native build.
#pragma once

#include <cstdint>
#include <vector>

namespace weir {
namespace sim {

/// Laid out as weir's lib/Flow/Verify/Instrument.cpp makes it.
struct Statement {
  uint8_t isReached;
  /// Else an arm of `?:`, or an equality that holds: worth reaching, but not named if it is not.
  uint8_t isNamed;
  uint32_t line, column;
  const char *file;
  /// The first statement of its function. Where that never ran, its caller is the one to name.
  const Statement *entry;
};

struct Coverage {
  uint64_t reached = 0, missed = 0;
};

Coverage coverage();
/// Whether the kernel uses a static or global variable.
bool hasState();
std::vector<const Statement *> statementsToReport();

} // namespace sim
} // namespace weir
