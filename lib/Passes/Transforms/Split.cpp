#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

#include <fmt/format.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace transforms;

/// Arrays that a loop must go on storing together.
struct Strand {
  llvm::DenseSet<const Memory *> stored;
  llvm::DenseSet<const Memory *> loaded;
  /// What would cost too much to compute twice.
  OpSet work;

  bool touches(const Strand &other) const {
    const auto meet = [](const auto &a, const auto &b) {
      return !llvm::set_intersection(a, b).empty();
    };
    return meet(stored, other.loaded) || meet(loaded, other.stored) || meet(work, other.work);
  }
};

Strand strandOf(const Loop &loop, const Memory &memory) {
  llvm::SmallVector<const Op *> roots;
  walkNested(loop.body, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    if (!op.is(Opcode::Store) || op.memory != &memory)
      return;
    roots.push_back(&op);
    for (const Loop *each : around)
      roots.push_back(each->op);
  });
  // The loops that compute a value need their bounds and conditions too.
  OpSet needed;
  for (size_t known = SIZE_MAX; known != needed.size();) {
    known = needed.size();
    needed = sources(loop, roots);
    for (const Op *op : needed)
      if (op->is(Opcode::Result))
        roots.push_back(op->loop->op);
  }
  Strand strand{{&memory}};
  for (const Op *op : needed)
    if (op->is(Opcode::Load))
      strand.loaded.insert(op->memory);
    else if (op->is(Opcode::Variable) || isCostly(*op))
      strand.work.insert(op);
  return strand;
}

std::vector<Strand> strandsOf(const Loop &loop) {
  std::vector<Strand> strands;
  bool asserts = false;
  walk(loop.body, [&](const Op &op) { asserts |= op.is(Opcode::Assert); });
  if (asserts || !isPlain(loop) || isPinned(loop) || !loop.carried.empty())
    return strands;
  for (const Memory *memory : usedMemories(loop.body)) {
    if (!isStoredIn(loop.body, *memory))
      continue;
    Strand joined = strandOf(loop, *memory);
    const auto apart = std::ranges::stable_partition(
        strands, [&](const Strand &each) { return !each.touches(joined); });
    for (const Strand &each : apart) {
      llvm::set_union(joined.stored, each.stored);
      llvm::set_union(joined.loaded, each.loaded);
      llvm::set_union(joined.work, each.work);
    }
    strands.erase(apart.begin(), apart.end());
    strands.push_back(std::move(joined));
  }
  return strands;
}

/// Copies a loop for each strand, without the stores of the others. The rest of those dies.
class Splitter : public Rewriter {
public:
  Splitter(Kernel &target, const Choices &wanted, Choices &done)
      : Rewriter(target), choices(wanted), applied(done) {}

private:
  void rewriteLoop(Loop &old) override {
    if (strand) {
      LoopInfo *info = old.info;
      if (number > 1)
        info = &copyRecord(kernel, *info, fmt::format("{}_split{}", info->name, number));
      const llvm::SaveAndRestore renamed(old.info, info);
      return copyLoop(old);
    }
    const std::vector<Strand> strands =
        choices.of(old).splits ? strandsOf(old) : std::vector<Strand>();
    if (strands.size() < 2)
      return copyLoop(old);
    applied.loops[old.info->name].splits = true;
    number = 0;
    for (const Strand &each : strands) {
      const llvm::SaveAndRestore chosen(strand, &each);
      ++number;
      rewriteLoop(old);
    }
  }

  Op *rewrite(Op &old) override {
    return strand && old.is(Opcode::Store) && !strand->stored.contains(old.memory) ? nullptr
                                                                                   : copy(old);
  }

  const Choices &choices;
  Choices &applied;
  const Strand *strand = nullptr;
  unsigned number = 0;
};

} // namespace

void splitLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  if (llvm::any_of(choices.loops, [](const auto &each) { return each.second.splits; }))
    Splitter(kernel, choices, applied).run();
}

} // namespace weir
