// Pragmas about loops, tasks and functions.

#include "Findings.h"
#include "weir/Graph/Calls.h"
#include "weir/Hardware/Netlist.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::audit {
namespace {

void judgePipeline(const Pragma &pragma, const Verdict &verdict, Findings &findings) {
  findings.judge(pragma, verdict, {"ii", "off", "enable_flush"});
  findings.judgeOptions(
      pragma, wordOf(pragma, "style") == "flp" ? verdict : ignored("every pipeline flushes"),
      {"style"});
  findings.judgeOptions(pragma, ignored("a pipeline drains at the end of a call"), {"rewind"});
}

/// `limit` is as in `Schedule::Pipeline`.
Verdict judgeInterval(const Pragma &pragma, unsigned ii, std::string_view limit) {
  if (ii == numberOf(pragma, "ii").value_or(1))
    return honoured();
  return relaxed(
      fmt::format("II={}{}{}", ii, limit.empty() ? "" : ": ", limit.substr(0, limit.find("; "))));
}

/// A loop of the source that the design still has, by itself or merged into another.
struct LiveLoop {
  const LoopInfo &info;
  const Loop &loop;
  const Schedule::Pipeline &built;

  bool isPipeline() const { return loop.info == &info && loop.isInnermost(); }
  bool isMerged() const { return !loop.info->absorbed.empty(); }
};

Verdict judgeOwnPipeline(const LiveLoop &live) {
  const LoopInfo &info = live.info;
  if (info.pipelineOff)
    return honouredIf(!live.isPipeline() || live.built.ii == live.built.depth,
                      ignored("it is pipelined"));
  if (!live.isPipeline())
    return relaxed(fmt::format("'{}' holds a loop, and only that is pipelined", info.name));
  return judgeInterval(*info.pipelinePragma, live.built.ii, live.built.limit);
}

void judgeUnrolling(const Pragma &pragma, const Verdict &verdict, Findings &findings) {
  findings.judge(pragma, verdict, {"factor", "off", "complete"});
  findings.judgeOptions(pragma, relaxed("the check stays unless it is proved needless"),
                        {"skip_exit_check"});
}

/// 0 for a full unroll.
uint64_t factorOf(const Pragma &pragma) {
  return pragma.has("off") ? 1 : numberOf(pragma, "factor").value_or(0);
}

/// The schedule relies on the facts of its loop, so those must say as much as the pragma.
Verdict judgePromise(const Pragma &pragma, const LoopInfo &info, const Region &body) {
  if (wordOf(pragma, "type") == "intra")
    return relaxed("accesses within one iteration keep their order");
  std::set<const Memory *> stored;
  walk(body, [&](const Op &op) {
    if (op.is(Opcode::Store) && llvm::is_contained(op.memory->pragmas, &pragma))
      stored.insert(op.memory);
  });
  if (stored.empty())
    return relaxed("no store to its variable is left here");
  const bool isDependent =
      pragma.find("dependent") ? pragma.has("dependent") : pragma.find("distance") != nullptr;
  const uint64_t distance = isDependent ? numberOf(pragma, "distance").value_or(1) : UINT64_MAX;
  const std::string direction = wordOf(pragma, "direction");
  for (const Memory *memory : stored)
    for (const auto [kind, name] : llvm::enumerate(std::array{"raw", "war", "waw"})) {
      const auto keepsIt = [&](const DependenceFact &fact) {
        return fact.memory == memory && static_cast<size_t>(fact.kind) == kind &&
               fact.distance.value_or(UINT64_MAX) >= distance;
      };
      if (distance > 1 && (direction.empty() || direction == name) &&
          llvm::none_of(info.dependences, keepsIt))
        return relaxed(
            fmt::format("less is assumed of '{}' once it is merged or unrolled", info.name));
    }
  return honoured();
}

void judgeDependence(const Pragma &pragma, const Verdict &verdict, Findings &findings) {
  findings.judge(pragma, pragma.variable.empty() ? ignored("it names no variable") : verdict,
                 {"class", "type", "direction", "distance", "dependent"});
}

void judgeTripCount(const Pragma &pragma, const LiveLoop &live, Findings &findings) {
  const bool isAsWritten = !live.isMerged() && live.info.copies == 0;
  const bool isKnown = live.info.knownTrips || live.loop.constantTrips();
  findings.judge(
      pragma,
      honouredIf(isAsWritten && !isKnown && live.info.maxTripsHint,
                 relaxed(isKnown       ? "the trip count is known"
                         : isAsWritten ? "it has no constant maximum"
                                       : "it informs estimates, but not of the loop as written")),
      {"min", "max", "avg"});
}

void judgeLoop(const LiveLoop &live, Findings &findings) {
  const LoopInfo &info = live.info;
  if (info.pipelinePragma != nullptr)
    judgePipeline(*info.pipelinePragma, judgeOwnPipeline(live), findings);
  for (const Pragma *pragma : info.pragmas) {
    if (pragma->name == "pipeline" && live.isPipeline() && !info.pipelineOff)
      judgePipeline(*pragma, judgeInterval(*pragma, live.built.ii, live.built.limit), findings);
    else if (pragma->name == "unroll")
      judgeUnrolling(*pragma,
                     honouredIf(std::max<uint64_t>(info.copies, 1) == factorOf(*pragma),
                                relaxed(fmt::format("'{}' is not unrolled by that", info.name))),
                     findings);
    else if (pragma->name == "loop_flatten")
      findings.judge(*pragma,
                     honouredIf(live.isMerged() != pragma->has("off"),
                                relaxed(fmt::format("'{}' is {}merged with another loop", info.name,
                                                    live.isMerged() ? "" : "not "))),
                     {"off"});
    else if (pragma->name == "loop_tripcount")
      judgeTripCount(*pragma, live, findings);
    else if (pragma->name == "dependence")
      judgeDependence(*pragma, judgePromise(*pragma, *live.loop.info, live.loop.body), findings);
  }
}

/// For a pragma whose loop or function has become straight-line code.
void judgeDissolved(const Pragma &pragma, const std::string &reason, Findings &findings) {
  if (pragma.name == "pipeline")
    judgePipeline(pragma, relaxed(reason), findings);
  else if (pragma.name == "dependence")
    judgeDependence(pragma, relaxed(reason), findings);
  else if (pragma.name == "loop_flatten" || pragma.name == "loop_tripcount")
    findings.judge(pragma, relaxed(reason), {"off", "min", "max", "avg"});
}

void judgeFormerLoop(const LoopInfo &info, Findings &findings) {
  const std::string reason = info.repeatsCall || info.copies == 0
                                 ? "its iterations or calls do not overlap by themselves"
                                 : fmt::format("'{}' is unrolled fully", info.name);
  if (info.pipelinePragma != nullptr && (info.copies != 0 || info.repeatsCall))
    judgeDissolved(*info.pipelinePragma, reason, findings);
  for (const Pragma *pragma : info.pragmas) {
    const uint64_t factor = factorOf(*pragma);
    if (pragma->name == "unroll" && info.copies != 0)
      judgeUnrolling(*pragma, honouredIf(factor == 0 || factor >= info.copies, relaxed(reason)),
                     findings);
    else if (info.copies != 0 || info.repeatsCall || pragma->name == "pipeline")
      judgeDissolved(*pragma, reason, findings);
  }
}

void judgeRegion(const Op &region, Findings &findings) {
  for (const Task *task : region.tasks)
    for (const Pragma *pragma : task->info->pragmas) {
      if (pragma->name == "inline")
        findings.judge(*pragma, honoured(), {"off"});
      if (pragma->name != "dataflow")
        continue;
      findings.judge(*pragma, honouredIf(region.tasks.size() > 1, relaxed("its tasks are merged")));
      findings.judgeOptions(*pragma,
                            honouredIf(task->info->after.empty(),
                                       relaxed("a task waits for the one that fills its array")),
                            {"disable_start_propagation"});
    }
}

void judgeFunctions(const Kernel &kernel, Findings &findings) {
  std::map<std::string_view, std::set<const TaskInfo *>> instances;
  const Instances firsts(kernel);
  walk(kernel.body->top, [&](const Op &op) {
    for (const Task *task : op.tasks)
      instances[task->info->function].insert(firsts[task->info]);
  });
  for (const TaskInfo &info : kernel.taskInfos) {
    if (!isInlinedCopy(info))
      continue;
    instances[info.function].insert(&info);
    if (const Pragma *pragma = findPragma(info.pragmas, "inline"))
      findings.judge(
          *pragma,
          relaxed("it is inlined all the same where a call would hold up a loop or the design"),
          {"off"});
  }
  for (const Pragma &pragma : kernel.pragmas) {
    const std::string function = limitedFunction(pragma);
    const auto limit = numberOf(pragma, "limit");
    if (function.empty() || !limit)
      continue;
    findings.judge(pragma,
                   !instances.contains(function)
                       ? ignored(fmt::format("the design calls no function '{}'", function))
                       : honouredIf(instances[function].size() <= *limit,
                                    relaxed(fmt::format("'{}' is built more often: its calls are "
                                                        "in a pipeline or in different tasks, or "
                                                        "are unlike each other",
                                                        function))),
                   {"type", "instances", "limit"});
  }
}

void judgeCalls(const Kernel &kernel, Findings &findings) {
  if (kernel.pipelinePragma == nullptr)
    return;
  const unsigned interval = hardware::callIntervalOf(kernel);
  Pragmas pragmas = {kernel.pipelinePragma};
  if (kernel.calls != nullptr)
    attach(pragmas, kernel.calls->pragmas);
  for (const Pragma *pragma : pragmas)
    if (pragma->name == "pipeline")
      judgePipeline(*pragma,
                    interval == 0
                        ? relaxed("calls do not overlap")
                        : judgeInterval(*pragma, interval,
                                        kernel.calls ? kernel.schedule()[*kernel.calls].limit : ""),
                    findings);
    else if (pragma->name == "dependence" && interval != 0)
      judgeDependence(*pragma, judgePromise(*pragma, *kernel.calls, kernel.body->top), findings);
}

/// The front end has inlined these, or found that their loops run at most once.
void judgeInlined(const Pragma &pragma, Findings &findings) {
  const std::string &name = pragma.name;
  if (name == "inline")
    findings.judge(
        pragma,
        honouredIf(!pragma.has("off"),
                   relaxed("it is inlined all the same, so each call has hardware of its own")),
        {"off", "recursive", "region", "self", "all"});
  else if (name == "function_instantiate" || name == "top")
    findings.judge(pragma, honoured(), {"variable"});
  else if ((name == "expression_balance" && !pragma.has("off")) ||
           (name == "pipeline" && pragma.has("off")))
    findings.judge(pragma, honoured(), {"off"});
  else if (name == "occurrence")
    findings.judge(pragma, relaxed("its code is built to run in every iteration"),
                   {"cycle", "off"});
  else if (name == "unroll")
    judgeUnrolling(pragma, honoured(), findings);
  else if (name == "dataflow")
    findings.judge(pragma, relaxed("it has no two tasks that could run side by side"),
                   {"disable_start_propagation"});
  else
    judgeDissolved(pragma, "no loop of its own is left", findings);
}

} // namespace

void judgeControl(const Kernel &kernel, bool remains, Findings &findings) {
  if (remains) {
    for (const LoopInfo &info : kernel.loopInfos)
      judgeFormerLoop(info, findings);
    for (const Pragma *pragma : kernel.topPragmas)
      judgeInlined(*pragma, findings);
    return;
  }
  judgeCalls(kernel, findings);
  judgeFunctions(kernel, findings);
  walk(kernel.body->top, [&](const Op &op) {
    judgeRegion(op, findings);
    if (!op.is(Opcode::Loop))
      return;
    const Schedule::Pipeline &built = kernel.schedule()[*op.loop->info];
    judgeLoop({*op.loop->info, *op.loop, built}, findings);
    for (const LoopInfo *outer : op.loop->info->absorbed)
      judgeLoop({*outer, *op.loop, built}, findings);
  });
  for (const ReductionRequest &request : kernel.reductions)
    if (request.isApplied || request.order == ReductionRequest::Order::Source)
      findings.judge(*request.pragma, honoured(), {"order"});
}

} // namespace weir::audit
