// Explores every path of a network's symbolic execution, depth first.
//
// When a path has gone through the same steps twice, its state is widened to all those that more
// such periods reach: `x = 2` becomes `x = 2 + t`, for as many periods `t` as keep each comparison
// as it was. A path that comes back into a widened state ends there. The others leave the loop, and
// may in turn repeat as rows and as frames. A widened state always contains the one that it
// replaces, so a poor guess at a period costs effort or depth, and never soundness.

#include "Machine.h"

#include <llvm/ADT/STLExtras.h>

#include <unordered_map>

namespace weir {
namespace {

using namespace rates;

/// The budget, in steps. A branch on data can double the number of paths, so it costs more.
constexpr int64_t maxEffort = 100'000;
constexpr int64_t effortPerGuess = 16;
constexpr int64_t symbolsPerEffort = 4;
constexpr size_t longestPath = 20'000;
/// How many earlier steps like the present one are tried as the start of a period.
constexpr unsigned mostPeriodsTried = 16;
/// A loop is run, not widened, if it must end within this many periods. The second is for one
/// whose widening would lose a relation, such as that of `y * width` to `y`.
constexpr int fewPeriods = 2;
constexpr int fewInexactPeriods = 16;

/// What a widening added to a state.
struct Widening {
  /// Each symbol, with a slot that moves with it.
  std::vector<std::pair<Symbol, unsigned>> symbols;
  /// Forms that are not negative.
  std::vector<Affine> bounds;
};

/// A step of the present path, and the state after it.
struct Node {
  State state;
  std::shared_ptr<Knowledge> knowledge;
  std::vector<Affine> facts;
  size_t place = 0;
  size_t signature = 0;
  /// The last earlier node with that signature, or 0.
  size_t previous = 0;
  std::optional<Widening> widening;
  /// The ways on from here that are still to be taken.
  std::vector<Path::Choices> alternatives;
};

/// How slots and facts move in a period. Those that move by constants share the stride 1, and each
/// stride that is not constant has an entry and a symbol of its own.
struct Motion {
  Affine stride;
  std::vector<std::pair<unsigned, Wide>> slots;
  std::vector<std::pair<Affine, Wide>> facts;
};

class Prover {
public:
  explicit Prover(const Network &sliced) : network(sliced) {
    for (const Channel *channel : network.links)
      depths.push_back(channel->depth);
  }

  std::vector<uint64_t> run();

private:
  void step(Path::Choices choices);
  void push(Node node);
  void pop();
  Affine differenceIn(unsigned slot, const Affine &a, const Affine &b,
                      const Constraints &constraints) const;
  bool isWithin(const Node &node, const Node &widened) const;
  bool wasVisited(const Node &node);
  bool repeats(const Node &node, size_t period) const;
  bool findSlotMotions(const Node &node, size_t period, std::vector<Motion> &motions) const;
  bool findFactMotions(const Node &node, size_t period, std::vector<Motion> &motions) const;
  void widen(Node &node, llvm::ArrayRef<Motion> motions) const;
  void widenIfPeriodic(Node &node);

