#include "weir/Analysis/ArrayUse.h"

#include "Pitch.h"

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

/// Those that every call reaches, and that speak of its inputs alone.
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
  return llvm::all_of(extent.terms, [](const Extent::Term &term) { return term.factors.empty(); });
}

std::set<const Port *> inputsOf(const Extent &extent) {
  std::set<const Port *> inputs;
  for (const Extent::Term &term : extent.terms)
    inputs.insert(term.factors.begin(), term.factors.end());
  return inputs;
}

Extent extentOf(const Size &size) {
  return size.extent.value_or(Extent{{{static_cast<int64_t>(size.factor)}}});
}

Extent multiply(const Extent &a, const Extent &b) {
  Extent product{.divisor = a.divisor * b.divisor};
  for (const Extent::Term &left : a.terms)
    for (Extent::Term term : b.terms) {
      term.coefficient *= left.coefficient;
      term.factors.insert(term.factors.begin(), left.factors.begin(), left.factors.end());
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
      travel.add(trendOf(formOf(loop->count())), std::abs(trend.coefficientOf(loop->index)));
  travel.terms.erase(Polynomial::Product{});
  return travel.terms.empty() ? std::nullopt : toExtent(travel);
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
bool mayRunBackwards(IndexSets &sets, llvm::ArrayRef<Access *> accesses, const Extent &pitch) {
  for (const Access *access : accesses)
    if (const Range rows = sets.bounds(access->site, access->subscripts.front());
        rows && rows->low < 0)
      return true;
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
  for (size_t dimension = 0; dimension < std::max<size_t>(memory.dimensions.size(), 1);
       ++dimension) {
    const uint64_t declared = usableSize(memory, dimension);
    Size size = isGiven ? boundedSize(memory.port->extents[dimension], declared)
                        : inferSize(dimension, declared);
    frame.sizes.push_back(size.factor == openSize ? reachOf(dimension, declared) : size);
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
      assumePartInBounds(*sets, access->site, *column, toLinear(row), usableSize(memory, 0));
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
                         hasOwnPitch ? access->subscripts.back() : Linear{},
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

/// The least size that follows the loop bounds and holds every access.
Size ArrayUse::inferSize(size_t dimension, uint64_t declared) {
  const std::vector<Access *> accesses = allAccesses();
  std::optional<Extent> extent;
  for (const Access *access : accesses)
    if (!extent && (access->isStore() || !users.front().writes()))
      extent = travelOf(*access, dimension);
  if (!extent)
    return {declared};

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

bool ArrayUse::mayOverrun() {
  const uint64_t declared = usableSize(memory, 0);
  // The pragma promises that a pointer leads to all of the frame.
  if (declared == openSize ? memory.reuse == Memory::Reuse::Required
                           : !frame.isFolded || (!frame.pitch && frame.largest() <= declared))
    return false;
  // A size that follows the loop bounds may include the rows that a stride leaves out.
  int64_t stride = 1;
  std::vector<std::pair<Site, Linear>> rows;
  for (const Access *access : allAccesses()) {
    if (!llvm::all_of(access->site.loops, std::mem_fn(&Loop::isCounted)))
      return true;
    rows.emplace_back(access->site, access->subscripts.front());
    for (const Loop *loop : access->site.loops)
      stride = std::max(stride, std::abs(access->subscripts.front().coefficientOf(loop->index)));
  }
  return !sets->reach(rows, frame.sizes.front(), frame.sizes.front().isConstant() ? 1 : stride);
}

std::vector<std::vector<Op *>> ArrayUse::pointerGuards() {
  if (usableSize(memory, 0) != openSize)
    return {{}};
  std::vector<std::vector<Op *>> guards;
  for (const Access *access : allAccesses()) {
    std::vector<Op *> &conditions = guards.emplace_back(access->site.conditions);
    for (const Loop *loop : access->site.loops)
      addConjuncts(loop->op->predicate, conditions);
    std::erase_if(conditions, [](const Op *condition) { return !isIndexFunction(condition, {}); });
  }
  return guards;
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
