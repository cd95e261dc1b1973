#include "InStep.h"

#include "Editor.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

/// Compares the values of a writer's nest with those of a reader's.
class Twins {
public:
  Twins(llvm::ArrayRef<Loop *> first, llvm::ArrayRef<Loop *> second)
      : writing(first), reading(second) {}

  bool runAlike() {
    if (writing.empty() || writing.size() != reading.size())
      return false;
    return llvm::all_of(llvm::zip(writing, reading), [&](const auto &pair) {
      const auto [a, b] = pair;
      if (!a->isCounted() || !b->isCounted() || !areEqual(a->count(), b->count()) ||
          !areEqual(a->op->predicate, b->op->predicate))
        return false;
      known[{a->index, b->index}] = true;
      return true;
    });
  }

  bool areEqual(const Op *a, const Op *b) {
    if (a == b)
      return true;
    if (const auto found = known.find({a, b}); found != known.end())
      return found->second;
    const bool isEqual = !a->isLeaf() && !a->isEffect() && a->opcode == b->opcode &&
                         a->type == b->type && !a->lane && areEqual(a->operands, b->operands);
    return known[{a, b}] = isEqual;
  }

  bool areEqual(llvm::ArrayRef<Op *> a, llvm::ArrayRef<Op *> b) {
    return std::ranges::equal(a, b, [&](const Op *x, const Op *y) { return areEqual(x, y); });
  }

  /// Whether the reader can work out a value of the writer.
  bool isKnown(const Op *op) const {
    bool holds = true;
    forEachSource(op, [&](const Op &source) {
      holds &= source.isLeaf() && !source.is(Opcode::Result) &&
               !(source.is(Opcode::Variable) && llvm::is_contained(writing, source.loop));
    });
    return holds;
  }

private:
  llvm::ArrayRef<Loop *> writing;
  llvm::ArrayRef<Loop *> reading;
  llvm::DenseMap<std::pair<const Op *, const Op *>, bool> known;
};

/// Whatever their predicates.
bool storesEachOnce(const ArrayUser &writer) {
  const llvm::SmallVector<const Loop *> nest(llvm::ArrayRef(writer.accesses.front().site.loops));
  for (const Access &a : writer.accesses)
    for (const Access &b : writer.accesses)
      if (nestDistance(nest, *a.op, *b.op) ||
          (a.op != b.op &&
           (mayAlias(*a.op, *b.op) || areExclusive(a.op->predicate, b.op->predicate))))
        return false;
  return true;
}

Op *receive(Editor &editor, Channel &channel, const Access &store, const Access &load, bool keeps) {
  Builder &build = editor.build;
  Editor::Bindings indices;
  for (const auto [writing, reading] : llvm::zip(store.site.loops, load.site.loops))
    indices[writing->index] = editor.map(reading->index);
  Op *isSent = editor.recompute(store.op->predicate, indices);
  Op *word = build.read(channel, isSent);
  if (!keeps)
    return word;
  Memory &memory = *load.op->memory;
  const auto subscripts = editor.map(load.op->subscripts());
  Op *kept = build.load(memory, subscripts,
                        build.bitAnd(editor.map(load.op->predicate), build.bitNot(isSent)));
  build.store(memory, word, subscripts, isSent);
  return build.select(isSent, word, kept);
}

} // namespace

bool streamInStep(Kernel &kernel, const ArrayUse &use) {
  constexpr size_t mostAccesses = 32;
  const ArrayUser &writer = use.users.front();
  const ArrayUser &reader = use.users.back();
  if (use.users.size() != 2 || writer.accesses.size() != reader.accesses.size() ||
      writer.accesses.size() > mostAccesses)
    return false;
  const auto &writing = writer.accesses.front().site.loops;
  const auto &reading = reader.accesses.front().site.loops;
  Twins twins(writing, reading);
  if (!twins.runAlike())
    return false;
  bool keeps = false;
  for (const auto [store, load] : llvm::zip(writer.accesses, reader.accesses)) {
    if (!store.isStore() || load.isStore() || store.site.loops != writing ||
        load.site.loops != reading || !twins.isKnown(store.op->predicate) ||
        !twins.areEqual(store.op->subscripts(), load.op->subscripts()))
      return false;
    keeps |= use.isRepeated && !store.op->predicate->isAllOnes() &&
             !twins.areEqual(store.op->predicate, load.op->predicate);
  }
  if (!storesEachOnce(writer))
    return false;

  Memory &memory = use.memory;
  Editor editor(kernel);
  for (const auto [store, load] : llvm::zip(writer.accesses, reader.accesses)) {
    Channel &channel =
        editor.addChannel(memory.name + (keeps ? "_new" : ""), memory.element, memory.location);
    if (const Pragma *asked = findPragma(memory.pragmas, "stream"))
      channel.pragmas.push_back(asked);
    if (memory.requestedDepth)
      channel.requestedDepth = llvm::divideCeil(*memory.requestedDepth, writer.accesses.size());
    editor.replace(store.op, [&editor, &channel, op = store.op] {
      return editor.build.write(channel, editor.map(op->storedValue()), editor.map(op->predicate));
    });
    editor.replace(load.op, [&editor, &channel, &from = store, &to = load, keeps] {
      return receive(editor, channel, from, to, keeps);
    });
  }
  if (!keeps)
    memory.replacement = Memory::Replacement::Stream;
  editor.run();
  return true;
}

} // namespace weir::reuse
