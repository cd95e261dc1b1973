// A libFuzzer target for the parsers that weir has of its own. WEIR_PARSER chooses one.
#include "Flow/Verify/DataFile.h"
#include "Frontend/Clang/TableScanner.h"
#include "Frontend/Pragmas/Directives.h"
#include "weir/Frontend/Frontend.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Parser.h"
#include "weir/Graph/Printer.h"
#include "weir/Model/Evaluate.h"
#include "weir/Model/Import.h"
#include "weir/Support/Output.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

using namespace weir;
using llvm::StringRef;

namespace {

/// Each line becomes a pragma, the first in the function and the others in its loop.
void readPragmas(StringRef input) {
  const auto [outside, inside] = input.split('\n');
  std::string text = "struct S { int x, y[2]; };\nvoid f(int a[8], S &s, int *p, int n) {\n"
                     "const int N = 2;\nint b[4][6] = {};\n#pragma ";
  text += outside.str() + "\nfor (int i = 0; i < 8; ++i) {\n#pragma ";
  text += llvm::join(llvm::split(inside, '\n'), "\n#pragma ");
  text += "\n*p += a[i] + b[i & 3][n]++ + s.y[N & i];\n}\n}\n";
  Diagnostics diagnostics;
  diagnostics.quiet = true;
  // Clang's own pragmas are not ours to test, and some of them crash on purpose or open files.
  if (llvm::all_of(
          llvm::split(input, '\n'),
          [](StringRef line) { return line.starts_with("HLS ") || line.starts_with("weir "); }) &&
      input.find_first_of("#\r") == StringRef::npos && !input.contains("%:"))
    readKernel({.text = text, .top = "f"}, Budget{}, diagnostics);
}

/// The scanner takes only long lists, so `@` stands for a thousand elements.
void readTable(StringRef input) {
  const std::string run = llvm::join(std::vector<StringRef>(1024, "1"), ",");
  frontend::TableScanner scanner;
  scanner.scan(llvm::join(llvm::split(input, '@'), run));
  frontend::ShapeTable shapes;
  const frontend::Shape *flat = shapes.array(shapes.integer(7, 1), 1100);
  for (const frontend::ScannedTable &table : scanner.tables)
    for (const frontend::Shape *shape :
         {flat, shapes.array(flat, 3), shapes.array(shapes.array(shapes.integer(100, 16), 2), 600)})
      table.layOut(*shape);
}

void readDirectives(StringRef input) {
  static const ScratchFolder scratch;
  const std::string file = scratch.path() / "directives.tcl";
  // A `source` command must not leave the scratch folder.
  if (input.contains('/') && input.contains("ource"))
    return;
  writeFile(file, input);
  frontend::Program program;
  Diagnostics diagnostics;
  diagnostics.quiet = true;
  frontend::readDirectives(file, program, diagnostics);
}

void readData(StringRef input) { verify::parseDataFile("data", input); }

/// Whatever is read must evaluate, and then import or be refused.
void readOnnx(StringRef input) {
  static const ScratchFolder scratch;
  writeFile(scratch.path() / "model.onnx", input);
  const model::Graph graph = model::readModel(scratch.path() / "model.onnx");
  constexpr int64_t quick = 1 << 18;
  if (graph.operations > quick)
    return;
  model::Tensors inputs;
  for (const model::ValueId id : graph.inputs)
    (inputs[id] = graph.values[id]).data.resize(model::elementsOf(graph.values[id].shape), 1);
  for (const auto arithmetic : {model::Arithmetic::Float, model::Arithmetic::Exact})
    model::Evaluator(graph, arithmetic).run(inputs);
  Diagnostics diagnostics;
  diagnostics.quiet = true;
  model::importModel(graph, {}, diagnostics);
}

/// Whatever parses must print as text that reads back unchanged.
void readGraph(StringRef input) {
  const std::string printed = printKernel(*clone(*parseKernel(input, "graph")), Detail::Whole);
  try {
    if (printKernel(*parseKernel(printed, "printed"), Detail::Whole) == printed)
      return;
  } catch (const Failure &failure) {
    bug(failure.diagnostic.location, failure.diagnostic.message);
  }
  bug({}, "the graph changed on its way through text");
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const name = std::getenv("WEIR_PARSER");
  static const auto read = llvm::StringSwitch<void (*)(StringRef)>(name)
                               .Case("tables", readTable)
                               .Case("directives", readDirectives)
                               .Case("data", readData)
                               .Case("graphs", readGraph)
                               .Case("models", readOnnx)
                               .Default(readPragmas);
  try {
    read(llvm::toStringRef(llvm::ArrayRef(data, size)));
  } catch (const Failure &failure) {
    if (failure.code == ExitCode::Bug)
      throw;
  }
  return 0;
}
