#include "BufferChoice.h"
#include "EarlyEnds.h"
#include "InStep.h"
#include "Passes/Reuse/Normalize/Normalize.h"
#include "weir/Graph/Pointers.h"
#include "weir/Passes/Bursts.h"
#include "weir/Passes/Dataflow.h"
#include "weir/Passes/Reuse.h"

#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <map>
#include <span>

namespace weir {
namespace {

using namespace reuse;

/// Arrays with more accesses than this, counting lanes, are streamed only where they must be.
constexpr uint64_t mostOptionalAccesses = 4096;
/// A buffer for a whole array that is no larger is not worth a warning.
constexpr uint64_t smallFrameBits = 8192;
/// The largest whole-array buffer to build unasked for a port that can be read at random.
constexpr uint64_t largestOptionalFrameBits = 1 << 16;
constexpr uint64_t largestOptionalBits = 1 << 24;
/// More than any FPGA holds.
constexpr uint64_t largestBufferBits = uint64_t{1} << 32;

/// What `memory` costs its innermost loops as it stands.
struct AccessCounts {
  uint64_t accesses = 0;
  /// In one iteration of the busiest loop.
  uint64_t mostAtOnce = 0;

  bool hasStores = false;
};

AccessCounts trafficOf(const Kernel &kernel, const Memory &memory) {
  AccessCounts traffic;
  llvm::DenseMap<const Loop *, uint64_t> byLoop;
  walkNested(kernel.body->top, [&](Op &op, llvm::ArrayRef<Loop *> loops) {
    if (!op.isAccess() || op.memory != &memory)
      return;
    traffic.accesses += instances(op.lanes);
    traffic.hasStores |= op.is(Opcode::Store);
    if (!loops.empty())
      traffic.mostAtOnce =
          std::max(traffic.mostAtOnce, byLoop[loops.back()] += instances(op.lanes));
  });
  return traffic;
}

uint64_t readPortsOf(const Memory &memory) { return ramPortsOf(memory).value_or(RamPorts{}).reads; }

Obstacle whyWhole(const BufferChoice &choice) {
  return choice.obstacle.location ? choice.obstacle
                                  : Obstacle{choice.demand->accesses.front().op->location,
                                             "its first and last elements are needed together"};
}

/// The II that an iteration's stores to memory ports force, which no buffer lowers.
uint64_t cyclesToStore(const Loop &loop) {
  llvm::DenseMap<const Memory *, uint64_t> stores;
  uint64_t cycles = 1;
  for (const Op *op : loop.body)
    if (const Memory *memory = op->memory;
        op->is(Opcode::Store) && op->predicate->isAllOnes() && memory->port &&
        memory->port->protocol == Protocol::Memory && !memory->dimensions.empty() &&
        !memory->isIndexedByUnroll && memory->requestedSplits.empty())
      cycles = std::max(cycles, llvm::divideCeil(stores[memory] += instances(op->lanes),
                                                 ramPortsOf(*memory).value_or(RamPorts{}).writes));
  return cycles;
}

/// Points the accesses of one array at another, except for those in one outermost loop.
class Redirector : public Rewriter {
public:
  Redirector(Kernel &target, const Memory &from, Memory &to, const LoopInfo *spared)
      : Rewriter(target), replacement(to) {
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
      if (op.memory == &from && (loops.empty() || loops.front()->info != spared))
        accesses.insert(&op);
    });
  }

private:
  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (accesses.contains(&old))
      op.memory = &replacement;
    return build.create(std::move(op));
  }

  Memory &replacement;
  llvm::DenseSet<const Op *> accesses;
};

/// Streams one array after another, readers before writers.
class Planner {
public:
  Planner(Kernel &target, PassContext &shared) : kernel(target), context(shared) {}

