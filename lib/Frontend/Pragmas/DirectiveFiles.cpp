// Reads the files that `--directives` names.

#include "Directives.h"
#include "weir/Support/Tcl.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>

#include <filesystem>

namespace weir::frontend {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;
using Words = Tcl::Words;

constexpr unsigned maxSourceDepth = 16;
constexpr unsigned secondsForScript = 10;
constexpr size_t maxDirectives = 100000;

/// Warns if `name` is one of Vitis' global options that change the hardware.
void noteSetting(StringRef name, Location where, Diagnostics &diagnostics) {
  StringRef group = name;
  if ((group.consume_front("config_") || group.consume_front("syn.")) &&
      llvm::is_contained({"array_partition", "compile", "dataflow", "interface", "op", "rtl",
                          "schedule", "storage", "unroll"},
                         group.split('.').first))
    diagnostics.report(
        warning("setting-ignored", where, fmt::format("weir does not act on '{}' here", name.str()))
            .help("ask for the same with a directive for each loop or variable"));
}

/// Whether weir's command line stands in for this command of a project's script.
bool describesProject(StringRef name) {
  static const llvm::Regex names(
      "^((open|close|delete)_(project|solution|component)|(csim|csynth|cosim|export)_design|"
      "add_files|set_(top|part|param|clock_uncertainty)|create_clock|config_.*|puts)$");
  return names.match(name);
}

/// Runs a script in a safe interpreter. It may be a whole project's, of which much cannot work
/// there, so a command that fails is reported and the next one runs.
class ScriptReader {
public:
  ScriptReader(Program &target, Diagnostics &sink)
      : program(target), diagnostics(sink), tcl(trusted.makeSafeChild(secondsForScript)) {
    tcl->define("unknown", [this](const Words &words) {
      return words.size() > 1 ? dispatch({words.begin() + 1, words.end()}) : "";
    });
    tcl->define("puts", [](const Words &) { return ""; });
    tcl->define("pwd", [](const Words &) { return fs::current_path().string(); });
    tcl->define("file", [this](const Words &words) { return describePath(words); });
    tcl->define("source", [this](const Words &words) { return source(words); });
    for (const char *name : {"exit", "quit"})
      tcl->define(name, [this](const Words &) -> std::string { throw Exit(step); });
    // Otherwise `info exists env(NAME)` would quietly be false.
    tcl->define("weir_env", [this](const Words &) {
      diagnostics.report(
          warning("script-error", location(), "a file of directives cannot read the environment")
              .help("run the script with 'weir run'"));
      return "";
    });
    tcl->evaluate("array set env {}; trace add variable env read weir_env; "
                  "set argv {}; set argc 0");
  }

  void run(const std::string &file) {
    try {
      read(file);
    } catch (const Exit &end) {
      if (end.skipsDirectives)
        diagnostics.report(warning("setting-ignored", end.location,
                                   "the script ends here, before its last directives"));
    }
  }

private:
  /// A command at the outermost level of a file.
  struct Step {
    StringRef text;
    Location location;
    unsigned depth = 0;
    bool hasDirectivesAfter = false;
  };

  struct Exit : std::exception {
    Location location;
    bool skipsDirectives;

    explicit Exit(const Step &step)
        : location(step.location), skipsDirectives(step.hasDirectivesAfter) {}
  };

  void read(const std::string &file) {
    const std::string text = readScriptText(file);
    program.sourceFiles.push_back(file);
    const std::string outerFile = tcl->call({"::tcl::info::script"});
    tcl->call({"::tcl::info::script", file});
    const size_t lastDirective = text.rfind("set_directive_");
    unsigned line = 1;
    for (StringRef rest = text; !rest.empty();) {
      const auto [lead, size] = tcl->measureCommand(rest);
      line += rest.take_front(lead).count('\n');
      const bool hasMore = lastDirective != StringRef::npos &&
                           lastDirective >= text.size() - rest.size() + lead + size;
      const llvm::SaveAndRestore outer(step, {rest.substr(lead, size), Location::at(file, line, 1),
                                              step.depth + 1, step.hasDirectivesAfter || hasMore});
      if (!runStep())
        break;
      line += step.text.count('\n');
      rest = rest.drop_front(std::max<size_t>(lead + size, 1));
    }
    tcl->call({"::tcl::info::script", outerFile});
  }

