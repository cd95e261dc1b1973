#include "Channels.h"

#include <fmt/format.h>

namespace weir::hardware {

bool hasOutputSlice(const Kernel &kernel, const Port &port) {
  if (port.protocol != Protocol::Axis || !port.isWritten)
    return false;
  bool isPolled = false;
  walk(kernel.body->top, [&](const Op &op) {
    isPolled = isPolled || (op.is(Opcode::CanWrite) && op.channel->port == &port);
  });
  return port.isRegistered || isPolled;
}

Channels::Channels(Netlist &target, const Kernel &source, const Device &device)
    : netlist(target), kernel(source) {
  for (const Channel *channel : usedChannels(kernel.body->top)) {
    netlist.location = channel->location;
    const Port *port = channel->port;
    netlist.beginSection(port != nullptr
                             ? "Stream port " + port->rtlName
                             : fmt::format("FIFO {}, {} deep", channel->name, channel->depth));
    if (port != nullptr && !port->isWritten) {
      addInputPort(*port, *channel);
      continue;
    }
    const Outlet &end =
        outlets.try_emplace(channel, netlist, channel->name, channel->element.width).first->second;
    if (port != nullptr) {
      addOutputPort(*port, *channel);
      continue;
    }
    const Queue queue = buildQueue(channel->name, end.stream, channel->depth, device);
    inlets[channel].stream = queue.out;
    levels[channel] = queue.level;
  }
}

void Channels::addInputPort(const Port &port, const Channel &channel) {
  const std::string &name = port.rtlName;
  Stream &stream = inlets[&channel].stream;
  if (port.protocol < Protocol::Memory) {
    const Bits valid =
        port.protocol == Protocol::Ack ? netlist.boolean(true) : netlist.input(name + "_ap_vld");
    stream = Stream::of(name + "_word", valid, netlist.input(name));
    if (netlist.hasSignal(name + "_ap_ack"))
      netlist.output(name + "_ap_ack", stream.moves());
    return;
  }
  if (port.protocol != Protocol::Axis) {
    stream = Stream::of(name, netlist.input(name + "_empty_n"), netlist.input(name + "_dout"));
    netlist.output(name + "_read", stream.ready);
    return;
  }
  Bits word = netlist.constant(channel.element.width, 0);
  for (const AxisField &field : axisFields(port))
    word = insert(word, netlist.input(name + field.suffix).resize(field.bits),
                  netlist.constant(32, field.bitOffset));
  stream = Stream::of(name, netlist.input(name + "_TVALID"), word);
  netlist.output(name + "_TREADY", stream.ready);
  if (port.isRegistered)
    stream = buildSlice(name + "_slice", stream);
}

void Channels::addOutputPort(const Port &port, const Channel &channel) {
  const std::string &name = port.rtlName;
  Stream stream = outlet(channel).stream;
  if (port.protocol < Protocol::Memory) {
    stream.accept(netlist.input(name + "_ap_ack"));
    // Where nothing says that a word is new, the pins must keep the last one.
    if (port.protocol == Protocol::Ack)
      stream.data = select(stream.valid, stream.data,
                           netlist.delay(name + "_last", stream.data, stream.valid));
    else
      netlist.output(name + "_ap_vld", stream.valid);
    netlist.output(name, stream.data);
    return;
  }
  if (port.protocol != Protocol::Axis) {
    stream.accept(netlist.input(name + "_full_n"));
    netlist.output(name + "_din", stream.data);
    netlist.output(name + "_write", stream.moves());
    return;
  }
  if (hasOutputSlice(kernel, port)) {
    stream = buildSlice(name + "_slice", stream);
    leaving.push_back(stream.valid);
  }
  stream.accept(netlist.input(name + "_TREADY"));
  netlist.output(name + "_TVALID", stream.valid);
  for (const AxisField &field : axisFields(port))
    netlist.output(
        name + field.suffix,
        stream.data.slice(field.bitOffset, field.bits).resize(field.signalBits, field.isSigned));
}

Bits Channels::finish() {
  netlist.beginSection("The operations on each stream");
  for (const Channel *channel : usedChannels(kernel.body->top)) {
    if (inlets.contains(channel))
      inlet(*channel).close();
    if (outlets.contains(channel))
      outlet(*channel).close();
  }
  addProbes();
  return ~anyOf(netlist, leaving);
}

void Channels::addProbes() {
  std::vector<Bits> counts;
  std::vector<Bits> blocked;
  for (const Channel *channel : probedChannels(kernel)) {
    counts.push_back(levels.at(channel).resize(32));
    blocked.push_back(anyOf(netlist, inlet(*channel).waits));
    blocked.push_back(anyOf(netlist, outlet(*channel).waits));
  }
  if (counts.empty())
    return;
  netlist.probe("weir_fifo_level", concat(counts));
  netlist.probe("weir_fifo_blocked", concat(blocked));
}

} // namespace weir::hardware
