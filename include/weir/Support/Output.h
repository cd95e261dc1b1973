#pragma once

#include "weir/Support/Files.h"
#include "weir/Support/Interrupt.h"

#include <filesystem>
#include <string_view>

namespace weir {

/// Makes `files` the output of `command` ("compile", "verify") in `folder`, and removes what that
/// command wrote there earlier and no longer does. Returns whether anything changed.
///
/// Unchanged files are not touched, and if one file cannot be written none is. A file that weir
/// did not write is never replaced; one that was edited since is first moved to `NAME.edited`.
bool writeOutput(const std::filesystem::path &folder, std::string_view command, const Files &files);

/// Removes the output of `commands`; then the list of weir's files and the folder, if they are
/// empty.
void clearOutput(const std::filesystem::path &folder,
                 std::initializer_list<std::string_view> commands);

/// The whole file, or a failure that names it and the cause.
std::string readFile(const std::filesystem::path &path);

/// Replaces one file atomically, whoever wrote it, and creates its folder. Leaves it untouched if
/// it holds these contents already. For scratch folders, caches and paths that the user named.
void writeFile(const std::filesystem::path &path, std::string_view contents);

/// 32 hexadecimal digits that identify `contents`.
std::string hashContents(std::string_view contents);

/// Creates a folder, and keeps other holders of its lock waiting, in this process or another.
class FolderLock {
public:
  explicit FolderLock(const std::filesystem::path &folder);
  FolderLock(const FolderLock &) = delete;
  FolderLock &operator=(const FolderLock &) = delete;
  ~FolderLock();

private:
  int descriptor = -1;
};

/// A new, empty folder, removed with all that it holds at the end of scope or on an interrupt.
class ScratchFolder {
public:
  /// An empty `parent` stands for the system's temporary folder.
  explicit ScratchFolder(const std::filesystem::path &parent = {});
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder();

  const std::filesystem::path &path() const { return folder; }

private:
  void remove() const;

  std::filesystem::path folder;
  OnInterrupt removal;
};

} // namespace weir
