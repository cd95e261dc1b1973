#pragma once

#include "weir/Support/Diagnostics.h"

#include <functional>
#include <memory>

struct Tcl_Interp; // NOLINT(readability-identifier-naming)

namespace weir {

/// A Tcl interpreter. The library is loaded when the first one is made, so that commands without
/// scripts do not wait for it.
class Tcl {
public:
  using Words = std::vector<std::string>;
  /// Takes the name of a command and its arguments, and returns its result.
  using Handler = std::function<std::string(const Words &)>;

  /// What a handler throws to raise an error that the script may catch, and what `call` and
  /// `evaluate` throw if the script does not. Any other exception ends the script at once, and
  /// passes through.
  struct Error : std::exception {
    std::string message;
    /// Tcl's `errorCode`.
    Words code;
    /// Unknown unless the error left a file that `source` read.
    Location location;

    explicit Error(std::string text, Words errorCode = {})
        : message(std::move(text)), code(std::move(errorCode)) {}
    const char *what() const noexcept override { return message.c_str(); }
  };

  Tcl();
  Tcl(const Tcl &) = delete;
  Tcl &operator=(const Tcl &) = delete;
  ~Tcl();

  /// An interpreter that reaches no file, program, socket or environment variable, and whose
  /// scripts fail once `seconds` have passed. It must not outlive this one.
  std::unique_ptr<Tcl> makeSafeChild(unsigned seconds);
  bool isOutOfTime() const;

  void define(const std::string &name, Handler handler);
  /// Runs one command, in whose words nothing is substituted.
  std::string call(const Words &words);
  std::string evaluate(std::string_view script);

  /// The length of the comments and space that lead `script`, and of the command after them. A
  /// malformed command takes all that is left.
  std::pair<size_t, size_t> measureCommand(std::string_view script) const;
  /// The elements of a list; text that is no list is one element.
  Words splitList(const std::string &list) const;
  std::string joinList(const Words &elements) const;

  /// Within a handler: the innermost running command that `source` read from a file.
  Location location();
  /// Within a handler: the running commands as they were written, innermost first.
  Words runningCommands();

private:
  struct Command;

  explicit Tcl(Tcl_Interp *child);
  std::string resultOf(int status);
  /// Each level of `info frame`, innermost first, as its value for `key`.
  Words frames(const std::string &key);

  Tcl_Interp *interpreter;
  std::vector<std::unique_ptr<Command>> commands;
  std::exception_ptr pending;
};

} // namespace weir
