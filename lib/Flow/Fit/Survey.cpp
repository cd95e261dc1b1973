#include "Survey.h"

#include "Passes/Transforms/Legality.h"
#include "Passes/Transforms/Tasks.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Pragmas.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::fit {
namespace {

using namespace transforms;
using Order = std::vector<std::string>;
using Access = NestModel::Access;

/// The combinations of lanes that are tried, for one structure and for one form of a nest.
constexpr size_t effortOfStructure = 40'000;
constexpr size_t leastEffort = 1'500;
constexpr size_t mostEffort = 12'000;
constexpr size_t mostLinks = 32;
/// What a task that starts with another trails it by, as a share of its cycles.
constexpr double streamLag = 0.005;

/// Where a nest stands.
struct Site {
  Loop *root = nullptr;
  const Task *task = nullptr;
  double repeats = 1;
  Footprint footprint;
  /// The local arrays that other nests use too.
  std::vector<const Memory *> links;
};

void findSites(const Region &region, const Task *task, double repeats, std::vector<Site> &sites) {
  for (Op *op : region) {
    for (const Task *inner : op->tasks)
      findSites(inner->body, inner, repeats, sites);
    if (!op->is(Opcode::Loop))
      continue;
    if (holdsTasks(*op))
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
    if (!memory.port && memory.role == Memory::Role::Array && !memory.dimensions.empty() &&
        llvm::count_if(sites, uses) > 1)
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

/// The orders that may serve better than the written one: those in which the results and the
/// largest input lie in memory, and those that put independent iterations between the steps of a
/// slow recurrence.
std::vector<Order> ordersOf(Loop &root, const NestModel &model) {
  Order chain;
  for (const Loop *loop : chainOf(root))
    chain.push_back(loop->info->name);
  const Access *store = nullptr;
  const Access *load = nullptr;
  for (const Access &access : model.accesses)
    if (access.isStore && (access.isPort || access.link >= 0))
      store = &access;
    else if ((access.link >= 0 || access.medium >= Access::Medium::Bus) &&
             (!load || access.elements > load->elements))
      load = &access;
  if (!store)
    return {};
  const auto stepsOf = [&](const Access *access) {
    return [&chain, access](const std::string &name) {
      return access->steps.back()[llvm::find(chain, name) - chain.begin()];
    };
  };
  Order sorted = chain;
  std::ranges::stable_sort(sorted, std::greater(), stepsOf(store));
  std::vector<Order> orders{sorted};
  const auto add = [&](const Order &order) {
    if (!llvm::is_contained(orders, order))
      orders.push_back(order);
  };
  const auto inner = llvm::find_if(sorted, [&](auto &name) { return stepsOf(store)(name) == 0; });
  if (hasSlowRecurrence(model))
    for (ptrdiff_t sunk = 1; sunk <= std::min<ptrdiff_t>(inner - sorted.begin(), 2); ++sunk) {
      Order order = sorted;
      const auto end = order.begin() + (inner - sorted.begin());
      std::rotate(end - sunk, end, order.end());
      add(order);
    }
  if (load && llvm::all_of(chain, [&](auto &name) { return stepsOf(load)(name) > 0; })) {
    std::ranges::stable_sort(sorted, std::greater(), stepsOf(load));
    add(sorted);
  }
  llvm::erase(orders, chain);
  return orders;
}

/// Gives each nest its next order, all in one copy of the kernel. False if none has another.
bool addForms(const Kernel &kernel, std::vector<Nest> &nests,
              llvm::ArrayRef<std::vector<Order>> orders, size_t round, PassContext &context) {
  Choices wanted;
  for (const auto [nest, own] : llvm::zip(nests, orders))
    if (round < own.size())
      wanted.loops[nest.name].order = own[round];
  if (wanted.loops.empty())
    return false;
  const std::unique_ptr<Kernel> copy = clone(kernel);
  Choices applied;
  reorderLoops(*copy, wanted, applied, context);
  for (const Site &site : sitesOf(*copy)) {
    const auto nest = llvm::find_if(
        nests, [&](const Nest &each) { return each.loops.contains(site.root->info->name); });
    if (nest == nests.end() || !applied.loops.contains(nest->name) ||
        applied.loops.at(nest->name).order != wanted.loops[nest->name].order)
      continue;
    if (auto model = readNest(*copy, *site.root, site.links, site.repeats > 1, context.device)) {
      // The target of the outermost loop is that of the nest, whichever loop now starts it.
      for (NestModel::Level &level : model->levels)
        level.target.reset();
      model->levels.front().target = nest->forms.front().model.levels.front().target;
      nest->forms.push_back({wanted.loops[nest->name].order, std::move(*model)});
    }
  }
  return true;
}

class Arranger {
public:
  Arranger(Structure &target, const Kernel &kernel, bool runsOn)
      : structure(target), sites(sitesOf(kernel)), mayRunOn(runsOn) {
    structure.whole = groupOf(kernel.body->top, 1);
    std::set<const Memory *> counted = streamed;
    for (const Site &site : sites)
      for (const Memory *memory : site.links)
        if (counted.insert(memory).second)
          structure.storedBits += static_cast<double>(memory->elements()) * memory->element.width *
                                  (site.repeats > 1 ? 2 : 1);
  }

  std::set<const Memory *> streamed;

private:
  /// `trips` are those of the loop whose body the region is.
  Group groupOf(const Region &region, double trips) {
    Group sequence{Group::Kind::Sequence};
    for (Op *op : region)
      if (op->is(Opcode::Dataflow))
        sequence.parts.push_back(groupOfTasks(*op, trips));
      else if (holdsTasks(*op))
        sequence.parts.push_back(
            groupOf(op->loop->body, static_cast<double>(nominalTrips(*op->loop))));
      else if (op->is(Opcode::Loop))
        sequence.parts.push_back({Group::Kind::Nest, nextNest++});
    return sequence;
  }

  /// Makes `memory` a stream, if one nest in each of its tasks uses it and can keep its order.
  bool stream(const Memory &memory, const Op &region) {
    std::vector<std::pair<Nest *, uint32_t>> masks;
    std::set<const Task *> tasks;
    for (const auto [nest, site] : llvm::zip(structure.nests, sites)) {
      if (!site.footprint.used.contains(&memory))
        continue;
      const auto link = llvm::find(site.links, &memory);
      const uint32_t mask =
          nest.streams | (link == site.links.end() ? ~0U : 1U << (link - site.links.begin()));
      // Unrolling the outermost loop puts any accesses in order, at a price that is never worth it.
      const auto keepsOrder = [&](const Option &each) {
        return (each.ordered & mask) == mask &&
               (each.lanes.size() == 1 || each.lanes.front() == 1 ||
                nest.forms[each.form].model.levels.front().fixedLanes != 0);
      };
      if (memory.reuse == Memory::Reuse::Off || memory.isStatic ||
          !llvm::is_contained(region.tasks, site.task) || !tasks.insert(site.task).second ||
          llvm::none_of(nest.options, keepsOrder))
        return false;
      masks.emplace_back(&nest, mask);
    }
    for (const auto [nest, mask] : masks)
      nest->streams = mask;
    streamed.insert(&memory);
    return true;
  }

  /// Seeking a buffer for many lanes that are out of order takes long, and finds a slow one.
  void keep(const Memory &memory) {
    const auto isUnknown = [&](const auto &each) {
      const auto &[nest, site] = each;
      return nest.forms.empty() && site.footprint.used.contains(&memory);
    };
    if (memory.reuse == Memory::Reuse::Automatic && !memory.requestedDepth &&
        llvm::none_of(llvm::zip(structure.nests, sites), isUnknown))
      structure.choices.kept.insert(memory.name);
  }

  /// Tasks in a loop pass all their arrays as streams, or else all through ping-pong memories.
  void linkAcrossIterations(llvm::ArrayRef<const Memory *> links, const Op &region,
                            size_t firstNest) {
    const auto nests =
        llvm::MutableArrayRef(structure.nests).slice(firstNest, nextNest - firstNest);
    const std::set<const Memory *> before = streamed;
    const bool streams =
        mayRunOn && llvm::all_of(links, [&](const Memory *each) { return stream(*each, region); });
    for (Nest &nest : nests) {
      nest.runsOn = streams || links.empty();
      nest.streams = streams ? nest.streams : 0;
    }
    if (streams)
      return;
    streamed = before;
    for (const Memory *memory : links)
      keep(*memory);
  }

  Group groupOfTasks(const Op &region, double trips) {
    const size_t firstNest = nextNest;
    Group overlap{Group::Kind::Overlap, 0, {}, trips > 1 ? 1 / trips : streamLag};
    std::vector<Footprint> footprints;
    for (const Task *task : region.tasks) {
      overlap.parts.push_back(groupOf(task->body, 1));
      footprints.emplace_back(task->body);
    }
    std::vector<const Memory *> links;
    for (const auto [place, task] : llvm::enumerate(region.tasks))
      for (const Memory *memory : usedMemories(task->body))
        if (!memory->port && !memory->dimensions.empty() &&
            footprints[place].stored.contains(memory) &&
            llvm::any_of(llvm::drop_begin(footprints, place + 1),
                         [&](const Footprint &later) { return later.used.contains(memory); }))
          links.push_back(memory);
    std::ranges::stable_sort(links, std::greater(), &Memory::elements);
    if (trips > 1 || footprints.empty()) {
      linkAcrossIterations(links, region, firstNest);
      return overlap;
    }
    for (const Memory *memory : links)
      if (!stream(*memory, region))
        keep(*memory);
    return inStages(std::move(overlap), footprints);
  }

  /// The stages that `later` must start after `earlier`: 0 across streams, 1 if it is handed
  /// anything else, and nothing if the two are not linked.
  std::optional<size_t> distanceOf(const Footprint &earlier, const Footprint &later) const {
    std::optional<size_t> distance;
    for (const Channel *channel : later.channels)
      distance = earlier.channels.contains(channel) ? 0 : distance;
    for (const Memory *memory : later.used)
      if (earlier.stored.contains(memory))
        distance = std::max<size_t>(distance.value_or(0), streamed.contains(memory) ? 0 : 1);
    return distance;
  }

  Group inStages(Group overlap, llvm::ArrayRef<Footprint> footprints) const {
    std::vector<size_t> stages(footprints.size());
    for (size_t later = 0; later < stages.size(); ++later)
      for (size_t earlier = 0; earlier < later; ++earlier)
        if (const auto distance = distanceOf(footprints[earlier], footprints[later]))
          stages[later] = std::max(stages[later], stages[earlier] + *distance);
    // The writer of a stream cannot get far before its reader starts.
    for (size_t earlier = stages.size(); earlier-- > 0;) {
      size_t latest = SIZE_MAX;
      bool streams = false;
      for (size_t later = earlier + 1; later < stages.size(); ++later)
        if (const auto distance = distanceOf(footprints[earlier], footprints[later])) {
          latest = std::min(latest, stages[later] - *distance);
          streams |= distance == 0;
        }
      stages[earlier] = streams ? latest : stages[earlier];
    }
    Group whole{Group::Kind::Stages};
    whole.parts.assign(std::ranges::max(stages) + 1, {Group::Kind::Overlap, 0, {}, overlap.lag});
    for (const auto [part, stage] : llvm::zip(overlap.parts, stages))
      whole.parts[stage].parts.push_back(std::move(part));
    return whole;
  }

  Structure &structure;
  /// In the order of the structure's nests.
  std::vector<Site> sites;
  bool mayRunOn;
  size_t nextNest = 0;
};

} // namespace

bool holdsTarget(const Loop &loop) {
  bool found = false;
  walk({loop.op}, [&](const Op &op) {
    found |= op.is(Opcode::Loop) && findPragma(op.loop->info->pragmas, "performance");
  });
  return found;
}

bool hasSlowRecurrence(const NestModel &model) {
  return llvm::any_of(model.levels, [](const NestModel::Level &level) {
    return level.variableDelay > 1 || level.memoryDelay > 1;
  });
}

const std::vector<Option> &Surveyor::optionsOf(const NestModel &model, double repeats,
                                               size_t effort) {
  for (const Listing &listing : listings)
    if (listing.repeats == repeats && listing.model == model)
      return listing.options;
  return listings.emplace_back(Listing{model, repeats, listOptions(model, repeats, goal, effort)})
      .options;
}

std::vector<Nest> Surveyor::readNests(const Kernel &kernel) {
  const std::vector<Site> sites = sitesOf(kernel);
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
    auto model = goal.isLocal && !holdsTarget(*site.root)
                     ? std::nullopt
                     : readNest(kernel, *site.root, site.links, site.repeats > 1, context.device);
    if (!model)
      continue;
    if (llvm::none_of(llvm::drop_begin(model->levels), [](auto &level) { return level.target; }))
      own = ordersOf(*site.root, *model);
    nest.forms.push_back({{}, std::move(*model)});
  }
  for (size_t round = 0; addForms(kernel, nests, orders, round, context);)
    ++round;
  size_t forms = 1;
  for (const Nest &nest : nests)
    forms += nest.forms.size();
  const size_t effort = std::clamp(effortOfStructure / forms, leastEffort, mostEffort);
  for (Nest &nest : nests) {
    for (const auto [place, form] : llvm::enumerate(nest.forms))
      for (const Option &option : optionsOf(form.model, nest.repeats, effort))
        nest.options.emplace_back(option).form = static_cast<unsigned>(place);
    if (nest.options.empty())
      nest.options.push_back({{.cycles = nest.iterations, .linkedCycles = nest.iterations}});
  }
  return nests;
}

bool arrange(Structure &structure, const Kernel &kernel, bool mayRunOn) {
  return !Arranger(structure, kernel, mayRunOn).streamed.empty();
}

} // namespace weir::fit
