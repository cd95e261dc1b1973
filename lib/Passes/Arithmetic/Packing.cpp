#include "Layout.h"
#include "Recurrence.h"
#include "Terms.h"
#include "weir/Analysis/VitisRules.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir {
namespace {

using namespace arithmetic;

/// Smaller products cost less in LUTs than it costs to take them out of a block again.
constexpr unsigned minProductBits = 6;

struct PackedProduct {
  const Op *product = nullptr;
  Op *packed = nullptr;
  Op *shared = nullptr;
  /// The lane whose instances share blocks, and the lane that is summed; either may be null.
  const Lane *across = nullptr;
  const Lane *along = nullptr;
  Layout layout;
  /// Built from `Mul` and `Add`, not from `DotProduct`.
  bool isPlain = false;
};

/// The multiplication whose true product `value` is, modulo its own width, or null.
const Op *productOf(const Op *value) {
  if (!value->is(Opcode::ZExt) && !value->is(Opcode::SExt))
    return value->is(Opcode::Mul) ? value : nullptr;
  const Op *product = value->operands.front();
  if (!product->is(Opcode::Mul))
    return nullptr;
  const Range exact =
      multiplyRanges(Factor(*product->operands[0]).range, Factor(*product->operands[1]).range);
  const Range room = interpret({}, product->width(), value->is(Opcode::SExt));
  return exact && room && room->contains(*exact) ? product : nullptr;
}

std::optional<PackedProduct> planFor(const Op &op, const Technology &technology) {
  const bool isSum = op.is(Opcode::Reduce) && op.combiner == Opcode::Add;
  const Op *product = isSum ? productOf(op.operands.front()) : &op;
  if (product == nullptr || !product->is(Opcode::Mul) || product->lanes.empty() ||
      llvm::any_of(product->operands, std::mem_fn(&Op::isStatic)))
    return std::nullopt;
  if (product->core != 0 || implementationOf(requestOf(*product)) == Implementation::Fabric)
    return std::nullopt;
  const Lane *along = isSum ? op.lane : nullptr;
  std::optional<PackedProduct> best;
  for (const auto &[packed, shared] : {std::pair(product->operands[0], product->operands[1]),
                                       std::pair(product->operands[1], product->operands[0])}) {
    const Factor a(*packed);
    const Factor b(*shared);
    if (std::min(a.significance.bits + b.significance.bits, product->width()) < minProductBits ||
        std::min(a.significance.bits, b.significance.bits) < 2)
      return std::nullopt;
    const Lane *across = nullptr;
    for (const Lane *lane : packed->lanes)
      if (lane != along && !shared->variesAlong(lane) && (!across || lane->count > across->count))
        across = lane;
    const auto layout =
        chooseLayout(a, b, across ? across->count : 1, along ? along->count : 1, technology);
    if (layout && (!best || layout->fields.size() > best->layout.fields.size()))
      best = {product, packed, shared, layout->fields.size() > 1 ? across : nullptr,
              along,   *layout};
  }
  return best && (best->across != nullptr || best->layout.length > 1) ? best : std::nullopt;
}

/// A product modulo 2, 4 or 8, as logic in which each bit fits one LUT.
Op *lowProduct(Builder &build, Op *left, Op *right) {
  const unsigned width = left->width();
  const auto row = [&](unsigned bit) {
    return build.select(build.extract(right, bit, 1), build.withConstant(Opcode::Shl, left, bit),
                        build.zero({width}));
  };
  Op *product = row(0);
  for (unsigned bit = 1; bit < width; ++bit)
    product = build.bitXor(product, row(bit));
  if (width < 3)
    return product;
  return build.bitXor(product, build.withConstant(Opcode::Shl, build.bitAnd(row(0), row(1)), 1));
}

/// Builds one planned product or sum.
class Packer {
public:
  Packer(Builder &builder, const PackedProduct &chosen, Op *packedValue, Op *sharedValue)
      : build(builder), plan(chosen), fields(chosen.layout.fields),
        packed(narrowed(packedValue, *chosen.packed)),
        shared(narrowed(sharedValue, *chosen.shared)),
        used(uniteLanes(packedValue->lanes, sharedValue->lanes)), sums(fields.size()) {}

