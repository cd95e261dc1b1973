#include "Dataflow.h"
#include "weir/Analysis/VitisRules.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Passes/Dataflow.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace dataflow;

/// Two FIFOs act as semaphores. The writer of an array puts a token into `claims` before it starts
/// on a buffer, and one into `filled` afterwards. The reader takes them out in the opposite order.
/// As `claims` holds one token for each buffer, the writer waits when none is free.
class PingPonger : public LoopDistributor {
public:
  PingPonger(Kernel &target, bool mayInfer) : LoopDistributor(target), infer(mayInfer) {}

private:
  struct Handover {
    size_t writer = 0;
    size_t reader = 0;
    Channel *claims = nullptr;
    Channel *filled = nullptr;
  };

  bool accepts(const Loop &loop, const Op &region) const override {
    if (!infer && isCanonicalDataflowLoop(loop) && !findPragma(loop.info->pragmas, "dataflow"))
      return false;
    return llvm::all_of(sharedMemories(region), [](const SharedMemory &shared) {
      return shared.memory->port == nullptr && shared.uses.size() == 2 && shared.flowsForward();
    });
  }
  void prepare(const Loop &loop, const Op &region) override;
  void rewriteIteration(const Op &region, size_t task, Loop &copy) override;
  Channel &makeSignal(const Memory &memory, std::string_view role, uint64_t depth);

  bool infer;
  llvm::DenseMap<const Op *, std::vector<Handover>> handovers;
};

Channel &PingPonger::makeSignal(const Memory &memory, std::string_view role, uint64_t depth) {
  return kernel.channels.emplace_back(Channel{.name = fmt::format("{}_{}", memory.name, role),
                                              .location = memory.location,
                                              .element = {1},
                                              .depth = depth,
                                              .sizing = Channel::Sizing::Proved,
                                              .handsOver = true});
}

void PingPonger::prepare(const Loop &loop, const Op &region) {
  for (const SharedMemory &shared : sharedMemories(region)) {
    const Memory &memory = *shared.memory;
    const unsigned buffers = isPrivateTo(kernel, loop, memory) ? 2 : 1;
    if (buffers == 2 && !isStacked(memory))
      stack(memory, {2, true});
    handovers[&region].push_back({shared.uses[0].task, shared.uses[1].task,
                                  &makeSignal(memory, "claims", buffers),
                                  &makeSignal(memory, "filled", buffers)});
  }
}

void PingPonger::rewriteIteration(const Op &region, size_t task, Loop &copy) {
  Op *always = build.boolean(true);
  Op *half = Builder::named(build.addVariable(copy, build.boolean(false)), "half");
  Builder::setNext(half, build.bitNot(half));
  for (const SharedMemory &shared : sharedMemories(region))
    chooseLayer(*shared.memory, half);

  const std::vector<Handover> own = handovers.lookup(&region);
  build.location = region.tasks[task]->info->location;
  for (const Handover &handover : own)
    if (handover.reader == task)
      build.read(*handover.filled, always);
    else if (handover.writer == task)
      build.write(*handover.claims, always, always);
  rewriteRegion(region.tasks[task]->body);
  for (const Handover &handover : own)
    if (handover.reader == task)
      build.read(*handover.claims, always);
    else if (handover.writer == task)
      build.write(*handover.filled, always, always);
}

} // namespace

void overlapIterations(Kernel &kernel, PassContext &context) {
  if (!regionsOf(kernel).empty())
    PingPonger(kernel, context.infer).distribute();
}

} // namespace weir
