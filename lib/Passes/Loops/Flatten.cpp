#include "NestPlan.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Loops.h"

#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

/// The bounds of `for (i = start; i < end; ++i)`.
struct Span {
  Op *start = nullptr;
  Op *end = nullptr;
  bool isSigned = false;
};

/// Recognises a trip count of the form max(start, end) - start.
std::optional<Span> spanOf(const Op &count) {
  const bool isOffset = count.is(Opcode::Add) || count.is(Opcode::Sub);
  const Op &most = isOffset ? *count.operands[0] : count;
  if (!most.is(Opcode::SMax) && !most.is(Opcode::UMax))
    return std::nullopt;
  for (const size_t side : {1, 0}) {
    Op *start = most.operands[side];
    const Op *offset = count.operands[1];
    const bool isConstant = start->is(Opcode::Constant) && offset->is(Opcode::Constant);
    if (!isOffset               ? start->isZero()
        : count.is(Opcode::Sub) ? offset == start
                                : isConstant && offset->value == -start->value)
      return Span{start, most.operands[1 - side], most.is(Opcode::SMax)};
  }
  return std::nullopt;
}

/// A trip count without its clamp, where the loop indices always make the same side win.
std::optional<Linear> unclamped(Op &count) {
  const Linear form = linearize(&count, true);
  for (const Linear::Term &term : form.terms) {
    const bool isSigned = term.atom->is(Opcode::SMax);
    if ((!isSigned && !term.atom->is(Opcode::UMax)) ||
        interpret(term.atom->range, term.atom->width(), term.isSigned) !=
            interpret(term.atom->range, term.atom->width(), isSigned))
      continue;
    const Linear sides[] = {linearize(term.atom->operands[0], isSigned),
                            linearize(term.atom->operands[1], isSigned)};
    const auto lead = addScaled(sides[0], sides[1], -1);
    const Range range = lead ? lead->range() : Range();
    if (!range || (range->low < 0 && range->high > 0))
      continue;
    if (const auto rest = addScaled(form, {0, {term}}, -1))
      return addScaled(*rest, sides[range->low >= 0 ? 0 : 1], term.coefficient);
  }
  return std::nullopt;
}

/// Spares the flat loop of a triangular nest that clamp, which would lie on its recurrence.
class CountSimplifier : public Rewriter {
public:
  explicit CountSimplifier(Kernel &target) : Rewriter(target) {
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      Op *count = op.is(Opcode::Loop) ? op.loop->count() : nullptr;
      if (count && !nest.empty() && !isInvariant(count, *nest.back()))
        if (const auto form = unclamped(*count))
          forms[count] = *form;
    });
  }

  bool hasWork() const { return !forms.empty(); }

private:
  Op *rewrite(Op &old) override {
    const auto found = forms.find(&old);
    return found == forms.end() ? copy(old)
                                : materialize(build, found->second, old.width(),
                                              [&](Op *atom) { return map(atom); });
  }

  llvm::DenseMap<const Op *, Linear> forms;
};

const std::string &counterNameOf(const LoopInfo &info) {
  return info.indexName.empty() ? info.name : info.indexName;
}

/// Rewrites a nest as one loop without a trip count. A nest of one loop just gains a counter.
class NestMerger : public Rewriter {
public:
  using Rewriter::Rewriter;

protected:
  void merge(const Nest &nest) {
    const Loop &outermost = *nest.front();
    hoistInvariants(outermost);
    // The builder shares these with the copies made inside, which keeps them off the recurrence.
    for (const Loop *loop : nest)
      if (loop->count() && isInvariant(loop->count(), outermost)) {
        lastIndexOf(*loop);
        isNonEmpty(*loop);
      }
    Op *runs = build.bitAnd(predicateOf(*outermost.op), isNonEmpty(outermost));
    const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
    Merge merge{nest, build.beginLoop(*nest.back()->info, runs, nullptr)};
    Op *isLast = mergeLevel(merge, 0, build.boolean(true));
    build.endLoop(build.bitNot(isLast));
    for (auto [carried, variable] : llvm::zip(outermost.carried, merge.outerVariables))
      bind(carried.result, Builder::resultOf(variable));
  }

private:
  struct Merge {
    const Nest &nest;
    Loop &flat;
    llvm::SmallVector<Op *> outerVariables;
    /// The new value of each old variable that the level below continues.
    llvm::DenseMap<const Op *, Op *> updatedInside{0};
  };

