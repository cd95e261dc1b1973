#pragma once

#include "Cache.h"
#include "weir/Graph/Kernel.h"
#include "weir/Support/Process.h"

namespace weir::verify {

struct FifoState {
  uint64_t highWater = 0;
  bool blocksReader = false;
  bool blocksWriter = false;
};

/// What moved at a port or on an `m_axi` bundle. `hlslib/sim/support.h` explains the members.
struct Activity {
  std::string name;
  bool isWritten = false;
  bool isStreamOrBus = false;
  uint64_t words = 0, cycles = 0, activeCalls = 0, steadyCalls = 0, gaps = 0, shortGap = 0;
};

/// What one run of the simulation program came to.
struct Run {
  ProcessResult process;
  uint64_t calls = 0;
  /// The sum over the calls of the most elements that one port moved.
  uint64_t traffic = 0;
  std::vector<uint64_t> cycles;
  /// In the order of `probedChannels`.
  std::vector<FifoState> fifos;
  /// Undefined behaviour that the sanitizer saw in the kernel.
  std::vector<Diagnostic> undefined;
  /// For each port, and then for each bundle.
  std::vector<Activity> activity;
  /// Statements of the source, in order.
  std::vector<Location> unreached;
  /// Names two arguments of the last call that share memory, if one of them is written.
  std::optional<Diagnostic> overlap;
  /// A call reached memory that a record of its inputs does not hold.
  bool outrunsRecord = false;
  std::optional<Diagnostic> failure;

  bool failedWith(std::string_view name) const { return failure && failure->name == name; }
  /// Prints what the program did, unless it had our own streams.
  void showOutput() const;
};

/// Runs the program and reads what it reported. `stage` completes "the testbench failed with ...".
Run runSimulation(Command command, std::string_view stage, const Kernel &kernel,
                  const Cache &cache);

} // namespace weir::verify
