#include "Fusion.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Graph/Rewriter.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

/// A helper, and the two ends of the channel by which it feeds another loop.
struct Feed {
  Loop *helper = nullptr;
  Op *write = nullptr;
  Op *read = nullptr;
};

/// Whether the loop's counters alone tell, at the top of an iteration, if the access happens.
bool isKnownEarly(const Op &access, const Loop &loop) {
  bool isKnown = true;
  forEachSource(access.predicate, [&](const Op &source) {
    isKnown &= !source.isEffect() || !llvm::is_contained(loop.body, &source);
  });
  return isKnown;
}

bool waitsOnTask(const Loop &helper) {
  return llvm::any_of(helper.body,
                      [](const Op *op) { return op->is(Opcode::Read) && !op->channel->port; });
}

std::optional<Feed> findFeed(Loop &helper, const Loop &user) {
  for (Op *write : helper.body) {
    if (!write->is(Opcode::Write))
      continue;
    const auto isItsRead = [&](const Op *op) {
      return op->is(Opcode::Read) && op->channel == write->channel;
    };
    const auto found = llvm::find_if(user.body, isItsRead);
    if (found == user.body.end())
      continue;
    Op *read = *found;
    // A fused loop stalls as a whole, so waiting for input would also stop work on the last window.
    const bool mayHoldUp =
        !read->predicate->isAllOnes() && !user.info->isHelper && waitsOnTask(helper);
    // A deeper FIFO is there for the helper to run ahead in.
    const bool runsAhead = write->channel->depth > Channel().depth;
    if (!mayHoldUp && !runsAhead && isKnownEarly(*write, helper) && isKnownEarly(*read, user))
      return Feed{&helper, write, read};
  }
  return std::nullopt;
}

size_t countReads(const Region &region, const Channel *channel) {
  size_t reads = 0;
  walk(region,
       [&](const Op &op) { reads += op.is(Opcode::Read) && op.channel == channel ? 1 : 0; });
  return reads;
}

std::vector<Feed> findFeeds(const Region &region, const Loop &user) {
  std::vector<Feed> feeds;
  if (!user.isInnermost() || user.info->pipelineOff || user.info->requestedII.value_or(1) != 1)
    return feeds;
  for (const Op *op : region) {
    if (op == user.op)
      break;
    // Vitis would not burst loads that a merged loop makes only now and then.
    if (op->is(Opcode::Loop) && op->loop->info->isHelper && op->loop->isInnermost() &&
        llvm::none_of(op->loop->body, std::mem_fn(&Op::inBurst)))
      if (const auto feed = findFeed(*op->loop, user);
          feed && countReads(region, feed->read->channel) == 1)
        feeds.push_back(*feed);
  }
  return feeds;
}

class Fuser : public Rewriter {
public:
  Fuser(Kernel &target, Loop &fed, std::vector<Feed> helpers)
      : Rewriter(target), user(fed), feeds(std::move(helpers)),
        isLockstep(feeds.size() == 1 && feeds.front().read->predicate->isAllOnes()) {}

private:
  /// One of the old loops, inside the new one.
  struct Part {
    Loop *old = nullptr;
    /// Whether it has iterations left.
    Op *isActive = nullptr;
    /// Whether it makes one now.
    Op *steps = nullptr;
  };

  void rewriteLoop(Loop &old) override {
    if (&old == &user)
      fuse();
    else if (llvm::none_of(feeds, [&](const Feed &feed) { return feed.helper == &old; }))
      copyLoop(old);
  }

  Op *rewrite(Op &old) override {
    for (const Feed &feed : feeds) {
      if (&old == feed.write)
        return nullptr;
      if (&old == feed.read)
        return map(feed.write->storedValue());
    }
    return copy(old);
  }

  void fuse() {
    std::vector<Part> parts;
    for (const Feed &feed : feeds)
      parts.push_back({feed.helper, startsOf(*feed.helper)});
    parts.push_back({&user, startsOf(user)});
    // A user that takes a word in every iteration ends with its helper, and needs no counters.
    const size_t counted = isLockstep ? 1 : parts.size();
    Op *runs = build.boolean(false);
    for (const Part &part : llvm::ArrayRef(parts).take_front(counted))
      runs = build.bitOr(runs, part.isActive);

    for (const Part &part : parts)
      hoistInvariants(*part.old);
    mergeRecords();
    Loop &loop = build.beginLoop(*user.info, runs, nullptr);
    for (Part &part : parts)
      open(loop, part);
    decideSteps(parts);
    Op *repeat = build.boolean(false);
    for (const auto [index, part] : llvm::enumerate(parts)) {
      guard = part.steps;
      rewriteRegion(part.old->body);
      guard = nullptr;
      Op *remains = close(part);
      if (index < counted)
        repeat = build.bitOr(repeat, remains);
    }
    build.endLoop(repeat);
  }

