#pragma once

#include "weir/Graph/Storage.h"

#include <bit>

namespace weir {

/// What follows the name of a bank in the signals of one port of a RAM outside the design.
struct RamPins {
  std::string address;
  std::string enable;
  std::string writeEnable;
  std::string writeData;
  std::string readData;
  /// Only `bram` has these.
  std::string clock;
  std::string reset;
};

inline RamPins ramPinsOf(const Port &port, unsigned index) {
  if (!port.isBram) {
    const std::string n = std::to_string(index);
    return {"_address" + n, "_ce" + n, "_we" + n, "_d" + n, "_q" + n};
  }
  const std::string side = index == 0 ? "_A" : "_B";
  return {"_Addr" + side, "_EN" + side,  "_WEN" + side, "_Din" + side,
          "_Dout" + side, "_Clk" + side, "_Rst" + side};
}

/// A `bram` port addresses bytes, and its words are a power of two of them.
inline unsigned bramBytes(const Port &port) { return std::bit_ceil((port.element.bits + 7) / 8); }

} // namespace weir
