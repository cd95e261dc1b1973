#include "weir/Graph/Kernel.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

namespace weir {
namespace {

void walkWithin(const Region &region, llvm::SmallVectorImpl<Loop *> &nest,
                llvm::function_ref<void(Op &, llvm::ArrayRef<Loop *>)> visit) {
  for (Op *op : region) {
    visit(*op, nest);
    if (op->is(Opcode::Loop)) {
      nest.push_back(op->loop);
      walkWithin(op->loop->body, nest, visit);
      nest.pop_back();
    }
    for (const Task *task : op->tasks)
      walkWithin(task->body, nest, visit);
  }
}

template <typename Object> std::vector<Object *> used(const Region &region, Object *Op::*member) {
  llvm::SetVector<Object *, std::vector<Object *>> objects;
  walk(region, [&](Op &op) {
    if (op.*member)
      objects.insert(op.*member);
  });
  return objects.takeVector();
}

} // namespace

std::optional<uint64_t> Loop::constantTrips() const {
  return isCounted() ? count()->asConstant() : std::nullopt;
}

bool Loop::pollsAhead() const {
  return op != nullptr && count() == nullptr && repeat->isAllOnes() && !info->pipelineOff &&
         (info->repeatsCall || info->pipelinePragma != nullptr);
}

bool Loop::isInnermost() const {
  return llvm::none_of(
      body, [](const Op *inner) { return inner->is(Opcode::Loop) || inner->is(Opcode::Dataflow); });
}

bool isOutside(const Op *op, const Loop &loop) {
  return op->isStatic || op->is(Opcode::Input) || op->id < loop.op->id;
}

Carried &carriedOf(const Op *op) {
  // Records are in order of creation, and a result is made right after its variable.
  return *llvm::partition_point(
      op->loop->carried, [&](const Carried &carried) { return carried.result->id < op->id; });
}

const Lane *Kernel::laneOf(unsigned count, const Lanes &avoid, const LoopInfo *origin) {
  for (const Lane &lane : lanes)
    if (lane.count == count && !llvm::is_contained(avoid, &lane))
      return &lane;
  return &lanes.emplace_back(Lane{static_cast<unsigned>(lanes.size()), count, origin});
}

void walk(const Region &region, llvm::function_ref<void(Op &)> visit) {
  walkNested(region, [&](Op &op, llvm::ArrayRef<Loop *>) { visit(op); });
}

void walkNested(const Region &region,
                llvm::function_ref<void(Op &, llvm::ArrayRef<Loop *>)> visit) {
  llvm::SmallVector<Loop *> nest;
  walkWithin(region, nest, visit);
}

void forEachUse(const Op &op, llvm::function_ref<void(Op *)> visit) {
  for (Op *operand : op.operands)
    visit(operand);
  if (op.predicate)
    visit(op.predicate);
  if (!op.is(Opcode::Loop))
    return;
  visit(op.loop->repeat);
  for (const Carried &carried : op.loop->carried) {
    visit(carried.initial);
    visit(carried.next);
  }
}

std::vector<Memory *> usedMemories(const Region &region) { return used(region, &Op::memory); }

LoopInfo &recordOfCalls(Kernel &kernel) {
  if (kernel.calls == nullptr)
    kernel.calls = &kernel.loopInfos.emplace_back(LoopInfo{.repeatsCall = true});
  LoopInfo &info = *kernel.calls;
  info.name = kernel.name;
  info.location = kernel.location;
  // Otherwise the top function only wraps one that is pipelined, whose request stands.
  if (kernel.pipelinePragma != nullptr) {
    info.pipelinePragma = kernel.pipelinePragma;
    info.requestedII = kernel.requestedII;
  }
  return info;
}

void separateRecords(Kernel &kernel) {
  llvm::DenseSet<const void *> seen;
  walk(kernel.body->top, [&](Op &op) {
    if (op.is(Opcode::Loop) && !seen.insert(op.loop->info).second)
      op.loop->info = &kernel.loopInfos.emplace_back(LoopInfo(*op.loop->info));
    for (Task *task : op.tasks)
      if (!seen.insert(task->info).second)
        task->info = &kernel.taskInfos.emplace_back(TaskInfo(*task->info));
  });
}

std::vector<Channel *> usedChannels(const Region &region) { return used(region, &Op::channel); }

size_t countOperations(const Region &region) {
  size_t count = 0;
  walk(region, [&](Op &) { ++count; });
  return count;
}

std::string_view intern(std::string_view text) {
  static llvm::StringSet<> texts;
  return texts.insert(text).first->getKey();
}

} // namespace weir
