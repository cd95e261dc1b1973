#include "NestPlan.h"

#include "Passes/Transforms/Legality.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/SetVector.h>

namespace weir {
namespace {

using Kind = DependenceFact::Kind;
using Loops = llvm::ArrayRef<Loop *>;
using Obstacle = std::optional<std::string>;

/// Comparing every pair of more accesses than this would take too long.
constexpr size_t mostComparedAccesses = 200;
/// Iterations that a slow operation is assumed to need before its result can be loaded again.
constexpr uint64_t slowDistance = 12;
constexpr uint64_t quickDistance = 3;
constexpr uint64_t productDelay = 3;
constexpr uint64_t never = UINT64_MAX;

/// The least distance of a kind of dependence across the nest, or `never`.
uint64_t provedDistance(Loops nest, const Memory &memory, Kind kind) {
  const llvm::SmallVector<Op *> accesses = accessesOf(nest.front()->body, memory);
  if (accesses.size() > mostComparedAccesses)
    return 1;
  NestDependences dependences(nest);
  uint64_t least = never;
  for (const Op *earlier : accesses)
    for (const Op *later : accesses)
      if (least > 1 && (earlier->is(Opcode::Store) || later->is(Opcode::Store)) &&
          dependenceKind(*earlier, *later) == kind)
        least = std::min(least, dependences.distance(*earlier, *later).value_or(never));
  return least;
}

const DependenceFact *findFact(const Loop &loop, const Memory &memory, Kind kind) {
  const auto &facts = loop.info->dependences;
  const auto found = llvm::find_if(facts, [&](const DependenceFact &fact) {
    return fact.memory == &memory && fact.kind == kind;
  });
  return found == facts.end() ? nullptr : &*found;
}

/// A promise made for one loop says nothing of the loops around it.
DependenceFact bestFact(Loops nest, const Memory &memory, Kind kind) {
  uint64_t distance = provedDistance(nest, memory, kind);
  const Pragma *pragma = nullptr;
  const DependenceFact *promise = findFact(*nest.back(), memory, kind);
  const bool outerLoopsAgree = llvm::all_of(nest.drop_back(), [&](const Loop *loop) {
    const DependenceFact *fact = findFact(*loop, memory, kind);
    return fact != nullptr && !fact->distance;
  });
  if (promise && outerLoopsAgree && promise->distance.value_or(never) > distance) {
    distance = promise->distance.value_or(never);
    pragma = promise->pragma;
  }
  return {&memory, kind, distance == never ? std::nullopt : std::optional(distance), pragma};
}

llvm::SmallVector<Memory *> storedMemories(const Loop &loop) {
  llvm::SetVector<Memory *, llvm::SmallVector<Memory *>> stored;
  walk(loop.body, [&](Op &op) {
    if (op.is(Opcode::Store))
      stored.insert(op.memory);
  });
  return stored.takeVector();
}

OpSet between(const Loop &loop, const Op *from, const Op *to) {
  OpSet path = dependents(loop.body, from);
  llvm::set_intersect(path, sources(loop, to));
  return path;
}

OpSet controlOf(const Loop &outer, const Loop &inner) {
  return sources(outer, {inner.count(), inner.op->predicate, outer.repeat});
}

Obstacle findSlowControl(const Loop &outer, const Loop &inner) {
  for (const Op *op : controlOf(outer, inner)) {
    // The word at the head of a stream is there from the start of a cycle.
    const bool isAtHand = op->is(Opcode::Read) && op->id < inner.op->id;
    if (((op->isEffect() && !isAtHand) || isSlow(*op)) && !isInvariant(op, outer))
      return "its bounds take more than a cycle to work out";
  }
  return std::nullopt;
}

/// Whether `inner` bursts as many words as a stream says, and nothing else happens in `outer`.
bool burstsChunks(const Loop &outer, const Loop &inner) {
  const OpSet control = controlOf(outer, inner);
  const auto tells = [&](const Op *op) { return op->is(Opcode::Read) && control.contains(op); };
  return llvm::any_of(inner.body, std::mem_fn(&Op::inBurst)) && llvm::any_of(outer.body, tells) &&
         llvm::all_of(outer.body, [&](const Op *op) {
           return !op->isEffect() || op == inner.op || op->is(Opcode::Burst) || tells(op);
         });
}

Obstacle findSlowRecurrence(Loops nest) {
  OpSet existing;
  for (const Carried &carried : nest.back()->carried)
    llvm::set_union(existing, between(*nest.back(), carried.variable, carried.next));
  for (const Carried &carried : nest.front()->carried) {
    // A variable that only passes through the next loop gains no recurrence by the merge.
    if (llvm::any_of(nest[1]->carried, [&](const Carried &inner) {
          return inner.initial == carried.variable && inner.result == carried.next;
        }))
      continue;
    for (const Op *op : between(*nest.front(), carried.variable, carried.next))
      if (isSlow(*op) && !existing.contains(op))
        return fmt::format("updating '{}' takes more than a cycle",
                           carried.variable->name.empty() ? "a variable" : carried.variable->name);
  }
  return std::nullopt;
}

Obstacle findBusyResource(const Loop &outer, const Loop &inner) {
  const std::vector<Channel *> innerChannels = usedChannels(inner.body);
  llvm::SetVector<const Channel *> outerChannels;
  llvm::SetVector<const Memory *> outerMemories;
  for (const Op *op : outer.body) {
    if (op->channel &&
        (llvm::is_contained(innerChannels, op->channel) || !outerChannels.insert(op->channel)))
      return fmt::format("'{}' moves only one word a cycle", op->channel->name);
    if (op->isAccess() && !op->memory->isRegisters() && op->memory->role != Memory::Role::Rom)
      outerMemories.insert(op->memory);
  }
  for (const Memory *memory : outerMemories) {
    if (bankPressure(accessesOf(outer.body, *memory)) >
        std::max<size_t>(ramPortsOf(*memory).value_or(RamPorts{}).count,
                         bankPressure(accessesOf(inner.body, *memory))))
      return fmt::format("'{}' has too few ports", memory->name);
  }
  return std::nullopt;
}

/// How far apart a store and the next load of its word must be for one iteration a cycle.
uint64_t neededDistance(const Loop &loop, const Memory &memory) {
  const llvm::SmallVector<Op *> accesses = accessesOf(loop.body, memory);
  const auto loads = llvm::to_vector(
      llvm::make_filter_range(accesses, [](const Op *op) { return op->is(Opcode::Load); }));
  OpSet path = dependents(loop.body, loads);
  llvm::set_subtract(path, OpSet(loads.begin(), loads.end()));
  if (llvm::none_of(accesses, [&](const Op *op) { return path.contains(op); }))
    return accesses.size() > 2 ? quickDistance : 1;
  llvm::set_intersect(path, sources(loop, accesses));
  uint64_t delay = 0;
  for (const Op *op : path)
    delay += !isSlow(*op) ? 0 : op->is(Opcode::Mul) ? productDelay : slowDistance;
  if (delay != 0)
    return std::min(quickDistance + delay, slowDistance);
  // One load and one store in each bank can be forwarded.
  return accesses.size() == 2 || !pairByBank(accesses).empty() ? 1 : quickDistance;
}

Obstacle findCloseDependence(Loops nest) {
  for (const Memory *memory : storedMemories(*nest.front())) {
    const auto distanceIn = [&](Loops loops) {
      return bestFact(loops, *memory, Kind::ReadAfterWrite).distance.value_or(never);
    };
    // These come round once in each run of the inner loops, so a longer II costs less than a drain.
    if (transforms::isAccumulator(*memory))
      continue;
    const bool isFar = memory->port != nullptr && memory->port->protocol == Protocol::AxiMaster;
    if (distanceIn(nest) < std::min(distanceIn(nest.drop_front()),
                                    isFar ? never : neededDistance(*nest.front(), *memory)))
      return fmt::format("one run of the inner loop may read what the last just wrote to '{}'",
                         memory->name);
  }
  return std::nullopt;
}

bool mayAbsorb(const Loop &outer, const Loop &inner, const PassContext &context) {
  if (outer.info->flattenOff || inner.info->flattenOff)
    return false;
  const bool mayHoldEffects = context.infer || burstsChunks(outer, inner);
  return !inner.info->pipelineOff && llvm::all_of(outer.body, [&](const Op *op) {
    const bool isCompound = op->is(Opcode::Loop) || op->is(Opcode::Dataflow);
    return op == inner.op ||
           (!isCompound && (mayHoldEffects || !op->isEffect() || op->is(Opcode::Burst)));
  });
}

Nest growNest(Loops enclosing, Loop &innermost, PassContext &context) {
  Nest nest = {&innermost};
  for (Loop *outer : llvm::reverse(enclosing)) {
    const Loop &inner = *nest.front();
    if (!mayAbsorb(*outer, inner, context))
      break;
    nest.insert(nest.begin(), outer);
    const Obstacle obstacles[] = {findSlowControl(*outer, inner), findBusyResource(*outer, inner),
                                  findSlowRecurrence(nest), findCloseDependence(nest)};
    const auto *obstacle = llvm::find_if(obstacles, std::mem_fn(&Obstacle::has_value));
    if (obstacle == std::end(obstacles))
      continue;
    if (innermost.info->pipelinePragma)
      context.diagnostics.report(
          remark("nest-drains", outer->info->location,
                 fmt::format("the pipeline of '{}' drains in each iteration of '{}': {}",
                             innermost.info->name, outer->info->name, **obstacle)));
    nest.erase(nest.begin());
    break;
  }
  return nest;
}

void recordDependences(const Nest &nest) {
  std::vector<DependenceFact> facts;
  for (const Memory *memory : storedMemories(*nest.front()))
    for (const Kind kind : {Kind::ReadAfterWrite, Kind::WriteAfterRead, Kind::WriteAfterWrite})
      if (const DependenceFact fact = bestFact(nest, *memory, kind); fact.distance != 1)
        facts.push_back(fact);
  nest.back()->info->dependences = std::move(facts);
}

void recordMerge(const Nest &nest) {
  LoopInfo &info = *nest.back()->info;
  std::optional<uint64_t> trips = 1;
  for (const Loop *loop : nest) {
    const auto own = loop->count() ? loop->constantTrips() : loop->info->knownTrips;
    const bool isSure = trips && own && (loop == nest.front() || loop->op->predicate->isAllOnes());
    trips = isSure ? std::optional(llvm::SaturatingMultiply(*trips, *own)) : std::nullopt;
    info.isHelper |= loop->info->isHelper;
    if (loop != nest.back())
      info.absorbed.push_back(loop->info);
  }
  info.knownTrips = trips;
}

} // namespace

bool isPlainNest(Loops nest) {
  for (const auto [level, loop] : llvm::enumerate(nest)) {
    const bool isLast = level + 1 == nest.size();
    const auto isPlain = [&](const Op *op) {
      if (!isLast)
        return !op->isEffect() || op->is(Opcode::Burst) || op == nest[level + 1]->op;
      return !op->is(Opcode::Store) ||
             (op->memory->port && op->memory->port->protocol == Protocol::AxiMaster);
    };
    if (!loop->isCounted() || !loop->carried.empty() || !llvm::all_of(loop->body, isPlain))
      return false;
  }
  return nest.back()->isInnermost();
}

bool flattensGivenBounds(Loop &outer, Loop &inner, const PassContext &context) {
  const Nest nest = {&outer, &inner};
  return mayAbsorb(outer, inner, context) && !findBusyResource(outer, inner) &&
         !findSlowRecurrence(nest) && !findCloseDependence(nest);
}

llvm::DenseMap<const Loop *, Nest> planNests(Kernel &kernel, PassContext &context,
                                             bool takesBursts) {
  llvm::DenseMap<const Loop *, Nest> nests;
  walkNested(kernel.body->top, [&](Op &op, Loops enclosing) {
    if (!op.is(Opcode::Loop) || !op.loop->isInnermost())
      return;
    const bool bursts = llvm::any_of(op.loop->body, std::mem_fn(&Op::inBurst));
    const bool isChunk = !enclosing.empty() && burstsChunks(*enclosing.back(), *op.loop);
    if (takesBursts && !(bursts && op.loop->info->absorbed.empty() && !enclosing.empty() &&
                         (isChunk || isPlainNest({enclosing.back(), op.loop}))))
      return;
    Nest nest = growNest(enclosing, *op.loop, context);
    const bool isLate = bursts && nest.size() > 1 && (isChunk || isPlainNest(nest));
    if (takesBursts && !isLate)
      return;
    recordDependences(nest);
    if (!takesBursts && isLate) {
      for (const Loop *loop : llvm::drop_begin(nest))
        loop->info->isLeftToFlatten = true;
      nest = {op.loop};
    }
    recordMerge(nest);
    nests[nest.front()] = nest;
  });
  return nests;
}

} // namespace weir
