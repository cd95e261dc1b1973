#include "Facts.h"

#include "weir/Hardware/Signals.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::report {
namespace {

using Row = std::vector<std::string>;

constexpr size_t mostRows = 8;
constexpr size_t mostModules = 16;

/// Aligned columns under `heading`, cut to `most` rows.
std::string tabulate(const Row &heading, std::vector<Row> rows,
                     std::string_view rest = "report.html", size_t most = mostRows) {
  if (rows.empty())
    return "";
  const size_t hidden = rows.size() - std::min(rows.size(), most);
  rows.resize(rows.size() - hidden);
  rows.insert(rows.begin(), heading);
  std::vector<size_t> widths(heading.size());
  for (const Row &row : rows)
    for (const auto [width, cell] : llvm::zip(widths, row))
      width = std::max(width, cell.size());
  std::string text = "\n";
  for (const Row &row : rows) {
    std::string line;
    for (const auto [width, cell] : llvm::zip(widths, row))
      line += fmt::format("  {:{}}", cell, width);
    text += llvm::StringRef(line).rtrim().str() + '\n';
  }
  return hidden == 0 ? text : text + fmt::format("  and {} more in {}\n", hidden, rest);
}

std::string moduleTable(const Facts &facts) {
  if (facts.modules.size() < 2)
    return "";
  std::vector<ModuleRow> modules = facts.modules;
  std::ranges::rotate(modules, modules.begin() + 1);
  if (modules.size() > mostModules)
    llvm::stable_sort(modules, [](const ModuleRow &a, const ModuleRow &b) {
      return std::pair(a.isBottleneck, a.resources.lut) >
             std::pair(b.isBottleneck, b.resources.lut);
    });
  std::vector<Row> rows;
  rows.reserve(modules.size());
  for (const ModuleRow &row : modules)
    rows.push_back({row.title(), shortLocation(row.location),
                    row.cycles ? withCommas(*row.cycles) : "varies", withCommas(row.resources.lut),
                    withCommas(row.resources.ff), withCommas(row.resources.dsp),
                    withCommas(row.resources.bram), row.isBottleneck ? "bottleneck" : ""});
  return tabulate({"Task", "Source", "Cycles", "LUT", "FF", "DSP", "BRAM", ""}, std::move(rows),
                  "report.html", mostModules);
}

std::string loopTable(const Facts &facts) {
  std::vector<LoopRow> loops = facts.loops;
  std::erase_if(loops, [](const LoopRow &row) {
    return row.pipeline.ii == 0 || row.kind == "merged" || row.kind == "unrolled";
  });
  if (loops.size() > mostRows)
    llvm::stable_sort(
        loops, [](const LoopRow &a, const LoopRow &b) { return a.missesII() && !b.missesII(); });
  std::vector<Row> rows;
  for (const LoopRow &row : loops) {
    const LoopInfo &info = *row.info;
    rows.push_back(
        {row.title(), shortLocation(row.place), row.trips ? withCommas(*row.trips) : "varies",
         std::to_string(row.pipeline.ii) +
             (row.missesII() ? fmt::format(" (asked {})", *info.requestedII) : ""),
         std::to_string(row.pipeline.depth),
         row.pipeline.ii > 1 ? row.pipeline.limit.substr(0, row.pipeline.limit.find(';')) : ""});
  }
  return tabulate({"Loop", "Source", "Trips", "II", "Depth", "Limit"}, std::move(rows));
}

std::string storageTable(const Facts &facts) {
  std::vector<StorageRow> storage = facts.storage;
  llvm::stable_sort(storage, [](const StorageRow &a, const StorageRow &b) {
    return a.elements * a.bits > b.elements * b.bits;
  });
  std::vector<Row> rows;
  rows.reserve(storage.size());
  for (const StorageRow &row : storage)
    rows.push_back({row.name, std::string(row.role), withCommas(row.elements),
                    std::to_string(row.bits),
                    row.isRegisters       ? "registers"
                    : !row.sizing.empty() ? fmt::format("{} depth", row.sizing)
                    : row.banks > 1       ? fmt::format("{} banks", withCommas(row.banks))
                                          : ""});
  return tabulate({"Storage", "Role", "Words", "Bits", "Layout"}, std::move(rows));
}

std::string changedPorts(const Kernel &kernel) {
  std::vector<Row> rows;
  for (const Port &port : kernel.ports)
    if (port.passing != Port::Passing::Return && (port.rtlName != port.name || bankCount(port) > 1))
      rows.push_back({port.name, port.rtlName, describeSplits(port)});
  return tabulate({"Port", "In the RTL", "Split"}, std::move(rows));
}

std::string fitTable(const FitResult &fit) {
  if (fit.candidates.empty())
    return "";
  std::vector<Row> rows;
  rows.reserve(fit.decisions.size());
  for (const FitResult::Decision &decision : fit.decisions)
    rows.push_back({decision.subject, shortLocation(decision.location), decision.text});
  return fmt::format("  Fit: {}the best of {} built{}{}{}.\n",
                     fit.interval ? fmt::format("{} cycles a frame, ", *fit.interval) : "",
                     fit.candidates.size(),
                     rows.empty() ? " is the source as written" : ", saved in fit.tcl",
                     fit.limit.empty() ? "" : "; ", fit.limit) +
         tabulate({"Fitted", "Source", "Choice"}, std::move(rows), "report.json");
}

std::string describeCycles(const Facts &facts) {
  if (!facts.cycles && facts.fit.interval && facts.nominalCycles > *facts.fit.interval)
    return fmt::format("{} cycles a frame, and {} for the first", withCommas(*facts.fit.interval),
                       withCommas(facts.nominalCycles));
  if (!facts.cycles && facts.fit.interval)
    return withCommas(*facts.fit.interval) + " cycles a frame";
  if (!facts.cycles)
    return "cycles depend on the data";
  const bool hasMaster = llvm::any_of(
      facts.kernel.ports, [](const Port &port) { return port.protocol == Protocol::AxiMaster; });
  return fmt::format("{} cycle{}{}", withCommas(*facts.cycles), *facts.cycles == 1 ? "" : "s",
                     hasMaster ? " if its ports never wait" : "");
}

} // namespace

std::string printSummary(const Facts &facts) {
  const Resources &resources = facts.resources;
  std::string text =
      fmt::format("{} on {} at {}: {}\n", facts.kernel.name, nameOf(facts.device.family),
                  describeClock(facts.device), describeCycles(facts));
  text += fmt::format(
      "  Estimated: {} LUT, {} FF, {} DSP, {} BRAM. The HLS C++ unrolls to {} operations.\n",
      withCommas(resources.lut), withCommas(resources.ff), withCommas(resources.dsp),
      withCommas(resources.bram), withCommas(facts.expansion));
  std::array<unsigned, 3> pragmas{};
  for (const auto &[pragma, verdict] : facts.audit)
    ++pragmas.at(static_cast<size_t>(verdict.whole.status));
  if (!facts.audit.empty())
    text += fmt::format("  Pragmas: {} honoured, {} relaxed, {} ignored.\n", pragmas[0], pragmas[1],
                        pragmas[2]);
  return text + fitTable(facts.fit) + moduleTable(facts) + loopTable(facts) + storageTable(facts) +
         changedPorts(facts.kernel) + tabulate(packingHeading, packingRows(facts.model));
}

} // namespace weir::report
