// The answers of `IndexSets` against those that running each nest gives.

#include "weir/Analysis/IndexSets.h"
#include "RandomNest.h"
#include "weir/Graph/Printer.h"

#include <gtest/gtest.h>

#include <set>

namespace weir {
namespace {

TEST(IndexSets, BoundsAndValuesAreThoseOfEnumeration) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    RandomNest nest(seed);
    if (!nest.store)
      continue;
    Op *subscript = nest.store->subscripts().front();
    std::set<int64_t> seen;
    for (int64_t n = 0; n <= RandomNest::largestArgument; ++n)
      nest.forEachIteration(n, [&](uint64_t) {
        if (nest.valueOf(nest.store->predicate))
          seen.insert(nest.valueOf(subscript));
      });
    SCOPED_TRACE(std::to_string(seed) + printKernel(nest.kernel));
    IndexSets sets(nest.loops.size());
    const Site site{nest.loops, {nest.store->predicate}};
    ASSERT_EQ(sets.mayRun(site), !seen.empty());
    if (seen.empty())
      continue;
    const Linear form = linearize(subscript);
    EXPECT_TRUE(sets.bounds(site, form) == (Interval{*seen.begin(), *seen.rbegin()}));
    EXPECT_EQ(sets.values(site, form, 64), std::vector(seen.begin(), seen.end()));
  }
}

TEST(IndexSets, CoverIsThatOfEnumeration) {
  unsigned covered = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    RandomNest nest(seed);
    if (!nest.store || !nest.store->subscripts().front()->is(Opcode::URem))
      continue;
    Op *subscript = nest.store->subscripts().front();
    const uint64_t size = *subscript->operands[1]->asConstant();
    bool covers = true;
    for (int64_t n = 0; n <= RandomNest::largestArgument; ++n) {
      std::set<int64_t> seen;
      nest.forEachIteration(n, [&](uint64_t) {
        if (nest.valueOf(nest.store->predicate))
          seen.insert(nest.valueOf(subscript));
      });
      covers &= seen.size() == size;
    }
    const Sweep sweep{nest.loops, {{nest.store->predicate}}, nest.store, {linearize(subscript)}};
    EXPECT_EQ(IndexSets(nest.loops.size()).cover(sweep, Size{size}), covers)
        << seed << printKernel(nest.kernel);
    covered += covers ? 1 : 0;
  }
  EXPECT_GE(covered, 2U);
}

} // namespace
} // namespace weir
