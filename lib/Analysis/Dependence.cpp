#include "weir/Analysis/Dependence.h"

#include "Blocks.h"
#include "DependenceSolver.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Graph/Predicates.h"

#include <numeric>

namespace weir {
namespace {

using Nest = llvm::ArrayRef<const Loop *>;

/// Two subscripts are equal only if the sum of steps[k] times the advance of loop k is in `gap`.
struct Equation {
  llvm::SmallVector<int64_t> steps;
  Range gap;
  /// Every value in `gap` that can occur is `constant` plus a multiple of `grain`.
  int64_t constant = 0;
  int64_t grain = 0;

  bool isUnsolvable() const {
    const int64_t divisor = std::accumulate(steps.begin(), steps.end(), grain,
                                            [](int64_t a, int64_t b) { return std::gcd(a, b); });
    if (divisor != 0 && constant % divisor != 0)
      return true;
    return llvm::all_of(steps, [](int64_t step) { return step == 0; }) && gap &&
           !gap->contains({0, 0});
  }
};

/// For a subscript such as `(index + 1) % 8`. Any other has a modulus of 1.
Digit remainderOf(Op *subscript) {
  while (subscript->is(Opcode::ZExt))
    subscript = subscript->operands[0];
  const auto digit = subscript->is(Opcode::SRem) ? std::nullopt : digitOf(*subscript);
  return digit && digit->divisor == 1 && digit->modulus != 0 ? *digit : Digit{.modulus = 1};
}

/// Whether they are remainders that never agree, like the banks of rows `i` and `i + 1`.
bool areIncongruent(Op *a, Op *b, llvm::function_ref<bool(const Op *)> isSteady) {
  const Digit left = remainderOf(a);
  const Digit right = remainderOf(b);
  if (left.modulus == 1 || left.modulus != right.modulus)
    return false;
  const Linear first = linearize(left.dividend);
  const Linear second = linearize(right.dividend);
  return first.terms == second.terms &&
         (Wide{first.constant} - second.constant) % left.modulus != 0 &&
         llvm::all_of(first.terms, [&](const Linear::Term &term) {
           return term.atom->lanes.empty() && isSteady(term.atom);
         });
}

/// `isSteady` says which atoms have one value for both accesses.
Equation equate(const Op &a, const Op &b, size_t dimension, Nest nest,
                llvm::function_ref<bool(const Op *)> isSteady) {
  if (areIncongruent(a.subscripts()[dimension], b.subscripts()[dimension], isSteady))
    return {.gap = Interval{1, 1}};
  const uint64_t size = a.memory->dimensions[dimension].size;
  Linear left = linearizeSubscript(a.subscripts()[dimension], size);
  Linear right = linearizeSubscript(b.subscripts()[dimension], size);
  Equation equation;
  equation.steps.resize(nest.size());
  llvm::erase_if(left.terms, [&](const Linear::Term &term) {
    const auto *loop =
        llvm::find_if(nest, [&](const Loop *each) { return each->index == term.atom; });
    const bool cancels = loop != nest.end() || (term.atom->lanes.empty() && isSteady(term.atom));
    if (!cancels || !llvm::is_contained(right.terms, term))
      return false;
    if (loop != nest.end())
      equation.steps[loop - nest.begin()] = term.coefficient;
    llvm::erase(right.terms, term);
    return true;
  });
  equation.gap = subtractRanges(left.range(), right.range());
  if (llvm::SubOverflow(left.constant, right.constant, equation.constant))
    equation.grain = 1;
  for (const Linear::Term &term : llvm::concat<Linear::Term>(left.terms, right.terms))
    equation.grain = std::gcd(equation.grain, term.coefficient);
  return equation;
}

bool mayMeet(const Op &a, const Op &b, bool banksOnly,
             llvm::function_ref<bool(const Op *)> isSteady) {
  if (a.memory != b.memory)
    return false;
  for (auto [place, dimension] : llvm::enumerate(a.memory->dimensions))
    if ((dimension.isBanked || !banksOnly) && equate(a, b, place, {}, isSteady).isUnsolvable())
      return false;
  return true;
}

/// Narrows `advances` to what the equation allows; false if it allows nothing.
bool propagate(const Equation &equation, llvm::MutableArrayRef<Interval> advances) {
  for (auto [level, step] : llvm::enumerate(equation.steps)) {
    Range share = equation.gap;
    for (auto [other, otherStep] : llvm::enumerate(equation.steps))
      if (other != level)
        share =
            subtractRanges(share, multiplyRanges(advances[other], Interval{otherStep, otherStep}));
    if (step == 0 || !share)
      continue;
    Interval &advance = advances[level];
    advance.low = std::max(advance.low, -floorDivide(-(step > 0 ? share->low : share->high), step));
    advance.high = std::min(advance.high, floorDivide(step > 0 ? share->high : share->low, step));
    if (advance.low > advance.high)
      return false;
  }
  return true;
}

Interval tripsOf(const Loop &loop) {
  constexpr Wide many = Wide{1} << 40;
  const Range count = loop.count() ? loop.count()->unsignedRange() : Range{};
  const Wide most = count ? std::clamp<Wide>(count->high, 1, many) : many;
  // In a flattened nest, a run that is skipped takes one iteration.
  const bool runsOut = count && loop.isCounted() && loop.op->predicate->isAllOnes();
  return {runsOut ? std::clamp<Wide>(count->low, 1, most) : 1, most};
}

/// The fewest flattened iterations that these advances can amount to.
uint64_t leastSpan(Nest nest, llvm::ArrayRef<Interval> advances) {
  constexpr Wide far = Wide{1} << 40;
  Wide span = 0;
  for (auto [loop, advance] : llvm::zip(nest, advances)) {
    const Interval trips = tripsOf(*loop);
    // Stepping back within a shorter run than the longest is still at least one iteration.
    const Wide least = span == 0 ? advance.low : std::max(advance.low, 1 - trips.low);
    span = std::min((span * trips.low) + least, far);
  }
  return static_cast<uint64_t>(std::max<Wide>(span, 1));
}

/// The iterations after which a subscript comes round again, or 1.
Wide periodOf(Op *subscript, const Loop &loop) {
  const auto [dividend, divisor, period] = remainderOf(subscript);
  if (period == 1)
    return 1;
  const Linear count = linearize(dividend);
  const bool isCounter = count.terms.size() == 1 && std::abs(count.coefficientOf(loop.index)) == 1;
  return isCounter ? period : 1;
}

size_t depthIn(Nest nest, const Op &op) {
  for (size_t level = nest.size(); level > 1; --level)
    if (op.id > nest[level - 1]->op->id && llvm::is_contained(nest[level - 1]->body, &op))
      return level;
  return 1;
}

/// `refine` may narrow the advances that the quick tests allow, and says whether any remain.
std::optional<uint64_t>
leastDistance(Nest nest, const Op &earlier, const Op &later,
              llvm::function_ref<bool(llvm::MutableArrayRef<Interval>)> refine) {
  llvm::SmallVector<Equation> equations;
  for (size_t place = 0; place < earlier.memory->dimensions.size(); ++place) {
    equations.push_back(equate(earlier, later, place, nest,
                               [&](const Op *atom) { return isOutside(atom, *nest.front()); }));
    const auto blocks = findBlocks(nest, earlier.subscripts()[place], later.subscripts()[place],
                                   earlier.memory->dimensions[place].size);
    if (equations.back().isUnsolvable() || (blocks && !blocks->areSamePart))
      return std::nullopt;
    if (blocks)
      for (const size_t level : {blocks->blockLevel, blocks->offsetLevel})
        equations.emplace_back(llvm::SmallVector<int64_t>(nest.size()), Interval{0, 0})
            .steps[level] = 1;
  }
  const size_t earlierDepth = depthIn(nest, earlier);
  const size_t laterDepth = depthIn(nest, later);
  std::optional<uint64_t> least;
  // `carrier` is the outermost loop that advances between the two accesses.
  for (size_t carrier = 0; carrier < nest.size(); ++carrier) {
    // Code after a loop joins its last iteration, and code before it the first.
    if ((carrier >= earlierDepth && earlier.id > nest[earlierDepth]->op->id) ||
        (carrier >= laterDepth && later.id < nest[laterDepth]->op->id))
      continue;
    llvm::SmallVector<Interval> advances;
    for (auto [level, loop] : llvm::enumerate(nest)) {
      const Wide most = level < carrier ? 0 : tripsOf(*loop).high - 1;
      advances.push_back({level == carrier ? 1 : -most, most});
    }
    Interval &carried = advances[carrier];
    for (auto [first, second] : llvm::zip(earlier.subscripts(), later.subscripts()))
      if (first == second)
        carried.low = std::max(carried.low, periodOf(first, *nest[carrier]));
    bool isPossible = carried.high >= carried.low;
    for (size_t round = 0; round < nest.size() && isPossible; ++round)
      isPossible =
          llvm::all_of(equations, [&](const Equation &e) { return propagate(e, advances); });
    if (isPossible && (carrier >= std::min(earlierDepth, laterDepth) || refine(advances)))
      least = std::min(least.value_or(UINT64_MAX), leastSpan(nest, advances));
  }
  return least;
}

/// False where the quick tests are exact already, or data alone decide the addresses.
bool mayGainFromSolver(llvm::ArrayRef<Loop *> nest, const Op &a, const Op &b) {
  if (llvm::any_of(nest, [](const Loop *loop) { return loop->info->repeatsCall; }))
    return false;
  const auto isKnown = [&](const Linear::Term &term) {
    return isOutside(term.atom, *nest.front()) || isIndexFunction(term.atom, nest);
  };
  const auto isPlain = [&](const Linear::Term &term) {
    return isOutside(term.atom, *nest.front()) || term.atom->is(Opcode::Index);
  };
  bool hasKnownDimension = false;
  bool isUniform = true;
  for (const auto [first, second, dimension] :
       llvm::zip(a.subscripts(), b.subscripts(), a.memory->dimensions)) {
    const Linear left = linearizeSubscript(first, dimension.size);
    const Linear right = linearizeSubscript(second, dimension.size);
    if (!llvm::all_of(left.terms, isKnown) || !llvm::all_of(right.terms, isKnown))
      continue;
    hasKnownDimension = true;
    isUniform &= left.terms == right.terms && llvm::all_of(left.terms, isPlain);
  }
  const auto hasOwnBounds = [&](const Loop *loop) {
    return loop->count() && !isOutside(loop->count(), *nest.front());
  };
  const auto isGuarded = [&](const Op &access) {
    bool readsIndex = false;
    forEachSource(access.predicate,
                  [&](const Op &source) { readsIndex |= source.is(Opcode::Index); });
    return readsIndex;
  };
  return hasKnownDimension &&
         (!isUniform || llvm::any_of(nest, hasOwnBounds) || isGuarded(a) || isGuarded(b));
}

} // namespace

bool areExclusive(const Op *p, const Op *q) {
  return p->lanes.empty() && q->lanes.empty() && excludes(p, q);
}

bool mayAlias(const Op &a, const Op &b) {
  return mayMeet(a, b, false, [](const Op *) { return true; }) &&
         !areExclusive(a.predicate, b.predicate);
}

bool mayShareBank(const Op &a, const Op &b) {
  return mayMeet(a, b, true, [](const Op *) { return false; });
}

size_t bankPressure(llvm::ArrayRef<Op *> accesses) {
  size_t most = 0;
  // Accesses of one unrolled body are alike, so a sample stands for a long list.
  for (const Op *access : accesses.take_front(16))
    most = std::max<size_t>(most, llvm::count_if(accesses, [&](const Op *other) {
                              return mayShareBank(*access, *other);
                            }));
  return most;
}

llvm::SmallVector<std::pair<Op *, Op *>> pairByBank(llvm::ArrayRef<Op *> accesses) {
  constexpr size_t mostAccesses = 64;
  llvm::SmallVector<std::pair<Op *, Op *>> pairs;
  for (Op *access : accesses.take_front(mostAccesses)) {
    const auto sharers = llvm::to_vector(llvm::make_filter_range(accesses, [&](const Op *other) {
      return accesses.size() == 2 || mayShareBank(*access, *other);
    }));
    if (sharers.size() != 2 || !sharers[0]->is(Opcode::Load) || !sharers[1]->is(Opcode::Store))
      return {};
    if (access == sharers[0])
      pairs.emplace_back(sharers[0], sharers[1]);
  }
  return 2 * pairs.size() == accesses.size() ? pairs : decltype(pairs)();
}

bool haveSameAddress(const Op &a, const Op &b) {
  if (a.memory != b.memory)
    return false;
  for (auto [left, right, dimension] :
       llvm::zip(a.subscripts(), b.subscripts(), a.memory->dimensions))
    if (left != right &&
        linearizeSubscript(left, dimension.size) != linearizeSubscript(right, dimension.size))
      return false;
  return true;
}

DependenceFact::Kind dependenceKind(const Op &earlier, const Op &later) {
  if (!earlier.is(Opcode::Store))
    return DependenceFact::Kind::WriteAfterRead;
  return later.is(Opcode::Store) ? DependenceFact::Kind::WriteAfterWrite
                                 : DependenceFact::Kind::ReadAfterWrite;
}

std::optional<uint64_t> carriedDistance(const Loop &loop, const Op &earlier, const Op &later) {
  // Between calls, even the arguments in a subscript differ.
  const auto isSteady = [&](const Op *atom) {
    return !loop.info->repeatsCall && isOutside(atom, loop);
  };
  if (!mayMeet(earlier, later, false, isSteady))
    return std::nullopt;
  uint64_t distance = 1;
  for (const DependenceFact &fact : loop.info->dependences) {
    if (fact.memory != earlier.memory || fact.kind != dependenceKind(earlier, later))
      continue;
    if (!fact.distance)
      return std::nullopt;
    distance = std::max(distance, *fact.distance);
  }
  return distance;
}

std::optional<uint64_t> nestDistance(Nest nest, const Op &earlier, const Op &later) {
  return leastDistance(nest, earlier, later, [](auto) { return true; });
}

NestDependences::NestDependences(llvm::ArrayRef<Loop *> loops) : nest(loops) {}

NestDependences::~NestDependences() = default;

std::optional<uint64_t> NestDependences::distance(const Op &earlier, const Op &later) {
  return leastDistance(nest, earlier, later, [&](llvm::MutableArrayRef<Interval> advances) {
    if (!mayGainFromSolver(nest, earlier, later))
      return true;
    if (!solver)
      solver = std::make_unique<DependenceSolver>(nest);
    return solver->narrow({&earlier, depthIn(nest, earlier)}, {&later, depthIn(nest, later)},
                          advances);
  });
}

} // namespace weir
