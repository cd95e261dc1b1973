// component.xml, in IP-XACT 1685-2009 with Vivado's extensions. The schema fixes the order of
// elements.

#include "weir/Emit/Ip.h"

#include "Buses.h"
#include "Registers.h"
#include "weir/Emit/Rtl.h"
#include "weir/Passes/NamePorts.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Xml.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace weir {
namespace ip {
namespace {

using llvm::StringRef;

std::string leaf(const std::string &tag, std::string_view text, const XmlAttributes &with = {}) {
  return xmlLeaf("spirit:" + tag, text, with);
}

std::string number(const std::string &tag, uint64_t value) {
  return leaf(tag, std::to_string(value), {{"spirit:format", "long"}});
}

/// The schema allows no empty list.
std::string group(const std::string &tag, const std::string &children) {
  return children.empty() ? "" : xmlGroup("spirit:" + tag, children);
}

std::string parameter(const std::string &scope, const std::string &name, const std::string &value) {
  return group("parameter",
               leaf("name", name) +
                   leaf("value", value, {{"spirit:id", StringRef(scope).upper() + "." + name}}));
}

std::string printBus(const Bus &bus) {
  const auto definition = [&](const char *tag, const std::string &name) {
    return leaf(tag, "",
                {{"spirit:vendor", "xilinx.com"},
                 {"spirit:library", bus.library},
                 {"spirit:name", name},
                 {"spirit:version", "1.0"}});
  };
  std::string role = leaf(bus.isMaster ? "master" : "slave", "");
  if (bus.type == "aximm" && bus.isMaster)
    role = group("master",
                 leaf("addressSpaceRef", "", {{"spirit:addressSpaceRef", "Data_" + bus.name}}));
  else if (bus.type == "aximm")
    role = group("slave", leaf("memoryMapRef", "", {{"spirit:memoryMapRef", bus.name}}));
  std::string pins;
  for (const Bus::Pin &pin : bus.pins)
    pins += group("portMap", group("logicalPort", leaf("name", pin.logical)) +
                                 group("physicalPort", leaf("name", pin.physical)));
  std::string parameters;
  for (const auto &[name, value] : bus.parameters)
    parameters += parameter("BUSIFPARAM_VALUE." + bus.name, name, value);
  return group("busInterface", leaf("name", bus.name) + definition("busType", bus.type) +
                                   definition("abstractionType", bus.type + "_rtl") + role +
                                   group("portMaps", pins) + group("parameters", parameters));
}

std::string printAddressSpace(const MasterBundle &bundle) {
  const std::string name = "Data_m_axi_" + bundle.name;
  const std::string scope = "ADDRSPACEPARAM_VALUE." + name;
  const std::string &registers = bundle.ports.front()->offsetBundle;
  const std::string parameters =
      (registers.empty() ? "" : parameter(scope, "DEPENDENT_ON", "s_axi_" + registers)) +
      parameter(scope, "PREFERRED_USAGE", "MEMORY");
  return group("addressSpace", leaf("name", name) + leaf("range", "16E") + number("width", 64) +
                                   group("parameters", parameters));
}

std::string printAccess(Register::Access access) {
  using enum Register::Access;
  return leaf("access", access == Read    ? "read-only"
                        : access == Write ? "write-only"
                                          : "read-write");
}

std::string printRegister(const Register &word) {
  std::string fields;
  for (const Register::Field &field : word.fields)
    fields += group("field", leaf("name", field.name) + leaf("description", word.description) +
                                 leaf("bitOffset", std::to_string(field.offset)) +
                                 number("bitWidth", field.bits) + printAccess(field.access));
  return group("register", leaf("name", word.name) + leaf("displayName", word.name) +
                               leaf("description", word.description) +
                               leaf("addressOffset", std::to_string(word.offset)) +
                               number("size", word.size) + printAccess(word.access) +
                               group("reset", number("value", 0)) + fields);
}

std::string printMemoryMap(const Kernel &kernel, const LiteBundle &bundle) {
  const std::string name = "s_axi_" + bundle.name;
  std::string block = leaf("name", "Reg") + number("baseAddress", 0) +
                      number("range", uint64_t{1} << std::max(bundle.addressBits, 16U)) +
                      number("width", 32) + leaf("usage", "register") +
                      printAccess(Register::Access::Both);
  std::string limits;
  for (const std::string end : {"BASE", "HIGH"})
    limits += parameter("ADDRBLOCKPARAM_VALUE." + name + ".REG", "OFFSET_" + end + "_PARAM",
                        fmt::format("C_{}_{}ADDR", StringRef(name).upper(), end));
  block += group("parameters", limits);
  for (const Register &word : registersOf(kernel, bundle))
    block += printRegister(word);
  return group("memoryMap", leaf("name", name) + group("addressBlock", block));
}

struct View {
  std::string name;
  std::string environment;
  std::vector<std::string> files;

