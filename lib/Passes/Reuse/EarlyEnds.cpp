#include "EarlyEnds.h"

#include "weir/Analysis/ArrayUse.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Predicates.h"
#include "weir/Passes/Reuse.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

namespace weir {
namespace {

/// Whether `root` is computed from a value that `isSought`, in this iteration or an earlier one.
/// It follows values through local arrays, which may yet be promoted to variables.
bool dependsOn(const Region &top, const Op *root, llvm::function_ref<bool(const Op &)> isSought) {
  llvm::SetVector<const Op *> seen;
  llvm::DenseSet<const Memory *> memories;
  const auto add = [&](const Op *op) { return op != nullptr && seen.insert(op); };
  add(root);
  for (size_t next = 0; next < seen.size(); ++next) {
    const Op &op = *seen[next];
    if (isSought(op))
      return true;
    llvm::for_each(op.operands, add);
    if (op.is(Opcode::Store))
      add(op.predicate);
    if (op.is(Opcode::Load) && !op.memory->port && memories.insert(op.memory).second)
      for (const Op *access : accessesOf(top, *op.memory))
        add(access->is(Opcode::Store) ? access : nullptr);
    if (op.is(Opcode::Variable) || op.is(Opcode::Result))
      llvm::for_each(std::array{carriedOf(&op).initial, carriedOf(&op).next}, add);
    if (op.is(Opcode::Result))
      llvm::for_each(std::array{op.loop->count(), op.loop->repeat, op.loop->op->predicate}, add);
  }
  return false;
}

bool isData(const Op &op) {
  const Memory *memory = op.memory;
  return op.isEffect() &&
         (!memory || memory->port || (memory->isStatic && memory->role != Memory::Role::Rom));
}

/// Whether `op` takes the field `last` out of a word from a port.
bool isTlast(const Op &op) {
  const Op *word = op.is(Opcode::Extract) ? op.operands[0] : nullptr;
  const Port *port = !word           ? nullptr
                     : word->memory  ? word->memory->port
                     : word->channel ? word->channel->port
                                     : nullptr;
  return port != nullptr && llvm::any_of(port->element.fields, [&](const DataType::Field &field) {
           return reuse::isTlast(field) && op.operands[1]->asConstant() == field.bitOffset;
         });
}

/// Whether `guard` is false for good once TLAST has been seen, as in `if (!done)`.
bool waitsForTlast(const Region &top, const Op *guard, const Loop &loop) {
  return llvm::any_of(loop.carried, [&](const Carried &flag) {
    const Op *now = flag.variable;
    return now->width() == 1 &&
           ((excludes(guard, now) && implies(now, flag.next)) ||
            (implies(guard, now) && implies(flag.next, now))) &&
           dependsOn(top, flag.next, isTlast);
  });
}

/// Whether `value` is `counter` after some additions, whichever way the selects go.
bool addsTo(const Op *value, const Op *counter, unsigned depth = 0) {
  constexpr unsigned deepest = 16;
  if (value == counter || depth == deepest)
    return value == counter;
  const auto adds = [&](const Op *each) { return addsTo(each, counter, depth + 1); };
  switch (value->opcode) {
  case Opcode::Add:
    return llvm::any_of(value->operands, adds);
  case Opcode::Select:
    return llvm::all_of(llvm::drop_begin(value->operands), adds);
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::Extract:
    return adds(value->operands[0]);
  case Opcode::Variable:
  case Opcode::Result:
    return value->loop != counter->loop && adds(carriedOf(value).initial);
  default:
    return false;
  }
}

/// The loops whose ends decide how far the access gets: the outermost one whose index its
/// subscripts follow, and all from the outermost one that carries a counter in them.
llvm::ArrayRef<Loop *> walkingLoops(const Op &access, llvm::ArrayRef<Loop *> loops) {
  std::vector<Linear> forms;
  for (const auto [dimension, subscript] : llvm::enumerate(access.subscripts()))
    forms.push_back(linearizeSubscript(subscript, usableSize(*access.memory, dimension)));
  std::vector<const Op *> counters;
  for (const Linear &form : forms)
    for (const Linear::Term &term : form.terms)
      counters.push_back(term.atom);
  for (const auto [level, loop] : llvm::enumerate(loops)) {
    for (const Carried &carried : loop->carried)
      if (addsTo(carried.next, carried.variable) &&
          llvm::any_of(counters, [&](const Op *each) { return addsTo(each, carried.variable); }))
        return loops.drop_front(level);
    const auto follows = [&](const Linear &form) {
      const Polynomial trend = trendOf(form);
      return llvm::any_of(llvm::make_first_range(trend.terms), [&](const auto &product) {
        return llvm::is_contained(product, Polynomial::Factor{loop->index});
      });
    };
    if (loop->index && llvm::any_of(forms, follows))
      return loops.slice(level, 1);
  }
  return {};
}

} // namespace

bool reuse::isTlast(const DataType::Field &field) {
  return llvm::StringRef(field.name).ends_with_insensitive("last");
}

bool reuse::endsByArguments(const Kernel &kernel, const Memory &memory) {
  const Region &top = kernel.body->top;
  const auto isInput = [](const Op &op) { return op.is(Opcode::Input); };
  bool ends = false;
  bool starts = false;
  walkNested(top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || op.memory != &memory)
      return;
    for (const Loop *loop : walkingLoops(op, loops))
      ends |= dependsOn(top, loop->repeat, isInput) || dependsOn(top, loop->count(), isInput);
    for (const Op *subscript : op.subscripts())
      forEachSource(subscript, [&](const Op &source) {
        const Op *first = &source;
        while (first->is(Opcode::Variable))
          first = carriedOf(first).initial;
        // A counter that starts at its loop's length, to count down, is at no region's corner.
        const auto isCorner = [&](const Op &input) {
          return isInput(input) && !(source.is(Opcode::Variable) &&
                                     dependsOn(top, source.loop->count(),
                                               [&](const Op &each) { return &each == &input; }));
        };
        starts |= !first->is(Opcode::Result) && dependsOn(top, first, isCorner);
      });
  });
  return ends && !starts;
}

void findEarlyEnds(Kernel &kernel, PassContext & /*context*/) {
  const Region &top = kernel.body->top;
  walkNested(top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || !isStreamed(*op.memory) || op.memory->port->endsEarly)
      return;
    for (const Loop *loop : walkingLoops(op, loops)) {
      // A flag of this loop reaches an inner one as the initial value of its own.
      const auto isGuarded = [&](const Loop *inner) {
        return waitsForTlast(top, inner->op->predicate, *loop) ||
               waitsForTlast(top, op.predicate, *inner);
      };
      op.memory->port->endsEarly |= dependsOn(top, loop->repeat, isData) ||
                                    dependsOn(top, loop->count(), isData) ||
                                    std::any_of(llvm::find(loops, loop), loops.end(), isGuarded);
    }
  });
}

} // namespace weir
