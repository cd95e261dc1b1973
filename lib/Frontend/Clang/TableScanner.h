// Clang spends tens of microseconds and kilobytes on each element of a list that initialises
// objects of class type. Long lists of literals are therefore read here, before it parses them.
#pragma once

#include "Frontend/Shape.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/StringRef.h>

#include <functional>
#include <map>
#include <set>

namespace clang {
class Preprocessor;
class Token;
} // namespace clang

namespace weir::frontend {

/// The function whose call stands for a list. Being no constant, it keeps Clang from folding
/// reads of the table to zero.
inline constexpr llvm::StringLiteral tableFunction = "__weir_table";

/// The arguments of an `ap_fixed` type beyond its width, in their order there.
struct FixedFormat {
  enum class Rounding { Up, ToZero, Down, Away, ToEven, Floor, Truncate };
  enum class Overflow { Saturate, Zero, SaturateEvenly, Wrap, WrapSignMagnitude };

  int64_t wholeBits = 0;
  Rounding rounding = Rounding::Floor;
  Overflow overflow = Overflow::Wrap;
  int64_t saturationBits = 0;
};

/// By the spelling of each type.
using FixedFormats = std::map<std::string, FixedFormat>;

struct ScannedTable {
  /// A `{` or a `}` for each brace, a `v` for each integer, and an `r` for each other number, whose
  /// value is the bits of a double.
  std::string structure;
  std::vector<llvm::APSInt> values;

  /// The bytes of the object that it initialises; nothing if it does not fit that shape.
  std::optional<std::vector<uint8_t>> layOut(const Shape &shape,
                                             const FixedFormats &formats = {}) const;
};

class TableScanner {
public:
  /// `text` with each list replaced, on the same lines; nothing if it has none.
  std::optional<std::string> scan(llvm::StringRef text);
  /// A watcher of tokens that does the same for lists that macros or an `#include` fill.
  std::function<void(const clang::Token &)> watch(clang::Preprocessor &preprocessor);

  /// In the order in which they were met, which is the same for each attempt to parse.
  std::vector<ScannedTable> tables;
  /// Tables that turned out to initialise something else than an aggregate of numbers.
  std::set<size_t> declined;

private:
  /// The index of a table that is to replace its list.
  std::optional<size_t> add(ScannedTable table);
  /// The same for the text of `fromNpy`, which becomes `loadNpy`.
  std::optional<std::string> deferNpy(llvm::StringRef text);
  std::optional<std::string> scanLists(llvm::StringRef text);
  void readExpanded(clang::Preprocessor &preprocessor, const clang::Token &brace);
};

} // namespace weir::frontend
