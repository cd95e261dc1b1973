#include "weir/Graph/Clone.h"

#include "Fields.h"

#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

/// Points the pointers of a member-wise copy at the copy's own records.
class Relinker {
public:
  template <typename Record> void pair(const std::deque<Record> &from, std::deque<Record> &to) {
    for (auto [original, copy] : llvm::zip(from, to))
      copies[&original] = &copy;
  }

  template <typename T> void relink(T &value) {
    if constexpr (std::is_pointer_v<T>) {
      value = static_cast<T>(copies.lookup(value));
    } else if constexpr (IsOptional<T>) {
      if (value)
        relink(*value);
    } else if constexpr (IsList<T>) {
      for (auto &element : value)
        relink(element);
    } else if constexpr (HasFields<T>) {
      forEachField([&](llvm::StringRef, auto &field) { relink(field); }, value);
    }
  }

  void relink(Body &body) {
    for (Op &op : body.ops)
      relinkAll(op, op.lanes, op.port, op.memory, op.channel, op.loop, op.lane, op.tasks);
    for (Loop &loop : body.loops)
      relink(loop.info);
    for (Task &task : body.tasks)
      relink(task.info);
    relink(body.schedule);
    relinkOperations(body);
  }

private:
  void relinkAll(auto &...values) { (relink(values), ...); }

  llvm::DenseMap<const void *, void *> copies;
};

} // namespace

void relinkOperations(Body &body) {
  const auto relink = [&](Op *&op) { op = op ? &body.ops[op->id] : nullptr; };
  for (Op &op : body.ops) {
    llvm::for_each(op.operands, relink);
    relink(op.predicate);
  }
  for (Loop &loop : body.loops) {
    llvm::for_each(loop.body, relink);
    for (Op **op : {&loop.op, &loop.index, &loop.repeat})
      relink(*op);
    for (Carried &carried : loop.carried)
      for (Op **op : {&carried.variable, &carried.initial, &carried.next, &carried.result})
        relink(*op);
  }
  for (Task &task : body.tasks)
    llvm::for_each(task.body, relink);
  llvm::for_each(body.top, relink);
  relink(body.returned);
}

std::unique_ptr<Kernel> clone(const Kernel &kernel) {
  auto copy = std::make_unique<Kernel>();
  copy->name = kernel.name;
  Fields<Kernel>::of(*copy) = Fields<Kernel>::of(kernel);
  *copy->body = *kernel.body;

  Relinker relinker;
  forEachRecordList([&](const auto &from, auto &to) { relinker.pair(from, to = from); }, kernel,
                    *copy);
  relinker.pair(kernel.body->loops, copy->body->loops);
  relinker.pair(kernel.body->tasks, copy->body->tasks);
  relinker.relink(*copy);
  forEachRecordList([&](auto &records) { relinker.relink(records); }, *copy);
  relinker.relink(*copy->body);
  return copy;
}

} // namespace weir
