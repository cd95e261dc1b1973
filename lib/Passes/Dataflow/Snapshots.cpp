#include "Snapshots.h"

#include "Dataflow.h"
#include "Passes/Reuse/Editor.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace weir::dataflow {
namespace {

constexpr uint64_t mostElements = 64;
constexpr uint64_t mostBits = 2048;

/// Whether every run of `body` stores to each element, at subscripts that are known.
bool fills(const Region &body, const Memory &memory) {
  std::set<std::vector<uint64_t>> stored;
  bool isFixed = true;
  walkNested(body, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (op.memory != &memory)
      return;
    isFixed &= llvm::all_of(op.subscripts(), std::mem_fn(&Op::isStatic));
    const auto isRun = [](const Loop *loop) {
      return loop->op->predicate->isAllOnes() && loop->constantTrips() > 0;
    };
    if (!isFixed || !op.is(Opcode::Store) || !op.predicate->isAllOnes() ||
        !llvm::all_of(loops, isRun))
      return;
    forEachInstance(op.lanes, [&](llvm::ArrayRef<unsigned> indices) {
      std::vector<uint64_t> element;
      for (const Op *subscript : op.subscripts()) {
        llvm::SmallVector<unsigned, 2> own;
        for (const Lane *lane : subscript->lanes)
          own.push_back(indices[llvm::find(op.lanes, lane) - op.lanes.begin()]);
        element.push_back(evaluateStatic(*subscript, own).getLimitedValue());
      }
      stored.insert(std::move(element));
    });
  });
  return isFixed && stored.size() == memory.elements();
}

llvm::SmallVector<Op *> subscriptsOf(Builder &build, const Memory &memory, uint64_t element) {
  llvm::SmallVector<Op *> subscripts;
  for (const Dimension &dimension : llvm::reverse(memory.dimensions)) {
    subscripts.insert(subscripts.begin(), build.number(element % dimension.size));
    element /= dimension.size;
  }
  return subscripts;
}

void send(reuse::Editor &editor, Memory &memory, const Task &writer, const Task &reader) {
  const unsigned width = memory.element.width;
  Builder &build = editor.build;
  Channel &channel = editor.addChannel(
      memory.name, {static_cast<unsigned>(memory.elements()) * width}, memory.location);
  Memory &copy =
      cloneMemory(editor.kernel, memory, fmt::format("{}_{}", memory.name, reader.info->name));
  copy.isStatic = copy.isReset = false;
  copy.contents = {};
  editor.atEnd(writer.body, [&] {
    Op *always = build.boolean(true);
    llvm::SmallVector<Op *> words;
    for (uint64_t element = 0; element < memory.elements(); ++element)
      words.push_back(build.load(memory, subscriptsOf(build, memory, element), always));
    build.write(channel, build.concat(words), always);
  });
  editor.atStart(reader.body, [&, width] {
    Op *always = build.boolean(true);
    Op *all = build.read(channel, always);
    for (unsigned element = 0; element < copy.elements(); ++element)
      build.store(copy,
                  build.bitcast(build.extract(all, element * width, width), copy.element.isFloat),
                  subscriptsOf(build, copy, element), always);
  });
  for (const Op *load : accessesOf(reader.body, memory))
    editor.replace(
        load, [&, load] { return editor.redirect(*load, copy, editor.map(load->subscripts())); });
}

} // namespace

bool sendSnapshots(Kernel &kernel) {
  reuse::Editor editor(kernel);
  bool sends = false;
  walkNested(kernel.body->top, [&](const Op &region, llvm::ArrayRef<Loop *> loops) {
    if (loops.empty())
      return;
    for (const SharedMemory &shared : sharedMemories(region)) {
      Memory &memory = *shared.memory;
      const Task &writer = *region.tasks[shared.uses.front().task];
      const Task &reader = *region.tasks[shared.uses.back().task];
      if (memory.port || shared.uses.size() != 2 || !shared.flowsForward() ||
          memory.elements() < 2 || memory.elements() > mostElements ||
          memory.elements() * memory.element.width > mostBits ||
          isPrivateTo(kernel, *loops.back(), memory) || !fills(writer.body, memory) ||
          accessesOf(writer.body, memory).size() + accessesOf(reader.body, memory).size() !=
              accessesOf(kernel.body->top, memory).size())
        continue;
      send(editor, memory, writer, reader);
      sends = true;
    }
  });
  if (sends)
    editor.run();
  return sends;
}

} // namespace weir::dataflow
