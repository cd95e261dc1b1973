#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <llvm/ADT/MapVector.h>

namespace weir {
namespace {

bool isStore(const Op *op) { return op->is(Opcode::Store); }

/// Whether loading the word is harmless even if the loop would not have touched it.
bool isAlwaysReadable(const Op &access) {
  const Memory &memory = *access.memory;
  const Port *port = memory.port;
  if ((!memory.isStatic && !(port && port->isRead)) || memory.isVolatile())
    return false;
  // Only the source's own accesses show what lies behind a pointer, or where a packet ends.
  if (port && (port->endsEarly || port->isSequential ||
               (port->passing == Port::Passing::Pointer &&
                (!memory.dimensions.empty() || port->protocol == Protocol::AxiMaster))))
    return false;
  return llvm::all_of(llvm::zip(access.subscripts(), memory.dimensions), [](const auto &each) {
    const Range range = std::get<0>(each)->unsignedRange();
    return range && range->high < std::get<1>(each).size;
  });
}

bool isWorthHoisting(const Loop &loop, llvm::ArrayRef<Op *> accesses) {
  const Op &first = *accesses.front();
  const Port *port = first.memory->port;
  // The world may be watching a port while a loop without a bound runs.
  if (port && (!loop.count() || port->isVolatile))
    return false;
  const bool isFar = port != nullptr && port->protocol == Protocol::AxiMaster;
  if (llvm::none_of(accesses, isStore) ? !isFar : llvm::all_of(accesses, isStore))
    return false;
  const auto isSameWord = [&](const Op *access) {
    return access->lanes.empty() && !access->inBurst && haveSameAddress(*access, first);
  };
  return llvm::all_of(accesses, isSameWord) &&
         llvm::all_of(first.subscripts(), [&](const Op *op) { return isInvariant(op, loop); }) &&
         (first.predicate->isAllOnes() || isAlwaysReadable(first));
}

class Hoister : public Rewriter {
public:
  using Rewriter::Rewriter;

  bool hasMoved = false;

private:
  struct Word {
    llvm::SmallVector<Op *, 4> subscripts;
    Op *variable = nullptr;
    Op *value = nullptr;
    /// The variable, and present value, of "it has been stored to".
    Op *flag = nullptr;
    Op *isDirty = nullptr;
  };

  /// Memories that are accessed in the loop's own body and nowhere deeper.
  static llvm::SmallVector<const Op *> candidatesOf(const Loop &loop) {
    llvm::MapVector<const Memory *, llvm::SmallVector<Op *>> accesses;
    llvm::DenseSet<const Memory *> deeper;
    for (Op *op : loop.body) {
      if (op->isAccess())
        accesses[op->memory].push_back(op);
      else if (op->isEffect())
        deeper.insert_range(usedMemories({op}));
    }
    llvm::SmallVector<const Op *> firsts;
    for (const auto &[memory, list] : accesses)
      if (!deeper.contains(memory) && isWorthHoisting(loop, list))
        firsts.push_back(list.front());
    return firsts;
  }

  /// In `found = found || a[i] == key`, each load would wait for the result of the one before.
  void findSelfGuardedLoads(const Loop &loop) {
    for (const Op *op : loop.body) {
      const Op *guard = op->is(Opcode::Load) ? op->predicate : nullptr;
      if (guard && guard->is(Opcode::Not))
        guard = guard->operands[0];
      if (guard && guard->is(Opcode::Variable) && guard->loop == &loop && isAlwaysReadable(*op) &&
          sources(loop, carriedOf(guard).next).contains(op))
        unguarded.insert(op);
    }
  }

  void rewriteLoop(Loop &old) override {
    findSelfGuardedLoads(old);
    const llvm::SmallVector<const Op *> firsts = candidatesOf(old);
    if (firsts.empty()) {
      copyLoop(old);
      return;
    }
    hasMoved = true;
    hoistInvariants(old);
    Op *runs = map(old.op->predicate);
    if (old.count())
      runs = build.bitAnd(runs, build.bitNot(build.equals(map(old.count()), 0)));
    for (const Op *first : firsts) {
      Word &word = words[first->memory];
      word.subscripts = map(first->subscripts());
      build.location = first->location;
      word.value = build.load(*first->memory, word.subscripts, runs);
    }
    Loop &loop = openLoop(old);
    for (const Op *first : firsts) {
      Word &word = words[first->memory];
      word.value = word.variable =
          Builder::named(build.addVariable(loop, word.value), first->memory->name);
      word.variable->pragma = findPragma(first->memory->pragmas, "reduce");
      word.isDirty = word.flag = build.addVariable(loop, build.boolean(false));
    }
    rewriteRegion(old.body);
    closeLoop(old);
    for (const Op *first : firsts) {
      const Word &word = words[first->memory];
      Builder::setNext(word.variable, word.value);
      Builder::setNext(word.flag, word.isDirty);
      if (word.isDirty != word.flag)
        build.store(*first->memory, Builder::resultOf(word.variable), word.subscripts,
                    word.isDirty->isAllOnes() ? runs : Builder::resultOf(word.flag));
      words.erase(first->memory);
    }
  }

  Op *rewrite(Op &old) override {
    const auto found = old.isAccess() ? words.find(old.memory) : words.end();
    if (found == words.end())
      return unguarded.contains(&old)
                 ? build.load(*old.memory, map(old.subscripts()), build.boolean(true))
                 : copy(old);
    Word &word = found->second;
    if (old.is(Opcode::Load))
      return word.value;
    word.value = build.select(map(old.predicate), map(old.storedValue()), word.value);
    word.isDirty = build.bitOr(word.isDirty, map(old.predicate));
    return nullptr;
  }

  llvm::DenseMap<const Memory *, Word> words;
  OpSet unguarded;
};

} // namespace

void hoistAccesses(Kernel &kernel, PassContext &) {
  // Each round moves a word out of one level of a nest.
  for (bool hasMoved = true; hasMoved;) {
    Hoister hoister(kernel);
    hoister.run();
    hasMoved = hoister.hasMoved;
  }
}

} // namespace weir
