#include "WindowLoops.h"

#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pointers.h"

namespace weir {
namespace {

using Loops = llvm::ArrayRef<Loop *>;

/// The largest window, and the largest table of coefficients.
constexpr uint64_t mostTaps = 64;
/// The most products, quotients and floating-point operations to copy: enough for a 5 x 5 filter.
constexpr uint64_t mostCostlyCopies = 50;

bool isUndirected(const Loop *loop) {
  return loop->isCounted() && !loop->info->pipelinePragma && !loop->info->unrollFactor;
}

bool isSmall(const Memory &memory) {
  const uint64_t elements = memory.port ? simulatedElements(*memory.port) : memory.elements();
  return elements != 0 && elements <= mostTaps;
}

/// Whether the loops read consecutive elements, as in the rows of a flat matrix. Rolled loops
/// already do that at one element a cycle.
bool readsInOrder(const Op &load, const Loop &outer, Loops inner) {
  const Linear last =
      linearizeSubscript(load.subscripts().back(), load.memory->dimensions.back().size);
  const int64_t step = std::abs(last.coefficientOf(inner.front()->index));
  return inner.size() == 1 && step != 0 &&
         std::cmp_greater_equal(std::abs(last.coefficientOf(outer.index)),
                                step * *inner.front()->constantTrips());
}

/// Whether the outer loops sweep the array once in row-major order, and the inner ones look
/// around the place that those have reached.
bool slides(const Op &load, Loops outer, Loops inner) {
  llvm::SmallVector<OpSet, 3> inputs;
  for (const Op *subscript : load.subscripts())
    inputs.push_back(sources(*outer.front(), subscript));
  const auto *dimension = inputs.begin();
  bool looksAround = false;
  for (const Loop *loop : outer) {
    dimension = std::find_if(dimension, std::as_const(inputs).end(),
                             [&](const OpSet &used) { return used.contains(loop->index); });
    if (dimension == inputs.end())
      return false;
    looksAround |=
        llvm::any_of(inner, [&](const Loop *each) { return dimension->contains(each->index); });
  }
  const auto followsData = [](const OpSet &used) {
    return llvm::any_of(used, std::mem_fn(&Op::isEffect));
  };
  return looksAround && llvm::none_of(inputs, followsData) &&
         !readsInOrder(load, *outer.back(), inner);
}

} // namespace

bool holdsWindowLoops(Loops nest, const llvm::DenseSet<const Memory *> &shared) {
  if (!llvm::all_of(nest, isUndirected))
    return false;
  const Region &body = nest.back()->body;
  bool isSuitable = true;
  bool hasWindow = false;
  uint64_t costlyCopies = 0;
  walkNested(body, [&](const Op &op, Loops inner) {
    if (!isSuitable)
      return;
    uint64_t copies = 1;
    for (const Loop *loop : inner)
      copies = llvm::SaturatingMultiply(copies, loop->constantTrips().value_or(UINT64_MAX));
    isSuitable = !op.is(Opcode::Dataflow) && copies <= mostTaps &&
                 (!op.is(Opcode::Loop) || isUndirected(op.loop));
    if (!isSuitable || inner.empty() || op.is(Opcode::Loop))
      return;
    if (!op.isEffect()) {
      const bool scales = op.is(Opcode::Mul) && op.operands[1]->is(Opcode::Constant);
      costlyCopies += isSlow(op) && !scales ? copies * instances(op.lanes) : 0;
      return;
    }
    const bool isOutside = op.memory && (op.memory->port || shared.contains(op.memory));
    if (isOutside && op.is(Opcode::Load) && !op.isVolatile() && slides(op, nest, inner) &&
        llvm::none_of(accessesOf(body, *op.memory),
                      [](const Op *access) { return access->is(Opcode::Store); }))
      hasWindow = true;
    else
      isSuitable = op.isAccess() && (op.is(Opcode::Load) || !isOutside) && isSmall(*op.memory);
  });
  return isSuitable && hasWindow && costlyCopies <= mostCostlyCopies;
}

} // namespace weir
