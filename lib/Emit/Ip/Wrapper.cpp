#include "Buses.h"
#include "weir/Emit/Ip.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace weir {
namespace {

/// The attributes from which Vivado learns the buses of a module reference, by pin.
std::map<std::string, std::string> attributesOf(const Kernel &kernel) {
  std::map<std::string, std::string> attributes;
  for (const ip::Bus &bus : ip::busesOf(kernel)) {
    for (const ip::Bus::Pin &pin : bus.pins)
      attributes[pin.physical] =
          fmt::format("  (* X_INTERFACE_INFO = \"xilinx.com:{}:{}:1.0 {} {}\" *)\n", bus.library,
                      bus.type, bus.name, pin.logical);
    std::string &first = attributes[bus.pins.front().physical];
    first += fmt::format("  (* X_INTERFACE_MODE = \"{}\" *)\n", bus.isMaster ? "master" : "slave");
    std::string parameters;
    for (const auto &[name, value] : bus.parameters)
      parameters += fmt::format(", {} {}", name, value);
    if (!parameters.empty())
      first += fmt::format("  (* X_INTERFACE_PARAMETER = \"XIL_INTERFACENAME {}{}\" *)\n", bus.name,
                           parameters);
  }
  return attributes;
}

std::string printWrapper(const Kernel &kernel, const std::string &top, const std::string &core) {
  std::map<std::string, std::string> attributes = attributesOf(kernel);
  std::vector<std::string> ports;
  std::vector<std::string> connections;
  std::set<std::string> names;
  for (const Signal &signal : topSignals(kernel)) {
    const bool hasRange = signal.isVector || signal.width > 1;
    ports.push_back(fmt::format(
        "{}  {} wire {}{}", attributes[signal.name], signal.isInput ? "input" : "output",
        hasRange ? fmt::format("[{}:0] ", signal.width - 1) : "", signal.name));
    connections.push_back(fmt::format("    .{0}({0})", signal.name));
    names.insert(signal.name);
  }
  std::string instance = core + "_0";
  while (names.contains(instance))
    instance += "_r";
  return fmt::format("// Written by weir. A block design takes only Verilog as its top module, and "
                     "{1} is SystemVerilog.\n\n"
                     "// verilator lint_off SYMRSVDWORD\nmodule {0} (\n{2}\n);\n"
                     "  {1} {3} (\n{4}\n  );\nendmodule\n// verilator lint_on SYMRSVDWORD\n",
                     top, core, llvm::join(ports, ",\n"), instance, llvm::join(connections, ",\n"));
}

} // namespace

Files emitWrappedRtl(const Kernel &kernel, const Files &output) {
  const std::string top = topModuleName(kernel);
  const std::string core = top + "_core";
  Files files{{top + ".v", printWrapper(kernel, top, core)}};
  for (const auto &[name, contents] : output)
    if (const std::filesystem::path path = name;
        path.parent_path() == "rtl" && (path.extension() == ".sv" || path.extension() == ".hex"))
      files[path.stem() == top ? core + ".sv" : path.filename().string()] = contents;
  std::string &design = files.at(core + ".sv");
  const std::string heading = "\nmodule " + top;
  design.replace(design.find(heading + " "), heading.size(), "\nmodule " + core);
  return files;
}

} // namespace weir
