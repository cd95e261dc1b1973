// Proposes the ways to divide a kernel into nests, blocks and tasks.
#include "Passes/Transforms/Blocks.h"
#include "Passes/Transforms/Legality.h"
#include "Passes/Transforms/Shapes.h"
#include "Survey.h"
#include "weir/Graph/Clone.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>
#include <ranges>

namespace weir::fit {
namespace {

using namespace transforms;

constexpr uint64_t mostCascadedTrips = 64;
/// Blocks are tried for this many of the best variants, and along this many loops of a nest.
constexpr size_t mostBlockedVariants = 2;
constexpr size_t mostCutLoops = 3;
/// Arrays that take more than a large FPGA can spare are worth cutting both ways.
constexpr double mostStoredBits = 1 << 24;

template <typename Test> bool anyIn(const Loop &loop, Test test) {
  bool found = false;
  walk({loop.op}, [&](const Op &op) { found |= test(op); });
  return found;
}

/// Whether the loop takes steps in time: each rewrites a local array, and needs the one before.
bool takesSteps(const Kernel &kernel, Loop &loop) {
  const auto isRenewed = [&](const Memory *memory) {
    return !memory->port && !memory->dimensions.empty() &&
           llvm::any_of(loopsIn(loop.body), [&](const Loop *inner) {
             const auto accesses = accessesOf(inner->body, *memory);
             return accesses.size() == 1 && accesses.front()->is(Opcode::Store);
           });
  };
  return loop.constantTrips().value_or(UINT64_MAX) <= mostCascadedTrips && isPlain(loop) &&
         llvm::any_of(usedMemories(loop.body), isRenewed) && !planJam(kernel, loop);
}

/// Whether one innermost loop runs once through the array, in order.
bool isSweptOnce(const Kernel &kernel, const Memory &memory) {
  size_t accesses = 0;
  bool isSwept = true;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || op.memory != &memory)
      return;
    ++accesses;
    int64_t before = INT64_MAX;
    for (const Loop *loop : loops) {
      const int64_t step = addressStep(op, *loop);
      isSwept &= step > 0 && step < before;
      before = step;
    }
    isSwept &= before == 1 && loops.back()->isInnermost();
  });
  return isSwept && accesses == 1;
}

/// A bus cannot feed lanes in any order, and a memory port cannot feed two tasks, or lanes along
/// the planes of a flat array.
bool gainsFromCopy(const Kernel &kernel, const Port &port) {
  if (port.protocol != Protocol::Memory || !port.memory)
    return port.protocol == Protocol::AxiMaster || port.protocol == Protocol::AxiLite;
  if (pitchesOf(kernel, *port.memory).size() > 1)
    return true;
  std::set<const Loop *> readers;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (op.memory == port.memory && !loops.empty() && loops.back()->isInnermost())
      readers.insert(loops.back());
  });
  return !port.isWritten && readers.size() > 1;
}

/// Whether the nest is so cheap for each element that it may take all the lanes of another.
bool isLightMap(Loop &nest) {
  return chainOf(nest).back()->isInnermost() && !anyIn(nest, [&](const Op &op) {
           if (op.is(Opcode::Loop))
             return !op.loop->carried.empty();
           return isCostly(op) || (op.isAccess() && op.memory->port &&
                                   op.memory->port->protocol != Protocol::Memory);
         });
}

/// Whether the loops would do best as one: a light map sets up the other's results, or takes them.
bool gainsFromFusion(Loop &first, Loop &second) {
  const auto passes = [&](const Memory *memory) {
    return isStoredIn(first.body, *memory) && !accessesOf(second.body, *memory).empty();
  };
  return (isLightMap(first) || isLightMap(second)) && !holdsTarget(first) && !holdsTarget(second) &&
         llvm::any_of(usedMemories(first.body), passes);
}

/// Few blocks wait long for the first, and many drain their pipelines often. Near each count, this
/// takes the size that idles least.
std::set<uint64_t> blockSizesFor(uint64_t trips, llvm::ArrayRef<uint64_t> counts) {
  std::set<uint64_t> sizes;
  for (const uint64_t fewest : counts) {
    uint64_t best = llvm::divideCeil(trips, fewest);
    for (uint64_t count = fewest; count < 2 * fewest; ++count)
      if (const uint64_t size = llvm::divideCeil(trips, count);
          llvm::alignTo(trips, size) < llvm::alignTo(trips, best))
        best = size;
    sizes.insert(best);
  }
  return sizes;
}

class Proposer {
public:
  Proposer(const Kernel &source, const Goal &wanted, PassContext &given)
      : original(source), goal(wanted), context(given), surveyor(wanted, given) {}

