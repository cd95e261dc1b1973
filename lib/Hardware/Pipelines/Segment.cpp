#include "Segment.h"

#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

constexpr unsigned forever = ~0U;

std::string baseNameOf(const Op &op) {
  if (!op.name.empty())
    return std::string(op.name);
  if (op.is(Opcode::Input))
    return op.port->name;
  if (op.channel != nullptr)
    return op.channel->name;
  return op.memory != nullptr ? op.memory->name : std::string(nameOf(op.opcode));
}

/// Whether wiring drops bits, so that its result is cheaper to delay than its operand.
bool narrows(const Op &op) {
  const Op &word = *op.operands.front();
  const bool canDrop = op.is(Opcode::Extract) || op.is(Opcode::Pick);
  return canDrop && op.width() * instances(op.lanes) < word.width() * instances(word.lanes);
}

} // namespace

Segment::Segment(Circuit &owner, Shape outline)
    : circuit(owner), netlist(owner.netlist), shape(std::move(outline)), stages(shape.length) {
  countObstacles();
  findPortConflicts();
  buildStages();
  defineVariables();
  for (const Op *op : shape.ops)
    define(*op);
  netlist.location = {};
  closeVariables();
  closeStages();
  circuit.units.buildComplete();
}

Bits Segment::laterAdvance(unsigned cycle) const {
  return shape.ii == 0 || cycle + 1 == length() ? netlist.boolean(true)
                                                : stages[cycle + 1].advances;
}

void Segment::buildStages() {
  netlist.location = {};
  for (auto [cycle, stage] : llvm::enumerate(stages))
    stage.valid = cycle == 0 && shape.callArrives
                      ? shape.callArrives
                      : netlist.state(fmt::format("{}_valid{}", shape.name, cycle));
  for (unsigned cycle = length(); cycle-- > 0;) {
    Stage &stage = stages[cycle];
    stage.advances = stage.takes + stage.otherObstacles == 0
                         ? laterAdvance(cycle)
                         : netlist.wire(fmt::format("{}_advances{}", shape.name, cycle), 1);
    stage.leaves =
        (stage.valid & stage.advances).named(fmt::format("{}_leaves{}", shape.name, cycle));
    stage.hasInputs = netlist.boolean(true);
  }
  for (const auto &[earlier, later] : portConflicts)
    stages[earlier].waits.push_back(stages[later].valid);
  if (shape.callMayLeave)
    stages.back().waits.push_back(~shape.callMayLeave);
}

void Segment::closeStages() {
  for (const auto &[cycle, stage] : llvm::enumerate(stages)) {
    if (stage.advances != laterAdvance(cycle))
      netlist.drive(stage.advances,
                    ~(stage.valid & anyOf(netlist, stage.waits)) & laterAdvance(cycle));
    if (stage.hasAllInputs)
      netlist.drive(stage.hasAllInputs, stage.hasInputs);
    if (cycle > 0)
      netlist.update(stage.valid, stages[cycle - 1].leaves, stage.advances);
  }
}

void Segment::launch(Bits when) {
  const Stage &first = stages.front();
  netlist.update(first.valid, when | (first.valid & ~first.advances));
}

void Segment::defineVariables() {
  if (shape.loop == nullptr)
    return;
  for (const Carried &carried : shape.loop->carried) {
    const Op &variable = *carried.variable;
    const Bits stored = circuit.steady(variable);
    const unsigned written = schedule.writeCycle(*shape.loop, carried);
    if (carried.next->lanes == variable.lanes)
      variableHolding[{carried.next, written}] = stored;
    if (!schedule.isBypassed(*shape.loop, carried)) {
      values[&variable] = {stored, written, stored->name};
      continue;
    }
    values[&variable] = {netlist.wire(stored->name + "_now", variable.width(), variable.lanes),
                         schedule[variable].cycle, stored->name};
    // No write may depend on a next value whose inputs have not arrived.
    Stage &source = stages[written];
    if (source.advances.isAllOnes())
      continue;
    if (!source.hasAllInputs)
      source.hasAllInputs = netlist.wire(fmt::format("{}_has_inputs{}", shape.name, written), 1);
    Bits &hasInputs = stages[schedule[variable].cycle].hasInputs;
    hasInputs = hasInputs & (~source.valid | source.hasAllInputs);
  }
}

void Segment::closeVariables() {
  if (shape.loop == nullptr)
    return;
  for (const Carried &carried : shape.loop->carried) {
    const Bits now = values.at(carried.variable).net;
    if (now->kind != Net::Kind::Wire)
      continue;
    const unsigned written = schedule.writeCycle(*shape.loop, carried);
    netlist.drive(now, select(occupies(written), valueAt(*carried.next, written),
                              circuit.steady(*carried.variable)));
  }
}

