#include "Circuit.h"

#include "Datapath.h"
#include "Hardware/Storage/StaticRegisters.h"
#include "Segment.h"
#include "weir/Analysis/Trips.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::hardware {
namespace {

bool isBarrier(const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); }

size_t countReads(const Region &region, const Channel &channel) {
  size_t count = 0;
  walk(region, [&](const Op &op) {
    count += op.channel == &channel && (op.is(Opcode::Read) || op.is(Opcode::CanRead)) ? 1 : 0;
  });
  return count;
}

/// A pulse with the last of `pulses`, each of which comes once.
Bits lastPulse(llvm::ArrayRef<Bits> pulses) {
  if (pulses.size() == 1)
    return pulses.front();
  Netlist &netlist = *pulses.front()->owner;
  const Bits allEnd = netlist.wire("all_end", 1);
  Bits areOver = netlist.boolean(true);
  for (const Bits pulse : pulses) {
    const Bits hasEnded = netlist.state("has_ended");
    netlist.update(hasEnded, (hasEnded | pulse) & ~allEnd);
    areOver = areOver & (hasEnded | pulse);
  }
  netlist.drive(allEnd, areOver);
  return allEnd;
}

} // namespace

std::string describePlace(const std::string &name, Location location) {
  if (!location)
    return name;
  return fmt::format("{}, at {}:{}", name, llvm::sys::path::filename(location.file).str(),
                     location.line);
}

Circuit::Circuit(Netlist &target, const Kernel &source, const Device &chip, const Arguments &inputs)
    : netlist(target), kernel(source), device(chip), arguments(inputs),
      channels(target, source, chip), masters(target, source, chip, inputs),
      memories(target, source, chip, inputs), staticRegisters(findStaticRegisters(*source.body)) {
  walk(kernel.body->top, [&](const Op &op) {
    if (isCall(op)) {
      ++functions[callees[op.tasks.front()->info]].callers;
      return;
    }
    std::set<const Memory *> seen;
    for (const Task *task : op.tasks)
      for (const Memory *memory : usedMemories(task->body))
        if (!seen.insert(memory).second)
          sharedMemories.insert(memory);
  });
}

Circuit::~Circuit() = default;

Bits Circuit::steady(const Op &op) {
  if (const Bits known = steadyValues.lookup(&op))
    return known;
  if (Segment *run = runOf.lookup(&op))
    return run->valueAt(op, run->length());
  if (op.is(Opcode::Input))
    return arguments.at(op.port).steady.resize(op.width());
  // Folded calls choose their arguments and conditions by logic that is in no segment.
  if (!op.isStatic && !op.is(Opcode::Argument) && !op.is(Opcode::Select) && !op.is(Opcode::And))
    bug(op.location, fmt::format("a '{}' is used outside its region", nameOf(op.opcode)));
  llvm::SmallVector<Bits, 3> operands;
  for (const Op *operand : op.operands)
    operands.push_back(steady(*operand));
  return steadyValues[&op] = widenProduct(op, buildOperator(netlist, op, operands));
}

Bits Circuit::buildRegion(llvm::ArrayRef<Op *> ops, Bits go) {
  while (!ops.empty()) {
    const llvm::ArrayRef<Op *> run = ops.take_until(isBarrier);
    const size_t size =
        run.empty() ? 1 + ops.drop_front().take_while(startsWithPrevious).size() : run.size();
    std::vector<Bits> ends;
    if (!run.empty())
      ends.push_back(buildRun(run, go).ends());
    else
      for (const Op *op : ops.take_front(size))
        ends.push_back(op->is(Opcode::Loop) ? buildLoop(*op->loop, go)
                       : isCall(*op)        ? buildCall(*op, go)
                                            : buildDataflow(*op, go));
    go = lastPulse(ends);
    ops = ops.drop_front(size);
  }
  return go;
}

Segment &Circuit::buildRun(llvm::ArrayRef<Op *> ops, Bits go) {
  const std::string name = fmt::format("run{}", runSegments.size());
  const unsigned length = std::max(schedule.lengthOf(ops), 1U);
  netlist.beginSection(describePlace(fmt::format("Straight-line code {}, {} long", name, length),
                                     ops.empty() ? Location{} : ops.front()->location));
  Segment &run = *runSegments.emplace_back(
      std::make_unique<Segment>(*this, Segment::Shape{.name = name, .ops = ops, .length = length}));
  run.launch(go);
  for (const Op *op : ops)
    runOf[op] = &run;
  return run;
}

