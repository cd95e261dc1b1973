// Seeded task graphs, sized by weir and judged by a plain simulation of their own.

#include "weir/Analysis/Rates.h"
#include "weir/Graph/Builder.h"
#include "weir/Passes/Dataflow.h"
#include "weir/Schedule/Schedule.h"

#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <numeric>
#include <random>

namespace weir {
namespace {

using Depths = std::vector<uint64_t>;

/// In each frame, `words` transfers at every `stride`-th step from `first`.
struct Tap {
  size_t channel = 0;
  bool isWrite = false;
  unsigned first = 0;
  unsigned stride = 1;
  unsigned words = 1;
  const Op *op = nullptr;

  bool firesAt(unsigned step) const {
    return step >= first && step < first + (words * stride) && (step - first) % stride == 0;
  }
};

struct Node {
  unsigned steps = 0;
  unsigned multiplies = 0;
  std::vector<Tap> taps;
  const LoopInfo *info = nullptr;
};

class Network {
public:
  /// With `mostStretch`, arguments give the frames and multiply all counts within a frame.
  Network(unsigned seed, unsigned frameCount, unsigned scale, unsigned mostStretch = 0)
      : frames(frameCount) {
    if (mostStretch != 0)
      for (const unsigned most : {mostStretch, frames})
        kernel.ports.push_back({.element = {.bits = 16}, .promised = Interval{1, most}});
    std::mt19937 random(seed);
    nodes.resize(3 + (random() % 3));
    for (Node &node : nodes)
      node = {.steps = scale * (8 + (4 * static_cast<unsigned>(random() % 2))),
              .multiplies = static_cast<unsigned>(random() % 5)};
    for (size_t to = 1; to < nodes.size(); ++to)
      for (size_t from = 0; from < to; ++from)
        if (from + 1 == to || random() % 3 == 0)
          connect(from, to, scale << (random() % 4), random);
    buildKernel();
    Diagnostics diagnostics;
    PassContext context{diagnostics};
    scheduleKernel(kernel, context.device, diagnostics);
    checkSchedule(kernel);
    if (mostStretch == 0)
      sizeFifos(kernel, context);
  }

  /// Chooses the arguments for `simulate`.
  void call(unsigned stretchBy, unsigned frameCount) {
    for (Node &node : nodes) {
      node.steps = node.steps / stretch * stretchBy;
      for (Tap &tap : node.taps)
        for (unsigned *count : {&tap.first, &tap.words})
          *count = *count / stretch * stretchBy;
    }
    stretch = stretchBy;
    frames = frameCount;
  }

  Depths depths() const {
    Depths result;
    for (const Channel &channel : kernel.channels)
      result.push_back(channel.depth);
    return result;
  }
  /// The cycles of a run, or nothing on a deadlock. With a seed, stages also stall at random.
  std::optional<uint64_t> simulate(const Depths &sizes, unsigned stallSeed = 0) const;

  Kernel kernel;

private:
  /// The iteration in each stage of a node's pipeline, or -1.
  using Stages = std::vector<int64_t>;

  void connect(size_t from, size_t to, unsigned words, std::mt19937 &random) {
    for (const size_t end : {from, to}) {
      Node &node = nodes[end];
      const unsigned stride = 2 * words <= node.steps && random() % 2 == 0 ? 2 : 1;
      const auto first = static_cast<unsigned>(random() % (node.steps - (words * stride) + 1));
      node.taps.push_back({kernel.channels.size(), end == from, first, stride, words});
    }
    kernel.channels.push_back({.name = "c", .element = {16}});
  }
  void buildKernel();
  void buildLoop(Builder &build, Node &node);
  size_t firstFreeStage(const Node &node, const Stages &stages, const Depths &levels,
                        const Depths &sizes) const;

