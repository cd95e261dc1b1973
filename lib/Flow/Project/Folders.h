#pragma once

#include "Settings.h"

namespace weir::project {

/// The folder within a solution that holds what `weir compile` writes.
inline constexpr const char *ownFolder = "weir";
/// Where the testbench runs.
inline constexpr const char *csimFolder = "csim/build";
inline constexpr const char *cosimFolder = "sim/wrapc";

/// Removes what weir wrote in a project's or a solution's folder, and the folders that this
/// empties.
void reset(const fs::path &folder, Level level);

/// The names of those that weir made.
Words solutionsOf(const fs::path &project);

/// Lists the solutions in `hls.app`, unless that is Vitis' own.
void listSolutions(const fs::path &project);

} // namespace weir::project
