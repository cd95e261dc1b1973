#include "weir/Analysis/ArrayUse.h"

#include "Pitch.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>
#include <set>

namespace weir {
namespace {

constexpr uint64_t unlimited = uint64_t{1} << 60;
/// The most elements of a pixel in a flat array.
constexpr int64_t largestUnit = 4096;
constexpr uint64_t openSize = uint64_t{1} << 31;
/// How far a frame may reach past what a call reads of it, along its first dimension.
constexpr int64_t mostIdleRows = 256;
/// The most elements before a pointer that a frame may include.
constexpr int64_t farthestStart = 1 << 16;

/// Whether the memory lies behind a pointer that has no bound in either direction.
bool isOpen(const Memory &memory) {
  return !isStreamed(memory) && usableSize(memory, 0) == openSize;
}

bool isPointer(const Memory &memory) {
  return usableSize(memory, 0) == openSize ||
         (memory.port && memory.port->passing == Port::Passing::Pointer);
}

void addConjuncts(Op *condition, std::vector<Op *> &conjuncts) {
  if (condition->is(Opcode::And)) {
    addConjuncts(condition->operands[0], conjuncts);
    addConjuncts(condition->operands[1], conjuncts);
  } else if (!condition->isAllOnes() && !llvm::is_contained(conjuncts, condition)) {
    conjuncts.push_back(condition);
  }
}

void collect(const Region &region, const Memory &memory, const Access &around,
             std::vector<Access> &found) {
  for (Op *op : region) {
    if (!op->is(Opcode::Loop) && !op->is(Opcode::Dataflow) &&
        !(op->isAccess() && op->memory == &memory))
      continue;
    Access access = around;
    if (op->is(Opcode::Loop)) {
      access.site.loops.push_back(op->loop);
      collect(op->loop->body, memory, access, found);
      continue;
    }
    addConjuncts(op->predicate, access.site.conditions);
    for (const Task *task : op->tasks) {
      access.task = task;
      collect(task->body, memory, access, found);
    }
    if (!op->isAccess())
      continue;
    access.op = op;
    for (const auto [dimension, subscript] : llvm::enumerate(op->subscripts()))
      access.subscripts.push_back(linearizeSubscript(subscript, usableSize(memory, dimension)));
    // A scalar is an array of one element.
    if (access.subscripts.empty())
      access.subscripts.emplace_back();
    found.push_back(std::move(access));
  }
}

/// Assumes the assertions that every call reaches, and that depend only on its inputs.
void assumeAssertions(const Region &region, IndexSets &sets) {
  for (const Op *op : region) {
    if (!op->predicate || !op->predicate->isAllOnes())
      continue;
    for (const Task *task : op->tasks)
      assumeAssertions(task->body, sets);
    std::vector<Op *> facts;
    if (op->is(Opcode::Assert))
      addConjuncts(op->operands.front(), facts);
    for (Op *fact : facts)
      if (isIndexFunction(fact, {}))
        sets.assume(fact);
  }
}

ArrayUser userOf(const Region &region, const Task *task, const Memory &memory) {
  ArrayUser user{&region, task ? task->info : nullptr};
  collect(region, memory, {.task = task}, user.accesses);
  return user;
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

Extent addScaled(const Extent &a, const Extent &b, int64_t scale) {
  return {{{1, {}, {a}}, {scale, {}, {b}}}};
}

Extent multiply(const Extent &a, const Extent &b) {
  Extent product{.divisor = a.divisor * b.divisor};
  for (const Extent::Term &left : a.terms)
    for (Extent::Term term : b.terms) {
      term.coefficient *= left.coefficient;
      term.factors.insert(term.factors.begin(), left.factors.begin(), left.factors.end());
      llvm::append_range(term.parts, left.parts);
      product.terms.push_back(std::move(term));
    }
  return product;
}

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

/// Whether a narrow input is read with the other signedness than its port's, and that may matter.
bool changesSign(const Polynomial::Factor &factor) {
  const Op &atom = *factor.atom;
  return atom.is(Opcode::Input) && atom.width() < 32 &&
         factor.isSigned != atom.port->element.isSigned && atom.signedRange()->low < 0;
}

/// A row or a column may be negative where the `other` makes up for it, as in `y * width + x - 1`.
void assumePartInBounds(IndexSets &sets, const Site &site, const Linear &part,
                        const std::optional<Linear> &other, uint64_t size) {
  sets.assumeInBounds(site, plus(part, {static_cast<int64_t>(size)}), 2 * size);
  if (other)
    sets.assumeInBounds(site, part, size, *other);
}

/// Whether a negative row or pitch may lead to an element of the array, as in a bottom-up image.
/// Behind a pointer a negative pitch is left to `rowsStayInside`.
bool mayRunBackwards(IndexSets &sets, llvm::ArrayRef<Access *> accesses, const Extent &pitch) {
  for (const Access *access : accesses)
    if (const Range rows = sets.bounds(access->site, access->subscripts.front());
        rows && rows->low < 0)
      return true;
  if (isOpen(*accesses.front()->op->memory))
    return false;
  for (const Access *access : accesses)
    for (const Linear &row : llvm::drop_end(access->subscripts))
      sets.assumeNotAllNegative(access->site, pitch,
                                {plus({}, row, -1), plus(access->subscripts.back(), row, -1)});
  return llvm::any_of(accesses, [&](const Access *access) {
    return llvm::any_of(llvm::drop_end(access->subscripts), [&](const Linear &row) {
      return sets.mayAllBeNegative(access->site, pitch, plus({}, row, -1));
    });
  });
}

/// Whether rows of `length` that lie `pitch` apart should be fetched one by one.
bool suitsPitch(const Size &length, const Size &pitch) {
  // Rows that run into the next would take the last one past the end.
  if (length.largest() > pitch.largest())
    return false;
  // Reading a few columns too many is better than a burst for each row.
  return !length.extent || !pitch.extent || inputsOf(*length.extent) != inputsOf(*pitch.extent);
}

} // namespace

bool ArrayUser::writes() const { return llvm::any_of(accesses, std::mem_fn(&Access::isStore)); }

bool Frame::isConstant() const { return llvm::all_of(sizes, std::mem_fn(&Size::isConstant)); }

uint64_t Frame::largest() const {
  uint64_t elements = 1;
  for (const Size &size : sizes)
    elements = llvm::SaturatingMultiply(elements, size.largest());
  return elements;
}

CollapsedDimensions::CollapsedDimensions(const Frame &frame, bool keepsRows)
    : places(frame.sizes.size()) {
  bool isClosed = true;
  for (size_t dimension = frame.sizes.size(); dimension-- > 0;) {
    if (isClosed)
      sizes.emplace_back();
    const uint64_t stride = sizes.back().factor;
    places[dimension] = {sizes.size() - 1, stride};
    sizes.back() = frame.sizes[dimension];
    sizes.back().factor *= stride;
    isClosed = !sizes.back().isConstant() || (keepsRows && dimension + 1 == places.size());
  }
  std::ranges::reverse(sizes);
  for (auto &place : places)
    place.first = sizes.size() - 1 - place.first;
}

std::vector<Linear> CollapsedDimensions::addressOf(llvm::ArrayRef<Linear> subscripts) const {
  std::vector<Linear> address(sizes.size());
  for (const auto [subscript, place] : llvm::zip(subscripts, places))
    address[place.first] = plus(address[place.first], subscript, place.second);
  return address;
}

uint64_t CollapsedDimensions::largestPitch(size_t dimension) const {
  return Frame{{sizes.begin() + static_cast<ptrdiff_t>(dimension) + 1, sizes.end()}}.largest();
}

ArrayUse::ArrayUse(const Kernel &kernel, Memory &array) : memory(array) {
  findUsers(kernel);
  size_t depth = 0;
  for (const Access *access : allAccesses())
    depth = std::max(depth, access->site.loops.size());
  sets = std::make_unique<IndexSets>(depth);
  assumeAssertions(kernel.body->top, *sets);
  for (const Access *access : allAccesses())
    for (const auto [dimension, subscript] : llvm::enumerate(access->subscripts))
      if (dimension == 0 && isOpen(memory))
        assumePartInBounds(*sets, access->site, subscript, {}, openSize);
      else
        sets->assumeInBounds(access->site, subscript, usableSize(memory, dimension));

  const bool isGiven = memory.port && !memory.port->extents.empty();
  if (!isGiven && memory.dimensions.size() == 1) {
    const bool isReadAtRandom =
        memory.port && !isStreamed(memory) && llvm::none_of(users, std::mem_fn(&ArrayUser::writes));
    const std::vector<ArrayUser> flat = users;
    for (const Columns allowed : {Columns::OwnPitch, Columns::InRow}) {
      if ((isReadAtRandom || allowed == Columns::InRow) && foldIntoRows(allowed))
        return;
      users = flat;
    }
    // Reads that reach into the row before have no columns, but whole rows still move.
    const bool hasRows = isStreamed(memory) && foldIntoRows(Columns::AlsoBefore);
    users = flat;
    if (hasRows) {
      frame = {{boundedSize(sourceExtents().front(), usableSize(memory, 0))}};
      return;
    }
  }
  if (const auto lowest = isOpen(memory) ? lowestSubscript() : std::nullopt;
      lowest && *lowest < 0 && *lowest >= -farthestStart) {
    start = static_cast<int64_t>(*lowest);
    for (Access *access : allAccesses())
      access->subscripts.front().constant -= start;
  }
  for (size_t dimension = 0; dimension < std::max<size_t>(memory.dimensions.size(), 1);
       ++dimension) {
    const uint64_t declared = usableSize(memory, dimension);
    Size size = isGiven ? boundedSize(memory.port->extents[dimension], declared)
                        : inferSize(dimension, declared);
    // `depth=` is only an upper bound.
    const bool isUnknown =
        size.factor == openSize || (dimension == 0 && !isGiven && isPointer(memory) &&
                                    size.isConstant() && size.factor == declared);
    frame.sizes.push_back(isUnknown ? reachOf(dimension, declared) : size);
  }
}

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

void ArrayUse::findUsers(const Kernel &kernel) {
  users = {userOf(kernel.body->top, nullptr, memory)};
  const size_t total = users.front().accesses.size();
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    const bool repeats = !loops.empty() || (op.predicate && !op.predicate->isAllOnes());
    // A port moves once in a call, however often a region runs.
    if (!op.is(Opcode::Dataflow) || total == 0 || (repeats && memory.port))
      return;
    std::vector<ArrayUser> tasks;
    size_t inside = 0;
    for (const Task *task : op.tasks)
      if (ArrayUser user = userOf(task->body, task, memory); !user.accesses.empty()) {
        inside += user.accesses.size();
        tasks.push_back(std::move(user));
      }
    if (inside == total) {
      users = std::move(tasks);
      isRepeated = repeats;
    }
  });
}

