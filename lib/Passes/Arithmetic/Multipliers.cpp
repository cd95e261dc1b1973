#include "Terms.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <map>

namespace weir {
namespace {

using namespace arithmetic;

/// A product with an operand this narrow is a choice between a few multiples.
constexpr unsigned maxSelectedBits = 2;
/// Products of one value are searched for shared sums among this many.
constexpr size_t maxSharedMultiples = 64;

/// The DSP blocks that a product would take, unless `bind_op` wants none.
unsigned blocksOf(const Op &product, const Technology &technology) {
  const bool isInFabric = implementationOf(requestOf(product)) == Implementation::Fabric;
  return isInFabric ? 0 : dspBlocksOf(product, technology);
}

bool areAddersDearer(size_t digits, unsigned factorBits, unsigned blocks) {
  return blocks != 0 && (digits - 1) * (factorBits + 2) > blocks * adderBitsPerBlock;
}

bool insistsOnBlocks(const Op &product, const Technology &technology) {
  const Pragma *request = requestOf(product);
  return implementationOf(request) == Implementation::Dsp && concerns(*request, product) &&
         dspBlocksOf(product, technology) != 0;
}

class MultiplierLowering : public Rewriter {
public:
  MultiplierLowering(Kernel &target, const Technology &family)
      : Rewriter(target), technology(family) {}

private:
  /// The exact odd multiples of one value that exist in the present region.
  using Multiples = std::map<int64_t, Term>;

  Op *rewrite(Op &old) override;
  void rewriteRegion(const Region &old) override;
  std::optional<Term> byConstant(Term x, const llvm::APInt &constant, unsigned blocks);
  std::optional<Term> fromKnown(const Multiples &known, int64_t odd);
  Term byRows(Term wide, Term narrow, unsigned width);
  Term bySelection(Term wide, Term narrow, bool isTernary, unsigned width);
  Term byBlocks(Term wide, Term narrow, unsigned width);
  std::vector<Term> cut(Term term, unsigned portBits);

