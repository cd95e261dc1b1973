#include "Machine.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::rates {
namespace {

using Block = Network::Block;
using Exit = Block::Exit;

/// An edge of the wait-for graph.
struct Wait {
  unsigned process = 0;
  /// Null unless it waits on a link.
  Thread::Transfer *transfer = nullptr;
};

class Machine {
public:
  Machine(const Network &sliced, State &current, Path &taken, std::vector<uint64_t> &needed)
      : network(sliced), state(current), path(taken), depths(needed) {}

  void advance();

private:
  unsigned linkOf(const Op &transfer) const { return network.slotOf.at(transfer.channel); }
  Affine &levelOf(const Op &transfer) { return *state.slots[linkOf(transfer)]; }
  const Block &blockOf(unsigned id) const {
    return network.processes[id].blocks[state.threads[id].block];
  }
  llvm::MutableArrayRef<Thread::Transfer> stageOf(unsigned id);
  unsigned otherEndOf(const Op &transfer) const;
  std::optional<Wait> waitOf(unsigned id);
  bool isBlockedAtAnyDepth(unsigned id, const Wait &wait) const;
  void checkEndedTasks();
  void overflowOne(llvm::ArrayRef<Wait> cycle);
  unsigned serve(unsigned id);
  unsigned pick();
  void transfer(unsigned id);
  void runBlock(unsigned id);
  void runLoopExit(unsigned id, SymbolicValues &values);
  void forget(unsigned id, unsigned firstBlock, unsigned lastBlock);

