#include "Model.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

namespace weir::fit {
namespace {

using Access = NestModel::Access;
using Medium = Access::Medium;

/// Each bank of a port is a set of pins.
constexpr double mostPortBanks = 1024;
/// Each element that moves with a stream's word is an operation of its own.
constexpr double mostStreamedLanes = 1024;
constexpr uint64_t mostWindowTrips = 16;
/// A product with a constant is a few shifts and additions.
constexpr double lutsToScale = 12;
/// Symbolic lanes cost no compile time, but copies do.
constexpr double mostCopiedOperations = 10'000;
/// To take a product out of a DSP block that holds several.
constexpr double lutsToUnpack = 4;
/// From the request of a burst to its first beat.
constexpr double busLatency = 64;
/// For the aligner, and in place of the block RAMs of the queue.
constexpr double lutsABusBit = 12;
/// The banking pass serves more lanes than this one by one, if their banks rotate.
constexpr double mostRotatedLanes = 64;

template <typename Visit> void forEachLevel(LoopMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(static_cast<size_t>(std::countr_zero(mask)));
}

class Predictor {
public:
  Predictor(const NestModel &model, const Factors &chosen) : nest(model), lanes(chosen) {
    for (size_t level = 0; level < lanes.size(); ++level) {
      const uint64_t trips = nest.levels[level].trips;
      const LoopMask bit = LoopMask{1} << level;
      iterations[level] = static_cast<double>(llvm::divideCeil(trips, lanes[level]));
      rolled |= iterations[level] > 1 ? bit : 0;
      widened |= lanes[level] > 1 ? bit : 0;
      windows |= lanes[level] == trips && trips <= mostWindowTrips ? bit : 0;
    }
  }

  std::optional<Prediction> run() {
    LoopMask copied = 0;
    for (const auto [place, level] : llvm::enumerate(nest.levels)) {
      if (lanes[place] == 1 || level.fixedLanes != 0)
        continue;
      if (!level.takesAnyLanes && (rolled & inside(place)) != 0)
        return std::nullopt;
      const LoopMask own = LoopMask{1} << place;
      copied |= !level.takesAnyLanes || ((own | inside(place)) & ~windows) == 0 ? own : 0;
    }
    computing = cyclesOf(0) + nest.depth;
    result.cycles = result.linkedCycles = computing;
    double operations = 0;
    for (const NestModel::Work &work : nest.work) {
      const double copies = lanesAlong(work.varies & copied);
      Cost cost = costOf(work);
      // Operators are shared copy by copy.
      cost.scaleShares(1 / copies);
      result.cost.add(cost);
      operations += (copies - 1) * work.operations;
    }
    if (operations > mostCopiedOperations)
      return std::nullopt;
    for (const auto [place, access] : llvm::enumerate(nest.accesses))
      if (!serve(access, static_cast<int>(place)))
        return std::nullopt;
    result.ordered &= ~disordered;
    result.linkedCycles = std::max(result.linkedCycles, result.cycles);
    if (const auto target = nest.levels.front().target)
      result.excess = std::max(result.excess, result.cycles / static_cast<double>(*target));
    return result;
  }

private:
  LoopMask inside(size_t level) const {
    return static_cast<LoopMask>((uint64_t{1} << nest.levels[level].end) - (uint64_t{2} << level));
  }

  double lanesAlong(LoopMask mask) const {
    double product = 1;
    forEachLevel(mask & widened, [&](size_t level) { product *= lanes[level]; });
    return product;
  }

  Cost costOf(const NestModel::Work &work) const {
    const double copies = lanesAlong(work.varies);
    const Cost &each = work.cost;
    if (work.choosers != 0 && (work.choosers & ~windows) == 0)
      return {copies * ((each.lut / 4) + (lutsToScale * each.dsp))};
    Cost all;
    all.add(each, copies);
    if (work.packing == 0 || copies == 1)
      return all;
    double across = 1;
    forEachLevel(work.across,
                 [&](size_t level) { across = std::max<double>(across, lanes[level]); });
    return {across > 1 ? lutsToUnpack * copies : 0,
            copies / across * std::ceil(across / work.packing)};
  }

  /// The lanes that reach neighbouring elements.
  double neighboursOf(const Access &access) const {
    double beat = 1;
    forEachLevel(access.varies & widened, [&](size_t level) {
      beat = std::max<double>(beat, access.steps.back()[level] == 1 ? lanes[level] : 1);
    });
    return beat;
  }

  double cyclesOf(size_t place) {
    const NestModel::Level &level = nest.levels[place];
    double body = 0;
    unsigned pipelines = 0;
    for (size_t inner = place + 1; inner < level.end; inner = nest.levels[inner].end)
      if (const double cycles = cyclesOf(inner); (rolled & (inside(inner) | 1U << inner)) != 0) {
        body += cycles;
        ++pipelines;
      }
    const double delay = std::max(level.variableDelay, level.memoryDelay);
    if (pipelines > 1)
      body += pipelines * nest.depth;
    else if (pipelines == 1 && body < level.memoryDelay && iterations[place] > 1)
      body = level.drains ? body + nest.depth : body * std::ceil(level.memoryDelay / body);
    else if (pipelines == 0 && iterations[place] > 1)
      body = std::max(level.leastII, delay * lanes[place] * chainInside(place));
    const double cycles = iterations[place] * std::max(body, 1.0);
    if (level.target)
      result.excess = std::max(result.excess, cycles / static_cast<double>(*level.target));
    return cycles;
  }

