// Each lowering of arithmetic is interpreted against the graph that it came from.

#include "weir/Passes/Arithmetic.h"
#include "weir/Graph/Builder.h"
#include "weir/Graph/Interpreter.h"
#include "weir/Graph/Verifier.h"
#include "weir/Target/Timing.h"

#include <gtest/gtest.h>

#include <random>

namespace weir {
namespace {

using llvm::APInt;
using Pass = void (*)(Kernel &, PassContext &);

struct Operand {
  unsigned bits = 0;
  bool isSigned = false;
};

/// A kernel that is one expression of its arguments.
class Expression {
public:
  Kernel kernel;
  Builder build{kernel, *kernel.body};

  /// One field of a new argument for each instance of `lanes`, extended to `width`.
  Op *argument(Operand operand, unsigned width, const Lanes &lanes = {}) {
    Port &port = kernel.ports.emplace_back();
    port.name = "p" + std::to_string(fieldBits.size());
    port.element.bits = operand.bits * instances(lanes);
    fieldBits.push_back(operand.bits);
    Op *index = build.constant(32, 0);
    for (const Lane *lane : lanes)
      index = build.add(build.withConstant(Opcode::Mul, index, lane->count), build.laneIndex(lane));
    Op *offset = build.withConstant(Opcode::Mul, index, operand.bits);
    return build.resize(build.extract(build.input(port), offset, operand.bits), width,
                        operand.isSigned);
  }

  void check(Op *result, Pass pass, Device device = {}) {
    while (!result->lanes.empty())
      result = build.pack(result->lanes.front(), result);
    kernel.body->returned = result;
    kernel.ports.push_back({.name = "return", .passing = Port::Passing::Return});
    kernel.ports.back().element.bits = result->width();
    const std::vector<APInt> expected = run();
    Diagnostics diagnostics;
    PassContext context{diagnostics, device};
    pass(kernel, context);
    verifyKernel(kernel);
    EXPECT_TRUE(run() == expected);
  }

  uint64_t count(llvm::function_ref<unsigned(const Op &)> weigh) const {
    uint64_t total = 0;
    walk(kernel.body->top, [&](const Op &op) { total += weigh(op) * instances(op.lanes); });
    return total;
  }
  uint64_t count(Opcode opcode) const {
    return count([&](const Op &op) { return op.is(opcode) ? 1U : 0U; });
  }
  uint64_t blocks() const {
    return count([](const Op &op) {
      const bool multiplies = op.is(Opcode::Mul) || op.is(Opcode::DotProduct);
      return multiplies ? dspBlocksOf(op, technologyOf(Family::UltraScalePlus)) : 0;
    });
  }

private:
  /// First every pair of extremes in all fields at once, then extremes and random bits mixed.
  std::vector<APInt> run() const {
    std::mt19937_64 random(1);
    Interpreter interpreter(kernel);
    std::vector<APInt> results;
    for (unsigned round = 0; round < 32; ++round) {
      PortData data;
      for (size_t i = 0; i < fieldBits.size(); ++i) {
        const unsigned bits = fieldBits[i];
        APInt word(kernel.ports[i].element.bits, 0);
        for (unsigned offset = 0; offset < word.getBitWidth(); offset += bits) {
          const std::array choices{
              APInt::getSignedMinValue(bits), APInt::getSignedMaxValue(bits),
              APInt::getAllOnes(bits), APInt::getZero(bits),
              APInt(256, {random(), random(), random(), random()}).zextOrTrunc(bits)};
          const size_t mixed = std::min<size_t>(random() % (round < 24 ? 4 : 12), 4);
          word.insertBits(choices[round < 16 ? (round >> (2 * i)) % 4 : mixed], offset);
        }
        data[kernel.ports[i].name] = {word};
      }
      interpreter.call(data);
      results.push_back(data["return"].front());
    }
    return results;
  }

