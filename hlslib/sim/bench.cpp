#include "bench.h"

#include "native.h"

#include <algorithm>
#include <cinttypes>
#include <fcntl.h>
#include <set>
#include <unistd.h>

namespace weir {
namespace sim {
namespace {

constexpr unsigned resetCycles = 8;
/// Repeats are looked for over so many cycles after each snapshot.
constexpr uint64_t longestPeriod = 48;
constexpr uint64_t cyclesWithoutReference = 100000000, leastCycleLimit = 2000000;
/// A slow design takes hundreds of cycles for what a processor does in a nanosecond.
constexpr uint64_t cyclesPerNanosecond = 200;
/// How long a free-running design that keeps changing, but moves no data, is given.
constexpr uint64_t freeRunningPatience = 100000;

Bench *theBench = nullptr;
bool isInReset = false;

std::string withoutVerilatorEscapes(std::string name) {
  const std::string underscore = "__05F";
  for (size_t at = 0; (at = name.find(underscore, at)) != std::string::npos;)
    name.replace(at++, underscore.size(), "_");
  // weir's own RTL comes in a wrapper that prefixes every port.
  const std::string prefix = settings().isForeign ? "__SYM__" : "weir_pin_";
  if (name.compare(0, prefix.size(), prefix) == 0)
    name.erase(0, prefix.size());
  return name;
}

/// Vitis releases differ in the names that they give a port.
std::string nameInDesign(const Bench &bench, const Port &port) {
  if (!settings().isForeign)
    return port.rtlName;
  const std::string plain = port.name;
  for (const std::string &name :
       {std::string(port.rtlName), plain + "_V_V", plain + "_V", plain + "_r", plain})
    if (bench.hasPort(name) || bench.hasPort(name + "_0") || bench.hasPort(name + "_0_0"))
      return name;
  return port.rtlName;
}

} // namespace

Bench::Bench() : random(settings().seed), stallPercent(settings().stallPercent) {
  theBench = this;
  openModel();
  attachControl(*this);
  std::set<std::string> liteBundles = {design.controlBundle}, masterBundles;
  for (Argument &argument : arguments()) {
    const Port &port = argument.port;
    const std::string name = nameInDesign(*this, port);
    liteBundles.insert(port.liteBundle);
    if (port.protocol == Protocol::AxiMaster)
      masterBundles.insert(port.masterBundle);
    else if (port.protocol == Protocol::Fifo || port.protocol == Protocol::Axis ||
             argument.isStream())
      attachStream(*this, argument, name);
    else if (port.protocol != Protocol::AxiLite)
      attachMemory(*this, argument, name);
  }
  liteBundles.erase("");
  for (const std::string &bundle : masterBundles)
    attachMasterBundle(*this, bundle);
  for (const std::string &bundle : liteBundles)
    attachLiteBundle(*this, bundle);
  resetDesign();
}

void Bench::openModel() {
  auto *open = reinterpret_cast<OpenModel *>(loadSymbol(settings().modelLibrary, "weirOpenModel"));
  const int seed = static_cast<int>(random.below(1 << 30)) + 1;
  open(model, settings().isFromVitis ? 0 : seed, settings().tracePath.c_str());
  outcome().beforeReport = model.closeTrace;
  for (size_t index = 0; index < model.signalCount; ++index) {
    const Signal &signal = model.signals[index];
    signals.emplace(withoutVerilatorEscapes(signal.name), signal);
    if (signal.isInput)
      Pin("", signal).set(0);
  }
  input("ap_ce").setHigh(true);
  clock = input("ap_clk");

  fifoLevels = output("weir_fifo_level");
  fifoWaits = output("weir_fifo_blocked");
  outcome().fifos.resize(fifoWaits.width / 2);
}

void Bench::resetDesign() {
  const Running scope(Stage::Rtl);
  const auto setReset = [&](bool isActive) {
    input("ap_rst").setHigh(isActive);
    input("ap_rst_n").setHigh(!isActive);
  };
  {
    // Until the reset has taken hold, random state may print or fail an assertion.
    const Muted muted;
    isInReset = true;
    setReset(true);
    const int home = ::open(".", O_RDONLY);
    if (chdir(settings().imageFolder.c_str()) != 0)
      fail({"simulation-setup", "cannot enter '" + settings().imageFolder + "'"});
    model.evaluate();
    if (fchdir(home) != 0)
      fail({"simulation-setup", "cannot return to the working folder"});
    close(home);
    for (unsigned count = 0; count < resetCycles; ++count)
      clockAndDrive();
    isInReset = false;
  }
  for (const auto &agent : agents)
    agent->sampleInReset();
  setReset(false);
  idle(2);
}

Pin Bench::find(const std::string &name, bool isInput) const {
  const auto found = signals.find(name);
  return found != signals.end() && found->second.isInput == isInput ? Pin(name, found->second)
                                                                    : Pin();
}

bool Bench::hasPort(const std::string &name) const {
  const auto suffixes = {"", "_i", "_TDATA", "_dout", "_din", "_ce0", "_EN_A"};
  return std::any_of(suffixes.begin(), suffixes.end(),
                     [&](const char *suffix) { return signals.count(name + suffix) != 0; });
}

Pin Bench::require(const Pin &pin, const std::string &name, const Port *port, unsigned bits) {
  if (!pin)
    fail({"missing-signal", "the RTL has no signal '" + name + "' of the right direction", port});
  if (pin.width < bits)
    fail({"missing-signal",
          format("the RTL's signal '%s' has %u bits, not %u", pin.name.c_str(), pin.width, bits),
          port});
  return pin;
}

void Bench::clockAndDrive() {
  const auto setClock = [&](bool isHigh) {
    clock.setHigh(isHigh);
    model.evaluate();
  };
  setClock(true);
  for (const auto &agent : agents)
    agent->drive();
  if (model.trace != nullptr) {
    // Inputs change with the rising edge, as those from real registers would.
    model.evaluate();
    model.trace(10 * cycles);
  }
  setClock(false);
  if (model.trace != nullptr)
    model.trace(10 * cycles + 5);

  ++cycles;
}

void Bench::tick() {
  clockAndDrive();
  ++quietCycles;
  for (const auto &agent : agents)
    agent->sample();
  sampleFifos();
  watchForRepeats();
  if (isStuck && !isFreeRunning)
    hang("its state no longer changes");
  if (cycles > cycleLimit)
    hang("that is the limit, which --max-cycles sets");
  if (cycles == settings().cycleBudget)
    fail({"over-budget", "the run is longer than this build of the design was meant for"});
}

void Bench::sampleFifos() {
  std::vector<FifoState> &fifos = outcome().fifos;
  for (size_t index = 0; index < fifos.size(); ++index) {
    uint32_t level = 0;
    std::memcpy(&level, fifoLevels.data() + sizeof level * index, sizeof level);
    fifos[index].highWater = std::max(fifos[index].highWater, level);
    fifos[index].blocksReader = bitAt(fifoWaits.data(), 2 * index);
    fifos[index].blocksWriter = bitAt(fifoWaits.data(), 2 * index + 1);
  }
}

void Bench::watchForRepeats() {
  isStuck = false;
  // Snapshots are taken at powers of two, so that they cost little beside the simulation.
  const uint64_t first = stallPercent != 0 ? 2 * quietBeforeNoStalls : quietBeforeNoStalls;
  if (quietCycles < first)
    return;
  const uint64_t taken = uint64_t{1} << (63 - __builtin_clzll(quietCycles));
  if (taken < model.stateBytes / 256 || quietCycles - taken > longestPeriod)
    return;
  const auto *state = static_cast<const uint8_t *>(model.state);
  if (quietCycles == taken)
    snapshot.assign(state, state + model.stateBytes);
  else
    isStuck = std::memcmp(snapshot.data(), state, model.stateBytes) == 0;
}

void Bench::idle(unsigned count) {
  for (; count != 0; --count) {
    noteProgress();
    tick();
  }
}

void Bench::run(const ReferenceRun &reference) {
  const Running scope(Stage::Rtl);
  hasExpectation = reference.exists;
  isFreeRunning = false;
  uint64_t limit = settings().maxCycles;
  if (limit == 0) {
    limit = reference.exists ? leastCycleLimit + cyclesPerNanosecond * reference.nanoseconds
                             : (design.hasEndlessLoop ? leastCycleLimit : cyclesWithoutReference);
    limit = limit * 100 / (100 - std::min(stallPercent, 99U));
  }
  noteProgress();
  callStart = cycles;
  cycleLimit = ~uint64_t{0};
  for (const auto &agent : agents)
    agent->prepare();
  if (controller != nullptr)
    controller->start();

  callStart = cycles;
  cycleLimit = cycles + limit;
  isFreeRunning = controller == nullptr || reference.starved;
  isInCall = true;
  for (const auto &agent : agents)
    agent->begin();
  if (isFreeRunning)
    runFreely();
  else
    runControlled();
  if (design.hasTasks)
    detail::switchTask() = runTasks;
}

void Bench::endCall(uint64_t cyclesTaken) {
  outcome().cycles.push_back(cyclesTaken);
  cycleLimit = ~uint64_t{0};
  for (const auto &agent : agents)
    agent->end();
  isInCall = design.hasTasks;
  for (const auto &agent : agents)
    agent->collect();
}

void Bench::runControlled() {
  while (!controller->isDone())
    tick();
  endCall(cycle());
  controller->acknowledge();
  // The design prints on the edge after a cycle, and must do so before the testbench goes on.
  idle((design.prints ? 1 : 0) + (stallPercent != 0 ? random.below(3) : 0));
}

void Bench::runFreely() {
  const bool hasOtherOutputs =
      std::any_of(arguments().begin(), arguments().end(), [](const Argument &argument) {
        return argument.port.isWritten && !argument.isStream();
      });
  const auto isComplete = [&] {
    return std::all_of(agents.begin(), agents.end(),
                       [](const auto &agent) { return agent->isComplete(); });
  };
  bool isSettled = false;
  uint64_t lastProgress = 0;
  while (!isSettled && !(hasExpectation && !hasOtherOutputs && isComplete())) {
    tick();
    lastProgress = cycle() - quietCycles;
    isSettled = isStuck || (quietCycles > freeRunningPatience && isComplete());
  }
  if (!isComplete())
    hang("its state no longer changes");
  endCall(lastProgress);
}

/// The testbench found a stream empty: the design gets to work on what it was sent since.
bool Bench::runTasks(detail::Pause /*reason*/) {
  Bench &bench = *theBench;
  const Running scope(Stage::Rtl);
  const uint64_t before = bench.cycles;
  bench.isFreeRunning = true;
  bench.noteProgress();
  do
    bench.tick();
  while (!bench.isStuck && bench.quietCycles < freeRunningPatience &&
         bench.cycles - before < 2 * freeRunningPatience);
  const uint64_t busyCycles = bench.cycles - before - bench.quietCycles;
  outcome().cycles.back() += busyCycles;
  return busyCycles != 0;
}

void Bench::finish() {
  // The streams of a design that goes on by itself may be gone by now.
  if (isFreeRunning || design.hasTasks)
    return;
  const Running scope(Stage::Rtl);
  idle(16);
}

void Bench::hang(const std::string &why) const {
  std::string message = format("the RTL hangs at cycle %" PRIu64 " of call %" PRIu64 ": %s",
                               cycle(), outcome().calls, why.c_str());
  for (const auto &agent : agents) {
    const std::string wait = agent->describeWait();
    message += wait.empty() ? "" : "\n" + wait;
  }
  fail({"hang", message});
}

void Bench::violation(const Port *port, const std::string &what) const {
  const std::string when =
      isInCall ? format("at cycle %" PRIu64 " of call %" PRIu64, cycle(), outcome().calls)
      : outcome().cycles.empty() ? "before the first call"
                                 : format("after call %zu", outcome().cycles.size());
  fail({"protocol-violation", "the RTL breaks a protocol " + when + ": " + what, port});
}

} // namespace sim
} // namespace weir

// Verilator's runtime is built to leave these to us.
// NOLINTBEGIN(readability-identifier-naming)
void vl_stop(const char *file, int line, const char * /*scope*/) {
  using namespace weir::sim;
  if (!isInReset)
    fail(
        {"rtl-stopped", format("the RTL stopped at cycle %" PRIu64 " of call %" PRIu64 ", in %s:%d",
                               theBench->cycle(), outcome().calls, file, line)});
}

void vl_finish(const char *file, int line, const char *scope) { vl_stop(file, line, scope); }

void vl_fatal(const char *file, int line, const char * /*scope*/, const char *message) {
  weir::sim::fail(
      {"rtl-stopped", weir::sim::format("Verilator stopped: %s:%d: %s", file, line, message)});
}

void vl_warn(const char *file, int /*line*/, const char * /*scope*/, const char *message) {
  std::fprintf(stderr, "warning: %s: %s\n", file, message);
}
// NOLINTEND(readability-identifier-naming)
