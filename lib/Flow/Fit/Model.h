// A rough model of one nest's cycles and area, which only ranks candidates for building.
#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Target/Device.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::fit {

struct Cost {
  double lut = 0;
  double dsp = 0;
  /// The parts of those that a nest before or after it could use too: the logic and the blocks of
  /// floating-point operators, and the blocks of integer products.
  double floatLut = 0;
  double floatDsp = 0;
  double integerDsp = 0;

  bool operator==(const Cost &) const = default;
  void add(const Cost &other, double times = 1) {
    lut += other.lut * times;
    dsp += other.dsp * times;
    floatLut += other.floatLut * times;
    floatDsp += other.floatDsp * times;
    integerDsp += other.integerDsp * times;
  }

  void scaleShares(double ratio) {
    floatLut *= ratio;
    floatDsp *= ratio;
    integerDsp *= ratio;
  }
};

/// One bit for each loop of a nest.
using LoopMask = uint32_t;
inline constexpr size_t mostLoops = 32;
/// One number for each loop of a nest.
using Factors = llvm::SmallVector<uint32_t, 8>;

/// A nest in one order of its loops. It holds nothing of the graph that it was read from.
struct NestModel {
  struct Level {
    std::string name;
    /// Of the loop around it, and one past the last of the loops inside it.
    size_t parent = 0;
    size_t end = 0;
    /// It and the loops around it.
    LoopMask path = 0;
    uint64_t trips = 1;
    /// The lanes that a pragma gives it, or 0.
    uint64_t fixedLanes = 0;
    bool takesAnyLanes = false;
    bool mayUnrollFully = false;
    bool mayStayRolled = false;
    double leastII = 1;
    /// The cycles that one iteration's variables, or its stores, take to reach the next.
    double variableDelay = 0;
    double memoryDelay = 0;
    /// Inner loops that are shorter than `memoryDelay` drain, where others would get a longer II.
    bool drains = false;
    /// Why its iterations cannot run side by side, or empty.
    std::string obstacle;
    /// The most cycles that a `performance` pragma allows one run of it.
    std::optional<uint64_t> target;

    bool operator==(const Level &) const = default;
    bool takes(uint64_t lanes) const;
  };

  struct Access {
    enum class Medium : uint8_t { Banks, Rom, Ram, Bus, Stream };

    std::string name;
    Medium medium = Medium::Banks;
    bool isStore = false;
    bool isPort = false;
    /// Code outside the nest uses the array too.
    bool isShared = false;
    /// Its place among the arrays that the nest has in common with others, or -1.
    int link = -1;
    /// From the first element that the nest reaches to the last.
    double elements = 1;
    std::vector<uint64_t> sizes;
    /// As `pitchesOf` gives them.
    std::vector<uint64_t> pitches;
    /// The elements in a beat of its bus, or in a word of its stream where they cannot be chosen.
    uint32_t beat = 1;
    /// It surely reaches every element.
    bool isWhole = false;
    /// The nest touches the array elsewhere too.
    bool isRevisited = false;
    double width = 1;
    size_t level = 0;
    LoopMask varies = 0;
    /// The loops on which a subscript depends in no affine way.
    LoopMask irregular = 0;
    /// For each dimension, and then for the row-major address: the step with each loop.
    std::vector<std::vector<double>> steps;

    bool operator==(const Access &) const = default;
  };

  /// Operations that vary along the same loops.
  struct Work {
    LoopMask varies = 0;
    /// For a product with a coefficient from a table: unrolling these makes that a constant.
    LoopMask choosers = 0;
    /// For a narrow product: the loops along which just one factor varies, and how many of those
    /// products a DSP block holds.
    LoopMask across = 0;
    uint32_t packing = 0;
    Cost cost;
    /// As lowering leaves them.
    double operations = 1;

    bool operator==(const Work &) const = default;
  };

  /// In order of their start, so the outermost comes first.
  std::vector<Level> levels;
  std::vector<Access> accesses;
  std::vector<Work> work;
  /// The cycles that a pipeline takes to drain.
  double depth = 0;
  /// It stands in a loop around tasks, so it may start each run while the last is being read.
  bool isRepeated = false;

  bool operator==(const NestModel &) const = default;
};

/// `links` are the arrays that could stream to or from the nest. Nothing if it has too many loops.
std::optional<NestModel> readNest(const Kernel &kernel, Loop &root,
                                  llvm::ArrayRef<const Memory *> links, bool isRepeated,
                                  const Device &device);

/// So many that what a call spends besides its frames does not count.
inline constexpr uint64_t nominalFrames = 1 << 24;

/// The outermost nests whose lengths one argument sets, as a number of frames does.
std::vector<Loop *> frameLoopsOf(const Kernel &kernel);
/// That argument, or null.
const Port *portCounting(const Loop &loop);

/// The cycles that a `performance` pragma allows, if it is well formed.
std::optional<uint64_t> targetOf(const Pragma &pragma, const Device &device);

/// As `nominalCycles` counts them.
uint64_t nominalTrips(const Loop &loop);

struct Prediction {
  double cycles = 0;
  /// The same where the arrays in `ordered` are streams.
  double linkedCycles = 0;
  Cost cost;
  /// The links that it writes or reads in row-major order.
  uint32_t ordered = 0;
  /// The largest ratio of a loop's cycles to its target.
  double excess = 0;
  /// The access whose port decides the cycles, or -1.
  int busiest = -1;
};

/// How the lanes of an access of a flat port lie among its banks.
struct Spread {
  double banks = 1;
  /// Those that each lane chooses among.
  double ways = 1;
};

Spread spreadOf(const NestModel &nest, const NestModel::Access &access, const Factors &lanes);

/// Nothing unless the passes can build the nest with these lanes.
std::optional<Prediction> predict(const NestModel &nest, const Factors &lanes);

} // namespace weir::fit
