#include "Placement.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::schedule {

int64_t Placement::earliest(const Edge &edge) const {
  constexpr uint64_t farEnough = 1U << 24;
  return int64_t{slots[edge.from].cycle} + edge.latency -
         static_cast<int64_t>(std::min(edge.distance, farEnough) * ii);
}

Schedule::Slot Placement::slotOf(unsigned node) const {
  const Op &op = *problem.nodes[node].op;
  return {slots[node].cycle, problem.nodes[node].latency, op.isAccess() ? slots[node].port : 0,
          problem.delays.unitOf(op)};
}

bool Placement::time(unsigned node) {
  const Op &op = *problem.nodes[node].op;
  Slot &slot = slots[node];
  llvm::SmallVector<Arrival, 4> operands;
  bool isChained = false;
  // A recurrence must not grow longer by starting later.
  const bool countsWaits = ii == 1 && problem.components[problem.nodes[node].component].size() == 1;
  for (const unsigned source : problem.nodes[node].sources) {
    const Op &used =
        operands.size() < op.operands.size() ? *op.operands[operands.size()] : *op.predicate;
    const unsigned wait = source == none ? 1 : slot.cycle - ready(source);
    operands.push_back(wait == 0 ? slots[source].arrival
                                 : problem.delays.delayed(used, countsWaits ? wait : 1));
    const bool isEntering = used.is(Opcode::Input) && slot.cycle == 0;
    if (isEntering)
      operands.back().time = operands.back().lowTime = problem.delays.inputDelay;
    isChained |= (wait == 0 || isEntering) && operands.back().time != 0;
  }
  slot.arrival = problem.delays.arrivalOf(op, operands);
  slot.finish = problem.delays.finishOf(op, operands, slot.arrival);
  if (countsWaits && !problem.mayFeedExit(node) && problem.delays.hasLateAddress(op, operands))
    return false;
  return slot.finish <= problem.delays.budget() || !isChained;
}

namespace {

/// Which variables of a recurrence may read their next value as it is computed.
enum class Bypass { None, Chains, All };

/// Bellman-Ford over one strongly connected component at a time. A pass places the nodes in order;
/// each edge that leads backward and is broken then raises its target for the next pass.
class EarlyPlacer {
public:
  explicit EarlyPlacer(Placement &target)
      : placement(target), problem(target.problem), states(problem.nodes.size()) {}

  std::optional<Obstacle> run();

private:
  using Component = std::vector<unsigned>;

  struct State {
    unsigned lowest = 0;
    unsigned raisedBy = none;
    /// The edge that sets its cycle.
    unsigned cause = none;
    /// How often it was raised on account of itself.
    unsigned strikes = 0;
    unsigned visit = 0;
    bool holdsPort = false;
    Arrival bypass;
  };

  std::optional<Obstacle> settle(const Component &component, Bypass mode);
  bool place(unsigned node);
  bool isBackward(const Edge &edge) const;
  bool raiseTargets(const Component &component, Bypass mode, std::vector<unsigned> &raised);
  std::optional<Obstacle> findRecurrence(llvm::ArrayRef<unsigned> raised, unsigned patience);
  std::vector<unsigned> causesOf(unsigned node);
  void releasePorts(const Component &component);
  unsigned horizonOf(const Component &component) const;

