#include "Sharing.h"

#include "Threads.h"
#include "weir/Graph/Constraints.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace weir::schedule {
namespace {

using Turns = DelayModel::Turns;
using Ops = std::vector<Op *>;

/// The allocation under which an operation on a core falls, or null.
const Constraint *limitingOf(const Op &op) { return op.core != 0 ? allocationOf(op) : nullptr; }

/// Whether one unit could do both.
bool areAlike(const Op &a, const Op &b) {
  if (a.core != 0 || b.core != 0) {
    const Constraint *limit = limitingOf(a);
    const Constraint *other = limitingOf(b);
    return a.core == b.core && (limit && other ? *limit == *other : limit == other);
  }
  if (a.opcode != b.opcode || a.is(Opcode::Mul))
    return a.opcode == b.opcode;
  // A cascade's constants and widths are built in.
  return a.operands.size() == b.operands.size() && a.operands[0] == b.operands[0] &&
         a.operands[1] == b.operands[1] && a.operands[3]->type == b.operands[3]->type;
}

/// Operations that may take turns on the same units, in order. The second of twins is left out.
std::vector<Ops> groupsOf(llvm::ArrayRef<Op *> ops) {
  std::vector<Ops> groups;
  for (Op *op : ops) {
    const auto group = llvm::find_if(groups, [&](const Ops &members) {
      return areAlike(*members.front(), *op) &&
             (limitingOf(*op) || instances(members.front()->lanes) == instances(op->lanes));
    });
    if (group == groups.end())
      groups.push_back({op});
    else if (op->core == 0 ||
             llvm::none_of(*group, [&](const Op *other) { return areTwins(*other, *op); }))
      group->push_back(op);
  }
  return groups;
}

/// The most units that the group may have.
size_t mostUnits(const Ops &group) {
  const Constraint *allocation = limitingOf(*group.front());
  if (allocation == nullptr)
    return group.size();
  uint64_t widest = 1;
  for (const Op *op : group)
    widest = std::max(widest, instances(op->lanes));
  return std::clamp<uint64_t>(limitOf(*allocation) / widest, 1, group.size());
}

/// Neighbours tend to be ready together, so they go to different units.
void deal(const Ops &group, size_t units, Turns &turns) {
  for (size_t first = 0; first < units; ++first) {
    const auto sharers = static_cast<unsigned>(llvm::divideCeil(group.size() - first, units));
    if (sharers == 1 && group[first]->core == 0)
      continue;
    const unsigned unit = turns.size() + 1;
    for (size_t index = first; index < group.size(); index += units)
      turns[group[index]] = {unit, sharers};
  }
}

void addTwins(llvm::ArrayRef<Op *> ops, Turns &turns) {
  for (const Op *op : ops)
    if (op->core != 0 && op->opcode >= Opcode::UDiv && op->opcode <= Opcode::SRem) {
      const Op *first = *llvm::find_if(ops, [&](const Op *other) { return areTwins(*other, *op); });
      const DelayModel::Turn turn = turns.lookup(first);
      turns[op] = turn;
    }
}

/// Whether iterations of the segment can be held up, and so drift apart.
bool canStall(llvm::ArrayRef<Op *> segment) {
  return llvm::any_of(segment, [](const Op *op) {
    return op->channel != nullptr || busPortOf(*op) != nullptr || neededBit(*op) != nullptr;
  });
}

/// Fewer units for the segments of one thread.
class ThreadBinder {
public:
  ThreadBinder(Kernel &owner, const Thread &segments, const Device &device, const Tradeoff &rate,
               bool feedsBack)
      : kernel(owner), thread(segments), technology(technologyOf(device.family)),
        delays(device, owner), tradeoff(rate), hasFeedback(feedsBack) {}

  void run();

private:
  /// One way to place a segment.
  struct Option {
    Turns turns;
    std::vector<std::pair<const Op *, Schedule::Slot>> slots;
    unsigned length = 0;
  };

