#include "coverage.h"

// The linker defines these around a section, if there is one.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" weir::sim::Statement __start_weir_statements[] __attribute__((weak));
extern "C" weir::sim::Statement __stop_weir_statements[] __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" char weirHasState __attribute__((weak));

namespace weir {
namespace sim {

Coverage coverage() {
  Coverage counts;
  for (const Statement *at = __start_weir_statements; at != __stop_weir_statements; ++at) {
    counts.reached += at->isReached;
    counts.missed += at->isReached == 0 ? at->entry->isReached : 0;
  }
  return counts;
}

bool hasState() { return &weirHasState != nullptr; }

std::vector<const Statement *> statementsToReport() {
  std::vector<const Statement *> found;
  for (const Statement *at = __start_weir_statements; at != __stop_weir_statements; ++at)
    if (at->isNamed != 0 && at->entry->isReached != 0)
      found.push_back(at);
  return found;
}

} // namespace sim
} // namespace weir
