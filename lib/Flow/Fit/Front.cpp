#include "Space.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::fit {
namespace {

/// Plans whose areas differ by less than this ratio count as one.
constexpr double resolution = 1.002;

struct Point {
  double cycles = 0;
  Cost cost;
  /// What it is made of: an option, or a point of each of two fronts.
  unsigned first = 0;
  unsigned second = 0;
};

using Front = std::vector<Point>;

/// Sorts by cycles, and keeps each point that is smaller than all faster ones.
Front prune(Front points, const Goal &goal) {
  std::ranges::stable_sort(points, [&](const Point &a, const Point &b) {
    return a.cycles != b.cycles ? a.cycles < b.cycles : goal.weigh(a.cost) < goal.weigh(b.cost);
  });
  Front front;
  for (const Point &point : points)
    if (front.empty() || goal.weigh(point.cost) * resolution < goal.weigh(front.back().cost))
      front.push_back(point);
  return front;
}

Front frontOf(const Nest &nest, const Goal &goal) {
  const auto isUsable = [&](const Option &option) {
    return (option.ordered & nest.streams) == nest.streams;
  };
  double least = HUGE_VAL;
  for (const Option &option : llvm::make_filter_range(nest.options, isUsable))
    least = std::min(least, option.excess);
  // Where no option meets a pragma's target, those that come nearest do.
  const double allowed = least <= 1 ? 1 : least * 1.02;
  Front points;
  for (const auto [place, option] : llvm::enumerate(nest.options))
    if (isUsable(option) && option.excess <= allowed)
      points.push_back({nest.cyclesOf(option), option.cost, static_cast<unsigned>(place)});
  return prune(std::move(points), goal);
}

double overlapped(double a, double b, double lag) {
  return std::max(a, b) + (lag * std::min(a, b));
}

/// Pairs each point with the smallest of the other side that take a few shares of its cycles.
Front combine(const Front &a, const Front &b, double lag, const Goal &goal) {
  Front points;
  const auto within = [](const Front &front, double cycles) {
    return std::max<ptrdiff_t>(
               std::ranges::upper_bound(front, cycles, {}, &Point::cycles) - front.begin(), 1) -
           1;
  };
  const auto join = [&](size_t first, size_t second) {
    Point point{overlapped(a[first].cycles, b[second].cycles, lag), a[first].cost,
                static_cast<unsigned>(first), static_cast<unsigned>(second)};
    point.cost.add(b[second].cost);
    points.push_back(point);
  };
  for (const double share : {1.0, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.05, 0.02, 0.005}) {
    for (const auto [place, point] : llvm::enumerate(a))
      join(place, within(b, share * point.cycles));
    for (const auto [place, point] : llvm::enumerate(b))
      join(within(a, share * point.cycles), place);
  }
  return prune(std::move(points), goal);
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
      return;
    }
    first->collect(front[place].first, picks);
    second->collect(front[place].second, picks);
  }
};

void extend(std::unique_ptr<Node> &node, std::unique_ptr<Node> next, double lag, const Goal &goal) {
  if (!node) {
    node = std::move(next);
    return;
  }
  Front front = combine(node->front, next->front, lag, goal);
  node = std::make_unique<Node>(Node{std::move(front), {}, std::move(node), std::move(next)});
}

} // namespace

std::vector<Plan> frontOf(const Structure &structure, const Goal &goal) {
  std::map<unsigned, std::unique_ptr<Node>> stages;
  for (const auto [place, nest] : llvm::enumerate(structure.nests))
    extend(stages[nest.stage], std::make_unique<Node>(Node{frontOf(nest, goal), place}),
           structure.lag, goal);
  std::unique_ptr<Node> whole;
  for (auto &[number, stage] : stages)
    extend(whole, std::move(stage), 1, goal);
  std::vector<Plan> plans;
  for (size_t place = 0; whole && place < whole->front.size(); ++place) {
    const Point &point = whole->front[place];
    plans.push_back({std::vector<unsigned>(structure.nests.size()), point.cycles, point.cost});
    whole->collect(place, plans.back().picks);
  }
  return plans;
}

double Structure::cyclesOf(llvm::ArrayRef<unsigned> picks) const {
  std::map<unsigned, double> stages;
  for (const auto [nest, pick] : llvm::zip(nests, picks))
    stages[nest.stage] = overlapped(stages[nest.stage], nest.cyclesOf(nest.options[pick]), lag);
  double cycles = 0;
  for (const double own : llvm::make_second_range(stages))
    cycles += own;
  return cycles;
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
