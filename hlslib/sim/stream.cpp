// `axis`, `ap_fifo` and `ap_hs`, for streams and for arrays that move in row-major order.
#include "beats.h"
#include "bench.h"

#include <algorithm>
#include <cinttypes>

namespace weir {
namespace sim {
namespace {

/// What follows the port's name. `valid` and `ready` are as the word's sender sees them.
struct Suffixes {
  const char *data, *valid, *ready;
};

Suffixes suffixesOf(const Port &port) {
  if (port.protocol == Protocol::Axis)
    return {"_TDATA", "_TVALID", "_TREADY"};
  if (port.protocol != Protocol::Fifo)
    return {"", "_ap_vld", "_ap_ack"};
  return port.isWritten ? Suffixes{"_din", "_write", "_full_n"}
                        : Suffixes{"_dout", "_empty_n", "_read"};
}

class StreamAgent : public Agent {
public:
  StreamAgent(Bench &bench, Argument &argument, const std::string &name)
      : Agent(bench), argument(argument), port(argument.port), word(bytesFor(port.bits)),
        beats(argument), activity(argument.activity()) {
    activity.isStreamOrBus = true;
    if (!argument.isStream() && port.shape.size() == 0)
      argument.shown = Shown::All;
    const Suffixes suffixes = suffixesOf(port);
    const auto pin = [&](const char *suffix, bool isInput, unsigned bits) {
      const std::string full = name + suffix;
      return Bench::require(isInput ? bench.input(full) : bench.output(full), full, &port, bits);
    };
    valid = pin(suffixes.valid, !port.isWritten, 1);
    ready = pin(suffixes.ready, port.isWritten, 1);
    wires.assign(port.wires.begin(), port.wires.end());
    if (wires.empty())
      wires.push_back({suffixes.data, 0, port.bits});
    for (const Wire &wire : wires)
      pins.push_back(pin(wire.suffix, !port.isWritten, wire.bits));
  }

  void begin() override {
    moved = 0;
    isLimited = argument.isStream() ? argument.hasExpectation : beats.plan();
    wanted = argument.isStream() ? argument.expectedWords : beats.count;
  }

  void end() override {
    if (!argument.isStream() && isLimited && moved != wanted && !settings().isFromVitis)
      bench.violation(&port,
                      format("the call ended after %" PRIu64 " of the %" PRIu64 " beats of '%s'",
                             moved, wanted, port.name));
  }

  bool isComplete() const override { return !isLimited || moved >= wanted; }

  std::string describeWait() const override {
    std::string text = format("'%s' has moved %" PRIu64, port.name, moved);
    text += isLimited ? format(" of %" PRIu64 " words", wanted) : " words";
    const Pin &theirs = port.isWritten ? valid : ready;
    return text + "; " + theirs.name + (theirs.isHigh() ? " is high" : " is low");
  }

protected:
  /// The element of an array that the next beat carries.
  uint64_t nextElement() const { return beats.elementOf(moved); }

  void countBeat() {
    const uint64_t now = bench.cyclesInAll();
    if (moved++ != 0) {
      ++activity.gaps;
      ++activity.gapsByLength[now - activity.lastCycle];
    }
    activity.noteBeat(now);
    bench.noteProgress();
  }

  Argument &argument;
  const Port &port;
  Pin valid, ready;
  std::vector<Wire> wires;
  std::vector<Pin> pins;
  Bytes word;
  Staller staller;
  uint64_t moved = 0, wanted = 0;
  bool isLimited = false;

private:
  Beats beats;
  Activity &activity;
};

class StreamInput : public StreamAgent {
public:
  using StreamAgent::StreamAgent;

  void drive() override {
    if (isOffering && bench.isInCall)
      return;
    const bool wasValid = valid.isHigh();
    isOffering = bench.isInCall && hasWord() && !staller.stalls(bench);
    valid.setHigh(isOffering);
    if (isOffering) {
      argument.load(argument.isStream() ? 0 : nextElement(), word.data());
      for (size_t index = 0; index < pins.size(); ++index)
        pins[index].write(word.data(), wires[index].bitOffset, wires[index].bits,
                          isSigned(wires[index]));
    } else if (wasValid) {
      for (const Pin &pin : pins)
        pin.scramble(bench.random);
    }
  }

