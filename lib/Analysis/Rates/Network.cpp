#include "Network.h"

#include "Control.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::rates {
namespace {

using Block = Network::Block;
using Exit = Block::Exit;

class Slicer {
public:
  explicit Slicer(Network &target);

private:
  bool isLinked(const Op &op) const {
    return isTransfer(op) && network.slotOf.contains(op.channel);
  }
  bool isTracked(const Op &op) const { return op.isAccess() && network.slotOf.contains(op.memory); }
  void survey(const Region &region, const Op *parent, bool isRepeated);
  void include(const Op *op);
  void includeSources(const Op &op);
  void includeAssertions();

  void addInputs();
  void addSlot(const void *object, unsigned width, unsigned process, unsigned block);
  void use(const Op *value, unsigned process);
  Block &close(unsigned process, Exit exit, const Op *op = nullptr);
  void addRegion(const Region &region, unsigned process);
  void addLoop(const Loop &loop, unsigned process);
  void addTasks(const Op &region, unsigned process);
  unsigned addProcess(unsigned parent, bool isFreeRunning);
  std::vector<unsigned> linksWithin(const Region &region) const;
  std::vector<Block> &blocksOf(unsigned process) { return network.processes[process].blocks; }

  Network &network;
  const Region &top;
  /// Something carries over from one call to the next, so that one call does not stand for all.
  bool hasHistory = false;
  bool callsHaveEffects = false;
  llvm::DenseMap<const Op *, const Op *> parents;
  OpSet members;
  std::vector<const Op *> pending;
  /// The process and block of each value.
  llvm::DenseMap<const Op *, std::pair<unsigned, unsigned>> homes;
  llvm::DenseMap<const Channel *, unsigned> transferCounts;
};

void Slicer::survey(const Region &region, const Op *parent, bool isRepeated) {
  for (const Op *op : region) {
    parents[op] = parent;
    network.isSteady[op->id] =
        !isRepeated || (!op->isEffect() && llvm::all_of(op->operands, [&](const Op *operand) {
          return operand->is(Opcode::Constant) || operand->is(Opcode::Input) ||
                 network.isSteady[operand->id];
        }));
    if (isLinked(*op)) {
      ++transferCounts[op->channel];
      include(op);
    }
    if (op->is(Opcode::Loop))
      survey(op->loop->body, op, true);
    for (const Task *task : op->tasks) {
      const size_t before = members.size();
      survey(task->body, op, isRepeated);
      network.hasFreeRunning |= members.size() != before && isFreeRunning(*task);
    }
  }
}

void Slicer::include(const Op *op) {
  if (op != nullptr && members.insert(op).second)
    pending.push_back(op);
}

void Slicer::includeSources(const Op &op) {
  include(parents.lookup(&op));
  if (op.is(Opcode::Load) && hasHistory && op.memory->isStatic && op.memory->dimensions.empty() &&
      op.width() <= 64 && op.lanes.empty() && !isTracked(op)) {
    addSlot(op.memory, op.width(), Network::Slot::permanent, 0);
    network.statics.push_back(op.memory);
    for (const Op *access : accessesOf(top, *op.memory))
      if (access->is(Opcode::Store))
        include(access);
  }
  if (op.isEffect() && (op.width() == 0 || isLinked(op)))
    include(op.predicate);
  if (op.is(Opcode::Loop))
    include(op.loop->repeat);
  if (op.is(Opcode::Store) || op.is(Opcode::Assert) || !Control::isUnknown(op))
    for (const Op *operand : op.operands)
      include(operand);
  if (op.is(Opcode::Variable) || op.is(Opcode::Result)) {
    const Carried &carried = carriedOf(&op);
    include(op.loop->op);
    if (!Control::isUnknown(op))
      for (const Op *source : {carried.variable, carried.initial, carried.next})
        include(source);
  }
}

/// Those that relate the arguments of the slice to each other, such as `width % 2 == 0`.
void Slicer::includeAssertions() {
  llvm::DenseSet<const Port *> arguments;
  for (const Op *op : members)
    if (op->is(Opcode::Input))
      arguments.insert(op->port);
  walk(top, [&](const Op &op) {
    const Op *parent = parents.lookup(&op);
    bool isRelevant = op.is(Opcode::Assert) && (parent == nullptr || members.contains(parent));
    if (!isRelevant)
      return;
    for (const Op *root : {op.predicate, op.operands.front()})
      forEachSource(root, [&](const Op &source) {
        isRelevant &= source.is(Opcode::Constant) || arguments.contains(source.port);
      });
    if (isRelevant)
      include(&op);
  });
}

void Slicer::addSlot(const void *object, unsigned width, unsigned process, unsigned block) {
  if (network.slotOf.try_emplace(object, network.slots.size()).second)
    network.slots.push_back({width, process, block});
}

/// An argument may have several operations, which share a slot.
void Slicer::addInputs() {
  for (const Op &op : network.kernel.body->ops)
    if (op.is(Opcode::Input) && members.contains(&op)) {
      if (!network.slotOf.contains(op.port))
        blocksOf(0).front().effects.push_back(&op);
      addSlot(op.port, op.width(), 0, 0);
      network.slotOf.try_emplace(&op, network.slotOf.lookup(op.port));
    }
}

void Slicer::use(const Op *value, unsigned process) {
  const auto home = homes.find(value);
  if (home != homes.end() &&
      home->second != std::pair<unsigned, unsigned>(process, blocksOf(process).size() - 1))
    addSlot(value, value->width(), home->second.first, home->second.second);
}

/// Returns the block that it ended.
Block &Slicer::close(unsigned process, Exit exit, const Op *op) {
  // These happen only once the transfers before them have.
  if (exit >= Exit::Fork && !blocksOf(process).back().transfers.empty())
    close(process, Exit::Next);
  if (exit == Exit::Fork)
    use(op->predicate, process);
  blocksOf(process).emplace_back();
  Block &block = *std::prev(blocksOf(process).end(), 2);
  block.exit = exit;
  block.op = op;
  llvm::stable_sort(block.transfers,
                    [&schedule = network.kernel.schedule()](const Op *a, const Op *b) {
                      return schedule[*a].cycle < schedule[*b].cycle;
                    });
  return block;
}

void Slicer::addLoop(const Loop &loop, unsigned process) {
  auto carried = llvm::make_filter_range(loop.carried, [&](const Carried &each) {
    return members.contains(each.variable) && !Control::isUnknown(*each.variable);
  });
  use(loop.op->predicate, process);
  for (const Carried &each : carried)
    use(each.initial, process);
  close(process, Exit::EnterLoop, loop.op);
  const unsigned first = blocksOf(process).size() - 1;
  addRegion(loop.body, process);
  const unsigned last = blocksOf(process).size() - 1;
  use(loop.repeat, process);
  for (const Carried &each : carried) {
    use(each.next, process);
    for (const Op *value : {each.variable, each.result})
      if (members.contains(value))
        addSlot(value, value->width(), process, last);
  }
  close(process, Exit::RepeatLoop, loop.op).target = first;
  blocksOf(process)[first - 1].target = last + 1;
}

unsigned Slicer::addProcess(unsigned parent, bool isFreeRunning) {
  const bool outlivesCall =
      isFreeRunning || (!network.processes.empty() && network.processes[parent].outlivesCall);
  const llvm::BitVector none(network.links.size());
  network.processes.push_back({parent, {Block()}, {}, isFreeRunning, outlivesCall, none, none});
  return network.processes.size() - 1;
}

/// The links that only `region` uses, and that keep no words beyond it.
std::vector<unsigned> Slicer::linksWithin(const Region &region) const {
  llvm::DenseMap<const Channel *, unsigned> counts;
  walk(region, [&](const Op &op) { counts[op.channel] += isLinked(op) ? 1 : 0; });
  std::vector<unsigned> found;
  for (unsigned link = 0; link < network.links.size(); ++link) {
    const Channel *channel = network.links[link];
    const bool isKept = channel->isStatic || llvm::any_of(network.processes, [&](const auto &each) {
                          return each.outlivesCall && (each.reads[link] || each.writes[link]);
                        });
    if (!isKept && counts.lookup(channel) == transferCounts.lookup(channel))
      found.push_back(link);
  }
  return found;
}

void Slicer::addTasks(const Op &region, unsigned process) {
  close(process, Exit::Fork, &region);
  const unsigned fork = blocksOf(process).size() - 2;
  llvm::DenseMap<const TaskInfo *, unsigned> ids;
  std::vector<unsigned> children;
  // A task without members still passes on the order between others.
  for (const Task *task : region.tasks) {
    const bool isUsed = llvm::any_of(task->body, [&](Op *op) { return members.contains(op); });
    const unsigned child = addProcess(process, isUsed && isFreeRunning(*task));
    children.push_back(ids[task->info] = child);
    for (const TaskInfo *earlier : task->info->after)
      if (ids.contains(earlier))
        network.processes[child].after.push_back(ids[earlier]);
    addRegion(task->body, child);
    close(child, Exit::Finish);
    network.processes[process].reads |= network.processes[child].reads;
    network.processes[process].writes |= network.processes[child].writes;
  }
  Block &join = close(process, Exit::Join, &region);
  join.children = blocksOf(process)[fork].children = children;
  blocksOf(process)[fork].target = fork + 2;
  for (const unsigned link : linksWithin({const_cast<Op *>(&region)}))
    if (llvm::none_of(children, [&](unsigned child) {
          return network.processes[child].reads[link] && network.processes[child].writes[link];
        }))
      join.drained.push_back(link);
}

void Slicer::addRegion(const Region &region, unsigned process) {
  for (const Op *op : region) {
    if (!members.contains(op))
      continue;
    if (op->is(Opcode::Loop)) {
      addLoop(*op->loop, process);
      continue;
    }
    if (op->is(Opcode::Dataflow)) {
      addTasks(*op, process);
      continue;
    }
    forEachUse(*op, [&](const Op *used) {
      if (!isLinked(*op) || used == op->predicate)
        use(used, process);
    });
    Network::Process &owner = network.processes[process];
    homes[op] = {process, owner.blocks.size() - 1};
    owner.blocks.back().effects.push_back(op);
    if (isLinked(*op)) {
      owner.blocks.back().transfers.push_back(op);
      (op->is(Opcode::Write) ? owner.writes : owner.reads).set(network.slotOf[op->channel]);
    }
    callsHaveEffects |= (isLinked(*op) || op->is(Opcode::Store)) && !owner.outlivesCall;
  }
}

Slicer::Slicer(Network &target) : network(target), top(target.kernel.body->top) {
  for (const Channel *channel : network.links)
    addSlot(channel, 0, Network::Slot::permanent, 0);
  survey(top, nullptr, false);
  hasHistory =
      network.hasFreeRunning || llvm::any_of(network.links, std::mem_fn(&Channel::isStatic));
  const auto includeAllSources = [&] {
    while (!pending.empty()) {
      const Op *op = pending.back();
      pending.pop_back();
      includeSources(*op);
    }
  };
  includeAllSources();
  includeAssertions();
  includeAllSources();

  addProcess(0, false);
  addInputs();
  addRegion(top, 0);
  close(0, hasHistory && callsHaveEffects ? Exit::NextCall : Exit::Finish).drained =
      linksWithin(top);
  for (Network::Process &process : network.processes)
    for (Block &block : process.blocks)
      std::erase_if(block.effects, [&](const Op *op) {
        return !network.slotOf.contains(op) && !isTracked(*op) && !op->is(Opcode::Assert);
      });
}

} // namespace

Network::Network(const Kernel &source, llvm::ArrayRef<Channel *> channels)
    : kernel(source), links(channels), isSteady(source.body->ops.size()) {
  const Slicer slicer(*this);
}

} // namespace weir::rates
