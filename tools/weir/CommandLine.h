#pragma once

#include "weir/Flow/Arguments.h"

#include <variant>

namespace weir {

struct Invocation {
  enum class Action {
    Compile,
    Verify,
    Synth,
    Opt,
    Run,
    Regress,
    Explore,
    Doctor,
    Version,
    IncludeDir
  };

  Action action = Action::Compile;
  SourceArguments sources;
  VerifyArguments verify;
  RunArguments run;
  SuiteArguments suite;
  std::vector<std::string> passes;
  bool netlist = false;
};

/// What to do; or, once help or a usage error has been printed, the exit code.
std::variant<Invocation, int> parseCommandLine(const std::vector<std::string> &words);

} // namespace weir
