#pragma once

#include "weir/Graph/Pragmas.h"

namespace weir {

/// Whether an `hls::fence` names what `op` uses. All such effects keep the source's order.
inline bool isFenced(const Op &op) {
  return (op.channel != nullptr && findPragma(op.channel->pragmas, "fence") != nullptr) ||
         (op.memory != nullptr && op.memory->isVolatile() &&
          findPragma(op.memory->pragmas, "fence") != nullptr);
}

inline bool keepsItsPlace(const Op &op) { return op.isVolatile() || isFenced(op); }

} // namespace weir
