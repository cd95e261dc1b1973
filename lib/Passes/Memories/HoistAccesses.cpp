#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace weir {
namespace {

constexpr size_t mostHoistedWords = 128;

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

/// The accesses of one word.
using Uses = llvm::SmallVector<Op *>;

/// A loop that updates the same few words of a port in each iteration keeps them all.
std::vector<Uses> findFixedWords(const Loop &loop, llvm::ArrayRef<Op *> accesses) {
  std::map<llvm::SmallVector<uint64_t>, Uses> words;
  for (Op *access : accesses) {
    llvm::SmallVector<uint64_t> place;
    for (const Op *subscript : access->subscripts())
      if (const auto index = subscript->asConstant())
        place.push_back(*index);
    if (place.size() != access->subscripts().size() || !access->predicate->isAllOnes() ||
        !access->lanes.empty())
      return {};
    words[place].push_back(access);
  }
  if (words.size() > mostHoistedWords || llvm::all_of(accesses, isStore) || !loop.isCounted())
    return {};
  const auto uses = llvm::make_second_range(words);
  return {uses.begin(), uses.end()};
}

/// Loads that stay in place take a port from those that move.
std::vector<Uses> findSteadyLoads(const Loop &loop, llvm::ArrayRef<Op *> loads) {
  std::vector<Uses> words;
  for (Op *load : loads)
    if (load->lanes.empty() && load->predicate->isAllOnes() &&
        llvm::all_of(load->subscripts(), [&](const Op *op) { return isInvariant(op, loop); }))
      words.push_back({load});
  const bool pays = words.size() > portsOfRam && words.size() < loads.size() &&
                    words.size() <= mostHoistedWords && loop.isCounted();
  return pays ? words : decltype(words)();
}

/// The words to keep in variables, of memories that no deeper loop touches.
std::vector<Uses> findWords(const Loop &loop, bool infer) {
  llvm::MapVector<const Memory *, llvm::SmallVector<Op *>> accesses;
  llvm::DenseSet<const Memory *> deeper;
  for (Op *op : loop.body) {
    if (op->isAccess())
      accesses[op->memory].push_back(op);
    else if (op->isEffect())
      deeper.insert_range(usedMemories({op}));
  }
  std::vector<Uses> words;
  for (const auto &[memory, list] : accesses) {
    if (deeper.contains(memory))
      continue;
    if (isWorthHoisting(loop, list))
      words.push_back(list);
    else if (infer && memory->port && memory->port->protocol == Protocol::Memory &&
             !memory->isVolatile() && memory->requestedSplits.empty() &&
             !memory->isIndexedByUnroll && list.size() > portsOfRam && loop.isInnermost())
      llvm::append_range(words, llvm::any_of(list, isStore) ? findFixedWords(loop, list)
                                                            : findSteadyLoads(loop, list));
  }
  return words;
}

class Hoister : public Rewriter {
public:
  Hoister(Kernel &target, bool mayInfer) : Rewriter(target), infer(mayInfer) {}

  bool hasMoved = false;

private:
  struct Word {
    Memory *memory = nullptr;
    llvm::SmallVector<Op *, 4> subscripts;
    Op *variable = nullptr;
    Op *value = nullptr;
    /// The variable, and present value, of "it has been stored to".
    Op *flag = nullptr;
    Op *isDirty = nullptr;
  };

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
    const std::vector<Uses> found = findWords(old, infer);
    if (found.empty()) {
      copyLoop(old);
      return;
    }
    hasMoved = true;
    hoistInvariants(old);
    Op *runs = map(old.op->predicate);
    if (old.count())
      runs = build.bitAnd(runs, build.bitNot(build.equals(map(old.count()), 0)));
    std::vector<Word> words(found.size());
    for (auto [word, uses] : llvm::zip(words, found)) {
      word = {uses.front()->memory, map(uses.front()->subscripts())};
      build.location = uses.front()->location;
      word.value = build.load(*word.memory, word.subscripts, runs);
      for (const Op *access : uses)
        wordOf[access] = &word;
    }
    Loop &loop = openLoop(old);
    for (Word &word : words) {
      word.value = word.variable =
          Builder::named(build.addVariable(loop, word.value), word.memory->name);
      word.variable->pragma = findPragma(word.memory->pragmas, "reduce");
      word.isDirty = word.flag = build.addVariable(loop, build.boolean(false));
    }
    rewriteRegion(old.body);
    closeLoop(old);
    for (const Word &word : words) {
      Builder::setNext(word.variable, word.value);
      Builder::setNext(word.flag, word.isDirty);
      if (word.isDirty != word.flag)
        build.store(*word.memory, Builder::resultOf(word.variable), word.subscripts,
                    word.isDirty->isAllOnes() ? runs : Builder::resultOf(word.flag));
    }
  }

  Op *rewrite(Op &old) override {
    const auto found = wordOf.find(&old);
    if (found == wordOf.end())
      return unguarded.contains(&old)
                 ? build.load(*old.memory, map(old.subscripts()), build.boolean(true))
                 : copy(old);
    Word &word = *found->second;
    if (old.is(Opcode::Load))
      return word.value;
    word.value = build.select(map(old.predicate), map(old.storedValue()), word.value);
    word.isDirty = build.bitOr(word.isDirty, map(old.predicate));
    return nullptr;
  }

  bool infer;
  llvm::DenseMap<const Op *, Word *> wordOf;
  OpSet unguarded;
};

} // namespace

void hoistAccesses(Kernel &kernel, PassContext &context) {
  // Each round moves a word out of one level of a nest.
  for (bool hasMoved = true; hasMoved;) {
    Hoister hoister(kernel, context.infer);
    hoister.run();
    hasMoved = hoister.hasMoved;
  }
}

} // namespace weir
