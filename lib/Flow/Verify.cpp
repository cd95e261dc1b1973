#include "weir/Flow/Verify.h"

#include "Flow/Verify/Networks/ModelStage.h"
#include "Verify/Concurrency.h"
#include "Verify/Fifos.h"
#include "Verify/Interval.h"
#include "Verify/Model.h"
#include "Verify/Native.h"
#include "Verify/Presets.h"
#include "Verify/Records.h"
#include "Verify/Replay.h"
#include "Verify/Run.h"
#include "Verify/Save.h"
#include "Verify/Staging.h"
#include "Verify/Verdict.h"
#include "weir/Emit/Hls.h"
#include "weir/Emit/Rtl.h"
#include "weir/Emit/Testbench.h"
#include "weir/Flow/Compile.h"
#include "weir/Hardware/Calls.h"
#include "weir/Hardware/Signals.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Json.h"
#include "weir/Support/Parallel.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace verify {
namespace {

using Environment = std::map<std::string, std::string>;

/// Building a design optimised costs as much as so many of its cycles do unoptimised. Both grow
/// with the design, so its size does not matter.
constexpr uint64_t cyclesWorthOptimising = 40000;

/// The Verilog and images of `rtl/`, and the models of device primitives in `tb/`.
Files simulatedFiles(const Files &output) {
  Files files;
  for (const auto &[name, contents] : output) {
    const fs::path path = name;
    if (path.parent_path() == "rtl" || (path.parent_path() == "tb" && path.extension() == ".sv"))
      files[path.filename()] = contents;
  }
  return files;
}

class Verification {
public:
  Verification(const CompileOptions &asked, const VerifyOptions &options, Diagnostics &diagnostics)
      : options(options), diagnostics(diagnostics), tools(cache),
        // Read first, since it may be an edited copy in the output folder.
        foreignRtl(isForeign() ? readRtlFolder(options.rtlFolder) : Files{}),
        compiled(compileToFolder(asked, diagnostics)), compile(compiled.options),
        kernel(*compiled.design.rtl), behaviour(behaviourOf(*compiled.design.hls)) {
    if (!compiled.model) {
      saveRequests = readSaveRequests(options.saves, kernel);
      return;
    }
    modelStage.emplace(*compiled.model, kernel, options);
    stages["model"] = "skipped";
  }

  void run() {
    progress = {"verify", kernel.location};
    prepareInputs();
    build();
    runSource();
    if (wants("hls"))
      runHls();
    if (wants("rtl"))
      runRtl();
    for (const SaveRequest &request : saveRequests)
      save(request, readRecord(resultsOf(lastStage()), kernel));
    if (modelStage)
      runModel();
    judgeCoverage();
    writeResult(nullptr);
    printSummary();
  }

private:
  bool wants(std::string_view stage) const {
    return llvm::is_contained(options.stages, stage) && (stage != "model" || modelStage);
  }
  bool isForeign() const { return !options.rtlFolder.empty(); }
  bool hasTestbench() const { return !options.testbenches.empty(); }

  std::string lastStage() const { return wants("rtl") ? "rtl" : wants("hls") ? "hls" : "source"; }

  /// Where a stage leaves the outputs of its calls, if anything will read them.
  fs::path resultsOf(const std::string &stage) const {
    const bool isRead = behaviour.dependsOnTiming ||
                        ((modelStage || !saveRequests.empty()) && stage == lastStage());
    return isRead ? cache.scratch() / (stage + ".results") : fs::path();
  }

  /// The inputs of the calls whose outputs are compared with the model.
  fs::path framesGiven() const { return cache.scratch() / "frames.record"; }

  bool reordersSums() const {
    return llvm::any_of(kernel.reductions, [](const ReductionRequest &request) {
      return request.order != ReductionRequest::Order::Source;
    });
  }

  Model::Options modelOptions() const {
    return {topModuleName(kernel), options.trace, isForeign()};
  }

