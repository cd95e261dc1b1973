#include "Segment.h"

#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Constraints.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

bool sharePort(const Schedule &schedule, const Op &a, const Op &b) {
  if (!a.isAccess())
    return schedule[a].unit == schedule[b].unit;
  return b.isAccess() && a.memory == b.memory && schedule[a].port == schedule[b].port &&
         mayShareBank(a, b);
}

/// The lanes of a burst's access that happen are its first ones.
Bits inFirstLane(Bits predicate) { return pick(predicate, pointOf(predicate->lanes, 0)); }

} // namespace

void Segment::countObstacles() {
  for (const Op *op : shape.ops) {
    const bool isOnBus = circuit.masters.moverOf(*op) != nullptr;
    if (op->is(Opcode::Read) || (isOnBus && op->is(Opcode::Load)))
      ++stages[schedule.readyCycle(*op)].takes;
    if (op->is(Opcode::Write) || (isOnBus && op->is(Opcode::Store)))
      ++stages[schedule[*op].cycle].otherObstacles;
    if (circuit.masters.storesAheadOf(*op))
      ++stages[schedule[*op].cycle].takes;
    if ((isOnBus && !op->inBurst) || neededBit(*op) != nullptr)
      ++stages[schedule[*op].cycle].otherObstacles;
    if (schedule[*op].unit != 0)
      cyclesOfUnit[schedule[*op].unit].insert(schedule[*op].cycle);
  }
  if (shape.callMayLeave)
    ++stages.back().otherObstacles;
}

/// After a stall, iterations may no longer be a multiple of `ii` apart. The younger then waits
/// wherever two would meet at a port or a unit.
void Segment::findPortConflicts() {
  const auto canWait = [](const Stage &stage) { return stage.takes + stage.otherObstacles != 0; };
  if (shape.ii <= 1 || (!shape.callArrives && llvm::none_of(stages, canWait)))
    return;
  std::vector<const Op *> limited;
  for (const Op *op : shape.ops)
    if (schedule[*op].unit != 0 ||
        (op->isAccess() && circuit.masters.moverOf(*op) == nullptr && !op->memory->isRegisters() &&
         !circuit.memories.isRom(*op->memory)))
      limited.push_back(op);
  for (const Op *earlier : limited) {
    for (const Op *later : limited) {
      if (schedule[*later].cycle <= schedule[*earlier].cycle + shape.ii ||
          !sharePort(schedule, *earlier, *later))
        continue;
      if (shape.callArrives || (schedule[*later].cycle - schedule[*earlier].cycle) % shape.ii != 0)
        if (portConflicts.emplace(schedule[*earlier].cycle, schedule[*later].cycle).second)
          ++stages[schedule[*earlier].cycle].otherObstacles;
    }
  }
}

Segment::Value Segment::perform(const Op &op) {
  if (const Bits areUnanswered = circuit.masters.storesAheadOf(op)) {
    Stage &stage = stages[schedule[op].cycle];
    stage.waits.push_back(areUnanswered & valueAt(*op.predicate, schedule[op].cycle));
    stage.hasInputs = stage.hasInputs & ~stage.waits.back();
    --stage.takes;
  }
  if (op.memory != nullptr && circuit.isShared(*op.memory) && !circuit.memories.isRom(*op.memory))
    stages[schedule[op].cycle].usesSharedMemory = true;
  if (Mover *mover = circuit.masters.moverOf(op))
    return {useBus(op, *mover), schedule.readyCycle(op)};
  switch (op.opcode) {
  case Opcode::Load:
    return load(op);
  case Opcode::Store:
    access(op);
    return {};
  case Opcode::Read:
    return {take(circuit.channels.inlet(*op.channel), op, schedule[op].cycle), schedule[op].cycle};
  case Opcode::Write:
    // A word that hands memory to another task must not overtake the accesses before it.
    give(circuit.channels.outlet(*op.channel), op, valueAt(*op.storedValue(), schedule[op].cycle),
         op.channel->port == nullptr && stages[schedule[op].cycle].usesSharedMemory);
    return {};
  case Opcode::CanRead:
    return {poll(op, circuit.channels.inlet(*op.channel).stream.valid), schedule[op].cycle};
  case Opcode::CanWrite:
    return {poll(op, circuit.channels.hasRoom(*op.channel)), schedule[op].cycle};
  default:
    break;
  }
  const llvm::SmallVector<Bits, 3> operands = valuesAt(op.operands, schedule[op].cycle);
  const Bits happens =
      leaves(schedule[op].cycle) & valueAt(*op.predicate, schedule[op].cycle) & ~netlist.inReset();
  if (op.is(Opcode::Assert))
    netlist.messages.push_back({&op, schedule[op].cycle, happens & ~operands.front()});
  else
    netlist.messages.push_back(
        {&op, schedule[op].cycle, happens, {operands.begin(), operands.end()}});
  return {};
}

