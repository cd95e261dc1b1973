#include "Sizes.h"

#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir {

using namespace arrays;

namespace {

/// The most elements before a pointer that a frame may include.
constexpr int64_t farthestStart = 1 << 16;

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
