#pragma once

#include "weir/Graph/Builder.h"

namespace weir::arithmetic {

/// A one-bit value, by id, and whether it is true.
using Condition = std::pair<unsigned, bool>;
using Conditions = std::vector<Condition>;

/// By id: conditions that all hold whenever anything depends on the value of an operation. They
/// are those of the selects and effects that use it, and each comes before the operation.
std::vector<Conditions> findDemands(const Body &body);

/// `valueOf` gives what stands for a condition's value in the body that is being built.
Op *conjunction(Builder &build, const Conditions &conditions,
                llvm::function_ref<Op *(unsigned)> valueOf);

/// The fewest iterations of an innermost loop from one in which the conditions may hold to the
/// next, in a trial run of the first thousand on what constants decide.
uint64_t leastSpacing(const Body &body, const Loop &loop, const Conditions &conditions);

} // namespace weir::arithmetic
