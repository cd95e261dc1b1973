#pragma once

#include "weir/Support/Diagnostics.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace weir::frontend {

struct PragmaOption {
  enum class Kind { Flag, Word, Number, Variable };

  Kind kind = Kind::Flag;
  /// In lower case, also where the source has only the value.
  std::string key;
  /// The value as written; in lower case if it is one of a fixed set.
  std::string text;
  /// Written without its key.
  bool isBare = false;
  /// Which argument of the marker holds a number, or the address of a variable. The argument
  /// after an address is the size of one element, or minus the size of what is not an array.
  unsigned argument = 0;
  /// Of a variable that is named by itself.
  Location declaration;
};

/// A pragma or directive as written, before its expressions have values.
struct SourcePragma {
  std::string name;
  Location location;
  /// In weir's namespace, not in Vitis'.
  bool isOwn = false;
  std::vector<PragmaOption> options;
  /// The innermost loop around it in its function.
  std::optional<unsigned> loop;
  /// Reported only if the top function reaches the pragma.
  std::optional<Diagnostic> problem;
  bool isInLibrary = false;
  bool isDirective = false;
  bool isOutsideFunction = false;

  const PragmaOption *find(llvm::StringRef key) const;
  /// The text of an option, or empty.
  std::string word(llvm::StringRef key) const;
  /// Whether a flag is present and not set to false.
  bool has(llvm::StringRef key) const;

  /// Sets the name, and `problem` if no pragma has it.
  void setName(llvm::StringRef written);
  /// Adds `key=value` or a bare `key`. Sets `problem` and returns null if it is not valid.
  PragmaOption *addOption(llvm::StringRef key, std::optional<std::string> value);
  /// Whether `word` is an option by itself.
  bool acceptsBare(llvm::StringRef word) const;
  /// Whether the value of `key` is a C++ expression.
  bool takesExpression(llvm::StringRef key) const;
  /// Checks for required options, and numbers the marker's arguments.
  void finish();
  void reject(std::string diagnosticName, std::string message, std::string remedy);
};

/// The function whose calls stand for pragmas.
inline constexpr llvm::StringLiteral pragmaFunction = "__weir_pragma";

/// The first arguments of a pragma's marker; those of its options follow.
enum PragmaArgument : unsigned { PragmaId, PragmaScope, FirstOptionArgument };

} // namespace weir::frontend
