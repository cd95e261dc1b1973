// `ap_memory` and `bram`: a RAM for each bank of an array, with whichever signals the design has.
#include "bank.h"
#include "bench.h"

#include <algorithm>
#include <cinttypes>

namespace weir {
namespace sim {
namespace {

struct PinNames {
  const char *address, *enable, *writeEnable, *d, *q;
  bool countsBytes;
};

constexpr PinNames pinNames[] = {{"_address0", "_ce0", "_we0", "_d0", "_q0", false},
                                 {"_address1", "_ce1", "_we1", "_d1", "_q1", false},
                                 {"_Addr_A", "_EN_A", "_WEN_A", "_Din_A", "_Dout_A", true},
                                 {"_Addr_B", "_EN_B", "_WEN_B", "_Din_B", "_Dout_B", true}};

class RamAgent : public Agent {
public:
  RamAgent(Bench &bench, Argument &argument, Bank bank, const std::string &name)
      : Agent(bench), argument(argument), bank(std::move(bank)),
        written(bytesFor(argument.port.bits)) {
    const Port &port = argument.port;
    for (const PinNames &names : pinNames) {
      RamPort side{bench.output(name + names.address),
                   bench.output(name + names.enable),
                   bench.output(name + names.writeEnable),
                   bench.output(name + names.d),
                   bench.input(name + names.q),
                   written};
      if (!side.enable)
        continue;
      if (side.writeEnable)
        Bench::require(side.d, name + names.d, &port, port.bits);
      if (side.q)
        Bench::require(side.q, name + names.q, &port, port.bits);
      side.addressStep = names.countsBytes ? std::max(side.q.width, side.d.width) / 8 : 1;
      side.registers.assign(port.readLatency, written);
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
        side.q.write(side.registers.back().data(), 0, argument.port.bits);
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
    uint64_t element = 0, addressStep = 1;
    /// The words on their way to `q`, newest first. They move only while `enable` is high.
    std::vector<Bytes> registers = {};
  };

  /// Reading outside the array is harmless until the word is used.
  void read(RamPort &side) {
    side.element = bank.elementAt(side.address.get() / side.addressStep);
    const bool exists = bench.isInCall && side.element < argument.size;
    if (exists)
      argument.load(side.element, side.word.data());
    // The same garbage for the same address, so that a stuck design's state repeats.
    else
      Random(side.address.get()).fill(side.word.data(), side.word.size());
    std::rotate(side.registers.begin(), side.registers.end() - 1, side.registers.end());
    side.registers.front() = side.word;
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
    if (side.writeEnable.width > 1 && side.writeEnable.width < 64 &&
        side.writeEnable.get() != (uint64_t{1} << side.writeEnable.width) - 1)
      bench.violation(&port, side.writeEnable.name + " enables only some bytes of a word");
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
    if (std::any_of(std::begin(pinNames), std::end(pinNames),
                    [&](const PinNames &names) { return bench.output(prefix + names.enable); })) {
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
