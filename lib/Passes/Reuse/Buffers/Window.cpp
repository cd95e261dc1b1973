#include "Window.h"

#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::reuse {
namespace {

/// The widest multiplexer of taps that one load may become.
constexpr size_t mostChoices = 256;
/// Delay lines of whole rows share the column counter. That is worth a few more registers.
constexpr uint64_t spareBitsForRows = 256;
constexpr uint64_t shortestRow = 8;
/// The beats that the line buffer can take in while inner loops work on one window.
constexpr double hiddenBeats = 8;
constexpr double toleratedWaits = 0.02;

void forEachChoice(llvm::ArrayRef<std::vector<int64_t>> offsets, std::vector<int64_t> &chosen,
                   llvm::function_ref<void()> visit) {
  if (chosen.size() == offsets.size()) {
    visit();
    return;
  }
  for (const int64_t offset : offsets[chosen.size()]) {
    chosen.push_back(offset);
    forEachChoice(offsets, chosen, visit);
    chosen.pop_back();
  }
}

/// Visits every combination of offsets that some access can have.
void forEachTap(const Stencil &stencil, llvm::function_ref<void(llvm::ArrayRef<int64_t>)> visit) {
  std::vector<int64_t> chosen;
  for (const auto &offsets : stencil.offsets)
    forEachChoice(offsets, chosen, [&] { visit(chosen); });
}

std::vector<int64_t> alongCollapsed(const CollapsedDimensions &collapsed,
                                    llvm::ArrayRef<int64_t> byDimension) {
  std::vector<int64_t> amounts(collapsed.sizes.size());
  for (const auto [amount, place] : llvm::zip(byDimension, collapsed.places))
    amounts[place.first] += amount * place.second;
  return amounts;
}

/// Finds the gaps. False unless each window lies whole beats beyond the one before.
bool findGaps(const Demand &demand, const Stencil &stencil, WindowLayout &layout) {
  const size_t rank = layout.collapsed.sizes.size();
  std::vector<std::vector<int64_t>> slopes(rank, std::vector<int64_t>(stencil.loops.size()));
  for (const auto [own, place] : llvm::zip(stencil.slopes, layout.collapsed.places))
    for (auto [sum, slope] : llvm::zip(slopes[place.first], own))
      sum += slope * place.second;
  if (llvm::any_of(slopes.back(), [&](int64_t slope) { return slope % layout.beat != 0; }))
    return false;

  const Site nest{{stencil.loops.begin(), stencil.loops.end()}};
  for (size_t level = 0; level < stencil.loops.size(); ++level) {
    std::vector<WindowLayout::Gap> &gaps = layout.gaps.emplace_back(rank);
    bool hasMoved = false;
    for (size_t dimension = 0; dimension < rank; ++dimension) {
      const Linear step = stepOf(slopes[dimension], stencil.loops, level);
      if (!hasMoved && step == Linear{})
        continue;
      WindowLayout::Gap gap{plus(step, {dimension + 1 == rank ? layout.beat : 1}, -1), hasMoved};
      const Range range =
          demand.sets->bounds(nest, gap.form, layout.collapsed.sizes[dimension], hasMoved ? 1 : 0);
      if (!range || range->low < 0)
        return false;
      gaps[dimension] =
          range->isPoint() ? WindowLayout::Gap{{static_cast<int64_t>(range->low)}} : gap;
      gaps[dimension].largest = static_cast<uint64_t>(range->high);
      hasMoved = true;
    }
    if (!hasMoved)
      return false;
  }
  return true;
}

std::optional<WindowLayout> emptyLayout(const Demand &demand, const Stencil &stencil,
                                        bool keepsRows) {
  const CollapsedDimensions collapsed(demand.frame, keepsRows);
  WindowLayout layout{
      collapsed, demand.beat,
      DelayLines(collapsed, demand.beat, demand.beat * demand.memory->element.width)};
  if (collapsed.sizes.back().factor % demand.beat != 0 || !findGaps(demand, stencil, layout))
    return std::nullopt;
  return layout;
}

void addTaps(const Stencil &stencil, WindowLayout &layout) {
  layout.lead.assign(layout.collapsed.sizes.size(), 0);
  forEachTap(stencil, [&](llvm::ArrayRef<int64_t> offsets) {
    for (auto [lead, amount] : llvm::zip(layout.lead, alongCollapsed(layout.collapsed, offsets)))
      lead = std::max(lead, amount);
  });
  layout.lead.back() += layout.beat - 1 - layout.lead.back() % layout.beat;
  forEachTap(stencil, [&](llvm::ArrayRef<int64_t> offsets) {
    layout.lines.addTap(layout.tapAt(offsets).first);
  });
  layout.lines.connect();
}

bool isWorthWholeRows(const Demand &demand, const WindowLayout &byRows, const WindowLayout &chain) {
  const auto leadOf = [](const WindowLayout &layout) {
    return layout.lines.largestBeats(layout.leadDistance());
  };
  const uint64_t spare = spareBitsForRows / demand.memory->element.width;
  // A short last dimension holds channels, not a row.
  return demand.frame.sizes.back().largest() >= shortestRow &&
         byRows.lines.storedBeats() <= chain.lines.storedBeats() + spare &&
         leadOf(byRows) <= leadOf(chain) + shortestRow;
}

/// For a stencil whose gaps are known to exist.
WindowLayout chooseLayout(const Demand &demand, const Stencil &stencil) {
  WindowLayout chain = *emptyLayout(demand, stencil, false);
  addTaps(stencil, chain);
  auto byRows = demand.beat == 1 ? emptyLayout(demand, stencil, true) : std::nullopt;
  if (byRows)
    addTaps(stencil, *byRows);
  return byRows && isWorthWholeRows(demand, *byRows, chain) ? std::move(*byRows) : std::move(chain);
}

/// Whether two functions of inputs, perhaps in different tasks, are written alike.
bool areAlike(const Op *a, const Op *b) {
  return a == b || (!a->isLeaf() && a->opcode == b->opcode && a->type == b->type &&
                    std::ranges::equal(a->operands, b->operands, areAlike));
}

bool haveSameHeads(const Stencil &a, const Stencil &b) {
  return a.slopes == b.slopes &&
         std::ranges::equal(a.loops, b.loops, [](const Loop *p, const Loop *q) {
           return areAlike(p->count(), q->count()) && areAlike(p->op->predicate, q->op->predicate);
         });
}

bool findOffsets(const Demand &demand, Stencil &stencil, Obstacle &obstacle) {
  for (const Access &access : demand.accesses) {
    auto &offsets = stencil.offsets.emplace_back();
    size_t room = mostChoices;
    for (const auto [dimension, subscript] : llvm::enumerate(access.subscripts)) {
      const Linear offset = plus(subscript, stencil.headOf(dimension), -1);
      auto values = offset.isConstant() ? std::vector{offset.constant}
                                        : demand.sets->values(access.site, offset, room);
      // Data may seem able to take a subscript out of its array.
      if (values && offset == subscript && !offset.isConstant())
        std::erase_if(*values, [&](int64_t value) {
          return value < 0 ||
                 std::cmp_greater_equal(value, demand.frame.sizes[dimension].largest());
        });
      if (!values || values->empty()) {
        if (!obstacle.location)
          obstacle = {access.op->location, "this read does not stay near the others"};
        return false;
      }
      room /= values->size();
      offsets.push_back(*values);
    }
  }
  return true;
}

/// Picks by the bits of `selector` among the values that `valueAt` builds.
Op *choose(Builder &build, Op *selector, llvm::ArrayRef<int64_t> choices,
           llvm::function_ref<Op *(int64_t)> valueAt, unsigned bit = 0) {
  if (choices.size() == 1)
    return valueAt(choices.front());
  std::array<std::vector<int64_t>, 2> halves;
  for (const int64_t choice : choices)
    halves[(choice >> bit) & 1].push_back(choice);
  if (halves[0].empty() || halves[1].empty())
    return choose(build, selector, choices, valueAt, bit + 1);
  Op *ifClear = choose(build, selector, halves[0], valueAt, bit + 1);
  Op *ifSet = choose(build, selector, halves[1], valueAt, bit + 1);
  return build.select(build.extract(selector, bit, 1), ifSet, ifClear);
}

class Window : public WindowPlan {
public:
  Window(const Demand &wanted, Stencil found)
      : demand(wanted), stencil(std::move(found)), layout(chooseLayout(demand, stencil)) {
    isWindow = true;
    measure();
    windowBits = findTaps(layout).size() * demand.memory->element.width;
    for (const auto [access, offsets] : llvm::zip(demand.accesses, stencil.offsets))
      for (const auto [subscript, choices] : llvm::zip(access.subscripts, offsets))
        for (const Linear::Term &term : subscript.terms)
          isReplayed |= choices.size() > 1 && !isIndexFunction(term.atom, stencil.loops);
    waitsForGaps = isReplayed && shareOfWaits() > toleratedWaits;
  }

