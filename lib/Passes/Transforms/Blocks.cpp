#include "Blocks.h"

#include "NestRewriter.h"
#include "Tasks.h"
#include "weir/Analysis/Linear.h"
#include "weir/Graph/Clone.h"
#include "weir/Passes/Transforms.h"

namespace weir {
namespace transforms {
namespace {

/// The loop whose index the subscript is, or null.
Loop *loopAlong(const Op &access, size_t dimension) {
  const Linear form =
      linearizeSubscript(access.subscripts()[dimension], access.memory->dimensions[dimension].size);
  const bool isIndex = form.constant == 0 && form.terms.size() == 1 &&
                       form.terms[0].coefficient == 1 && form.terms[0].atom->is(Opcode::Index);
  return isIndex ? form.terms[0].atom->loop : nullptr;
}

/// The dimension that every access of the array in `nest` indexes by `loop` alone.
std::optional<size_t> dimensionOf(const Loop &nest, const Memory &memory, const Loop *loop) {
  const llvm::SmallVector<Op *> accesses = accessesOf(nest.body, memory);
  for (size_t place = 0; place < memory.dimensions.size(); ++place)
    if (llvm::all_of(accesses, [&](const Op *each) { return loopAlong(*each, place) == loop; }))
      return place;
  return std::nullopt;
}

} // namespace

std::optional<Fusion> planFusion(const Kernel &kernel, Loop &last) {
  const Region &top = kernel.body->top;
  const auto nests = loopsIn(top);
  const auto isFit = [](const Op *op) {
    return !op->isEffect() || (op->is(Opcode::Loop) && isPlain(*op->loop) &&
                               op->predicate->isAllOnes() && op->loop->carried.empty());
  };
  if (nests.size() < 2 || !last.constantTrips() || !llvm::all_of(top, isFit) ||
      kernel.pipelinePragma)
    return std::nullopt;
  Fusion fusion{std::vector<Loop *>(nests.size())};
  fusion.loops.back() = &last;
  for (size_t later = nests.size(); later-- > 0;) {
    if (!fusion.loops[later] || fusion.loops[later]->constantTrips() != last.constantTrips())
      return std::nullopt;
    const Footprint reader({nests[later]->op});
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const Footprint writer({nests[earlier]->op});
      if (areEntangled(writer, reader))
        return std::nullopt;
      for (Memory *memory : usedMemories({nests[later]->op})) {
        if (!writer.used.contains(memory) || memory->role == Memory::Role::Rom)
          continue;
        const auto place = dimensionOf(*nests[later], *memory, fusion.loops[later]);
        if (!place || memory->port || memory->isStatic)
          return std::nullopt;
        Loop *&own = fusion.loops[earlier];
        own = own ? own : loopAlong(*accessesOf(nests[earlier]->body, *memory).front(), *place);
        if (!own || dimensionOf(*nests[earlier], *memory, own) != place ||
            fusion.contracted.try_emplace(memory, *place).first->second != *place)
          return std::nullopt;
      }
    }
  }
  return fusion;
}

} // namespace transforms

