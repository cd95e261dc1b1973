#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

namespace weir {
namespace {

class ReductionLowering : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  /// Each level pairs neighbours along a lane half as long. An odd one out joins at the end.
  Op *lowerReduce(Opcode combiner, const Lane *lane, Op *value) {
    Op *oddOnes = nullptr;
    while (lane->count > 1) {
      if (lane->count % 2 == 1) {
        Op *last = build.pick(lane, value, build.number(lane->count - 1));
        oddOnes = oddOnes ? build.binary(combiner, oddOnes, last) : last;
      }
      const Lane *half = kernel.laneOf(lane->count / 2, value->lanes);
      Op *even = build.withConstant(Opcode::Shl, build.laneIndex(half), 1);
      value = build.binary(combiner, build.pick(lane, value, even),
                           build.pick(lane, value, build.withConstant(Opcode::Add, even, 1)));
      lane = half;
    }
    value = build.pick(lane, value, build.number(0));
    return oddOnes ? build.binary(combiner, value, oddOnes) : value;
  }

  Op *rewrite(Op &old) override {
    if (old.is(Opcode::Reduce))
      return lowerReduce(old.combiner, old.lane, map(old.operands[0]));
    Op op = prototypeOf(old);
    if (op.channel)
      op.operands.pop_back_n(op.subscripts().size());
    return build.create(std::move(op));
  }
};

bool isExtremum(const Op &op) { return op.opcode >= Opcode::UMin && op.opcode <= Opcode::SMax; }

class ExtremumLowering : public Rewriter {
public:
  explicit ExtremumLowering(Kernel &target) : Rewriter(target) { build.findsExtrema = false; }

private:
  Op *rewrite(Op &old) override {
    if (!isExtremum(old))
      return copy(old);
    Op *a = map(old.operands[0]);
    Op *b = map(old.operands[1]);
    Op *isLess = build.compare(isSigned(old) ? Opcode::SLt : Opcode::ULt, map(compared(old)), b);
    return isMinimum(old) ? build.select(isLess, a, b) : build.select(isLess, b, a);
  }

  static bool isSigned(const Op &op) { return op.opcode >= Opcode::SMin; }
  static bool isMinimum(const Op &op) { return op.is(Opcode::UMin) || op.is(Opcode::SMin); }

  /// Both bounds of a clamp are tested at once, on the value before either.
  static Op *compared(const Op &outer) {
    Op *inner = outer.operands[0];
    if (!isExtremum(*inner) || isSigned(*inner) != isSigned(outer) ||
        isMinimum(*inner) == isMinimum(outer) || !inner->operands[1]->is(Opcode::Constant) ||
        !outer.operands[1]->is(Opcode::Constant))
      return inner;
    const llvm::APInt &low = (isMinimum(outer) ? inner : &outer)->operands[1]->value;
    const llvm::APInt &high = (isMinimum(outer) ? &outer : inner)->operands[1]->value;
    return (isSigned(outer) ? low.slt(high) : low.ult(high)) ? inner->operands[0] : inner;
  }
};

} // namespace

void lowerReductions(Kernel &kernel, PassContext &) { ReductionLowering(kernel).run(); }

void lowerExtrema(Kernel &kernel, PassContext &) { ExtremumLowering(kernel).run(); }

} // namespace weir