  bool adopt(Plan &other) override {
    auto *window = other.isWindow ? static_cast<Window *>(&other) : nullptr;
    if (!window || window->demand.beat != demand.beat || !haveSameHeads(stencil, window->stencil))
      return false;
    readers.push_back(window);
    Stencil all = stencil;
    for (const Window *reader : llvm::drop_begin(readers))
      llvm::append_range(all.offsets, reader->stencil.offsets);
    layout = chooseLayout(demand, all);
    measure();
    return true;
  }

  void apply(Editor &editor, const Stream &stream) override {
    std::vector<const Outlet *> outlets;
    for (const Window *reader : readers)
      outlets.push_back(&reader->outlet);
    editor.atStart(*demand.region, [this, stream, outlets, &editor] {
      buildWindowHelper(editor, demand, stencil, layout, stream, outlets,
                        layout.lines.farthestWithin(nextReaderLag));
    });
    for (const auto [index, reader] : llvm::enumerate(readers))
      reader->readWindows(editor, layout,
                          stream.name + "_windows" + (index == 0 ? "" : std::to_string(index + 1)));
  }

private:
  double cyclesPerWindow() const {
    const auto inner = llvm::ArrayRef(demand.accesses.front().site.loops);
    double replay = 1;
    for (const Loop *loop : inner.drop_front(std::min(stencil.loops.size(), inner.size())))
      replay *= static_cast<double>(loop->constantTrips().value_or(1));
    return replay;
  }

