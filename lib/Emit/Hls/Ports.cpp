// The top function's signature, and pragmas that leave Vitis no choice about its ports.

#include "Overload.h"
#include "Unit.h"

#include "weir/Analysis/VitisRules.h"
#include "weir/Emit/Hls.h"
#include "weir/Graph/Arguments.h"
#include "weir/Graph/AxiPaths.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weir::hls {
namespace {

std::string_view modeOf(BlockProtocol control) {
  switch (control) {
  case BlockProtocol::Handshake:
    return "ap_ctrl_hs";
  case BlockProtocol::Chain:
    return "ap_ctrl_chain";
  default:
    return "ap_ctrl_none";
  }
}

std::string masterOptionsOf(const Port &port) {
  std::string options = fmt::format(" bundle={} offset={}", port.bundle,
                                    port.offsetBundle.empty() ? "direct" : "slave");
  if (!port.isReinterpreted && port.memory->dimensions.front().size != port.shape.front())
    options += fmt::format(" depth={}", port.shape.front());
  if (port.isRead)
    options += fmt::format(" max_read_burst_length={} num_read_outstanding={}", port.maxReadBurst,
                           port.readsOutstanding);
  if (port.isWritten)
    options += fmt::format(" max_write_burst_length={} num_write_outstanding={}",
                           port.maxWriteBurst, port.writesOutstanding);
  if (port.maxBeatBits != 0)
    options += fmt::format(" max_widen_bitwidth={}", port.maxBeatBits);
  return options;
}

std::string registerOptionsOf(const Port &port, const std::string &bundle) {
  return " bundle=" + bundle +
         (port.registerOffset ? fmt::format(" offset={:#x}", *port.registerOffset) : "");
}

std::string optionsOf(const Port &port) {
  if (port.protocol == Protocol::AxiMaster)
    return masterOptionsOf(port);
  if (port.protocol == Protocol::AxiLite)
    return registerOptionsOf(port, port.bundle);
  std::string options;
  if (port.passing == Port::Passing::Pointer && !port.shape.empty() && port.shape.front() != 0)
    options += fmt::format(" depth={}", port.shape.front());
  if (port.protocol == Protocol::Memory) {
    if (port.memory != nullptr && port.memory->readLatency != 0)
      options += fmt::format(" latency={}", port.memory->readLatency);
    if (port.memory != nullptr && port.memory->storage != StorageType::Automatic)
      options += fmt::format(" storage_type={}", nameOf(port.memory->storage));
    return options;
  }
  if (port.isRegistered)
    return options + " register";
  return port.protocol == Protocol::Axis && isUnregistered(port) ? options + " register_mode=off"
                                                                 : options;
}

void writeSplits(Writer &out, const Port &port) {
  for (const auto [position, split] : llvm::enumerate(port.splits)) {
    if (split.kind == Split::Kind::None)
      continue;
    const std::string type =
        split.kind == Split::Kind::Complete
            ? "complete"
            : fmt::format("{} factor={}", split.kind == Split::Kind::Cyclic ? "cyclic" : "block",
                          split.factor);
    out.pragma(fmt::format("HLS array_partition variable={} type={} dim={}", nameInCpp(port.name),
                           type, position + 1));
  }
}

std::string textOf(const Extent &extent) {
  if (extent.isTest) {
    // No side subtracts, which an unsigned argument would not survive.
    std::array<Extent, 2> sides;
    for (const Extent::Term &term : extent.terms)
      sides[term.coefficient < 0].terms.push_back(
          {std::abs(term.coefficient), term.factors, term.parts});
    return textOf(sides[0]) + ">=" + textOf(sides[1]);
  }
  std::string text;
  for (const Extent::Term &term : extent.terms) {
    std::vector<std::string> factors;
    if (std::abs(term.coefficient) != 1 || (term.factors.empty() && term.parts.empty()))
      factors.push_back(std::to_string(std::abs(term.coefficient)));
    for (const Port *factor : term.factors)
      factors.push_back(nameInCpp(factor->name));
    for (const Extent &part : term.parts)
      factors.push_back('(' + textOf(part) + ')');
    text += fmt::format("{}{}",
                        term.coefficient < 0 ? "-"
                        : text.empty()       ? ""
                                             : "+",
                        fmt::join(factors, "*"));
  }
  if (text.empty())
    return "0";
  return extent.divisor == 1 ? text : fmt::format("({})/{}", text, extent.divisor);
}

/// `options` state what weir built. Those of the user's that they leave open follow them.
void writeMode(Writer &out, std::string_view mode, std::string_view name, std::string options,
               const Pragmas &asked) {
  for (const Pragma *pragma : asked) {
    if (pragma->name != "interface" || !pragma->problem.empty() ||
        (pragma->find("mode") && wordOf(*pragma, "mode") != mode))
      continue;
    for (const Pragma::Option &option : pragma->settings)
      // A depth need not be constant, and its expression means nothing here.
      if (!llvm::is_contained({"mode", "port"}, llvm::StringRef(option.key)) &&
          (option.key != "name" || name == "return") &&
          (option.key != "depth" || numberOf(*pragma, "depth")) &&
          !llvm::StringRef(options).contains(" " + option.key + "=") &&
          !llvm::StringRef(options + " ").contains(" " + option.text + " "))
        options += " " + option.text;
  }
  out.pragma(fmt::format("HLS interface mode={} port={}{}", mode, name, options));
}

/// A channel for each port of a bundle that several tasks use, as each has its own queues in the
/// RTL.
std::map<const Port *, unsigned> chooseChannels(const Kernel &kernel) {
  std::map<std::string, unsigned> counts;
  forEachBundleClash(kernel, [&](const Op &op, const Op &) { counts[op.memory->port->bundle]; });
  std::map<const Port *, unsigned> channels;
  for (const Port &port : kernel.ports)
    if (port.protocol == Protocol::AxiMaster && counts.contains(port.bundle))
      channels[&port] = counts[port.bundle]++;
  return channels;
}

void writePort(Unit &unit, const Port &port, const std::string &channel) {
  Writer &out = unit.out();
  const std::string rename = port.rtlName != nameInCpp(port.name) ? " name=" + port.rtlName : "";
  writeMode(out, port.isBram ? "bram" : protocolName(port.protocol), nameInCpp(port.name),
            rename + optionsOf(port) + channel, port.pragmas);
  if (port.protocol == Protocol::AxiMaster && !port.offsetBundle.empty())
    writeMode(out, "s_axilite", nameInCpp(port.name), registerOptionsOf(port, port.offsetBundle),
              port.pragmas);
  const bool isAxi = port.protocol == Protocol::Axis || port.protocol == Protocol::AxiLite ||
                     port.protocol == Protocol::AxiMaster;
  const bool isStruct = port.element.kind == DataType::Kind::Struct && !port.element.isAxisPacket;
  const Pragma *aggregate = findPragma(port.memory != nullptr    ? port.memory->pragmas
                                       : port.channel != nullptr ? port.channel->pragmas
                                                                 : port.pragmas,
                                       "aggregate");
  if (aggregate != nullptr && aggregate->find("compact") && wordOf(*aggregate, "compact") != "auto")
    out.pragma(
        fmt::format("HLS aggregate variable={} {}", nameInCpp(port.name), aggregate->options));
  else if (isStruct && (!isAxi || port.element.bits != 8 * port.element.bytes))
    out.pragma(fmt::format("HLS aggregate variable={} compact=bit", nameInCpp(port.name)));
  if (port.element.kind == DataType::Kind::Array)
    out.pragma(fmt::format("HLS array_reshape variable={} {}", nameInCpp(port.name),
                           findPragma(port.pragmas, "array_reshape")->options));
  writeSplits(out, port);
  for (const auto [position, extent] : llvm::enumerate(port.extents))
    out.pragma(fmt::format("weir extent variable={} dim={} size={}", nameInCpp(port.name),
                           position + 1, textOf(extent)));
  if (port.channel != nullptr && port.passing != Port::Passing::Stream && !port.shape.empty())
    out.pragma(fmt::format("weir sequential variable={}", nameInCpp(port.name)));
  if (port.memory != nullptr)
    repeatPragmas(unit, port.memory->pragmas, nameInCpp(port.name));
  else if (port.channel != nullptr)
    repeatPragmas(unit, port.channel->pragmas, nameInCpp(port.name));
  repeatPragmas(unit, port.pragmas, nameInCpp(port.name));
}

bool isBurstClass(const Port &port) {
  return port.passing == Port::Passing::Pointer &&
         port.declaration.starts_with("hls::burst_maxi<") && port.declaration.ends_with("> $");
}

/// The code uses an `hls::burst_maxi` as the pointer that it holds, which has the same pins.
std::string declarationOf(const Port &port) {
  return isBurstClass(port) ? port.element.spelling + " *$" : port.declaration;
}

} // namespace

