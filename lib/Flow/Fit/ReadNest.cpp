#include "Model.h"
#include "Passes/Arithmetic/Layout.h"
#include "Passes/Loops/LanePlan.h"
#include "Passes/Transforms/Legality.h"
#include "Passes/Transforms/Shapes.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Passes/Bursts.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>

namespace weir::fit {
namespace {

using namespace transforms;
using Medium = NestModel::Access::Medium;

/// A wider range says more of a count's type than of its use.
constexpr Wide mostTrustedTrips = 1 << 14;
constexpr double operationsOfFloat = 150;
constexpr uint64_t mostChainedCopies = 64;
/// Flattening wants a slow update of a memory to come round no sooner than this.
constexpr double slowMemoryDelay = 12;

/// In cycles of 5 ns.
double delayOf(const Op &op) {
  if (!isSlow(op))
    return 0;
  if (op.is(Opcode::Load) || op.is(Opcode::Mul))
    return 2;
  return op.is(Opcode::FDiv) || op.is(Opcode::FSqrt) || !op.type.isFloat ? 16 : 6;
}

/// Sharing an operator costs about a LUT for each bit of its operands.
Cost floatUnit(const Op &op, double luts, double blocks = 0) {
  return {luts, blocks, std::max(luts - (2.0 * op.width()), 0.0), blocks};
}

/// How many such products a DSP block holds, or 0 if they are never packed.
uint32_t packingOf(const Op &op, const Technology &technology) {
  constexpr unsigned manySums = 60;
  constexpr unsigned fewestProductBits = 6;
  if (!op.is(Opcode::Mul) || llvm::any_of(op.operands, std::mem_fn(&Op::isStatic)))
    return 0;
  const arithmetic::Factor a(*op.operands[0]);
  const arithmetic::Factor b(*op.operands[1]);
  if (a.significance.bits + b.significance.bits < fewestProductBits ||
      std::min(a.significance.bits, b.significance.bits) < 2)
    return 0;
  size_t most = 0;
  for (const auto &[packed, shared] : {std::pair(a, b), std::pair(b, a)})
    if (const auto layout = arithmetic::chooseLayout(packed, shared, manySums, 4, technology))
      most = std::max(most, layout->fields.size());
  return most > 1 ? static_cast<uint32_t>(most) : 0;
}

uint32_t beatOf(const Memory &memory) {
  return memory.port && memory.port->protocol == Protocol::AxiMaster
             ? mostElementsPerBeat(*memory.port)
             : 1;
}

/// Whether a pragma lets the loop's additions be regrouped, and it carries nothing else.
bool sumsInAnyOrder(const Kernel &kernel, const Loop &loop) {
  const auto isFree = [&](const Carried &carried) {
    return llvm::any_of(kernel.reductions, [&](const ReductionRequest &request) {
      return request.pragma == carried.variable->pragma &&
             request.order != ReductionRequest::Order::Source;
    });
  };
  return loop.isInnermost() && loop.isCounted() && !loop.carried.empty() &&
         llvm::all_of(loop.carried, isFree) && usedChannels(loop.body).empty();
}

Cost costOf(const Op &op, const Technology &technology) {
  const double bits = op.width() == 0 ? 0 : significanceOf(op).bits;
  if (op.type.isFloat && isSlow(op) && !op.isEffect()) {
    const double scale = op.width() == 64 ? 3 : 1;
    if (op.is(Opcode::FMul))
      return floatUnit(op, 400 * scale, technology.dspWide == 0 ? 0 : 2 * scale * scale);
    return floatUnit(op, (op.is(Opcode::FDiv) || op.is(Opcode::FSqrt) ? 1500 : 550) * scale);
  }
  if (op.is(Opcode::Mul)) {
    if (op.operands[1]->is(Opcode::Constant))
      return {bits};
    const double blocks = dspBlocksOf(op, technology);
    const double bitProducts =
        1.0 * significanceOf(*op.operands[0]).bits * significanceOf(*op.operands[1]).bits;
    return {.lut = blocks != 0 ? 0 : bitProducts, .dsp = blocks, .integerDsp = blocks};
  }
  if (op.opcode >= Opcode::UDiv && op.opcode <= Opcode::SRem)
    return {op.operands[1]->is(Opcode::Constant) ? 3 * bits : bits * bits};
  if (op.opcode >= Opcode::Eq && op.opcode <= Opcode::SLt)
    return {significanceOf(*op.operands[0]).bits / 2.0};
  const bool isWiring = op.isEffect() ||
                        (op.opcode >= Opcode::ZExt && op.opcode <= Opcode::Bitcast) ||
                        (op.opcode >= Opcode::Shl && op.opcode <= Opcode::AShr &&
                         op.operands[1]->is(Opcode::Constant));
  return {isWiring ? 0 : bits / 2};
}

Medium mediumOf(const Memory &memory) {
  const Protocol protocol = memory.port ? memory.port->protocol : Protocol::Memory;
  if (protocol == Protocol::Axis || protocol == Protocol::Fifo)
    return Medium::Stream;
  if (protocol == Protocol::AxiMaster || protocol == Protocol::AxiLite)
    return Medium::Bus;
  if (memory.role == Memory::Role::Rom && !memory.port)
    return Medium::Rom;
  return memory.allowsAutomaticBanking || memory.pragmas.empty() ? Medium::Banks : Medium::Ram;
}

/// The slowest way from `seeds` to `ends` within one iteration.
double delayBetween(const Loop &loop, llvm::ArrayRef<const Op *> seeds,
                    llvm::ArrayRef<const Op *> ends) {
  const OpSet after = dependents(loop.body, seeds);
  double delay = 0;
  for (const Op *op : sources(loop, ends))
    if (after.contains(op) && !llvm::is_contained(seeds, op))
      delay += delayOf(*op);
  return delay;
}

class NestReader {
public:
  NestReader(const Kernel &source, llvm::ArrayRef<const Memory *> shared, const Device &target)
      : kernel(source), links(shared), device(target), pace(5000.0 / target.clockPicoseconds) {}

