#include "weir/Flow/Run.h"

#include "Project/Config.h"
#include "Project/Workspace.h"

#include <fmt/format.h>

namespace weir {
namespace project {
namespace {

/// The first word of the `errorCode` of a failure that has been printed; the exit code follows.
constexpr const char *printedError = "WEIR";

class ScriptRunner {
public:
  ScriptRunner(Tcl &interpreter, Workspace &target) : tcl(interpreter), workspace(target) {
    // Vitis' commands are open-ended families, so they are all found by way of `unknown`.
    tcl.call({"rename", "unknown", "::tcl::weir_unknown"});
    tcl.define("unknown", [this](const Words &words) {
      return words.size() > 1 ? dispatch({words.begin() + 1, words.end()}) : "";
    });
    // These exist by name too, for scripts that wrap them or ask whether they run in Vitis.
    for (const char *name : {"add_files", "cosim_design", "create_clock", "csim_design",
                             "csynth_design", "export_design", "open_component", "open_project",
                             "open_solution", "set_part", "set_top", "version"})
      tcl.define(name, [this, name](Words words) {
        words.front() = name;
        return dispatch(words);
      });
    for (const char *name : {"exit", "quit"})
      tcl.define(name, [](const Words &words) -> std::string {
        int code = 0;
        if (words.size() > 1 && llvm::StringRef(words[1]).getAsInteger(0, code))
          throw Tcl::Error(fmt::format("expected integer but got \"{}\"", words[1]));
        throw Exit(code);
      });
    tcl.evaluate("fconfigure stdout -buffering none");
  }

  void run(const RunArguments &arguments) {
    readScriptText(arguments.script);
    tcl.call({"set", "argv0", arguments.script});
    tcl.call({"set", "argv", tcl.joinList(arguments.words)});
    tcl.call({"set", "argc", std::to_string(arguments.words.size())});
    try {
      tcl.call({"source", arguments.script});
    } catch (const Exit &end) {
      // That one code would be taken for a bug in weir.
      if (const auto code = static_cast<ExitCode>(end.code & 0xFF); code != ExitCode::Success)
        fail({}, code == ExitCode::Bug ? ExitCode::Refused : code);
    } catch (const Tcl::Error &raised) {
      if (raised.code.size() == 2 && raised.code.front() == printedError &&
          llvm::is_contained({"1", "2", "3", "4"}, raised.code.back()))
        fail({}, static_cast<ExitCode>(std::stoi(raised.code.back())));
      fail(error("script-error", raised.location, raised.message));
    }
  }

private:
  struct Exit : std::exception {
    int code;
    explicit Exit(int status) : code(status) {}
  };

  std::string dispatch(Words words) {
    if (isSubscript(words))
      return "[" + words.front() + "]";
    if (!Workspace::knows(words.front())) {
      words.insert(words.begin(), "::tcl::weir_unknown");
      return tcl.call(words);
    }
    const Call call{std::move(words), tcl.location(), fs::current_path()};
    try {
      const std::string result = workspace.run(call);
      std::fflush(stdout);
      return result;
    } catch (const Failure &failure) {
      if (failure.code == ExitCode::Bug)
        throw;
      // The script may catch this and go on, so the cause is printed now.
      std::fflush(stdout);
      if (!failure.diagnostic.message.empty())
        fmt::print(stderr, "{}", failure.diagnostic.render());
      throw Tcl::Error(call.name() + " failed",
                       {printedError, std::to_string(static_cast<int>(failure.code))});
    }
  }

  Tcl &tcl;
  Workspace &workspace;
};

/// The steps that `words` name, in the order in which they must run, and the folder for them.
struct ConfigRequest {
  std::vector<std::string> steps;
  fs::path workFolder;
};

ConfigRequest parseConfigRequest(llvm::ArrayRef<std::string> words) {
  ConfigRequest request;
  while (!words.empty()) {
    const llvm::StringRef word = llvm::StringRef(words.consume_front()).ltrim('-');
    if (word == "work_dir" && !words.empty())
      request.workFolder = words.consume_front();
    else if (word.starts_with("work_dir="))
      request.workFolder = word.split('=').second.str();
    else if (llvm::is_contained({"csim", "csynth", "cosim", "package"}, word))
      request.steps.push_back(word.str());
    else
      fail(error("usage", {}, fmt::format("'{}' is not a step", word.str()))
               .help("a configuration file takes csim, csynth, cosim, package and --work_dir DIR; "
                     "weir's own options go before its name"),
           ExitCode::Usage);
  }
  return request;
}

void runConfig(const RunArguments &arguments, Workspace &workspace, Notices &notices) {
  const ConfigRequest request = parseConfigRequest(arguments.words);
  const Config config = translateConfig(arguments.script, notices);
  const auto run = [&](const Words &words) {
    workspace.run({words, Location::at(arguments.script, 1, 1), fs::current_path()});
  };
  fs::path folder = request.workFolder.empty() ? config.workFolder : request.workFolder;
  for (const Call &call : config.calls)
    if (call.name() == "set_top" && folder.empty())
      folder = call.words.back();
  run({"open_component", fs::absolute(folder.empty() ? "hls_component" : folder)});
  workspace.forgetEarlierRuns();
  for (const Call &call : config.calls)
    workspace.run(call);
  const bool hasTestbench = llvm::any_of(workspace.settings().files, [](const ProjectFile &file) {
    return file.isTestbench && isCompiledSource(file.path);
  });
  for (const std::string step : {"csim", "csynth", "cosim", "package"})
    if (request.steps.empty() ? hasTestbench || !step.ends_with("sim")
                              : llvm::is_contained(request.steps, step))
      run({(step == "package" ? "export" : step) + "_design"});
}

} // namespace
} // namespace project

void runProject(const RunArguments &arguments, const SourceArguments &sources) {
  namespace fs = std::filesystem;
  // Faulty options are found before the script runs, and its `cd` cannot move the folders.
  SourceArguments common = sources;
  compileOptionsFrom(common);
  for (std::string &folder : common.includeFolders)
    folder = fs::absolute(folder);
  Tcl tcl;
  project::Notices notices{.isStrict = sources.strict};
  project::Workspace workspace(
      tcl, common, arguments.outputFolder.empty() ? "" : fs::absolute(arguments.outputFolder),
      notices);
  try {
    if (isConfigFile(arguments.script))
      project::runConfig(arguments, workspace, notices);
    else
      project::ScriptRunner(tcl, workspace).run(arguments);
  } catch (const Failure &) {
    workspace.closeProject();
    throw;
  }
  workspace.closeProject();
  if (!workspace.hasRunStep())
    notices.diagnostics.report(
        remark("nothing-built", {},
               fmt::format("'{}' ran no step, such as csynth_design", arguments.script)));
}

} // namespace weir