  bool isHdl() const { return environment.starts_with(":vivado.xilinx.com:s"); }
};

std::string printFile(StringRef path) {
  std::string types;
  if (path.ends_with(".v") || path.ends_with(".sv"))
    types = leaf("fileType", path.ends_with(".v") ? "verilogSource" : "systemVerilogSource");
  else if (path.ends_with(".hex"))
    types = leaf("userFileType", "mif");
  else if (path.ends_with(".xdc"))
    types = leaf("userFileType", "xdc") + leaf("userFileType", "USED_IN_out_of_context");
  else
    types = leaf("fileType", "tclSource") + leaf("userFileType", "XGUI_VERSION_2");
  return group("file", leaf("name", path) + types);
}

std::string printModel(const Kernel &kernel, const std::vector<View> &views) {
  std::string viewList;
  std::string hdlViews;
  std::string fileSets;
  for (const View &view : views) {
    const std::string fileSet = view.name + "_view_fileset";
    std::string text = leaf("name", view.name) + leaf("envIdentifier", view.environment);
    if (view.isHdl()) {
      text += leaf("language", "verilog") + leaf("modelName", topModuleName(kernel));
      hdlViews += leaf("viewNameRef", view.name);
    }
    viewList += group("view", text + group("fileSetRef", leaf("localName", fileSet)));
    std::string files = leaf("name", fileSet);
    for (const std::string &file : view.files)
      files += printFile(file);
    fileSets += group("fileSet", files);
  }
  std::string ports;
  for (const Signal &signal : topSignals(kernel)) {
    const bool isVector = signal.isVector || signal.width > 1;
    std::string wire = leaf("direction", signal.isInput ? "in" : "out");
    if (isVector)
      wire += group("vector", number("left", signal.width - 1) + number("right", 0));
    const std::string type = leaf("typeName", isVector ? "std_logic_vector" : "std_logic");
    wire += group("wireTypeDefs", group("wireTypeDef", type + hdlViews));
    ports += group("port", leaf("name", signal.name) + group("wire", wire));
  }
  return group("model", group("views", viewList) + group("ports", ports)) +
         group("fileSets", fileSets);
}

std::string printExtensions(const IpIdentity &identity, Family family) {
  std::string names = "kintexu kintexuplus virtexu virtexuplus virtexuplusHBM virtexuplus58g "
                      "artixuplus zynquplus zynquplusRFSOC azynquplus";
  // Only the RTL for UltraScale holds primitives.
  if (family != Family::UltraScalePlus)
    names += " spartan7 artix7 artix7l aartix7 kintex7 kintex7l virtex7 zynq azynq versal";
  std::string families;
  for (const StringRef name : llvm::split(names, ' '))
    families += xmlLeaf("xilinx:family", name, {{"xilinx:lifeCycle", "Pre-Production"}});
  return group("vendorExtensions",
               xmlGroup("xilinx:coreExtensions",
                        xmlGroup("xilinx:supportedFamilies", families) +
                            xmlGroup("xilinx:taxonomies", xmlLeaf("xilinx:taxonomy", "/UserIP")) +
                            xmlLeaf("xilinx:displayName", identity.displayName) +
                            xmlLeaf("xilinx:coreRevision", "1")));
}

std::string printComponent(const Kernel &kernel, const Device &device, const IpIdentity &identity,
                           const std::string &stem, const std::vector<View> &views) {
  std::string buses;
  for (const Bus &bus : busesOf(kernel))
    buses += printBus(bus);
  std::string spaces;
  for (const MasterBundle &bundle : masterBundles(kernel))
    spaces += printAddressSpace(bundle);
  std::string maps;
  for (const LiteBundle &bundle : liteBundles(kernel))
    maps += printMemoryMap(kernel, bundle);
  const std::string instanceName =
      leaf("name", "Component_Name") +
      leaf("value", stem,
           {{"spirit:resolve", "user"}, {"spirit:id", "PARAM_VALUE.Component_Name"}});
  return xmlDocument(
      xmlGroup("spirit:component",
               leaf("vendor", identity.vendor) + leaf("library", identity.library) +
                   leaf("name", identity.name) + leaf("version", identity.version) +
                   group("busInterfaces", buses) + group("addressSpaces", spaces) +
                   group("memoryMaps", maps) + printModel(kernel, views) +
                   leaf("description", identity.description) +
                   group("parameters", group("parameter", instanceName)) +
                   printExtensions(identity, device.family),
               {{"xmlns:xilinx", "http://www.xilinx.com"},
                {"xmlns:spirit", "http://www.spiritconsortium.org/XMLSchema/SPIRIT/1685-2009"}}));
}

} // namespace
} // namespace ip

Files emitIp(const Kernel &kernel, const Device &device, const Files &output, IpIdentity identity) {
  const std::string top = topModuleName(kernel);
  if (identity.name.empty())
    identity.name = top;
  if (identity.displayName.empty())
    identity.displayName = identity.name;
  if (identity.description.empty())
    identity.description = fmt::format("Made by weir {} from {}", version(), kernel.name);
  const std::string stem = toIdentifier(identity.name + "_v" + identity.version);

  Files files;
  std::vector<std::string> sources;
  for (auto &[name, contents] : emitWrappedRtl(kernel, output))
    files[sources.emplace_back("hdl/verilog/" + name)] = std::move(contents);
  // Vivado takes the last source for the top.
  std::ranges::stable_partition(sources, [](auto &name) { return !name.ends_with(".v"); });
  std::vector<std::string> synthesised = sources;
  synthesised.insert(synthesised.begin(), "constraints/" + top + "_ooc.xdc");
  files[synthesised.front()] = printClockConstraint(device);
  const std::string dialog = "xgui/" + stem + ".tcl";
  files[dialog] = "proc init_gui {IPINST} {\n  ipgui::add_param $IPINST -name Component_Name\n}\n";
  if (const auto header = output.find("rtl/x" + top + "_hw.h"); header != output.end())
    files[fmt::format("drivers/{}/src/x{}_hw.h", stem, top)] = header->second;
  files["component.xml"] = ip::printComponent(
      kernel, device, identity, stem,
      {{"xilinx_anylanguagesynthesis", ":vivado.xilinx.com:synthesis", synthesised},
       {"xilinx_anylanguagebehavioralsimulation", ":vivado.xilinx.com:simulation", sources},
       {"xilinx_xpgui", ":vivado.xilinx.com:xgui.ui", {dialog}}});
  return files;
}

} // namespace weir
