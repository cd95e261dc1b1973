#include "weir/Schedule/Schedule.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {

void transferResults(const Kernel &scheduled, Kernel &copy) {
  // Lowering only appends records, so those of the copy pair up with the first of each list.
  for (const auto [own, channel] : llvm::zip(scheduled.channels, copy.channels)) {
    channel.depth = own.depth;
    channel.sizing = own.sizing;
    channel.vitisMargin = own.vitisMargin;
  }

  const Schedule &schedule = scheduled.schedule();
  Schedule &results = copy.body->schedule = {.callII = schedule.callII};
  llvm::DenseMap<const LoopInfo *, const LoopInfo *> loops;
  for (const auto [own, info] : llvm::zip(scheduled.loopInfos, copy.loopInfos))
    loops[&own] = &info;
  if (schedule.callII != 0)
    loops[scheduled.calls] = &recordOfCalls(copy);
  for (Schedule::Pipeline pipeline : schedule.pipelines)
    if ((pipeline.loop = loops.lookup(pipeline.loop)))
      results.pipelines.push_back(std::move(pipeline));

  llvm::DenseMap<const Port *, StorageType> needs;
  walk(scheduled.body->top, [&](const Op &op) {
    if (!op.isAccess() || op.memory->port == nullptr || op.memory->isRegisters())
      return;
    StorageType &need = needs.try_emplace(op.memory->port, StorageType::Ram1P).first->second;
    if (schedule[op].port > 0 && need != StorageType::RamT2P)
      need = op.is(Opcode::Store) ? StorageType::RamT2P : StorageType::Ram2P;
  });
  for (const auto [own, port] : llvm::zip(scheduled.ports, copy.ports))
    if (port.memory != nullptr && port.memory->storage == StorageType::Automatic)
      port.memory->storage = needs.lookup(&own);
}

} // namespace weir
