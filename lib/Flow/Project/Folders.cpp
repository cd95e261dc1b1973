#include "Folders.h"

#include "Flow/Verify/Staging.h"
#include "Journal.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Output.h"
#include "weir/Support/Xml.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::project {

Words solutionsOf(const fs::path &project) {
  Words names;
  std::error_code absent;
  for (const fs::directory_entry &entry : fs::directory_iterator(project, absent))
    if (!entry.is_symlink(absent) && Journal::isIn(entry.path(), Level::Solution))
      names.push_back(entry.path().filename());
  llvm::sort(names);
  return names;
}

void reset(const fs::path &folder, Level level) {
  if (level == Level::Project) {
    for (const std::string &name : solutionsOf(folder))
      reset(folder / name, Level::Solution);
    return clearOutput(folder, {"project", "settings"});
  }
  for (const fs::path within : {csimFolder, cosimFolder})
    if (std::error_code notEmpty;
        verify::unstageData(folder / within) && fs::remove(folder / within, notEmpty))
      fs::remove(folder / within.parent_path(), notEmpty);
  clearOutput(folder / ownFolder, {"compile", "verify"});
  clearOutput(folder, {"csim", "csynth", "cosim", "cosim-setup", "export", "settings"});
}

void listSolutions(const fs::path &project) {
  constexpr const char *maker = "Written by weir";
  const fs::path path = project / "hls.app";
  if (fs::exists(path) && !llvm::StringRef(readFile(path)).contains(maker))
    return;
  std::string solutions;
  for (const std::string &name : solutionsOf(project))
    solutions += xmlLeaf("solution", "", {{"name", name}, {"status", ""}});
  const std::string root = xmlGroup(
      "AutoPilot:project", xmlGroup("solutions", solutions),
      {{"xmlns:AutoPilot", "com.autoesl.autopilot.project"}, {"name", project.filename()}});
  writeOutput(
      project, "project",
      {{"hls.app", xmlDocument(fmt::format("<!-- {} {} -->\n{}", maker, version(), root))}});
}

} // namespace weir::project
