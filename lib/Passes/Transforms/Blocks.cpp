#include "Blocks.h"

#include "NestRewriter.h"
#include "Tasks.h"
#include "weir/Graph/Clone.h"
#include "weir/Passes/Transforms.h"

#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace transforms {
namespace {

bool isFree(const Op *op) {
  return op->is(Opcode::Loop) && isPlain(*op->loop) && op->predicate->isAllOnes() &&
         op->loop->carried.empty();
}

bool isScratch(const Memory &memory) {
  return !memory.port && !memory.isStatic && memory.role == Memory::Role::Array;
}

/// The loop of the nest's chain with these trips that slices the array so, or null.
Loop *findSlicer(Loop &nest, const Memory &memory, const Slicing &slicing, uint64_t trips) {
  for (Loop *loop : chainOf(nest))
    if (loop->constantTrips() == trips && slicingOf(nest, memory, *loop) == slicing)
      return loop;
  return nullptr;
}

void gatherCuts(const Region &region, Blocking &blocking) {
  // Tasks cannot read a port and write it too, so such a fetch stays ahead of the blocks.
  const auto isOverwritten = [&](Op *nest) {
    return llvm::any_of(region, [&](Op *later) { return overwritesFetched(nest, *later); });
  };
  for (size_t next = 0; next < blocking.cuts.size(); ++next) {
    const auto [nest, cut] = blocking.cuts.begin()[next];
    for (const Memory *memory : usedMemories({nest})) {
      const auto slicing =
          isStoredIn(region, *memory) ? slicingOf(*nest->loop, *memory, *cut) : std::nullopt;
      for (Op *other : region)
        if (slicing && !blocking.cuts.contains(other) && isFree(other))
          if (Loop *own = findSlicer(*other->loop, *memory, *slicing, *cut->constantTrips());
              own && !isOverwritten(other))
            blocking.cuts[other] = own;
    }
  }
}

/// Whether the nest only fills arrays of its own, from arrays that never change.
bool isIdempotent(const Kernel &kernel, Op &nest) {
  const Region &top = kernel.body->top;
  return isFree(&nest) && llvm::all_of(usedMemories({&nest}), [&](const Memory *memory) {
           return llvm::all_of(accessesOf(top, *memory), [&](const Op *access) {
             const bool isOwn = llvm::is_contained(accessesOf({&nest}, *memory), access);
             return isStoredIn(&nest, *memory)
                        ? isScratch(*memory) && isOwn == access->is(Opcode::Store)
                        : access->is(Opcode::Load);
           });
         });
}

/// False if something would have to run both after one block and before the next.
bool arrange(const Region &region, llvm::ArrayRef<Op *> repeated, Blocking &blocking) {
  for (Op *op : region) {
    const auto follows = [&](const Region &earlier) { return mustFollow(earlier, *op); };
    if (blocking.cuts.contains(op) || llvm::is_contained(repeated, op)) {
      if (follows(blocking.after))
        return false;
      blocking.inside.push_back(op);
    } else {
      (follows(blocking.inside) || follows(blocking.after) ? blocking.after : blocking.before)
          .push_back(op);
    }
  }
  return true;
}

/// False unless all that passes between the nests stays within one iteration of their cut loops.
bool contract(const Kernel &kernel, Blocking &blocking) {
  const Region nests(llvm::make_first_range(blocking.cuts).begin(),
                     llvm::make_first_range(blocking.cuts).end());
  for (Memory *memory : usedMemories(nests)) {
    std::vector<std::optional<Slicing>> slicings;
    for (const auto &[nest, cut] : blocking.cuts)
      if (!accessesOf({nest}, *memory).empty())
        slicings.push_back(slicingOf(*nest->loop, *memory, *cut));
    if (slicings.size() < 2 || !isStoredIn(nests, *memory))
      continue;
    const std::optional<Slicing> &slicing = slicings.front();
    if (!slicing || !llvm::all_equal(slicings))
      return false;
    if (isScratch(*memory) && slicing->stride == 1 && slicing->start == Linear{} &&
        accessesOf(nests, *memory).size() == accessesOf(kernel.body->top, *memory).size())
      blocking.contracted[memory] = slicing->dimension;
  }
  return true;
}

} // namespace

std::optional<Blocking> planBlocks(const Kernel &kernel, const Region &region, Loop &cut,
                                   llvm::ArrayRef<Op *> repeatable) {
  const auto nest = llvm::find_if(region, [&](const Op *op) {
    return op->is(Opcode::Loop) && llvm::is_contained(chainOf(*op->loop), &cut);
  });
  if (nest == region.end() || !isFree(*nest) || kernel.pipelinePragma ||
      cut.constantTrips().value_or(UINT64_MAX) > INT32_MAX / 2)
    return std::nullopt;
  Blocking blocking;
  blocking.cuts[*nest] = &cut;
  gatherCuts(region, blocking);
  Region repeated = repeatable.vec();
  std::erase_if(repeated,
                [&](Op *op) { return blocking.cuts.contains(op) || !isIdempotent(kernel, *op); });
  if (!arrange(region, repeated, blocking) || !contract(kernel, blocking))
    return std::nullopt;
  return blocking;
}

} // namespace transforms

namespace {

using namespace transforms;

class Blocker : public Rewriter {
public:
  Blocker(Kernel &target, const Region &chosen, const Blocking &planned, uint64_t size)
      : Rewriter(target), info(copyRecord(kernel, {.indexName = "block"}, "blocks")),
        region(chosen), blocking(planned), block(static_cast<int64_t>(size)) {}

