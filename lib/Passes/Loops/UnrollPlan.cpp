#include "UnrollPlan.h"

#include "WindowLoops.h"
#include "weir/Analysis/IndexSets.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Calls.h"

#include <fmt/format.h>

namespace weir {
namespace {

using Action = Unrolling::Action;

constexpr uint64_t mostPaddedTrips = 4096;
constexpr uint64_t mostLaneInstances = 1 << 22;
/// A loop of up to this many trips is copied: that is no longer than a lane, and folds better.
constexpr uint64_t mostTrivialCopies = 16;
constexpr uint64_t mostOptionalOperations = 20'000;
constexpr uint64_t mostAutomaticTrips = 32;
constexpr uint64_t mostAutomaticOperations = 512;
constexpr uint64_t mostAutomaticMultipliers = 8;
constexpr uint64_t smallArray = 64;

bool isPipelined(const LoopInfo &info) { return info.pipelinePragma && !info.pipelineOff; }

bool isRom(const Op *op) { return op->is(Opcode::Load) && op->memory->role == Memory::Role::Rom; }

/// The memories that one task hands to another.
llvm::DenseSet<const Memory *> findSharedMemories(const Region &top) {
  llvm::DenseSet<const Memory *> shared;
  walk(top, [&](Op &op) {
    llvm::DenseSet<const Memory *> seen;
    for (const Task *task : op.tasks)
      for (const Memory *memory : usedMemories(task->body))
        if (memory->role != Memory::Role::Rom && !seen.insert(memory).second)
          shared.insert(memory);
  });
  return shared;
}

llvm::DenseSet<const Memory *> findSweptMemories(const Region &top) {
  llvm::DenseSet<const Memory *> swept;
  walk(top, [&](const Op &op) {
    if (op.is(Opcode::Loop))
      for (const Op *store : op.loop->body)
        if (sweeps(*op.loop, *store))
          swept.insert(store->memory);
  });
  return swept;
}

bool isSmallAndLocal(const Loop &loop, uint64_t trips,
                     const llvm::DenseSet<const Memory *> &staysRam) {
  const LoopInfo &info = *loop.info;
  if (info.pipelinePragma || info.unrollFactor || trips > mostAutomaticTrips)
    return false;
  uint64_t operations = 0;
  uint64_t multipliers = 0;
  for (const Op *op : loop.body) {
    const bool isLocal = op->isAccess() && !op->memory->port && !staysRam.contains(op->memory) &&
                         op->memory->allowsAutomaticBanking &&
                         (isRom(op) || op->memory->elements() <= smallArray);
    if (op->isEffect() ? !isLocal : isSlow(*op) && !op->is(Opcode::Mul))
      return false;
    operations += trips * instances(op->lanes);
    multipliers += op->is(Opcode::Mul) ? trips * instances(op->lanes) : 0;
  }
  return operations <= mostAutomaticOperations && multipliers <= mostAutomaticMultipliers;
}

class Planner {
public:
  UnrollPlan plan;

  Planner(const Kernel &kernel, PassContext &given)
      : context(given), size(static_cast<double>(countOperations(kernel.body->top))),
        shared(findSharedMemories(kernel.body->top)), swept(findSweptMemories(kernel.body->top)),
        staysRam(swept) {
    // All calls of a function are planned alike, as if what they pass were ports.
    passed = findPassedMemories(kernel);
    staysRam.insert_range(passed);
    staysRam.insert_range(shared);
    visit(kernel.body->top, kernel.pipelinePragma != nullptr);
  }

private:
  /// Whether any loop in the region is planned.
  bool visit(const Region &region, bool isInPipeline) {
    bool isBusy = false;
    for (const Op *op : region) {
      if (op->is(Opcode::Loop)) {
        nest.push_back(op->loop);
        isBusy |= visit(*op->loop, isInPipeline);
        nest.pop_back();
      }
      for (const Task *task : op->tasks)
        isBusy |= visit(task->body, false);
    }
    return isBusy;
  }

  bool visit(const Loop &loop, bool isInPipeline) {
    const LoopInfo &info = *loop.info;
    const auto constant = loop.count() ? loop.count()->asConstant() : std::nullopt;
    const auto trips = constant ? constant : boundTrips(loop, isInPipeline);
    // The front end marks small fills and copies for unrolling without knowing their arrays' use.
    if (info.unrollFactor == 0 && !info.unrollPragma &&
        llvm::any_of(loop.body, [&](const Op *op) { return swept.contains(op->memory); }))
      loop.info->unrollFactor.reset();
    const uint64_t factor = info.unrollFactor.value_or(1);
    const bool isWanted =
        trips && (isInPipeline || factor == 0 || (factor > 1 && factor >= *trips) ||
                  (*trips == 1 && !info.isHelper) ||
                  (context.infer && loop.isCounted() && constant &&
                   isSmallAndLocal(loop, *trips, staysRam)));
    if (!isWanted && factor > 1 && loop.isCounted()) {
      plan[&loop] = {Action::Split, factor};
      return true;
    }
    if (isWanted)
      unrolled.insert(&loop);
    else if (!isInPipeline)
      inheritPipeline(loop);
    const bool unrollsInside = isInPipeline || isPipelined(info) ||
                               (context.infer && !isWanted && holdsWindowLoops(nest, shared));
    if (!(isWanted && boundsInnerLoops(loop)) && visit(loop.body, unrollsInside))
      return true;
    if (!isWanted)
      return false;
    plan[&loop] = choose(loop, *trips);
    if (isPipelined(info) && *trips > 1)
      context.diagnostics.report(
          remark("pipeline-unrolled", info.pipelinePragma->location,
                 fmt::format("'{}' is unrolled fully, so no loop is left to pipeline", info.name)));
    return true;
  }

