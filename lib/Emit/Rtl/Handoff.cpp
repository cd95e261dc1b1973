// What software and Vivado need besides the Verilog.

#include "Parts.h"
#include "weir/Emit/Hls.h"
#include "weir/Emit/Rtl.h"
#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

std::string weir::printClockConstraint(const Device &device) {
  return fmt::format("create_clock -name ap_clk -period {:.3f} [get_ports ap_clk]\n",
                     device.clockPicoseconds / 1000.0);
}

namespace weir::rtl {
namespace {

struct Macro {
  std::string name;
  uint64_t value = 0;
  std::string meaning;
};
using Macros = std::vector<Macro>;

Macros controlMacros() {
  return {{"ADDR_AP_CTRL", 0, "0 start, 1 done, 2 idle, 3 ready, 4 continue, 7 auto-restart"},
          {"ADDR_GIE", 4, "0 enables the interrupt pin"},
          {"ADDR_IER", 8, "interrupt on 0 done, 1 ready"},
          {"ADDR_ISR", 12, "what raised it; writing 1 toggles a bit"}};
}

Macros macrosOf(const Port &port, const std::string &name) {
  const unsigned offset = *port.registerOffset;
  if (port.passing == Port::Passing::Return)
    return {{"ADDR_" + name, offset}, {"BITS_" + name, port.element.bits}};
  if (port.protocol == Protocol::AxiMaster)
    return {{"ADDR_" + name + "_DATA", offset, "base address"}, {"BITS_" + name + "_DATA", 64}};
  if (!port.shape.empty())
    return {{"ADDR_" + name + "_BASE", offset},
            {"ADDR_" + name + "_HIGH", offset + liteSpanBytes(port) - 1},
            {"WIDTH_" + name, port.element.bits},
            {"DEPTH_" + name, port.memory != nullptr ? port.memory->elements() : 0}};
  Macros macros;
  const auto addValue = [&](const std::string &value, unsigned at, bool isOutput) {
    macros.push_back({"ADDR_" + value + "_DATA", at});
    macros.push_back({"BITS_" + value + "_DATA", port.element.bits});
    if (isOutput)
      macros.push_back(
          {"ADDR_" + value + "_CTRL", at + liteElementBytes(port), "0 valid; reading clears it"});
  };
  if (port.outputRegisterOffset) {
    addValue(name + "_I", offset, false);
    addValue(name + "_O", *port.outputRegisterOffset, true);
  } else {
    addValue(name, offset, port.isWritten);
  }
  return macros;
}

std::string prefixOf(const LiteBundle &bundle) {
  return llvm::StringRef(bundle.name).upper() + "_";
}

/// Macros are upper case, so those of `n` and `N` would be the same. The later port's then gain
/// `_R`, once every port that can has taken its own name.
std::map<const Port *, Macros> nameMacros(llvm::ArrayRef<LiteBundle> bundles) {
  llvm::StringSet<> taken;
  const auto claim = [&](const LiteBundle &bundle, const Macros &macros) {
    const auto isTaken = [&](const Macro &macro) {
      return taken.contains(prefixOf(bundle) + macro.name);
    };
    if (llvm::any_of(macros, isTaken))
      return false;
    for (const Macro &macro : macros)
      taken.insert(prefixOf(bundle) + macro.name);
    return true;
  };
  size_t ports = 0;
  for (const LiteBundle &bundle : bundles) {
    ports += bundle.ports.size();
    if (bundle.hasControl)
      claim(bundle, controlMacros());
  }
  std::map<const Port *, Macros> named;
  for (std::string suffix; named.size() < ports; suffix += "_R") {
    for (const LiteBundle &bundle : bundles) {
      for (const Port *port : bundle.ports) {
        Macros macros = macrosOf(*port, llvm::StringRef(port->rtlName).upper() + suffix);
        if (named.contains(port) || !claim(bundle, macros))
          continue;
        if (!suffix.empty())
          macros.front().meaning = "of the port " + port->rtlName;
        named[port] = std::move(macros);
      }
    }
  }
  return named;
}

} // namespace

std::string printRegisterHeader(const Kernel &kernel) {
  const std::string top = llvm::StringRef(topModuleName(kernel)).upper();
  std::string text = fmt::format("/* The s_axilite registers of {0}, written by weir. Values wider "
                                 "than 32 bits start with\n   their low word. */\n"
                                 "#ifndef X{1}_HW_H\n#define X{1}_HW_H\n",
                                 topModuleName(kernel), top);
  const std::vector<LiteBundle> bundles = liteBundles(kernel);
  const std::map<const Port *, Macros> named = nameMacros(bundles);
  for (const LiteBundle &bundle : bundles) {
    Macros macros = bundle.hasControl ? controlMacros() : Macros{};
    for (const Port *port : bundle.ports)
      llvm::append_range(macros, named.at(port));
    text += fmt::format("\n/* s_axi_{} */\n", bundle.name);
    for (const auto &[name, value, meaning] : macros) {
      text += fmt::format("#define X{}_{}{} ", top, prefixOf(bundle), name);
      text += name.starts_with("ADDR") ? fmt::format("0x{:02x}", value) : std::to_string(value);
      text += meaning.empty() ? "\n" : fmt::format(" /* {} */\n", meaning);
    }
  }
  return text + "\n#endif\n";
}

Files printVivadoFiles(const std::string &top, const Device &device) {
  constexpr const char *script = R"(# Out-of-context synthesis: vivado -mode batch -source synth.tcl
# Memory images are found relative to this folder.
cd [file dirname [file normalize [info script]]]
# Vivado would only warn of an image that it cannot open, and leave that memory empty.
set list [open images.f]
foreach image [read $list] {{
  if {{![file readable $image]}} {{error "the memory image $image is missing"}}
}}
close $list
set list [open files.f]
foreach source [split [string trim [read $list]] "\n"] {{
  read_verilog -sv $source
}}
close $list
read_xdc -mode out_of_context {0}.xdc
synth_design -top {0} -part {1} -mode out_of_context
report_utilization -file {0}_utilization.rpt
report_timing_summary -file {0}_timing.rpt
write_checkpoint -force {0}.dcp
)";
  return {{top + ".xdc", printClockConstraint(device)},
          {"synth.tcl", fmt::format(fmt::runtime(script), top, tclWord(partOf(device)))}};
}

} // namespace weir::rtl
