#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace transforms;

/// For each loop that moves inside its only inner loop: the arrays that are private to it.
using Swaps = llvm::DenseMap<const Loop *, Memories>;

class Swapper : public NestRewriter {
public:
  Swapper(Kernel &target, const Swaps &planned) : NestRewriter(target), swaps(planned) {}

private:
  void transform(Loop &old) override {
    const auto found = swaps.find(&old);
    if (found == swaps.end())
      return copyLoop(old);
    Loop &inner = *loopsIn(old.body).front();
    for (Memory *memory : found->second) {
      addLayers(*memory, old, old.constantTrips().value_or(1));
      unmarkPrivate(*inner.info, *memory);
    }
    Loop &hoisted = build.beginLoop(*inner.info, predicateOf(*old.op), map(inner.count()));
    const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
    Loop &sunk = build.beginLoop(*old.info, build.boolean(true), map(old.count()));
    bind(inner.index, hoisted.index);
    bind(old.index, layers[&old] = sunk.index);
    rewriteIteration(old, inner);
    build.endLoop();
    build.endLoop();
  }

  void visitWhere(llvm::ArrayRef<Op *> ops, Op *condition) {
    const llvm::SaveAndRestore guarded(guard, condition);
    for (Op *op : ops)
      visit(*op);
  }

  /// Code before the inner loop joins its first iteration, and code after it the last.
  void rewriteIteration(Loop &outer, Loop &inner) {
    const llvm::ArrayRef<Op *> body = outer.body;
    const size_t place = llvm::find(body, inner.op) - body.begin();
    Op *isFirst = build.equals(map(inner.index), 0);
    visitWhere(body.take_front(place), isFirst);
    llvm::SmallVector<Memory *> columns;
    for (const Carried &carried : inner.carried) {
      columns.push_back(&addAccumulator(*carried.variable, outer));
      Op *kept = build.load(*columns.back(), map(outer.index), build.bitNot(isFirst));
      bind(carried.variable,
           Builder::named(build.select(isFirst, map(carried.initial), kept), *carried.variable));
    }
    keepValues(outer, inner, place, isFirst);
    Op *runs = map(inner.op->predicate);
    visitWhere(inner.body, runs);
    for (const auto [carried, column] : llvm::zip(inner.carried, columns)) {
      bind(carried.result, build.select(runs, map(carried.next), map(carried.variable)));
      build.store(*column, map(carried.result), map(outer.index), build.boolean(true));
    }
    visitWhere(body.drop_front(place + 1),
               build.equals(map(inner.index), inner.constantTrips().value_or(1) - 1));
  }

  /// Registers with multiplexers would make each update wait for the one before.
  Memory &addAccumulator(const Op &value, const Loop &outer) {
    Memory &column = addColumn(value, outer);
    column.allowsAutomaticBanking = false;
    return column;
  }

  /// Makes what the code before the inner loop has read available in each of its iterations.
  void keepValues(Loop &outer, Loop &inner, size_t place, Op *isFirst) {
    const llvm::ArrayRef<Op *> body = outer.body;
    Region later = inner.body;
    llvm::append_range(later, body.drop_front(place + 1));
    llvm::SmallVector<Op *> roots{inner.op->predicate};
    for (const Carried &carried : inner.carried)
      roots.push_back(carried.next);
    const auto isRepeatable = [&](const Op &op) {
      return isPure(op) || (op.is(Opcode::Load) && !isStoredIn(outer.body, *op.memory));
    };
    for (Op *value : liveValues(body.take_front(place), later, roots, isRepeatable)) {
      if (isRepeatable(*value)) {
        visit(*value);
        continue;
      }
      Memory &column = addAccumulator(*value, outer);
      Op *fresh = definedValue(*value);
      Op *kept = build.load(column, map(outer.index), build.bitNot(isFirst));
      build.store(column, fresh, map(outer.index), isFirst);
      bind(value, build.select(isFirst, fresh, kept));
    }
  }

  const Swaps &swaps;
};

} // namespace

void interchangeLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  // For each loop, its place in the order that names it.
  std::map<std::string, std::pair<const std::string *, size_t>> places;
  for (const auto &[root, choice] : choices.loops)
    for (const auto [place, name] : llvm::enumerate(choice.order))
      places[name] = {&root, place};
  for (bool isMoving = !places.empty(); isMoving;) {
    Swaps swaps;
    std::set<const std::string *> moving;
    std::map<const std::string *, std::vector<std::string>> orders;
    walk(kernel.body->top, [&](const Op &op) {
      const auto own = op.is(Opcode::Loop) ? places.find(op.loop->info->name) : places.end();
      if (own == places.end())
        return;
      const auto [root, place] = own->second;
      orders[root].push_back(own->first);
      const auto inner = loopsIn(op.loop->body);
      const auto next = inner.size() == 1 ? places.find(inner[0]->info->name) : places.end();
      if (next == places.end() || next->second.first != root || next->second.second > place ||
          moving.contains(root) || !maySwap(kernel, *op.loop, *inner[0]))
        return;
      moving.insert(root);
      Memories privates = privateArrays(kernel, *op.loop);
      // One that each inner iteration starts afresh still needs no more than one copy.
      for (const Memory *memory : privateArrays(kernel, *inner[0]))
        llvm::erase(privates, memory);
      swaps[op.loop] = std::move(privates);
    });
    isMoving = !swaps.empty();
    if (isMoving)
      Swapper(kernel, swaps).run();
    else
      for (auto &[root, order] : orders)
        applied.loops[*root].order = std::move(order);
  }
}

} // namespace weir
