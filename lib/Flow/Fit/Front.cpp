#include "Space.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::fit {
namespace {

/// Plans whose areas differ by less than this ratio count as one.
constexpr double resolution = 1.004;
constexpr double bitsABlockRam = 36 * 1024;

struct Point : Estimate {
  double weight = 0;
  /// What it is made of: an option, or a point of each of two fronts.
  unsigned first = 0;
  unsigned second = 0;
};

using Front = std::vector<Point>;

/// Sorts by cycles, and keeps each point that is smaller than all faster ones.
Front prune(Front points) {
  std::ranges::sort(points, [](const Point &a, const Point &b) {
    return std::tie(a.cycles, a.weight, a.first, a.second) <
           std::tie(b.cycles, b.weight, b.first, b.second);
  });
  Front front;
  for (const Point &point : points)
    if (front.empty() || point.weight * resolution < front.back().weight)
      front.push_back(point);
  return front;
}

/// A front, and how to find the options that a point of it stands for.
struct Node {
  Front front;
  std::optional<size_t> nest;
  std::unique_ptr<Node> first;
  std::unique_ptr<Node> second;

  void collect(size_t place, std::vector<unsigned> &picks) const {
    if (nest) {
      picks[*nest] = front[place].first;
    } else if (first) {
      first->collect(front[place].first, picks);
      second->collect(front[place].second, picks);
    }
  }
};

class Combiner {
public:
  const Structure &structure;
  const Goal &goal;

  Node nodeOf(const Group &group) const {
    if (group.kind == Group::Kind::Nest)
      return {frontOf(structure.nests[group.nest]), group.nest};
    if (group.parts.empty())
      return {Front(1)};
    Node node = nodeOf(group.parts.front());
    for (const Group &part : llvm::drop_begin(group.parts)) {
      auto next = std::make_unique<Node>(nodeOf(part));
      Front front = combine(group, node.front, next->front);
      node = {std::move(front), {}, std::make_unique<Node>(std::move(node)), std::move(next)};
    }
    return node;
  }

private:
  Front frontOf(const Nest &nest) const {
    double least = HUGE_VAL;
    for (const Option &option : nest.options)
      least = nest.allows(option) ? std::min(least, option.excess) : least;
    // Where no option meets a pragma's target, those that come nearest do.
    const double allowed = least <= 1 ? 1 : least * 1.02;
    Front points;
    for (const auto [place, option] : llvm::enumerate(nest.options))
      if (nest.allows(option) && option.excess <= allowed)
        points.push_back({{nest.cyclesOf(option), option.cost},
                          goal.weigh(option.cost),
                          static_cast<unsigned>(place)});
    return prune(std::move(points));
  }

  /// The smallest point that takes no more cycles, or else the fastest.
  static size_t within(const Front &front, double cycles) {
    const auto after = std::ranges::upper_bound(front, cycles, {}, &Point::cycles);
    return std::max<ptrdiff_t>(after - front.begin(), 1) - 1;
  }

  /// The fastest point that takes no more DSP blocks, or else the smallest.
  static size_t servedBy(const Front &front, double blocks) {
    return llvm::partition_point(llvm::drop_end(front),
                                 [&](const Point &point) { return point.cost.dsp > blocks; }) -
           front.begin();
  }