std::string withName(std::string_view declaration, std::string_view name) {
  std::string text(declaration);
  if (const size_t at = text.rfind('$'); at != std::string::npos)
    text.replace(at, 1, name);
  return text;
}

std::string signatureOf(const Kernel &kernel) {
  std::string result = "void";
  std::vector<std::string> parameters;
  for (const Port &port : kernel.ports) {
    if (port.passing == Port::Passing::Return)
      result = port.declaration;
    else if (startsArgument(port))
      parameters.push_back(withName(declarationOf(port), nameInCpp(argumentName(port))));
  }
  return fmt::format("{}{} {}({})", kernel.symbol == kernel.name ? "extern \"C\" " : "", result,
                     nameInCpp(kernel.name), fmt::join(parameters, ", "));
}

std::string overloadForTestbench(const Kernel &kernel) {
  // Under C linkage the two are one function, as the class is passed like a pointer.
  if (kernel.symbol == kernel.name || llvm::none_of(kernel.ports, isBurstClass))
    return "";
  std::string result = "void";
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const Port &port : llvm::make_filter_range(kernel.ports, startsArgument)) {
    if (port.passing == Port::Passing::Return) {
      result = port.declaration;
      continue;
    }
    const std::string name = nameInCpp(argumentName(port));
    parameters.push_back(withName(port.declaration, name));
    arguments.push_back(isBurstClass(port) ? fmt::format("*reinterpret_cast<{} **>(&{})",
                                                         port.element.spelling, name)
                                           : name);
  }
  Writer out;
  out.text += "\n#ifndef __SYNTHESIS__\n";
  out.comment("The source's own signature, for its testbench.");
  out.open(fmt::format("{} {}({})", result, kernel.name, fmt::join(parameters, ", ")));
  out.line(fmt::format("return {}({});", kernel.name, fmt::join(arguments, ", ")));
  out.close();
  return out.text + "#endif\n";
}