  void prepareInputs() {
    if (llvm::any_of(options.testbenches, [](const fs::path &path) { return is_directory(path); }))
      workingFolder = stageData(fs::path(compile.outputFolder) / "run", options.testbenches);
    environment = {{"TESTBENCH", hasTestbench() ? "1" : "0"},
                   {"INSTRUMENTED", "1"},
                   {"FOREIGN", isForeign() ? "1" : "0"},
                   {"ZEROS", isFromVitis(foreignRtl) ? "1" : "0"},
                   {"REGISTERS", registerMapOf(foreignRtl)},
                   {"STALL", std::to_string(options.stallPercent)},
                   {"SEED", std::to_string(options.seed)},
                   {"CALLS", std::to_string(options.calls)},
                   {"LATENCY", std::to_string(options.memoryLatency)},
                   {"MAX_CYCLES", std::to_string(options.maxCycles)},
                   {"TIMEOUT", std::to_string(options.timeout)}};
    if (modelStage && !hasTestbench()) {
      std::string calls;
      for (const PortData &call : modelStage->makeCalls(diagnostics))
        calls += 'C' + printPresets(call, kernel);
      writeFile(environment["REPLAY"] = framesGiven(), calls);
    } else if (!options.settings.empty()) {
      environment["PRESETS"] = cache.temporary(".presets");
      writeFile(environment["PRESETS"],
                printPresets(readPresets(options.settings, kernel), kernel));
    }
  }

  void build() {
    if (wants("rtl"))
      model.emplace(tools, isForeign() ? foreignRtl : simulatedFiles(compiled.files),
                    modelOptions());
    // Another run may write to the output folder meanwhile.
    const fs::path folder = cache.temporary(".design");
    for (const auto &[name, contents] : compiled.files)
      if (name.starts_with("hls/") || name == "tb/design.cpp")
        writeFile(folder / name, contents);
    Files sourceEdits;
    if (needsConcurrentTasks(*compiled.design.hls->body)) {
      sourceEdits = withConcurrentTasks(*reread(compile), kernel);
      CompileOptions emitted = compile;
      emitted.source.files = {folder / "hls" / (kernel.name + ".cpp")};
      emitted.source.defines = emitted.source.directiveFiles = {};
      emitted.source.directives.clear();
      emitted.source.portDefaults = {};
      for (const auto &[path, contents] : withConcurrentTasks(*reread(emitted), kernel))
        writeFile(path, "#include <sim/regions.h>\n" + contents);
    }
    fs::path hlsLibrary;
    forEachInParallel(3, 0, [&](size_t job) {
      if (job == 0)
        program = buildProgram(tools, compile, options, compiled.design, folder, sourceEdits);
      else if (job == 1 && model)
        model->prepare();
      else if (job == 2 && (wants("hls") || reordersSums()))
        hlsLibrary = buildHlsLibrary(tools, folder, compiled.design);
    });
    environment["HLS"] = hlsLibrary;
  }

  Run simulate(const std::string &stage, const std::string &reference, Environment settings,
               bool passThrough = false) const {
    // The program limits its own CPU time; this is for one that sleeps or waits.
    constexpr double patience = 5;
    Command command{.words = Words{program} + options.testbenchArguments,
                    .folder = workingFolder,
                    .seconds = stage == "rtl" ? 0 : patience * options.timeout,
                    .passThrough = passThrough};
    settings.insert({{"STAGE", stage}, {"REFERENCE", reference}, {"RESULTS", resultsOf(stage)}});
    if (modelStage && hasTestbench() && stage == lastStage())
      settings.emplace("RECORD", framesGiven());
    settings.insert(environment.begin(), environment.end());
    for (const auto &[name, value] : settings)
      command.environment["WEIR_SIM_" + name] = value;
    const char *tested = stage == "rtl" ? "the RTL" : stage == "hls" ? "the HLS C++" : "the source";
    return runSimulation(command, tested, kernel, cache);
  }