Segment::Value Segment::load(const Op &op) {
  Memories &memories = circuit.memories;
  const Memory &memory = *op.memory;
  if (memories.isRom(memory)) {
    const Bits enable = schedule[op].latency == 0 ? Bits() : captures(schedule[op].cycle);
    return {buildRomLoad(netlist, circuit.device, memory,
                         valuesAt(op.subscripts(), schedule[op].cycle), enable),
            enable ? heldUntil(schedule[op].cycle) : schedule[op].cycle};
  }
  Bits words = memories.wordsFor(op);
  if (memory.isRegisters()) {
    if (overlapsCalls() && memory.port != nullptr && !memory.port->isWritten) {
      const Value argument{words, shape.ii - 1, memory.name};
      words = carry(carriedArguments.try_emplace(&memory, argument).first->second,
                    schedule[op].cycle, nullptr);
    }
    return {memories.pickBank(op, words, valuesAt(op.subscripts(), schedule[op].cycle)),
            schedule[op].cycle};
  }
  access(op);
  if (schedule[op].latency > 1 && memory.port != nullptr &&
      memory.port->protocol == Protocol::Memory)
    return {awaitWord(op, words), schedule.readyCycle(op)};
  // Any further latency is the registers that carry the word on, which synthesis moves into the
  // RAM.
  const Bits word = memories.pickBank(op, words, valuesAt(op.subscripts(), schedule[op].cycle + 1));
  return {holdWhileStalled(op, word), schedule[op].cycle + 1};
}

/// A slow RAM outside the design answers on time even if the pipeline stalls, so words queue here.
Bits Segment::awaitWord(const Op &load, Bits words) {
  const std::string &name = load.memory->name;
  const unsigned ready = schedule.readyCycle(load);
  if (flowsDuring(load))
    return circuit.memories.pickBank(load, words, valuesAt(load.subscripts(), ready));
  Bits arrives = leaves(schedule[load].cycle);
  llvm::SmallVector<Bits, 3> subscripts = valuesAt(load.subscripts(), schedule[load].cycle);
  for (unsigned cycle = 0; cycle < schedule[load].latency; ++cycle) {
    arrives = netlist.pulse(name + "_is_due", arrives);
    for (Bits &subscript : subscripts)
      subscript = netlist.delay(name + "_due_index", subscript);
  }
  return queue(load, name, circuit.memories.pickBank(load, words, subscripts), arrives, false);
}

/// A RAM keeps its output until the port is used again, which later stages may do as they drain.
Bits Segment::holdWhileStalled(const Op &load, Bits word) {
  const unsigned ready = schedule[load].cycle + 1;
  const auto overwrites = [&](const Op *other) {
    return sharePort(schedule, load, *other) && schedule[*other].cycle > ready &&
           (other->is(Opcode::Load) || load.memory->port != nullptr);
  };
  if (shape.ii == 0 || stages[ready].advances.isAllOnes() || llvm::none_of(shape.ops, overwrites))
    return word;
  const Bits isFresh = netlist.delay(load.memory->name + "_is_fresh", leaves(schedule[load].cycle));
  return select(isFresh, word, netlist.delay(load.memory->name + "_held", word, isFresh));
}