void declarePorts(Unit &unit) {
  for (const Port &port : llvm::make_filter_range(unit.kernel.ports, startsArgument)) {
    unit.declare(&port, {.name = nameInCpp(argumentName(port)), .parameter = declarationOf(port)});
    unit.widest = std::max(unit.widest, port.element.bits);
  }
}

void writeInterface(Unit &unit) {
  const Kernel &kernel = unit.kernel;
  Writer &out = unit.out();
  const std::map<const Port *, unsigned> channels = chooseChannels(kernel);
  for (const Port &port : kernel.ports)
    if (port.passing != Port::Passing::Return)
      writePort(unit, port,
                channels.contains(&port) ? fmt::format(" channel={}", channels.at(&port)) : "");
  if (!kernel.controlBundle.empty())
    writeMode(out, "s_axilite", "return", " bundle=" + kernel.controlBundle, kernel.topPragmas);
  writeMode(out, modeOf(kernel.control), "return", "", kernel.topPragmas);
  repeatPragmas(unit, kernel.topPragmas);
}

} // namespace weir::hls

std::string_view weir::protocolName(Protocol protocol) {
  switch (protocol) {
  case Protocol::None:
    return "ap_none";
  case Protocol::Valid:
    return "ap_vld";
  case Protocol::OutValid:
    return "ap_ovld";
  case Protocol::Ack:
    return "ap_ack";
  case Protocol::Handshake:
    return "ap_hs";
  case Protocol::Memory:
    return "ap_memory";
  case Protocol::Fifo:
    return "ap_fifo";
  case Protocol::Axis:
    return "axis";
  case Protocol::AxiLite:
    return "s_axilite";
  default:
    return "m_axi";
  }
}
