// Finds how much of a dimension one call uses, as an expression of the arguments.
#include "Sizes.h"

#include "weir/Analysis/Uses.h"

namespace weir {

using namespace arrays;

namespace {

/// How far the subscript travels as the loops run, as far as inputs decide that.
std::optional<Extent> travelOf(const Access &access, size_t dimension) {
  const Polynomial trend = trendOf(access.subscripts[dimension]);
  Polynomial travel;
  for (const Loop *loop : access.site.loops)
    if (loop->count() && isIndexFunction(loop->count(), {}))
      travel.add(trendOf(formOf(loop->count())), trend.coefficientOf(loop->index).magnitude());
  travel.terms.erase(Polynomial::Product{});
  return travel.terms.empty() ? std::nullopt : toExtent(travel);
}

/// Whether the subscript follows a loop that inputs bound. It may still show no travel: the loop
/// may count down from `n`, or a column be `(x + 1) % width`.
bool followsInputs(const Access &access, size_t dimension) {
  const Linear &subscript = access.subscripts[dimension];
  const Polynomial trend = trendOf(subscript);
  // A column such as `i % 3` fills its rows, whatever the inputs.
  const Range range = subscript.range();
  std::set<const Op *> sources;
  if (dimension != 0 && (!range || range->high >= usableSize(*access.op->memory, dimension)))
    for (const Linear::Term &term : subscript.terms)
      forEachSource(term.atom, [&](const Op &source) { sources.insert(&source); });
  if (llvm::any_of(sources, std::mem_fn(&Op::isEffect)))
    sources.clear();
  return llvm::any_of(access.site.loops, [&](const Loop *loop) {
    return loop->isCounted() && !loop->count()->asConstant() &&
           isIndexFunction(loop->count(), {}) &&
           (trend.coefficientOf(loop->index) != 0 || sources.contains(loop->index));
  });
}

/// Whether an input moves every sweep, as the corner of a region of interest does. One that says
/// how far a sweep goes, as `n` does in `a[n + i]` for `i < n`, is a length instead.
bool startsAtInput(llvm::ArrayRef<Access *> accesses, size_t dimension) {
  std::set<const Port *> lengths;
  for (const Access *access : accesses)
    if (const auto travel = travelOf(*access, dimension))
      for (const Extent::Term &term : travel->terms)
        if (term.coefficient > 0)
          lengths.insert(term.factors.begin(), term.factors.end());
  const auto isInput = [](const Polynomial::Factor &each) { return each.atom->is(Opcode::Input); };
  const auto isLength = [&](const Polynomial::Factor &each) {
    return lengths.contains(each.atom->port);
  };
  bool starts = false;
  for (const Access *access : accesses) {
    const Polynomial trend = trendOf(access->subscripts[dimension]);
    const auto products = llvm::make_first_range(trend.terms);
    if (llvm::all_of(products, [&](const auto &each) { return llvm::all_of(each, isInput); }))
      continue;
    starts = llvm::any_of(products, [&](const auto &each) {
      return llvm::all_of(each, isInput) && !llvm::all_of(each, isLength);
    });
    if (!starts)
      break;
  }
  return starts;
}

/// Whether it is no more than one input, or one product of inputs.
bool isPlainBound(const Extent &travel) {
  return travel.terms.size() == 1 && travel.terms.front().coefficient <= travel.divisor;
}

int64_t strideOf(llvm::ArrayRef<Sweep> sweeps) {
  int64_t stride = 1;
  for (const Sweep &sweep : sweeps)
    for (const Linear::Term &term : sweep.address.front().terms)
      stride = std::max(stride, term.coefficient);
  return stride;
}

/// Whether a trip count is the lesser of two bounds.
bool hasTwoBounds(const Op *count, unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  return count != nullptr && depth < deepest &&
         (count->is(Opcode::SMin) || count->is(Opcode::UMin) ||
          llvm::any_of(
              count->operands, [&](const Op *each) { return hasTwoBounds(each, depth + 1); }));
}

/// Whether every call that runs the sweeps gets within a stride of `bound`.
bool followsBound(IndexSets &sets, llvm::ArrayRef<Sweep> sweeps, const Size &bound) {
  const Sweep &first = sweeps.front();
  const auto end = sets.endOf(sweeps);
  const Range excess =
      end ? sets.excessOf(bound, sizeOf(end->front()), {first.loops, first.guards.front()})
          : Range();
  return !excess || excess->high < strideOf(sweeps);
}

} // namespace

/// The least constant size that holds every access.
Size ArrayUse::reachOf(size_t dimension, uint64_t declared) {
  Wide end = 1;
  for (const Access *access : allAccesses())
    if (const Range range = sets->bounds(access->site, access->subscripts[dimension]))
      end = std::max(end, range->high + 1);
    else if (sets->mayRun(access->site))
      return {declared};
  return {static_cast<uint64_t>(std::min<Wide>(end, declared))};
}

Size ArrayUse::boundedSize(Extent extent, uint64_t declared) {
  Size size{1, std::move(extent), declared};
  const Range range = sets->bounds({}, {}, size, 1);
  if (!range)
    return size;
  size.largestExtent = static_cast<uint64_t>(std::max<Wide>(range->high, 1));
  return range->isPoint() || isConstant(*size.extent) ? Size{size.largestExtent} : size;
}

Size ArrayUse::inferSize(size_t dimension, uint64_t declared) {
  const std::vector<Access *> accesses = allAccesses();
  if (dimension == 0)
    oversized.reset();
  std::optional<Extent> extent;
  for (const Access *access : accesses)
    if (!extent && (access->isStore() || !users.front().writes()))
      extent = travelOf(*access, dimension);
  if (!extent) {
    const std::vector<Sweep> sweeps = sweepsOver(dimension, 1);
    const auto follows = [&](const Access *access) { return followsInputs(*access, dimension); };
    if (!isStreamed(memory) || llvm::none_of(accesses, follows) ||
        sets->reach(sweeps, Size{declared}))
      return {declared};
    Size size = exactSize(dimension, std::nullopt, declared).value_or(Size{declared});
    if (sets->approach(sweeps, size, 1, {0}))
      return size;
    oversized = dimension;
    return {declared};
  }
  const Size enough = sizeByLoopBounds(dimension, *extent, declared);
  return isStreamed(memory) ? streamedSize(dimension, *extent, enough, declared) : enough;
}

/// `travel`, and the least constant margin with which it holds every access.
Size ArrayUse::sizeByLoopBounds(size_t dimension, const Extent &travel, uint64_t declared) {
  const std::vector<Access *> accesses = allAccesses();
  std::optional<Extent> extent = travel;
  Size sum{1, extent, unlimited};
  sum.extent->divisor = 1;
  std::optional<Wide> margin;
  for (const Access *access : accesses) {
    // Where the loop bounds take only part of a wide input, the size could overflow.
    if (const Range size = sets->bounds(access->site, {}, sum, 1); size && size->high >= unlimited)
      return {declared};
    const Linear end = plus({}, plus(access->subscripts[dimension], {1}), extent->divisor);
    if (const Range excess = sets->bounds(access->site, end, sum, -1))
      margin = std::max(margin.value_or(excess->high), excess->high);
    else if (sets->mayRun(access->site))
      return {declared};
  }
  if (!margin || *margin >= Wide{declared} * extent->divisor)
    return {declared};
  if (*margin != 0)
    extent->terms.push_back({static_cast<int64_t>(*margin)});
  return boundedSize(*extent, declared);
}

/// The beats of a stream are a contract with its other end. Beyond the loop bound, they include
/// only what each call reaches: for `a[i + 1]` with `i += 2`, one more only if the bound is odd.
Size ArrayUse::streamedSize(size_t dimension, const Extent &travel, const Size &enough,
                            uint64_t declared) {
  const std::vector<Access *> accesses = allAccesses();
  // A pointer has no declared array from which to take a region.
  if (startsAtInput(accesses, dimension) && (dimension != 0 || !isPointer(memory))) {
    const Range excess = sets->excessOf(enough, {declared}, accesses.front()->site);
    return excess && excess->low >= 0 ? Size{declared} : enough;
  }
  const bool isCutShort = llvm::any_of(accesses, [](const Access *access) {
    return llvm::any_of(access->site.loops,
                        [](const Loop *loop) { return hasTwoBounds(loop->count()); });
  });
  const auto isMargin = [&](const Extent::Term &term) {
    return term.factors.empty() && term.coefficient >= travel.divisor;
  };
  const bool hasMargin = enough.isConstant() || llvm::any_of(enough.extent->terms, isMargin);
  const std::vector<Sweep> sweeps = sweepsOver(dimension, 1);
  const Size bound{1, hasMargin ? travel : *enough.extent, declared};
  // `travel` is only an estimate: subscripts that come in pieces may stay far below it.
  const bool keepsBound =
      isCutShort ? followsBound(*sets, sweeps, bound)
                 : isPlainBound(travel) || sets->approach(sweeps, bound, strideOf(sweeps), {0});
  if (!hasMargin && !isCutShort && keepsBound)
    return enough;
  const auto least = keepsBound ? std::optional(bound) : std::nullopt;
  const Size size = exactSize(dimension, least, declared).value_or(enough);
  if (!sets->approach(sweeps, size, 1, least.value_or(Size{0})))
    oversized = dimension;
  return sets->areEqual(size, enough) ? enough : size;
}

/// As far as any data can take the accesses, or `least`. Nothing if no extent can state that.
std::optional<Size> ArrayUse::exactSize(size_t dimension, const std::optional<Size> &least,
                                        uint64_t declared) {
  const std::vector<Access *> accesses = allAccesses();
  // An empty loop over another dimension makes the whole frame empty, whatever this size is.
  std::vector<Op *> otherCounts;
  for (Loop *loop : accesses.front()->site.loops)
    if (memory.dimensions.size() > 1 && isRectangular(*loop) &&
        llvm::all_of(accesses, [&](const Access *access) {
          return llvm::is_contained(access->site.loops, loop) &&
                 trendOf(access->subscripts[dimension]).coefficientOf(loop->index) == 0;
        }))
      otherCounts.push_back(loop->count());
  const auto end = sets->endOf(sweepsOver(dimension, 1), least, otherCounts);
  // The size is printed as an expression of the arguments.
  const auto isInteger = [](const Port *port) {
    using Kind = DataType::Kind;
    return port->passing == Port::Passing::Value &&
           llvm::is_contained({Kind::Bool, Kind::Integer, Kind::ApInt}, port->element.kind);
  };
  if (!end || !llvm::all_of(inputsOf(end->front()), isInteger))
    return std::nullopt;
  return boundedSize(end->front(), declared);
}

} // namespace weir
