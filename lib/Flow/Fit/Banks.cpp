// Makes nests agree on the banks of the arrays that they share.
#include "Space.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace weir::fit {
namespace {

/// Agreeing may cost a nest this share of the whole plan's cycles or area.
constexpr double tolerance = 0.02;

/// A dimension of an array, by the array's name.
using Axis = std::pair<std::string, size_t>;

/// Visits each loop that steps through a dimension of a shared array.
void forEachAxis(const Nest &nest, const Option &option,
                 llvm::function_ref<void(const Axis &, size_t)> visit) {
  for (const NestModel::Access &access : nest.forms[option.form].model.accesses) {
    const bool isStreamed = access.link >= 0 && (nest.streams >> access.link & 1) != 0;
    if (!access.isShared || isStreamed || access.medium != NestModel::Access::Medium::Banks)
      continue;
    for (const auto [dimension, steps] : llvm::enumerate(llvm::drop_end(access.steps)))
      for (const auto [level, step] : llvm::enumerate(steps))
        if (step == 1)
          visit({access.name, dimension}, level);
  }
}

/// The nearest factors above and below `lanes` that divide `banks`, or that it divides.
std::array<uint32_t, 2> neighboursOf(uint32_t lanes, uint32_t banks) {
  std::array near{lanes, lanes};
  const auto agrees = [&](uint32_t factor) { return factor % banks == 0 || banks % factor == 0; };
  while (!agrees(near[0]))
    ++near[0];
  while (!agrees(near[1]))
    --near[1];
  return near;
}

std::optional<Option> withLanes(const Nest &nest, Option option, size_t level, uint32_t lanes) {
  const NestModel &model = nest.forms[option.form].model;
  const NestModel::Level &loop = model.levels[level];
  if (!loop.takesAnyLanes || loop.fixedLanes != 0 || loop.mayStayRolled || lanes > loop.trips)
    return std::nullopt;
  option.lanes[level] = lanes;
  const auto prediction = predict(model, option.lanes);
  if (!prediction || (prediction->ordered & nest.streams) != nest.streams || prediction->excess > 1)
    return std::nullopt;
  static_cast<Prediction &>(option) = *prediction;
  return option;
}

} // namespace

void alignBanks(Structure &structure, Plan &plan, const Goal &goal) {
  std::vector<size_t> order(plan.picks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto areaOf = [&](size_t place) {
    return goal.weigh(structure.nests[place].options[plan.picks[place]].cost);
  };
  std::ranges::stable_sort(order, std::greater(), areaOf);
  const double room = goal.limits[FitTarget::Dsp] ? 0 : tolerance * goal.weigh(plan.cost);
  std::map<Axis, uint32_t> banks;
  for (const size_t place : order) {
    Nest &nest = structure.nests[place];
    const Option first = nest.options[plan.picks[place]];
    if (first.lanes.empty())
      continue;
    Option option = first;
    forEachAxis(nest, first, [&](const Axis &axis, size_t level) {
      const uint32_t known = banks.try_emplace(axis, 1).first->second;
      for (const uint32_t lanes : neighboursOf(option.lanes[level], known))
        if (auto other = withLanes(nest, option, level, lanes);
            other && lanes != option.lanes[level] &&
            nest.cyclesOf(*other) - nest.cyclesOf(first) <= tolerance * plan.cycles &&
            goal.weigh({0, other->cost.dsp - first.cost.dsp}) <= room) {
          option = std::move(*other);
          break;
        }
      banks[axis] = std::max(known, option.lanes[level]);
    });
    if (option.lanes == first.lanes)
      continue;
    plan.cost.add(first.cost, -1);
    plan.cost.add(option.cost);
    plan.picks[place] = static_cast<unsigned>(nest.options.size());
    nest.options.push_back(std::move(option));
  }
}

} // namespace weir::fit
