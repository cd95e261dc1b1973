// Runs the reader and the evaluator on the test data that comes with the ONNX standard.
#include "../../lib/Model/Read/Protobuf.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <protozero/pbf_writer.hpp>

#include <cmath>

using namespace weir;
using namespace weir::model;
namespace fs = std::filesystem;

namespace {

/// Messages merge when they are joined, so this gives each input an initializer.
std::string withInputs(const fs::path &folder) {
  constexpr unsigned graphField = 7, initializerField = 5, nameField = 8;
  const std::string original = readFile(folder / "model.onnx");
  const ModelProto proto = decodeModel(original, folder);
  std::string model = original;
  int number = 0;
  for (const ValueInfoProto &input : proto.inputs) {
    if (proto.initializers.contains(input.name))
      continue;
    std::string tensor = readFile(folder / fmt::format("test_data_set_0/input_{}.pb", number++));
    protozero::pbf_writer(tensor).add_string(nameField, std::string(input.name));
    std::string graph;
    protozero::pbf_writer(graph).add_message(initializerField, tensor);
    protozero::pbf_writer(model).add_message(graphField, graph);
  }
  return model;
}

void check(Graph graph, const fs::path &folder) {
  for (const Node &node : graph.nodes) {
    std::vector<const Tensor *> inputs;
    for (const ValueId input : node.inputs)
      inputs.push_back(&graph.values[input]);
    for (const auto [output, result] : llvm::zip(node.outputs, evaluate(graph, node, inputs)))
      graph.values[output].data = result.data;
  }
  for (const auto [number, output] : llvm::enumerate(graph.outputs)) {
    const Tensor expected = decodeTensor(
        readFile(folder / fmt::format("test_data_set_0/output_{}.pb", number)), graph, "");
    const Tensor &got = graph.values[output];
    ASSERT_EQ(got.shape, expected.shape);
    ASSERT_EQ(got.type.isFloat, expected.type.isFloat);
    for (const auto [left, right] : llvm::zip(got.data, expected.data))
      if (left != right && !(std::isnan(left) && std::isnan(right)))
        ASSERT_NEAR(left, right, got.type.isFloat ? 1e-6 + 1e-4 * std::abs(right) : 0);
  }
}

TEST(Conformance, MatchesTheStandardsTestData) {
  const fs::path data = "/usr/share/libonnx-testdata/data/node";
  if (!fs::exists(data))
    GTEST_SKIP() << "libonnx-testdata is not installed";
  const ScratchFolder scratch;
  int compared = 0;
  for (const fs::directory_entry &entry : fs::directory_iterator(data)) {
    const fs::path &folder = entry.path();
    // The first store bfloat16 as integers; the last takes a size of 2.4, as no runtime does.
    const std::string name = folder.filename();
    if (name.find("BFLOAT16") != std::string::npos ||
        name == "test_resize_downsample_scales_linear_align_corners")
      continue;
    SCOPED_TRACE(folder);
    try {
      writeFile(scratch.path() / "model.onnx", withInputs(folder));
      check(readModel(scratch.path() / "model.onnx"), folder);
      ++compared;
    } catch (const Failure &failure) {
      EXPECT_NE(failure.code, ExitCode::Bug) << failure.what();
    }
  }
  EXPECT_GE(compared, 440);
}

} // namespace