  const Network &network;
  std::vector<uint64_t> depths;
  int64_t effort = maxEffort;
  std::vector<Node> nodes;
  std::vector<size_t> widenedNodes;
  std::unordered_map<size_t, size_t> lastWithSignature;
  /// Where paths can merge: after a guess, and between calls.
  std::unordered_multimap<size_t, std::pair<State, std::shared_ptr<Knowledge>>> visited;
};

Affine Prover::differenceIn(unsigned slot, const Affine &a, const Affine &b,
                            const Constraints &constraints) const {
  const Affine difference = constraints.resolve(a - b);
  const unsigned width = network.slots[slot].width;
  return width == 0 ? difference : difference.modulo(Wide{1} << width);
}

/// Whether other values of the widening's symbols, within its bounds, give the state of `node`.
bool Prover::isWithin(const Node &node, const Node &widened) const {
  if (node.place != widened.place || !node.state.isAtSamePlace(widened.state))
    return false;
  const Constraints &constraints = node.knowledge->constraints;
  const std::vector<Value> &now = node.state.slots;
  const std::vector<Value> &then = widened.state.slots;
  llvm::SmallVector<std::pair<Symbol, Affine>, 2> shifts;
  for (const auto [symbol, slot] : widened.widening->symbols) {
    const Value shift = now[slot] ? differenceIn(slot, *now[slot], *then[slot], constraints)
                                        .dividedBy(then[slot]->coefficientOf(symbol))
                                  : std::nullopt;
    if (!shift)
      return false;
    shifts.emplace_back(symbol, *shift);
  }
  const auto shifted = [&](const Affine &form) {
    Affine result = form;
    for (const auto &[symbol, shift] : shifts)
      result = addScaled(result, shift, form.coefficientOf(symbol));
    return result;
  };
  for (unsigned slot = 0; slot < now.size(); ++slot)
    if (then[slot] && (!now[slot] || differenceIn(slot, *now[slot], shifted(*then[slot]),
                                                  constraints) != Affine()))
      return false;
  return llvm::all_of(widened.widening->bounds,
                      [&](const Affine &bound) { return constraints.implies(shifted(bound)); });
}

bool Prover::wasVisited(const Node &node) {
  bool hasSymbols = false;
  llvm::hash_code key = node.place;
  for (const Value &value : node.state.slots)
    if (value) {
      hasSymbols |= !value->isConstant();
      key = llvm::hash_combine(key, static_cast<uint64_t>(value->constant));
    }
  const std::shared_ptr<Knowledge> knowledge = hasSymbols ? node.knowledge : nullptr;
  key = llvm::hash_combine(key, knowledge.get());
  for (const auto &[hash, seen] : llvm::make_range(visited.equal_range(key)))
    if (seen.second == knowledge && seen.first.isAtSamePlace(node.state) &&
        seen.first.slots == node.state.slots)
      return true;
  visited.emplace(key, std::pair(node.state, knowledge));
  return false;
}

/// Whether the steps up to `node`, which has yet to be pushed, end with one period twice.
bool Prover::repeats(const Node &node, size_t period) const {
  const size_t end = nodes.size();
  if (nodes[end - (2 * period)].place != node.place)
    return false;
  for (size_t back = 1; back < period; ++back)
    if (nodes[end - back].signature != nodes[end - back - period].signature)
      return false;
  return true;
}

bool Prover::findSlotMotions(const Node &node, size_t period, std::vector<Motion> &motions) const {
  const Constraints &constraints = node.knowledge->constraints;
  for (unsigned slot = 0; slot < network.slots.size(); ++slot) {
    const Value &first = nodes[nodes.size() - (2 * period)].state.slots[slot];
    const Value &second = nodes[nodes.size() - period].state.slots[slot];
    const Value &third = node.state.slots[slot];
    if (!third)
      continue;
    if (!first || !second)
      return false;
    const Affine change = differenceIn(slot, *third, *second, constraints);
    if (change != differenceIn(slot, *second, *first, constraints))
      return false;
    if (change == Affine())
      continue;
    if (network.slots[slot].width == 1)
      return false;
    const Wide scale = change.isConstant()               ? change.constant
                       : constraints.lowest(change) >= 0 ? 1
                                                         : -1;
    const Affine stride = *change.dividedBy(scale);
    if (constraints.lowest(stride) < 0)
      return false;
    const auto known = std::ranges::find(motions, stride, &Motion::stride);
    (known != motions.end() ? *known : motions.emplace_back(stride))
        .slots.emplace_back(slot, scale);
  }
  return true;
}

/// Collects the facts that fall towards zero. False if one gets there too soon.
bool Prover::findFactMotions(const Node &node, size_t period, std::vector<Motion> &motions) const {
  const Constraints &constraints = node.knowledge->constraints;
  for (size_t back = 0; back < period; ++back) {
    const Node &later = back == 0 ? node : nodes[nodes.size() - back];
    for (const auto &[fact, before] :
         llvm::zip(later.facts, nodes[nodes.size() - back - period].facts)) {
      if (fact == before)
        continue;
      const Affine fall = constraints.resolve(before - fact);
      const Wide scale = fall.isConstant() ? fall.constant : 1;
      const auto motion = std::ranges::find(motions, fall.isConstant() ? 1 : fall, &Motion::stride);
      if (scale <= 0 || motion == motions.end())
        continue;
      const Affine soon = addScaled(constraints.resolve(fact), fall,
                                    fall.isConstant() ? -fewPeriods : -fewInexactPeriods);
      if (constraints.highest(soon).value_or(0) < 0)
        return false;
      motion->facts.emplace_back(constraints.resolve(fact), -scale);
    }
  }
  return true;
}

void Prover::widen(Node &node, llvm::ArrayRef<Motion> motions) const {
  Widening &widening = node.widening.emplace();
  if (!motions.empty())
    node.knowledge = std::make_shared<Knowledge>(*node.knowledge);
  Constraints &constraints = node.knowledge->constraints;
  for (const Motion &motion : motions) {
    const Symbol symbol = constraints.addSymbol();
    for (const auto &[slot, scale] : motion.slots)
      node.state.slots[slot] = addScaled(*node.state.slots[slot], Affine::of(symbol), scale);
    // A narrow counter wraps, and so says less about how many periods have passed.
    const auto widest = std::ranges::max_element(
        motion.slots, {}, [&](const auto &moved) { return network.slots[moved.first].width - 1; });
    widening.symbols.emplace_back(symbol, widest->first);
    widening.bounds.push_back(Affine::of(symbol));
    if (!constraints.assume(widening.bounds.back()))
      throw Infeasible();
    for (const auto &[fact, scale] : motion.facts) {
      const Affine bound = addScaled(fact, Affine::of(symbol), scale);
      if (constraints.lowest(constraints.resolve(bound)) >= 0)
        continue;
      widening.bounds.push_back(bound);
      if (!constraints.assume(bound))
        throw Infeasible();
    }
  }
}

void Prover::widenIfPeriodic(Node &node) {
  size_t start = lastWithSignature[node.signature];
  for (unsigned tried = 0; tried < mostPeriodsTried && 2 * start > nodes.size(); ++tried) {
    const size_t period = nodes.size() - start;
    if (std::vector<Motion> motions; repeats(node, period) &&
                                     findSlotMotions(node, period, motions) &&
                                     findFactMotions(node, period, motions)) {
      widen(node, motions);
      // This keeps the next step from finding the same period again.
      node.signature = llvm::hash_combine(node.signature, period);
      return;
    }
    start = nodes[start].previous;
  }
}

void Prover::push(Node node) {
  node.previous = std::exchange(lastWithSignature[node.signature], nodes.size());
  if (node.widening)
    widenedNodes.push_back(nodes.size());
  node.alternatives.emplace_back();
  nodes.push_back(std::move(node));
}

void Prover::pop() {
  lastWithSignature[nodes.back().signature] = nodes.back().previous;
  if (nodes.back().widening)
    widenedNodes.pop_back();
  nodes.pop_back();
}

void Prover::step(Path::Choices choices) {
  Node node{nodes.back().state};
  Path path(nodes.back().knowledge, std::move(choices), nodes.back().alternatives);
  advance(network, node.state, path, depths);
  effort -= effortPerGuess * path.guesses;
  if (node.state.hasEnded())
    return;
  if (path.knowledge != nodes.back().knowledge)
    for (Value &value : node.state.slots)
      if (value)
        value = path.constraints().resolve(*value);
  node.knowledge = std::move(path.knowledge);
  node.facts = std::move(path.facts);
  node.place = node.state.hashOfPlace();
  node.signature = llvm::hash_combine(path.signature, node.place);

  const Thread &kernel = node.state.threads.front();
  if ((path.guesses != 0 || (kernel.isActive && kernel.block == 0)) && wasVisited(node))
    return;
  int64_t revisits = 0;
  for (const size_t index : llvm::reverse(widenedNodes)) {
    if (isWithin(node, nodes[index]))
      return;
    revisits += nodes[index].place == node.place ? 1 : 0;
  }
  // A path that widens again and again gains a symbol each time, which every comparison pays for.
  effort -= revisits * revisits / symbolsPerEffort;
  widenIfPeriodic(node);
  push(std::move(node));
}

std::vector<uint64_t> Prover::run() {
  push({State(network), std::make_shared<Knowledge>()});
  while (!nodes.empty()) {
    std::vector<Path::Choices> &alternatives = nodes.back().alternatives;
    if (alternatives.empty()) {
      pop();
      continue;
    }
    if (--effort < 0 || nodes.size() > longestPath)
      throw GaveUp();
    Path::Choices choices = std::move(alternatives.back());
    alternatives.pop_back();
    try {
      step(std::move(choices));
    } catch (const Infeasible &) {
      continue;
    }
  }
  return depths;
}

} // namespace

std::optional<std::vector<uint64_t>> proveDepths(const Kernel &kernel,
                                                 llvm::ArrayRef<Channel *> channels) {
  Network network(kernel, channels);
  const auto prove = [&](unsigned widest) -> std::optional<std::vector<uint64_t>> {
    network.widestTracked = widest;
    try {
      return Prover(network).run();
    } catch (const GaveUp &) {
      return std::nullopt;
    }
  };
  // Tasks in lockstep are safe whatever their counters hold, and without those the states are few.
  auto coarse = prove(1);
  if (coarse && std::ranges::equal(*coarse, network.links, {}, {}, &Channel::depth))
    return coarse;
  const auto exact = prove(64);
  return exact ? exact : coarse;
}

} // namespace weir
