#include "Forwarding.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

namespace weir {
namespace {

struct Site {
  Op *access = nullptr;
  llvm::SmallVector<Loop *> nest;
};

llvm::SmallVector<Site> sitesIn(Op *op, const Memory *memory) {
  llvm::SmallVector<Site> sites;
  walkNested({op}, [&](Op &inner, llvm::ArrayRef<Loop *> nest) {
    if (inner.isAccess() && (!memory || inner.memory == memory))
      sites.push_back({&inner, llvm::SmallVector<Loop *>(nest)});
  });
  return sites;
}

/// If the access always happens and its subscripts count through every element once: the loops
/// of its nest that play no part in that, and so repeat the sweep.
std::optional<llvm::SmallVector<Loop *>> repeatsOfSweep(const Site &site) {
  const auto alwaysRuns = [](const Loop *loop) {
    return loop->op->predicate->isAllOnes() && loop->constantTrips().value_or(0) > 0;
  };
  if (!site.access->predicate->isAllOnes() || !llvm::all_of(site.nest, alwaysRuns))
    return std::nullopt;
  OpSet counters;
  for (auto [subscript, dimension] :
       llvm::zip(site.access->subscripts(), site.access->memory->dimensions)) {
    Linear form = linearizeSubscript(subscript, dimension.size);
    std::ranges::sort(form.terms, {}, &Linear::Term::coefficient);
    uint64_t covered = 1;
    for (const Linear::Term &term : form.terms) {
      const Op *atom = term.atom;
      const bool isCounter = atom->is(Opcode::LaneIndex) ||
                             (atom->is(Opcode::Index) && llvm::is_contained(site.nest, atom->loop));
      if (!isCounter || std::cmp_not_equal(term.coefficient, covered) ||
          !counters.insert(atom).second)
        return std::nullopt;
      covered *= atom->lane ? atom->lane->count : *atom->loop->constantTrips();
    }
    if (form.constant != 0 || covered != dimension.size)
      return std::nullopt;
  }
  return llvm::to_vector(llvm::make_filter_range(
      site.nest, [&](const Loop *loop) { return !counters.contains(loop->index); }));
}

class ClearingFolder : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  struct Fold {
    Op *value = nullptr;
    llvm::SmallVector<Loop *> repeats;
  };

  void findFold(Op *clearing, llvm::ArrayRef<Op *> later) {
    const llvm::SmallVector<Site> fills = sitesIn(clearing, nullptr);
    if (fills.size() != 1 || !fills[0].access->is(Opcode::Store))
      return;
    const Op &fill = *fills[0].access;
    if (fill.memory->port || !fill.storedValue()->is(Opcode::Constant) || !repeatsOfSweep(fills[0]))
      return;
    const auto *user =
        llvm::find_if(later, [&](Op *op) { return !sitesIn(op, fill.memory).empty(); });
    if (user == later.end() || !(*user)->is(Opcode::Loop))
      return;
    const llvm::SmallVector<Site> sites = sitesIn(*user, fill.memory);
    if (sites.size() != 2 || !sites[0].access->is(Opcode::Load) ||
        !sites[1].access->is(Opcode::Store) || sites[0].nest != sites[1].nest ||
        !haveSameAddress(*sites[0].access, *sites[1].access))
      return;
    if (const auto repeats = repeatsOfSweep(sites[1])) {
      dropped.insert(&fill);
      folds[sites[0].access] = {fill.storedValue(), *repeats};
    }
  }

  void rewriteRegion(const Region &old) override {
    for (auto [place, op] : llvm::enumerate(old))
      if (op->is(Opcode::Loop))
        findFold(op, llvm::ArrayRef(old).drop_front(place + 1));
    Rewriter::rewriteRegion(old);
  }

  Op *rewrite(Op &old) override {
    if (dropped.contains(&old))
      return nullptr;
    const auto found = folds.find(&old);
    if (found == folds.end())
      return copy(old);
    Op *isFirst = build.boolean(true);
    for (const Loop *loop : found->second.repeats)
      isFirst = build.bitAnd(isFirst, build.equals(map(loop->index), 0));
    return forwardTo(build, prototypeOf(old), Forwarded{isFirst, map(found->second.value)});
  }

  OpSet dropped;
  llvm::DenseMap<const Op *, Fold> folds;
};

} // namespace

void foldClearingLoops(Kernel &kernel, PassContext &) { ClearingFolder(kernel).run(); }

} // namespace weir
