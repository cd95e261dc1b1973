// `ap_memory`: a RAM for each bank of an array, with whichever signals the design has.
#include "bank.h"
#include "bench.h"

#include <cinttypes>

namespace weir {
namespace sim {
namespace {

class RamAgent : public Agent {
public:
  RamAgent(Bench &bench, Argument &argument, Bank bank, const std::string &name)
      : Agent(bench), argument(argument), bank(std::move(bank)),
        written(bytesFor(argument.port.bits)) {
    const Port &port = argument.port;
    for (const std::string index : {"0", "1"}) {
      RamPort side{bench.output(name + "_address" + index), bench.output(name + "_ce" + index),
                   bench.output(name + "_we" + index),      bench.output(name + "_d" + index),
                   bench.input(name + "_q" + index),        written};
      if (!side.enable)
        continue;
      if (side.writeEnable)
        Bench::require(side.d, name + "_d" + index, &port, port.bits);
      if (side.q)
        Bench::require(side.q, name + "_q" + index, &port, port.bits);
      sides.push_back(side);
    }
    // Writes through two ports, or to several banks, have no order within a cycle.
    const auto writes = [](const RamPort &side) { return static_cast<bool>(side.writeEnable); };
    if (this->bank.suffix.empty() && std::count_if(sides.begin(), sides.end(), writes) == 1 &&
        design.control != Control::None)
      argument.shown = Shown::Writes;
  }

  void end() override {
    for (RamPort &side : sides)
      side.answer = Answer::Garbage;
  }

  /// As in a block RAM, `q` holds the last word read.
  void drive() override {
    for (RamPort &side : sides) {
      if (side.answer == Answer::Word && side.q)
        side.q.write(side.word.data(), 0, argument.port.bits);
      else if (side.answer == Answer::Garbage)
        side.q.scramble(bench.random);
      side.answer = Answer::Held;
    }
  }

  void sample() override {
    for (RamPort &side : sides)
      if (side.enable.isHigh())
        read(side);
    const RamPort *earlier = nullptr;
    for (const RamPort &side : sides) {
      if (!side.enable.isHigh() || !side.writeEnable.isHigh())
        continue;
      if (earlier != nullptr && earlier->element == side.element &&
          std::memcmp(earlier->d.data(), side.d.data(), written.size()) != 0)
        bench.violation(&argument.port,
                        "both ports write " + argument.describeElement(side.element) + " at once");
      write(side);
      earlier = &side;
    }
  }

private:
  enum class Answer { Held, Word, Garbage };

  struct RamPort {
    Pin address, enable, writeEnable, d, q;
    Bytes word;
    Answer answer = Answer::Garbage;
    uint64_t element = 0;
  };

  /// Reading outside the array is harmless until the word is used.
  void read(RamPort &side) {
    side.element = bank.elementAt(side.address.get());
    const bool exists = bench.isInCall && side.element < argument.size;
    if (exists)
      argument.load(side.element, side.word.data());
    // The same garbage for the same address, so that a stuck design's state repeats.
    else
      Random(side.address.get()).fill(side.word.data(), side.word.size());
    side.answer = Answer::Word;
  }

  void write(const RamPort &side) {
    const Port &port = argument.port;
    if (!bench.isInCall && design.control == Control::None)
      return;
    if (!bench.isInCall)
      bench.violation(&port, side.writeEnable.name + " is high outside a call");
    if (!port.isWritten || side.element >= argument.size)
      bench.violation(&port, format("it writes at %s = %" PRIu64 ", %s", side.address.name.c_str(),
                                    side.address.get(),
                                    port.isWritten ? "outside the array" : "to an input"));
    side.d.read(written.data(), 0, port.bits);
    argument.store(side.element, written.data(), bench.cycle());
    if (written != side.word)
      bench.noteProgress();
  }

  Argument &argument;
  Bank bank;
  std::vector<RamPort> sides;
  Bytes written;
};

bool isAllScalars(const Port &port, Layout layout) {
  return countBanks(port, layout) >= declaredElements(port) && declaredElements(port) != 0;
}

/// Whether the design has any of them. Vitis drops those that the kernel leaves alone.
bool attachBanks(Bench &bench, Argument &argument, const std::string &name, Layout layout) {
  bool isFound = false;
  for (uint64_t number = 0; number < countBanks(argument.port, layout); ++number) {
    const Bank bank(argument.port, number, layout);
    const std::string prefix = name + bank.suffix;
    if (bench.output(prefix + "_ce0") || bench.output(prefix + "_ce1")) {
      bench.add(new RamAgent(bench, argument, bank, prefix));
      isFound = true;
    } else if (isAllScalars(argument.port, layout)) {
      isFound |= attachScalar(bench, argument, prefix, bank.elementAt(0));
    }
  }
  return isFound;
}

} // namespace

void attachMemory(Bench &bench, Argument &argument, const std::string &name) {
  const Port &port = argument.port;
  // Vitis' banks may have the names of some of weir's, but then not that of the last.
  const uint64_t lastBank = countBanks(port, Layout::Built) - 1;
  const bool isAsBuilt =
      !settings().isForeign || bench.hasPort(name + Bank(port, lastBank, Layout::Built).suffix);
  for (const Layout layout : {isAsBuilt ? Layout::Built : Layout::Requested, Layout::Whole})
    if (attachBanks(bench, argument, name, layout))
      return;
  const bool isScalar = isAllScalars(port, Layout::Built);
  if (port.isWritten || (port.isRead && !(isScalar && settings().isForeign)))
    Bench::require(Pin(), name + Bank(port, 0, Layout::Built).suffix + (isScalar ? "" : "_ce0"),
                   &port);
}

} // namespace sim
} // namespace weir
