#include "NestRewriter.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Passes/Transforms.h"

#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace transforms;

/// Whether the nest stores each element once, and loads it only just before that.
bool updatesEach(Op &nest, const Memory &memory) {
  const llvm::SmallVector<Op *> accesses = accessesOf({&nest}, memory);
  const Op &store = *accesses.back();
  double stores = 0;
  bool isInPlace = store.is(Opcode::Store);
  walkNested({&nest}, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (&op == &store) {
      stores = 1;
      for (const Loop *loop : loops)
        stores *= static_cast<double>(loop->constantTrips().value_or(0));
    } else if (op.isAccess() && op.memory == &memory) {
      isInPlace &= op.is(Opcode::Load) && haveSameAddress(op, store) &&
                   llvm::is_contained(loops.empty() ? Region() : loops.back()->body, &store);
    }
  });
  return isInPlace && stores == static_cast<double>(memory.elements()) && storesAll(&nest, memory);
}

/// A nest that stores all of an array but for a border, as a step of a stencil does.
struct Interior {
  /// For each dimension: the loop that runs along it, and the subscript of its first iteration.
  llvm::SmallVector<std::pair<const Loop *, int64_t>> axes;
  const Op *store = nullptr;

  bool holds(const Op *access) const {
    return llvm::all_of(
        llvm::zip(axes, access->subscripts(), access->memory->dimensions), [](const auto &each) {
          const auto [axis, subscript, dimension] = each;
          const Range range = linearizeSubscript(subscript, dimension.size).range();
          const Wide trips = axis.first->constantTrips().value_or(0);
          return range && Interval{axis.second, axis.second + trips - 1}.contains(*range);
        });
  }
};

std::optional<Interior> findInterior(Op &nest, const Memory &memory) {
  const llvm::SmallVector<Op *> accesses = accessesOf({&nest}, memory);
  if (!nest.is(Opcode::Loop) || !isPlain(*nest.loop) || accesses.size() != 1 ||
      !accesses[0]->is(Opcode::Store) || !accesses[0]->predicate->isAllOnes())
    return std::nullopt;
  Interior interior{{}, accesses[0]};
  const auto chain = chainOf(*nest.loop);
  for (const auto [loop, subscript, dimension] :
       llvm::zip(chain, interior.store->subscripts(), memory.dimensions)) {
    const Linear form = linearizeSubscript(subscript, dimension.size);
    const uint64_t trips = loop->constantTrips().value_or(0);
    if (form.terms.size() != 1 || form.coefficientOf(loop->index) != 1 || form.constant < 0 ||
        2 * trips <= dimension.size || form.constant + trips > dimension.size ||
        dimension.size > INT32_MAX || !loop->carried.empty() || !loop->op->predicate->isAllOnes())
      return std::nullopt;
    interior.axes.emplace_back(loop, form.constant);
  }
  if (interior.axes.empty() || interior.axes.size() != memory.dimensions.size() ||
      !llvm::is_contained(interior.axes.back().first->body, interior.store))
    return std::nullopt;
  bool hasOtherEffect = false;
  walk({&nest}, [&](const Op &op) {
    hasOtherEffect |= op.is(Opcode::Loop)
                          ? !op.loop->constantTrips()
                          : op.isEffect() && !op.is(Opcode::Load) && &op != interior.store;
  });
  return hasOtherEffect ? std::nullopt : std::optional(interior);
}

class Renamer : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    for (Op *op : old) {
      for (Memory *memory : usedMemories({op}))
        if (!written.try_emplace(memory, memory).second && !memory->port && !memory->isStatic &&
            startsVersion(*op, *memory)) {
          Memory fresh = *memory;
          fresh.name = freeMemoryName(kernel, memory->name);
          written[memory] = &kernel.memories.emplace_back(std::move(fresh));
        }
      visit(*op);
      for (const Memory *memory : usedMemories({op}))
        read[memory] = written[memory];
      completed.reset();
    }
  }

  /// Whether the nest, with its loads from the array as it was, leaves nothing of that in use.
  bool startsVersion(Op &nest, const Memory &memory) {
    if (overwrites(&nest, memory) || updatesEach(nest, memory))
      return true;
    const std::optional<Interior> interior = findInterior(nest, memory);
    if (interior && !llvm::all_of(accessesOf(kernel.body->top, memory),
                                  [&](const Op *access) { return interior->holds(access); }))
      completed = interior;
    return interior.has_value();
  }

  /// The loops of a nest that is completed run over the border too.
  void rewriteLoop(Loop &old) override {
    const size_t dimension = position.size();
    if (!completed || dimension == completed->axes.size())
      return copyLoop(old);
    const auto size = static_cast<int64_t>(completed->store->memory->dimensions[dimension].size);
    const int64_t first = completed->axes[dimension].second;
    const auto end = first + static_cast<int64_t>(old.constantTrips().value_or(0));
    Op *index = build.beginLoop(*old.info, build.boolean(true), build.constant(32, size)).index;
    bind(old.index,
         build.resize(build.withConstant(Opcode::Sub, index, first), old.index->width(), true));
    Op *isWithin = build.bitAnd(build.bitNot(build.withConstant(Opcode::ULt, index, first)),
                                build.withConstant(Opcode::ULt, index, end));
    const llvm::SaveAndRestore inner(isInside,
                                     isInside ? build.bitAnd(isInside, isWithin) : isWithin);
    position.push_back(index);
    rewriteRegion(old.body);
    position.pop_back();
    build.endLoop();
  }

  Op *rewrite(Op &old) override {
    if (completed && &old == completed->store) {
      Op *kept = build.load(*read.lookup(old.memory), position, build.bitNot(isInside));
      return build.store(*written.lookup(old.memory),
                         build.select(isInside, map(old.storedValue()), kept), position,
                         build.boolean(true));
    }
    Op op = prototypeOf(old);
    if (isInside && op.isEffect())
      op.predicate = build.bitAnd(op.predicate, isInside);
    op.memory = (op.is(Opcode::Load) ? read : written).lookup_or(op.memory, op.memory);
    return build.create(std::move(op));
  }

  /// The versions of each array that the present nest loads and stores.
  llvm::DenseMap<const Memory *, Memory *> read;
  llvm::DenseMap<const Memory *, Memory *> written;
  std::optional<Interior> completed;
  llvm::SmallVector<Op *> position;
  Op *isInside = nullptr;
};

} // namespace

void renameArrays(Kernel &kernel) { Renamer(kernel).run(); }

} // namespace weir
