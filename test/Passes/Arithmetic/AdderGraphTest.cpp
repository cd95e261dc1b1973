#include "../../../lib/Passes/Arithmetic/AdderGraph.h"

#include <gtest/gtest.h>

#include <random>

namespace weir::arithmetic {
namespace {

Matrix randomMatrix(std::mt19937 &random, size_t rows, size_t columns, int64_t low, int64_t high) {
  Matrix matrix(rows, std::vector<int64_t>(columns));
  for (std::vector<int64_t> &row : matrix)
    for (int64_t &entry : row)
      entry = low + static_cast<int64_t>(random() % (high - low + 1));
  return matrix;
}

/// The matrix that a graph multiplies by.
Matrix matrixOf(const AdderGraph &graph) {
  Matrix nodes(graph.inputs, std::vector<int64_t>(graph.inputs));
  for (unsigned input = 0; input < graph.inputs; ++input)
    nodes[input][input] = 1;
  const auto sum = [&](std::initializer_list<AdderGraph::Multiple> terms) {
    std::vector<int64_t> row(graph.inputs);
    for (const auto &[node, shift, isNegative] : terms)
      for (unsigned input = 0; input < graph.inputs; ++input)
        row[input] += (nodes.at(node)[input] << shift) * (isNegative ? -1 : 1);
    return row;
  };
  for (const auto &[a, b] : graph.adders)
    nodes.push_back(sum({a, b}));
  Matrix rows;
  for (const auto &output : graph.outputs)
    rows.push_back(output ? sum({*output}) : sum({}));
  return rows;
}

TEST(AdderGraph, MultipliesByTheMatrix) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const int64_t most = int64_t{1} << (random() % 12);
    const size_t rows = 1 + (random() % 6);
    const Matrix matrix =
        randomMatrix(random, rows, 1 + (random() % 6), round % 3 == 0 ? most / 2 : -most, most);
    ASSERT_EQ(matrixOf(findAdderGraph(matrix, round % 2 == 0)), matrix);
  }
}

/// da4ml takes 343 on average, for entries whose top bit is set.
TEST(AdderGraph, TakesFewAddersForRandomBytes) {
  constexpr size_t count = 4;
  std::mt19937 random(2);
  for (const auto &[low, high] : {std::pair(129, 255), std::pair(-128, 127)}) {
    size_t adders = 0;
    for (size_t round = 0; round < count; ++round) {
      const Matrix matrix = randomMatrix(random, 16, 16, low, high);
      const AdderGraph graph = findAdderGraph(matrix, true);
      EXPECT_EQ(matrixOf(graph), matrix);
      adders += graph.adders.size();
    }
    EXPECT_LE(adders, 343 * count);
  }
}

} // namespace
} // namespace weir::arithmetic
