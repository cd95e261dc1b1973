#include "Model.h"

#include "weir/Support/Parallel.h"
#include "weir/Support/Programs.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace weir::verify {
namespace {

bool isVerilog(const fs::path &name) {
  return name.extension() == ".v" || name.extension() == ".sv";
}

bool isImage(const fs::path &name) {
  return llvm::is_contained({".dat", ".hex", ".mem", ".mif", ".txt"}, name.extension());
}

bool isHeader(const fs::path &name) {
  return llvm::is_contained({".vh", ".svh", ".h", ".inc"}, name.extension());
}

Words speedFlags(Model::Speed speed) {
  return {speed == Model::Speed::QuickToBuild ? "-O0" : "-O1"};
}

/// The lines of the model's header that declare ports, which `model.inc` turns into a table.
std::string portDeclarations(const std::string &header) {
  const llvm::Regex declaration(R"(VL_(IN|OUT)[0-9W]*\(&)");
  std::string lines;
  for (const llvm::StringRef line : llvm::split(header, '\n'))
    if (declaration.match(line))
      lines += line.str() + '\n';
  return lines;
}

} // namespace

Files readRtlFolder(const fs::path &folder) {
  Files files;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (entry.is_regular_file() && (isVerilog(name) || isImage(name) || isHeader(name)))
      files[name] = readFile(entry.path());
  }
  if (llvm::none_of(files, [](const auto &file) { return isVerilog(file.first); }))
    fail(error("no-verilog", {}, fmt::format("'{}' holds no .v or .sv file", folder.string()))
             .help("in a Vitis solution, the folder is syn/verilog"),
         ExitCode::Usage);
  return files;
}

bool isFromVitis(const Files &files) {
  return llvm::any_of(files, [](const auto &file) {
    return llvm::StringRef(file.second).contains("HLS_INPUT_TYPE=");
  });
}

std::string registerMapOf(const Files &files) {
  const llvm::Regex constant("^ *ADDR_([A-Z0-9_]+) *= *[0-9]+'h([0-9a-f]+)");
  std::string map;
  for (const auto &[name, contents] : files)
    if (name.ends_with("_s_axi.v"))
      for (const llvm::StringRef line : llvm::split(contents, '\n'))
        if (llvm::SmallVector<llvm::StringRef> parts; constant.match(line, &parts))
          map += fmt::format(" {}={}", parts[1].str(), parts[2].str());
  return map;
}

Model::Model(const Toolchain &tools, const Files &files, Options chosen)
    : tools(tools), options(std::move(chosen)), verilator(requireProgram(Program::Verilator)),
      rtlFolder(tools.cache.temporary(".rtl")), toolKey(tools.stamp() + programStamp(verilator)) {
  if (const char *root = std::getenv("VERILATOR_ROOT"))
    toolKey += root;
  const fs::path rootFile = tools.cache.get(toolKey, ".txt", [&](const fs::path &output) {
    const ProcessResult answer = runProgram({.words = {verilator, "--getenv", "VERILATOR_ROOT"}});
    if (!answer.succeeded())
      fail(error("tool-failed", {},
                 fmt::format("'{}' {}\n{}", verilator, answer.describe(), answer.errors)),
           ExitCode::Usage);
    writeFile(output, llvm::StringRef(answer.output).trim());
  });
  includeFolder = fs::path(readFile(rootFile)) / "include";
  if (fs::exists(includeFolder / "verilated_config.h"))
    toolKey += programStamp(includeFolder / "verilated_config.h");

  const std::string common = readFile(tools.library / "sim/verilator.f");
  writeFile(rtlFolder / "verilator.f", common);
  const std::string top = options.isForeign ? options.top : options.top + "_pins";
  verilatorWords = {"-f", "verilator.f", "--top-module", top, "+define+WEIR_PROBES"};
  if (options.trace)
    verilatorWords.emplace_back("--trace");
  designKey = toolKey + common + readFile(tools.library / "sim/model.h") +
              readFile(tools.library / "sim/model.inc");
  for (const auto &[name, contents] : files) {
    writeFile(rtlFolder / name, contents);
    if (isVerilog(name))
      verilatorWords.push_back("./" + name);
    if (name == "rolled.f")
      verilatorWords.insert(verilatorWords.end(), {"-f", name});
    if (!isImage(name))
      designKey += name + hashContents(contents);
  }
  designKey += shellLine(verilatorWords);
}

