// C++ drops the unread words of a stream that is declared in a loop, in each iteration. A FIFO
// would hand them to the next.
#include "WordCounts.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Dataflow.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace dataflow {
namespace {

using Transfers = llvm::MapVector<Channel *, std::vector<Transfer>>;

/// The streams that a transfer on `stream` may mean.
llvm::ArrayRef<Channel *> membersOf(Channel *const &stream) {
  return stream->members.empty() ? llvm::ArrayRef(stream) : llvm::ArrayRef(stream->members);
}

void gather(const Region &region, std::vector<Level> &levels, Transfers &found) {
  for (const Op *op : region) {
    for (Channel *stream : op->channel ? membersOf(op->channel) : llvm::ArrayRef<Channel *>()) {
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
/// Null if they lie in several copies of its loop.
const Level *homeOf(llvm::ArrayRef<Transfer> transfers) {
  llvm::ArrayRef<Level> shared = transfers.front().levels;
  shared =
      shared.take_front(1 + shared.drop_front().take_until(std::mem_fn(&Level::isLoop)).size());
  for (const Transfer &transfer : transfers)
    shared = shared.take_front(std::ranges::mismatch(shared, transfer.levels).in1 - shared.begin());
  return shared.empty() ? nullptr : &shared.back();
}

/// Whether `home` makes all `transfers` itself, and no task within it does.
bool areDirect(llvm::ArrayRef<Transfer> transfers, const Level &home) {
  return llvm::all_of(transfers, [&](const Transfer &transfer) {
    return std::all_of(llvm::find(transfer.levels, home) + 1, transfer.levels.end(),
                       std::mem_fn(&Level::isLoop));
  });
}

bool isOneTask(llvm::ArrayRef<Transfer> transfers) {
  const Level *home = transfers.empty() ? nullptr : homeOf(transfers);
  return home != nullptr && !home->isLoop() && areDirect(transfers, *home);
}

/// How often `transfers` can happen in one life of their stream.
std::optional<uint64_t> mostWords(llvm::ArrayRef<Transfer> transfers) {
  constexpr uint64_t limit = UINT32_MAX;
  uint64_t total = 0;
  for (const Transfer &transfer : transfers) {
    uint64_t words = 1;
    for (const Level &level : llvm::drop_begin(transfer.levels))
      if (level.isLoop())
        words = llvm::SaturatingMultiply(words, mostTrips(*level.op->loop, limit).value_or(limit));
    total = llvm::SaturatingAdd(total, words);
  }
  return total < limit ? std::optional(total) : std::nullopt;
}

/// Whether a pragma lets iterations of `loop` overlap.
bool isPipelined(const Kernel &kernel, const Op &loop) {
  const auto holdsIt = [&](const Region &body) {
    bool holds = false;
    walk(body, [&](const Op &op) { holds |= &op == &loop; });
    return holds;
  };
  bool found = kernel.pipelinePragma != nullptr;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && op.loop->info->pipelinePragma)
      found |= &op == &loop || holdsIt(op.loop->body);
    for (const Task *task : op.tasks)
      found |= task->info->calls && holdsIt(task->body);
  });
  return found;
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
    const Level *home = homeOf(transfers);
    if (writes.empty() || !home)
      return;
    const bool isDirect = areDirect(transfers, *home);
    const bool isPolled = writes.size() + reads.size() != transfers.size();
    const bool isChosen = llvm::any_of(
        transfers, [&](const Transfer &transfer) { return transfer.op->channel != &stream; });
    const Op &scope = *transfers.front().levels.front().op;
    // Once unrolling has told the members of an array apart, they may prove to be balanced.
    if (!isDirect && (isPolled || (isChosen && !scope.loop->info->unrollFactor)))
      return;
    stream.scope = nullptr;
    if (!isChosen && leavesNone(writes, reads))
      return;
    if (isDirect && !isPipelined(kernel, scope))
      stream.safeDepth = mostWords(writes);
    if (!isDirect && !isChosen && isOneTask(writes) && isOneTask(reads) &&
        reads.front().op->id > writes.back().op->id) {
      unmarked[&stream] = std::exchange(stream.element, {stream.element.width + 1});
      // All tasks take the streams in one order, so that they cannot wait for each other in a
      // cycle.
      ends[homeOf(writes)->body].emplace_back(&stream, End::Writer);
      ends[homeOf(reads)->body].emplace_back(&stream, End::Reader);
      return;
    }
    // Tasks cannot share a counter.
    static constexpr const char *suffixes[] = {"_unread", "_read"};
    for (const char *suffix : llvm::ArrayRef(suffixes).take_front(isDirect ? 1 : 2))
      counters[&stream].push_back(&kernel.memories.emplace_back(
          Memory{.name = stream.name + suffix, .location = stream.location, .element = {32}}));
    ends[home->body].emplace_back(&stream, End::Both);
  }

  bool hasPlans() const { return !ends.empty(); }

private:
  enum class End { Both, Writer, Reader };

  Op *rewrite(Op &old) override {
    if (!old.is(Opcode::Read) && !old.is(Opcode::Write))
      return copy(old);
    Op *predicate = predicateOf(old);
    for (const auto [index, stream] : llvm::enumerate(membersOf(old.channel)))
      if (const auto own = counters.lookup(stream); !own.empty()) {
        Memory *count = old.is(Opcode::Write) ? own.front() : own.back();
        Op *before = build.load(*count, {}, build.boolean(true));
        build.store(*count, build.withConstant(Opcode::Add, before, old.is(Opcode::Write) ? 1 : -1),
                    {},
                    stream == old.channel
                        ? predicate
                        : build.bitAnd(predicate, build.equals(map(old.operands.back()), index)));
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
    for (const Channel *stream : llvm::make_first_range(own))
      for (Memory *count : counters.lookup(stream))
        build.store(*count, build.constant(32, 0), {}, always);
    Rewriter::rewriteRegion(old);
    for (const auto [stream, end] : own) {
      build.location = stream->location;
      const unsigned width = stream->element.width;
      if (end == End::Writer) {
        build.write(*stream, build.constant(llvm::APInt::getSignMask(width)), always);
        continue;
      }
      Op *left = nullptr;
      for (Memory *count : counters.lookup(stream)) {
        Op *part = build.load(*count, {}, always);
        left = left ? build.binary(Opcode::Add, left, part) : part;
      }
      LoopInfo &info = kernel.loopInfos.emplace_back(
          LoopInfo{.name = stream->name + "_drain", .location = stream->location});
      // Room for one life is enough only while the next waits for this loop.
      info.flattenOff = stream->safeDepth.has_value();
      build.beginLoop(info, always, left);
      Op *word = build.read(*stream, always);
      build.endLoop(end == End::Both ? nullptr : build.bitNot(build.extract(word, width - 1, 1)));
    }
  }

  /// For a stream whose words are counted: writes add to the first, and reads subtract from the
  /// last.
  llvm::DenseMap<const Channel *, llvm::SmallVector<Memory *, 2>> counters;
  /// For one whose words gain a bit that marks the end: their type without it.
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
