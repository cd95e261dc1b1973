#pragma once

#include "weir/Hardware/Signals.h"
#include "weir/Target/Device.h"

#include <llvm/ADT/PointerUnion.h>

#include <functional>
#include <map>
#include <unordered_map>

namespace weir::hardware {

class Netlist;
struct Net;
struct Instance;
struct Ram;

/// What a piece of hardware was built for. Null for the top function's own code and interfaces.
using Purpose = llvm::PointerUnion<const TaskInfo *, const Memory *, const Channel *>;

/// A handle on a net. Its operators add logic to the netlist, folding what they can.
class Bits {
public:
  Bits() = default;
  explicit Bits(Net *target) : net(target) {}

  explicit operator bool() const { return net != nullptr; }
  bool operator==(const Bits &) const = default;
  Net *operator->() const { return net; }
  Net &operator*() const { return *net; }

  unsigned width() const;
  bool isZero() const;
  bool isAllOnes() const;

  /// Zeros beyond the end.
  Bits slice(uint64_t offset, unsigned bits) const;
  Bits bit(unsigned index) const { return slice(index, 1); }
  Bits resize(unsigned bits, bool isSigned = false) const;
  /// A constant of the same width.
  Bits like(uint64_t value) const;
  /// Names the net, unless it has a name.
  Bits named(std::string_view name) const;

private:
  Net *net = nullptr;
};

/// A bit vector, with one copy for each instance of its lanes.
struct Net {
  enum class Kind {
    Constant,
    Affine,   ///< `values[0]` plus `steps` times the lane indices
    Table,    ///< any other constant that varies along lanes
    Pin,      ///< an input of the module
    Logic,    ///< `opcode` of `operands`
    Wire,     ///< its operand, which may be made later, or the output of `ram` or `instance`
    Register, ///< (next, enable without lanes, further enables that have lanes...)
  };

  Kind kind = Kind::Logic;
  /// As in the graph, but an `Extract` or `Pick` has a static index that is in range, and the
  /// operands of a `Mul` may be narrower than the product.
  Opcode opcode = Opcode::Constant;
  unsigned width = 0;
  Lanes lanes;
  llvm::SmallVector<Bits, 3> operands;
  const Lane *lane = nullptr;
  bool isSigned = false;
  /// The operation that a `Mul` comes from.
  const Op *source = nullptr;
  const Ram *ram = nullptr;
  const Instance *instance = nullptr;

  /// For a net known at compile time: its value in each instance, row-major. Else empty.
  std::vector<llvm::APInt> values;
  llvm::SmallVector<int64_t, 2> steps;

  /// A register that reset clears.
  bool resets = false;
  /// The power-up contents of a register, all instances side by side.
  std::optional<llvm::APInt> powerUp;

  Netlist *owner = nullptr;
  unsigned id = 0;
  std::string name;
  Location location;
  Purpose purpose;
  /// The section that made it, and the one that gave a wire or register its operands.
  unsigned section = 0;
  unsigned drivenIn = 0;

  bool isStatic() const { return !values.empty(); }
  bool is(Opcode other) const { return kind == Kind::Logic && opcode == other; }
  bool variesAlong(const Lane *other) const;
  uint64_t totalBits() const { return width * instances(lanes); }
};

/// A RAM or ROM, with one copy for each instance of `lanes`.
struct Ram {
  enum class Style { Distributed, Block, Ultra };

  struct Access {
    Bits address;
    /// Both null if it never writes.
    Bits writeEnable;
    Bits writeData;
    /// Null if it never reads. With `readEnable` it is a register, loaded with the old word.
    Bits readData;
    Bits readEnable;
  };

  std::string name;
  unsigned width = 0;
  uint64_t depth = 0;
  Lanes lanes;
  Style style = Style::Distributed;
  std::vector<Access> ports;
  /// The power-up word at an address of a copy, if there is one.
  std::function<llvm::APInt(uint64_t copy, uint64_t address)> contents;
  bool copiesDiffer = false;
  bool startsCleared = false;
  /// What it holds a part of; null for a FIFO.
  const Memory *memory = nullptr;
  /// Set for a FIFO that this `m_axi` port needs.
  const Port *busPort = nullptr;
  unsigned section = 0;