  /// The windows that a reader gets through while the lines refill for its next frame, where it is
  /// slow enough that their helper can get so far ahead, and that saves much. Else 0.
  uint64_t windowsDuringRefill() const {
    constexpr double leastSaving = 0.1;
    constexpr size_t loopsWithFrames = 3;
    if (stencil.loops.size() < loopsWithFrames || stencil.mostTrips.front() < 2 ||
        !demand.frame.isConstant())
      return 0;
    double cycles = cyclesPerWindow();
    for (const uint64_t trips : llvm::drop_begin(stencil.mostTrips))
      cycles *= static_cast<double>(trips);
    const uint64_t allBeats = demand.frame.largest() / demand.beat;
    const auto beats =
        static_cast<double>(allBeats) / static_cast<double>(stencil.mostTrips.front());
    const auto refill = static_cast<double>(lead);
    const bool pays = beats < cycles && refill < beats && refill > leastSaving * cycles;
    return pays ? static_cast<uint64_t>(refill / cyclesPerWindow()) : 0;
  }

  /// Stall cycles between time-multiplexed windows, as a share of the cycles spent computing.
  double shareOfWaits() const {
    const double replay = cyclesPerWindow();
    double windows = 1;
    double waits = 0;
    for (const auto [gaps, trips] : llvm::zip(layout.gaps, stencil.mostTrips)) {
      Distance skipped;
      for (const WindowLayout::Gap &gap : gaps)
        skipped.push_back(static_cast<int64_t>(gap.largest));
      const auto beats = static_cast<double>(layout.lines.largestBeats(skipped));
      const double moves = windows * static_cast<double>(trips - 1);
      waits += moves * std::max(beats - std::min(replay, hiddenBeats), 0.0);
      windows += moves;
    }
    return waits / (windows * replay);
  }

  void measure() {
    span = llvm::SaturatingMultiply<uint64_t>(layout.lines.storedBeats() + 1, demand.beat);
    storedBits = llvm::SaturatingMultiply<uint64_t>(span, demand.memory->element.width);
    lead = layout.lines.largestBeats(layout.leadDistance());
  }

