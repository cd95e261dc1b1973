#include "Channels.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::hardware {
namespace {

/// For each stream: the writes that may still be on their way when a later iteration polls it.
llvm::DenseMap<const Channel *, uint64_t> countWritesInFlight(const Kernel &kernel) {
  const Schedule &schedule = kernel.schedule();
  llvm::DenseMap<const Channel *, uint64_t> most;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop) || !op.loop->isInnermost() || !op.loop->pollsAhead())
      return;
    const unsigned ii = schedule[*op.loop->info].ii;
    for (const Op *poll : op.loop->body) {
      uint64_t writes = 0;
      for (const Op *write :
           poll->is(Opcode::CanWrite) ? llvm::ArrayRef(op.loop->body) : llvm::ArrayRef<Op *>())
        if (write->is(Opcode::Write) && write->channel == poll->channel &&
            schedule[*write].cycle >= schedule[*poll].cycle + ii)
          writes += (schedule[*write].cycle - schedule[*poll].cycle) / ii;
      if (writes != 0)
        most[poll->channel] = std::max(most[poll->channel], writes);
    }
  });
  return most;
}

/// The task at the reading (false) and the writing (true) end of each stream; null if there are
/// several.
using Ends = std::map<std::pair<const Channel *, bool>, const TaskInfo *>;

void findEnds(const Region &region, const TaskInfo *task, Ends &ends) {
  for (const Op *op : region) {
    if (op->is(Opcode::Read) || op->is(Opcode::Write))
      if (auto &end = ends.try_emplace({op->channel, op->is(Opcode::Write)}, task).first->second;
          end != task)
        end = nullptr;
    if (op->is(Opcode::Loop))
      findEnds(op->loop->body, task, ends);
    for (const Task *inner : op->tasks)
      findEnds(inner->body, inner->info, ends);
  }
}

} // namespace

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
  const llvm::DenseMap<const Channel *, uint64_t> inFlight = countWritesInFlight(kernel);
  for (const Channel *channel : usedChannels(kernel.body->top)) {
    netlist.location = channel->location;
    const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(channel));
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
    const uint64_t spare = inFlight.lookup(channel);
    if (port != nullptr) {
      addOutputPort(*port, spare == 0 ? end.stream : addQueue(*channel, 2, spare, device).out);
      continue;
    }
    const Queue queue = addQueue(*channel, channel->depth, spare, device);
    inlets[channel].stream = queue.out;
    levels[channel] = queue.level;
  }
}

/// Polls find it full at `depth` words, and it holds `spare` more.
Queue Channels::addQueue(const Channel &channel, uint64_t depth, uint64_t spare,
                         const Device &device) {
  const Stream &in = outlet(channel).stream;
  if (channel.dropsLeftovers && spare == 0)
    return buildQueue(channel.name, in, depth, device,
                      drops[&channel] = netlist.wire(channel.name + "_drops", 1));
  const Queue queue = buildQueue(channel.name, in, depth + spare, device);
  if (spare == 0)
    return queue;
  const Bits isHigh = netlist.state(channel.name + "_is_almost_full");
  const Bits pushes = in.moves();
  netlist.update(
      isHigh,
      select(pushes, isHigh | equal(queue.level, depth - 1), isHigh & ~equal(queue.level, depth)),
      pushes ^ queue.out.moves());
  rooms[&channel] = ~isHigh;
  return queue;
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

void Channels::addOutputPort(const Port &port, Stream stream) {
  const std::string &name = port.rtlName;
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

Bits Channels::finish(Bits isFinishing) {
  netlist.beginSection("The operations on each stream");
  Ends ends;
  findEnds(kernel.body->top, nullptr, ends);
  for (const Channel *channel : usedChannels(kernel.body->top)) {
    // Each end belongs to its task, whose module then has a plain handshake for ports.
    const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(ends[{channel, false}]));
    if (inlets.contains(channel)) {
      inlet(*channel).close();
      inlet(*channel).stream.ready->purpose = netlist.purpose;
      anyOf(netlist, inlet(*channel).waits).named(channel->name + "_is_awaited");
    }
    netlist.purpose = ends[{channel, true}];
    if (outlets.contains(channel)) {
      const Outlet &end = outlet(*channel);
      end.close();
      end.stream.valid->purpose = end.stream.data->purpose = netlist.purpose;
      anyOf(netlist, end.waits).named(channel->name + "_is_blocked");
    }
    netlist.purpose = channel;
    if (drops.contains(channel))
      netlist.drive(drops.at(channel), readerEnds.contains(channel)
                                           ? isFinishing | readerEnds.at(channel)
                                           : isFinishing);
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
