#include "Facts.h"

#include "weir/Emit/Hls.h"
#include "weir/Hardware/Signals.h"
#include "weir/Support/Json.h"

namespace weir::report {
namespace {

using llvm::json::OStream;
using llvm::json::Value;

constexpr int schemaVersion = 1;

Value textOrNull(std::string_view text) {
  return text.empty() ? Value(nullptr) : Value(jsonText(text));
}

Value locationOf(Location location) { return textOrNull(location ? location.str() : ""); }

void writePort(OStream &json, const Port &port) {
  json.attribute("name", jsonText(port.name));
  json.attribute("rtl_name", jsonText(port.rtlName));
  json.attribute("renamed", port.passing != Port::Passing::Return && port.rtlName != port.name);
  json.attribute("protocol", textOrNull(protocolName(port.protocol)));
  json.attribute("direction", textOrNull(directionOf(port)));
  json.attribute("bits", port.element.bits);
  json.attribute("shape", llvm::json::Array(port.shape));
  json.attribute("banks", bankCount(port));
  json.attribute("split", textOrNull(describeSplits(port)));
  json.attribute("bundle", textOrNull(port.bundle));
  json.attribute("register_offset", port.registerOffset);
}

void writeVerdict(OStream &json, const Verdict &verdict) {
  json.attribute("status", textOrNull(weir::nameOf(verdict.status)));
  json.attribute("reason", textOrNull(verdict.reason));
}

void writePragma(OStream &json, const Audit::value_type &row) {
  const Pragma &pragma = *row.first;
  json.attribute("name", jsonText(pragma.name));
  json.attribute("options", jsonText(pragma.options));
  json.attribute("location", locationOf(pragma.location));
  writeVerdict(json, row.second.whole);
  json.attribute("variable", textOrNull(pragma.variable));
  json.attributeArray("by_option", [&] {
    for (const auto [option, verdict] : llvm::zip(pragma.settings, row.second.options))
      json.object([&] {
        json.attribute("option", jsonText(option.text));
        writeVerdict(json, verdict);
      });
  });
}

void writeResources(OStream &json, const Resources &resources) {
  json.attributeObject("resources", [&] {
    json.attribute("lut", resources.lut);
    json.attribute("ff", resources.ff);
    json.attribute("dsp", resources.dsp);
    json.attribute("bram", resources.bram);
  });
}

void writeModule(OStream &json, const ModuleRow &row) {
  json.attribute("name", jsonText(row.name));
  json.attribute("location", locationOf(row.location));
  json.attribute("instances", row.instances);
  json.attribute("cycles", row.cycles);
  json.attribute("bottleneck", row.isBottleneck);
  writeResources(json, row.resources);
}

void writeLoop(OStream &json, const LoopRow &row) {
  const LoopInfo &info = *row.info;
  const bool isScheduled =
      row.pipeline.ii != 0 && (row.kind == "pipelined" || row.kind == "sequential");
  json.attribute("name", jsonText(info.name));
  json.attribute("location", locationOf(info.location));
  json.attribute("kind", textOrNull(row.kind));
  json.attribute("merged_into", textOrNull(row.host != nullptr ? row.host->name : ""));
  json.attribute("trips", row.trips);
  json.attribute("requested_ii", info.requestedII);
  json.attribute("ii", isScheduled ? Value(row.pipeline.ii) : nullptr);
  json.attribute("depth", isScheduled ? Value(row.pipeline.depth) : nullptr);
  json.attribute("limit", textOrNull(isScheduled ? row.pipeline.limit : ""));
  json.attribute("task", textOrNull(row.task != nullptr ? row.task->name : ""));
}

void writeStorage(OStream &json, const StorageRow &row) {
  json.attribute("name", jsonText(row.name));
  json.attribute("location", locationOf(row.location));
  json.attribute("role", textOrNull(row.role));
  json.attribute("elements", row.elements);
  json.attribute("bits", row.bits);
  json.attribute("banks", row.banks);
  json.attribute("registers", row.isRegisters);
  json.attribute("sizing", textOrNull(row.sizing));
}

void writeBusAccess(OStream &json, const Op *const &op) {
  json.attribute("port", jsonText(op->memory->port->name));
  json.attribute("location", locationOf(op->location));
  json.attribute("access", op->is(Opcode::Load) ? "read" : "write");
  json.attribute("bursts", op->inBurst);
}

void writeDiagnostic(OStream &json, const Diagnostic &diagnostic) {
  json.attribute("severity", textOrNull(nameOf(diagnostic.severity)));
  json.attribute("name", diagnostic.name);
  json.attribute("location", locationOf(diagnostic.location));
  json.attribute("message", jsonText(diagnostic.message));
  json.attribute("help", textOrNull(diagnostic.remedy));
}

template <typename Rows, typename Write>
void writeList(OStream &json, llvm::StringRef key, const Rows &rows, Write write) {
  json.attributeArray(key, [&] {
    for (const auto &row : rows)
      json.object([&] { write(json, row); });
  });
}

void writeFit(OStream &json, const FitResult &fit) {
  const auto writeByKey = [](OStream &stream, const auto &numbers) {
    for (const auto [key, number] : llvm::zip(fitKeys, numbers))
      stream.attribute(key, number);
  };
  json.attributeObject("target", [&] { writeByKey(json, fit.target); });
  json.attribute("met", !fit.miss);
  json.attribute("limit", textOrNull(fit.limit));
  writeList(json, "choices", fit.decisions, [](OStream &stream, const auto &decision) {
    stream.attribute("subject", jsonText(decision.subject));
    stream.attribute("location", locationOf(decision.location));
    stream.attribute("choice", jsonText(decision.text));
  });
  writeList(json, "candidates", fit.candidates, writeByKey);
}

} // namespace

std::string printJson(const Facts &facts) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  OStream json(stream, 2);
  json.object([&] {
    json.attribute("schema", schemaVersion);
    json.attribute("top", jsonText(facts.kernel.name));
    json.attribute("device", textOrNull(nameOf(facts.device.family)));
    json.attribute("clock_ps", facts.device.clockPicoseconds);
    json.attribute("clock_uncertainty_ps", facts.device.uncertaintyPicoseconds);
    json.attribute("path_ps", facts.pathPicoseconds);
    json.attribute("cycles", facts.cycles);
    json.attribute("interval", facts.interval);
    json.attribute("nominal_cycles", facts.nominalCycles);
    json.attribute("predicted_expansion", facts.expansion);
    writeResources(json, facts.resources);
    if (!facts.fit.candidates.empty())
      json.attributeObject("fit", [&] { writeFit(json, facts.fit); });
    if (facts.model != nullptr)
      writePacking(json, *facts.model);
    writeList(json, "ports", facts.kernel.ports, writePort);
    writeList(json, "modules", facts.modules, writeModule);
    writeList(json, "loops", facts.loops, writeLoop);
    writeList(json, "memories", facts.storage, writeStorage);
    writeList(json, "bus_accesses", facts.busAccesses, writeBusAccess);
    writeList(json, "pragmas", facts.audit, writePragma);
    writeList(json, "remarks", facts.diagnostics, writeDiagnostic);
  });
  return text + '\n';
}

} // namespace weir::report
