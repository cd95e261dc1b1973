#include "Options.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace weir::project {
namespace {

using llvm::StringRef;

/// The entry of `known` that `name` is, or is the start of and of no other. Empty if none.
StringRef findOption(StringRef known, StringRef name) {
  std::vector<StringRef> candidates;
  for (const StringRef entry : llvm::split(known, ' ')) {
    if (entry.rtrim('=') == name)
      return entry;
    if (entry.starts_with(name))
      candidates.push_back(entry);
  }
  return candidates.size() == 1 ? candidates.front() : "";
}

bool isOption(StringRef word) {
  return word.size() > 1 && word[0] == '-' && llvm::isAlpha(word[1]);
}

std::optional<bool> parseSwitch(StringRef word) {
  return llvm::StringSwitch<std::optional<bool>>(word.lower())
      .Cases({"1", "true", "on", "yes"}, true)
      .Cases({"0", "false", "off", "no"}, false)
      .Default(std::nullopt);
}

} // namespace

void Notices::ignore(Location where, const std::string &what, const std::string &remedy) {
  Diagnostic notice =
      warning("setting-ignored", where, fmt::format("weir does not act on '{}'", what))
          .help(remedy);
  if (isStrict)
    notice.severity = Severity::Error;
  diagnostics.report(std::move(notice));
}

std::string Options::get(const std::string &name, const std::string &otherwise) const {
  const auto found = values.find(name);
  return found == values.end() ? otherwise : found->second;
}

Options parseOptions(const Call &call, StringRef known, Notices &notices, size_t least,
                     size_t most) {
  Options options;
  for (llvm::ArrayRef rest = llvm::ArrayRef(call.words).drop_front(); !rest.empty();) {
    const StringRef word = rest.consume_front();
    if (word.starts_with("#")) // A comment that lacks the `;` before it.
      break;
    if (!isOption(word)) {
      if (!word.empty())
        options.operands.push_back(word.str());
      continue;
    }
    const auto [name, attached] = word.drop_front().split('=');
    const StringRef entry = findOption(known, name);
    const bool isValued = entry.ends_with("=");
    // A word may be spared if the operands do not need it.
    const bool hasSpare = !rest.empty() && rest.size() + options.operands.size() > least;
    std::optional<std::string> value;
    if (word.contains('='))
      value = attached;
    else if (isValued ? !rest.empty()
                      : hasSpare && (entry.empty() ? !isOption(rest.front())
                                                   : parseSwitch(rest.front()).has_value()))
      value = rest.consume_front();
    if (entry.empty())
      notices.ignore(call.location,
                     fmt::format("{} -{}{}", call.name(), name.str(), value ? " " + *value : ""));
    else if (isValued ? !value : !parseSwitch(value.value_or("1")))
      refuse(call,
             fmt::format("'-{}' needs {}", name.str(), isValued ? "a value" : "true or false"), "");
    else
      options.values[entry.rtrim('=').str()] = isValued                            ? *value
                                               : *parseSwitch(value.value_or("1")) ? "1"
                                                                                   : "0";
  }
  if (options.operands.size() < least)
    refuse(call, "an argument is missing", "");
  if (options.operands.size() > most)
    refuse(call, fmt::format("'{}' is one argument too many", options.operands[most]),
           "put braces around a value that has spaces");
  return options;
}

void refuse(const Call &call, const std::string &message, const std::string &remedy) {
  fail(error("script-error", call.location, call.name() + ": " + message).help(remedy));
}

} // namespace weir::project
