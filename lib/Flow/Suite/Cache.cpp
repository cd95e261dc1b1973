#include "Cache.h"

#include "weir/Support/Depfile.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"
#include "weir/Support/Process.h"
#include "weir/Support/Programs.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::regression {
namespace {

namespace fs = std::filesystem;

fs::path entryPath(const std::string &key, std::string_view extension) {
  const std::string hash = hashContents(key);
  return cacheFolder() / "regress" / hash.substr(0, 2) / fmt::format("{}.{}", hash, extension);
}

/// Paths at which a new header would hide one that was read.
std::set<std::string> rivalsOf(const Config &config, const std::set<std::string> &inputs) {
  std::set<fs::path> searched;
  for (const std::string &folder : config.sources.includeFolders)
    searched.insert(config.folder / folder);
  for (const auto *files : {&config.sources.files, &config.verify.testbenches})
    for (const std::string &file : *files)
      searched.insert((config.folder / file).parent_path());
  std::set<std::string> rivals;
  for (const llvm::StringRef input : inputs)
    for (llvm::StringRef tail = input.ltrim('/'); !tail.empty() && !input.starts_with("/usr/");
         tail = tail.split('/').second)
      for (const fs::path &folder : searched)
        rivals.insert(folder / tail.str());
  return rivals;
}

/// Whether the compiler may find headers that are not among an outcome's inputs.
bool hasOtherHeaders(const Config &config) {
  return llvm::any_of(std::array{"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"},
                      [](const char *name) { return std::getenv(name) != nullptr; }) ||
         llvm::any_of(config.verify.compilerFlags, [](llvm::StringRef flag) {
           return flag.starts_with_insensitive("-i") || flag.starts_with("--include");
         });
}

} // namespace

OutcomeCache::OutcomeCache(const SuiteArguments &arguments) : suite(arguments) {
  std::set<std::string> tools{hashOfFile(executablePath())};
  for (const auto &entry : fs::recursive_directory_iterator(libraryFolder()))
    tools.insert(entry.path().string() + hashOfFile(entry));
  if (!suite.compileOnly)
    for (const Program program : {Program::Compiler, Program::Linker, Program::Verilator})
      if (const std::optional<std::string> path = findProgram(program))
        tools.insert(programStamp(*path));
  toolsHash = hashContents(llvm::join(tools, "\n"));
}

std::string OutcomeCache::hashOfFile(const fs::path &path) {
  const std::lock_guard lock(mutex);
  const auto [entry, isNew] = fileHashes.try_emplace(path);
  if (std::error_code absent; isNew && fs::is_regular_file(path, absent))
    entry->second = hashContents(readFile(path));
  return entry->second;
}

/// Which files a config reads is known only after a run, so a first entry lists them.
fs::path OutcomeCache::inputsFile(const Config &config) const {
  SourceArguments sources = config.sources;
  sources.outputFolder.clear();
  return entryPath(fmt::format("{}\n{}\n{}\n{}\n{} {}", toolsHash, config.folder.string(),
                               shellLine(wordsOf(sources)),
                               suite.compileOnly ? "compile" : shellLine(wordsOf(config.verify)),
                               config.timeLimit, config.memoryLimit),
                   "d");
}

fs::path OutcomeCache::outcomeFile(const Config &config, const std::set<std::string> &inputs) {
  std::string key = inputsFile(config).filename();
  for (const std::set<std::string> &files : {inputs, rivalsOf(config, inputs)})
    for (const std::string &file : files)
      key += fmt::format("\n{} {}", file, hashOfFile(file));
  return entryPath(key, "json");
}

std::optional<Outcome> OutcomeCache::find(const Config &config) {
  const fs::path listing = inputsFile(config);
  if (std::error_code absent;
      suite.noCache || hasOtherHeaders(config) || !fs::exists(listing, absent))
    return std::nullopt;
  std::optional<Outcome> outcome =
      readOutcome(outcomeFile(config, parseDepfile(readFile(listing))));
  if (outcome)
    outcome->cached = true;
  return outcome;
}

void OutcomeCache::store(const Config &config, const Outcome &outcome) {
  // Which version of a file was compiled is unknown if it changed during this run.
  const auto isSteady = [&](const std::string &file) {
    std::error_code absent;
    const fs::file_time_type written = fs::last_write_time(file, absent);
    return !absent && (written < started || written > fs::file_time_type::clock::now());
  };
  if (!outcome.passed() || hasOtherHeaders(config) || outcome.inputs.empty() ||
      !isSteady(suite.file) || !llvm::all_of(outcome.inputs, isSteady))
    return;
  llvm::json::Object entry = toJson(outcome);
  entry["inputs"] = llvm::json::Array();
  try {
    writeFile(outcomeFile(config, outcome.inputs), printJson(std::move(entry)));
    writeFile(inputsFile(config), printDepfile("inputs", outcome.inputs));
  } catch (const Failure &failure) {
    std::call_once(warned, [&] {
      Diagnostics().report(warning("not-cached", {}, failure.diagnostic.message)
                               .help("set WEIR_CACHE to a folder with room"));
    });
  }
}

} // namespace weir::regression
