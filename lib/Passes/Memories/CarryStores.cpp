#include "Forwarding.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Predicates.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace weir {
namespace {

/// In iterations. An older store has time to reach the memory, and needs no forwarding.
constexpr int64_t farthestStore = 4;
/// Variables are worth more where they also free a port.
constexpr int64_t farthestCrowdedStore = 32;

/// A load of the word that another access touched `distance` iterations earlier.
struct ForwardedLoad {
  const Op *load = nullptr;
  int64_t distance = 0;
  /// Whether the words of its first iterations are read ahead of the loop.
  bool isPreloaded = false;
  /// Whether its guard skips those iterations.
  bool startsLate = false;
};

struct ForwardedLoads {
  /// A store that happens in every iteration, or a load that is made to.
  Op *origin = nullptr;
  /// The origin instead happens in all iterations of a run or in none, and `loads` only if it does.
  bool isGuarded = false;
  /// Nearest first.
  llvm::SmallVector<ForwardedLoad> loads;
};

std::optional<int64_t> distanceBetween(const Loop &loop, const Op &origin, const Op &load) {
  std::optional<int64_t> distance;
  for (const auto [written, read, dimension] :
       llvm::zip(origin.subscripts(), load.subscripts(), load.memory->dimensions)) {
    const Linear form = linearizeSubscript(written, dimension.size);
    const auto gap = addScaled(form, linearizeSubscript(read, dimension.size), -1);
    const auto isSteady = [&](const Linear::Term &term) {
      return term.atom == loop.index || isInvariant(term.atom, loop);
    };
    if (!gap || !gap->isConstant() || !llvm::all_of(form.terms, isSteady))
      return std::nullopt;
    const int64_t stride = form.coefficientOf(loop.index);
    if (stride != 0 && !distance)
      distance = gap->constant / stride;
    if (gap->constant != stride * distance.value_or(0))
      return std::nullopt;
  }
  return distance > 0 ? distance : std::nullopt;
}

/// Whether its word exists even where its predicate is false.
bool isHarmless(const Op &load) {
  const auto staysInside = [](const auto &each) {
    const auto [subscript, dimension] = each;
    const Linear form = linearizeSubscript(subscript, dimension.size);
    const Range range = form.range();
    return range && range->low >= 0 && range->high < dimension.size &&
           llvm::all_of(
               form.terms, [](const Linear::Term &term) { return term.atom->is(Opcode::Index); });
  };
  return load.is(Opcode::Load) && !load.memory->port &&
         llvm::all_of(llvm::zip(load.subscripts(), load.memory->dimensions), staysInside);
}

/// The value of `op` in one iteration of `loop`, if the index alone decides it.
std::optional<llvm::APInt> valueInTrip(const Op &op, const Loop &loop, int64_t trip,
                                       unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  if (op.is(Opcode::Constant))
    return op.value;
  if (&op == loop.index)
    return llvm::APInt(64, trip).zextOrTrunc(op.width());
  if (op.isLeaf() || op.isEffect() || op.lane || !op.lanes.empty() || depth > deepest)
    return std::nullopt;
  llvm::SmallVector<llvm::APInt, 3> values;
  for (const Op *operand : op.operands)
    if (auto value = valueInTrip(*operand, loop, trip, depth + 1)) {
      if (op.is(Opcode::And) ? value->isZero() : op.is(Opcode::Or) && value->isAllOnes())
        return value;
      values.push_back(std::move(*value));
    }
  if (values.size() != op.operands.size())
    return std::nullopt;
  return evaluate(op.opcode, op.type, values);
}

bool skipsFirstTrips(const Op &access, const Loop &loop, int64_t trips) {
  return llvm::all_of(llvm::seq(trips), [&](int64_t trip) {
    const auto happens = valueInTrip(*access.predicate, loop, trip);
    return happens && happens->isZero();
  });
}

/// Moves the loads that `origin` can forward to out of `accesses`.
ForwardedLoads takeForwardedLoads(const Loop &loop, Op &origin, bool isCrowded,
                                  llvm::SmallVector<Op *> &accesses) {
  const auto mayAlwaysHappen = [&](const Op &access) {
    return access.predicate->isAllOnes() || (isCrowded && isHarmless(access));
  };
  ForwardedLoads forwarding{&origin, !mayAlwaysHappen(origin)};
  if (!origin.lanes.empty() || (forwarding.isGuarded && !isInvariant(origin.predicate, loop)))
    return forwarding;
  const int64_t farthest = isCrowded ? farthestCrowdedStore : farthestStore;
  llvm::erase_if(accesses, [&](const Op *access) {
    if (!access->is(Opcode::Load) || !access->lanes.empty())
      return false;
    const auto distance = distanceBetween(loop, origin, *access);
    if (!distance || *distance > farthest ||
        (forwarding.isGuarded && !implies(access->predicate, origin.predicate)))
      return false;
    const bool startsLate = skipsFirstTrips(*access, loop, *distance);
    const bool isPreloaded = !startsLate && mayAlwaysHappen(*access);
    // Forwarding from a load is only worth the port that it frees.
    if (origin.is(Opcode::Load) && !isPreloaded && !startsLate)
      return false;
    forwarding.loads.push_back({access, *distance, isPreloaded, startsLate});
    return true;
  });
  llvm::stable_sort(forwarding.loads, [](const ForwardedLoad &a, const ForwardedLoad &b) {
    return a.distance < b.distance;
  });
  return forwarding;
}

llvm::SmallVector<ForwardedLoads> findForwardedLoads(const Loop &loop) {
  llvm::SmallVector<ForwardedLoads> found;
  if (!loop.isInnermost() || !loop.isCounted())
    return found;
  for (const Memory *memory : usedMemories(loop.body)) {
    llvm::SmallVector<Op *> accesses = accessesOf(loop.body, *memory);
    const auto stores = llvm::filter_to_vector(
        accesses, [](const Op *access) { return access->is(Opcode::Store); });
    if (stores.size() != 1 || memory->isVolatile())
      continue;
    size_t remaining = accesses.size();
    const auto carry = [&](Op &origin) {
      ForwardedLoads forwarding =
          takeForwardedLoads(loop, origin, remaining > portsOfRam, accesses);
      if (forwarding.loads.empty())
        return false;
      remaining -= forwarding.loads.size();
      found.push_back(std::move(forwarding));
      return true;
    };
    Op &store = *stores[0];
    if (!carry(store))
      continue;
    // A table that is filled from its neighbours also reads the row above more than once.
    llvm::erase_if(accesses, [&](const Op *access) {
      return mayAlias(*access, store) || nestDistance(&loop, *access, store) ||
             nestDistance(&loop, store, *access);
    });
    for (Op *load : llvm::to_vector(accesses))
      if (remaining > portsOfRam && llvm::is_contained(accesses, load))
        carry(*load);
  }
  return found;
}

class Carrier : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  Op *isBelow(Op *value, int64_t bound) {
    constexpr unsigned width = 64;
    return bound == 1 ? build.equals(value, 0)
                      : build.compare(Opcode::ULt, build.resize(value, width),
                                      build.constant(width, bound));
  }

