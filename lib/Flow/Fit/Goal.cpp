#include "Space.h"

#include <cmath>

namespace weir::fit {
namespace {

using Key = FitTarget::Key;

/// A mid-size UltraScale+ part holds about this many LUTs for each DSP block and block RAM.
constexpr double lutsABlock = 128;
constexpr double lutsARam = 384;

} // namespace

double Goal::weigh(const Cost &cost) const {
  constexpr double emphasis = 200;
  const auto blocks = limits[Key::Dsp];
  const auto luts = limits[Key::Lut];
  double price = lutsABlock;
  if (blocks && luts)
    price = static_cast<double>(*luts + 1) / static_cast<double>(*blocks + 1);
  else if (blocks || luts)
    price = blocks ? lutsABlock * emphasis : lutsABlock / emphasis;
  return cost.lut + (price * cost.dsp);
}

Rank Goal::rank(const Figures &figures, double excess) const {
  const auto overrun = [&](size_t key) {
    const auto limit = static_cast<double>(limits[key].value_or(UINT64_MAX));
    return figures[key] > limit ? std::log((figures[key] + 1) / (limit + 1)) : 0;
  };
  const double area =
      std::log(figures[Key::Lut] + (figures[Key::Ff] / 2) + (lutsABlock * figures[Key::Dsp]) +
               (lutsARam * figures[Key::Bram]) + 1);
  // Twice the area must save about 5% of the cycles.
  constexpr double areaWeight = 0.08;
  Rank rank{.price = savesArea ? area : std::log(figures[Key::Cycles] + 1) + (areaWeight * area)};
  for (size_t key = Key::Dsp; key < figures.size(); ++key)
    rank.crowding += overrun(key);
  if (const double late = overrun(Key::Cycles) + std::log(std::max(excess, 1.0)); late > 0)
    rank.lateness = late + (areaWeight * area);
  return rank;
}

} // namespace weir::fit
