#include "Editor.h"
#include "Normalize.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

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
