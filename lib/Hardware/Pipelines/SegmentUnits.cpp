#include "Segment.h"

#include "weir/Graph/Constraints.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {

bool Segment::flowsDuring(const Op &op) const {
  return llvm::all_of(llvm::ArrayRef(stages).slice(schedule[op].cycle + 1, schedule[op].latency),
                      [](const Stage &stage) { return stage.advances.isAllOnes(); });
}

Bits Segment::queue(const Op &op, const std::string &name, Bits word, Bits arrives, bool isEarly) {
  const unsigned latency = schedule[op].latency;
  const size_t waiting = shape.ii == 0 ? 1 : llvm::divideCeil(latency, shape.ii);
  std::vector<Bits> newestFirst = {word};
  while (newestFirst.size() <= waiting)
    newestFirst.push_back(netlist.delay(name + "_queued", newestFirst.back(), arrives));
  if (isEarly && waiting == 1)
    return newestFirst.back();
  if (isEarly)
    newestFirst.front() = newestFirst[1];
  const Bits count = netlist.state(name + "_queue_level", indexBits(newestFirst.size()));
  netlist.update(count, count + arrives.resize(count.width()) -
                            leaves(schedule.readyCycle(op)).resize(count.width()));
  return choose(newestFirst, count);
}

/// The unit is the operation's own from its start until its iteration has taken the result.
Bits Segment::awaitUnit(const Op &op, const std::string &name) {
  const auto isNeededAt = [&](unsigned cycle) { return valueAt(*neededBit(op), cycle); };
  const unsigned cycle = schedule[op].cycle;
  const unsigned ready = schedule.readyCycle(op);
  const Bits starts = leaves(cycle) & isNeededAt(cycle);
  const Bits isTaken = netlist.state(name + "_is_under_way");
  netlist.update(isTaken, starts | (isTaken & ~(leaves(ready) & isNeededAt(ready))));
  stages[cycle].waits.push_back(isTaken & isNeededAt(cycle));
  return starts;
}

/// A unit stalls with the pipeline where that holds up no other iteration. Otherwise it runs on,
/// so that later stages can drain, and results queue for the iterations that are held up.
Segment::Value Segment::useUnit(const Op &op, const std::string &name) {
  const unsigned cycle = schedule[op].cycle;
  const unsigned ready = schedule.readyCycle(op);
  const bool isProduct = op.is(Opcode::Mul) && op.core == 0;
  Units::Client client{.op = &op,
                       .operands = valuesAt(dataOperands(op), cycle),
                       .isSelected = occupies(cycle),
                       .starts = neededBit(op) != nullptr ? awaitUnit(op, name) : leaves(cycle),
                       .result = netlist.wire(name + "_result",
                                              isProduct ? productWidth(op) : op.width(), op.lanes)};
  for (auto conflict = portConflicts.lower_bound({cycle, 0});
       conflict != portConflicts.end() && conflict->first == cycle; ++conflict)
    client.isSelected = client.isSelected & ~occupies(conflict->second);

  Value value{client.result, ready};
  const bool isIterative = op.core != 0 && circuit.kernel.cores[op.core - 1].interval > 1;
  const auto later = llvm::ArrayRef(stages).slice(cycle + 1, schedule[op].latency);
  if (isIterative || flowsDuring(op)) {
    // The result is there when the iteration is.
  } else if (cyclesOfUnit.at(schedule[op].unit).size() == 1) {
    for (const Stage &stage : later)
      client.enables.push_back(stage.advances);
  } else if (shape.ii == 0 || shape.ii >= length()) {
    Bits moves = netlist.boolean(true);
    for (const Stage &stage : later)
      moves = moves & stage.advances;
    client.enables.assign(later.size(), moves);
  } else {
    client.isEarly = !op.is(Opcode::DotProduct);
    Bits arrives = leaves(cycle);
    for (size_t passed = client.isEarly ? 1 : 0; passed < later.size(); ++passed)
      arrives = netlist.pulse(name + "_is_due", arrives);
    value.net = queue(op, name, client.result, arrives, client.isEarly);
    if (client.isEarly)
      value.lasts = std::max(ready, heldUntil(cycle));
  }
  circuit.units.add(std::move(client));
  return value;
}

} // namespace weir::hardware
