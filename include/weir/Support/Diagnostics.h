#pragma once

#include <exception>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

/// A place in the user's files. A line of zero means "unknown".
struct Location {
  std::string_view file;
  unsigned line = 0;
  unsigned column = 0;

  /// Interns `file`, so that the location outlives the caller's string.
  static Location at(std::string_view file, unsigned line, unsigned column);
  explicit operator bool() const { return line != 0; }
  bool operator==(const Location &) const = default;
  /// `file:line:column`
  std::string str() const;
};

enum class ExitCode { Success = 0, Refused = 1, Usage = 2, Mismatch = 3, Missed = 4, Bug = 70 };

enum class Severity { Remark, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  /// Stable and kebab-case. It must be listed in lib/Support/DiagnosticNames.def.
  std::string name;
  Location location;
  std::string message;
  std::vector<std::pair<Location, std::string>> notes;
  std::string remedy;

  Diagnostic note(Location where, std::string text) &&;
  Diagnostic help(std::string text) &&;
  /// Clang style, with the source line and a caret.
  std::string render() const;
};

Diagnostic error(std::string name, Location location, std::string message);
Diagnostic warning(std::string name, Location location, std::string message);
Diagnostic remark(std::string name, Location location, std::string message);

/// Ends a command. `main` prints the diagnostic, unless its message is empty
/// because the cause has been printed already.
struct Failure : std::exception {
  Diagnostic diagnostic;
  ExitCode code;

  Failure(Diagnostic cause, ExitCode exitCode) : diagnostic(std::move(cause)), code(exitCode) {}
  const char *what() const noexcept override { return diagnostic.message.c_str(); }
};

[[noreturn]] void fail(Diagnostic diagnostic, ExitCode code = ExitCode::Refused);

/// A broken invariant of weir's own, near `location` in the user's source.
[[noreturn]] void bug(Location location, std::string message);

/// Prints warnings and remarks once each, and keeps them for the report.
class Diagnostics {
public:
  /// Names given to `-Wno-error=`.
  std::set<std::string> lowered;
  bool quiet = false;

  /// An error reported here can be lowered by name; otherwise it ends the command.
  void report(Diagnostic diagnostic);
  const std::vector<Diagnostic> &all() const { return reported; }

private:
  std::vector<Diagnostic> reported;
};

} // namespace weir
