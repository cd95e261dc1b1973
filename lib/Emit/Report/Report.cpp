#include "weir/Emit/Report.h"

#include "Facts.h"
#include "weir/Analysis/TaskPlace.h"
#include "weir/Emit/Hls.h"
#include "weir/Schedule/Schedule.h"
#include "weir/Target/Timing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Path.h>

namespace weir {
namespace report {
namespace {

llvm::DenseSet<const LoopInfo *> loopsInCalls(const Kernel &kernel) {
  llvm::DenseSet<const LoopInfo *> loops;
  walk(kernel.body->top, [&](Op &call) {
    if (isCall(call))
      walk({&call}, [&](const Op &op) {
        if (op.is(Opcode::Loop)) {
          loops.insert(op.loop->info);
          loops.insert_range(op.loop->info->absorbed);
        }
      });
  });
  return loops;
}

std::vector<LoopRow> listLoops(const Kernel &kernel) {
  const Schedule &schedule = kernel.schedule();
  llvm::DenseMap<const LoopInfo *, LoopRow> present;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop))
      return;
    const LoopInfo *info = op.loop->info;
    const std::optional<uint64_t> trips =
        op.loop->isCounted() ? op.loop->constantTrips() : std::nullopt;
    present[info] = {info,
                     schedule[*info].ii != 0 && !info->pipelineOff ? "pipelined" : "sequential",
                     nullptr, trips ? trips : info->knownTrips};
    for (const LoopInfo *outer : info->absorbed)
      present.try_emplace(outer, LoopRow{outer, "merged", info});
  });
  std::vector<LoopRow> rows;
  // Each call of a function has a record of its loops; one row says that they are gone.
  std::set<std::string> gone;
  for (const LoopInfo &info : kernel.loopInfos) {
    if (const auto found = present.find(&info); found != present.end())
      rows.push_back(found->second);
    else if (info.repeatsCall && schedule[info].depth != 0)
      rows.push_back({&info, "pipelined"});
    else if (!info.isHelper && !info.repeatsCall && gone.insert(info.location.str()).second)
      rows.push_back({&info, "unrolled"});
  }
  const auto tasks = tasksOfLoops(kernel);
  for (LoopRow &row : rows) {
    row.pipeline = schedule[*row.info];
    row.task = tasks.lookup(row.info);
    row.place = callInTopFile(kernel, row.info->location,
                              row.task != nullptr ? row.task->location : Location{});
  }
  // Each call of a function that is not inlined has a copy of its loops.
  std::set<std::tuple<std::string, std::string, unsigned, unsigned>> listed;
  const llvm::DenseSet<const LoopInfo *> inCalls = loopsInCalls(kernel);
  std::erase_if(rows, [&](const LoopRow &row) {
    return inCalls.contains(row.info) && !listed
                                              .emplace(row.task->function, row.info->location.str(),
                                                       row.pipeline.ii, row.pipeline.depth)
                                              .second;
  });
  return rows;
}

std::string_view nameOf(Memory::Role role) {
  return role == Memory::Role::Rom ? "rom" : role == Memory::Role::Reuse ? "reuse" : "array";
}

std::string_view nameOf(Channel::Sizing sizing) {
  constexpr std::array names{"default", "requested", "proved", "observed"};
  return names.at(static_cast<size_t>(sizing));
}

std::vector<StorageRow> listStorage(const Kernel &kernel, const hardware::Netlist &netlist) {
  std::vector<StorageRow> rows;
  const std::vector<Memory *> used = usedMemories(kernel.body->top);
  const llvm::DenseSet<const Memory *> isUsed(used.begin(), used.end());
  // Each call of a shared function has a record of the arrays that became its registers.
  std::set<std::string> promoted;
  const auto isRegisters = [&](const Memory &memory) {
    return memory.isPromoted && (memory.declaredIn.empty() ||
                                 promoted.insert(memory.declaredIn + memory.location.str()).second);
  };
  for (const Memory &memory : kernel.memories)
    if (memory.port == nullptr && (isRegisters(memory) || isUsed.contains(&memory)))
      rows.push_back({memory.name, memory.location, nameOf(memory.role), memory.elements(),
                      memory.element.width, memory.isPromoted ? memory.elements() : memory.banks(),
                      memory.isPromoted || memory.isRegisters()});
  for (const Channel *channel : usedChannels(kernel.body->top))
    if (channel->port == nullptr)
      rows.push_back({channel->name, channel->location, "fifo", channel->depth,
                      channel->element.width, 1, false, nameOf(channel->sizing)});
  for (const BusBuffer &buffer : busBuffers(netlist))
    rows.push_back({buffer.name, buffer.location, "fifo", buffer.depth, buffer.bits, 1, false,
                    nameOf(Channel::Sizing::Default)});
  return rows;
}