Words Model::compilerFlags() const {
  return {"-std=c++17",
          "-fPIC",
          "-fvisibility-inlines-hidden",
          "-ffunction-sections",
          "-fbracket-depth=4096",
          "-I" + includeFolder.string(),
          "-I" + (includeFolder / "vltstd").string(),
          "-DVL_USER_STOP",
          "-DVL_USER_FINISH",
          "-DVL_USER_FATAL",
          "-DVL_USER_WARN",
          options.trace ? "-DVM_TRACE=1" : "-DVM_TRACE=0"};
}

std::string Model::keyOf(Speed speed) const {
  return designKey + shellLine(compilerFlags() + speedFlags(speed));
}

bool Model::isCached(Speed speed) const {
  return tools.cache.find(keyOf(speed), ".so").has_value();
}

fs::path Model::precompiledHeader() const {
  const Words words = compilerFlags() + Words{"-O1", "-fpch-instantiate-templates", "-xc++-header",
                                              includeFolder / "verilated.h"};
  return tools.cache.getOnce(toolKey + shellLine(words), ".pch", [&](const fs::path &output) {
    tools.compileOurs(words + Words{"-o", output});
  });
}

fs::path Model::verilatorRuntime() const {
  std::string text = "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n";
  if (options.trace)
    text += "#include <verilated_vcd_c.cpp>\n";
  const Words words = compilerFlags() + Words{"-O1", "-c"};
  return tools.cache.getOnce(toolKey + shellLine(words), ".o", [&](const fs::path &output) {
    const fs::path source = tools.cache.temporary(".cpp");
    writeFile(source, text);
    tools.compileOurs(words + Words{source, "-o", output});
  });
}

void Model::verilate() {
  if (unit)
    return;
  const Command command{.words = Words{verilator, "--Mdir", "model"} + verilatorWords,
                        .folder = rtlFolder,
                        .mergeErrors = true};
  if (options.isForeign)
    runTool(command, error("verilator-failed", {}, "Verilator does not accept this Verilog"),
            ExitCode::Refused);
  else
    runTool(command, error("verilator-failed", {}, "Verilator does not accept weir's Verilog"),
            ExitCode::Bug);

  const fs::path output = rtlFolder / "model";
  std::set<std::string> eachCycle;
  std::set<std::string> atStart;
  for (const fs::directory_entry &entry : fs::directory_iterator(output))
    if (const std::string name = entry.path().filename(); name.ends_with(".cpp"))
      (name.ends_with("__Slow.cpp") ? atStart : eachCycle)
          .insert(fmt::format("#include \"{}\"\n", name));
  writeFile(output / "signals.inc", portDeclarations(readFile(output / "Vdut.h")));
  unit = output / "unit.cc";
  // Code that runs only at the start is over a third of the whole, and not worth optimising.
  writeFile(*unit, llvm::join(eachCycle, "") + "#include <sim/model.inc>\n" +
                       "#pragma clang optimize off\n" + llvm::join(atStart, ""));
}

void Model::prepare() {
  if (isCached(Speed::QuickToBuild) || isCached(Speed::QuickToRun))
    return;
  verilate();
  verilatorRuntime();
  precompiledHeader();
}

fs::path Model::build(Speed speed) {
  return tools.cache.get(keyOf(speed), ".so", [&](const fs::path &output) {
    verilate();
    const fs::path source = *unit;
    // One header serves both speeds; the key covers all that it depends on.
    tools.compileOurs(compilerFlags() + speedFlags(speed) +
                      Words{"-include-pch", precompiledHeader(), "-Xclang", "-fno-validate-pch",
                            "-fvisibility=hidden", "-I" + tools.library.string(),
                            "-I" + source.parent_path().string(), source, verilatorRuntime(),
                            "-shared", "-Wl,-Bsymbolic,--threads=1", "-pthread", "-o", output});
  });
}

} // namespace weir::verify
