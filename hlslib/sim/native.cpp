#include "native.h"

#include <cinttypes>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <iostream>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weir {
namespace sim {
namespace {

constexpr unsigned ticksPerSecond = 10;

volatile Stage running = Stage::None;
volatile unsigned ticksInCall = 0;
volatile unsigned ticksInAll = 0;
sigjmp_buf leaveCall;
int savedOutput = -1;

void unmute() {
  if (savedOutput < 0)
    return;
  std::cout.flush();
  std::fflush(stdout);
  dup2(savedOutput, STDOUT_FILENO);
  close(savedOutput);
  savedOutput = -1;
}

std::string whereRunning() {
  if (running == Stage::None)
    return outcome().calls == 0 ? "the testbench, before any call,"
                                : format("the testbench, after call %" PRIu64 ",", outcome().calls);
  return format("call %" PRIu64 " of %s", outcome().calls, nameOf(running));
}

void onCrash(int signal) {
  fail({running == Stage::None ? "testbench-crashed" : "kernel-crashed",
        format("%s crashed: %s", whereRunning().c_str(), strsignal(signal))});
}

void onTick(int /*signal*/) {
  if (running == Stage::Rtl)
    return;
  ticksInAll = ticksInAll + 1;
  ticksInCall = ticksInCall + 1;
  const unsigned secondsForCall = design.hasEndlessLoop ? 1 : (settings().timeout + 5) / 6;
  if (running != Stage::None && ticksInCall > secondsForCall * ticksPerSecond) {
    if (running == settings().reference && !outcome().isTrial)
      siglongjmp(leaveCall, static_cast<int>(Ending::Abandoned));
    fail({"timeout",
          format("%s did not end in %u s of CPU time", whereRunning().c_str(), secondsForCall)});
  }
  // With a reference, each call runs twice.
  const unsigned secondsInAll = settings().timeout * (settings().reference != Stage::None ? 2 : 1);
  if (ticksInAll > secondsInAll * ticksPerSecond)
    fail({"timeout", format("the testbench did not end in %u s of CPU time; calls so far: %" PRIu64,
                            secondsInAll, outcome().calls)});
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

void startTimer() {
  const timeval period = {0, 1000000 / ticksPerSecond};
  const itimerval timer = {period, period};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void *functionOf(Stage stage) {
  if (stage == Stage::Source)
    return reinterpret_cast<void *>(design.source);
  static void *const emitted = loadSymbol(settings().hlsLibrary, design.symbol);
  return emitted;
}

bool starveOnRefill(Queue &queue) { starve(*static_cast<const Port *>(queue.context)); }

/// How every record that the undefined-behaviour sanitizer passes begins.
struct SanitizerLocation {
  const char *file;
  uint32_t line, column;
};

void noteUndefined(const SanitizerLocation &where, const char *name, const std::string &what) {
  if (running != Stage::Source)
    return;
  Finding finding{name, what, nullptr, where.file, where.line, where.column};
  if (outcome().isTrial)
    fail(finding);
  for (const Finding &earlier : outcome().undefined)
    if (earlier.line == finding.line && earlier.column == finding.column)
      return;
  finding.message += format(" in call %" PRIu64, outcome().calls);
  outcome().undefined.push_back(finding);
}

} // namespace

void startWatching() {
  // Kernels keep whole frames in local arrays.
  rlimit stack = {};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, rlim_t{1} << 30);
  setrlimit(RLIMIT_STACK, &stack);

  static char handlerStack[1 << 16];
  stack_t alternate = {};
  alternate.ss_sp = handlerStack;
  alternate.ss_size = sizeof handlerStack;
  sigaltstack(&alternate, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    handle(signal, onCrash);
  handle(SIGPROF, onTick);
  startTimer();
}

Running::Running(Stage stage) {
  ticksInCall = 0;
  running = stage;
}

Running::~Running() { running = Stage::None; }

Muted::Muted() {
  static const int nowhere = open("/dev/null", O_WRONLY);
  std::cout.flush();
  std::fflush(stdout);
  savedOutput = dup(STDOUT_FILENO);
  dup2(nowhere, STDOUT_FILENO);
}

Muted::~Muted() { unmute(); }

void *loadSymbol(const std::string &library, const char *symbol) {
  void *handle = dlopen(library.c_str(), RTLD_NOW);
  void *address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr)
    fail({"simulation-setup", dlerror()});
  return address;
}

Stage modelStage() {
  return settings().reference != Stage::None ? settings().reference : settings().stage;
}

Ending runNatively(Stage stage, void **addresses, Tracing tracing) {
  void *function = functionOf(stage);
  for (const Argument &argument : arguments()) {
    if (argument.isStream() && argument.queue().refill == nullptr && !design.hasTasks) {
      argument.queue().refill = starveOnRefill;
      argument.queue().context = const_cast<Port *>(&argument.port);
    }
  }
  const Running scope(stage);
  Trace trace(tracing, addresses);
  Ending ending = Ending::Returned;
  switch (sigsetjmp(leaveCall, 0)) {
  case 0:
    design.invoke(function, trace.tagged.data());
    break;
  case static_cast<int>(Ending::Starved):
    ending = Ending::Starved;
    break;
  default:
    ending = Ending::Abandoned;
  }
  for (const Argument &argument : arguments())
    if (argument.isStream() && argument.queue().refill == starveOnRefill)
      argument.queue().refill = nullptr;
  return ending;
}

void starve(const Port &port) {
  if (design.hasEndlessLoop)
    siglongjmp(leaveCall, static_cast<int>(Ending::Starved));
  fail({"empty-stream", format("%s reads '%s', which is empty", whereRunning().c_str(), port.name),
        &port});
}

bool survivesTrial(const std::function<void()> &body) {
  std::cout.flush();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0)
    fail({"simulation-setup", format("cannot start a process: %s", std::strerror(errno))});
  if (child == 0) {
    outcome().isTrial = true;
    const Muted muted;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    startTimer();
    body();
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

uint64_t *sharedWords(size_t count) {
  return static_cast<uint64_t *>(mmap(nullptr, count * sizeof(uint64_t), PROT_READ | PROT_WRITE,
                                      MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

uint8_t *reservePages(size_t bytes) {
  void *pages = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    fail({"simulation-setup", format("cannot reserve %zu bytes: %s", bytes, std::strerror(errno))});
  return static_cast<uint8_t *>(pages);
}

size_t pageBytes() { return sysconf(_SC_PAGESIZE); }

// These replace functions of the C library and of the sanitizer's runtime.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void __assert_fail(const char *text, const char *file, unsigned line,
                   const char * /*function*/) noexcept {
  fail({"assertion-failed", format("%s failed the assertion '%s'", whereRunning().c_str(), text),
        nullptr, file, line, 1});
}

void __ubsan_handle_out_of_bounds(const SanitizerLocation *where, void * /*index*/) {
  noteUndefined(*where, "out-of-bounds", "this subscript is outside its array");
}

void __ubsan_handle_shift_out_of_bounds(const SanitizerLocation *where, void * /*value*/,
                                        void * /*amount*/) {
  noteUndefined(*where, "undefined-value", "this shift is by a negative amount or too far");
}

void __ubsan_handle_divrem_overflow(const SanitizerLocation *where, void * /*dividend*/,
                                    void * /*divisor*/) {
  noteUndefined(*where, "undefined-value", "this division is by zero");
}

void __ubsan_handle_float_cast_overflow(const SanitizerLocation *where, void * /*value*/) {
  noteUndefined(*where, "undefined-value", "this value does not fit the integer it converts to");
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

} // namespace sim
} // namespace weir