  unsigned frames = 0;
  unsigned stretch = 1;
  std::vector<Node> nodes;
};

void Network::buildLoop(Builder &build, Node &node) {
  LoopInfo &info = kernel.loopInfos.emplace_back();
  node.info = &info;
  const auto argumentOr = [&](size_t index, unsigned fixed) {
    return kernel.ports.empty() ? build.constant(16, fixed)
                                : build.input(kernel.ports[index], kernel.ports[index].promised);
  };
  const auto stretched = [&](unsigned count) {
    return build.withConstant(Opcode::Mul, argumentOr(0, 1), count);
  };
  Loop &loop = build.beginLoop(info, build.boolean(true), nullptr);
  Op *step = build.addVariable(loop, build.constant(16, 0));
  Op *frame = build.addVariable(loop, build.constant(16, 0));
  auto predicateOf = [&](const Tap &tap) {
    Op *since = build.binary(Opcode::Sub, step, stretched(tap.first));
    return build.bitAnd(build.compare(Opcode::ULt, since, stretched(tap.words * tap.stride)),
                        build.equals(build.withConstant(Opcode::And, since, tap.stride - 1), 0));
  };
  Op *value = step;
  for (Tap &tap : llvm::make_filter_range(node.taps, std::not_fn(&Tap::isWrite))) {
    Op *word = build.read(kernel.channels[tap.channel], predicateOf(tap));
    tap.op = word;
    value = build.bitXor(value, word);
  }
  for (unsigned i = 0; i < node.multiplies; ++i)
    value = build.mul(value, value);
  for (Tap &tap : llvm::make_filter_range(node.taps, std::mem_fn(&Tap::isWrite)))
    tap.op = build.write(kernel.channels[tap.channel], value, predicateOf(tap));
  Op *wraps =
      build.compare(Opcode::Eq, step, build.withConstant(Opcode::Sub, stretched(node.steps), 1));
  Builder::setNext(
      step, build.select(wraps, build.constant(16, 0), build.withConstant(Opcode::Add, step, 1)));
  Builder::setNext(frame, build.add(frame, build.resize(wraps, 16)));
  Op *lastFrame = build.withConstant(Opcode::Sub, argumentOr(1, frames), 1);
  build.endLoop(build.bitNot(build.bitAnd(wraps, build.compare(Opcode::Eq, frame, lastFrame))));
}

void Network::buildKernel() {
  Builder build(kernel, *kernel.body);
  std::vector<Task *> tasks;
  for (Node &node : nodes) {
    tasks.push_back(&build.beginTask(kernel.taskInfos.emplace_back()));
    buildLoop(build, node);
    build.endTask();
  }
  build.dataflow(tasks, build.boolean(true));
}

size_t Network::firstFreeStage(const Node &node, const Stages &stages, const Depths &levels,
                               const Depths &sizes) const {
  size_t first = 0;
  for (const Tap &tap : node.taps)
    if (const int64_t iteration = stages[kernel.schedule()[*tap.op].cycle];
        iteration >= 0 && tap.firesAt(iteration % node.steps) &&
        levels[tap.channel] == (tap.isWrite ? sizes[tap.channel] : 0))
      first = std::max<size_t>(first, kernel.schedule()[*tap.op].cycle + 1);
  return first;
}

std::optional<uint64_t> Network::simulate(const Depths &sizes, unsigned stallSeed) const {
  std::minstd_rand random(stallSeed + 1);
  std::vector<Stages> pipelines;
  for (const Node &node : nodes)
    pipelines.emplace_back(kernel.schedule()[*node.info].depth + 1, -1);
  std::vector<int64_t> started(nodes.size());
  Depths levels(sizes.size());
  for (uint64_t cycle = 0;; ++cycle) {
    const Depths before = levels;
    bool isBusy = false;
    bool canMove = false;
    for (auto [node, stages, count] : llvm::zip(nodes, pipelines, started)) {
      if (stages[0] < 0 && count < int64_t{node.steps} * frames)
        stages[0] = count++;
      size_t first = firstFreeStage(node, stages, before, sizes);
      for (size_t stage = 0; stage + 1 < stages.size(); ++stage) {
        isBusy |= stages[stage] >= 0;
        canMove |= stages[stage] >= 0 && stage >= first;
      }
      if (stallSeed != 0 && random() % 8 < (stallSeed + static_cast<uint64_t>(count / 16)) % 8)
        first = std::max<size_t>(first, random() % stages.size());
      for (const Tap &tap : node.taps)
        if (const int64_t iteration = stages[kernel.schedule()[*tap.op].cycle];
            kernel.schedule()[*tap.op].cycle >= first && iteration >= 0 &&
            tap.firesAt(iteration % node.steps))
          levels[tap.channel] += tap.isWrite ? 1 : -1;
      for (size_t stage = stages.size() - 1; stage-- > first;)
        stages[stage + 1] = std::exchange(stages[stage], -1);
    }
    if (!canMove)
      return isBusy ? std::nullopt : std::optional(cycle);
  }
}

uint64_t totalOf(const Depths &depths) {
  return std::accumulate(depths.begin(), depths.end(), uint64_t{0});
}

/// Whether some way of adding `extra` words to the FIFOs from `first` on is good.
bool canSpend(Depths depths, size_t first, uint64_t extra,
              llvm::function_ref<bool(const Depths &)> isGood) {
  if (first + 1 == depths.size()) {
    depths.back() += extra;
    return isGood(depths);
  }
  for (uint64_t own = 0; own <= extra; ++own, ++depths[first])
    if (canSpend(depths, first + 1, extra - own, isGood))
      return true;
  return false;
}

TEST(SizeFifos, DepthsAreSafeFastAndNearTheLeast) {
  uint64_t ours = 0;
  uint64_t least = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Network network(seed, 10, 1);
    const Depths depths = network.depths();
    const Depths ample(depths.size(), 1000);
    const uint64_t ideal = network.simulate(ample).value_or(0);
    auto isFast = [&](const Depths &sizes) {
      return network.simulate(sizes).value_or(UINT64_MAX) <= ideal + (ideal / 256);
    };
    auto isGood = [&](const Depths &sizes) {
      return isFast(sizes) && llvm::all_of(llvm::seq(1U, 9U), [&](unsigned stalls) {
               return network.simulate(sizes, stalls).has_value();
             });
    };
    ASSERT_TRUE(isGood(depths));
    for (const Channel &channel : network.kernel.channels)
      EXPECT_EQ(channel.sizing, Channel::Sizing::Proved);

    // No FIFO can do with less than it needs when all others are ample.
    Depths floors;
    for (size_t channel = 0; channel < depths.size(); ++channel) {
      Depths trial = ample;
      for (trial[channel] = 1; !isFast(trial);)
        ++trial[channel];
      floors.push_back(trial[channel]);
    }
    uint64_t total = totalOf(floors);
    while (total < totalOf(depths) && !canSpend(floors, 0, total - totalOf(floors), isGood))
      ++total;
    EXPECT_LE(totalOf(depths) * 10, total * 11);
    ours += totalOf(depths);
    least += total;
  }
  RecordProperty("words", std::to_string(ours) + " against " + std::to_string(least));
}

TEST(SizeFifos, ProvedDepthsServeEveryArgument) {
  constexpr unsigned mostStretch = 12;
  unsigned deepened = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Network network(seed, 1000, 1, mostStretch);
    std::vector<Channel *> channels;
    for (Channel &channel : network.kernel.channels)
      channels.emplace_back(&channel)->depth = 1;
    const std::optional<Depths> depths = proveDepths(network.kernel, channels);
    ASSERT_TRUE(depths);
    deepened += totalOf(*depths) > depths->size() ? 1 : 0;
    // No FIFO needs more than a frame, which is at most 8 words before it is stretched.
    EXPECT_LE(*llvm::max_element(*depths), 8 * mostStretch);
    for (unsigned stretch = 1; stretch <= mostStretch; ++stretch) {
      network.call(stretch, 1 + (stretch % 4));
      for (const unsigned stalls : {0, 5})
        EXPECT_TRUE(network.simulate(*depths, stalls)) << stretch;
    }
  }
  EXPECT_GE(deepened, 4U);
}

TEST(SizeFifos, SkippingPeriodsLosesNoCycle) {
  // The call, the region and each loop take a cycle to start, and the first two one to end.
  constexpr uint64_t overhead = 5;
  for (unsigned seed = 100; seed < 112; ++seed) {
    SCOPED_TRACE(seed);
    const Network network(seed, 70 + seed, 1 + (seed % 4 * 7));
    EXPECT_EQ(estimateCycles(network.kernel),
              network.simulate(network.depths()).value_or(0) + overhead);
  }
}

TEST(SizeFifos, DepthsOfAHugeRunAreProved) {
  const Network network(7, 60000, 500);
  EXPECT_GE(estimateCycles(network.kernel), uint64_t{60000} * 500 * 8);
  for (const Channel &channel : network.kernel.channels)
    EXPECT_EQ(channel.sizing, Channel::Sizing::Proved);
}

} // namespace
} // namespace weir
