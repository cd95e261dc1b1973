#include "Suite.h"

#include "Yaml.h"
#include "weir/Flow/Compile.h"
#include "weir/Support/Json.h"
#include "weir/Support/Output.h"
#include "weir/Support/Quantities.h"
#include "weir/Support/Spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <fnmatch.h>

namespace weir::regression {
namespace {

namespace fs = std::filesystem;
using Kind = YamlNode::Kind;
using Names = std::vector<std::string_view>;

constexpr size_t configLimit = 100'000;

[[noreturn]] void refuse(const YamlNode &node, std::string message, std::string remedy = {}) {
  fail(error("suite-value", node.location, std::move(message)).help(std::move(remedy)));
}

const YamlNode &asMap(const YamlNode &node) {
  if (node.kind != Kind::Map && node.kind != Kind::Null)
    refuse(node, "expected keys and values here", "write them like {KEY: VALUE}");
  return node;
}

void checkKeys(const YamlNode &map, const Names &valid) {
  for (const auto &[key, value] : asMap(map).entries)
    if (!llvm::is_contained(valid, key->text))
      fail(error("suite-key", key->location, fmt::format("unknown key '{}'", key->text))
               .help(suggest(key->text, valid)));
}

/// An absent key reads as null.
const YamlNode &optional(const YamlNode &map, std::string_view key) {
  static const YamlNode absent;
  const YamlNode *value = map.find(key);
  return value != nullptr ? *value : absent;
}

/// A single value stands for a list of one.
std::vector<const YamlNode *> asList(const YamlNode &node) {
  return node.kind == Kind::List || node.kind == Kind::Null ? node.items : std::vector{&node};
}

const YamlNode &required(const YamlNode &map, std::string_view key) {
  const YamlNode &value = optional(map, key);
  if (asList(value).empty())
    fail(error("suite-key", map.location, fmt::format("'{}' is missing or empty", key)));
  return value;
}

const std::string &asText(const YamlNode &node) {
  if (node.kind != Kind::Text)
    refuse(node, "expected a single value here");
  return node.text;
}

template <typename Parser> auto parseAs(const YamlNode &node, Parser parse, const char *example) {
  const auto value = parse(asText(node));
  if (!value)
    refuse(node, fmt::format("'{}' is not a valid value here", node.text),
           fmt::format("write it like {}", example));
  return *value;
}

uint64_t asNumber(const YamlNode &node, uint64_t most = INT64_MAX, const char *example = "2000") {
  const auto parse = [&](llvm::StringRef text) {
    uint64_t number = 0;
    return llvm::to_integer(text, number, 10) && number <= most ? std::optional(number)
                                                                : std::nullopt;
  };
  return parseAs(node, parse, example);
}

bool asFlag(const YamlNode &node) {
  const auto parse = [](llvm::StringRef text) {
    return llvm::StringSwitch<std::optional<bool>>(text)
        .CasesLower({"true", "yes", "on"}, true)
        .CasesLower({"false", "no", "off"}, false)
        .Default(std::nullopt);
  };
  return parseAs(node, parse, "true or false");
}

std::vector<std::string> asTexts(const YamlNode &node) {
  std::vector<std::string> texts;
  for (const YamlNode *item : asList(node))
    texts.push_back(asText(*item));
  return texts;
}

std::vector<std::string> asPaths(const YamlNode &node, const fs::path &folder) {
  for (const YamlNode *item : asList(node))
    if (std::error_code absent; !fs::exists(folder / asText(*item), absent))
      refuse(*item, fmt::format("'{}' does not exist", item->text),
             fmt::format("paths start at the suite's folder, '{}'", folder.string()));
  return asTexts(node);
}

Figures readBudget(const YamlNode &map) {
  checkKeys(map, {"ii", "cycles", "lut", "ff", "dsp", "bram", "compile_memory", "compile_time"});
  Figures budget;
  for (const auto &[key, value] : map.entries)
    if (key->text == "compile_memory")
      budget[key->text] = parseAs(*value, parseBytes, "512MiB");
    else if (key->text == "compile_time")
      budget[key->text] =
          static_cast<uint64_t>(std::min(parseAs(*value, parseSeconds, "2s") * 1000, 1e15));
    else
      budget[key->text] = asNumber(*value);
  return budget;
}

/// Sets an option that a kernel or its matrix may give. Returns false if `name` is none.
bool setOption(Config &config, std::string_view name, const YamlNode &value) {
  if (name == "clock") {
    parseAs(value, parseClock, "5ns or 200MHz");
    config.sources.clock = value.text;
  } else if (name == "device") {
    parseAs(value, parseFamily, "xcup, xc7, ice40 or generic");
    config.sources.device = value.text;
  } else if (name == "part") {
    config.sources.part = asText(value);
  } else if (name == "fit") {
    parseAs(value, parseFitTarget, "cycles=5000,dsp=64");
    config.sources.fit = value.text;
  } else if (name == "input_type") {
    config.sources.inputTypes = asTexts(value);
  } else if (name == "stream_width") {
    config.sources.streamWidth = std::to_string(asNumber(value));
  } else if (name == "frames") {
    config.verify.frames = asNumber(value, 1000000, "100");
  } else if (name == "stall") {
    config.verify.stallPercent = asNumber(value, 99, "30, a percentage below 100");
  } else if (name == "seed") {
    config.verify.seed = asNumber(value);
  } else {
    return false;
  }
  return true;
}

/// A later definition of a macro replaces an earlier one.
void define(Config &config, const std::string &definition) {
  const auto nameOf = [](llvm::StringRef text) { return text.split('=').first; };
  std::erase_if(config.sources.defines,
                [&](const std::string &other) { return nameOf(other) == nameOf(definition); });
  config.sources.defines.push_back(definition);
}

void define(Config &config, const YamlNode &key, const YamlNode &value) {
  const auto isWordLetter = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  if (key.text.empty() || llvm::isDigit(key.text.front()) || !llvm::all_of(key.text, isWordLetter))
    refuse(key, fmt::format("'{}' is not the name of a macro", key.text),
           "write NAME: VALUE, with a space after the colon");
  define(config, value.kind == Kind::Null ? key.text : key.text + '=' + asText(value));
}

/// All that the kernel's configs have in common.
Config readKernelEntry(const YamlNode &entry, const fs::path &folder) {
  checkKeys(entry,
            {"name",         "sources",    "top",        "testbench",    "arguments", "includes",
             "directives",   "defines",    "matrix",     "exclude",      "budget",    "clock",
             "device",       "part",       "stall",      "seed",         "std",       "strict",
             "infer",        "max_memory", "time_limit", "memory_limit", "fit",       "input_type",
             "stream_width", "frames"});
  Config config{.folder = folder};
  config.sources.files = asPaths(required(entry, "sources"), folder);
  const auto model = llvm::find_if(config.sources.files, isModelFile);
  if (model == config.sources.files.end() || entry.find("top") != nullptr)
    config.sources.top = asText(required(entry, "top"));
  config.kernel = entry.find("name") != nullptr ? asText(required(entry, "name"))
                  : config.sources.top.empty()  ? fs::path(*model).stem().string()
                                                : config.sources.top;
  config.sources.includeFolders = asPaths(optional(entry, "includes"), folder);
  config.sources.directiveFiles = asPaths(optional(entry, "directives"), folder);
  config.verify.testbenches = asPaths(optional(entry, "testbench"), folder);
  config.verify.testbenchArguments = asTexts(optional(entry, "arguments"));
  config.budget = readBudget(optional(entry, "budget"));
  for (const auto &[key, value] : asMap(optional(entry, "defines")).entries)
    define(config, *key, *value);
  for (const auto &[key, value] : entry.entries) {
    if (key->text == "std") {
      config.sources.standard = asText(*value);
    } else if (key->text == "strict") {
      config.sources.strict = asFlag(*value);
    } else if (key->text == "infer") {
      config.sources.noInfer = !asFlag(*value);
    } else if (key->text == "max_memory") {
      parseAs(*value, parseBytes, "4GiB");
      config.sources.maxMemory = value->text;
    } else if (key->text == "time_limit") {
      config.timeLimit = parseAs(*value, parseSeconds, "90s or 10min");
    } else if (key->text == "memory_limit") {
      config.memoryLimit = parseAs(*value, parseBytes, "4GiB");
    } else {
      setOption(config, key->text, *value);
    }
  }
  return config;
}

/// Names and values that are set together.
using Point = decltype(YamlNode::entries);
using Axis = std::vector<Point>;

/// A value that is itself a map sets several names at once, and its axis' name is only a label.
std::vector<Axis> readAxes(const YamlNode &matrix) {
  std::vector<Axis> axes;
  size_t points = 1;
  for (const auto &[key, values] : asMap(matrix).entries) {
    Axis &axis = axes.emplace_back();
    for (const YamlNode *value : asList(*values))
      axis.push_back(value->kind == Kind::Map ? value->entries : Point{{key, value}});
    if (axis.empty())
      refuse(*key, fmt::format("'{}' has no values", key->text));
    points *= axis.size();
    if (points > configLimit)
      refuse(*key, fmt::format("the matrix has more than {} configs", configLimit));
  }
  return axes;
}

/// A rule that can match nothing is a typo.
void checkExclusion(const YamlNode &rule, const std::vector<Axis> &axes) {
  std::map<std::string_view, Names> valuesOf;
  for (const Axis &axis : axes)
    for (const Point &point : axis)
      for (const auto &[key, value] : point)
        valuesOf[key->text].push_back(value->text);
  const auto names = llvm::make_first_range(valuesOf);
  checkKeys(rule, Names(names.begin(), names.end()));
  if (rule.entries.empty())
    refuse(rule, "this rule is empty, so it excludes every config");
  for (const auto &[key, values] : rule.entries)
    for (const YamlNode *value : asList(*values))
      if (!llvm::is_contained(valuesOf[key->text], asText(*value)))
        refuse(*value, fmt::format("the matrix never sets {} to '{}'", key->text, value->text));
}

bool matches(const YamlNode &rule, const Point &point) {
  return llvm::all_of(rule.entries, [&](const auto &condition) {
    return llvm::any_of(point, [&](const auto &setting) {
      return setting.first->text == condition.first->text &&
             llvm::is_contained(asTexts(*condition.second), setting.second->text);
    });
  });
}

std::vector<Point> expandMatrix(const YamlNode &entry) {
  const std::vector<Axis> axes = readAxes(optional(entry, "matrix"));
  std::vector<Point> points(1);
  for (const Axis &axis : axes)
    for (const Point &point : std::exchange(points, {}))
      for (const Point &step : axis)
        llvm::append_range(points.emplace_back(point), step);
  for (const YamlNode *rule : asList(optional(entry, "exclude"))) {
    checkExclusion(*rule, axes);
    std::erase_if(points, [&](const Point &point) { return matches(*rule, point); });
    if (points.empty())
      refuse(*rule, "every config of this kernel is excluded");
  }
  return points;
}

Config configAt(Config config, const Point &point) {
  for (const auto &[key, value] : point) {
    if (!setOption(config, key->text, *value))
      define(config, *key, *value);
    config.point += fmt::format("{}{}={}", config.point.empty() ? "" : ",", key->text, value->text);
  }
  return config;
}

/// One folder name, the same as `text` where that is safe, and else still unique to it.
std::string folderName(const std::string &text) {
  constexpr size_t longest = 160;
  std::string name = jsonText(text.substr(0, longest));
  for (char &letter : name)
    if (llvm::isASCII(letter) && !llvm::isAlnum(letter) &&
        !llvm::StringRef("_-=,").contains(letter))
      letter = '_';
  return name == text ? name : name + '.' + hashContents(text).substr(0, 8);
}

[[noreturn]] void failUsage(std::string message, std::string remedy) {
  fail(error("usage", {}, std::move(message)).help(std::move(remedy)), ExitCode::Usage);
}

bool matchesFilter(const Config &config, const std::string &filter) {
  const std::string name = config.name();
  return filter == name || fnmatch(filter.c_str(), name.c_str(), 0) == 0 || filter == config.kernel;
}

} // namespace

std::vector<Config> readSuite(const SuiteArguments &arguments) {
  const std::deque<YamlNode> document = readYaml(arguments.file);
  const fs::path folder = fs::canonical(fs::absolute(arguments.file).parent_path());
  const fs::path outputFolder = fs::absolute(arguments.outputFolder).lexically_normal();
  checkKeys(document.front(), {"kernels"});
  std::vector<Config> configs;
  std::set<std::string> names;
  for (const YamlNode *entry : asList(required(document.front(), "kernels"))) {
    Config common = readKernelEntry(*entry, folder);
    for (const std::string &includeFolder : arguments.includeFolders)
      common.sources.includeFolders.push_back(fs::absolute(includeFolder));
    for (const std::string &definition : arguments.defines)
      define(common, definition);
    for (const Point &point : expandMatrix(*entry)) {
      Config &config = configs.emplace_back(configAt(common, point));
      if (!names.insert(config.name()).second)
        refuse(*entry, fmt::format("two configs are named '{}'", config.name()),
               "give each kernel its own name, and each value of a matrix once");
      config.sources.outputFolder = outputFolder / folderName(config.kernel) /
                                    (point.empty() ? "default" : folderName(config.point));
    }
  }
  return configs;
}

std::vector<Config> selectConfigs(const std::vector<Config> &configs,
                                  const SuiteArguments &arguments) {
  size_t shard = 1;
  size_t shards = 1;
  const auto [first, second] = llvm::StringRef(arguments.shard).split('/');
  if (!arguments.shard.empty() && !(llvm::to_integer(first, shard, 10) &&
                                    llvm::to_integer(second, shards, 10) && shard - 1 < shards))
    failUsage(fmt::format("'{}' is not a value for --shard", arguments.shard),
              "write I/N with I from 1 to N, like 2/4");
  for (const std::string &filter : arguments.filters)
    if (llvm::none_of(configs, [&](const Config &config) { return matchesFilter(config, filter); }))
      failUsage(fmt::format("no config matches '{}'", filter),
                "'weir regress SUITE --list' prints their names");
  std::vector<Config> selected;
  size_t position = 0;
  for (const Config &config : configs) {
    const auto wanted = [&](const std::string &filter) { return matchesFilter(config, filter); };
    if ((arguments.filters.empty() || llvm::any_of(arguments.filters, wanted)) &&
        position++ % shards == shard - 1)
      selected.push_back(config);
  }
  return selected;
}

} // namespace weir::regression