  NestModel run(Loop &root) {
    readLoop(root, 0, kernel.pipelinePragma != nullptr);
    const Technology &technology = technologyOf(device.family);
    for (const auto [level, loop] : llvm::enumerate(loops)) {
      for (const Carried &carried : loop->carried)
        add({.varies = maskOf(*carried.variable, level),
             .cost = {carried.variable->width() / 2.0}});
      for (const Op *op : loop->body) {
        LoopMask mask = maskOf(*op, level);
        // The terms of a reduction meet in a tree.
        for (const Op *operand : op->operands)
          mask |= maskOf(*operand, level);
        // Most arithmetic on indices is the same in all lanes, or folds into the banks.
        NestModel::Work work{isIndexFunction(op, loops) && op->width() > 1 ? 0 : mask,
                             choosersOf(*op, level)};
        work.packing = work.varies == 0 ? 0 : packingOf(*op, technology);
        if (work.packing != 0)
          work.across = maskOf(*op->operands[0], level) ^ maskOf(*op->operands[1], level);
        work.cost = costOf(*op, technology);
        work.operations = op->type.isFloat && isCostly(*op) ? operationsOfFloat : 1;
        add(work);
        nest.depth = std::max(nest.depth, 6 + (3 * delayOf(*op)));
        if (op->isAccess() && !op->memory->dimensions.empty())
          readAccess(*op, level);
      }
    }
    return std::move(nest);
  }

private:
  void add(const NestModel::Work &work) {
    const auto like = llvm::find_if(nest.work, [&](const NestModel::Work &each) {
      return each.varies == work.varies && each.choosers == work.choosers && each.packing == 0;
    });
    if (work.packing != 0 || like == nest.work.end())
      return nest.work.push_back(work);
    like->cost.add(work.cost);
    like->operations += work.operations;
  }

  LoopMask maskOf(const Op &op, size_t level) const {
    LoopMask mask = 0;
    for (const auto [each, ops] : llvm::enumerate(varying))
      mask |= ops.contains(&op) ? LoopMask{1} << each : 0;
    return mask & nest.levels[level].path;
  }

  /// The loops that choose a product's coefficient from a table; none if it has no such factor.
  LoopMask choosersOf(const Op &op, size_t level) const {
    const auto isData = [](const Op *source) {
      return source->is(Opcode::Variable) || source->is(Opcode::Result) ||
             (source->isEffect() && (!source->memory || source->memory->role != Memory::Role::Rom));
    };
    for (const Op *factor : op.operands)
      if (op.is(Opcode::Mul) && !factor->isStatic &&
          llvm::none_of(sources(*loops.front(), factor), isData))
        return maskOf(*factor, level);
    return 0;
  }

