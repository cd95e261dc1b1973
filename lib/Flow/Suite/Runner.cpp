#include "Runner.h"

#include "Cache.h"
#include "Flow/Inputs.h"
#include "weir/Flow/Verify.h"
#include "weir/Support/Budget.h"
#include "weir/Support/Depfile.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"
#include "weir/Support/Parallel.h"
#include "weir/Support/Process.h"
#include "weir/Support/Programs.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <unistd.h>

namespace weir::regression {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;
using Ending = ProcessResult::Ending;

std::vector<std::string> commandWordsOf(const Config &config, bool compileOnly) {
  std::vector<std::string> words{executablePath(), compileOnly ? "compile" : "verify"};
  llvm::append_range(words, wordsOf(config.sources));
  if (!compileOnly)
    llvm::append_range(words, wordsOf(config.verify));
  return words;
}

std::string lastLines(llvm::StringRef text) {
  constexpr unsigned shownLines = 12;
  constexpr size_t shownBytes = 4000;
  text = text.rtrim().take_back(shownBytes);
  llvm::StringRef earlier = text;
  for (unsigned line = 0; line < shownLines && !earlier.empty(); ++line)
    earlier = earlier.contains('\n') ? earlier.rsplit('\n').first : "";
  return text.drop_front(earlier.size()).ltrim('\n').str();
}

std::string firstError(llvm::StringRef log) {
  for (const llvm::StringRef line : llvm::split(log, '\n'))
    if (line.starts_with("error: ") || line.contains(": error: "))
      return line.take_front(400).str();
  return {};
}

Outcome failedOutcome(ExitCode code, std::string problem, std::string command,
                      llvm::StringRef log = {}) {
  return {code, {std::move(problem)}, std::move(command), lastLines(log)};
}

/// Compiles in one process, so that its cost can be measured, and verifies in another.
class ConfigRun {
public:
  explicit ConfigRun(const Config &toRun) : config(toRun), folder(config.sources.outputFolder) {}

  Outcome run(bool compileOnly) {
    if (compile() && !compileOnly)
      verify();
    writeOutput(folder, "regress", {{"log.txt", log}});
    return std::move(outcome);
  }

private:
  std::optional<ProcessResult> step(bool isCompile, const std::vector<std::string> &extraWords) {
    Command command{.words = commandWordsOf(config, isCompile),
                    .folder = config.folder,
                    .environment = {{"WEIR_CACHE", cacheFolder()}},
                    .seconds = config.timeLimit,
                    .memoryBytes = config.memoryLimit,
                    .mergeErrors = true};
    llvm::append_range(command.words, extraWords);
    ProcessResult result = runProgram(command);
    log += result.output;
    outcome.cpuSeconds += result.cpuSeconds;
    if (result.succeeded())
      return result;
    outcome.code = codeOf(result);
    outcome.problems = {problemOf(result, command.words[1])};
    outcome.command = commandLineOf(config, isCompile);
    outcome.log = lastLines(result.output);
    return std::nullopt;
  }

  static ExitCode codeOf(const ProcessResult &result) {
    if (result.ending == Ending::Exited && result.code <= static_cast<int>(ExitCode::Missed))
      return static_cast<ExitCode>(result.code);
    return result.ending == Ending::Exited || result.ending == Ending::Signalled ? ExitCode::Bug
                                                                                 : ExitCode::Missed;
  }

  std::string problemOf(const ProcessResult &result, const std::string &command) const {
    const std::string ending = fmt::format("weir {} {}", command, result.describe());
    if (result.ending == Ending::TimedOut)
      return fmt::format("{} (time_limit: {:g}s)", ending, config.timeLimit);
    if (result.ending == Ending::OutOfMemory)
      return fmt::format("{} (memory_limit: {})", ending,
                         formatBytes(static_cast<double>(config.memoryLimit)));
    const std::string cause = result.ending == Ending::Exited ? firstError(result.output) : "";
    return cause.empty() ? ending : cause;
  }

  bool compile() {
    const ScratchFolder scratch;
    const fs::path depfile = scratch.path() / "inputs.d";
    const std::optional<ProcessResult> result = step(true, {"--depfile", depfile});
    if (!result)
      return false;
    readReport();
    outcome.figures["compile_memory"] = result->peakBytes;
    outcome.figures["compile_time"] = static_cast<uint64_t>(result->cpuSeconds * 1000);
    outcome.inputs = parseDepfile(readFile(depfile));
    return true;
  }

  void readReport() {
    const json::Object report = readJsonObject(folder / "report.json");
    outcome.figures = figuresFrom(*report.getObject("resources"));
    for (const auto &[field, figure] :
         {std::pair{"cycles", "estimated_cycles"}, {"nominal_cycles", "nominal_cycles"}})
      if (const std::optional<int64_t> cycles = report.getInteger(field))
        outcome.figures[figure] = *cycles;
    int64_t worst = 0;
    int64_t worstRequested = 0;
    for (const json::Value &loop : *report.getArray("loops")) {
      const int64_t ii = loop.getAsObject()->getInteger("ii").value_or(0);
      worst = std::max(worst, ii);
      if (loop.getAsObject()->getInteger("requested_ii"))
        worstRequested = std::max(worstRequested, ii);
    }
    if (worst != 0)
      outcome.figures["ii"] = worstRequested != 0 ? worstRequested : worst;
  }

