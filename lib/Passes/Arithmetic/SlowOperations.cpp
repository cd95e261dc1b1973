#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Target/Timing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir {
namespace {

/// Shorter carry chains would gain nothing, whatever the clock.
constexpr unsigned minPieceBits = 4;

bool outlastsCycle(const Op &op, const DelayModel &delays) {
  static constexpr std::array splittable{Opcode::Add,  Opcode::Sub,  Opcode::Eq,
                                         Opcode::ULt,  Opcode::SLt,  Opcode::Shl,
                                         Opcode::LShr, Opcode::AShr, Opcode::Extract};
  if (op.isStatic || !llvm::is_contained(splittable, op.opcode))
    return false;
  const std::array operands{Arrival::registered(*op.operands[0]),
                            Arrival::registered(*op.operands[1])};
  return delays.arrivalOf(op, operands).time > delays.budget();
}

class Splitter : public Rewriter {
public:
  Splitter(Kernel &target, const Device &device) : Rewriter(target), delays(device) {
    build.findsExtrema = false;
    const Technology &technology = technologyOf(device.family);
    const unsigned spare = delays.budget() - std::min(delays.budget(), technology.carryDelay);
    pieceBits = std::max(spare / technology.carryBitDelay, minPieceBits + 2) - 2;
    counterBits =
        std::max((spare - std::min(spare, technology.lutDelay)) / technology.carryBitDelay,
                 minPieceBits + 1) -
        1;
  }

private:
  Op *rewrite(Op &old) override;
  /// Of equal size, lowest first.
  llvm::SmallVector<Op *> cut(Op *value, unsigned mostBits);
  llvm::SmallVector<Op *> cut(Op *value) { return cut(value, pieceBits); }
  Op *count(Op *counter, bool isDown);
  Op *add(Op *a, Op *b, Op *carry);
  Op *compare(Opcode opcode, llvm::ArrayRef<Op *> a, llvm::ArrayRef<Op *> b);
  Op *shift(Opcode opcode, Op *value, Op *amount);

  DelayModel delays;
  unsigned pieceBits = 0;
  /// A piece of a counter leaves time for a multiplexer.
  unsigned counterBits = 0;
};

llvm::SmallVector<Op *> Splitter::cut(Op *value, unsigned mostBits) {
  const unsigned width = value->width();
  const unsigned size = llvm::divideCeil(width, llvm::divideCeil(width, mostBits));
  llvm::SmallVector<Op *> pieces;
  for (unsigned offset = 0; offset < width; offset += size)
    pieces.push_back(build.extract(value, offset, std::min(size, width - offset)));
  return pieces;
}

/// A bit below both operands of a piece carries into it.
Op *Splitter::add(Op *a, Op *b, Op *carry) {
  llvm::SmallVector<Op *> sums;
  Op *zero = build.boolean(false);
  for (const auto &[left, right] : llvm::zip(cut(a), cut(b))) {
    Op *sum = build.add(build.concat({carry, left, zero}), build.concat({carry, right, zero}));
    sums.push_back(build.extract(sum, 1, left->width()));
    carry = build.extract(sum, left->width() + 1, 1);
  }
  return build.concat(sums);
}

/// The next iteration needs all of a counter at once, so no carry may ripple from piece to piece.
/// Each piece steps by itself, and takes the result if all below it wrap.
Op *Splitter::count(Op *counter, bool isDown) {
  llvm::SmallVector<Op *> pieces = cut(counter, counterBits);
  unsigned below = 0;
  for (Op *&piece : pieces) {
    Op *wraps = below == 0
                    ? build.boolean(true)
                    : build.withConstant(Opcode::Eq, build.resize(counter, below), isDown ? 0 : -1);
    below += piece->width();
    piece = build.select(wraps, build.withConstant(Opcode::Add, piece, isDown ? -1 : 1), piece);
  }
  return build.concat(pieces);
}

Op *Splitter::compare(Opcode opcode, llvm::ArrayRef<Op *> a, llvm::ArrayRef<Op *> b) {
  if (a.size() == 1)
    return build.compare(opcode, a.front(), b.front());
  const size_t half = a.size() / 2;
  Op *tie = compare(Opcode::Eq, a.drop_front(half), b.drop_front(half));
  Op *low =
      compare(opcode == Opcode::SLt ? Opcode::ULt : opcode, a.take_front(half), b.take_front(half));
  if (opcode == Opcode::Eq)
    return build.bitAnd(tie, low);
  return build.select(tie, low, compare(opcode, a.drop_front(half), b.drop_front(half)));
}

/// One row of muxes for each bit of the amount, the largest step first.
Op *Splitter::shift(Opcode opcode, Op *value, Op *amount) {
  const unsigned useful = std::min(llvm::Log2_32_Ceil(value->width()), amount->width());
  auto step = [&](Op *condition, uint64_t distance) {
    value = build.select(condition, build.binary(opcode, value, build.number(distance)), value);
  };
  if (useful < amount->width())
    step(build.bitNot(build.equals(build.extract(amount, useful, amount->width() - useful), 0)),
         value->width());
  for (unsigned bit = useful; bit-- > 0;)
    step(build.extract(amount, bit, 1), uint64_t{1} << bit);
  return value;
}

Op *Splitter::rewrite(Op &old) {
  if (!outlastsCycle(old, delays))
    return copy(old);
  Op *a = map(old.operands[0]);
  Op *b = map(old.operands[1]);
  switch (old.opcode) {
  case Opcode::Add:
    if (a->is(Opcode::Variable) && (b->asConstant() == 1 || b->isAllOnes()))
      return count(a, b->isAllOnes());
    return add(a, b, build.boolean(false));
  case Opcode::Sub:
    return add(a, build.bitNot(b), build.boolean(true));
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return compare(old.opcode, cut(a), cut(b));
  case Opcode::Extract:
    return build.resize(shift(Opcode::LShr, a, b), old.width());
  default:
    return shift(old.opcode, a, b);
  }
}

} // namespace

void splitSlowOperations(Kernel &kernel, PassContext &context) {
  const DelayModel delays(context.device);
  bool hasSlow = false;
  walk(kernel.body->top, [&](const Op &op) { hasSlow = hasSlow || outlastsCycle(op, delays); });
  if (hasSlow)
    Splitter(kernel, context.device).run();
}

} // namespace weir
