// Calls the kernel when there is no testbench.
#pragma once

#include "support.h"

namespace weir {
namespace sim {

/// In a record, each call is this byte and then `saveElements` of each port.
constexpr int callMark = 'C';

/// How the values of one port are drawn.
struct Style {
  enum class Kind { Uniform, Extremes, Highest, Lowest, Between };

  Kind kind = Kind::Uniform;
  /// For `Between`, inclusive.
  int64_t low = 0, high = 0;
};

/// The style for a call. Each further attempt is likelier to give small values, or values near
/// the constants that the kernel mentions.
Style chooseStyle(const Port &port, unsigned call, unsigned attempt, Random &random);

void drawElement(const Port &port, const Style &style, Random &random, uint8_t *element);

/// Replays recorded calls, or makes seeded ones that the kernel accepts.
void makeCalls();

} // namespace sim
} // namespace weir
