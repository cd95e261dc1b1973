// Random graphs, with forms that C++ sources seldom lead to, run by the interpreter and as emitted
// C++. With HLS_INCLUDE set, they are built against those headers.

#include "weir/Emit/Hls.h"
#include "weir/Graph/Builder.h"
#include "weir/Graph/Interpreter.h"
#include "weir/Graph/Verifier.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Output.h"
#include "weir/Support/Process.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

namespace weir {
namespace {

constexpr unsigned results = 512;
constexpr unsigned calls = 24;
constexpr std::array inputWidths{8U, 16U, 32U, 32U, 64U, 64U};

class RandomGraph {
public:
  RandomGraph(Kernel &target, unsigned seed)
      : kernel(target), build(target, *target.body), random(seed) {
    for (const unsigned width : inputWidths) {
      const bool isSigned = kernel.ports.size() % 2 == 0;
      Port &port = addPort(fmt::format("in{}", kernel.ports.size()), width, isSigned, "$");
      values.push_back(build.input(port));
    }
    Port &port = addPort("out", 64, false, fmt::format("$[{}]", results));
    port.passing = Port::Passing::Array;
    port.protocol = Protocol::Memory;
    port.shape = {results};
    port.isWritten = true;
    out = port.memory = &kernel.memories.emplace_back(
        Memory{.name = "out", .element = {64}, .dimensions = {{results}}, .port = &port});
    registers = &kernel.memories.emplace_back(
        Memory{.name = "kept", .element = {12}, .dimensions = {{3, true}}, .isStatic = true});
    lanes = {kernel.laneOf(3), kernel.laneOf(8)};
    addSteps(160, 2);
  }

private:
  Port &addPort(std::string name, unsigned width, bool isSigned, std::string_view declarator) {
    const std::string type = fmt::format("{}int{}_t", isSigned ? "" : "u", width);
    return kernel.ports.emplace_back(
        Port{.name = name,
             .rtlName = name,
             .declaration = fmt::format("{} {}", type, declarator),
             .element = {.spelling = type, .bits = width, .bytes = width / 8, .isSigned = isSigned},
             .isRead = true});
  }

  unsigned below(size_t limit) { return static_cast<unsigned>(random() % limit); }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  unsigned anyWidth() {
    return oneOf({1U, 1U, 2U, 3U, 5U, 8U, 13U, 16U, 31U, 32U, 33U, 63U, 64U, 65U, 100U, 130U});
  }

  Op *anyValue() {
    const size_t recent = below(3) == 0 ? values.size() : std::min<size_t>(values.size(), 3);
    return below(8) == 0 ? values[below(inputWidths.size())]
                         : values[values.size() - 1 - below(recent)];
  }

  Op *valueOf(unsigned width) {
    if (below(6) == 0)
      return build.constant(
          width, oneOf<int64_t>({1, -1, 3, -7, 100, INT32_MIN, INT64_MIN, 0x123456789abcdef}));
    Op *value = anyValue();
    return build.resize(value, width, below(2) == 0);
  }

  /// Folds `value` along every lane that is not in `kept`.
  Op *confined(Op *value, const Lanes &kept = {}) {
    for (const Lane *lane : Lanes(value->lanes))
      if (!llvm::is_contained(kept, lane))
        value =
            build.reduce(Opcode::Add, lane,
                         build.bitXor(value, build.resize(build.laneIndex(lane), value->width())));
    return value;
  }

  Op *laneStep(Op *value) {
    const Lane *lane = lanes[below(lanes.size())];
    if (!value->variesAlong(lane) && below(4) == 0) {
      llvm::SmallVector<Op *> members;
      while (members.size() < lane->count)
        members.push_back(confined(valueOf(value->width()), value->lanes));
      return build.bundle(lane, members);
    }
    if (!value->variesAlong(lane))
      return build.extract(value,
                           build.withConstant(Opcode::Mul, build.laneIndex(lane), below(5) + 1),
                           std::min(value->width(), 9U));
    if (below(2) == 0) {
      Op *index =
          below(2) == 0 ? build.withConstant(Opcode::Add, build.laneIndex(lane, 4), 1) : valueOf(4);
      Op *isInside = build.compare(Opcode::ULt, index, build.constant(4, lane->count));
      return build.select(isInside, build.pick(lane, value, index), value);
    }
    if (value->width() <= 16 && below(3) == 0)
      return build.pack(lane, value);
    using enum Opcode;
    return build.reduce(oneOf({Add, Mul, And, Or, Xor, UMin, UMax, SMin, SMax}), lane, value);
  }

