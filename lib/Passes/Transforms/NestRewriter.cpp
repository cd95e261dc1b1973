#include "NestRewriter.h"

#include <fmt/format.h>

namespace weir::transforms {
namespace {

template <typename Records> std::string freeName(const Records &records, const std::string &name) {
  std::string candidate = name;
  const auto isTaken = [&](const auto &record) { return record.name == candidate; };
  for (unsigned suffix = 2; llvm::any_of(records, isTaken); ++suffix)
    candidate = fmt::format("{}_{}", name, suffix);
  return candidate;
}

} // namespace

llvm::SmallVector<Op *> liveValues(llvm::ArrayRef<Op *> earlier, llvm::ArrayRef<Op *> later,
                                   llvm::ArrayRef<Op *> roots,
                                   llvm::function_ref<bool(const Op &)> isRepeatable) {
  OpSet unseen(earlier.begin(), earlier.end());
  for (const Loop *loop : loopsIn(earlier))
    for (const Carried &carried : loop->carried)
      unseen.insert(carried.result);
  llvm::SmallVector<Op *> live;
  const auto need = [&](Op *value) {
    if (unseen.erase(value))
      live.push_back(value);
  };
  llvm::for_each(roots, need);
  walk(later.vec(), [&](const Op &op) { forEachUse(op, need); });
  for (size_t next = 0; next < live.size(); ++next)
    if (const Op *value = live[next]; isRepeatable(*value))
      forEachUse(*value, need);
  std::ranges::sort(live, {}, &Op::id);
  return live;
}

LoopInfo &copyRecord(Kernel &kernel, const LoopInfo &original, const std::string &name) {
  LoopInfo record = original;
  record.name = freeName(kernel.loopInfos, name);
  return kernel.loopInfos.emplace_back(std::move(record));
}

std::string freeMemoryName(const Kernel &kernel, const std::string &name) {
  return freeName(kernel.memories, name);
}

Memory &addScratch(Kernel &kernel, const Op &value) {
  const Op &like = value.is(Opcode::Result) ? *carriedOf(&value).variable : value;
  const std::string_view name = !like.name.empty() ? like.name
                                : like.memory      ? like.memory->name.c_str()
                                                   : "value";
  return kernel.memories.emplace_back(
      Memory{.name = freeMemoryName(kernel, fmt::format("{}_kept", name)),
             .location = like.location ? like.location : kernel.location,
             .element = value.type});
}

void NestRewriter::addLayers(Memory &memory, const Loop &loop, uint64_t count) {
  memory.dimensions.insert(memory.dimensions.begin(), {count});
  if (!memory.requestedSplits.empty())
    memory.requestedSplits.insert(memory.requestedSplits.begin(), Split{});
  unmarkPrivate(*loop.info, memory);
  auto &loops = layeredBy[&memory];
  loops.insert(loops.begin(), &loop);
}

Op NestRewriter::layered(const Op &old) {
  Op op = prototypeOf(old);
  const auto loops = layeredBy.lookup(op.memory);
  for (const Loop *loop : llvm::reverse(loops))
    op.operands.insert(op.operands.begin() + (op.is(Opcode::Store) ? 1 : 0), layers.lookup(loop));
  return op;
}

void NestRewriter::rewriteLoop(Loop &old) {
  enclosing.push_back(&old);
  transform(old);
  enclosing.pop_back();
}

Memory &NestRewriter::addColumn(const Op &value, const Loop &loop) {
  Memory &column = addScratch(kernel, value);
  column.dimensions = {{loop.constantTrips().value_or(1)}};
  for (const Loop *around : llvm::drop_end(enclosing))
    markPrivate(*around->info, column);
  return column;
}

Op *NestRewriter::definedValue(Op &old) {
  return old.predicate ? build.select(map(old.predicate), map(&old), build.zero(old.type))
                       : map(&old);
}

} // namespace weir::transforms
