// The table of choices as directives, and in words.
#include "Fit.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::fit {
namespace {

std::string textOf(const Pragma &pragma, std::string_view key) {
  return pragma.find(key) ? pragma.find(key)->value : "";
}

/// One word of Tcl. Names come from C++ identifiers, and may hold a dollar sign or a subscript.
std::string quoted(const std::string &name) {
  return name.find_first_of("$[ ;\"") == std::string::npos ? name : "{" + name + "}";
}

const LoopInfo *recordOf(const Kernel &kernel, const std::string &name) {
  const auto found = std::ranges::find(kernel.loopInfos, name, &LoopInfo::name);
  return found == kernel.loopInfos.end() ? nullptr : &*found;
}

std::string counterOf(const Kernel &kernel, const std::string &loop) {
  const LoopInfo *info = recordOf(kernel, loop);
  return info && !info->indexName.empty() ? info->indexName : loop;
}

} // namespace

Choices choicesOf(const Pragmas &pragmas, Choices choices) {
  for (const Pragma *pragma : pragmas) {
    if (pragma->name != "transform")
      continue;
    choices.formsTasks |= pragma->has("tasks");
    if (pragma->find("copy"))
      choices.copies.insert(textOf(*pragma, "copy"));
    if (pragma->find("keep"))
      choices.kept.insert(textOf(*pragma, "keep"));
    if (!pragma->find("loop"))
      continue;
    LoopChoice &choice = choices.loops[textOf(*pragma, "loop")];
    choice.cascades |= pragma->has("cascade");
    choice.splits |= pragma->has("split");
    choice.fuses |= pragma->has("fuse");
    choice.overlaps |= pragma->has("overlap");
    choice.distributes |= pragma->has("distribute");
    choice.block = numberOf(*pragma, "block").value_or(choice.block);
    choice.lanes = numberOf(*pragma, "lanes").value_or(choice.lanes);
    if (const std::string order = textOf(*pragma, "order"); !order.empty()) {
      choice.order.clear();
      for (const llvm::StringRef name : llvm::split(order, '/'))
        choice.order.push_back(name.str());
    }
  }
  return choices;
}

std::string printDirectives(const Kernel &kernel, const Choices &choices) {
  std::string text = "# With --directives, these rebuild the design with no search.\n";
  const auto add = [&](const std::string &options) {
    text += fmt::format("set_directive_transform{} {}\n", options, quoted(kernel.name));
  };
  for (const std::string &port : choices.copies)
    add(" -copy " + quoted(port));
  for (const auto &[name, choice] : choices.loops) {
    std::string options = " -loop " + quoted(name);
    for (const auto &[isSet, option] : {std::pair(choice.cascades, " -cascade"),
                                        {choice.splits, " -split"},
                                        {choice.distributes, " -distribute"},
                                        {choice.fuses, " -fuse"},
                                        {choice.overlaps, " -overlap"}})
      options += isSet ? option : "";
    options += choice.block == 0 ? "" : fmt::format(" -block {}", choice.block);
    options += choice.order.empty() ? "" : " -order " + quoted(llvm::join(choice.order, "/"));
    add(options + (choice.lanes == 0 ? "" : fmt::format(" -lanes {}", choice.lanes)));
  }
  if (choices.formsTasks)
    add(" -tasks");
  for (const std::string &array : choices.kept)
    add(" -keep " + quoted(array));
  return text;
}

std::vector<FitResult::Decision> explain(const Kernel &kernel, const Choices &choices) {
  std::vector<FitResult::Decision> decisions;
  for (const Port &port : kernel.ports)
    if (choices.copies.contains(port.name))
      decisions.push_back({port.name, port.location, "kept in a local copy"});
  for (const LoopInfo &info : kernel.loopInfos) {
    const auto found = choices.loops.find(info.name);
    if (found == choices.loops.end() || recordOf(kernel, info.name) != &info)
      continue;
    const LoopChoice &choice = found->second;
    std::vector<std::string> parts;
    if (choice.cascades)
      parts.emplace_back("each step has loops of its own");
    if (choice.splits)
      parts.emplace_back("split between its results");
    if (choice.distributes)
      parts.emplace_back("split between its inner loops");
    if (choice.fuses)
      parts.emplace_back("fused with the loop before");
    if (choice.overlaps)
      parts.emplace_back("the nests inside are tasks, which overlap");
    if (choice.block != 0)
      parts.push_back(
          fmt::format("runs in blocks of {} along {}", choice.block, counterOf(kernel, info.name)));
    std::vector<std::string> counters;
    for (const std::string &loop : choice.order)
      counters.push_back(counterOf(kernel, loop));
    if (!counters.empty())
      parts.push_back(fmt::format("runs in the order {}", fmt::join(counters, ", ")));
    if (choice.lanes > 1)
      parts.push_back(fmt::format("{} lanes along {}", choice.lanes, counterOf(kernel, info.name)));
    if (!parts.empty())
      decisions.push_back({info.name, info.location, llvm::join(parts, "; ")});
  }
  if (choices.formsTasks)
    decisions.push_back({kernel.name, kernel.location, "its nests are tasks, which overlap"});
  return decisions;
}

} // namespace weir::fit
