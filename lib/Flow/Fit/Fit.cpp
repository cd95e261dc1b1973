#include "Fit.h"

#include "Passes/Transforms/Legality.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Verifier.h"
#include "weir/Support/Progress.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::fit {
namespace {

using Key = FitTarget::Key;

void settle(const Kernel &kernel, const Pragma &pragma, Verdict verdict, FitResult &result) {
  const auto own =
      llvm::find_if(kernel.pragmas, [&](const Pragma &each) { return &each == &pragma; });
  const auto place = static_cast<size_t>(own - kernel.pragmas.begin());
  if (Verdict &known = result.verdicts.try_emplace(place, verdict).first->second;
      verdict.status > known.status)
    known = std::move(verdict);
}

Choices transform(Kernel &kernel, const Choices &choices, PassContext &context) {
  progress = {"transform", kernel.location};
  Choices applied = transformLoops(kernel, choices, context);
  context.afterPass("transform", kernel);
  return applied;
}

FitResult followTable(Kernel &kernel, const Pragmas &table, PassContext &context) {
  const Choices applied = transform(kernel, choicesOf(table), context);
  FitResult result;
  for (const Pragma *pragma : table) {
    settle(kernel, *pragma,
           choicesOf({pragma}, applied) == applied
               ? Verdict{Verdict::Status::Honoured}
               : Verdict{Verdict::Status::Ignored,
                         "it names no loop or port of the kernel, or asks for what "
                         "weir cannot prove legal"},
           result);
  }
  return result;
}

/// The `performance` pragmas with a target, each with its loop, or null for the top function.
std::vector<std::pair<const Pragma *, const LoopInfo *>> findTargets(Kernel &kernel,
                                                                     const Device &device) {
  std::vector<std::pair<const Pragma *, const LoopInfo *>> targets;
  const auto add = [&](const Pragmas &pragmas, const LoopInfo *loop) {
    if (const Pragma *pragma = findPragma(pragmas, "performance");
        pragma && targetOf(*pragma, device))
      targets.emplace_back(pragma, loop);
  };
  // A task that is one nest takes as long as that nest.
  for (const Task &task : kernel.body->tasks)
    if (const Pragma *pragma = findPragma(task.info->pragmas, "performance"))
      if (const auto nests = transforms::loopsIn(task.body); nests.size() == 1)
        attach(nests.front()->info->pragmas, pragma);
  add(kernel.topPragmas, nullptr);
  for (const LoopInfo &info : kernel.loopInfos)
    add(info.pragmas, &info);
  return targets;
}

void judgeTarget(const Kernel &kernel, const Pragma &pragma, const LoopInfo *loop,
                 const Trial &best, PassContext &context, FitResult &result) {
  const auto target = static_cast<double>(targetOf(pragma, context.device).value_or(1));
  const auto nest = llvm::find_if(
      best.excesses, [&](const auto &each) { return loop && each.first.contains(loop->name); });
  if (loop && nest == best.excesses.end())
    return;
  const double cycles = loop ? nest->second * target : best.likelyCycles;
  if (cycles <= target)
    return settle(kernel, pragma, {Verdict::Status::Honoured}, result);
  const std::string reason = fmt::format("the nearest design takes {:.0f} cycles, not {:.0f}: {}",
                                         cycles, target, best.limit);
  settle(kernel, pragma, {Verdict::Status::Relaxed, reason}, result);
  context.diagnostics.report(warning("performance-missed", pragma.location, reason));
}

void reportUnknownTrips(const Kernel &kernel, const Goal &goal, Diagnostics &diagnostics) {
  const std::vector<Loop *> frames = goal.frames ? frameLoopsOf(kernel) : std::vector<Loop *>();
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop) && !op.loop->constantTrips() && !op.loop->info->maxTripsHint &&
        nominalTrips(*op.loop) == 1 && !llvm::is_contained(frames, op.loop))
      diagnostics.report(
          warning("fit-unknown-trips", op.loop->info->location,
                  fmt::format("'{}' has no known bound, so the target counts one iteration of it",
                              op.loop->info->name))
              .help("assert its bound, or give it '#pragma HLS loop_tripcount max=N'; for a loop "
                    "over frames, use --fit interval=N"));
  });
}

