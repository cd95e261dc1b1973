#pragma once

#include "weir/Hardware/Resources.h"

#include <llvm/ADT/DenseMap.h>

#include <tuple>

namespace weir::hardware {

/// One-bit logic as synthesis sees it, with constants folded and equal gates shared, to count the
/// LUTs and flip-flops that remain. Each node stands for `copies` of itself, so lanes cost nothing.
class Gates {
public:
  /// A node's number times two, plus one if it is inverted.
  using Bit = uint32_t;
  static constexpr Bit zero = 0;
  static constexpr Bit one = 1;
  static Bit invert(Bit bit) { return bit ^ 1; }
  static bool isConstant(Bit bit) { return bit <= one; }

  Gates(unsigned inputsOfLut, bool withShiftRegisters)
      : lutInputs(inputsOfLut), hasShiftRegisters(withShiftRegisters) {}

  bool isGate(Bit bit) const { return nodes[bit / 2].isGate(); }
  unsigned accountOf(Bit bit) const { return nodes[bit / 2].account; }
  double copiesOf(Bit bit) const { return nodes[bit / 2].copies; }

  /// For the nodes made from now on.
  double copies = 1;
  unsigned account = 0;

  Bit both(Bit a, Bit b);
  Bit either(Bit a, Bit b) { return invert(both(invert(a), invert(b))); }
  Bit differ(Bit a, Bit b);
  Bit select(Bit condition, Bit ifTrue, Bit ifFalse);
  Bit all(llvm::ArrayRef<Bit> bits);
  /// Some function of `inputs` that no other gate computes.
  Bit function(llvm::ArrayRef<Bit> inputs);

  /// The output of something other than a LUT, which needs `inputs`, and `luts` of its own.
  Bit cell(llvm::ArrayRef<Bit> inputs = {}, double luts = 0);
  void addInputs(Bit cell, llvm::ArrayRef<Bit> inputs, double luts = 0);
  /// A flip-flop whose input exists already; equal ones are shared.
  Bit delay(Bit next, Bit enable);
  /// Makes a cell a flip-flop. Its own pins take over multiplexers that clear or hold it.
  void makeFlipFlop(Bit cell, Bit next, Bit enable, Bit reset);

  /// Other copies of `bit` are `other` instead, which is therefore needed whenever it is.
  void standsFor(Bit bit, Bit other);

  /// Covers what `outputs` need with LUTs. Returns what each of the `accounts` takes.
  std::vector<Resources> count(llvm::ArrayRef<Bit> outputs, size_t accounts);
  /// After `count`.
  bool isNeeded(Bit bit) const { return nodes[bit / 2].uses != 0; }

private:
  enum class Kind : uint8_t { Cell, FlipFlop, And, Xor, Select };

  struct Node {
    Kind kind = Kind::Cell;
    /// A flip-flop with no reset: its inputs are its next value and its enable.
    bool isPlain = false;
    unsigned uses = 0;
    unsigned account = 0;
    float copies = 1;
    float luts = 0;
    llvm::SmallVector<Bit, 3> inputs;

    bool isGate() const { return kind >= Kind::And; }
  };
  using Cut = llvm::SmallVector<uint32_t, 6>;

  Bit add(Kind kind, llvm::ArrayRef<Bit> inputs);
  Bit share(Kind kind, Bit a, Bit b, Bit c = zero);
  std::pair<Bit, Bit> withoutHold(Bit cell, Bit next, unsigned depth = 0);
  void countUses(llvm::ArrayRef<Bit> outputs);
  std::vector<Cut> chooseCuts() const;
  const Node *shiftsFrom(const Node &flipFlop) const;
  void countFlipFlops(std::vector<double> &flipFlops, std::vector<double> &luts) const;

  unsigned lutInputs;
  bool hasShiftRegisters;
  std::vector<Node> nodes = {Node{}};
  llvm::DenseMap<std::tuple<unsigned, Bit, Bit, Bit>, Bit> shared;
  llvm::DenseMap<uint32_t, llvm::SmallVector<Bit, 1>> represented;
};

} // namespace weir::hardware
