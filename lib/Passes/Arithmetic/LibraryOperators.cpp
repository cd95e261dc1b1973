#include "weir/Passes/LibraryOperators.h"

#include "Division.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

/// Copies a library function into another kernel's body, with arguments for its inputs.
class Splice {
public:
  Splice(Builder &builder, const Kernel &function, llvm::ArrayRef<Op *> arguments)
      : build(builder) {
    for (auto [port, argument] : llvm::zip(function.ports, arguments))
      inputs[&port] = build.bitcast(argument, false);
    for (const Op *op : function.body->top)
      valueOf(*op);
  }

  Op *valueOf(const Op &old) {
    if (old.is(Opcode::Input))
      return inputs.at(old.port);
    if (Op *known = values.lookup(&old))
      return known;
    if (old.isEffect() || old.lane != nullptr)
      bug(build.location, fmt::format("a library operator holds a {}", nameOf(old.opcode)));
    llvm::SmallVector<Op *, 4> operands;
    for (const Op *operand : old.operands)
      operands.push_back(valueOf(*operand));
    return values[&old] = old.is(Opcode::Constant) ? build.constant(old.value)
                                                   : build.create(old.opcode, old.type, operands);
  }

private:
  Builder &build;
  llvm::DenseMap<const Port *, Op *> inputs;
  llvm::DenseMap<const Op *, Op *> values;
};

class Inliner : public Rewriter {
public:
  Inliner(Kernel &target, PassContext &passContext) : Rewriter(target), context(passContext) {}

private:
  Op *rewrite(Op &old) override {
    const bool isDivision = old.opcode >= Opcode::UDiv && old.opcode <= Opcode::SRem;
    const bool isFloating = old.opcode >= Opcode::FAdd && old.opcode <= Opcode::FloatToUInt;
    if (old.isStatic || !(isDivision || isFloating))
      return copy(old);
    Op *a = build.bitcast(map(old.operands.front()), false);
    Op *b = build.bitcast(map(old.operands.back()), false);
    if (isDivision)
      return buildDivision(build, context, old.opcode, a, b);
    Op *bits = old.opcode >= Opcode::FConvert ? convert(old, a) : calculate(old.opcode, a, b);
    return build.bitcast(bits, old.type.isFloat);
  }

  Op *call(std::string_view name, llvm::ArrayRef<Op *> arguments) {
    return spliceOperator(build, context, fmt::format("{}<{}>", name, arguments.front()->width()),
                          arguments);
  }

  Op *withSign(Op *a, Op *sign) { return build.concat({build.resize(a, a->width() - 1), sign}); }
  Op *negated(Op *a) { return withSign(a, build.bitNot(build.extract(a, a->width() - 1, 1))); }

  Op *calculate(Opcode opcode, Op *a, Op *b) {
    switch (opcode) {
    case Opcode::FAdd:
      return call("floatAdd", {a, b});
    case Opcode::FSub:
      return call("floatAdd", {a, negated(b)});
    case Opcode::FMul:
      return a->isStatic ? call("floatMultiply", {b, a}) : call("floatMultiply", {a, b});
    case Opcode::FDiv:
      if (const std::optional<llvm::APInt> reciprocal = exactReciprocal(*b))
        return calculate(Opcode::FMul, a, build.constant(*reciprocal));
      return call("floatDivide", {a, b});
    case Opcode::FSqrt:
      return call("floatRoot", {a});
    case Opcode::FNeg:
      return negated(a);
    case Opcode::FAbs:
      return withSign(a, build.boolean(false));
    case Opcode::FMin:
      return call("floatMinimum", {a, b});
    case Opcode::FMax:
      return negated(call("floatMinimum", {negated(a), negated(b)}));
    default:
      return compare(opcode, call("floatCompare", {a, b}));
    }
  }

  Op *compare(Opcode opcode, Op *relation) {
    Op *less = build.extract(relation, 0U, 1);
    Op *equal = build.extract(relation, 1U, 1);
    return opcode == Opcode::FLt ? less : opcode == Opcode::FEq ? equal : build.bitOr(less, equal);
  }

  Op *convert(const Op &old, Op *a) {
    if (old.is(Opcode::FConvert))
      return a->width() == old.width()
                 ? a
                 : call(old.width() == 64 ? "floatWiden" : "floatNarrow", {a});
    if (!old.type.isFloat)
      return spliceOperator(build, context,
                            fmt::format("floatToInteger<{}, {}>", a->width(), old.width()), {a});
    Significance used = significanceOf(*a);
    if (used.isSigned && old.is(Opcode::UIntToFloat))
      used = {a->width(), false};
    else if (used.bits == a->width())
      used.isSigned = old.is(Opcode::SIntToFloat);
    return spliceOperator(
        build, context,
        fmt::format("floatFromInteger<{}, {}, {}>", old.width(), used.bits, used.isSigned),
        {build.resize(a, used.bits)});
  }

  PassContext &context;
};

} // namespace

std::optional<llvm::APInt> exactReciprocal(const Op &value) {
  if (!value.is(Opcode::Constant))
    return std::nullopt;
  const llvm::APFloat number(
      value.width() == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble(), value.value);
  llvm::APFloat reciprocal = number;
  return number.getExactInverse(&reciprocal) ? std::optional(reciprocal.bitcastToAPInt())
                                             : std::nullopt;
}

Op *spliceOperator(Builder &build, PassContext &context, const std::string &function,
                   llvm::ArrayRef<Op *> arguments) {
  const Kernel &library = context.libraryOperator(function);
  // Ids rise with each operation, so an argument's says how far the body has grown.
  context.budget.checkOperations(
      static_cast<double>(arguments.front()->id + library.body->top.size()), build.location,
      fmt::format("building the operator '{}'", function),
      "unroll the loops around it less, or use fixed point");
  return Splice(build, library, arguments).valueOf(*library.body->returned);
}

void inlineLibraryOperators(Kernel &kernel, PassContext &context) {
  Inliner(kernel, context).run();
}

} // namespace weir