  void readLoop(Loop &loop, size_t parent, bool isInPipeline) {
    const size_t place = loops.size();
    const LoopInfo &info = *loop.info;
    NestModel::Level level{.name = info.name,
                           .parent = parent,
                           .path = (place == 0 ? 0 : nest.levels[parent].path) | 1U << place,
                           .trips = nominalTrips(loop),
                           .mayStayRolled = info.pipelinePragma != nullptr,
                           .leastII = info.pipelineOff ? 8.0 : info.requestedII.value_or(1)};
    if (const Pragma *pragma = findPragma(info.pragmas, "performance"))
      level.target = targetOf(*pragma, device);
    if (isInPipeline || info.unrollPragma)
      level.fixedLanes = isInPipeline || info.unrollFactor == 0
                             ? level.trips
                             : std::min(info.unrollFactor.value_or(1), level.trips);
    if (level.trips == nominalFrames && !loop.constantTrips())
      level.fixedLanes = std::max<uint64_t>(level.fixedLanes, 1);
    std::optional<Jam> jam = planJam(kernel, loop);
    varying.push_back(jam ? std::move(jam->varying) : dependents(loop.body, loop.index));
    level.takesAnyLanes = jam || (loop.isInnermost() && planLanes(loop));
    if (!level.takesAnyLanes)
      readRecurrences(loop, level);
    if (level.memoryDelay == 0 && sumsInAnyOrder(kernel, loop)) {
      level.takesAnyLanes = true;
      level.variableDelay = 0;
      level.obstacle.clear();
    }
    loops.push_back(&loop);
    nest.levels.push_back(std::move(level));
    for (Loop *inner : loopsIn(loop.body))
      readLoop(*inner, place, isInPipeline || (info.pipelinePragma && !info.pipelineOff));
    nest.levels[place].end = loops.size();
  }

  void readRecurrences(Loop &loop, NestModel::Level &level) const {
    const std::string &name = loop.info->name;
    level.mayUnrollFully = loop.constantTrips().value_or(UINT64_MAX) <= mostChainedCopies &&
                           isPlain(loop) && !loop.info->pipelinePragma;
    level.obstacle = !loop.isCounted()
                         ? fmt::format("data decide when '{}' ends", name)
                         : fmt::format("the iterations of '{}' must run in order", name);
    for (const Op *op : loop.body)
      if (op->is(Opcode::Read) || op->is(Opcode::Write))
        level.obstacle = fmt::format("stream '{}' moves one word a cycle", op->channel->name);
    for (const Carried &carried : loop.carried) {
      const double delay = delayBetween(loop, carried.variable, carried.next) * pace;
      if (delay >= level.variableDelay && !carried.variable->name.empty() && isPlain(loop))
        level.obstacle = fmt::format("each iteration of '{}' needs '{}' from the one before", name,
                                     carried.variable->name);
      level.variableDelay = std::max(level.variableDelay, delay);
    }
    const Memories privates = privateArrays(kernel, loop);
    for (const Memory *memory : usedMemories(loop.body)) {
      llvm::SmallVector<const Op *> loads;
      llvm::SmallVector<const Op *> stores;
      for (const Op *access : accessesOf(loop.body, *memory))
        (access->is(Opcode::Load) ? loads : stores).push_back(access);
      const auto isCarried = [&](const Op *store) {
        return llvm::any_of(loads,
                            [&](const Op *load) { return nestDistance(&loop, *store, *load); });
      };
      if (llvm::is_contained(privates, memory) || llvm::none_of(stores, isCarried))
        continue;
      level.obstacle = fmt::format(
          "an iteration of '{}' may read what an earlier one wrote to '{}'", name, memory->name);
      const double delay = delayBetween(loop, loads, stores) * pace;
      level.drains |= delay > 0 && !isAccumulator(*memory);
      level.memoryDelay = std::max(level.memoryDelay, delay == 0     ? 1
                                                      : level.drains ? slowMemoryDelay
                                                                     : delay + 2);
    }
  }

  /// The copy of a widened port streams in its beats, which need not divide its rows.
  uint32_t beatFor(const Memory &memory) const {
    if (memory.port)
      return beatOf(memory);
    const Op &first = *accessesOf(kernel.body->top, memory).front();
    const Op *fetch = first.is(Opcode::Store) ? first.storedValue() : nullptr;
    const uint32_t beat = fetch && fetch->is(Opcode::Load) ? beatOf(*fetch->memory) : 1;
    return memory.dimensions.back().size % beat == 0 ? 1 : beat;
  }

