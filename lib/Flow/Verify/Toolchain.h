#pragma once

#include "Cache.h"
#include "Instrument.h"
#include "weir/Support/Diagnostics.h"
#include "weir/Support/Process.h"

#include <set>

namespace weir::verify {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words &b);

/// Runs a build tool. If it fails, prints what it said and fails with `failure` and `code`.
void runTool(const Command &command, Diagnostic failure, ExitCode code);

/// The host compiler and linker, behind the cache. Its methods may be called from several threads.
class Toolchain {
public:
  explicit Toolchain(const Cache &cache);

  struct Object {
    fs::path path;
    /// The source and the headers that it read.
    std::set<std::string> inputs;
  };

  const Cache &cache;
  const fs::path library;

  struct Unit {
    std::string source;
    Words flags;
    /// A fault in the file is the user's unless it is ours.
    bool isOurs = false;
    /// Where relative paths start.
    fs::path folder = {};
    /// Added to `flags` if the file does not compile without them.
    Words fallback = {};
    std::optional<Instrumentation> instrumentation = {};
    /// For the step after instrumentation.
    Words lateFlags = {};
  };

  /// Compiles a file unless it, its headers and its flags are as they once were.
  Object compile(const Unit &unit) const;
  /// `words` name objects of the cache, other files and options.
  fs::path link(const Words &words, std::string_view extension) const;

  /// Runs the compiler on weir's own code.
  void compileOurs(const Words &words) const;
  /// The compiler, set to use our linker, with `words`.
  Command command(const Words &words) const;
  /// Identifies the compiler and the linker.
  const std::string &stamp() const { return programs; }

private:
  void build(const Unit &unit, const fs::path &object, const fs::path &depfile) const;
  /// Nothing if the files that the compiler looked for cannot be told from those that it read.
  std::optional<std::string> keyOfInputs(const Unit &unit,
                                         const std::set<std::string> &inputs) const;
  std::string keyOfContents(const std::set<std::string> &inputs, const fs::path &folder) const;
  /// Keys leave out where weir is installed, so that they outlast a move.
  std::string portable(std::string text) const;

  std::string compiler;
  std::string linker;
  std::string programs;
};

} // namespace weir::verify