  Op *rewrite(Op &old) override {
    // A flag that exists anyway is quicker than comparing the counter.
    Op *flag = old.is(Opcode::Eq) && old.operands[1]->isZero() ? firstFlags.lookup(old.operands[0])
                                                               : nullptr;
    return flag ? flag : copy(old);
  }

  Op *isNonEmpty(const Loop &loop) {
    if (!loop.count())
      return build.boolean(true);
    if (const auto span = spanOf(*loop.count()))
      return build.compare(span->isSigned ? Opcode::SLt : Opcode::ULt, map(span->start),
                           map(span->end));
    return build.bitNot(build.equals(map(loop.count()), 0));
  }

  /// Meaningless for an empty loop.
  Op *lastIndexOf(const Loop &loop) {
    const auto span = spanOf(*loop.count());
    Op *last = build.withConstant(
        Opcode::Add, span ? build.sub(map(span->end), map(span->start)) : map(loop.count()), -1);
    // The counter's width is enough for a loop that runs.
    if (loop.index->range)
      last = build.resize(last, loop.index->range->bits());
    return Builder::named(last, "last_" + counterNameOf(*loop.info));
  }

  Op *isLastIndex(const Loop &loop, Op *counter, const Loop &outermost) {
    const auto span = spanOf(*loop.count());
    const bool moves = !isInvariant(loop.count(), outermost);
    // Two comparisons side by side are quicker than a minimum and then one.
    const auto reaches = [&](Op *count) {
      Op *reached = build.withConstant(Opcode::Add, build.resize(counter, count->width()), 1);
      return build.compare(Opcode::Eq, reached, map(count));
    };
    if (moves && loop.count()->is(Opcode::UMin)) {
      Op *first = reaches(loop.count()->operands[0]);
      return build.bitOr(first, reaches(loop.count()->operands[1]));
    }
    // A count that comes from a stream leaves no time to subtract from it.
    if (!span && llvm::any_of(sources(outermost, loop.count()), std::mem_fn(&Op::isEffect)))
      return reaches(loop.count());
    if (!span || !moves) {
      Op *last = lastIndexOf(loop);
      return build.compare(Opcode::Eq, build.resize(counter, last->width()), last);
    }
    // A bound that moves is part of the recurrence, so it is compared as it comes.
    Op *reached = build.add(build.withConstant(Opcode::Add, counter, 1), map(span->start));
    return build.compare(Opcode::Eq, reached, map(span->end));
  }

  Op *addVariable(Merge &merge, Op *initial, const Op &like, Range range) {
    Op *variable = Builder::named(build.addVariable(merge.flat, initial, like.lanes, range), like);
    variable->location = like.location;
    return variable;
  }

  static bool startsAlike(const Merge &merge, size_t level, const Carried &carried) {
    return level == 0 || isInvariant(carried.initial, *merge.nest.front());
  }

  /// Returns the flat loop's variable, or null if the loop just continues one of the level above.
  Op *openVariable(Merge &merge, size_t level, const Carried &carried, Op *isFirst) {
    const Op &old = *carried.variable;
    const Op &source = *carried.initial;
    Op *initial = map(carried.initial);
    if (level > 0 && source.is(Opcode::Variable) && source.loop == merge.nest[level - 1] &&
        carriedOf(&source).next == carried.result && uses[source.id] == 1 &&
        source.lanes == old.lanes) {
      bind(&old, initial);
      return nullptr;
    }
    if (startsAlike(merge, level, carried)) {
      bind(&old, addVariable(merge, initial, old, old.range));
      return map(carried.variable);
    }
    Op *variable = addVariable(merge, build.zero(old.type), old, {});
    bind(&old, Builder::named(build.select(isFirst, initial, variable), old));
    return variable;
  }

  /// Code before the inner loop acts in its first iteration; what that read is held for the rest.
  void copyPrologue(Merge &merge, llvm::ArrayRef<Op *> prologue, Op *runs, Op *isFirst) {
    const llvm::SaveAndRestore guarded(guard, build.bitAnd(runs, isFirst));
    for (Op *op : prologue) {
      visit(*op);
      if (!op->isEffect() || op->width() == 0)
        continue;
      Op *held = addVariable(merge, build.zero(op->type), *op, {});
      Op *value = Builder::named(build.select(isFirst, map(op), held), op->name);
      Builder::setNext(held, value);
      bind(op, value);
    }
  }

