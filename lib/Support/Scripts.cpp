#include "weir/Support/Scripts.h"

#include "weir/Support/Output.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/StringSaver.h>

namespace weir {

using llvm::StringRef;

std::string readScriptText(const std::string &file) {
  const std::string bytes = readFile(file);
  if (bytes.find('\0') != std::string::npos)
    fail(error("directives-encoding", Location::at(file, 1, 1), "this file is not UTF-8 text")
             .help("save it as UTF-8"));
  StringRef text = bytes;
  text.consume_front("\xEF\xBB\xBF");
  std::string lines = llvm::join(llvm::split(text, "\r\n"), "\n");
  std::ranges::replace(lines, '\r', '\n');
  return lines;
}

bool isConfigFile(const std::string &file) {
  static const llvm::Regex entry(
      R"(^[[:blank:]]*(\[hls\]|(part|(hls\.)?syn\.[[:alnum:]_.]+)[[:blank:]]*=))",
      llvm::Regex::Newline | llvm::Regex::IgnoreCase);
  return entry.match(readScriptText(file));
}

std::vector<ConfigEntry> readConfig(const std::string &file) {
  const std::string text = readScriptText(file);
  std::vector<ConfigEntry> entries;
  std::string section;
  bool isContinued = false;
  unsigned number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    line = line.take_front(std::min(line.find(" #"), line.find("\t#"))).trim();
    const bool isComment = line.starts_with("#") || line.starts_with(";");
    if (std::exchange(isContinued, !isComment && line.consume_back("\\")))
      entries.back().value += " " + line.str();
    else if (line.starts_with("[") && line.ends_with("]") && !isContinued)
      section = line.drop_front().drop_back().trim().lower();
    else if (!isComment && (!line.empty() || isContinued))
      entries.push_back({line.split('=').first.trim().lower(), unquoted(line.split('=').second),
                         section, Location::at(file, number, 1)});
  }
  return entries;
}

std::string unquoted(std::string_view text) {
  const StringRef value = StringRef(text).trim();
  const bool isQuoted = value.count('"') == 2 && value.front() == '"' && value.back() == '"';
  return (isQuoted ? value.trim('"') : value).str();
}

std::vector<std::string> splitWords(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

std::optional<WrittenDirective> directiveOf(const std::vector<std::string> &command,
                                            Location where) {
  StringRef name = command.front();
  if (!name.consume_front_insensitive("set_directive_"))
    return std::nullopt;
  // People put comments after a command without the `;` that Tcl wants there.
  const auto end = llvm::find_if(command, [](StringRef word) { return word.starts_with("#"); });
  return WrittenDirective{name.str(), {command.begin() + 1, end}, where};
}

std::optional<WrittenDirective> directiveOf(const ConfigEntry &entry) {
  StringRef name = entry.key;
  if (!name.consume_front("syn.directive."))
    return std::nullopt;
  WrittenDirective directive{name.str(), {}, entry.location};
  for (const std::string &word : splitWords(entry.value))
    if (const StringRef bare = StringRef(word).trim("{};"); !bare.empty())
      directive.words.push_back(bare.str());
  return directive;
}

bool isSubscript(const std::vector<std::string> &command) {
  return command.size() == 1 && !command.front().empty() &&
         command.front().find_first_not_of("0123456789*") == std::string::npos;
}

} // namespace weir
