#include "Settings.h"

#include "Flow/CompilerFlags.h"
#include "weir/Flow/Verify.h"
#include "weir/Support/Quantities.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace weir::project {
namespace {

using llvm::StringRef;

/// An option of a `config_` command that asks for what weir always does.
struct Standing {
  StringRef command;
  /// As `parseOptions` takes it.
  StringRef option;
  /// Empty if its value makes no difference.
  StringRef value;
};

constexpr Standing standing[] = {
    {"config_compile", "disable_unroll_code_size_check", ""},
    {"config_compile", "name_max_length=", ""},
    {"config_compile", "no_signed_zeros", "0"},
    {"config_compile", "pipeline_style=", ""},
    {"config_compile", "unsafe_math_optimizations", "0"},
    {"config_interface", "clock_enable", "0"},
    {"config_interface", "m_axi_addr64", "1"},
    {"config_interface", "m_axi_auto_id_channel", ""},
    {"config_interface", "m_axi_offset=", "slave"},
    {"config_interface", "register_io=", "off"},
    {"config_rtl", "deadlock_detection=", "none"},
    {"config_rtl", "module_auto_prefix", ""},
    {"config_rtl", "register_reset_num=", "0"},
    {"config_rtl", "reset_async", "0"},
};

constexpr StringRef masterOptions = "m_axi_max_read_burst_length= m_axi_max_write_burst_length= "
                                    "m_axi_num_read_outstanding= m_axi_num_write_outstanding= "
                                    "m_axi_max_widen_bitwidth= ";

/// Control is always reset, and no other register than a static can show whether it is.
void setReset(PortDefaults &ports, const Call &call, StringRef option, StringRef value) {
  const bool isLevel = option == "reset_level";
  if (isLevel ? !llvm::is_contained({"low", "high"}, value)
              : !llvm::is_contained({"none", "control", "state", "all"}, value))
    refuse(call, fmt::format("'-{}' cannot be '{}'", option.str(), value.str()),
           isLevel ? "write low or high" : "write none, control, state or all");
  if (isLevel)
    ports.hasLowReset = value == "low";
  else
    ports.resetsStatics = value == "state" || value == "all";
}

void configure(Settings &settings, const Call &call, Notices &notices) {
  const std::string group = call.name().substr(call.name().find('_') + 1);
  if (group == "csim" || group == "cosim" || group == "export") {
    for (const auto &[name, value] : parseStepOptions(call, group, notices).values)
      settings.stepDefaults[group][name] = value;
    return;
  }
  std::string known = call.name() == "config_interface" ? masterOptions.str()
                      : call.name() == "config_rtl"     ? "reset= reset_level= "
                                                        : "";
  for (const Standing &each : standing)
    if (each.command == call.name())
      known += each.option.str() + " ";
  if (known.empty())
    return notices.ignore(call.location, llvm::join(call.words, " "));
  for (const auto &[name, value] : parseOptions(call, known, notices).values) {
    if (StringRef option = name;
        masterOptions.contains(name + "=") && option.consume_front("m_axi_")) {
      unsigned &number = settings.ports.masterOptions[option.str()];
      const auto [least, most] =
          option == "max_widen_bitwidth" ? std::pair(0U, 1024U) : std::pair(1U, 256U);
      if (StringRef(value).getAsInteger(10, number) || number < least || number > most)
        refuse(call, fmt::format("'-{}' cannot be '{}'", name, value),
               fmt::format("give a number from {} to {}", least, most));
    }
    if (name == "reset" || name == "reset_level")
      setReset(settings.ports, call, name, value);
    for (const Standing &each : standing)
      if (each.command == call.name() && each.option.rtrim('=') == name && !each.value.empty() &&
          each.value != value)
        notices.ignore(call.location, fmt::format("{} -{} {}", call.name(), name, value));
  }
}

/// An operand of `add_files` is a path, or a list of paths and patterns.
Words findFiles(const Call &call, const std::string &operand, Tcl &tcl, Notices &notices) {
  std::error_code absent;
  const auto isThere = [&](const std::string &name) {
    return !name.empty() && fs::exists(call.folder / name, absent);
  };
  Words paths;
  for (const std::string &name : isThere(operand) ? Words{operand} : tcl.splitList(operand)) {
    Words matches{name};
    if (!isThere(name))
      matches = tcl.splitList(
          fs::path(name).is_absolute()
              ? tcl.call({"::glob", "-nocomplain", "--", name})
              : tcl.call({"::glob", "-nocomplain", "-directory", call.folder, "--", name}));
    if (matches.empty())
      notices.diagnostics.report(
          warning("file-not-found", call.location,
                  fmt::format("there is no '{}'", (call.folder / name).lexically_normal().string()))
              .help("a script's paths start where weir is run, not where the script lies"));
    llvm::sort(matches);
    for (const std::string &match : matches) {
      const fs::path path = (call.folder / match).string();
      // A linked file keeps its own name, by which a testbench opens it.
      paths.push_back(fs::is_symlink(path, absent)
                          ? fs::canonical(path.parent_path()) / path.filename()
                          : fs::canonical(path));
    }
  }
  return paths;
}

void addFlags(ProjectFile &file, const Call &call, const Options &options, Notices &notices) {
  const auto sorted = [&](const char *option) {
    SortedFlags flags = sortFlags(splitWords(options.get(option)), file.path, call.folder);
    llvm::append_range(file.linkerFlags, flags.linking);
    return flags;
  };
  const SortedFlags common = sorted("cflags");
  const SortedFlags simulation = sorted("csimflags");
  llvm::append_range(file.flags, common.meaning);
  llvm::append_range(file.simulationFlags, simulation.meaning);
  llvm::append_range(file.simulationFlags, simulation.others);
  if (file.isTestbench)
    llvm::append_range(file.flags, common.others);
  else if (!common.others.empty() && isCompiledSource(file.path))
    notices.ignore(call.location, "-cflags " + llvm::join(common.others, " "));
}

void addFiles(Settings &settings, const Call &call, Tcl &tcl, Notices &notices) {
  const Options options =
      parseOptions(call, "tb cflags= csimflags= appendflags blackbox", notices, 0, SIZE_MAX);
  if (options.isOn("blackbox"))
    return notices.ignore(call.location, "add_files -blackbox",
                          "weir builds the function from its C++, which must be among the sources");
  for (const std::string &operand : options.operands)
    for (const std::string &path : findFiles(call, operand, tcl, notices)) {
      const ProjectFile fresh{path, options.isOn("tb")};
      auto file = llvm::find_if(settings.files, [&](const ProjectFile &old) {
        return old.path == path && old.isTestbench == fresh.isTestbench;
      });
      if (file == settings.files.end())
        file = settings.files.insert(file, fresh);
      else if (!options.isOn("appendflags"))
        *file = fresh;
      addFlags(*file, call, options, notices);
    }
}

void setUncertainty(Settings &settings, const Call &call, Notices &notices) {
  const std::string given = parseOptions(call, "", notices, 1, 2).operands.front();
  StringRef text = StringRef(given).trim();
  const bool isShare = text.consume_back("%");
  double amount = 0;
  if (text.consume_back_insensitive("ns");
      text.trim().getAsDouble(amount) || !(amount >= 0 && amount < (isShare ? 100 : 1e6)))
    refuse(call, fmt::format("'{}' is not a margin", given), "write it like 0.5ns or 12.5%");
  settings.uncertaintyShare = isShare ? amount / 100 : 0;
  settings.uncertaintyPicoseconds = isShare ? 0 : std::lround(amount * 1000);
}

void setClock(Settings &settings, const Call &call, Notices &notices) {
  const std::string period = parseOptions(call, "period= name=", notices, 0, 1).get("period", "10");
  const std::optional<unsigned> picoseconds = parseClock(period);
  if (!picoseconds)
    refuse(call, fmt::format("'{}' is not a period", period), "write it like 5, 5ns or 200MHz");
  settings.clockPicoseconds = *picoseconds;
}

} // namespace

