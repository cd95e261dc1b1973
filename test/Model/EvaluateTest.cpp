// QONNX's operators, which ONNX's own test data lacks, and exact arithmetic.
#include "weir/Model/Evaluate.h"

#include <gtest/gtest.h>

using namespace weir::model;

namespace {

using Numbers = std::vector<double>;
using Attributes = decltype(Node::attributes);

/// A chain of nodes that keep the shape of its input.
struct Chain {
  Graph graph;

  explicit Chain(Shape shape) { graph.values.push_back({{{}, std::move(shape)}}); }

  Chain &add(const char *op, const std::vector<Tensor> &constants, Attributes attributes = {}) {
    Node node{op, "", {graph.values.size() - 1}, {}, std::move(attributes)};
    for (const Tensor &constant : constants) {
      node.inputs.push_back(graph.values.size());
      graph.values.push_back({constant, "", true});
    }
    node.outputs = {graph.values.size()};
    graph.values.push_back(Value(graph.values.front()));
    graph.nodes.push_back(std::move(node));
    return *this;
  }

  Numbers run(Numbers input, Arithmetic arithmetic = Arithmetic::Float) const {
    const Tensor tensor{{}, graph.values.front().shape, std::move(input)};
    return Evaluator(graph, arithmetic).run({{0, tensor}}).at(graph.values.size() - 1).data;
  }
};

Tensor scalar(double value) { return {{}, {}, {value}}; }

Attributes mode(const char *rounding, double isSigned = 1, double isNarrow = 0) {
  return {{"rounding_mode", {{}, rounding}}, {"signed", {{isSigned}}}, {"narrow", {{isNarrow}}}};
}

Numbers quant(const Numbers &input, double scale, double zero, double bits, Attributes attributes) {
  return Chain({std::ssize(input)})
      .add("Quant", {scalar(scale), scalar(zero), scalar(bits)}, std::move(attributes))
      .run(input);
}

TEST(Evaluate, RoundsAsEachModeSays) {
  const std::map<std::string, Numbers> results = {
      {"ROUND", {4, 2, 1, 1, -1, -2, -2}},    {"CEIL", {4, 3, 2, 1, -1, -1, -2}},
      {"FLOOR", {3, 2, 1, 1, -2, -2, -3}},    {"UP", {4, 3, 2, 1, -2, -2, -3}},
      {"DOWN", {3, 2, 1, 1, -1, -1, -2}},     {"HALF_UP", {4, 3, 1, 1, -1, -2, -3}},
      {"HALF_DOWN", {3, 2, 1, 1, -1, -2, -2}}};
  for (const auto &[name, wanted] : results)
    EXPECT_EQ(quant({3.5, 2.5, 1.25, 1, -1.25, -1.75, -2.5}, 1, 0, 8, mode(name.c_str())), wanted)
        << name;
}

TEST(Evaluate, ClampsToTheRangeOfTheCodes) {
  const Numbers far = {-100, 100};
  EXPECT_EQ(quant(far, 0.5, 0, 3, mode("ROUND", 1, 0)), (Numbers{-2, 1.5}));
  EXPECT_EQ(quant(far, 0.5, 0, 3, mode("ROUND", 1, 1)), (Numbers{-1.5, 1.5}));
  EXPECT_EQ(quant(far, 0.5, 0, 3, mode("ROUND", 0, 0)), (Numbers{0, 3.5}));
  EXPECT_EQ(quant(far, 0.5, 2, 3, mode("ROUND", 0, 1)), (Numbers{-1, 2}));
}

TEST(Evaluate, TakesZeroAsPositiveInOneBit) {
  EXPECT_EQ(quant({-0.125, 0, 9}, 2, 0, 1, mode("ROUND")), (Numbers{-2, 2, 2}));
  EXPECT_EQ(quant({-9, 0.75, 9}, 1, 0, 1, mode("ROUND", 0)), (Numbers{0, 1, 1}));
  EXPECT_EQ(Chain({3}).add("BipolarQuant", {scalar(3)}).run({-0.125, 0, 9}), (Numbers{-3, 3, 3}));
}

TEST(Evaluate, TruncatesInBothVersions) {
  const Numbers input = {3.5, -2.5, 40};
  EXPECT_EQ(Chain({3})
                .add("Trunc", {scalar(0.5), scalar(0), scalar(6), scalar(4)}, mode("FLOOR"))
                .run(input),
            (Numbers{0.5, -1, 10}));
  EXPECT_EQ(
      Chain({3})
          .add("Trunc", {scalar(0.5), scalar(0), scalar(6), scalar(2), scalar(4)}, mode("FLOOR"))
          .run(input),
      (Numbers{2, -4, 14}));
}

TEST(Evaluate, CountsTheThresholdsOfEachChannel) {
  const auto along = [](double axis) {
    return Chain({1, 2, 2})
        .add("MultiThreshold", {{{}, {2, 2}, {0, 1, 2, 3}}},
             {{"axis", {{axis}}}, {"out_scale", {{2}}}, {"out_bias", {{-1}}}})
        .run({0, 1, 2, 5});
  };
  EXPECT_EQ(along(1), (Numbers{1, 3, 1, 3}));
  EXPECT_EQ(along(2), (Numbers{1, -1, 3, 3}));
}

TEST(Evaluate, KeepsWhatFloatRoundsAway) {
  Chain chain({1});
  chain.add("Add", {scalar(0x1p-30)})
      .add("Quant", {scalar(1), scalar(0), scalar(8)}, mode("ROUND"));
  EXPECT_EQ(chain.run({2.5}), Numbers{2});
  EXPECT_EQ(chain.run({2.5}, Arithmetic::Exact), Numbers{3});
}

TEST(Evaluate, SeesATieThroughTheErrorOfDoubles) {
  Chain chain({1});
  chain.add("Div", {scalar(49)}).add("Mul", {scalar(49)});
  ASSERT_LT(chain.run({1}, Arithmetic::Exact).front(), 1);
  chain.add("Quant", {scalar(1), scalar(0), scalar(8)}, mode("FLOOR"));
  EXPECT_EQ(chain.run({1}, Arithmetic::Exact), Numbers{1});
}

} // namespace
