// CLI11 is slow to compile, so it stays in this file, which includes no other part of weir.
#include "CommandLine.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <iostream>

namespace weir {
namespace {

using Action = Invocation::Action;

constexpr int usageExitCode = 2;

CLI::Option *addText(CLI::App &command, const char *name, std::string &value, const char *kind,
                     const char *help) {
  return command.add_option(name, value, help)
      ->type_name(kind)
      ->default_str(value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

/// May be given many times, and takes one word each time.
CLI::Option *addList(CLI::App &command, const char *name, std::vector<std::string> &values,
                     const char *kind, const char *help) {
  return command.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
}

template <typename Number>
void addNumber(CLI::App &command, const char *name, std::optional<Number> &value, Number least,
               Number most, const char *help) {
  command.add_option(name, value, help)
      ->type_name("N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check(CLI::Range(least, most).description(""));
}

/// The options for which a project's script has no command.
void addCompilerOptions(CLI::App &command, SourceArguments &sources) {
  addList(command, "-I", sources.includeFolders, "DIR", "Search DIR for headers");
  addList(command, "-D", sources.defines, "NAME[=VALUE]", "Define a macro");
  addText(command, "--max-memory", sources.maxMemory, "SIZE", "Refuse a kernel that needs more");
  addList(command, "-W", sources.warningFlags, "no-error=NAME", "Lower an error to a warning");
  command.add_flag("--no-infer", sources.noInfer, "Build the source as written, as Vitis would");
}

/// The options that shape the graph.
void addGraphOptions(CLI::App &command, SourceArguments &sources) {
  addText(command, "--top", sources.top, "NAME", "The function to turn into hardware");
  addCompilerOptions(command, sources);
  addList(command, "--kernel-cflag", sources.kernelFlags, "FLAG",
          "Compile the kernel, but not the testbench, with FLAG");
  addText(command, "--std", sources.standard, "STANDARD", "C++ standard; -std= works too");
  addText(command, "--clock", sources.clock, "PERIOD", "Clock period or rate, such as 200MHz");
  addText(command, "--clock-uncertainty", sources.clockUncertainty, "TIME|PERCENT",
          "Part of the period that the schedule leaves unused");
  addText(command, "--device", sources.device, "FAMILY", "xcup, xc7, ice40 or generic");
  addList(command, "--directives", sources.directiveFiles, "FILE",
          "Tcl or hls_config.cfg file whose directives act as pragmas");
  addList(command, "--print-after", sources.printAfter, "PASS",
          "Print the graph after PASS, 'frontend' or 'all'")
      ->delimiter(',');
  command.add_flag("--check-passes", sources.checkPasses,
                   "Interpret the graph after every pass, and compare its results");
}

void addSourceOptions(CLI::App &command, SourceArguments &sources) {
  command.add_option("SOURCE", sources.files, "C++ files of the kernel, or one .onnx model")
      ->type_name("")
      ->required()
      ->check(CLI::Validator(CLI::ExistingFile).description(""));
  addText(command, "-o,--output", sources.outputFolder, "DIR", "Output folder");
  addGraphOptions(command, sources);
  addList(command, "--input-type", sources.inputTypes, "[PORT=]TYPE",
          "For a model's input with no quantiser, such as UINT8");
  addText(command, "--stream-width", sources.streamWidth, "BITS", "Width of a model's streams");
  addText(command, "--fit", sources.fit, "KEY=N,...",
          "Parallelise to a target of cycles, dsp, lut, ff or bram");
  addText(command, "--part", sources.part, "PART", "Part number for the Vitis and Vivado scripts");
  command.add_flag("--strict", sources.strict,
                   "Fail if a loop misses its II, or a pragma is ignored");
}

void addRunOptions(CLI::App &command, Invocation &invocation) {
  addText(command, "SCRIPT", invocation.run.script, "", "Tcl script or hls_config.cfg")
      ->required()
      ->check(CLI::Validator(CLI::ExistingFile).description(""));
  command
      .add_option("ARGUMENT", invocation.run.words,
                  "The script's argv; or some of csim, csynth, cosim, package and --work_dir DIR")
      ->type_name("");
  addText(command, "-o,--output", invocation.run.outputFolder, "DIR", "Put each project in DIR");
  addCompilerOptions(command, invocation.sources);
  command.add_flag("--strict", invocation.sources.strict,
                   "As for compile, and fail on a setting that weir does not act on");
  command.positionals_at_end();
}

void addOptOptions(CLI::App &command, Invocation &invocation) {
  command
      .add_option("INPUT", invocation.sources.files,
                  "C++ files, or one graph: a .weir file, or - for standard input")
      ->type_name("")
      ->required()
      ->check((CLI::ExistingFile | CLI::IsMember({"-"})).description(""));
  addList(command, "--passes", invocation.passes, "LIST", "The passes to run, in order")
      ->delimiter(',');
  addGraphOptions(command, invocation.sources);
}

void addVerifyOptions(CLI::App &command, VerifyArguments &verify) {
  constexpr uint64_t any = std::numeric_limits<int64_t>::max();
  addList(command, "--tb", verify.testbenches, "FILE",
          "A source, data file or folder of your testbench")
      ->check(CLI::Validator(CLI::ExistingPath).description(""));
  addList(command, "--tb-cflag", verify.compilerFlags, "FLAG", "Compile the testbench with FLAG");
  addList(command, "--tb-link", verify.linkerFlags, "LIBRARY", "Link the testbench with LIBRARY");
  addNumber(command, "--stall", verify.stallPercent, 0U, 99U,
            "Withhold valid and ready in N percent of cycles");
  addNumber<uint64_t>(command, "--seed", verify.seed, 0, any, "Seed of inputs, stalls and state");
  addList(command, "--stages", verify.stages, "LIST", "Some of source,hls,rtl,model")
      ->delimiter(',')
      ->check(CLI::IsMember({"source", "hls", "rtl", "model"}).description(""));
  addText(command, "--rtl", verify.rtlFolder, "DIR", "Test the Verilog in DIR instead of weir's")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  command.add_flag("--trace", verify.trace, "Write a waveform");
  addList(command, "--set", verify.settings, "PORT=VALUE|FILE", "Give an input instead of random");
  addList(command, "--save", verify.saves, "PORT=FILE", "Write an output as .npy or text");
  addNumber(command, "--calls", verify.calls, 1U, 1000000U, "Calls to make without a testbench");
  addNumber(command, "--frames", verify.frames, 1U, 1000000U, "Frames to give a model");
  addNumber(command, "--memory-latency", verify.memoryLatency, 1U, 1000000U,
            "Cycles until m_axi memory answers");
  addNumber<uint64_t>(command, "--max-cycles", verify.maxCycles, 1, any, "Limit on each call");
  addText(command, "--timeout", verify.timeout, "TIME", "CPU time for a native stage, such as 90s");
  command.footer("Words after -- go to the testbench.");
}

void addSuiteOptions(CLI::App &command, SuiteArguments &suite) {
  addText(command, "SUITE", suite.file, "", "YAML file that lists kernels and their configs")
      ->required()
      ->check(CLI::Validator(CLI::ExistingFile).description(""));
  addText(command, "-o,--output", suite.outputFolder, "DIR", "Output folder");
  command.add_option("-j,--jobs", suite.jobs, "Configs at a time; the default is one a core")
      ->type_name("N")
      ->check(CLI::Range(1U, 4096U).description(""));
  addList(command, "--filter", suite.filters, "PATTERN", "Only configs whose name matches");
  addList(command, "-I", suite.includeFolders, "DIR", "Search DIR for headers, in every kernel");
  addList(command, "-D", suite.defines, "NAME[=VALUE]", "Define a macro, in every kernel");
  addText(command, "--launcher", suite.launcher, "CMD", "Start each config through CMD, like srun");
  command.add_flag("--no-cache", suite.noCache, "Run every config again");
}

void addRegressOptions(CLI::App &command, SuiteArguments &suite) {
  addText(command, "--junit", suite.junitFile, "FILE", "Write JUnit XML");
  CLI::Option *baseline = addText(command, "--baseline", suite.baselineFile, "FILE",
                                  "Fail on figures worse than these");
  command.add_flag("--update-baseline", suite.updateBaseline, "Record this run's figures instead")
      ->needs(baseline);
  addText(command, "--shard", suite.shard, "I/N", "Only every Nth config, starting at the Ith");
  command.add_flag("--compile-only", suite.compileOnly, "Do not verify");
  command.add_flag("--list", suite.list, "Print each config's command and run nothing");
  command.add_option("--result-file", suite.resultFile)->group("");
}

void describeCommands(CLI::App &app, Invocation &invocation) {
  const auto add = [&](const char *name, Action action, const char *help) -> CLI::App & {
    return *app.add_subcommand(name, help)->callback([&invocation, action] {
      invocation.action = action;
    });
  };
  CLI::App &compile =
      add("compile", Action::Compile, "Make HLS C++, SystemVerilog, a testbench and a report");
  addSourceOptions(compile, invocation.sources);
  compile.add_flag("--ip", invocation.sources.writeIp, "Also write ip/, for a block design");
  addText(compile, "--depfile", invocation.sources.depfile, "FILE",
          "List the files that were read, for Make or Ninja");
  addText(compile, "--depfile-target", invocation.sources.depfileTarget, "FILE",
          "What depends on them; the default is report.json");
  CLI::App &verify =
      add("verify", Action::Verify, "Compile, then compare the source, the HLS C++ and the RTL");
  addSourceOptions(verify, invocation.sources);
  addVerifyOptions(verify, invocation.verify);
  CLI::App &synth = add("synth", Action::Synth, "Compile, then measure area and speed with Yosys");
  addSourceOptions(synth, invocation.sources);
  synth.add_flag("--netlist", invocation.netlist, "Also write the mapped design as Verilog");
  addOptOptions(add("opt", Action::Opt, "Run some passes, and print the graph"), invocation);
  addRunOptions(add("run", Action::Run, "Run a Vitis project's own script"), invocation);
  CLI::App &regress = add("regress", Action::Regress, "Verify every config of a suite");
  addSuiteOptions(regress, invocation.suite);
  addRegressOptions(regress, invocation.suite);
  addSuiteOptions(add("explore", Action::Explore, "Trade cycles against area over a suite"),
                  invocation.suite);
  add("doctor", Action::Doctor, "List the programs that weir needs, and how to install them");
  app.require_subcommand(0, 1);
}

} // namespace

std::variant<Invocation, int> parseCommandLine(const std::vector<std::string> &words) {
  Invocation invocation;
  CLI::App app("Compiles annotated C++ kernels to Vitis HLS C++ and SystemVerilog.", "weir");
  describeCommands(app, invocation);
  bool version = false;
  bool includeDir = false;
  app.add_flag("--version", version, "Print weir's version");
  app.add_flag("--include-dir", includeDir, "Print the folder of ap_int.h");

  auto end = words.end();
  if (!words.empty() && words.front() == "verify")
    end = std::ranges::find(words, "--");
  if (end != words.end())
    invocation.verify.testbenchArguments.assign(end + 1, words.end());
  std::vector<std::string> reversed(std::make_reverse_iterator(end), words.rend());
  for (std::string &word : reversed)
    if (word.starts_with("-std=") && words.front() != "run")
      word.insert(0, "-");
  try {
    app.parse(reversed);
    const SourceArguments &sources = invocation.sources;
    if (invocation.action != Action::Opt && !sources.files.empty() && sources.top.empty() &&
        std::ranges::none_of(sources.files, isModelFile))
      throw CLI::RequiredError("--top");
  } catch (const CLI::Success &help) {
    return app.exit(help);
  } catch (const CLI::ParseError &failure) {
    const auto commands = app.get_subcommands();
    std::cerr << "error: " << failure.what() << " [usage]\nhelp: run 'weir "
              << (commands.empty() ? "" : commands.front()->get_name() + ' ') << "--help'\n";
    return usageExitCode;
  }
  if (version || includeDir) {
    invocation.action = version ? Action::Version : Action::IncludeDir;
  } else if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return usageExitCode;
  }
  return invocation;
}

} // namespace weir
