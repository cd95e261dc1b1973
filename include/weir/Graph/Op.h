#pragma once

#include "weir/Graph/Interval.h"
#include "weir/Graph/Storage.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

namespace weir {

struct Loop;
struct LoopInfo;
struct Task;

/// An unrolled loop that was not expanded: `count` copies of whatever varies along it.
struct Lane {
  unsigned id = 0;
  unsigned count = 0;
  /// The first loop that became this lane, for names; null for lanes that passes made.
  const LoopInfo *origin = nullptr;
};

/// Sorted by id.
using Lanes = llvm::SmallVector<const Lane *, 2>;

Lanes uniteLanes(const Lanes &a, const Lanes &b);
Lanes withoutLane(Lanes lanes, const Lane *lane);
/// The product of the counts.
uint64_t instances(const Lanes &lanes);

/// Unless noted, operands have the type of the result. Subscripts, shift amounts, bit offsets,
/// lane indices and trip counts are unsigned and of any width. Every pure operation is total.
enum class Opcode : uint8_t {
  // Leaves. They are in no region.
  Constant,  ///< `value`
  Input,     ///< by-value scalar `port` or its base address, steady for the whole call
  LaneIndex, ///< 0 to count - 1 along `lane`
  Index,     ///< iteration number of `loop`, from 0
  Variable,  ///< a value carried by `loop`, as it stands at the top of an iteration
  Result,    ///< the same after `loop` has ended

  Add,
  Sub,
  Mul,
  UDiv, ///< division by zero gives an unspecified value
  SDiv,
  URem,
  SRem,
  And,
  Or,
  Xor,
  Not,
  Shl, ///< (value, amount); an oversize amount shifts everything out
  LShr,
  AShr,
  UMin,
  UMax,
  SMin,
  SMax,
  Eq, ///< comparisons give one bit; the others are `Not` of these, or have operands swapped
  ULt,
  SLt,
  Select,  ///< (condition, if true, if false)
  ZExt,    ///< (narrower)
  SExt,    ///< (narrower)
  Extract, ///< (word, bit offset); zeros beyond the word. Truncation is offset 0
  Insert,  ///< (word, field, bit offset); bits beyond the word are dropped
  Concat,  ///< (lowest part, ..., highest part)
  /// (value): the same value, as a shared function gets it. Only `range` is known of it, so that
  /// all calls of the function are built alike.
  Argument,
  Bitcast, ///< between an integer and a float of one width

  FAdd,
  FSub,
  FMul,
  FDiv,
  FSqrt,
  FNeg,
  FAbs,
  FMin, ///< as `fmin`
  FMax,
  FEq, ///< false if either side is NaN, as are the next two
  FLt,
  FLe,
  FConvert, ///< between float widths
  SIntToFloat,
  UIntToFloat,
  FloatToSInt, ///< toward zero; unspecified when out of range
  FloatToUInt,

  /// (addend, offset, a0, b0, a1, b1, ..., c): addend + c + the sum of (a - offset) * b, all
  /// signed. A cascade of DSP blocks, made by lowering. `addend` and `offset` are constants. The
  /// `offset` and each `a` share a width, as do the `b`.
  DotProduct,

  Reduce, ///< (value): combines along `lane` with the associative integer opcode `combiner`
  Pack,   ///< (value): concatenates along `lane`, index 0 lowest
  Pick,   ///< (value, index): `value` as it is at `index` along `lane`; unspecified past the end
  Bundle, ///< (value 0, ..., value count - 1): one value that varies along `lane`

