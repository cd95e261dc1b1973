// Dependence distances against those that running each nest finds.

#include "weir/Analysis/Dependence.h"
#include "RandomNest.h"
#include "weir/Graph/Printer.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

constexpr uint64_t never = UINT64_MAX;

uint64_t enumeratedDistance(RandomNest &nest, const Op &earlier, const Op &later) {
  uint64_t least = never;
  for (int64_t n = 0; n <= RandomNest::largestArgument; ++n) {
    std::map<std::vector<int64_t>, uint64_t> lastTouch;
    nest.forEachIteration(n, [&](uint64_t iteration) {
      const auto touch = lastTouch.find(nest.addressOf(later));
      if (nest.valueOf(later.predicate) && touch != lastTouch.end())
        least = std::min(least, iteration - touch->second);
      if (nest.valueOf(earlier.predicate))
        lastTouch[nest.addressOf(earlier)] = iteration;
    });
  }
  return least;
}

TEST(Dependence, NeverClaimsMoreThanEnumerationFinds) {
  unsigned independent = 0;
  unsigned provedQuickly = 0;
  unsigned proved = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomNest nest(seed);
    if (!nest.store || !nest.load->isAccess())
      continue;
    for (const auto &[earlier, later] :
         {std::pair{nest.store, nest.load}, {nest.load, nest.store}, {nest.store, nest.store}}) {
      const uint64_t truth = enumeratedDistance(nest, *earlier, *later);
      const uint64_t quick = nestDistance(nest.loops, *earlier, *later).value_or(never);
      const uint64_t exact = NestDependences(nest.loops).distance(*earlier, *later).value_or(never);
      ASSERT_LE(quick, exact) << seed << printKernel(nest.kernel);
      ASSERT_LE(exact, truth) << seed << printKernel(nest.kernel);
      independent += truth == never ? 1 : 0;
      provedQuickly += quick == never ? 1 : 0;
      proved += exact == never ? 1 : 0;
    }
  }
  // An analysis that proves nothing is never wrong.
  EXPECT_GE(proved, independent * 9 / 10);
  EXPECT_GT(proved, provedQuickly);
}

TEST(Dependence, AccessesThatMeetInOneIterationMayAlias) {
  unsigned apart = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomNest nest(seed);
    if (!nest.store || !nest.load->isAccess())
      continue;
    const bool mayMeet = mayAlias(*nest.load, *nest.store);
    const bool mustMeet = haveSameAddress(*nest.load, *nest.store);
    apart += mayMeet ? 0 : 1;
    for (int64_t n = 0; n <= RandomNest::largestArgument; ++n)
      nest.forEachIteration(n, [&](uint64_t) {
        const bool isSame = nest.addressOf(*nest.load) == nest.addressOf(*nest.store);
        const bool bothHappen =
            nest.valueOf(nest.load->predicate) && nest.valueOf(nest.store->predicate);
        EXPECT_TRUE(mayMeet || !isSame || !bothHappen) << seed << printKernel(nest.kernel);
        EXPECT_TRUE(isSame || !mustMeet) << seed << printKernel(nest.kernel);
      });
  }
  EXPECT_GE(apart, 30U);
}

} // namespace
} // namespace weir