  void run() {
    if (context.infer)
      formBatches();
    const std::vector<Memory *> used = usedMemories(kernel.body->top);
    bool hasTasks = false;
    walk(kernel.body->top, [&](const Op &op) { hasTasks |= op.is(Opcode::Dataflow); });
    for (Memory *memory : llvm::reverse(used))
      if (hasTasks && !memory->port && mayStreamBetweenTasks(*memory))
        attempt(*memory, &Planner::streamBetweenTasks);
    for (const Port &port : kernel.ports) {
      if (!port.memory)
        continue;
      if (isStreamed(*port.memory))
        connectPort(*port.memory);
      else if (mayBuffer(*port.memory))
        bufferEachNest(*port.memory);
    }
    for (const Memory *memory : usedMemories(kernel.body->top))
      if (context.infer && memory->reuse == Memory::Reuse::Required &&
          !llvm::is_contained(served, memory))
        decline(*memory, {memory->location, "it is neither an input array nor one between tasks"});
  }

private:
  /// A writer task, a reader task, and the beats by which the reader trails.
  struct Link {
    const TaskInfo *from;
    const TaskInfo *to;
    uint64_t lead;
  };

  /// Leaves the body as it was if `step` declines.
  void attempt(Memory &memory, bool (Planner::*step)(ArrayUse &), bool mustNormalize = false) {
    context.budget.checkOperations(
        static_cast<double>(kernel.body->ops.size() + 8 * trafficOf(kernel, memory).accesses),
        memory.location, fmt::format("streaming '{}'", memory.name),
        "unroll the loops that index it less");
    std::unique_ptr<Body> saved = normalizeAccesses(kernel, memory, context.infer || mustNormalize);
    if (ArrayUse use(kernel, memory); (this->*step)(use))
      served.push_back(&memory);
    else
      kernel.body = std::move(saved);
  }

  /// Without inference, the order of the source's own counters may show only once they are solved.
  void connectPort(Memory &memory) {
    const Port &port = *memory.port;
    // `depth=` sizes a buffer. Where none is needed, it must not cut the stream short either.
    if (isStreamedPointer(port)) {
      const uint64_t depth = std::exchange(memory.dimensions.front().size, 0);
      attempt(memory, &Planner::streamWithoutBound);
      if (port.channel)
        return;
      memory.dimensions.front().size = depth;
    }
    attempt(memory, &Planner::streamPort);
    if (!port.channel)
      attempt(memory, &Planner::streamPort, true);
    if (!port.channel)
      fail(error("stream-out-of-order", disorder.location,
                 fmt::format("'{}' cannot be a stream as written, because {}", memory.name,
                             disorder.reason))
               .help(
                   fmt::format("compile without --no-infer, so that weir adds a buffer, or promise "
                               "the order with '#pragma weir sequential variable={}'",
                               memory.name)));
  }

  /// A memory port can be read again, so nests that follow each other each get a buffer or none.
  /// While one is planned, the reads of the others are hidden behind a stand-in.
  void bufferEachNest(Memory &memory) {
    std::vector<const LoopInfo *> nests;
    bool isReadElsewhere = false;
    for (Op *op : kernel.body->top)
      if (!llvm::is_contained(usedMemories({op}), &memory))
        continue;
      else if (op->is(Opcode::Loop))
        nests.push_back(op->loop->info);
      else
        isReadElsewhere = true;
    if (nests.size() + isReadElsewhere < 2 || memory.port->protocol != Protocol::Memory ||
        memory.reuse == Memory::Reuse::Required || countTasksUsing(memory) != 0)
      return attempt(memory, &Planner::bufferPort);

    Memory &standIn = kernel.memories.emplace_back(memory);
    for (const LoopInfo *nest : nests) {
      Redirector(kernel, memory, standIn, nest).run();
      if (mayBuffer(memory))
        attempt(memory, &Planner::bufferPort);
      Redirector(kernel, standIn, memory, nullptr).run();
    }
  }

  bool mayStreamBetweenTasks(const Memory &memory) const {
    return !memory.isStatic && memory.role == Memory::Role::Array && !memory.dimensions.empty() &&
           memory.reuse != Memory::Reuse::Off && (context.infer || memory.requestedDepth) &&
           countTasksUsing(memory) > 1 &&
           trafficOf(kernel, memory).accesses <= mostOptionalAccesses;
  }

  size_t countTasksUsing(const Memory &memory) const {
    return llvm::count_if(kernel.body->tasks, [&](const Task &task) {
      return llvm::is_contained(usedMemories(task.body), &memory);
    });
  }

