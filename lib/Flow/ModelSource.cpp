#include "ModelSource.h"

#include "weir/Support/Output.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <bit>

namespace weir {
namespace {

[[noreturn]] void refuse(const std::string &message, const std::string &remedy) {
  fail(error("usage", {}, message).help(remedy), ExitCode::Usage);
}

/// The port, which may be empty, and the type as QONNX spells it.
std::pair<std::string, std::string> splitInputType(const std::string &word) {
  const size_t start = word.rfind('=') + 1;
  std::string type = llvm::StringRef(word).substr(start).upper();
  std::erase(type, ' ');
  static const llvm::Regex known(
      "^(BIPOLAR|BINARY|TERNARY|(U?INT|FIXED<)([1-9]|[12][0-9]|3[0-2])(,-?[0-9]{1,2}>)?)$");
  if (!known.match(type) || type.starts_with("FIXED") != type.ends_with('>'))
    refuse(fmt::format("'{}' is not a value for --input-type", word),
           "write it like UINT8, INT4, BIPOLAR or 'FIXED<16,6>', with up to 32 bits");
  return {word.substr(0, std::max<size_t>(start, 1) - 1), type};
}

void setInputTypes(model::Graph &graph, const std::vector<std::string> &words) {
  for (const std::string &word : words) {
    const auto [port, type] = splitInputType(word);
    std::vector<std::string> others;
    for (const model::ValueId input : graph.inputs) {
      model::Value &value = graph.values[input];
      if (port.empty() || port == value.name)
        value.dataType = type;
      else
        others.push_back(model::quoted(value.name));
    }
    if (others.size() == graph.inputs.size())
      refuse(fmt::format("the model has no input '{}' for --input-type", port),
             fmt::format("its inputs are: {}", fmt::join(others, ", ")));
  }
}

} // namespace

bool isModelFile(const std::string &file) {
  return llvm::StringRef(file).ends_with_insensitive(".onnx");
}

std::optional<ModelOptions> modelOptionsFrom(const SourceArguments &arguments) {
  if (llvm::none_of(arguments.files, isModelFile)) {
    if (!arguments.inputTypes.empty() || !arguments.streamWidth.empty())
      refuse("--input-type and --stream-width are for a model", "give a .onnx file as the source");
    return std::nullopt;
  }
  if (arguments.files.size() > 1)
    refuse("a model must be the only source",
           "to join its kernel with others, compile source/ of the output folder with them");
  if (!arguments.top.empty() && !llvm::Regex("^[A-Za-z][A-Za-z0-9_]*$").match(arguments.top))
    refuse(fmt::format("'{}' cannot be the name of a model's kernel", arguments.top),
           "give --top a C identifier, or leave it out");
  llvm::for_each(arguments.inputTypes, splitInputType);
  ModelOptions options{arguments.files.front(), arguments.inputTypes};
  if (arguments.streamWidth.empty())
    return options;
  unsigned &bits = options.streamBits.emplace();
  if (!llvm::to_integer(arguments.streamWidth, bits, 10) || !std::has_single_bit(bits) ||
      bits < 8 || bits > 4096)
    refuse(fmt::format("'{}' is not a value for --stream-width", arguments.streamWidth),
           "give a power of two from 8 to 4096");
  return options;
}

std::shared_ptr<const ImportedModel> importToFolder(CompileOptions &options,
                                                    Diagnostics &diagnostics) {
  progress = {"read-model"};
  auto imported = std::make_shared<ImportedModel>();
  imported->graph = model::readModel(options.model->file);
  setInputTypes(imported->graph, options.model->inputTypes);

  progress = {"import-model"};
  model::ImportOptions choices;
  choices.top = options.source.top;
  choices.streamBits = options.model->streamBits;
  if (options.fit)
    choices.interval = (*options.fit)[FitTarget::Cycles];
  imported->kernel = model::importModel(imported->graph, choices, diagnostics);

  Files files;
  for (auto &[name, contents] : std::exchange(imported->kernel.files, {}))
    files["source/" + name] = std::move(contents);
  writeOutput(options.outputFolder, "import", files);
  SourceOptions &source = options.source;
  source.top = imported->kernel.top;
  source.files = {std::filesystem::path(options.outputFolder) / "source" / (source.top + ".cpp")};
  source.fileFlags[source.files.front()] = source.fileFlags[options.model->file];
  return imported;
}

} // namespace weir
