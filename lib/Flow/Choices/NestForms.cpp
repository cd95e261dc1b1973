#include "NestForms.h"

#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Passes/Transforms.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace weir::forms {
namespace {

/// Vitis pipelines the parent of a loop that has no more trips than this.
constexpr uint64_t mostShortTrips = 64;
constexpr uint64_t mostUnrolledOperations = 8192;
/// Fewer iterations of a swapped loop than this do not hide the latency of a sum.
constexpr uint64_t fewestTurns = 8;

bool isUnrolled(const Loop &loop) { return loop.info->unrollFactor == 0; }

bool hasNoDirective(const Loop &loop) {
  const LoopInfo &info = *loop.info;
  return !info.pipelinePragma && !info.pipelineOff && !info.unrollFactor && !info.flattenOff;
}

uint64_t tripsOf(const Loop &loop) { return loop.constantTrips().value_or(UINT64_MAX); }

uint64_t copiesIn(llvm::ArrayRef<Loop *> loops) {
  uint64_t copies = 1;
  for (const Loop *loop : loops)
    copies = llvm::SaturatingMultiply(copies, tripsOf(*loop));
  return copies;
}

/// The rolled loops in `parent`, and how often an iteration runs each. Empty unless all are short,
/// and none holds another.
llvm::MapVector<const Loop *, uint64_t> findShortLoops(const Loop &parent) {
  llvm::MapVector<const Loop *, uint64_t> found;
  bool fits = hasNoDirective(parent);
  uint64_t size = 0;
  walkNested(parent.body, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    const bool isInRolled = !llvm::all_of(around, [](Loop *each) { return isUnrolled(*each); });
    if (isInRolled)
      size = llvm::SaturatingAdd(size, copiesIn(around));
    fits = fits && op.tasks.empty() && size <= mostUnrolledOperations;
    if (!fits || !op.is(Opcode::Loop) || isUnrolled(*op.loop))
      return;
    fits = !isInRolled && hasNoDirective(*op.loop) && tripsOf(*op.loop) <= mostShortTrips;
    found[op.loop] = copiesIn(around);
  });
  return fits ? found : decltype(found)();
}

/// What an iteration of a short loop asks of one port or stream, in cycles.
struct Demand {
  double alone = 0;
  /// Where iterations run side by side, and share the words that their neighbours read too.
  double shared = 0;
  /// Where the words that every iteration of the parent uses are in registers, too.
  double unrolled = 0;
};

using Demands = llvm::MapVector<const void *, Demand>;

/// The subscripts of an access, but for how far along the sweep of `loop` it is.
llvm::SmallVector<Linear> rowOf(const Op &access, const Loop &loop) {
  llvm::SmallVector<Linear> row;
  for (const auto [subscript, dimension] :
       llvm::zip(access.subscripts(), access.memory->dimensions)) {
    Linear &form = row.emplace_back(linearizeSubscript(subscript, dimension.size));
    if (const double sweep = static_cast<double>(form.coefficientOf(loop.index)) *
                             static_cast<double>(tripsOf(loop));
        sweep != 0)
      form.constant = std::lround(static_cast<double>(form.constant) / sweep);
  }
  return row;
}

Demands demandsOf(const Loop &loop, const Loop &parent) {
  const OpSet varying = dependents(loop.body, loop.index);
  const OpSet moving = dependents(parent.body, parent.index);
  Demands demands;
  llvm::SmallVector<std::tuple<const Memory *, Opcode, llvm::SmallVector<Linear>>> rows;
  walkNested(loop.body, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    const Memory *memory = op.isAccess() ? op.memory : nullptr;
    const auto reaches = [&](const OpSet &set) {
      return llvm::any_of(op.subscripts(), [&](const Op *each) { return set.contains(each); });
    };
    const auto copies = static_cast<double>(copiesIn(around));
    if (op.channel || (memory && memory->port && !memory->dimensions.empty() &&
                       memory->port->protocol != Protocol::Memory && reaches(varying))) {
      Demand &demand = demands[memory ? static_cast<const void *>(memory) : op.channel];
      demand = {demand.alone + copies, demand.shared + copies, demand.unrolled + copies};
      return;
    }
    // Other arrays are split into as many banks as their loops need.
    if (!memory || !memory->port || !memory->requestedSplits.empty() || !reaches(varying))
      return;
    const double cycles = copies / ramPortsOf(*memory).value_or(RamPorts{}).count;
    Demand &demand = demands[memory];
    demand.alone += cycles;
    if (std::tuple row(memory, op.opcode, rowOf(op, loop)); !llvm::is_contained(rows, row)) {
      rows.push_back(std::move(row));
      demand.shared += cycles;
      demand.unrolled += reaches(moving) ? cycles : 0;
    }
  });
  return demands;
}

