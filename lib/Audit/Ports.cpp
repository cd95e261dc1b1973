// Pragmas about ports, held against the signals of the top module.

#include "Findings.h"
#include "weir/Graph/Arguments.h"
#include "weir/Hardware/Signals.h"
#include "weir/Passes/Bursts.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace weir::audit {
namespace {

class PortJudge {
public:
  PortJudge(const Kernel &source, Findings &target)
      : kernel(source), findings(target), signals(topSignals(source)) {}

  void judgePort(const Pragma &pragma, const Port &port) {
    const std::string mode = wordOf(pragma, "mode");
    findings.judge(pragma, judgeMode(mode, port), {"mode", "port", "depth"});
    if (const Pragma::Option *name = pragma.find("name"))
      findings.judgeOptions(
          pragma,
          honouredIf(port.rtlName == name->value ||
                         (!memberSubscripts(port).empty() && port.rtlName.starts_with(name->value)),
                     relaxed(fmt::format("the port is called '{}'", port.rtlName))),
          {"name"});
    if (port.protocol == Protocol::AxiMaster && mode != "s_axilite")
      judgeMaster(pragma, port);
    else if (port.protocol == Protocol::AxiLite || !port.offsetBundle.empty())
      judgeRegister(pragma, port);
    else if (port.protocol == Protocol::Axis)
      judgeSlice(pragma, port);
    else if (port.protocol == Protocol::Memory && port.memory != nullptr) {
      findings.judgeOptions(pragma,
                            judgeStorageType(kernel, *port.memory, wordOf(pragma, "storage_type")),
                            {"storage_type"});
      findings.judgeOptions(pragma, judgeLatency(kernel, *port.memory, pragma), {"latency"});
    }
  }

  void judgeBlock(const Pragma &pragma) {
    const std::string mode = wordOf(pragma, "mode");
    const bool isOnBus = hasSignal("interrupt");
    const bool isStarted = isOnBus || hasSignal("ap_start");
    const bool isChained =
        isOnBus ? kernel.control == BlockProtocol::Chain : hasSignal("ap_continue");
    const bool isShown = llvm::StringSwitch<bool>(mode)
                             .Case("s_axilite", isOnBus)
                             .Case("ap_ctrl_none", !isStarted)
                             .Case("ap_ctrl_chain", isChained)
                             .Case("ap_ctrl_hs", isStarted && !isChained)
                             .Default(true);
    findings.judge(pragma, honouredIf(isShown, ignored("the block has another protocol")),
                   {"mode", "port"});
    if (mode == "s_axilite")
      judgeBundle(pragma, "s_axi_", kernel.controlBundle);
  }

private:
  bool hasSignal(std::string_view name) const {
    return llvm::any_of(signals, [&](const Signal &signal) { return signal.name == name; });
  }

  bool hasPin(const Port &port, std::string_view part) const {
    return llvm::any_of(signals, [&](const Signal &signal) {
      return signal.port == &port && llvm::StringRef(signal.suffix).contains(part);
    });
  }

  Verdict judgeMode(llvm::StringRef mode, const Port &port) const {
    const bool hasValid = hasPin(port, "_ap_vld");
    const bool hasAck = hasPin(port, "_ap_ack");
    const bool isShown =
        llvm::StringSwitch<bool>(mode)
            .Case("ap_none", port.protocol == Protocol::None && !hasValid && !hasAck)
            .Case("ap_vld", hasValid && !hasAck)
            .Case("ap_ovld", hasPin(port, "_o_ap_vld") && !hasPin(port, "_i_ap_vld"))
            .Case("ap_ack", hasAck && !hasValid)
            .Case("ap_hs", hasAck && hasValid)
            .Case("ap_memory", hasPin(port, "_address"))
            .Case("bram", hasPin(port, "_Addr_"))
            .Case("ap_fifo", hasPin(port, "_empty_n") || hasPin(port, "_full_n"))
            .Case("axis", hasPin(port, "_TVALID"))
            .Case("m_axi", port.protocol == Protocol::AxiMaster)
            .Case("s_axilite", port.registerOffset.has_value())
            .Default(mode.empty() || mode == "ap_auto");
    if (isShown)
      return honoured();
    if (mode == "ap_stable" || mode == "ap_ovld" || pinProtocol(port) != port.protocol)
      return relaxed(
          fmt::format("'{}' has just the pins that a scalar of its direction needs", port.name));
    return ignored(fmt::format("'{}' has another protocol", port.name));
  }

