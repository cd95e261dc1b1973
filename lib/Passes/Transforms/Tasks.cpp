#include "Tasks.h"

#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

namespace weir {
namespace transforms {

Footprint::Footprint(const Region &ops) {
  walk(ops, [&](const Op &op) {
    if (op.isAccess())
      used.insert(op.memory);
    if (op.is(Opcode::Store))
      stored.insert(op.memory);
    if (op.channel)
      channels.insert(op.channel);
    isObserved |= op.is(Opcode::Print) || op.isVolatile() ||
                  (op.memory && op.memory->port && op.memory->port->aliasGroup != 0);
  });
}

bool areEntangled(const Footprint &earlier, const Footprint &later) {
  const auto isContested = [&](const Memory *memory) {
    if (!earlier.used.contains(memory))
      return false;
    const Port *port = memory->port;
    const bool isWritten = earlier.stored.contains(memory);
    // A stream can be passed on from reader to reader, and each task has its own way onto a bus.
    const bool servesSeveral =
        !port ||
        llvm::is_contained({Protocol::Axis, Protocol::Fifo, Protocol::AxiMaster}, port->protocol);
    return later.stored.contains(memory) || !servesSeveral ||
           (isWritten && (port || memory->isStatic));
  };
  return (earlier.isObserved && later.isObserved) || llvm::any_of(later.used, isContested) ||
         llvm::any_of(later.channels,
                      [&](const Channel *channel) { return earlier.channels.contains(channel); });
}

} // namespace transforms

namespace {

using namespace transforms;

/// Whether two operations of one region may change places.
bool commute(Op &earlier, Op &later) {
  const Footprint first({&earlier});
  const Footprint second({&later});
  const auto isWritten = [&](const Memory *memory) { return first.stored.contains(memory); };
  return !areEntangled(first, second) && llvm::none_of(second.used, isWritten) &&
         liveValues(&earlier, &later, {}, isPure).empty();
}

/// Where each task ends in the top region.
std::vector<size_t> planTasks(llvm::ArrayRef<Op *> top) {
  std::vector<size_t> ends;
  for (const auto [place, op] : llvm::enumerate(top))
    if (op->is(Opcode::Loop))
      ends.push_back(place + 1);
  if (ends.empty())
    return ends;
  ends.back() = top.size();
  std::vector<Footprint> footprints;
  for (size_t part = 0, start = 0; part < ends.size(); start = ends[part++])
    footprints.emplace_back(top.slice(start, ends[part] - start).vec());
  std::vector<size_t> merged;
  for (size_t part = 0, last = 0; part < ends.size(); ++part) {
    for (size_t later = part + 1; later < ends.size(); ++later)
      if (areEntangled(footprints[part], footprints[later]))
        last = std::max(last, later);
    if (last <= part)
      merged.push_back(ends[part]);
  }
  return merged;
}

class TaskFormer : public Rewriter {
public:
  TaskFormer(Kernel &target, std::vector<size_t> planned)
      : Rewriter(target), ends(std::move(planned)) {}

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    const llvm::ArrayRef<Op *> top = old;
    const auto returned = llvm::ArrayRef(kernel.body->returned).take_while(std::identity());
    llvm::SmallVector<Task *> tasks;
    size_t start = 0;
    for (const size_t end : ends) {
      const llvm::ArrayRef<Op *> own = top.slice(start, end - start);
      const LoopInfo &first = *loopsIn(own).front()->info;
      tasks.push_back(
          &build.beginTask(kernel.taskInfos.emplace_back(TaskInfo{first.name, first.location})));
      receive(liveValues(top.take_front(start), own, {}, isPure));
      for (Op *op : own)
        visit(*op);
      send(liveValues(top.take_front(end), top.drop_front(end), returned, isPure));
      build.endTask();
      start = end;
    }
    build.location = kernel.location;
    build.dataflow(tasks, build.boolean(true));
    receive(liveValues(top, {}, returned, isPure));
  }

  void send(llvm::ArrayRef<Op *> values) {
    for (Op *value : values)
      if (!isPure(*value) && !scalars.contains(value)) {
        Memory &scalar = addScratch(kernel, *value);
        Op *isSet = value->predicate ? map(value->predicate) : build.boolean(true);
        build.store(scalar, build.select(isSet, map(value), build.zero(value->type)), {},
                    build.boolean(true));
        scalars[value] = &scalar;
      }
  }

  void receive(llvm::ArrayRef<Op *> values) {
    for (Op *value : values)
      if (isPure(*value))
        visit(*value);
      else
        bind(value, build.load(*scalars.lookup(value), {}, build.boolean(true)));
  }

  std::vector<size_t> ends;
  llvm::DenseMap<const Op *, Memory *> scalars;
};

/// Moves each nest down to a later one that it must share a task with, as a loop that clears an
/// array does. The nests between the two are then free to be tasks of their own.
void gatherNests(Region &top) {
  for (auto nest = top.end(); nest != top.begin();) {
    if (!(*--nest)->is(Opcode::Loop))
      continue;
    const auto stop =
        std::find_if(nest + 1, top.end(), [&](Op *later) { return !commute(**nest, *later); });
    if (stop != top.end() && areEntangled(Footprint({*nest}), Footprint({*stop})))
      std::rotate(nest, nest + 1, stop);
  }
}

class Renamer : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    for (Op *op : old) {
      for (Memory *memory : usedMemories({op}))
        if (!versions.try_emplace(memory, memory).second && !memory->port && !memory->isStatic &&
            overwrites(op, *memory)) {
          Memory fresh = *memory;
          fresh.name = freeMemoryName(kernel, memory->name);
          versions[memory] = &kernel.memories.emplace_back(std::move(fresh));
        }
      visit(*op);
    }
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    op.memory = versions.lookup_or(op.memory, op.memory);
    return build.create(std::move(op));
  }

  llvm::DenseMap<const Memory *, Memory *> versions;
};

} // namespace

void separateNests(Kernel &kernel) {
  Renamer(kernel).run();
  gatherNests(kernel.body->top);
  // Ids must rise in the order of the operations.
  Rewriter(kernel).run();
}

bool formTasks(Kernel &kernel) {
  bool mayForm = !kernel.pipelinePragma && kernel.control != BlockProtocol::None;
  walk(kernel.body->top, [&](const Op &op) {
    // What these see depends on timing, which tasks would change.
    mayForm &= !op.is(Opcode::Dataflow) && !op.is(Opcode::CanRead) && !op.is(Opcode::CanWrite);
  });
  std::vector<size_t> ends = planTasks(kernel.body->top);
  if (!mayForm || ends.size() < 2)
    return false;
  TaskFormer(kernel, std::move(ends)).run();
  return true;
}

} // namespace weir