bool Segment::isInside(const Op &op) const {
  return values.contains(&op) || rewired.contains(&op) || (overlapsCalls() && op.is(Opcode::Input));
}

bool Segment::isSteady(const Op &op) const { return !isInside(op) || steadyOps.contains(&op); }

void Segment::define(const Op &op) {
  netlist.location = op.location;
  if (!op.isEffect()) {
    if (!op.is(Opcode::DotProduct) && schedule[op].unit == 0 &&
        llvm::all_of(op.operands, [&](const Op *operand) { return isSteady(*operand); }))
      steadyOps.insert(&op);
    if (isWiring(op) && op.core == 0 && (steadyOps.contains(&op) || !narrows(op))) {
      rewired.insert(&op);
      // Built in order, so that a long chain of wiring does not recurse deeply.
      valueAt(op, schedule[op].cycle).named(op.name);
      return;
    }
  }
  Value value = op.isEffect() ? perform(op) : compute(op);
  if (!value.net)
    return;
  value.net.named(op.name);
  const bool isRepeat = shape.loop != nullptr && shape.loop->repeat == &op;
  value.name = isRepeat ? shape.name + "_repeats" : baseNameOf(op);
  values[&op] = std::move(value);
}

Segment::Value Segment::cascade(const Op &op) {
  std::vector<Bits> enables;
  for (unsigned cycle = schedule[op].cycle; cycle < schedule.readyCycle(op); ++cycle)
    enables.push_back(captures(cycle));
  return {buildDotProduct(op, valuesAt(op.operands, schedule[op].cycle), concat(enables),
                          circuit.device),
          heldUntil(schedule.readyCycle(op) - 1)};
}

Segment::Value Segment::compute(const Op &op) {
  if (schedule[op].unit != 0)
    return useUnit(op, baseNameOf(op));
  if (op.is(Opcode::DotProduct))
    return cascade(op);
  Value value{.net = buildOperator(netlist, op, valuesAt(op.operands, schedule[op].cycle)),
              .lasts = schedule[op].cycle,
              .isSteady = steadyOps.contains(&op)};
  for (unsigned cycle = schedule[op].cycle; cycle < schedule.readyCycle(op); ++cycle) {
    value.net = netlist.delay(fmt::format("{}_s{}", baseNameOf(op), cycle + 1), value.net,
                              value.isSteady ? Bits() : captures(cycle));
    value.lasts = value.isSteady ? forever : heldUntil(cycle);
  }
  return value;
}

Bits Segment::captures(unsigned cycle) const {
  if (!shape.enables.empty())
    return shape.enables[cycle];
  // The simplest enable that is right: alone in the segment, a stalled stage may load again and
  // again; at II 1 every register is loaded at each step, which suits shift-register LUTs.
  const Stage &stage = stages[cycle];
  if (shape.ii == 0)
    return stage.valid;
  return shape.ii == 1 ? stage.advances : stage.leaves;
}

unsigned Segment::heldUntil(unsigned cycle) const {
  return shape.ii == 0 ? forever : cycle + shape.ii;
}

Bits Segment::carry(Value &value, unsigned cycle, const Op *op) {
  if (cycle <= value.lasts)
    return value.net;
  const bool needsOne = value.isSteady || shape.ii == 0;
  const size_t needed = needsOne ? 1 : llvm::divideCeil(cycle - value.lasts, shape.ii);
  while (value.delayed.size() < needed) {
    const unsigned from = value.lasts + value.delayed.size() * shape.ii;
    const Bits source = value.delayed.empty() ? value.net : value.delayed.back();
    Bits held = value.isSteady ? Bits() : variableHolding.lookup({op, from});
    if (!held || held.width() != source.width())
      held = netlist.delay(fmt::format("{}_s{}", value.name, from + 1), source,
                           value.isSteady ? Bits() : captures(from));
    value.delayed.push_back(held);
  }
  return value.delayed[needed - 1];
}

Bits Segment::valueAt(const Op &op, unsigned cycle) {
  if (!isInside(op))
    return circuit.steady(op);
  if (rewired.contains(&op)) {
    if (const Bits known = rewiredAt.lookup({&op, cycle}))
      return known;
    const Bits built = buildOperator(netlist, op, valuesAt(op.operands, cycle));
    return rewiredAt[{&op, cycle}] = built;
  }
  if (!values.contains(&op))
    values[&op] = {circuit.steady(op), shape.ii - 1, baseNameOf(op)};
  return widenProduct(op, carry(values.at(&op), cycle, &op));
}

llvm::SmallVector<Bits, 3> Segment::valuesAt(llvm::ArrayRef<Op *> ops, unsigned cycle) {
  llvm::SmallVector<Bits, 3> result;
  for (const Op *op : ops)
    result.push_back(valueAt(*op, cycle));
  return result;
}

} // namespace weir::hardware
