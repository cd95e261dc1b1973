#pragma once

#include "weir/Support/Diagnostics.h"

#include <optional>

namespace weir {

/// The text of a Tcl script or a configuration file, without a byte-order mark and with each line
/// ending in `\n`.
std::string readScriptText(const std::string &file);

/// A `KEY=VALUE` line of an `hls_config.cfg`.
struct ConfigEntry {
  /// In lower case.
  std::string key;
  /// Without quotes around the whole; empty if the line has no `=`.
  std::string value;
  /// What stands in the last `[...]` before it.
  std::string section;
  Location location;
};

/// Whether the file is one of these, and not Tcl.
bool isConfigFile(const std::string &file);
std::vector<ConfigEntry> readConfig(const std::string &file);

/// Trims `text`, and takes off a pair of quotes around all of it.
std::string unquoted(std::string_view text);

/// Splits at spaces, with the quotes and backslashes of a shell.
std::vector<std::string> splitWords(std::string_view text);

/// A `set_directive_NAME` command or a `syn.directive.NAME` line.
struct WrittenDirective {
  std::string name;
  std::vector<std::string> words;
  Location location;
};

/// The directive that this Tcl command or entry is, if it is one.
std::optional<WrittenDirective> directiveOf(const std::vector<std::string> &command,
                                            Location where);
std::optional<WrittenDirective> directiveOf(const ConfigEntry &entry);

/// Vitis' Tcl leaves a subscript such as `a[3]` as it is, where plain Tcl would call a command `3`.
bool isSubscript(const std::vector<std::string> &command);

} // namespace weir