  /// Returns false after a `return`, which ends the file.
  bool runStep() {
    try {
      return tcl->evaluate(step.text.str() + "\nlist finished") == "finished";
    } catch (const Tcl::Error &raised) {
      if (tcl->isOutOfTime())
        fail(error("script-error", step.location,
                   fmt::format("this script still runs after {} seconds", secondsForScript))
                 .help("check that its loops end"));
      if (raised.code == unreadable)
        fail(error("cannot-read", step.location, raised.message), ExitCode::Usage);
      // An unclosed quote or brace takes all later directives with it.
      if (step.text.starts_with_insensitive("set_directive_") ||
          StringRef(raised.message).starts_with("missing "))
        fail(error("script-error", step.location, raised.message));
      diagnostics.report(warning("script-error", step.location,
                                 "the rest of this command is skipped: " + raised.message));
      return true;
    }
  }

  /// Tcl counts lines only in files that it reads itself.
  Location location() {
    for (const std::string &command : tcl->runningCommands())
      if (const size_t at = step.text.find(command); !command.empty() && at != StringRef::npos)
        return Location::at(step.location.file,
                            step.location.line + step.text.take_front(at).count('\n'), 1);
    return step.location;
  }

  std::string dispatch(const Words &words) {
    const std::string &name = words.front();
    if (isSubscript(words))
      return "[" + name + "]";
    if (const std::optional<WrittenDirective> directive = directiveOf(words, location())) {
      if (program.directives.size() == maxDirectives)
        fail(error("size-limit", directive->location,
                   fmt::format("there are more than {} directives", maxDirectives))
                 .help("check that the loops of this script end"));
      addDirective(*directive, program);
    } else if (describesProject(name)) {
      noteSetting(name, location(), diagnostics);
    } else {
      diagnostics.report(warning("setting-ignored", location(),
                                 fmt::format("a file of directives cannot run '{}'", name))
                             .help("'weir run' gives a script all of Tcl"));
    }
    return "";
  }

  std::string describePath(const Words &words) {
    if (words.size() < 2 ||
        !llvm::is_contained({"dirname", "exists", "exist", "extension", "isdirectory", "isfile",
                             "join", "normalize", "rootname", "split", "tail"},
                            StringRef(words[1])))
      return dispatch({"file " + (words.size() < 2 ? "" : words[1])});
    Words command = words;
    command.front() = "file";
    return trusted.call(command);
  }

  std::string source(const Words &words) {
    if (step.depth == maxSourceDepth)
      fail(error("nesting-limit", step.location, "this script sources itself")
               .help("remove the cycle"));
    std::error_code absent;
    const fs::path beside = fs::path(step.location.file).parent_path() / words.back();
    const fs::path path = fs::exists(beside, absent) ? beside : fs::path(words.back());
    if (!fs::is_regular_file(path, absent))
      throw Tcl::Error(fmt::format("cannot read '{}'", words.back()), unreadable);
    read(path);
    return "";
  }

  const Words unreadable{"WEIR", "UNREADABLE"};
  Program &program;
  Diagnostics &diagnostics;
  Tcl trusted;
  std::unique_ptr<Tcl> tcl;
  Step step;
};

} // namespace

void readDirectives(const std::string &file, Program &program, Diagnostics &diagnostics) {
  if (!isConfigFile(file))
    return ScriptReader(program, diagnostics).run(file);
  program.sourceFiles.push_back(file);
  for (const ConfigEntry &entry : readConfig(file)) {
    if (const std::optional<WrittenDirective> directive = directiveOf(entry))
      addDirective(*directive, program);
    else
      noteSetting(entry.key, entry.location, diagnostics);
  }
}

} // namespace weir::frontend
