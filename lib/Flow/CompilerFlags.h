#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weir {

/// The headers in hlslib/ need C++14, which also takes code written for the standards before it.
std::string supportedStandard(std::string_view standard);

/// The flags that were meant for GCC or for Vitis' compiler, by what they do. Those that only
/// concern warnings, debugging or the speed of a program are in none of the lists.
struct SortedFlags {
  /// They decide what the source says, so synthesis and simulation both need them.
  std::vector<std::string> meaning;
  std::vector<std::string> linking;
  std::vector<std::string> others;
};

/// Paths in the flags for `source` are taken to start at `folder`.
SortedFlags sortFlags(const std::vector<std::string> &flags, const std::string &source,
                      const std::filesystem::path &folder);

} // namespace weir
