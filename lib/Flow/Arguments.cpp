#include "CompilerFlags.h"
#include "ModelSource.h"
#include "weir/Flow/Compile.h"
#include "weir/Support/Installation.h"
#include "weir/Support/Quantities.h"
#include "weir/Support/Spelling.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>

namespace weir {
namespace {

template <typename Value>
Value valueOf(std::optional<Value> parsed, std::string_view option, std::string_view text,
              std::string_view examples) {
  if (!parsed)
    fail(error("usage", {}, fmt::format("'{}' is not a value for {}", text, option))
             .help(fmt::format("write it like {}", examples)),
         ExitCode::Usage);
  return *parsed;
}

constexpr std::string_view lowerableErrors[] = {
#define LOWERABLE_ERROR(name, meaning) name,
#define RETIRED_ERROR(name) name,
#include "Support/DiagnosticNames.def"
};

std::optional<std::string> parseLoweredError(llvm::StringRef flag) {
  if (!flag.consume_front("no-error=") || flag.empty())
    return std::nullopt;
  if (!llvm::is_contained(lowerableErrors, std::string_view(flag)))
    fail(error("usage", {}, fmt::format("'{}' is not an error that can be lowered", flag.str()))
             .help(suggest(flag, lowerableErrors)),
         ExitCode::Usage);
  return flag.str();
}

/// A time, in nanoseconds if it has no unit, or a percentage of `period`.
std::optional<unsigned> parseUncertainty(llvm::StringRef text, unsigned period) {
  double scale = 1000;
  if (text.consume_back("%"))
    scale = period / 100.0;
  else if (text.consume_back_insensitive("ps"))
    scale = 1;
  else
    text.consume_back_insensitive("ns");
  double number = 0;
  if (text.trim().getAsDouble(number))
    return std::nullopt;
  const double picoseconds = std::round(number * scale);
  return picoseconds >= 0 && picoseconds < period
             ? std::optional(static_cast<unsigned>(picoseconds))
             : std::nullopt;
}

std::vector<std::string> kernelFlagsFor(const std::string &file, const SourceArguments &arguments) {
  SortedFlags flags = sortFlags(arguments.kernelFlags, file, {});
  llvm::append_range(flags.others, flags.linking);
  if (!flags.others.empty())
    valueOf<int>({}, "--kernel-cflag", flags.others.front(),
                 "-DNAME, -UNAME, -IDIR or -includeFILE");
  return flags.meaning;
}

} // namespace

std::vector<std::string> wordsOf(const SourceArguments &arguments) {
  using Source = SourceArguments;
  const Source defaults;
  std::vector<std::string> words = arguments.files;
  for (const auto &[option, field] : {std::pair{"--top", &Source::top},
                                      {"-o", &Source::outputFolder},
                                      {"--std", &Source::standard},
                                      {"--clock", &Source::clock},
                                      {"--clock-uncertainty", &Source::clockUncertainty},
                                      {"--device", &Source::device},
                                      {"--part", &Source::part},
                                      {"--fit", &Source::fit},
                                      {"--stream-width", &Source::streamWidth},
                                      {"--max-memory", &Source::maxMemory}})
    if (arguments.*field != defaults.*field)
      words.insert(words.end(), {option, arguments.*field});
  for (const auto &[prefix, field] : {std::pair{"-I", &Source::includeFolders},
                                      {"-D", &Source::defines},
                                      {"-W", &Source::warningFlags},
                                      {"--kernel-cflag=", &Source::kernelFlags},
                                      {"--directives=", &Source::directiveFiles},
                                      {"--input-type=", &Source::inputTypes},
                                      {"--print-after=", &Source::printAfter}})
    for (const std::string &value : arguments.*field)
      words.push_back(prefix + value);
  for (const auto &[flag, field] : {std::pair{"--strict", &Source::strict},
                                    {"--ip", &Source::writeIp},
                                    {"--no-infer", &Source::noInfer},
                                    {"--check-passes", &Source::checkPasses}})
    if (arguments.*field)
      words.emplace_back(flag);
  return words;
}

std::vector<std::string> wordsOf(const VerifyArguments &arguments) {
  using Verify = VerifyArguments;
  std::vector<std::string> words;
  for (const auto &[option, field] : {std::pair{"--tb=", &Verify::testbenches},
                                      {"--tb-cflag=", &Verify::compilerFlags},
                                      {"--tb-link=", &Verify::linkerFlags},
                                      {"--stages=", &Verify::stages},
                                      {"--set=", &Verify::settings},
                                      {"--save=", &Verify::saves}})
    for (const std::string &value : arguments.*field)
      words.push_back(option + value);
  for (const auto &[option, number] :
       {std::pair<const char *, std::optional<uint64_t>>{"--stall", arguments.stallPercent},
        {"--seed", arguments.seed},
        {"--calls", arguments.calls},
        {"--frames", arguments.frames},
        {"--memory-latency", arguments.memoryLatency},
        {"--max-cycles", arguments.maxCycles}})
    if (number)
      words.push_back(fmt::format("{}={}", option, *number));
  for (const auto &[option, field] :
       {std::pair{"--rtl=", &Verify::rtlFolder}, {"--timeout=", &Verify::timeout}})
    if (!(arguments.*field).empty())
      words.push_back(option + arguments.*field);
  if (arguments.trace)
    words.emplace_back("--trace");
  if (!arguments.testbenchArguments.empty())
    words.emplace_back("--");
  llvm::append_range(words, arguments.testbenchArguments);
  return words;
}

std::optional<FitTarget> parseFitTarget(std::string_view text) {
  FitTarget target;
  for (const llvm::StringRef part : llvm::split(text, ',')) {
    const auto [name, digits] = part.split('=');
    const bool isInterval = name.trim() == "interval";
    const std::string_view word = isInterval ? "cycles" : name.trim();
    const auto key = static_cast<size_t>(llvm::find(fitKeys, word) - fitKeys.begin());
    target.isInterval |= isInterval;
    uint64_t number = 0;
    if (key == fitKeys.size() || target[key] || digits.trim().getAsInteger(10, number) ||
        number > INT64_MAX || (key == FitTarget::Cycles && number == 0))
      return std::nullopt;
    target[key] = number;
  }
  return target;
}

std::optional<Family> parseFamily(std::string_view name) {
  return llvm::StringSwitch<std::optional<Family>>(name)
      .CaseLower("xcup", Family::UltraScalePlus)
      .CaseLower("xc7", Family::Series7)
      .CaseLower("ice40", Family::Ice40)
      .CaseLower("generic", Family::Generic)
      .Default(std::nullopt);
}

CompileOptions compileOptionsFrom(const SourceArguments &arguments) {
  CompileOptions options;
  options.model = modelOptionsFrom(arguments);
  if (!options.model)
    options.source.files = arguments.files;
  options.source.top = arguments.top;
  options.source.includeFolders = arguments.includeFolders;
  options.source.defines = arguments.defines;
  options.source.standard = supportedStandard(arguments.standard);
  options.source.directiveFiles = arguments.directiveFiles;
  for (const std::string &file : arguments.files)
    options.source.fileFlags[file] = kernelFlagsFor(file, arguments);
  options.source.libraryFolder = libraryFolder();
  options.outputFolder = arguments.outputFolder;
  options.device.family = valueOf(parseFamily(arguments.device), "--device", arguments.device,
                                  "xcup, xc7, ice40 or generic");
  options.device.part = arguments.part;
  options.device.clockPicoseconds = valueOf(parseClock(arguments.clock), "--clock", arguments.clock,
                                            "5ns or 200MHz, between 0.1 ns and 1 ms");
  if (!arguments.clockUncertainty.empty())
    options.device.uncertaintyPicoseconds = valueOf(
        parseUncertainty(arguments.clockUncertainty, options.device.clockPicoseconds),
        "--clock-uncertainty", arguments.clockUncertainty, "0.5ns or 12.5%, less than the period");
  options.budget.limit = valueOf(parseBytes(arguments.maxMemory), "--max-memory",
                                 arguments.maxMemory, "512MiB or 4GiB");
  options.writeIp = arguments.writeIp;
  options.strict = arguments.strict;
  options.infer = !arguments.noInfer;
  if (!arguments.fit.empty())
    options.fit = valueOf(parseFitTarget(arguments.fit), "--fit", arguments.fit,
                          "cycles=5000,dsp=64; the other keys are interval, lut, ff and bram");
  if (options.fit && !options.infer)
    fail(error("usage", {}, "--fit changes the loops that --no-infer keeps as written")
             .help("leave out one of the two"),
         ExitCode::Usage);
  for (const std::string &flag : arguments.warningFlags)
    options.loweredErrors.push_back(
        valueOf(parseLoweredError(flag), "-W", flag, "-Wno-error=NAME"));
  options.printAfter = arguments.printAfter;
  options.checkPasses = arguments.checkPasses;
  return options;
}

VerifyOptions verifyOptionsFrom(const VerifyArguments &arguments) {
  VerifyOptions options;
  options.testbenches = arguments.testbenches;
  options.testbenchArguments = arguments.testbenchArguments;
  options.compilerFlags = arguments.compilerFlags;
  options.linkerFlags = arguments.linkerFlags;
  options.stallPercent = arguments.stallPercent.value_or(options.stallPercent);
  options.seed = arguments.seed.value_or(options.seed);
  if (!arguments.stages.empty())
    options.stages = arguments.stages;
  options.rtlFolder = arguments.rtlFolder;
  options.trace = arguments.trace;
  options.settings = arguments.settings;
  options.saves = arguments.saves;
  options.calls = arguments.calls.value_or(options.calls);
  options.frames = arguments.frames.value_or(options.frames);
  options.memoryLatency = arguments.memoryLatency.value_or(options.memoryLatency);
  options.maxCycles = arguments.maxCycles.value_or(options.maxCycles);
  if (!arguments.timeout.empty()) {
    const double seconds =
        valueOf(parseSeconds(arguments.timeout), "--timeout", arguments.timeout, "90s or 10min");
    options.timeout = static_cast<unsigned>(std::min(std::ceil(seconds), 1e9));
  }
  return options;
}

} // namespace weir
