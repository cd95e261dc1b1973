#pragma once

#include "weir/Support/Diagnostics.h"

#include <llvm/ADT/StringRef.h>

#include <filesystem>
#include <map>

namespace weir::project {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// One of Vitis' commands, as a script gave it.
struct Call {
  Words words;
  Location location;
  /// Where its paths start.
  fs::path folder;

  const std::string &name() const { return words.front(); }
};

/// Tells the user of each thing in a script that weir does not act on.
struct Notices {
  Diagnostics diagnostics;
  bool isStrict = false;

  void ignore(Location where, const std::string &what, const std::string &remedy = "");
};

struct Options {
  /// By name without the dash. A switch has "1" or "0".
  std::map<std::string, std::string> values;
  Words operands;

  std::string get(const std::string &name, const std::string &otherwise = "") const;
  bool isOn(const std::string &name) const { return get(name, "0") != "0"; }
};

/// `known` lists switches as `name` and other options as `name=`; Vitis lets both be shortened.
/// The rest are named in `notices`. Fails unless there are from `least` to `most` operands.
Options parseOptions(const Call &call, llvm::StringRef known, Notices &notices, size_t least = 0,
                     size_t most = 0);

[[noreturn]] void refuse(const Call &call, const std::string &message, const std::string &remedy);

} // namespace weir::project
