#pragma once

#include "Journal.h"
#include "Steps.h"

namespace weir::project {

/// The open project and solution, and Vitis' commands on them.
class Workspace {
public:
  /// Projects go under `root` if that is not empty, and otherwise where their names say.
  Workspace(Tcl &interpreter, const SourceArguments &common, fs::path root, Notices &sink)
      : tcl(interpreter), commonArguments(common), projectRoot(std::move(root)), notices(sink) {}

  /// Whether Vitis has this command, be it one that weir only names.
  static bool knows(const std::string &command);
  /// Returns its result.
  std::string run(const Call &call);
  /// Saves the settings.
  void closeProject();
  bool hasRunStep() const { return hasStepped; }
  /// For an open solution.
  void forgetEarlierRuns();
  Settings settings();

private:
  fs::path projectFolder(const Call &call, const std::string &name) const;
  fs::path solutionFolder(const Call &call, const std::string &name) const;
  void openProject(const Call &call, const Options &options);
  void openSolution(const Call &call, const std::string &name, const Options &options);
  void closeSolution();
  void record(const Call &call, Level level);
  void runStep(const Call &call);
  std::string query(const Call &call);

  Tcl &tcl;
  const SourceArguments &commonArguments;
  fs::path projectRoot;
  Notices &notices;
  std::optional<Journal> project;
  std::optional<Journal> solution;
  std::optional<Steps> steps;
  /// Settings that came before there was a project or a solution to hold them.
  std::vector<Call> waiting;
  bool hasStepped = false;
};

} // namespace weir::project
