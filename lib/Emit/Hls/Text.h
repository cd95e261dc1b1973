#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace weir::hls {

/// Indented lines of C++.
class Writer {
public:
  explicit Writer(unsigned indentation = 0) : depth(indentation) {}

  /// Wraps a long line at its spaces.
  void line(std::string_view code);
  /// `head {`
  void open(std::string_view head);
  void close(std::string_view tail = "");
  /// `} else {`
  void reopen(std::string_view head);
  void label(std::string_view name);
  /// `#pragma words`
  void pragma(std::string_view words);
  void comment(std::string_view words);
  void blankLine();

  std::string text;

private:
  unsigned depth = 0;
};

/// Hands out identifiers that hide nothing that is in scope.
class Names {
public:
  /// `wanted`, made a valid identifier, with a number if that is taken.
  std::string take(std::string_view wanted);
  /// Keeps every identifier in `code` from being handed out.
  void reserveAllIn(std::string_view code);
  void enter() { marks.push_back(given.size()); }
  /// Frees the names taken since the matching `enter`.
  void leave();
  /// Whether `take` has ever returned it.
  bool hasGiven(llvm::StringRef name) const { return everGiven.contains(name); }

private:
  struct Given {
    std::string name;
    std::string stem;
    unsigned earlierNumber = 0;
  };

  llvm::StringSet<> taken;
  llvm::StringSet<> everGiven;
  llvm::StringMap<unsigned> lastNumber;
  std::vector<Given> given;
  std::vector<size_t> marks;
};

/// What the top function or a port is called in the emitted C++. A kernel in C may use `new`.
std::string nameInCpp(const std::string &name);

/// Whether a standard or Vitis header may define a macro called `name`.
bool mayBeMacro(llvm::StringRef name);

} // namespace weir::hls