/// A loop takes one cycle to enter, in which its variables get their initial values.
Bits Circuit::buildLoop(const Loop &loop, Bits go) {
  const LoopInfo &info = *loop.info;
  const std::string shape =
      loop.isInnermost() ? fmt::format(", II {}, depth {}", schedule[info].ii, schedule[info].depth)
                         : "";
  netlist.beginSection(describePlace("Loop " + info.name + shape, info.location));
  netlist.location = info.location;
  const Bits enters = netlist.pulse(info.name + "_enters", go);
  const Bits isWanted = steady(*loop.op->predicate);
  for (const Carried &carried : loop.carried) {
    const Op &variable = *carried.variable;
    const std::string name =
        variable.name.empty() ? info.name + "_carried" : std::string(variable.name);
    const Bits value = netlist.reg(name, variable.width(), variable.lanes);
    steadyValues[&variable] = value;
    if (carried.result != nullptr)
      steadyValues[carried.result] = value;
  }
  const Bits ends = loop.isInnermost() ? buildPipeline(loop, enters, enters & isWanted)
                                       : buildOuterLoop(loop, enters, enters & isWanted);
  return (ends | (enters & ~isWanted)).named(info.name + "_ends");
}

void Circuit::updateVariable(const Carried &carried, Bits enters, Bits next, Bits advances) {
  const Bits variable = steady(*carried.variable);
  const auto kept = staticRegisters.find(carried.variable);
  if (kept == staticRegisters.end()) {
    netlist.update(variable, select(enters, steady(*carried.initial), next), enters | advances);
    return;
  }
  variable->powerUp = kept->second;
  // As with any static, nothing would restore what arbitrary control wrote before reset took hold.
  netlist.update(variable, next, advances & ~netlist.inReset());
}

Bits Circuit::buildPipeline(const Loop &loop, Bits enters, Bits runs) {
  const unsigned ii = std::max(schedule[*loop.info].ii, 1U);
  Segment body(*this, {.name = loop.info->name,
                       .ops = loop.body,
                       .length = std::max(schedule[*loop.info].depth, ii),
                       .ii = ii,
                       .loop = &loop});
  netlist.location = loop.info->location;
  for (const Carried &carried : loop.carried) {
    const unsigned cycle = schedule.writeCycle(loop, carried);
    updateVariable(carried, enters, body.valueAt(*carried.next, cycle), body.leaves(cycle));
  }
  body.launch(runs | (body.leaves(ii - 1) & body.valueAt(*loop.repeat, ii - 1)));
  return body.ends() & ~body.valueAt(*loop.repeat, body.length() - 1);
}

/// The body ends in straight-line code, if only an empty cycle, in which the next values are there.
Bits Circuit::buildOuterLoop(const Loop &loop, Bits enters, Bits runs) {
  const Bits begins = netlist.wire(loop.info->name + "_begins", 1);
  const llvm::SaveAndRestore inside(isInLoop, true);
  const llvm::SaveAndRestore stale(freshChannels, {});
  const llvm::ArrayRef<Op *> body = loop.body;
  const size_t tailSize = llvm::find_if(llvm::reverse(body), isBarrier) - body.rbegin();
  Segment &tail = buildRun(body.take_back(tailSize), buildRegion(body.drop_back(tailSize), begins));
  const unsigned last = tail.length() - 1;

  netlist.beginSection("The end of loop " + loop.info->name);
  netlist.location = loop.info->location;
  for (const Carried &carried : loop.carried)
    updateVariable(carried, enters, tail.valueAt(*carried.next, last), tail.ends());
  const Bits repeats = tail.valueAt(*loop.repeat, last);
  netlist.drive(begins, runs | (tail.ends() & repeats));
  return tail.ends() & ~repeats;
}