  std::vector<Structure> run() {
    std::vector<std::pair<Rank, Choices>> ranked;
    // Fusion may change the order in which a nest sweeps a stream or a bus.
    const bool hasOrderedPort = llvm::any_of(original.ports, [](const Port &port) {
      return port.memory && !port.memory->dimensions.empty() && port.protocol != Protocol::Memory;
    });
    for (const Choices &variant : listVariants()) {
      const auto propose = [&](const Choices &wanted) {
        const size_t first = structures.size();
        const Choices applied = survey(wanted);
        if (first == structures.size())
          return;
        if (!cascades(applied))
          ranked.emplace_back(bestRankFrom(first), applied);
        surveyOverlap(applied);
      };
      if (structures.empty() || hasOrderedPort)
        propose(variant);
      if (!goal.isLocal)
        propose(withFusions(variant));
    }
    if (goal.isLocal || ranked.empty())
      return std::move(structures);
    // Whole copies may look too large or too slow until they are cut.
    const Choices mostCopied =
        std::ranges::max(ranked | std::views::reverse, {}, [](const auto &each) {
          const auto fuses = [](const auto &loop) { return loop.second.fuses; };
          return std::pair(each.second.copies.size(), llvm::none_of(each.second.loops, fuses));
        }).second;
    std::ranges::stable_sort(ranked, {}, &std::pair<Rank, Choices>::first);
    ranked.resize(std::min(ranked.size(), mostBlockedVariants));
    if (!mostCopied.copies.empty() && ranked.front().second != mostCopied)
      ranked.back().second = mostCopied;
    for (const Choices &base : llvm::make_second_range(ranked))
      surveyBlocks(base);
    return std::move(structures);
  }

private:
  static bool cascades(const Choices &choices) {
    return llvm::any_of(choices.loops, [](const auto &each) { return each.second.cascades; });
  }

  std::unique_ptr<Kernel> transformed(Choices &choices) const {
    std::unique_ptr<Kernel> kernel = clone(original);
    choices = restructureLoops(*kernel, choices, context);
    return kernel;
  }

  std::vector<Choices> listVariants() const {
    std::vector<Choices> variants(1);
    if (goal.isLocal)
      return variants;
    const auto branch = [&](auto change) {
      for (Choices variant : std::vector(variants)) {
        change(variant);
        if (!llvm::is_contained(variants, variant))
          variants.push_back(std::move(variant));
      }
    };
    auto free = loopsIn(original.body->top);
    llvm::erase_if(free, [](const Loop *loop) { return holdsTarget(*loop); });
    branch([&](Choices &choices) {
      for (const Loop *root : free) {
        // Sums of floats along different loops each need an order of their own.
        choices.loops[root->info->name].splits =
            anyIn(*root, [](const Op &op) { return op.is(Opcode::FAdd) || op.is(Opcode::FSub); });
        walk({root->op}, [&](const Op &op) {
          if (op.is(Opcode::Loop) && !op.loop->isInnermost())
            choices.loops[op.loop->info->name].distributes = true;
        });
      }
    });
    branch([&](Choices &choices) {
      for (Loop *loop : free)
        if (takesSteps(original, *loop))
          choices.loops[loop->info->name].cascades = true;
    });
    for (const bool copiesAll : {false, true})
      branch([&](Choices &choices) {
        for (const Port &port : original.ports)
          if (gainsFromCopy(original, port) &&
              (copiesAll || (port.memory && !isSweptOnce(original, *port.memory))))
            choices.copies.insert(port.name);
      });
    return variants;
  }

  Choices withFusions(Choices choices) const {
    const std::unique_ptr<Kernel> kernel = transformed(choices);
    const auto look = [&](const Region &region) {
      const auto loops = loopsIn(region);
      for (size_t place = 1; place < loops.size(); ++place)
        if (gainsFromFusion(*loops[place - 1], *loops[place]))
          choices.loops[loops[place]->info->name].fuses = true;
    };
    look(kernel->body->top);
    for (const Loop *loop : loopsIn(kernel->body->top))
      if (!loop->constantTrips())
        look(loop->body);
    return choices;
  }

  /// Adds the structures that the choices lead to, with tasks and without, unless they are known.
  /// Returns the choices that took effect.
  Choices survey(Choices choices) {
    if (seen.contains(choices))
      return choices;
    const std::unique_ptr<Kernel> kernel = transformed(choices);
    if (!seen.insert(choices).second)
      return choices;
    Choices tasked = choices;
    tasked.formsTasks = true;
    const std::unique_ptr<Kernel> team = transformed(tasked);
    tasked.formsTasks = !goal.isLocal && formTasks(*team);
    const bool isBlocked =
        llvm::any_of(choices.loops, [](const auto &each) { return each.second.block != 0; });
    if (!cascades(choices) && !(isBlocked && tasked.formsTasks))
      add(choices, *kernel);
    if (tasked.formsTasks)
      add(tasked, *team);
    return choices;
  }

