#include "Tasks.h"

#include "NestRewriter.h"
#include "weir/Passes/Transforms.h"

namespace weir {
namespace transforms {

Footprint::Footprint(const Region &ops) {
  walk(ops, [&](const Op &op) {
    if (op.isAccess())
      used.insert(op.memory);
    if (op.is(Opcode::Store))
      stored.insert(op.memory);
    if (op.channel)
      channels.insert(op.channel);
    isObserved |= op.is(Opcode::Print) || op.isVolatile() ||
                  (op.memory && op.memory->port && op.memory->port->aliasGroup != 0);
  });
}

bool overwritesFetched(llvm::ArrayRef<Op *> earlier, Op &later) {
  return later.is(Opcode::Loop) &&
         llvm::any_of(Footprint({&later}).stored, [&](const Memory *memory) {
           return memory->port && memory->port->protocol == Protocol::AxiMaster &&
                  !accessesOf(earlier.vec(), *memory).empty() && !isStoredIn(earlier, *memory);
         });
}

bool mustFollow(const Region &earlier, Op &later) {
  const Footprint first(earlier);
  const Footprint second({&later});
  const auto conflicts = [&](const Memory *memory) {
    return first.stored.contains(memory) ||
           (first.used.contains(memory) && second.stored.contains(memory));
  };
  // The other end of a stream may be waiting for anything that came before.
  const bool isSeen =
      first.isObserved || second.isObserved || !first.channels.empty() || !second.channels.empty();
  return (isSeen && later.isEffect() && llvm::any_of(earlier, std::mem_fn(&Op::isEffect))) ||
         llvm::any_of(second.used, conflicts) || !liveValues(earlier, &later, {}, isPure).empty();
}

} // namespace transforms

namespace {

using namespace transforms;

/// Whether two runs must stay in one task. Else at most some local arrays flow from one to the
/// other. `isFilled` says whether a task that runs beside them stores an array.
bool areEntangled(const Footprint &earlier, const Footprint &later,
                  llvm::function_ref<bool(const Memory *)> isFilled) {
  const auto isContested = [&](const Memory *memory) {
    if (!earlier.used.contains(memory))
      return false;
    const Port *port = memory->port;
    const bool isWritten = earlier.stored.contains(memory);
    // A stream can be passed on from reader to reader, and each task has its own way onto a bus.
    const bool servesSeveral =
        port ? llvm::is_contained({Protocol::Axis, Protocol::Fifo, Protocol::AxiMaster},
                                  port->protocol)
             : memory->role == Memory::Role::Rom || isFilled(memory);
    return later.stored.contains(memory) || !servesSeveral ||
           (isWritten && (port || memory->isStatic));
  };
  return (earlier.isObserved && later.isObserved) || llvm::any_of(later.used, isContested) ||
         llvm::any_of(later.channels,
                      [&](const Channel *channel) { return earlier.channels.contains(channel); });
}

/// The tasks of one dataflow region, each a slice of the old region.
using Team = std::vector<llvm::ArrayRef<Op *>>;

Team planTeam(llvm::ArrayRef<Op *> ops) {
  Team parts;
  size_t start = 0;
  for (const auto [place, op] : llvm::enumerate(ops))
    if (op->is(Opcode::Loop))
      parts.push_back(ops.take_front(place + 1).drop_front(std::exchange(start, place + 1)));
  if (parts.empty())
    return parts;
  parts.back() = {parts.back().begin(), ops.end()};
  std::vector<Footprint> footprints;
  for (const llvm::ArrayRef<Op *> part : parts)
    footprints.emplace_back(part.vec());
  const Footprint whole(ops.vec());
  const auto isFilled = [&](const Memory *memory) { return whole.stored.contains(memory); };
  Team team;
  for (size_t part = 0, first = 0, last = 0; part < parts.size(); ++part) {
    for (size_t later = part + 1; later < parts.size(); ++later)
      if (areEntangled(footprints[part], footprints[later], isFilled))
        last = std::max(last, later);
    if (last <= part)
      team.emplace_back(parts[std::exchange(first, part + 1)].begin(), parts[part].end());
  }
  return team;
}

/// A team for each run of nests between those that hold tasks already. A nest that overwrites what
/// an earlier one read from a bus starts a new run, or all between them would share a task.
std::vector<Team> planTeams(const Kernel &kernel, llvm::ArrayRef<Op *> ops) {
  bool mayForm = !kernel.pipelinePragma && kernel.control != BlockProtocol::None;
  // What these see depends on timing, which tasks would change.
  walk(kernel.body->top,
       [&](const Op &op) { mayForm &= !op.is(Opcode::CanRead) && !op.is(Opcode::CanWrite); });
  std::vector<Team> teams;
  while (mayForm && !ops.empty()) {
    const llvm::ArrayRef<Op *> run = ops.take_until([&](Op *const &op) {
      return holdsTasks(*op) || overwritesFetched({ops.begin(), &op}, *op);
    });
    if (Team team = planTeam(run); team.size() > 1)
      teams.push_back(std::move(team));
    ops = ops.drop_front(std::max<size_t>(run.size(), 1));
  }
  return teams;
}

class TaskFormer : public Rewriter {
public:
  TaskFormer(Kernel &target, const Region &chosen, std::vector<Team> planned)
      : Rewriter(target), region(chosen), teams(std::move(planned)) {}

private:
  using Position = Op *const *;

