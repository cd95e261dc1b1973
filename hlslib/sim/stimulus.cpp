// Inputs are drawn at random and tried in a copy of the process. Those that fail an assertion,
// crash, leave an array or take far more work than the least call does are drawn again.
#include "stimulus.h"

#include "coverage.h"
#include "steering.h"

#include <algorithm>
#include <cinttypes>

namespace weir {
namespace sim {
namespace {

constexpr unsigned usualCalls = 8, fewestCalls = 3, maxAttempts = 1000;
/// Past either, `fewestCalls` are enough.
constexpr uint64_t ampleTraffic = 50000, ampleWork = 100000000;
constexpr uint64_t largestUnknownArray = 1 << 22, wordsForFailure = 1 << 16;

class Caller {
public:
  Caller() {
    // The members of an array of streams must be neighbours.
    static void *const queues = operator new(design.ports.size() * sizeof(Queue));
    for (Argument &argument : arguments())
      buffers.emplace_back(new Buffer(argument, streamAt(queues, buffers.size())));
  }

  void readPresets(FILE *file) {
    readCall(file);
    for (const auto &buffer : buffers)
      buffer->isFixed = buffer->isGiven;
  }

  void replay(FILE *file) {
    while (std::fgetc(file) == callMark && readCall(file))
      callKernel();
  }

  void makeRandomCalls() {
    const bool isAllPreset = std::all_of(buffers.begin(), buffers.end(), [](const auto &buffer) {
      return buffer->isFixed || !buffer->port.isRead;
    });
    const bool isOneCall = isAllPreset && !settings().presetPath.empty();
    const bool steers = settings().calls == 0 && !isOneCall && !design.hasEndlessLoop;
    unsigned calls = design.hasEndlessLoop || isOneCall ? 1 : usualCalls;
    if (settings().calls != 0)
      calls = settings().calls;
    Steering steering(buffers);
    measureLeastWork();
    for (unsigned index = 0; index < calls; ++index) {
      const bool isAmple = outcome().traffic > ampleTraffic || workDone() > ampleWork;
      if (settings().calls == 0 && index >= fewestCalls && isAmple)
        break;
      // If nothing was ever accepted, the call shows the user why.
      if (!chooseInputs(index, isAllPreset ? 1 : maxAttempts) && index != 0)
        break;
      callKernel();
      if (steers)
        steering.remember();
    }
    if (steers)
      steer(steering);
  }

private:
  bool readCall(FILE *file) {
    return std::all_of(buffers.begin(), buffers.end(),
                       [&](const std::unique_ptr<Buffer> &buffer) { return buffer->read(file); });
  }

  void callKernel() {
    std::vector<void *> addresses;
    for (const auto &buffer : buffers)
      addresses.push_back(
          buffer->isStream() ? buffer->fillStream(buffer->isGiven ? 0 : wordsRead[addresses.size()])
                             : buffer->fillArray(false));
    call(addresses.data());
    if (!settings().presetPath.empty() && outcome().calls <= std::max(settings().calls, usualCalls))
      printOutputs();
  }

  void steer(Steering &steering) {
    for (uint64_t reached = 0; reached != coverage().reached;) {
      reached = coverage().reached;
      FILE *file = steering.findCalls(allowedWork);
      if (file == nullptr)
        return;
      // Without state, the calls that led up to the last one add nothing.
      while (std::fgetc(file) == callMark && readCall(file))
        if (hasState())
          callKernel();
      if (!hasState())
        callKernel();
      steering.remember();
    }
  }

  bool survives(bool guardsStart) {
    // Instrumented code checks both ends of its arrays in one trial.
    if (guardsStart && settings().isInstrumented)
      return true;
    trialWork = {};
    // If the trial fails, the call that shows why must not run dry first.
    std::fill_n(wordsRead, buffers.size(), wordsForFailure);
    return survivesTrial([&] {
      tryCall(buffers, guardsStart, trialWork, allowedWork);
      for (size_t port = 0; port < buffers.size(); ++port)
        wordsRead[port] = buffers[port]->isStream() ? buffers[port]->wordsNeeded() : 0;
    });
  }

  /// With every size at 1, a call does about the least work that is not nothing.
  void measureLeastWork() {
    for (const auto &buffer : buffers)
      buffer->style = {Style::Kind::Between, 1, 1};
    const uint64_t usual = allowedWork;
    allowedWork = design.hasEndlessLoop ? 100 * usual : ~uint64_t{0};
    bool hasSurvived = survives(false);
    const uint64_t firstGuess = unknownArrayElements();
    while (!hasSurvived && unknownArrayElements() < largestUnknownArray) {
      unknownArrayElements() *= 8;
      hasSurvived = survives(false);
    }
    unknownArrayElements() = hasSurvived ? unknownArrayElements() : firstGuess;
    allowedWork = hasSurvived ? std::max(usual, 4 * trialWork.done) : usual;
  }

