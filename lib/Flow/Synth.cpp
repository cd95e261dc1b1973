#include "weir/Flow/Synth.h"

#include "weir/Flow/Compile.h"
#include "weir/Hardware/Resources.h"
#include "weir/Hardware/Signals.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"
#include "weir/Support/Process.h"
#include "weir/Support/Programs.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

#include <cmath>

namespace weir {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

/// How Yosys maps to one device family.
struct Recipe {
  std::string_view synthesis;
  /// The cells that count towards logic depth.
  std::string_view logicCells;
  /// Arguments of `read_verilog` for the cells' models and delays, or empty if there are none.
  std::string_view cellLibrary;
};

Recipe recipeOf(Family family) {
  constexpr std::string_view xilinxLogic = "t:LUT* t:INV t:CARRY* t:MUXF*";
  constexpr std::string_view xilinxCells = "+/xilinx/cells_sim.v";
  switch (family) {
  case Family::UltraScalePlus:
    return {"synth_xilinx -family xcup -flatten -noiopad -noclkbuf", xilinxLogic, xilinxCells};
  case Family::Series7:
    return {"synth_xilinx -family xc7 -flatten -noiopad -noclkbuf", xilinxLogic, xilinxCells};
  case Family::Ice40:
    return {"synth_ice40 -json mapped.json", "t:SB_LUT4 t:SB_CARRY",
            "-D ICE40_HX +/ice40/cells_sim.v"};
  case Family::Generic:
    break;
  }
  return {"synth -flatten -lut 6", "t:$lut", ""};
}

std::string yosysScript(const Files &files, const std::string &name, Family family, bool netlist) {
  const Recipe recipe = recipeOf(family);
  // The device's cells have upper-case names, such as INV, and would replace a module of theirs.
  const std::string top = llvm::any_of(name, llvm::isLower) ? name : name + "_top";
  std::string script;
  for (const llvm::StringRef source : llvm::split(files.at("rtl/files.f"), '\n'))
    if (source.ends_with(".sv"))
      script += fmt::format("read_verilog -sv -defer {}\n", source.str());
  if (top != name)
    script += fmt::format("hierarchy -top {}\nrename -top {}\n", name, top);
  // Yosys cannot map its own UltraScale cell of 512 words, so deep LUT RAMs take those of 256.
  if (family == Family::UltraScalePlus)
    script += fmt::format("{0} -top {1} -run :map_memory\n"
                          "memory_libmap -lib +/xilinx/lutrams_xc5v.txt "
                          "t:$mem_v2 r:SIZE>256 %i a:ram_style=distributed %i\n"
                          "{0} -top {1} -run map_memory:\n",
                          recipe.synthesis, top);
  else
    script += fmt::format("{} -top {}\n", recipe.synthesis, top);
  script += "tee -o cells.json stat -json\n";
  script += fmt::format("tee -o depth.txt ltp -noff {} w:*\n", recipe.logicCells);
  if (!recipe.cellLibrary.empty()) {
    script += fmt::format("read_verilog -lib -specify -overwrite {}\n", recipe.cellLibrary);
    script += "tee -o timing.txt sta\n";
    if (netlist)
      script += fmt::format("delete =A:blackbox =A:whitebox\nread_verilog -defer -nowb {}\n"
                            "hierarchy -top {}\nproc\nflatten\nopt_clean -purge\n",
                            recipe.cellLibrary, top);
  }
  if (netlist && top != name)
    script += fmt::format("rename -top {}\n", name);
  if (netlist)
    script += "splitnets\nopt_clean -purge\nwrite_verilog -noattr netlist.v\n";
  return script;
}

/// The first group of the first match, or empty.
std::string findIn(llvm::StringRef text, llvm::StringRef pattern) {
  llvm::SmallVector<llvm::StringRef, 2> groups;
  return llvm::Regex(pattern, llvm::Regex::Newline).match(text, &groups) ? groups[1].str() : "";
}

std::optional<uint64_t> findNumber(llvm::StringRef text, llvm::StringRef pattern) {
  uint64_t number = 0;
  return llvm::to_integer(findIn(text, pattern), number, 10) ? std::optional(number) : std::nullopt;
}

std::string whyItFailed(std::string_view program, const ProcessResult &result) {
  const std::string cause = findIn(result.output, "ERROR: (.*)");
  return fmt::format("{} {}{}{}", program, result.describe(), cause.empty() ? "" : ": ", cause);
}

/// The LUTs that a distributed RAM or a shift register occupies, as in AMD's UG474 and UG574.
unsigned lutsOfStorage(llvm::StringRef cell) {
  return llvm::StringSwitch<unsigned>(cell)
      .Cases({"SRL16E", "SRLC16E", "SRLC32E", "RAM32X1S", "RAM64X1S"}, 1)
      .Cases({"RAM32X1D", "RAM64X1D", "RAM128X1S"}, 2)
      .Cases({"RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"}, 4)
      .Cases({"RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S", "RAM32X16DR8", "RAM64X8SW"}, 8)
      .Default(0);
}

struct Synthesis {
  json::Object cells;
  Resources used;
  uint64_t storageLuts = 0;
  uint64_t ultraRams = 0;
  uint64_t depth = 0;
  /// Cell delays along the longest path, without wires.
  std::optional<uint64_t> pathPicoseconds;
  std::optional<double> routedMegahertz;

