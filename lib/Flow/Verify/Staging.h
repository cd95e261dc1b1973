#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weir::verify {

/// Fills `folder` for a testbench to run in, as Vitis does: with a copy of each data file among
/// `testbench`, and a link to each folder. Returns `folder`.
std::filesystem::path stageData(const std::filesystem::path &folder,
                                const std::vector<std::string> &testbench);

/// Removes what `stageData` put there, and returns whether it had. What a link leads to stays.
bool unstageData(const std::filesystem::path &folder);

} // namespace weir::verify
