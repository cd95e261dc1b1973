#include "weir/Support/Output.h"

#include "weir/Support/Diagnostics.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

#include <fcntl.h>
#include <optional>
#include <set>
#include <sys/file.h>
#include <unistd.h>

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifestName = ".weir-files";
constexpr llvm::StringLiteral manifestHeader = "weir files 1";

void checkWritten(const fs::path &path, std::error_code cause) {
  if (cause)
    fail(error("cannot-write", {},
               fmt::format("cannot write '{}': {}", path.string(), cause.message())),
         ExitCode::Usage);
}

void createFolder(const fs::path &folder) {
  std::error_code cause;
  if (!folder.empty())
    fs::create_directories(folder, cause);
  checkWritten(folder, cause);
}

std::optional<std::string> readIfPresent(const fs::path &path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) ? std::optional(readFile(path)) : std::nullopt;
}

std::error_code writeInPlace(const fs::path &path, std::string_view contents) {
  std::error_code cause;
  llvm::raw_fd_ostream stream(path.string(), cause);
  if (cause)
    return cause;
  stream << contents;
  stream.close();
  cause = stream.error();
  stream.clear_error();
  return cause;
}

/// Contents written beside their destination, and discarded unless committed.
class StagedFile {
public:
  StagedFile(fs::path path, std::string_view contents) : destination(std::move(path)) {
    createFolder(destination.parent_path());
    llvm::SmallString<32> name;
    llvm::sys::fs::createUniquePath(".weir-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
    temporary = destination.parent_path() / name.c_str();
    const std::error_code cause = writeInPlace(temporary, contents);
    if (cause)
      discard();
    checkWritten(destination, cause);
  }
  StagedFile(const StagedFile &) = delete;
  StagedFile &operator=(const StagedFile &) = delete;
  ~StagedFile() { discard(); }

  void commit() const {
    std::error_code cause;
    fs::rename(temporary, destination, cause);
    checkWritten(destination, cause);
  }

private:
  void discard() const { unlink(temporary.c_str()); }

  fs::path destination;
  fs::path temporary;
};

/// One file that weir wrote.
struct Record {
  std::string path;
  std::string command;
  std::string hash;

  auto operator<=>(const Record &) const = default;
};

using Manifest = std::set<Record>;

/// A manifest may come with a folder from elsewhere, so its paths must stay inside the folder.
Manifest readManifest(const fs::path &path) {
  const std::string text = readIfPresent(path).value_or("");
  Manifest manifest;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> fields;
    line.rtrim('\r').split(fields, '\t', /*MaxSplit=*/2);
    if (fields.size() == 3 && !fields[2].starts_with("/") && !fields[2].contains("../"))
      manifest.insert({fields[2].str(), fields[0].str(), fields[1].str()});
  }
  return manifest;
}

std::string printManifest(const Manifest &manifest) {
  std::string text = manifestHeader.str() + '\n';
  for (const Record &record : manifest)
    text += fmt::format("{}\t{}\t{}\n", record.command, record.hash, record.path);
  return text;
}

enum class Origin { Foreign, Edited, Ours };

Origin originOf(const Manifest &manifest, const std::string &path, std::string_view contents) {
  const std::string hash = hashContents(contents);
  Origin origin = Origin::Foreign;
  for (auto record = manifest.lower_bound({path}); record != manifest.end() && record->path == path;
       ++record)
    origin = std::max(origin, record->hash == hash ? Origin::Ours : Origin::Edited);
  return origin;
}

void setAside(const fs::path &path) {
  std::string kept = path.string() + ".edited";
  for (unsigned number = 2; fs::exists(kept); ++number)
    kept = fmt::format("{}.edited{}", path.string(), number);
  fs::rename(path, kept);
  Diagnostics().report(
      warning("output-edited", {},
              fmt::format("'{}' was edited after weir wrote it; that version is now '{}'",
                          path.string(), kept)));
}

/// Removes the file, and each folder that this leaves empty.
void removeOutput(const fs::path &folder, fs::path path) {
  std::error_code notEmpty;
  while (!path.empty() && fs::remove(folder / path, notEmpty))
    path = path.parent_path();
}

