// The two checks of a schedule accept a good one, and refuse each way to spoil it.

#include "weir/Graph/Parser.h"
#include "weir/Schedule/AccessOrder.h"
#include "weir/Schedule/Schedule.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

/// `a[i + 1] = a[i] + 1`, which also sends each sum twice.
constexpr std::string_view good = R"(kernel @chain
  array @a : i8[16] {isStatic}
  stream @q : i8
  schedule {pipelines=[{loop=@each, ii=2, depth=3}]}
  loop @each
    %i = variable i4 0 then %j : i4 -> %last
    %j = add %i, i4 1 : i4
    %x = load @a[%i] : i8 at {latency=1, port=1}
    %y = add %x, i8 1 : i8 at {cycle=1}
    store @a[%j], %y at {cycle=1}
    write @q, %y at {cycle=1}
    write @q, %x at {cycle=2}
    %more = ult %j, i4 8 : i1
  end unless %more
)";

using Edits = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::unique_ptr<Kernel> edited(Edits edits) {
  std::string text(good);
  for (const auto &[from, to] : edits)
    text.replace(text.find(from), from.size(), to);
  return parseKernel(text, "chain.weir");
}

std::string complaintOf(llvm::function_ref<void()> check) {
  try {
    check();
  } catch (const Failure &failure) {
    return failure.diagnostic.message;
  }
  return "none";
}

std::string byRules(Edits edits) {
  return complaintOf([&] { checkSchedule(*edited(edits)); });
}

std::string byRunning(Edits edits) {
  return complaintOf([&] {
    const auto kernel = edited(edits);
    Interpreter interpreter(*kernel);
    interpreter.onAccess = watchAccessOrder(kernel->schedule());
    PortData ports;
    interpreter.call(ports);
  });
}

#define EXPECT_SAYS(COMPLAINT, WORDS) EXPECT_PRED_FORMAT2(testing::IsSubstring, WORDS, COMPLAINT)

TEST(ScheduleCheck, AcceptsAGoodSchedule) {
  EXPECT_EQ(byRules({}), "none");
  EXPECT_EQ(byRunning({}), "none");
}

TEST(ScheduleCheck, RefusesEachBrokenRule) {
  EXPECT_SAYS(byRules({{"i8 at {cycle=1}", "i8"}}), "an operand is not ready");
  EXPECT_SAYS(byRules({{"depth=3", "depth=2"}}), "it ends after the pipeline");
  EXPECT_SAYS(byRules({{"8 : i1", "8 : i1 at {cycle=2}"}}), "the exit test is late");
  EXPECT_SAYS(byRules({{"port=1", "port=2"}}), "no such port");
  EXPECT_SAYS(byRules({{"%x at {cycle=2}", "%x at {cycle=1}"}}), "passes an access of its channel");
  EXPECT_SAYS(byRules({{"%x at {cycle=2}", "%x at {cycle=3}"}, {"depth=3", "depth=4"}}),
              "of the iteration before");
  EXPECT_SAYS(byRules({{"ii=2, ", ""}}), "the loop has no II");
  EXPECT_SAYS(byRules({{"[%j], %y at {cycle=1}", "[%j], %y at {cycle=2}"}}),
              "in an earlier iteration");
}

TEST(ScheduleCheck, RunningFindsAccessesThatPassEachOther) {
  const Edits late = {{"[%j], %y at {cycle=1}", "[%j], %y at {cycle=2}"}};
  EXPECT_SAYS(byRunning(late), "in iteration 1 of 'each', this load of element 1 of 'a' passes");
  EXPECT_EQ(byRunning({*late.begin(), {"load @a[%i]", "load @a[i4 0]"}}), "none");
}

} // namespace
} // namespace weir
