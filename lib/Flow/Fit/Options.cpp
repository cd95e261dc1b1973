#include "Space.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

namespace weir::fit {
namespace {

constexpr uint64_t mostLanes = 4096;
/// Enough for the window of a filter, whatever the target.
constexpr double fewestLanesTried = 64;
/// Narrow products share a DSP block, up to this many.
constexpr double mostProductsABlock = 4;

/// For each number of iterations, the fewest lanes that reach it; and the widths of buses.
Factors factorsOf(const NestModel::Level &level, uint64_t cap, bool isInsideTarget) {
  if (level.fixedLanes != 0)
    return {static_cast<uint32_t>(std::min<uint64_t>(level.fixedLanes, UINT32_MAX))};
  Factors factors{1};
  for (uint64_t lanes = 2; lanes <= std::min(cap, level.trips) && isInsideTarget; ++lanes)
    if (level.takes(lanes) &&
        (std::has_single_bit(lanes) ||
         llvm::divideCeil(level.trips, lanes) < llvm::divideCeil(level.trips, lanes - 1)))
      factors.push_back(static_cast<uint32_t>(lanes));
  return factors;
}

/// Drops about a third of the factors: those that idle most, or that lie closest to the next.
void thin(Factors &factors, uint64_t trips) {
  for (size_t drops = (factors.size() + 1) / 3; drops > 0; --drops) {
    size_t worst = 1;
    double leastUse = HUGE_VAL;
    for (size_t place = 1; place + 1 < factors.size(); ++place) {
      const double gap = std::log(1.0 * factors[place + 1] / factors[place - 1]);
      const auto idle = static_cast<double>(llvm::alignTo(trips, factors[place]) - trips) /
                        static_cast<double>(trips);
      const double use =
          gap * (idle == 0 || std::has_single_bit(factors[place]) ? 8 : 1 / (1 + (20 * idle)));
      if (use < leastUse) {
        leastUse = use;
        worst = place;
      }
    }
    factors.erase(factors.begin() + worst);
  }
}

class Lister {
public:
  Lister(const NestModel &nest, double repeats, const Goal &wanted)
      : model(nest), goal(wanted), lanes(nest.levels.size(), 1), cap(capOf(repeats)) {
    for (const auto [place, level] : llvm::enumerate(model.levels)) {
      // A target for an inner loop speaks of one run of it, so the loops around it stay rolled.
      const auto inner = llvm::ArrayRef(model.levels).slice(place + 1, level.end - place - 1);
      const bool isAround = llvm::any_of(inner, [](const auto &each) { return each.target; });
      factors.push_back(factorsOf(level, cap, !isAround));
    }
  }

  std::vector<Option> run(size_t effort) {
    for (;;) {
      size_t count = 0;
      if (visit(0, [&] { return ++count <= effort; }))
        break;
      const auto longest = std::ranges::max_element(factors, {}, &Factors::size);
      thin(*longest, model.levels[longest - factors.begin()].trips);
    }
    std::vector<Option> options;
    visit(0, [&] {
      if (auto option = optionOf(model, 0, lanes))
        options.push_back(std::move(*option));
      return true;
    });
    return withoutBeaten(std::move(options));
  }

private:
  uint64_t capOf(double repeats) const {
    const Prediction plain = predict(model, lanes).value_or(Prediction{});
    double most = mostLanes;
    double pressure = plain.excess;
    if (const auto cycles = goal.limits[FitTarget::Cycles])
      pressure = std::max(pressure, repeats * plain.cycles / static_cast<double>(*cycles));
    if (goal.savesArea)
      most = std::min(most, 8 * pressure);
    if (const auto blocks = goal.limits[FitTarget::Dsp]; blocks && plain.cost.dsp > 0)
      most = std::min(most, mostProductsABlock * static_cast<double>(*blocks));
    return static_cast<uint64_t>(std::max(most, fewestLanesTried));
  }

  /// Calls `take` for each combination of lanes within the cap, until it returns false.
  bool visit(size_t place, llvm::function_ref<bool()> take) {
    if (place == lanes.size())
      return take();
    const NestModel::Level &level = model.levels[place];
    const uint64_t around = place == 0 ? 1 : products[level.parent];
    for (const uint32_t factor : factors[place]) {
      products[place] = level.fixedLanes != 0 ? around : around * factor;
      if (products[place] > cap)
        break;
      lanes[place] = factor;
      if (!visit(place + 1, take))
        return false;
    }
    return true;
  }

  std::vector<Option> withoutBeaten(std::vector<Option> options) const {
    const auto kindOf = [](const Option &option) {
      return std::tuple(option.widened, option.ordered, option.excess > 1);
    };
    std::vector<std::pair<double, const Option *>> sorted;
    sorted.reserve(options.size());
    for (const Option &option : options)
      sorted.emplace_back(goal.weigh(option.cost), &option);
    std::ranges::stable_sort(sorted, {}, &std::pair<double, const Option *>::first);
    std::map<decltype(kindOf(options.front())), std::pair<double, double>> fastest;
    std::vector<Option> kept;
    for (const Option *option : llvm::make_second_range(sorted)) {
      auto &[alone, linked] =
          fastest.try_emplace(kindOf(*option), HUGE_VAL, HUGE_VAL).first->second;
      if (option->cycles < alone || option->linkedCycles < linked)
        kept.push_back(*option);
      alone = std::min(alone, option->cycles);
      linked = std::min(linked, option->linkedCycles);
    }
    return kept;
  }

  const NestModel &model;
  const Goal &goal;
  Factors lanes;
  uint64_t cap;
  std::vector<Factors> factors;
  std::array<uint64_t, mostLoops> products{};
};

} // namespace

void Option::scale(double ratio) {
  cycles *= ratio;
  linkedCycles *= ratio;
  excess *= ratio;
}

std::optional<Option> optionOf(const NestModel &model, unsigned form, const Factors &lanes) {
  const auto prediction = predict(model, lanes);
  if (!prediction)
    return std::nullopt;
  Option option{*prediction, form, lanes};
  for (const auto [level, count] : llvm::enumerate(lanes))
    option.widened |= count > 1 ? LoopMask{1} << level : 0;
  return option;
}

std::vector<Option> listOptions(const NestModel &model, double repeats, const Goal &goal,
                                size_t effort) {
  return Lister(model, repeats, goal).run(effort);
}

} // namespace weir::fit
