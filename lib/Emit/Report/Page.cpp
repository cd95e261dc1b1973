// report.html: one file, with no script and nothing to fetch.

#include "Facts.h"

#include "weir/Emit/Hls.h"
#include "weir/Hardware/Signals.h"
#include "weir/Support/SourceText.h"
#include "weir/Support/Xml.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/MapVector.h>

#include <map>

namespace weir::report {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --paper: #fff; --panel: #f4f6f9;
  --rule: #d9dee6; --loop: #dbe9ff; --store: #fff1cf; --good: #166534; --bad: #b42318; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e5e9f0; --soft: #9aa5b5; --paper: #14181f; --panel: #1d232d; --rule: #353e4c;
    --loop: #1e3a5f; --store: #4a3d1a; --good: #6ee7a0; --bad: #ff9b8f; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 76rem; margin: 0 auto; padding: 1.5rem; }
h1 { margin: 0; overflow-wrap: anywhere; } h2 { margin: 2rem 0 .5rem; } h3 { font: bold 14px monospace; }
p { color: var(--soft); margin: .25rem 0; }
dl { display: flex; flex-wrap: wrap; gap: .75rem; }
dl div { background: var(--panel); border-radius: 6px; padding: .5rem 1rem; }
dt { color: var(--soft); font-size: 13px; } dd { margin: 0; font-size: 20px; font-weight: 600; }
section > div { overflow-x: auto; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.25rem .25rem 0; }
th { color: var(--soft); font-weight: 500; } tr { border-bottom: 1px solid var(--rule); }
.source { width: 100%; font-size: 13px; } .source tr { border: 0; } .source td { padding: 0 .5rem; }
.source td:first-child { color: var(--soft); text-align: right; width: 1%; font-family: monospace; }
.source td:nth-child(2) { font-family: monospace; white-space: pre-wrap; width: 62%; overflow-wrap: anywhere; }
.source .noted { background: var(--panel); } .source tr:target { background: var(--loop); }
.good { color: var(--good); font-weight: 600; } .bad { color: var(--bad); font-weight: 600; }
.share { display: block; min-width: 5.5rem; padding: 0 .25rem; text-align: right;
  background: linear-gradient(var(--loop), var(--loop)) no-repeat; }
a { color: inherit; }
svg { font: 13px system-ui, sans-serif; display: block; }
svg text { fill: var(--ink); text-anchor: middle; } svg .detail { fill: var(--soft); font-size: 11px; }
svg rect { stroke: var(--soft); fill: var(--panel); }
svg .process { fill: var(--loop); } svg .storage { fill: var(--store); }
svg path { stroke: var(--soft); fill: none; } svg marker path { fill: var(--soft); }
)";

using Row = std::vector<std::string>;

/// The cells are HTML already.
std::string table(std::string_view title, const Row &heading, const std::vector<Row> &rows) {
  if (rows.empty())
    return "";
  std::string html = fmt::format("<section><h2>{}</h2><div><table>\n<tr><th>{}</th></tr>\n", title,
                                 fmt::join(heading, "</th><th>"));
  for (const Row &row : rows)
    html += fmt::format("<tr><td>{}</td></tr>\n", fmt::join(row, "</td><td>"));
  return html + "</table></div></section>\n";
}

std::string marked(std::string_view text, bool isGood) {
  return fmt::format("<span class=\"{}\">{}</span>", isGood ? "good" : "bad", xmlText(text));
}

std::string describe(const LoopRow &row) {
  const LoopInfo &info = *row.info;
  if (row.host != nullptr)
    return "merged into " + xmlText(row.host->name);
  if (row.kind == "unrolled" || row.pipeline.ii == 0)
    return std::string(row.kind);
  const bool isMissed = row.missesII();
  std::string html = marked(fmt::format("II {}", row.pipeline.ii), !isMissed);
  if (isMissed)
    html += fmt::format(" (asked {})", *info.requestedII);
  html += fmt::format(", depth {}", row.pipeline.depth);
  if (row.trips)
    html += fmt::format(", {} trips", withCommas(*row.trips));
  return row.pipeline.limit.empty() ? html : html + "; limit: " + xmlText(row.pipeline.limit);
}

/// The parts of the sources around the lines that have something said of them.
class Listing {
public:
  /// Returns a link to the line.
  std::string note(Location location, const std::string &html) {
    if (!location)
      return "";
    const auto entry = files.try_emplace(location.file).first;
    Row &notes = entry->second[location.line];
    if (!html.empty() && !llvm::is_contained(notes, html))
      notes.push_back(html);
    return fmt::format("<a href=\"#f{}l{}\">{}</a>", entry - files.begin(), location.line,
                       xmlText(shortLocation(location)));
  }