  Op *floatStep(Op *value) {
    using enum Opcode;
    const Type type{oneOf({32U, 64U}), true};
    Op *number = build.create(oneOf({SIntToFloat, UIntToFloat}), type, {value});
    if (value->width() > 16)
      return build.bitcast(number, false);
    Op *scaled =
        build.create(FMul, type, {number, build.create(FConvert, type, {tenth(96 - type.width)})});
    return build.create(FloatToSInt, {oneOf({20U, 32U, 64U})}, {scaled});
  }

  Op *tenth(unsigned width) {
    return build.constant(
        width == 32 ? llvm::APInt::floatToBits(-0.1F) : llvm::APInt::doubleToBits(0.1), true);
  }

  Op *pureStep() {
    using enum Opcode;
    Op *a = valueOf(below(2) == 0 ? anyValue()->width() : anyWidth());
    Op *b = valueOf(a->width());
    Op *amount = valueOf(oneOf({2U, 3U, 5U, 6U, 8U, 32U, 40U}));
    switch (below(14)) {
    case 0:
      return build.binary(oneOf({Shl, LShr, AShr}), a, amount);
    case 1: {
      Op *quotient = build.binary(oneOf({UDiv, SDiv, URem, SRem}), a, b);
      return build.select(build.equals(b, 0), a, quotient);
    }
    case 2:
      return build.compare(oneOf({Eq, ULt, SLt}), a, b);
    case 3:
      return build.select(valueOf(1), a, b);
    case 4:
      return build.extract(a, amount, below(a->width()) + 1);
    case 5:
      return build.insert(a, valueOf(below(a->width()) + 1), amount);
    case 6:
      return build.concat({amount, a});
    case 7:
      return below(2) == 0 ? build.bitNot(a) : floatStep(a);
    case 8:
    case 9:
      return laneStep(anyValue());
    default:
      return build.binary(oneOf({Add, Add, Sub, Sub, Mul, And, Or, Xor, UMin, UMax, SMin, SMax}), a,
                          b);
    }
  }

  void memoryStep() {
    const Lanes own{lanes[0]};
    Op *index = build.laneIndex(lanes[0], 2);
    Op *subscript = below(2) == 0 ? index : build.sub(build.constant(2, 2), index);
    Op *predicate = below(2) == 0 ? guard : confined(valueOf(1), own);
    Op *value = confined(valueOf(12), own);
    if (below(2) == 0)
      build.store(*registers, value, {subscript}, predicate);
    else
      values.push_back(
          build.select(predicate, build.load(*registers, {subscript}, predicate), value));
  }

  void observe(Op *value) {
    Op *word = build.bitXor(
        build.resize(value, 64),
        build.resize(build.withConstant(Opcode::LShr, build.resize(value, 200), 67), 64));
    build.store(*out, confined(word), {build.number(stored++ % results)},
                below(3) == 0 ? guard : build.boolean(true));
  }

  void loopStep(unsigned depth) {
    Op *count = confined(valueOf(2));
    std::vector<Op *> variables;
    while (variables.size() < 3)
      variables.push_back(valueOf(oneOf({8U, 8U, 8U, 33U})));
    const size_t outside = values.size();
    Op *outerGuard = guard;
    Loop &loop =
        build.beginLoop(kernel.loopInfos.emplace_back(LoopInfo{.name = "loop"}), guard, count);
    for (Op *&variable : variables)
      values.push_back(
          variable = build.addVariable(loop, variable, below(2) == 0 ? Lanes{lanes[0]} : Lanes{}));
    addSteps(below(10), depth - 1);
    for (Op *variable : variables)
      Builder::setNext(variable, confined(valueOf(variable->width()), variable->lanes));
    build.endLoop(below(2) == 0 ? confined(valueOf(1)) : nullptr);
    values.resize(outside);
    guard = outerGuard;
    for (const Op *variable : variables)
      observe(values.emplace_back(Builder::resultOf(variable)));
  }

