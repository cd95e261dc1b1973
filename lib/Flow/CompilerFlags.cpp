#include "CompilerFlags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

namespace weir {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

/// Adds a flag whose value may be a word of its own.
void addValued(SortedFlags &sorted, const std::string &flag, const std::string &value,
               const fs::path &folder) {
  const std::string path = folder / value;
  std::error_code absent;
  if (flag == "-D" || flag == "-U")
    sorted.meaning.push_back(flag + value);
  else if (flag == "-l" || flag == "-L")
    sorted.linking.push_back(flag + (flag == "-L" ? path : value));
  else if (flag == "-include")
    sorted.meaning.insert(sorted.meaning.end(), {flag, fs::exists(path, absent) ? path : value});
  else // Only weir's own `ap_int.h` can become hardware, so no other may hide it.
    sorted.meaning.push_back((fs::exists(path + "/ap_int.h", absent) ? "-idirafter" : flag) + path);
}

} // namespace

std::string supportedStandard(std::string_view standard) {
  const auto [dialect, year] = StringRef(standard).split("++");
  return llvm::is_contained({"98", "03", "0x", "11"}, year) ? dialect.str() + "++14"
                                                            : std::string(standard);
}

SortedFlags sortFlags(const std::vector<std::string> &flags, const std::string &source,
                      const fs::path &folder) {
  static const llvm::Regex valued("^(-[DUILl]|-isystem|-iquote|-idirafter|-include)(.*)$");
  static const llvm::Regex language("^-f(no-)?((un)?signed-char|operator-names|ms-extensions|"
                                    "(template-depth|constexpr-depth|bracket-depth)[=-][0-9]+)$");
  static const llvm::Regex idle("^-([Wg].*|w|O[0-3sg]?|pedantic|pipe|pthread|m64|fPIC|fpic|"
                                "fexceptions|fno-strict-aliasing|fmessage-length=.*)$");
  SortedFlags sorted;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    llvm::SmallVector<StringRef> parts;
    if (StringRef word = *flag; word.consume_front("-std=") || word.consume_front("--std=")) {
      if (word.contains("++") != source.ends_with(".c"))
        sorted.meaning.push_back("-std=" + supportedStandard(word));
    } else if (valued.match(word, &parts) && (!parts[2].empty() || flag + 1 != flags.end())) {
      addValued(sorted, parts[1].str(), parts[2].empty() ? *++flag : parts[2].str(), folder);
    } else if (word.starts_with("-Wl,")) {
      sorted.linking.push_back(*flag);
    } else if (!idle.match(word)) {
      (language.match(word) ? sorted.meaning : sorted.others).push_back(*flag);
    }
  }
  return sorted;
}

} // namespace weir
