#include "NestRewriter.h"
#include "weir/Graph/Clone.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Passes/Transforms.h"

namespace weir {
namespace {

using namespace transforms;

/// Two loops that follow each other, in terms that outlast a rewrite.
struct Neighbours {
  /// The name of the loop around them, or empty.
  std::string parent;
  /// That of the first among the loops of its region.
  size_t place = 0;

  const Region &regionIn(const Kernel &kernel) const {
    return parent.empty() ? kernel.body->top : findLoop(kernel, parent)->body;
  }
  std::pair<Loop *, Loop *> loopsOf(const Kernel &kernel) const {
    const auto loops = loopsIn(regionIn(kernel));
    return place + 1 < loops.size() ? std::pair(loops[place], loops[place + 1])
                                    : std::pair<Loop *, Loop *>();
  }
};

/// The arrays that both use and one writes.
Memories contestedBy(const Loop &first, const Loop &second) {
  Memories contested;
  for (Memory *memory : usedMemories(first.body))
    if (!accessesOf(second.body, *memory).empty() &&
        (isStoredIn(first.body, *memory) || isStoredIn(second.body, *memory)))
      contested.push_back(memory);
  return contested;
}

bool mayFuse(const Region &region, const Loop &first, const Loop &second) {
  const auto isFree = [](const Loop &loop) {
    return isPlain(loop) && !isPinned(loop) && loop.carried.empty() && loop.constantTrips() &&
           loop.op->predicate->isAllOnes();
  };
  return isFree(first) && isFree(second) && first.constantTrips() == second.constantTrips() &&
         std::none_of(llvm::find(region, first.op) + 1, llvm::find(region, second.op),
                      std::mem_fn(&Op::isEffect)) &&
         llvm::all_of(contestedBy(first, second), [&](const Memory *memory) {
           const auto slicing = slicingOf(first, *memory, first);
           return slicing && slicing == slicingOf(second, *memory, second);
         });
}

class Fuser : public Rewriter {
public:
  Fuser(Kernel &target, Loop &earlier, Loop &later, LoopInfo &survivor)
      : Rewriter(target), first(earlier), second(later), info(survivor) {}

private:
  void rewriteLoop(Loop &old) override {
    if (&old == &first)
      return;
    if (&old != &second)
      return copyLoop(old);
    Op *count = map(first.index->width() > second.index->width() ? first.count() : second.count());
    Op *index = build.beginLoop(info, build.boolean(true), count).index;
    for (const Loop *loop : {&first, &second}) {
      bind(loop->index, build.resize(index, loop->index->width()));
      rewriteRegion(loop->body);
    }
    build.endLoop();
  }

  Loop &first;
  Loop &second;
  LoopInfo &info;
};

/// The order of the nest's chain of loops in which its first access sweeps the array.
std::vector<std::string> sweepOrder(Loop &root, const Memory &memory) {
  const Op &access = *accessesOf(root.body, memory).front();
  const auto stepOf = [&](const Loop *loop) { return addressStep(access, *loop); };
  auto chain = chainOf(root);
  std::ranges::stable_sort(chain, std::greater(), stepOf);
  std::vector<std::string> order;
  for (const Loop *loop : chain)
    order.push_back(loop->info->name);
  return order;
}

/// False if not even the outermost loops fuse.
bool fuse(Kernel &kernel, Neighbours pair, PassContext &context) {
  auto [first, second] = pair.loopsOf(kernel);
  // The larger nest keeps its names.
  const bool keepsFirst = chainOf(*first).size() >= chainOf(*second).size();
  if (const Memories contested = contestedBy(*first, *second); !contested.empty()) {
    Choices orders;
    for (Loop *root : {first, second})
      orders.loops[root->info->name].order = sweepOrder(*root, *contested.front());
    Choices ignored;
    interchangeLoops(kernel, orders, ignored);
  }
  bool hasFused = false;
  for (;; hasFused = true) {
    std::tie(first, second) = pair.loopsOf(kernel);
    if (!first || !mayFuse(pair.regionIn(kernel), *first, *second))
      break;
    LoopInfo &info = *(keepsFirst ? first : second)->info;
    // What was known of one loop's iterations may not hold of both.
    info.dependences.clear();
    const size_t inner = loopsIn(first->body).size();
    Fuser(kernel, *first, *second, info).run();
    pair = {info.name, inner == 0 ? SIZE_MAX - 1 : inner - 1};
  }
  if (hasFused) {
    runNested(hoistAccesses, kernel, context);
    runNested(simplify, kernel, context);
  }
  return hasFused;
}

std::optional<Neighbours> findPair(const Kernel &kernel, const std::string &second) {
  std::optional<Neighbours> pair;
  const auto look = [&](const Region &region, const std::string &parent) {
    for (const auto [place, loop] : llvm::enumerate(loopsIn(region)))
      if (place > 0 && loop->info->name == second)
        pair = {parent, place - 1};
  };
  look(kernel.body->top, "");
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop))
      look(op.loop->body, op.loop->info->name);
  });
  return pair;
}

} // namespace

void fuseLoops(Kernel &kernel, const Choices &choices, Choices &applied, PassContext &context) {
  std::vector<std::string> names;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && choices.of(*op.loop).fuses)
      names.push_back(op.loop->info->name);
  });
  PassContext unwatched = context;
  unwatched.afterPass = nullptr;
  for (const std::string &name : names)
    // A copy goes first, so that no loop moves in vain.
    if (const auto pair = findPair(kernel, name); pair && fuse(*clone(kernel), *pair, unwatched))
      applied.loops[name].fuses = fuse(kernel, *pair, context);
}

} // namespace weir