Bits Circuit::buildDataflow(const Op &op, Bits go) {
  netlist.beginSection(describePlace("Dataflow region", op.location));
  netlist.location = op.location;
  const Bits enters = netlist.pulse("dataflow_enters", go);
  const Bits isWanted = steady(*op.predicate);
  std::map<const TaskInfo *, Bits> hasEnded;
  Bits allEnded = netlist.boolean(true);
  // A free-running task starts once and outlives the call. Where there is no call to end, a region
  // of such tasks alone stays as it is.
  const bool neverEnds = kernel.control == BlockProtocol::None &&
                         llvm::all_of(op.tasks, [](Task *task) { return isFreeRunning(*task); });
  for (const Task *task : op.tasks)
    allEnded = allEnded & (hasEnded[task->info] = netlist.state(task->info->name + "_has_ended"));
  allEnded.named("dataflow_ends");

  for (const Task *task : op.tasks) {
    const TaskInfo &info = *task->info;
    const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(&info));
    netlist.beginSection(describePlace("Task " + info.name, info.location));
    Bits starts = enters & isWanted;
    if (!info.after.empty()) {
      Bits mayStart = netlist.boolean(true);
      for (const TaskInfo *earlier : info.after)
        if (hasEnded.contains(earlier))
          mayStart = mayStart & hasEnded.at(earlier);
      if (!mayStart.isAllOnes())
        starts = mayStart & ~netlist.pulse(info.name + "_has_started", mayStart);
    }
    const bool outlivesCall = isFreeRunning(*task) && !neverEnds;
    Bits launches = starts;
    if (outlivesCall) {
      const Bits isRunning = netlist.state(info.name + "_is_running");
      netlist.update(isRunning, isRunning | starts);
      launches = starts & ~isRunning;
    }
    const Bits finishes = buildRegion(task->body, launches);
    const Bits ends = outlivesCall ? starts : finishes;
    for (const Channel *channel : usedChannels(task->body))
      if (channel->dropsLeftovers && (!isInLoop || freshChannels.contains(channel)) &&
          countReads(task->body, *channel) == countReads(kernel.body->top, *channel))
        channels.noteReaderEnd(*channel, hasEnded.at(&info));
    netlist.update(hasEnded.at(&info), ~allEnded & (hasEnded.at(&info) | ends));
  }
  return op.tasks.empty() ? enters : allEnded | (enters & ~isWanted);
}

/// The first call of a function holds its body, headed by a parameter for each operand of a call.
/// A call takes as long to enter and to leave as a region does.
Bits Circuit::buildCall(const Op &op, Bits go) {
  const Task &task = *op.tasks.front();
  const std::string &name = task.info->function;
  Function &function = functions.at(callees[task.info]);
  netlist.beginSection(describePlace("Call of " + name, op.location));
  netlist.location = op.location;
  const Bits enters = netlist.pulse(name + "_enters", go);
  const Bits isWanted = steady(*op.predicate);
  const Bits request = (enters & isWanted).named(name + "_is_called");
  function.requests.push_back(request);
  function.arguments.resize(op.operands.size());
  for (auto [choices, argument] : llvm::zip(function.arguments, op.operands))
    choices.push_back({request, steady(*argument)});
  const Bits isWaiting = function.callers > 1 ? netlist.state(name + "_is_awaited") : Bits();

  {
    const llvm::SaveAndRestore purpose(netlist.purpose, Purpose(callees[task.info]));
    netlist.beginSection("Function " + name);
    if (!function.starts) {
      function.starts = netlist.wire("call_starts", 1);
      const llvm::ArrayRef<Op *> body = task.body;
      for (const Op *parameter : body.take_front(op.operands.size()))
        function.parameters.push_back(
            steadyValues[parameter] =
                netlist.reg(parameter->name.empty() ? "argument" : std::string(parameter->name),
                            parameter->width(), parameter->lanes));
      const llvm::SaveAndRestore repeated(isInLoop, isInLoop || function.callers > 1);
      const llvm::SaveAndRestore fresh(freshChannels, {});
      for (const Channel *channel : usedChannels(task.body))
        if (channel->dropsLeftovers && channel->declaredIn == task.info->callee)
          freshChannels.insert(channel);
      function.ends = netlist.pulse(
          name + "_returns", buildRegion(body.drop_front(op.operands.size()), function.starts));
      for (const Channel *channel : freshChannels)
        channels.noteReaderEnd(*channel, function.ends);
    }
    if (function.requests.size() == function.callers) {
      netlist.beginSection("The callers of " + name);
      netlist.drive(function.starts, anyOf(netlist, function.requests));
      for (const auto [parameter, choices] : llvm::zip(function.parameters, function.arguments))
        netlist.update(parameter, lastOf(choices), function.starts);
    }
  }
  netlist.beginSection("The return from " + name);
  if (!isWaiting)
    return function.ends | (enters & ~isWanted);
  netlist.update(isWaiting, request | (isWaiting & ~function.ends));
  return (isWaiting & function.ends) | (enters & ~isWanted);
}

} // namespace weir::hardware