  bool mayBuffer(const Memory &memory) const {
    const Protocol protocol = memory.port->protocol;
    const AccessCounts traffic = trafficOf(kernel, memory);
    if (!context.infer || memory.reuse == Memory::Reuse::Off || memory.dimensions.empty() ||
        traffic.hasStores || traffic.mostAtOnce == 0 || memory.isVolatile() ||
        !llvm::is_contained({Protocol::Memory, Protocol::AxiMaster, Protocol::AxiLite}, protocol))
      return false;
    if (memory.reuse == Memory::Reuse::Required)
      return true;
    if (traffic.accesses > mostOptionalAccesses)
      return false;
    const bool isSplit = memory.isIndexedByUnroll || !memory.requestedSplits.empty();
    return protocol == Protocol::AxiMaster ||
           (!isSplit && (traffic.mostAtOnce > readPortsOf(memory) || countTasksUsing(memory) > 1));
  }

  static Demand demandOf(ArrayUse &use, const ArrayUser &user, unsigned beat) {
    Demand demand{use.sets.get(), &use.memory, user.region, use.frame, user.accesses, beat};
    // An access that never runs has no bounds to plan with, and is dropped.
    std::erase_if(demand.accesses,
                  [&](const Access &access) { return !use.sets->mayRun(access.site); });
    return demand;
  }

  BufferChoice serve(ArrayUse &use, const ArrayUser &user, unsigned beat, Source source) const {
    const Demand demand = demandOf(use, user, beat);
    const Port *port = isStreamed(use.memory) ? use.memory.port : nullptr;
    if (port && port->isSequential && use.users.size() == 1)
      return serveAsPromised(demand);
    if (port && port->endsEarly)
      return serveUntilEnd(demand, context.infer);
    if (!context.infer)
      return serveAsWritten(demand);
    return user.writes() ? serveWriter(demand, use.memory.port != nullptr)
                         : serveReader(demand, source);
  }

  Stream streamOf(const ArrayUse &use) const {
    const Memory &memory = use.memory;
    Stream stream{memory.name, memory.location, memory.element, use.frame};
    // Each task is at most one frame of a batch ahead of the next.
    if (llvm::is_contained(allBatches, &memory))
      stream.mostInFlight =
          memory.elements() / memory.dimensions.front().size * kernel.body->tasks.size();
    return stream;
  }

  /// By how many beats `to` trails the output of `from`, through arrays that are streams.
  std::optional<uint64_t> lagBetween(const TaskInfo *from, const TaskInfo *to) const {
    std::map<const TaskInfo *, uint64_t> lags{{from, 0}};
    // Links were recorded from the last array to the first.
    for (const Link &link : llvm::reverse(links))
      if (const auto found = lags.find(link.from); found != lags.end())
        lags[link.to] = std::max(lags[link.to], found->second + link.lead);
    const auto found = lags.find(to);
    return found == lags.end() ? std::nullopt : std::optional(found->second);
  }

  /// Daisy-chains the readers. Each forwards the stream from the oldest tap of its line buffer that
  /// comes early enough, so that buffer also serves as the next reader's delay FIFO.
  void connectReaders(Editor &editor, llvm::ArrayRef<ArrayUser> users,
                      std::span<BufferChoice> choices, Stream stream) {
    std::vector<size_t> chain;
    for (size_t index = 0; index < users.size(); ++index) {
      // A reader downstream of another cannot share its line buffer: its windows would pile up.
      const auto shares = [&](size_t earlier) {
        return !choices[earlier].origin && !choices[index].origin &&
               !lagBetween(users[earlier].task, users[index].task) &&
               choices[earlier].plan->adopt(*choices[index].plan);
      };
      if (llvm::none_of(chain, shares))
        chain.push_back(index);
    }
    for (const auto [place, index] : llvm::enumerate(chain)) {
      Stream next;
      if (place + 1 < chain.size()) {
        const size_t follower = chain[place + 1];
        BufferChoice &own = choices[index];
        next = stream.continued(editor, "_for_" + users[follower].task->name, stream.beat);
        // Passing on rows that are then dropped would only make the call longer.
        if (place + 2 == chain.size() && stream.beat == 1 &&
            own.form == BufferChoice::Form::Window && !own.origin)
          next.frame = choices[follower].rowsUsedOf(next.frame);
        stream.pass = {next.channel, next.frame};
        const uint64_t lag =
            own.leadIn(stream) + lagBetween(users[index].task, users[follower].task).value_or(0);
        own.plan->nextReaderLag = lag - std::min(lag, choices[follower].leadIn(stream));
      }
      connectReader(editor, choices[index], stream);
      stream = next;
    }
  }

