#pragma once

#include "Settings.h"
#include "weir/Flow/Compile.h"

namespace weir::project {

/// Carries out the `*_design` commands of one solution, and writes their results in its folder.
class Steps {
public:
  /// `common` holds the options of weir's own command line.
  Steps(fs::path solution, const SourceArguments &common, Notices &sink)
      : folder(std::move(solution)), commonArguments(common), notices(sink) {}

  void simulate(const Call &call, const Settings &settings);
  void synthesise(const Call &call, const Settings &settings);
  void cosimulate(const Call &call, const Settings &settings);
  void exportIp(const Call &call, const Settings &settings);

private:
  Options optionsOf(const Call &call, const std::string &step, const Settings &settings);
  CompileOptions sourcesOf(const Call &call, const Settings &settings) const;
  CompileOptions designOf(const Call &call, const Settings &settings);

  struct Synthesis {
    CompileOptions options;
    /// With the project's clock, where that of `options` lacks the margin.
    Device device;
    /// Kept, so that compiling again for a simulation does not repeat them.
    Diagnostics diagnostics;
    Compiled compiled;
  };

  fs::path folder;
  const SourceArguments &commonArguments;
  Notices &notices;
  std::optional<Synthesis> synthesis;
};

} // namespace weir::project
