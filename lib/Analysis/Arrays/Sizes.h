#pragma once

#include "weir/Analysis/ArrayUse.h"

#include <set>

namespace weir::arrays {

constexpr uint64_t unlimited = uint64_t{1} << 60;
constexpr uint64_t openSize = uint64_t{1} << 31;

/// Whether the memory lies behind a pointer that has no bound in either direction.
bool isOpen(const Memory &memory);

bool isPointer(const Memory &memory);

bool isConstant(const Extent &extent);

std::set<const Port *> inputsOf(const Extent &extent);

Extent extentOf(const Size &size);

Size sizeOf(const Extent &extent);

/// A row or a column may be negative where the `other` makes up for it, as in `y * width + x - 1`.
void assumePartInBounds(IndexSets &sets, const Site &site, const Linear &part,
                        const std::optional<Linear> &other, uint64_t size);

} // namespace weir::arrays
