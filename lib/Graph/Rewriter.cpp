#include "weir/Graph/Rewriter.h"

#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

bool isInvariant(const Carried &carried) {
  return carried.next == carried.variable || carried.next == carried.initial;
}

} // namespace

Rewriter::Rewriter(Kernel &target) : kernel(target), build(target, *fresh) {}

std::unique_ptr<Body> Rewriter::run() {
  rewriteRegion(kernel.body->top);
  fresh->returned = map(kernel.body->returned);
  removeDeadCode(*fresh);
  return std::exchange(kernel.body, std::move(fresh));
}

void Rewriter::rewriteRegion(const Region &old) {
  for (Op *op : old)
    visit(*op);
}

void Rewriter::visit(Op &old) {
  if (old.location)
    progress.location = build.location = old.location;
  const llvm::SaveAndRestore<llvm::ArrayRef<Constraint>> governed(build.constraints,
                                                                  old.constraints);
  if (old.is(Opcode::Loop))
    rewriteLoop(*old.loop);
  else if (old.is(Opcode::Dataflow))
    rewriteDataflow(old);
  else
    bind(&old, Builder::named(old.core != 0 ? copy(old) : rewrite(old), old));
}

void Rewriter::rewriteDataflow(Op &old) {
  Op *predicate = predicateOf(old);
  const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
  llvm::SmallVector<Task *> tasks;
  for (const Task *task : old.tasks) {
    tasks.push_back(&build.beginTask(*task->info));
    rewriteRegion(task->body);
    build.endTask();
  }
  build.location = old.location;
  build.dataflow(tasks, predicate);
}

Op *Rewriter::map(Op *old) {
  if (!old)
    return nullptr;
  if (old->id < replacements.size() && replacements[old->id])
    return replacements[old->id];
  if (!old->isStatic && !old->is(Opcode::Input))
    bug(old->location,
        fmt::format("%{} ({}) is used before it is rewritten", old->id, nameOf(old->opcode)));
  Op *replacement = rewrite(*old);
  bind(old, replacement);
  return replacement;
}

llvm::SmallVector<Op *, 4> Rewriter::map(llvm::ArrayRef<Op *> old) {
  llvm::SmallVector<Op *, 4> mapped;
  for (Op *op : old)
    mapped.push_back(map(op));
  return mapped;
}

void Rewriter::bind(const Op *old, Op *replacement) {
  if (old->id >= replacements.size())
    replacements.resize(std::max<size_t>(old->id + 1, kernel.body->ops.size()));
  replacements[old->id] = replacement;
}

Op Rewriter::prototypeOf(const Op &old) {
  Op op = old;
  for (Op *&operand : op.operands)
    operand = map(operand);
  op.predicate = old.predicate ? predicateOf(old) : nullptr;
  return op;
}

Op *Rewriter::predicateOf(const Op &old) {
  return guard ? build.bitAnd(guard, map(old.predicate)) : map(old.predicate);
}

void Rewriter::hoistInvariants(const Loop &old) {
  // Even the arguments change from one call to the next.
  if (old.info->repeatsCall)
    return;
  llvm::DenseSet<const Op *> hoisted;
  const auto isSteady = [&](const Op *op) { return isOutside(op, old) || hoisted.contains(op); };
  // A function keeps its operations, so that all its calls stay alike.
  llvm::DenseSet<const Op *> inCalls;
  walk(old.body, [&](Op &op) {
    if (isCall(op) && !inCalls.contains(&op))
      walk({&op}, [&](const Op &inner) { inCalls.insert(&inner); });
    if (!op.isEffect() && !inCalls.contains(&op) && llvm::all_of(op.operands, isSteady)) {
      visit(op);
      hoisted.insert(&op);
    }
  });
}

void Rewriter::copyLoop(Loop &old) {
  if (predicateOf(*old.op)->isZero() || (old.count() && map(old.count())->isZero())) {
    for (const Carried &carried : old.carried)
      bind(carried.result, map(carried.initial));
    return;
  }
  openLoop(old);
  const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
  rewriteRegion(old.body);
  closeLoop(old);
}

Loop &Rewriter::openLoop(Loop &old) {
  Loop &loop = build.beginLoop(*old.info, predicateOf(*old.op), map(old.count()));
  if (old.index) {
    loop.index->name = old.index->name;
    bind(old.index, loop.index);
  }
  for (const Carried &carried : old.carried) {
    Op *value = map(carried.initial);
    if (!isInvariant(carried)) {
      const Op &variable = *carried.variable;
      value =
          Builder::named(build.addVariable(loop, value, variable.lanes, variable.range), variable);
      value->location = variable.location;
    }
    bind(carried.variable, value);
  }
  return loop;
}

void Rewriter::closeLoop(Loop &old) {
  for (const Carried &carried : old.carried) {
    Op *variable = map(carried.variable);
    if (!isInvariant(carried))
      Builder::setNext(variable, map(carried.next));
    bind(carried.result, isInvariant(carried) ? variable : Builder::resultOf(variable));
  }
  build.endLoop(map(old.repeat));
}

} // namespace weir
