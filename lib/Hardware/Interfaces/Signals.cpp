#include "weir/Hardware/Signals.h"

#include "weir/Graph/Pointers.h"
#include "weir/Graph/RamPins.h"
#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <map>

namespace weir {
namespace {

constexpr bool in = true;
constexpr bool out = false;

/// Appends the signals that share one prefix.
struct SignalGroup {
  std::vector<Signal> &signals;
  std::string prefix;
  const Port *port = nullptr;
  uint64_t bank = 0;

  void pin(const std::string &suffix, bool isInput) const {
    signals.push_back({prefix + suffix, 1, isInput, false, port, bank, suffix});
  }
  void bus(const std::string &suffix, bool isInput, unsigned width) const {
    signals.push_back({prefix + suffix, width, isInput, true, port, bank, suffix});
  }
  /// The VALID and READY of an AXI channel.
  void handshake(const std::string &channel, bool isInput) const {
    pin(channel + "VALID", isInput);
    pin(channel + "READY", !isInput);
  }
};

struct MemoryPortUse {
  bool loads = false;
  bool stores = false;
};
using MemoryPortUses = std::map<unsigned, MemoryPortUse>;

unsigned wordBits(const Port &port) {
  if (port.channel != nullptr)
    return port.channel->element.width;
  return port.memory != nullptr ? port.memory->element.width : port.element.bits;
}

void addScalar(const SignalGroup &group, const Port &port, Protocol protocol) {
  const bool hasAck = protocol == Protocol::Ack || protocol == Protocol::Handshake;
  const bool hasValid = protocol == Protocol::Valid || protocol == Protocol::Handshake;
  const auto addHalf = [&](const std::string &half, bool isInput) {
    group.bus(half, isInput, wordBits(port));
    if (hasValid || (protocol == Protocol::OutValid && !isInput))
      group.pin(half + "_ap_vld", isInput);
    if (hasAck)
      group.pin(half + "_ap_ack", !isInput);
  };
  if (port.isRead && port.isWritten) {
    addHalf("_i", in);
    addHalf("_o", out);
  } else {
    addHalf("", !port.isWritten);
  }
}

/// Always whole, since Vivado connects it as one interface.
void addBram(const SignalGroup &group, const RamPins &pins, unsigned bytes) {
  group.bus(pins.address, out, 32);
  group.pin(pins.enable, out);
  group.bus(pins.writeEnable, out, bytes);
  group.bus(pins.writeData, out, 8 * bytes);
  group.bus(pins.readData, in, 8 * bytes);
  group.pin(pins.clock, out);
  group.pin(pins.reset, out);
}

void addMemory(const SignalGroup &group, const Memory &memory, MemoryPortUses uses) {
  if (uses.empty())
    uses[0].loads = true;
  const unsigned addressBits = std::max(1U, llvm::Log2_64_Ceil(memory.elements() / memory.banks()));
  for (const auto &[index, use] : uses) {
    const RamPins pins = ramPinsOf(*memory.port, index);
    if (memory.port->isBram) {
      addBram(group, pins, bramBytes(*memory.port));
      continue;
    }
    group.bus(pins.address, out, addressBits);
    group.pin(pins.enable, out);
    if (use.stores) {
      group.pin(pins.writeEnable, out);
      group.bus(pins.writeData, out, memory.element.width);
    }
    if (use.loads)
      group.bus(pins.readData, in, memory.element.width);
  }
}

void addPort(const SignalGroup &group, const Port &port, const MemoryPortUses &uses) {
  const bool isInput = !port.isWritten;
  switch (const Protocol protocol = pinProtocol(port)) {
  case Protocol::Memory:
    addMemory(group, *port.memory, uses);
    break;
  case Protocol::Fifo:
    group.bus(isInput ? "_dout" : "_din", isInput, wordBits(port));
    group.pin(isInput ? "_empty_n" : "_full_n", in);
    group.pin(isInput ? "_read" : "_write", out);
    break;
  case Protocol::Axis:
    for (const AxisField &field : axisFields(port))
      group.bus(field.suffix, isInput, field.signalBits);
    group.handshake("_T", isInput);
    break;
  case Protocol::AxiMaster:
    if (port.offsetBundle.empty())
      group.bus("", in, 64);
    break;
  case Protocol::AxiLite:
    break;
  default:
    addScalar(group, port, protocol);
  }
}

void addMasterAddress(const SignalGroup &group, const std::string &channel) {
  static const std::pair<const char *, unsigned> fields[] = {
      {"ADDR", 64}, {"ID", 1},   {"LEN", 8}, {"SIZE", 3},   {"BURST", 2}, {"LOCK", 2},
      {"CACHE", 4}, {"PROT", 3}, {"QOS", 4}, {"REGION", 4}, {"USER", 1}};
  group.handshake(channel, out);
  for (const auto &[field, width] : fields)
    group.bus(channel + field, out, width);
}

void addMaster(const SignalGroup &group, unsigned dataBits) {
  const auto addTags = [&](const std::string &channel, bool isInput) {
    group.handshake(channel, isInput);
    group.bus(channel + "ID", isInput, 1);
    group.bus(channel + "USER", isInput, 1);
  };
  addMasterAddress(group, "_AW");
  addTags("_W", out);
  group.bus("_WDATA", out, dataBits);
  group.bus("_WSTRB", out, dataBits / 8);
  group.pin("_WLAST", out);
  addTags("_B", in);
  group.bus("_BRESP", in, 2);
  addMasterAddress(group, "_AR");
  addTags("_R", in);
  group.bus("_RDATA", in, dataBits);
  group.pin("_RLAST", in);
  group.bus("_RRESP", in, 2);
}

void addLite(const SignalGroup &group, unsigned addressBits) {
  group.handshake("_AW", in);
  group.bus("_AWADDR", in, addressBits);
  group.handshake("_W", in);
  group.bus("_WDATA", in, 32);
  group.bus("_WSTRB", in, 4);
  group.handshake("_B", out);
  group.bus("_BRESP", out, 2);
  group.handshake("_AR", in);
  group.bus("_ARADDR", in, addressBits);
  group.handshake("_R", out);
  group.bus("_RDATA", out, 32);
  group.bus("_RRESP", out, 2);
}

void addBlockControl(const SignalGroup &group, const Kernel &kernel) {
  group.pin("ap_clk", in);
  group.pin(hasActiveLowReset(kernel) ? "ap_rst_n" : "ap_rst", in);
  if (kernel.control == BlockProtocol::None)
    return;
  if (!kernel.controlBundle.empty()) {
    group.pin("interrupt", out);
    return;
  }
  group.pin("ap_start", in);
  if (kernel.control == BlockProtocol::Chain)
    group.pin("ap_continue", in);
  for (const char *name : {"ap_done", "ap_idle", "ap_ready"})
    group.pin(name, out);
}

template <typename Bundle> Bundle &bundleNamed(std::vector<Bundle> &bundles, std::string name) {
  const auto found = llvm::find_if(bundles, [&](const Bundle &old) { return old.name == name; });
  return found != bundles.end() ? *found : bundles.emplace_back(Bundle{std::move(name)});
}

} // namespace

std::vector<Signal> topSignals(const Kernel &kernel) {
  std::map<const Port *, MemoryPortUses> uses;
  walk(kernel.body->top, [&](const Op &op) {
    if (!op.isAccess() || op.memory->port == nullptr)
      return;
    MemoryPortUse &use = uses[op.memory->port][kernel.schedule()[op].port];
    (op.is(Opcode::Load) ? use.loads : use.stores) = true;
  });

  std::vector<Signal> signals;
  addBlockControl({signals}, kernel);
  for (const Port &port : kernel.ports) {
    if (port.passing != Port::Passing::Return) {
      for (uint64_t bank = 0; bank < bankCount(port); ++bank)
        addPort({signals, bankName(port, bank), &port, bank}, port, uses[&port]);
    } else if (liteBundleOf(port).empty()) {
      SignalGroup{signals, "ap_return", &port}.bus("", out, port.element.bits);
    }
  }
  for (const MasterBundle &bundle : masterBundles(kernel))
    addMaster({signals, "m_axi_" + bundle.name}, bundle.dataBits);
  for (const LiteBundle &bundle : liteBundles(kernel))
    addLite({signals, "s_axi_" + bundle.name}, bundle.addressBits);
  return signals;
}

std::string topModuleName(const Kernel &kernel) {
  const std::string name = toIdentifier(kernel.name);
  return isReservedWord(name) ? name + "_r" : name;
}

bool hasActiveLowReset(const Kernel &kernel) {
  return kernel.hasLowReset || !kernel.controlBundle.empty() ||
         llvm::any_of(kernel.ports, [](const Port &port) {
           return llvm::is_contained({Protocol::Axis, Protocol::AxiLite, Protocol::AxiMaster},
                                     port.protocol);
         });
}

uint64_t bankCount(const Port &port) {
  return port.memory != nullptr && port.channel == nullptr ? port.memory->banks() : 1;
}

std::string bankName(const Port &port, uint64_t bank) {
  std::string indices;
  if (port.memory != nullptr && port.channel == nullptr) {
    for (const Dimension &dimension : llvm::reverse(port.memory->dimensions)) {
      if (!dimension.isBanked)
        continue;
      indices.insert(0, fmt::format("_{}", bank % dimension.size));
      bank /= dimension.size;
    }
  }
  return port.rtlName + indices;
}

Protocol pinProtocol(const Port &port) {
  if (port.protocol != Protocol::Memory || (port.memory != nullptr && !port.memory->isRegisters()))
    return port.protocol;
  if (!port.isWritten)
    return Protocol::None;
  return port.isRead ? Protocol::OutValid : Protocol::Valid;
}

std::vector<AxisField> axisFields(const Port &port) {
  const auto padded = [](unsigned bits) { return static_cast<unsigned>(llvm::alignTo(bits, 8)); };
  if (!port.element.isAxisPacket)
    return {{"_TDATA", 0, wordBits(port), padded(wordBits(port)), port.element.isSigned}};
  std::vector<AxisField> fields;
  for (const DataType::Field &field : port.element.fields) {
    const unsigned bits = field.type.bits;
    if (bits != 0)
      fields.push_back({"_T" + llvm::StringRef(field.name).upper(), field.bitOffset, bits,
                        field.name == "data" ? padded(bits) : bits, field.type.isSigned});
  }
  return fields;
}

std::vector<MasterBundle> masterBundles(const Kernel &kernel) {
  std::vector<MasterBundle> bundles;
  for (const Port &port : kernel.ports) {
    if (port.protocol != Protocol::AxiMaster)
      continue;
    MasterBundle &bundle = bundleNamed(bundles, port.bundle);
    bundle.dataBits = std::max(bundle.dataBits, 8 * busBeatBytes(port));
    bundle.ports.push_back(&port);
  }
  return bundles;
}

std::vector<LiteBundle> liteBundles(const Kernel &kernel) {
  std::vector<LiteBundle> bundles;
  if (!kernel.controlBundle.empty() && kernel.control != BlockProtocol::None)
    bundleNamed(bundles, kernel.controlBundle).hasControl = true;
  for (const Port &port : kernel.ports) {
    if (liteBundleOf(port).empty())
      continue;
    LiteBundle &bundle = bundleNamed(bundles, liteBundleOf(port));
    const unsigned last =
        std::max(port.registerOffset.value_or(0), port.outputRegisterOffset.value_or(0));
    bundle.addressBits =
        std::max(bundle.addressBits, llvm::Log2_64_Ceil(last + liteSpanBytes(port)));
    bundle.ports.push_back(&port);
  }
  return bundles;
}

std::vector<const Channel *> probedChannels(const Kernel &kernel) {
  std::vector<const Channel *> channels;
  for (const Channel *channel : usedChannels(kernel.body->top))
    if (channel->port == nullptr)
      channels.push_back(channel);
  // Folding calls changes the order in which the channels are first used.
  if (llvm::any_of(kernel.body->tasks,
                   [](const Task &task) { return !task.info->callee.empty(); })) {
    const llvm::DenseSet<const Channel *> used(channels.begin(), channels.end());
    channels.clear();
    for (const Channel &channel : kernel.channels)
      if (used.contains(&channel))
        channels.push_back(&channel);
  }
  return channels;
}

} // namespace weir
