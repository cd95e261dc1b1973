#include "StaticRegisters.h"

#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Predicates.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace weir::hardware {
namespace {

using Accesses = llvm::SmallVector<const Op *, 2>;

/// The accesses of each word, or nothing unless constant subscripts alone tell the words apart.
std::vector<Accesses> groupByWord(llvm::ArrayRef<const Op *> accesses) {
  std::map<std::vector<uint64_t>, Accesses> words;
  for (const Op *access : accesses) {
    std::vector<uint64_t> word;
    for (auto [own, first] : llvm::zip(access->subscripts(), accesses.front()->subscripts())) {
      if (!own->isStatic || (own != first && !(own->asConstant() && first->asConstant())))
        return {};
      word.push_back(own->asConstant().value_or(0));
    }
    words[word].push_back(access);
  }
  const auto groups = llvm::make_second_range(words);
  return {groups.begin(), groups.end()};
}

llvm::APInt powerUpOf(const Op &load) {
  const Memory &memory = *load.memory;
  llvm::APInt bits(load.width() * instances(load.lanes), 0);
  if (memory.contents.empty())
    return bits;
  unsigned offset = 0;
  forEachInstance(load.lanes, [&](llvm::ArrayRef<unsigned> point) {
    uint64_t address = 0;
    for (auto [subscript, dimension] : llvm::zip(load.subscripts(), memory.dimensions)) {
      llvm::SmallVector<unsigned, 2> own;
      for (const Lane *lane : subscript->lanes)
        own.push_back(point[llvm::find(load.lanes, lane) - load.lanes.begin()]);
      address = (address * dimension.size) +
                evaluateStatic(*subscript, own).getLimitedValue(dimension.size - 1);
    }
    bits.insertBits(memory.contents.get(address), std::exchange(offset, offset + load.width()));
  });
  return bits;
}

} // namespace

llvm::DenseMap<const Op *, llvm::APInt> findStaticRegisters(const Body &body) {
  llvm::MapVector<const Memory *, Accesses> statics;
  llvm::DenseMap<const Op *, const Loop *> loopAround;
  walkNested(body.top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (!op.isAccess() || !op.memory->isStatic || op.memory->isReset || !op.memory->isRegisters())
      return;
    statics[op.memory].push_back(&op);
    loopAround[&op] = nest.empty() ? nullptr : nest.back();
  });
  const std::vector<unsigned> uses = countUses(body);
  llvm::DenseMap<const Op *, llvm::APInt> staticRegisters;
  for (const auto &[memory, accesses] : statics)
    for (const Accesses &word : groupByWord(accesses)) {
      const Op &load = *word.front();
      const Op &store = *word.back();
      if (word.size() != 2 || !store.is(Opcode::Store) || !store.storedValue()->is(Opcode::Result))
        continue;
      const Carried &carried = carriedOf(store.storedValue());
      const Op &loop = *carried.variable->loop->op;
      const bool isStoredAfterEachRun =
          loopAround[&load] == loopAround[&store] && implies(loop.predicate, store.predicate);
      if (carried.initial == &load && uses[load.id] == 1 && isStoredAfterEachRun &&
          load.predicate->lanes.empty() && store.predicate->lanes.empty() &&
          load.lanes == carried.variable->lanes)
        staticRegisters[carried.variable] = powerUpOf(load);
    }
  return staticRegisters;
}

} // namespace weir::hardware
