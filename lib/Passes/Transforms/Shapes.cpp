#include "Shapes.h"

#include "Passes/Memories/LaneMaps.h"
#include "weir/Analysis/IndexSets.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Transforms.h"

namespace weir {
namespace transforms {
namespace {

/// Each access may cost a call of isl.
constexpr size_t mostAccesses = 256;
constexpr uint64_t longestSpreadRow = 4096;

/// `whole` is `pitch * row + column`, with the terms that `pitch` divides in `row`.
struct Place {
  Linear row;
  Linear column;

  Place(const Linear &whole, int64_t pitch) {
    for (const Linear::Term &term : whole.terms)
      if (term.coefficient % pitch == 0)
        row.terms.push_back({term.atom, term.isSigned, term.coefficient / pitch});
      else
        column.terms.push_back(term);
    column.constant = whole.constant;
  }

  /// Moves whole rows out of the constant. False unless a column in `range` then stays in its row.
  bool settle(const Range &range, int64_t pitch) {
    if (!range || range->signedBits() > 32)
      return false;
    const auto rows = static_cast<int64_t>(floorDivide(range->low, pitch));
    if (floorDivide(range->high, pitch) != rows)
      return false;
    row.constant = rows;
    column.constant -= rows * pitch;
    return true;
  }
};

class ShapeFinder {
public:
  ShapeFinder(const Kernel &kernel, const Memory &memory, uint64_t elements)
      : heedsGuards(!memory.port || memory.port->protocol != Protocol::Memory) {
    shape.sizes = {elements};
    walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
      if (!op.isAccess() || op.memory != &memory)
        return;
      sites.emplace_back(&op, Site{{loops.begin(), loops.end()}, {op.predicate}});
      shape.subscripts[&op] = {linearizeSubscript(op.subscripts().front(), elements)};
      depth = std::max(depth, loops.size());
    });
  }

  Shape run() {
    for (bool hasSplit = sites.size() <= mostAccesses; hasSplit;) {
      std::set<int64_t> pitches;
      const auto size = static_cast<int64_t>(shape.sizes.front());
      for (const std::vector<Linear> &forms : llvm::make_second_range(shape.subscripts))
        for (const Linear::Term &term : forms.front().terms)
          if (const int64_t step = term.coefficient; step > 1 && step < size && size % step == 0)
            pitches.insert(step);
      hasSplit = llvm::any_of(pitches, [&](int64_t pitch) { return split(pitch); });
    }
    return std::move(shape);
  }

private:
  /// Cuts the first dimension into rows, unless some column may leave its row.
  bool split(int64_t pitch) {
    std::vector<Place> places;
    for (const auto &[access, site] : sites) {
      Place &place = places.emplace_back(shape.subscripts[access].front(), pitch);
      if (place.settle(place.column.range(), pitch))
        continue;
      if (!heedsGuards || access->predicate->isAllOnes())
        return false;
      if (!sets)
        sets.emplace(depth);
      if (!place.settle(sets->bounds(site, place.column), pitch))
        return false;
    }
    if (llvm::all_of(places, [](const Place &place) { return place.column.isConstant(); }))
      return false;
    for (const auto [access, place] : llvm::zip(llvm::make_first_range(sites), places)) {
      std::vector<Linear> &forms = shape.subscripts[access];
      forms.front() = place.column;
      forms.insert(forms.begin(), place.row);
    }
    shape.sizes.insert(shape.sizes.begin() + 1, pitch);
    shape.sizes.front() /= pitch;
    return true;
  }

  /// `spreadOverRows` needs columns that stay in their rows whatever their guards.
  bool heedsGuards;
  Shape shape;
  std::vector<std::pair<const Op *, Site>> sites;
  size_t depth = 0;
  std::optional<IndexSets> sets;
};

class Reshaper : public Rewriter {
public:
  using Rewriter::Rewriter;

  decltype(Shape::subscripts) subscripts;

private:
  Op *rewrite(Op &old) override {
    const auto found = subscripts.find(&old);
    if (found == subscripts.end())
      return copy(old);
    Op access = prototypeOf(old);
    access.operands.pop_back();
    for (const Linear &form : found->second)
      access.operands.push_back(materialize(build, form, 32, [&](Op *atom) { return map(atom); }));
    return build.create(std::move(access));
  }
};

/// Whether the term's index is a lane, or will be copied by the unroller.
bool isWidened(const Linear::Term &term) {
  const Op &atom = *term.atom;
  return atom.isStatic || (atom.is(Opcode::Index) && atom.loop->info->unrollFactor.value_or(1) > 1);
}

class Spreader : public Rewriter {
public:
  Spreader(Kernel &target, const Pitches &found) : Rewriter(target), pitches(found) {}

private:
  /// An access whose column is `lanes * strip` plus the index of `lane`, if that is set.
  struct Spread {
    int64_t pitch = 0;
    Linear row;
    Linear strip;
    const Lane *lane = nullptr;
    int64_t lanes = 1;
  };

