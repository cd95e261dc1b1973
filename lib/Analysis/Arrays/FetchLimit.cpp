// Proves how much of an array may be fetched before the source asks for it.
#include "Sizes.h"

namespace weir {

using namespace arrays;

namespace {

/// How far a frame may reach past what a call reads of it, along its first dimension.
constexpr int64_t mostIdleRows = 256;

Extent addScaled(const Extent &a, const Extent &b, int64_t scale) {
  return {{{1, {}, {a}}, {scale, {}, {b}}}};
}

} // namespace

/// For rows with a pitch of their own, fetched up to `end`: whether no row leaves the addresses
/// that the sweeps span, even if rows overlap or run backwards.
bool ArrayUse::rowsStayInside(llvm::ArrayRef<Sweep> sweeps, llvm::ArrayRef<Size> end) {
  const auto isAtLeast = [&](const Size &a, const Size &b) {
    return llvm::all_of(allAccesses(), [&](const Access *access) {
      const Range excess = sets->excessOf(a, b, access->site);
      return excess ? excess->low >= 0 : !sets->mayRun(access->site);
    });
  };
  const Size &length = frame.sizes.back();
  const bool isPlane = end.size() == 2;
  if (isOpen(memory) && !isAtLeast(*frame.pitch, {0}) &&
      !(isPlane && sets->reach(sweeps, {{1}, length}) && sets->reach(sweeps, {end.front(), {1}})))
    return false;
  const Size reached = sizeOf(addScaled(extentOf(end.back()), extentOf(*frame.pitch), 1));
  const Size rowBefore = sizeOf(addScaled(extentOf(end.front()), extentOf({}), -1));
  return isAtLeast(end.back(), length) || isAtLeast(reached, length) ||
         (isPlane && sets->reach(sweeps, {rowBefore, length}));
}

std::optional<FetchLimit> ArrayUse::fetchLimit() {
  if (!isPointer(memory) &&
      (!frame.isFolded || (!frame.pitch && frame.largest() <= usableSize(memory, 0))))
    return FetchLimit();
  // Where the type has rows, one element proves that its whole row exists.
  const size_t dimensions = frame.isFolded ? frame.sizes.size() : 1;
  const std::vector<Sweep> sweeps = sweepsOver(0, dimensions);
  if (isOpen(memory) && (lowestSubscript() != 0 || (start != 0 && !sets->reach(sweeps, Size{1}))))
    return std::nullopt;
  // The pragma promises that whatever some data could lead to exists.
  const bool isPromised = isPointer(memory) && memory.reuse == Memory::Reuse::Required;
  FetchLimit limit;
  std::vector<Size> end = llvm::ArrayRef(frame.sizes).take_front(dimensions);
  if (!sets->reach(sweeps, end)) {
    const auto last = sets->endOf(sweeps);
    if (!last)
      return isPromised ? std::optional(limit) : std::nullopt;
    limit.end = *last;
    llvm::transform(limit.end, end.begin(), sizeOf);
    // A buffer steps through its whole frame, however little of it a call fetches.
    const auto wastesTime = [&](const Access *access) {
      const Range idle = sets->excessOf(frame.sizes.front(), end.front(), access->site);
      return idle ? idle->high > mostIdleRows : sets->mayRun(access->site);
    };
    if (!isPromised && (!sets->reach(sweeps, end) || llvm::any_of(allAccesses(), wastesTime)))
      return std::nullopt;
  } else {
    std::vector<Sweep> anywhere = sweeps;
    for (Sweep &sweep : anywhere)
      sweep.address = {Linear()};
    const auto isUsed = sets->endOf(anywhere);
    if (!isUsed)
      return std::nullopt;
    if (!isConstant(isUsed->front()) || isUsed->front().terms.empty())
      limit.isUsed = isUsed->front();
  }
  if (frame.pitch && !isPromised && !rowsStayInside(sweeps, end))
    return std::nullopt;
  return limit;
}

} // namespace weir
