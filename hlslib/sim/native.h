// Runs the kernel's C++ under watch: crashes, endless loops, assertions and undefined behaviour.
#pragma once

#include "argument.h"

#include <functional>

namespace weir {
namespace sim {

/// Installs the signal handlers and the CPU timer.
void startWatching();

/// Says, while it lives, whose code is running.
class Running {
public:
  explicit Running(Stage stage);
  Running(const Running &) = delete;
  Running &operator=(const Running &) = delete;
  ~Running();
};

/// Discards standard output while it lives.
class Muted {
public:
  Muted();
  Muted(const Muted &) = delete;
  Muted &operator=(const Muted &) = delete;
  ~Muted();
};

/// A symbol of a shared library.
void *loadSymbol(const std::string &library, const char *symbol);

enum class Ending {
  Returned,
  /// A kernel that never returns has used up its input.
  Starved,
  /// A reference took too long. The same in the stage under test is a failure.
  Abandoned
};

/// One call of the source or of the HLS C++. Streams that have no `refill` of their own must hold
/// all that it reads.
Ending runNatively(Stage stage, void **addresses, Tracing tracing);

/// The stage whose native code says what a call does.
Stage modelStage();

/// Leaves the running call with `Ending::Starved`, or fails if the kernel is meant to return.
[[noreturn]] void starve(const Port &port);

/// Runs `body` silently in a copy of this process, and says whether it came to its end with no
/// failure and no undefined behaviour. It can report through `sharedWords`.
bool survivesTrial(const std::function<void()> &body);

/// Zeros, which stay shared with later trials.
uint64_t *sharedWords(size_t count);

/// Address space that faults on any access.
uint8_t *reservePages(size_t bytes);
size_t pageBytes();

constexpr int64_t mostMeasuredBytes = 1 << 28;

/// Sets `size` and `footprint.written` of each argument of unknown size, without running the kernel
/// in this process and without its help.
void measurePointers(void **addresses);

} // namespace sim
} // namespace weir
