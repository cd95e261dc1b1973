#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir {
namespace {

using namespace transforms;

/// The most words that splitting a loop may put into one array.
constexpr uint64_t mostExpandedWords = uint64_t{1} << 28;

struct Distribution {
  /// Where each part of the body ends.
  llvm::SmallVector<size_t> ends;
  /// The private arrays that more than one part uses.
  Memories expanded;
};

using Distributions = llvm::DenseMap<const Loop *, Distribution>;

/// Whether a later part should compute the value again, rather than have it kept.
bool isCheap(const Op &op) { return isPure(op) && !isCostly(op); }

/// Whether code beside the inner loops would keep them from taking lanes, or be copied in each.
bool deservesPart(llvm::ArrayRef<Op *> ops, const Loop &neighbour) {
  return llvm::any_of(ops, [&](const Op *op) {
    return op->channel || (isCostly(*op) && !neighbour.carried.empty());
  });
}

llvm::SmallVector<size_t> placesToCut(llvm::ArrayRef<Op *> body) {
  llvm::SmallVector<size_t> places;
  const auto inner = loopsIn(body);
  for (const Loop *each : inner) {
    const size_t place = llvm::find(body, each->op) - body.begin();
    if (each == inner.front() && deservesPart(body.take_front(place), *each))
      places.push_back(place);
    if (each != inner.back() || deservesPart(body.drop_front(place + 1), *each))
      places.push_back(place + 1);
  }
  return places;
}

Distribution planDistribution(const Kernel &kernel, Loop &loop) {
  Distribution plan;
  const llvm::SmallVector<size_t> places = placesToCut(loop.body);
  const uint64_t trips = loop.constantTrips().value_or(0);
  if (places.empty() || isPinned(loop) || holdsTasks(*loop.op) || !loop.carried.empty() ||
      trips == 0 || trips > mostExpandedWords)
    return plan;
  const llvm::ArrayRef<Op *> body = loop.body;
  Memories privates = privateArrays(kernel, loop);
  llvm::erase_if(privates,
                 [&](const Memory *each) { return each->elements() > mostExpandedWords / trips; });
  for (const size_t end : places) {
    // What the world sees keeps its order if it all lies on one side.
    if ((!isPlain(body.take_front(end)) && !isPlain(body.drop_front(end))) ||
        carriesDependence(loop, body.drop_front(end), body.take_front(end), privates))
      continue;
    plan.ends.push_back(end);
    for (Memory *memory : privates)
      if (!accessesOf(body.take_front(end).vec(), *memory).empty() &&
          !accessesOf(body.drop_front(end).vec(), *memory).empty() &&
          !llvm::is_contained(plan.expanded, memory))
        plan.expanded.push_back(memory);
  }
  plan.ends.push_back(body.size());
  return plan;
}

class Distributor : public NestRewriter {
public:
  Distributor(Kernel &target, const Distributions &planned)
      : NestRewriter(target), plans(planned) {}

private:
  void transform(Loop &old) override {
    const auto found = plans.find(&old);
    if (found == plans.end())
      return copyLoop(old);
    for (Memory *memory : found->second.expanded)
      addLayers(*memory, old, old.constantTrips().value_or(1));
    const llvm::ArrayRef<Op *> body = old.body;
    llvm::DenseMap<const Op *, Memory *> columns;
    size_t start = 0;
    for (const auto [part, end] : llvm::enumerate(found->second.ends)) {
      LoopInfo &info = part == 0 ? *old.info
                                 : copyRecord(kernel, *old.info,
                                              fmt::format("{}_part{}", old.info->name, part + 1));
      Op *index = build.beginLoop(info, predicateOf(*old.op), map(old.count())).index;
      const llvm::SaveAndRestore<Op *> unguarded(guard, nullptr);
      bind(old.index, layers[&old] = index);
      const llvm::ArrayRef<Op *> own = body.slice(start, end - start);
      for (Op *value : liveValues(body.take_front(start), own, {}, isCheap))
        if (isCheap(*value))
          visit(*value);
        else
          bind(value, build.load(*columns.lookup(value), index, build.boolean(true)));
      for (Op *op : own)
        visit(*op);
      for (Op *value : liveValues(body.take_front(end), body.drop_front(end), {}, isCheap))
        if (!isCheap(*value) && !columns.contains(value)) {
          Memory &column = addColumn(*value, old);
          build.store(column, definedValue(*value), index, build.boolean(true));
          columns[value] = &column;
        }
      build.endLoop();
      start = end;
    }
  }

  const Distributions &plans;
};

/// Plans the innermost of the `pending` loops, whose parts may then split the loops around them.
bool planInnermost(const Kernel &kernel, const Region &region, std::set<std::string> &pending,
                   Distributions &plans) {
  bool isBusy = false;
  for (const Op *op : region) {
    for (const Task *task : op->tasks)
      isBusy |= planInnermost(kernel, task->body, pending, plans);
    if (!op->is(Opcode::Loop))
      continue;
    if (planInnermost(kernel, op->loop->body, pending, plans)) {
      isBusy = true;
    } else if (pending.erase(op->loop->info->name) != 0) {
      if (Distribution plan = planDistribution(kernel, *op->loop); plan.ends.size() > 1)
        plans[op->loop] = std::move(plan);
      isBusy |= plans.contains(op->loop);
    }
  }
  return isBusy;
}

} // namespace

void distributeLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  std::set<std::string> pending;
  for (const auto &[name, choice] : choices.loops)
    if (choice.distributes)
      pending.insert(name);
  for (Distributions plans; planInnermost(kernel, kernel.body->top, pending, plans);
       plans.clear()) {
    for (const Loop *loop : llvm::make_first_range(plans))
      applied.loops[loop->info->name].distributes = true;
    Distributor(kernel, plans).run();
  }
}

} // namespace weir
