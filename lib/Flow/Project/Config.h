#pragma once

#include "Options.h"

namespace weir::project {

struct Config {
  /// The Tcl commands that say the same.
  std::vector<Call> calls;
  /// Empty unless the file gives it.
  fs::path workFolder;
};

/// Reads an `hls_config.cfg`, and names the entries that have no command.
Config translateConfig(const std::string &file, Notices &notices);

} // namespace weir::project