unsigned Settings::margin() const {
  return uncertaintyPicoseconds + std::lround(uncertaintyShare * clockPicoseconds);
}

std::optional<Level> levelOf(const std::string &command) {
  const StringRef name = command;
  if (name == "add_files" || name == "set_top")
    return Level::Project;
  if (name.starts_with_insensitive("set_directive_") || name.starts_with("config_") ||
      llvm::is_contained({"set_part", "create_clock", "set_clock_uncertainty"}, name))
    return Level::Solution;
  return std::nullopt;
}

Options parseStepOptions(const Call &call, const std::string &step, Notices &notices) {
  static const std::map<std::string, StringRef> known{
      {"csim", "argv= ldflags= setup clean O quiet"},
      {"cosim", "argv= ldflags= setup O rtl= tool= trace_level= random_stall"},
      {"export",
       "format= rtl= flow= vendor= library= ipname= version= display_name= description="}};
  const Options options = parseOptions(call, known.at(step), notices);
  for (const auto &[name, usual, remedy] :
       {std::tuple{"rtl", "verilog", "weir writes no VHDL"},
        {"tool", "auto", "the simulator is Verilator"},
        {"flow", "none", "run Vivado on weir/rtl/synth.tcl in the solution's folder"},
        {"format", "ip_catalog", "it makes a folder for the IP catalog"}})
    if (!StringRef(options.get(name, usual)).equals_insensitive(usual))
      notices.ignore(call.location, fmt::format("{} -{} {}", call.name(), name, options.get(name)),
                     remedy);
  return options;
}

void applySetting(Settings &settings, const Call &call, Tcl &tcl, Notices &notices) {
  const std::string &name = call.name();
  if (name == "add_files") {
    addFiles(settings, call, tcl, notices);
  } else if (name == "set_top") {
    settings.top = parseOptions(call, "", notices, 1, 1).operands.front();
  } else if (name == "set_part") {
    settings.part = StringRef(parseOptions(call, "tool=", notices, 1, 1).operands.front()).trim();
    settings.partLocation = call.location;
  } else if (name == "create_clock") {
    setClock(settings, call, notices);
  } else if (name == "set_clock_uncertainty") {
    setUncertainty(settings, call, notices);
  } else if (name == "config_flow") {
    const std::string flow = parseOptions(call, "target=", notices).get("target", "vivado");
    settings.ports.isKernelFlow = flow == "vitis";
    if (flow != settings.flow())
      refuse(call, fmt::format("'{}' is not a flow", flow), "write vivado or vitis");
  } else if (std::optional<WrittenDirective> directive = directiveOf(call.words, call.location)) {
    if (directive->name == "top" && settings.top.empty() && !directive->words.empty())
      settings.top = directive->words.back();
    settings.directives.push_back(std::move(*directive));
  } else {
    configure(settings, call, notices);
  }
}

} // namespace weir::project