  void draw(uint64_t seed, unsigned call, unsigned attempt) {
    Random random(seed);
    for (const auto &buffer : buffers) {
      const Port &port = buffer->port;
      // What the kernel leaves unwritten must keep its value, but in a streamed array it is zero.
      const bool isStreamed = port.protocol == Protocol::Axis || port.protocol == Protocol::Fifo;
      const Style output = {isStreamed ? Style::Kind::Between : Style::Kind::Uniform};
      buffer->style = port.isRead ? chooseStyle(port, call, attempt, random) : output;
      buffer->seed = random.next();
    }
  }

  /// Scalars may steer the kernel past all its work, so most calls take the busiest of a few draws.
  bool chooseInputs(unsigned call, unsigned attempts) {
    const bool hasScalars = std::any_of(buffers.begin(), buffers.end(), [](const auto &buffer) {
      return buffer->isIntegerScalar() && buffer->port.isRead && !buffer->isFixed;
    });
    const unsigned wanted = hasScalars && call % 4 != 2 ? 4 : 1;
    const auto seedOf = [&](unsigned attempt) {
      return Random(Random(settings().seed).next() + call).next() + attempt;
    };
    unsigned accepted = 0, best = 0, tooLongInARow = 0;
    uint64_t mostWork = 0, wasted = 0;
    for (unsigned attempt = 0; attempt < attempts && accepted < wanted; ++attempt) {
      draw(seedOf(attempt), call, attempt);
      if (survives(false) && survives(true)) {
        // Small differences come from the data, and would only crowd out the call's own style.
        if (accepted++ == 0 || trialWork.done > mostWork + mostWork / 2) {
          best = attempt;
          mostWork = trialWork.done;
        }
        tooLongInARow = 0;
      } else if ((wasted += trialWork.done) > ampleWork + 20 * allowedWork) {
        break;
      } else if (trialWork.wasTooLong && ++tooLongInARow == 16) {
        if (design.hasEndlessLoop || allowedWork > ampleWork)
          break;
        allowedWork *= 8;
        tooLongInARow = 0;
      }
    }
    draw(seedOf(best), call, best);
    if (accepted != 0 && best != 0)
      widenStyles(call, mostWork);
    survives(false);
    return accepted != 0;
  }

  /// Most ports were not the reason for drawing again, and can have the call's own style back.
  void widenStyles(unsigned call, uint64_t workToKeep) {
    for (const auto &buffer : buffers) {
      const Style tame = buffer->style;
      Random random(buffer->seed);
      const Style wide = chooseStyle(buffer->port, call, 0, random);
      if (!buffer->port.isRead || buffer->isFixed || wide.kind == tame.kind)
        continue;
      buffer->style = wide;
      if (!survives(false) || !survives(true) || 2 * trialWork.done < workToKeep)
        buffer->style = tame;
    }
  }

  static void printOutputs() {
    constexpr uint64_t mostShown = 64;
    for (const Argument &argument : arguments()) {
      if (!argument.port.isWritten)
        continue;
      const uint64_t count = argument.results();
      std::printf("%s =", argument.port.name);
      for (uint64_t index = 0; index < std::min(count, mostShown); ++index)
        for (const Field &field : argument.port.fields)
          std::printf(" %s", describeValue(field, argument.element(index), false).c_str());
      std::printf(count > mostShown ? " ... (%" PRIu64 " in all)\n" : "\n", count);
    }
  }

  Buffers buffers;
  /// What the last trial reports: its work, and the words that it read of each port.
  Work &trialWork = *new (sharedWords(sizeof(Work))) Work;
  uint64_t *wordsRead = sharedWords(design.ports.size() + 1);
  uint64_t allowedWork = 200000;
};

FILE *openInput(const std::string &path) {
  FILE *file = std::fopen(path.c_str(), "rb");
  if (file == nullptr)
    fail({"simulation-setup", format("cannot read '%s': %s", path.c_str(), std::strerror(errno))});
  return file;
}

} // namespace

void makeCalls() {
  // Streams must outlive the end of the run, where the RTL is watched for a last few cycles.
  Caller &caller = *new Caller;
  if (!settings().presetPath.empty())
    caller.readPresets(openInput(settings().presetPath));
  if (!settings().replayPath.empty())
    caller.replay(openInput(settings().replayPath));
  else
    caller.makeRandomCalls();
}

} // namespace sim
} // namespace weir
