#include "Editor.h"
#include "Normalize.h"
#include "Plans.h"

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

/// Whether `next` is `variable + 1` where `predicate` holds, and `variable` elsewhere.
bool countsWhere(Op *predicate, Op *next, Op *variable) {
  if (next->is(Opcode::Select))
    return next->operands[0] == predicate && next->operands[2] == variable &&
           countsWhere(nullptr, next->operands[1], variable);
  if (!next->is(Opcode::Add) || !llvm::is_contained(next->operands, variable))
    return false;
  const Op *step = next->operands[next->operands[0] == variable ? 1 : 0];
  if (!predicate || predicate->isAllOnes())
    return step->asConstant() == 1;
  return step->is(Opcode::ZExt) && step->operands[0] == predicate;
}

/// The same where the builder has swapped the arms of a negated condition.
bool counts(Op *predicate, const Carried &carried) {
  const Op &next = *carried.next;
  if (predicate->is(Opcode::Not) && next.is(Opcode::Select) &&
      next.operands[0] == predicate->operands[0])
    return next.operands[1] == carried.variable &&
           countsWhere(nullptr, next.operands[2], carried.variable);
  return countsWhere(predicate, carried.next, carried.variable);
}

class Compaction : public Plan {
public:
  Compaction(const Demand &wanted, Op &result) : demand(wanted), total(result) {
    hasHoles = demand.accesses.front().isStore();
  }

  void apply(Editor &editor, const Stream &stream) override {
    moveInPlace(editor, stream, demand.accesses.front());
    editor.atEnd(*demand.region, [this, stream, &editor] { moveRest(editor, stream); });
  }

private:
  void moveRest(Editor &editor, const Stream &stream) const {
    Builder &build = editor.build;
    build.location = demand.memory->location;
    Op *size = countsOf(editor, demand.frame.sizes).front();
    Op *first = build.binary(Opcode::UMin, build.resize(editor.map(&total), size->width()), size);
    const LoopInfo model{.name = demand.memory->name + "_rest", .location = build.location};
    buildNest(editor, build.sub(size, first), model, [&](llvm::ArrayRef<Op *> index) {
      Op *position = build.add(first, index.front());
      if (hasHoles)
        stream.write(build, build.zero(stream.element), build.boolean(true), position);
      else
        stream.read(build, build.boolean(true), position);
    });
  }

  const Demand &demand;
  Op &total;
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

std::unique_ptr<Plan> planCompaction(const Demand &demand) {
  if (demand.accesses.size() != 1 || demand.frame.sizes.size() != 1 || demand.beat != 1)
    return nullptr;
  const Access &access = demand.accesses.front();
  const Linear &subscript = access.subscripts.front();
  if (subscript.constant != 0 || subscript.terms.size() != 1 ||
      subscript.terms.front().coefficient != 1 || access.site.loops.empty() ||
      !llvm::is_contained(*demand.region, access.site.loops.front()->op))
    return nullptr;
  Op *counter = subscript.terms.front().atom;
  const Carried *inner = nullptr;
  for (const Loop *loop : llvm::reverse(access.site.loops)) {
    if (!counter->is(Opcode::Variable) || counter->loop != loop ||
        counter->width() < bitsFor(demand.frame.largest()))
      return nullptr;
    const Carried &carried = carriedOf(counter);
    if (inner ? carried.next != inner->result : !counts(access.op->predicate, carried))
      return nullptr;
    inner = &carried;
    counter = carried.initial;
  }
  return counter->isZero() ? std::make_unique<Compaction>(demand, *inner->result) : nullptr;
}

} // namespace weir::reuse