std::vector<Access *> ArrayUse::allAccesses() {
  std::vector<Access *> all;
  for (ArrayUser &user : users)
    for (Access &access : user.accesses)
      all.push_back(&access);
  return all;
}

/// A length that holds a quotient has an extent only if the two round alike.
std::optional<Extent> ArrayUse::extentOfLength(const Polynomial &length) {
  const bool isCast = llvm::any_of(llvm::make_first_range(length.terms), [](const auto &product) {
    return llvm::any_of(product, changesSign);
  });
  if (auto extent = isCast ? std::nullopt : toExtent(length))
    return extent;
  const auto form = toLinear(length);
  auto extent = form ? toExtent(trendOf(*form)) : std::nullopt;
  const Range excess = extent ? sets->bounds({}, *form, {1, extent, unlimited}, -1) : Range();
  return excess && excess->isPoint() && excess->low == 0 ? extent : std::nullopt;
}

/// Gives each access a row and a column, and so on outwards. Returns the length of each dimension
/// but the first, or nothing if that leaves the subscripts unusable.
std::vector<Extent> ArrayUse::takeColumns(Columns allowed) {
  const std::vector<Access *> accesses = allAccesses();
  std::vector<Polynomial> rows;
  for (Access *access : accesses)
    rows.push_back(expand(std::exchange(access->subscripts, {}).front()));
  std::vector<Extent> lengths;
  const auto take = [&](const Pitch &pitch) {
    const auto length = extentOfLength(pitch.length());
    std::vector<Polynomial> outer = rows;
    std::vector<Linear> columns;
    for (auto [access, row] : llvm::zip(accesses, outer)) {
      const auto column = length ? pitch.divide(row) : std::nullopt;
      if (!column)
        return false;
      assumePartInBounds(*sets, access->site, *column,
                         isOpen(memory) ? std::nullopt : toLinear(row), usableSize(memory, 0));
      columns.push_back(*column);
    }
    const std::optional<Linear> wholeRow = toLinear(pitch.length());
    for (auto [access, row, column] : llvm::zip(accesses, outer, columns)) {
      const Extent limit =
          allowed == Columns::OwnPitch && lengths.empty() ? Extent{{{openSize}}} : *length;
      // `y * width + width - 1 - x` comes as column `-1 - x` of the next row.
      if (allowed != Columns::OwnPitch && wholeRow &&
          staysInRow(*access, plus(column, *wholeRow), limit, allowed)) {
        column = plus(column, *wholeRow);
        row.add({{{{}, 1}}}, -1);
      } else if (!staysInRow(*access, column, limit, allowed)) {
        return false;
      }
    }
    for (auto [access, column] : llvm::zip(accesses, columns))
      access->subscripts.insert(access->subscripts.begin(), column);
    rows = std::move(outer);
    lengths.insert(lengths.begin(), *length);
    return true;
  };
  while (auto pitch = findPitch(rows)) {
    // A common factor belongs to the row's length or to a stride: the shortest row that fits wins.
    const int64_t common = std::exchange(pitch->unit, 1);
    while (common % pitch->unit != 0 || !pitch->isWhole() || !take(*pitch))
      if (++pitch->unit > std::min(common, largestUnit))
        return {};
  }
  for (auto [access, row] : llvm::zip(accesses, rows)) {
    const auto first = toLinear(row);
    if (!first)
      return {};
    access->subscripts.insert(access->subscripts.begin(), *first);
  }
  return lengths;
}

