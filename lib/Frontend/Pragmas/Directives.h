#pragma once

#include "Frontend/Program.h"

namespace weir::frontend {

/// Adds the `set_directive_*` commands of a Tcl script, or the `syn.directive.*` lines of a
/// configuration file, to `program.directives`. Other commands and lines are skipped.
void readDirectives(const std::string &file, Program &program, Diagnostics &diagnostics);

} // namespace weir::frontend