  void add(const Choices &choices, const Kernel &kernel) {
    Structure pingPong{choices, surveyor.readNests(kernel)};
    if (pingPong.nests.empty())
      return;
    const bool streams = arrange(structures.emplace_back(pingPong), kernel, true);
    if (streams && llvm::any_of(structures.back().nests, std::mem_fn(&Nest::runsOn)))
      arrange(structures.emplace_back(std::move(pingPong)), kernel, false);
  }

  /// A loop that could not be distributed can still run its nests as tasks.
  void surveyOverlap(Choices choices) {
    bool hasCandidate = false;
    const std::unique_ptr<Kernel> kernel = transformed(choices);
    for (const Loop *loop : loopsIn(kernel->body->top))
      if (!goal.isLocal && !holdsTarget(*loop) && loopsIn(loop->body).size() > 1 &&
          (!loop->constantTrips() || !isPlain(*loop)))
        hasCandidate = choices.loops[loop->info->name].overlaps = true;
    if (hasCandidate)
      survey(choices);
  }

  Rank bestRankFrom(size_t first) const {
    Rank best{HUGE_VAL};
    for (const Structure &structure : llvm::drop_begin(structures, first))
      for (const Plan &plan : frontOf(structure, goal))
        best = std::min(best, goal.rank(structure.figuresOf(plan)));
    return best;
  }

  /// Blocks serve where tasks would wait for each other or must interleave their rows, and where
  /// whole arrays are too large.
  void surveyBlocks(const Choices &base) {
    const auto widest = llvm::find_if(llvm::reverse(structures), [&](const Structure &each) {
      return each.choices.loops == base.loops && each.choices.copies == base.copies;
    });
    const auto isSlow = [](const Nest &nest) {
      return !nest.forms.empty() && hasSlowRecurrence(nest.forms.front().model);
    };
    if (widest == structures.rend() ||
        (widest->storedBits == 0 && llvm::none_of(widest->nests, isSlow)))
      return;
    const bool isCramped = goal.limits[FitTarget::Bram] || widest->storedBits > mostStoredBits;
    const std::string heaviest =
        std::ranges::max_element(widest->nests, {}, &Nest::iterations)->name;
    Choices separated = base;
    separated.formsTasks = true;
    const std::unique_ptr<Kernel> kernel = transformed(separated);
    Loop *root = findLoop(*kernel, heaviest);
    if (!root ||
        llvm::any_of(loopsIn(kernel->body->top), [](auto *each) { return holdsTarget(*each); }))
      return;
    auto chain = chainOf(*root);
    chain.truncate(std::min(chain.size(), mostCutLoops));
    llvm::erase_if(chain, [&](Loop *loop) {
      const auto blocking = planBlocks(*kernel, kernel->body->top, *loop);
      return !blocking || blocking->contracted.empty() || nominalTrips(*loop) < 4;
    });
    const std::vector<uint64_t> counts = {8, 20, isCramped ? 64U : 20U};
    for (const Loop *loop : chain)
      for (const uint64_t block : blockSizesFor(nominalTrips(*loop), counts)) {
        Choices wanted = base;
        wanted.loops[loop->info->name].block = block;
        survey(wanted);
      }
    if (isCramped && chain.size() > 1)
      surveyPanels(base, *chain[0], *chain[1]);
  }

  /// Keeps a panel of columns, past which the rows pass in small blocks.
  void surveyPanels(Choices choices, const Loop &rows, const Loop &columns) {
    constexpr uint64_t rowsABlock = 8;
    constexpr uint64_t narrowestPanel = 8;
    constexpr int mostPanelWidths = 5;
    choices.loops[rows.info->name].block = std::min(rowsABlock, nominalTrips(rows) / 2);
    uint64_t width = std::bit_ceil(nominalTrips(columns)) / 2;
    for (int count = 0; count < mostPanelWidths && width >= narrowestPanel; ++count, width /= 2) {
      choices.loops[columns.info->name].block = width;
      survey(choices);
    }
  }

  const Kernel &original;
  const Goal &goal;
  PassContext &context;
  Surveyor surveyor;
  std::set<Choices> seen;
  std::vector<Structure> structures;
};

} // namespace

std::vector<Structure> findStructures(const Kernel &kernel, const Goal &goal,
                                      PassContext &context) {
  const std::unique_ptr<Kernel> normal = clone(kernel);
  normalizeLoops(*normal, context);
  if (goal.frames)
    for (const Loop *loop : frameLoopsOf(*normal))
      loop->info->maxTripsHint = nominalFrames;
  return Proposer(*normal, goal, context).run();
}

} // namespace weir::fit
