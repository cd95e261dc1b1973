#include "weir/Schedule/Binding.h"

#include "Passes/Arithmetic/Recurrence.h"
#include "Planner.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Constraints.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Support/Progress.h"
#include "weir/Target/Timing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>

namespace weir {
namespace {

using namespace schedule;

/// A smaller operator costs little more than the multiplexers and registers of sharing it.
constexpr double leastCoreArea = 150;
/// Beyond so many digits in a cycle over all its dividers, a segment is better off with one
/// pipeline.
constexpr uint64_t mostIterativeDigits = 8;
/// No segment's operations of one kind are cut into more pieces than this.
constexpr uint64_t mostPieces = 4096;

/// With this many operators on its recurrences, a loop is too slow to schedule with each spelled
/// out.
constexpr size_t longRecurrence = 32;

/// What a segment gives up, step by step, while trials show that it loses too many cycles.
enum class Restraint { None, TwoDigits, FourDigits, NoIteration, NoRecurrences, NoCores };

/// A segment, and how the first trial scheduled it.
struct Site {
  const Segment *source = nullptr;
  const Segment *plain = nullptr;
  double plainArea = 0;
  Restraint restraint = Restraint::None;
  /// Whether it has operations on cores that no pragma asks for.
  bool isBound = false;
  /// It had cores in the first trial already, and keeps them.
  bool isSettled = false;
};

/// The operations of one thread that one kind of core could do, by site. Products on DSP blocks
/// are one family, which needs no core.
struct Family {
  CoreKind kind;
  bool isOnBlocks = false;
  std::map<size_t, std::vector<const Op *>> ops;
};

uint64_t instancesOf(llvm::ArrayRef<const Op *> ops) {
  uint64_t total = 0;
  for (const Op *op : ops)
    total += instances(op->lanes);
  return total;
}

/// An operation stays whole under an `allocation`, so that the finished design shows its count.
bool isCounted(const Op *op) { return !op->is(Opcode::Mul) && allocationOf(*op) != nullptr; }

class Planner {
public:
  Planner(Kernel &target, PassContext &quiet, CoreLibrary &cores)
      : kernel(target), context(quiet), library(cores),
        technology(technologyOf(context.device.family)), delays(context.device) {}

  void run();

private:
  struct Task {
    const Thread *plain = nullptr;
    std::vector<Site> sites;
    std::vector<Family> families;
  };

  std::vector<Family> familiesOf(const Thread &thread) const;
  std::unique_ptr<Kernel> trial();
  void settleLongRecurrences(Task &task);
  std::unique_ptr<Kernel> firstTrial();
  std::vector<const Op *> admitted(const Site &site, llvm::ArrayRef<const Op *> ops) const;
  double spareCycles(const Task &task, const Site &site, double saved) const {
    return tradeoff->allowance(*task.plain, *site.plain, saved) / site.plain->runs;
  }
  uint64_t spacingOf(const Site &site, llvm::ArrayRef<const Op *> ops);
  bool suits(const Task &task, const Site &site, llvm::ArrayRef<const Op *> ops,
             const CoreKind &kind, unsigned latency);
  unsigned chooseStep(const Task &task, const Family &family);
  void foldLanes(const Task &task, const Site &site, llvm::ArrayRef<const Op *> ops, double area,
                 unsigned sharers);
  void planProducts(const Task &task, const Family &family);
  void planCores(Task &task, Family family);
  void plan();
  bool pays(const Task &task, const Site &site, const Segment &segment, double area) const;
  bool review(const Kernel &built);

