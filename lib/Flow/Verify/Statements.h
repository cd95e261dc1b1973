#pragma once

#include "Instrument.h"

#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace weir::verify {

/// Gives each run of statements in the kernel a record that it sets, and returns their names. Needs
/// Clang's names for blocks, and line tables.
std::vector<std::string> markStatements(llvm::Module &module, const Instrumentation &options);

/// Clang's `trace-cmp`, which steers inputs, leaves out comparisons of floats and of wide words.
void traceOtherComparisons(llvm::Module &module);

/// Puts the records where the runtime finds them, except those of code that has since proved dead.
void listStatements(llvm::Module &module, const std::vector<std::string> &records);

} // namespace weir::verify
