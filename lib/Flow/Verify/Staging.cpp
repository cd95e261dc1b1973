#include "Staging.h"

#include "weir/Flow/Verify.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::verify {
namespace {

namespace fs = std::filesystem;

/// Names what was put beside it, each followed by `/`. These are not ordinary outputs, because a
/// testbench may write to them.
constexpr const char *stagedList = ".weir-staged";

} // namespace

fs::path stageData(const fs::path &folder, const std::vector<std::string> &testbench) {
  unstageData(folder);
  std::map<fs::path, fs::path> entries;
  for (const std::string &file : testbench) {
    const fs::path path = fs::absolute(file).lexically_normal();
    if (!isCompiledSource(file))
      entries[(path.has_filename() ? path : path.parent_path()).filename()] = fs::canonical(file);
  }
  std::string list;
  for (const auto &[name, original] : entries) {
    if (fs::exists(fs::symlink_status(folder / name)))
      fail(error("foreign-output", {},
                 fmt::format("'{}' is in the way, and weir did not write it",
                             (folder / name).string()))
               .help("move it, or choose another folder with -o"),
           ExitCode::Usage);
    list += name.string() + '/';
  }
  writeFile(folder / stagedList, list);
  for (const auto &[name, original] : entries) {
    if (fs::is_directory(original))
      fs::create_directory_symlink(original, folder / name);
    else
      fs::copy_file(original, folder / name);
  }
  return folder;
}

bool unstageData(const fs::path &folder) {
  std::error_code ignored;
  if (!fs::is_regular_file(folder / stagedList, ignored))
    return false;
  const std::string list = readFile(folder / stagedList);
  for (const llvm::StringRef name : llvm::split(list, '/'))
    if (const fs::path path = folder / name.str();
        !fs::is_directory(fs::symlink_status(path, ignored)))
      fs::remove(path, ignored);
  fs::remove(folder / stagedList, ignored);
  return true;
}

} // namespace weir::verify
