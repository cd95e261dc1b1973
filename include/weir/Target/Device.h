#pragma once

#include <string>

namespace weir {

enum class Family { UltraScalePlus, Series7, Ice40, Generic };

/// What the user compiles for.
struct Device {
  Family family = Family::UltraScalePlus;
  /// `--part`, or empty for the family's default.
  std::string part;
  unsigned clockPicoseconds = 5000;
  /// The part of the period that the schedule leaves unused.
  unsigned uncertaintyPicoseconds = 0;
};

} // namespace weir
