#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// One pin or bus of the top module.
struct Signal {
  std::string name;
  unsigned width = 1;
  bool isInput = true;
  /// Declared with a range, even if that is `[0:0]`.
  bool isVector = false;
  /// Null for the clock, the reset, block control and AXI bundles.
  const Port *port = nullptr;
  /// Row-major among the port's banks.
  uint64_t bank = 0;
  /// What follows the name of the bank or bundle: "_address0", "_TDATA", "_o_ap_vld" or nothing.
  std::string suffix;
};

/// The signals of a scheduled kernel's top module, in order.
std::vector<Signal> topSignals(const Kernel &kernel);

/// The kernel's name, with `_r` if that is reserved.
std::string topModuleName(const Kernel &kernel);

/// Whether the reset is `ap_rst_n` rather than `ap_rst`.
bool hasActiveLowReset(const Kernel &kernel);

uint64_t bankCount(const Port &port);
/// `rtlName`, followed by an index for each banked dimension.
std::string bankName(const Port &port, uint64_t bank);

/// The port's protocol, except that an `ap_memory` array split down to single elements has a
/// scalar's pins for each: `None`, `Valid` or `OutValid` by direction.
Protocol pinProtocol(const Port &port);

/// A signal of an AXI-Stream port and the bits of the channel's word that it carries.
struct AxisField {
  /// "_TDATA", "_TLAST"
  std::string suffix;
  unsigned bitOffset = 0;
  unsigned bits = 0;
  /// More than `bits` where TDATA is padded to whole bytes.
  unsigned signalBits = 0;
  bool isSigned = false;
};
std::vector<AxisField> axisFields(const Port &port);

/// The ports behind one set of `m_axi_NAME_` signals. A port's base address must be a multiple of
/// `beatBytes`; beats narrower than the bus travel as narrow transfers.
struct MasterBundle {
  std::string name;
  unsigned dataBits = 32;
  std::vector<const Port *> ports;
};
std::vector<MasterBundle> masterBundles(const Kernel &kernel);

/// The registers behind one set of `s_axi_NAME_` signals.
struct LiteBundle {
  std::string name;
  unsigned addressBits = 4;
  /// Whether it holds the block's control and interrupt registers.
  bool hasControl = false;
  /// Also the `m_axi` ports whose base address it holds.
  std::vector<const Port *> ports;
};
std::vector<LiteBundle> liteBundles(const Kernel &kernel);

/// The FIFOs inside the design. With `WEIR_PROBES` defined, and if there are any, the top module
/// has two more outputs. For FIFO i, `weir_fifo_level[32 * i +: 32]` counts its words,
/// `weir_fifo_blocked[2 * i]` says that its reader waits, and `[2 * i + 1]` that its writer does.
std::vector<const Channel *> probedChannels(const Kernel &kernel);

} // namespace weir
