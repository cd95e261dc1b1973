#include "Problem.h"

#include "weir/Analysis/Dependence.h"
#include "weir/Graph/AxiPaths.h"
#include "weir/Graph/Fence.h"
#include "weir/Graph/Pointers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace weir::schedule {
namespace {

using Nodes = std::vector<unsigned>;

/// Beyond this many pairs, the accesses of one memory simply keep their order.
constexpr size_t maxComparedPairs = 250'000;
/// Beyond this many accesses, a polled channel is ordered like any other.
constexpr size_t maxPairedAccesses = 64;

class EffectOrder {
public:
  EffectOrder(Problem &target, bool feedback) : problem(target), hasFeedback(feedback) {}

  void run();

private:
  const Op &op(unsigned node) const { return *problem.nodes[node].op; }
  void order(unsigned from, unsigned to, unsigned latency, uint64_t distance = 0) {
    problem.connect({from, to, latency, distance, Edge::Kind::Order});
  }

  std::optional<uint64_t> distanceOf(const Op &earlier, const Op &later) const;
  void orderQueue(const Nodes &accesses);
  void orderChannel(const Nodes &accesses);
  void orderBus(const Nodes &accesses);
  void orderBurst(unsigned burst, const Nodes &accesses);
  void orderMessages(const Nodes &messages);
  void orderVolatile(const Nodes &accesses);
  void orderMemory(const Nodes &accesses);
  void orderInSequence(const Nodes &accesses);
  void orderPair(unsigned first, unsigned second);
  void depend(unsigned from, unsigned to, uint64_t distance);
  void orderRequests();
  void orderHandovers();
  void orderPins();