  void verify() {
    if (!step(false, {}))
      return;
    const json::Object result = readJsonObject(folder / "verify.json");
    for (const json::Value &call : *result.getArray("cycles"))
      outcome.figures["cycles"] =
          std::max(outcome.figures["cycles"], call.getAsUINT64().value_or(0));
    addTestbenchInputs();
  }

  void addTestbenchInputs() {
    SourceArguments native = config.sources;
    llvm::copy_if(config.verify.testbenches, std::back_inserter(native.files), isCompiledSource);
    std::optional<std::set<std::string>> inputs = nativeInputsOf(native, config.folder);
    if (!inputs)
      return outcome.inputs.clear();
    inputs->insert(config.verify.testbenches.begin(), config.verify.testbenches.end());
    inputs->insert(config.verify.testbenchArguments.begin(),
                   config.verify.testbenchArguments.end());
    for (const std::string &input : *inputs) {
      std::error_code absent;
      if (fs::is_regular_file(config.folder / input, absent))
        outcome.inputs.insert(config.folder / input);
      else if (llvm::is_contained(config.verify.testbenches, input))
        for (const auto &entry : fs::recursive_directory_iterator(config.folder / input))
          outcome.inputs.insert(entry.path());
    }
  }

  const Config &config;
  fs::path folder;
  std::string log;
  Outcome outcome;
};

Outcome launch(const Config &config, const SuiteArguments &arguments) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char *> launcher;
  llvm::cl::TokenizeGNUCommandLine(arguments.launcher, saver, launcher);
  const ScratchFolder shared(config.sources.outputFolder);
  const fs::path resultFile = shared.path() / "result.json";
  Command command{.words = {launcher.begin(), launcher.end()}, .mergeErrors = true};
  llvm::append_range(command.words, regressWordsOf(config, arguments));
  const std::string line = shellLine(command.words);
  command.words.insert(command.words.end(), {"--result-file", resultFile});
  const ProcessResult result = runProgram(command);
  if (std::optional<Outcome> outcome = readOutcome(resultFile))
    return std::move(*outcome);
  return failedOutcome(
      ExitCode::Usage,
      fmt::format("the launcher {} and left no result{}", result.describe(),
                  result.succeeded() ? "; it must wait for its job, and share our files" : ""),
      line, result.output);
}

/// One line of a terminal, rewritten in place.
class ProgressLine {
public:
  explicit ProgressLine(size_t configs) : total(configs) { show(); }
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine() { print(""); }

  void count(const Config &config, const Outcome &outcome) {
    const std::lock_guard lock(mutex);
    ++done;
    if (!outcome.passed()) {
      ++failed;
      print(fmt::format("FAILED {}\n", config.name()));
    }
    show();
  }

private:
  void show() const { print(fmt::format("{} of {} configs done, {} failed", done, total, failed)); }

  static void print(std::string_view text) {
    if (isatty(STDERR_FILENO) != 0)
      fmt::print(stderr, "\r\x1b[K{}", text);
  }

  std::mutex mutex;
  size_t total;
  size_t done = 0;
  size_t failed = 0;
};

} // namespace

std::string commandLineOf(const Config &config, bool compileOnly) {
  std::string line = shellLine(commandWordsOf(config, compileOnly));
  if (fs::equivalent(config.folder, "."))
    return line;
  return fmt::format("(cd {} && {})", shellLine({config.folder}), line);
}

std::vector<std::string> regressWordsOf(const Config &config, const SuiteArguments &arguments) {
  std::vector<std::string> words{executablePath(),
                                 "regress",
                                 fs::absolute(arguments.file),
                                 "--filter=" + config.name(),
                                 "-o",
                                 fs::absolute(arguments.outputFolder)};
  for (const std::string &folder : arguments.includeFolders)
    words.push_back("-I" + fs::absolute(folder).string());
  for (const std::string &definition : arguments.defines)
    words.push_back("-D" + definition);
  if (arguments.compileOnly)
    words.emplace_back("--compile-only");
  return words;
}

void runLaunchedConfig(const Config &config, const SuiteArguments &arguments) {
  writeFile(arguments.resultFile, printJson(toJson(ConfigRun(config).run(arguments.compileOnly))));
}

std::vector<Outcome> runConfigs(const std::vector<Config> &configs,
                                const SuiteArguments &arguments) {
  if (!arguments.compileOnly && arguments.launcher.empty())
    for (const Program program : {Program::Compiler, Program::Linker, Program::Verilator})
      requireProgram(program);
  OutcomeCache cache(arguments);
  ProgressLine progressLine(configs.size());
  std::vector<Outcome> outcomes(configs.size());
  forEachInParallel(configs.size(), arguments.jobs, [&](size_t index) {
    const Config &config = configs[index];
    Outcome &outcome = outcomes[index];
    if (std::optional<Outcome> cached = cache.find(config)) {
      outcome = std::move(*cached);
    } else {
      try {
        outcome = arguments.launcher.empty() ? ConfigRun(config).run(arguments.compileOnly)
                                             : launch(config, arguments);
      } catch (const Failure &failure) {
        outcome = failedOutcome(failure.code, failure.diagnostic.message,
                                shellLine(regressWordsOf(config, arguments)));
      }
      cache.store(config, outcome);
    }
    progressLine.count(config, outcome);
  });
  return outcomes;
}

} // namespace weir::regression