namespace {

using namespace transforms;

/// The loop that `choices` cuts into blocks in the last nest, or null.
Loop *findCut(const Kernel &kernel, const Choices &choices) {
  const auto nests = loopsIn(kernel.body->top);
  Loop *cut = nullptr;
  if (!nests.empty())
    walk({nests.back()->op}, [&](const Op &op) {
      if (const auto found =
              op.is(Opcode::Loop) ? choices.loops.find(op.loop->info->name) : choices.loops.end();
          found != choices.loops.end() && found->second.block != 0)
        cut = op.loop;
    });
  return cut;
}

/// Makes each of the fusion's loops the outermost of its nest, where that is legal.
void hoistLoops(Kernel &kernel, const Fusion &fusion) {
  Choices orders;
  for (const auto [nest, loop] : llvm::zip(loopsIn(kernel.body->top), fusion.loops)) {
    std::vector<std::string> &order = orders.loops[nest->info->name].order;
    order.push_back(loop->info->name);
    for (llvm::SmallVector<Loop *, 2> inner{nest}; inner.size() == 1 && inner[0] != loop;
         inner = loopsIn(inner[0]->body))
      order.push_back(inner[0]->info->name);
  }
  Choices ignored;
  interchangeLoops(kernel, orders, ignored);
}

/// The fusion, if its loops are the outermost.
std::optional<Fusion> planOutermost(const Kernel &kernel, const Choices &choices) {
  Loop *cut = findCut(kernel, choices);
  auto fusion = cut ? planFusion(kernel, *cut) : std::nullopt;
  return fusion && llvm::equal(fusion->loops, loopsIn(kernel.body->top)) &&
                 llvm::none_of(fusion->loops, [](const Loop *loop) { return isPinned(*loop); })
             ? fusion
             : std::nullopt;
}

class Fuser : public Rewriter {
public:
  Fuser(Kernel &target, const Fusion &planned, uint64_t size)
      : Rewriter(target), fusion(planned), block(static_cast<int64_t>(size)) {}

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    for (Op *op : old)
      if (!op->isEffect())
        visit(*op);
    const auto trips = static_cast<int64_t>(fusion.loops.back()->constantTrips().value_or(0));
    LoopInfo &info =
        copyRecord(kernel, {.indexName = "block", .location = kernel.location}, "blocks");
    for (const auto &[memory, dimension] : fusion.contracted) {
      memory->dimensions[dimension].size = block;
      // Ping-pong memory serves any order within a block, and any lanes.
      memory->reuse = Memory::Reuse::Off;
      markPrivate(info, *memory);
    }
    Op *always = build.boolean(true);
    Op *number =
        build.beginLoop(info, always, build.constant(32, (trips + block - 1) / block)).index;
    llvm::SmallVector<Task *> tasks;
    for (const Loop *nest : fusion.loops) {
      tasks.push_back(&build.beginTask(
          kernel.taskInfos.emplace_back(TaskInfo{nest->info->name, nest->info->location})));
      offset = build.beginLoop(*nest->info, always, build.constant(32, block)).index;
      Op *index = build.add(build.withConstant(Opcode::Mul, number, block), offset);
      bind(nest->index, build.resize(index, nest->index->width()));
      inside = trips % block == 0 ? always : build.withConstant(Opcode::ULt, index, trips);
      rewriteRegion(nest->body);
      build.endLoop();
      build.endTask();
    }
    build.location = kernel.location;
    build.dataflow(tasks, always);
    build.endLoop();
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (!op.isAccess())
      return build.create(std::move(op));
    op.predicate = build.bitAnd(op.predicate, inside);
    if (const auto *found = fusion.contracted.find(op.memory); found != fusion.contracted.end())
      op.operands[found->second + (op.is(Opcode::Store) ? 1 : 0)] = offset;
    return build.create(std::move(op));
  }

  const Fusion &fusion;
  int64_t block;
  /// The iteration within its block, and whether the loop of the source has it.
  Op *offset = nullptr;
  Op *inside = nullptr;
};

} // namespace

void fuseBlocks(Kernel &kernel, const Choices &choices, Choices &applied) {
  Loop *cut = findCut(kernel, choices);
  if (!cut || cut->constantTrips().value_or(UINT64_MAX) > INT32_MAX / 2 ||
      !planFusion(kernel, *cut))
    return;
  const std::string name = cut->info->name;
  const uint64_t block = choices.loops.at(name).block;
  const auto hoist = [&](Kernel &target) {
    if (const auto fusion = planFusion(target, *findCut(target, choices)))
      hoistLoops(target, *fusion);
    return planOutermost(target, choices);
  };
  // A copy goes first, so that no loop moves unless all can.
  if (block >= cut->constantTrips() || !hoist(*clone(kernel)))
    return;
  if (const auto fusion = hoist(kernel)) {
    Fuser(kernel, *fusion, block).run();
    applied.loops[name].block = block;
  }
}

} // namespace weir