  // Effects. They happen in region order, and only where `predicate` holds; elsewhere their
  // result is unspecified. All lanes of one operation act at once.
  Load,  ///< (subscripts...) of `memory`
  Store, ///< (value, subscripts...)
  /// (first element, length[, lanes of each access]): announces the next `inBurst` accesses of
  /// `memory`.
  Burst,
  Read,     ///< (subscripts...) blocks on `channel`; see `subscripts()`
  Write,    ///< (value, subscripts...)
  CanRead,  ///< (subscripts...) one bit: a `Read` of `channel` would not block
  CanWrite, ///< (subscripts...)
  Assert,   ///< (condition), written as `text`
  Print,    ///< (arguments...) for the printf format `text`, which has no `%s`
  Loop,     ///< () or (trip count); see `Loop`
  Dataflow, ///< runs `tasks` concurrently, and ends when all have
};

std::string_view nameOf(Opcode opcode);

/// An `allocation` or `bind_op` pragma where it applies. Each call of its function is a `scope`.
struct Constraint {
  const Pragma *pragma = nullptr;
  unsigned scope = 0;
  /// The loops around that call. Unrolling one of them multiplies a limit.
  std::vector<const LoopInfo *> around;

  bool operator==(const Constraint &) const = default;
};

/// One SSA value or effect. Made only by `Builder`, and not changed afterwards, except for its
/// name. A value may be used later in its region or in regions nested there.
struct Op {
  Opcode opcode = Opcode::Constant;
  /// Width 0 when there is no result.
  Type type;
  llvm::SmallVector<Op *, 3> operands;
  /// One bit, for every effect; it does not include the predicates of enclosing loops.
  Op *predicate = nullptr;
  /// The lanes along which it varies. Only loads, stores and pure values can.
  Lanes lanes;

  llvm::APInt value;
  Port *port = nullptr;
  Memory *memory = nullptr;
  Channel *channel = nullptr;
  Loop *loop = nullptr;
  const Lane *lane = nullptr;
  Opcode combiner = Opcode::Add;
  /// A `Load` or `Store` that a `Burst` announced.
  bool inBurst = false;
  /// A `Burst` of stores.
  bool isWriteBurst = false;
  std::string_view text;
  std::vector<Task *> tasks;

  /// Dense, and rising in order of creation within one body.
  unsigned id = 0;
  Location location;
  /// The user's name for the value, or empty. Interned, and not unique.
  std::string_view name;
  /// The `reduce` or `bind_op` pragma of the variable that this is a value of.
  const Pragma *pragma = nullptr;
  /// Those of the source's operation that this is, or is a part of.
  std::vector<Constraint> constraints;
  /// If not 0, lowering leaves it whole, and it runs on a unit of `Kernel::cores[core - 1]`.
  /// On an iterative core it may have one operand more: a bit that says that its value is needed.
  unsigned core = 0;
  /// The bits are congruent to a member, modulo 2^width.
  Range range;
  /// A constant, or a function of lane indices and constants alone: known per lane at compile
  /// time. Such a value is in no region and costs no hardware.
  bool isStatic = false;

  unsigned width() const { return type.width; }
  bool is(Opcode other) const { return opcode == other; }
  bool isLeaf() const { return opcode <= Opcode::Result; }
  bool isEffect() const { return opcode >= Opcode::Load; }
  bool isAccess() const { return is(Opcode::Load) || is(Opcode::Store); }
  /// An effect on a volatile port.
  bool isVolatile() const {
    const Port *owner = memory ? memory->port : channel ? channel->port : nullptr;
    return owner != nullptr && owner->isVolatile;
  }
  bool isZero() const { return is(Opcode::Constant) && value.isZero(); }
  bool isAllOnes() const { return is(Opcode::Constant) && value.isAllOnes(); }
  bool variesAlong(const Lane *other) const;
  /// Its unsigned value, if it is a constant that fits.
  std::optional<uint64_t> asConstant() const;
  Range signedRange() const { return interpret(range, width(), true); }
  Range unsignedRange() const { return interpret(range, width(), false); }

  /// One for each dimension of `memory`. For a channel: the member of an array of streams, or
  /// the source subscripts of a streamed array port, which only the HLS back end prints.
  llvm::ArrayRef<Op *> subscripts() const;
  /// What a `Store` or `Write` sends.
  Op *storedValue() const { return operands.front(); }
};

} // namespace weir
