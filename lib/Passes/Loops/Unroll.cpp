#include "UnrollPlan.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Loops.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <numeric>

namespace weir {
namespace {

using Step = LanePlan::Step;

class Unroller : public Rewriter {
public:
  Unroller(Kernel &target, const UnrollPlan &planned) : Rewriter(target), plan(planned) {}

private:
  void rewriteLoop(Loop &old) override {
    const auto found = plan.find(&old);
    if (found == plan.end()) {
      copyLoop(old);
      return;
    }
    const Unrolling &unrolling = found->second;
    if (unrolling.action != Unrolling::Action::Pad)
      old.info->copies = unrolling.trips;
    switch (unrolling.action) {
    case Unrolling::Action::Split:
      split(old, unrolling.trips);
      return;
    case Unrolling::Action::Pad:
      pad(old, unrolling.trips);
      return;
    case Unrolling::Action::Expand:
      markIndexedMemories(old);
      expand(old, unrolling.trips);
      return;
    case Unrolling::Action::Lanes:
      markIndexedMemories(old);
      makeLanes(old, unrolling);
      return;
    }
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (op.is(Opcode::Assert)) {
      Op *holds = build.bitOr(build.bitNot(op.predicate), op.operands[0]);
      if (!holds->lanes.empty()) {
        for (const Lane *lane : Lanes(holds->lanes))
          holds = build.reduce(Opcode::And, lane, holds);
        op.operands = {holds};
        op.predicate = build.boolean(true);
      }
    }
    return build.create(std::move(op));
  }

  static void markIndexedMemories(const Loop &loop) {
    if (!loop.info->unrollPragma || !loop.index)
      return;
    const OpSet varying = dependents(loop.body, loop.index);
    for (const Op *op : varying)
      if (op->isAccess() &&
          llvm::any_of(op->subscripts(), [&](const Op *each) { return varying.contains(each); }))
        op->memory->isIndexedByUnroll = true;
  }

  llvm::SmallVector<Op *> initialValues(const Loop &old) {
    llvm::SmallVector<Op *> values;
    for (const Carried &carried : old.carried)
      values.push_back(map(carried.initial));
    return values;
  }

  void bindResults(const Loop &old, llvm::ArrayRef<Op *> values) {
    for (auto [carried, value] : llvm::zip(old.carried, values))
      bind(carried.result, Builder::named(value, *carried.variable));
  }

  /// One copy of the body, from `values`, that acts only where `isActive`. Returns the new values.
  llvm::SmallVector<Op *> copyIteration(const Loop &old, Op *index, Op *isActive,
                                        llvm::ArrayRef<Op *> values) {
    if (old.index)
      bind(old.index, Builder::named(build.resize(index, old.index->width()), old.index->name));
    for (auto [carried, value] : llvm::zip(old.carried, values))
      bind(carried.variable, value);
    const llvm::SaveAndRestore guarded(guard, guard ? build.bitAnd(guard, isActive) : isActive);
    rewriteRegion(old.body);
    llvm::SmallVector<Op *> next;
    for (auto [carried, value] : llvm::zip(old.carried, values))
      next.push_back(build.select(isActive, map(carried.next), value));
    return next;
  }

  Op *isBelow(Op *index, Op *count) {
    const unsigned width = std::max(index->width(), count->width());
    return build.compare(Opcode::ULt, build.resize(index, width), build.resize(count, width));
  }

  /// A loop that carries what `old` does, from `initial`. `body` maps values to the next ones.
  llvm::SmallVector<Op *>
  carry(const Loop &old, LoopInfo &info, Op *predicate, Op *count, llvm::ArrayRef<Op *> initial,
        llvm::function_ref<llvm::SmallVector<Op *>(Op *, llvm::ArrayRef<Op *>)> body) {
    Loop &loop = build.beginLoop(info, predicate, count);
    llvm::SmallVector<Op *> values;
    for (auto [carried, value] : llvm::zip(old.carried, initial))
      values.push_back(Builder::named(build.addVariable(loop, value, carried.variable->lanes),
                                      *carried.variable));
    const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
    const llvm::SmallVector<Op *> next = body(loop.index, values);
    build.endLoop();
    for (auto [variable, value] : llvm::zip(values, next)) {
      Builder::setNext(variable, value);
      variable = Builder::resultOf(variable);
    }
    return values;
  }

