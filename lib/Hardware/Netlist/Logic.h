#pragma once

#include "weir/Hardware/Netlist.h"

namespace weir::hardware {

Bits operator~(Bits a);
Bits operator&(Bits a, Bits b);
Bits operator|(Bits a, Bits b);
Bits operator^(Bits a, Bits b);
Bits operator+(Bits a, Bits b);
Bits operator-(Bits a, Bits b);

/// Unsigned, of any widths.
Bits equal(Bits a, Bits b);
Bits equal(Bits a, uint64_t b);
Bits less(Bits a, Bits b);
Bits select(Bits condition, Bits ifTrue, Bits ifFalse);
Bits anyOf(Netlist &netlist, llvm::ArrayRef<Bits> bits);

/// Null parts are skipped.
Bits concat(llvm::ArrayRef<Bits> lowestFirst);
/// `Shl`, `LShr` or `AShr`.
Bits shift(Opcode opcode, Bits value, Bits amount);
/// `value` with `zeros` more bits below it.
Bits padBelow(Bits value, unsigned zeros);
Bits extract(Bits word, Bits offset, unsigned width);
Bits insert(Bits word, Bits field, Bits offset);
/// Modulo 2^width, by shifts and adds.
Bits scale(Bits value, uint64_t factor, unsigned width);
Bits multiply(Bits a, Bits b, unsigned width, bool isSigned);

Bits pack(const Lane *lane, Bits value);
Bits pick(const Lane *lane, Bits value, Bits index);
/// The value at one point of its lanes.
Bits pick(Bits value, const LanePoint &point);
/// All instances along `lanes` side by side, row-major, and the reverse.
Bits packAll(const Lanes &lanes, Bits value);
Bits unpack(const Lanes &lanes, Bits word);
/// `options[index]`; unspecified past the end.
Bits choose(llvm::ArrayRef<Bits> options, Bits index);

/// Of several values, the last whose condition holds; the first if none does.
struct Choice {
  Bits condition;
  Bits value;
};
Bits lastOf(llvm::ArrayRef<Choice> choices);

/// The bits that number `count` things, at least one.
unsigned indexBits(uint64_t count);

} // namespace weir::hardware