  void count(llvm::StringRef cell, uint64_t instances) {
    storageLuts += instances * lutsOfStorage(cell);
    used.lut += instances * lutsOfStorage(cell);
    if (cell.starts_with("LUT") || cell == "SB_LUT4" || cell == "$lut")
      used.lut += instances;
    else if (cell.starts_with("FD") || cell.contains("DFF"))
      used.ff += instances;
    else if (cell.starts_with("DSP48") || cell == "SB_MAC16")
      used.dsp += instances;
    else if (cell.starts_with("RAMB") || cell.starts_with("SB_RAM"))
      used.bram += instances * (cell.starts_with("RAMB36") ? 2 : 1);
    else if (cell.starts_with("URAM"))
      ultraRams += instances;
  }
};

Synthesis readFigures(const fs::path &work, Files &output) {
  Synthesis figures;
  const json::Object statistics = readJsonObject(work / "cells.json");
  figures.cells = *statistics.getObject("design")->getObject("num_cells_by_type");
  figures.cells.erase("$scopeinfo");
  for (const auto &[cell, instances] : figures.cells)
    figures.count(cell, instances.getAsUINT64().value_or(0));
  figures.depth = findNumber(readFile(work / "depth.txt"), "length=([0-9]+)").value_or(0);
  if (fs::exists(work / "timing.txt")) {
    const std::string &timing = output["synth/timing.txt"] = readFile(work / "timing.txt");
    figures.pathPicoseconds = findNumber(timing, "Latest arrival time in .* is ([0-9]+)");
  }
  return figures;
}

double megahertzOf(const Device &device) { return 1e6 / device.clockPicoseconds; }

/// `part` is as Lattice spells it: iCE40HX8K-CT256.
std::vector<std::string> nextpnrDevice(const std::string &part) {
  const std::string lower = part.empty() ? "hx8k-ct256" : llvm::StringRef(part).lower();
  const std::string chip = findIn(lower, "(lp384|lp[148]k|hx[148]k|up[35]k)");
  if (chip.empty())
    fail(error("usage", {}, fmt::format("'{}' is not an iCE40 part", part))
             .help("write it like iCE40HX8K-CT256"),
         ExitCode::Usage);
  std::vector<std::string> words{"--" + chip};
  if (const std::string package = findIn(lower, "-([a-z]+[0-9]+)"); !package.empty())
    words.push_back("--package=" + package);
  return words;
}

std::optional<double> placeAndRoute(std::vector<std::string> words, const fs::path &work,
                                    const Device &device, Files &output, Diagnostics &diagnostics) {
  words.insert(words.end(), {"--json=mapped.json", "--report=routed.json", "--timing-allow-fail",
                             fmt::format("--freq={:.2f}", megahertzOf(device))});
  const ProcessResult result = runProgram({.words = words, .folder = work, .mergeErrors = true});
  if (!result.succeeded()) {
    diagnostics.report(warning("not-routed", {}, whyItFailed("nextpnr", result))
                           .help("the cells must fit the part, and every port bit needs a pin"));
    return std::nullopt;
  }
  llvm::StringRef path = result.output;
  path = path.substr(path.find("Info: Critical path report for clock"));
  output["synth/routed.txt"] = path.substr(0, path.find("\n\n")).str() + "\n";
  const json::Object report = readJsonObject(work / "routed.json");
  const json::Object *clocks = report.getObject("fmax");
  if (clocks == nullptr || clocks->empty())
    return std::nullopt;
  const std::optional<double> achieved =
      clocks->begin()->second.getAsObject()->getNumber("achieved");
  return std::floor(achieved.value_or(0) * 4) / 4; // Quarters print exactly.
}

std::string printFigures(const Synthesis &figures, const Resources &estimate) {
  std::string text = fmt::format("{:<12}{:>12}{:>12}\n", "", "synthesised", "estimated");
  for (const auto &[name, field] : {std::pair{"LUTs", &Resources::lut},
                                    {"flip-flops", &Resources::ff},
                                    {"DSPs", &Resources::dsp},
                                    {"block RAMs", &Resources::bram}})
    text += fmt::format("{:<12}{:>12}{:>12}\n", name, figures.used.*field, estimate.*field);
  if (figures.ultraRams != 0)
    text += fmt::format("{:<12}{:>12}\n", "UltraRAMs", figures.ultraRams);
  text += fmt::format("{:<12}{:>12} cells\n", "logic depth", figures.depth);
  if (figures.pathPicoseconds)
    text += fmt::format("{:<12}{:>12.2f} ns, without wires\n", "longest path",
                        static_cast<double>(*figures.pathPicoseconds) / 1000);
  if (figures.routedMegahertz)
    text += fmt::format("{:<12}{:>12.2f} MHz, routed\n", "clock rate", *figures.routedMegahertz);
  return text;
}

json::Object toJson(const Synthesis &figures, const Device &device) {
  return json::Object{{"schema", 1},
                      {"clock_ps", device.clockPicoseconds},
                      {"lut", figures.used.lut},
                      {"lut_as_memory", figures.storageLuts},
                      {"ff", figures.used.ff},
                      {"dsp", figures.used.dsp},
                      {"bram", figures.used.bram},
                      {"uram", figures.ultraRams},
                      {"depth", figures.depth},
                      {"path_ps", figures.pathPicoseconds},
                      {"fmax_mhz", figures.routedMegahertz},
                      {"cells", json::Object(figures.cells)}};
}

void checkClock(const Synthesis &figures, const CompileOptions &options, Diagnostics &diagnostics) {
  const double period = options.device.clockPicoseconds;
  // Yosys times UltraScale+ cells as Artix-7 cells, which take about twice as long.
  const double scale = options.device.family == Family::UltraScalePlus ? 0.5 : 1;
  const double path = figures.routedMegahertz
                          ? 1e6 / *figures.routedMegahertz
                          : scale * static_cast<double>(figures.pathPicoseconds.value_or(0));
  if (path <= period)
    return;
  Diagnostic missed =
      warning("clock-missed", {},
              fmt::format("the longest path takes {:.2f} ns, and the clock allows {:.2f} ns",
                          path / 1000, period / 1000))
          .help(fmt::format("synth/{}.txt shows the path; a shorter --clock adds pipeline stages",
                            figures.routedMegahertz ? "routed" : "timing"));
  if (!options.strict)
    return diagnostics.report(std::move(missed));
  missed.severity = Severity::Error;
  fail(std::move(missed), ExitCode::Missed);
}

} // namespace