  void pad(const Loop &old, uint64_t trips) {
    Op *count = map(old.count());
    Op *most = build.constant(count->width(), static_cast<int64_t>(trips));
    bindResults(old, carry(old, *old.info, predicateOf(*old.op), most, initialValues(old),
                           [&](Op *index, llvm::ArrayRef<Op *> values) {
                             return copyIteration(old, index, isBelow(index, count), values);
                           }));
  }

  void split(const Loop &old, uint64_t factor) {
    LoopInfo &outer = *old.info;
    LoopInfo &inner = kernel.loopInfos.emplace_back(
        LoopInfo{.name = outer.name + "_lanes", .indexName = "lane", .location = outer.location});
    inner.unrollPragma = std::exchange(outer.unrollPragma, nullptr);
    inner.unrollFactor = 0;
    outer.unrollFactor = 1;
    for (DependenceFact &fact : outer.dependences)
      if (fact.distance)
        fact.distance = std::max<uint64_t>(*fact.distance / factor, 1);

    const auto step = static_cast<int64_t>(factor);
    Op *count = map(old.count());
    Op *wide = build.resize(count, count->width() + std::bit_width(factor));
    Op *groups =
        build.withConstant(Opcode::UDiv, build.withConstant(Opcode::Add, wide, step - 1), step);
    const Linear form = linearize(count);
    const bool dividesEvenly =
        form.constant % step == 0 &&
        llvm::all_of(form.terms, [&](const Linear::Term &t) { return t.coefficient % step == 0; });
    const auto group = [&](Op *groupIndex, llvm::ArrayRef<Op *> initial) {
      Op *first = build.withConstant(Opcode::Mul, groupIndex, step);
      return carry(old, inner, build.boolean(true), build.constant(wide->width(), step), initial,
                   [&](Op *laneIndex, llvm::ArrayRef<Op *> values) {
                     Op *index = build.add(first, laneIndex);
                     return copyIteration(
                         old, index, dividesEvenly ? build.boolean(true) : isBelow(index, count),
                         values);
                   });
    };
    bindResults(old, carry(old, outer, predicateOf(*old.op), groups, initialValues(old), group));
  }

  /// The loop's own predicate guards its effects, and its results once rather than each step.
  void bindGuardedResults(const Loop &old, llvm::SmallVector<Op *> values) {
    for (auto [carried, value] : llvm::zip(old.carried, values))
      value = build.select(map(old.op->predicate), value, map(carried.initial));
    bindResults(old, values);
  }

  void expand(const Loop &old, uint64_t trips) {
    const llvm::SaveAndRestore guarded(guard, predicateOf(*old.op));
    llvm::SmallVector<Op *> values = initialValues(old);
    Op *isActive = build.boolean(true);
    for (uint64_t trip = 0; trip < trips; ++trip) {
      Op *index = build.number(trip);
      if (old.count())
        isActive = build.bitAnd(isActive, isBelow(index, map(old.count())));
      if (isActive->isZero())
        break;
      values = copyIteration(old, index, isActive, values);
      isActive = build.bitAnd(isActive, map(old.repeat));
    }
    bindGuardedResults(old, values);
  }

  const Lane *laneFor(const Loop &old, uint64_t trips) {
    Lanes taken;
    const auto take = [&](Op *op) { taken = uniteLanes(taken, op->lanes); };
    forEachUse(*old.op, take);
    for (const Carried &carried : old.carried)
      take(carried.variable);
    for (Op *op : old.body) {
      forEachUse(*op, take);
      if (op->lane)
        taken = uniteLanes(taken, {op->lane});
    }
    return kernel.laneOf(static_cast<unsigned>(trips), taken, old.info);
  }

  Op *finish(const Carried &carried, const Step &step, const Lane *lane) {
    Op *initial = map(carried.initial);
    Op *last = build.constant(32, lane->count - 1);
    build.location = carried.next->location;
    if (step.kind == Step::Kind::Last)
      return build.pick(lane, map(carried.next), last);
    if (step.kind == Step::Kind::Reduce)
      return build.binary(step.combiner, initial,
                          build.reduce(step.combiner, lane, map(carried.next)));
    Op *field = map(carried.next->operands[1]);
    if (step.isReversed)
      field = build.pick(lane, field, build.sub(last, build.laneIndex(lane)));
    Op *offset = map(carried.next->operands[2]);
    Linear base = linearize(offset);
    const int64_t stride = base.coefficientOf(build.laneIndex(lane));
    llvm::erase_if(base.terms,
                   [&](const Linear::Term &term) { return term.atom->variesAlong(lane); });
    base.constant += step.isReversed ? stride * (lane->count - 1) : 0;
    Op *lowest = offset->isStatic || stride == 0
                     ? build.pick(lane, offset, step.isReversed ? last : build.number(0))
                     : materialize(build, base, offset->width(), [](Op *atom) { return atom; });
    return build.insert(initial, build.pack(lane, field), lowest);
  }

