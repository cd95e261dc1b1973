#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace weir::project {

/// What `--device` would be for a part number or the name of a family, if weir knows.
std::optional<std::string> familyOfPart(llvm::StringRef part);

struct Capacity {
  /// In blocks of 18 Kib.
  unsigned bram = 0;
  unsigned dsp = 0;
  unsigned ff = 0;
  unsigned lut = 0;
  unsigned uram = 0;
};

/// Known for the parts of common boards.
std::optional<Capacity> capacityOf(llvm::StringRef part);

} // namespace weir::project