std::vector<const Op *> listBusAccesses(const Body &body) {
  std::vector<const Op *> accesses;
  walk(body.top, [&](const Op &op) {
    if (op.isAccess() && op.memory->port != nullptr &&
        op.memory->port->protocol == Protocol::AxiMaster)
      accesses.push_back(&op);
  });
  return accesses;
}

/// Calls that do not overlap start `cycles` apart. Tasks that repeat their own calls keep the pace
/// of the slowest.
std::optional<uint64_t> intervalOf(const Kernel &kernel, std::optional<uint64_t> cycles) {
  if (const unsigned interval = hardware::callIntervalOf(kernel))
    return interval;
  std::optional<uint64_t> slowest;
  bool isKnown = true;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.is(Opcode::Loop))
      return;
    const LoopInfo &info = *op.loop->info;
    isKnown &= info.repeatsCall && op.loop->isInnermost();
    if (info.repeatsCall)
      slowest = std::max<uint64_t>(slowest.value_or(0), kernel.schedule()[info].ii);
  });
  if (!slowest)
    return cycles;
  return isKnown ? slowest : std::nullopt;
}

} // namespace

std::string_view nameOf(Family family) {
  constexpr std::array names{"xcup", "xc7", "ice40", "generic"};
  return names.at(static_cast<size_t>(family));
}

std::string_view nameOf(Severity severity) {
  return severity == Severity::Remark ? "remark" : "warning";
}

std::string_view directionOf(const Port &port) {
  if (port.passing == Port::Passing::Return)
    return "out";
  return port.isWritten ? (port.isRead ? "inout" : "out") : "in";
}

std::string describeSplits(const Port &port) {
  std::vector<std::string> parts;
  for (const auto [position, split] : llvm::enumerate(port.splits))
    if (split.kind == Split::Kind::Complete)
      parts.push_back(fmt::format("complete in dimension {}", position + 1));
    else if (split.kind != Split::Kind::None)
      parts.push_back(fmt::format("{} by {} in dimension {}",
                                  split.kind == Split::Kind::Cyclic ? "cyclic" : "block",
                                  split.factor, position + 1));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string withCommas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3; at -= 3)
    text.insert(at - 3, ",");
  return text;
}

std::string shortLocation(Location location) {
  return location
             ? fmt::format("{}:{}", llvm::sys::path::filename(location.file).str(), location.line)
             : "";
}

std::string describeClock(const Device &device) {
  return fmt::format("{} ns", device.clockPicoseconds / 1000.0);
}

} // namespace report

Report emitReport(const Kernel &hls, const Kernel &rtl, const hardware::Netlist &netlist,
                  const Device &device, const Diagnostics &diagnostics, const Audit &audit,
                  const FitResult &fit, const ImportedModel *model) {
  const std::optional<uint64_t> cycles = estimateCycles(rtl);
  const std::vector<report::ModuleRow> modules = report::listModules(rtl, netlist, device, cycles);
  Resources resources;
  for (const report::ModuleRow &row : modules)
    resources += row.resources;
  const report::Facts facts{.kernel = hls,
                            .device = device,
                            .diagnostics = diagnostics.all(),
                            .audit = audit,
                            .fit = fit,
                            .model = model,
                            .cycles = cycles,
                            .nominalCycles = cycles ? *cycles : nominalCycles(rtl),
                            .interval =
                                fit.interval ? fit.interval : report::intervalOf(rtl, cycles),
                            .pathPicoseconds = longestPath(rtl, device),
                            .expansion = predictExpansion(*hls.body),
                            .resources = resources,
                            .modules = modules,
                            .loops = report::listLoops(hls),
                            .storage = report::listStorage(rtl, netlist),
                            .busAccesses = report::listBusAccesses(*hls.body)};
  Report result{
      {{"report.json", report::printJson(facts)}, {"report.html", report::printPage(facts)}},
      report::printSummary(facts)};
  if (!fit.directives.empty())
    result.files["fit.tcl"] = fit.directives;
  return result;
}

} // namespace weir
