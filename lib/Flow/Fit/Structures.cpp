#include "Passes/Transforms/Blocks.h"
#include "Passes/Transforms/Legality.h"
#include "Passes/Transforms/Tasks.h"
#include "Space.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::fit {
namespace {

using namespace transforms;
using Order = std::vector<std::string>;

/// The combinations of lanes that are tried, for one structure and for one form of a nest.
constexpr size_t effortOfStructure = 60'000;
constexpr size_t leastEffort = 2'500;
constexpr size_t mostEffort = 12'000;
constexpr uint64_t mostCascadedTrips = 64;
constexpr size_t mostLinks = 32;

/// Where a nest stands.
struct Site {
  Loop *root = nullptr;
  const Task *task = nullptr;
  double repeats = 1;
  Footprint footprint;
  /// The local arrays that other nests use too.
  std::vector<const Memory *> links;
};

template <typename Test> bool anyIn(const Loop &loop, Test test) {
  bool found = false;
  walk({loop.op}, [&](const Op &op) { found |= test(op); });
  return found;
}

bool hasTarget(const Op &op) {
  return op.is(Opcode::Loop) && findPragma(op.loop->info->pragmas, "performance");
}

void findSites(const Region &region, const Task *task, double repeats, std::vector<Site> &sites) {
  for (Op *op : region) {
    for (const Task *inner : op->tasks)
      findSites(inner->body, inner, repeats, sites);
    if (!op->is(Opcode::Loop))
      continue;
    if (anyIn(*op->loop, [](const Op &each) { return each.is(Opcode::Dataflow); }))
      findSites(op->loop->body, task, repeats * static_cast<double>(nominalTrips(*op->loop)),
                sites);
    else
      sites.push_back({op->loop, task, repeats, Footprint({op})});
  }
}

std::vector<Site> sitesOf(const Kernel &kernel) {
  std::vector<Site> sites;
  findSites(kernel.body->top, nullptr, 1, sites);
  // By their place in the kernel, which a copy of it keeps.
  for (const Memory &memory : kernel.memories) {
    const auto uses = [&](const Site &site) { return site.footprint.used.contains(&memory); };
    if (!memory.port && memory.role == Memory::Role::Array && llvm::count_if(sites, uses) > 1)
      for (Site &site : llvm::make_filter_range(sites, uses))
        if (site.links.size() < mostLinks)
          site.links.push_back(&memory);
  }
  return sites;
}

double iterationsOf(const Loop &loop) {
  double inner = 0;
  for (const Loop *each : loopsIn(loop.body))
    inner += iterationsOf(*each);
  return static_cast<double>(nominalTrips(loop)) * std::max(inner, 1.0);
}

/// The loops down to the first that holds none, or several.
Order chainOf(const Loop &root) {
  Order chain{root.info->name};
  for (auto inner = loopsIn(root.body); inner.size() == 1; inner = loopsIn(inner[0]->body))
    chain.push_back(inner[0]->info->name);
  return chain;
}

bool hasSlowRecurrence(const NestModel &model) {
  return llvm::any_of(model.levels, [](const NestModel::Level &level) {
    return level.variableDelay > 1 || level.memoryDelay > 1;
  });
}

/// Few blocks wait long for the first, and many drain their pipelines often. Near each of two
/// counts, this takes the size that idles least.
std::set<uint64_t> blockSizesFor(uint64_t trips) {
  std::set<uint64_t> sizes;
  for (const uint64_t fewest : {8, 20}) {
    uint64_t best = llvm::divideCeil(trips, fewest);
    for (uint64_t count = fewest; count <= 2 * fewest; ++count)
      if (const uint64_t size = llvm::divideCeil(trips, count);
          llvm::alignTo(trips, size) < llvm::alignTo(trips, best))
        best = size;
    sizes.insert(best);
  }
  return sizes;
}

/// The orders that may serve better than the written one: that in which the results lie in memory,
/// and those that put independent iterations between the steps of a slow recurrence.
std::vector<Order> ordersOf(const Order &chain, const NestModel &model) {
  const auto store = llvm::find_if(llvm::reverse(model.accesses), [](const auto &access) {
    return access.isStore && (access.isPort || access.link >= 0);
  });
  if (store == model.accesses.rend())
    return {};
  const auto stepOf = [&](const std::string &name) {
    return store->steps.back()[llvm::find(chain, name) - chain.begin()];
  };
  Order sorted = chain;
  std::ranges::stable_sort(sorted, std::greater(), stepOf);
  std::vector<Order> orders{sorted};
  const auto inner = llvm::find_if(sorted, [&](const auto &name) { return stepOf(name) == 0; });
  if (hasSlowRecurrence(model))
    for (ptrdiff_t sunk = 1; sunk <= std::min<ptrdiff_t>(inner - sorted.begin(), 2); ++sunk) {
      Order order = sorted;
      const auto end = order.begin() + (inner - sorted.begin());
      std::rotate(end - sunk, end, order.end());
      orders.push_back(std::move(order));
    }
  llvm::erase(orders, chain);
  orders.erase(llvm::unique(orders), orders.end());
  return orders;
}

class Surveyor {
public:
  Surveyor(const Kernel &source, const Goal &wanted, PassContext &given)
      : original(source), goal(wanted), context(given) {}

