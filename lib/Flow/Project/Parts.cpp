#include "Parts.h"

#include <llvm/Support/Regex.h>

namespace weir::project {

std::optional<std::string> familyOfPart(llvm::StringRef part) {
  const auto matches = [&](const char *pattern) {
    return llvm::Regex(pattern, llvm::Regex::IgnoreCase).match(part);
  };
  if (matches("^(x[caq]7|[aq]?(zynq|(artix|kintex|virtex|spartan)7l?)$)"))
    return "xc7";
  if (matches("^(x[caq]r?([vkzas]?u|k2)[0-9]|[aq]?(zynq|artix|kintex|virtex)u)"))
    return "xcup";
  return std::nullopt;
}

std::optional<Capacity> capacityOf(llvm::StringRef part) {
  static const std::pair<const char *, Capacity> known[] = {
      {"xc7a35t", {100, 90, 41600, 20800}},
      {"xc7a100t", {270, 240, 126800, 63400}},
      {"xc7k325t", {890, 840, 407600, 203800}},
      {"xc7vx485t", {2060, 2800, 607200, 303600}},
      {"xc7vx690t", {2940, 3600, 866400, 433200}},
      {"xc7z010", {120, 80, 35200, 17600}},
      {"xc7z020", {280, 220, 106400, 53200}},
      {"xc7z045", {1090, 900, 437200, 218600}},
      {"xck26", {288, 1248, 234240, 117120, 64}},
      {"xcku115", {4320, 5520, 1326720, 663360}},
      {"xcu50", {2688, 5952, 1743360, 871680, 640}},
      {"xcu55c|xcu280", {4032, 9024, 2607360, 1303680, 960}},
      {"xcu200|xcvu9p", {4320, 6840, 2364480, 1182240, 960}},
      {"xcu250|xcvu13p", {5376, 12288, 3456000, 1728000, 1280}},
      {"xczu3eg", {432, 360, 141120, 70560}},
      {"xczu7ev", {624, 1728, 460800, 230400, 96}},
      {"xczu9eg", {1824, 2520, 548160, 274080}},
      {"xczu28dr|xczu48dr", {2160, 4272, 850560, 425280, 80}}};
  for (const auto &[names, capacity] : known)
    if (llvm::Regex(std::string("^(") + names + ")", llvm::Regex::IgnoreCase).match(part))
      return capacity;
  return std::nullopt;
}

} // namespace weir::project