  /// Ranges alone miss that the ends of a clamped window stay close together.
  std::optional<uint64_t> boundTrips(const Loop &loop, bool isInPipeline) const {
    const auto trips = mostTrips(loop, mostPaddedTrips);
    if (!isInPipeline || !loop.count())
      return trips;
    const Range exact = IndexSets(nest.size()).bounds({nest}, {0, {{loop.count(), false, 1}}});
    return exact && exact->high <= trips.value_or(mostPaddedTrips)
               ? std::optional(static_cast<uint64_t>(exact->high))
               : trips;
  }

  /// A pipelined loop of one trip is about to vanish. The loop around it takes its place.
  static void inheritPipeline(const Loop &loop) {
    const auto inner = llvm::to_vector(
        llvm::make_filter_range(loop.body, [](const Op *op) { return op->is(Opcode::Loop); }));
    if (loop.info->pipelinePragma || inner.size() != 1 || inner[0]->loop->constantTrips() != 1)
      return;
    const LoopInfo &vanishing = *inner[0]->loop->info;
    loop.info->pipelinePragma = vanishing.pipelinePragma;
    loop.info->requestedII = vanishing.requestedII;
    loop.info->pipelineOff = vanishing.pipelineOff;
  }

  static bool boundsInnerLoops(const Loop &loop) {
    const OpSet varying = loop.index ? dependents(loop.body, loop.index) : OpSet();
    return llvm::any_of(varying, [&](const Op *op) {
      return op->is(Opcode::Loop) && op->loop->count() && varying.contains(op->loop->count());
    });
  }

  /// Whether unrolling will make `op` a constant.
  bool becomesConstant(const Op *op) {
    if (op->isLeaf() || op->isStatic)
      return op->isStatic || (op->is(Opcode::Index) && unrolled.contains(op->loop));
    if (const auto known = constants.find(op); known != constants.end())
      return known->second;
    const bool isConstant =
        (!op->isEffect() || isRom(op)) &&
        llvm::all_of(op->operands, [&](const Op *each) { return becomesConstant(each); });
    return constants[op] = isConstant;
  }

  /// Whether the iterations really differ, so that one body would be poor hardware.
  bool differsByTrip(const Loop &loop) {
    const OpSet varying = dependents(loop.body, loop.index);
    const auto isCoefficient = [&](const Op *operand) {
      return varying.contains(operand) && becomesConstant(operand) &&
             llvm::any_of(sources(loop, operand), isRom);
    };
    // A port that is not split feeds two iterations a cycle, and only copies can share operators.
    const bool takesTurns =
        loop.info->unrollFactor == 0 && !loop.info->unrollPragma &&
        llvm::any_of(varying, [](const Op *op) { return !op->isEffect() && isSlow(*op); });
    return llvm::any_of(varying, [&](const Op *op) {
      if (op->isAccess())
        return !isBankable(*op, loop) ||
               (takesTurns && op->memory->port && op->memory->requestedSplits.empty());
      return op->opcode >= Opcode::Mul && op->opcode <= Opcode::SRem &&
             llvm::any_of(op->operands, isCoefficient);
    });
  }

  bool isBankable(const Op &access, const Loop &loop) const {
    const Memory &memory = *access.memory;
    if (isRom(&access) || (!memory.port && !passed.contains(&memory) &&
                           (memory.elements() <= smallArray || !memory.requestedSplits.empty())))
      return true;
    const auto zipped = llvm::zip(access.subscripts(), memory.dimensions);
    return llvm::all_of(access.subscripts(), [&](const Op *op) { return isInvariant(op, loop); }) ||
           llvm::any_of(zipped, [&](const auto &each) {
             const auto [subscript, dimension] = each;
             return linearizeSubscript(subscript, dimension.size).coefficientOf(loop.index) != 0;
           });
  }

  /// Products share DSP blocks only across lanes. Reads that may become a window are copied anyway.
  bool multipliesData(const Loop &loop) {
    const OpSet varying = dependents(loop.body, loop.index);
    const auto isProduct = [&](const Op *op) {
      return op->is(Opcode::Mul) && !becomesConstant(op->operands[0]) &&
             !becomesConstant(op->operands[1]);
    };
    return llvm::any_of(varying, isProduct) && llvm::none_of(varying, [&](const Op *op) {
             return op->isAccess() && (op->memory->port || shared.contains(op->memory) ||
                                       passed.contains(op->memory));
           });
  }

