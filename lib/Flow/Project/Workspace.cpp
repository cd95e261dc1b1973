#include "Workspace.h"

#include "Config.h"
#include "Folders.h"
#include "weir/Support/Installation.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace weir::project {
namespace {

/// Scripts choose their commands by release, and this is the one whose commands weir knows.
constexpr const char *vitisRelease = "2024.2";

bool isAmong(const std::string &command, const char *pattern) {
  return llvm::Regex(fmt::format("^({})$", pattern)).match(command);
}

} // namespace

bool Workspace::knows(const std::string &command) {
  return levelOf(command) ||
         isAmong(command, "(open|close|delete)_(project|solution|component)|"
                          "(csim|csynth|cosim|export)_design|(apply|write)_ini|version|"
                          "get_(clock_period|clock_uncertainty|files|part|project|solution|top)|"
                          "set_param|enable_beta_device|list_(core|part)|open_tcl_project|help");
}

Settings Workspace::settings() {
  Settings sum;
  for (const std::optional<Journal> *journal : {&project, &solution})
    for (const Call &call : *journal ? (*journal)->calls() : std::vector<Call>())
      applySetting(sum, call, tcl, notices);
  return sum;
}

fs::path Workspace::projectFolder(const Call &call, const std::string &name) const {
  const fs::path whole = fs::weakly_canonical(call.folder / name);
  const fs::path named = whole.has_filename() ? whole : whole.parent_path();
  return projectRoot.empty() ? named : projectRoot / named.filename();
}

fs::path Workspace::solutionFolder(const Call &call, const std::string &name) const {
  if (!project)
    refuse(call, "no project is open", "call open_project first");
  if (name.find('/') != std::string::npos || name == "." || name == "..")
    refuse(call, fmt::format("'{}' cannot name a solution", name), "give a name, not a path");
  return project->folder / name;
}

void Workspace::closeSolution() {
  if (solution)
    solution->save();
  solution.reset();
  steps.reset();
}

void Workspace::closeProject() {
  closeSolution();
  if (project)
    project->save();
  project.reset();
}

void Workspace::forgetEarlierRuns() {
  project->forgetEarlierRuns();
  solution->forgetEarlierRuns();
}

void Workspace::openProject(const Call &call, const Options &options) {
  closeProject();
  const fs::path folder = projectFolder(call, options.operands.front());
  if (options.isOn("reset"))
    reset(folder, Level::Project);
  project.emplace(folder, Level::Project).save();
  for (const Call &early : std::exchange(waiting, {}))
    record(early, *levelOf(early.name()));
}

void Workspace::openSolution(const Call &call, const std::string &name, const Options &options) {
  const fs::path folder = solutionFolder(call, name);
  closeSolution();
  if (options.isOn("reset"))
    reset(folder, Level::Solution);
  solution.emplace(folder, Level::Solution).save();
  steps.emplace(folder, commonArguments, notices);
  listSolutions(project->folder);
  if (const std::string flow = options.get("flow_target"); !flow.empty())
    record({{"config_flow", "-target", flow}, call.location, call.folder}, Level::Solution);
  for (const Call &early : std::exchange(waiting, {}))
    record(early, *levelOf(early.name()));
}

void Workspace::record(const Call &call, Level level) {
  // A faulty command fails here, where the script may catch it.
  Settings trial;
  applySetting(trial, call, tcl, notices);
  if (std::optional<Journal> &journal = level == Level::Project ? project : solution)
    journal->add(call);
  else
    waiting.push_back(call);
}

void Workspace::runStep(const Call &call) {
  if (!steps)
    refuse(call, "no solution is open", "call open_project and open_solution first");
  hasStepped = true;
  if (call.name() == "csim_design")
    return steps->simulate(call, settings());
  if (call.name() == "cosim_design")
    return steps->cosimulate(call, settings());
  if (call.name() == "export_design")
    return steps->exportIp(call, settings());
  parseOptions(call, "", notices);
  steps->synthesise(call, settings());
}

std::string Workspace::query(const Call &call) {
  const std::string &name = call.name();
  if (name == "get_project" || name == "get_solution") {
    const bool isProject = name == "get_project";
    const Options options = parseOptions(
        call, isProject ? "name directory solutions" : "name directory flow_target", notices);
    const std::optional<Journal> &open = isProject ? project : solution;
    if (!open)
      return "";
    if (options.isOn("solutions"))
      return tcl.joinList(solutionsOf(open->folder));
    if (options.isOn("flow_target"))
      return settings().flow();
    return options.isOn("directory") ? open->folder : open->folder.filename();
  }
  const Options options = parseOptions(call, name == "get_files" ? "tb fullpath" : "ns", notices);
  const Settings now = settings();
  if (name == "get_top")
    return now.top;
  if (name == "get_part")
    return now.part;
  if (name != "get_files")
    return fmt::format("{}",
                       (name == "get_clock_period" ? now.clockPicoseconds : now.margin()) / 1e3);
  Words paths;
  for (const ProjectFile &file : now.files)
    if (file.isTestbench == options.isOn("tb"))
      paths.push_back(file.path);
  return tcl.joinList(paths);
}

std::string Workspace::run(const Call &call) {
  const std::string &name = call.name();
  const auto operand = [&] { return parseOptions(call, "", notices, 1, 1).operands.front(); };
  if (const std::optional<Level> level = levelOf(name)) {
    record(call, *level);
  } else if (name.ends_with("_design")) {
    runStep(call);
  } else if (name.starts_with("get_")) {
    return query(call);
  } else if (name == "version") {
    return parseOptions(call, "short", notices).isOn("short")
               ? vitisRelease
               : fmt::format("weir {}, for scripts of Vitis HLS v{}", version(), vitisRelease);
  } else if (name == "open_project") {
    openProject(call, parseOptions(call, "reset upgrade", notices, 1, 1));
  } else if (name == "open_solution" || name == "open_component") {
    const Options options = parseOptions(call, "reset flow_target=", notices, 1, 1);
    if (name == "open_component")
      openProject(call, options);
    openSolution(call, name == "open_component" ? "hls" : options.operands.front(), options);
  } else if (name == "close_solution") {
    closeSolution();
  } else if (name.starts_with("close_")) {
    closeProject();
  } else if (name.starts_with("delete_")) {
    const fs::path folder = name == "delete_solution" ? solutionFolder(call, operand())
                                                      : projectFolder(call, operand());
    if (project && project->folder == folder)
      closeProject();
    else if (solution && solution->folder == folder)
      closeSolution();
    reset(folder, name == "delete_solution" ? Level::Solution : Level::Project);
  } else if (name == "apply_ini") {
    for (const Call &each : translateConfig(call.folder / operand(), notices).calls)
      run(each);
  } else {
    notices.ignore(call.location, llvm::join(call.words, " "));
  }
  return "";
}

} // namespace weir::project
