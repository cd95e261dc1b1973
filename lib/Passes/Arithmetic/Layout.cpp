#include "Layout.h"

#include <llvm/Support/MathExtras.h>

#include <array>

namespace weir::arithmetic {
namespace {

/// A DSP block has registers to delay its operands behind three earlier blocks of a cascade.
constexpr unsigned maxLength = 4;
/// What a block is worth, in LUTs.
constexpr double blockPrice = 45;
/// The LUTs per product that give the low 0, 1, 2 or 3 bits of a sum.
constexpr std::array<double, 4> lowBitsPrice{0, 0.5, 2, 4.3};

std::optional<Layout> layOut(const Factor &packed, const Factor &shared, unsigned count,
                             unsigned length, const Technology &technology) {
  const Range sum = multiplyRanges(multiplyRanges(packed.range, shared.range), Interval{0, length});
  const unsigned bits = packed.significance.bits;
  const bool borrows = count > 1 && packed.range.low == -(Wide{1} << (bits - 1));
  const unsigned topBits = packed.significance.signedBits() + (borrows ? 1 : 0);
  if (!sum || topBits + ((count - 1) * bits) > technology.dspWide)
    return std::nullopt;

  Layout layout{{{}}, length, {std::max(sum->bits(), bits), sum->low < 0}, borrows};
  for (unsigned below = count - 1; below > 0; --below) {
    const unsigned offset = layout.fields.back().offset;
    const unsigned step =
        std::min((technology.dspWide - topBits - offset) / below, layout.sum.bits);
    const unsigned overlap = layout.sum.bits - step;
    if (overlap >= lowBitsPrice.size() || overlap > step)
      return std::nullopt;
    layout.fields.push_back({offset + step, overlap});
  }
  return layout.resultWidth() <= accumulatorBits ? std::optional(layout) : std::nullopt;
}

double priceOf(const Layout &layout, unsigned sums, unsigned terms) {
  const auto groups = static_cast<double>(llvm::divideCeil(sums, layout.fields.size()));
  const auto cascades = static_cast<double>(llvm::divideCeil(terms, layout.length));
  double price = (groups * terms * blockPrice) + (sums * cascades * layout.sum.bits);
  for (const Layout::Field &field : layout.fields)
    price += groups * terms * lowBitsPrice[field.overlap];
  return price;
}

} // namespace

Factor::Factor(const Op &value) : significance(significanceOf(value)) {
  const Range own = significance.isSigned ? value.signedRange() : value.unsignedRange();
  const Range widest = interpret({}, significance.bits, significance.isSigned);
  range = own && widest && widest->contains(*own) ? *own : widest.value_or(Interval{});
}

std::optional<Layout> chooseLayout(const Factor &packed, const Factor &shared, unsigned sums,
                                   unsigned terms, const Technology &technology) {
  if (shared.significance.signedBits() > technology.dspNarrow)
    return std::nullopt;
  std::optional<Layout> best;
  for (unsigned count = 1; count <= std::min(sums, technology.dspWide); ++count)
    for (unsigned length = 1; length <= std::min(terms, maxLength); ++length)
      if (const auto layout = layOut(packed, shared, count, length, technology))
        if (!best || priceOf(*layout, sums, terms) < priceOf(*best, sums, terms))
          best = layout;
  return best;
}

} // namespace weir::arithmetic
