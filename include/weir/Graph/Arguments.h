// How C++ arguments appear among the ports.
//
// An argument that is an array or a struct of streams has a port for each, in order of address.
// Such a port is named as in C++, `in[1][2]` or `in.data`, and only the first has the argument's
// declaration.
#pragma once

#include "weir/Graph/Kernel.h"

namespace weir {

/// The only field of a union, a struct with bit-fields or a 128-bit integer: an array of its bytes.
inline constexpr std::string_view rawBytesField = "(bytes)";

inline bool startsArgument(const Port &port) { return !port.declaration.empty(); }

inline std::string argumentName(const Port &port) {
  return port.name.substr(0, port.name.find_first_of("[.-"));
}

/// Empty unless it is one of several streams in an argument.
inline std::string memberSubscripts(const Port &port) {
  return port.name.substr(argumentName(port).size());
}

/// The first port of the argument that `port` belongs to.
inline const Port &argumentOf(const Kernel &kernel, const Port &port) {
  return *std::ranges::find(kernel.ports, argumentName(port), argumentName);
}

inline bool isDirectIo(const Kernel &kernel, const Port &port) {
  return port.passing == Port::Passing::Stream &&
         argumentOf(kernel, port).declaration.starts_with("hls::ap_hs<");
}

} // namespace weir
