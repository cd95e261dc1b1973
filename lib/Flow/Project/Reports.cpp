// Reports in the forms of Vitis' own, which programs such as hls4ml and FINN read.

#include "Reports.h"

#include "Parts.h"
#include "weir/Emit/Hls.h"
#include "weir/Hardware/Netlist.h"
#include "weir/Hardware/Signals.h"
#include "weir/Passes/NamePorts.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Xml.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <numeric>

namespace weir::project {
namespace {

namespace json = llvm::json;

std::string origin() { return fmt::format("Made by weir {}, not by Vitis", version()); }

std::string numberOrUndef(std::optional<int64_t> number) {
  return number ? std::to_string(*number) : "undef";
}

std::string nanoseconds(unsigned picoseconds) { return fmt::format("{:.2f}", picoseconds / 1e3); }

std::string printLoops(const json::Array &loops) {
  std::string text;
  for (const json::Value &entry : loops) {
    const json::Object &loop = *entry.getAsObject();
    const std::optional<int64_t> trips = loop.getInteger("trips");
    const std::optional<int64_t> ii = loop.getInteger("ii");
    const std::optional<int64_t> depth = loop.getInteger("depth");
    if (loop.getString("kind") != "pipelined" && loop.getString("kind") != "sequential")
      continue;
    std::optional<int64_t> latency;
    if (trips && ii && depth)
      latency = *trips == 0 ? 0 : (*trips - 1) * *ii + *depth;
    std::string fields =
        xmlLeaf("TripCount", numberOrUndef(trips)) + xmlLeaf("Latency", numberOrUndef(latency));
    if (loop.getString("kind") == "pipelined")
      fields +=
          xmlLeaf("PipelineII", numberOrUndef(ii)) + xmlLeaf("PipelineDepth", numberOrUndef(depth));
    std::string name = toIdentifier(*loop.getString("name"));
    std::ranges::replace(name, '$', '_');
    text += xmlGroup(name, fields);
  }
  return text.empty() ? "" : xmlGroup("SummaryOfLoopLatency", text);
}

std::string printPerformance(const Kernel &kernel, const json::Object &report,
                             const Settings &settings) {
  const std::string cycles = numberOrUndef(report.getInteger("cycles"));
  const unsigned overlap = hardware::callIntervalOf(kernel);
  const std::string interval = overlap != 0 ? std::to_string(overlap) : cycles;
  std::string latency = xmlLeaf("unit", "clock cycles");
  for (const std::string kind : {"Best", "Average", "Worst"})
    latency += xmlLeaf(kind + "-caseLatency", cycles);
  if (overlap != 0)
    latency += xmlLeaf("PipelineInitiationInterval", interval);
  latency += xmlLeaf("Interval-min", interval) + xmlLeaf("Interval-max", interval);
  const bool hasTasks = llvm::any_of(kernel.body->top, [](const Op *op) { return isRegion(*op); });
  const std::string period = nanoseconds(settings.clockPicoseconds - settings.margin());
  return xmlGroup("PerformanceEstimates",
                  xmlLeaf("PipelineType", hasTasks       ? "dataflow"
                                          : overlap != 0 ? "yes"
                                                         : "no") +
                      xmlGroup("SummaryOfTimingAnalysis",
                               xmlLeaf("unit", "ns") + xmlLeaf("EstimatedClockPeriod", period)) +
                      xmlGroup("SummaryOfOverallLatency", latency) +
                      printLoops(*report.getArray("loops")));
}

std::string printResources(const Capacity &counts) {
  std::string text;
  for (const auto &[name, count] : {std::pair{"BRAM_18K", counts.bram},
                                    {"DSP", counts.dsp},
                                    {"FF", counts.ff},
                                    {"LUT", counts.lut},
                                    {"URAM", counts.uram}})
    text += xmlLeaf(name, std::to_string(count));
  return text;
}

std::string printArea(const json::Object &used, const Settings &settings) {
  const auto count = [&](const char *name) {
    return static_cast<unsigned>(used.getInteger(name).value_or(0));
  };
  const std::optional<Capacity> available = capacityOf(settings.part);
  return xmlGroup("AreaEstimates",
                  xmlGroup("Resources", printResources({count("bram"), count("dsp"), count("ff"),
                                                        count("lut")})) +
                      xmlGroup("AvailableResources", available ? printResources(*available) : ""));
}

std::string printPins(const Kernel &kernel) {
  std::string text;
  for (const Signal &signal : topSignals(kernel)) {
    llvm::StringRef object = llvm::StringRef(signal.name).drop_back(signal.suffix.size());
    std::string protocol = kernel.control == BlockProtocol::None    ? "ap_ctrl_none"
                           : kernel.control == BlockProtocol::Chain ? "ap_ctrl_chain"
                                                                    : "ap_ctrl_hs";
    if (signal.port == nullptr && object.consume_front("m_axi_"))
      protocol = "m_axi";
    else if (signal.port == nullptr && object.consume_front("s_axi_"))
      protocol = "s_axi";
    else if (signal.port == nullptr || signal.port->passing == Port::Passing::Return)
      object = kernel.name;
    else
      protocol = protocolName(pinProtocol(*signal.port));
    text += xmlGroup("RtlPorts", xmlLeaf("name", signal.name) + xmlLeaf("Object", object) +
                                     xmlLeaf("IOProtocol", protocol) +
                                     xmlLeaf("Dir", signal.isInput ? "in" : "out") +
                                     xmlLeaf("Bits", std::to_string(signal.width)));
  }
  return xmlGroup("InterfaceSummary", text);
}

} // namespace

std::string reportHeading(const std::string &title) {
  // hls4ml skips two lines.
  return fmt::format("\n\n{}\n{}.\n\n", title, origin());
}

Files synthesisReports(const Compiled &compiled, const Settings &settings) {
  const Kernel &kernel = *compiled.design.rtl;
  const json::Value parsed = llvm::cantFail(json::parse(compiled.files.at("report.json")));
  const json::Object &report = *parsed.getAsObject();
  const std::string assignments =
      xmlLeaf("unit", "ns") + xmlLeaf("Part", settings.part) +
      xmlLeaf("TopModelName", topModuleName(kernel)) +
      xmlLeaf("TargetClockPeriod", nanoseconds(settings.clockPicoseconds)) +
      xmlLeaf("ClockUncertainty", nanoseconds(settings.margin())) +
      xmlLeaf("FlowTarget", settings.flow());
  const std::string xml = xmlDocument(
      fmt::format("<!-- {}. -->\n", origin()) +
      xmlGroup("profile", xmlGroup("ReportVersion", xmlLeaf("Version", "weir " + version())) +
                              xmlGroup("UserAssignments", assignments) +
                              printPerformance(kernel, report, settings) +
                              printArea(*report.getObject("resources"), settings) +
                              printPins(kernel)));
  const std::string text = reportHeading("Synthesis of " + kernel.name) + compiled.summary;
  Files files;
  for (const std::string &stem : {topModuleName(kernel) + "_csynth", std::string("csynth")}) {
    files["syn/report/" + stem + ".xml"] = xml;
    files["syn/report/" + stem + ".rpt"] = text;
  }
  return files;
}

std::string cosimulationReport(bool hasPassed, const std::vector<uint64_t> &cycles) {
  const auto row = [](const Words &cells) {
    std::string line = "|";
    for (size_t column = 0; column < 9; ++column)
      line += fmt::format(" {:>12}|", column < cells.size() ? cells[column] : "NA");
    return line + '\n';
  };
  Words result{"Verilog", hasPassed ? "Pass" : "Fail"};
  if (!cycles.empty()) {
    const auto [least, most] = std::ranges::minmax(cycles);
    const uint64_t total = std::reduce(cycles.begin(), cycles.end());
    for (const uint64_t figure : {least, total / cycles.size(), most})
      result.push_back(std::to_string(figure));
    result.insert(result.end(), {"NA", "NA", "NA", std::to_string(total)});
  }
  return reportHeading("Co-simulation in Verilator, in clock cycles") +
         row({"RTL", "Status", "Latency min", "Latency avg", "Latency max", "Interval min",
              "Interval avg", "Interval max", "Total"}) +
         row({"VHDL"}) + row(result);
}

} // namespace weir::project