  static bool mayBeSearch(const Loop &loop) {
    return loop.carried.size() == 1 && llvm::count_if(loop.body, isRom) == 1 &&
           llvm::none_of(loop.body, [](const Op *op) { return op->is(Opcode::Mul); }) &&
           llvm::any_of(loop.body,
                        [](const Op *op) { return op->is(Opcode::SLt) || op->is(Opcode::ULt); });
  }

  Unrolling choose(const Loop &loop, uint64_t trips) {
    if (loop.isCounted() && !loop.constantTrips())
      return {Action::Pad, trips};
    const double growth = static_cast<double>(trips) *
                          static_cast<double>(countOperations(loop.body) + loop.carried.size());
    const std::string what = fmt::format("unrolling '{}' {} times", loop.info->name, trips);
    auto lanes = planLanes(loop);
    const bool isTrivial = !loop.info->unrollPragma && trips <= mostTrivialCopies &&
                           !mayBeSearch(loop) && !multipliesData(loop);
    // Copies of a tournament would be a chain as long as the loop.
    const bool competes = lanes && !lanes->tournaments.empty() && trips > 2;
    if (lanes &&
        (competes || growth > mostOptionalOperations || !(isTrivial || differsByTrip(loop)))) {
      checkInstances(loop, trips, what);
      return {Action::Lanes, trips, std::move(*lanes)};
    }
    size += growth;
    context.budget.checkOperations(
        size, loop.info->location, what,
        "its iterations depend on each other, so each needs its own copy: unroll by a smaller "
        "factor, or pipeline this loop instead of one around it");
    return {Action::Expand, trips};
  }

  static void checkInstances(const Loop &loop, uint64_t trips, const std::string &what) {
    uint64_t widest = 1;
    for (const Op *op : dependents(loop.body, loop.index))
      widest = std::max(widest, instances(op->lanes));
    if (trips > mostLaneInstances / widest)
      fail(error("too-many-lanes", loop.info->location,
                 fmt::format("{} would make {} copies of one operation, and the limit is {}", what,
                             Wide{trips} * widest, mostLaneInstances))
               .help("unroll by a smaller factor, or pipeline this loop instead of one around it"));
  }

  PassContext &context;
  double size;
  llvm::DenseSet<const Memory *> shared;
  llvm::DenseSet<const Memory *> swept;
  llvm::DenseSet<const Memory *> staysRam;
  llvm::DenseSet<const Memory *> passed;
  llvm::SmallVector<Loop *, 4> nest;
  llvm::DenseSet<const Loop *> unrolled;
  llvm::DenseMap<const Op *, bool> constants;
};

void reportUnpipelined(const Pragma &pragma, const LoopInfo &inner, PassContext &context) {
  context.diagnostics.report(
      warning("pipeline-holds-loop", pragma.location,
              fmt::format("only the inner loop '{}' is pipelined: it has no bound of {} or less, "
                          "so it cannot be unrolled",
                          inner.name, mostPaddedTrips))
          .note(inner.location, "the inner loop is here")
          .help("give it a constant bound and skip iterations with 'if', or assert its bound"));
}

} // namespace

bool sweeps(const Loop &loop, const Op &store) {
  if (!store.is(Opcode::Store) || !isPipelined(*loop.info) || !loop.index ||
      llvm::none_of(store.subscripts(), [&](const Op *subscript) {
        return sources(loop, subscript).contains(loop.index);
      }))
    return false;
  const OpSet used = sources(loop, store.storedValue());
  return llvm::any_of(used, [&](const Op *each) { return each->memory == store.memory; }) &&
         llvm::any_of(used, [](const Op *each) { return !each->isEffect() && isSlow(*each); });
}

UnrollPlan planUnrolling(const Kernel &kernel, PassContext &context) {
  return Planner(kernel, context).plan;
}

void reportRolledLoops(Kernel &kernel, PassContext &context) {
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> nest) {
    if (!op.is(Opcode::Loop))
      return;
    const LoopInfo &info = *op.loop->info;
    if (info.unrollPragma && info.unrollFactor == 0) {
      Diagnostic problem =
          error("unroll-unbounded", info.unrollPragma->location,
                fmt::format("'{}' cannot be unrolled fully: its trip count is known only at run "
                            "time, and may exceed {}",
                            info.name, mostPaddedTrips))
              .help("give a factor, as in 'unroll factor=4', or assert the bound");
      // Whoever gives a `loop_tripcount` knows that the count varies.
      if (info.maxTripsHint)
        problem.severity = Severity::Warning;
      context.diagnostics.report(std::move(problem));
    }
    if (info.unrollPragma && info.unrollFactor > 1)
      context.diagnostics.report(
          warning("unroll-early-exit", info.unrollPragma->location,
                  fmt::format("'{}' is not unrolled: data decide when it ends", info.name))
              .help("count its iterations, and skip the unwanted ones with 'if'"));
    if (!nest.empty() && isPipelined(*nest.back()->info))
      reportUnpipelined(*nest.back()->info->pipelinePragma, info, context);
    if (nest.empty() && kernel.pipelinePragma)
      reportUnpipelined(*kernel.pipelinePragma, info, context);
  });
}

} // namespace weir
