#include "weir/Graph/Rewriter.h"

namespace weir {
namespace {

bool mustStay(const Op &op) {
  switch (op.opcode) {
  case Opcode::Load:
    return op.inBurst || op.isVolatile();
  case Opcode::Loop:
    return op.loop->count() == nullptr;
  case Opcode::CanRead:
  case Opcode::CanWrite:
  case Opcode::Dataflow:
    return false;
  default:
    return op.isEffect();
  }
}

class Sweeper {
public:
  explicit Sweeper(Body &body) : isLive(body.ops.size()), parents(body.ops.size()) {
    findRoots(body.top, nullptr);
    keep(body.returned);
    while (!pending.empty())
      keepInputsOf(*pending.pop_back_val());
    sweep(body.top);
  }

private:
  void keep(Op *op) {
    if (!op || isLive[op->id])
      return;
    isLive[op->id] = true;
    pending.push_back(op);
  }

  void findRoots(const Region &region, Op *parent) {
    for (Op *op : region) {
      parents[op->id] = parent;
      if (mustStay(*op))
        keep(op);
      if (op->is(Opcode::Loop))
        findRoots(op->loop->body, op);
      for (const Task *task : op->tasks)
        findRoots(task->body, op);
    }
  }

  void keepInputsOf(Op &op) {
    for (Op *operand : op.operands)
      keep(operand);
    keep(op.predicate);
    keep(parents[op.id]);
    if (op.is(Opcode::Loop))
      keep(op.loop->repeat);
    if (op.is(Opcode::Variable) || op.is(Opcode::Result)) {
      const Carried &carried = carriedOf(&op);
      for (Op *part : {op.loop->op, carried.variable, carried.initial, carried.next})
        keep(part);
    }
  }

  void sweep(Region &region) {
    std::erase_if(region, [&](const Op *op) { return !isLive[op->id]; });
    for (Op *op : region) {
      if (op->is(Opcode::Loop)) {
        std::erase_if(op->loop->carried,
                      [&](const Carried &carried) { return !isLive[carried.variable->id]; });
        sweep(op->loop->body);
      }
      for (Task *task : op->tasks)
        sweep(task->body);
    }
  }

  std::vector<bool> isLive;
  std::vector<Op *> parents;
  llvm::SmallVector<Op *> pending;
};

} // namespace

void removeDeadCode(Body &body) { const Sweeper sweeper(body); }

} // namespace weir
