#pragma once

#include "Hardware/Storage/Memories.h"

namespace weir::hardware {

/// What a block tells its caller.
struct BlockStatus {
  Bits done;
  Bits idle;
  Bits ready;
};

/// The registers of one `s_axilite` bundle. It serves one transfer at a time.
class AxiLite {
public:
  /// Adds the registers that the host writes to `arguments`.
  AxiLite(Netlist &target, LiteBundle registers, Arguments &arguments);

  const LiteBundle bundle;
  /// `ap_start` and `ap_continue`, if it holds the control register.
  Bits start;
  Bits proceed;

  void addWindows(Memories &memories);
  /// `outcomes` also holds the function's result.
  void finish(const BlockStatus &status, bool isChained,
              const std::map<const Port *, Outcome> &outcomes);

private:
  void buildTransfers();
  void buildControl(const BlockStatus &status, bool isChained);
  Bits addInput(const std::string &name, unsigned offset, unsigned width);
  void addReadable(unsigned offset, Bits value);
  /// A bit that `event` sets, and that reading the word at `offset` clears.
  Bits addNotice(const std::string &name, unsigned offset, Bits event);
  Bits isAt(unsigned offset) const;
  Bits writes(unsigned offset, unsigned byte = 0) const;

  Netlist &netlist;
  std::string pins;
  Bits address;
  Bits isWrite;
  /// Whether the transfer takes a step in this cycle. One in an array's window takes two for each
  /// byte, to read its element and then to change it; any other takes one.
  Bits steps;
  Bits step;
  Bits isInWindow;
  std::vector<Choice> words;
  std::vector<Choice> windowBytes;
};

} // namespace weir::hardware
