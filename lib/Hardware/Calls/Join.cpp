// Matches the body of one call against a function, operation by operation.

#include "Function.h"

#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <functional>

namespace weir::hardware::calls {
namespace {

bool isBarrier(const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); }

/// Roughly its area, in adders.
uint64_t weightOf(const Op &op) {
  constexpr uint64_t addersPerProduct = 16;
  if (op.opcode >= Opcode::ZExt && op.opcode <= Opcode::Bitcast)
    return 0;
  return instances(op.lanes) * (op.is(Opcode::Mul) || op.core != 0 ? addersPerProduct : 1);
}

/// For each task of a region, the places of those that it waits for.
std::vector<std::vector<size_t>> orderOf(const Op &region) {
  std::vector<std::vector<size_t>> order;
  for (const Task *task : region.tasks) {
    std::vector<size_t> &places = order.emplace_back();
    for (const TaskInfo *earlier : task->info->after)
      places.push_back(std::ranges::find(region.tasks, earlier, &Task::info) -
                       region.tasks.begin());
  }
  return order;
}

struct Difference {
  Location location;
  std::string reason;
  /// If set, the call may yet fit with a register of its own for this variable.
  const Op *variable = nullptr;
};

/// One attempt. It changes the function only in `commit`, and throws a `Difference` if it fails.
class Joiner {
public:
  Joiner(Folded &target, Function &joined, Call &added, const Renaming &renaming,
         const llvm::DenseSet<const Op *> &unmatched)
      : folded(target), function(joined), call(added), locals(renaming), ownVariables(unmatched),
        site(joined.sites.size()) {}

  void join(const Region &old) {
    joinBlock(function.body, old);
    constexpr uint64_t fewAdders = 16;
    if (!isFirst() && ownWeight > std::max(fewAdders, sharedWeight))
      throw Difference{firstOwn, "their operations differ"};
  }

  void commit() {
    for (const auto &change : changes)
      change();
    for (const auto &[op, old] : bound) {
      Parameter *known = function.parameterOf.lookup(op);
      (known != nullptr ? *known : function.add(op)).values[site] = old;
      op->range = uniteRanges(op->range, old->range);
    }
    // The hardware sizes a product by the ranges of its factors.
    for (const auto &[old, op] : values)
      op->range = uniteRanges(op->range, old->range);
    call.function = &function;
    call.site = site;
    call.values = std::move(values);
    function.sites.push_back(&call);
  }

private:
  bool isFirst() const { return site == 0; }

  /// Whether `op` has the value of `old` in this call. A free parameter is given that value.
  bool unify(Op *op, const Op *old) {
    if (Op *own = values.lookup(old))
      return own == op;
    if (!function.parameterOf.contains(op))
      return old->isStatic && folded.leaf(*old) == op;
    return op->type == old->type && op->lanes == old->lanes &&
           bound.try_emplace(op, old).first->second == old;
  }

  bool unify(llvm::ArrayRef<Op *> ops, llvm::ArrayRef<Op *> olds) {
    const size_t before = bound.size();
    if (std::ranges::equal(ops, olds, [&](Op *op, const Op *old) { return unify(op, old); }))
      return true;
    while (bound.size() > before)
      bound.pop_back();
    return false;
  }

  void require(Op *op, Op *old, const Op &user) {
    if (!unify(op, old))
      throw Difference{user.location,
                       "they run under different conditions, or for different times"};
  }

  Op *valueOf(const Op *old) {
    if (Op *own = values.lookup(old))
      return own;
    if (old->isStatic || function.info == nullptr)
      return folded.leaf(*old);
    for (const auto &[op, value] : bound)
      if (value == old)
        return op;
    return bound.try_emplace(folded.parameter(*old), old).first->first;
  }

  template <typename Storage> Storage *renamed(Storage *old) const {
    void *other = locals.lookup(old);
    return other != nullptr ? static_cast<Storage *>(other) : old;
  }

  /// An operation for this call alone. It keeps its cycle, so its operands must be there by then.
  Op *copy(const Op &old) {
    Op *op = folded.copy(old);
    op->memory = renamed(old.memory);
    op->channel = renamed(old.channel);
    const auto map = [&](Op *&use) {
      const bool isTimed = inRun.contains(use) || use->is(Opcode::Variable);
      use = valueOf(use);
      if (isTimed && folded.schedule.readyCycle(*use) > folded.schedule[*op].cycle)
        throw Difference{old.location, "their schedules differ"};
    };
    llvm::for_each(op->operands, map);
    if (op->predicate != nullptr)
      map(op->predicate);
    return op;
  }

  Op *findValue(const Run &run, const Op &old) {
    const auto anchor = llvm::find_if(old.operands, [&](Op *use) { return values.contains(use); });
    const auto users = run.users.find(anchor != old.operands.end() ? values[*anchor] : nullptr);
    if (users == run.users.end())
      return nullptr;
    const bool commutes = isCombiner(old.opcode) || old.is(Opcode::Eq);
    // Equal bodies have their operations in one order, so the first that is free is the best guess.
    for (const bool isTaken : {false, true})
      for (Op *op : users->second)
        if (op->opcode == old.opcode && op->type == old.type && op->lane == old.lane &&
            op->combiner == old.combiner && op->core == old.core && op->lanes == old.lanes &&
            taken.contains(op) == isTaken &&
            (unify(op->operands, old.operands) ||
             (commutes && unify(op->operands, llvm::to_vector(llvm::reverse(old.operands))))))
          return op;
    return nullptr;
  }