  /// Without a testbench this run makes the inputs, so it happens even if it was not asked for.
  void runSource() {
    if ((hasTestbench() || modelStage) && !wants("source") && lastStage() != "source") {
      // The source cannot be the reference of each call, so a run of its own has to do.
      if (Run run = behaviour.dependsOnTiming ? simulate("source", "", {}) : Run{}; !run.failure)
        source = std::move(run);
      return;
    }
    Environment settings;
    if (!hasTestbench() && !modelStage)
      record = settings["RECORD"] = cache.temporary(".record");
    source = simulate("source", "", settings);
    if (source.failure && hasTestbench())
      tryTestbenchFolders();
    if (record)
      environment["REPLAY"] = *record;
    if (source.failure && !hasTestbench() &&
        llvm::count_if(kernel.ports, std::mem_fn(&Port::isAddressUsed)) > 1)
      source.failure->remedy = "weir gives each pointer an array of its own; where one must point "
                               "into another's, give a testbench with --tb";
    // The stages that were asked for get to show their own end, if the kernel has none.
    if (lastStage() != "source" && !wants("source") &&
        (!source.failure || source.failedWith("timeout")))
      return;

    for (const Diagnostic &finding : source.undefined)
      if (finding.name == "out-of-bounds" && !diagnostics.lowered.contains(finding.name) &&
          !isFlatWalk(finding.location))
        source.failure = finding;
    if (!source.failure && !compile.infer && hasDependencePragma())
      if (std::optional<Diagnostic> fault = findFault(compile, recordedCalls(source.calls), false);
          fault && fault->name == "false-dependence")
        source.failure = std::move(fault);
    conclude("source", source);
  }

  /// A testbench may open its data by paths that hold only where it, or that data, lies.
  void tryTestbenchFolders() {
    if (source.failedWith("timeout") || !workingFolder.empty())
      return;
    std::set<fs::path> tried{fs::current_path()};
    for (const std::string &file : options.testbenches) {
      workingFolder = fs::canonical(fs::absolute(file).parent_path());
      if (!tried.insert(workingFolder).second)
        continue;
      if (Run run = simulate("source", "", {}); !run.failure) {
        diagnostics.report(
            remark("testbench-folder", {},
                   fmt::format("the testbench fails in the current folder, so it runs in '{}'",
                               workingFolder.string())));
        source = std::move(run);
        return;
      }
    }
    workingFolder.clear();
  }

  /// The compiler has proved that such a subscript stays in its array, and has warned of it. Its
  /// column for a store is not the sanitizer's.
  bool isFlatWalk(Location where) const {
    return llvm::any_of(diagnostics.all(), [&](const Diagnostic &each) {
      return each.name == "flat-walk" && each.location.file == where.file &&
             each.location.line == where.line;
    });
  }

  bool hasDependencePragma() const {
    return llvm::any_of(kernel.pragmas,
                        [](const Pragma &pragma) { return pragma.name == "dependence"; });
  }

  std::vector<PortData> recordedCalls(uint64_t count) {
    if (!record) {
      record = cache.temporary(".record");
      simulate("source", "", {{"RECORD", *record}, {"RESULTS", ""}});
    }
    std::vector<PortData> calls;
    if (fs::exists(*record))
      calls = readRecord(*record, kernel);
    calls.resize(std::min<uint64_t>(calls.size(), count));
    return calls;
  }

  /// C++ that keeps the written order, and asserts that each reordered sum is close enough to it.
  fs::path buildAudit() const {
    CompileOptions audited = compile;
    audited.auditReductions = true;
    audited.printAfter.clear();
    Diagnostics silent;
    silent.quiet = true;
    silent.lowered = diagnostics.lowered;
    const Design design = buildDesign(audited, silent);
    const fs::path folder = cache.temporary(".audit");
    for (const auto &[name, contents] : emitHls(*design.hls, compile.device))
      writeFile(folder / name, contents);
    return buildHlsLibrary(tools, folder, compiled.design);
  }

  void runHls() {
    if (!reordersSums())
      return conclude("hls", simulate("hls", "source", {}));
    Run audit = simulate("hls", "source", {{"HLS", buildAudit()}});
    if (audit.failedWith("assertion-failed"))
      audit.failure = error("error-bound", kernel.location, audit.failure->message);
    conclude("hls", audit.failure ? audit : simulate("hls", "", {}));
  }

