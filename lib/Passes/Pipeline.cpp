#include "weir/Passes/Pipeline.h"

#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Passes/Bursts.h"
#include "weir/Passes/Calls.h"
#include "weir/Passes/Dataflow.h"
#include "weir/Passes/FloatReductions.h"
#include "weir/Passes/Integers.h"
#include "weir/Passes/LibraryOperators.h"
#include "weir/Passes/Loops.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/NamePorts.h"
#include "weir/Passes/Reuse.h"
#include "weir/Passes/VitisRules.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

constexpr bool inference = true;

constexpr Pass optimizations[] = {
    {"name-ports", namePorts},
    {"simplify", simplify},
    // Words and tasks are still the source's own.
    {"vitis-rules", checkVitisRules},
    // Subscripts are still the source's own.
    {"check-bounds", checkBounds},
    // A loop that data can end is no longer visible once it is unrolled.
    {"early-ends", findEarlyEnds},
    // Nor is the loop that declares a stream.
    {"drain", drainStreams},
    // What follows sees the accesses of one iteration side by side.
    {"unroll", unrollLoops, false, Phase::Source, Phase::Unrolled},
    // Only now is it known which member of an array of streams is meant.
    {"drain-members", drainStreams},
    {"periodic-statics", foldPeriodicStatics, inference},
    // A subscript that only seems to vary would reach every bank.
    {"constant-variables", foldConstantVariables},
    // Later passes compare subscripts dimension by dimension.
    {"subscripts", recoverSubscripts},
    // A word that a variable carries needs no port, buffer or bank.
    {"carry-stores", carryStores, inference},
    {"contract", contractArrays, inference},
    {"promote", promoteIndexedArrays},
    // A clearing loop would count as a second writer of an array between tasks.
    {"fold-clearing", foldClearingLoops, inference},
    // From here to flattening, passes read nests with their trip counts and affine subscripts.
    {"float-reductions", reorderFloatReductions},
    // One store for both arms of a branch can join a burst.
    {"merge-arms", mergeStores},
    {"task-state", keepStateInTasks, inference},
    {"dataflow", formDataflow, false, Phase::Unrolled},
    // It needs the final tasks, to know which arrays pass between them.
    {"plan-reuse", planReuse, false, Phase::Unrolled},
    {"promote-buffers", promoteIndexedArrays},
    // Only what could not become a stream is left to share.
    {"share-arrays", shareRemainingArrays, false, Phase::Unrolled},
    // A searched table needs fewer banks than a counted one.
    {"search", buildSearchTrees, inference},
    // Every access that will need a port is there by now.
    {"banks", assignBanks},
    {"replicate", replicateArrays, inference},
    {"fetch-bounds", fetchBoundsAhead, inference},
    {"port-directions", settleDirections},
    {"bursts", inferBursts},
    {"switches", buildSwitches, inference},
    // Balancing would hide the shifts and masks of a CRC.
    {"xor-networks", flattenXorNetworks, inference},
    {"balance", balanceTrees},
    {"narrow-tables", narrowTables},
    // The bound of a sum comes from a trip count, which flattening removes.
    {"bound-variables", boundVariables},
    {"flatten", flattenNests},
    // Only flat loops can fuse.
    {"reuse-buffers", buildReuseBuffers},
    {"merge-stores", mergeStores},
    // Only flattening shows which iterations are neighbours.
    {"forward", forwardStores, inference},
    {"narrow", narrowWidths},
    // Whether a step is slow depends on its width.
    {"interleave", interleaveReductions, inference},
    {"price-arithmetic", priceArithmetic},
};

