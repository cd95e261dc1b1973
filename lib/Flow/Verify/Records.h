#pragma once

#include "weir/Graph/Interpreter.h"

#include <filesystem>

namespace weir::verify {

/// The inputs or the outputs of each call, as the simulation runtime records them: 'C', then for
/// each port a 64-bit count and so many words, each in whole bytes. All is little-endian.
std::vector<PortData> readRecord(const std::filesystem::path &path, const Kernel &kernel);

/// One call in that form without its 'C'. A port that `data` lacks has a count of all ones.
std::string printPresets(const PortData &data, const Kernel &kernel);

} // namespace weir::verify
