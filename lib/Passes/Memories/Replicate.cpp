#include "Passes/Dataflow/Dataflow.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Passes/Memories.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

/// Unasked, all the copies of an array may fill 16 block RAMs.
constexpr uint64_t mostBits = uint64_t{16} * 18 * 1024;
constexpr size_t mostLoads = 128;

class Replicator : public Rewriter {
public:
  explicit Replicator(Kernel &target) : Rewriter(target) {
    walk(kernel.body->top, [&](const Op &op) {
      if (op.is(Opcode::Loop) && op.loop->isInnermost() && !op.loop->info->pipelineOff)
        for (const Memory *memory : usedMemories(op.loop->body))
          plan(*op.loop, *memory);
    });
  }

  bool hasWork() const { return !moved.empty(); }

private:
  void plan(const Loop &loop, const Memory &memory) {
    const bool isAsked = memory.storage == StorageType::Ram1WnR;
    const bool isFree = memory.storage == StorageType::Automatic && loop.info->pipelinePragma &&
                        memory.allowsAutomaticBanking && memory.role == Memory::Role::Array;
    const std::optional<RamPorts> ports = ramPortsOf(memory);
    const llvm::SmallVector<Op *> loads = accessesOf(loop.body, memory);
    if (memory.port || !ports || (!isAsked && !isFree) || loads.size() > mostLoads ||
        llvm::any_of(loads, [](const Op *op) { return op->is(Opcode::Store); }))
      return;
    const size_t room = size_t{ports->reads} * loop.info->requestedII.value_or(1);
    std::vector<llvm::SmallVector<const Op *>> groups;
    for (const Op *load : loads) {
      const auto clashes = [&](const Op *other) {
        return mayShareBank(*load, *other) && !areExclusive(load->predicate, other->predicate);
      };
      const auto found = llvm::find_if(groups, [&](const auto &group) {
        return std::cmp_less(llvm::count_if(group, clashes), room);
      });
      (found == groups.end() ? groups.emplace_back() : *found).push_back(load);
    }
    if (!isAsked && groups.size() * memory.elements() * memory.element.width > mostBits)
      return;
    std::vector<Memory *> &own = copies[&memory];
    for (size_t index = 1; index < groups.size(); ++index) {
      if (own.size() < index)
        own.push_back(
            &dataflow::cloneMemory(kernel, memory, fmt::format("{}_copy{}", memory.name, index)));
      for (const Op *load : groups[index])
        moved[load] = own[index - 1];
    }
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (old.is(Opcode::Store))
      for (Memory *copy : copies.lookup(old.memory)) {
        op.memory = copy;
        build.create(op);
      }
    op.memory = moved.lookup_or(&old, old.memory);
    return build.create(std::move(op));
  }

  llvm::DenseMap<const Memory *, std::vector<Memory *>> copies;
  llvm::DenseMap<const Op *, Memory *> moved;
};

} // namespace

void replicateArrays(Kernel &kernel, PassContext & /*context*/) {
  if (Replicator replicator(kernel); replicator.hasWork())
    replicator.run();
}

} // namespace weir
