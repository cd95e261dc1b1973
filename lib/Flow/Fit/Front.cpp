#include "Space.h"

#include <llvm/ADT/STLExtras.h>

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

Point join(const Front &a, size_t first, const Front &b, size_t second, double cycles) {
  Point point{cycles, a[first].cost, static_cast<unsigned>(first), static_cast<unsigned>(second)};
  point.cost.add(b[second].cost);
  return point;
}

Front inTurn(const Front &a, const Front &b, const Goal &goal) {
  // Long fronts are sampled, so that a kernel of many nests stays quick.
  constexpr size_t mostSamples = 96;
  const size_t firstStep = llvm::divideCeil(a.size(), b.size() == 1 ? a.size() : mostSamples);
  const size_t secondStep = llvm::divideCeil(b.size(), a.size() == 1 ? b.size() : mostSamples);
  Front points;
  for (size_t first = 0; first < a.size(); first += firstStep)
    for (size_t second = 0; second < b.size(); second += secondStep)
      points.push_back(join(a, first, b, second, a[first].cycles + b[second].cycles));
  return prune(std::move(points), goal);
}

/// For each number of cycles, the smallest of each side that keeps up.
Front atOnce(const Front &a, const Front &b, const Goal &goal) {
  Front points;
  for (const Point &slower : llvm::concat<const Point>(a, b)) {
    const auto within = [&](const Front &front) {
      return std::ranges::upper_bound(front, slower.cycles, {}, &Point::cycles) - front.begin();
    };
    if (within(a) != 0 && within(b) != 0)
      points.push_back(join(a, within(a) - 1, b, within(b) - 1, slower.cycles));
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

void extend(std::unique_ptr<Node> &node, std::unique_ptr<Node> next,
            Front (*combine)(const Front &, const Front &, const Goal &), const Goal &goal) {
  if (!node) {
    node = std::move(next);
    return;
  }
  Front front = combine(node->front, next->front, goal);
  node = std::make_unique<Node>(Node{std::move(front), {}, std::move(node), std::move(next)});
}

} // namespace

std::vector<Plan> frontOf(const Structure &structure, const Goal &goal) {
  std::map<unsigned, std::unique_ptr<Node>> stages;
  for (const auto [place, nest] : llvm::enumerate(structure.nests))
    extend(stages[nest.stage], std::make_unique<Node>(Node{frontOf(nest, goal), place}), atOnce,
           goal);
  std::unique_ptr<Node> whole;
  for (auto &[number, stage] : stages)
    extend(whole, std::move(stage), inTurn, goal);
  std::vector<Plan> plans;
  for (size_t place = 0; whole && place < whole->front.size(); ++place) {
    const Point &point = whole->front[place];
    plans.push_back({std::vector<unsigned>(structure.nests.size()), point.cycles, point.cost});
    whole->collect(place, plans.back().picks);
  }
  return plans;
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
