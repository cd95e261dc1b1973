#pragma once

#include "weir/Graph/Op.h"
#include "weir/Target/Device.h"

namespace weir {

/// What a device family is made of. Delays are in picoseconds.
struct Technology {
  unsigned lutInputs = 6;
  /// The signed operand widths of one DSP block, or 0 where there is none.
  unsigned dspWide = 0;
  unsigned dspNarrow = 0;
  /// A bank of more bits than this is expected in block RAM.
  unsigned distributedRamBits = 0;

  /// Clock to output plus setup of a flip-flop.
  unsigned registerDelay = 0;
  unsigned lutDelay = 0;
  /// Into and out of a carry chain, and along each bit of it.
  unsigned carryDelay = 0;
  unsigned carryBitDelay = 0;
  unsigned dspDelay = 0;
  /// From the clock to the data of a block RAM, beyond that of a flip-flop.
  unsigned blockRamDelay = 0;
  /// The same for a shift register in a LUT.
  unsigned shiftRegisterDelay = 0;
  /// From a predicate through the stall logic to the enables.
  unsigned stallDelay = 0;
};

const Technology &technologyOf(Family family);

/// The bits of a value that carry information; the others extend them.
struct Significance {
  unsigned bits = 0;
  bool isSigned = false;

  unsigned signedBits() const { return isSigned ? bits : bits + 1; }
};

/// Looks through extensions, and at the value's range.
Significance significanceOf(const Op &value);

/// The DSP blocks that one instance of a `Mul` or `DotProduct` takes: 0 if it is built from LUTs.
unsigned dspBlocksOf(const Op &multiply, const Technology &technology);

/// The most ports that any RAM has.
inline constexpr size_t portsOfRam = 2;

} // namespace weir
