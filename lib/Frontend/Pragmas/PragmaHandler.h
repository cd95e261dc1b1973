#pragma once

#include "Frontend/Program.h"

#include <clang/Lex/Preprocessor.h>

namespace weir::frontend {

/// Problems with pragmas that an earlier attempt to parse found, by file and line.
using RejectedPragmas = std::map<std::pair<std::string_view, unsigned>, Diagnostic>;

using TokenWatcher = std::function<void(const clang::Token &)>;

/// Makes `preprocessor` record each HLS pragma in `program`, and put in its place a call whose
/// arguments are its expressions, so that Clang resolves their names and instantiates them.
/// That takes the preprocessor's one watcher of tokens, which passes each on to `watcher`.
void handlePragmas(clang::Preprocessor &preprocessor, Program &program,
                   const RejectedPragmas &rejected, TokenWatcher watcher = {});

Location toLocation(const clang::SourceManager &sources, clang::SourceLocation where);

} // namespace weir::frontend