  std::vector<unsigned> fieldBits;
};

Operand randomOperand(std::mt19937 &random, unsigned mostBits) {
  return {1 + static_cast<unsigned>(random() % mostBits), random() % 2 == 0};
}

/// The DSP blocks of a matrix-vector product.
uint64_t checkMatrix(Operand weight, Operand input, unsigned rows, unsigned columns, unsigned width,
                     Family family = Family::UltraScalePlus, Pass pass = packProducts) {
  Expression e;
  const Lane *row = e.kernel.laneOf(rows);
  const Lane *column = e.kernel.laneOf(columns, {row});
  Op *weights = e.argument(weight, width, {row, column});
  Op *products = e.build.mul(weights, e.argument(input, width, {column}));
  e.check(e.build.reduce(Opcode::Add, column, products), pass, {family});
  return e.blocks();
}

TEST(PackProducts, SharesBlocks) {
  EXPECT_EQ(checkMatrix({4, true}, {4, false}, 16, 16, 16), 64U);
  EXPECT_EQ(checkMatrix({8, true}, {8, true}, 8, 8, 24), 32U);
  EXPECT_EQ(checkMatrix({16, true}, {16, true}, 3, 5, 40), 15U);
  EXPECT_EQ(checkMatrix({4, true}, {4, false}, 16, 16, 16, Family::UltraScalePlus,
                        packProductsAsArithmetic),
            64U);
}

TEST(PackProducts, IsExactForAllShapes) {
  std::mt19937 random(2);
  for (unsigned round = 0; round < 300; ++round) {
    SCOPED_TRACE(round);
    const Operand weight = randomOperand(random, round % 8 == 0 ? 28 : 9);
    const Operand input = randomOperand(random, round % 8 == 1 ? 20 : 9);
    const unsigned rows = 1 + (random() % 9);
    const unsigned columns = 1 + (random() % 10);
    checkMatrix(weight, input, rows, columns, 6 + (random() % 40),
                round % 3 == 0 ? Family::Series7 : Family::UltraScalePlus,
                round % 5 == 0 ? packProductsAsArithmetic : packProducts);
  }
}

TEST(LowerMultipliers, LeavesOneBlockAtMost) {
  std::mt19937 random(3);
  for (unsigned round = 0; round < 400; ++round) {
    SCOPED_TRACE(round);
    Expression e;
    const unsigned most = round % 2 == 0 ? 70 : 12;
    const unsigned width = 2 + (random() % (2 * most));
    Op *a = e.argument(randomOperand(random, most), width);
    Op *b = e.argument(randomOperand(random, most), width);
    const Family family = round % 3 == 0 ? Family::Ice40 : Family::UltraScalePlus;
    e.check(e.build.mul(a, b), lowerMultipliers, {family});
    EXPECT_LE(e.blocks(), family == Family::Ice40 ? 0 : e.count(Opcode::Mul));
  }
}

TEST(LowerMultipliers, IsExactForConstants) {
  std::mt19937 random(4);
  for (unsigned round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    Expression e;
    const unsigned width = 4 + (random() % 44);
    Op *x = e.argument(randomOperand(random, 20), width);
    llvm::SmallVector<Op *> products;
    for (unsigned i = 0; i < 8; ++i) {
      const auto bits = static_cast<int32_t>(random());
      products.push_back(e.build.withConstant(Opcode::Mul, x, bits >> (round % 2 == 0 ? 24 : i)));
    }
    e.check(e.build.concat(products), lowerMultipliers,
            {round % 3 == 0 ? Family::Ice40 : Family::UltraScalePlus});
  }
}

TEST(LowerMultipliers, SharesSumsAmongConstants) {
  Expression e;
  Op *x = e.argument({12, true}, 24);
  llvm::SmallVector<Op *> products;
  for (const int factor : {3, 12, 23, 46, 89})
    products.push_back(e.build.withConstant(Opcode::Mul, x, factor));
  e.check(e.build.concat(products), lowerMultipliers);
  EXPECT_EQ(e.count(Opcode::Mul), 0U);
  EXPECT_EQ(e.count(Opcode::Add) + e.count(Opcode::Sub), 3U);
}

TEST(LowerMultipliers, SelectsForTernaryWeights) {
  for (const bool isSigned : {false, true}) {
    Expression e;
    const Lane *lane = e.kernel.laneOf(9);
    Op *weight =
        e.build.binary(Opcode::SMax, e.argument({2, true}, 12, {lane}), e.build.constant(12, -1));
    e.check(e.build.mul(weight, e.argument({8, isSigned}, 12)), lowerMultipliers);
    // One negation serves all lanes.
    EXPECT_EQ(e.count(Opcode::Mul) + e.count(Opcode::Add) + e.count(Opcode::Sub), 1U);
  }
}

TEST(MergeAdders, LeavesOneUnlessASumIsUsedAgain) {
  for (const unsigned variant : {0, 1, 2}) {
    Expression e;
    Op *a = e.argument({12}, 12);
    Op *b = e.argument({9, true}, 12);
    Op *sum = e.build.add(b, a);
    Op *difference = e.build.sub(a, b);
    Op *choice = e.build.select(e.argument({1}, 1), variant == 0 ? sum : difference,
                                variant == 0 ? difference : sum);
    e.check(variant == 2 ? e.build.concat({choice, sum}) : choice, mergeAdders);
    EXPECT_EQ(e.count(Opcode::Add) + e.count(Opcode::Sub), variant == 2 ? 2U : 1U);
  }
}

TEST(CompressCounts, LeavesOneAdder) {
  for (unsigned count = 6; count < 300; count += 1 + (count / 8)) {
    SCOPED_TRACE(count);
    Expression e;
    const Lane *lane = e.kernel.laneOf(count);
    Op *bit = e.argument({1}, 1, {lane});
    if (count % 2 == 0)
      bit = e.build.bitXor(bit, e.argument({1}, 1, {lane}));
    e.check(e.build.reduce(Opcode::Add, lane, e.build.resize(bit, 5 + (count % 7), count % 5 == 0)),
            compressCounts, {count % 3 == 0 ? Family::Ice40 : Family::UltraScalePlus});
    EXPECT_EQ(e.count(Opcode::Reduce), 0U);
    EXPECT_LE(e.count(Opcode::Add), 1U);
  }
}

TEST(SplitSlowOperations, LeavesNothingOverTheClock) {
  const Device device{.family = Family::Ice40, .clockPicoseconds = 8000};
  const DelayModel delays(device);
  for (const Opcode opcode : {Opcode::Add, Opcode::Sub, Opcode::Eq, Opcode::ULt, Opcode::SLt,
                              Opcode::Shl, Opcode::LShr, Opcode::AShr})
    for (const unsigned width : {33, 64, 201}) {
      SCOPED_TRACE(std::string(nameOf(opcode)) + std::to_string(width));
      Expression e;
      const bool shifts = opcode >= Opcode::Shl && opcode <= Opcode::AShr;
      Op *a = e.argument({width}, width);
      Op *b = e.argument({shifts ? 8 : width}, shifts ? 8 : width);
      e.check(e.build.create(opcode, {opcode >= Opcode::Eq ? 1 : width}, {a, b}),
              splitSlowOperations, device);
      walk(e.kernel.body->top, [&](const Op &op) {
        llvm::SmallVector<Arrival> operands;
        for (const Op *operand : op.operands)
          operands.push_back(Arrival::registered(*operand));
        EXPECT_LE(delays.arrivalOf(op, operands).time, delays.budget()) << nameOf(op.opcode);
      });
    }
}

} // namespace
} // namespace weir