/// Fills in the promises. False if the short loops were not built as pipelines.
bool weigh(Parent &parent, const llvm::MapVector<const Loop *, uint64_t> &runs, Pipelines built) {
  const auto promise = [&](Form form) -> double & {
    return parent.promises[static_cast<size_t>(form)];
  };
  llvm::MapVector<const void *, double> busy;
  for (const auto &[loop, count] : runs) {
    parent.shortLoops.push_back(loop);
    const Schedule::Pipeline *pipeline = pipelineOf(*loop->info, built);
    if (!pipeline)
      continue;
    const auto trips = static_cast<double>(tripsOf(*loop) * count);
    double portII = 1;
    double pairedII = 1;
    for (const auto &[resource, demand] : demandsOf(*loop, *parent.loop)) {
      portII = std::max(portII, std::ceil(demand.alone));
      pairedII = std::max(pairedII, std::ceil(demand.alone + demand.shared));
      busy[resource] += demand.unrolled * trips;
    }
    const double ii = pipeline->ii;
    const double drains =
        pipeline->loop->absorbed.empty() ? static_cast<double>(pipeline->depth * count) : 0;
    const bool isRecurrent = ii > portII;
    const bool pairs = !isRecurrent && pairedII < 2 * ii;
    if (pairs)
      parent.pairable.push_back(loop);
    promise(Form::Written) += (trips * ii) + drains;
    promise(Form::Paired) += (trips * (pairs ? pairedII / 2 : ii)) + drains;
    const uint64_t turns = parent.loop->constantTrips().value_or(0);
    if (isRecurrent && runs.size() == 1 && count == 1 && turns >= fewestTurns) {
      promise(Form::Swapped) = trips * portII;
      promise(Form::SwappedPaired) = turns >= 2 * fewestTurns && portII == 1 ? trips / 2 : 0;
    }
  }
  promise(Form::Unrolled) = 1;
  for (const double cycles : llvm::make_second_range(busy))
    promise(Form::Unrolled) = std::max(promise(Form::Unrolled), cycles);
  return promise(Form::Written) != 0;
}

void collectNests(const Region &region, Pipelines built, std::vector<Nest> &nests) {
  for (Op *outermost : region) {
    for (const Task *task : outermost->tasks)
      collectNests(task->body, built, nests);
    if (!outermost->is(Opcode::Loop))
      continue;
    Nest nest;
    bool holdsTasks = false;
    walkNested({outermost}, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
      holdsTasks |= !op.tasks.empty();
      if (!op.is(Opcode::Loop))
        return;
      nest.loops.push_back(op.loop->info->location);
      const uint64_t iterations = llvm::SaturatingMultiply(copiesIn(around), tripsOf(*op.loop));
      Parent parent{op.loop, iterations == UINT64_MAX ? 0 : iterations};
      if (weigh(parent, findShortLoops(*op.loop), built))
        nest.parents.push_back(std::move(parent));
    });
    if (holdsTasks)
      collectNests(outermost->loop->body, built, nests);
    else if (!nest.parents.empty())
      nests.push_back(std::move(nest));
  }
}

} // namespace

const Schedule::Pipeline *pipelineOf(const LoopInfo &source, Pipelines built) {
  const auto *found = llvm::find_if(built, [&](const Schedule::Pipeline &pipeline) {
    return pipeline.loop->location == source.location && !pipeline.loop->isHelper;
  });
  return found == built.end() ? nullptr : found;
}

std::vector<Nest> findNests(const Kernel &source, Pipelines built) {
  std::vector<Nest> nests;
  collectNests(source.body->top, built, nests);
  return nests;
}

std::unique_ptr<Kernel> applyForms(const Kernel &source, llvm::ArrayRef<Nest> nests,
                                   PassContext &context) {
  std::unique_ptr<Kernel> kernel = clone(source);
  const auto unroll = [&](llvm::ArrayRef<const Loop *> loops, uint64_t factor) {
    for (const Loop *loop : loops)
      kernel->body->ops[loop->op->id].loop->info->unrollFactor = factor;
  };
  Choices swaps;
  for (const Nest &nest : nests)
    for (const Parent &parent : nest.parents) {
      const std::string &name = parent.loop->info->name;
      if (parent.form == Form::Paired)
        unroll(parent.pairable, 2);
      else if (parent.form == Form::Unrolled)
        unroll(parent.shortLoops, 0);
      else if (parent.form != Form::Written)
        swaps.loops[name] = {.order = {parent.shortLoops.front()->info->name, name},
                             .lanes = parent.form == Form::SwappedPaired ? 2U : 1U};
    }
  if (swaps.loops.empty())
    return kernel;
  transformLoops(*kernel, swaps, context);
  // Only a pragma may split a port.
  for (const Port &port : kernel->ports)
    if (port.memory)
      port.memory->isIndexedByUnroll = false;
  return kernel;
}

} // namespace weir::forms