bool ArrayUse::foldIntoRows(Columns allowed) {
  const bool hasOwnPitch = allowed == Columns::OwnPitch;
  const uint64_t declared = usableSize(memory, 0);
  const std::vector<Extent> lengths = takeColumns(allowed);
  if (lengths.empty())
    return false;
  // With a pitch of zero, any number of rows fit.
  const Range pitches = sets->bounds({}, {}, {1, lengths.back(), unlimited}, 1);
  const bool mayRepeatRows = hasOwnPitch && (!pitches || pitches->low <= 0);
  if (!mayRepeatRows)
    for (const Access *access : allAccesses())
      assumePartInBounds(*sets, access->site, access->subscripts.front(),
                         isOpen(memory) ? std::nullopt
                         : hasOwnPitch  ? std::optional(access->subscripts.back())
                                        : Linear{},
                         declared + (allowed == Columns::AlsoBefore ? 1 : 0));
  if (hasOwnPitch && mayRunBackwards(*sets, allAccesses(), lengths.back()))
    return false;
  const auto sizeInUse = [&](size_t dimension) {
    const Size size = inferSize(dimension, dimension == 0 && mayRepeatRows ? openSize : declared);
    return size.isConstant() ? reachOf(dimension, declared) : size;
  };
  Frame folded{{sizeInUse(0)}, true};
  for (const Extent &length : lengths)
    folded.sizes.push_back(boundedSize(length, declared));
  if (hasOwnPitch)
    folded.pitch = std::exchange(folded.sizes.back(), sizeInUse(lengths.size()));
  // The beats of a flat stream are one product, which cannot round its factors.
  const auto isUsable = [&](const Size &size) {
    return size.extent ? !isStreamed(memory) || sets->isWhole(*size.extent)
                       : size.factor < declared;
  };
  if (!llvm::all_of(folded.sizes, isUsable) ||
      (folded.pitch && !suitsPitch(folded.sizes.back(), *folded.pitch)))
    return false;
  // A stream cannot move more than its array holds.
  if (isStreamed(memory) && allowed == Columns::InRow && folded.sizes.front().isConstant() &&
      folded.largest() > declared)
    return false;
  frame = std::move(folded);
  return true;
}