void Segment::access(const Op &op) {
  // The scalar results of overlapping calls come out together with `ap_done`.
  const bool isResult = shape.callArrives && op.memory->port != nullptr && op.memory->isRegisters();
  const unsigned cycle = isResult ? length() - 1 : schedule[op].cycle;
  const Bits isWanted = valueAt(*op.predicate, cycle);
  circuit.memories.add({&op, cycle, occupies(cycle) & isWanted, leaves(cycle) & isWanted,
                        valuesAt(op.subscripts(), cycle),
                        op.is(Opcode::Store) ? valueAt(*op.storedValue(), cycle) : Bits()});
}

Bits Segment::useBus(const Op &op, Mover &mover) {
  if (op.is(Opcode::Burst)) {
    const llvm::SmallVector<Bits, 3> operands = valuesAt(op.operands, schedule[op].cycle);
    give(*mover.requests, op,
         mover.request(operands[0], operands[1],
                       op.operands.size() > 2 ? op.operands[2]->value.getZExtValue() : 1));
    return {};
  }
  if (!op.inBurst)
    give(*mover.requests, op, mover.request(op, valuesAt(op.subscripts(), schedule[op].cycle)));
  if (op.is(Opcode::Load))
    return unpack(
        op.lanes,
        take(mover.incoming, op, schedule.readyCycle(op)).resize(op.width() * instances(op.lanes)));
  const Bits words = packAll(op.lanes, valueAt(*op.storedValue(), schedule[op].cycle));
  give(*mover.outgoing, op, words.resize(mover.outgoing->stream.data.width()));
  return {};
}

/// The word stays in the stream until the stage moves on, so it needs no register meanwhile.
Bits Segment::take(Inlet &inlet, const Op &op, unsigned cycle) {
  Stage &stage = stages[cycle];
  const Bits isWanted = inFirstLane(valueAt(*op.predicate, cycle));
  const Bits lacksWord = isWanted & ~inlet.stream.valid;
  inlet.takes.push_back(stage.leaves & isWanted);
  inlet.waits.push_back(stage.valid & stage.hasInputs & lacksWord);
  stage.waits.push_back(lacksWord);
  stage.hasInputs = stage.hasInputs & ~lacksWord;
  --stage.takes;
  return inlet.stream.data;
}

/// The word is offered as soon as the reads before it have theirs, whatever else the stage waits
/// for, and a flag remembers that it has gone.
void Segment::give(Outlet &outlet, const Op &op, Bits word, bool onlyOnLeaving) {
  Stage &stage = stages[schedule[op].cycle];
  const Bits isWanted = inFirstLane(valueAt(*op.predicate, schedule[op].cycle));
  const Bits ready = outlet.stream.ready;
  const bool isSoleObstacle =
      stage.takes == 0 && stage.otherObstacles == 1 && laterAdvance(schedule[op].cycle).isAllOnes();
  const Bits isSent = isSoleObstacle || onlyOnLeaving ? netlist.boolean(false)
                                                      : netlist.state(outlet.name + "_is_sent");
  const Bits offers = stage.valid & stage.hasInputs & isWanted & ~isSent;
  if (!isSent.isZero())
    netlist.update(isSent, ~stage.advances & (isSent | (offers & ready)));
  outlet.offers.push_back(onlyOnLeaving ? stage.leaves & isWanted : offers);
  outlet.words.push_back({stage.valid & isWanted & ~isSent, word});
  outlet.waits.push_back(offers & ~ready);
  stage.waits.push_back(isWanted & ~isSent & ~ready);
}

/// The answer must not change while the stage stalls: a word may have been offered because of it.
Bits Segment::poll(const Op &op, Bits answer) {
  const Stage &stage = stages[schedule[op].cycle];
  if (stage.advances.isAllOnes())
    return answer;
  const Bits isAnswered = netlist.pulse(op.channel->name + "_is_polled",
                                        stage.valid & stage.hasInputs & ~stage.advances);
  return select(isAnswered, netlist.delay(op.channel->name + "_answer", answer, ~isAnswered),
                answer);
}

} // namespace weir::hardware