  const Network &network;
  State &state;
  Path &path;
  std::vector<uint64_t> &depths;
};

/// The transfers of one cycle happen together or not at all.
llvm::MutableArrayRef<Thread::Transfer> Machine::stageOf(unsigned id) {
  auto &waiting = state.threads[id].waiting;
  const Schedule &schedule = network.kernel.schedule();
  size_t count = 0;
  while (count < waiting.size() &&
         schedule[*waiting[count].op].cycle == schedule[*waiting.front().op].cycle)
    ++count;
  return {waiting.data(), count};
}

/// The innermost running process that has the other end of the link within it.
unsigned Machine::otherEndOf(const Op &transfer) const {
  for (unsigned id = network.processes.size(); id-- > 1;) {
    const Network::Process &process = network.processes[id];
    if (state.threads[id].isActive &&
        (transfer.is(Opcode::Write) ? process.reads : process.writes)[linkOf(transfer)])
      return id;
  }
  return 0;
}

std::optional<Wait> Machine::waitOf(unsigned id) {
  for (Thread::Transfer &each : stageOf(id))
    if (each.op->is(Opcode::Read) && !path.test(levelOf(*each.op) - 1))
      return Wait{otherEndOf(*each.op), &each};
  for (Thread::Transfer &each : stageOf(id))
    if (each.op->is(Opcode::Write) && !each.overflows &&
        path.test(levelOf(*each.op) - each.op->channel->depth))
      return Wait{otherEndOf(*each.op), &each};
  if (!state.threads[id].waiting.empty())
    return std::nullopt;
  if (state.threads[id].block == 0)
    for (const unsigned earlier : network.processes[id].after)
      if (state.threads[earlier].isActive)
        return Wait{earlier};
  if (blockOf(id).exit == Exit::Join)
    for (const unsigned child : llvm::reverse(blockOf(id).children))
      if (state.threads[child].isActive && !network.processes[child].isFreeRunning)
        return Wait{child};
  return std::nullopt;
}

/// A read of a word that is never written, or a write of one that is never read. The source does
/// neither, so this state arose from a wrong guess about data.
bool Machine::isBlockedAtAnyDepth(unsigned id, const Wait &wait) const {
  if (!state.threads[wait.process].isActive)
    return true;
  if (wait.transfer == nullptr)
    return false;
  while (id > wait.process && !network.processes[id].isFreeRunning)
    id = network.processes[id].parent;
  if (id != wait.process)
    return false;
  const Op &op = *wait.transfer->op;
  return op.is(Opcode::Read) ||
         (blockOf(id).exit == Exit::Join && llvm::is_contained(blockOf(id).drained, linkOf(op)));
}

/// Finding a wrong guess as soon as it shows keeps the guesses of different tasks from multiplying.
void Machine::checkEndedTasks() {
  if (llvm::all_of(state.threads, std::mem_fn(&Thread::isActive)))
    return;
  for (unsigned id = 0; id < state.threads.size(); ++id)
    for (Thread::Transfer &each : state.threads[id].waiting)
      if (const Wait wait{otherEndOf(*each.op), &each};
          wait.process != id && isBlockedAtAnyDepth(id, wait) &&
          (each.op->is(Opcode::Write) || !path.test(levelOf(*each.op) - 1)))
        throw Infeasible();
}

/// Spares depths that the user gave, and adds to a FIFO that is deep already.
void Machine::overflowOne(llvm::ArrayRef<Wait> cycle) {
  const auto rankOf = [](const Thread::Transfer *write) {
    const Channel &channel = *write->op->channel;
    return std::pair(!channel.requestedDepth, channel.depth);
  };
  Thread::Transfer *best = nullptr;
  for (const Wait &wait : cycle)
    if (Thread::Transfer *each = wait.transfer; each && each->op->is(Opcode::Write) &&
                                                !each->op->channel->handsOver &&
                                                (!best || rankOf(each) > rankOf(best)))
      best = each;
  if (best == nullptr)
    throw Infeasible();
  // Without counters, nothing could bound the need.
  if (network.widestTracked == 1)
    throw GaveUp();
  best->overflows = true;
}

/// Follows the wait-for graph from `id` to a process that can move.
unsigned Machine::serve(unsigned id) {
  llvm::SmallVector<unsigned> waiters{id};
  llvm::SmallVector<Wait> waits;
  while (const std::optional<Wait> wait = waitOf(waiters.back())) {
    if (isBlockedAtAnyDepth(waiters.back(), *wait))
      throw Infeasible();
    waits.push_back(*wait);
    if (const auto *again = llvm::find(waiters, wait->process); again != waiters.end()) {
      overflowOne(llvm::ArrayRef(waits).drop_front(again - waiters.begin()));
      return serve(id);
    }
    waiters.push_back(wait->process);
  }
  return waiters.back();
}

/// Readers go first, and a process that only writes moves when another waits for it.
unsigned Machine::pick() {
  const unsigned count = state.threads.size();
  if (network.hasFreeRunning) {
    do
      state.turn = (state.turn + 1) % count;
    while (!state.threads[state.turn].isActive ||
           (state.turn != 0 && !network.processes[state.turn].isFreeRunning));
    return serve(state.turn);
  }
  for (const bool hasTransfers : {false, true})
    for (unsigned id = count; id-- > 0;)
      if (const Thread &thread = state.threads[id];
          thread.isActive && (hasTransfers ? thread.consumes : thread.waiting.empty()) &&
          !waitOf(id))
        return id;
  return serve(0);
}

void Machine::transfer(unsigned id) {
  const llvm::ArrayRef<Thread::Transfer> stage = stageOf(id);
  for (const Thread::Transfer &each : stage)
    if (each.overflows) {
      const Constraints &constraints = path.constraints();
      const Wide most = constraints.highest(constraints.resolve(levelOf(*each.op) + 1))
                            .value_or(TokenSimulation::unbounded);
      uint64_t &depth = depths[linkOf(*each.op)];
      depth = static_cast<uint64_t>(std::clamp<Wide>(most, depth, TokenSimulation::unbounded));
    }
  for (const Thread::Transfer &each : stage)
    levelOf(*each.op).constant += each.op->is(Opcode::Write) ? 1 : -1;
  auto &waiting = state.threads[id].waiting;
  waiting.erase(waiting.begin(), waiting.begin() + stage.size());
}

/// Dead values would make equal states look different.
void Machine::forget(unsigned id, unsigned firstBlock, unsigned lastBlock) {
  for (auto [slot, value] : llvm::zip(network.slots, state.slots))
    if (slot.process == id && slot.block >= firstBlock && slot.block <= lastBlock)
      value.reset();
}

void Machine::runLoopExit(unsigned id, SymbolicValues &values) {
  Thread &thread = state.threads[id];
  const Block &block = blockOf(id);
  const Loop &loop = *block.op->loop;
  const bool isEntry = block.exit == Exit::EnterLoop;
  const bool iterates = values.holds(isEntry ? loop.op->predicate : loop.repeat);
  llvm::SmallVector<std::pair<unsigned, Value>, 8> updates;
  for (const Carried &carried : loop.carried)
    if (const auto slot = network.slotOf.find(iterates ? carried.variable : carried.result);
        slot != network.slotOf.end())
      updates.emplace_back(slot->second, values.valueOf(isEntry ? carried.initial : carried.next));
  if (!isEntry)
    forget(id, block.target, thread.block);
  for (auto &[slot, value] : updates)
    state.slots[slot] = std::move(value);
  thread.block = iterates == isEntry ? thread.block + 1 : block.target;
}

void Machine::runBlock(unsigned id) {
  Thread &thread = state.threads[id];
  const Block &block = blockOf(id);
  SymbolicValues values(network, state.slots, path);
  for (const Op *op : block.effects)
    values.perform(*op);
  if (id == 0 && thread.block == 0)
    values.excludeOverruns();
  for (const Op *op : block.transfers)
    if (values.holds(op->predicate))
      thread.waiting.push_back({op});
  thread.consumes =
      llvm::any_of(thread.waiting, [](const auto &each) { return each.op->is(Opcode::Read); });
  for (const unsigned link : block.drained)
    if (path.test(*state.slots[link] - 1))
      throw Infeasible();

  if (block.exit == Exit::EnterLoop || block.exit == Exit::RepeatLoop)
    return runLoopExit(id, values);
  if (block.exit == Exit::Fork && !values.holds(block.op->predicate)) {
    thread.block = block.target;
  } else if (block.exit == Exit::Finish || block.exit == Exit::NextCall) {
    // Free-running tasks go on using the kernel's values.
    if (id != 0 || block.exit == Exit::NextCall)
      forget(id, 0, thread.block);
    thread = {.isActive = block.exit == Exit::NextCall};
  } else {
    if (block.exit == Exit::Fork)
      for (const unsigned child : block.children)
        state.threads[child].isActive = true;
    ++thread.block;
  }
}

void Machine::advance() {
  const unsigned id = pick();
  path.sign(id);
  transfer(id);
  if (state.threads[id].waiting.empty())
    runBlock(id);
  checkEndedTasks();
}

} // namespace

State::State(const Network &network)
    : threads(network.processes.size()), slots(network.slots.size()) {
  threads.front().isActive = true;
  std::fill_n(slots.begin(), network.links.size(), Affine());
  for (const Memory *memory : network.statics)
    slots[network.slotOf.at(memory)] =
        memory->contents.empty() ? 0 : memory->contents.get(0).getSExtValue();
}

llvm::hash_code State::hashOfPlace() const {
  llvm::SmallVector<unsigned, 64> words{turn};
  for (const Thread &thread : threads) {
    words.push_back(thread.isActive ? thread.block + 1 : 0);
    for (const Thread::Transfer &each : thread.waiting)
      words.push_back(each.op->id);
  }
  return llvm::hash_combine_range(words);
}

bool State::hasEnded() const { return llvm::none_of(threads, std::mem_fn(&Thread::isActive)); }

void advance(const Network &network, State &state, Path &path, std::vector<uint64_t> &depths) {
  Machine(network, state, path, depths).advance();
}

} // namespace weir::rates