  struct Member {
    const Segment *segment = nullptr;
    Ops candidates;
    /// With units to itself, and with time for the multiplexers of units that others use too.
    Option alone;
    std::optional<Option> joined;
  };

  struct Unit {
    Ops ops;
    uint64_t instances = 0;
    /// The operations that it serves, and the most that its multiplexers have time for.
    unsigned sharers = 0;
    unsigned capacity = 0;
    std::vector<Member *> members;
  };

  std::optional<Option> place(const Segment &segment, Turns turns) const;
  Turns bind(const Member &member, llvm::ArrayRef<Op *> sharing, unsigned most) const;
  double unitArea(const Op &op) const {
    return areaOf(op, kernel.cores, technology) / static_cast<double>(instances(op.lanes));
  }
  double savingOf(const Turns &turns) const;
  bool isAffordable(const Member &member, const Option &option, double saved) const;
  void shareWithin(Member &member);
  void offer(Member &member);
  std::vector<Unit> unitsOf(Member &member) const;
  double gainOf(const Unit &host, const Unit &guest) const;
  std::vector<Unit> merge();

  Kernel &kernel;
  const Thread &thread;
  const Technology &technology;
  DelayModel delays;
  const Tradeoff &tradeoff;
  bool hasFeedback;
  std::vector<Member> members;
};

/// The calls of a pipelined function are the iterations of a loop that has no operation.
const Loop *pipelineOf(const Segment &segment, const Loop &calls) {
  return !segment.isPipelined ? nullptr : segment.loop ? segment.loop : &calls;
}

std::optional<ThreadBinder::Option> ThreadBinder::place(const Segment &segment, Turns turns) const {
  DelayModel bound = delays;
  bound.setTurns(turns);
  const Loop calls{.info = kernel.calls};
  const Problem problem(segment.ops, pipelineOf(segment, calls), bound, hasFeedback);
  std::optional<Placement> placement;
  if (placeAt(problem, segment.ii, placement))
    return std::nullopt;
  sinkLate(*placement);
  Option option{std::move(turns)};
  for (const auto &[index, node] : llvm::enumerate(problem.nodes)) {
    option.slots.emplace_back(node.op, placement->slotOf(index));
    option.length = std::max(option.length, placement->ready(index) + 1);
  }
  return option;
}

/// Up to `most` of `sharing` take turns on each unit.
Turns ThreadBinder::bind(const Member &member, llvm::ArrayRef<Op *> sharing, unsigned most) const {
  const Segment &segment = *member.segment;
  const bool drifts = segment.isPipelined && (!segment.loop || canStall(segment.ops));
  const llvm::DenseSet<const Op *> isSharing(sharing.begin(), sharing.end());
  Turns turns;
  for (Ops &group : groupsOf(member.candidates)) {
    const Op &first = *group.front();
    const unsigned interval = first.core != 0 ? kernel.cores[first.core - 1].interval : 1;
    unsigned sharers = std::min(most, delays.mostSharers(first));
    // An iterative unit keeps one result, which an iteration that is held up must find there.
    if (segment.isPipelined)
      sharers = interval > 1 && drifts ? 1 : std::clamp(segment.ii / interval, 1U, sharers);
    if (!limitingOf(first))
      std::erase_if(group, [&](Op *op) {
        const bool staysAlone = !isSharing.contains(op) || neededBit(*op) != nullptr;
        if (staysAlone)
          deal({op}, 1, turns);
        return staysAlone;
      });
    if (!group.empty())
      deal(group, std::min(mostUnits(group), llvm::divideCeil(group.size(), sharers)), turns);
  }
  addTwins(member.candidates, turns);
  return turns;
}

double ThreadBinder::savingOf(const Turns &turns) const {
  double saved = 0;
  for (const auto &[op, turn] : turns)
    if (turn.sharers > 1)
      saved += ((unitArea(*op) * (turn.sharers - 1) / turn.sharers) - multiplexerArea(*op)) *
               static_cast<double>(instances(op->lanes));
  return saved;
}

bool ThreadBinder::isAffordable(const Member &member, const Option &option, double saved) const {
  const Segment &segment = *member.segment;
  return segment.cyclesAt(segment.ii, option.length) -
             segment.cyclesAt(segment.ii, member.alone.length) <=
         tradeoff.allowance(thread, segment, saved);
}

/// Takes the most sharing that keeps the II. Those on a recurrence or before the exit test are
/// the first to be left out.
void ThreadBinder::shareWithin(Member &member) {
  const Segment &segment = *member.segment;
  if (segment.ii == 1 || member.candidates.size() < 2)
    return;
  const Loop calls{.info = kernel.calls};
  const Problem problem(segment.ops, pipelineOf(segment, calls), delays, hasFeedback);
  Ops calm;
  for (const auto &[index, node] : llvm::enumerate(problem.nodes))
    if (problem.components[node.component].size() == 1 && !problem.mayFeedExit(index))
      calm.push_back(node.op);

  constexpr unsigned most = DelayModel::maxSharers;
  constexpr unsigned usual = DelayModel::usualSharers;
  const llvm::ArrayRef<Op *> all = member.candidates;
  const std::pair<llvm::ArrayRef<Op *>, unsigned> degrees[] = {
      {all, most}, {all, usual}, {calm, most}, {calm, usual}, {all, 4}, {all, 2}};
  std::vector<Turns> tried = {member.alone.turns};
  for (const auto &[sharing, sharers] : degrees) {
    const Turns turns = bind(member, sharing, sharers);
    if (llvm::is_contained(tried, turns))
      continue;
    tried.push_back(turns);
    std::optional<Option> option = place(segment, turns);
    // A pipeline's depth matters little beside its II.
    if (option && (segment.isPipelined || isAffordable(member, *option, savingOf(turns)))) {
      member.alone = std::move(*option);
      return;
    }
  }
}

/// Gives a unit to each operation that has its like in another segment, and times it for them all.
void ThreadBinder::offer(Member &member) {
  Turns turns = member.alone.turns;
  double saved = 0;
  for (const Ops &group : groupsOf(member.candidates)) {
    const Op &first = *group.front();
    unsigned others = 0;
    for (const Member &other : members) {
      const auto like =
          llvm::find_if(other.candidates, [&](const Op *op) { return areAlike(*op, first); });
      if (like != other.candidates.end() && !member.segment->mayRunWith(*other.segment))
        others += other.alone.turns.lookup(*like).sharers;
    }
    for (const Op *op : others == 0 ? Ops() : group) {
      DelayModel::Turn &turn = turns[op];
      if (turn.unit == 0)
        turn.unit = turns.size();
      saved += (unitArea(*op) - (2 * multiplexerArea(*op))) *
               static_cast<double>(instances(op->lanes)) / turn.sharers;
      turn.sharers =
          std::max(turn.sharers, std::min(turn.sharers + others, DelayModel::usualSharers));
    }
  }
  addTwins(member.candidates, turns);
  if (turns == member.alone.turns)
    return;
  member.joined = place(*member.segment, std::move(turns));
  if (member.joined && !isAffordable(member, *member.joined, saved))
    member.joined.reset();
}

/// The widest first.
std::vector<ThreadBinder::Unit> ThreadBinder::unitsOf(Member &member) const {
  const Turns &turns = (member.joined ? *member.joined : member.alone).turns;
  llvm::MapVector<unsigned, Unit> numbered;
  for (Op *op : member.candidates)
    if (const DelayModel::Turn turn = turns.lookup(op); turn.unit != 0) {
      Unit &unit = numbered[turn.unit];
      unit.ops.push_back(op);
      unit.instances = std::max(unit.instances, instances(op->lanes));
      unit.sharers = member.alone.turns.lookup(op).sharers;
      unit.capacity = delays.sharersInTimeOf(turn.sharers);
      unit.members = {&member};
    }
  auto units = llvm::to_vector_of<Unit, 0>(llvm::make_second_range(numbered));
  llvm::stable_sort(units, [](const Unit &a, const Unit &b) { return a.instances > b.instances; });
  return {units.begin(), units.end()};
}

/// Positive if the two should be one unit.
double ThreadBinder::gainOf(const Unit &host, const Unit &guest) const {
  const Op &op = *guest.ops.front();
  const auto isBusy = [&](const Member *member) {
    return member->segment->mayRunWith(*guest.members.front()->segment);
  };
  if (llvm::any_of(llvm::reverse(host.members), isBusy) || !areAlike(*host.ops.front(), op))
    return 0;
  const auto [fewer, more] = std::minmax(host.instances, guest.instances);
  const double saved = (unitArea(op) + 1) * static_cast<double>(fewer);
  if (limitingOf(op))
    return saved;
  if (host.sharers + guest.sharers > std::min(host.capacity, guest.capacity))
    return 0;
  return saved - (2 * multiplexerArea(op) * static_cast<double>(more));
}

std::vector<ThreadBinder::Unit> ThreadBinder::merge() {
  std::vector<Unit> units;
  for (Member &member : members) {
    const size_t earlier = units.size();
    for (Unit &guest : unitsOf(member)) {
      Unit *best = nullptr;
      double most = 0;
      for (Unit &host : llvm::MutableArrayRef(units).take_front(earlier))
        if (const double gain = gainOf(host, guest); gain > most) {
          best = &host;
          most = gain;
        }
      if (best == nullptr) {
        units.push_back(std::move(guest));
        continue;
      }
      llvm::append_range(best->ops, guest.ops);
      best->instances = std::max(best->instances, guest.instances);
      best->sharers += guest.sharers;
      best->capacity = std::min(best->capacity, guest.capacity);
      best->members.push_back(&member);
    }
  }
  return units;
}

void ThreadBinder::run() {
  for (const Segment &segment : thread.segments) {
    Member member{.segment = &segment,
                  .alone = {.turns = requiredUnits(segment.ops), .length = segment.length}};
    llvm::copy_if(segment.ops, std::back_inserter(member.candidates),
                  [&](const Op *op) { return op->core != 0 || delays.mostSharers(*op) > 1; });
    if (!member.candidates.empty())
      shareWithin(members.emplace_back(std::move(member)));
  }
  for (Member &member : members)
    offer(member);

  // A segment that finds no partner need not wait for multiplexers.
  llvm::DenseSet<const Member *> partnered;
  for (const Unit &unit : merge())
    if (unit.members.size() > 1)
      partnered.insert(unit.members.begin(), unit.members.end());
  Schedule &table = kernel.body->schedule;
  for (Member &member : members) {
    if (!partnered.contains(&member))
      member.joined.reset();
    for (const auto &[op, slot] : (member.joined ? *member.joined : member.alone).slots)
      table.slots[op->id] = slot;
  }
  for (const auto &[index, unit] : llvm::enumerate(merge()))
    for (const Op *op : unit.ops)
      table.slots[op->id].unit = index + 1;
}

} // namespace

bool areTwins(const Op &a, const Op &b) {
  const auto areBoth = [&](Opcode quotient, Opcode remainder) {
    return (a.is(quotient) || a.is(remainder)) && (b.is(quotient) || b.is(remainder));
  };
  return a.core != 0 && a.operands == b.operands && areAlike(a, b) &&
         (areBoth(Opcode::UDiv, Opcode::URem) || areBoth(Opcode::SDiv, Opcode::SRem));
}

Turns requiredUnits(llvm::ArrayRef<Op *> segment) {
  Ops bound;
  llvm::copy_if(segment, std::back_inserter(bound), [](const Op *op) { return op->core != 0; });
  Turns turns;
  for (const Ops &group : groupsOf(bound))
    deal(group, mostUnits(group), turns);
  addTwins(bound, turns);
  return turns;
}

void shareUnits(Kernel &kernel, const Device &device, bool hasFeedback) {
  const Tradeoff tradeoff(kernel, technologyOf(device.family));
  for (const Thread &thread : threadsOf(kernel))
    ThreadBinder(kernel, thread, device, tradeoff, hasFeedback).run();
}

} // namespace weir::schedule
