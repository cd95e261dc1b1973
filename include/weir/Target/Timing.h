#pragma once

#include "weir/Target/Technology.h"

#include <llvm/ADT/DenseMap.h>

#include <array>

namespace weir {

struct Kernel;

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
  /// The products that one multiplier serves, and the most where the clock has time for a deeper
  /// multiplexer.
  static constexpr unsigned usualSharers = 16;
  static constexpr unsigned maxSharers = 64;

  explicit DelayModel(const Device &device);

  /// The products that are time-multiplexed, each with the number of its multiplier.
  using Multipliers = llvm::DenseMap<const Op *, unsigned>;
  /// Those of one segment.
  void setMultipliers(Multipliers bound);
  bool hasTimeToShare(unsigned products) const { return sharedProductDelay(products) <= available; }
  /// 0 for an operation that shares none.
  unsigned multiplierOf(const Op &op) const { return multipliers.lookup(&op); }

  /// The time that one cycle leaves for operations.
  unsigned budget() const { return available; }
  /// The clock period that operations which end at `time` need, on the part's speed grade.
  unsigned periodFor(unsigned time) const;
  /// The registers inside a multiplier, or between the address and the data of a load.
  unsigned latencyOf(const Op &op) const;
  /// Whether `op` is a product on a DSP block that leaves time to choose its operands.
  bool canShare(const Op &op) const;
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
  unsigned sharedProductDelay(unsigned products) const {
    return muxDelay(products) + technology.dspDelay;
  }
  unsigned addressDelay(const Op &access) const;
  /// One LUT is kept for the choice of a variable's initial value, or of a shared register's
  /// source.
  unsigned overhead() const { return technology.registerDelay + technology.lutDelay; }

  const Technology &technology;
  unsigned gradePercent = 100;
  unsigned available = 0;
  Multipliers multipliers;
  /// The choices that the multiplexers before shared multipliers are timed for.
  unsigned sharers = usualSharers;
};

/// The longest path from register to register in the scheduled kernel, in picoseconds.
unsigned longestPath(const Kernel &kernel, const Device &device);

} // namespace weir
