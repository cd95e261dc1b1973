#include "Dataflow.h"
#include "weir/Analysis/ArrayUse.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <set>

namespace weir::dataflow {
namespace {

constexpr uint64_t unbounded = UINT64_MAX;

/// The loops and dataflow regions around an operation, outermost first.
using Nest = llvm::SmallVector<const Op *, 4>;

struct Transfers {
  std::vector<std::pair<const Op *, Nest>> all;
  /// Its words can outlast a run of its region.
  bool isKept = false;
};

void gather(const Region &region, Nest &nest, bool outlivesCall,
            llvm::MapVector<Channel *, Transfers> &found) {
  for (const Op *op : region) {
    if ((op->is(Opcode::Read) || op->is(Opcode::Write)) && !op->channel->port) {
      found[op->channel].all.emplace_back(op, nest);
      found[op->channel].isKept |= outlivesCall || op->channel->isStatic;
    }
    nest.push_back(op);
    if (op->is(Opcode::Loop))
      gather(op->loop->body, nest, outlivesCall, found);
    for (const Task *task : op->tasks)
      gather(task->body, nest, outlivesCall || isFreeRunning(*task), found);
    nest.pop_back();
  }
}

/// The iterations of `loop` in which `access` can be within its array.
uint64_t tripsInBounds(const Loop &loop, const Op &access) {
  uint64_t most = unbounded;
  for (const auto [dimension, subscript] : llvm::enumerate(access.subscripts())) {
    const uint64_t size = usableSize(*access.memory, dimension);
    const Linear form = linearizeSubscript(subscript, size);
    const auto isSimple = [&](const Linear::Term &term) {
      return term.atom == loop.index || isInvariant(term.atom, loop);
    };
    if (const int64_t stride = form.coefficientOf(loop.index);
        stride != 0 && llvm::all_of(form.terms, isSimple))
      most = std::min<uint64_t>(most, llvm::divideCeil(size, std::abs(stride)));
  }
  return most;
}

/// How often `transfer` can happen in one pass through `nest`.
uint64_t mostTimes(const Op &transfer, llvm::ArrayRef<const Op *> nest) {
  uint64_t times = 1;
  for (; !nest.empty(); nest = nest.drop_front()) {
    if (!nest.front()->is(Opcode::Loop))
      continue;
    const Loop &loop = *nest.front()->loop;
    uint64_t trips = loop.info->knownTrips ? *loop.info->knownTrips
                                           : mostTrips(loop, unbounded).value_or(unbounded);
    for (const Op *inner : nest)
      if (inner->is(Opcode::Loop) && loop.index)
        for (const Op *op : inner->loop->body)
          if (op->isAccess() && (op->predicate->isAllOnes() ||
                                 (inner == nest.back() && op->predicate == transfer.predicate)))
            trips = std::min(trips, tripsInBounds(loop, *op));
    times = llvm::SaturatingMultiply(times, trips);
  }
  return times;
}

/// The subscript minus the dimension's size, with `loop` in its last iteration and every other loop
/// in its first. The access overruns where this is not negative.
std::optional<Linear> excessOf(const Op &access, size_t dimension, const Loop &loop) {
  const uint64_t size = usableSize(*access.memory, dimension);
  Linear form = linearizeSubscript(access.subscripts()[dimension], size);
  const int64_t stride = form.coefficientOf(loop.index);
  llvm::erase_if(form.terms, [](const Linear::Term &term) {
    return term.atom->is(Opcode::Index) || term.atom->is(Opcode::LaneIndex);
  });
  form.constant -= stride + static_cast<int64_t>(size);
  return stride > 0 ? addScaled(form, countOf(loop), stride) : std::nullopt;
}

class OverrunFinder {
public:
  explicit OverrunFinder(Kernel &target) : kernel(target) {}