/// What `writeOutput` will do, worked out before anything is replaced.
struct Update {
  std::vector<const Files::value_type *> written;
  std::vector<std::string> edited;
  std::vector<std::string> removed;
  Manifest manifest;
};

Update planUpdate(const fs::path &folder, std::string_view command, const Files &files,
                  const Manifest &earlier) {
  Update update;
  for (const auto &file : files) {
    const auto &[path, contents] = file;
    update.manifest.insert({path, std::string(command), hashContents(contents)});
    const std::optional<std::string> present = readIfPresent(folder / path);
    if (present == contents)
      continue;
    update.written.push_back(&file);
    const Origin origin = present ? originOf(earlier, path, *present) : Origin::Foreign;
    if (origin == Origin::Edited)
      update.edited.push_back(path);
    std::error_code absent;
    if (origin == Origin::Foreign && fs::exists(fs::symlink_status(folder / path, absent)))
      fail(error("foreign-output", {},
                 fmt::format("'{}' is in the way, and weir did not write it",
                             (folder / path).string()))
               .help("move it, or choose another folder with -o"),
           ExitCode::Usage);
  }
  for (const Record &record : earlier) {
    if (files.contains(record.path))
      continue;
    if (record.command != command) {
      update.manifest.insert(record);
    } else if (const auto present = readIfPresent(folder / record.path)) {
      (originOf(earlier, record.path, *present) == Origin::Ours ? update.removed : update.edited)
          .push_back(record.path);
    }
  }
  return update;
}

} // namespace

bool writeOutput(const fs::path &folder, std::string_view command, const Files &files) {
  const FolderLock lock(folder);
  const auto deferred = deferInterrupts();

  const fs::path manifestPath = folder / manifestName;
  Manifest earlier = readManifest(manifestPath);
  const Update update = planUpdate(folder, command, files, earlier);
  if (update.written.empty() && update.manifest == earlier)
    return false;
  std::list<StagedFile> staged;
  for (const auto *file : update.written)
    staged.emplace_back(folder / file->first, file->second);
  staged.emplace_back(manifestPath, printManifest(update.manifest));

  // Should weir be killed among the renames, the next run owns both versions of each file.
  earlier.insert(update.manifest.begin(), update.manifest.end());
  writeFile(manifestPath, printManifest(earlier));
  for (const std::string &path : update.edited)
    setAside(folder / path);
  for (const std::string &path : update.removed)
    removeOutput(folder, path);
  for (const StagedFile &file : staged)
    file.commit();
  return true;
}

void clearOutput(const fs::path &folder, std::initializer_list<std::string_view> commands) {
  if (!readIfPresent(folder / manifestName))
    return;
  for (const std::string_view command : commands)
    writeOutput(folder, command, {});
  if (readManifest(folder / manifestName).empty())
    removeOutput(folder.parent_path(), folder.filename() / manifestName);
}

std::string readFile(const fs::path &path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer)
    fail(error("cannot-read", {},
               fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message())),
         ExitCode::Usage);
  return (*buffer)->getBuffer().str();
}

void writeFile(const fs::path &path, std::string_view contents) {
  if (readIfPresent(path) == contents)
    return;
  const auto deferred = deferInterrupts();
  std::error_code absent;
  if (fs::is_other(path, absent)) // A device or a pipe, such as /dev/stdout.
    checkWritten(path, writeInPlace(path, contents));
  else
    StagedFile(fs::is_symlink(path, absent) ? fs::weakly_canonical(path) : path, contents).commit();
}

std::string hashContents(std::string_view contents) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(contents));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

FolderLock::FolderLock(const fs::path &folder) {
  createFolder(folder);
  descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(descriptor, LOCK_EX); // Where a file system has no locks, each write is still atomic.
}

FolderLock::~FolderLock() { close(descriptor); }

ScratchFolder::ScratchFolder(const fs::path &parent) : removal([this] { remove(); }) {
  const auto deferred = deferInterrupts();
  const fs::path base = fs::absolute(parent.empty() ? fs::temp_directory_path() : parent);
  createFolder(base);
  std::string name = base / "weir-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    checkWritten(base, llvm::errnoAsErrorCode());
  folder = name;
}

ScratchFolder::~ScratchFolder() { remove(); }

void ScratchFolder::remove() const {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

} // namespace weir
