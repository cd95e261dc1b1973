#include "Passes/Loops/LanePlan.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"
#include "weir/Target/Timing.h"

#include <fmt/format.h>

namespace weir {
namespace {

constexpr unsigned mostPartials = 16;

struct Interleaving {
  const Carried *carried = nullptr;
  Opcode combiner = Opcode::Add;
  unsigned partials = 0;
};

class Interleaver : public Rewriter {
public:
  Interleaver(Kernel &target, const Device &device) : Rewriter(target), delays(device) {}

private:
  unsigned cyclesOf(const Op &step) const {
    const std::array operands{Arrival::registered(*step.operands[0]),
                              Arrival::registered(*step.operands[1])};
    const unsigned time = delays.arrivalOf(step, operands).time;
    if (!step.is(Opcode::Mul))
      return time <= delays.budget() ? 1 : 2 + time / delays.budget();
    // A wide product is split over DSP blocks, whose results are then added.
    constexpr unsigned bitsInBlock = 17;
    return 1 + delays.latencyOf(step) + time / delays.budget() + (step.width() - 1) / bitsInBlock;
  }

  /// Nothing but the variable's own next value may see its value so far.
  std::optional<Interleaving> planFor(const Loop &loop, const Carried &carried) const {
    const std::optional<Opcode> combiner = combinerOf(loop, carried);
    if (combiner != Opcode::Add && combiner != Opcode::Mul)
      return std::nullopt;
    const OpSet chain = dependents(loop.body, carried.variable);
    const OpSet feeding = sources(loop, carried.next);
    const auto isWatched = [&](const Carried &other) {
      return &other != &carried && chain.contains(other.next);
    };
    if (chain.contains(loop.repeat) || llvm::any_of(loop.carried, isWatched) ||
        !llvm::all_of(chain, [&](const Op *op) { return feeding.contains(op); }))
      return std::nullopt;
    unsigned partials = 1;
    for (const Op *op : chain)
      if (op->is(*combiner) || op->is(Opcode::Sub))
        partials += cyclesOf(*op) - 1;
    if (partials == 1 || partials > mostPartials)
      return std::nullopt;
    return Interleaving{&carried, *combiner, partials};
  }

  void rewriteLoop(Loop &old) override {
    llvm::SmallVector<Interleaving> plans;
    if (old.isInnermost() && old.info->pipelinePragma && !old.info->pipelineOff &&
        old.info->requestedII.value_or(1) == 1)
      for (const Carried &carried : old.carried)
        if (const std::optional<Interleaving> plan = planFor(old, carried))
          plans.push_back(*plan);
    if (plans.empty())
      return copyLoop(old);

    Loop &loop = openLoop(old);
    // The oldest comes first, and is the one that an iteration extends.
    std::vector<llvm::SmallVector<Op *>> queues;
    for (const Interleaving &plan : plans) {
      const Op &variable = *plan.carried->variable;
      Op *identity = build.constant(identityOf(plan.combiner, variable.width()));
      auto &queue = queues.emplace_back();
      for (unsigned place = 0; place < plan.partials; ++place)
        queue.push_back(Builder::named(
            build.addVariable(loop, place == 0 ? map(plan.carried->initial) : identity,
                              variable.lanes),
            fmt::format("{}_partial{}", variable.name, place)));
    }
    llvm::SmallVector<Op *> unused;
    for (const auto [plan, queue] : llvm::zip(plans, queues)) {
      unused.push_back(map(plan.carried->variable));
      bind(plan.carried->variable, queue.front());
    }
    rewriteRegion(old.body);
    for (const auto [plan, queue, variable] : llvm::zip(plans, queues, unused)) {
      for (const auto [place, partial] : llvm::enumerate(queue))
        Builder::setNext(partial,
                         place + 1 < queue.size() ? queue[place + 1] : map(plan.carried->next));
      bind(plan.carried->variable, variable);
    }
    closeLoop(old);
    for (const auto [plan, queue] : llvm::zip(plans, queues))
      bind(plan.carried->result, combine(old, plan, queue));
  }

  /// A loop, so that one operator serves all the partials.
  Op *combine(const Loop &old, const Interleaving &plan, llvm::ArrayRef<Op *> partials) {
    LoopInfo &info = kernel.loopInfos.emplace_back(
        LoopInfo{.name = old.info->name + "_partials", .location = old.info->location});
    Loop &loop = build.beginLoop(info, build.boolean(true), build.number(partials.size() - 1));
    llvm::SmallVector<Op *> queue;
    for (const Op *partial : partials)
      queue.push_back(Builder::named(build.addVariable(loop, Builder::resultOf(partial)),
                                     plan.carried->variable->name));
    Builder::setNext(queue[0], build.binary(plan.combiner, queue[0], queue[1]));
    for (size_t place = 1; place < queue.size(); ++place)
      Builder::setNext(queue[place], queue[std::min(place + 1, queue.size() - 1)]);
    build.endLoop();
    return Builder::resultOf(queue[0]);
  }

  DelayModel delays;
};

} // namespace

void interleaveReductions(Kernel &kernel, PassContext &context) {
  Interleaver(kernel, context.device).run();
}

} // namespace weir