  void finish(Editor &editor, const ArrayUse &use, llvm::ArrayRef<BufferChoice> choices) {
    for (const auto [user, choice] : llvm::zip(use.users, choices)) {
      explain(use.memory, choice);
      hasRequiredBuffer |=
          use.memory.reuse == Memory::Reuse::Required && choice.form != BufferChoice::Form::InOrder;
      llvm::SmallPtrSet<const Op *, 16> planned;
      for (const Access &access : choice.demand->accesses)
        planned.insert(access.op);
      for (const Access &access : user.accesses)
        if (const Op *op = access.op; !planned.contains(op))
          editor.replace(
              op, [op, &editor] { return op->width() ? editor.build.zero(op->type) : nullptr; });
    }
    const bool isFetched = use.memory.port && use.memory.port->protocol != Protocol::Axis &&
                           use.memory.port->protocol != Protocol::Fifo;
    use.memory.replacement = isFetched ? Memory::Replacement::Buffer : Memory::Replacement::Stream;
    for (const Pragma *pragma : use.memory.pragmas)
      if (pragma->name == "array_partition" || pragma->name == "array_reshape")
        context.diagnostics.report(
            remark("partition-of-stream", pragma->location,
                   fmt::format("'{}' is not partitioned: it moves as a stream", use.memory.name)));
    editor.run();
  }

  /// The writer's choice and then each reader's, or nothing and an obstacle.
  /// `elements` is the size of the array that would otherwise be kept between them.
  std::vector<BufferChoice> serveTasks(ArrayUse &use, uint64_t elements, Obstacle &obstacle) const {
    const llvm::ArrayRef<ArrayUser> readers = llvm::ArrayRef(use.users).drop_front();
    const auto fails = [&](const Obstacle &cause) {
      obstacle = cause;
      return std::vector<BufferChoice>();
    };
    if (llvm::any_of(readers, std::mem_fn(&ArrayUser::writes)))
      return fails({use.memory.location, "more than one task writes it"});
    std::vector<BufferChoice> choices;
    choices.push_back(serve(use, use.users.front(), 1, Source::Task));
    const BufferChoice &writer = choices.front();
    // In a loop, what is not written may be left from the time before.
    if (!writer.plan || writer.demand->accesses.empty() || writer.holdsFrame() ||
        (use.isRepeated && (writer.plan->hasHoles || findReadOfOldContents(*writer.demand, true))))
      return fails(writer.obstacle);
    const unsigned beat = writer.demand->beat;
    for (const ArrayUser &reader : readers) {
      choices.push_back(serve(use, reader, beat, Source::Task));
      if (!choices.back().plan || choices.back().demand->accesses.empty())
        return fails(choices.back().obstacle);
    }
    const bool ramSuffices = trafficOf(kernel, use.memory).mostAtOnce <= 2;
    const auto gainsNothing = [&](const BufferChoice &choice) {
      // A buffer that takes the writer's words apart would also slow it down.
      const bool isSlower = choice.demand->beat < beat && 2 * choice.plan->span > elements;
      return isSlower || (choice.holdsFrame() && choice.form == BufferChoice::Form::Tile) ||
             (ramSuffices && choice.holdsInRegisters(elements));
    };
    if (llvm::all_of(llvm::drop_begin(choices), gainsNothing))
      return fails(whyWhole(choices.back()));
    return choices;
  }

  static bool isHandedOn(const ArrayUse &use) {
    return use.users.size() > 1 && use.users.front().writes();
  }

  /// Ping-pong memory is better than copying a frame between rounds of computing.
  bool streamsAsBatch(Memory &batch) {
    if (!mayStreamBetweenTasks(batch))
      return false;
    std::unique_ptr<Body> saved = normalizeAccesses(kernel, batch, true);
    bool streams = false;
    if (ArrayUse use(kernel, batch); isHandedOn(use)) {
      Obstacle ignored;
      const std::vector<BufferChoice> choices =
          serveTasks(use, batch.elements() / batch.dimensions.front().size, ignored);
      streams = !choices.empty() && llvm::none_of(choices, [](const BufferChoice &choice) {
        return choice.form == BufferChoice::Form::Tile;
      });
    }
    kernel.body = std::move(saved);
    return streams;
  }

