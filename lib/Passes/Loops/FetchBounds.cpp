#include "NestPlan.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Graph/TaskResult.h"
#include "weir/Passes/Loops.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>

namespace weir {
namespace {

bool isOnBus(const Op *op) {
  return op->memory != nullptr && op->memory->port != nullptr &&
         op->memory->port->protocol == Protocol::AxiMaster;
}

/// What a loop of rows does to find the bounds of each.
struct Bounds {
  OpSet slice;
  /// The part of it that depends on a load.
  OpSet loaded;
  /// Those that the rest of the loop uses.
  std::vector<Op *> sent;
};

OpSet sliceOf(const Loop &outer, const Loop &inner) {
  OpSet slice = sources(outer, {inner.count(), inner.op->predicate});
  for (bool grows = true; grows;) {
    grows = false;
    for (const Carried &carried : outer.carried)
      if (slice.contains(carried.variable))
        grows |= llvm::set_union(slice, sources(outer, carried.next));
  }
  return slice;
}

std::optional<Bounds> findBounds(const Loop &outer, const Loop &inner) {
  Bounds bounds{sliceOf(outer, inner)};
  const auto isInSlice = [&](const Op *op) { return bounds.slice.contains(op); };
  llvm::SmallVector<const Op *> loads;
  for (const Op *op : bounds.slice) {
    if (op->loop == &inner || !op->lanes.empty())
      return std::nullopt;
    if (!op->isEffect())
      continue;
    if (!op->is(Opcode::Load) || op->isVolatile() || isOnBus(op) ||
        !llvm::all_of(accessesOf(outer.body, *op->memory), isInSlice))
      return std::nullopt;
    loads.push_back(op);
  }
  if (llvm::none_of(loads, [](const Op *op) { return isSlow(*op); }))
    return std::nullopt;
  const OpSet reached = dependents(outer.body, loads);
  OpSet used;
  walk(outer.body, [&](const Op &op) {
    if (!isInSlice(&op))
      forEachUse(op, [&](const Op *value) { used.insert(value); });
  });
  for (const Carried &carried : outer.carried)
    used.insert(carried.next);
  for (Op *op : outer.body) {
    if (!isInSlice(op) || !reached.contains(op))
      continue;
    bounds.loaded.insert(op);
    if (used.contains(op))
      bounds.sent.push_back(op);
  }
  return bounds;
}

/// The bits that tell a value, and whether the rest repeat the last of those.
std::pair<unsigned, bool> significantBitsOf(const Op &op) {
  if (op.type.isFloat || !op.range)
    return {op.width(), false};
  const bool isSigned = op.range->low < 0;
  return {std::clamp(isSigned ? op.range->signedBits() : op.range->bits(), 1U, op.width()),
          isSigned};
}

class BoundsFetcher : public Rewriter {
public:
  BoundsFetcher(Kernel &target, PassContext &context) : Rewriter(target) {
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (!op.is(Opcode::Loop) || !op.loop->isInnermost() || nest.empty() ||
          !nest.back()->isCounted() || nest.back()->info->isHelper ||
          llvm::any_of(op.loop->body, isOnBus))
        return;
      if (auto bounds = findBounds(*nest.back(), *op.loop);
          bounds && flattensGivenBounds(*nest.back(), *op.loop, context))
        plans[nest.back()] = std::move(*bounds);
    });
  }

  bool hasWork() const { return !plans.empty(); }

private:
  Task &beginTask(std::string name, Location location) {
    return build.beginTask(kernel.taskInfos.emplace_back(TaskInfo{std::move(name), location}));
  }

  void buildFetch(const Loop &old, const Bounds &bounds, Channel &channel) {
    LoopInfo &info = kernel.loopInfos.emplace_back(LoopInfo{
        .name = channel.name, .indexName = old.info->indexName, .location = old.info->location});
    Loop &loop = build.beginLoop(info, map(old.op->predicate), map(old.count()));
    bind(old.index, Builder::named(loop.index, old.index->name));
    const auto own = llvm::make_filter_range(
        old.carried, [&](const Carried &each) { return bounds.slice.contains(each.variable); });
    for (const Carried &carried : own)
      bind(carried.variable, Builder::named(build.addVariable(loop, map(carried.initial), {},
                                                              carried.variable->range),
                                            *carried.variable));
    for (Op *op : old.body)
      if (bounds.slice.contains(op))
        visit(*op);
    llvm::SmallVector<Op *> fields;
    for (Op *op : bounds.sent)
      fields.push_back(build.resize(map(op), significantBitsOf(*op).first));
    build.write(channel, build.concat(fields), build.boolean(true));
    for (const Carried &carried : own)
      Builder::setNext(map(carried.variable), map(carried.next));
    build.endLoop();
  }

  void buildRows(Loop &old, const Bounds &bounds, Channel &channel) {
    openLoop(old);
    Op *word = build.read(channel, build.boolean(true));
    unsigned offset = 0;
    for (const Op *op : bounds.sent) {
      const auto [bits, isSigned] = significantBitsOf(*op);
      Op *value = build.resize(build.extract(word, offset, bits), op->width(), isSigned);
      bind(op, Builder::named(build.bitcast(value, op->type.isFloat), *op));
      offset += bits;
    }
    for (Op *op : old.body)
      if (!bounds.loaded.contains(op))
        visit(*op);
    closeLoop(old);
  }

  void rewriteLoop(Loop &old) override {
    const auto found = plans.find(&old);
    if (found == plans.end())
      return copyLoop(old);
    const Bounds &bounds = found->second;
    const Location location = old.info->location;
    Channel &channel = kernel.channels.emplace_back(Channel{old.info->name + "_bounds", location});
    for (const Op *op : bounds.sent)
      channel.element.width += significantBitsOf(*op).first;

    llvm::SmallVector<Task *> tasks = {&beginTask(channel.name, location)};
    buildFetch(old, bounds, channel);
    build.endTask();
    tasks.push_back(&beginTask(old.info->name, location));
    buildRows(old, bounds, channel);
    std::vector<std::pair<const Op *, TaskResult>> results;
    for (const Carried &carried : old.carried)
      if (uses[carried.result->id] != 0)
        results.emplace_back(carried.result, TaskResult(kernel, build, map(carried.result),
                                                        old.info->name + "_result", location));
    build.endTask();
    build.location = location;
    build.dataflow(tasks, build.boolean(true));
    for (const auto &[result, value] : results)
      bind(result, value.load(build));
  }

  llvm::DenseMap<const Loop *, Bounds> plans;
  std::vector<unsigned> uses = countUses(*kernel.body);
};

} // namespace

void fetchBoundsAhead(Kernel &kernel, PassContext &context) {
  if (BoundsFetcher fetcher(kernel, context); fetcher.hasWork())
    fetcher.run();
}

} // namespace weir
