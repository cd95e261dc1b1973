#include "Normalize.h"

#include "Passes/Reuse/Editor.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Predicates.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

/// Builds values as they are in one instance of some lanes.
class Instance {
public:
  Instance(Editor &owner, const Lanes &fixed, llvm::ArrayRef<unsigned> position)
      : editor(owner), lanes(fixed), indices(position) {}

  /// From scalar operations, so that a subscript can be analysed.
  Op *recomputed(Op *old) {
    if (old->lanes.empty() || old->isStatic || old->isLeaf() || old->isEffect())
      return picked(old);
    if (old->is(Opcode::Bundle))
      return recomputed(old->operands[indexAlong(old->lane)]);
    if (old->lane)
      return picked(old);
    if (Op *known = made.lookup(old))
      return known;
    return made[old] = editor.build.recreate(*old, [&](Op *each) { return recomputed(each); });
  }

  Op *picked(Op *old) {
    Op *value = editor.map(old);
    for (const Lane *lane : old->lanes)
      if (value->variesAlong(lane))
        value = editor.build.pick(lane, value, editor.build.number(indexAlong(lane)));
    return value;
  }

private:
  unsigned indexAlong(const Lane *lane) const {
    return indices[llvm::find(lanes, lane) - lanes.begin()];
  }

  Editor &editor;
  const Lanes &lanes;
  llvm::ArrayRef<unsigned> indices;
  llvm::SmallDenseMap<const Op *, Op *> made;
};

Op *scalarize(Editor &editor, const Op &access) {
  Builder &build = editor.build;
  std::vector<Op *> values;
  forEachInstance(access.lanes, [&](llvm::ArrayRef<unsigned> indices) {
    Instance instance(editor, access.lanes, indices);
    llvm::SmallVector<Op *> subscripts;
    for (Op *subscript : access.subscripts())
      subscripts.push_back(instance.recomputed(subscript));
    Op *predicate = instance.recomputed(access.predicate);
    values.push_back(access.is(Opcode::Load)
                         ? build.load(*access.memory, subscripts, predicate)
                         : build.store(*access.memory, instance.picked(access.storedValue()),
                                       subscripts, predicate));
  });
  if (access.is(Opcode::Store))
    return nullptr;
  for (const Lane *lane : llvm::reverse(access.lanes)) {
    std::vector<Op *> bundles;
    for (size_t first = 0; first < values.size(); first += lane->count)
      bundles.push_back(build.bundle(lane, llvm::ArrayRef(values).slice(first, lane->count)));
    values = std::move(bundles);
  }
  return values.front();
}

std::unique_ptr<Body> scalarizeAccesses(Kernel &kernel, const Memory &memory) {
  Editor editor(kernel);
  for (const Op *access : accessesOf(kernel.body->top, memory))
    if (!access->lanes.empty())
      editor.replace(access, [&editor, access] { return scalarize(editor, *access); });
  return editor.run();
}

bool holdsProduct(const Polynomial &polynomial) {
  return llvm::any_of(llvm::make_first_range(polynomial.terms), [](const auto &product) {
    return product.size() > 1 ||
           (product.size() == 1 && product[0].atom->is(Opcode::Select) &&
            llvm::any_of(llvm::drop_begin(product[0].atom->operands),
                         [](Op *arm) { return holdsProduct(expand(linearize(arm, true))); }));
  });
}

/// A choice between whole addresses, such as `x > 0 ? i - 1 : i` where `i` is `y * width + x`.
Op *findAddressChoice(const Op &access, llvm::ArrayRef<Loop *> loops) {
  if (access.subscripts().size() != 1 || !isIndexFunction(access.subscripts().front(), loops))
    return nullptr;
  const Polynomial address = expand(linearizeSubscript(access.subscripts().front(), INT32_MAX));
  for (const auto &[product, coefficient] : address.terms)
    if (product.size() == 1 && holdsProduct({{{product, coefficient}}}))
      return product[0].atom;
  return nullptr;
}

/// Makes a load for each arm, which can then be read as a row and a column.
bool splitAddressChoices(Kernel &kernel, const Memory &memory) {
  Editor editor(kernel);
  bool isFound = false;
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    Op *choice =
        op.is(Opcode::Load) && op.memory == &memory ? findAddressChoice(op, loops) : nullptr;
    if (!choice)
      return;
    isFound = true;
    editor.replace(&op, [&editor, &op, choice] {
      Builder &build = editor.build;
      const auto loadArm = [&](size_t arm, Op *condition) {
        Op *address = editor.recompute(op.subscripts().front(),
                                       {{choice, editor.map(choice->operands[arm])}});
        return build.load(*op.memory, address, build.bitAnd(editor.map(op.predicate), condition));
      };
      Op *condition = editor.map(choice->operands[0]);
      Op *first = loadArm(1, condition);
      return build.select(condition, first, loadArm(2, build.bitNot(condition)));
    });
  });
  if (isFound)
    editor.run();
  return isFound;
}

