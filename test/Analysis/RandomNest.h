#pragma once

#include "weir/Graph/Builder.h"
#include "weir/Graph/Evaluate.h"

#include <map>
#include <random>

namespace weir {

/// A seeded nest of small loops, with rectangular, triangular and run-time bounds, around a store
/// and a load of one array. Their subscripts and predicates are quasi-affine.
class RandomNest {
public:
  static constexpr int64_t largestArgument = 4;

  Kernel kernel;
  llvm::SmallVector<Loop *, 4> loops;
  Op *store = nullptr;
  Op *load = nullptr;

  explicit RandomNest(unsigned seed) : random(seed) {
    Port &port = kernel.ports.emplace_back(Port{.name = "n", .element = {.bits = 32}});
    argument = build.input(port, Interval{0, largestArgument});
    Memory &array = kernel.memories.emplace_back(Memory{.name = "a", .element = {32}});
    array.dimensions.resize(1 + pick(2), {1 << 12});
    for (int64_t depth = 1 + pick(3); depth > 0; --depth) {
      Op *count = number(2 + pick(4));
      if (const int64_t style = pick(4); style == 0)
        count = argument;
      else if (style == 1 && !loops.empty())
        count = build.add(loops.back()->index, number(1));
      loops.push_back(
          &build.beginLoop(kernel.loopInfos.emplace_back(), build.boolean(true), count));
    }
    llvm::SmallVector<Op *> written;
    llvm::SmallVector<Op *> read;
    for (size_t dimension = 0; dimension < array.dimensions.size(); ++dimension) {
      written.push_back(anySubscript());
      read.push_back(pick(2) == 0
                         ? anySubscript()
                         : build.add(written.back(), pick(2) ? number(pick(3)) : argument));
    }
    load = build.load(array, read, anyPredicate());
    store = build.store(array, number(1), written, anyPredicate());
    for (size_t level = 0; level < loops.size(); ++level)
      build.endLoop();
  }

  /// Runs the loops, and gives `visit` the number of each iteration of the flattened nest.
  void forEachIteration(int64_t n, llvm::function_ref<void(uint64_t)> visit) {
    leaves[argument] = n;
    uint64_t flat = 0;
    run(0, flat, visit);
  }

  /// In the present iteration.
  int64_t valueOf(const Op *op) const { return bitsOf(op).getZExtValue(); }

  std::vector<int64_t> addressOf(const Op &access) const {
    std::vector<int64_t> address;
    for (const Op *subscript : access.subscripts())
      address.push_back(valueOf(subscript));
    return address;
  }

private:
  int64_t pick(int64_t choices) { return static_cast<int64_t>(random() % choices); }
  Op *number(int64_t value) { return build.constant(32, value); }
  Op *anyIndex() { return loops[pick(std::ssize(loops))]->index; }

  Op *anySubscript() {
    Op *sum = number(64 + pick(3));
    for (const Loop *loop : loops)
      sum = build.add(sum, build.withConstant(Opcode::Mul, loop->index, pick(5) - 1));
    switch (pick(6)) {
    case 0:
      return build.add(sum, argument);
    case 1:
      return build.withConstant(Opcode::UDiv, sum, 2 + pick(2));
    case 2:
      return build.withConstant(Opcode::URem, sum, 3 + pick(6));
    default:
      return sum;
    }
  }

  Op *anyPredicate() {
    switch (pick(5)) {
    case 0:
      return build.equals(build.withConstant(Opcode::And, anyIndex(), 1), pick(2));
    case 1:
      return build.compare(Opcode::ULt, anyIndex(), argument);
    default:
      return build.boolean(true);
    }
  }

  llvm::APInt bitsOf(const Op *op) const {
    if (op->isLeaf())
      return op->is(Opcode::Constant) ? op->value : llvm::APInt(op->width(), leaves.at(op));
    llvm::SmallVector<llvm::APInt> operands;
    for (const Op *operand : op->operands)
      operands.push_back(bitsOf(operand));
    return evaluate(op->opcode, op->type, operands);
  }

  void run(size_t level, uint64_t &flat, llvm::function_ref<void(uint64_t)> visit) {
    if (level == loops.size())
      return visit(flat++);
    const int64_t trips = valueOf(loops[level]->count());
    // Flattening spends one iteration on a run that is skipped.
    flat += trips == 0 ? 1 : 0;
    for (int64_t index = 0; index < trips; ++index) {
      leaves[loops[level]->index] = index;
      run(level + 1, flat, visit);
    }
  }

  std::mt19937 random;
  Builder build{kernel, *kernel.body};
  Op *argument = nullptr;
  std::map<const Op *, uint64_t> leaves;
};

} // namespace weir
