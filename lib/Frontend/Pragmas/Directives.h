#pragma once

#include "Frontend/Program.h"
#include "weir/Support/Scripts.h"

namespace weir::frontend {

void addDirective(const WrittenDirective &written, Program &program);

/// Adds the `set_directive_*` commands of a Tcl script, or the `syn.directive.*` lines of a
/// configuration file, to `program.directives`. The script can write no file and run no program.
void readDirectives(const std::string &file, Program &program, Diagnostics &diagnostics);

} // namespace weir::frontend