  std::map<WindowLayout::Tap, unsigned> findTaps(const WindowLayout &within) const {
    std::map<WindowLayout::Tap, unsigned> taps;
    forEachTap(stencil, [&](llvm::ArrayRef<int64_t> offsets) { taps[within.tapAt(offsets)] = 0; });
    unsigned place = 0;
    for (unsigned &position : llvm::make_second_range(taps))
      position = place++;
    return taps;
  }

  void readWindows(Editor &editor, const WindowLayout &shared, const std::string &name) {
    source = &shared;
    outlet.taps = findTaps(shared);
    const auto width = static_cast<unsigned>(outlet.taps.size()) * demand.memory->element.width;
    outlet.channel = &editor.addChannel(name, {width}, demand.memory->location);
    outlet.channel->depth += windowsDuringRefill();
    editor.atStart(stencil.loops.empty() ? *demand.region : stencil.loops.back()->body,
                   [this, &editor] {
                     editor.build.location = demand.accesses.front().op->location;
                     word = editor.build.read(*outlet.channel, editor.build.boolean(true));
                   });
    for (size_t index = 0; index < demand.accesses.size(); ++index)
      editor.replace(demand.accesses[index].op, [this, index, &editor] {
        std::vector<int64_t> chosen;
        return valueOf(editor, index, chosen);
      });
  }

  /// One dimension at a time, so that loads share the multiplexers of their rows and columns.
  Op *valueOf(Editor &editor, size_t index, std::vector<int64_t> &chosen) const {
    Builder &build = editor.build;
    const Access &access = demand.accesses[index];
    const size_t dimension = chosen.size();
    if (dimension == access.subscripts.size()) {
      const Type type = access.op->type;
      const unsigned place = outlet.taps.at(source->tapAt(chosen));
      return build.bitcast(build.extract(word, place * type.width, type.width), type.isFloat);
    }
    const std::vector<int64_t> &choices = stencil.offsets[index][dimension];
    const auto valueAt = [&](int64_t offset) {
      chosen.push_back(offset);
      Op *value = valueOf(editor, index, chosen);
      chosen.pop_back();
      return value;
    };
    if (choices.size() == 1)
      return valueAt(choices.front());
    const Linear offset = plus(access.subscripts[dimension], stencil.headOf(dimension), -1);
    Op *value = nullptr;
    if (const auto border = findBorderTest(editor, access.site, offset, choices)) {
      Op *ifTrue = valueAt(border->offset);
      value = build.select(border->holds, ifTrue,
                           valueAt(choices.front() + choices.back() - border->offset));
    } else {
      value = choose(build, editor.valueOf(offset, bitsFor(choices.back() - choices.front())),
                     choices, valueAt);
    }
    return Builder::named(value, nameOfRead(access, chosen));
  }

  /// A test that tells apart the two offsets of a subscript, and the one for which it holds.
  struct BorderTest {
    Op *holds = nullptr;
    int64_t offset = 0;
  };

  /// The test by which the source clamps the subscript is cheaper and plainer than its bits.
  std::optional<BorderTest> findBorderTest(Editor &editor, const Site &site, const Linear &offset,
                                           llvm::ArrayRef<int64_t> choices) const {
    for (const Linear::Term &term : choices.size() == 2 ? offset.terms : Linear().terms) {
      const Op &clamp = *term.atom;
      if (clamp.is(Opcode::Select)) {
        Op *test = clamp.operands[0];
        const auto pairs = demand.sets->values(site, plus(formOf(test), offset, 2), 2);
        if (pairs && pairs->size() == 2 && ((pairs->front() ^ pairs->back()) & 1) != 0)
          return BorderTest{editor.map(test), (*pairs)[pairs->back() & 1] >> 1};
      }
      if (clamp.opcode < Opcode::UMin || clamp.opcode > Opcode::SMax)
        continue;
      const bool isSigned = clamp.is(Opcode::SMin) || clamp.is(Opcode::SMax);
      const bool isLeast = clamp.is(Opcode::UMin) || clamp.is(Opcode::SMin);
      for (const size_t side : {0, 1}) {
        const Linear moving = plus(plus(offset, {0, {term}}, -1),
                                   linearize(clamp.operands[side], isSigned), term.coefficient);
        const Range range = isSigned ? clamp.signedRange() : clamp.unsignedRange();
        if (!moving.isConstant() || !llvm::is_contained(choices, moving.constant) || !range ||
            range != Linear{0, {{term.atom, term.isSigned, 1}}}.range())
          continue;
        Op *isClamped = editor.build.compare(isSigned ? Opcode::SLt : Opcode::ULt,
                                             editor.map(clamp.operands[isLeast ? 1 - side : side]),
                                             editor.map(clamp.operands[isLeast ? side : 1 - side]));
        return BorderTest{isClamped, choices.front() + choices.back() - moving.constant};
      }
    }
    return std::nullopt;
  }