  /// Follows only what is sure to run, given that the loops around it are not empty.
  void visit(const Region &region) {
    for (const Op *op : region) {
      if (!op->isEffect() || !op->predicate->isAllOnes())
        continue;
      if (op->isAccess())
        visitAccess(*op);
      for (const Task *task : op->tasks)
        visit(task->body);
      if (op->is(Opcode::Loop) && op->loop->isCounted()) {
        loops.push_back(op->loop);
        visit(op->loop->body);
        loops.pop_back();
      }
    }
  }

private:
  void visitAccess(const Op &access) {
    for (const Loop *loop : loops)
      for (size_t dimension = 0; dimension < access.subscripts().size(); ++dimension)
        if (const auto excess = excessOf(access, dimension, *loop); excess && !excess->isConstant())
          add(*excess);
  }

  void add(const Linear &excess) {
    std::vector<Polynomial> forms{expand(excess)};
    for (const Loop *loop : loops) {
      Linear last = countOf(*loop);
      --last.constant;
      forms.push_back(expand(last));
    }
    std::vector<Extent> overrun;
    std::vector<decltype(Polynomial::terms)> key;
    for (const Polynomial &form : forms) {
      const std::optional<Extent> extent = toExtent(form);
      if (!extent)
        return;
      overrun.push_back(*extent);
      key.push_back(form.terms);
    }
    if (known.insert(key).second)
      kernel.overruns.push_back(std::move(overrun));
  }

  Kernel &kernel;
  std::vector<const Loop *> loops;
  std::set<std::vector<decltype(Polynomial::terms)>> known;
};

} // namespace

Linear countOf(const Loop &loop) {
  Op *count = loop.count();
  while (count->is(Opcode::ZExt))
    count = count->operands[0];
  if (count->is(Opcode::SMax) && count->operands[1]->isZero())
    return linearize(count->operands[0], true);
  return linearize(count);
}

void findOverruns(Kernel &kernel) { OverrunFinder(kernel).visit(kernel.body->top); }

void allowForLookahead(const Op &region) {
  llvm::DenseSet<const Memory *> used;
  bool sharesArray = false;
  for (const Task *task : region.tasks)
    for (const Memory *memory : usedMemories(task->body))
      sharesArray |= memory->role != Memory::Role::Rom && !used.insert(memory).second;
  for (Channel *channel : usedChannels({const_cast<Op *>(&region)}))
    if (sharesArray && channel->safeDepth)
      channel->safeDepth = llvm::SaturatingMultiply(*channel->safeDepth, region.tasks.size());
}

void findSafeDepths(const Kernel &kernel) {
  llvm::MapVector<Channel *, Transfers> channels;
  Nest nest;
  gather(kernel.body->top, nest, false, channels);
  // How many tasks of a region use a channel.
  llvm::DenseMap<std::pair<const Op *, const Channel *>, unsigned> users;
  walk(kernel.body->top, [&](const Op &region) {
    for (const Task *task : region.tasks)
      for (const Channel *channel : usedChannels(task->body))
        ++users[{&region, channel}];
  });
  for (auto &[channel, transfers] : channels) {
    if (transfers.isKept)
      continue;
    llvm::ArrayRef<const Op *> around = transfers.all.front().second;
    for (const Nest &other : llvm::make_second_range(transfers.all))
      around = around.take_front(std::ranges::mismatch(around, other).in1 - around.begin());
    // A region ends with the channels between its tasks empty, so loops around it do not count.
    while (!around.empty() &&
           users.lookup({around.back(), channel}) < (channel->isDeclared ? 2U : 1U))
      around = around.drop_back();
    uint64_t written = 0;
    uint64_t read = 0;
    for (const auto &[op, loops] : transfers.all) {
      uint64_t &words = op->is(Opcode::Write) ? written : read;
      words = llvm::SaturatingAdd(words,
                                  mostTimes(*op, llvm::ArrayRef(loops).drop_front(around.size())));
    }
    // With no reader running beside the writer, even the words that nobody reads need room.
    const bool holdsAll = read == 0 || (channel->isDeclared && around.empty());
    const uint64_t words = holdsAll ? written : std::min(written, read);
    if (words < channel->safeDepth.value_or(unbounded))
      channel->safeDepth = words;
  }
}

} // namespace weir::dataflow