  /// An unoptimised build comes first where the run looks short, and is cut off if it is not.
  Run simulateRtl(Model &design, Environment settings, bool passThrough) const {
    const std::string reference = reordersSums() ? "hls" : "source";
    settings["IMAGES"] = design.folder();
    const uint64_t expected =
        std::max(source.traffic, source.calls * estimateCycles(kernel).value_or(0));
    if (expected < cyclesWorthOptimising && !design.isCached(Model::Speed::QuickToRun)) {
      Environment brief = settings;
      brief.insert({{"MODEL", design.build(Model::Speed::QuickToBuild)},
                    {"BUDGET", std::to_string(4 * cyclesWorthOptimising)}});
      if (Run run = simulate("rtl", reference, brief); !run.failedWith("over-budget"))
        return run;
    }
    settings["MODEL"] = design.build(Model::Speed::QuickToRun);
    return simulate("rtl", reference, settings, passThrough);
  }

  void runRtl() {
    if (options.trace)
      tracePath = cache.temporary(".vcd");
    rtl = simulateRtl(*model, {{"TRACE", tracePath}}, true);
    if (rtl.failedWith("hang") && !isForeign())
      explainDeadlock(kernel, rtl, [&] {
        Files files =
            emitRtl(kernel, *hardware::buildSharedNetlist(kernel, compile.device), compile.device);
        files.insert(compiled.files.begin(), compiled.files.end());
        Model deeper(tools, simulatedFiles(files), {topModuleName(kernel)});
        return simulateRtl(deeper, {}, false);
      });
    if (!rtl.failure && options.stallPercent == 0 && !isFromVitis(foreignRtl))
      rtl.failure = findSlowPort(*compiled.design.rtl, source, rtl);
    conclude("rtl", rtl);
  }

  void runModel() {
    progress = {"verify-model"};
    std::optional<Diagnostic> failure = modelStage->collect(
        readRecord(framesGiven(), kernel), readRecord(resultsOf(lastStage()), kernel));
    if (!failure)
      modelStage->save();
    if (!failure && wants("model"))
      failure = modelStage->compare(diagnostics);
    if (failure || wants("model"))
      stages["model"] = failure ? "failed" : "passed";
    if (!failure)
      return;
    writeResult(&*failure);
    fail(*failure, ExitCode::Mismatch);
  }

  /// A fault of the kernel's own says more than the failure that it led to.
  Diagnostic blame(const Run &run) {
    const Diagnostic &failure = *run.failure;
    const bool isWrongData = llvm::is_contained({"mismatch", "stray-access"}, failure.name);
    if (run.overlap && isWrongData)
      return Diagnostic(*run.overlap).note(failure.location, "this may be why " + failure.message);
    if (!(isWrongData ||
          llvm::is_contained({"protocol-violation", "kernel-crashed", "testbench-crashed",
                              "testbench-failed", "hang", "rtl-stopped"},
                             failure.name)) ||
        behaviour.hasEndlessLoop)
      return failure;
    std::optional<Diagnostic> fault;
    if (!source.undefined.empty())
      fault = source.undefined.front();
    else if (run.calls != 0 && !run.outrunsRecord)
      fault = findFault(compile, recordedCalls(run.calls), true);
    if (!fault)
      return failure;
    return std::move(*fault).note(failure.location, "this may be why " + failure.message);
  }

  void conclude(const std::string &stage, const Run &run) {
    if (stage == lastStage() || run.failure)
      run.showOutput();
    calls = run.calls;
    // Without a run of its own, the source ran as the reference, if the kernel can have one.
    if (!run.activity.empty() && (source.calls != 0 || !behaviour.dependsOnTiming))
      untested = Untested(kernel, source.calls != 0 ? source : run);
    stages[stage] = run.failure ? "failed" : "passed";
    if (!run.failure)
      return;
    const Diagnostic cause = blame(run);
    writeResult(&cause);
    fail(cause, cause.name == "no-main" ? ExitCode::Usage : ExitCode::Mismatch);
  }

