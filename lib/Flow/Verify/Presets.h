#pragma once

#include "DataFile.h"
#include "weir/Graph/Interpreter.h"

namespace weir::verify {

[[noreturn]] void refuseSetting(const std::string &message, const std::string &remedy);

/// W - I of `ap_fixed<W, I, ...>`, and 0 for other types.
int fractionBits(const DataType &type);

/// The numbers that follow `--set PORT=`, or that the file named there holds.
DataFile dataOf(const std::string &value);

/// The words that `--set PORT=VALUE|FILE` options give. Fails with `ExitCode::Usage`.
PortData readPresets(const std::vector<std::string> &settings, const Kernel &kernel);

} // namespace weir::verify