  /// Pairs each point with the smallest of the other side that take a few shares of its cycles,
  /// and with the fastest that its multipliers could serve too.
  Front combine(const Group &group, const Front &a, const Front &b) const {
    Front points;
    const auto join = [&](size_t first, size_t second) {
      const Estimate both = structure.join(group, a[first], b[second]);
      points.push_back({both, goal.weigh(both.cost), static_cast<unsigned>(first),
                        static_cast<unsigned>(second)});
    };
    for (const double share : {1.0, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.05, 0.02, 0.005}) {
      for (const auto [place, point] : llvm::enumerate(a))
        join(place, within(b, share * point.cycles));
      for (const auto [place, point] : llvm::enumerate(b))
        join(within(a, share * point.cycles), place);
    }
    if (group.kind == Group::Kind::Sequence) {
      for (const auto [place, point] : llvm::enumerate(a))
        join(place, servedBy(b, point.cost.dsp));
      for (const auto [place, point] : llvm::enumerate(b))
        join(servedBy(a, point.cost.dsp), place);
    }
    return prune(std::move(points));
  }
};

Estimate estimateOf(const Structure &structure, const Group &group,
                    llvm::ArrayRef<unsigned> picks) {
  if (group.kind == Group::Kind::Nest) {
    const Nest &nest = structure.nests[group.nest];
    const Option &option = nest.options[picks[group.nest]];
    return {nest.cyclesOf(option), option.cost};
  }
  if (group.parts.empty())
    return {};
  Estimate all = estimateOf(structure, group.parts.front(), picks);
  for (const Group &part : llvm::drop_begin(group.parts))
    all = structure.join(group, all, estimateOf(structure, part, picks));
  return all;
}

} // namespace

std::vector<Plan> frontOf(const Structure &structure, const Goal &goal) {
  const Node whole = Combiner{structure, goal}.nodeOf(structure.whole);
  std::vector<Plan> plans;
  for (const auto [place, point] : llvm::enumerate(whole.front)) {
    plans.push_back({point, std::vector<unsigned>(structure.nests.size())});
    whole.collect(place, plans.back().picks);
  }
  return plans;
}

double Nest::cyclesOf(const Option &option) const {
  const double cycles = streams != 0 ? option.linkedCycles : option.cycles;
  const double hidden =
      runsOn && !option.lanes.empty() ? std::min(forms[option.form].model.depth, cycles - 1) : 0;
  return (repeats * (cycles - hidden)) + hidden;
}

Estimate Structure::join(const Group &group, const Estimate &a, const Estimate &b) const {
  const double exposed =
      group.kind == Group::Kind::Overlap ? std::clamp(group.lag + lag, 0.0, 1.0) : 1;
  Estimate both{std::max(a.cycles, b.cycles) + (exposed * std::min(a.cycles, b.cycles)), a.cost};
  both.cost.add(b.cost);
  if (group.kind != Group::Kind::Sequence) {
    both.cost.scaleShares(0);
    return both;
  }
  // A few operators are not worth multiplexers in front of many.
  const auto share = [&](double &all, double Cost::*part, double ratio) {
    const auto [fewer, more] = std::minmax(a.cost.*part, b.cost.*part);
    all -= fewer * ratio >= more ? fewer : 0;
    both.cost.*part = more;
  };
  share(both.cost.lut, &Cost::floatLut, 8);
  share(both.cost.dsp, &Cost::floatDsp, 8);
  share(both.cost.dsp, &Cost::integerDsp, 3);
  return both;
}

Estimate Structure::estimate(llvm::ArrayRef<unsigned> picks) const {
  return estimateOf(*this, whole, picks);
}

Figures Structure::figuresOf(const Estimate &estimate) const {
  const double luts = estimate.cost.lut + 100;
  return {{estimate.cycles + 1, estimate.cost.dsp, luts, luts, storedBits / bitsABlockRam}};
}

double Structure::excessOf(llvm::ArrayRef<unsigned> picks) const {
  double excess = 0;
  for (const auto [nest, pick] : llvm::zip(nests, picks))
    excess = std::max(excess, nest.options[pick].excess);
  return excess;
}

Choices Structure::choicesFor(llvm::ArrayRef<unsigned> picks) const {
  Choices all = choices;
  for (const auto [nest, pick] : llvm::zip(nests, picks)) {
    const Option &option = nest.options[pick];
    if (option.lanes.empty())
      continue;
    const Nest::Form &form = nest.forms[option.form];
    if (!form.order.empty())
      all.loops[nest.name].order = form.order;
    for (const auto [level, lanes] : llvm::zip(form.model.levels, option.lanes))
      if (level.fixedLanes == 0)
        all.loops[level.name].lanes = lanes;
  }
  return all;
}

} // namespace weir::fit
