// Each operation of a region gets a phase. The odd phases hold loops and calls that run together,
// and the even ones the straight-line code between them.

#include "SteadyBanks.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Fence.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Loops.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <map>
#include <numeric>

namespace weir {
namespace {

using Memories = llvm::DenseSet<const Memory *>;

/// A longer read that is asked for early would hold up the others on its bundle.
constexpr uint64_t longestIntruder = 16;

bool isOnBus(const Memory *memory) {
  return memory != nullptr && memory->port != nullptr &&
         memory->port->protocol == Protocol::AxiMaster;
}

bool readsBus(const Op &op) {
  return isOnBus(op.memory) && !op.is(Opcode::Store) && !op.isWriteBurst;
}

/// Whether it is a product or a floating-point operation whose lanes a loop transformation chose.
/// The search counts on loops in sequence sharing those.
bool isFitted(const Op &op) {
  const auto isJammed = [](const Lane *lane) {
    return lane->origin && lane->origin->unrollFactor == 1 && !lane->origin->unrollPragma;
  };
  return !op.isEffect() && isSlow(op) && !op.operands.back()->isStatic &&
         llvm::any_of(op.lanes, isJammed);
}

/// What an operation of a region, with all that it holds, needs of others.
struct Needs {
  Needs(Op &op, const Memories &betweenTasks) {
    walk({&op}, [&](const Op &inner) {
      forEachUse(inner, [&](const Op *used) {
        values.insert(used->is(Opcode::Result) ? used->loop->op : used);
      });
      const Memory *memory = inner.memory;
      if (memory != nullptr)
        objects[memory] |= inner.is(Opcode::Store) || ramPortsOf(*memory).has_value();
      if (inner.channel != nullptr)
        objects[inner.channel] = true;
      if (inner.is(Opcode::Print))
        objects[nullptr] = true;
      // The calls of one function may share its hardware.
      if (isCall(inner))
        objects[intern(inner.tasks.front()->info->callee).data()] = true;
      for (const Constraint &constraint : inner.constraints)
        if (constraint.pragma->name == "allocation")
          objects[constraint.pragma] = true;
      if (isFitted(inner))
        objects[intern("fitted operators").data()] = true;
      if (readsBus(inner))
        bundles.push_back(memory->port->bundle);
      streams |= inner.channel != nullptr;
      isSeen |= isOnBus(memory) || betweenTasks.contains(memory);
      isFence |= keepsItsPlace(inner) || isRegion(inner) || inner.is(Opcode::CanRead) ||
                 inner.is(Opcode::CanWrite) ||
                 (inner.is(Opcode::Loop) && inner.loop->repeat->isAllOnes());
      if (inner.channel != nullptr && inner.channel->port == nullptr)
        objects[&betweenTasks] = true;
      if (inner.channel != nullptr)
        signals |= &inner == &op || inner.channel->handsOver ||
                   (inner.channel->isDeclared && !inner.channel->port);
      if (inner.is(Opcode::Loop))
        signals |= llvm::any_of(sources(*inner.loop, inner.loop->repeat),
                                [](const Op *source) { return source->is(Opcode::Read); });
    });
    for (const Memory *memory : op.is(Opcode::Loop) ? usedMemories({&op}) : std::vector<Memory *>())
      if (const Op *bank = steadyBankOf(*op.loop, *memory))
        banks[memory] = bank;
  }

  OpSet values;
  /// Memories, channels, functions and limits, and whether it needs each to itself. Null stands for
  /// the console. The FIFOs between tasks count as one, so that their traffic keeps its order.
  llvm::MapVector<const void *, bool> objects;
  /// For the memories of which it uses only one bank.
  llvm::SmallDenseMap<const void *, const Op *> banks;
  llvm::SmallVector<std::string_view, 2> bundles;
  bool streams = false;
  /// It moves a word that may say when memory can be used, as opposed to a run of data.
  bool signals = false;
  /// It uses memory that others see, so that a word on a stream may say when.
  bool isSeen = false;
  /// No effect passes it.
  bool isFence = false;
};

class Phases {
public:
  Phases(const Region &ops, const Memories &betweenTasks) : region(ops), phases(ops.size()) {
    llvm::DenseMap<const Op *, size_t> places;
    for (const auto [place, op] : llvm::enumerate(region)) {
      const Needs &own = needs.emplace_back(*op, betweenTasks);
      for (const Op *value : own.values)
        if (const auto found = places.find(value); found != places.end())
          edges.push_back({found->second, place});
      places[op] = place;
      if (op->isEffect())
        orderEffect(place);
    }
    placeEarly();
    placeLate();
  }

