#include "ScalarPorts.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

bool isScalar(const Port &port) {
  return port.passing != Port::Passing::Return && port.channel == nullptr &&
         llvm::is_contained({Protocol::None, Protocol::Valid, Protocol::OutValid, Protocol::Ack,
                             Protocol::Handshake},
                            pinProtocol(port));
}

std::string pinName(const Port &port, uint64_t bank, const char *half) {
  return bankName(port, bank) + (isScalar(port) && port.isRead && port.isWritten ? half : "");
}

} // namespace

bool hasInputPins(const Port &port) {
  if (port.protocol == Protocol::AxiMaster)
    return port.offsetBundle.empty();
  return isScalar(port) && (port.isRead || !port.isWritten);
}

bool hasOutputPins(const Port &port) { return isScalar(port) && port.isWritten; }

Bits ScalarPorts::addInputs(Arguments &arguments, Bits isFree, Bits isWanted, Bits starts) {
  Bits areThere = netlist.boolean(true);
  for (const Port &port : kernel.ports) {
    if (!hasInputPins(port))
      continue;
    std::vector<Bits> atStart;
    std::vector<Bits> steady;
    for (uint64_t bank = 0; bank < bankCount(port); ++bank) {
      const std::string name = pinName(port, bank, "_i");
      const Bits pin = netlist.input(name);
      const bool hasAck = netlist.hasSignal(name + "_ap_ack");
      Bits takes = hasAck ? starts : Bits();
      atStart.push_back(pin);
      if (netlist.hasSignal(name + "_ap_vld")) {
        const Bits valid = netlist.input(name + "_ap_vld");
        const Bits isHeld = netlist.state(name + "_is_held");
        takes = hasAck ? isWanted & valid & ~isHeld : isFree & valid;
        netlist.update(isHeld, ~starts & (isHeld | takes));
        areThere = areThere & (isHeld | valid);
        atStart.back() = select(takes, pin, netlist.delay(name + "_held", pin, takes));
      }
      if (hasAck)
        netlist.output(name + "_ap_ack", takes);
      steady.push_back(takes ? netlist.delay(name + "_held", pin, takes) : pin);
    }
    const Lanes lanes = bankLanesOf(netlist, port);
    arguments[&port] = {unpack(lanes, concat(atStart)), unpack(lanes, concat(steady))};
  }
  return areThere;
}

Bits ScalarPorts::addOutputs(const std::map<const Port *, Outcome> &outcomes, Bits isFinishing) {
  Bits areGone = netlist.boolean(true);
  for (const Port &port : kernel.ports) {
    if (!hasOutputPins(port) || !outcomes.contains(&port))
      continue;
    const Outcome &outcome = outcomes.at(&port);
    const Bits wasStored = netlist.pulse(port.rtlName + "_was_stored", outcome.isStored);
    for (uint64_t bank = 0; bank < bankCount(port); ++bank) {
      const std::string name = pinName(port, bank, "_o");
      const LanePoint point = pointOf(bankLanesOf(netlist, port), bank);
      Bits valid = pick(wasStored, point);
      if (netlist.hasSignal(name + "_ap_ack")) {
        const Bits isOwed = netlist.state(name + "_is_owed");
        valid = isOwed & isFinishing;
        netlist.update(isOwed, pick(outcome.isStored, point) |
                                   (isOwed & ~(isFinishing & netlist.input(name + "_ap_ack"))));
        areGone = areGone & ~isOwed;
      }
      netlist.output(name, pick(outcome.value, point));
      if (netlist.hasSignal(name + "_ap_vld"))
        netlist.output(name + "_ap_vld", valid);
    }
  }
  return areGone;
}

} // namespace weir::hardware