  /// The copies of a step that a variable passes through in the unrolled loops inside.
  double chainInside(size_t place) const {
    double copies = 1;
    forEachLevel(inside(place) & widened, [&](size_t level) {
      copies *= nest.levels[level].variableDelay > 0 ? lanes[level] : 1;
    });
    return copies;
  }

  /// The share of the nest's run that one step of a sweep through the array takes: 1 where an
  /// outer loop comes back to its start.
  double stepShare(const Access &access) const {
    const std::vector<double> &address = access.steps.back();
    double share = 1;
    for (LoopMask rest = nest.levels[access.level].path & rolled; rest != 0; rest &= rest - 1) {
      const auto outermost = static_cast<size_t>(std::countr_zero(rest));
      bool leads = address[outermost] > 0;
      forEachLevel(rest, [&](size_t level) { leads &= address[level] <= address[outermost]; });
      if (!leads)
        break;
      share /= iterations[outermost];
    }
    return share;
  }

  /// Whether the store fills its array in row-major order, a whole word of lanes at a time.
  bool fillsInOrder(const Access &access) const {
    const std::vector<double> &address = access.steps.back();
    bool isOrdered = access.irregular == 0 && !access.isRevisited &&
                     (access.isWhole || access.isPort || (access.varies & widened) == 0);
    forEachLevel(access.varies & rolled, [&](size_t level) {
      isOrdered &= address[level] > 0 && (nest.levels[level].trips % lanes[level] == 0 ||
                                          (!access.isPort && lanes[level] == access.beat));
      forEachLevel(access.varies & ~(1U << level), [&](size_t other) {
        const bool comesFirst = (other < level && iterations[other] > 1);
        isOrdered &= address[other] > address[level]
                         ? lanes[other] == 1 && (comesFirst || iterations[other] == 1)
                         : !comesFirst;
      });
    });
    return isOrdered;
  }

  /// Whether the banks that the lanes of `level` reach change from one iteration to another.
  bool turns(const Access &access, llvm::ArrayRef<double> steps, size_t level) const {
    const double step = std::abs(steps[level]);
    bool isCyclic = true;
    double reach = 0;
    forEachLevel(access.varies & ~(1U << level), [&](size_t other) {
      const double stride = steps[other] * (iterations[other] > 1 ? lanes[other] : 1);
      isCyclic &= std::fmod(stride, step * lanes[level]) == 0;
      reach += std::abs(steps[other]) * static_cast<double>(nest.levels[other].trips - 1);
    });
    return !(isCyclic && step == 1) && !(iterations[level] == 1 && reach < step);
  }

  /// Whether the lanes only look around a place that moves through the array in order.
  bool slides(const Access &access) const {
    return !access.isStore && (access.varies & widened & ~windows) == 0 &&
           stepShare(access) <= 0.25;
  }

  /// The banks that each lane must choose among.
  double crossbarOf(const Access &access) const {
    double choices = 0;
    for (const std::vector<double> &steps : llvm::drop_end(access.steps)) {
      double banks = 1;
      bool rotates = false;
      forEachLevel(access.varies & widened, [&](size_t level) {
        if (steps[level] == 0)
          return;
        banks *= lanes[level];
        rotates |= turns(access, steps, level);
      });
      choices += rotates ? banks : 0;
    }
    return choices;
  }

  void bound(double cycles, int place) {
    if (cycles > result.cycles)
      result.busiest = place;
    result.cycles = std::max(result.cycles, cycles);
  }

