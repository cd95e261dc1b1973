#pragma once

#include "weir/Analysis/Linear.h"
#include "weir/Analysis/Rates.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Context.h"

#include <llvm/ADT/DenseMap.h>

namespace weir::dataflow {

/// How one task uses a memory.
struct Use {
  size_t task = 0;
  /// The first of each kind, or null.
  const Op *load = nullptr;
  const Op *store = nullptr;

  const Op &any() const { return store != nullptr ? *store : *load; }
};

/// A memory that tasks cannot use independently.
struct SharedMemory {
  Memory *memory = nullptr;
  /// In the order of the tasks.
  std::vector<Use> uses;

  /// Whether the first task alone writes it.
  bool flowsForward() const;
};

std::vector<SharedMemory> sharedMemories(const Op &region);
std::vector<Op *> regionsOf(const Kernel &kernel);
/// Visits `op` and everything within it.
void walkOp(Op &op, llvm::function_ref<void(Op &)> visit);
/// A new memory like `original`, of which the same promises hold.
Memory &cloneMemory(Kernel &kernel, const Memory &original, std::string name);

/// Whether each iteration of the loop starts the memory afresh, and nothing else uses it.
bool isPrivateTo(const Kernel &kernel, const Loop &loop, const Memory &memory);

/// Whether one task can overwrite an `m_axi` array while an earlier one still reads it: they use
/// different words, or each store is computed from the load of its address.
bool isSafeInPlace(const Kernel &kernel, const Op &region, const SharedMemory &shared);

/// The trip count of a loop that runs at all, and so without a clamp at zero.
Linear countOf(const Loop &loop);
/// Fills in `Kernel::overruns`, while subscripts are still the source's.
void findOverruns(Kernel &kernel);
/// Sets or lowers `Channel::safeDepth` from the trip counts that the body still shows.
void findSafeDepths(const Kernel &kernel);
/// For a region whose loop is about to be distributed. A line buffer of an array that its tasks
/// share then reads into the next iteration, so each task can be an iteration behind the last.
void allowForLookahead(const Op &region);
/// Deepens the FIFOs of each group of links until they cannot deadlock, whatever the arguments and
/// data. Where no depth will do, it warns of a user's stream and refuses any other.
void preventDeadlock(const Kernel &kernel, const Traffic &traffic,
                     llvm::ArrayRef<std::vector<unsigned>> groups, PassContext &context);
/// Called before `fifo` takes `depth`. The verb is "would" or "could".
void warnOfRaise(const Channel &fifo, uint64_t depth, std::string_view verb, PassContext &context);
/// Warns of a large FIFO that holds nearly all of its `words`.
void warnIfWhole(const Traffic::Link &link, uint64_t words, PassContext &context);

/// Refuses a stream with two readers or two writers, or whose totals differ.
void checkStreams(const Kernel &kernel);
/// Gives tasks that use different fixed rows of a local array a memory for each row.
void separateRows(Kernel &kernel);
/// Replaces a scalar that only ever holds arguments and constants, such as a size beside a stream.
void forwardArguments(Kernel &kernel);
void streamScalars(Kernel &kernel);
/// See `Kernel::frameCount`.
const Port *findFrameCount(const Kernel &kernel);
/// Puts the tasks of a region that is all of another task in that task's place.
void spliceRegions(Kernel &kernel);
/// Makes one task of calls in the arms of a branch that use the same stream.
void joinBranches(Kernel &kernel);
/// Moves counted loops into the tasks of their bodies, where no memory joins those.
void distributeLoops(Kernel &kernel);

/// Turns a loop around a region into a region of loops.
class LoopDistributor : public Rewriter {
public:
  explicit LoopDistributor(Kernel &target);

  /// Whether there was a loop to distribute.
  bool distribute();

protected:
  virtual bool accepts(const Loop &loop, const Op &region) const = 0;
  /// Called before the first task of a region.
  virtual void prepare(const Loop & /*loop*/, const Op & /*region*/) {}
  /// Builds one iteration of a task in `copy`, its loop.
  virtual void rewriteIteration(const Op &region, size_t task, Loop &copy);

  /// Replaces `memory` by one with a further first dimension, whose indices are its layers.
  Memory &stack(const Memory &memory, Dimension layers);
  bool isStacked(const Memory &memory) const { return stacks.contains(&memory); }
  /// Sends the accesses that follow to one layer, if `memory` is stacked.
  void chooseLayer(const Memory &memory, Op *layer);

private:
  struct Stack {
    Memory *memory = nullptr;
    Op *layer = nullptr;
  };

  Op *rewrite(Op &old) final;
  void rewriteLoop(Loop &old) final;
  const Op *regionToDistribute(const Loop &loop) const;

  std::vector<bool> hasUsedResult;
  llvm::DenseMap<const Memory *, Stack> stacks;
};

} // namespace weir::dataflow
