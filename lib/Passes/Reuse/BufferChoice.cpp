#include "BufferChoice.h"

#include "weir/Analysis/Polynomial.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numeric>

namespace weir::reuse {
namespace {

/// The widest word that Vitis accepts on a stream.
constexpr uint64_t widestWord = 4096;
/// A time-multiplexed window is double-buffered in registers. Up to these sizes that still beats a
/// circular buffer, which stalls its reader when the producing task is slow.
constexpr uint64_t replayedBitsFromPort = 256;
constexpr uint64_t replayedBitsFromTask = 1024;

/// What a bit of such a window costs, in bits of RAM.
constexpr uint64_t registerCost = 16;

BufferChoice choiceFor(const Demand &demand) { return {std::make_unique<Demand>(demand)}; }

/// Moves one dimension of the choice's frame to the subscripts from `low` to `high`.
void reframe(BufferChoice &choice, size_t dimension, int64_t low, int64_t high) {
  Demand &demand = *choice.demand;
  Size &size = demand.frame.sizes[dimension];
  if (low == 0 && std::cmp_equal(high + 1, size.factor))
    return;
  if (!choice.origin)
    choice.origin.emplace(demand.frame.sizes.size());
  (*choice.origin)[dimension] += low;
  size.factor = static_cast<uint64_t>(high - low + 1);
  for (Access &access : demand.accesses)
    access.subscripts[dimension].constant -= low;
}

/// Cuts the frame to the elements in use, along the dimensions where `isWorthIt`.
BufferChoice cropped(const Demand &demand, llvm::function_ref<bool(size_t, double)> isWorthIt) {
  BufferChoice choice = choiceFor(demand);
  if (demand.beat != 1 || demand.frame.isFolded)
    return choice;
  for (const auto [dimension, size] : llvm::enumerate(demand.frame.sizes)) {
    if (!size.isConstant())
      continue;
    const Interval whole{0, size.factor - 1};
    Range used;
    for (const Access &access : demand.accesses) {
      if (used && used->contains(whole))
        break;
      const Range own =
          demand.sets->bounds(access.site, access.subscripts[dimension]).value_or(whole);
      used = used ? uniteRanges(used, own) : own;
    }
    const auto low = static_cast<int64_t>(std::clamp(used->low, whole.low, whole.high));
    const auto high = static_cast<int64_t>(std::clamp(used->high, whole.low, whole.high));
    if (isWorthIt(dimension,
                  static_cast<double>(high - low + 1) / static_cast<double>(size.factor)))
      reframe(choice, dimension, low, high);
  }
  return choice;
}

BufferChoice croppedExactly(const Demand &demand) {
  return cropped(demand, [](size_t, double) { return true; });
}

/// Crops unused columns, which shortens the line buffer. A memory port also skips unused rows.
BufferChoice croppedForBuffer(const Demand &demand, Source source) {
  return cropped(demand, [&](size_t dimension, double share) {
    const bool isMemory = source == Source::MemoryPort;
    if (dimension == 0)
      return isMemory;
    return share < 0.96 || (isMemory && demand.memory->port->protocol != Protocol::AxiMaster);
  });
}

/// Lengthens rows that have more windows than elements, as in a convolution with full padding.
bool pad(BufferChoice &choice) {
  const Demand &demand = *choice.demand;
  if (demand.beat != 1 || demand.frame.isFolded)
    return false;
  Obstacle ignored;
  const auto loops = rectangularLoops(sharedLoops(demand.accesses), ignored);
  const std::vector<uint64_t> trips = largestTrips(*demand.sets, loops);
  bool isPadded = false;
  for (size_t dimension = 1; dimension < demand.frame.sizes.size(); ++dimension) {
    double travel = 0;
    for (const auto [slope, count] :
         llvm::zip(slopesOf(demand.accesses.front().subscripts[dimension], loops), trips))
      travel += slope * static_cast<double>(count - 1);
    const Size &size = demand.frame.sizes[dimension];
    if (size.isConstant() && travel >= static_cast<double>(size.factor) &&
        travel < static_cast<double>(4 * size.factor)) {
      reframe(choice, dimension, 0, std::llround(travel));
      isPadded = true;
    }
  }
  return isPadded;
}

/// Tries the whole frame, then the part that is used.
InOrderPlan *findOrder(BufferChoice &choice, const Demand &demand, bool asWritten) {
  choice = choiceFor(demand);
  auto plan = planInOrder(*choice.demand, asWritten);
  if (!plan) {
    choice = croppedExactly(demand);
    plan = choice.origin ? planInOrder(*choice.demand, asWritten) : nullptr;
  }
  InOrderPlan *found = plan.get();
  choice.plan = std::move(plan);
  return found;
}

bool findBuffer(BufferChoice &choice, Source source) {
  const Demand &demand = *choice.demand;
  auto window = planWindow(demand, choice.obstacle);
  const auto takeWindow = [&] {
    choice.plan = std::move(window);
    choice.form = BufferChoice::Form::Window;
    return true;
  };
  const bool isSmall =
      window &&
      window->windowBits <= (source == Source::Task ? replayedBitsFromTask : replayedBitsFromPort);
  // Between tasks, a FIFO absorbs the beats that arrive between two windows.
  const bool waits = window && window->waitsForGaps && source != Source::Task;
  if (window && (!window->isReplayed || (isSmall && !waits)))
    return takeWindow();
  auto ring = planCircularBuffer(demand, choice.obstacle);
  const double frameBits =
      static_cast<double>(demand.frame.largest()) * demand.memory->element.width;
  // A plain array, which banking can split, is then smaller.
  if (ring && ring->copies > 1 && static_cast<double>(ring->storedBits) > frameBits)
    ring = nullptr;
  if (window && window->windowBits <= widestWord && !(waits && ring && ring->copies == 1) &&
      (!ring || isSmall ||
       window->storedBits + registerCost * window->windowBits < ring->storedBits))
    return takeWindow();
  choice.plan = std::move(ring);
  choice.form = BufferChoice::Form::Circular;
  return choice.plan != nullptr;
}

BufferChoice bufferedAt(const Demand &demand, Source source) {
  BufferChoice choice = croppedForBuffer(demand, source);
  if (findBuffer(choice, source) && choice.form == BufferChoice::Form::Window &&
      !static_cast<WindowPlan &>(*choice.plan).isReplayed)
    return choice;
  BufferChoice padded = croppedForBuffer(demand, source);
  if (!pad(padded))
    return choice;
  auto window = planWindow(*padded.demand, padded.obstacle);
  if (!window || window->isReplayed)
    return choice;
  padded.plan = std::move(window);
  padded.form = BufferChoice::Form::Window;
  return padded;
}

BufferChoice tileBufferFor(Demand demand, Obstacle obstacle) {
  demand.beat = 1;
  BufferChoice choice = choiceFor(demand);
  choice.plan = planTileBuffer(*choice.demand);
  choice.form = BufferChoice::Form::Tile;
  choice.obstacle = std::move(obstacle);
  return choice;
}

/// The last resorts, for a stream that is read or written in no order that loops alone decide.
BufferChoice compactionOrTileBuffer(Demand demand, Obstacle obstacle) {
  demand.beat = 1;
  BufferChoice choice = choiceFor(demand);
  choice.plan = planSequential(*choice.demand, false, choice.obstacle);
  return choice.plan ? std::move(choice) : tileBufferFor(demand, std::move(obstacle));
}

Obstacle disorderOf(const Demand &demand) {
  if (demand.accesses.empty())
    return {};
  Obstacle obstacle;
  for (const Access &access : demand.accesses) {
    const auto isKnown = [&](const Op *op) { return isIndexFunction(op, access.site.loops); };
    if (!llvm::all_of(access.op->subscripts(), isKnown))
      return {access.op->location,
              "this subscript depends on more than loop counters and scalar inputs"};
    if (access.isStore() != demand.accesses.front().isStore())
      return {access.op->location, "it is both written and read"};
    if (access.isStore() && !llvm::all_of(access.site.conditions, isKnown))
      obstacle = {access.op->location, "data decides whether this element is written"};
    for (const Loop *loop : access.site.loops)
      if (!loop->isCounted())
        obstacle = {loop->info->location, "loop '" + loop->info->name + "' has no trip count"};
  }
  if (!obstacle.location)
    obstacle = {demand.accesses.back().op->location,
                std::string("its elements are not ") +
                    (demand.accesses.front().isStore() ? "written" : "read") +
                    " once each in row-major order"};
  return obstacle;
}

} // namespace

bool BufferChoice::holdsFrame() const {
  const uint64_t frame =
      std::min(demand->frame.largest(),
               demand->frame.isFolded ? usableSize(*demand->memory, 0) : UINT64_MAX);
  return form != Form::InOrder && plan->span >= frame - frame / 10;
}

bool BufferChoice::holdsInRegisters(uint64_t elements) const {
  if (form != Form::Window)
    return false;
  const uint64_t bits = static_cast<const WindowPlan &>(*plan).windowBits;
  return bits > replayedBitsFromTask &&
         bits / demand->memory->element.width >= elements - (elements / 10);
}

uint64_t BufferChoice::leadIn(const Stream &stream) const {
  uint64_t skipped = 0;
  for (size_t dimension = 0; origin && dimension < origin->size(); ++dimension)
    skipped = skipped * stream.frame.sizes[dimension].largest() + (*origin)[dimension];
  return plan->lead + skipped / stream.beat;
}

Frame BufferChoice::rowsUsedOf(Frame whole) const {
  if (Size &rows = whole.sizes.front(); origin && rows.isConstant())
    rows.factor = origin->front() + demand->frame.sizes.front().factor;
  return whole;
}

BufferChoice serveReader(const Demand &demand, Source source) {
  if (demand.accesses.empty())
    return tileBufferFor(demand, {});
  BufferChoice ordered;
  if (const InOrderPlan *plan = findOrder(ordered, demand, false)) {
    ordered.demand->beat = std::gcd(demand.beat, plan->beat);
    // Several reads in an iteration raise the II. A port gives one element a cycle in any case, but
    // a task may be faster.
    if (plan->longestRun == ordered.demand->beat ||
        (source != Source::Task && !plan->hasRunBesideLoop))
      return ordered;
  }
  Obstacle obstacle;
  if (demand.memory->reuse == Memory::Reuse::Off)
    obstacle = {demand.memory->location, "its reuse buffer is turned off"};
  else
    for (Demand narrowed = demand; narrowed.beat > 0; --narrowed.beat) {
      if (demand.beat % narrowed.beat != 0)
        continue;
      BufferChoice buffered = bufferedAt(narrowed, source);
      if (buffered.plan)
        return buffered;
      obstacle = buffered.obstacle;
    }
  if (ordered.plan)
    return ordered;
  if (!obstacle.location)
    obstacle = disorderOf(demand);
  return source == Source::MemoryPort ? tileBufferFor(demand, obstacle)
                                      : compactionOrTileBuffer(demand, obstacle);
}

BufferChoice serveWriter(const Demand &demand, bool isPort) {
  BufferChoice choice;
  const InOrderPlan *plan = demand.accesses.empty() ? nullptr : findOrder(choice, demand, false);
  if (!plan)
    return compactionOrTileBuffer(demand, disorderOf(demand));
  choice.plan->hasHoles = choice.origin.has_value();
  if (choice.origin || (isPort && !plan->hasRunBesideLoop))
    return choice;
  unsigned &beat = choice.demand->beat;
  const uint64_t common =
      std::gcd<uint64_t>(plan->beat, CollapsedDimensions(demand.frame).sizes.back().factor);
  beat = static_cast<unsigned>(
      std::clamp<uint64_t>(widestWord / demand.memory->element.width, 1, common));
  while (common % beat != 0)
    --beat;
  return choice;
}

BufferChoice serveAsWritten(const Demand &demand) {
  if (demand.accesses.empty())
    return tileBufferFor(demand, {});
  BufferChoice choice;
  if (findOrder(choice, demand, true)) {
    choice.plan->hasHoles = choice.origin && demand.accesses.front().isStore();
    return choice;
  }
  choice = choiceFor(demand);
  choice.plan = planSequential(*choice.demand, false, choice.obstacle);
  if (!choice.obstacle.location)
    choice.obstacle = disorderOf(demand);
  return choice;
}

BufferChoice serveUntilEnd(const Demand &demand, bool mayBuffer) {
  BufferChoice choice = choiceFor(demand);
  choice.plan = planSequential(*choice.demand, true, choice.obstacle);
  if (!choice.obstacle.location)
    choice.obstacle = disorderOf(demand);
  if (!choice.plan && mayBuffer) {
    choice.plan = planOnDemand(*choice.demand);
    choice.form = BufferChoice::Form::Tile;
  }
  return choice;
}

BufferChoice serveAsPromised(const Demand &demand) {
  BufferChoice choice = choiceFor(demand);
  choice.plan = planAsPromised(*choice.demand);
  return choice;
}

void connectReader(Editor &editor, BufferChoice &choice, Stream stream) {
  const Demand &demand = *choice.demand;
  const auto convert = [&](Stream next, auto buildHelper) {
    editor.atStart(*demand.region, [=, &editor] {
      editor.build.location = stream.location;
      buildHelper(editor, stream, next);
    });
    stream = std::move(next);
  };
  std::optional<std::vector<int64_t>> origin = choice.origin;
  if (stream.memory) {
    // A memory is read only where the two frames overlap; the rest is padding.
    if (origin && !stream.pass.channel) {
      for (auto [size, wanted, start] : llvm::zip(stream.frame.sizes, demand.frame.sizes, *origin))
        if (size.isConstant())
          size.factor = std::min(size.factor - start, wanted.factor);
      // Only a frame that is not folded is cropped, so the limit has at most one dimension.
      for (Extent &end : stream.limit.end)
        end.terms.push_back({-origin->front() * end.divisor});
      for (auto [start, shift] : llvm::zip(stream.origin, *origin))
        start += std::exchange(shift, 0);
    }
    if (stream.memory->port->protocol == Protocol::AxiMaster || stream.frame.pitch) {
      Stream fetched = stream.continued(editor, "_fetched", 1);
      std::swap(fetched.pass, stream.pass);
      fetched.limit = stream.limit;
      convert(fetched, buildFetch);
    }
  }
  if (demand.beat != stream.beat)
    convert(stream.continued(editor, "_narrow", demand.beat), buildNarrowing);
  const auto isStart = [](int64_t start) { return start == 0; };
  if (origin && (!llvm::all_of(*origin, isStart) ||
                 !std::ranges::equal(stream.frame.sizes, demand.frame.sizes, {}, &Size::factor,
                                     &Size::factor))) {
    Stream next = stream.continued(editor, "_reframed", 1);
    next.frame = demand.frame;
    convert(next, [origin](Editor &owner, const Stream &from, const Stream &to) {
      buildReframing(owner, from, to, *origin);
    });
  }
  choice.plan->apply(editor, stream);
}

void connectWriter(Editor &editor, BufferChoice &choice, Stream stream) {
  const Demand &demand = *choice.demand;
  if (choice.origin || demand.beat != stream.beat) {
    Stream own = stream.continued(editor, choice.origin ? "_inner" : "_wide", demand.beat);
    own.frame = demand.frame;
    editor.atEnd(*demand.region, [=, &editor, &choice] {
      editor.build.location = stream.location;
      if (!choice.origin)
        return buildNarrowing(editor, own, stream);
      std::vector<int64_t> origin;
      llvm::transform(*choice.origin, std::back_inserter(origin), std::negate());
      buildReframing(editor, own, stream, origin);
    });
    stream = own;
  }
  choice.plan->apply(editor, stream);
}

} // namespace weir::reuse
