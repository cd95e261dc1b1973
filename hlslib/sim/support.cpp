#include "support.h"

#include "coverage.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <unistd.h>

namespace weir {
namespace sim {
namespace {

std::string textSetting(const char *name, const char *otherwise = "") {
  const char *value = std::getenv((std::string("WEIR_SIM_") + name).c_str());
  return value != nullptr && *value != 0 ? value : otherwise;
}

uint64_t numberSetting(const char *name, const char *otherwise = "0") {
  return std::strtoull(textSetting(name, otherwise).c_str(), nullptr, 10);
}

Stage stageSetting(const char *name) {
  const std::string text = textSetting(name);
  if (text == "source")
    return Stage::Source;
  if (text == "hls")
    return Stage::Hls;
  return text == "rtl" ? Stage::Rtl : Stage::None;
}

Settings readSettings() {
  Settings read;
  read.stage = stageSetting("STAGE");
  read.reference = stageSetting("REFERENCE");
  read.hlsLibrary = textSetting("HLS");
  read.modelLibrary = textSetting("MODEL");
  read.imageFolder = textSetting("IMAGES", ".");
  read.isForeign = numberSetting("FOREIGN") != 0;
  read.isFromVitis = numberSetting("ZEROS") != 0;
  read.registers = textSetting("REGISTERS");
  read.usesTestbench = numberSetting("TESTBENCH") != 0;
  read.isInstrumented = numberSetting("INSTRUMENTED") != 0;
  read.stallPercent = numberSetting("STALL");
  read.seed = numberSetting("SEED", "1");
  read.calls = numberSetting("CALLS");
  read.memoryLatency = numberSetting("LATENCY", "64");
  read.maxCycles = numberSetting("MAX_CYCLES");
  read.cycleBudget = numberSetting("BUDGET");
  read.timeout = numberSetting("TIMEOUT", "60");
  read.tracePath = textSetting("TRACE");
  read.presetPath = textSetting("PRESETS");
  read.recordPath = textSetting("RECORD");
  read.replayPath = textSetting("REPLAY");
  read.resultsPath = textSetting("RESULTS");
  read.outcomePath = textSetting("OUTCOME");
  return read;
}

std::string quoted(const std::string &text) {
  std::string json = "\"";
  for (const char letter : text) {
    const bool isPlain = static_cast<uint8_t>(letter) >= ' ' && letter != '"' && letter != '\\';
    json += isPlain ? std::string(1, letter) : format("\\u%04x", letter);
  }
  return json + '"';
}

std::string toJson(const Finding &finding) {
  return format(R"({"name":%s,"message":%s,"port":%s,"file":%s,"line":%u,"column":%u})",
                quoted(finding.name).c_str(), quoted(finding.message).c_str(),
                quoted(finding.port != nullptr ? finding.port->name : "").c_str(),
                quoted(finding.file).c_str(), finding.line, finding.column);
}

std::string toJson(uint64_t number) { return std::to_string(number); }

std::string toJson(const FifoState &fifo) {
  return format(R"({"high_water":%u,"blocks_reader":%d,"blocks_writer":%d})", fifo.highWater,
                static_cast<int>(fifo.blocksReader), static_cast<int>(fifo.blocksWriter));
}

/// A quarter of the gaps are no longer than this.
uint64_t shortGap(const Activity &port) {
  uint64_t count = 0;
  for (const auto &length : port.gapsByLength)
    if (4 * (count += length.second) >= port.gaps)
      return length.first;
  return 0;
}

std::string toJson(const Activity &port) {
  std::string json = "{\"name\":" + quoted(port.name);
  const std::pair<const char *, uint64_t> numbers[] = {
      {"is_written", port.isWritten ? 1 : 0},
      {"is_stream_or_bus", port.isStreamOrBus ? 1 : 0},
      {"words", port.words},
      {"cycles", port.words != 0 ? port.lastCycle - port.firstCycle + 1 : 0},
      {"active_calls", port.activeCalls},
      {"steady_calls", port.steadyCalls},
      {"gaps", port.gaps},
      {"short_gap", shortGap(port)}};
  for (const auto &number : numbers)
    json += format(R"(,"%s":%)" PRIu64, number.first, number.second);
  return json + '}';
}

std::string toJson(const Statement *statement) {
  return format(R"({"file":%s,"line":%u,"column":%u,"reached":%d})",
                quoted(statement->file).c_str(), statement->line, statement->column,
                statement->isReached);
}

template <typename Items> std::string listJson(const Items &items) {
  std::string json;
  for (const auto &item : items)
    json += (json.empty() ? "" : ",") + toJson(item);
  return '[' + json + ']';
}

void printOutcome(const Finding *failure) {
  const Outcome &run = outcome();
  if (failure != nullptr) {
    if (!failure->file.empty())
      std::fprintf(stderr, "%s:%u: ", failure->file.c_str(), failure->line);
    std::fprintf(stderr, "error: %s [%s]\n", failure->message.c_str(), failure->name.c_str());
  } else {
    std::fprintf(stderr, "%s agreed with %s in %" PRIu64 " calls; cycles: %s\n",
                 nameOf(settings().stage), nameOf(settings().reference), run.calls,
                 listJson(run.cycles).c_str());
  }
}

void report(const Finding *failure) {
  const Outcome &run = outcome();
  if (run.beforeReport != nullptr)
    run.beforeReport();
  std::cout.flush();
  std::fflush(nullptr);
  if (settings().outcomePath.empty())
    return printOutcome(failure);
  FILE *file = std::fopen(settings().outcomePath.c_str(), "w");
  if (file == nullptr)
    return;
  std::fprintf(file,
               R"({"calls":%s,"traffic":%s,"cycles":%s,"fifos":%s,"undefined":%s,)"
               R"("activity":%s,"statements":%s,"overlap":%s,"outruns_record":%d,"failure":%s})",
               toJson(run.calls).c_str(), toJson(run.traffic).c_str(), listJson(run.cycles).c_str(),
               listJson(run.fifos).c_str(), listJson(run.undefined).c_str(),
               listJson(run.activity).c_str(), listJson(statementsToReport()).c_str(),
               toJson(run.overlap).c_str(), static_cast<int>(run.outrunsRecord),
               failure != nullptr ? toJson(*failure).c_str() : "null");
  std::fclose(file);
}

} // namespace

const char *nameOf(Stage stage) {
  const char *const names[] = {"the testbench", "the source", "the HLS C++", "the RTL"};
  return names[static_cast<int>(stage)];
}

// These objects are never destroyed: a testbench may call the kernel from a static destructor.
const Settings &settings() {
  static const Settings &read = *new Settings(readSettings());
  return read;
}

Outcome &outcome() {
  static Outcome &run = []() -> Outcome & {
    Outcome &made = *new Outcome;
    for (const Port &port : design.ports)
      made.activity.push_back({port.name});
    return made;
  }();
  return run;
}

std::string format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text = nullptr;
  const int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (length < 0)
    return pattern;
  std::string result(text, length);
  std::free(text);
  return result;
}

void Random::fill(uint8_t *bytes, size_t count) {
  for (size_t at = 0; at < count; at += 8) {
    const uint64_t word = next();
    std::memcpy(bytes + at, &word, std::min<size_t>(8, count - at));
  }
}

void copyBits(uint8_t *to, unsigned toBit, const uint8_t *from, unsigned fromBit, unsigned count) {
  if (toBit % 8 == 0 && fromBit % 8 == 0) {
    const unsigned whole = count / 8 * 8;
    std::memcpy(to + toBit / 8, from + fromBit / 8, whole / 8);
    toBit += whole;
    fromBit += whole;
    count -= whole;
  }
  while (count != 0) {
    const unsigned step = std::min({count, 8 - toBit % 8, 8 - fromBit % 8});
    const unsigned mask = ((1U << step) - 1) << toBit % 8;
    const unsigned bits = from[fromBit / 8] >> fromBit % 8 << toBit % 8;
    to[toBit / 8] = (to[toBit / 8] & ~mask) | (bits & mask);
    toBit += step;
    fromBit += step;
    count -= step;
  }
}

void fillBits(uint8_t *bytes, unsigned firstBit, unsigned endBit, bool value) {
  if (firstBit >= endBit)
    return;
  const uint8_t pattern = value ? 0xff : 0;
  const unsigned head = std::min(endBit - firstBit, -firstBit % 8);
  copyBits(bytes, firstBit, &pattern, 0, head);
  const unsigned rest = endBit - firstBit - head;
  std::memset(bytes + (firstBit + head) / 8, pattern, rest / 8);
  copyBits(bytes, endBit - rest % 8, &pattern, 0, rest % 8);
}

void reportSuccess() { report(nullptr); }

void fail(const Finding &finding) {
  if (!outcome().isTrial)
    report(&finding);
  _exit(3);
}

} // namespace sim
} // namespace weir
