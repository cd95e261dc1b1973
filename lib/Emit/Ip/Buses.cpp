#include "Buses.h"

#include "weir/Graph/Pointers.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <map>

namespace weir::ip {
namespace {

using llvm::StringRef;

/// A bus that holds only `signal`, if that belongs to one.
std::optional<Bus> busOf(const Signal &signal) {
  const StringRef suffix = signal.suffix;
  const std::string prefix = StringRef(signal.name).drop_back(suffix.size()).str();
  const auto member = [&](const std::string &name, const char *type, bool isMaster, StringRef pin) {
    return Bus{name, "interface", type, isMaster, {{pin.str(), signal.name}}};
  };
  const auto alone = [&](const char *type, const char *pin) {
    return Bus{signal.name, "signal", type, !signal.isInput, {{pin, signal.name}}};
  };
  if (signal.port == nullptr) {
    if (!prefix.empty())
      return member(prefix, "aximm", prefix.starts_with("m_"), suffix.drop_front());
    if (suffix == "ap_clk")
      return alone("clock", "CLK");
    if (suffix.starts_with("ap_rst"))
      return alone("reset", "RST");
    if (suffix == "interrupt")
      return alone("interrupt", "INTERRUPT");
    return member("ap_ctrl", "acc_handshake", false, suffix.split('_').second);
  }
  if (suffix.starts_with("_T"))
    return member(prefix, "axis", signal.port->isWritten, suffix.drop_front());
  static const std::map<StringRef, StringRef> fifoPins{
      {"_dout", "RD_DATA"}, {"_empty_n", "EMPTY_N"}, {"_read", "RD_EN"},
      {"_din", "WR_DATA"},  {"_full_n", "FULL_N"},   {"_write", "WR_EN"}};
  if (fifoPins.contains(suffix))
    return member(prefix, signal.port->isWritten ? "acc_fifo_write" : "acc_fifo_read", true,
                  fifoPins.at(suffix));
  if (suffix.ends_with("_A") || suffix.ends_with("_B")) {
    const std::string pin = suffix.drop_front().drop_back(2).upper();
    return member(prefix + "_PORT" + suffix.back(), "bram", true, pin == "WEN" ? "WE" : pin);
  }
  if (llvm::Regex("^(_[io]|_(address|d|q)[0-9]+)?$").match(suffix))
    return alone("data", "DATA");
  return std::nullopt;
}

class Describer {
public:
  explicit Describer(const Kernel &source) : kernel(source) {
    for (const Signal &signal : topSignals(kernel)) {
      signals[signal.name] = signal;
      if (std::optional<Bus> bus = busOf(signal))
        if (const auto [known, isNew] = buses.try_emplace(bus->name, *bus); !isNew)
          known->second.pins.push_back(bus->pins.front());
    }
  }

  std::vector<Bus> run() {
    for (const LiteBundle &bundle : liteBundles(kernel))
      buses["s_axi_" + bundle.name].parameters = {
          {"ADDR_WIDTH", std::to_string(bundle.addressBits)},
          {"DATA_WIDTH", "32"},
          {"PROTOCOL", "AXI4LITE"},
          {"READ_WRITE_MODE", "READ_WRITE"}};
    for (const MasterBundle &bundle : masterBundles(kernel))
      describeMaster(bundle, buses["m_axi_" + bundle.name]);
    std::vector<std::string> clocked;
    for (auto &[name, bus] : buses) {
      if (bus.type == "axis" || bus.type == "aximm")
        clocked.push_back(name);
      if (bus.type == "axis")
        describeStream(bus);
      else if (bus.type == "bram")
        describeRam(bus);
      else if (bus.type == "interrupt")
        bus.parameters = {{"SENSITIVITY", "LEVEL_HIGH"}};
    }
    const bool isLow = hasActiveLowReset(kernel);
    const std::string reset = isLow ? "ap_rst_n" : "ap_rst";
    buses[reset].parameters = {{"POLARITY", isLow ? "ACTIVE_LOW" : "ACTIVE_HIGH"}};
    if (!clocked.empty())
      buses["ap_clk"].parameters = {{"ASSOCIATED_BUSIF", llvm::join(clocked, ":")}};
    buses["ap_clk"].parameters.emplace_back("ASSOCIATED_RESET", reset);
    const auto all = llvm::make_second_range(buses);
    return {all.begin(), all.end()};
  }

private:
  unsigned widthOf(const Bus &bus, std::string_view logical) const {
    for (const Bus::Pin &pin : bus.pins)
      if (pin.logical == logical)
        return signals.at(pin.physical).width;
    return 0;
  }

  void describeStream(Bus &bus) const {
    bus.parameters = {{"TDATA_NUM_BYTES", std::to_string(widthOf(bus, "TDATA") / 8)}};
    for (const std::string side : {"TDEST", "TID", "TUSER"})
      if (const unsigned width = widthOf(bus, side); width != 0 || side == "TUSER")
        bus.parameters.emplace_back(side + "_WIDTH", std::to_string(width));
  }

  void describeRam(Bus &bus) const {
    const Memory &memory = *signals.at(bus.pins.front().physical).port->memory;
    const unsigned width = widthOf(bus, "DOUT");
    bus.parameters = {{"MEM_WIDTH", std::to_string(width)},
                      {"MEM_SIZE", std::to_string(memory.elements() / memory.banks() * width / 8)},
                      {"MASTER_TYPE", "BRAM_CTRL"}};
  }

  void describeMaster(const MasterBundle &bundle, Bus &bus) const {
    const auto most = [&](unsigned Port::*limit) {
      unsigned value = 1;
      for (const Port *port : bundle.ports)
        value = std::max(value, port->*limit);
      return std::to_string(value);
    };
    // An interconnect that is not told of narrow bursts is built without support for them.
    const bool isNarrow = llvm::any_of(
        bundle.ports, [&](const Port *port) { return 8 * busBeatBytes(*port) < bundle.dataBits; });
    bus.parameters = {{"NUM_READ_OUTSTANDING", most(&Port::readsOutstanding)},
                      {"NUM_WRITE_OUTSTANDING", most(&Port::writesOutstanding)},
                      {"MAX_READ_BURST_LENGTH", most(&Port::maxReadBurst)},
                      {"MAX_WRITE_BURST_LENGTH", most(&Port::maxWriteBurst)},
                      {"MAX_BURST_LENGTH", "256"},
                      {"PROTOCOL", "AXI4"},
                      {"READ_WRITE_MODE", "READ_WRITE"},
                      {"HAS_BURST", "0"},
                      {"SUPPORTS_NARROW_BURST", isNarrow ? "1" : "0"},
                      {"ADDR_WIDTH", std::to_string(widthOf(bus, "ARADDR"))}};
  }

  const Kernel &kernel;
  std::map<std::string, Signal> signals;
  llvm::MapVector<std::string, Bus, std::map<std::string, unsigned>> buses;
};

} // namespace

std::vector<Bus> busesOf(const Kernel &kernel) { return Describer(kernel).run(); }

} // namespace weir::ip
