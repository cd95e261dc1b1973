#include "Normalize.h"
#include "Passes/Reuse/Editor.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Predicates.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::reuse {
namespace {

/// Whether `next` is `variable` plus something that only the kernel's inputs decide.
bool addsFixedStep(const Op *next, const Op *variable, unsigned depth = 0) {
  constexpr unsigned deepest = 12;
  if (next == variable || depth == deepest)
    return next == variable;
  const auto adds = [&](size_t at) {
    return addsFixedStep(next->operands[at], variable, depth + 1);
  };
  const auto isFixed = [&](size_t at) { return isIndexFunction(next->operands[at], {}); };
  switch (next->opcode) {
  case Opcode::Add:
    return isFixed(0) ? adds(1) : isFixed(1) && adds(0);
  case Opcode::Sub:
    return isFixed(1) && adds(0);
  case Opcode::Select:
    return isFixed(0) && adds(1) && adds(2);
  default:
    return false;
  }
}

class CounterSolver : public Editor {
public:
  CounterSolver(Kernel &target, Op &counter) : Editor(target), variable(counter) {}

private:
  void rewriteLoop(Loop &old) override {
    if (&old != variable.loop)
      return copyLoop(old);
    const Carried &carried = carriedOf(&variable);
    Op *step = recompute(carried.next, {{&variable, build.zero(variable.type)}});
    const auto after = [&](Op *trips) {
      return build.add(map(carried.initial), build.mul(build.resize(trips, step->width()), step));
    };
    Op *last = build.select(map(old.op->predicate), after(map(old.count())), map(carried.initial));
    const Loop &loop = openLoop(old);
    Op *unused = map(&variable);
    bind(&variable, Builder::named(after(loop.index), variable.name));
    rewriteRegion(old.body);
    bind(&variable, unused);
    closeLoop(old);
    bind(carried.result, last);
  }

  Op &variable;
};

/// The step of `for (unsigned i = a; i < n; i += step)`, where that is a power of two. Such a loop
/// has no trip count only because `i` might wrap, and it would then never end.
std::optional<uint64_t> unsignedStepOf(const Op &counter) {
  const Loop &loop = *counter.loop;
  const Carried &carried = carriedOf(&counter);
  const Op &test = *loop.repeat;
  const Op &next = *carried.next;
  const auto isGuarded = [&](const Op *op) {
    return !op->isEffect() || implies(op->predicate, &test);
  };
  if (loop.count() || counter.width() < 32 || !test.is(Opcode::ULt) ||
      test.operands[0] != &counter || !isIndexFunction(test.operands[1], {}) ||
      !next.is(Opcode::Add) || next.operands[0] != &counter || !llvm::all_of(loop.body, isGuarded))
    return std::nullopt;
  const auto step = next.operands[1]->asConstant();
  return step && llvm::isPowerOf2_64(*step) ? step : std::nullopt;
}

class StrideCounter : public Editor {
public:
  StrideCounter(Kernel &target, Op &counter, uint64_t stride)
      : Editor(target), variable(counter), step(stride) {}

private:
  void rewriteLoop(Loop &old) override {
    if (&old != variable.loop)
      return copyLoop(old);
    Op *first = map(carriedOf(&variable).initial);
    Op *end = recompute(old.repeat->operands[1]);
    Op *last = build.withConstant(Opcode::Sub, build.sub(end, first), 1);
    last = build.withConstant(Opcode::LShr, last, llvm::Log2_64(step));
    Op *count = build.select(build.compare(Opcode::ULt, first, end),
                             build.withConstant(Opcode::Add, last, 1), build.zero(last->type));
    Op *runs = map(old.op->predicate);
    Loop &loop = build.beginLoop(*old.info, runs, count);
    std::vector<Op *> variables;
    for (const Carried &carried : old.carried) {
      const Op &each = *carried.variable;
      variables.push_back(Builder::named(
          build.addVariable(loop, map(carried.initial), each.lanes, each.range), each));
      bind(&each, variables.back());
    }
    replace(old.repeat, [&] { return build.boolean(true); });
    rewriteRegion(old.body);
    for (const auto [carried, each] : llvm::zip(old.carried, variables))
      Builder::setNext(each, map(carried.next));
    build.endLoop();
    // The iteration that fails the test has no effects, but it does set the results.
    for (const auto [carried, each] : llvm::zip(old.carried, variables))
      bind(carried.variable, Builder::resultOf(each));
    const llvm::SaveAndRestore idle(guard, build.boolean(false));
    replace(old.repeat, [&] { return build.boolean(false); });
    rewriteRegion(old.body);
    for (const Carried &carried : old.carried)
      bind(carried.result, build.select(runs, map(carried.next), map(carried.initial)));
  }

  Op &variable;
  const uint64_t step;
};

} // namespace

std::vector<Op *> countersOf(const Kernel &kernel, const Memory &memory) {
  llvm::SetVector<Op *, std::vector<Op *>> counters;
  const auto addSources = [&](const Op *value) {
    forEachSource(value, [&](const Op &source) {
      if (source.is(Opcode::Variable) || source.is(Opcode::Result))
        counters.insert(carriedOf(&source).variable);
    });
  };
  for (const Op *access : accessesOf(kernel.body->top, memory))
    llvm::for_each(access->subscripts(), addSources);
  for (size_t next = 0; next < counters.size(); ++next) {
    const Carried &carried = carriedOf(counters[next]);
    addSources(carried.initial);
    addSources(carried.next);
  }
  return counters.takeVector();
}

bool countUnsignedLoop(Kernel &kernel, const Memory &memory) {
  for (Op *counter : countersOf(kernel, memory))
    if (const auto step = unsignedStepOf(*counter)) {
      StrideCounter(kernel, *counter, *step).run();
      return true;
    }
  return false;
}

bool solveCounter(Kernel &kernel, const Memory &memory) {
  for (Op *counter : countersOf(kernel, memory))
    if (const Carried &carried = carriedOf(counter);
        counter->lanes.empty() && counter->loop->isCounted() && carried.next != counter &&
        addsFixedStep(carried.next, counter)) {
      CounterSolver(kernel, *counter).run();
      return true;
    }
  return false;
}

} // namespace weir::reuse
