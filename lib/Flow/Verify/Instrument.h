#pragma once

#include <filesystem>
#include <string>

namespace weir::verify {

struct Instrumentation {
  /// The kernel's. Calls of it stay calls, for the linker to divert.
  std::string symbol;
  /// Statements in the files of this folder are not the user's. Empty to mark no statement.
  std::string library;
  /// Also marks the arms of `?:`, and equalities that hold.
  bool marksConditions = false;
};

/// Makes unoptimised bitcode report to the simulation runtime what the C++ does as it is written:
/// each access through a pointer whose top bits name a port (`hlslib/sim/footprint.cpp`), and each
/// statement that runs (`hlslib/sim/coverage.h`). It shares nothing with weir's front end.
void instrument(const std::filesystem::path &bitcode, const Instrumentation &options);

/// Changes whenever `instrument` would give something else.
std::string keyOf(const Instrumentation &options);

} // namespace weir::verify
