// Takes each call of the kernel. The reference runs first on the testbench's own data; its results
// are noted and undone; then the stage under test runs and must give the same. A testbench
// therefore need not repeat itself from run to run.
#include "bench.h"
#include "native.h"
#include "shadow.h"
#include "stimulus.h"

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdlib>

namespace weir {
namespace sim {
namespace {

constexpr long maxRecordBytes = 1L << 30;

Bench *bench = nullptr;
bool hasReference = false;

FILE *openOutput(const std::string &path) {
  FILE *file = path.empty() ? nullptr : std::fopen(path.c_str(), "wb");
  if (file == nullptr && !path.empty())
    fail({"simulation-setup", format("cannot write '%s': %s", path.c_str(), std::strerror(errno))});
  return file;
}

void finish() {
  if (bench != nullptr)
    bench->finish();
  reportSuccess();
}

void start() {
  static bool hasStarted = false;
  if (hasStarted)
    return;
  hasStarted = true;
  if (design.prints)
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  hasReference = settings().reference != Stage::None && !design.dependsOnTiming;
  startWatching();
  if (settings().stage == Stage::Rtl)
    bench = new Bench;
  std::atexit(finish);
}

void recordInputs(void **addresses) {
  static FILE *const file = openOutput(settings().recordPath);
  if (file == nullptr || std::ftell(file) > maxRecordBytes)
    return;
  if (settings().usesTestbench)
    measurePointers(addresses);
  std::fputc(callMark, file);
  for (const Argument &argument : arguments()) {
    const uint64_t words = argument.isStream() && !argument.port.isWritten ? argument.queued() : 0;
    saveElements(file, argument.port, argument.element(0),
                 argument.isStream() ? words : argument.size);
  }
}

void recordResults() {
  static FILE *const file = openOutput(settings().resultsPath);
  if (file == nullptr)
    return;
  std::fputc(callMark, file);
  for (const Argument &argument : arguments())
    saveElements(file, argument.port, argument.firstResult(), argument.results());
}

void noteOverlap(const Argument &writer, const Argument &other) {
  const Span &written = writer.footprint.written, &touched = other.footprint.touched;
  if (&writer == &other || written.isEmpty() || touched.isEmpty() ||
      (writer.port.aliasGroup != 0 && writer.port.aliasGroup == other.port.aliasGroup))
    return;
  const uint8_t *first = std::max(writer.data + written.begin, other.data + touched.begin);
  if (first < std::min(writer.data + written.end, other.data + touched.end))
    outcome().overlap = {
        "overlapping-arguments",
        format("%s and %s are the same memory in call %" PRIu64 ", and '%s' is written",
               writer.describeElement(writer.elementAt(first - writer.data)).c_str(),
               other.describeElement(other.elementAt(first - other.data)).c_str(), outcome().calls,
               writer.port.name),
        &writer.port};
}

/// Draws conclusions from what native code has just done with the arguments.
void studyFootprints() {
  for (const Argument &argument : arguments()) {
    const Port &port = argument.port;
    const Span &touched = argument.footprint.touched;
    if (!argument.footprint.written.isEmpty())
      for (const Argument &other : arguments())
        noteOverlap(argument, other);
    outcome().outrunsRecord |=
        hasUnknownSize(port) && (touched.begin < 0 || touched.end > mostMeasuredBytes);
    outcome().outrunsRecord |= port.isAddressUsed;
    // The design needs no port for reads whose values cancel.
    const bool isUsed = port.isRead || !argument.footprint.written.isEmpty();
    if (port.passing == Passing::Pointer && port.shape.size() == 0 && !port.isUnbounded && isUsed &&
        (touched.begin < 0 || touched.end > port.bytes))
      fail({"port-too-small",
            format("%s reaches %s[%" PRId64 "] in call %" PRIu64 ", but the port holds one element",
                   nameOf(modelStage()), port.name,
                   argument.elementAt(touched.begin < 0 ? touched.begin : touched.end - 1),
                   outcome().calls),
            &port});
  }
}

ReferenceRun runReference(void **addresses) {
  using Clock = std::chrono::steady_clock;
  for (Argument &argument : arguments())
    argument.remember();
  const Muted muted;
  const Clock::time_point before = Clock::now();
  const Ending ending = runNatively(settings().reference, addresses, Tracing::Reference);
  const std::chrono::nanoseconds elapsed = Clock::now() - before;
  // Its statics are in no known state after it was abandoned.
  hasReference = ending != Ending::Abandoned;
  studyFootprints();
  shadow().rewind();
  for (Argument &argument : arguments()) {
    if (hasReference || argument.isStream())
      argument.rewind();
    argument.hasExpectation = hasReference;
  }
  return {hasReference, ending == Ending::Starved, static_cast<uint64_t>(elapsed.count())};
}

/// Hardware always samples the pins of a scalar, but a pointer that the source does not follow in
/// this call may lead nowhere.
void replaceUnreadScalars(void **addresses) {
  static std::vector<Bytes> blanks(design.ports.size());
  for (size_t index = 0; index < design.ports.size(); ++index) {
    Argument &argument = arguments()[index];
    const Port &port = argument.port;
    if (argument.isTraced() && port.passing == Passing::Pointer && port.shape.size() == 0 &&
        !port.isWritten && !port.isUnbounded && argument.footprint.touched.isEmpty()) {
      blanks[index].resize(port.bytes);
      addresses[index] = argument.data = blanks[index].data();
    }
  }
}

void runNativeStage(void **addresses) {
  for (Argument &argument : arguments()) {
    const Port &port = argument.port;
    // An array that is streamed or held in registers moves each element once, however it is used.
    const bool isMemory = port.protocol == Protocol::AxiMaster || port.protocol == Protocol::Memory;
    const bool isStreamed = port.protocol == Protocol::Axis || port.protocol == Protocol::Fifo;
    argument.shown = isMemory || (isStreamed && port.shape.size() == 0)          ? Shown::All
                     : port.shape.size() == 0 && port.protocol == Protocol::Pins ? Shown::Writes
                                                                                 : Shown::Nothing;
  }
  runNatively(settings().stage, addresses, hasReference ? Tracing::Check : Tracing::Observe);
  if (!hasReference)
    studyFootprints();
  // Tasks run only when somebody waits for them.
  constexpr unsigned mostTurns = 1000;
  if (design.hasTasks && !settings().usesTestbench && detail::switchTask() != nullptr)
    for (unsigned turn = 0; turn < mostTurns && detail::switchTask()(detail::Pause::Blocked);)
      ++turn;
}

void countTraffic() {
  uint64_t most = 1;
  for (const Argument &argument : arguments()) {
    const Port &port = argument.port;
    const Footprint &footprint = argument.footprint;
    const uint64_t moved = argument.isStream()    ? argument.wordsMoved()
                           : hasUnknownSize(port) ? std::min(argument.endOf(footprint.touched),
                                                             footprint.accessedBytes)
                                                  : argument.size;
    most = std::max(most, moved);
    Activity &activity = argument.activity();
    activity.isWritten |=
        argument.isTraced() ? !footprint.written.isEmpty() : port.isWritten && moved != 0;
    // Tasks write between calls, where only the testbench sees it.
    activity.isWritten |= design.hasTasks && settings().usesTestbench;
    if (argument.isStream() && moved != 0) {
      activity.steadyCalls += activity.lastCall + 1 == outcome().calls ? 1 : 0;
      activity.lastCall = outcome().calls;
      ++activity.activeCalls;
    }
  }
  outcome().traffic += most;
}

} // namespace

void call(void **addresses) {
  start();
  ++outcome().calls;
  for (size_t port = 0; port < design.ports.size(); ++port)
    arguments()[port].bind(addresses[port]);
  shadow().clear();
  outcome().overlap = {};
  if (hasReference && !settings().isInstrumented)
    measurePointers(addresses);
  recordInputs(addresses);

  const ReferenceRun reference = hasReference ? runReference(addresses) : ReferenceRun{};
  if (hasReference)
    replaceUnreadScalars(addresses);
  if (bench != nullptr)
    bench->run(reference);
  else
    runNativeStage(addresses);

  const std::vector<const uint8_t *> differences = shadow().differences();
  for (Argument &argument : arguments())
    argument.compare(differences);
  recordResults();
  countTraffic();
}

} // namespace sim
} // namespace weir

// The linker's `--wrap=main` sends the start of the program here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_main(int argc, char **argv, char **environment) __attribute__((weak));

extern "C" int __wrap_main(int argc, char **argv, char **environment) {
  using namespace weir::sim;
  start();
  if (!settings().usesTestbench) {
    makeCalls();
    return 0;
  }
  if (__real_main == nullptr)
    fail({"no-main", "the testbench defines no main()"});
  return __real_main(argc, argv, environment);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