  const Technology &technology;
  std::map<std::pair<unsigned, bool>, Multiples> multiples;
};

void MultiplierLowering::rewriteRegion(const Region &old) {
  auto outer = std::exchange(multiples, {});
  Rewriter::rewriteRegion(old);
  multiples = std::move(outer);
}

/// `odd` times the value, if at most one more adder gives it.
std::optional<Term> MultiplierLowering::fromKnown(const Multiples &known, int64_t odd) {
  if (const auto same = known.find(odd); same != known.end())
    return same->second;
  for (const auto &[factor, term] : known)
    for (const bool negate : {false, true}) {
      const int64_t rest = odd - (negate ? -factor : factor);
      const unsigned shift = std::countr_zero(static_cast<uint64_t>(rest));
      if (const auto other = known.find(std::abs(rest >> shift)); other != known.end())
        return addTerms(build, term.shifted(0, negate), other->second.shifted(shift, rest < 0),
                        UINT32_MAX);
    }
  return std::nullopt;
}

/// Nothing if `blocks` DSP blocks cost less.
std::optional<Term> MultiplierLowering::byConstant(Term x, const llvm::APInt &constant,
                                                   unsigned blocks) {
  const unsigned width = constant.getBitWidth();
  const std::vector<SignedDigit> digits = signedDigits(constant);
  // A product that is cut short needs no upper bits, and so cannot serve another.
  const bool isShared = constant.isSignedIntN(32) && !constant.isZero() &&
                        x.width() + constant.abs().getActiveBits() <= width + 2;
  Multiples &known = multiples[{x.bits->id, x.isSigned}];
  known.try_emplace(1, x);
  const unsigned zeros = constant.countr_zero();
  const int64_t odd = isShared ? std::abs(constant.getSExtValue()) >> zeros : 0;
  std::optional<Term> product = isShared ? fromKnown(known, odd) : std::nullopt;
  if (!product) {
    if (areAddersDearer(digits.size(), x.width(), blocks))
      return std::nullopt;
    std::vector<Term> terms;
    for (const SignedDigit &digit : isShared ? signedDigits(llvm::APInt(64, odd)) : digits)
      terms.push_back(x.shifted(digit.position, digit.isNegative));
    product = sumTerms(build, std::move(terms), isShared ? UINT32_MAX : width);
  }
  if (!isShared)
    return product;
  if (known.size() < maxSharedMultiples)
    known.try_emplace(odd, *product);
  return product->shifted(zeros, constant.isNegative());
}

Term MultiplierLowering::byRows(Term wide, Term narrow, unsigned width) {
  std::vector<Term> rows;
  for (unsigned bit = 0; bit < std::min(narrow.width(), width); ++bit) {
    Op *kept = build.resize(wide.bits, std::min(wide.width(), width - bit));
    rows.push_back({build.select(build.extract(narrow.bits, bit, 1), kept, build.zero(kept->type)),
                    wide.isSigned, bit, narrow.isSigned && bit + 1 == narrow.width()});
  }
  return sumTerms(build, std::move(rows), width);
}

/// `narrow` has two bits. The multiples are shared by all lanes that share `wide`.
Term MultiplierLowering::bySelection(Term wide, Term narrow, bool isTernary, unsigned width) {
  width = std::min(width, wide.width() + (isTernary ? 1 : 2));
  const auto multiple = [&](Term term) { return valueOf(build, term, width); };
  Op *low = build.resize(narrow.bits, 1);
  Op *upper = multiple(narrow.isSigned ? wide.shifted(0, true)
                                       : addTerms(build, wide, wide.shifted(1), width));
  if (!isTernary)
    upper = build.select(low, upper, multiple(wide.shifted(1, narrow.isSigned)));
  return {build.select(build.extract(narrow.bits, 1, 1), upper,
                       build.select(low, multiple(wide), build.zero({width}))),
          wide.isSigned || narrow.isSigned};
}

/// Pieces that fit a signed port; only the top one has a sign.
std::vector<Term> MultiplierLowering::cut(Term term, unsigned portBits) {
  std::vector<Term> pieces;
  unsigned offset = 0;
  for (; term.signedWidth() - offset > portBits; offset += portBits - 1)
    pieces.push_back({build.extract(term.bits, offset, portBits - 1), false, offset});
  pieces.push_back(
      {build.extract(term.bits, offset, term.width() - offset), term.isSigned, offset});
  return pieces;
}

Term MultiplierLowering::byBlocks(Term wide, Term narrow, unsigned width) {
  std::vector<Term> products;
  for (const Term &a : cut(wide, technology.dspWide))
    for (const Term &b : cut(narrow, technology.dspNarrow)) {
      const unsigned shift = a.shift + b.shift;
      if (shift >= width)
        continue;
      const unsigned kept = std::min(a.width() + b.width(), width - shift);
      if (std::min(a.width(), b.width()) <= maxSelectedBits) {
        const auto [few, many] = a.width() < b.width() ? std::pair(a, b) : std::pair(b, a);
        products.push_back(byRows(many, few, width - shift).shifted(shift));
        continue;
      }
      products.push_back({build.mul(build.resize(a.bits, kept, a.isSigned),
                                    build.resize(b.bits, kept, b.isSigned)),
                          a.isSigned || b.isSigned, shift});
      // An `allocation` counts the product once.
      build.constraints = {};
    }
  llvm::stable_sort(products, [](const Term &a, const Term &b) { return a.shift < b.shift; });
  return sumTerms(build, std::move(products), width);
}

Op *MultiplierLowering::rewrite(Op &old) {
  if (!old.is(Opcode::Mul) || old.isStatic)
    return copy(old);
  const unsigned width = old.width();
  const unsigned blocks = blocksOf(old, technology);
  Term wide = termOf(build, map(old.operands[0]));
  if (const Op *factor = map(old.operands[1]);
      factor->is(Opcode::Constant) && !factor->isZero() && !insistsOnBlocks(old, technology))
    if (const std::optional<Term> product = byConstant(wide, factor->value, blocks))
      return valueOf(build, *product, width);

  Term narrow = termOf(build, map(old.operands[1]));
  Range choices = old.operands[1]->signedRange();
  if (std::pair(wide.signedWidth(), instances(narrow.bits->lanes)) <
      std::pair(narrow.signedWidth(), instances(wide.bits->lanes))) {
    std::swap(wide, narrow);
    choices = old.operands[0]->signedRange();
  }
  if (narrow.width() == maxSelectedBits && wide.width() >= maxSelectedBits) {
    const bool isTernary = narrow.isSigned && choices && choices->low == -1;
    return valueOf(build, bySelection(wide, narrow, isTernary, width), width);
  }
  if (blocks > 1)
    return valueOf(build, byBlocks(wide, narrow, width), width);
  const bool isOneTable = wide.width() + narrow.width() <= technology.lutInputs;
  if (!isOneTable && (blocks == 0 || narrow.width() <= maxSelectedBits))
    return valueOf(build, byRows(wide, narrow, width), width);
  return copy(old);
}

} // namespace

bool needsMultiplier(const Op &product, const Device &device) {
  const Technology &technology = technologyOf(device.family);
  const unsigned bits = significanceOf(*product.operands[0]).bits;
  const Op &factor = *product.operands[1];
  if (!factor.is(Opcode::Constant))
    return std::min(bits, significanceOf(factor).bits) > maxSelectedBits;
  return insistsOnBlocks(product, technology) ||
         areAddersDearer(signedDigits(factor.value).size(), bits, blocksOf(product, technology));
}

void lowerMultipliers(Kernel &kernel, PassContext &context) {
  if (llvm::any_of(kernel.body->ops,
                   [](const Op &op) { return op.is(Opcode::Mul) && !op.isStatic; }))
    MultiplierLowering(kernel, technologyOf(context.device.family)).run();
}

} // namespace weir