  /// False if the access has too many lanes.
  bool serve(const Access &access, int place) {
    const double words = lanesAlong(access.varies);
    const double share = stepShare(access);
    const bool isOrdered = access.isStore ? fillsInOrder(access) : share <= 0.25 || rolled == 0;
    double runs = 1;
    forEachLevel(nest.levels[access.level].path, [&](size_t level) { runs *= iterations[level]; });
    const double moved = access.isStore && access.elements > 0
                             ? std::min(words * runs, access.elements)
                             : words * runs;
    result.cost.lut +=
        words * (access.isPort && access.medium == Medium::Banks ? 2 : access.width / 2);
    if (access.medium == Medium::Bus && access.beat > 1 && words > 1) {
      const LoopMask around = nest.levels[access.level].path & rolled;
      const size_t pipeline = std::bit_width(around | 1U) - 1;
      // What is touched again goes through a buffer, which is one element wide.
      const bool bursts = !access.isRevisited && around != 0 &&
                          (access.varies & around) == around && (rolled & inside(pipeline)) == 0 &&
                          neighboursOf(access) == words &&
                          access.steps.back()[pipeline] * lanes[pipeline] == words &&
                          std::has_single_bit(static_cast<uint64_t>(words));
      bound((runs * std::ceil(words / access.beat)) + busLatency, place);
      result.cost.lut += lutsABusBit * words * access.width;
      return bursts && words <= access.beat;
    }
    if (access.medium == Medium::Stream || (access.medium == Medium::Bus && isOrdered)) {
      const double beats = access.elements > 0 ? std::min(access.elements, moved) : moved;
      const bool overlaps = isOrdered || !access.isStore;
      // Lanes gain nothing from a bus, and make its bursts harder to see.
      if (access.medium == Medium::Bus && words > 1)
        bound(1.1 * beats, place);
      bound(overlaps ? beats + (access.isStore ? words : share * computing) : beats + computing,
            place);
      result.cost.lut += share * access.elements * access.width / 48;
      return words <= mostStreamedLanes;
    }
    if (access.medium == Medium::Bus)
      bound(4 * moved, place);
    else if (access.medium == Medium::Ram ||
             ((access.irregular & widened & ~windows) != 0 && access.medium != Medium::Rom))
      bound(moved / 2, place);
    double banks = words;
    if (!access.pitches.empty() && !slides(access)) {
      const Spread spread = spreadOf(nest, access, lanes);
      const bool rotates = spread.ways == spread.banks && spread.ways > 1 && words > 1;
      banks = spread.banks;
      result.cost.lut +=
          banks + (access.isStore && !rotates ? 0 : words * access.width * (spread.ways - 1) / 3);
      if (rotates && words > mostRotatedLanes)
        return false;
    } else if (!slides(access)) {
      // Lines serve a window more cheaply.
      result.cost.lut += words * access.width * crossbarOf(access) / 2;
    }
    if (access.link >= 0)
      link(access,
           (isOrdered || (nest.isRepeated && !access.isStore)) && words <= mostStreamedLanes,
           share);
    else if (access.isStore && !access.isPort)
      result.cost.lut += std::max(access.elements, words) * access.width / 48;
    return !access.isPort || banks <= mostPortBanks;
  }

  void link(const Access &access, bool isOrdered, double share) {
    // A word of the stream holds neighbours, so only their lanes make it wider.
    const double beat = neighboursOf(access);
    isOrdered &= access.beat == 1 || (beat == access.beat && beat == lanesAlong(access.varies));
    (isOrdered ? result.ordered : disordered) |= 1U << access.link;
    if (isOrdered && !access.isStore)
      result.linkedCycles =
          std::max(result.linkedCycles,
                   std::max(computing, access.elements / beat) * (nest.isRepeated ? 1 : 1 + share));
  }

  const NestModel &nest;
  const Factors &lanes;
  std::array<double, mostLoops> iterations{};
  LoopMask rolled = 0;
  LoopMask widened = 0;
  /// The short loops that are unrolled fully.
  LoopMask windows = 0;
  uint32_t disordered = 0;
  double computing = 0;
  Prediction result;
};

} // namespace

bool NestModel::Level::takes(uint64_t lanes) const {
  if (fixedLanes != 0 || lanes == 1)
    return lanes == std::max<uint64_t>(fixedLanes, 1);
  return lanes < trips ? takesAnyLanes
                       : lanes == trips && !mayStayRolled && (takesAnyLanes || mayUnrollFully);
}

Spread spreadOf(const NestModel &nest, const Access &access, const Factors &lanes) {
  const std::vector<double> &steps = access.steps.back();
  auto pitch = static_cast<double>(access.pitches.front());
  for (const auto [step, count] : llvm::zip(steps, lanes))
    for (const uint64_t each : access.pitches)
      if (count > 1 && step != 0 && std::fmod(step, each) == 0)
        pitch = std::max(pitch, static_cast<double>(each));
  double rows = 1;
  double columns = 1;
  double words = 1;
  bool isBlocked = true;
  for (const auto [step, count, level] : llvm::zip(steps, lanes, nest.levels)) {
    const bool isRow = step != 0 && std::fmod(step, pitch) == 0;
    if (count > 1 && isRow)
      rows = std::max(rows, std::abs(step) / pitch * count);
    columns *= step != 0 && !isRow ? count : 1;
    words *= step != 0 ? count : 1;
    isBlocked &= !isRow || count == level.trips;
  }
  bool isAligned = true;
  for (const auto [step, count, level] : llvm::zip(steps, lanes, nest.levels))
    if (std::fmod(step, pitch) != 0)
      isAligned &= count > 1 ? step == 1 && count == columns
                             : level.trips == 1 || std::fmod(step, columns) == 0;
  const double rotated = std::exp2(std::ceil(std::log2(words)) + (rows > 1 ? 1 : 0));
  if (!isAligned)
    return {rotated, rotated};
  if (rows == 1 ? std::fmod(pitch, columns) == 0 : isBlocked && columns == 1)
    return {rows * columns};
  return {rows * pitch, std::ceil(pitch / columns)};
}

std::optional<Prediction> predict(const NestModel &nest, const Factors &lanes) {
  return Predictor(nest, lanes).run();
}

} // namespace weir::fit