bool ArrayUse::staysInRow(const Access &access, const Linear &column, const Extent &length,
                          Columns allowed) {
  const Range start = sets->bounds(access.site, column);
  const Range end = sets->bounds(access.site, column, {1, length, unlimited}, -1);
  return start && end ? (start->low >= 0 || allowed == Columns::AlsoBefore) && end->high < 0
                      : !sets->mayRun(access.site);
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

std::vector<Extent> ArrayUse::sourceExtents() const {
  if (frame.isFolded) {
    Extent product = extentOf({});
    for (const Size &size : frame.sizes)
      product = multiply(product, extentOf(size));
    return {product};
  }
  std::vector<Extent> extents;
  if (!memory.dimensions.empty() && (!frame.isConstant() || frame.largest() != memory.elements()))
    llvm::transform(frame.sizes, std::back_inserter(extents), extentOf);
  return extents;
}

std::vector<Sweep> ArrayUse::sweepsOver(size_t first, size_t count) {
  std::vector<Sweep> sweeps;
  for (const Access *access : allAccesses())
    sweeps.push_back({access->site.loops,
                      {access->site.conditions},
                      access->op,
                      llvm::ArrayRef(access->subscripts).slice(first, count)});
  return sweeps;
}

std::optional<Wide> ArrayUse::lowestSubscript() {
  Wide lowest = 0;
  for (const Access *access : allAccesses()) {
    const Linear &subscript = access->subscripts.front();
    if (const Range range = subscript.range(); range && range->low >= lowest)
      continue;
    if (const Range range = sets->bounds(access->site, subscript))
      lowest = std::min(lowest, range->low);
    else if (sets->mayRun(access->site))
      return std::nullopt;
  }
  return lowest;
}

bool ArrayUse::reachesEnd() { return sets->reach(sweepsOver(0, frame.sizes.size()), frame.sizes); }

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

bool isStreamed(const Memory &memory) {
  return memory.port &&
         (memory.port->protocol == Protocol::Axis || memory.port->protocol == Protocol::Fifo);
}

uint64_t usableSize(const Memory &memory, size_t dimension) {
  if (memory.dimensions.empty())
    return 1;
  // On a bus, `depth=` only sizes a simulation.
  const bool isOpen = dimension == 0 && memory.port &&
                      memory.port->protocol == Protocol::AxiMaster &&
                      memory.port->passing == Port::Passing::Pointer;
  const uint64_t size = memory.dimensions[dimension].size;
  return isOpen || size == 0 ? openSize : size;
}

bool isRectangular(const Loop &loop) {
  return loop.isCounted() && isIndexFunction(loop.count(), {}) &&
         isIndexFunction(loop.op->predicate, {});
}

llvm::ArrayRef<Loop *> sharedLoops(llvm::ArrayRef<Access> accesses) {
  if (accesses.empty())
    return {};
  llvm::ArrayRef<Loop *> shared = accesses.front().site.loops;
  for (const Access &access : accesses)
    shared =
        shared.take_front(std::ranges::mismatch(shared, access.site.loops).in1 - shared.begin());
  return shared;
}

Site withoutDataConditions(Site site) {
  std::erase_if(site.conditions,
                [&](const Op *condition) { return !isIndexFunction(condition, site.loops); });
  return site;
}

Linear plus(const Linear &a, const Linear &b, int64_t scale) {
  auto sum = addScaled(a, b, scale);
  if (!sum)
    fail(error("subscript-overflow", (b.isConstant() ? Location{} : b.terms.front().atom->location),
               "the address of this element does not fit in 64 bits"));
  return std::move(*sum);
}

Linear formOf(Op *op) {
  if (const auto value = op->asConstant())
    return {static_cast<int64_t>(*value)};
  return {0, {{op, false, 1}}};
}

} // namespace weir
