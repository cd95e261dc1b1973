#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Dataflow.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// A variable that only `task` uses, and whose next value it leaves in `memory`.
struct State {
  const Carried *carried = nullptr;
  const Task *task = nullptr;
  Memory *memory = nullptr;
};

class StateMover : public Rewriter {
public:
  explicit StateMover(Kernel &target) : Rewriter(target), uses(countUses(*target.body)) {
    walk(kernel.body->top, [&](const Op &op) {
      if (!op.is(Opcode::Loop))
        return;
      for (const Op *region : op.loop->body)
        for (const Task *task : isRegion(*region) && region->predicate->isAllOnes()
                                    ? llvm::ArrayRef(region->tasks)
                                    : llvm::ArrayRef<Task *>())
          for (const Carried &carried : op.loop->carried)
            if (isOwn(carried, *task, *region))
              states.push_back({&carried, task, carried.next->memory});
    });
  }

  bool hasWork() const { return !states.empty(); }

private:
  bool isOwn(const Carried &carried, const Task &task, const Op &region) const {
    const Op &load = *carried.next;
    if (!load.is(Opcode::Load) || !load.memory->dimensions.empty() || load.memory->port ||
        load.memory->isStatic || !load.predicate->isAllOnes() || load.id < region.id ||
        uses[load.id] != 1 || !carried.variable->lanes.empty())
      return false;
    const llvm::SmallVector<Op *> accesses = accessesOf(kernel.body->top, *load.memory);
    unsigned usesInTask = 0;
    walk(task.body, [&](const Op &op) {
      forEachUse(op, [&](const Op *used) { usesInTask += used == carried.variable ? 1 : 0; });
    });
    return usesInTask == uses[carried.variable->id] && accesses.size() == 2 &&
           accesses.front()->is(Opcode::Store) && accesses.front()->predicate->isAllOnes() &&
           llvm::is_contained(task.body, accesses.front());
  }

  void rewriteLoop(Loop &old) override {
    const auto own = llvm::make_filter_range(
        states, [&](const State &state) { return state.carried->variable->loop == &old; });
    for (const State &state : own)
      build.store(*state.memory, map(state.carried->initial), {}, build.boolean(true));
    copyLoop(old);
    for (const State &state : own)
      bind(state.carried->result, build.load(*state.memory, {}, build.boolean(true)));
  }

  /// The variable is left without uses, and goes with its load.
  void rewriteRegion(const Region &old) override {
    llvm::SmallVector<std::pair<Op *, Op *>> hidden;
    for (const State &state : states) {
      if (&state.task->body != &old)
        continue;
      Op *variable = state.carried->variable;
      hidden.emplace_back(variable, map(variable));
      bind(variable, Builder::named(build.load(*state.memory, {}, build.boolean(true)), *variable));
    }
    Rewriter::rewriteRegion(old);
    for (const auto &[variable, value] : hidden)
      bind(variable, value);
  }

  std::vector<unsigned> uses;
  std::vector<State> states;
};

} // namespace

void keepStateInTasks(Kernel &kernel, PassContext & /*context*/) {
  if (kernel.body->tasks.empty())
    return;
  if (StateMover mover(kernel); mover.hasWork())
    mover.run();
}

} // namespace weir