  std::string print() const {
    std::string html;
    for (const auto [index, file] : llvm::enumerate(files))
      html += fmt::format("<h3>{}</h3><div><table class=\"source\">\n{}</table></div>\n",
                          xmlText(file.first), printFile(index, file.first, file.second));
    return html.empty() ? "" : "<section><h2>Source</h2>\n" + html + "</section>\n";
  }

private:
  using Notes = std::map<unsigned, Row>;

  static std::string printFile(size_t index, std::string_view file, const Notes &notes) {
    constexpr unsigned linesBefore = 2;
    constexpr unsigned linesAfter = 8;
    constexpr size_t longestLine = 240;
    std::string html;
    unsigned printed = 0;
    for (const unsigned noted : llvm::make_first_range(notes)) {
      const unsigned first = std::max(printed + 1, noted - std::min(noted, linesBefore));
      if (printed != 0 && first > printed + 1)
        html += "<tr><td>&#8942;</td><td></td><td></td></tr>\n";
      unsigned last = noted + linesAfter;
      while (last > noted && sourceLine({file, last}).empty())
        --last;
      for (unsigned line = first; line <= last; printed = line++) {
        const auto found = notes.find(line);
        const Row said = found != notes.end() ? found->second : Row{};
        html += fmt::format("<tr id=\"f{}l{}\"{}><td>{}</td><td>{}</td><td>{}</td></tr>\n", index,
                            line, said.empty() ? "" : " class=\"noted\"", line,
                            xmlText(sourceLine({file, line}).substr(0, longestLine)),
                            fmt::join(said, "<br>"));
      }
    }
    return html;
  }

  llvm::MapVector<std::string_view, Notes, std::map<std::string_view, unsigned>> files;
};

std::string figures(const Facts &facts) {
  const Resources &resources = facts.resources;
  std::string html = "<dl>";
  for (const auto &[label, value] :
       {std::pair{"Cycles", facts.cycles ? withCommas(*facts.cycles) : "depend on data"},
        {"LUT", withCommas(resources.lut)},
        {"FF", withCommas(resources.ff)},
        {"DSP", withCommas(resources.dsp)},
        {"BRAM", withCommas(resources.bram)},
        {"Operations in the unrolled HLS C++", withCommas(facts.expansion)}})
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", label, value);
  return html + "</dl>\n";
}

/// `number`, over a bar that shows its share of `whole`.
std::string withBar(uint64_t number, uint64_t whole) {
  const double percent =
      whole == 0 ? 0 : 100 * static_cast<double>(number) / static_cast<double>(whole);
  return fmt::format(R"(<span class="share" style="background-size: {:.0f}%">{}</span>)", percent,
                     withCommas(number));
}

std::string moduleTable(const Facts &facts, Listing &listing) {
  if (facts.modules.size() < 2)
    return "";
  uint64_t longest = 0;
  for (const ModuleRow &row : facts.modules)
    longest = std::max(longest, row.cycles.value_or(0));
  const Resources &total = facts.resources;
  std::vector<Row> rows;
  for (const ModuleRow &row : facts.modules) {
    const std::string title =
        xmlText(row.title()) + (row.isBottleneck ? " " + marked("bottleneck", false) : "");
    const Resources &own = row.resources;
    const std::string note =
        fmt::format("{}: {}{} LUT, {} DSP, {} BRAM", title,
                    row.cycles ? withCommas(*row.cycles) + " cycles, " : "", withCommas(own.lut),
                    withCommas(own.dsp), withCommas(own.bram));
    rows.push_back({title, listing.note(row.location, note),
                    row.cycles ? withBar(*row.cycles, longest) : "varies",
                    withBar(own.lut, total.lut), withBar(own.ff, total.ff),
                    withBar(own.dsp, total.dsp), withBar(own.bram, total.bram)});
  }
  std::ranges::rotate(rows, rows.begin() + 1);
  return table("Tasks", {"Task", "Source", "Cycles", "LUT", "FF", "DSP", "BRAM"}, rows);
}

std::string loopTable(const Facts &facts, Listing &listing) {
  std::vector<Row> rows;
  for (const LoopRow &row : facts.loops) {
    const std::string result = describe(row);
    rows.push_back({xmlText(row.title()), listing.note(row.info->location, result), result});
  }
  return table("Loops", {"Loop", "Source", "Result"}, rows);
}

