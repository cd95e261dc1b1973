#pragma once

#include "weir/Graph/Pragmas.h"

namespace weir {

/// Whether an `axis` port's pragma says `register_mode=off`.
inline bool isUnregistered(const Port &port) {
  const Pragma *pragma = findPragma(port.pragmas, "interface");
  return pragma != nullptr && wordOf(*pragma, "register_mode") == "off";
}

/// Whether it is left to weir to keep an `axis` port's pins off combinational paths to those of
/// other ports. A register would move a handshake whose order is promised.
inline bool needsPathsCut(const Port &port) {
  return port.protocol == Protocol::Axis && port.channel != nullptr && !port.isRegistered &&
         !isUnregistered(port) && !port.isVolatile && !findPragma(port.channel->pragmas, "fence");
}

} // namespace weir