  Op *run(unsigned width);

private:
  /// An index that runs over `count` instances.
  struct Axis {
    const Lane *lane = nullptr;
    Op *index = nullptr;
  };

  /// Cascades of `length` blocks along `axis`, from term `first` on.
  struct Cascades {
    Axis axis;
    unsigned length = 0;
    unsigned first = 0;
  };

  Term narrowed(Op *value, const Op &old) const {
    const Significance significance = significanceOf(old);
    return {build.resize(value, significance.bits), significance.isSigned};
  }
  Axis makeAxis(unsigned count);
  Term pick(Term term, const Lane *lane, const Axis &axis, unsigned stride, Op *offset);
  Term atBlock(Term term, const Cascades &cascades, Op *block);
  Term atField(Term term, unsigned field);
  Op *packWord(Term factors);
  Op *multiply(const Cascades &cascades, Op *correction);
  Op *lowBitsOfSum(const Cascades &cascades, unsigned field);
  void addCascades(unsigned count, unsigned length, unsigned first);
  Term sumOver(const Axis &axis, Term term);
  Op *sumOverBlocks(Op *value) {
    return blocks.lane ? build.reduce(Opcode::Add, blocks.lane, value) : value;
  }

  Builder &build;
  const PackedProduct &plan;
  const std::vector<Layout::Field> &fields;
  Term packed;
  Term shared;
  Lanes used;
  Axis groups;
  /// The axis along the blocks of the present cascades.
  Axis blocks;
  /// The terms of each field's sum.
  std::vector<std::vector<Term>> sums;
};

Packer::Axis Packer::makeAxis(unsigned count) {
  if (count == 1)
    return {nullptr, build.constant(32, 0)};
  const Lane *lane = build.kernel.laneOf(count, used);
  used = uniteLanes(used, {lane});
  return {lane, build.laneIndex(lane)};
}

Term Packer::pick(Term term, const Lane *lane, const Axis &axis, unsigned stride, Op *offset) {
  if (lane == nullptr)
    return term;
  Op *index = build.add(build.withConstant(Opcode::Mul, axis.index, stride), offset);
  // The last group may have fields to spare.
  Op *last = build.constant(32, lane->count - 1);
  index = build.select(build.compare(Opcode::ULt, last, index), last, index);
  term.bits = build.pick(lane, term.bits, index);
  return term;
}

Term Packer::atBlock(Term term, const Cascades &cascades, Op *block) {
  return pick(term, plan.along, cascades.axis, cascades.length,
              build.withConstant(Opcode::Add, block, cascades.first));
}

Term Packer::atField(Term term, unsigned field) {
  return pick(term, plan.across, groups, fields.size(), build.constant(32, field));
}

/// Lower fields are offset to be unsigned, so that they are only wired together.
Op *Packer::packWord(Term factors) {
  llvm::SmallVector<Op *> parts;
  Op *flip = build.constant(packed.isSigned ? llvm::APInt::getSignMask(packed.width())
                                            : llvm::APInt::getZero(packed.width()));
  for (unsigned field = 0; field + 1 < fields.size(); ++field)
    parts.push_back(build.resize(build.bitXor(atField(factors, field).bits, flip),
                                 fields[field + 1].offset - fields[field].offset));
  parts.push_back(build.resize(atField(factors, fields.size() - 1).bits, packed.signedWidth(),
                               packed.isSigned));
  return build.concat(parts);
}

/// A signed sum gains half its range, so that it borrows nothing from the field above. The
/// constant also turns the inverted bits in `correction` into negated ones.
Op *Packer::multiply(const Cascades &cascades, Op *correction) {
  const Significance sum = plan.layout.sum;
  int64_t addend = 0;
  int64_t offset = 0;
  for (const Layout::Field &field : fields) {
    addend += int64_t{sum.isSigned ? 1 : 0} << (field.offset + sum.bits - 1);
    addend -= ((int64_t{1} << field.overlap) - 1) << field.offset;
    if (packed.isSigned && &field != &fields.back())
      offset += int64_t{1} << (field.offset + packed.width() - 1);
  }
  const unsigned width = correction->width();
  Op *words = Builder::named(packWord(atBlock(packed, cascades, blocks.index)), "packed");
  if (plan.isPlain) {
    const Term common = atBlock(shared, cascades, blocks.index);
    Op *fitted = build.resize(words, words->width() + (plan.layout.borrows ? 1 : 0), true);
    Op *products =
        build.mul(build.resize(build.withConstant(Opcode::Sub, fitted, offset), width, true),
                  build.resize(common.bits, width, common.isSigned));
    return build.add(Builder::named(sumOverBlocks(products), "products"),
                     build.withConstant(Opcode::Add, correction, addend));
  }
  llvm::SmallVector<Op *> operands{build.constant(width, addend),
                                   build.constant(words->width(), offset)};
  for (unsigned index = 0; index < cascades.length; ++index) {
    Op *block = build.constant(32, index);
    const Term common = atBlock(shared, cascades, block);
    operands.push_back(blocks.lane ? build.pick(blocks.lane, words, block) : words);
    operands.push_back(build.resize(common.bits, common.signedWidth(), common.isSigned));
  }
  operands.push_back(correction);
  return build.create(Opcode::DotProduct, correction->type, operands);
}

Op *Packer::lowBitsOfSum(const Cascades &cascades, unsigned field) {
  const auto lowBits = [&](Term term) {
    term = atBlock(term, cascades, blocks.index);
    return build.resize(term.bits, fields[field].overlap, term.isSigned);
  };
  Op *left = lowBits(atField(packed, field));
  Op *right = lowBits(shared);
  Op *products = plan.isPlain ? build.mul(left, right) : lowProduct(build, left, right);
  return Builder::named(sumOverBlocks(products), "low_bits");
}

Term Packer::sumOver(const Axis &axis, Term term) {
  if (axis.lane == nullptr)
    return term;
  const unsigned width = term.width() + llvm::Log2_32_Ceil(axis.lane->count);
  term.bits = build.reduce(Opcode::Add, axis.lane, build.resize(term.bits, width, term.isSigned));
  return term;
}

/// The low bits of each sum that overlap the one below are worked out in LUTs and taken off in
/// the blocks, which leaves the sums apart. Where the result has room above them, the same bits
/// pass through there, and need no registers of their own.
void Packer::addCascades(unsigned count, unsigned length, unsigned first) {
  if (count == 0 || length == 0)
    return;
  const Cascades cascades{makeAxis(count), length, first};
  blocks = makeAxis(length);
  const Significance sum = plan.layout.sum;
  llvm::SmallVector<Op *> inverted;
  llvm::SmallVector<Op *> corrections;
  for (const auto &[index, field] : llvm::enumerate(fields)) {
    const unsigned room =
        index + 1 < fields.size() ? fields[index + 1].offset - field.offset : sum.bits;
    inverted.push_back(field.overlap ? build.bitNot(lowBitsOfSum(cascades, index)) : nullptr);
    corrections.push_back(field.overlap ? build.resize(inverted.back(), room) : build.zero({room}));
  }
  unsigned width = plan.layout.resultWidth();
  llvm::SmallVector<unsigned> passesAt(fields.size());
  for (const auto &[bits, place] : llvm::zip(inverted, passesAt))
    if (bits != nullptr && !plan.isPlain && width + bits->width() <= accumulatorBits) {
      corrections.push_back(bits);
      place = std::exchange(width, width + bits->width());
    }
  Op *result = Builder::named(
      multiply(cascades, Builder::named(build.concat(corrections), "correction")), "packed_sums");

  for (const auto &[field, bits, place, terms] : llvm::zip(fields, inverted, passesAt, sums)) {
    Op *value = build.extract(result, field.offset + field.overlap, sum.bits - field.overlap);
    if (bits != nullptr)
      value = build.concat(
          {build.bitNot(place ? build.extract(result, place, field.overlap) : bits), value});
    terms.push_back(sumOver(cascades.axis, {value}));
    Builder::named(terms.back().bits, "biased");
  }
}

Op *Packer::run(unsigned width) {
  groups = makeAxis(plan.across ? llvm::divideCeil(plan.across->count, fields.size()) : 1);
  const unsigned terms = plan.along ? plan.along->count : 1;
  const unsigned length = plan.layout.length;
  addCascades(terms / length, length, 0);
  addCascades(1, terms % length, terms - (terms % length));

  llvm::SmallVector<Op *> results;
  for (const std::vector<Term> &parts : sums)
    results.push_back(valueOf(build, sumTerms(build, parts, width), width));
  Op *total = build.concat(results);
  // The sums of all lanes may be too many for one word of the emitted C++.
  if (plan.isPlain && groups.lane && total->width() * groups.lane->count > widestVitisWord) {
    Op *lane = build.laneIndex(plan.across);
    const auto count = static_cast<int64_t>(fields.size());
    total = build.extract(
        build.pick(groups.lane, Builder::named(total, "biased_sums"),
                   build.withConstant(Opcode::UDiv, lane, count)),
        build.withConstant(Opcode::Mul, build.withConstant(Opcode::URem, lane, count), width),
        width);
  } else if (plan.across != nullptr) {
    total = build.extract(
        Builder::named(groups.lane ? build.pack(groups.lane, total) : total, "biased_sums"),
        build.withConstant(Opcode::Mul, build.laneIndex(plan.across), width), width);
  }

  const Significance sum = plan.layout.sum;
  const Term bias{build.number(sum.isSigned ? llvm::divideCeil(terms, length) : 0), false,
                  sum.bits - 1, true};
  return plan.isPlain ? build.add(total, valueOf(build, bias, width))
                      : valueOf(build, addTerms(build, {total}, bias, width), width);
}

class ProductPacker : public Rewriter {
public:
  ProductPacker(Kernel &target, llvm::DenseMap<const Op *, PackedProduct> chosen)
      : Rewriter(target), plans(std::move(chosen)) {}

private:
  Op *rewrite(Op &old) override {
    const auto found = plans.find(&old);
    if (found == plans.end())
      return copy(old);
    const PackedProduct &plan = found->second;
    build.constraints = plan.product->constraints;
    const Range exact =
        multiplyRanges(multiplyRanges(Factor(*plan.packed).range, Factor(*plan.shared).range),
                       Interval{0, plan.along ? plan.along->count : 1});
    const unsigned width = std::min(old.width(), std::max(exact->bits(), 1U));
    return build.resize(Packer(build, plan, map(plan.packed), map(plan.shared)).run(width),
                        old.width(), exact->low < 0);
  }

  llvm::DenseMap<const Op *, PackedProduct> plans;
};

void pack(Kernel &kernel, const Device &device, bool isPlain) {
  llvm::DenseMap<const Op *, PackedProduct> plans;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    std::optional<PackedProduct> plan = planFor(op, technologyOf(device.family));
    if (!plan || (isPlain && plan->across == nullptr))
      return;
    plan->isPlain = isPlain;
    if (!isUrgent(op, nest))
      plans[&op] = *plan;
  });
  if (!plans.empty())
    ProductPacker(kernel, std::move(plans)).run();
}

} // namespace

void packProducts(Kernel &kernel, PassContext &context) { pack(kernel, context.device, false); }

void packProductsAsArithmetic(Kernel &kernel, PassContext &context) {
  pack(kernel, context.device, true);
}

} // namespace weir