  void addSteps(unsigned count, unsigned depth) {
    for (unsigned step = 0; step < count; ++step) {
      if (guard == nullptr || below(12) == 0)
        guard = confined(valueOf(1));
      if (below(10) == 0) {
        memoryStep();
      } else if (depth > 0 && below(30) == 0) {
        loopStep(depth);
      } else if (Op *value = pureStep(); !value->is(Opcode::Constant) && value->width() <= 200) {
        values.push_back(below(8) == 0 ? Builder::named(value, oneOf({"x", "in0", "int", "NAN"}))
                                       : value);
        if (below(3) == 0)
          observe(value);
      }
    }
  }

  Kernel &kernel;
  Builder build;
  std::mt19937 random;
  std::vector<Op *> values;
  Lanes lanes;
  Memory *out = nullptr;
  Memory *registers = nullptr;
  Op *guard = nullptr;
  unsigned stored = 0;
};

/// A `main` that prints each result in which the C++ differs from the interpreter.
std::string checkerFor(const Kernel &kernel, unsigned seed) {
  std::mt19937_64 random(seed);
  Interpreter interpreter(kernel);
  PortData data{{"out", std::vector(results, llvm::APInt(64, 0))}};
  std::string table;
  for (unsigned call = 0; call < calls; ++call) {
    std::vector<uint64_t> row;
    for (const unsigned width : inputWidths) {
      const std::array<uint64_t, 6> choices{0,        ~0ULL,   1ULL << (width - 1), random() % 40,
                                            random(), random()};
      const llvm::APInt word = llvm::APInt(64, choices.at(random() % choices.size())).trunc(width);
      data[fmt::format("in{}", row.size())] = {word};
      row.push_back(word.getZExtValue());
    }
    interpreter.call(data);
    for (const llvm::APInt &word : data["out"])
      row.push_back(word.getZExtValue());
    table += fmt::format("{{{:#x}}},\n", fmt::join(row, ", "));
  }
  return fmt::format(R"(#include "hls/top.cpp"
#include <stdio.h>
static const uint64_t rows[][6 + {0}] = {{{1}}};
int main() {{
  static uint64_t out[{0}];
  for (const uint64_t *row : rows) {{
    top(row[0], row[1], row[2], row[3], row[4], row[5], out);
    for (int at = 0; at < {0}; ++at)
      if (out[at] != row[6 + at])
        return printf("out[%d] is %lx, not %lx\n", at, out[at], row[6 + at]), 1;
  }}
}}
)",
                     results, table);
}

void checkRandomGraph(unsigned seed) {
  Kernel kernel{.name = "top"};
  const RandomGraph graph(kernel, seed);
  verifyKernel(kernel);
  Files files = emitHls(kernel, {});
  files["main.cpp"] = checkerFor(kernel, seed);
  const ScratchFolder scratch;
  const std::filesystem::path &folder = scratch.path();
  for (const auto &[path, contents] : files)
    writeFile(folder / path, contents);
  const char *headers = std::getenv("HLS_INCLUDE");
  // AMD's headers shift negative numbers, so only weir's can go under the sanitizer.
  const ProcessResult built = runProgram(
      {.words = {"g++", "-std=c++14", "-pedantic-errors",
                 headers != nullptr ? "-O0" : "-fsanitize=undefined", "-fno-sanitize-recover=all",
                 "-isystem", headers != nullptr ? headers : libraryFolder().string(), "main.cpp"},
       .folder = folder});
  ASSERT_TRUE(built.succeeded()) << built.errors.substr(0, 2000);
  const ProcessResult ran = runProgram({.words = {folder / "a.out"}, .mergeErrors = true});
  EXPECT_TRUE(ran.succeeded()) << ran.describe() << '\n' << ran.output << files["hls/top.cpp"];
}

TEST(EmittedCpp, AgreesWithTheInterpreterOnRandomGraphs) {
  // Under --gtest_shuffle, --gtest_random_seed chooses other graphs.
  const unsigned first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  for (const unsigned seed : {2 * first, 2 * first + 1}) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    checkRandomGraph(seed);
    if (HasFailure())
      return;
  }
}

} // namespace
} // namespace weir
