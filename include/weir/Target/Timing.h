#pragma once

#include "weir/Graph/Kernel.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/DenseMap.h>

#include <array>

namespace weir {

/// When a value settles within its cycle, in picoseconds after the outputs of registers.
struct Arrival {
  unsigned time = 0;
  /// The low bits of a sum come earlier, so that chained additions overlap. `time` is then that
  /// of bit `rippleBits`.
  unsigned lowTime = 0;
  unsigned rippleBits = 0;
  /// Tells one signal from another; 0 for a constant.
  uint32_t identity = 0;
  /// The inputs of the LUT that drives each bit, which may have room for more logic.
  std::array<uint32_t, 6> inputs{};
  unsigned inputCount = 0;

  /// `value` as it leaves a register.
  static Arrival registered(const Op &value);
  bool isConstant() const { return identity == 0; }
};

/// Predicts the delay of lowered operations after mapping to a device.
class DelayModel {
public:
  /// The operations that one unit serves, and the most where the clock has time for a deeper
  /// multiplexer.
  static constexpr unsigned usualSharers = 16;
  static constexpr unsigned maxSharers = 64;

  explicit DelayModel(const Device &device);
  DelayModel(const Device &device, const Kernel &kernel);

  /// The unit of an operation, and how many operations its multiplexers are timed for.
  struct Turn {
    unsigned unit = 0;
    unsigned sharers = 1;

    bool operator==(const Turn &) const = default;
  };
  using Turns = llvm::DenseMap<const Op *, Turn>;
  /// Those of one segment.
  void setTurns(Turns bound) { turns = std::move(bound); }
  /// 0 for an operation that has logic of its own.
  unsigned unitOf(const Op &op) const { return turns.lookup(&op).unit; }
  /// The cycles for which an operation keeps its unit from others.
  unsigned intervalOf(const Op &op) const;
  /// The most operations that the clock lets share a unit with `op`; 1 if it is not of such a kind.
  unsigned mostSharers(const Op &op) const;
  /// The same for any product on a DSP block.
  unsigned productSharers() const { return sharersBefore(technology.dspDelay); }
  /// The multiplexer before a unit, and the most operations that one no slower can serve.
  unsigned choiceDelay(unsigned sharers) const;
  unsigned sharersInTimeOf(unsigned sharers) const;
  /// When the inputs of a core arrive, in its first cycle.
  unsigned inputDelay = 0;
  /// Whether a RAM can have two ports that write.
  bool hasTwoWriters = true;

  /// The time that one cycle leaves for operations.
  unsigned budget() const { return available; }
  /// The clock period that operations which end at `time` need, on the part's speed grade.
  unsigned periodFor(unsigned time) const;
  /// The registers inside a multiplier or unit, or between the address and the data of a load.
  unsigned latencyOf(const Op &op) const;
  /// `operands` has one entry for each operand, then one for the predicate if there is one.
  Arrival arrivalOf(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  /// The latest time that `op`, whose value comes at `result`, uses in its first cycle.
  unsigned finishOf(const Op &op, llvm::ArrayRef<Arrival> operands, const Arrival &result) const;
  /// Whether `op` reads a table at an address that is narrower than the word and takes long to
  /// compute. A register is cheaper on the address than on the word.
  bool hasLateAddress(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  /// `value` after it has passed through so many registers.
  Arrival delayed(const Op &value, unsigned registers) const;
  /// A variable that chooses between its register and `next`.
  Arrival bypassed(const Op &variable, const Arrival &next) const;

private:
  Arrival logic(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  Arrival comparison(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  Arrival sum(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  Arrival product(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  Arrival selection(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  Arrival load(const Op &op, llvm::ArrayRef<Arrival> operands) const;
  /// A function of many bits, and a choice among many words.
  unsigned treeDelay(uint64_t inputs) const;
  unsigned muxDelay(uint64_t choices) const;
  unsigned tableDelay(uint64_t words) const;
  /// The sharers of a unit that itself takes `setup` of its first cycle.
  unsigned sharersBefore(unsigned setup) const;
  unsigned setupOf(const Op &op) const;
  unsigned addressDelay(const Op &access) const;
  /// One LUT is kept for the choice of a variable's initial value, or of a shared register's
  /// source.
  unsigned overhead() const { return technology.registerDelay + technology.lutDelay; }

  const Technology &technology;
  unsigned gradePercent = 100;
  unsigned available = 0;
  llvm::ArrayRef<Core> cores;
  Turns turns;

  /// What a shared function may find behind one of its parameters. All its calls are timed for the
  /// slowest, so that their schedules agree.
  struct Counterparts {
    unsigned count = 1;
    bool hasLatency = false;
    bool isBlock = false;
  };
  Counterparts counterpartsOf(const Memory &memory) const {
    return counterparts ? counterparts->lookup(&memory) : Counterparts();
  }
  std::shared_ptr<llvm::DenseMap<const Memory *, Counterparts>> counterparts;
};

/// The longest path from register to register in the scheduled kernel, in picoseconds.
unsigned longestPath(const Kernel &kernel, const Device &device);

} // namespace weir
