#pragma once

#include "weir/Graph/Kernel.h"

#include <unordered_map>

namespace weir {

/// Appends operations to a body. It folds constants, applies identities, tracks value ranges and
/// lanes, and shares equal pure values, so a call may return any existing operation.
class Builder {
public:
  Builder(Kernel &owner, Body &target);

  Kernel &kernel;
  /// Given to each new operation.
  Location location;
  llvm::ArrayRef<Constraint> constraints;
  /// Whether a select of what was just compared becomes a minimum or maximum.
  bool findsExtrema = true;

  /// The general form: `prototype` has its opcode, type, operands, predicate and attributes set.
  /// Returns null for an effect without a result whose predicate is false.
  Op *create(Op prototype);
  Op *create(Opcode opcode, Type type, llvm::ArrayRef<Op *> operands);
  /// The same pure operation on other values, so without the name and range of `old`.
  Op *recreate(const Op &old, llvm::function_ref<Op *(Op *)> replaceOperand);
  const Op &opWithId(unsigned id) const { return body.ops[id]; }
  /// Names `op` unless it has a name or is a constant.
  static Op *named(Op *op, std::string_view name);
  /// Makes `op` a value of the same variable as `like`: it gets its name and its pragma.
  static Op *named(Op *op, const Op &like);

  Op *constant(const llvm::APInt &value, bool isFloat = false);
  /// `value` is sign-extended or truncated to the width.
  Op *constant(unsigned width, int64_t value);
  Op *zero(Type type);
  Op *boolean(bool value);
  /// A constant that is just wide enough, for subscripts and offsets.
  Op *number(uint64_t value);
  /// `known` promises a range, as `assert` does.
  Op *input(Port &port, Range known = {});
  Op *laneIndex(const Lane *lane, unsigned width = 32);

  /// Any opcode whose result has the type of `a`.
  Op *binary(Opcode opcode, Op *a, Op *b);
  Op *add(Op *a, Op *b) { return binary(Opcode::Add, a, b); }
  Op *sub(Op *a, Op *b) { return binary(Opcode::Sub, a, b); }
  Op *mul(Op *a, Op *b) { return binary(Opcode::Mul, a, b); }
  Op *bitAnd(Op *a, Op *b) { return binary(Opcode::And, a, b); }
  Op *bitOr(Op *a, Op *b) { return binary(Opcode::Or, a, b); }
  Op *bitXor(Op *a, Op *b) { return binary(Opcode::Xor, a, b); }
  Op *bitNot(Op *a);
  /// `opcode` with a constant of `a`'s width on the right.
  Op *withConstant(Opcode opcode, Op *a, int64_t b);
  /// `Eq`, `ULt`, `SLt`, `FEq`, `FLt` or `FLe`.
  Op *compare(Opcode opcode, Op *a, Op *b);
  /// Unsigned equality with a number, whatever the width of `a`.
  Op *equals(Op *a, uint64_t b);
  Op *select(Op *condition, Op *ifTrue, Op *ifFalse);

  /// Extends or truncates.
  Op *resize(Op *a, unsigned width, bool isSigned = false);
  Op *extract(Op *word, Op *offset, unsigned width);
  Op *extract(Op *word, unsigned offset, unsigned width);
  Op *insert(Op *word, Op *field, Op *offset);
  Op *concat(llvm::ArrayRef<Op *> lowestFirst);
  Op *bitcast(Op *a, bool toFloat);

  Op *reduce(Opcode combiner, const Lane *lane, Op *value);
  Op *pack(const Lane *lane, Op *value);
  Op *pick(const Lane *lane, Op *value, Op *index);
  Op *bundle(const Lane *lane, llvm::ArrayRef<Op *> values);

  Op *load(Memory &memory, llvm::ArrayRef<Op *> subscripts, Op *predicate);
  Op *store(Memory &memory, Op *value, llvm::ArrayRef<Op *> subscripts, Op *predicate);
  Op *read(Channel &channel, Op *predicate, llvm::ArrayRef<Op *> subscripts = {});
  Op *write(Channel &channel, Op *value, Op *predicate, llvm::ArrayRef<Op *> subscripts = {});

  /// Opens a loop's body. `count` may be null. The index has the width of `count`.
  Loop &beginLoop(LoopInfo &info, Op *predicate, Op *count);
  /// Adds a carried value to an open loop. `initial` comes from outside the loop. The variable
  /// varies along `lanes` and those of `initial`; `known` promises a range for it and its result.
  Op *addVariable(Loop &loop, Op *initial, const Lanes &lanes = {}, Range known = {});
  static void setNext(Op *variable, Op *next);
  /// Closes the innermost open loop. A null `repeat` means true.
  void endLoop(Op *repeat = nullptr);
  static Op *resultOf(const Op *variable);

  /// Opens a task's body. Closed tasks are then joined by `dataflow`.
  Task &beginTask(TaskInfo &info);
  void endTask();
  Op *dataflow(llvm::ArrayRef<Task *> tasks, Op *predicate);

private:
  struct Scope {
    Region *region = nullptr;
    Loop *loop = nullptr;
    std::unordered_multimap<size_t, Op *> shared;
  };

  Op *allocate(Op prototype);
  Op *share(Op prototype);

  Body &body;
  /// The first holds leaves and static values; the second is the top region.
  std::deque<Scope> scopes;
};

} // namespace weir
