#pragma once

#include "weir/Graph/Schedule.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <deque>
#include <memory>

namespace weir {

using Region = std::vector<Op *>;

/// A promise about one memory across iterations of a loop, from a pragma or from analysis.
struct DependenceFact {
  enum class Kind { ReadAfterWrite, WriteAfterRead, WriteAfterWrite };

  const Memory *memory = nullptr;
  Kind kind = Kind::ReadAfterWrite;
  /// No such dependence spans fewer iterations; nothing means that none is carried at all.
  std::optional<uint64_t> distance;
  /// Set when the user made the promise.
  const Pragma *pragma = nullptr;
};

/// What is known of a source loop. It outlives the bodies that passes rebuild.
struct LoopInfo {
  /// The label, or `loop_LINE`.
  std::string name;
  /// The name of the counter, or empty.
  std::string indexName;
  Location location;

  const Pragma *pipelinePragma = nullptr;
  std::optional<unsigned> requestedII;
  bool pipelineOff = false;
  const Pragma *unrollPragma = nullptr;
  /// 0 asks for a full unroll.
  std::optional<uint64_t> unrollFactor;
  bool flattenOff = false;
  /// A loop that `planReuse` added to run a reuse buffer for the loop after it.
  bool isHelper = false;
  std::optional<uint64_t> maxTripsHint;
  std::vector<DependenceFact> dependences;

  /// The enclosing loops that were merged into this one, outermost first.
  std::vector<const LoopInfo *> absorbed;
  /// Iterations of each run, when constant and no longer visible as a trip count.
  std::optional<uint64_t> knownTrips;

  /// It is part of a nest that the C++ keeps as written, for Vitis to flatten with the loop around
  /// it. The `dependences` of its innermost loop hold for the flattened nest.
  bool isLeftToFlatten = false;

  Pragmas pragmas;
  /// How many iterations unrolling has laid side by side, or 0 if it has not.
  uint64_t copies = 0;
  /// Its iterations are the calls of a function, so each takes the kernel's arguments afresh.
  bool repeatsCall = false;
  /// The floating-point variables that it only adds to, and that no `reduce` pragma names.
  std::vector<std::string> plainSums;
  /// It starts with the loops and calls that stand directly before it, and shares nothing with
  /// them.
  bool startsWithPrevious = false;
};

struct Carried {
  Op *variable = nullptr;
  Op *initial = nullptr;
  Op *next = nullptr;
  /// The last `next`, or `initial` if no iteration ran.
  Op *result = nullptr;
};

/// Runs if its operation's predicate holds:
///
///     for (index = 0; !count || index < count; ++index) {
///       body; variables = next;
///       if (!repeat) break;
///     }
///
/// Values of the body leave it only as results.
struct Loop {
  Op *op = nullptr;
  LoopInfo *info = nullptr;
  /// Null when the loop has no trip count.
  Op *index = nullptr;
  Op *repeat = nullptr;
  std::vector<Carried> carried;
  Region body;

  /// Null when only `repeat` ends the loop.
  Op *count() const { return op->operands.empty() ? nullptr : op->operands.front(); }
  /// Whether the trip count alone ends the loop.
  bool isCounted() const { return count() != nullptr && repeat->isAllOnes(); }
  std::optional<uint64_t> constantTrips() const;
  /// Whether the body holds no loop or dataflow region.
  bool isInnermost() const;
  /// Whether `CanWrite` may come before the writes of earlier iterations, which the stream then
  /// has extra room for. Only an endless pipeline does so, as no call waits for those words.
  bool pollsAhead() const;
};

/// Whether `op`, which is used inside `loop`, has its value before the loop starts.
bool isOutside(const Op *op, const Loop &loop);

/// The record of a `Variable` or `Result`.
Carried &carriedOf(const Op *op);

struct TaskInfo {
  std::string name;
  Location location;
  /// Tasks of the same region that must have ended before this one starts.
  std::vector<const TaskInfo *> after;
  /// Set for a pipelined function: what holds of its calls, seen as the iterations of a loop.
  LoopInfo *calls = nullptr;
  /// The pragmas of the task's function and of its dataflow region.
  Pragmas pragmas;
  /// The name of the source's function that it runs, or empty.
  std::string function;
  /// For an ordinary call that stays one: the symbol of its function. See `isCall`.
  std::string callee;
  /// For a call, as `LoopInfo::startsWithPrevious`.
  bool startsWithPrevious = false;
};

/// One process of a dataflow region. It may use values from around the region, and hands on
/// data only through channels and memories. As the front end leaves them, the tasks mean what
/// they would if run in order with unbounded channels.
struct Task {
  TaskInfo *info = nullptr;
  Region body;
};

/// Whether `op` is a call of a function that is not inlined: a `Dataflow` operation whose one task
/// holds this call's own copy of the body. Calls whose copies come out equal share their hardware.
inline bool isCall(const Op &op) {
  return op.tasks.size() == 1 && !op.tasks.front()->info->callee.empty();
}
inline bool startsWithPrevious(const Op *op) {
  return op->is(Opcode::Loop) ? op->loop->info->startsWithPrevious
                              : isCall(*op) && op->tasks.front()->info->startsWithPrevious;
}
/// Whether `op` is a dataflow region, and no call.
inline bool isRegion(const Op &op) { return op.is(Opcode::Dataflow) && !isCall(op); }

/// The operations of a kernel. Passes build a new body from the old one.
struct Body {
  Region top;
  /// The function's result, or null.
  Op *returned = nullptr;

