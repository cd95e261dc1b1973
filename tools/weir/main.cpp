#include "CommandLine.h"
#include "weir/Flow/Compile.h"
#include "weir/Flow/Crash.h"
#include "weir/Flow/Doctor.h"
#include "weir/Flow/Explore.h"
#include "weir/Flow/Opt.h"
#include "weir/Flow/Regress.h"
#include "weir/Flow/Run.h"
#include "weir/Flow/Synth.h"
#include "weir/Support/Installation.h"

#include <fmt/format.h>

using namespace weir;

namespace {

void run(const Invocation &invocation) {
  using Action = Invocation::Action;
  switch (invocation.action) {
  case Action::Compile:
    return runCompile(invocation.sources);
  case Action::Verify: {
    Diagnostics diagnostics;
    return runVerify(compileOptionsFrom(invocation.sources), verifyOptionsFrom(invocation.verify),
                     diagnostics);
  }
  case Action::Synth:
    return runSynth(compileOptionsFrom(invocation.sources), invocation.netlist);
  case Action::Opt:
    return runOpt(invocation.sources, invocation.passes);
  case Action::Run:
    return runProject(invocation.run, invocation.sources);
  case Action::Regress:
    return runRegress(invocation.suite);
  case Action::Explore:
    return runExplore(invocation.suite);
  case Action::Doctor:
    return runDoctor();
  case Action::Version:
    return fmt::print("weir {}\n", version());
  case Action::IncludeDir:
    return fmt::print("{}\n", libraryFolder().string());
  }
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::variant<Invocation, int> parsed = parseCommandLine(words);
  const auto *invocation = std::get_if<Invocation>(&parsed);
  if (invocation == nullptr)
    return *std::get_if<int>(&parsed);
  return static_cast<int>(runGuarded(words, invocation->sources, [&] { run(*invocation); }));
}