  void readAccess(const Op &op, size_t level) {
    const Memory &memory = *op.memory;
    const auto *link = llvm::find(links, &memory);
    NestModel::Access access{.name = memory.name,
                             .medium = mediumOf(memory),
                             .isStore = op.is(Opcode::Store),
                             .isPort = memory.port != nullptr,
                             .isShared = accessesOf(kernel.body->top, memory).size() >
                                         accessesOf(loops.front()->body, memory).size(),
                             .link =
                                 link == links.end() ? -1 : static_cast<int>(link - links.begin()),
                             .elements = static_cast<double>(memory.elements()),
                             .pitches = pitchesOf(kernel, memory),
                             .beat = beatFor(memory),
                             .width = static_cast<double>(memory.element.width),
                             .level = level};
    std::vector<double> address(loops.size());
    for (const auto [subscript, dimension] : llvm::zip(op.subscripts(), memory.dimensions)) {
      const Linear form = linearizeSubscript(subscript, dimension.size);
      const Polynomial trend = trendOf(form);
      access.sizes.push_back(dimension.size);
      std::vector<double> &steps = access.steps.emplace_back(loops.size());
      for (const auto [step, whole, loop] : llvm::zip(steps, address, loops)) {
        step = loop->index ? static_cast<double>(trend.coefficientOf(loop->index)) : 0;
        whole = (whole * static_cast<double>(dimension.size)) + step;
      }
      for (const Linear::Term &term : form.terms) {
        access.varies |= maskOf(*term.atom, level);
        if (!term.atom->is(Opcode::Index))
          access.irregular |= maskOf(*term.atom, level);
      }
    }
    double span = 1;
    double reached = 1;
    for (const auto [step, each] : llvm::zip(address, nest.levels)) {
      span += std::abs(step) * static_cast<double>(each.trips - 1);
      reached *= step == 0 ? 1 : static_cast<double>(each.trips);
    }
    access.isWhole = reached >= access.elements && op.predicate->isAllOnes();
    if (access.irregular == 0 && (span < access.elements || span >= nominalFrames))
      access.elements = span;
    access.isRevisited = accessesOf(loops.front()->body, memory).size() > 1;
    access.steps.push_back(std::move(address));
    // Each lane has a copy of an array that is private to it.
    if (!memory.port && memory.role == Memory::Role::Array && access.link < 0)
      access.varies |= maskOf(op, level);
    nest.accesses.push_back(std::move(access));
  }

  const Kernel &kernel;
  llvm::ArrayRef<const Memory *> links;
  const Device &device;
  /// A faster clock cuts an operation into more cycles.
  double pace;
  NestModel nest;
  std::vector<Loop *> loops;
  std::vector<OpSet> varying;
};

} // namespace

uint64_t nominalTrips(const Loop &loop) {
  if (const auto trips = loop.constantTrips())
    return std::max<uint64_t>(*trips, 1);
  if (loop.info->maxTripsHint == nominalFrames)
    return nominalFrames;
  const Range range = loop.count() ? loop.count()->unsignedRange() : Range();
  return std::max<uint64_t>(range && range->high <= mostTrustedTrips
                                ? static_cast<uint64_t>(range->high)
                                : loop.info->maxTripsHint.value_or(1),
                            1);
}

std::optional<uint64_t> targetOf(const Pragma &pragma, const Device &device) {
  std::optional<uint64_t> least;
  for (const char *key : {"target_ti", "target_tl"}) {
    const std::string word = wordOf(pragma, key);
    const llvm::StringRef digits = llvm::StringRef(word).rtrim("numps");
    const double cyclesASecond = 1e12 / device.clockPicoseconds;
    const double scale = llvm::StringSwitch<double>(word.substr(digits.size()))
                             .Case("", wordOf(pragma, "unit") == "sec" ? cyclesASecond : 1)
                             .Case("s", cyclesASecond)
                             .Case("ms", cyclesASecond / 1e3)
                             .Case("us", cyclesASecond / 1e6)
                             .Case("ns", cyclesASecond / 1e9)
                             .Default(0);
    if (double value = 0; !digits.getAsDouble(value) && value * scale >= 1 && value * scale < 1e18)
      least = std::min(least.value_or(UINT64_MAX), static_cast<uint64_t>(value * scale + 1e-6));
  }
  return least;
}

std::optional<NestModel> readNest(const Kernel &kernel, Loop &root,
                                  llvm::ArrayRef<const Memory *> links, bool isRepeated,
                                  const Device &device) {
  size_t count = 0;
  walk({root.op}, [&](const Op &op) { count += op.is(Opcode::Loop) ? 1 : 0; });
  if (count > mostLoops)
    return std::nullopt;
  NestModel nest = NestReader(kernel, links, device).run(root);
  nest.isRepeated = isRepeated;
  return nest;
}

const Port *portCounting(const Loop &loop) {
  llvm::SmallVector<const Op *> sources;
  if (loop.isCounted())
    forEachSource(loop.count(), [&](const Op &source) {
      if (!source.is(Opcode::Constant))
        sources.push_back(&source);
    });
  return sources.size() == 1 && sources[0]->is(Opcode::Input) ? sources[0]->port : nullptr;
}

std::vector<Loop *> frameLoopsOf(const Kernel &kernel) {
  std::vector<Loop *> loops;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    if (op.is(Opcode::Loop) && around.empty() && !op.loop->isInnermost() && portCounting(*op.loop))
      loops.push_back(op.loop);
  });
  if (loops.empty())
    return loops;
  const Port *frames = portCounting(*loops.front());
  bool countsMore = false;
  loops.clear();
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> around) {
    if (!op.is(Opcode::Loop) || portCounting(*op.loop) != frames)
      return;
    countsMore |= !around.empty();
    loops.push_back(op.loop);
  });
  return countsMore ? std::vector<Loop *>() : loops;
}

} // namespace weir::fit