  std::deque<Op> ops;
  std::deque<Loop> loops;
  std::deque<Task> tasks;

  Schedule schedule;
};

/// `#pragma weir reduce`, for the float additions that update the named variable.
struct ReductionRequest {
  enum class Order { Source, Any, Exact };

  /// For messages. `Op::pragma` and `Memory::pragmas` tell which values belong to it.
  std::string variable;
  Order order = Order::Source;
  const Pragma *pragma = nullptr;
  /// Whether the additions have been reordered.
  bool isApplied = false;
};

struct Kernel;

/// A kind of functional unit, such as a floating-point adder.
struct Core {
  std::string name;
  /// The cycles from its operands to its result, which leaves a register.
  unsigned latency = 1;
  /// The fewest cycles between two operations. It is iterative if that is above 1.
  unsigned interval = 1;
  /// The picoseconds that it needs of the cycle in which it takes its operands.
  unsigned setup = 0;
  /// How integer operands and results are extended, where their widths differ from its own.
  bool isSigned = false;
  /// Its scheduled function. A graph's text leaves this out.
  std::shared_ptr<const Kernel> logic;
};

struct Kernel {
  std::string name;
  /// Enclosing namespaces, outermost first.
  std::vector<std::string> namespaces;
  /// The linker's symbol; equal to `name` under C linkage.
  std::string symbol;
  Location location;
  /// C++ that defines the user's types in the signature, needing only Vitis' headers.
  std::string typeDefinitions;
  /// Every file that was read, for depfiles and caches.
  std::vector<std::string> sourceFiles;

  BlockProtocol control = BlockProtocol::Handshake;
  /// The `s_axilite` bundle that holds the control bits, or empty for pins.
  std::string controlBundle;
  /// From a project's `config_rtl`: the reset is active low even without AXI, and restores statics.
  bool hasLowReset = false;
  bool resetsStatics = false;
  /// `#pragma HLS pipeline` on the top function, and its II.
  const Pragma *pipelinePragma = nullptr;
  std::optional<unsigned> requestedII;
  std::vector<ReductionRequest> reductions;
  /// The cycles of a float addition that partial sums rely on, or 0.
  unsigned floatAddLatency = 0;
  /// As `TaskInfo::calls`, for a pipelined function that is in no task or loop.
  LoopInfo *calls = nullptr;
  /// The pragmas of the top function, and of the functions that are inlined straight into it.
  Pragmas topPragmas;
  /// Conditions under which a loop would run past the end of an array, so that no call may meet
  /// one. A condition holds for the arguments that make all of its extents non-negative.
  std::vector<std::vector<Extent>> overruns;
  std::vector<Core> cores;
  /// The name of the argument that counts frames, if every task is a loop over those and moves its
  /// words alike in each, whatever the data.
  std::string frameCount;

  /// Arguments in order, then the result if there is one.
  std::deque<Port> ports;
  std::deque<Pragma> pragmas;
  /// These may hold objects that the body no longer uses: see `usedMemories`.
  std::deque<Memory> memories;
  std::deque<Channel> channels;
  std::deque<LoopInfo> loopInfos;
  std::deque<TaskInfo> taskInfos;
  std::deque<Lane> lanes;

  std::unique_ptr<Body> body = std::make_unique<Body>();

  const Schedule &schedule() const { return body->schedule; }

  /// The first lane of this count that is not in `avoid`. Sibling loops thus share a lane.
  const Lane *laneOf(unsigned count, const Lanes &avoid = {}, const LoopInfo *origin = nullptr);
};

/// `Kernel::calls`, made to describe the top function, which must be pipelined.
LoopInfo &recordOfCalls(Kernel &kernel);

/// Gives each copy of a loop or task its own record, as they are scheduled apart.
void separateRecords(Kernel &kernel);

/// Visits each operation in order, a loop or dataflow region before its contents.
void walk(const Region &region, llvm::function_ref<void(Op &)> visit);
/// The same, with the enclosing loops, outermost first.
void walkNested(const Region &region, llvm::function_ref<void(Op &, llvm::ArrayRef<Loop *>)> visit);
/// Visits operands and predicate, and for a loop also its `repeat` and each initial and next.
void forEachUse(const Op &op, llvm::function_ref<void(Op *)> visit);

/// In order of first use.
std::vector<Memory *> usedMemories(const Region &region);
std::vector<Channel *> usedChannels(const Region &region);
size_t countOperations(const Region &region);

/// A copy of `text` that lives as long as the process.
std::string_view intern(std::string_view text);

} // namespace weir
