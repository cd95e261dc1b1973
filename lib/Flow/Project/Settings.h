#pragma once

#include "Options.h"
#include "weir/Frontend/Frontend.h"
#include "weir/Support/Tcl.h"

namespace weir::project {

struct ProjectFile {
  /// Absolute; it may be a header, a data file or a folder.
  std::string path;
  bool isTestbench = false;
  Words flags;
  /// Added for simulation.
  Words simulationFlags;
  Words linkerFlags;
};

/// What the commands of a project and of one of its solutions add up to.
struct Settings {
  std::string top;
  std::vector<ProjectFile> files;
  std::string part;
  Location partLocation;
  unsigned clockPicoseconds = 10000;
  /// The margin is the sum of these two.
  unsigned uncertaintyPicoseconds = 0;
  double uncertaintyShare = 0;
  PortDefaults ports{.keepsNamedBundleApart = true};
  std::vector<WrittenDirective> directives;
  /// What `config_csim`, `config_cosim` and `config_export` gave, by their last word.
  std::map<std::string, std::map<std::string, std::string>> stepDefaults;

  unsigned margin() const;
  std::string flow() const { return ports.isKernelFlow ? "vitis" : "vivado"; }
};

enum class Level { Project, Solution };

/// Where a command is kept, if all that it does is change the settings.
std::optional<Level> levelOf(const std::string &command);

/// For a command that has a level.
void applySetting(Settings &settings, const Call &call, Tcl &tcl, Notices &notices);

/// The options of `STEP_design` and of `config_STEP`.
Options parseStepOptions(const Call &call, const std::string &step, Notices &notices);

} // namespace weir::project