  /// The region by phase, or nothing if that gains nothing.
  std::optional<Region> reordered() const {
    if (phases == written)
      return std::nullopt;
    std::vector<size_t> order(region.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t place) { return phases[place]; });
    Region sorted;
    for (const auto [position, place] : llvm::enumerate(order)) {
      const Op &op = *sorted.emplace_back(region[place]);
      if (isBarrier(place) && position > 0 && phases[order[position - 1]] == phases[place])
        (op.loop ? op.loop->info->startsWithPrevious : op.tasks.front()->info->startsWithPrevious) =
            true;
    }
    return sorted;
  }

private:
  struct Edge {
    size_t from = 0;
    size_t to = 0;
    /// `to` may start with `from`, but no earlier.
    bool mayOverlap = false;
  };

  /// Effects of a kind, since the last of a kind that they must follow.
  struct Turns {
    std::vector<size_t> earlier;
    std::vector<size_t> present;
    int kind = 0;
  };

  bool isBarrier(size_t place) const { return region[place]->opcode >= Opcode::Loop; }

  /// Effects of one `kind` may pass each other, except for kind 0.
  void takeTurn(Turns &turns, size_t place, int kind) {
    if (kind == 0 || kind != turns.kind)
      turns.earlier = std::exchange(turns.present, {});
    turns.kind = kind;
    turns.present.push_back(place);
    for (const size_t from : turns.earlier)
      edges.push_back({from, place});
  }

  void takeBank(const void *memory, size_t place) {
    Turns &turns = objects[memory];
    takeTurn(turns, place, 2);
    for (const size_t other : llvm::drop_end(turns.present))
      if (!alwaysDiffer(*needs[other].banks.at(memory), *needs[place].banks.at(memory)))
        edges.push_back({other, place});
  }

  void orderEffect(size_t place) {
    const Needs &own = needs[place];
    const Op &op = *region[place];
    takeTurn(fences, place, own.isFence ? 0 : 1);
    for (const auto &[object, isExclusive] : own.objects)
      if (own.banks.contains(object))
        takeBank(object, place);
      else
        takeTurn(objects[object], place, isExclusive ? 0 : 1);
    if (own.signals || own.isSeen)
      takeTurn(signals, place, !own.signals ? 1 : !own.isSeen ? 2 : 0);
    // A loop that waits for a stream must not keep an earlier one from starting.
    if (own.streams && lastStream)
      edges.push_back({*lastStream, place, true});
    if (own.streams)
      lastStream = place;
    const Range length = op.is(Opcode::Burst) ? op.operands[1]->unsignedRange() : Interval{1, 1};
    for (const std::string_view bundle : own.bundles) {
      const auto [last, isFirst] = lastReaders.try_emplace(bundle, place);
      if (!isFirst && last->second != place && (!length || length->high > longestIntruder))
        edges.push_back({last->second, place});
      last->second = place;
    }
  }

  void placeEarly() {
    size_t next = 0;
    unsigned phase = 0;
    for (size_t place = 0; place < region.size(); ++place) {
      unsigned earliest = 0;
      for (; next < edges.size() && edges[next].to == place; ++next) {
        const Edge &edge = edges[next];
        earliest =
            std::max(earliest, phases[edge.from] + (isBarrier(edge.from) && !edge.mayOverlap));
      }
      phases[place] = isBarrier(place) ? earliest | 1 : (earliest + 1) & ~1U;
      written.push_back(isBarrier(place) ? phase + 1 : phase);
      phase += isBarrier(place) ? 2 : 0;
    }
  }

