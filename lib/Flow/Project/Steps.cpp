#include "Steps.h"

#include "Flow/CompilerFlags.h"
#include "Flow/Verify/Native.h"
#include "Flow/Verify/Staging.h"
#include "Folders.h"
#include "Parts.h"
#include "Reports.h"
#include "weir/Emit/Hls.h"
#include "weir/Emit/Ip.h"
#include "weir/Hardware/Signals.h"
#include "weir/Passes/NamePorts.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm/Support/Regex.h>

namespace weir::project {
namespace {

constexpr unsigned shortestPeriod = 100;
constexpr unsigned randomStallPercent = 30;
/// Vitis sets a testbench no limit.
constexpr unsigned testbenchSeconds = 7 * 24 * 3600;

Files inFolder(const std::string &folder, const Files &files) {
  Files moved;
  for (const auto &[name, contents] : files)
    moved[folder + name] = contents;
  return moved;
}

VerifyOptions testbenchOf(const Call &call, const Options &options, const Settings &settings) {
  VerifyOptions testbench{.testbenchArguments = splitWords(options.get("argv")),
                          .timeout = testbenchSeconds};
  for (const ProjectFile &file : settings.files) {
    if (!isCompiledSource(file.path))
      continue;
    Words &flags = testbench.fileFlags[file.path];
    if (file.isTestbench) {
      testbench.testbenches.push_back(file.path);
      llvm::append_range(flags, file.flags);
    }
    llvm::append_range(flags, file.simulationFlags);
    llvm::append_range(testbench.linkerFlags, file.linkerFlags);
  }
  const SortedFlags linker = sortFlags(splitWords(options.get("ldflags")), "", call.folder);
  llvm::append_range(testbench.linkerFlags, linker.others);
  llvm::append_range(testbench.linkerFlags, linker.linking);
  return testbench;
}

fs::path stageTestbench(const fs::path &folder, const Settings &settings) {
  Words paths;
  // As in Vitis, data may also be added without `-tb`. Of two with one name, the later counts.
  for (const bool isTestbench : {false, true})
    for (const ProjectFile &file : settings.files)
      if (file.isTestbench == isTestbench)
        paths.push_back(file.path);
  return verify::stageData(folder, paths);
}

std::vector<uint64_t> simulatedCycles(const fs::path &output) {
  std::vector<uint64_t> cycles;
  const llvm::json::Object result = readJsonObject(output / "verify.json");
  llvm::json::Path::Root root;
  if (const llvm::json::Value *list = result.get("cycles"))
    llvm::json::fromJSON(*list, cycles, root);
  return cycles;
}

/// What `cosim_design -setup` leaves, for the script to run later.
Files deferredSimulation(const Call &call, const Options &options, const std::string &top) {
  std::string command = "cosim_design -setup=0";
  for (const auto &[name, value] : options.values)
    if (name != "setup")
      command += " " + tclWord(fmt::format("-{}={}", name, value));
  return {{"sim/verilog/run_sim.tcl",
           fmt::format("# Written by weir, for a script under `weir run` to source.\n"
                       "set weir_folder [pwd]\ncd {}\ntry {{{}}} finally {{cd $weir_folder}}\n",
                       tclWord(call.folder.string()), command)},
          {"sim/verilog/" + top + ".tcl",
           "# Vitis keeps its simulator's commands here, and scripts edit them. weir has none.\n"}};
}

} // namespace

Options Steps::optionsOf(const Call &call, const std::string &step, const Settings &settings) {
  Options options = parseStepOptions(call, step, notices);
  if (const auto defaults = settings.stepDefaults.find(step);
      defaults != settings.stepDefaults.end())
    options.values.insert(defaults->second.begin(), defaults->second.end());
  return options;
}

CompileOptions Steps::sourcesOf(const Call &call, const Settings &settings) const {
  SourceArguments arguments = commonArguments;
  arguments.top = settings.top;
  arguments.outputFolder = folder / ownFolder;
  arguments.standard = "gnu++14";
  arguments.part = settings.part;
  if (!settings.part.empty())
    arguments.device = familyOfPart(settings.part).value_or("generic");
  CompileOptions options = compileOptionsFrom(arguments);
  options.source.directives = settings.directives;
  for (const ProjectFile &file : settings.files)
    if (!file.isTestbench && isCompiledSource(file.path)) {
      options.source.files.push_back(file.path);
      options.source.fileFlags[file.path] = file.flags;
    }
  if (options.source.files.empty() && call.name() != "csim_design")
    refuse(call, "the project has no C or C++ source", "name one with add_files or syn.file");
  return options;
}

CompileOptions Steps::designOf(const Call &call, const Settings &settings) {
  CompileOptions options = sourcesOf(call, settings);
  if (settings.top.empty())
    refuse(call, "the project has no top function", "name it with set_top or syn.top");
  if (settings.margin() + shortestPeriod > settings.clockPicoseconds)
    refuse(call, "the clock's uncertainty leaves nothing of its period", "lower it");
  if (options.device.family == Family::Generic)
    notices.diagnostics.report(
        warning("unknown-part", settings.partLocation,
                fmt::format("weir has no delays for '{}', so it builds for a generic device",
                            settings.part)));
  options.device.clockPicoseconds = settings.clockPicoseconds - settings.margin();
  options.source.portDefaults = settings.ports;
  // Vitis only warns of these, and builds the code as if the pragma were not there.
  if (!options.strict)
    llvm::append_range(options.loweredErrors,
                       std::array{"unroll-unbounded", "unknown-pragma", "unknown-pragma-option"});
  return options;
}

void Steps::simulate(const Call &call, const Settings &settings) {
  const Options options = optionsOf(call, "csim", settings);
  const VerifyOptions testbench = testbenchOf(call, options, settings);
  writeOutput(folder, "csim", {});
  verify::Cache cache;
  const verify::Toolchain tools(cache);
  Words words{verify::buildPlainProgram(tools, sourcesOf(call, settings).source, testbench)};
  if (options.isOn("setup"))
    return;
  llvm::append_range(words, testbench.testbenchArguments);
  const ProcessResult result = runProgram({.words = words,
                                           .folder = stageTestbench(folder / csimFolder, settings),
                                           .mergeErrors = true});
  if (!options.isOn("quiet"))
    fmt::print("{}", result.output);
  const std::string verdict =
      result.succeeded() ? "CSim done with 0 errors" : "the testbench " + result.describe();
  writeOutput(folder, "csim",
              {{fmt::format("csim/report/{}_csim.log", toIdentifier(settings.top)),
                fmt::format("{}{}{}\n", reportHeading("C simulation"), result.output, verdict)}});
  if (!result.succeeded())
    fail(error("testbench-failed", call.location, verdict), ExitCode::Mismatch);
  fmt::print("{}\n", verdict);
}

void Steps::synthesise(const Call &call, const Settings &settings) {
  synthesis.reset();
  // Tools that look only at the files must not find an earlier design's after a failure.
  for (const char *step : {"csynth", "cosim", "cosim-setup", "export"})
    writeOutput(folder, step, {});
  Synthesis fresh{designOf(call, settings)};
  fresh.device = fresh.options.device;
  fresh.device.clockPicoseconds = settings.clockPicoseconds;
  fresh.compiled = compileToFolder(fresh.options, fresh.diagnostics);
  const Files verilog = emitWrappedRtl(*fresh.compiled.design.rtl, fresh.compiled.files);
  Files files = synthesisReports(fresh.compiled, settings);
  files.merge(inFolder("syn/verilog/", verilog));
  files.merge(inFolder("impl/verilog/", verilog));
  writeOutput(folder, "csynth", files);
  fmt::print("{}", fresh.compiled.summary);
  synthesis = std::move(fresh);
}

void Steps::cosimulate(const Call &call, const Settings &settings) {
  const Options options = optionsOf(call, "cosim", settings);
  if (!synthesis)
    synthesise(call, settings);
  const std::string top = topModuleName(*synthesis->compiled.design.rtl);
  writeOutput(folder, "cosim", {});
  if (options.isOn("setup")) {
    writeOutput(folder, "cosim-setup", deferredSimulation(call, options, top));
    return;
  }
  VerifyOptions testbench = testbenchOf(call, options, settings);
  testbench.stages = {"source", "rtl"};
  testbench.workingFolder = stageTestbench(folder / cosimFolder, settings);
  testbench.stallPercent = options.isOn("random_stall") ? randomStallPercent : 0;
  testbench.trace = options.get("trace_level", "none") != "none";
  const auto report = [&](bool hasPassed, const std::vector<uint64_t> &cycles) {
    writeOutput(folder, "cosim",
                {{"sim/report/" + top + "_cosim.rpt", cosimulationReport(hasPassed, cycles)}});
  };
  try {
    runVerify(synthesis->options, testbench, synthesis->diagnostics);
  } catch (const Failure &) {
    report(false, {});
    throw;
  }
  report(true, simulatedCycles(folder / ownFolder));
  fmt::print("C/RTL co-simulation finished: PASS\n");
}

void Steps::exportIp(const Call &call, const Settings &settings) {
  const Options options = optionsOf(call, "export", settings);
  IpIdentity identity{.displayName = options.get("display_name"),
                      .description = options.get("description")};
  for (const auto &[name, field] : {std::pair{"vendor", &identity.vendor},
                                    {"library", &identity.library},
                                    {"ipname", &identity.name},
                                    {"version", &identity.version}}) {
    if (options.get(name).empty())
      continue;
    *field = options.get(name);
    if (!llvm::Regex("^[A-Za-z0-9_.-]+$").match(*field))
      refuse(call, fmt::format("'{}' cannot be an IP's {}", *field, name),
             "use letters, digits, '_', '.' and '-'");
  }
  // The catalog knows an IP by two numbers.
  if (llvm::SmallVector<llvm::StringRef> parts;
      llvm::Regex("^([0-9]+\\.[0-9]+)\\.(.+)$").match(options.get("version"), &parts))
    identity.version.resize(parts[1].size());
  if (!synthesis)
    synthesise(call, settings);
  const Compiled &compiled = synthesis->compiled;
  writeOutput(folder, "export",
              inFolder("impl/ip/",
                       emitIp(*compiled.design.rtl, synthesis->device, compiled.files, identity)));
  fmt::print("The IP is in {}\n", (folder / "impl/ip").string());
}

} // namespace weir::project
