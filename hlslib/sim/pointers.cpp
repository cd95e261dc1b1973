// Finds how far a call will reach through pointers of unknown size, to record its inputs or where
// the kernel was built without weir. A trial runs it on mirrors of them, whose pages are copied in
// as they are first touched.
#include "native.h"

#include <algorithm>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

namespace weir {
namespace sim {
namespace {

constexpr size_t mirrorBytes = mostMeasuredBytes;

struct Mirror {
  size_t port;
  /// The page in which the testbench's data begins, and how far into it.
  const uint8_t *original;
  size_t offset;
  /// What the kernel works on, and each touched page as it was before.
  uint8_t *working, *pristine;
  size_t touchedBytes;
};

std::vector<Mirror> mirrors;
/// Two numbers for each port, which outlive the trial: the elements touched, and those changed.
uint64_t *found = nullptr;

void copyPageIn(int /*signal*/, siginfo_t *fault, void * /*context*/) {
  for (Mirror &mirror : mirrors) {
    const size_t at = static_cast<uint8_t *>(fault->si_addr) - mirror.working;
    if (at >= mirrorBytes)
      continue;
    // All that lies before a valid access belongs to the same array.
    const size_t from = mirror.touchedBytes;
    mirror.touchedBytes = (at / pageBytes() + 1) * pageBytes();
    for (uint8_t *copy : {mirror.working, mirror.pristine}) {
      mprotect(copy + from, mirror.touchedBytes - from, PROT_READ | PROT_WRITE);
      std::memcpy(copy + from, mirror.original + from, mirror.touchedBytes - from);
    }
    found[2 * mirror.port] =
        (mirror.touchedBytes - mirror.offset) / design.ports.begin()[mirror.port].bytes;
    return;
  }
  _exit(1);
}

bool needsMeasuring(const Argument &argument) {
  return !argument.isStream() && argument.data != nullptr && hasUnknownSize(argument.port);
}

void runOnMirrors(void **addresses) {
  for (size_t port = 0; port < design.ports.size(); ++port) {
    const Argument &argument = arguments()[port];
    if (!needsMeasuring(argument))
      continue;
    const size_t offset = reinterpret_cast<uintptr_t>(argument.data) % pageBytes();
    mirrors.push_back({port, argument.data - offset, offset, reservePages(mirrorBytes),
                       reservePages(mirrorBytes), 0});
    addresses[port] = mirrors.back().working + offset;
  }
  struct sigaction action = {};
  action.sa_sigaction = copyPageIn;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  runNatively(modelStage(), addresses, Tracing::Off);

  for (const Mirror &mirror : mirrors) {
    const unsigned bytes = arguments()[mirror.port].port.bytes;
    size_t end = std::max(mirror.touchedBytes, mirror.offset);

    while (end > mirror.offset && mirror.working[end - 1] == mirror.pristine[end - 1])
      --end;
    found[2 * mirror.port + 1] = (end - mirror.offset + bytes - 1) / bytes;
  }
}

} // namespace

void measurePointers(void **addresses) {
  if (std::none_of(arguments().begin(), arguments().end(), needsMeasuring))
    return;
  if (found == nullptr)
    found = sharedWords(2 * design.ports.size());
  std::fill_n(found, 2 * design.ports.size(), 0);
  // If the kernel fails here it will fail again, and be reported then.
  survivesTrial([&] { runOnMirrors(addresses); });
  for (size_t port = 0; port < design.ports.size(); ++port) {
    Argument &argument = arguments()[port];
    if (!needsMeasuring(argument))
      continue;
    argument.before = 0;
    argument.size = std::max(found[2 * port], found[2 * port + 1]);
    if (!argument.isTraced())
      argument.footprint.written = {
          0, static_cast<int64_t>(found[2 * port + 1] * argument.port.bytes)};
  }
}

} // namespace sim
} // namespace weir
