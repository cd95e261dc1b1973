#include "Journal.h"

#include "weir/Support/Json.h"
#include "weir/Support/Output.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::project {
namespace {

namespace json = llvm::json;

const char *fileOf(Level level) {
  return level == Level::Project ? "weir-project.json" : "weir-solution.json";
}

std::vector<Call> readCalls(const fs::path &path) {
  struct Saved {
    Words words;
    std::string folder;
    std::string file;
    uint64_t line = 0;
  };
  const auto refuseFile = [&] {
    fail(error("script-error", Location::at(path.string(), 1, 1), "these settings are damaged")
             .help("open the project with -reset"));
  };
  const json::Object object = readJsonObject(path);
  if (object.getArray("commands") == nullptr)
    refuseFile();
  std::vector<Call> calls;
  for (const json::Value &entry : *object.getArray("commands")) {
    Saved saved;
    json::Path::Root root;
    json::ObjectMapper fields(entry, root);
    if (!fields || !fields.map("words", saved.words) || !fields.map("folder", saved.folder) ||
        !fields.map("file", saved.file) || !fields.map("line", saved.line) || saved.words.empty() ||
        !levelOf(saved.words.front()))
      refuseFile();
    calls.push_back({saved.words, Location::at(saved.file, saved.line, 1), saved.folder});
  }
  return calls;
}

} // namespace

bool Journal::isIn(const fs::path &folder, Level level) {
  std::error_code absent;
  return fs::exists(folder / fileOf(level), absent);
}

Journal::Journal(fs::path place, Level kind) : folder(std::move(place)), level(kind) {
  if (isIn(folder, level))
    earlier = readCalls(folder / fileOf(level));
}

void Journal::add(Call call) {
  if (call.name() == "set_part" ||
      (call.name() == "add_files" && !llvm::is_contained(call.words, "-tb")))
    earlier.clear();
  llvm::erase_if(earlier, [&](const Call &old) { return old.words == call.words; });
  given.push_back(std::move(call));
}

std::vector<Call> Journal::calls() const {
  std::vector<Call> all = earlier;
  llvm::append_range(all, given);
  return all;
}

void Journal::save() const {
  json::Array commands;
  for (const Call &call : calls())
    commands.push_back(json::Object{{"words", json::Array(llvm::map_range(call.words, jsonText))},
                                    {"folder", jsonText(call.folder.string())},
                                    {"file", jsonText(call.location.file)},
                                    {"line", call.location.line}});
  writeOutput(folder, "settings",
              {{fileOf(level), printJson(json::Object{{"commands", std::move(commands)}})}});
}

} // namespace weir::project