  LoopInfo &info;

private:
  void visitAll(const Region &ops) {
    for (Op *op : ops)
      visit(*op);
  }

  void rewriteRegion(const Region &old) override {
    if (&old != &region)
      return Rewriter::rewriteRegion(old);
    visitAll(blocking.before);
    for (const auto &[memory, dimension] : blocking.contracted) {
      memory->dimensions[dimension].size = block;
      markPrivate(info, *memory);
    }
    const Loop &first = *blocking.cuts.front().second;
    build.location = info.location = first.info->location;
    trips = static_cast<int64_t>(first.constantTrips().value_or(0));
    Op *count = build.constant(32, (trips + block - 1) / block);
    number = build.beginLoop(info, build.boolean(true), count).index;
    visitAll(blocking.inside);
    build.endLoop();
    visitAll(blocking.after);
  }

  void rewriteLoop(Loop &old) override {
    if (!blocking.cuts.contains(old.op)) {
      // Past the end, a bound could be anything.
      const llvm::SaveAndRestore bounded(guard, old.constantTrips() ? guard : isInside);
      return copyLoop(old);
    }
    offset = build.beginLoop(*old.info, build.boolean(true), build.constant(32, block)).index;
    Op *index = build.add(build.withConstant(Opcode::Mul, number, block), offset);
    bind(old.index, build.resize(index, old.index->width()));
    const llvm::SaveAndRestore masked(
        isInside,
        trips % block == 0 ? build.boolean(true) : build.withConstant(Opcode::ULt, index, trips));
    rewriteRegion(old.body);
    build.endLoop();
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (isInside && op.isEffect())
      op.predicate = build.bitAnd(op.predicate, isInside);
    if (const auto *found = blocking.contracted.find(op.memory); found != blocking.contracted.end())
      op.operands[found->second + (op.is(Opcode::Store) ? 1 : 0)] = offset;
    return build.create(std::move(op));
  }

  const Region &region;
  const Blocking &blocking;
  int64_t block;
  int64_t trips = 0;
  Op *number = nullptr;
  /// Within a cut loop: its iteration in the block, and whether the loop of the source has it.
  Op *offset = nullptr;
  Op *isInside = nullptr;
};

/// One cut, by names, as they are the same in a copy of the kernel.
struct Cut {
  /// The loop over the blocks of the cut before, or empty.
  std::string around;
  std::string loop;
  /// The loop of the cut to come, or empty.
  std::string next;

  const Region &regionIn(const Kernel &kernel) const {
    return around.empty() ? kernel.body->top : findLoop(kernel, around)->body;
  }

  /// What the next cut will shrink is worth fetching again for each block of this one.
  std::optional<Blocking> plan(const Kernel &kernel) const {
    const Region &region = regionIn(kernel);
    Region repeatable;
    if (Loop *later = findLoop(kernel, next))
      if (const auto blocking = planBlocks(kernel, region, *later))
        repeatable = blocking->inside;
    Loop *cut = findLoop(kernel, loop);
    return cut ? planBlocks(kernel, region, *cut, repeatable) : std::nullopt;
  }

  /// Makes each cut loop the outermost of its nest, which also proves that it may be cut.
  std::optional<Blocking> hoist(Kernel &kernel) const {
    auto blocking = plan(kernel);
    if (!blocking)
      return std::nullopt;
    Choices orders;
    for (const auto &[nest, cut] : blocking->cuts) {
      std::vector<std::string> &order = orders.loops[nest->loop->info->name].order;
      order.push_back(cut->info->name);
      for (const Loop *each : chainOf(*nest->loop)) {
        if (each == cut)
          break;
        order.push_back(each->info->name);
      }
    }
    Choices ignored;
    interchangeLoops(kernel, orders, ignored);
    blocking = plan(kernel);
    const auto isOutermost = [](const auto &each) {
      return each.first->loop == each.second && !isPinned(*each.second);
    };
    return blocking && llvm::all_of(blocking->cuts, isOutermost) ? blocking : std::nullopt;
  }
};

} // namespace

void blockLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  std::vector<std::string> names;
  walk(kernel.body->top, [&](const Op &op) {
    if (const uint64_t block = op.is(Opcode::Loop) ? choices.of(*op.loop).block : 0;
        block != 0 && block < op.loop->constantTrips())
      names.push_back(op.loop->info->name);
  });
  Cut cut;
  while (!names.empty()) {
    cut.loop = std::move(names.back());
    names.pop_back();
    cut.next = names.empty() ? "" : names.back();
    const uint64_t block = choices.loops.at(cut.loop).block;
    // A copy goes first, so that no loop moves unless all can.
    if (block >= findLoop(kernel, cut.loop)->constantTrips() || !cut.hoist(*clone(kernel)))
      continue;
    if (const auto blocking = cut.hoist(kernel)) {
      Blocker blocker(kernel, cut.regionIn(kernel), *blocking, block);
      // Ping-pong memory serves any order within a block, and any lanes.
      for (Memory *memory : llvm::make_first_range(blocking->contracted))
        memory->reuse = Memory::Reuse::Off;
      blocker.run();
      cut.around = blocker.info.name;
      applied.loops[cut.loop].block = block;
    }
  }
  if (Loop *blocks = findLoop(kernel, cut.around))
    formTasksIn(kernel, *blocks);
}

} // namespace weir