  void judgeBundle(const Pragma &pragma, const std::string &prefix, const std::string &bundle) {
    if (const Pragma::Option *asked = pragma.find("bundle"))
      findings.judgeOptions(
          pragma,
          honouredIf(bundle == asked->value && hasSignal(prefix + bundle + "_ARVALID"),
                     relaxed(fmt::format("the bundle is called '{}'", bundle))),
          {"bundle"});
  }

  void judgeRegister(const Pragma &pragma, const Port &port) {
    judgeBundle(pragma, "s_axi_",
                port.protocol == Protocol::AxiLite ? port.bundle : port.offsetBundle);
    const std::optional<uint64_t> offset = numberOf(pragma, "offset");
    findings.judgeOptions(
        pragma,
        honouredIf(!offset || offset == port.registerOffset, ignored("the register is elsewhere")),
        {"offset"});
    findings.judgeOptions(pragma, honoured(), {"register"});
  }

  void judgeMaster(const Pragma &pragma, const Port &port) {
    judgeBundle(pragma, "m_axi_", port.bundle);
    findings.judgeOptions(pragma, relaxed("every port has queues of its own, under one ID"),
                          {"channel"});
    const bool isDirect = hasSignal(port.rtlName);
    findings.judgeOptions(
        pragma,
        honouredIf(wordOf(pragma, "offset") == (isDirect ? "direct" : "slave"),
                   relaxed(isDirect ? "the base address is an input, as for offset=direct"
                                    : "the base address is a register, as for offset=slave")),
        {"offset"});
    for (const auto &[key, built] :
         {std::pair{"max_read_burst_length", std::bit_floor(std::min(port.maxReadBurst, 256U))},
          {"max_write_burst_length", std::bit_floor(std::min(port.maxWriteBurst, 256U))},
          {"num_read_outstanding", port.readsOutstanding},
          {"num_write_outstanding", port.writesOutstanding}})
      findings.judgeOptions(
          pragma,
          honouredIf(numberOf(pragma, key) == built, relaxed(fmt::format("it is {}", built))),
          {key});
    findings.judgeOptions(
        pragma,
        honouredIf(port.maxBeatBits <= 8 * port.element.bytes || mostElementsPerBeat(port) > 1,
                   ignored(port.isVolatile ? "a volatile access moves only its own bytes"
                                           : "no beat holds a whole number of these elements")),
        {"max_widen_bitwidth"});
  }

  void judgeSlice(const Pragma &pragma, const Port &port) {
    const std::string mode = wordOf(pragma, "register_mode");
    const bool isAsked = mode.empty() ? pragma.has("register") : mode != "off";
    findings.judgeOptions(pragma,
                          port.isRegistered != isAsked
                              ? ignored("another pragma decides on its register slice")
                              : honouredIf(mode != "forward" && mode != "reverse",
                                           relaxed("both directions are registered")),
                          {"register", "register_mode"});
  }

  const Kernel &kernel;
  Findings &findings;
  std::vector<Signal> signals;
};

} // namespace

void judgePorts(const Kernel &kernel, Findings &findings) {
  PortJudge judge(kernel, findings);
  for (const Port &port : kernel.ports)
    for (const Pragma *pragma : port.pragmas) {
      if (pragma->name == "interface")
        judge.judgePort(*pragma, port);
      else if (pragma->name == "extent" && !port.extents.empty())
        findings.judge(*pragma, honoured(), {"dim", "size"});
      else if (pragma->name == "sequential" && port.channel != nullptr)
        findings.judge(*pragma, honoured());
      else if (pragma->name == "stable" || pragma->name == "aggregate")
        findings.judge(*pragma, honoured(), {"off", "compact"});
      else if (pragma->name == "alias" && port.aliasGroup != 0)
        findings.judge(*pragma, honoured(), {"ports", "offset", "distance"});
    }
  for (const Pragma *pragma : kernel.topPragmas)
    if (pragma->name == "interface")
      judge.judgeBlock(*pragma);
}

} // namespace weir::audit
