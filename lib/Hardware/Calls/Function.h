// A function while its calls are folded into it. `weir/Hardware/Calls.h` has the overview.
#pragma once

#include "weir/Graph/Kernel.h"

#include <llvm/ADT/DenseMap.h>

#include <map>

namespace weir::hardware::calls {

struct Barrier;
struct Function;

/// Calls of one function, by their place in `Function::sites`; ascending.
using Sites = std::vector<unsigned>;

/// A call in the scheduled kernel. An operation of that kernel is "old".
struct Call {
  Op *op = nullptr;
  /// The call that it is made in, or null.
  const Call *caller = nullptr;
  /// Calls of one function in one thread never run together.
  const void *thread = nullptr;
  Function *function = nullptr;
  unsigned site = 0;
  /// What stands for each old operation of its body.
  llvm::DenseMap<const Op *, Op *> values;
};

/// An operation, and the calls that need it.
struct Variant {
  Op *op = nullptr;
  Sites sites;
};

/// The operations between two loops, regions or calls.
struct Run {
  /// The pure ones, each after its operands.
  std::vector<Op *> values;
  /// Each effect of the source, in the forms that it takes in different calls. The first stands for
  /// the result of all.
  std::vector<std::vector<Variant>> effects;
  /// The members of `values` by each of their operands that a call cannot choose; the rest by null.
  llvm::DenseMap<const Op *, llvm::SmallVector<Op *, 2>> users;
};

/// A region, cut at its barriers.
struct Block {
  /// One more than `barriers`.
  std::deque<Run> runs;
  std::vector<std::unique_ptr<Barrier>> barriers;
  const void *thread = nullptr;
};

/// A loop, a region or a call.
struct Barrier {
  Op *op = nullptr;
  /// The body of the loop, or of each task.
  std::deque<Block> blocks;
  /// For a call: what it is in each call of the function around it.
  std::vector<Call *> calls;
};

/// A value from outside a function.
struct Parameter {
  Op *op = nullptr;
  /// The old value in each call that has one.
  std::map<unsigned, const Op *> values;
  /// If not empty, it has no `values` and says whether the call is one of these.
  Sites selects;
};

struct Function {
  /// Null for the top function.
  TaskInfo *info = nullptr;
  std::vector<Call *> sites;
  Block body;
  std::deque<Parameter> parameters;
  llvm::DenseMap<const Op *, Parameter *> parameterOf;
  /// Its local arrays and streams.
  std::vector<Memory *> memories;
  std::vector<Channel *> channels;

  Parameter &add(Op *op) { return *(parameterOf[op] = &parameters.emplace_back(op)); }
};

/// The body that is being made.
class Folded {
public:
  explicit Folded(const Schedule &old);

  /// With the slot of `old`, and still with its operands.
  Op *copy(const Op &old);
  Op *create(Opcode opcode, Type type, llvm::ArrayRef<Op *> operands, unsigned cycle = 0);
  /// For a static value or an input.
  Op *leaf(const Op &old);
  Op *constant(Type type, uint64_t value);
  /// An `Argument` that can take the place of `like`.
  Op *parameter(const Op &like);

  const Schedule &oldSchedule;
  std::unique_ptr<Body> body = std::make_unique<Body>();
  Schedule &schedule = body->schedule;
  std::deque<Call> calls;
  /// Those that have no function yet.
  std::vector<Call *> pending;

private:
  Op *add(Op op, Schedule::Slot slot);

  llvm::DenseMap<const Op *, Op *> leaves;
  std::map<std::tuple<unsigned, bool, uint64_t>, Op *> constants;
};

/// The local arrays and streams of a call, each with that of the function that can replace it.
using Renaming = llvm::DenseMap<const void *, void *>;

/// Makes `function`, which is new, a copy of `body`.
void startFunction(Folded &folded, Function &function, Call &call, const Region &body);
/// Adds `call` to `function`. Otherwise it changes nothing, and says where and how they differ.
std::optional<std::pair<Location, std::string>> joinFunction(Folded &folded, Function &function,
                                                             Call &call, const Renaming &locals);
/// Writes the operations of `top`, and of each function at its first call.
void writeBody(Folded &folded, Function &top);

} // namespace weir::hardware::calls