  Placement &placement;
  const Problem &problem;
  std::vector<State> states;
  unsigned visits = 0;
};

bool EarlyPlacer::isBackward(const Edge &edge) const {
  return problem.nodes[edge.from].component == problem.nodes[edge.to].component &&
         (edge.from >= edge.to || edge.kind == Edge::Kind::Next);
}

/// False if the node is an access for which no cycle has a port.
bool EarlyPlacer::place(unsigned node) {
  const Op &op = *problem.nodes[node].op;
  Placement::Slot &slot = placement.slots[node];
  State &state = states[node];
  std::pair<int64_t, unsigned> start{state.lowest, 0};
  state.cause = state.raisedBy;
  for (const unsigned index : problem.nodes[node].in) {
    const Edge &edge = problem.edges[index];
    if (isBackward(edge))
      continue;
    const bool chains = edge.kind == Edge::Kind::Value;
    const std::pair bound{placement.earliest(edge),
                          chains ? placement.slots[edge.from].arrival.time + 1 : 0};
    if (bound > start) {
      start = bound;
      state.cause = index;
    }
  }
  slot.cycle = start.first;
  if (op.is(Opcode::Variable)) {
    slot.arrival = state.bypass.isConstant() ? Arrival::registered(op) : state.bypass;
    return true;
  }
  if (!placement.time(node)) {
    ++slot.cycle;
    placement.time(node);
  }
  if (!placement.ports.isLimited(op))
    return true;
  for (unsigned tries = 0; placement.ii == 0 || tries < placement.ii; ++tries, ++slot.cycle)
    if (const auto port = placement.ports.reserve(op, slot.cycle)) {
      slot.port = *port;
      state.holdsPort = true;
      placement.time(node);
      return true;
    }
  return false;
}

/// Whether another pass is needed.
bool EarlyPlacer::raiseTargets(const Component &component, Bypass mode,
                               std::vector<unsigned> &raised) {
  bool isRetimed = false;
  for (const unsigned node : component)
    for (const unsigned index : problem.nodes[node].in) {
      const Edge &edge = problem.edges[index];
      const int64_t cycle = placement.slots[node].cycle;
      int64_t wanted = placement.earliest(edge);
      if (!isBackward(edge) || wanted <= cycle)
        continue;
      State &state = states[node];
      const bool isChain = problem.nodes[edge.from].op->is(Opcode::Variable);
      if (edge.kind == Edge::Kind::Next &&
          (mode == Bypass::All || (mode == Bypass::Chains && isChain))) {
        const Arrival arrival =
            problem.delays.bypassed(*problem.nodes[node].op, placement.slots[edge.from].arrival);
        if (wanted > cycle + 1) {
          --wanted;
        } else if (arrival.time <= problem.delays.budget()) {
          if (std::tie(arrival.time, arrival.inputCount) >
              std::tie(state.bypass.time, state.bypass.inputCount)) {
            state.bypass = arrival;
            isRetimed = true;
          }
          continue;
        }
      }
      if (wanted > state.lowest) {
        state.lowest = wanted;
        state.raisedBy = state.cause = index;
        state.bypass = {};
        raised.push_back(node);
      }
    }
  return isRetimed || !raised.empty();
}

/// Follows causes back from `node` until they end or repeat.
std::vector<unsigned> EarlyPlacer::causesOf(unsigned node) {
  std::vector<unsigned> path;
  ++visits;
  while (states[node].visit != visits && states[node].cause != none) {
    states[node].visit = visits;
    path.push_back(states[node].cause);
    node = problem.edges[path.back()].from;
  }
  return path;
}

/// A node that keeps being raised on account of itself lies on a cycle that is too long. The
/// first few times may be due to a late operand or a busy port, which a later cycle avoids.
std::optional<Obstacle> EarlyPlacer::findRecurrence(llvm::ArrayRef<unsigned> raised,
                                                    unsigned patience) {
  const unsigned firstVisit = visits + 1;
  for (unsigned node : raised) {
    const unsigned component = problem.nodes[node].component;
    const unsigned walk = ++visits;
    while (states[node].visit < firstVisit && states[node].cause != none &&
           problem.nodes[node].component == component) {
      states[node].visit = walk;
      node = problem.edges[states[node].cause].from;
    }
    if (states[node].visit != walk)
      continue;
    std::vector<unsigned> cycle = causesOf(node);
    unsigned strikes = none;
    for (const unsigned edge : cycle)
      strikes = std::min(strikes, ++states[problem.edges[edge].to].strikes);
    if (strikes > patience)
      return Obstacle{.path = std::move(cycle)};
  }
  return std::nullopt;
}

void EarlyPlacer::releasePorts(const Component &component) {
  for (const unsigned node : component)
    if (std::exchange(states[node].holdsPort, false))
      placement.ports.release(*problem.nodes[node].op, placement.slots[node].cycle);
}

/// The cycle by which everything from outside the component is there.
unsigned EarlyPlacer::horizonOf(const Component &component) const {
  int64_t horizon = 0;
  for (const unsigned node : component)
    for (const unsigned index : problem.nodes[node].in)
      if (const Edge &edge = problem.edges[index];
          problem.nodes[edge.from].component != problem.nodes[node].component)
        horizon = std::max(horizon, placement.earliest(edge));
  return horizon;
}

std::optional<Obstacle> EarlyPlacer::settle(const Component &component, Bypass mode) {
  // A bypass costs a mux, so none is spent on starting before the operands are there.
  const bool startsLate = mode != Bypass::None && !llvm::is_contained(component, problem.repeat);
  const unsigned start = startsLate ? horizonOf(component) : 0;
  unsigned patience = 3;
  size_t variables = 0;
  for (const unsigned node : component) {
    const Op &op = *problem.nodes[node].op;
    states[node] = {.lowest = op.is(Opcode::Variable) ? start : 0};
    variables += op.is(Opcode::Variable) ? 1 : 0;
    if (placement.ports.isLimited(op))
      patience = 3 + std::min(placement.ii, 8U);
  }
  if (mode != Bypass::None)
    patience += 4 * std::min<size_t>(variables, 16);

  std::vector<unsigned> raised;
  for (size_t pass = 0;; ++pass) {
    for (const unsigned node : component)
      if (!place(node))
        return Obstacle{.kind = Obstacle::Kind::Port, .node = node};
    raised.clear();
    if (!raiseTargets(component, mode, raised))
      return std::nullopt;
    if (auto recurrence = findRecurrence(raised, patience))
      return recurrence;
    if (!raised.empty() && pass > patience * (component.size() + 8))
      return Obstacle{.path = causesOf(raised.front())};
    releasePorts(component);
  }
}

std::optional<Obstacle> EarlyPlacer::run() {
  for (const Component &component : problem.components) {
    std::optional<Obstacle> obstacle = settle(component, Bypass::None);
    for (const Bypass mode : {Bypass::Chains, Bypass::All}) {
      if (!obstacle || obstacle->kind != Obstacle::Kind::Recurrence ||
          !problem.nodes[component.front()].op->is(Opcode::Variable))
        break;
      releasePorts(component);
      if (!settle(component, mode))
        obstacle.reset();
    }
    if (obstacle)
      return obstacle;
  }
  if (problem.repeat != none && placement.ready(problem.repeat) >= placement.ii)
    return Obstacle{Obstacle::Kind::Exit, problem.repeat, causesOf(problem.repeat)};
  return std::nullopt;
}

} // namespace

std::optional<Obstacle> placeEarly(Placement &placement) { return EarlyPlacer(placement).run(); }

std::optional<Obstacle> placeAt(const Problem &problem, unsigned ii,
                                std::optional<Placement> &best) {
  std::optional<Obstacle> obstacle;
  for (const bool twoWriters : {false, true}) {
    Placement placement(problem, ii, twoWriters);
    obstacle = placeEarly(placement);
    if (!obstacle)
      best.emplace(std::move(placement));
    if (!obstacle || obstacle->kind != Obstacle::Kind::Port || !problem.delays.hasTwoWriters)
      break;
  }
  return obstacle;
}

} // namespace weir::schedule
