#include "PortSharing.h"

#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Graph/TaskResult.h"

namespace weir::reuse {
namespace {

/// Whether two accesses use one RAM port, or the read channel of one `m_axi` bundle.
bool compete(const Op &a, const Op &b) {
  const Port *first = a.isAccess() ? a.memory->port : nullptr;
  const Port *second = b.isAccess() ? b.memory->port : nullptr;
  if (!first || !second || first->protocol != second->protocol)
    return false;
  if (first->protocol == Protocol::AxiMaster)
    return first->bundle == second->bundle && a.is(Opcode::Load) && b.is(Opcode::Load);
  return first->protocol == Protocol::Memory && first == second;
}

/// Whether the helper shares a port of this protocol with other operations of `region`.
bool sharesPort(Op &helper, const Region &region, Protocol protocol) {
  bool shares = false;
  walk(helper.loop->body, [&](const Op &own) {
    if (!own.isAccess() || !own.memory->port || own.memory->port->protocol != protocol)
      return;
    for (Op *other : region)
      if (other != &helper)
        walk({other}, [&](const Op &op) { shares |= compete(own, op); });
  });
  return shares;
}

bool isHelper(const Op *op) { return op->is(Opcode::Loop) && op->loop->info->isHelper; }

bool anyHelperShares(const Region &helpers, const Region &region, Protocol protocol) {
  return llvm::any_of(helpers,
                      [&](Op *op) { return isHelper(op) && sharesPort(*op, region, protocol); });
}

class PortSharer : public Rewriter {
public:
  explicit PortSharer(Kernel &target) : Rewriter(target) {
    const Region &top = kernel.body->top;
    // Each helper stands before the one that it feeds.
    std::vector<Region> chains;
    Region bursts;
    for (Op *op : top) {
      if (op->is(Opcode::Burst))
        bursts.push_back(op);
      if (!op->is(Opcode::Loop))
        continue;
      burstsOf[op] = std::exchange(bursts, {});
      Region feeders;
      const std::vector<Channel *> channels = usedChannels({op});
      for (Region &chain : chains)
        if (llvm::any_of(usedChannels(chain),
                         [&](Channel *each) { return llvm::is_contained(channels, each); }))
          llvm::append_range(feeders, std::exchange(chain, {}));
      if (op->loop->info->isHelper && (!feeders.empty() || sharesPort(*op, top, Protocol::Memory) ||
                                       sharesPort(*op, top, Protocol::AxiMaster))) {
        feeders.push_back(op);
        chains.push_back(std::move(feeders));
      } else if (anyHelperShares(feeders, top, Protocol::Memory)) {
        moved.insert_range(feeders);
        moved.insert_range(burstsOf[op]);
        for (const Op *helper : feeders)
          moved.insert_range(burstsOf[helper]);
        helpersOf[op->loop] = std::move(feeders);
      }
    }
    // The remaining helpers feed a read outside any loop, such as that of a preloaded table. They
    // run to their end before it, and need no task.
    for (const Region &chain : chains)
      for (const Op *helper : chain)
        helper->loop->info->isHelper = false;
  }

  bool isNeeded() const { return !moved.empty(); }

private:
  Op *rewrite(Op &old) override { return moved.contains(&old) ? nullptr : copy(old); }

  /// A burst must be announced in the task that makes its accesses.
  void copyWithBursts(Loop &old) {
    for (const Op *burst : burstsOf.lookup(old.op))
      copy(*burst);
    copyLoop(old);
  }

  void rewriteLoop(Loop &old) override {
    if (moved.contains(old.op))
      return;
    const Region helpers = helpersOf.lookup(&old);
    if (helpers.empty())
      return Rewriter::rewriteLoop(old);
    const LoopInfo &info = *old.info;
    Task &task = build.beginTask(kernel.taskInfos.emplace_back(TaskInfo{info.name, info.location}));
    for (const Op *helper : helpers)
      copyWithBursts(*helper->loop);
    copyWithBursts(old);
    llvm::SmallVector<std::pair<Op *, TaskResult>> results;
    for (const Carried &carried : old.carried)
      if (uses[carried.result->id] != 0)
        results.emplace_back(carried.result,
                             TaskResult(kernel, build, map(carried.result),
                                        info.name + "_result" + std::to_string(carried.result->id),
                                        info.location));
    build.endTask();
    build.location = info.location;
    build.dataflow({&task}, build.boolean(true));
    for (const auto &[value, result] : results)
      bind(value, result.load(build));
  }

  OpSet moved;
  /// Those that stand between each loop and the one before.
  llvm::DenseMap<const Op *, Region> burstsOf;
  llvm::DenseMap<const Loop *, Region> helpersOf;
  std::vector<unsigned> uses = countUses(*kernel.body);
};

} // namespace

Region takeEarlierReaders(Region &top) {
  Region helpers;
  llvm::copy_if(top, std::back_inserter(helpers), isHelper);
  const std::vector<Channel *> channels = usedChannels(helpers);
  const auto isFed = [&](Op *op) {
    return !isHelper(op) && llvm::any_of(usedChannels({op}), [&](const Channel *channel) {
      return llvm::is_contained(channels, channel);
    });
  };
  const auto firstFed = llvm::find_if(top, isFed);
  Region earlier;
  Region rest;
  for (auto at = top.begin(); at != top.end(); ++at) {
    // A burst stays with the loop that follows it.
    const auto owner =
        !(*at)->is(Opcode::Burst)
            ? at
            : std::find_if(at, top.end(), [](const Op *op) { return op->is(Opcode::Loop); });
    (owner < firstFed && !isHelper(*owner) ? earlier : rest).push_back(*at);
  }
  if (!anyHelperShares(helpers, earlier, Protocol::AxiMaster) ||
      anyHelperShares(helpers, rest, Protocol::AxiMaster))
    return {};
  top = std::move(rest);
  return earlier;
}

void timeMultiplexPorts(Kernel &kernel) {
  if (PortSharer sharer(kernel); sharer.isNeeded())
    sharer.run();
}

} // namespace weir::reuse
