// C++ drops the unread words of a stream that is declared in a loop, in each iteration. A FIFO
// would hand them to the next.
#include "WordCounts.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Dataflow.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace dataflow {
namespace {

using Transfers = llvm::MapVector<Channel *, std::vector<Transfer>>;

void gather(const Region &region, std::vector<Level> &levels, Transfers &found) {
  for (const Op *op : region) {
    if (Channel *stream = op->channel; stream && stream->scope && stream->members.empty()) {
      const auto scope = llvm::find_if(levels, [&](const Level &level) {
        return level.isLoop() && level.op->loop->info == stream->scope;
      });
      if (scope != levels.end())
        found[stream].push_back({op, {scope, levels.end()}});
    }
    const auto enter = [&](const Region &body) {
      levels.push_back({op, &body});
      gather(body, levels, found);
      levels.pop_back();
    };
    if (op->is(Opcode::Loop))
      enter(op->loop->body);
    for (const Task *task : op->tasks)
      enter(task->body);
  }
}

/// The innermost region that holds all `transfers` and runs once for each life of their stream.
/// Null if tasks within it make some of them.
const Level *homeOf(llvm::ArrayRef<Transfer> transfers) {
  llvm::ArrayRef<Level> shared = transfers.front().levels;
  shared =
      shared.take_front(1 + shared.drop_front().take_until(std::mem_fn(&Level::isLoop)).size());
  for (const Transfer &transfer : transfers)
    shared = shared.take_front(std::ranges::mismatch(shared, transfer.levels).in1 - shared.begin());
  const auto isDirect = [&](const Transfer &transfer) {
    return llvm::all_of(llvm::drop_begin(transfer.levels, shared.size()),
                        std::mem_fn(&Level::isLoop));
  };
  return !shared.empty() && llvm::all_of(transfers, isDirect) ? &shared.back() : nullptr;
}

/// Whether words that the tasks of `region` read or load decide how many `transfers` there are.
bool followData(llvm::ArrayRef<Transfer> transfers, const Op &region) {
  const Region whole{const_cast<Op *>(&region)};
  std::vector<const Op *> data;
  walk(whole, [&](const Op &op) {
    if (op.is(Opcode::Read) || (op.is(Opcode::Load) && op.memory->role != Memory::Role::Rom))
      data.push_back(&op);
  });
  const OpSet varying = dependents(whole, data);
  const auto varies = [&](const Level &level) {
    return level.isLoop() &&
           (varying.contains(level.op) || varying.contains(level.op->loop->repeat));
  };
  return llvm::any_of(transfers, [&](const Transfer &transfer) {
    return varying.contains(transfer.op->predicate) ||
           llvm::any_of(llvm::drop_begin(transfer.levels), varies);
  });
}

class Drainer : public Rewriter {
public:
  using Rewriter::Rewriter;

  void plan(Channel &stream, llvm::ArrayRef<Transfer> transfers) {
    std::vector<Transfer> writes;
    std::vector<Transfer> reads;
    for (const Transfer &transfer : transfers)
      if (transfer.op->is(Opcode::Write) || transfer.op->is(Opcode::Read))
        (transfer.op->is(Opcode::Write) ? writes : reads).push_back(transfer);
    const Balance balance = compareCounts(writes, reads);
    if (writes.empty() || reads.empty() || balance == Balance::LeavesNone)
      return;
    if (const Level *home = homeOf(transfers)) {
      unread[&stream] = &kernel.memories.emplace_back(
          Memory{.name = stream.name + "_unread", .location = stream.location, .element = {32}});
      ends[home->body].emplace_back(&stream, End::Both);
      stream.scope = nullptr;
      return;
    }
    const Level *writer = homeOf(writes);
    const Level *reader = homeOf(reads);
    const bool isPolled = writes.size() + reads.size() != transfers.size();
    if (!writer || !reader || writer->isLoop() || reader->isLoop() || isPolled ||
        reads.front().op->id < writes.back().op->id)
      return;
    // A mark hides a stream's rate from the deadlock proof, so where tests of counters decide, it
    // needs a call that shows words left.
    const Op &region = *writes.front().levels[1].op;
    if (balance == Balance::Unknown && !followData(transfers, region) &&
        !isSeenUnbalanced(kernel, writes, reads))
      return;
    unmarked[&stream] = std::exchange(stream.element, {stream.element.width + 1});
    // All tasks take the streams in one order, so that they cannot wait for each other in a cycle.
    ends[writer->body].emplace_back(&stream, End::Writer);
    ends[reader->body].emplace_back(&stream, End::Reader);
    stream.scope = nullptr;
  }

  bool hasPlans() const { return !ends.empty(); }

private:
  enum class End { Both, Writer, Reader };

  Op *rewrite(Op &old) override {
    if (!old.is(Opcode::Read) && !old.is(Opcode::Write))
      return copy(old);
    Op *predicate = predicateOf(old);
    if (Memory *count = unread.lookup(old.channel)) {
      Op *before = build.load(*count, {}, build.boolean(true));
      build.store(*count, build.withConstant(Opcode::Add, before, old.is(Opcode::Write) ? 1 : -1),
                  {}, predicate);
    }
    const auto plain = unmarked.find(old.channel);
    if (plain == unmarked.end())
      return copy(old);
    const Type type = plain->second;
    if (old.is(Opcode::Read))
      return build.bitcast(build.resize(build.read(*old.channel, predicate), type.width),
                           type.isFloat);
    return build.write(*old.channel,
                       build.resize(build.bitcast(map(old.storedValue()), false), type.width + 1),
                       predicate);
  }

  void rewriteRegion(const Region &old) override {
    Op *always = build.boolean(true);
    const auto own = ends.lookup(&old);
    for (const auto [stream, end] : own)
      if (end == End::Both)
        build.store(*unread[stream], build.constant(32, 0), {}, always);
    Rewriter::rewriteRegion(old);
    for (const auto [stream, end] : own) {
      build.location = stream->location;
      const unsigned width = stream->element.width;
      if (end == End::Writer) {
        build.write(*stream, build.constant(llvm::APInt::getSignMask(width)), always);
        continue;
      }
      build.beginLoop(kernel.loopInfos.emplace_back(
                          LoopInfo{.name = stream->name + "_drain", .location = stream->location}),
                      always, end == End::Both ? build.load(*unread[stream], {}, always) : nullptr);
      Op *word = build.read(*stream, always);
      build.endLoop(end == End::Both ? nullptr : build.bitNot(build.extract(word, width - 1, 1)));
    }
  }

  /// For a stream within one task: how many words it holds.
  llvm::DenseMap<const Channel *, Memory *> unread;
  /// For one between tasks, whose words gain a bit that marks the end: their type without it.
  llvm::DenseMap<const Channel *, Type> unmarked;
  llvm::DenseMap<const Region *, std::vector<std::pair<Channel *, End>>> ends;
};

} // namespace
} // namespace dataflow

void drainStreams(Kernel &kernel, PassContext & /*context*/) {
  using namespace dataflow;
  if (llvm::none_of(kernel.channels, std::mem_fn(&Channel::scope)))
    return;
  Transfers streams;
  std::vector<Level> levels;
  gather(kernel.body->top, levels, streams);
  Drainer drainer(kernel);
  for (auto &[stream, transfers] : streams)
    drainer.plan(*stream, transfers);
  if (drainer.hasPlans())
    drainer.run();
}

} // namespace weir