  Kernel &kernel;
  PassContext &context;
  CoreLibrary &library;
  const Technology &technology;
  DelayModel delays;
  std::optional<Tradeoff> tradeoff;
  std::vector<Task> tasks;
  std::vector<arithmetic::Conditions> demands;
  Folds folds;
};

std::vector<Family> Planner::familiesOf(const Thread &thread) const {
  std::vector<Family> families;
  for (const auto &[index, segment] : llvm::enumerate(thread.segments))
    for (const Op *op : segment.ops) {
      const std::optional<CoreKind> kind =
          op->core == 0 ? kindOf(*op, context.device) : std::nullopt;
      if (!kind || op->is(Opcode::Add) || op->is(Opcode::Sub))
        continue;
      const bool isProduct = op->is(Opcode::Mul);
      const bool isOnBlocks = isProduct && dspBlocksOf(*op, technology) != 0 &&
                              implementationOf(kind->request) != Implementation::Fabric;
      const bool isSmall = kind->area() < leastCoreArea || (isProduct && op->operands[1]->isStatic);
      if (isOnBlocks ? op->lanes.empty() : isSmall && !isCounted(op))
        continue;
      auto family = llvm::find_if(families, [&](const Family &each) {
        return each.isOnBlocks == isOnBlocks && (isOnBlocks || each.kind.resembles(*kind));
      });
      if (family == families.end())
        family = families.insert(family, {*kind, isOnBlocks});
      family->kind.widenTo(*kind);
      family->ops[index].push_back(op);
    }
  std::erase_if(families, [](const Family &family) {
    const std::vector<const Op *> &first = family.ops.begin()->second;
    return family.ops.size() == 1 && instancesOf(first) == 1 && family.kind.digits() == 0 &&
           !isCounted(first.front());
  });
  return families;
}

std::unique_ptr<Kernel> Planner::trial() {
  std::unique_ptr<Kernel> copy = clone(kernel);
  foldOperations(*copy, folds);
  lowerArithmetic(*copy, context);
  scheduleKernel(*copy, context.device, context.diagnostics);
  return copy;
}

void Planner::settleLongRecurrences(Task &task) {
  for (auto [index, site] : llvm::enumerate(task.sites)) {
    std::vector<std::pair<const Op *, CoreKind>> ops;
    for (const Family &family : task.families)
      if (!family.isOnBlocks && family.ops.contains(index))
        for (const Op *op : family.ops.at(index))
          ops.emplace_back(op, family.kind);
    const Loop *loop = site.source->loop;
    const auto isUrgent = [&](const auto &each) {
      return arithmetic::isUrgent(*each.first, loop->op->loop);
    };
    if (loop == nullptr || ops.size() < longRecurrence ||
        std::cmp_less(llvm::count_if(ops, isUrgent), longRecurrence))
      continue;
    site.isSettled = true;
    site.restraint = Restraint::NoIteration;
    for (auto &[op, kind] : ops) {
      kind.sharers = DelayModel::usualSharers;
      folds[op->id].core = library.numberOf(kind);
    }
  }
}

/// Without cores, but for long recurrences. One that turns out to be quick is tried without too.
std::unique_ptr<Kernel> Planner::firstTrial() {
  for (Task &task : tasks)
    settleLongRecurrences(task);
  std::unique_ptr<Kernel> built = trial();
  bool isStale = false;
  for (auto [task, thread] : llvm::zip(tasks, threadsOf(*built)))
    for (auto [site, segment] : llvm::zip(task.sites, thread.segments))
      if (site.isSettled && segment.ii <= 2 * requestedII(kernel, *site.source)) {
        for (const Op *op : site.source->ops)
          folds.erase(op->id);
        site = {site.source};
        isStale = true;
      }
  return isStale ? trial() : std::move(built);
}

std::vector<const Op *> Planner::admitted(const Site &site, llvm::ArrayRef<const Op *> ops) const {
  const Loop *loop = site.source->loop;
  const bool sparesRecurrences = site.restraint == Restraint::NoRecurrences || site.plain->ii == 1;
  std::vector<const Op *> kept;
  for (const Op *op : ops)
    if (isCounted(op) ||
        (site.restraint != Restraint::NoCores &&
         !(sparesRecurrences && loop && arithmetic::isUrgent(*op, loop->op->loop))))
      kept.push_back(op);
  return kept;
}

/// The fewest iterations between two that need one of the operations, as far as a trial run shows.
/// If it is wrong the pipeline waits for the unit, so only the rate depends on it.
uint64_t Planner::spacingOf(const Site &site, llvm::ArrayRef<const Op *> ops) {
  if (site.source->loop == nullptr || llvm::any_of(ops, isCounted))
    return 1;
  if (demands.empty())
    demands = arithmetic::findDemands(*kernel.body);
  uint64_t least = UINT64_MAX;
  for (const Op *op : ops)
    least = std::min(least,
                     arithmetic::leastSpacing(*kernel.body, *site.source->loop, demands[op->id]));
  return least;
}

bool Planner::suits(const Task &task, const Site &site, llvm::ArrayRef<const Op *> ops,
                    const CoreKind &kind, unsigned latency) {
  constexpr double digitsOfStage = 4;
  const uint64_t count = instancesOf(ops);
  // This only spares trials that are hopeless, so it takes all of the site's area as saved.
  const double saved = site.plainArea;
  if (kind.step < 1U << llvm::to_underlying(site.restraint) ||
      count * kind.step > mostIterativeDigits ||
      latency - (kind.digits() / digitsOfStage) > spareCycles(task, site, saved))
    return false;
  const unsigned ii = site.plain->ii;
  return ii == 0 || latency <= ii || (count == ops.size() && latency < ii * spacingOf(site, ops));
}

/// The fewest digits in a cycle that every site can wait for; 0 if one needs a pipeline, which the
/// others may then use as well.
unsigned Planner::chooseStep(const Task &task, const Family &family) {
  constexpr unsigned leastSteps = 4;
  constexpr unsigned leastOverhead = 3;
  CoreKind kind = family.kind;
  const auto suitsAll = [&](unsigned latency) {
    return llvm::all_of(family.ops, [&](const auto &entry) {
      return suits(task, task.sites[entry.first], entry.second, kind, latency);
    });
  };
  for (kind.step = 1; kind.step <= 4 && kind.step * leastSteps <= kind.digits(); kind.step *= 2)
    if (suitsAll((kind.digits() / kind.step) + leastOverhead) &&
        suitsAll(kernel.cores[library.numberOf(kind) - 1].latency))
      return kind.step;
  return 0;
}

/// Cuts lanes so that the operations fill as few units as they can. Each instance takes `area`.
void Planner::foldLanes(const Task &task, const Site &site, llvm::ArrayRef<const Op *> ops,
                        double area, unsigned sharers) {
  const double spare = spareCycles(task, site, area * static_cast<double>(instancesOf(ops) - 1));
  const auto turns = static_cast<uint64_t>(std::min<double>(
      site.plain->isPipelined ? site.plain->ii : 1 + (spare / site.plain->trips), sharers));
  std::map<uint64_t, uint64_t> peers;
  for (const Op *op : ops)
    ++peers[instances(op->lanes)];
  for (const Op *op : ops) {
    const uint64_t count = peers.at(instances(op->lanes));
    auto kept =
        chooseFold(op->lanes, std::clamp<uint64_t>(mostPieces / ops.size(), 1, turns),
                   [&](uint64_t pieces, uint64_t each) {
                     return static_cast<double>(llvm::divideCeil(count * pieces, turns) * each);
                   });
    if (!kept.empty())
      folds[op->id].kept = std::move(kept);
  }
}

void Planner::planProducts(const Task &task, const Family &family) {
  for (const auto &[index, ops] : family.ops)
    foldLanes(task, task.sites[index], ops,
              areaOf(*ops.front(), {}, technology) /
                  static_cast<double>(instances(ops.front()->lanes)),
              delays.productSharers());
}

void Planner::planCores(Task &task, Family family) {
  for (auto &[index, ops] : family.ops)
    ops = admitted(task.sites[index], ops);
  std::erase_if(family.ops, [](const auto &entry) { return entry.second.empty(); });
  CoreKind &kind = family.kind;
  kind.step = family.ops.empty() ? 0 : chooseStep(task, family);
  for (const auto &[index, ops] : family.ops) {
    const bool isCrowded = std::min<uint64_t>(task.sites[index].plain->ii, instancesOf(ops)) >
                           DelayModel::usualSharers;
    if (kind.step == 0)
      kind.sharers =
          std::max(kind.sharers, isCrowded ? DelayModel::maxSharers : DelayModel::usualSharers);
  }
  for (const auto &[index, ops] : family.ops) {
    Site &site = task.sites[index];
    const bool hasPartner = family.ops.size() > 1 || (site.plain->ii != 1 && instancesOf(ops) > 1);
    if (kind.step == 0 && !hasPartner && llvm::none_of(ops, isCounted))
      continue;
    site.isBound |= !site.isSettled && (!llvm::all_of(ops, isCounted) || kind.step != 0);
    const unsigned core = library.numberOf(kind);
    if (kind.step == 0)
      foldLanes(task, site, ops, kind.area(), kind.sharers);
    for (const Op *op : ops) {
      Fold &fold = folds[op->id];
      fold.core = core;
      if (kind.step != 0)
        fold.kept.assign(op->lanes.size(), 1);
      if (site.plain->isPipelined && kernel.cores[core - 1].interval > site.plain->ii)
        fold.conditions = demands[op->id];
    }
  }
}

void Planner::plan() {
  folds.clear();
  for (Task &task : tasks) {
    for (Site &site : task.sites)
      site.isBound = false;
    for (const Family &family : task.families)
      if (family.isOnBlocks)
        planProducts(task, family);
      else
        planCores(task, family);
  }
}

bool Planner::pays(const Task &task, const Site &site, const Segment &segment, double area) const {
  const double saved = site.plainArea - area;
  const Segment &plain = *site.plain;
  const uint64_t requested = requestedII(kernel, *site.source);
  if (saved <= 0 || (plain.ii <= requested && segment.ii > plain.ii))
    return false;
  // Whoever asks for a longer II asks for sharing.
  return (requested > 1 && segment.ii <= plain.ii) ||
         plain.cyclesAt(segment.ii, segment.length) - plain.cycles() <=
             tradeoff->allowance(*task.plain, plain, saved);
}

bool haveSameShape(llvm::ArrayRef<Thread> a, llvm::ArrayRef<Thread> b) {
  return llvm::equal(a, b, [](const Thread &left, const Thread &right) {
    return left.segments.size() == right.segments.size();
  });
}

/// Restrains the sites whose cores do not pay. Returns whether there were none.
bool Planner::review(const Kernel &built) {
  bool isSettled = true;
  for (auto [task, thread] : llvm::zip(tasks, threadsOf(built)))
    for (auto [site, segment, area] :
         llvm::zip(task.sites, thread.segments, areasOf(thread, built, technology)))
      if (site.isBound && !pays(task, site, segment, area)) {
        site.restraint = static_cast<Restraint>(llvm::to_underlying(site.restraint) + 1);
        isSettled = false;
      }
  return isSettled;
}

void Planner::run() {
  const std::vector<Thread> threads = threadsOf(kernel);
  for (const Thread &thread : threads) {
    tasks.push_back({.families = familiesOf(thread)});
    for (const Segment &segment : thread.segments)
      tasks.back().sites.push_back({&segment});
  }
  if (llvm::all_of(tasks, [](const Task &task) { return task.families.empty(); }))
    return;
  const std::unique_ptr<Kernel> plain = firstTrial();
  const std::vector<Thread> timed = threadsOf(*plain);
  // Lowering can find that a loop never runs.
  if (!haveSameShape(threads, timed))
    return;
  tradeoff.emplace(*plain, technology);
  for (auto [task, thread] : llvm::zip(tasks, timed)) {
    task.plain = &thread;
    for (auto [site, segment, area] :
         llvm::zip(task.sites, thread.segments, areasOf(thread, *plain, technology))) {
      site.plain = &segment;
      site.plainArea = area;
    }
  }
  const auto isBound = [](const Task &task) {
    return llvm::any_of(task.sites, std::mem_fn(&Site::isBound));
  };
  std::unique_ptr<Kernel> built;
  Folds tried;
  for (plan(); llvm::any_of(tasks, isBound); plan()) {
    if (std::exchange(tried, folds) != folds)
      built = trial();
    if (review(*built))
      break;
  }
  foldOperations(kernel, folds);
}

} // namespace

void bindOperators(Kernel &kernel, PassContext &context) {
  const llvm::SaveAndRestore outer(progress);
  Diagnostics unheard = context.diagnostics;
  unheard.quiet = true;
  PassContext quiet{unheard, context.device, context.budget, context.infer,
                    context.libraryOperator};
  CoreLibrary library(kernel, quiet);
  bindRequired(kernel, library, context.device);
  Planner(kernel, quiet, library).run();
}

} // namespace weir
