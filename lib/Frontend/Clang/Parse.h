#pragma once

#include "Frontend/Program.h"
#include "weir/Frontend/Frontend.h"

namespace weir::frontend {

/// Runs Clang on each source and links the results. Every one of `tops` has a signature.
std::unique_ptr<Program> parse(const SourceOptions &options, llvm::ArrayRef<std::string> tops,
                               Diagnostics &diagnostics);

/// Turns LLVM's math intrinsics back into calls. Returns the <cmath> functions that have no body.
std::vector<std::string> findMathCalls(llvm::Module &module);
/// The same for those of <string.h> that weir has a body for.
std::vector<std::string> findStringCalls(const llvm::Module &module);

} // namespace weir::frontend
