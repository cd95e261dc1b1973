#include "weir/Flow/Compile.h"

#include "ModelSource.h"
#include "weir/Emit/Hls.h"
#include "weir/Emit/Ip.h"
#include "weir/Emit/Report.h"
#include "weir/Emit/Rtl.h"
#include "weir/Emit/Testbench.h"
#include "weir/Hardware/PinPaths.h"
#include "weir/Support/Depfile.h"
#include "weir/Support/MemoryWatch.h"
#include "weir/Support/Output.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>

namespace weir {
namespace {

namespace fs = std::filesystem;

void checkStrict(const Diagnostics &diagnostics, const Audit &audit) {
  const auto refuse = [](Location location) {
    fail(
        error("strict-pragma", location, "this pragma is malformed, or ignored in whole or in part")
            .help("remove what the warning names, or compile without --strict"));
  };
  for (const auto &[pragma, verdict] : audit)
    if (verdict.hasIgnoredPart())
      refuse(pragma->location);
  for (const Diagnostic &diagnostic : diagnostics.all())
    if (diagnostic.name == "pragma-outside-function")
      refuse(diagnostic.location);
  for (const Diagnostic &diagnostic : diagnostics.all())
    if (diagnostic.name == "flat-walk")
      fail(error("out-of-bounds", diagnostic.location, "this subscript leaves its dimension")
               .help("use one subscript for each dimension, or compile without --strict"));
  for (const Diagnostic &diagnostic : diagnostics.all())
    if (diagnostic.name == "ii-missed")
      fail(error("strict-ii", diagnostic.location, "the II asked for here was missed")
               .help("remove the limit that the warning names, or compile without --strict"),
           ExitCode::Missed);
  for (const Diagnostic &diagnostic : diagnostics.all())
    if (diagnostic.name == "performance-missed")
      fail(error("strict-performance", diagnostic.location, "the target set here was missed")
               .help("remove the limit that the warning names, or compile without --strict"),
           ExitCode::Missed);
}

/// The emitted C++ is valid input, so it may be what was just compiled.
void checkSourcesSurvive(const CompileOptions &options) {
  for (const std::string &source : options.source.files) {
    std::error_code absent;
    if (fs::equivalent(fs::absolute(source).parent_path(), fs::path(options.outputFolder) / "hls",
                       absent))
      fail(error("output-over-source", {},
                 fmt::format("the output would replace the source '{}'", source))
               .help("choose another folder with -o"),
           ExitCode::Usage);
  }
}

std::string depfileOf(const SourceArguments &arguments, const Compiled &compiled) {
  std::set<std::string> inputs;
  const std::vector<std::string> &sources = compiled.design.rtl->sourceFiles;
  for (const auto *files : {&sources, &arguments.files, &arguments.directiveFiles})
    for (const std::string &file : *files)
      inputs.insert(fs::absolute(file));
  if (compiled.model) {
    // Its kernel is one of the results.
    const std::string written = fs::absolute(arguments.outputFolder) / "source/";
    std::erase_if(inputs, [&](const std::string &file) {
      return file.starts_with(written) && !isModelFile(file);
    });
    inputs.merge(std::set(compiled.model->graph.dataFiles));
  }
  const std::string report = fs::absolute(arguments.outputFolder) / "report.json";
  return printDepfile(arguments.depfileTarget.empty() ? report : arguments.depfileTarget, inputs);
}

} // namespace

Compiled compileToFolder(const CompileOptions &asked, Diagnostics &diagnostics) {
  checkSourcesSurvive(asked);
  diagnostics.lowered.insert(asked.loweredErrors.begin(), asked.loweredErrors.end());
  Compiled compiled{.options = asked};
  const CompileOptions &options = compiled.options;
  if (options.model) {
    const MemoryWatch watch(options.budget.limit, Location::at(options.model->file, 1, 1));
    compiled.model = importToFolder(compiled.options, diagnostics);
  }
  progress = {"frontend"};
  const MemoryWatch watch(options.budget.limit, Location::at(options.source.files.front(), 1, 1));
  compiled.design = buildDesign(options, diagnostics);
  const Kernel &hls = *compiled.design.hls;
  const Kernel &kernel = *compiled.design.rtl;
  const hardware::Netlist &netlist = *compiled.design.netlist;
  const FitResult &fit = compiled.design.fit;
  progress = {"audit", kernel.location};
  const Audit audit = auditPragmas(kernel, netlist, diagnostics, fit.verdicts);
  if (options.strict)
    checkStrict(diagnostics, audit);

  progress = {"emit-hls", kernel.location};
  compiled.files = emitHls(hls, options.device, auditOfCopy(audit, hls));
  progress = {"emit-rtl", kernel.location};
  compiled.files.merge(emitRtl(kernel, netlist, options.device));
  if (options.writeIp)
    for (auto &[name, contents] : emitIp(kernel, options.device, compiled.files, {}))
      compiled.files["ip/" + name] = std::move(contents);
  progress = {"emit-testbench", kernel.location};
  compiled.files.merge(emitTestbench(hls, hardware::portsThatReadAhead(netlist)));
  progress = {"emit-report", kernel.location};
  Report report = emitReport(hls, kernel, netlist, options.device, diagnostics, audit, fit,
                             compiled.model.get());
  compiled.files.merge(report.files);
  compiled.summary = std::move(report.summary);

  progress = {"output", kernel.location};
  if (writeOutput(options.outputFolder, "compile", compiled.files))
    // Their results describe a design that is no longer there.
    for (const char *command : {"verify", "synth"})
      writeOutput(options.outputFolder, command, {});
  if (fit.miss)
    fail(*fit.miss, ExitCode::Missed);
  return compiled;
}

void runCompile(const SourceArguments &arguments) {
  Diagnostics diagnostics;
  const Compiled compiled = compileToFolder(compileOptionsFrom(arguments), diagnostics);
  if (!arguments.depfile.empty())
    writeFile(arguments.depfile, depfileOf(arguments, compiled));
  fmt::print("{}", compiled.summary);
}

} // namespace weir