constexpr Pass lowerings[] = {
    // Vitis does this and the next two itself, and needs the loops as written for it.
    {"flatten-bursts", flattenBurstNests},
    {"overlap", overlapIterations, false, Phase::Unrolled},
    {"repeat-calls", repeatCalls, false, Phase::Unrolled},
    {"adder-graphs", buildAdderGraphs},
    {"merge-branches", mergeBranches},
    {"operators", inlineLibraryOperators},
    // This and the next match reductions across lanes, which `lower-reductions` spells out.
    {"pack-products", packProducts},
    {"compress-counts", compressCounts},
    {"lower-reductions", lowerReductions},
    // It needs the loops' indices.
    {"reduce-strength", reduceStrength},
    {"lower-counters", lowerCounters},
    // Operators, trees and counters are made wider than they need be.
    {"narrow-lowered", narrowWidths},
    // The widths of its operands decide how a product is built.
    {"multipliers", lowerMultipliers},
    {"merge-adders", mergeAdders},
    // A comparison can be split where a minimum cannot.
    {"lower-extrema", lowerExtrema},
    {"split-slow", splitSlowOperations},
    // Narrowing would part a variable from the static that it stands for.
    {"mask-lines", maskDelayLines},
    // Nothing may come between the loops that it joins.
    {"side-by-side", runSideBySide},
};

constexpr Pass hlsPasses[] = {
    {"pack-hls-products", packProductsAsArithmetic, inference},
};

/// These run only inside other passes, or by name in `weir opt`.
constexpr Pass others[] = {
    {"promote-constant", promoteArrays},
    {"hoist", hoistAccesses},
    {"optimize", [](Kernel &kernel, PassContext &context) { optimize(kernel, context, false); },
     false, Phase::Source, Phase::Banked},
    {"lower", [](Kernel &kernel, PassContext &context) { lowerForHardware(kernel, context); },
     false, Phase::Banked, Phase::Lowered},
};

void runPasses(llvm::ArrayRef<Pass> steps, Kernel &kernel, PassContext &context) {
  for (const Pass &step : steps)
    if (context.infer || !step.isInference)
      runPass(step.name, step.run, kernel, context);
}

} // namespace

void runPass(std::string_view name, void (*pass)(Kernel &, PassContext &), Kernel &kernel,
             PassContext &context) {
  progress = {name, kernel.location};
  pass(kernel, context);
  if (context.afterPass)
    context.afterPass(name, kernel);
}

void optimize(Kernel &kernel, PassContext &context, bool auditsReductions) {
  auto steps = llvm::to_vector(optimizations);
  if (auditsReductions)
    std::ranges::find(steps, &reorderFloatReductions, &Pass::run)->run = auditFloatReductions;
  runPasses(steps, kernel, context);
}

void lowerForHls(Kernel &kernel, PassContext &context) { runPasses(hlsPasses, kernel, context); }

void lowerForHardware(Kernel &kernel, PassContext &context, const Pass *binder) {
  auto steps = llvm::to_vector(lowerings);
  if (binder != nullptr)
    steps.insert(std::ranges::find(steps, &inlineLibraryOperators, &Pass::run), *binder);
  runPasses(steps, kernel, context);
}

void lowerArithmetic(Kernel &kernel, PassContext &context) {
  runPasses({std::ranges::find(lowerings, &inlineLibraryOperators, &Pass::run),
             std::ranges::find(lowerings, &splitSlowOperations, &Pass::run) + 1},
            kernel, context);
}

void prepareOperator(Kernel &kernel, PassContext &context) {
  simplify(kernel, context);
  narrowWidths(kernel, context);
}

std::vector<Pass> allPasses() {
  std::vector<Pass> passes;
  for (const llvm::ArrayRef<Pass> list :
       {llvm::ArrayRef(optimizations), {hlsPasses}, {lowerings}, {others}})
    llvm::append_range(passes, list);
  return passes;
}

void runNested(PassFunction pass, Kernel &kernel, PassContext &context) {
  static const std::vector<Pass> passes = allPasses();
  const std::string name =
      fmt::format("{}.{}", progress.step, std::ranges::find(passes, pass, &Pass::run)->name);
  const llvm::SaveAndRestore outer(progress);
  runPass(intern(name), pass, kernel, context);
}

} // namespace weir
