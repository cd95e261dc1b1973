#include "Verdict.h"

#include "weir/Support/Json.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::verify {

namespace json = llvm::json;

Untested::Untested(const Kernel &kernel, const Run &run) : statements(run.unreached) {
  bool wroteAny = false;
  for (const auto &[port, activity] : llvm::zip(kernel.ports, run.activity)) {
    wroteAny |= activity.isWritten;
    if (port.isWritten && !activity.isWritten)
      outputs.push_back(&port);
  }
  isSilent = !outputs.empty() && !wroteAny;
}

Diagnostic Untested::describe() const {
  constexpr size_t mostNamed = 8;
  std::vector<std::pair<Location, std::string>> parts;
  for (const Port *port : outputs)
    parts.emplace_back(port->location,
                       fmt::format("no call wrote '{}', so none of it was compared", port->name));
  for (const Location &statement : statements)
    parts.emplace_back(statement, "no call reached this statement");
  Diagnostic diagnostic = warning("untested", parts.front().first, parts.front().second);
  diagnostic.notes.assign(parts.begin() + 1, parts.begin() + std::min(parts.size(), mostNamed));
  if (parts.size() > mostNamed)
    diagnostic.notes.emplace_back(
        Location{}, fmt::format("verify.json lists {} more", parts.size() - mostNamed));
  return diagnostic;
}

json::Object Untested::toJson() const {
  json::Array places;
  for (const Location &statement : statements)
    places.push_back(jsonText(statement.str()));
  json::Array names;
  for (const Port *port : outputs)
    names.push_back(jsonText(dataName(*port)));
  return json::Object{{"statements", std::move(places)}, {"outputs", std::move(names)}};
}

json::Array describePorts(const Run &rtl) {
  json::Array ports;
  for (const Activity &port : rtl.activity)
    if (port.isStreamOrBus)
      ports.push_back(json::Object{
          {"name", jsonText(port.name)}, {"words", port.words}, {"cycles", port.cycles}});
  return ports;
}

std::vector<const Port *> differingOutputs(const Kernel &kernel,
                                           const std::vector<PortData> &source,
                                           const std::vector<PortData> &tested) {
  std::vector<const Port *> differing;
  for (const Port &port : kernel.ports) {
    const bool isStream = port.passing == Port::Passing::Stream;
    const auto wordsIn = [&](const std::vector<PortData> &calls) {
      std::vector<llvm::APInt> words;
      for (const PortData &call : calls) {
        if (!isStream)
          words.clear();
        llvm::append_range(words, call.at(dataName(port)));
      }
      return words;
    };
    const std::vector<llvm::APInt> wanted = wordsIn(source);
    std::vector<llvm::APInt> actual = wordsIn(tested);
    if (isStream && actual.size() > wanted.size())
      actual.resize(wanted.size());
    if (actual != wanted)
      differing.push_back(&port);
  }
  return differing;
}

} // namespace weir::verify