  void mergeRecords() const {
    LoopInfo &info = *user.info;
    const Loop &first = *feeds.front().helper;
    info.knownTrips = std::nullopt;
    if (isLockstep)
      info.knownTrips = first.count() ? first.constantTrips() : first.info->knownTrips;
    // Idle iterations only lengthen dependence distances, so the helpers' facts still hold.
    for (const Feed &feed : feeds)
      llvm::append_range(info.dependences, feed.helper->info->dependences);
  }

  Op *startsOf(const Loop &old) {
    Op *starts = map(old.op->predicate);
    return old.count() ? build.bitAnd(starts, build.bitNot(build.equals(map(old.count()), 0)))
                       : starts;
  }

  void open(Loop &loop, Part &part) {
    const Loop &old = *part.old;
    part.isActive = isLockstep ? build.boolean(true)
                               : Builder::named(build.addVariable(loop, part.isActive),
                                                old.info->name + "_runs");
    if (old.index)
      bind(old.index, Builder::named(build.addVariable(loop, build.zero(old.index->type), {},
                                                       old.index->range),
                                     old.index->name));
    for (const Carried &carried : old.carried) {
      const Op &variable = *carried.variable;
      Op *fresh = build.addVariable(loop, map(carried.initial), variable.lanes, variable.range);
      fresh->location = variable.location;
      bind(&variable, Builder::named(fresh, variable.name));
    }
  }

  /// Builds a pure value of a loop's body ahead of the rest.
  Op *early(Op *old, const llvm::DenseSet<const Op *> &body, llvm::DenseSet<const Op *> &done) {
    if (body.contains(old) && done.insert(old).second) {
      for (Op *operand : old->operands)
        early(operand, body, done);
      visit(*old);
    }
    return map(old);
  }

  Op *early(const Op &access, const Loop &loop) {
    llvm::DenseSet<const Op *> done;
    return early(access.predicate, {loop.body.begin(), loop.body.end()}, done);
  }

  /// The FIFO becomes a valid/ready handshake within one iteration: the side that is ready first
  /// idles until the other is.
  void decideSteps(std::vector<Part> &parts) {
    Part &fed = parts.back();
    fed.steps = fed.isActive;
    for (const Feed &feed : feeds)
      fed.steps = build.bitAnd(fed.steps, build.bitOr(build.bitNot(early(*feed.read, user)),
                                                      early(*feed.write, *feed.helper)));
    for (auto [feed, part] : llvm::zip(feeds, parts)) {
      Op *isTaken =
          build.bitAnd(map(feed.read->predicate), feeds.size() == 1 ? fed.isActive : fed.steps);
      part.steps = build.bitAnd(part.isActive,
                                build.bitOr(build.bitNot(map(feed.write->predicate)), isTaken));
    }
  }

  /// Returns whether the part has iterations left after this one.
  Op *close(const Part &part) {
    const Loop &old = *part.old;
    const auto update = [&](Op *variable, Op *next) {
      Builder::setNext(variable, build.select(part.steps, next, variable));
    };
    for (const Carried &carried : old.carried) {
      update(map(carried.variable), map(carried.next));
      bind(carried.result, Builder::resultOf(map(carried.variable)));
    }
    Op *goesOn = map(old.repeat);
    if (old.index) {
      Op *index = map(old.index);
      Op *isLast =
          build.compare(Opcode::Eq, index, build.withConstant(Opcode::Sub, map(old.count()), 1));
      update(index, build.select(isLast, build.zero(index->type),
                                 build.withConstant(Opcode::Add, index, 1)));
      goesOn = build.bitAnd(goesOn, build.bitNot(isLast));
    }
    Op *remains = build.bitAnd(part.isActive, build.bitOr(build.bitNot(part.steps), goesOn));
    if (part.isActive->is(Opcode::Variable))
      Builder::setNext(part.isActive, remains);
    return remains;
  }

  Loop &user;
  const std::vector<Feed> feeds;
  const bool isLockstep;
};

} // namespace

bool fuseHelpers(Kernel &kernel) {
  std::vector<const Region *> regions{&kernel.body->top};
  walk(kernel.body->top, [&](const Op &op) {
    for (const Task *task : op.tasks)
      regions.push_back(&task->body);
  });
  for (const Region *region : regions)
    for (const Op *op : *region)
      if (auto feeds = op->is(Opcode::Loop) ? findFeeds(*region, *op->loop) : std::vector<Feed>{};
          !feeds.empty()) {
        Fuser(kernel, *op->loop, std::move(feeds)).run();
        return true;
      }
  return false;
}

} // namespace weir::reuse
