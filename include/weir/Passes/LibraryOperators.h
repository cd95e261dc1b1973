#pragma once

#include "weir/Graph/Builder.h"
#include "weir/Passes/Context.h"

namespace weir {

/// Replaces each floating-point operation, division and remainder that has no core by the integer
/// logic of `hlslib/weir/arith/`, which the scheduler then pipelines like any other.
///
///   before                    after
///     %q = udiv %x, 10          %q = (%x * 205) >> 11        if %x is at most 1028
///     %s = fadd %a, %b          the body of floatAdd<32>
///
/// Floats stay only as the types of inputs, storage and selections, behind bitcasts.
void inlineLibraryOperators(Kernel &kernel, PassContext &context);

/// The bits of the reciprocal of a floating-point constant, if that is exact.
std::optional<llvm::APInt> exactReciprocal(const Op &value);

/// Appends the body of a function of the operator library, and returns its result.
Op *spliceOperator(Builder &build, PassContext &context, const std::string &function,
                   llvm::ArrayRef<Op *> arguments);

} // namespace weir
