// The top module: its block protocol, around the body and the ports.

#include "Block.h"

#include "AxiLite.h"
#include "Hardware/Pipelines/Segment.h"
#include "ScalarPorts.h"
#include "weir/Analysis/Uses.h"
#include "weir/Hardware/PinPaths.h"
#include "weir/Schedule/Combinational.h"
#include "weir/Schedule/Schedule.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

/// Whether the port needs one call to end before the next starts.
bool needsCallsApart(const Kernel &kernel, const Port &port) {
  if (port.protocol == Protocol::AxiMaster)
    return port.isWritten;
  if (hasOutputSlice(kernel, port))
    return kernel.control != BlockProtocol::None;
  const Protocol protocol = pinProtocol(port);
  const bool isScalar = port.memory != nullptr && port.memory->isRegisters();
  const auto loadsIt = [&](const Op *op) {
    return op->is(Opcode::Load) && op->memory == port.memory;
  };
  if (port.channel != nullptr)
    return false;
  // Overlapping calls take each scalar once, and give each once.
  if (isScalar && port.isVolatile && accessesOf(kernel.body->top, *port.memory).size() > 1)
    return true;
  return protocol == Protocol::Ack || protocol == Protocol::Handshake ||
         (isScalar && port.isWritten && (port.isRead || llvm::any_of(kernel.body->top, loadsIt)));
}

struct CallInterval {
  /// Between overlapping calls; 0 if they do not overlap.
  unsigned cycles = 0;
  /// What makes it differ from the schedule's II, if anything.
  const Port *limit = nullptr;
};

/// The caller may change an array once its call has been accepted, so that waits for the last load.
CallInterval callInterval(const Kernel &kernel) {
  if (kernel.schedule().callII == 0)
    return {};
  for (const Port &port : kernel.ports)
    if (needsCallsApart(kernel, port))
      return {0, &port};
  CallInterval interval{kernel.schedule().callII};
  for (const Op *op : kernel.body->top)
    if (op->is(Opcode::Load) && op->memory->port != nullptr && !op->memory->isRegisters() &&
        kernel.schedule()[*op].cycle >= interval.cycles)
      interval = {kernel.schedule()[*op].cycle + 1, op->memory->port};
  return interval;
}

class Block {
public:
  Block(Netlist &target, const Kernel &source, const Device &chip)
      : netlist(target), kernel(source), device(chip), scalars(target, source) {}

  void build();

private:
  void addControlInputs();
  void buildLogic();
  void buildSingleCalls();
  void buildOverlappingCalls(unsigned interval);
  /// Connects what the body uses. Returns whether all its outputs have left.
  Bits finishPorts(Circuit &circuit, Bits starts, Bits isFinishing);
  void addControlOutputs();

  Netlist &netlist;
  const Kernel &kernel;
  const Device &device;
  ScalarPorts scalars;
  std::deque<AxiLite> slaves;
  Arguments arguments;
  std::map<const Port *, Outcome> outcomes;
  Bits start;
  Bits proceed;
  BlockStatus status;
  Bits result;
};

void Block::addControlInputs() {
  start = proceed = netlist.boolean(true);
  for (LiteBundle &bundle : liteBundles(kernel)) {
    const AxiLite &slave = slaves.emplace_back(netlist, std::move(bundle), arguments);
    if (slave.start)
      start = slave.start;
    if (slave.start && kernel.control == BlockProtocol::Chain)
      proceed = slave.proceed;
  }
  if (netlist.hasSignal("ap_start"))
    start = netlist.input("ap_start");
  if (netlist.hasSignal("ap_continue"))
    proceed = netlist.input("ap_continue");
  netlist.beginSection("The start of a call");
}

Bits Block::finishPorts(Circuit &circuit, Bits starts, Bits isFinishing) {
  for (AxiLite &slave : slaves)
    slave.addWindows(circuit.memories);
  outcomes = circuit.memories.finish(starts);
  const Bits areStreamsEmpty = circuit.channels.finish(isFinishing);
  const Bits areStoresSettled = circuit.masters.finish();
  netlist.location = {};
  // Only a call that ends by itself can wait for a register at an output.
  const bool callsEnd = kernel.control != BlockProtocol::None && !overlapsCalls(kernel);
  const Bits areWordsHeld = cutPinPaths(netlist, kernel, callsEnd);
  netlist.beginSection("The end of a call");
  const Bits areResultsGone = scalars.addOutputs(outcomes, isFinishing);
  if (kernel.control == BlockProtocol::None)
    return areStoresSettled & areResultsGone;
  return areStreamsEmpty & ~areWordsHeld & areStoresSettled & areResultsGone;
}

void Block::buildLogic() {
  const Bits isCalled = (start & ~netlist.inReset()).named("call_starts");
  scalars.addInputs(arguments, isCalled, isCalled, isCalled);
  Region values;
  Region stores;
  for (Op *op : kernel.body->top)
    (op->is(Opcode::Store) ? stores : values).push_back(op);
  Circuit circuit(netlist, kernel, device, arguments);
  Segment body(circuit, {.name = "call", .ops = values, .ii = 1, .callArrives = isCalled});
  if (kernel.body->returned != nullptr)
    result = body.valueAt(*kernel.body->returned, 0);
  for (const Op *store : stores) {
    const std::string name = bankName(*store->memory->port, 0);
    netlist.output(name, body.valueAt(*store->storedValue(), 0));
    netlist.output(name + "_ap_vld", isCalled & body.valueAt(*store->predicate, 0));
  }
  status = {isCalled, ~start, isCalled};
}

