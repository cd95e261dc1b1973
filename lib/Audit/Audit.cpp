#include "Findings.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace weir {
namespace audit {
namespace {

using Status = Verdict::Status;

/// The kinds that `Control.cpp`, `Storage.cpp` or `Ports.cpp` would have found, had any been built.
bool isBuilt(const Pragma &pragma) {
  return pragma.isOwn || !bindingOf(pragma).type.empty() ||
         llvm::is_contained({"aggregate", "alias", "bind_op", "array_partition", "array_reshape",
                             "array_stencil", "dataflow", "disaggregate", "interface",
                             "loop_flatten", "loop_tripcount", "pipeline", "reset", "stable",
                             "stream", "unroll"},
                            llvm::StringRef(pragma.name));
}

const Diagnostic *warningAt(const Diagnostics &diagnostics, Location location) {
  const auto found = llvm::find_if(diagnostics.all(), [&](const Diagnostic &diagnostic) {
    return diagnostic.location == location && diagnostic.severity != Severity::Remark;
  });
  return found == diagnostics.all().end() ? nullptr : &*found;
}

PragmaVerdict conclude(const Pragma &pragma, const Findings &findings,
                       const Diagnostics &diagnostics) {
  PragmaVerdict verdict;
  if (!pragma.problem.empty())
    verdict.whole = ignored(pragma.problem);
  else if (const Verdict *found = findings.find(pragma, ""))
    verdict.whole = *found;
  else if (const Diagnostic *explanation = warningAt(diagnostics, pragma.location))
    verdict.whole = ignored(explanation->message);
  else
    verdict.whole = ignored(isBuilt(pragma) ? "nothing that it concerns is left in the design"
                                            : "weir does not act on it");

  for (const Pragma::Option &option : pragma.settings) {
    const Verdict *found = findings.find(pragma, option.key);
    verdict.options.push_back(verdict.whole.isIgnored() ? verdict.whole
                              : found                   ? *found
                                                        : ignored("weir does not act on it"));
  }
  for (const auto [option, own] : llvm::zip(pragma.settings, verdict.options))
    if (verdict.whole.status == Status::Honoured && own.status != Status::Honoured)
      verdict.whole = relaxed(fmt::format("{}: {}", option.text, own.reason));
  return verdict;
}

void warn(const Pragma &pragma, const PragmaVerdict &verdict, Diagnostics &diagnostics) {
  if (verdict.whole.isIgnored()) {
    if (warningAt(diagnostics, pragma.location) == nullptr)
      diagnostics.report(
          warning("pragma-ignored", pragma.location,
                  fmt::format("pragma '{}' has no effect: {}", pragma.name, verdict.whole.reason)));
    return;
  }
  for (const auto [option, own] : llvm::zip(pragma.settings, verdict.options))
    if (own.isIgnored())
      diagnostics.report(warning("pragma-ignored", pragma.location,
                                 fmt::format("'{}' in pragma '{}' has no effect: {}", option.text,
                                             pragma.name, own.reason)));
}

} // namespace

void Findings::judge(const Pragma &pragma, const Verdict &verdict, Keys keys) {
  judgeOptions(pragma, verdict, {""});
  judgeOptions(pragma, verdict, keys);
}

void Findings::judgeOptions(const Pragma &pragma, const Verdict &verdict, Keys keys) {
  if (settled.contains(&pragma))
    return;
  for (const std::string_view key : keys)
    if (Verdict &known = found[&pragma].try_emplace(key, verdict).first->second;
        verdict.status > known.status)
      known = verdict;
}

void Findings::turnToRemains() {
  for (const auto &[pragma, verdicts] : found)
    settled.insert(pragma);
}

const Verdict *Findings::find(const Pragma &pragma, std::string_view key) const {
  const auto verdicts = found.find(&pragma);
  if (verdicts == found.end() || !verdicts->second.contains(key))
    return nullptr;
  return &verdicts->second.at(key);
}

} // namespace audit

bool PragmaVerdict::hasIgnoredPart() const {
  return whole.isIgnored() || llvm::any_of(options, std::mem_fn(&Verdict::isIgnored));
}

Audit auditPragmas(const Kernel &kernel, const hardware::Netlist &netlist, Diagnostics &diagnostics,
                   const std::map<size_t, Verdict> &measured) {
  audit::Findings findings;
  for (const auto &[place, verdict] : measured)
    findings.judge(kernel.pragmas[place], verdict,
                   {"target_ti", "target_tl", "unit", "loop", "cascade", "distribute", "block",
                    "order", "lanes", "copy", "tasks", "split", "fuse", "overlap", "keep"});
  audit::judgePorts(kernel, findings);
  audit::judgeOperators(kernel, findings);
  for (const bool remains : {false, true}) {
    audit::judgeControl(kernel, remains, findings);
    audit::judgeStorage(kernel, netlist, remains, findings);
    findings.turnToRemains();
  }
  Audit verdicts;
  for (const Pragma &pragma : kernel.pragmas)
    verdicts[&pragma] = audit::conclude(pragma, findings, diagnostics);
  for (const auto &[pragma, verdict] : verdicts)
    audit::warn(*pragma, verdict, diagnostics);
  return verdicts;
}

Audit auditOfCopy(const Audit &audit, const Kernel &copy) {
  Audit verdicts;
  for (const auto [pragma, entry] : llvm::zip(copy.pragmas, audit))
    verdicts[&pragma] = entry.second;
  return verdicts;
}

std::string_view nameOf(Verdict::Status status) {
  constexpr std::array names{"honoured", "relaxed", "ignored"};
  return names.at(static_cast<size_t>(status));
}

} // namespace weir