  /// Copies a body, and returns whether this iteration of the flat loop completes it.
  Op *mergeBody(Merge &merge, size_t level, Op *runs) {
    llvm::ArrayRef<Op *> rest = merge.nest[level]->body;
    Op *isComplete = build.boolean(true);
    if (level + 1 < merge.nest.size()) {
      const Loop &inner = *merge.nest[level + 1];
      const size_t place = llvm::find(rest, inner.op) - rest.begin();
      Op *isFirst = Builder::named(build.addVariable(merge.flat, build.boolean(true)),
                                   "first_" + counterNameOf(*inner.info));
      copyPrologue(merge, rest.take_front(place), runs, isFirst);
      Op *innerRuns = build.bitAnd(runs, build.bitAnd(map(inner.op->predicate), isNonEmpty(inner)));
      isComplete = mergeLevel(merge, level + 1, innerRuns, isFirst);
      Builder::setNext(isFirst, isComplete);
      rest = rest.drop_front(place + 1);
    }
    const llvm::SaveAndRestore guarded(guard, build.bitAnd(runs, isComplete));
    for (Op *op : rest)
      visit(*op);
    return isComplete;
  }

  /// Returns whether this iteration ends a run of the level's loop. A loop that does not run still
  /// takes one iteration, in which it does nothing.
  Op *mergeLevel(Merge &merge, size_t level, Op *runs, Op *isFirst = nullptr) {
    const Loop &loop = *merge.nest[level];
    llvm::SmallVector<Op *> variables;
    for (const Carried &carried : loop.carried)
      variables.push_back(openVariable(merge, level, carried, isFirst));
    Op *counter = loop.index ? addVariable(merge, build.zero(loop.index->type), *loop.index,
                                           loop.index->range)
                             : nullptr;
    if (counter)
      bind(loop.index, counter);
    if (counter && isFirst && level + 1 == merge.nest.size())
      firstFlags[loop.index] = isFirst;

    Op *isComplete = mergeBody(merge, level, runs);

    build.location = loop.info->location;
    Op *stops = build.bitNot(map(loop.repeat));
    if (counter)
      stops = build.bitOr(stops, isLastIndex(loop, counter, *merge.nest.front()));
    Op *isLast = build.bitOr(build.bitNot(runs), build.bitAnd(isComplete, stops));
    if (counter) {
      Op *stepped = build.select(isComplete, build.withConstant(Opcode::Add, counter, 1), counter);
      Builder::setNext(
          counter, level == 0 ? stepped : build.select(isLast, build.zero(counter->type), stepped));
    }
    Op *advances = build.bitAnd(runs, isComplete);
    for (auto [carried, variable] : llvm::zip(loop.carried, variables)) {
      Op *updated = merge.updatedInside.lookup(carried.variable);
      if (!updated)
        updated = build.select(advances, map(carried.next), map(carried.variable));
      if (!variable)
        merge.updatedInside[carried.initial] = updated;
      else if (level > 0 && startsAlike(merge, level, carried))
        Builder::setNext(variable, build.select(isLast, map(carried.initial), updated));
      else
        Builder::setNext(variable, updated);
      // Results are used only once the run is complete.
      bind(carried.result, build.select(runs, map(carried.next), map(carried.variable)));
    }
    if (level == 0)
      merge.outerVariables = variables;
    return isLast;
  }

  llvm::DenseMap<const Op *, Op *> firstFlags;
  std::vector<unsigned> uses = countUses(*kernel.body);
};

class Flattener : public NestMerger {
public:
  Flattener(Kernel &target, PassContext &context, bool takesBursts)
      : NestMerger(target), nests(planNests(target, context, takesBursts)) {}

private:
  void rewriteLoop(Loop &old) override {
    const auto found = nests.find(&old);
    if (found != nests.end() && found->second.size() > 1) {
      merge(found->second);
      return;
    }
    if (found != nests.end())
      hoistInvariants(old);
    copyLoop(old);
  }

  llvm::DenseMap<const Loop *, Nest> nests;
};

class CounterLowering : public NestMerger {
public:
  using NestMerger::NestMerger;

private:
  void rewriteLoop(Loop &old) override {
    if (const auto trips = old.constantTrips())
      old.info->knownTrips = trips;
    merge({&old});
  }
};

} // namespace

void flattenNests(Kernel &kernel, PassContext &context) {
  if (CountSimplifier simplifier(kernel); simplifier.hasWork())
    simplifier.run();
  Flattener(kernel, context, false).run();
}

void flattenBurstNests(Kernel &kernel, PassContext &context) {
  Flattener(kernel, context, true).run();
}

void lowerCounters(Kernel &kernel, PassContext &) { CounterLowering(kernel).run(); }

} // namespace weir