  void joinValue(Run &run, const Op &old) {
    if (Op *op = findValue(run, old)) {
      taken.insert(values[&old] = op);
      sharedWeight += weightOf(old);
      return;
    }
    // The turns on a unit were planned without the operations of other calls.
    if (!isFirst() && folded.oldSchedule[old].unit != 0)
      throw Difference{old.location, "their operations differ"};
    firstOwn = ownWeight == 0 ? old.location : firstOwn;
    ownWeight += weightOf(old);
    llvm::SmallVector<const Op *, 3> anchors;
    for (const Op *use : old.operands)
      if (Op *own = values.lookup(use))
        anchors.push_back(own);
    if (anchors.empty())
      anchors.push_back(nullptr);
    Op *op = copy(old);
    values[&old] = op;
    changes.emplace_back([&run, op, anchors] {
      run.values.push_back(op);
      for (const Op *anchor : anchors)
        run.users[anchor].push_back(op);
    });
  }

  bool isVariant(Op &op, const Op &old) {
    auto uses = op.operands;
    auto oldUses = old.operands;
    uses.push_back(op.predicate);
    oldUses.push_back(old.predicate);
    Schedule::Slot slot = folded.oldSchedule[old];
    return op.memory == renamed(old.memory) && op.channel == renamed(old.channel) &&
           op.inBurst == old.inBurst && op.isWriteBurst == old.isWriteBurst &&
           op.text == old.text && folded.schedule[op] == slot && unify(uses, oldUses);
  }

  void joinEffect(std::vector<Variant> &variants, const Op &old) {
    Op *first = variants.front().op;
    const size_t place =
        llvm::find_if(variants, [&](const Variant &each) { return isVariant(*each.op, old); }) -
        variants.begin();
    Op *own = place < variants.size() ? nullptr : copy(old);
    if (own != nullptr && old.width() != 0 &&
        folded.schedule.readyCycle(*own) > folded.schedule.readyCycle(*first))
      throw Difference{old.location, "their schedules differ"};
    values[&old] = first;
    changes.emplace_back([&variants, place, own, site = site] {
      (own != nullptr ? variants.emplace_back(own) : variants[place]).sites.push_back(site);
    });
  }

  /// A call may lack some effects, such as the store of a result that it does not use.
  void joinRun(Run &run, llvm::ArrayRef<Op *> olds) {
    size_t left = llvm::count_if(olds, std::mem_fn(&Op::isEffect));
    auto effects = llvm::MutableArrayRef(run.effects);
    for (const Op *old : olds) {
      if (!old->isEffect()) {
        joinValue(run, *old);
      } else if (isFirst()) {
        Op *op = copy(*old);
        run.effects.push_back({{values[old] = op, {site}}});
      } else {
        while (effects.size() > left && (effects.front().front().op->location != old->location ||
                                         effects.front().front().op->opcode != old->opcode))
          effects = effects.drop_front();
        const Op *first = effects.size() < left ? nullptr : effects.front().front().op;
        if (first == nullptr || first->opcode != old->opcode || first->type != old->type ||
            (old->width() != 0 && first->lanes != old->lanes))
          throw Difference{old->location, "their arrays or streams differ in kind, width or banks"};
        joinEffect(effects.front(), *old);
        effects = effects.drop_front();
        --left;
      }
      inRun.insert(old);
    }
    inRun.clear();
  }

  /// A variable is taken to equal one that starts alike, until their next values show otherwise.
  void joinLoop(Barrier &barrier, const Loop &old) {
    Loop &loop = *barrier.op->loop;
    const Schedule::Pipeline &built = folded.schedule[*loop.info];
    const Schedule::Pipeline &own = folded.schedule[*old.info];
    if (own.ii != built.ii || own.depth > built.depth)
      throw Difference{old.info->location,
                       own.ii != built.ii ? fmt::format("this loop has II={} in one and II={} in "
                                                        "the other",
                                                        built.ii, own.ii)
                                          : "their schedules differ"};
    std::vector<Carried> matches;
    for (const Carried &carried : old.carried) {
      const Op &variable = *carried.variable;
      const auto match = llvm::find_if(loop.carried, [&](const Carried &each) {
        return !ownVariables.contains(&variable) && !taken.contains(each.variable) &&
               each.variable->type == variable.type && each.variable->lanes == variable.lanes &&
               unify(each.initial, carried.initial);
      });
      matches.push_back(match != loop.carried.end()
                            ? *match
                            : Carried{folded.copy(variable), valueOf(carried.initial), nullptr,
                                      folded.copy(*carried.result)});
      matches.back().variable->loop = matches.back().result->loop = &loop;
      taken.insert(values[&variable] = matches.back().variable);
      values[carried.result] = matches.back().result;
    }
    joinBlock(barrier.blocks.front(), old.body);
    for (auto [match, carried] : llvm::zip(matches, old.carried)) {
      if (match.next != nullptr) {
        if (!unify(match.next, carried.next))
          throw Difference{old.info->location, "their variables differ", carried.variable};
        continue;
      }
      match.next = valueOf(carried.next);
      if (folded.schedule.readyCycle(*match.next) != folded.oldSchedule.readyCycle(*carried.next) &&
          values.contains(carried.next))
        throw Difference{old.info->location, "their schedules differ"};
      changes.emplace_back([&loop, match] { loop.carried.push_back(match); });
    }
    if (isFirst())
      loop.repeat = valueOf(old.repeat);
    else
      require(loop.repeat, old.repeat, *old.op);
  }