  std::optional<Spread> plan(const Op &access) const {
    const auto found = access.isAccess() ? pitches.find(access.memory) : pitches.end();
    if (found == pitches.end() || access.lanes.empty())
      return std::nullopt;
    const uint64_t elements = access.memory->elements();
    const Linear whole = linearizeSubscript(access.subscripts().front(), elements);
    Spread spread{static_cast<int64_t>(found->second.front())};
    for (const Linear::Term &term : llvm::make_filter_range(whole.terms, isWidened))
      for (const uint64_t pitch : found->second)
        if (term.coefficient % static_cast<int64_t>(pitch) == 0)
          spread.pitch = std::max(spread.pitch, static_cast<int64_t>(pitch));
    Place place(whole, spread.pitch);
    for (const Linear::Term &term : place.column.terms)
      if (isWidened(term)) {
        if (spread.lane || !term.atom->is(Opcode::LaneIndex) || term.coefficient != 1)
          return std::nullopt;
        spread.lane = term.atom->lane;
        spread.lanes = spread.lane->count;
      }
    for (const Linear::Term &term : place.column.terms)
      if (!isWidened(term)) {
        if (term.coefficient < 0 || term.coefficient % spread.lanes != 0 ||
            !term.atom->lanes.empty())
          return std::nullopt;
        spread.strip.terms.push_back({term.atom, term.isSigned, term.coefficient / spread.lanes});
      }
    const Range strips = spread.strip.range();
    // A cyclic split serves lanes that divide one row, and a block split a lane for each row.
    const bool isServed = llvm::none_of(place.row.terms, isWidened)
                              ? spread.pitch % spread.lanes == 0
                              : !spread.lane && llvm::all_of(place.row.terms, [](const auto &term) {
                                  return term.atom->isStatic;
                                });
    if (isServed || whole.constant % spread.pitch != 0 || !strips || strips->low < 0 ||
        strips->high == 0 || strips->high * spread.lanes >= spread.pitch ||
        std::cmp_greater(spread.pitch, longestSpreadRow) ||
        llvm::any_of(
            place.row.terms, [&](const auto &term) { return term.atom->variesAlong(spread.lane); }))
      return std::nullopt;
    spread.row = place.row;
    spread.row.constant = whole.constant / spread.pitch;
    return spread;
  }

  Op *compute(const Linear &form) {
    return materialize(build, form, 32, [&](Op *atom) { return map(atom); });
  }

  Op *rewrite(Op &old) override {
    const std::optional<Spread> spread = plan(old);
    if (!spread)
      return copy(old);
    Op access = prototypeOf(old);
    const Lanes used = uniteLanes(old.lanes, access.predicate->lanes);
    const Lane *columns = kernel.laneOf(static_cast<unsigned>(spread->pitch), used);
    Op *column = build.laneIndex(columns);
    Op *strip = compute(spread->strip);
    LaneChoice owner;
    if (spread->lane)
      owner.emplace_back(spread->lane, build.withConstant(Opcode::URem, column, spread->lanes));
    access.predicate = build.bitAnd(
        pickAll(build, access.predicate, owner),
        build.compare(Opcode::Eq, strip, build.withConstant(Opcode::UDiv, column, spread->lanes)));
    access.operands.back() =
        build.add(build.withConstant(Opcode::Mul, compute(spread->row), spread->pitch), column);
    if (old.is(Opcode::Store)) {
      access.operands.front() = pickAll(build, access.storedValue(), owner);
      return build.create(std::move(access));
    }
    const Lane *strips =
        kernel.laneOf(static_cast<unsigned>(llvm::divideCeil(spread->pitch, spread->lanes)),
                      uniteLanes(used, {columns}));
    Op *wanted = build.withConstant(Opcode::Mul, build.laneIndex(strips), spread->lanes);
    if (spread->lane)
      wanted = build.add(wanted, build.laneIndex(spread->lane));
    wanted = build.binary(Opcode::UMin, wanted, build.constant(32, spread->pitch - 1));
    return build.pick(strips, build.pick(columns, build.create(std::move(access)), wanted), strip);
  }

  const Pitches &pitches;
};

} // namespace

Shape findShape(const Kernel &kernel, const Memory &memory, uint64_t elements) {
  return ShapeFinder(kernel, memory, elements).run();
}

std::vector<uint64_t> pitchesOf(const Kernel &kernel, const Memory &memory) {
  std::vector<uint64_t> pitches;
  if (!memory.port || memory.port->protocol != Protocol::Memory || memory.dimensions.size() != 1 ||
      !memory.requestedSplits.empty() || !memory.allowsAutomaticBanking || memory.isVolatile())
    return pitches;
  const Shape shape = findShape(kernel, memory, memory.elements());
  for (const uint64_t size : llvm::reverse(llvm::drop_begin(shape.sizes)))
    pitches.push_back(size * (pitches.empty() ? 1 : pitches.back()));
  return pitches;
}

void spreadOverRows(Kernel &kernel, const Pitches &pitches) {
  if (!pitches.empty())
    Spreader(kernel, pitches).run();
}

} // namespace transforms

void reshapeArrays(Kernel &kernel) {
  transforms::Reshaper reshaper(kernel);
  for (Memory *memory : usedMemories(kernel.body->top)) {
    if (memory->port || memory->dimensions.size() != 1 || !memory->pragmas.empty() ||
        !memory->requestedSplits.empty())
      continue;
    const transforms::Shape shape = transforms::findShape(kernel, *memory, memory->elements());
    if (shape.sizes.size() == 1)
      continue;
    memory->dimensions.clear();
    for (const uint64_t size : shape.sizes)
      memory->dimensions.push_back({size});
    reshaper.subscripts.insert_range(shape.subscripts);
  }
  if (!reshaper.subscripts.empty())
    reshaper.run();
}

} // namespace weir
