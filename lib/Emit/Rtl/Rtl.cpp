#include "weir/Emit/Rtl.h"

#include "Parts.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Output.h"

#include <set>

namespace weir {
namespace {

/// Copies the hand-written blocks into `parts`, and the models of their primitives into `files`.
void addBlocks(const rtl::Printer &printer, Files &parts, Files &files) {
  std::set<std::string> used;
  for (const hardware::Instance &instance : printer.netlist.blocks)
    if (printer.expressions.isLive(*instance.output))
      used.insert(instance.block);
  for (const std::string &block : used) {
    const std::string name = printer.netlist.name + "_" + block;
    std::string text = readFile(libraryFolder() / "rtl" / (block + ".sv"));
    const std::string heading = "module " + block;
    text.replace(text.find(heading), heading.size(), "module " + name);
    if (text.find("DSP48E2 #") != std::string::npos)
      files["tb/DSP48E2.sv"] = readFile(libraryFolder() / "sim" / "DSP48E2.sv");
    parts[name + ".sv"] = std::move(text);
    parts["files.f"] += name + ".sv\n";
  }
}

/// About twenty seconds of building a simulator.
constexpr uint64_t mostUnrolled = 100'000;

uint64_t laneStatements(const hardware::Netlist &netlist) {
  uint64_t count = 0;
  for (const hardware::Net &net : netlist.nets)
    count += net.lanes.empty() || net.isStatic() ? 0 : instances(net.lanes);
  return count;
}

} // namespace

Files emitRtl(const Kernel &kernel, const hardware::Netlist &netlist, const Device &device) {
  const std::string &top = netlist.name;
  rtl::Printer printer{netlist, device, rtl::Hierarchy(kernel, netlist)};
  Files parts = {{top + ".sv", rtl::printModules(printer, kernel)}, {"files.f", top + ".sv\n"}};
  std::string &imageList = parts["images.f"];
  for (const auto &[name, contents] : printer.images)
    imageList += name + '\n';
  parts.merge(printer.images);
  if (!liteBundles(kernel).empty())
    parts["x" + top + "_hw.h"] = rtl::printRegisterHeader(kernel);
  if (device.family != Family::Ice40)
    parts.merge(rtl::printVivadoFiles(top, device));

  if (laneStatements(netlist) > mostUnrolled)
    parts["rolled.f"] =
        "// Options for Verilator, which would take too long to unroll these lanes.\n"
        "--unroll-stmts 64 --expand-limit 4\n";

  Files files = {{"tb/" + top + "_pins.sv", rtl::printPinWrapper(netlist)}};
  addBlocks(printer, parts, files);
  for (auto &[name, text] : parts)
    files["rtl/" + name] = std::move(text);
  return files;
}

} // namespace weir
