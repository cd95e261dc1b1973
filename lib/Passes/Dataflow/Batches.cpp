#include "Dataflow.h"
#include "weir/Analysis/Rates.h"
#include "weir/Passes/Dataflow.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace dataflow;

/// The frames that a batch is taken to have at most, where nothing bounds its loop.
constexpr uint64_t mostFrames = uint64_t{1} << 31;

class Batcher : public LoopDistributor {
public:
  Batcher(Kernel &target, const LoopInfo &chosen) : LoopDistributor(target), info(chosen) {}

  std::vector<Memory *> batches;

private:
  bool accepts(const Loop &loop, const Op &region) const override {
    const auto mayRunAhead = [&](const SharedMemory &shared) {
      if (shared.memory->port)
        return llvm::none_of(shared.uses, [](const Use &use) { return use.store; });
      return shared.flowsForward() && isPrivateTo(kernel, loop, *shared.memory);
    };
    return loop.info == &info && loop.isCounted() && loop.count()->width() <= 32 &&
           streamsForward(region) && llvm::all_of(sharedMemories(region), mayRunAhead);
  }

  void prepare(const Loop &loop, const Op &region) override {
    allowForLookahead(region);
    const auto frames = static_cast<uint64_t>(loop.count()->unsignedRange()->high);
    for (const SharedMemory &shared : sharedMemories(region))
      if (!shared.memory->port && !isStacked(*shared.memory))
        batches.push_back(&stack(*shared.memory, {std::min(frames, mostFrames)}));
  }

  void rewriteIteration(const Op &region, size_t task, Loop &copy) override {
    for (const SharedMemory &shared : sharedMemories(region))
      chooseLayer(*shared.memory, copy.index);
    rewriteRegion(region.tasks[task]->body);
  }

  const LoopInfo &info;
};

} // namespace

std::optional<std::vector<Memory *>> formBatch(Kernel &kernel, const LoopInfo &loop) {
  Batcher batcher(kernel, loop);
  if (!batcher.distribute())
    return std::nullopt;
  spliceRegions(kernel);
  return batcher.batches;
}

} // namespace weir
