#include "Plans.h"

#include "weir/Analysis/Polynomial.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {

std::vector<double> slopesOf(llvm::ArrayRef<Linear> forms, llvm::ArrayRef<Loop *> loops) {
  std::vector<double> slopes(loops.size());
  for (const Linear &form : forms) {
    const Polynomial trend = trendOf(form);
    for (auto [slope, loop] : llvm::zip(slopes, loops))
      if (const auto own = static_cast<double>(trend.coefficientOf(loop->index)); own != 0)
        slope = slope == 0 ? own : std::max(slope, own);
  }
  return slopes;
}

llvm::ArrayRef<Loop *> rectangularLoops(llvm::ArrayRef<Loop *> loops, Obstacle &obstacle) {
  const auto regular = loops.take_while([](const Loop *loop) { return isRectangular(*loop); });
  if (regular.size() < loops.size()) {
    const LoopInfo &info = *loops[regular.size()]->info;
    obstacle = {info.location, fmt::format("the iterations of loop '{}' depend on more than the "
                                           "kernel's scalar inputs",
                                           info.name)};
  }
  return regular;
}

std::vector<uint64_t> largestTrips(IndexSets &sets, llvm::ArrayRef<Loop *> loops) {
  std::vector<uint64_t> trips;
  for (const Loop *loop : loops) {
    const Range count = sets.bounds({{loops.begin(), loops.end()}}, formOf(loop->count()));
    trips.push_back(count ? static_cast<uint64_t>(count->high)
                          : llvm::maxUIntN(std::min(loop->count()->width(), 63U)));
  }
  return trips;
}

Odometer shadowOf(Editor &editor, llvm::ArrayRef<Loop *> loops, llvm::ArrayRef<uint64_t> trips,
                  const std::string &name) {
  std::vector<Odometer::Digit> digits;
  for (const auto [loop, most] : llvm::zip(loops, trips)) {
    const std::string &index = loop->info->indexName;
    digits.push_back(
        {editor.tripsOf(*loop), most, fmt::format("{}_{}", name, index.empty() ? "step" : index)});
  }
  return {editor.build, digits};
}

Linear stepOf(llvm::ArrayRef<int64_t> slopes, llvm::ArrayRef<Loop *> loops, size_t level) {
  Linear step{slopes[level]};
  for (size_t inner = level + 1; inner < slopes.size(); ++inner)
    step = plus(step, plus(formOf(loops[inner]->count()), {-1}), -slopes[inner]);
  return step;
}

} // namespace weir::reuse
