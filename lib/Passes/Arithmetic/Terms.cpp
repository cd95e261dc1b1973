#include "Terms.h"

#include "weir/Target/Technology.h"

namespace weir::arithmetic {

std::vector<SignedDigit> signedDigits(llvm::APInt value) {
  std::vector<SignedDigit> digits;
  while (!value.isZero()) {
    const unsigned position = value.countr_zero();
    const bool isNegative = position + 1 < value.getBitWidth() && value[position + 1];
    const auto weight = llvm::APInt::getOneBitSet(value.getBitWidth(), position);
    value = isNegative ? value + weight : value - weight;
    digits.push_back({position, isNegative});
  }
  return digits;
}

Term termOf(Builder &build, Op *value) {
  const Significance significance = significanceOf(*value);
  return {build.resize(value, significance.bits), significance.isSigned};
}

Term addTerms(Builder &build, Term a, Term b, unsigned width) {
  if (a.shift > b.shift)
    std::swap(a, b);
  if (b.shift >= width || b.bits->isZero())
    return a;
  if (a.bits->isZero())
    return b;
  const bool subtracts = a.isNegative != b.isNegative;
  const unsigned gap = b.shift - a.shift;
  if (subtracts && a.isNegative && gap != 0) {
    // The low bits of what is subtracted do not pass through.
    b = {build.concat({build.zero({gap}), b.bits}), b.isSigned, a.shift};
    return addTerms(build, b, a, width);
  }
  if (subtracts && a.isNegative)
    std::swap(a, b);

  Op *low = gap == 0 ? nullptr : build.resize(a.bits, gap, a.isSigned);
  if (gap >= a.width() && !a.isSigned && !subtracts)
    return {build.concat({low, b.bits}), b.isSigned, a.shift, a.isNegative};
  const unsigned dropped = std::min(gap, a.width() - (a.isSigned ? 1 : 0));
  const Term high{build.extract(a.bits, dropped, std::max(a.width() - dropped, 1U)), a.isSigned};
  const bool isSigned = subtracts || a.isSigned || b.isSigned;
  const unsigned exact = a.isSigned || b.isSigned ? std::max(high.signedWidth(), b.signedWidth())
                                                  : std::max(high.width(), b.width());
  const unsigned kept = std::min(exact + 1, width - b.shift);
  Op *sum = build.binary(subtracts ? Opcode::Sub : Opcode::Add,
                         build.resize(high.bits, kept, high.isSigned),
                         build.resize(b.bits, kept, b.isSigned));
  if (const Range range = interpret(sum->range, kept, isSigned))
    sum = build.resize(sum, std::max(isSigned ? range->signedBits() : range->bits(), 1U));
  return {low == nullptr ? sum : build.concat({low, sum}), isSigned, a.shift, a.isNegative};
}

Term sumTerms(Builder &build, std::vector<Term> terms, unsigned width) {
  while (terms.size() > 1) {
    std::vector<Term> sums;
    for (size_t i = 0; i < terms.size(); i += 2)
      sums.push_back(i + 1 < terms.size() ? addTerms(build, terms[i], terms[i + 1], width)
                                          : terms[i]);
    terms = std::move(sums);
  }
  return terms.front();
}

Op *valueOf(Builder &build, Term term, unsigned width) {
  if (term.shift >= width)
    return build.zero({width});
  Op *value = build.resize(term.bits, width - term.shift, term.isSigned);
  if (term.isNegative)
    value = build.sub(build.zero(value->type), value);
  return term.shift == 0 ? value : build.concat({build.zero({term.shift}), value});
}

} // namespace weir::arithmetic