std::string storageTable(const Facts &facts, Listing &listing) {
  std::vector<Row> rows;
  for (const StorageRow &row : facts.storage) {
    const std::string name = xmlText(row.name);
    const std::string note = fmt::format("{} {}: {} &times; {} bits", row.role, name,
                                         withCommas(row.elements), row.bits);
    rows.push_back({name, listing.note(row.location, note), std::string(row.role),
                    withCommas(row.elements), std::to_string(row.bits),
                    row.isRegisters ? "registers" : withCommas(row.banks),
                    std::string(row.sizing)});
  }
  return table("Storage", {"Name", "Source", "Role", "Words", "Bits", "Banks", "FIFO depth"}, rows);
}

std::string portTable(const Kernel &kernel) {
  std::vector<Row> rows;
  for (const Port &port : kernel.ports) {
    std::string shape;
    for (const uint64_t size : port.shape)
      shape += size != 0 ? fmt::format("[{}]", size) : "[]";
    rows.push_back({xmlText(port.name + shape), xmlText(port.rtlName),
                    std::string(protocolName(port.protocol)), std::string(directionOf(port)),
                    std::to_string(port.element.bits), describeSplits(port)});
  }
  return table("Ports", {"Port", "In the RTL", "Protocol", "Direction", "Bits", "Split"}, rows);
}

std::string packingTable(const Facts &facts) {
  std::vector<Row> rows = packingRows(facts.model);
  for (Row &row : rows)
    llvm::transform(row, row.begin(), xmlText);
  return table("The model's frames", packingHeading, rows);
}

std::string busTable(const Facts &facts, Listing &listing) {
  std::vector<Row> rows;
  for (const Op *op : facts.busAccesses) {
    const std::string result = marked(op->inBurst ? "bursts" : "single transfers", op->inBurst);
    rows.push_back({xmlText(op->memory->port->name), listing.note(op->location, result),
                    op->is(Opcode::Load) ? "read" : "write", result});
  }
  return table("Bus accesses", {"Port", "Source", "Access", "Result"}, rows);
}

std::string pragmaTable(const Audit &audit, Listing &listing) {
  std::vector<Row> rows;
  for (const auto &[pragma, verdict] : audit) {
    const auto &[status, reason] = verdict.whole;
    const bool isHonoured = status == Verdict::Status::Honoured;
    const std::string result =
        (status == Verdict::Status::Relaxed ? "<strong>relaxed</strong>"
                                            : marked(weir::nameOf(status), isHonoured)) +
        (reason.empty() ? "" : ": " + xmlText(reason));
    rows.push_back({xmlText(pragma->name + " " + pragma->options),
                    listing.note(pragma->location, isHonoured ? "" : result), result});
  }
  return table("Pragmas", {"Pragma", "Source", "Result"}, rows);
}

std::string remarkTable(const Facts &facts, Listing &listing) {
  std::vector<Row> rows;
  for (const Diagnostic &diagnostic : facts.diagnostics) {
    const std::string kind =
        diagnostic.severity == Severity::Remark ? "remark" : marked("warning", false);
    const std::string message = xmlText(diagnostic.message);
    rows.push_back(
        {kind, listing.note(diagnostic.location, kind + ": " + message),
         message + (diagnostic.remedy.empty() ? "" : "<p>" + xmlText(diagnostic.remedy) + "</p>"),
         xmlText(diagnostic.name)});
  }
  return table("Warnings and remarks", {"Kind", "Source", "Message", "Name"}, rows);
}

} // namespace

std::string printPage(const Facts &facts) {
  const std::string name = xmlText(facts.kernel.name);
  std::string html =
      fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} - weir</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p>Compiled by weir for {2} at {3}. Cycles and resources are estimates.</p>
)",
                  name, style, nameOf(facts.device.family), describeClock(facts.device));
  html += figures(facts);
  Listing listing;
  html += moduleTable(facts, listing);
  html += "<section><h2>Graph</h2><div>\n" + drawGraph(facts) + "</div></section>\n";
  html += loopTable(facts, listing);
  html += storageTable(facts, listing);
  html += portTable(facts.kernel);
  html += packingTable(facts);
  html += busTable(facts, listing);
  html += remarkTable(facts, listing);
  html += pragmaTable(facts.audit, listing);
  return html + listing.print() + "</body>\n</html>\n";
}

} // namespace weir::report