  /// Adds the structures that `wanted` leads to, with tasks and without, unless they are known.
  void survey(Choices wanted) {
    const std::unique_ptr<Kernel> kernel = clone(original);
    Choices applied = transformLoops(*kernel, wanted, context);
    if (!seen.insert(applied).second)
      return;
    if (!goal.isLocal)
      separateNests(*kernel);
    const std::vector<Site> sites = sitesOf(*kernel);
    Structure structure{applied, readNests(*kernel, sites)};
    if (structure.nests.empty())
      return;
    if (llvm::none_of(applied.loops, [](const auto &each) { return each.second.cascades; }))
      stage(structures.emplace_back(structure), sites);
    structure.choices.formsTasks = !goal.isLocal && formTasks(*clone(*kernel));
    if (!structure.choices.formsTasks)
      return;
    const std::vector<Nest> &nests = stage(structures.emplace_back(std::move(structure)), sites);
    // Streams serve worse than blocks where a nest waits, or must interleave its rows.
    if (llvm::any_of(nests, [](const Nest &nest) {
          return nest.stage > 0 || (!nest.forms.empty() && hasSlowRecurrence(nest.forms[0].model));
        }))
      surveyBlocks(*kernel, applied);
  }

  std::vector<Structure> structures;

private:
  void surveyBlocks(const Kernel &kernel, const Choices &base) {
    walk({loopsIn(kernel.body->top).back()->op}, [&](const Op &op) {
      if (!op.is(Opcode::Loop) || !planFusion(kernel, *op.loop))
        return;
      for (const uint64_t block : blockSizesFor(nominalTrips(*op.loop))) {
        Choices wanted = base;
        wanted.loops[op.loop->info->name].block = block;
        survey(wanted);
      }
    });
  }

  std::vector<Nest> readNests(const Kernel &kernel, const std::vector<Site> &sites) {
    std::vector<Nest> nests;
    std::vector<std::vector<Order>> orders(sites.size());
    for (const auto [site, own] : llvm::zip(sites, orders)) {
      Nest &nest = nests.emplace_back(Nest{site.root->info->name, site.root->info->location});
      nest.repeats = site.repeats;
      nest.iterations = iterationsOf(*site.root);
      walk({site.root->op}, [&](const Op &op) {
        if (op.is(Opcode::Loop))
          nest.loops.insert(op.loop->info->name);
      });
      auto model = goal.isLocal && !anyIn(*site.root, hasTarget)
                       ? std::nullopt
                       : readNest(kernel, *site.root, site.links, context.device);
      if (!model)
        continue;
      if (llvm::none_of(llvm::drop_begin(model->levels), [](auto &level) { return level.target; }))
        own = ordersOf(chainOf(*site.root), *model);
      nest.forms.push_back({{}, std::move(*model)});
    }
    for (size_t round = 0; addForms(kernel, nests, orders, round);)
      ++round;
    size_t forms = 1;
    for (const Nest &nest : nests)
      forms += nest.forms.size();
    const size_t effort = std::clamp(effortOfStructure / forms, leastEffort, mostEffort);
    for (Nest &nest : nests) {
      for (const auto [place, form] : llvm::enumerate(nest.forms))
        for (Option &option : listOptions(form.model, nest.repeats, goal, effort)) {
          option.form = static_cast<unsigned>(place);
          nest.options.push_back(std::move(option));
        }
      if (nest.options.empty())
        nest.options.push_back({{.cycles = nest.iterations, .linkedCycles = nest.iterations}});
    }
    return nests;
  }

  /// Gives each nest its next order, all in one copy of the kernel. False if none has another.
  bool addForms(const Kernel &kernel, std::vector<Nest> &nests,
                llvm::ArrayRef<std::vector<Order>> orders, size_t round) {
    Choices wanted;
    for (const auto [nest, own] : llvm::zip(nests, orders))
      if (round < own.size())
        wanted.loops[nest.name].order = own[round];
    if (wanted.loops.empty())
      return false;
    const std::unique_ptr<Kernel> copy = clone(kernel);
    const Choices applied = transformLoops(*copy, wanted, context);
    for (const Site &site : sitesOf(*copy)) {
      const auto nest = llvm::find_if(
          nests, [&](const Nest &each) { return each.loops.contains(site.root->info->name); });
      if (nest == nests.end() || !applied.loops.contains(nest->name) ||
          applied.loops.at(nest->name).order != wanted.loops[nest->name].order)
        continue;
      if (auto model = readNest(*copy, *site.root, site.links, context.device)) {
        // The target of the outermost loop is that of the nest, whichever loop now starts it.
        for (NestModel::Level &level : model->levels)
          level.target.reset();
        model->levels.front().target = nest->forms.front().model.levels.front().target;
        nest->forms.push_back({wanted.loops[nest->name].order, std::move(*model)});
      }
    }
    return true;
  }

