#include "Run.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace weir::verify {
namespace {

namespace json = llvm::json;

uint64_t numberIn(const json::Object &object, llvm::StringRef key) {
  return object.getInteger(key).value_or(0);
}

std::string textIn(const json::Object &object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}

std::string remedyFor(std::string_view name) {
  if (name == "timeout")
    return "if it only needs longer, raise --timeout; one call may take a sixth of that";
  if (llvm::is_contained({"mismatch", "protocol-violation", "stray-access", "volatile-order"},
                         name))
    return "for the RTL stage, --trace writes a waveform";
  if (name == "empty-stream")
    return "write all of a call's input to the stream before the call";
  if (name == "overlapping-arguments")
    return "pass separate arrays, or declare that they may overlap with '#pragma HLS alias'";
  return "";
}

/// The first line of the message is the finding, and the others are notes.
Diagnostic toDiagnostic(const json::Object &finding, const Kernel &kernel) {
  const std::string name = textIn(finding, "name");
  Location location = name.starts_with("testbench") ? Location{} : kernel.location;
  for (const Port &port : kernel.ports)
    if (port.location && port.name == textIn(finding, "port"))
      location = port.location;
  if (numberIn(finding, "line") != 0)
    location = Location::at(textIn(finding, "file"), numberIn(finding, "line"),
                            numberIn(finding, "column"));
  const std::string message = textIn(finding, "message");
  const auto [headline, notes] = llvm::StringRef(message).split('\n');
  Diagnostic diagnostic = error(name, location, headline.str()).help(remedyFor(name));
  if (!notes.empty())
    for (const llvm::StringRef note : llvm::split(notes, '\n'))
      diagnostic.notes.emplace_back(Location{}, note.str());
  return diagnostic;
}

/// A template's statement is reached if it is in any instance.
std::vector<Location> unreachedAmong(const json::Array &statements) {
  std::map<std::tuple<std::string, unsigned, unsigned>, bool> isReached;
  for (const json::Value &value : statements) {
    const json::Object &statement = *value.getAsObject();
    isReached[{textIn(statement, "file"), numberIn(statement, "line"),
               numberIn(statement, "column")}] |= numberIn(statement, "reached") != 0;
  }
  std::vector<Location> unreached;
  for (const auto &[place, reached] : isReached)
    if (!reached)
      unreached.push_back(std::apply(Location::at, place));
  return unreached;
}

/// False if the program did not live to write all of it.
bool readOutcome(const fs::path &path, const Kernel &kernel, Run &run) {
  if (!fs::exists(path))
    return false;
  const std::string text = readFile(path);
  const auto parsed =
      llvm::expectedToOptional(json::parse(json::isUTF8(text) ? text : json::fixUTF8(text)));
  if (!parsed)
    return false;
  const json::Object &outcome = *parsed->getAsObject();
  run.calls = numberIn(outcome, "calls");
  run.traffic = numberIn(outcome, "traffic");
  for (const json::Value &cycles : *outcome.getArray("cycles"))
    run.cycles.push_back(cycles.getAsUINT64().value_or(0));
  for (const json::Value &value : *outcome.getArray("fifos")) {
    const json::Object &fifo = *value.getAsObject();
    run.fifos.push_back({numberIn(fifo, "high_water"), numberIn(fifo, "blocks_reader") != 0,
                         numberIn(fifo, "blocks_writer") != 0});
  }
  for (const json::Value &finding : *outcome.getArray("undefined"))
    run.undefined.push_back(toDiagnostic(*finding.getAsObject(), kernel));
  for (const json::Value &value : *outcome.getArray("activity")) {
    const json::Object &port = *value.getAsObject();
    run.activity.push_back({textIn(port, "name"), numberIn(port, "is_written") != 0,
                            numberIn(port, "is_stream_or_bus") != 0, numberIn(port, "words"),
                            numberIn(port, "cycles"), numberIn(port, "active_calls"),
                            numberIn(port, "steady_calls"), numberIn(port, "gaps"),
                            numberIn(port, "short_gap")});
  }
  run.unreached = unreachedAmong(*outcome.getArray("statements"));
  if (const json::Object &overlap = *outcome.getObject("overlap"); !textIn(overlap, "name").empty())
    run.overlap = toDiagnostic(overlap, kernel);
  run.outrunsRecord = numberIn(outcome, "outruns_record") != 0;
  if (const json::Object *failure = outcome.getObject("failure"))
    run.failure = toDiagnostic(*failure, kernel);
  return true;
}

} // namespace

void Run::showOutput() const {
  // A run that had to be stopped may have printed without end.
  constexpr size_t mostShown = 1 << 16;
  const bool wasStopped = process.ending != ProcessResult::Ending::Exited ||
                          failedWith("timeout") || failedWith("hang");
  for (const auto &[stream, text] :
       {std::pair<FILE *, std::string_view>{stdout, process.output}, {stderr, process.errors}}) {
    if (wasStopped && text.size() > mostShown)
      fmt::print(stream, "{}\n[{} more bytes]\n", text.substr(0, mostShown),
                 text.size() - mostShown);
    else
      fmt::print(stream, "{}", text);
    std::fflush(stream);
  }
}

Run runSimulation(Command command, std::string_view stage, const Kernel &kernel,
                  const Cache &cache) {
  const fs::path outcome = cache.temporary(".json");
  command.environment["WEIR_SIM_OUTCOME"] = outcome;
  Run run;
  run.process = runProgram(command);
  const bool hasReported = readOutcome(outcome, kernel, run);
  if (!run.failure && hasReported && run.process.succeeded() && run.calls == 0)
    run.failure = error("kernel-not-called", kernel.location,
                        "the testbench ended without calling the kernel")
                      .help("the kernel must not be static or inline, and the testbench must call "
                            "that very function");
  if (run.failure || (hasReported && run.process.succeeded()))
    return run;
  if (run.process.succeeded())
    run.failure =
        error("testbench-failed", {},
              fmt::format("the testbench ended with {} and left no result", stage))
            .help("return from main() or call exit(), and check that the disk is not full");
  else
    run.failure = error("testbench-failed", {},
                        fmt::format("with {}, the testbench {}", stage, run.process.describe()));
  return run;
}

} // namespace weir::verify
