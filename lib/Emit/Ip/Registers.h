#pragma once

#include "weir/Hardware/Signals.h"

namespace weir::ip {

/// A word of an `s_axilite` bundle, or the window on an array, under the name that Vitis gives it.
struct Register {
  enum class Access { Read, Write, Both };

  struct Field {
    std::string name;
    unsigned offset = 0;
    unsigned bits = 1;
    Access access = Access::Both;
  };

  std::string name;
  std::string description;
  unsigned offset = 0;
  Access access = Access::Both;
  std::vector<Field> fields;
  /// In bits; but for a window Vitis gives bytes.
  unsigned size = 32;
};

std::vector<Register> registersOf(const Kernel &kernel, const LiteBundle &bundle);

} // namespace weir::ip