  /// The word that iteration `-age` would have touched, if a load wants it ahead of the loop.
  Op *preload(const Loop &old, const ForwardedLoads &forwarding, int64_t age) {
    const auto *first = llvm::find_if(forwarding.loads, [&](const ForwardedLoad &forwarded) {
      return forwarded.distance >= age && forwarded.isPreloaded;
    });
    if (first == forwarding.loads.end())
      return build.zero(forwarding.loads.front().load->type);
    const Op &load = *first->load;
    const int64_t trip = first->distance - age;
    llvm::SmallVector<Op *, 4> subscripts;
    for (const auto [subscript, dimension] : llvm::zip(load.subscripts(), load.memory->dimensions))
      subscripts.push_back(materialize(
          build, linearizeSubscript(subscript, dimension.size), subscript->width(), [&](Op *atom) {
            return atom == old.index ? build.constant(atom->width(), trip) : map(atom);
          }));
    Op *happens = build.bitNot(isBelow(map(old.count()), trip + 1));
    build.location = load.location;
    return build.load(*load.memory, subscripts, build.bitAnd(predicateOf(*old.op), happens));
  }

  void rewriteLoop(Loop &old) override {
    const llvm::SmallVector<ForwardedLoads> found = findForwardedLoads(old);
    if (found.empty())
      return copyLoop(old);
    hoistInvariants(old);
    // The words of each origin, latest first.
    std::vector<llvm::SmallVector<Op *>> queues(found.size());
    for (const auto [forwarding, queue] : llvm::zip(found, queues))
      for (int64_t age = 1; age <= forwarding.loads.back().distance; ++age)
        queue.push_back(preload(old, forwarding, age));
    Loop &loop = openLoop(old);
    for (const auto [forwarding, queue] : llvm::zip(found, queues)) {
      for (const auto [place, value] : llvm::enumerate(queue))
        value =
            Builder::named(build.addVariable(loop, value),
                           fmt::format("{}_back{}", forwarding.origin->memory->name, place + 1));
      if (!forwarding.isGuarded)
        origins.insert(forwarding.origin);
      for (const auto &[load, distance, isPreloaded, startsLate] : forwarding.loads)
        served[load] = {isPreloaded || startsLate ? build.boolean(true)
                                                  : build.bitNot(isBelow(loop.index, distance)),
                        queue[distance - 1]};
    }
    rewriteRegion(old.body);
    for (const auto [forwarding, queue] : llvm::zip(found, queues)) {
      Op *origin = forwarding.origin;
      shiftInto(queue, map(origin->is(Opcode::Store) ? origin->storedValue() : origin));
    }
    closeLoop(old);
  }

  Op *rewrite(Op &old) override {
    if (const auto found = served.find(&old); found != served.end())
      return forwardTo(build, prototypeOf(old), found->second);
    Op op = prototypeOf(old);
    if (origins.contains(&old))
      op.predicate = build.boolean(true);
    return build.create(std::move(op));
  }

  llvm::DenseMap<const Op *, Forwarded> served;
  OpSet origins;
};

} // namespace

void carryStores(Kernel &kernel, PassContext &context) {
  bool forwards = false;
  walk(kernel.body->top, [&](const Op &op) {
    forwards = forwards || (op.is(Opcode::Loop) && !findForwardedLoads(*op.loop).empty());
  });
  if (!forwards)
    return;
  Carrier(kernel).run();
  // The first words were often stored just before the loop.
  runNested(simplify, kernel, context);
}

} // namespace weir
