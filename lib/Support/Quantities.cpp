#include "weir/Support/Quantities.h"

#include <llvm/ADT/StringRef.h>

#include <cmath>
#include <initializer_list>

namespace weir {
namespace {

using Units = std::initializer_list<std::pair<llvm::StringRef, double>>;

/// A positive number times the scale of the unit after it, in either case.
std::optional<double> parseScaled(llvm::StringRef text, Units units) {
  const llvm::StringRef digits = text.trim().take_while(
      [](char letter) { return letter == '.' || (letter >= '0' && letter <= '9'); });
  const llvm::StringRef unit = text.trim().drop_front(digits.size()).ltrim();
  double number = 0;
  if (digits.empty() || digits.getAsDouble(number) || number <= 0)
    return std::nullopt;
  for (const auto &[name, scale] : units)
    if (unit.equals_insensitive(name))
      return number * scale;
  return std::nullopt;
}

} // namespace

std::optional<uint64_t> parseBytes(std::string_view text) {
  const auto bytes = parseScaled(text, {{"", 1},
                                        {"B", 1},
                                        {"K", 0x1p10},
                                        {"KiB", 0x1p10},
                                        {"kB", 1e3},
                                        {"M", 0x1p20},
                                        {"MiB", 0x1p20},
                                        {"MB", 1e6},
                                        {"G", 0x1p30},
                                        {"GiB", 0x1p30},
                                        {"GB", 1e9},
                                        {"T", 0x1p40},
                                        {"TiB", 0x1p40},
                                        {"TB", 1e12}});
  if (!bytes || *bytes < 1 || *bytes > 0x1p60)
    return std::nullopt;
  return static_cast<uint64_t>(*bytes);
}

std::optional<double> parseSeconds(std::string_view text) {
  return parseScaled(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}});
}

std::optional<unsigned> parseClock(std::string_view text) {
  auto picoseconds = parseScaled(text, {{"", 1e3}, {"ps", 1}, {"ns", 1e3}, {"us", 1e6}});
  if (const auto hertz = parseScaled(text, {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}}))
    picoseconds = 1e12 / *hertz;
  if (!picoseconds || *picoseconds < 100 || *picoseconds > 1e9)
    return std::nullopt;
  return static_cast<unsigned>(std::lround(*picoseconds));
}

} // namespace weir
