#include "Placement.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace weir::schedule {
namespace {

/// A move that would retime more operations than this stops a cycle short of its users.
constexpr size_t maxRetimed = 256;
constexpr double flipFlopsPerLut = 3;

bool carriesValue(const Edge &edge) {
  return edge.kind == Edge::Kind::Value || edge.kind == Edge::Kind::Next;
}

bool takesPart(const Op &op) {
  return op.is(Opcode::Extract) || op.is(Opcode::Pick) || op.is(Opcode::LShr);
}

double bitsOf(const Op &op) {
  return static_cast<double>(significanceOf(op).bits) * static_cast<double>(instances(op.lanes));
}

/// Moves whole components, last first, so that a counter follows the access that it addresses.
class Sinker {
public:
  explicit Sinker(Placement &target) : placement(target), problem(target.problem) {}

  void run();

private:
  using Component = std::vector<unsigned>;

  bool crosses(const Edge &edge) const {
    return problem.nodes[edge.from].component != problem.nodes[edge.to].component;
  }
  int64_t slackOf(const Component &component) const;
  bool joinsUser(unsigned node, unsigned delay) const;
  bool saves(const Component &component, unsigned delay) const;
  bool tryMove(const Component &component, unsigned delay);
  bool retime(const Component &component, llvm::MapVector<unsigned, Placement::Slot> &saved);
  void noteUses(unsigned node);

