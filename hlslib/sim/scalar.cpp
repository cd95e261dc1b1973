// One value on pins: `ap_none`, `ap_vld`, `ap_ovld`, `ap_ack`, `ap_hs` and `ap_return`.
#include "bench.h"

namespace weir {
namespace sim {
namespace {

class ScalarAgent : public Agent {
public:
  ScalarAgent(Bench &bench, Argument &argument, uint64_t element, const Pin &data)
      : Agent(bench), argument(argument), element(element),
        data(Bench::require(data, data.name, &argument.port, argument.port.bits)),
        word(bytesFor(argument.port.bits)) {}

protected:
  Argument &argument;
  uint64_t element;
  Pin data;
  Bytes word;
  Staller staller;
};

class ScalarInput : public ScalarAgent {
public:
  ScalarInput(Bench &bench, Argument &argument, uint64_t element, const Pin &pin)
      : ScalarAgent(bench, argument, element, pin), valid(bench.input(pin.name + "_ap_vld")),
        ack(bench.output(pin.name + "_ap_ack")), ready(bench.output("ap_ready")) {
    if (ack && argument.port.shape.size() == 0 && design.control != Control::None)
      argument.shown = Shown::All;
  }

  void begin() override { state = element < argument.size ? State::Due : State::Over; }
  // A free-running design would go on to use what it finds there.
  void end() override {
    state = bench.isFreeRunning || design.hasTasks ? State::Kept : State::Over;
  }

  void drive() override {
    // With nothing to say when it is taken, the last offer outlasted its call and must be replaced.
    const bool mayWait = valid && (ack || ready);
    if (state == State::Over || (state == State::Due && mayWait && staller.stalls(bench))) {
      data.scramble(bench.random);
      valid.setHigh(false);
      state = state == State::Over ? State::Kept : state;
    } else if (state == State::Due || (state == State::Offered && argument.port.isWritten)) {
      // The pins of a value that is also written come from the register that the output sets.
      argument.load(element, word.data());
      data.write(word.data(), 0, argument.port.bits);
      valid.setHigh(true);
      state = State::Offered;
    }
  }

  void sample() override {
    if (state != State::Offered)
      return;
    if (ack.isHigh())
      argument.noteTransfer(false, {0, argument.port.bytes}, nullptr);
    // Each read of a volatile value is a transfer of its own.
    if (argument.port.isVolatile && ack.isHigh())
      state = State::Due;
    else if (bench.releasesInputs(valid && ack ? ack : ready))
      state = State::Over;
  }

private:
  enum class State { Due, Offered, Over, Kept };

  Pin valid, ack, ready;
  State state = State::Over;
};

class ScalarOutput : public ScalarAgent {
public:
  ScalarOutput(Bench &bench, Argument &argument, uint64_t element, const Pin &pin)
      : ScalarAgent(bench, argument, element, pin),
        offer(bench.output(pin.name + "_ap_vld"), bench.input(pin.name + "_ap_ack"), {pin},
              &argument.port),
        done(bench.output("ap_done")), last(word.size()) {
    if (offer.valid && argument.port.shape.size() == 0 && argument.shown == Shown::Nothing &&
        design.control != Control::None)
      argument.shown = Shown::Writes;
  }

  void drive() override { offer.ready.setHigh(!staller.stalls(bench)); }

  void sample() override {
    if (!offer.valid) {
      if (done.isHigh() && bench.isInCall)
        take();
    } else if (offer.ready ? offer.sample(bench) : offer.valid.isHigh()) {
      if (bench.isInCall)
        take();
      else if (design.control != Control::None)
        bench.violation(&argument.port, offer.valid.name + " is high outside a call");
    }
  }

  void end() override {
    if (!offer.valid && !done)
      take();
  }

private:
  void take() {
    data.read(word.data(), 0, argument.port.bits);
    if (element >= argument.size)
      bench.violation(&argument.port, data.name + " is written, but the testbench passed null");
    argument.store(element, word.data(), bench.cycle());
    if (word != last)
      bench.noteProgress();
    last = word;
  }

  Offer offer;
  Pin done;
  Bytes last;
};

} // namespace

bool attachScalar(Bench &bench, Argument &argument, const std::string &name, uint64_t element) {
  const Port &port = argument.port;
  const Pin in =
      bench.input(name + "_i") && port.isWritten ? bench.input(name + "_i") : bench.input(name);
  const Pin out =
      bench.output(name + "_o") && port.isWritten ? bench.output(name + "_o") : bench.output(name);
  if (in)
    bench.add(new ScalarInput(bench, argument, element, in));
  if (out)
    bench.add(new ScalarOutput(bench, argument, element, out));
  return in || out;
}

} // namespace sim
} // namespace weir
