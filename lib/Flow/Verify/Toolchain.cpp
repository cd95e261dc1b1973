#include "Toolchain.h"

#include "weir/Support/Depfile.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Programs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <csignal>
#include <cstdlib>

namespace weir::verify {
namespace {

constexpr std::string_view libraryMark = "<hlslib>";

std::string replaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// These add folders to the compiler's search.
constexpr std::array pathVariables{"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH"};

std::string searchPaths() {
  std::string paths;
  for (const char *name : pathVariables)
    if (const char *value = std::getenv(name))
      paths += fmt::format(" {}={}", name, value);
  return paths;
}

/// Where the user has the compiler look for headers.
std::set<std::string> searchedFolders(const Words &flags) {
  std::set<std::string> folders;
  for (size_t index = 0; index < flags.size(); ++index)
    for (const char *option :
         {"-I", "-isystem", "-iquote", "-idirafter", "--include-directory=", "-cxx-isystem"})
      if (llvm::StringRef flag = flags[index]; flag.consume_front(option))
        folders.insert(flag.empty() && index + 1 < flags.size() ? flags[index + 1] : flag.str());
  for (const char *name : pathVariables)
    if (const char *value = std::getenv(name))
      for (const llvm::StringRef folder : llvm::split(value, ':'))
        folders.insert(folder.empty() ? "." : folder.str());
  return folders;
}

/// The files in `folders` that an `#include` of one of `inputs` might find. A new one may hide it.
std::set<std::string> namesakes(const std::set<std::string> &inputs,
                                const std::set<std::string> &folders, const fs::path &base) {
  std::multimap<llvm::StringRef, llvm::StringRef> tails;
  for (const llvm::StringRef input : inputs)
    for (llvm::StringRef tail = input; !tail.empty(); tail = tail.split('/').second)
      tails.emplace(tail.split('/').first, tail);
  std::set<std::string> found;
  std::error_code absent;
  for (const fs::path folder : folders)
    for (const fs::directory_entry &entry : fs::directory_iterator(base / folder, absent))
      for (const auto &[first, tail] :
           llvm::make_range(tails.equal_range(entry.path().filename().string())))
        if (fs::is_regular_file(base / folder / tail.str(), absent))
          found.insert(folder / tail.str());
  return found;
}

/// A package's headers are replaced, never edited within one tick of the clock.
bool isOfPackage(llvm::StringRef path) {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.contains("/lib/gcc/");
}

Diagnostic ourBuildFailed() {
  return error("simulation-build", {},
               "the code that weir wrote for the simulation does not build");
}

} // namespace

Words operator+(Words a, const Words &b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

void runTool(const Command &command, Diagnostic failure, ExitCode code) {
  const ProcessResult result = runProgram(command);
  if (result.succeeded())
    return;
  const std::string said = result.output + result.errors;
  fmt::print(stderr, "{}", said);
  // These are the machine's doing, whatever was being built.
  const bool isFull = llvm::StringRef(said).contains("No space left on device");
  const bool wasKilled = result.ending == ProcessResult::Ending::Signalled;
  if (isFull || wasKilled)
    fail(error("tool-failed", {},
               fmt::format("'{}' {}", fs::path(command.words.front()).filename().string(),
                           isFull ? "ran out of disk space" : result.describe()))
             .help(isFull ? "free some, or set WEIR_CACHE to a folder on another disk"
                          : "if the machine ran out of memory, run fewer jobs at once"),
         ExitCode::Usage);
  fail(std::move(failure), code);
}

Toolchain::Toolchain(const Cache &cache)
    : cache(cache), library(libraryFolder()), compiler(requireProgram(Program::Compiler)),
      linker(requireProgram(Program::Linker)),
      programs(programStamp(compiler) + programStamp(linker) + searchPaths()) {}

Command Toolchain::command(const Words &words) const {
  return {.words = Words{compiler, "--ld-path=" + linker, "-Wno-everything"} + words,
          .environment = {{"TMPDIR", cache.scratch().string()}},
          .mergeErrors = true};
}

void Toolchain::compileOurs(const Words &words) const {
  runTool(command(words), ourBuildFailed(), ExitCode::Bug);
}

std::string Toolchain::portable(std::string text) const {
  return replaceAll(std::move(text), library.string(), libraryMark);
}

std::string Toolchain::keyOfContents(const std::set<std::string> &inputs,
                                     const fs::path &folder) const {
  std::set<std::string> lines;
  for (const std::string &input : inputs)
    lines.insert(portable(input) + ' ' +
                 (!fs::exists(folder / input) ? "gone"
                  : isOfPackage(input)        ? programStamp(input)
                                              : hashContents(readFile(folder / input))));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::optional<std::string> Toolchain::keyOfInputs(const Unit &unit,
                                                  const std::set<std::string> &inputs) const {
  std::set<std::string> folders = searchedFolders(unit.flags);
  folders.erase(library);
  for (const std::string &input : inputs) {
    if (isOfPackage(input) || input.starts_with(library.string()) ||
        !fs::exists(unit.folder / input))
      continue;
    if (llvm::StringRef(readFile(unit.folder / input)).contains("__has_include"))
      return std::nullopt;
    folders.insert(fs::path(input).parent_path() / ".");
  }
  return fmt::format("{}\n{}", keyOfContents(inputs, unit.folder),
                     fmt::join(namesakes(inputs, folders, unit.folder), "\n"));
}

void Toolchain::build(const Unit &unit, const fs::path &object, const fs::path &depfile) const {
  const fs::path bitcode = cache.temporary(".bc");
  const Words output = !unit.instrumentation
                           ? Words{"-o", object}
                           : Words{"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", bitcode};
  const auto commandWith = [&](const Words &more) {
    Command run = command(unit.flags + more + output +
                          Words{"-c", "-MD", "-MF", depfile, "-MT", "object",
                                unit.source.starts_with('-') ? "./" + unit.source : unit.source});
    run.folder = unit.folder;
    return run;
  };
  const auto builds = [&](const Words &more) { return runProgram(commandWith(more)).succeeded(); };
  // Most sources do not need the standard headers that `ap_int.h` would bring along.
  const Words quick{"-DWEIR_FEW_HEADERS"};
  if (unit.isOurs)
    runTool(commandWith(quick), ourBuildFailed(), ExitCode::Bug);
  else if (!builds(quick) && !builds({}) && (unit.fallback.empty() || !builds(unit.fallback)))
    runTool(commandWith({}),
            error("native-build", {}, fmt::format("'{}' does not compile", unit.source)),
            ExitCode::Refused);
  if (unit.instrumentation) {
    instrument(bitcode, *unit.instrumentation);
    compileOurs(unit.lateFlags + Words{"-c", bitcode, "-o", object});
  }
}

Toolchain::Object Toolchain::compile(const Unit &unit) const {
  // The source and the flags lead to a list of headers, and those to the object.
  const std::string key = portable(
      fmt::format("{} {} {} {}", programs, shellLine(unit.flags + unit.fallback + unit.lateFlags),
                  unit.instrumentation ? keyOf(*unit.instrumentation) : "",
                  keyOfContents({unit.source}, unit.folder)));
  Object object;
  if (const std::optional<fs::path> list = cache.find(key, ".d")) {
    for (const std::string &input : parseDepfile(readFile(*list)))
      object.inputs.insert(replaceAll(input, libraryMark, library.string()));
    if (const std::optional<std::string> contents = keyOfInputs(unit, object.inputs))
      if (const auto found = cache.find(key + *contents, ".o"))
        return {*found, object.inputs};
  }

  const fs::path list = cache.temporary(".d");
  object.path = cache.temporary(".o");
  const fs::file_time_type started = fs::file_time_type::clock::now();
  build(unit, object.path, list);
  object.inputs = parseDepfile(readFile(list));
  const std::optional<std::string> contents = keyOfInputs(unit, object.inputs);
  std::set<std::string> listed;
  for (const std::string &input : object.inputs) {
    std::error_code gone;
    // The compiler may have read it before or after that change.
    if (!contents || fs::last_write_time(unit.folder / input, gone) > started)
      return object;
    listed.insert(portable(input));
  }
  object.path = cache.put(key + *contents, object.path);
  writeFile(list, printDepfile("object", listed));
  cache.put(key, list);
  return object;
}

fs::path Toolchain::link(const Words &words, std::string_view extension) const {
  std::string key = programs + shellLine(words);
  for (const std::string &word : words) {
    std::error_code noFile;
    if (fs::is_regular_file(word, noFile) &&
        !fs::path(word).filename().string().starts_with("llvmcache-"))
      key += programStamp(word);
    // Which file that names is the linker's business, so the result is for this run alone.
    else if (word.starts_with("-l") || word.starts_with("-Wl,-l"))
      key += cache.scratch().string();
  }
  return cache.get(key, extension, [&](const fs::path &output) {
    runTool(command(words + Words{"-Wl,--threads=1", "-o", output}),
            error("native-build", {}, "the kernel and the testbench do not link")
                .help("name each source of the testbench with --tb"),
            ExitCode::Refused);
  });
}

} // namespace weir::verify
