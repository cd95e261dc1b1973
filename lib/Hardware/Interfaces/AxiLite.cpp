#include "AxiLite.h"

#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>

namespace weir::hardware {
namespace {

enum ControlOffset : unsigned {
  Control = 0,
  InterruptSwitch = 4,
  InterruptMask = 8,
  Interrupts = 12
};

bool isArray(const Port &port) { return port.protocol == Protocol::AxiLite && !port.shape.empty(); }

} // namespace

AxiLite::AxiLite(Netlist &target, LiteBundle registers, Arguments &arguments)
    : bundle(std::move(registers)), netlist(target), pins("s_axi_" + bundle.name + "_") {
  netlist.beginSection("Registers of s_axi_" + bundle.name);
  address = netlist.reg(bundle.name + "_address", bundle.addressBits);
  isWrite = netlist.reg(bundle.name + "_is_write", 1);
  steps = netlist.wire(bundle.name + "_steps", 1);
  step = netlist.state(bundle.name + "_step", 3);
  isInWindow = netlist.boolean(false);
  words = {{netlist.boolean(true), netlist.constant(32, 0)}};
  if (bundle.hasControl) {
    start = netlist.state(bundle.name + "_start");
    proceed = netlist.wire(bundle.name + "_continue", 1);
  }
  for (const Port *port : bundle.ports) {
    const bool isAddress = port->protocol == Protocol::AxiMaster;
    const bool isOutput =
        port->passing == Port::Passing::Return || (port->isWritten && !port->isRead);
    if (isArray(*port) || (isOutput && !isAddress))
      continue;
    const Bits value =
        addInput(port->rtlName, *port->registerOffset, isAddress ? 64 : port->element.bits);
    arguments[port] = {value, value};
  }
}

Bits AxiLite::isAt(unsigned offset) const {
  return equal(address.slice(2, address.width() - 2), offset / 4);
}

Bits AxiLite::writes(unsigned offset, unsigned byte) const {
  return (steps & isWrite).named(bundle.name + "_writes") & isAt(offset) &
         netlist.input(pins + "WSTRB").bit(byte);
}

Bits AxiLite::addInput(const std::string &name, unsigned offset, unsigned width) {
  std::vector<Bits> bytes;
  for (unsigned byte = 0; byte * 8 < width; ++byte) {
    const unsigned bits = std::min(8U, width - byte * 8);
    bytes.push_back(netlist.state(fmt::format("{}_byte{}", name, byte), bits));
    netlist.update(bytes.back(), netlist.input(pins + "WDATA").slice(byte % 4 * 8, bits),
                   writes(offset + byte, byte % 4));
  }
  const Bits value = concat(bytes).named(name);
  addReadable(offset, value);
  return value;
}

void AxiLite::addReadable(unsigned offset, Bits value) {
  for (unsigned word = 0; word * 32 < value.width(); ++word)
    words.push_back({isAt(offset + 4 * word), value.slice(word * 32, 32)});
}

Bits AxiLite::addNotice(const std::string &name, unsigned offset, Bits event) {
  const Bits notice = netlist.state(name);
  netlist.update(notice, event | (notice & ~(steps & ~isWrite & isAt(offset))));
  return notice;
}

void AxiLite::addWindows(Memories &memories) {
  for (const Port *port : bundle.ports) {
    if (!isArray(*port) || port->memory == nullptr)
      continue;
    const Memory &memory = *port->memory;
    if (memory.isRegisters() || memory.banks() > 1)
      fail(error("split-register-window", port->location,
                 fmt::format("the s_axilite array '{}' cannot be partitioned", port->name))
               .help("copy it into a local array, and partition that"));
    netlist.beginSection("The host's window on " + port->rtlName);
    const unsigned spanBits = llvm::Log2_32(liteSpanBytes(*port));
    const unsigned sizeBits = llvm::Log2_32(liteElementBytes(*port));
    const Bits byteAddress = concat({step.slice(1, 2), address.slice(2, spanBits - 2)});
    const Bits index = byteAddress.slice(sizeBits, spanBits);
    const Bits hits = equal(address.slice(spanBits, 32), *port->registerOffset >> spanBits);
    const Bits reaches = steps & hits & less(index, netlist.constant(32, memory.elements()));
    const Bits bitOffset =
        sizeBits == 0 ? netlist.constant(1, 0) : padBelow(byteAddress.slice(0, sizeBits), 3);

    const Bits element = netlist.wire(port->rtlName + "_host_q", memory.element.width);
    const Bits newByte = extract(netlist.input(pins + "WDATA"), padBelow(step.slice(1, 2), 3), 8);
    const Bits isStrobed = extract(netlist.input(pins + "WSTRB"), step.slice(1, 2), 1);
    memories.addHostPort(memory, {.address = index.resize(indexBits(memory.elements())),
                                  .writeEnable = reaches & step.bit(0) & isWrite & isStrobed,
                                  .writeData = insert(element, newByte, bitOffset),
                                  .readData = element,
                                  .readEnable = reaches & ~step.bit(0)});
    windowBytes.push_back({hits, extract(element, bitOffset, 8)});
    isInWindow = isInWindow | hits;
  }
}

void AxiLite::buildControl(const BlockStatus &status, bool isChained) {
  const Bits data = netlist.input(pins + "WDATA");
  const auto setting = [&](const char *name, unsigned offset, Bits bits) {
    const Bits made = netlist.state(bundle.name + name, bits.width());
    netlist.update(made, bits, writes(offset));
    return made;
  };
  const Bits restarts = setting("_auto_restart", Control, data.bit(7));
  const Bits isSwitchedOn = setting("_interrupt_switch", InterruptSwitch, data.bit(0));
  const Bits mask = setting("_interrupt_mask", InterruptMask, data.slice(0, 2));
  netlist.update(start, (writes(Control) & data.bit(0)) | select(status.ready, restarts, start));
  netlist.drive(proceed, restarts | netlist.pulse(bundle.name + "_was_continued",
                                                  writes(Control) & data.bit(4)));

  const Bits raised = netlist.state(bundle.name + "_interrupts", 2);
  const Bits toggled = select(writes(Interrupts), raised ^ data.slice(0, 2), raised);
  netlist.update(raised, toggled | (mask & concat({status.done, status.ready})));
  const Bits interrupt = isSwitchedOn & ~equal(raised, 0);
  netlist.output("interrupt", interrupt);

  const Bits sawDone = addNotice(bundle.name + "_saw_done", Control,
                                 isChained ? status.done & restarts : status.done);
  const Bits sawReady = addNotice(bundle.name + "_saw_ready", Control, status.ready);
  addReadable(Control, concat({start, isChained ? sawDone | status.done : sawDone, status.idle,
                               sawReady.resize(4), restarts.resize(2), interrupt}));
  addReadable(InterruptSwitch, isSwitchedOn);
  addReadable(InterruptMask, mask);
  addReadable(Interrupts, raised);
}

void AxiLite::buildTransfers() {
  const auto pin = [&](const char *name) { return netlist.input(pins + name); };
  const Bits isActive = netlist.state(bundle.name + "_is_active");
  const Bits isAnswering = netlist.state(bundle.name + "_is_answering");
  const Bits awaitsWrite = netlist.state(bundle.name + "_awaits_write");
  const Bits isAsked = select(awaitsWrite, pin("AWVALID"), pin("ARVALID"));
  const Bits isOtherAsked = select(awaitsWrite, pin("ARVALID"), pin("AWVALID"));
  netlist.update(awaitsWrite, ~awaitsWrite, ~isActive & isOtherAsked);
  netlist.update(address, select(awaitsWrite, pin("AWADDR"), pin("ARADDR")), ~isActive);
  netlist.update(isWrite, awaitsWrite, ~isActive);

  const Bits isWorking = isActive & ~isAnswering;
  const Bits isLastStep = ~isInWindow | equal(step, 7);
  const Bits isAnswered = isAnswering & select(isWrite, pin("BREADY"), pin("RREADY"));
  netlist.drive(steps, isWorking & (~isWrite | pin("WVALID")));
  netlist.update(step, step + step.like(1), steps & isInWindow);
  netlist.update(isActive, select(isActive, ~isAnswered, isAsked));
  netlist.update(isAnswering, (steps & isLastStep) | (isAnswering & ~isAnswered));

  const Bits answer = netlist.reg(bundle.name + "_answer", 32);
  if (!windowBytes.empty())
    words.push_back({isInWindow, concat({answer.slice(8, 24), lastOf(windowBytes)})});
  netlist.update(answer, lastOf(words), steps & (~isInWindow | step.bit(0)));
  netlist.output(pins + "AWREADY", ~isActive & awaitsWrite);
  netlist.output(pins + "ARREADY", ~isActive & ~awaitsWrite);
  netlist.output(pins + "WREADY", isWorking & isWrite & isLastStep);
  netlist.output(pins + "BVALID", isAnswering & isWrite);
  netlist.output(pins + "RVALID", isAnswering & ~isWrite);
  netlist.output(pins + "RDATA", answer);
}

void AxiLite::finish(const BlockStatus &status, bool isChained,
                     const std::map<const Port *, Outcome> &outcomes) {
  netlist.beginSection("Transfers on s_axi_" + bundle.name);
  if (bundle.hasControl)
    buildControl(status, isChained);
  for (const Port *port : bundle.ports) {
    const auto found = outcomes.find(port);
    if (found == outcomes.end())
      continue;
    const unsigned offset = port->outputRegisterOffset.value_or(*port->registerOffset);
    const auto &[value, isStored] = found->second;
    if (port->passing == Port::Passing::Return) {
      addReadable(offset, netlist.delay(bundle.name + "_result", value, isStored));
      continue;
    }
    const unsigned noticeOffset = offset + liteElementBytes(*port);
    addReadable(offset, value);
    addReadable(noticeOffset, addNotice(port->rtlName + "_is_valid", noticeOffset, isStored));
  }
  buildTransfers();
}

} // namespace weir::hardware