void Block::buildSingleCalls() {
  const Bits isBusy = netlist.state("call_is_busy");
  const Bits isFinishing = netlist.state("call_is_finishing");
  const Bits isHeld = proceed.isAllOnes() ? ~proceed : netlist.state("call_is_held");
  const Bits starts = netlist.wire("call_starts", 1);
  const Bits isWanted = start & ~isBusy & ~isHeld;
  netlist.drive(starts, isWanted & scalars.addInputs(arguments, ~isBusy, isWanted, starts));
  // Without a handshake the caller cannot know when arguments may change. Tasks that repeat their
  // own calls take them at the start of each.
  bool repeatsCalls = false;
  walk(kernel.body->top,
       [&](const Op &op) { repeatsCalls |= op.is(Opcode::Loop) && op.loop->info->repeatsCall; });
  if (kernel.control == BlockProtocol::None && !repeatsCalls)
    for (const Port &port : kernel.ports)
      if (const auto found = arguments.find(&port);
          found != arguments.end() && (!port.isVolatile || port.protocol == Protocol::AxiMaster))
        found->second.steady = netlist.delay(port.rtlName + "_held", found->second.atStart, starts);

  Circuit circuit(netlist, kernel, device, arguments);
  const Bits ends = circuit.buildRegion(kernel.body->top, starts);
  if (kernel.body->returned != nullptr)
    result = circuit.steady(*kernel.body->returned);

  const Bits completes = isFinishing & finishPorts(circuit, starts, isFinishing);
  status = {completes | isHeld, ~isBusy & ~start, completes.named("call_completes")};
  netlist.update(isBusy, starts | (isBusy & ~completes));
  netlist.update(isFinishing, ends | (isFinishing & ~completes));
  if (isHeld.isZero())
    return;
  netlist.update(isHeld, status.done & ~proceed);
  if (result)
    result = select(isHeld, netlist.delay("held_result", result, completes), result);
}

void Block::buildOverlappingCalls(unsigned interval) {
  const Bits never = netlist.boolean(false);
  const Bits arrives = netlist.wire("call_arrives", 1);
  const Bits isAccepted = netlist.wire("call_is_accepted", 1);
  // A value that came with a valid bit stays the call's own until the call has been accepted.
  const Bits isEntering = netlist.state("call_is_entering");
  netlist.update(isEntering, (arrives | isEntering) & ~isAccepted);
  const Bits hasArguments = scalars.addInputs(arguments, ~isEntering, never, isAccepted);
  for (auto &[port, argument] : arguments)
    if (hasInputPins(*port))
      argument.steady = argument.atStart;
  Circuit circuit(netlist, kernel, device, arguments);
  const unsigned length = std::max(kernel.schedule().lengthOf(kernel.body->top), interval);
  netlist.beginSection(fmt::format("Overlapping calls, II {}, depth {}", interval, length));
  const Bits isDone = netlist.state("call_is_done");
  Segment body(circuit, {.name = "call",
                         .ops = kernel.body->top,
                         .length = length,
                         .ii = interval,
                         .callArrives = arrives,
                         .callMayLeave = proceed.isAllOnes() ? Bits() : ~isDone | proceed});
  Bits isOccupied = never;
  for (unsigned cycle = 1; cycle <= length; ++cycle) {
    if (cycle == interval)
      netlist.drive(arrives, start & hasArguments & ~isOccupied & ~netlist.inReset());
    isOccupied = isOccupied | (cycle < length ? body.occupies(cycle) : isDone);
  }
  netlist.update(isDone, body.ends() | (isDone & ~proceed));
  if (kernel.body->returned != nullptr)
    result = netlist.delay("result", body.valueAt(*kernel.body->returned, length - 1), body.ends());
  finishPorts(circuit, never, never);
  netlist.drive(isAccepted, body.leaves(interval - 1));
  status = {isDone, ~isOccupied & ~start, body.leaves(interval - 1)};
}

void Block::addControlOutputs() {
  if (netlist.hasSignal("ap_done")) {
    netlist.output("ap_done", status.done);
    netlist.output("ap_idle", status.idle);
    netlist.output("ap_ready", status.ready);
  }
  if (result && netlist.hasSignal("ap_return"))
    netlist.output("ap_return", result);
  else if (result)
    outcomes[&kernel.ports.back()] = {result, status.done};
  for (AxiLite &slave : slaves)
    slave.finish(status, kernel.control == BlockProtocol::Chain, outcomes);
}

void Block::build() {
  addControlInputs();
  if (const unsigned interval = callInterval(kernel).cycles)
    buildOverlappingCalls(interval);
  else if (isCombinational(kernel))
    buildLogic();
  else
    buildSingleCalls();
  addControlOutputs();
}

} // namespace

unsigned callIntervalOf(const Kernel &kernel) { return callInterval(kernel).cycles; }

bool overlapsCalls(const Kernel &kernel) { return callInterval(kernel).cycles != 0; }

void reportCallInterval(Kernel &kernel, Diagnostics &diagnostics) {
  const auto [cycles, port] = callInterval(kernel);
  if (port == nullptr)
    return;
  const std::string reason =
      cycles == 0
          ? fmt::format("calls do not overlap, as port '{}' needs each to end first", port->name)
          : fmt::format("calls start {} cycles apart, as each reads '{}' until then", cycles,
                        port->name);
  diagnostics.report(warning("ii-missed", port->location, reason)
                         .help("pass it as a stream or a plain value, or pipeline a loop instead"));
}

std::unique_ptr<Netlist> buildNetlist(const Kernel &kernel, const Device &device) {
  auto netlist = std::make_unique<Netlist>(topModuleName(kernel), topSignals(kernel));
  Block(*netlist, kernel, device).build();
  return netlist;
}

} // namespace weir::hardware
