#include "Inputs.h"

#include "weir/Support/Depfile.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Process.h"
#include "weir/Support/Programs.h"

namespace weir {

std::optional<std::set<std::string>> nativeInputsOf(const SourceArguments &sources,
                                                    const std::string &folder) {
  if (std::vector<std::string> files = sources.files; std::erase_if(files, isModelFile) != 0) {
    SourceArguments others = sources;
    others.files = files;
    others.includeFolders.push_back(std::filesystem::path(sources.outputFolder) / "source");
    return files.empty() ? std::set<std::string>() : nativeInputsOf(others, folder);
  }
  const std::optional<std::string> compiler = findProgram(Program::Compiler);
  if (!compiler)
    return std::nullopt;
  Command command{.words = {*compiler, "-MM", "-isystem", libraryFolder(), "-xc++"},
                  .folder = folder,
                  .seconds = 20};
  if (sources.standard.find("++") != std::string::npos)
    command.words.push_back("-std=" + sources.standard);
  // As in verification, a testbench sees the headers beside the kernel.
  for (const std::string &file : sources.files)
    command.words.push_back("-iquote" + (std::filesystem::path(file).parent_path() / ".").string());
  for (const std::string &includeFolder : sources.includeFolders)
    command.words.push_back("-I" + includeFolder);
  for (const std::string &define : sources.defines)
    command.words.push_back("-D" + define);
  command.words.insert(command.words.end(), sources.files.begin(), sources.files.end());
  const ProcessResult result = runProgram(command);
  return result.succeeded() ? std::optional(parseDepfile(result.output)) : std::nullopt;
}

} // namespace weir