  /// Two right machines may differ here, so a difference only means that nothing is known.
  std::optional<Diagnostic> compareWholeRuns() const {
    if (!behaviour.dependsOnTiming || lastStage() == "source")
      return std::nullopt;
    const auto doubt = [](Location location, const std::string &what) {
      return warning("results-not-compared", location,
                     fmt::format("this kernel's results depend on timing, and {}", what));
    };
    if (source.calls == 0 || (behaviour.hasTasks && hasTestbench()))
      return doubt(kernel.location, "only the testbench has judged them");
    for (const std::string stage : {"hls", "rtl"})
      if (wants(stage))
        for (const Port *port : differingOutputs(kernel, readRecord(resultsOf("source"), kernel),
                                                 readRecord(resultsOf(stage), kernel)))
          return doubt(port->location,
                       fmt::format("the {} gave other values of '{}' than the source",
                                   stage == "rtl" ? "RTL" : "HLS C++", dataName(*port)));
    return std::nullopt;
  }

  /// The stages agreed: says how much that means.
  void judgeCoverage() {
    const auto refuse = [&](Diagnostic cause) {
      cause.severity = Severity::Error;
      for (auto &[stage, state] : stages)
        state = state == "passed" ? "untested" : state;
      writeResult(&cause);
      fail(std::move(cause), ExitCode::Missed);
    };
    const bool areInputsChosen = hasTestbench() || !options.settings.empty();
    if (std::optional<Diagnostic> doubt = compareWholeRuns()) {
      if (!areInputsChosen)
        refuse(std::move(*doubt).help("give a testbench with --tb to judge them"));
      diagnostics.report(std::move(*doubt).help("make sure that the testbench checks them"));
      hasCompared = false;
    }
    if (untested.empty())
      return;
    hasCompared &= !untested.isSilent;
    Diagnostic gap = untested.describe().help(
        hasTestbench() ? "extend the testbench, or verify without it as well"
                       : "choose inputs with --set, or give a testbench with --tb");
    if (compile.strict || (untested.isSilent && !areInputsChosen && lastStage() != "source"))
      refuse(gap);
    diagnostics.report(std::move(gap));
  }

  /// Whether the output folder still holds the design that was tested.
  bool isOutputOurs() const {
    return llvm::all_of(compiled.files, [&](const auto &file) {
      const fs::path path = fs::path(compile.outputFolder) / file.first;
      return !(file.first.starts_with("hls/") || file.first.starts_with("rtl/")) ||
             (fs::exists(path) && readFile(path) == file.second);
    });
  }

  void writeResult(const Diagnostic *failure) const {
    if (!isOutputOurs())
      return diagnostics.report(
          warning(
              "output-replaced", {},
              fmt::format("another run has put its design in '{}', so verify.json is not written",
                          compile.outputFolder))
              .help("give each run its own folder with -o"));
    namespace json = llvm::json;
    json::Object states;
    for (const auto &[stage, state] : stages)
      states[stage] = state;
    json::Object result{{"stages", std::move(states)},
                        {"cycles", rtl.cycles},
                        {"calls", calls},
                        {"coverage", untested.toJson()},
                        {"ports", describePorts(rtl)},
                        {"seed", options.seed},
                        {"stall", options.stallPercent},
                        {"fifos", isForeign() ? json::Array{} : describeFifos(kernel, rtl)}};
    if (modelStage)
      result["model"] = modelStage->toJson();
    if (failure != nullptr)
      result["failure"] =
          json::Object{{"name", failure->name}, {"message", jsonText(failure->message)}};
    Files files{{"verify.json", printJson(std::move(result))}};
    if (!tracePath.empty() && fs::exists(tracePath))
      files["trace.vcd"] = readFile(tracePath);
    writeOutput(compile.outputFolder, "verify", files);
  }