  void rewriteRegion(const Region &old) override {
    if (&old != &region)
      return Rewriter::rewriteRegion(old);
    Position next = region.data();
    const auto visitUpTo = [&](Position end) {
      for (; next != end; ++next)
        visit(**next);
    };
    for (const Team &team : teams) {
      const Position start = team.front().begin();
      visitUpTo(start);
      llvm::SmallVector<Task *> tasks;
      for (const llvm::ArrayRef<Op *> own : team) {
        const LoopInfo &first = *loopsIn(own).front()->info;
        tasks.push_back(
            &build.beginTask(kernel.taskInfos.emplace_back(TaskInfo{first.name, first.location})));
        receive(liveValues({start, next}, own, {}, isPure));
        visitUpTo(own.end());
        send(liveAfter(start, next));
        build.endTask();
      }
      build.location = tasks.front()->info->location;
      build.dataflow(tasks, build.boolean(true));
      receive(liveAfter(start, next));
    }
    visitUpTo(region.data() + region.size());
  }

  llvm::SmallVector<Op *> liveAfter(Position start, Position end) const {
    return liveValues({start, end}, {end, region.data() + region.size()},
                      llvm::ArrayRef(kernel.body->returned).take_while(std::identity()), isPure);
  }

  void send(llvm::ArrayRef<Op *> values) {
    for (Op *value : values)
      if (!isPure(*value) && !scalars.contains(value)) {
        Memory &scalar = addScratch(kernel, *value);
        Op *isSet = value->predicate ? map(value->predicate) : build.boolean(true);
        build.store(scalar, build.select(isSet, map(value), build.zero(value->type)), {},
                    build.boolean(true));
        scalars[value] = &scalar;
      }
  }

  void receive(llvm::ArrayRef<Op *> values) {
    for (Op *value : values)
      if (isPure(*value))
        visit(*value);
      else
        bind(value, build.load(*scalars.lookup(value), {}, build.boolean(true)));
  }

  const Region &region;
  std::vector<Team> teams;
  llvm::DenseMap<const Op *, Memory *> scalars;
};

/// Moves each nest down to a later one that it must share a task with, as a loop that clears an
/// array does. The nests between the two are then free to be tasks of their own.
void gatherNests(Region &top) {
  const auto sharesTask = [](Op *earlier, Op *later) {
    return areEntangled(Footprint({earlier}), Footprint({later}), [](auto) { return true; });
  };
  for (auto nest = top.end(); nest != top.begin();) {
    if (!(*--nest)->is(Opcode::Loop))
      continue;
    const auto stop = std::find_if(nest + 1, top.end(), [&](Op *later) {
      return sharesTask(*nest, later) || mustFollow({*nest}, *later);
    });
    if (stop != top.end() && sharesTask(*nest, *stop))
      std::rotate(nest, nest + 1, stop);
  }
}

} // namespace

bool transforms::formTasksIn(Kernel &kernel, Loop &loop) {
  if (!loop.isCounted() || !loop.carried.empty() || isPinned(loop) || holdsTasks(*loop.op))
    return false;
  std::vector<Team> teams = planTeams(kernel, loop.body);
  if (teams.empty())
    return false;
  for (const Memory *memory : privateArrays(kernel, loop))
    markPrivate(*loop.info, *memory);
  TaskFormer(kernel, loop.body, std::move(teams)).run();
  return true;
}

void separateNests(Kernel &kernel) {
  renameArrays(kernel);
  gatherNests(kernel.body->top);
  // Ids must rise in the order of the operations.
  Rewriter(kernel).run();
}

void overlapLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  for (const auto &[name, choice] : choices.loops)
    if (Loop *loop = choice.overlaps ? findLoop(kernel, name) : nullptr;
        loop && llvm::is_contained(kernel.body->top, loop->op) && formTasksIn(kernel, *loop))
      applied.loops[name].overlaps = true;
}

bool formTasks(Kernel &kernel) {
  std::vector<Team> teams = planTeams(kernel, kernel.body->top);
  if (teams.empty())
    return false;
  TaskFormer(kernel, kernel.body->top, std::move(teams)).run();
  return true;
}

} // namespace weir