  Placement &placement;
  const Problem &problem;
  unsigned lastCycle = 0;
  std::vector<unsigned> lastUse;
};

int64_t Sinker::slackOf(const Component &component) const {
  // A call that waited for its word in a later stage would hold arguments that have gone stale.
  const bool waitsAtStart =
      problem.loop != nullptr && problem.loop->op != nullptr && problem.loop->info->repeatsCall;
  int64_t slack = lastCycle;
  for (const unsigned node : component) {
    const Op &op = *problem.nodes[node].op;
    const bool isFree =
        !op.isEffect() || op.is(Opcode::Load) || (op.is(Opcode::Read) && !waitsAtStart);
    if (!isFree || (component.size() > 1 && placement.ports.isLimited(op)))
      return 0;
    const unsigned deadline = node == problem.repeat ? placement.ii - 1 : lastCycle;
    slack = std::min(slack, int64_t{deadline} - placement.ready(node));
    for (const unsigned index : problem.nodes[node].out)
      if (const Edge &edge = problem.edges[index]; crosses(edge))
        slack = std::min(slack, placement.slots[edge.to].cycle - placement.earliest(edge));
  }
  return slack;
}

/// Whether bitwise logic would reach the cycle of the one adder that uses it, whose LUTs take it
/// in.
bool Sinker::joinsUser(unsigned node, unsigned delay) const {
  const Op &op = *problem.nodes[node].op;
  if (!llvm::is_contained({Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Select}, op.opcode))
    return false;
  // A choice that shares a LUT with what comes before it has none of its own to save.
  if (op.is(Opcode::Select) && placement.slots[node].arrival.inputCount > op.operands.size())
    return false;
  unsigned user = node;
  do {
    if (problem.nodes[user].out.size() != 1)
      return false;
    user = problem.edges[problem.nodes[user].out.front()].to;
  } while (llvm::is_contained({Opcode::Concat, Opcode::ZExt, Opcode::SExt},
                              problem.nodes[user].op->opcode));
  const Op &adder = *problem.nodes[user].op;
  return (adder.is(Opcode::Add) || adder.is(Opcode::Sub)) && !adder.operands[1]->isStatic &&
         placement.slots[user].cycle == placement.slots[node].cycle + delay;
}

bool Sinker::saves(const Component &component, unsigned delay) const {
  double saved = 0;
  llvm::SmallMapVector<unsigned, double, 4> spent;
  for (const unsigned node : component) {
    const Node &moved = problem.nodes[node];
    if (llvm::any_of(moved.out, [&](unsigned index) {
          return crosses(problem.edges[index]) && carriesValue(problem.edges[index]);
        }))
      saved += bitsOf(*moved.op) * delay;
    if (joinsUser(node, delay))
      saved += bitsOf(*moved.op) * flipFlopsPerLut;
    for (const unsigned index : moved.in) {
      const Edge &edge = problem.edges[index];
      const unsigned needed = placement.slots[node].cycle + delay;
      if (!crosses(edge) || !carriesValue(edge) || needed <= lastUse[edge.from])
        continue;
      double bits = bitsOf(*problem.nodes[edge.from].op);
      // The fields of one word go late together, each paying its share.
      if (takesPart(*moved.op))
        bits /= static_cast<double>(problem.nodes[edge.from].out.size());
      spent[edge.from] = std::max(spent[edge.from], bits * (needed - lastUse[edge.from]));
    }
  }
  for (const auto &[source, bits] : spent)
    saved -= bits;
  return saved >= 0;
}

/// Times the moved nodes, and the operations that now chain to them.
bool Sinker::retime(const Component &component, llvm::MapVector<unsigned, Placement::Slot> &saved) {
  std::set<unsigned> pending(component.begin(), component.end());
  while (!pending.empty()) {
    const unsigned node = pending.extract(pending.begin()).value();
    const Placement::Slot before = placement.slots[node];
    const bool isMoved = !saved.insert({node, before}).second;
    const Arrival &after = placement.slots[node].arrival;
    if (!problem.nodes[node].op->is(Opcode::Variable) && !placement.time(node))
      return false;
    if (!isMoved && after.time == before.arrival.time && after.lowTime == before.arrival.lowTime &&
        after.inputCount <= before.arrival.inputCount)
      continue;
    for (const unsigned index : problem.nodes[node].out) {
      const Edge &edge = problem.edges[index];
      const int64_t cycle = placement.slots[edge.to].cycle;
      if (edge.kind == Edge::Kind::Value && placement.ready(node) == cycle)
        pending.insert(edge.to);
      const bool isBypassed = edge.kind == Edge::Kind::Next && placement.earliest(edge) > cycle;
      if (isBypassed && after.time > before.arrival.time)
        return false;
    }
    if (saved.size() > component.size() + maxRetimed)
      return false;
  }
  return true;
}

bool Sinker::tryMove(const Component &component, unsigned delay) {
  llvm::MapVector<unsigned, Placement::Slot> saved;
  for (const unsigned node : component) {
    saved[node] = placement.slots[node];
    placement.slots[node].cycle += delay;
  }
  bool fits = retime(component, saved);
  if (const Op &op = *problem.nodes[component.front()].op; fits && placement.ports.isLimited(op)) {
    const Placement::Slot &old = saved[component.front()];
    Placement::Slot &slot = placement.slots[component.front()];
    placement.ports.release(op, old.cycle);
    // Another port than before might cost a second port, or a dearer kind of RAM.
    const std::optional<unsigned> port = placement.ports.reserve(op, slot.cycle);
    fits = port == old.port;
    if (!fits) {
      placement.ports.release(op, slot.cycle);
      placement.ports.reserve(op, old.cycle, old.port);
    }
  }
  if (!fits)
    for (const auto &[node, slot] : saved)
      placement.slots[node] = slot;
  return fits;
}

void Sinker::noteUses(unsigned node) {
  lastUse[node] = std::max(lastUse[node], placement.ready(node));
  for (const unsigned index : problem.nodes[node].in)
    if (const Edge &edge = problem.edges[index]; carriesValue(edge))
      lastUse[edge.from] = std::max(lastUse[edge.from], placement.slots[node].cycle);
}

void Sinker::run() {
  lastUse.resize(problem.nodes.size());
  for (unsigned node = 0; node < problem.nodes.size(); ++node) {
    lastCycle = std::max(lastCycle, placement.ready(node));
    noteUses(node);
  }
  for (const Component &component : llvm::reverse(problem.components)) {
    const int64_t slack = slackOf(component);
    for (int64_t delay = slack; delay > 0 && delay + 1 >= slack; --delay)
      if (saves(component, delay) && tryMove(component, delay)) {
        for (const unsigned node : component)
          noteUses(node);
        break;
      }
  }
}

} // namespace

void sinkLate(Placement &placement) { Sinker(placement).run(); }

} // namespace weir::schedule