/// Shortens a loop that runs to a maximum and does nothing once `goesOn` is false, as after
/// `if (i >= n) break`.
class BreakCounter : public Rewriter {
public:
  BreakCounter(Kernel &target, Loop &chosen, Op &condition)
      : Rewriter(target), loop(chosen), goesOn(&condition), test(testOf(condition)) {}

  static bool applies(const Loop &loop, Op &goesOn) {
    if (!loop.count() || !boundOf(loop, goesOn))
      return false;
    const auto isHeld = [&](const Carried &carried) {
      const Op &next = *carried.next;
      if (next.is(Opcode::Result))
        return carriedOf(&next).initial == carried.variable;
      return next.is(Opcode::Select) && next.operands[0] == testOf(goesOn) &&
             next.operands[&goesOn == testOf(goesOn) ? 2 : 1] == carried.variable;
    };
    return llvm::all_of(loop.carried, isHeld) && llvm::all_of(loop.body, [&](const Op *op) {
             return !op->isEffect() || implies(op->predicate, &goesOn);
           });
  }

private:
  static Op *testOf(Op &goesOn) { return goesOn.is(Opcode::Not) ? goesOn.operands[0] : &goesOn; }

  /// The `n` of `i < n`, `!(n < i)` or, where that ends the loop, `i != n`.
  static Op *boundOf(const Loop &loop, Op &goesOn) {
    const Op &test = *testOf(goesOn);
    const bool isNegated = &test != &goesOn;
    if (!test.is(Opcode::SLt) && !test.is(Opcode::ULt) &&
        !(test.is(Opcode::Eq) && isNegated && &goesOn == loop.repeat))
      return nullptr;
    const size_t side = test.is(Opcode::Eq) ? (test.operands[0] == loop.index ? 0 : 1) : isNegated;
    Op *bound = test.operands[1 - side];
    const Range index = loop.index->signedRange();
    return test.operands[side] == loop.index && index && index->low >= 0 &&
                   isIndexFunction(bound, {})
               ? bound
               : nullptr;
  }

  void rewriteLoop(Loop &old) override {
    if (&old != &loop)
      return copyLoop(old);
    hoistInvariants(old);
    const unsigned width = old.index->width() + 2;
    Op *end = build.resize(map(boundOf(old, *goesOn)), width, test->is(Opcode::SLt));
    if (test != goesOn && !test->is(Opcode::Eq))
      end = build.withConstant(Opcode::Add, end, 1);
    end = build.withConstant(Opcode::SMax, end, 0);
    Op *count = map(old.count());
    bind(old.count(),
         build.resize(build.binary(Opcode::SMin, end, build.resize(count, width)), count->width()));
    openLoop(old);
    bind(old.count(), count);
    rewriteRegion(old.body);
    closeLoop(old);
  }

  Op *rewrite(Op &old) override { return &old == test ? build.boolean(test == goesOn) : copy(old); }

  Loop &loop;
  Op *goesOn;
  const Op *test;
};

/// With `takesGuards`, also a loop whose body is all under `if (i < n)`.
bool countBreakingLoop(Kernel &kernel, const Memory &memory, bool takesGuards) {
  std::optional<BreakCounter> found;
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || op.memory != &memory)
      return;
    for (const auto [level, loop] : llvm::enumerate(loops)) {
      const Op &inside = level + 1 < loops.size() ? *loops[level + 1]->op : op;
      Op &goesOn = takesGuards && loop->isCounted() ? *inside.predicate : *loop->repeat;
      if (!found && BreakCounter::applies(*loop, goesOn))
        found.emplace(kernel, *loop, goesOn);
    }
  });
  if (found)
    found->run();
  return found.has_value();
}

} // namespace

void countAccesses(Kernel &kernel, const Memory &memory) {
  while (countBreakingLoop(kernel, memory, true) || solveCounter(kernel, memory)) {
  }
}

std::unique_ptr<Body> normalizeAccesses(Kernel &kernel, const Memory &memory, bool infers) {
  constexpr int mostRounds = 24;
  std::unique_ptr<Body> original = scalarizeAccesses(kernel, memory);
  while (countBreakingLoop(kernel, memory, false)) {
  }
  const auto takeStep = [&] {
    recoverSubscriptsOf(kernel, memory);
    return countUnsignedLoop(kernel, memory) || solveCounter(kernel, memory) ||
           splitAddressChoices(kernel, memory) || splitLoopIntoRows(kernel, memory);
  };
  for (int round = 0; infers && round < mostRounds && takeStep();)
    ++round;
  return original;
}

} // namespace weir::reuse
