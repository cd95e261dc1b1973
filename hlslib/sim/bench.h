// Drives the Verilated design, one clock cycle at a time, through a model of each port's protocol.
#pragma once

#include "argument.h"
#include "model.h"

#include <map>
#include <memory>

namespace weir {
namespace sim {

/// A signal of the top module. One that the design lacks reads as 0 and ignores writes.
class Pin {
public:
  Pin() = default;
  Pin(const std::string &name, const Signal &signal);

  std::string name;
  unsigned width = 0;

  explicit operator bool() const { return width != 0; }
  bool isHigh() const { return width != 0 && *bytes != 0; }
  void setHigh(bool value) const {
    if (width != 0)
      *bytes = static_cast<uint8_t>(value);
  }
  /// For up to 64 bits.
  uint64_t get() const;
  void set(uint64_t value) const;
  /// Between the pin's low bits and `bits` bits of a word, from `offset` up.
  void read(uint8_t *word, unsigned offset, unsigned bits) const {
    copyBits(word, offset, bytes, 0, bits);
  }
  void write(const uint8_t *word, unsigned offset, unsigned bits, bool extendsSign = false) const;
  void scramble(Random &random) const;
  const uint8_t *data() const { return bytes; }

private:
  uint8_t *bytes = nullptr;
};

class Bench;

/// The other side of one port or bus.
class Agent {
public:
  explicit Agent(Bench &bench) : bench(bench) {}
  Agent(const Agent &) = delete;
  Agent &operator=(const Agent &) = delete;
  virtual ~Agent() = default;

  /// Each call goes through these in turn. The first and the last may run cycles of their own.
  virtual void prepare() {}
  virtual void begin() {}
  virtual void end() {}
  virtual void collect() {}

  /// Each cycle: sets the design's inputs after one clock edge, and looks at it before the next.
  virtual void drive() = 0;
  virtual void sample() = 0;
  /// In place of `sample` while the reset is active.
  virtual void sampleInReset() {}

  /// Whether it has moved all that the reference did.
  virtual bool isComplete() const { return true; }
  /// What it has to say about a hang, or nothing.
  virtual std::string describeWait() const { return {}; }

protected:
  Bench &bench;
};

/// Checks that a sender holds VALID and its data until they are taken.
class Offer {
public:
  Offer() = default;
  Offer(Pin valid, Pin ready, std::vector<Pin> payload, const Port *port = nullptr);

  Pin valid, ready;

  /// Whether a beat moves in this cycle.
  bool sample(const Bench &bench);
  void sampleInReset(const Bench &bench) const;

private:
  std::vector<Pin> payload;
  const Port *port = nullptr;
  bool isWaiting = false;
  Bytes held;
};

/// Decides, cycle by cycle, whether to hold back one valid or ready signal.
class Staller {
public:
  bool stalls(Bench &bench);

private:
  unsigned cyclesLeft = 0;
};

/// Starts each call and sees it end, through pins or a register.
class Controller {
public:
  virtual ~Controller() = default;
  /// Runs the cycles up to the first one of the call.
  virtual void start() = 0;
  virtual bool isDone() const = 0;
  virtual void acknowledge() {}
};

struct ReferenceRun {
  bool exists = false;
  /// It never returned, but ran out of input.
  bool starved = false;
  uint64_t nanoseconds = 0;
};

class Bench {
public:
  Bench();

  /// One call, on `arguments()`.
  void run(const ReferenceRun &reference);
  /// Watches the idle design for a few last cycles.
  void finish();

  Random random;
  /// From the first cycle of a call to its last.
  bool isInCall = false;
  /// The call ends when the streams have moved their words, as nothing says that it is done.
  bool isFreeRunning = false;
  Controller *controller = nullptr;

  Pin input(const std::string &name) const { return find(name, true); }
  Pin output(const std::string &name) const { return find(name, false); }
  /// Under any protocol.
  bool hasPort(const std::string &name) const;
  /// Fails if the pin is missing, or cannot hold `bits`.
  static Pin require(const Pin &pin, const std::string &name, const Port *port, unsigned bits = 1);
  template <typename T> T &add(T *agent) {
    agents.emplace_back(agent);
    return *agent;
  }

  void tick();
  /// Counted from 1 in each call.
  uint64_t cycle() const { return cycles - callStart; }
  uint64_t cyclesInAll() const { return cycles; }
  /// Something moved, or will without the design's doing.
  void noteProgress() { quietCycles = 0; }
  /// Never while the design seems stuck, so that a hang is certain and not bad luck.
  bool mayStall() const { return stallPercent != 0 && quietCycles < quietBeforeNoStalls; }
  /// Whether the design has said, on this pin, that it no longer needs an input.
  bool releasesInputs(const Pin &taken) const {
    return taken.isHigh() && !settings().isForeign && !isFreeRunning && !design.hasTasks;
  }
  [[noreturn]] void violation(const Port *port, const std::string &what) const;

  const unsigned stallPercent;

private:
  static constexpr uint64_t quietBeforeNoStalls = 64;

  Pin find(const std::string &name, bool isInput) const;
  void openModel();
  void resetDesign();
  void clockAndDrive();
  void sampleFifos();
  void watchForRepeats();
  void idle(unsigned count);
  void runControlled();
  void runFreely();
  void endCall(uint64_t cyclesTaken);
  [[noreturn]] void hang(const std::string &why) const;
  static bool runTasks(detail::Pause reason);

  Model model = {};
  std::map<std::string, Signal> signals;
  std::vector<std::unique_ptr<Agent>> agents;
  Pin clock, fifoLevels, fifoWaits;

  bool hasExpectation = false;

  uint64_t cycles = 0, callStart = 0, cycleLimit = ~uint64_t{0};
  uint64_t quietCycles = 0;
  /// The design's state at some quiet cycle. If it comes back, it always will.
  Bytes snapshot;
  bool isStuck = false;
};

/// Each adds the agents for its protocol. `attachScalar` says whether it found a pin.
void attachControl(Bench &bench);
bool attachScalar(Bench &bench, Argument &argument, const std::string &name, uint64_t element);
void attachMemory(Bench &bench, Argument &argument, const std::string &name);
void attachStream(Bench &bench, Argument &argument, const std::string &name);
void attachLiteBundle(Bench &bench, const std::string &bundle);
void attachMasterBundle(Bench &bench, const std::string &bundle);

/// Where an `m_axi` port's data lies in its bundle's address space.
uint64_t baseAddress(const Bench &bench, const Port &port);

} // namespace sim
} // namespace weir
