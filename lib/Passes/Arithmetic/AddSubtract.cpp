#include "Recurrence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

/// The arm of a select that adds what the other arm subtracts.
std::optional<size_t> addingArm(const Op &op, llvm::ArrayRef<unsigned> uses) {
  if (!op.is(Opcode::Select) || op.isStatic)
    return std::nullopt;
  for (const size_t arm : {1, 2}) {
    const Op &sum = *op.operands[arm];
    const Op &difference = *op.operands[3 - arm];
    if (sum.is(Opcode::Add) && difference.is(Opcode::Sub) && sum.core == 0 &&
        difference.core == 0 && uses[sum.id] == 1 && uses[difference.id] == 1 &&
        sum.lanes == op.lanes && std::ranges::is_permutation(sum.operands, difference.operands))
      return arm;
  }
  return std::nullopt;
}

class AdderMerger : public Rewriter {
public:
  AdderMerger(Kernel &target, llvm::DenseMap<const Op *, size_t> chosen)
      : Rewriter(target), arms(std::move(chosen)) {}

private:
  /// a + b is a - ~b - 1, and a bit below both operands gives the borrow.
  Op *rewrite(Op &old) override {
    const size_t arm = arms.lookup(&old);
    if (arm == 0)
      return copy(old);
    Op *adds = arm == 1 ? map(old.operands[0]) : build.bitNot(map(old.operands[0]));
    const auto terms = map(old.operands[3 - arm]->operands);
    Op *subtracted = build.bitXor(terms[1], build.resize(adds, old.width(), true));
    return build.extract(
        build.sub(build.concat({build.boolean(false), terms[0]}), build.concat({adds, subtracted})),
        1, old.width());
  }

  llvm::DenseMap<const Op *, size_t> arms;
};

} // namespace

void mergeAdders(Kernel &kernel, PassContext &) {
  const std::vector<unsigned> uses = countUses(*kernel.body);
  llvm::DenseMap<const Op *, size_t> arms;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (const auto arm = addingArm(op, uses); arm && !arithmetic::isUrgent(op, nest))
      arms[&op] = *arm;
  });
  if (!arms.empty())
    AdderMerger(kernel, std::move(arms)).run();
}

} // namespace weir
