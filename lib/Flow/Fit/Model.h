// A rough model of one nest's cycles and area, which only ranks candidates for building.
#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Target/Device.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::fit {

struct Cost {
  double lut = 0;
  double dsp = 0;

  void add(const Cost &other, double times = 1) {
    lut += other.lut * times;
    dsp += other.dsp * times;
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
    double elements = 1;
    double width = 1;
    size_t level = 0;
    LoopMask varies = 0;
    /// The loops on which a subscript depends in no affine way.
    LoopMask irregular = 0;
    /// For each dimension, and then for the row-major address: the step with each loop.
    std::vector<std::vector<double>> steps;
  };

  /// In order of their start, so the outermost comes first.
  std::vector<Level> levels;
  std::vector<Access> accesses;
  /// The operations, by the loops along which they vary. For products with a coefficient from a
  /// table, also by the loops that choose it: unrolling those makes it a constant.
  std::vector<std::pair<std::pair<LoopMask, LoopMask>, Cost>> costs;
  /// The cycles that a pipeline takes to drain.
  double depth = 0;
};

/// `links` are the arrays that could stream to or from the nest. Nothing if it has too many loops.
std::optional<NestModel> readNest(const Kernel &kernel, Loop &root,
                                  llvm::ArrayRef<const Memory *> links, const Device &device);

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

/// Nothing unless the passes can build the nest with these lanes.
std::optional<Prediction> predict(const NestModel &nest, const Factors &lanes);

} // namespace weir::fit
