// Settings, random numbers, bit copying and the outcome of a run.
#pragma once

#include "design.h"

#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace weir {
namespace sim {

enum class Stage { None, Source, Hls, Rtl };

/// "the source", "the HLS C++" or "the RTL".
const char *nameOf(Stage stage);

/// Each comes from an environment variable, since the command line belongs to the testbench.
struct Settings {
  Stage stage;              ///< WEIR_SIM_STAGE: what the testbench's calls run
  Stage reference;          ///< WEIR_SIM_REFERENCE: what each call is compared with
  std::string hlsLibrary;   ///< WEIR_SIM_HLS
  std::string modelLibrary; ///< WEIR_SIM_MODEL
  std::string imageFolder;  ///< WEIR_SIM_IMAGES: where `$readmemh` looks
  bool isForeign;           ///< WEIR_SIM_FOREIGN: hold the RTL to Vitis' rules, not to weir's
  bool isFromVitis;         ///< WEIR_SIM_ZEROS: it powers up as an FPGA does, and promises less
  std::string registers;    ///< WEIR_SIM_REGISTERS: its own `s_axilite` map, " N_DATA_0=10"
  bool usesTestbench;       ///< WEIR_SIM_TESTBENCH: run the user's `main`
  bool isInstrumented;      ///< WEIR_SIM_INSTRUMENTED: native code reports its accesses
  unsigned stallPercent;    ///< WEIR_SIM_STALL
  uint64_t seed;            ///< WEIR_SIM_SEED
  unsigned calls;           ///< WEIR_SIM_CALLS
  unsigned memoryLatency;   ///< WEIR_SIM_LATENCY
  uint64_t maxCycles;       ///< WEIR_SIM_MAX_CYCLES: for one call
  uint64_t cycleBudget;     ///< WEIR_SIM_BUDGET: give up after so many cycles in all
  unsigned timeout;         ///< WEIR_SIM_TIMEOUT: CPU seconds outside the RTL
  std::string tracePath;    ///< WEIR_SIM_TRACE
  std::string presetPath;   ///< WEIR_SIM_PRESETS: data for some ports of every random call
  std::string recordPath;   ///< WEIR_SIM_RECORD: where to save the inputs of each call
  std::string replayPath;   ///< WEIR_SIM_REPLAY: such a file, to use in place of random inputs
  std::string resultsPath;  ///< WEIR_SIM_RESULTS: where to save the outputs of each call
  std::string outcomePath;  ///< WEIR_SIM_OUTCOME: report there in JSON, not on standard error
};

const Settings &settings();

std::string format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/// SplitMix64.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) { state = next(); }

  uint64_t next() {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  uint64_t below(uint64_t bound) { return next() % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }
  void fill(uint8_t *bytes, size_t count);

private:
  uint64_t state;
};

using Bytes = std::vector<uint8_t>;

inline unsigned bytesFor(unsigned bits) { return (bits + 7) / 8; }
inline bool bitAt(const uint8_t *bytes, unsigned bit) {
  return ((bytes[bit / 8] >> bit % 8) & 1) != 0;
}
void copyBits(uint8_t *to, unsigned toBit, const uint8_t *from, unsigned fromBit, unsigned count);
void fillBits(uint8_t *bytes, unsigned firstBit, unsigned endBit, bool value);

/// Something wrong, and its port or its place in the source where those are known.
struct Finding {
  /// The name of weir's diagnostic.
  std::string name;
  std::string message;
  const Port *port = nullptr;
  std::string file = {};
  unsigned line = 0, column = 0;
};

struct FifoState {
  uint32_t highWater = 0;
  bool blocksReader = false, blocksWriter = false;
};

/// What moved at one port, or on one `m_axi` bundle, over the whole run.
struct Activity {
  std::string name;
  /// Whether native code wrote to it.
  bool isWritten = false;
  bool isStreamOrBus = false;
  uint64_t words = 0, firstCycle = 0, lastCycle = 0;
  /// The calls that moved a word, and those of them that followed such a call.
  uint64_t activeCalls = 0, steadyCalls = 0, lastCall = 0;
  /// The beats that followed another in one call: in all, and by the cycles between the two.
  uint64_t gaps = 0;
  std::map<uint64_t, uint64_t> gapsByLength = {};

  void noteBeat(uint64_t cycle) {
    firstCycle = words++ == 0 ? cycle : firstCycle;
    lastCycle = cycle;
  }
};

struct Outcome {
  uint64_t calls = 0;
  /// The sum over the calls of the most elements that one port moved.
  uint64_t traffic = 0;
  std::vector<uint64_t> cycles;
  std::vector<FifoState> fifos;
  /// Undefined behaviour that the sanitizer saw inside the kernel.
  std::vector<Finding> undefined;
  /// One for each port, and then for each bundle.
  std::deque<Activity> activity;
  /// Says which arguments of the current call overlap where one is written, if any do.
  Finding overlap;
  /// A call reached memory that a record of its inputs does not hold.
  bool outrunsRecord = false;
  /// Set in a trial process, which reports only by its exit code.
  bool isTrial = false;
  /// Runs before the outcome is written.
  void (*beforeReport)() = nullptr;
};

Outcome &outcome();

/// Writes the outcome of a run that came to its end.
void reportSuccess();

/// Writes the outcome and ends the process with exit code 3.
[[noreturn]] void fail(const Finding &finding);

} // namespace sim
} // namespace weir
