#include "weir/Analysis/Rates.h"
#include "weir/Schedule/Combinational.h"
#include "weir/Schedule/Schedule.h"

namespace weir {
namespace {

constexpr int64_t maxEffort = 20'000'000;
/// Many tasks at unlike rates never repeat themselves, so each cycle of each is simulated.
constexpr int64_t effortATask = 1'000'000;

std::optional<uint64_t> cyclesOf(const Traffic &traffic) {
  if (!traffic.isComplete)
    return std::nullopt;
  std::vector<uint64_t> depths;
  depths.reserve(traffic.links.size());
  for (const Traffic::Link &link : traffic.links)
    depths.push_back(link.writer.words == link.reader.words ? link.channel->depth
                                                            : TokenSimulation::ignored);
  int64_t effort =
      std::clamp(effortATask * std::ssize(traffic.processes), maxEffort, 5 * maxEffort);
  const TokenSimulation run = simulateTokens(traffic, depths, {}, effort);
  return run.finished() ? std::optional(run.cycles) : std::nullopt;
}

} // namespace

std::optional<uint64_t> estimateCycles(const Kernel &kernel) {
  if (isCombinational(kernel))
    return 1;
  const Traffic traffic = traceTraffic(kernel, 1);
  return traffic.certainty == Certainty::Fixed ? cyclesOf(traffic) : std::nullopt;
}

uint64_t nominalCycles(const Kernel &kernel, uint64_t unhinted) {
  return cyclesOf(traceTraffic(kernel, largestTripHint(kernel).value_or(unhinted))).value_or(0);
}

} // namespace weir
