#include "weir/Target/Technology.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace weir {
namespace {

// docs/guide/scheduling.md names the vendor reports that the delays come from.
constexpr Technology ultraScalePlus{.lutInputs = 6,
                                    .dspWide = 27,
                                    .dspNarrow = 18,
                                    .distributedRamBits = 4096,
                                    .registerDelay = 250,
                                    .lutDelay = 350,
                                    .carryDelay = 720,
                                    .carryBitDelay = 8,
                                    .dspDelay = 2600,
                                    .blockRamDelay = 900,
                                    .shiftRegisterDelay = 450,
                                    .stallDelay = 1600};

constexpr Technology series7{.lutInputs = 6,
                             .dspWide = 25,
                             .dspNarrow = 18,
                             .distributedRamBits = 4096,
                             .registerDelay = 550,
                             .lutDelay = 800,
                             .carryDelay = 1500,
                             .carryBitDelay = 30,
                             .dspDelay = 4500,
                             .blockRamDelay = 2150,
                             .shiftRegisterDelay = 1100,
                             .stallDelay = 2400};

constexpr Technology ice40{.lutInputs = 4,
                           .distributedRamBits = 128,
                           .registerDelay = 1500,
                           .lutDelay = 1300,
                           .carryDelay = 1700,
                           .carryBitDelay = 150,
                           .blockRamDelay = 1800,
                           .stallDelay = 5000};

/// Synthesis builds a product with an operand or a result this narrow from LUTs.
constexpr unsigned lutOperandBits = 1;
constexpr unsigned lutProductBits = 8;

/// The pieces that a signed operand falls into; all but the top one lose a bit to their sign.
unsigned piecesOf(unsigned signedBits, unsigned portBits) {
  return signedBits <= portBits ? 1 : llvm::divideCeil(signedBits - 1, portBits - 1);
}

} // namespace

const Technology &technologyOf(Family family) {
  switch (family) {
  case Family::Series7:
    return series7;
  case Family::Ice40:
    return ice40;
  default:
    return ultraScalePlus;
  }
}

Significance significanceOf(const Op &value) {
  Significance best{value.width(), true};
  auto consider = [&](Significance other) {
    if (other.bits < best.bits ||
        (other.bits == best.bits && other.bits < value.width() && best.isSigned && !other.isSigned))
      best = other;
  };
  if (value.is(Opcode::ZExt) || value.is(Opcode::SExt)) {
    const Op &narrow = *value.operands.front();
    const Significance inner = significanceOf(narrow);
    consider(value.is(Opcode::ZExt) && inner.isSigned ? Significance{narrow.width(), false}
                                                      : inner);
  }
  if (const Range range = value.unsignedRange())
    consider({std::max(range->bits(), 1U), false});
  if (const Range range = value.signedRange())
    consider({range->signedBits(), true});
  return best;
}

unsigned dspBlocksOf(const Op &multiply, const Technology &technology) {
  if (multiply.is(Opcode::DotProduct))
    return (multiply.operands.size() / 2) - 1;
  const Significance a = significanceOf(*multiply.operands[0]);
  const Significance b = significanceOf(*multiply.operands[1]);
  if (technology.dspWide == 0 || multiply.isStatic || std::min(a.bits, b.bits) <= lutOperandBits ||
      std::min(a.bits + b.bits, multiply.width()) <= lutProductBits)
    return 0;
  const unsigned wide = std::max(a.signedBits(), b.signedBits());
  const unsigned narrow = std::min(a.signedBits(), b.signedBits());
  return piecesOf(wide, technology.dspWide) * piecesOf(narrow, technology.dspNarrow);
}

} // namespace weir