  void addBarrier(Block &block, const Op &old) {
    Barrier &barrier = *block.barriers.emplace_back(std::make_unique<Barrier>(copy(old)));
    Body &body = *folded.body;
    if (old.is(Opcode::Loop)) {
      barrier.op->loop = &body.loops.emplace_back(Loop{barrier.op, old.loop->info});
      barrier.blocks.emplace_back().thread = block.thread;
    }
    for (Task *&task : barrier.op->tasks)
      if (isRegion(old))
        barrier.blocks.emplace_back().thread = task = &body.tasks.emplace_back(Task{task->info});
  }

  void joinBarrier(Block &block, Barrier &barrier, Op &old) {
    Op &op = *barrier.op;
    if (!isFirst()) {
      if (op.opcode != old.opcode || op.tasks.size() != old.tasks.size() ||
          isCall(op) != isCall(old) || orderOf(op) != orderOf(old) ||
          startsWithPrevious(&op) != startsWithPrevious(&old))
        throw Difference{old.location, "their loops or tasks differ"};
      require(op.predicate, old.predicate, old);
    }
    if (old.is(Opcode::Loop))
      return joinLoop(barrier, *old.loop);
    if (isCall(old)) {
      changes.emplace_back([this, &barrier, &old, thread = block.thread] {
        barrier.calls.push_back(&folded.calls.emplace_back(&old, &call, thread));
        folded.pending.push_back(barrier.calls.back());
      });
      return;
    }
    for (auto [inner, task, oldTask] : llvm::zip(barrier.blocks, op.tasks, old.tasks)) {
      joinBlock(inner, oldTask->body);
      changes.emplace_back([task = task, oldTask = oldTask] { oldTask->info = task->info; });
    }
  }

  void joinBlock(Block &block, llvm::ArrayRef<Op *> olds) {
    const size_t barriers = llvm::count_if(olds, isBarrier);
    if (isFirst())
      block.runs.resize(barriers + 1);
    if (block.runs.size() != barriers + 1)
      throw Difference{olds.empty() ? Location{} : olds.front()->location,
                       "their loops or tasks differ"};
    for (auto [place, run] : llvm::enumerate(block.runs)) {
      const llvm::ArrayRef<Op *> ops = olds.take_until(isBarrier);
      joinRun(run, ops);
      if (place == barriers)
        return;
      if (isFirst())
        addBarrier(block, *olds[ops.size()]);
      joinBarrier(block, *block.barriers[place], *olds[ops.size()]);
      olds = olds.drop_front(ops.size() + 1);
    }
  }

  Folded &folded;
  Function &function;
  Call &call;
  const Renaming &locals;
  const llvm::DenseSet<const Op *> &ownVariables;
  unsigned site;

  llvm::DenseMap<const Op *, Op *> values;
  /// The parameters that have a value in this call.
  llvm::MapVector<Op *, const Op *> bound;
  llvm::DenseSet<const Op *> taken;
  llvm::DenseSet<const Op *> inRun;
  std::vector<std::function<void()>> changes;
  uint64_t sharedWeight = 0;
  uint64_t ownWeight = 0;
  Location firstOwn;
};

} // namespace

void startFunction(Folded &folded, Function &function, Call &call, const Region &body) {
  const Renaming locals;
  const llvm::DenseSet<const Op *> ownVariables;
  function.body.thread = call.thread;
  Joiner joiner(folded, function, call, locals, ownVariables);
  joiner.join(body);
  joiner.commit();
}

std::optional<std::pair<Location, std::string>> joinFunction(Folded &folded, Function &function,
                                                             Call &call, const Renaming &locals) {
  constexpr size_t mostOwnVariables = 16;
  for (llvm::DenseSet<const Op *> ownVariables;;) {
    try {
      Joiner joiner(folded, function, call, locals, ownVariables);
      joiner.join(call.op->tasks.front()->body);
      joiner.commit();
      return std::nullopt;
    } catch (Difference &difference) {
      if (difference.variable == nullptr || ownVariables.size() == mostOwnVariables)
        return std::pair(difference.location, std::move(difference.reason));
      ownVariables.insert(difference.variable);
    }
  }
}

} // namespace weir::hardware::calls