  unsigned writers() const;
  bool isRom() const { return writers() == 0; }
};

/// A hand-written block of `hlslib/rtl/`, with one copy for each instance of its output. Besides
/// its inputs it has the ports `clock` and `result`.
struct Instance {
  std::string block;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::vector<std::pair<std::string, Bits>> inputs;
  Bits output;
  /// The operation that one copy performs.
  const Op *op = nullptr;
};

/// A `Print` or a failed `Assert`, in simulation only.
struct Message {
  const Op *op = nullptr;
  unsigned stage = 0;
  Bits when;
  std::vector<Bits> arguments;
};

/// The index along each of some lanes.
using LanePoint = llvm::SmallVector<std::pair<const Lane *, unsigned>, 4>;

/// Instance number `flat` of `lanes`, row-major.
LanePoint pointOf(const Lanes &lanes, uint64_t flat);
/// The value of a static net at a point that covers its lanes.
const llvm::APInt &valueAt(const Net &net, const LanePoint &point);

/// One module: synchronous logic on a single clock.
class Netlist {
public:
  struct Output {
    Signal signal;
    Bits value;
    /// Exists only where `WEIR_PROBES` is defined.
    bool isProbe = false;
  };

  Netlist(std::string moduleName, std::vector<Signal> moduleSignals);
  Netlist(const Netlist &) = delete;
  Netlist &operator=(const Netlist &) = delete;

  Bits constant(const llvm::APInt &value);
  Bits constant(unsigned width, uint64_t value);
  Bits boolean(bool value) { return constant(1, value ? 1 : 0); }
  /// One value for each instance of `lanes`, row-major.
  Bits table(const Lanes &lanes, std::vector<llvm::APInt> values);
  /// The row-major instance number, times `scale`.
  Bits laneIndex(const Lanes &lanes, unsigned scale = 1);
  /// Makes logic as it is, or finds its twin. The operators of `Bits` fold first.
  Bits logic(Opcode opcode, unsigned width, llvm::ArrayRef<Bits> operands,
             const Lane *lane = nullptr, bool isSigned = false);

  Bits wire(std::string wireName, unsigned width, const Lanes &lanes = {});
  void drive(Bits wire, Bits value);
  Bits reg(std::string regName, unsigned width, const Lanes &lanes = {});
  /// A register that reset clears.
  Bits state(std::string regName, unsigned width = 1, const Lanes &lanes = {});
  /// A null `enable` means always.
  void update(Bits reg, Bits next, Bits enable = {});
  /// `value` as it was when `enable` last held. Equal delays are shared.
  Bits delay(std::string regName, Bits value, Bits enable = {});
  /// A bit that reset clears, and that follows `value` by a cycle.
  Bits pulse(std::string regName, Bits value);
  Ram &addRam(Ram ram);

  bool hasSignal(const std::string &signal) const { return signalIndex.contains(signal); }
  Bits input(const std::string &signal);
  /// Outputs that nothing drives are zero.
  void output(const std::string &signal, Bits value);
  void probe(const std::string &signal, Bits value);
  /// Active high.
  Bits inReset();

  /// The lane of a memory's `position`th banked dimension.
  const Lane *bankLane(unsigned position, unsigned count);
  static bool isBankLane(const Lane *lane) { return lane->id >= firstBankLane; }

  /// What is made from now on is printed under this title.
  void beginSection(std::string title) { sections.push_back(std::move(title)); }

  /// By id: whether a net can affect an output or, if `inSimulation`, a message or probe.
  std::vector<bool> liveNets(bool inSimulation) const;

  std::string name;
  std::vector<Signal> signals;
  std::vector<Output> outputs;
  std::deque<Net> nets;
  std::deque<Ram> rams;
  std::deque<Instance> blocks;
  std::vector<Message> messages;
  std::vector<std::string> sections = {""};
  /// The operations that it was built from, if those are not the kernel's own: see `Calls.h`.
  std::unique_ptr<Body> foldedBody;
  /// Given to each new net.
  Location location;
  Purpose purpose;

private:
  static constexpr unsigned firstBankLane = 1U << 24;

  Bits add(Net net);
  Bits share(Net net);
  Bits shareStatic(Net net);
  const Signal &signalNamed(const std::string &signal) const;

  std::map<std::string, size_t> signalIndex;
  std::map<std::string, Bits> pins;
  std::map<std::pair<unsigned, unsigned>, Lane> bankLanes;
  std::map<std::pair<unsigned, unsigned>, Bits> delays;
  std::unordered_multimap<size_t, Net *> shared;
};

/// Whether anything live reads the RAM.
bool isLive(const Ram &ram, const std::vector<bool> &liveNets);
/// The addresses, enables and data that go into it.
std::vector<Bits> inputsOf(const Ram &ram);

/// The cycles between the starts of calls that overlap, or 0 if they do not.
unsigned callIntervalOf(const Kernel &kernel);
/// Warns if a port keeps calls further apart than the schedule.
void reportCallInterval(Kernel &kernel, Diagnostics &diagnostics);

/// The hardware of a scheduled kernel.
std::unique_ptr<Netlist> buildNetlist(const Kernel &kernel, const Device &device);

} // namespace weir::hardware
