// The user's pragmas in the emitted C++. Most are restated from the design, where it is written.
// Whatever weir ignored is repeated, so that Vitis may still act on it.

#include "Unit.h"

#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace weir::hls {
namespace {

bool isAmong(const Pragma &pragma, std::initializer_list<std::string_view> names) {
  return llvm::is_contained(names, pragma.name);
}

std::string textOf(const Pragma &pragma, std::string_view variable) {
  return fmt::format("{} {}{}{}{}{}", pragma.isOwn ? "weir" : "HLS", pragma.name,
                     variable.empty() ? "" : " variable=", variable,
                     pragma.options.empty() ? "" : " ", pragma.options);
}

bool hasIgnoredPart(const Unit &unit, const Pragma &pragma) {
  const auto *found = unit.audit.find(&pragma);
  return found != unit.audit.end() && found->second.hasIgnoredPart();
}

} // namespace

std::string ignoredOptionsOf(Unit &unit, const Pragma *pragma) {
  const auto *found = unit.audit.find(pragma);
  if (found == unit.audit.end() || found->second.whole.isIgnored())
    return "";
  unit.repeated.insert(pragma);
  std::string text;
  for (const auto [option, verdict] : llvm::zip(pragma->settings, found->second.options))
    if (verdict.isIgnored())
      text += " " + option.text;
  return text;
}

std::string pipelineOf(Unit &unit, const Pragma *asked, std::optional<unsigned> requested,
                       unsigned achieved) {
  const std::string rest = ignoredOptionsOf(unit, asked);
  // Vitis has operators and a schedule of its own, and may reach what weir did not.
  const unsigned ii = requested.value_or(asked != nullptr ? 1 : std::max(achieved, 1U));
  return fmt::format("HLS pipeline II={}{}{}", ii,
                     llvm::StringRef(rest).contains("style=") ? "" : " style=flp", rest);
}

std::vector<std::string> repeatsOf(Unit &unit, const Pragmas &pragmas, std::string_view variable) {
  std::vector<std::string> lines;
  for (const Pragma *pragma : pragmas) {
    // These cannot be told from the code, so they are repeated even where weir honours them.
    const bool isPromise =
        isAmong(*pragma, {"alias", "allocation", "bind_op", "latency", "reset", "stable"});
    const bool isRestated =
        isAmong(*pragma, {"dataflow", "inline", "interface", "pipeline", "unroll"});
    if (pragma->isOwn || isRestated || !pragma->problem.empty() ||
        pragma->variable.empty() != variable.empty() ||
        !(isPromise || hasIgnoredPart(unit, *pragma)))
      continue;
    unit.repeated.insert(pragma);
    lines.push_back(textOf(*pragma, variable));
  }
  return lines;
}

std::vector<std::string> repeatsOf(Unit &unit, const Memory &memory, std::string_view name) {
  std::vector<std::string> lines = repeatsOf(unit, memory.pragmas, name);
  const bool isBound = llvm::any_of(memory.pragmas, [&](const Pragma *pragma) {
    return !bindingOf(*pragma).type.empty() && hasIgnoredPart(unit, *pragma);
  });
  if (!isBound && memory.storage != StorageType::Automatic && !memory.isRegisters())
    lines.push_back(
        fmt::format("HLS bind_storage variable={} type={}{}{}{}", name, nameOf(memory.storage),
                    memory.storageImpl.empty() ? "" : " impl=", memory.storageImpl,
                    memory.readLatency == 0 ? "" : fmt::format(" latency={}", memory.readLatency)));
  return lines;
}

void repeatPragmas(Unit &unit, const Pragmas &pragmas, std::string_view variable) {
  for (const std::string &line : repeatsOf(unit, pragmas, variable))
    unit.out().pragma(line);
}

std::string listHomeless(const Unit &unit) {
  Writer out;
  for (const auto &[pragma, verdict] : unit.audit) {
    // Vitis drops a malformed pragma too, but has modes for a port that weir lacks.
    const bool isLost = pragma->name == "interface"
                            ? verdict.whole.isIgnored()
                            : pragma->problem.empty() && verdict.hasIgnoredPart();
    if (!isLost || unit.repeated.contains(pragma))
      continue;
    if (out.text.empty())
      out.comment(
          "weir ignored these pragmas or some of their options, and they have no place below:");
    out.comment(fmt::format("{}:{}: {}", llvm::sys::path::filename(pragma->location.file).str(),
                            pragma->location.line, textOf(*pragma, pragma->variable)));
  }
  return out.text;
}

} // namespace weir::hls
