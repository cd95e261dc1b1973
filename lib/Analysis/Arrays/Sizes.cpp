#include "Sizes.h"

namespace weir::arrays {

bool isOpen(const Memory &memory) {
  return !isStreamed(memory) && usableSize(memory, 0) == openSize;
}

bool isPointer(const Memory &memory) {
  return usableSize(memory, 0) == openSize ||
         (memory.port && memory.port->passing == Port::Passing::Pointer);
}

bool isConstant(const Extent &extent) {
  return llvm::all_of(extent.terms, [](const Extent::Term &term) {
    return term.factors.empty() && term.parts.empty();
  });
}

std::set<const Port *> inputsOf(const Extent &extent) {
  std::set<const Port *> inputs;
  for (const Extent::Term &term : extent.terms) {
    inputs.insert(term.factors.begin(), term.factors.end());
    for (const Extent &part : term.parts)
      inputs.merge(inputsOf(part));
  }
  return inputs;
}

Extent extentOf(const Size &size) {
  return size.extent.value_or(Extent{{{static_cast<int64_t>(size.factor)}}});
}

Size sizeOf(const Extent &extent) { return {1, extent, unlimited}; }

void assumePartInBounds(IndexSets &sets, const Site &site, const Linear &part,
                        const std::optional<Linear> &other, uint64_t size) {
  sets.assumeInBounds(site, plus(part, {static_cast<int64_t>(size)}), 2 * size);
  if (other)
    sets.assumeInBounds(site, part, size, *other);
}

} // namespace weir::arrays