  /// Lets buffers run on from one iteration of a loop around tasks into the next.
  void formBatches() {
    std::vector<const LoopInfo *> loops;
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (op.is(Opcode::Dataflow))
        for (const Loop *loop : llvm::reverse(nest))
          loops.push_back(loop->info);
    });
    for (const LoopInfo *loop : loops) {
      std::unique_ptr<Body> saved = Rewriter(kernel).run();
      const auto batches = formBatch(kernel, *loop);
      if (!batches || !llvm::all_of(*batches, [&](Memory *each) { return streamsAsBatch(*each); }))
        kernel.body = std::move(saved);
      else
        llvm::append_range(allBatches, *batches);
    }
  }

  bool streamBetweenTasks(ArrayUse &use) {
    if (!isHandedOn(use))
      return false;
    Obstacle obstacle;
    std::vector<BufferChoice> choices = serveTasks(use, use.frame.largest(), obstacle);
    if (choices.empty())
      return (context.infer && streamInStep(kernel, use)) || decline(use.memory, obstacle);
    const llvm::ArrayRef<ArrayUser> readers = llvm::ArrayRef(use.users).drop_front();
    const unsigned beat = choices.front().demand->beat;
    Editor editor(kernel);
    const Stream stream = streamOf(use).continued(editor, "", beat);
    if (const Pragma *asked = findPragma(use.memory.pragmas, "stream"))
      stream.channel->pragmas.push_back(asked);
    if (use.memory.requestedDepth)
      stream.channel->requestedDepth = llvm::divideCeil(*use.memory.requestedDepth, beat);
    connectWriter(editor, choices.front(), stream);
    connectReaders(editor, readers, std::span(choices).subspan(1), stream);
    for (const auto [reader, choice] : llvm::zip(readers, llvm::drop_begin(choices)))
      links.push_back({use.users.front().task, reader.task, choice.leadIn(stream)});
    finish(editor, use, choices);
    return true;
  }

  void checkDirection(ArrayUse &use) const {
    const Memory &memory = use.memory;
    if (llvm::none_of(use.users, std::mem_fn(&ArrayUser::writes)))
      return;
    const Demand demand = demandOf(use, use.users.front(), 1);
    const Access *stray = use.users.size() > 1 ? &use.users[1].accesses.front()
                                               : findReadOfOldContents(demand, false);
    if (stray)
      fail(error("stream-both-ways", stray->op->location,
                 use.users.size() > 1
                     ? fmt::format("'{}' is an output stream, and more than one task uses it",
                                   memory.name)
                     : fmt::format("'{}' is an output stream, and this may read an element that "
                                   "has not been written",
                                   memory.name))
               .note(memory.port->location, "declared here")
               .help("use one array for each direction, and write each from one task"));
  }

  bool streamWithoutBound(ArrayUse &use) {
    Port &port = *use.memory.port;
    const bool hasEnd = port.endsEarly || !use.frame.isConstant() ||
                        use.frame.largest() < usableSize(use.memory, 0);
    const bool passesDepth = use.frame.largest() > port.shape.front();
    if (use.users.size() != 1 || !hasEnd || !passesDepth)
      return false;
    const BufferChoice choice = serve(use, use.users.front(), 1, Source::StreamPort);
    if (!choice.plan || choice.form != BufferChoice::Form::InOrder || !streamPort(use))
      return false;
    port.shape.front() = 0;
    return true;
  }

  bool streamPort(ArrayUse &use) {
    Memory &memory = use.memory;
    Port &port = *memory.port;
    checkDirection(use);
    const bool isOutput = use.users.front().writes() || (port.isWritten && !port.isRead);
    port.isWritten = isOutput;
    port.isRead = !isOutput;
    // A bound that no extent can state, such as `1 << n`, ends the stream as data would.
    port.endsEarly |= use.oversized || (memory.dimensions.size() == 1 && port.extents.empty() &&
                                        use.frame.isConstant() && endsByArguments(kernel, memory));
    // Tasks that share a port pass all of it on to each other, and so would run past TLAST.
    if (port.endsEarly && use.users.size() > 1 && llvm::any_of(port.element.fields, isTlast) &&
        !use.reachesEnd())
      fail(error("stream-shared", use.users[1].accesses.front().op->location,
                 fmt::format("a second task reads '{}', whose packets may end early", memory.name))
               .note(use.users[0].accesses.front().op->location, "the first reads it here")
               .help("read it in one task, which hands each beat to the others through streams"));
    // Only one user can stop a stream, and only after its last row.
    if (use.oversized && (use.oversized != 0 || use.users.size() > 1))
      fail(error("stream-extent", use.users.front().accesses.front().op->location,
                 fmt::format("cannot tell how much of dimension {} of '{}' a call moves",
                             *use.oversized + 1, memory.name))
               .help(fmt::format("state each dimension that arguments decide with '#pragma weir "
                                 "extent variable={} dim=N size=EXPRESSION'",
                                 memory.name)));
    port.endsEarly = port.endsEarly && use.users.size() == 1 &&
                     !demandOf(use, use.users.front(), 1).accesses.empty() && !use.reachesEnd();
    std::vector<BufferChoice> choices;
    for (const ArrayUser &user : use.users) {
      BufferChoice &choice = choices.emplace_back(serve(use, user, 1, Source::StreamPort));
      if (!context.infer && choices.size() > 1)
        choice = {.obstacle = {user.accesses.front().op->location, "a second task reads it here"}};
      if (!choice.plan) {
        disorder = choice.obstacle;
        return false;
      }
      if (choice.plan->storedBits > largestBufferBits)
        fail(error("buffer-too-large",
                   choice.obstacle.location ? choice.obstacle.location : memory.location,
                   fmt::format(
                       "reading or writing '{}' in this order takes a buffer of more than {} bits",
                       memory.name, largestBufferBits))
                 .help("assert an upper bound for each size that is set at run time, or keep to "
                       "row-major order"));
    }
    Editor editor(kernel);
    Stream stream = streamOf(use).continued(editor, "", 1);
    stream.channel->port = &port;
    if (isOutput)
      connectWriter(editor, choices.front(), stream);
    else
      connectReaders(editor, use.users, choices, stream);
    if (port.extents.empty())
      port.extents = use.sourceExtents();
    if (port.endsEarly)
      context.diagnostics.report(remark("stream-ends-early", memory.location,
                                        fmt::format("the loop over '{}' may end early, so it moves "
                                                    "only up to the last element that is {}",
                                                    memory.name, isOutput ? "written" : "read")));
    finish(editor, use, choices);
    port.channel = stream.channel;
    port.memory = nullptr;
    return true;
  }

  /// Whether a reader of a memory port is faster, or spares the bus, with its buffer.
  static bool gains(const BufferChoice &choice) {
    const Demand &demand = *choice.demand;
    double direct = 0;
    double paced = 0;
    double cyclesABeat = 1;
    llvm::MapVector<const Loop *, std::vector<const Access *>> byLoop;
    for (const Access &access : demand.accesses)
      if (!access.site.loops.empty())
        byLoop[access.site.loops.back()].push_back(&access);
    for (const auto &[loop, accesses] : byLoop) {
      double iterations = 1;
      for (const Loop *level : accesses.front()->site.loops)
        if (const auto trips =
                level->count() ? demand.sets->bounds(accesses.front()->site, formOf(level->count()))
                               : std::nullopt)
          iterations *= static_cast<double>(trips->high);
      const auto ii = static_cast<double>(loop->info->requestedII.value_or(1));
      const auto cycles =
          static_cast<double>(llvm::divideCeil(accesses.size(), readPortsOf(*demand.memory)));
      const auto storing = static_cast<double>(cyclesToStore(*loop));
      direct += iterations * (loop->info->pipelineOff ? ii : std::max({ii, cycles, storing}));
      paced += iterations * ii;
      // A loop that is fused with its helper fetches only one beat in each iteration.
      cyclesABeat = std::max(cyclesABeat, ii == 1 ? storing : 1);
    }
    const auto beats = static_cast<double>(demand.frame.largest()) * cyclesABeat;
    // A buffer fetches one element a cycle, which would waste a wide bus.
    if (mostElementsPerBeat(*demand.memory->port) > 1 && direct <= 1.1 * beats)
      return false;
    // Only consecutive loads burst, and a single transfer takes several cycles.
    if (demand.memory->port->protocol == Protocol::AxiMaster)
      return direct > 1.1 * beats || (2 * direct >= beats && demand.accesses.size() > 1 &&
                                      choice.form != BufferChoice::Form::InOrder);
    return direct > 1.1 * std::max(paced, beats);
  }

  bool bufferPort(ArrayUse &use) {
    Memory &memory = use.memory;
    const bool isRequired = memory.reuse == Memory::Reuse::Required;
    std::vector<BufferChoice> choices;
    bool isWanted =
        isRequired || (use.users.size() > 1 && memory.port->protocol == Protocol::Memory);
    for (const ArrayUser &user : use.users) {
      const BufferChoice &choice = choices.emplace_back(
          serve(use, user, 1, use.users.size() == 1 ? Source::MemoryPort : Source::StreamPort));
      const uint64_t most = choice.holdsFrame() ? largestOptionalFrameBits : largestOptionalBits;
      const bool isTooLarge = choice.plan->storedBits > (isRequired ? largestBufferBits : most);
      if (choice.form == BufferChoice::Form::Tile || isTooLarge) {
        if (isRequired || trafficOf(kernel, memory).mostAtOnce > readPortsOf(memory))
          decline(memory, choice.form == BufferChoice::Form::Tile
                              ? choice.obstacle
                              : Obstacle{memory.location, "it would have to keep too much of it"});
        return false;
      }
      isWanted |= gains(choice);
    }
    if (!isWanted)
      return false;
    const std::optional<FetchLimit> limit = use.fetchLimit();
    if (!limit)
      return decline(memory, {use.users.front().accesses.front().op->location,
                              "some calls may stop short of its end, which a buffer would fetch"});
    Editor editor(kernel);
    Stream stream = streamOf(use);
    stream.memory = &memory;
    stream.limit = *limit;
    stream.origin.resize(memory.dimensions.size());
    stream.origin.front() = use.start;
    connectReaders(editor, use.users, choices, stream);
    finish(editor, use, choices);
    return true;
  }

  /// Reports why the array gets no buffer, and returns false.
  bool decline(const Memory &memory, const Obstacle &obstacle) {
    const bool isRequired = memory.reuse == Memory::Reuse::Required;
    const std::string message = fmt::format(
        fmt::runtime(memory.port || isRequired
                         ? "no reuse buffer for '{}', because {}"
                         : "'{}' is stored whole between its tasks, because {}"),
        memory.name, obstacle.location ? obstacle.reason : "part of it is never written");
    const Location location = obstacle.location ? obstacle.location : memory.location;
    context.diagnostics.report(
        isRequired ? error("reuse-required", location, message).help("remove '#pragma weir reuse'")
                   : remark("no-reuse", location, message));
    served.push_back(&memory);
    return false;
  }

  void explain(const Memory &memory, const BufferChoice &choice) {
    if (choice.plan->hasHoles && memory.port)
      context.diagnostics.report(
          warning("stream-holes", memory.location,
                  fmt::format("some elements of '{}' may not be written, and leave as zeros",
                              memory.name))
              .help("write every element, or make the array as small as what is written"));
    if (choice.demand->accesses.empty() || choice.form == BufferChoice::Form::InOrder)
      return;
    const auto [location, reason] = whyWhole(choice);
    if (!choice.holdsFrame()) {
      if (choice.form == BufferChoice::Form::Tile && choice.plan->span > 1)
        context.diagnostics.report(remark(
            "partial-buffer", location,
            fmt::format(
                "'{}' is copied {} elements at a time, between rounds of computing, because {}",
                memory.name, choice.plan->span, reason)));
      return;
    }
    if (memory.reuse == Memory::Reuse::Required && choice.form == BufferChoice::Form::Tile)
      decline(memory, {location, reason});
    const auto report = choice.plan->storedBits > smallFrameBits ? warning : remark;
    context.diagnostics.report(report("whole-frame-buffer", location,
                                      fmt::format("all of '{}' is buffered ({} bits), because {}",
                                                  memory.name, choice.plan->storedBits, reason)));
  }

  Kernel &kernel;
  PassContext &context;
  std::vector<Link> links;
  /// Arrays whose first dimension counts the iterations of a loop around their tasks.
  std::vector<const Memory *> allBatches;
  /// Arrays whose fate has been decided and reported.
  std::vector<const Memory *> served;
  /// Why the last port could not be streamed.
  Obstacle disorder;
  bool hasRequiredBuffer = false;
};

} // namespace

void planReuse(Kernel &kernel, PassContext &context) { Planner(kernel, context).run(); }

} // namespace weir
