// Clang spends tens of microseconds and kilobytes on each element of a list that initialises
// objects of class type. Long lists of literals are therefore read here, before it parses them.
#pragma once

#include "Frontend/Shape.h"

#include <llvm/ADT/APSInt.h>

#include <set>

namespace weir::frontend {

/// The function whose call stands for a list. Being no constant, it keeps Clang from folding
/// reads of the table to zero.
inline constexpr llvm::StringLiteral tableFunction = "__weir_table";

struct ScannedTable {
  /// A `{`, a `}` or a `v` for each brace and value.
  std::string structure;
  std::vector<llvm::APSInt> values;

  /// The bytes of the object that it initialises; nothing if it does not fit that shape.
  std::optional<std::vector<uint8_t>> layOut(const Shape &shape) const;
};

class TableScanner {
public:
  /// `text` with each list replaced, on the same lines; nothing if it has none.
  std::optional<std::string> scan(llvm::StringRef text);

  /// In the order in which they were met, which is the same for each attempt to parse.
  std::vector<ScannedTable> tables;
  /// Tables that turned out to initialise something else than an aggregate of integers.
  std::set<size_t> declined;
};

} // namespace weir::frontend