  void makeLanes(const Loop &old, const Unrolling &unrolling) {
    const llvm::SaveAndRestore guarded(guard, predicateOf(*old.op));
    const Lane *lane = laneFor(old, unrolling.trips);
    // Starting from the identity, an iteration computes just its own contribution.
    llvm::SmallVector<Op *> values = initialValues(old);
    for (auto [step, value] : llvm::zip(unrolling.lanes.steps, values))
      if (step.kind == Step::Kind::Reduce)
        value = build.constant(identityOf(step.combiner, value->width()));
    copyIteration(old, build.laneIndex(lane), build.boolean(true), values);
    for (auto [carried, step, value] : llvm::zip(old.carried, unrolling.lanes.steps, values))
      if (step.kind != Step::Kind::Compete)
        value = finish(carried, step, lane);
    for (const Tournament &tournament : unrolling.lanes.tournaments) {
      const auto results = playTournament(tournament, lane, build, [&](Op *op) { return map(op); });
      for (auto [member, result] : llvm::zip(tournament.members, results))
        values[member - old.carried.data()] = result;
    }
    bindGuardedResults(old, values);
  }

  const UnrollPlan &plan;
};

/// Whether a subscript can have the value `index`, judged by its remainder modulo each stride: a
/// column of a grid is every nth member.
bool mayEqual(Linear subscript, int64_t index) {
  const Range range = subscript.range();
  // A subscript that wraps keeps only its remainders modulo powers of two.
  int64_t modulus = range && range->signedBits() <= 32 ? 0 : int64_t{1} << 32;
  llvm::stable_sort(subscript.terms, [](const Linear::Term &a, const Linear::Term &b) {
    return std::abs(a.coefficient) < std::abs(b.coefficient);
  });
  while (!subscript.isConstant()) {
    modulus = std::gcd(modulus, subscript.terms.pop_back_val().coefficient);
    const Range rest = subscript.range();
    if (rest && index - (floorDivide(index - rest->low, modulus) * modulus) > rest->high)
      return false;
  }
  return true;
}

/// Sends each operation on an array of streams to the member, or members, that it can mean.
class MemberResolver : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  Op *rewrite(Op &old) override {
    if (!old.channel || old.channel->members.empty())
      return copy(old);
    const Op whole = prototypeOf(old);
    Op *value = old.width() ? build.zero(old.type) : nullptr;
    const Linear form = linearizeSubscript(whole.operands.back(), old.channel->members.size());
    const std::vector<Channel *> &members = old.channel->members;
    const auto known = whole.operands.back()->asConstant();
    for (size_t index = known.value_or(0); index < members.size() && index == known.value_or(index);
         ++index) {
      if (!mayEqual(form, static_cast<int64_t>(index)))
        continue;
      Op *isChosen = build.equals(whole.operands.back(), index);
      Op op = whole;
      op.channel = members[index];
      op.operands.pop_back();
      op.predicate = build.bitAnd(op.predicate, isChosen);
      if (Op *result = build.create(std::move(op)); value)
        value = build.select(isChosen, result, value);
    }
    return value;
  }
};

} // namespace

void unrollLoops(Kernel &kernel, PassContext &context) {
  for (;;) {
    // Temporaries in memory would look like dependences between iterations.
    runNested(promoteArrays, kernel, context);
    runNested(hoistAccesses, kernel, context);
    runNested(simplify, kernel, context);
    const UnrollPlan plan = planUnrolling(kernel, context);
    if (plan.empty())
      break;
    Unroller(kernel, plan).run();
    separateRecords(kernel);
    runNested(simplify, kernel, context);
  }
  reportRolledLoops(kernel, context);
  MemberResolver(kernel).run();
}

} // namespace weir
