#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Memories.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Whether `load` finds its word in an array of one row, which `store` overwrites in place.
bool isStillThere(const Op &load, const Op &store) {
  llvm::SmallVector<int64_t> gaps;
  for (const auto [read, written, dimension] :
       llvm::zip(load.subscripts(), store.subscripts(), load.memory->dimensions)) {
    const auto gap = addScaled(linearizeSubscript(read, dimension.size),
                               linearizeSubscript(written, dimension.size), -1);
    if (!gap || !gap->isConstant())
      return false;
    gaps.push_back(gap->constant);
  }
  const auto lead = llvm::find_if(llvm::drop_begin(gaps), [](int64_t gap) { return gap != 0; });
  const bool comesFirst = lead == gaps.end() ? load.id < store.id : *lead > 0;
  return gaps.front() == (comesFirst ? -1 : 0);
}

/// Whether `loops`, one for each dimension, store a whole box of elements in row-major order.
bool sweeps(const Op &store, llvm::ArrayRef<Loop *> loops, const Loop &outermost) {
  return store.predicate->isAllOnes() &&
         llvm::all_of(llvm::zip(loops, store.subscripts(), store.memory->dimensions),
                      [&](const auto &each) {
                        const auto [loop, subscript, dimension] = each;
                        const Linear form = linearizeSubscript(subscript, dimension.size);
                        return loop->isCounted() && isInvariant(loop->count(), outermost) &&
                               isInvariant(loop->op->predicate, outermost) &&
                               form.terms.size() == 1 && form.coefficientOf(loop->index) == 1;
                      });
}

class Contractor : public Rewriter {
public:
  explicit Contractor(Kernel &target) : Rewriter(target) {
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (op.is(Opcode::Store) && mayContract(op, nest)) {
        contracted.insert(op.memory);
        // What was promised of the rows does not hold once they share their words.
        for (Loop *loop : nest.take_back(op.memory->dimensions.size()))
          std::erase_if(loop->info->dependences,
                        [&](const DependenceFact &fact) { return fact.memory == op.memory; });
      }
    });
  }

  void apply() {
    if (contracted.empty())
      return;
    run();
    for (Memory *memory : contracted)
      memory->dimensions.erase(memory->dimensions.begin());
  }

private:
  bool mayContract(const Op &store, llvm::ArrayRef<Loop *> nest) const {
    const Memory &memory = *store.memory;
    const size_t rank = memory.dimensions.size();
    if (memory.port || memory.isStatic || memory.role != Memory::Role::Array || rank < 2 ||
        rank > nest.size() || !memory.requestedSplits.empty() ||
        !sweeps(store, nest.take_back(rank), *nest.front()))
      return false;
    return llvm::all_of(accessesOf(kernel.body->top, memory), [&](const Op *other) {
      return other == &store ||
             (other->is(Opcode::Load) && llvm::is_contained(nest.back()->body, other) &&
              isStillThere(*other, store));
    });
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (old.isAccess() && contracted.contains(old.memory))
      op.operands.erase(op.operands.begin() + (old.is(Opcode::Store) ? 1 : 0));
    return build.create(std::move(op));
  }

  llvm::DenseSet<Memory *> contracted;
};

} // namespace

void contractArrays(Kernel &kernel, PassContext & /*context*/) { Contractor(kernel).apply(); }

} // namespace weir
