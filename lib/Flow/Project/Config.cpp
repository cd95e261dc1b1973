#include "Config.h"

#include "weir/Support/Scripts.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::project {
namespace {

using llvm::StringRef;

/// For keys whose value is the last word of a command.
Words commandFor(StringRef key) {
  static const std::map<StringRef, Words> commands{
      {"part", {"set_part"}},
      {"clock", {"create_clock", "-period"}},
      {"clock_uncertainty", {"set_clock_uncertainty"}},
      {"flow_target", {"config_flow", "-target"}},
      {"syn.top", {"set_top"}},
      {"syn.blackbox.file", {"add_files", "-blackbox"}},
      {"package.ip.name", {"config_export", "-ipname"}},
      {"package.output.format", {"config_export", "-format"}}};
  if (commands.contains(key))
    return commands.at(key);
  if (key.consume_front("package.ip."))
    return {"config_export", "-" + key.str()};
  return {};
}

class Translator {
public:
  Translator(const std::string &file, Notices &sink)
      : entries(readConfig(file)), folder(fs::absolute(file).parent_path()), notices(sink) {
    for (ConfigEntry &entry : entries)
      if (entry.key.starts_with("hls."))
        entry.key.erase(0, 4);
      else if (!entry.section.empty() && entry.section != "hls")
        entry.key = entry.section + "." + entry.key;
  }

  Config run() {
    for (const ConfigEntry &entry : entries)
      translate(entry);
    return std::move(config);
  }

private:
  void add(const ConfigEntry &entry, Words words) {
    config.calls.push_back({std::move(words), entry.location, folder});
  }

  bool isSameFile(const std::string &a, StringRef b) const {
    std::error_code absent;
    return fs::equivalent(folder / a, folder / b.trim().trim('"').str(), absent);
  }

  /// Flags may stand anywhere in the file: for all files of a kind, or for one.
  std::string flagsOf(const std::string &kind, const std::string &list, const std::string &path) {
    std::string flags;
    for (const ConfigEntry &entry : entries)
      if (entry.key == kind + "." + list)
        flags += " " + entry.value;
    for (const ConfigEntry &entry : entries)
      if (const auto [name, own] = StringRef(entry.value).split(',');
          entry.key == kind + ".file_" + list && isSameFile(path, name))
        flags += " " + unquoted(own);
    return flags;
  }

  void translate(const ConfigEntry &entry) {
    const auto [group, rest] = StringRef(entry.key).split('.');
    const std::string &value = entry.value;
    const bool namesFiles = group == "syn" || group == "tb";
    if (std::optional<WrittenDirective> directive = directiveOf(entry)) {
      directive->words.insert(directive->words.begin(), "set_directive_" + directive->name);
      add(entry, directive->words);
    } else if (Words words = commandFor(entry.key); !words.empty()) {
      words.push_back(value);
      add(entry, words);
    } else if (namesFiles && rest == "file") {
      add(entry, {"add_files", group == "tb" ? "-tb" : "-tb=0", value, "-cflags",
                  flagsOf(group.str(), "cflags", value), "-csimflags",
                  flagsOf(group.str(), "csimflags", value)});
    } else if (namesFiles && (rest == "file_cflags" || rest == "file_csimflags")) {
      if (llvm::none_of(entries, [&, kind = group.str()](const ConfigEntry &other) {
            return other.key == kind + ".file" &&
                   isSameFile(other.value, StringRef(value).split(',').first);
          }))
        notices.ignore(entry.location, entry.key, "its value is FILE,FLAGS, for a listed file");
    } else if (group == "sim" || group == "csim" || group == "cosim") {
      for (const StringRef step : {"csim", "cosim"})
        if (group == "sim" || group == step)
          add(entry,
              {"config_" + step.str(), "-" + (rest == "o" ? "O" : rest.str()) + "=" + value});
    } else if (const auto [kind, option] = rest.split('.'); group == "syn" && !option.empty()) {
      add(entry, {"config_" + kind.str(), "-" + option.str() + "=" + value});
    } else if (entry.key == "freqhz") {
      add(entry, {"create_clock", "-period",
                  value + (StringRef(value).ends_with_insensitive("z") ? "" : "Hz")});
    } else if (entry.key == "work_dir") {
      config.workFolder = folder / value;
    } else if (!namesFiles || (rest != "cflags" && rest != "csimflags")) {
      notices.ignore(entry.location, entry.key);
    }
  }

  std::vector<ConfigEntry> entries;
  fs::path folder;
  Notices &notices;
  Config config;
};

} // namespace

Config translateConfig(const std::string &file, Notices &notices) {
  return Translator(file, notices).run();
}

} // namespace weir::project
