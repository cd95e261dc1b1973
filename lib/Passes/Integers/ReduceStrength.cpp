#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

/// A product of a loop's iteration number and a `factor` from outside that loop.
struct Multiple {
  const Op *product = nullptr;
  Op *factor = nullptr;
};

bool isTruncation(const Op *op) { return op->is(Opcode::Extract) && op->operands[1]->isZero(); }

/// The loop whose iteration number `op` is, modulo its width; or null.
const Loop *loopCountedBy(const Op *op) {
  const Op *whole = isTruncation(op) ? op->operands[0] : op;
  if (whole->is(Opcode::Variable) && whole->width() >= op->width()) {
    const Carried &carried = carriedOf(whole);
    const Op *next = carried.next;
    const bool counts = carried.initial->isZero() && next->is(Opcode::Add) &&
                        next->operands[0] == whole && next->operands[1]->asConstant() == 1;
    return counts ? whole->loop : nullptr;
  }
  // Unlike a variable, an index never wraps, so it may be extended as well.
  while ((whole->is(Opcode::ZExt) || isTruncation(whole)) && whole->unsignedRange() &&
         whole->unsignedRange() == whole->operands[0]->unsignedRange())
    whole = whole->operands[0];
  return whole->is(Opcode::Index) ? whole->loop : nullptr;
}

/// Whether `op` is a value from outside `loop`, at most resized inside it.
bool isSteady(const Op *op, const Loop &loop) {
  const bool resizes = op->is(Opcode::ZExt) || op->is(Opcode::SExt) || isTruncation(op);
  return isOutside(op, loop) || (resizes && isSteady(op->operands[0], loop));
}

class StrengthReducer : public Rewriter {
public:
  StrengthReducer(Kernel &target, const Technology &technology) : Rewriter(target) {
    walk(kernel.body->top, [&](const Op &op) {
      if (!op.is(Opcode::Mul) || !op.lanes.empty() || dspBlocksOf(op, technology) == 0)
        return;
      for (const size_t side : {0, 1}) {
        const Loop *loop = loopCountedBy(op.operands[side]);
        Op *factor = op.operands[1 - side];
        if (loop && !loop->isInnermost() && !loop->info->repeatsCall && !factor->isStatic &&
            isSteady(factor, *loop)) {
          multiples[loop].push_back({&op, factor});
          return;
        }
      }
    });
  }

  bool hasWork() const { return !multiples.empty(); }

private:
  void rewriteLoop(Loop &old) override {
    const auto found = multiples.find(&old);
    if (found == multiples.end())
      return copyLoop(old);
    Loop &loop = openLoop(old);
    for (const auto &[product, factor] : found->second) {
      Op *sum = build.addVariable(loop, build.zero(product->type), {}, product->range);
      Builder::setNext(sum, build.add(sum, mapSteady(factor, old)));
      sums[product] = sum;
    }
    rewriteRegion(old.body);
    closeLoop(old);
  }

  Op *mapSteady(Op *op, const Loop &old) {
    return isOutside(op, old)
               ? map(op)
               : build.resize(mapSteady(op->operands[0], old), op->width(), op->is(Opcode::SExt));
  }

  Op *rewrite(Op &old) override {
    Op *sum = sums.lookup(&old);
    return sum ? sum : copy(old);
  }

  llvm::DenseMap<const Loop *, llvm::SmallVector<Multiple, 2>> multiples;
  llvm::DenseMap<const Op *, Op *> sums;
};

} // namespace

void reduceStrength(Kernel &kernel, PassContext &context) {
  StrengthReducer reducer(kernel, technologyOf(context.device.family));
  if (reducer.hasWork())
    reducer.run();
}

} // namespace weir