  /// Makes `memory` a stream between two nests, if both can keep its order.
  static bool stream(const Memory &memory, const std::array<Nest *, 2> &nests,
                     const std::array<const Site *, 2> &sites) {
    std::array<uint32_t, 2> masks{};
    for (const auto [nest, site, mask] : llvm::zip(nests, sites, masks)) {
      const auto link = llvm::find(site->links, &memory);
      mask = nest->streams | (link == site->links.end() ? ~0U : 1U << (link - site->links.begin()));
      if (llvm::none_of(nest->options,
                        [&](const Option &each) { return (each.ordered & mask) == mask; }))
        return false;
    }
    for (const auto [nest, mask] : llvm::zip(nests, masks))
      nest->streams = mask;
    return true;
  }

  static const std::vector<Nest> &stage(Structure &structure, const std::vector<Site> &sites) {
    std::vector<Nest> &nests = structure.nests;
    for (size_t later = 0; later < nests.size(); ++later)
      for (size_t earlier = later; earlier-- > 0;) {
        const Site &from = sites[earlier];
        const Site &to = sites[later];
        bool waits = structure.choices.formsTasks ? areEntangled(from.footprint, to.footprint)
                                                  : from.task == to.task || !from.task || !to.task;
        // Tasks in a loop overlap from one iteration to the next.
        if (!waits && from.repeats > 1 && to.repeats > 1) {
          structure.lag = 1 / to.repeats;
          continue;
        }
        bool follows = waits;
        for (const Memory *memory : to.links)
          if (!waits && from.footprint.stored.contains(memory)) {
            follows = true;
            waits = !stream(*memory, {&nests[earlier], &nests[later]}, {&from, &to});
          }
        if (follows)
          nests[later].stage = std::max(nests[later].stage, nests[earlier].stage + (waits ? 1 : 0));
      }
    return nests;
  }

  const Kernel &original;
  const Goal &goal;
  PassContext &context;
  std::set<Choices> seen;
};

/// Whether the loop takes steps in time: each overwrites a local array, and needs the one before.
bool takesSteps(const Kernel &kernel, Loop &loop) {
  const auto isRenewed = [&](const Memory *memory) {
    return !memory->port && llvm::any_of(loopsIn(loop.body), [&](const Loop *inner) {
      return overwrites(inner->op, *memory);
    });
  };
  return loop.constantTrips().value_or(UINT64_MAX) <= mostCascadedTrips &&
         llvm::any_of(usedMemories(loop.body), isRenewed) && !planJam(kernel, loop);
}

/// A bus cannot feed lanes, and a memory port cannot feed two tasks.
bool gainsFromCopy(const Kernel &kernel, const Port &port) {
  if (port.protocol != Protocol::Memory || !port.memory || port.isWritten)
    return port.protocol == Protocol::AxiMaster || port.protocol == Protocol::AxiLite;
  std::set<const Loop *> readers;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (op.memory == port.memory && !loops.empty() && loops.back()->isInnermost())
      readers.insert(loops.back());
  });
  return readers.size() > 1;
}

} // namespace

std::vector<Structure> findStructures(const Kernel &kernel, const Goal &goal,
                                      PassContext &context) {
  const std::unique_ptr<Kernel> normal = clone(kernel);
  normalizeLoops(*normal, context);
  std::vector<Choices> variants(1);
  const auto branch = [&](auto change) {
    for (Choices variant : std::vector(variants)) {
      change(variant);
      variants.push_back(std::move(variant));
    }
  };
  auto free = loopsIn(normal->body->top);
  llvm::erase_if(free, [&](const Loop *loop) { return goal.isLocal || anyIn(*loop, hasTarget); });
  branch([&](Choices &choices) {
    for (const Loop *root : free)
      walk({root->op}, [&](const Op &op) {
        if (op.is(Opcode::Loop) && anyIn(*op.loop, [](const Op &each) {
              return each.is(Opcode::Loop) && loopsIn(each.loop->body).size() > 1;
            }))
          choices.loops[op.loop->info->name].distributes = true;
      });
  });
  llvm::erase_if(free, [&](Loop *loop) { return !takesSteps(*normal, *loop); });
  branch([&](Choices &choices) {
    for (const Loop *loop : free)
      choices.loops[loop->info->name].cascades = true;
  });
  branch([&](Choices &choices) {
    for (const Port &port : normal->ports)
      if (!goal.isLocal && gainsFromCopy(*normal, port))
        choices.copies.insert(port.name);
  });
  Surveyor surveyor(*normal, goal, context);
  std::set<Choices> tried;
  for (const Choices &variant : variants)
    if (tried.insert(variant).second)
      surveyor.survey(variant);
  return std::move(surveyor.structures);
}

} // namespace weir::fit
