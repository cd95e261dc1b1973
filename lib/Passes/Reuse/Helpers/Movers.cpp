#include "Movers.h"

#include "Passes/Loops/NestPlan.h"
#include "Passes/Reuse/Editor.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace weir::reuse {
namespace {

/// All the accesses of a bundle in one direction: Vitis lets only one task make them.
struct BundleAccesses {
  std::vector<Op *> accesses;
  /// The task, and its loops around the first access.
  const Region *region = nullptr;
  llvm::SmallVector<Loop *, 4> loops;
};

using Bundles = std::map<std::pair<std::string, bool>, BundleAccesses>;

void gather(llvm::ArrayRef<Op *> region, const BundleAccesses &place, Bundles &bundles) {
  for (Op *op : region) {
    for (const Task *task : op->tasks)
      gather(task->body, {.region = &task->body}, bundles);
    if (op->is(Opcode::Loop)) {
      BundleAccesses inner = place;
      inner.loops.push_back(op->loop);
      gather(op->loop->body, inner, bundles);
    }
    if (const Port *port = op->isAccess() ? op->memory->port : nullptr;
        port && port->protocol == Protocol::AxiMaster)
      bundles.try_emplace({port->bundle, op->is(Opcode::Store)}, place)
          .first->second.accesses.push_back(op);
  }
}

bool followsFromIndices(const Op *op) {
  bool follows = true;
  forEachSource(op, [&](const Op &source) {
    follows &= source.is(Opcode::Constant) || source.is(Opcode::Input) || source.is(Opcode::Index);
  });
  return follows;
}

bool mayMove(const Kernel &kernel, const BundleAccesses &traffic, const OpSet &bursting) {
  const auto isFree = [&](const Op *access) {
    const auto isAlike = [&](const Op *other) { return other->opcode == access->opcode; };
    return bursting.contains(access) && !access->isVolatile() &&
           llvm::is_contained(traffic.loops.back()->body, access) &&
           followsFromIndices(access->predicate) &&
           llvm::all_of(access->subscripts(), followsFromIndices) &&
           llvm::all_of(accessesOf(kernel.body->top, *access->memory), isAlike);
  };
  const auto isKnown = [](const Loop *loop) {
    return loop->isCounted() && !loop->info->isHelper && followsFromIndices(loop->count()) &&
           followsFromIndices(loop->op->predicate);
  };
  return !traffic.loops.empty() && llvm::all_of(traffic.loops, isKnown) &&
         llvm::all_of(traffic.accesses, isFree);
}

bool isLoop(const Op *op) { return op->is(Opcode::Loop); }

/// Whether the loop of the accesses is likely to lose its trip count.
bool willBeMerged(const BundleAccesses &traffic) {
  if (llvm::any_of(*traffic.region,
                   [](const Op *op) { return isLoop(op) && op->loop->info->isHelper; }))
    return true;
  const llvm::ArrayRef<Loop *> loops = traffic.loops;
  const auto holdsOneLoop = [](const Loop *loop) {
    return llvm::count_if(loop->body, isLoop) == 1;
  };
  if (!loops.back()->isInnermost())
    return holdsOneLoop(loops.back());
  size_t outermost = loops.size() - 1;
  while (outermost > 0 && holdsOneLoop(loops[outermost - 1]))
    --outermost;
  return outermost + 1 < loops.size() && !isPlainNest(loops.drop_front(outermost));
}

/// The reads of each bundle in the last nest of the kernel that has any. `takeEarlierReaders` runs
/// the nests before that one ahead of the tasks, so they are no second reader.
Bundles findLastReads(const Region &top) {
  Bundles last;
  for (Op *op : top) {
    // Their order with other helpers, and with tasks, is not ours to change.
    if (op->is(Opcode::Dataflow) || (isLoop(op) && op->loop->info->isHelper))
      return {};
    Bundles own;
    gather(op, {.region = &top}, own);
    for (auto &[bundle, traffic] : own)
      if (!bundle.second)
        last[bundle] = std::move(traffic);
  }
  return last;
}

void buildMover(Editor &editor, const BundleAccesses &traffic, llvm::ArrayRef<Channel *> channels) {
  Builder &build = editor.build;
  const Op &first = *traffic.accesses.front();
  build.location = first.location;
  const std::string name = first.memory->name + (first.is(Opcode::Load) ? "_fetch" : "_put");
  Editor::Bindings indices;
  for (const Loop *loop : traffic.loops) {
    LoopInfo &info = editor.addLoop(
        loop == traffic.loops.back() ? name : name + "_" + loop->info->name, first.location, true);
    info.indexName = loop->info->indexName;
    Op *predicate = editor.recompute(loop->op->predicate, indices);
    Op *index = build.beginLoop(info, predicate, editor.recompute(loop->count(), indices)).index;
    indices[loop->index] = index;
  }
  for (const auto [access, channel] : llvm::zip(traffic.accesses, channels)) {
    std::vector<Op *> subscripts;
    for (Op *subscript : access->subscripts())
      subscripts.push_back(editor.recompute(subscript, indices));
    Op *predicate = editor.recompute(access->predicate, indices);
    if (access->is(Opcode::Load))
      build.write(*channel, build.load(*access->memory, subscripts, predicate), predicate);
    else
      build.store(*access->memory, build.read(*channel, predicate), subscripts, predicate);
  }
  for (size_t open = traffic.loops.size(); open > 0; --open)
    build.endLoop();
}

void planMover(Editor &editor, const BundleAccesses &traffic) {
  const bool reads = traffic.accesses.front()->is(Opcode::Load);
  std::vector<Channel *> channels;
  for (const Op *access : traffic.accesses) {
    const Memory &memory = *access->memory;
    Channel *channel = channels.emplace_back(&editor.addChannel(
        memory.name + (reads ? "_fetched" : "_to_put"), memory.element, memory.location));
    editor.replace(access, [&editor, access, channel, reads] {
      Op *predicate = editor.map(access->predicate);
      return reads ? editor.build.read(*channel, predicate)
                   : editor.build.write(*channel, editor.map(access->storedValue()), predicate);
    });
  }
  const auto build = [&editor, &traffic, channels] { buildMover(editor, traffic, channels); };
  if (reads)
    editor.atStart(*traffic.region, build);
  else
    editor.atEnd(*traffic.region, build);
}

} // namespace

void addMovers(Kernel &kernel, const OpSet &bursting) {
  if (bursting.empty())
    return;
  Bundles bundles;
  gather(kernel.body->top, {.region = &kernel.body->top}, bundles);
  const auto isWorthMoving = [&](const BundleAccesses &traffic) {
    return mayMove(kernel, traffic, bursting) && willBeMerged(traffic);
  };
  // Loops that only prepare, as by loading a vector, need not keep a later nest from its mover.
  for (const auto &[bundle, traffic] : findLastReads(kernel.body->top)) {
    const auto movesEarlier = [&](const auto &other) {
      return isWorthMoving(other.second) &&
             other.second.loops.front()->op->id < traffic.loops.front()->op->id;
    };
    if (isWorthMoving(traffic) && llvm::none_of(bundles, movesEarlier)) {
      bundles[bundle] = traffic;
      break;
    }
  }
  Editor editor(kernel);
  for (const BundleAccesses &traffic : llvm::make_second_range(bundles))
    if (isWorthMoving(traffic))
      planMover(editor, traffic);
  editor.run();
}

} // namespace weir::reuse
