#pragma once

#include "Toolchain.h"
#include "weir/Flow/Verify.h"

namespace weir::verify {

/// The one program that runs every stage: the user's sources and testbench, `tb/design.cpp` of
/// `folder`, and the simulation runtime. `edits` are compiled in place of the files that they
/// name.
fs::path buildProgram(const Toolchain &tools, const CompileOptions &compile,
                      const VerifyOptions &options, const Design &design, const fs::path &folder,
                      const Files &edits);

/// The sources and the testbench as they are, which need not be able to become hardware.
fs::path buildPlainProgram(const Toolchain &tools, const SourceOptions &source,
                           const VerifyOptions &options);

/// `hls/NAME.cpp` of `folder`, as a library that the program loads.
fs::path buildHlsLibrary(const Toolchain &tools, const fs::path &folder, const Design &design);

} // namespace weir::verify