  /// Only loops and reads of the bus gain by coming early. The rest moves only as they need it to.
  void placeLate() {
    std::vector<unsigned> latest(region.size());
    unsigned after = 0;
    for (size_t place = 0; place < region.size(); ++place) {
      after = std::max(after, (phases[place] + 1) & ~1U);
      latest[place] = isBarrier(place) || readsBus(*region[place]) ? phases[place] : after;
    }
    // A run that only sets up the next loop costs no cycle if all of it can join an earlier one.
    for (size_t first = 0, end = 0; end < region.size(); ++end) {
      if (!isBarrier(end))
        continue;
      const auto run = llvm::seq(std::exchange(first, end + 1), end);
      if (llvm::all_of(run, [&](size_t place) {
            return !region[place]->isEffect() && phases[place] < latest[place];
          }))
        for (const size_t place : run)
          latest[place] = phases[place];
    }
    for (const Edge &edge : llvm::reverse(edges))
      if (!isBarrier(edge.from))
        latest[edge.from] = std::min(latest[edge.from], latest[edge.to] & ~1U);
    phases = std::move(latest);
  }

  const Region &region;
  std::vector<Needs> needs;
  /// Sorted by `to`.
  std::vector<Edge> edges;
  std::vector<unsigned> phases;
  std::vector<unsigned> written;
  Turns fences;
  Turns signals;
  llvm::DenseMap<const void *, Turns> objects;
  std::optional<size_t> lastStream;
  std::map<std::string_view, size_t> lastReaders;
};

/// Moves each loop or call up to the last with its predicate, past those of the other arm of a
/// branch.
Region gatherArms(Region ops) {
  const auto isBarrier = [](const Op *op) { return op->opcode >= Opcode::Loop; };
  for (auto own = ops.begin(); own != ops.end(); ++own) {
    Op *op = *own;
    if (!isBarrier(op) || op->predicate->isAllOnes())
      continue;
    auto first = own;
    while (first != ops.begin() &&
           (!first[-1]->isEffect() || areExclusive(first[-1]->predicate, op->predicate)))
      --first;
    if (first == ops.begin() || !isBarrier(first[-1]) || first[-1]->predicate != op->predicate)
      continue;
    OpSet passed;
    for (Op *each : llvm::make_range(first, own + 1)) {
      bool staysBehind = each != op && each->isEffect();
      walk({each}, [&](const Op &inner) {
        forEachUse(inner, [&](const Op *used) {
          staysBehind |= passed.contains(used->is(Opcode::Result) ? used->loop->op : used);
        });
      });
      if (staysBehind)
        passed.insert(each);
    }
    std::stable_partition(first, own + 1, [&](const Op *each) { return !passed.contains(each); });
  }
  return ops;
}

class Reorderer : public Rewriter {
public:
  explicit Reorderer(Kernel &target) : Rewriter(target) {
    build.findsExtrema = false;
    walk(kernel.body->top, [&](const Op &op) {
      Memories seen;
      for (const Task *task : op.tasks)
        for (const Memory *memory : usedMemories(task->body))
          if (!seen.insert(memory).second)
            betweenTasks.insert(memory);
    });
    plan(kernel.body->top);
  }

  bool hasWork() const { return !orders.empty(); }

private:
  void plan(const Region &region) {
    size_t loops = 0;
    for (const Op *op : region) {
      for (const Task *task : op->tasks)
        plan(task->body);
      if (op->is(Opcode::Loop))
        plan(op->loop->body);
      loops += op->is(Opcode::Loop) || isCall(*op) ? 1 : 0;
    }
    if (loops > 1 || (loops == 1 && llvm::any_of(region, [](Op *op) { return readsBus(*op); })))
      if (std::optional<Region> order = Phases(gatherArms(region), betweenTasks).reordered())
        orders[&region] = std::move(*order);
  }

  void rewriteRegion(const Region &old) override {
    const auto found = orders.find(&old);
    Rewriter::rewriteRegion(found == orders.end() ? old : found->second);
  }

  Memories betweenTasks;
  llvm::DenseMap<const Region *, Region> orders;
};

} // namespace

void runSideBySide(Kernel &kernel, PassContext & /*context*/) {
  separateRecords(kernel);
  if (Reorderer reorderer(kernel); reorderer.hasWork())
    reorderer.run();
}

} // namespace weir
