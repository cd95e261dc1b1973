#pragma once

#include "weir/Flow/Arguments.h"
#include "weir/Flow/Verify.h"
#include "weir/Support/Files.h"

namespace weir {

struct ImportedModel;

/// Checks and converts what the user typed. Fails with `ExitCode::Usage`.
CompileOptions compileOptionsFrom(const SourceArguments &arguments);
VerifyOptions verifyOptionsFrom(const VerifyArguments &arguments);

/// "xcup", "xc7", "ice40" or "generic".
std::optional<Family> parseFamily(std::string_view name);

/// "cycles=5000,dsp=64", with each of `fitKeys` at most once.
std::optional<FitTarget> parseFitTarget(std::string_view text);

struct Compiled {
  Design design;
  /// What is now in the output folder.
  Files files;
  /// One screen for a terminal.
  std::string summary;
  /// Those that were given, with a model's kernel as the source.
  CompileOptions options;
  std::shared_ptr<const ImportedModel> model;
};

/// Builds the design, applies `--strict` and writes the output folder. Prints only diagnostics.
Compiled compileToFolder(const CompileOptions &options, Diagnostics &diagnostics);

/// `weir compile`.
void runCompile(const SourceArguments &arguments);

} // namespace weir