  Problem &problem;
  bool hasFeedback = false;
};

std::optional<uint64_t> EffectOrder::distanceOf(const Op &earlier, const Op &later) const {
  if (problem.loop == nullptr)
    return std::nullopt;
  return carriedDistance(*problem.loop, earlier, later);
}

bool isPoll(const Op &op) { return op.is(Opcode::CanRead) || op.is(Opcode::CanWrite); }

/// One access a cycle, in order. Neighbours with exclusive predicates count as one.
void EffectOrder::orderQueue(const Nodes &accesses) {
  std::vector<Nodes> groups;
  for (const unsigned node : accesses) {
    auto canJoin = [&](unsigned other) {
      if (isPoll(op(node)) || isPoll(op(other)))
        return isPoll(op(node)) && isPoll(op(other));
      return op(node).opcode == op(other).opcode && op(node).memory == nullptr &&
             areExclusive(op(node).predicate, op(other).predicate);
    };
    if (groups.empty() || !llvm::all_of(groups.back(), canJoin))
      groups.emplace_back();
    groups.back().push_back(node);
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool wraps = i + 1 == groups.size();
    for (const unsigned from : groups[i])
      for (const unsigned to : groups[wraps ? 0 : i + 1])
        if (from != to)
          order(from, to, isPoll(op(from)) ? 0 : 1, wraps ? 1 : 0);
  }
}

/// Exclusive arms that each poll and then move a word are no neighbours, so these go by pairs.
void EffectOrder::orderChannel(const Nodes &accesses) {
  const auto polls = [&](unsigned node) { return isPoll(op(node)); };
  if (accesses.size() > maxPairedAccesses || llvm::none_of(accesses, polls))
    return orderQueue(accesses);
  const bool pollsAhead = problem.loop != nullptr && problem.loop->pollsAhead();
  const auto keep = [&](unsigned from, unsigned to, uint64_t distance) {
    if (!pollsAhead || distance == 0 || !op(to).is(Opcode::CanWrite))
      order(from, to, polls(from) ? 0 : 1, distance);
  };
  for (const auto [place, later] : llvm::enumerate(accesses))
    for (const unsigned earlier : llvm::ArrayRef(accesses).take_front(place)) {
      const bool areApart = areExclusive(op(earlier).predicate, op(later).predicate);
      keep(earlier, later, areApart ? 1 : 0);
      keep(later, earlier, 1);
    }
}

bool writesBus(const Op &op) { return op.is(Opcode::Store) || op.isWriteBurst; }

/// Each direction of an `m_axi` port has a queue of requests and a queue of words.
void EffectOrder::orderBus(const Nodes &accesses) {
  for (const bool isWrite : {false, true}) {
    Nodes requests;
    Nodes words;
    for (const unsigned node : accesses) {
      if (writesBus(op(node)) == isWrite && !op(node).inBurst)
        requests.push_back(node);
      if (writesBus(op(node)) == isWrite && op(node).isAccess())
        words.push_back(node);
    }
    orderQueue(requests);
    orderQueue(words);
    if (const unsigned beats = beatsPerElement(*op(accesses.front()).memory->port); beats > 1)
      for (const auto [place, word] : llvm::enumerate(words))
        order(word, words[(place + 1) % words.size()], beats, place + 1 == words.size() ? 1 : 0);
  }
  for (const unsigned node : accesses)
    if (op(node).is(Opcode::Burst))
      orderBurst(node, accesses);
}

void EffectOrder::orderBurst(unsigned burst, const Nodes &accesses) {
  for (const unsigned node : accesses) {
    if (node > burst && op(node).inBurst && writesBus(op(node)) == writesBus(op(burst)))
      order(burst, node, 1);
    if (writesBus(op(burst)) || !op(node).is(Opcode::Store))
      continue;
    // The burst reads on behalf of the loads that it announces.
    auto readsStored = [&](unsigned load) {
      return op(load).inBurst && op(load).is(Opcode::Load) && distanceOf(op(node), op(load));
    };
    if (node < burst || llvm::any_of(accesses, readsStored))
      problem.connect({node, burst, 1, node < burst ? 0U : 1U, Edge::Kind::Memory});
  }
}

void EffectOrder::orderMessages(const Nodes &messages) {
  for (size_t i = 1; i < messages.size(); ++i)
    order(messages[i - 1], messages[i], 0);
  if (messages.size() > 1)
    order(messages.back(), messages.front(), 1, 1);
}

/// Nothing can tell in which order separate streams move, so their iterations may overlap.
void EffectOrder::orderVolatile(const Nodes &accesses) {
  const auto follow = [&](unsigned from, unsigned to, uint64_t distance) {
    const Op &first = op(from);
    const Op &second = op(to);
    const bool isSamePort = first.memory != nullptr && first.memory == second.memory;
    const bool crossesFence = isFenced(first) && isFenced(second) && !isPoll(first) &&
                              (first.channel != second.channel || first.memory != second.memory);
    unsigned latency = isSamePort || crossesFence || busPortOf(second) != nullptr ? 1 : 0;
    // One direction of a bus is a queue, and keeps its own order.
    if (busPortOf(first) != nullptr)
      latency =
          isSamePort && writesBus(first) == writesBus(second) ? 0 : problem.nodes[from].latency + 1;
    order(from, to, latency, distance);
  };
  for (size_t i = 1; i < accesses.size(); ++i)
    follow(accesses[i - 1], accesses[i], 0);
  if (accesses.size() > 1 &&
      llvm::any_of(accesses, [&](unsigned node) { return op(node).memory != nullptr; }))
    follow(accesses.back(), accesses.front(), 1);
}

void EffectOrder::depend(unsigned from, unsigned to, uint64_t distance) {
  const Op &first = op(from);
  // Of what one call stores to a scalar port, only the last word counts.
  const bool isResult =
      problem.loop != nullptr && problem.loop->info->repeatsCall && !first.isVolatile();
  unsigned latency = 1;
  if (first.is(Opcode::Load))
    latency = busPortOf(first) != nullptr ? problem.nodes[from].latency + 1 : 0;
  else if (op(to).is(Opcode::Store) && first.memory->isRegisters() && distance == 0 &&
           (first.memory->port == nullptr || isResult))
    latency = 0;
  problem.connect({from, to, latency, distance, Edge::Kind::Memory});
}

void EffectOrder::orderPair(unsigned first, unsigned second) {
  const Op &a = op(first);
  const Op &b = op(second);
  const bool isOrdered = mayAlias(a, b);
  if (isOrdered)
    depend(first, second, 0);
  if (!isOrdered)
    if (const auto distance = distanceOf(a, b))
      depend(first, second, *distance);
  if (const auto distance = distanceOf(b, a))
    depend(second, first, *distance);
}

void EffectOrder::orderInSequence(const Nodes &accesses) {
  for (size_t i = 1; i < accesses.size(); ++i)
    depend(accesses[i - 1], accesses[i], 0);
  depend(accesses.back(), accesses.front(), 1);
}

void EffectOrder::orderMemory(const Nodes &accesses) {
  // Where a dimension has only constant subscripts, different ones never meet.
  std::vector<size_t> fixed;
  for (size_t d = 0; d < op(accesses.front()).subscripts().size(); ++d)
    if (llvm::all_of(accesses,
                     [&](unsigned node) { return op(node).subscripts()[d]->asConstant(); }))
      fixed.push_back(d);
  std::map<std::vector<uint64_t>, Nodes> classes;
  for (const unsigned node : accesses) {
    std::vector<uint64_t> key;
    key.reserve(fixed.size());
    for (const size_t d : fixed)
      key.push_back(op(node).subscripts()[d]->asConstant().value_or(0));
    classes[key].push_back(node);
  }

  for (const auto &[key, members] : classes) {
    auto isStore = [&](unsigned node) { return op(node).is(Opcode::Store); };
    if (llvm::count_if(members, isStore) * members.size() > maxComparedPairs) {
      orderInSequence(members);
      continue;
    }
    for (const unsigned store : llvm::make_filter_range(members, isStore))
      for (const unsigned other : members)
        if (!isStore(other) || other > store)
          orderPair(std::min(store, other), std::max(store, other));
  }
}

/// A word on a channel may ask for the answer that a later read awaits.
void EffectOrder::orderRequests() {
  Nodes writes;
  for (unsigned node = 0; node < problem.nodes.size(); ++node) {
    const Op &effect = op(node);
    if (effect.channel == nullptr || effect.channel->port != nullptr)
      continue;
    if (effect.is(Opcode::Write))
      writes.push_back(node);
    else if (!effect.is(Opcode::CanWrite))
      for (const unsigned write : writes)
        if (op(write).channel == effect.channel ||
            (hasFeedback && !areExclusive(op(write).predicate, effect.predicate)))
          order(write, node, 1);
  }
}

/// No access passes a signal that hands a memory from one task to another.
void EffectOrder::orderHandovers() {
  Nodes signals;
  Nodes accesses;
  for (unsigned node = 0; node < problem.nodes.size(); ++node) {
    const Op &effect = op(node);
    if (effect.isAccess()) {
      for (const unsigned signal : signals)
        order(signal, node, 1);
      accesses.push_back(node);
    } else if (effect.channel != nullptr && effect.channel->handsOver) {
      for (const unsigned access : accesses)
        order(access, node, problem.nodes[access].latency);
      signals.push_back(node);
    }
  }
}

/// A pipeline register lies between an AXI-Stream input and an output, so that no path joins them.
void EffectOrder::orderPins() {
  Nodes reads;
  for (unsigned node = 0; node < problem.nodes.size(); ++node) {
    const Op &effect = op(node);
    if (effect.channel == nullptr || effect.channel->port == nullptr ||
        !needsPathsCut(*effect.channel->port))
      continue;
    if (effect.is(Opcode::Read) || effect.is(Opcode::CanRead))
      reads.push_back(node);
    else if (effect.is(Opcode::Write))
      for (const unsigned read : llvm::ArrayRef(reads).take_back(maxPairedAccesses))
        order(read, node, 1);
  }
}

void EffectOrder::run() {
  llvm::MapVector<std::pair<const Channel *, unsigned>, Nodes> channels;
  llvm::MapVector<const Memory *, Nodes> buses;
  llvm::MapVector<const Memory *, Nodes> memories;
  Nodes messages;
  Nodes volatiles;
  for (unsigned node = 0; node < problem.nodes.size(); ++node) {
    const Op &effect = op(node);
    if (effect.channel != nullptr)
      channels[{effect.channel, effect.is(Opcode::Write) || effect.is(Opcode::CanWrite)}].push_back(
          node);
    if (busPortOf(effect) != nullptr)
      buses[effect.memory].push_back(node);
    if (effect.isAccess())
      memories[effect.memory].push_back(node);
    if (effect.is(Opcode::Print) || effect.is(Opcode::Assert))
      messages.push_back(node);
    if (keepsItsPlace(effect))
      volatiles.push_back(node);
  }
  for (const auto &[end, accesses] : channels)
    orderChannel(accesses);
  for (const auto &[memory, accesses] : buses)
    orderBus(accesses);
  for (const auto &[memory, accesses] : memories)
    orderMemory(accesses);
  orderMessages(messages);
  orderVolatile(volatiles);
  orderRequests();
  orderHandovers();
  orderPins();
}

} // namespace

void orderEffects(Problem &problem, bool hasFeedback) { EffectOrder(problem, hasFeedback).run(); }

} // namespace weir::schedule