void runSynth(const CompileOptions &options, bool netlist) {
  const std::string yosys = requireProgram(Program::Yosys);
  std::vector<std::string> nextpnr;
  if (options.device.family == Family::Ice40) {
    nextpnr = nextpnrDevice(options.device.part);
    nextpnr.insert(nextpnr.begin(), requireProgram(Program::Nextpnr));
  }
  Diagnostics diagnostics;
  const Compiled compiled = compileToFolder(options, diagnostics);
  const Kernel &kernel = *compiled.design.rtl;
  const std::string top = topModuleName(kernel);

  progress = {"synth", kernel.location};
  const ScratchFolder scratch;
  const fs::path work = scratch.path() / "rtl";
  for (const auto &[path, contents] : compiled.files)
    if (path.starts_with("rtl/"))
      writeFile(scratch.path() / path, contents);
  Files output{
      {"synth/synth.ys", yosysScript(compiled.files, top, options.device.family, netlist)}};
  writeFile(work / "synth.ys", output["synth/synth.ys"]);
  const ProcessResult mapped = runProgram({.words = {yosys, "-q", "-s", "synth.ys"},
                                           .folder = work,
                                           .environment = {{"TMPDIR", scratch.path()}},
                                           .mergeErrors = true});
  if (!mapped.succeeded())
    fail(error("synthesis-failed", {}, whyItFailed("Yosys", mapped)), ExitCode::Usage);

  Synthesis figures = readFigures(work, output);
  if (!nextpnr.empty())
    figures.routedMegahertz = placeAndRoute(nextpnr, work, options.device, output, diagnostics);
  if (netlist)
    output[fmt::format("synth/netlist/{}.v", top)] = readFile(work / "netlist.v");
  output["synth.json"] = printJson(toJson(figures, options.device));
  writeOutput(options.outputFolder, "synth", output);
  fmt::print("{}",
             printFigures(figures, estimateResources(*compiled.design.netlist, options.device)));
  checkClock(figures, options, diagnostics);
}

} // namespace weir
