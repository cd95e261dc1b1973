// Restates the timing contract pair by pair, without the scheduler's constraint graph.

#include "weir/Analysis/Dependence.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

namespace weir {
namespace {

/// Each effect is compared with this many later ones on the same object.
constexpr size_t window = 256;

void require(bool holds, const Op &op, std::string_view rule) {
  if (!holds)
    bug(op.location,
        fmt::format("the schedule of %{} ({}) breaks a rule: {}", op.id, nameOf(op.opcode), rule));
}

bool isAxi(const Op &op) {
  return op.memory->port != nullptr && op.memory->port->protocol == Protocol::AxiMaster;
}

struct SegmentCheck {
  const Schedule &schedule;
  llvm::ArrayRef<Op *> ops;
  /// Set for the body of an innermost loop.
  const Loop *loop = nullptr;
  /// 0 if the segment does not overlap itself.
  unsigned ii = 0;
  /// In the place of `loop`, for calls that overlap.
  const Loop *calls = nullptr;

  /// Whether `second`, `distance` iterations on, starts `gap` or more cycles after `first`.
  bool follows(const Op &first, const Op &second, uint64_t distance, unsigned gap) const {
    return schedule[second].cycle + (Wide{distance} * ii) >= schedule[first].cycle + gap;
  }

  void checkValues() const;
  void checkStreamPair(const Op &a, const Op &b) const;
  void checkWordPair(const Op &a, const Op &b) const;
  void checkPortPair(const Op &a, const Op &b) const;
  void checkPair(const Op &a, const Op &b) const;
  void run() const;
};

void SegmentCheck::checkValues() const {
  llvm::DenseSet<const Op *> inside(ops.begin(), ops.end());
  if (loop != nullptr)
    for (const Carried &carried : loop->carried)
      inside.insert(carried.variable);
  auto readyAt = [&](const Op *value) {
    return inside.contains(value) ? schedule[*value].cycle + schedule[*value].latency : 0;
  };
  const unsigned depth = loop != nullptr ? schedule[*loop->info].depth : 0;
  for (const Op *op : ops) {
    forEachUse(*op, [&](const Op *used) {
      require(readyAt(used) <= schedule[*op].cycle, *op, "an operand is not ready");
    });
    if (const auto ports = op->isAccess() && !isAxi(*op) ? ramPortsOf(*op->memory) : std::nullopt) {
      require(schedule[*op].port < ports->count, *op, "no such port");
      require(op->is(Opcode::Store) ||
                  schedule[*op].latency == std::max(op->memory->readLatency, 1U),
              *op, "its RAM has another latency");
    }
    if (loop != nullptr)
      require(readyAt(op) < depth, *op, "it ends after the pipeline");
  }
  if (loop == nullptr)
    return;
  require(readyAt(loop->repeat) < ii, *loop->repeat, "the exit test is late");
  for (const Carried &carried : loop->carried)
    require(readyAt(carried.next) <= schedule[*carried.variable].cycle + ii, *carried.next,
            "a variable is read before its value exists");
}

void SegmentCheck::checkStreamPair(const Op &a, const Op &b) const {
  auto sends = [](const Op &op) { return op.is(Opcode::Write) || op.is(Opcode::CanWrite); };
  auto moves = [](const Op &op) { return op.is(Opcode::Write) || op.is(Opcode::Read); };
  if (sends(a) != sends(b)) {
    if (a.is(Opcode::Write))
      require(follows(a, b, 0, 1), b, "it would wait for a write of its own iteration");
    return;
  }
  if (!moves(a) && !moves(b))
    return;
  if (!areExclusive(a.predicate, b.predicate))
    require(follows(a, b, 0, moves(a) ? 1 : 0), b, "it passes an access of its channel");
  for (const auto &[first, second] : {std::pair{&a, &b}, std::pair{&b, &a}})
    if (ii != 0 && !(second->is(Opcode::CanWrite) && loop != nullptr && loop->pollsAhead()))
      require(follows(*first, *second, 1, moves(*first) ? 1 : 0), a,
              "it passes an access of the iteration before");
}

void SegmentCheck::checkWordPair(const Op &a, const Op &b) const {
  if (a.is(Opcode::Load) && b.is(Opcode::Load))
    return;
  auto gapAfter = [](const Op &op) { return op.is(Opcode::Store) ? 1U : 0U; };
  const bool lastWins = a.is(Opcode::Store) && b.is(Opcode::Store) && a.memory->isRegisters();
  if (mayAlias(a, b))
    require(follows(a, b, 0, lastWins ? 0 : gapAfter(a)), b, "it passes an access of its word");
  if (ii == 0)
    return;
  for (const auto &[first, second] : {std::pair{&a, &b}, std::pair{&b, &a}})
    if (!follows(*first, *second, 1, gapAfter(*first)))
      if (const auto distance = carriedDistance(loop != nullptr ? *loop : *calls, *first, *second))
        require(follows(*first, *second, *distance, gapAfter(*first)), *second,
                "it passes an access of its word in an earlier iteration");
}

void SegmentCheck::checkPortPair(const Op &a, const Op &b) const {
  if (isAxi(a) || !ramPortsOf(*a.memory) || schedule[a].port != schedule[b].port)
    return;
  if (schedule[a].cycle == schedule[b].cycle)
    require(!mayShareBank(a, b) || areExclusive(a.predicate, b.predicate), b, "its port is taken");
  else if (ii != 0 && schedule[a].cycle % ii == schedule[b].cycle % ii)
    require(!mayShareBank(a, b), b, "another iteration has its port");
}

void SegmentCheck::checkPair(const Op &a, const Op &b) const {
  if (a.channel != nullptr) {
    checkStreamPair(a, b);
  } else if (a.memory == nullptr) {
    require(follows(a, b, 0, 0) && (ii == 0 || follows(b, a, 1, 1)), b,
            "messages are out of order");
  } else if (a.isAccess() && b.isAccess()) {
    checkWordPair(a, b);
    checkPortPair(a, b);
  } else if (a.is(Opcode::Burst) && b.inBurst && a.isWriteBurst == b.is(Opcode::Store)) {
    require(follows(a, b, 0, 1), b, "it precedes its burst");
  }
}

void SegmentCheck::run() const {
  checkValues();
  llvm::MapVector<std::pair<const Memory *, const Channel *>, std::vector<const Op *>> effects;
  for (const Op *op : ops)
    if (op->isEffect())
      effects[{op->memory, op->channel}].push_back(op);
  for (const auto &[object, users] : effects)
    for (size_t i = 0; i < users.size(); ++i)
      for (const Op *later : llvm::ArrayRef(users).drop_front(i + 1).take_front(window))
        checkPair(*users[i], *later);
}

void checkRegion(const Schedule &schedule, const Region &region) {
  size_t start = 0;
  for (size_t i = 0; i <= region.size(); ++i) {
    if (i < region.size() && region[i]->opcode < Opcode::Loop)
      continue;
    SegmentCheck{schedule, llvm::ArrayRef(region).slice(start, i - start)}.run();
    start = i + 1;
    if (i == region.size())
      break;
    for (const Task *task : region[i]->tasks)
      checkRegion(schedule, task->body);
    if (const Loop *loop = region[i]->loop; loop != nullptr && loop->isInnermost()) {
      require(schedule[*loop->info].ii != 0, *region[i], "the loop has no II");
      SegmentCheck{schedule, loop->body, loop, schedule[*loop->info].ii}.run();
    } else if (loop != nullptr) {
      checkRegion(schedule, loop->body);
    }
  }
}

/// Checks the units of a region whose iterations, if it is one segment, start `ii` cycles apart.
/// Returns an operation of each unit that it uses.
std::map<unsigned, const Op *> checkUnits(const Kernel &kernel, const Region &region, unsigned ii) {
  const Schedule &schedule = kernel.schedule();
  std::map<unsigned, const Op *> all;
  std::set<unsigned> running;
  std::map<std::pair<unsigned, unsigned>, const Op *> taken;
  const auto note = [&](unsigned unit, const Op &op) {
    const Op &first = *all.try_emplace(unit, &op).first->second;
    require(first.core == op.core && (op.core != 0 || first.opcode == op.opcode), op,
            "its unit is of another kind");
  };
  for (const Op *op : region) {
    if (op->opcode >= Opcode::Loop)
      taken.clear();
    if (!startsWithPrevious(op))
      running.clear();
    for (const Task *task : op->tasks)
      checkUnits(kernel, task->body, 0);
    if (const Loop *loop = op->loop; op->is(Opcode::Loop))
      for (const auto &[unit, user] :
           checkUnits(kernel, loop->body, loop->isInnermost() ? schedule[*loop->info].ii : 0)) {
        require(running.insert(unit).second, *user, "a loop beside its own has its unit");
        note(unit, *user);
      }
    const Schedule::Slot slot = schedule[*op];
    const Core *core = op->core != 0 ? &kernel.cores.at(op->core - 1) : nullptr;
    require(core == nullptr || (slot.unit != 0 && slot.latency == core->latency), *op,
            "it does not run on its core");
    if (slot.unit == 0)
      continue;
    note(slot.unit, *op);
    const unsigned busy = core != nullptr && neededBit(*op) == nullptr ? core->interval : 1;
    require(slot.latency != 0 && (ii == 0 || busy <= ii), *op, "its unit is not done in time");
    for (unsigned cycle = slot.cycle; cycle < slot.cycle + busy; ++cycle) {
      const Op &other = *taken.try_emplace({slot.unit, ii ? cycle % ii : cycle}, op).first->second;
      require(schedule[other].cycle == slot.cycle && other.operands == op->operands, *op,
              "its unit is taken");
    }
  }
  return all;
}

} // namespace

void checkSchedule(const Kernel &kernel) {
  const Schedule &schedule = kernel.schedule();
  checkUnits(kernel, kernel.body->top, schedule.callII);
  if (const Loop calls{.info = kernel.calls}; schedule.callII != 0)
    SegmentCheck{schedule, kernel.body->top, nullptr, schedule.callII, &calls}.run();
  else
    checkRegion(schedule, kernel.body->top);
}

} // namespace weir
