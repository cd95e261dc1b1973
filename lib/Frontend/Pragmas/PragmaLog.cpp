#include "Pragmas.h"

#include <fmt/format.h>

namespace weir::frontend {
namespace {

using Kind = PragmaOption::Kind;

/// Numbers that only inform a report or a test, or that are meant to vary.
bool mayVary(const SourcePragma &pragma, const PragmaOption &option) {
  return pragma.name == "loop_tripcount" || pragma.name == "latency" || option.key == "size" ||
         (pragma.name == "interface" && option.key == "depth");
}

/// Neither the results nor the ports of a design depend on these.
bool isOnlyAdvice(const SourcePragma &pragma) {
  return llvm::is_contained({"allocation", "bind_op", "cache", "occurrence"}, pragma.name);
}

} // namespace

Pragma &PragmaLog::record(const SourcePragma &source, const PragmaUse *use) {
  Pragma pragma{.name = source.name, .location = source.location, .isOwn = source.isOwn};
  for (const PragmaOption &option : source.options) {
    if (option.kind == Kind::Variable)
      pragma.variable += (pragma.variable.empty() ? "" : ",") + option.text;
    if (option.kind == Kind::Variable || option.key == "if")
      continue;
    const auto number = use && option.kind == Kind::Number ? use->number(option.key) : std::nullopt;
    const std::string value = number ? std::to_string(*number) : option.text;
    const std::string text =
        option.isBare ? value : fmt::format("{}={}", option.key == "ii" ? "II" : option.key, value);
    pragma.options += (pragma.options.empty() ? "" : " ") + text;
    pragma.settings.push_back({option.key, value, text});
  }
  Pragma *&known = records[{&source, pragma.options}];
  if (!known)
    known = &kernel.pragmas.emplace_back(std::move(pragma));
  return *known;
}

Pragma &PragmaLog::recordOf(const Pragma &pragma) {
  return *llvm::find_if(kernel.pragmas, [&](const Pragma &each) { return &each == &pragma; });
}

Pragma *PragmaLog::admit(const PragmaUse &use) {
  const SourcePragma &source = use.source;
  if (use.number("if") == 0)
    return nullptr;
  Pragma &pragma = record(source, &use);
  if (source.problem) {
    pragma.problem = source.problem->message;
    diagnostics.report(*source.problem);
    return nullptr;
  }
  for (const PragmaOption &option : source.options)
    if (option.kind == Kind::Number && !use.number(option.key) && !mayVary(source, option)) {
      if (isOnlyAdvice(source))
        ignore(pragma, fmt::format("'{}' is not known at compile time", option.text));
      else
        reject(pragma, "pragma-not-constant",
               fmt::format("'{}' in pragma '{}' is not known at compile time", option.text,
                           source.name),
               "use a constant or a template argument");
      return nullptr;
    }
  return &pragma;
}

void PragmaLog::ignore(Pragma &pragma, const std::string &reason) {
  pragma.problem = reason;
  diagnostics.report(warning("pragma-ignored", pragma.location,
                             fmt::format("pragma '{}' has no effect: {}", pragma.name, reason)));
}

void PragmaLog::reject(Pragma &pragma, std::string name, const std::string &message,
                       std::string remedy) {
  pragma.problem = message;
  diagnostics.report(error(std::move(name), pragma.location, message).help(std::move(remedy)));
}

std::optional<uint64_t> PragmaLog::count(const PragmaUse &use, llvm::StringRef key, int64_t least) {
  constexpr int64_t longestInterval = 65536;
  constexpr int64_t longestRead = 64;
  const int64_t most = key == "ii"        ? longestInterval
                       : key == "latency" ? longestRead
                                          : std::numeric_limits<int32_t>::max();
  const auto value = use.number(key);
  if (!value || (*value >= least && *value <= most))
    return value;
  reject(record(use.source, &use), "pragma-value",
         fmt::format("'{}' cannot be {} in pragma '{}'", key == "ii" ? "II" : key.str(), *value,
                     use.source.name),
         *value < least ? fmt::format("use {} or more", least)
                        : fmt::format("use at most {}", most));
  return std::nullopt;
}

unsigned PragmaLog::readLatency(const PragmaUse &use) {
  return use.number("latency") == -1 ? 0 : count(use, "latency", 0).value_or(0);
}

} // namespace weir::frontend