  void sample() override {
    if (!ready.isHigh())
      return;
    if (!isOffering && port.protocol == Protocol::Fifo)
      bench.violation(&port, ready.name + " is high while " + valid.name + " is low");
    if (!isOffering)
      return;
    isOffering = false;
    if (argument.isStream())
      ++argument.queue().head;
    else
      argument.noteTransfer(false, {0, port.bytes}, nullptr);
    countBeat();
  }

  /// The next call may bring another stream.
  void end() override {
    StreamAgent::end();
    isOffering = isOffering && design.hasTasks;
  }

private:
  bool hasWord() const {
    // Otherwise the words for the next call are offered too, and must be left alone.
    const bool runsAhead = port.isRegistered || settings().isForeign || bench.isFreeRunning;
    if (!argument.isStream() || (runsAhead && isLimited))
      return moved < wanted;
    return argument.queued() != 0;
  }

  bool isSigned(const Wire &wire) const {
    const Field &first = *port.fields.begin();
    return first.number == Number::Signed && first.bitOffset == wire.bitOffset &&
           first.bits == wire.bits;
  }

  bool isOffering = false;
};

class StreamOutput : public StreamAgent {
public:
  StreamOutput(Bench &bench, Argument &argument, const std::string &name)
      : StreamAgent(bench, argument, name), offer(valid, ready, pins, &port) {
    isGenerator = !design.hasTasks &&
                  std::none_of(design.ports.begin(), design.ports.end(), [](const Port &other) {
                    return other.passing == Passing::Stream && other.isRead;
                  });
  }

  void drive() override {
    // A FIFO that has room keeps it until it is written.
    const bool keepsRoom = port.protocol == Protocol::Fifo && hasRoom;
    hasRoom = takesWords() && (keepsRoom || (!awaitsValid && !staller.stalls(bench)));
    ready.setHigh(hasRoom);
  }

  void sample() override {
    const bool isFifo = port.protocol == Protocol::Fifo;
    if (isFifo && valid.isHigh() && !hasRoom)
      bench.violation(&port, valid.name + " is high while " + ready.name + " is low");
    awaitsValid = awaitsValid && !valid.isHigh();
    if (isFifo ? valid.isHigh() : offer.sample(bench))
      take();
  }

  void sampleInReset() override {
    if (port.protocol == Protocol::Axis)
      offer.sampleInReset(bench);
  }

  std::string describeWait() const override {
    return StreamAgent::describeWait() +
           (awaitsValid ? ", and may not wait for " + ready.name : "");
  }

private:
  /// A free-running design is held back between calls, and from running ahead of the reference.
  bool takesWords() const {
    if (design.control != Control::None && !bench.isFreeRunning)
      return true;
    return bench.isInCall && (isLimited ? moved < wanted : !isGenerator || moved == 0);
  }

  void take() {
    if (!bench.isInCall)
      bench.violation(&port, valid.name + " is high outside a call");
    for (size_t index = 0; index < pins.size(); ++index)
      pins[index].read(word.data(), wires[index].bitOffset, wires[index].bits);
    if (argument.isStream())
      argument.append(word.data(), bench.cycle());
    else if (moved < wanted && nextElement() < argument.size)
      argument.store(nextElement(), word.data(), bench.cycle());
    else
      bench.violation(&port, format("'%s' has only %" PRIu64 " beats", port.name, wanted));
    countBeat();
    hasRoom = false;
    // AXI lets a receiver wait for VALID, and so forbids a sender to wait for READY.
    awaitsValid = port.protocol == Protocol::Axis && bench.mayStall() && !design.dependsOnTiming &&
                  !settings().isForeign && bench.random.chance(bench.stallPercent / 4);
  }

  Offer offer;
  bool isGenerator = false, hasRoom = false, awaitsValid = false;
};

} // namespace

void attachStream(Bench &bench, Argument &argument, const std::string &name) {
  const Port &port = argument.port;
  if (port.isWritten)
    bench.add(new StreamOutput(bench, argument, name));
  else if (port.isRead)
    bench.add(new StreamInput(bench, argument, name));
}

} // namespace sim
} // namespace weir
