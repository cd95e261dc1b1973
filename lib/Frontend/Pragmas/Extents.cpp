// Reads the size in `#pragma weir extent` back from the code that Clang made for it.
#include "Pragmas.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/IR/PatternMatch.h>

namespace weir::frontend {
namespace {

using Terms = std::vector<Extent::Term>;

std::optional<Terms> polynomialOf(Kernel &kernel, llvm::Value *value) {
  using namespace llvm::PatternMatch;
  llvm::Value *a = nullptr;
  llvm::Value *b = nullptr;
  if (auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value))
    return Terms{{constant->getSExtValue()}};
  if (match(value, m_ExtractValue<0>(m_Value(a))) && markerOf(*a) == Marker::Input)
    return Terms{{1, {&portAt(kernel, constantArgument(*llvm::cast<llvm::CallInst>(a), 0))}}};
  if (match(value, m_CombineOr(m_ZExtOrSExt(m_Value(a)), m_Trunc(m_Value(a)))))
    return polynomialOf(kernel, a);
  // Calls pass a value of over 64 bits in halves, and products of ap_int soon grow that wide.
  if (match(value,
            m_Or(m_Shl(m_ZExt(m_Trunc(m_LShr(m_Value(a), m_SpecificInt(64)))), m_SpecificInt(64)),
                 m_ZExt(m_Trunc(m_Deferred(a))))))
    return polynomialOf(kernel, a);
  if (uint64_t divisor = 0; match(value, m_IDiv(m_Value(a), m_ConstantInt(divisor)))) {
    const auto sum = divisor == 0 ? std::nullopt : polynomialOf(kernel, a);
    return sum ? std::optional(Terms{{1, {}, {{*sum, static_cast<int64_t>(divisor)}}}}) : sum;
  }
  // The operators of ap_int spell `a >= b` as `!(a < b)`.
  const bool isNegated = match(value, m_Not(m_Value(a)));
  if (auto *test = llvm::dyn_cast<llvm::ICmpInst>(isNegated ? a : value);
      test && test->isRelational()) {
    const auto predicate = isNegated ? test->getInversePredicate() : test->getPredicate();
    const bool isStrict = llvm::ICmpInst::isStrictPredicate(predicate);
    const bool isGreater = llvm::ICmpInst::isGE(llvm::ICmpInst::getNonStrictPredicate(predicate));
    const auto larger = polynomialOf(kernel, test->getOperand(isGreater ? 0 : 1));
    const auto smaller = polynomialOf(kernel, test->getOperand(isGreater ? 1 : 0));
    if (!larger || !smaller)
      return std::nullopt;
    const Terms difference{{1, {}, {{*larger}}}, {-1, {}, {{*smaller}}}, {isStrict ? -1 : 0}};
    return Terms{{1, {}, {{difference, 1, true}}}};
  }
  const bool isProduct = match(value, m_Mul(m_Value(a), m_Value(b)));
  const bool isDifference = match(value, m_Sub(m_Value(a), m_Value(b)));
  if (!isProduct && !isDifference && !match(value, m_Add(m_Value(a), m_Value(b))))
    return std::nullopt;
  const auto left = polynomialOf(kernel, a);
  const auto right = polynomialOf(kernel, b);
  if (!left || !right)
    return std::nullopt;
  Terms terms = isProduct ? Terms() : *left;
  for (const Extent::Term &term : *right)
    for (Extent::Term factor : isProduct ? *left : Terms{{isDifference ? -1 : 1}}) {
      factor.coefficient *= term.coefficient;
      llvm::append_range(factor.factors, term.factors);
      llvm::append_range(factor.parts, term.parts);
      terms.push_back(factor);
    }
  return terms;
}

} // namespace

void setExtent(const PragmaUse &use, Port *port, PragmaLog &log) {
  using namespace llvm::PatternMatch;
  Pragma *pragma = log.admit(use);
  const auto dimension = log.count(use, "dim");
  if (!pragma || !dimension)
    return;
  llvm::Value *size = use.call.getArgOperand(use.source.find("size")->argument);
  llvm::Value *dividend = nullptr;
  uint64_t divisor = 1;
  if (match(size, m_ZExtOrSExtOrSelf(m_IDiv(m_Value(dividend), m_ConstantInt(divisor)))))
    size = dividend;
  const auto terms = polynomialOf(log.kernel, size);
  if (!port || *dimension > port->shape.size() || !terms)
    return log.reject(*pragma, "malformed-pragma",
                      "this is no size of a dimension of an array argument",
                      "write the size as a sum of products of scalar arguments");
  attach(port->pragmas, pragma);
  if (port->extents.empty())
    for (const uint64_t declared : port->shape)
      port->extents.push_back({{{static_cast<int64_t>(declared)}}});
  port->extents[*dimension - 1] = {*terms, static_cast<int64_t>(divisor), false, true};
}

} // namespace weir::frontend