  void printSummary() {
    for (Diagnostic finding : source.undefined) {
      finding.severity = Severity::Warning;
      diagnostics.report(std::move(finding).help("the stages agreed, but other tools need not"));
    }
    std::string text = fmt::format(
        "{}: {} {} in {} call{}", kernel.name,
        fmt::join(llvm::make_filter_range(Words{"source", "hls", "rtl", "model"},
                                          [&](const std::string &stage) { return wants(stage); }),
                  ", "),
        hasCompared || hasTestbench() ? "passed" : "ran, with nothing compared,", calls,
        calls == 1 ? "" : "s");
    if (!rtl.cycles.empty()) {
      const auto [least, most] = std::ranges::minmax(rtl.cycles);
      text += least == most ? fmt::format(" of {} cycle{}", most, most == 1 ? "" : "s")
                            : fmt::format(" of {} to {} cycles", least, most);
    }
    if (modelStage)
      text += fmt::format(", with {} frame{}", modelStage->frameCount(),
                          modelStage->frameCount() == 1 ? "" : "s");
    if (!isForeign())
      for (const auto &[channel, state] : llvm::zip(probedChannels(kernel), rtl.fifos))
        if (channel->sizing != Channel::Sizing::Proved)
          text += fmt::format("\n  FIFO '{}' held at most {} of {} words", channel->name,
                              state.highWater, channel->depth);
    fmt::print(stderr, "{}\n", text);
  }

  const VerifyOptions &options;
  Diagnostics &diagnostics;
  Cache cache;
  Toolchain tools;
  Files foreignRtl;
  Compiled compiled;
  const CompileOptions &compile;
  Kernel &kernel;
  Behaviour behaviour;
  std::vector<SaveRequest> saveRequests;
  std::optional<ModelStage> modelStage;

  fs::path program;
  std::optional<Model> model;
  /// The runtime's settings, without `WEIR_SIM_`.
  Environment environment;
  fs::path workingFolder = options.workingFolder;
  /// The inputs of each call, once a run has saved them.
  std::optional<fs::path> record;
  fs::path tracePath;

  std::map<std::string, std::string> stages{
      {"source", "skipped"}, {"hls", "skipped"}, {"rtl", "skipped"}};
  uint64_t calls = 0;
  Run source;
  Run rtl;
  Untested untested;
  bool hasCompared = true;
};

void checkUsage(const CompileOptions &compile, const VerifyOptions &options) {
  const auto refuse = [](const std::string &message, const std::string &remedy) {
    fail(error("option-conflict", {}, message).help(remedy), ExitCode::Usage);
  };
  if (!options.testbenches.empty() && (!options.settings.empty() || options.calls != 0))
    refuse("--set and --calls shape weir's own inputs, and --tb replaces those",
           "pass values to the testbench after '--', or leave out --tb");
  if (!compile.model && (options.frames != 0 || options.stages == Words{"model"}))
    refuse("--frames and the stage 'model' are for a model", "give a .onnx file as the source");
  if (!options.testbenches.empty() && options.frames != 0)
    refuse("--frames shapes weir's own inputs, and --tb replaces those", "leave out one of them");
  if (options.testbenches.empty() && !options.testbenchArguments.empty())
    refuse("there is no testbench to take the words after '--'", "name one with --tb");
  if (!llvm::is_contained(options.stages, "rtl") && (options.trace || !options.rtlFolder.empty()))
    refuse("--trace and --rtl need the stage 'rtl'", "add it to --stages");
}

} // namespace
} // namespace verify

bool isCompiledSource(const std::string &file) {
  return llvm::is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".CPP"},
                            std::filesystem::path(file).extension());
}

void runVerify(const CompileOptions &compile, const VerifyOptions &options,
               Diagnostics &diagnostics) {
  verify::checkUsage(compile, options);
  // Whatever ends this run, no earlier verdict may stand for it.
  if (std::filesystem::exists(std::filesystem::path(compile.outputFolder) / "verify.json"))
    writeOutput(compile.outputFolder, "verify", {});
  verify::Verification(compile, options, diagnostics).run();
}

} // namespace weir