std::optional<Diagnostic> missOf(const Kernel &kernel, const FitTarget &target, const Trial &best) {
  FitFigures figures = best.figures;
  figures[Key::Cycles] = static_cast<uint64_t>(std::min(best.likelyCycles, 1e18));
  for (const size_t key : {Key::Dsp, Key::Lut, Key::Ff, Key::Bram, Key::Cycles})
    if (const auto limit = target[key]; limit && figures[key] > *limit)
      return error("fit-missed", kernel.location,
                   fmt::format("no design meets {0}={1}, and the nearest has {0}={2}: {3}",
                               key == Key::Cycles && target.isInterval ? "interval" : fitKeys[key],
                               *limit, figures[key],
                               key == Key::Cycles ? best.limit : "fewer lanes would save no more"))
          .help("the nearest design has been written; relax the target, or lift that limit");
  return std::nullopt;
}

/// Where a call takes any number of frames, only the interval between them can be made least.
void aimAtFrames(const Kernel &kernel, Goal &goal) {
  const std::vector<Loop *> loops = frameLoopsOf(kernel);
  auto &cycles = goal.limits[Key::Cycles];
  if (loops.empty() || (!goal.limits.isInterval && (goal.savesArea || nominalTrips(*loops[0]) > 1)))
    return;
  const Port *frames = portCounting(*loops.front());
  goal.frames = llvm::find_if(kernel.ports, [&](const Port &port) { return &port == frames; }) -
                kernel.ports.begin();
  if (cycles)
    cycles = llvm::SaturatingMultiplyAdd(*cycles, nominalFrames, nominalFrames - 1);
}

} // namespace

FitResult fitKernel(Kernel &kernel, const std::optional<FitTarget> &target, PassContext &context,
                    Finisher finish, bool isStrict, Design *built) {
  Pragmas table = kernel.topPragmas;
  std::erase_if(table, [](const Pragma *pragma) { return pragma->name != "transform"; });
  if (!table.empty() && target)
    fail(error("fit-and-transform", table.front()->location,
               "this fixes the choices that --fit would search")
             .help("leave out one of the two"),
         ExitCode::Usage);
  if (!table.empty())
    return followTable(kernel, table, context);

  const auto targets = findTargets(kernel, context.device);
  if (!target && (targets.empty() || !context.infer))
    return {};
  Goal goal{target.value_or(FitTarget{})};
  auto &cycles = goal.limits[Key::Cycles];
  if (!targets.empty() && !targets.front().second)
    cycles = std::min(cycles.value_or(UINT64_MAX),
                      targetOf(*targets.front().first, context.device).value_or(UINT64_MAX));
  goal.isLocal = !target && !cycles;
  goal.savesArea = goal.isLocal || cycles;
  const FitTarget asked = goal.limits;
  if (targets.empty())
    aimAtFrames(kernel, goal);
  progress = {"fit", kernel.location};
  reportUnknownTrips(kernel, goal, context.diagnostics);
  Outcome outcome = search(kernel, goal, context, finish, isStrict);
  for (Trial &trial : outcome.trials)
    if (goal.frames) {
      trial.figures[Key::Cycles] /= nominalFrames;
      trial.likelyCycles /= nominalFrames;
    }
  const Trial &best = outcome.trials[outcome.best];
  if (best.choices && !built)
    transform(kernel, *best.choices, context);

  const Choices choices = best.choices.value_or(Choices{});
  FitResult result{.target = asked,
                   .decisions = explain(*outcome.design.hls, choices),
                   .directives = printDirectives(kernel, choices)};
  if ((goal.frames || asked.isInterval) && best.figures[Key::Cycles] != 0)
    result.interval = best.figures[Key::Cycles];
  for (const auto &[pragma, loop] : targets)
    judgeTarget(kernel, *pragma, loop, best, context, result);
  for (const Trial &trial : outcome.trials)
    result.candidates.push_back(trial.figures);
  if (cycles && best.figures[Key::Cycles] == 0)
    context.diagnostics.report(
        warning("fit-unconfirmed", kernel.location,
                fmt::format("the cycles of the whole design are too irregular to count; those of "
                            "its nests suggest {:.0f}",
                            best.likelyCycles))
            .help("measure them with weir verify"));
  result.miss = missOf(kernel, target.value_or(FitTarget{}), best);
  if (!goal.savesArea || result.miss)
    result.limit = best.limit;
  if (built) {
    *built = std::move(outcome.design);
    verifyKernel(*built->hls, Phase::Banked);
    verifyKernel(*built->rtl, Phase::Scheduled);
    for (const Diagnostic &diagnostic : outcome.diagnostics)
      context.diagnostics.report(diagnostic);
  }
  return result;
}

} // namespace weir::fit