  /// `in_up_left` for `in[up][left]`. The `chosen` offsets stand for the first subscripts.
  std::string_view nameOfRead(const Access &access, llvm::ArrayRef<int64_t> chosen) const {
    std::string name = demand.memory->name;
    for (const auto [dimension, subscript] : llvm::enumerate(access.subscripts)) {
      const bool isChosen = dimension < chosen.size();
      const Linear form =
          isChosen ? plus(stencil.headOf(dimension), {chosen[dimension]}) : subscript;
      if (form.terms.size() != 1)
        continue;
      const Op &atom = *form.terms.front().atom;
      const std::string_view word =
          atom.is(Opcode::Index) ? std::string_view(atom.loop->info->indexName) : atom.name;
      name += word.empty() ? "_clamped" : '_' + std::string(word);
      if (form.constant != 0)
        name += (form.constant < 0 ? 'm' : 'p') + std::to_string(std::abs(form.constant));
    }
    return intern(name);
  }

  const Demand &demand;
  const Stencil stencil;
  WindowLayout layout;
  /// This one, and those that it has adopted.
  std::vector<Window *> readers{this};
  /// The layout of the helper that serves it.
  const WindowLayout *source = nullptr;
  Outlet outlet;
  Op *word = nullptr;
};

/// The heads over `loops`, if they move by whole elements.
std::optional<Stencil> headsOver(const Demand &demand, llvm::ArrayRef<Loop *> loops) {
  Stencil stencil{loops};
  for (size_t dimension = 0; dimension < demand.frame.sizes.size(); ++dimension) {
    std::vector<Linear> subscripts;
    for (const Access &access : demand.accesses)
      subscripts.push_back(access.subscripts[dimension]);
    auto &slopes = stencil.slopes.emplace_back();
    for (const double slope : slopesOf(subscripts, loops)) {
      slopes.push_back(std::llround(slope));
      if (std::abs(slope - std::round(slope)) > 1e-6)
        return std::nullopt;
    }
  }
  return stencil;
}

} // namespace

Linear Stencil::headOf(size_t dimension) const {
  Linear head;
  for (const auto [loop, slope] : llvm::zip(loops, slopes[dimension]))
    head = plus(head, formOf(loop->index), slope);
  return head;
}

WindowLayout::Tap WindowLayout::tapAt(llvm::ArrayRef<int64_t> offsets) const {
  Distance distance;
  for (const auto [ahead, amount] : llvm::zip(lead, alongCollapsed(collapsed, offsets)))
    distance.push_back(ahead - amount);
  const unsigned part = beat - 1 - distance.back() % beat;
  distance.back() /= beat;
  return {distance, part};
}

Distance WindowLayout::leadDistance() const {
  Distance distance(lead.begin(), lead.end());
  distance.back() /= beat;
  return distance;
}

std::unique_ptr<WindowPlan> planWindow(const Demand &demand, Obstacle &obstacle) {
  const auto loops = rectangularLoops(sharedLoops(demand.accesses), obstacle);
  for (size_t levels = loops.size() + 1; levels-- > 0;) {
    auto stencil = headsOver(demand, loops.take_front(levels));
    if (!stencil || !emptyLayout(demand, *stencil, false) ||
        !findOffsets(demand, *stencil, obstacle))
      continue;
    stencil->mostTrips = largestTrips(*demand.sets, stencil->loops);
    return std::make_unique<Window>(demand, std::move(*stencil));
  }
  return nullptr;
}

} // namespace weir::reuse
