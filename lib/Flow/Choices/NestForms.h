// The forms in which a nest of short loops can be built, and what each promises. A promise only
// decides which forms are worth building; the schedule of the built form decides which is kept.
#pragma once

#include "weir/Passes/Context.h"

namespace weir::forms {

/// From the smallest hardware to the largest.
enum class Form {
  Written,
  /// The short loops run two iterations side by side, one on each port of a RAM.
  Paired,
  /// The parent moves inside its short loop, so that the steps of several slow sums take turns.
  Swapped,
  SwappedPaired,
  /// The short loops are unrolled, and the parent is the pipeline. Vitis does this unasked.
  Unrolled,
};
constexpr size_t formCount = 5;

using Pipelines = llvm::ArrayRef<Schedule::Pipeline>;

/// Passes copy the records of loops, so a built loop is known by its place in the source.
const Schedule::Pipeline *pipelineOf(const LoopInfo &source, Pipelines built);

/// A loop that holds only short loops, none of which has a directive.
struct Parent {
  const Loop *loop = nullptr;
  /// In one run of the nest, or 0 if that is no constant.
  uint64_t iterations = 0;
  std::vector<const Loop *> shortLoops;
  /// Those that `Paired` would speed up.
  std::vector<const Loop *> pairable;
  /// By form: the likely cycles of an iteration, or 0 if it cannot take that form.
  std::array<double, formCount> promises{};
  Form form = Form::Written;

  double promise(Form other) const { return promises[static_cast<size_t>(other)]; }
};

/// An outermost loop. Its cycles can be counted apart from the rest of the kernel.
struct Nest {
  std::vector<Location> loops;
  std::vector<Parent> parents;
};

/// The nests of `source` that hold a parent. `built` is its schedule as written.
std::vector<Nest> findNests(const Kernel &source, Pipelines built);

/// A copy of `source` in which each parent has its form.
std::unique_ptr<Kernel> applyForms(const Kernel &source, llvm::ArrayRef<Nest> nests,
                                   PassContext &context);

} // namespace weir::forms
