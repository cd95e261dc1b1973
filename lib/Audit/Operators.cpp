// Pragmas about operators and their timing: `allocation`, `bind_op` and `latency`.

#include "Findings.h"
#include "weir/Analysis/TaskCycles.h"
#include "weir/Graph/Constraints.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::audit {
namespace {

/// What the design has of the operations under one pragma, in one call of its function.
struct Evidence {
  const Constraint *constraint = nullptr;
  /// The instances of each unit, and those of the operations that have none.
  std::map<unsigned, uint64_t> units;
  uint64_t unbound = 0;
  bool usesDsp = false;
  std::set<unsigned> latencies;
};

/// Lowering has cut products to the device's blocks, so the family with the widest counts them
/// right.
unsigned blocksOf(const Op &product) {
  return dspBlocksOf(product, technologyOf(Family::UltraScalePlus));
}

bool usesDsp(const Kernel &kernel, const Op &op) {
  if (op.core == 0)
    return (op.is(Opcode::Mul) || op.is(Opcode::DotProduct)) && blocksOf(op) != 0;
  const Kernel &logic = *kernel.cores[op.core - 1].logic;
  return llvm::any_of(logic.body->top, [&](const Op *part) { return usesDsp(logic, *part); });
}

void note(const Kernel &kernel, const Op &op, Evidence &evidence) {
  evidence.usesDsp |= usesDsp(kernel, op);
  if (!concerns(*evidence.constraint->pragma, op))
    return;
  const Schedule::Slot slot = kernel.schedule()[op];
  const uint64_t count = instances(op.lanes) * (op.is(Opcode::DotProduct) ? blocksOf(op) : 1);
  evidence.latencies.insert(slot.latency);
  if (slot.unit == 0)
    evidence.unbound += count;
  else
    evidence.units[slot.unit] = std::max(evidence.units[slot.unit], count);
}

Verdict judgeAllocation(const Evidence &evidence) {
  uint64_t count = evidence.unbound;
  for (const auto &[unit, copies] : evidence.units)
    count += copies;
  return honouredIf(count <= limitOf(*evidence.constraint),
                    relaxed(fmt::format("the design has {} of them", count)));
}

void judgeRequest(const Pragma &pragma, const Evidence &evidence, Findings &findings) {
  findings.judge(pragma, honoured(), {"op"});
  const Implementation wanted = implementationOf(&pragma);
  findings.judgeOptions(
      pragma,
      wanted == Implementation::Any
          ? honouredIf(wordOf(pragma, "impl") == "auto", ignored("weir has no such form of it"))
          : honouredIf(evidence.usesDsp == (wanted == Implementation::Dsp),
                       relaxed(evidence.usesDsp ? "it takes DSP blocks" : "it is built of LUTs")),
      {"impl"});
  const std::optional<uint64_t> latency = numberOf(pragma, "latency");
  Verdict verdict = honoured();
  if (latency && evidence.latencies.empty())
    verdict = relaxed("its logic is scheduled with the code around it");
  for (const unsigned built : evidence.latencies)
    if (latency && built != *latency)
      verdict = relaxed(fmt::format("it takes {} cycle{}", built, built == 1 ? "" : "s"));
  findings.judgeOptions(pragma, verdict, {"latency"});
}

void judgeBounds(const Pragmas &pragmas, llvm::function_ref<std::optional<uint64_t>()> measure,
                 Findings &findings) {
  const Pragma *pragma = findPragma(pragmas, "latency");
  if (pragma == nullptr)
    return;
  const std::optional<uint64_t> cycles = measure();
  const bool holds = cycles && *cycles >= numberOf(*pragma, "min").value_or(0) &&
                     *cycles <= numberOf(*pragma, "max").value_or(UINT64_MAX);
  findings.judge(*pragma,
                 honouredIf(holds, relaxed(cycles ? fmt::format("it takes {} cycles", *cycles)
                                                  : "its cycles are not known")),
                 {"min", "max"});
}

void judgeLatencies(const Kernel &kernel, Findings &findings) {
  judgeBounds(kernel.topPragmas, [&] { return estimateCycles(kernel); }, findings);
  std::optional<llvm::DenseMap<const TaskInfo *, uint64_t>> cycles;
  walk(kernel.body->top, [&](const Op &op) {
    for (const Task *task : op.tasks)
      judgeBounds(
          task->info->pragmas,
          [&]() -> std::optional<uint64_t> {
            if (!cycles)
              cycles = cyclesOfTasks(kernel);
            return cycles->contains(task->info) ? std::optional(cycles->at(task->info))
                                                : std::nullopt;
          },
          findings);
    if (op.is(Opcode::Loop) && op.loop->isInnermost())
      judgeBounds(
          op.loop->info->pragmas, [&] { return kernel.schedule()[*op.loop->info].depth; },
          findings);
  });
}

} // namespace

void judgeOperators(const Kernel &kernel, Findings &findings) {
  std::map<std::pair<const Pragma *, unsigned>, Evidence> found;
  walk(kernel.body->top, [&](const Op &op) {
    for (const Constraint &constraint : op.constraints) {
      Evidence &evidence = found[{constraint.pragma, constraint.scope}];
      evidence.constraint = &constraint;
      note(kernel, op, evidence);
    }
  });
  for (const auto &[key, evidence] : found)
    if (key.first->name == "allocation")
      findings.judge(*key.first, judgeAllocation(evidence), {"type", "instances", "limit"});
    else
      judgeRequest(*key.first, evidence, findings);
  judgeLatencies(kernel, findings);
}

} // namespace weir::audit
