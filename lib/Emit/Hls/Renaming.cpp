// Tells whether two functions differ only in the names of their variables and labels.

#include "Unit.h"

#include <llvm/ADT/StringExtras.h>

namespace weir::hls {

std::optional<std::string> withoutNames(llvm::StringRef code,
                                        llvm::function_ref<bool(llvm::StringRef)> isOwnName) {
  const auto isLetter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  std::string text;
  llvm::StringMap<size_t> numbers;
  bool isPrinting = false;
  for (code = code.ltrim(); !code.empty(); code = code.ltrim()) {
    if (code.starts_with("//")) {
      code = code.split('\n').second;
      continue;
    }
    size_t length = std::max<size_t>(code.take_while(isLetter).size(), 1);
    // The only other strings are the names of streams.
    if (isPrinting && code.front() == '"') {
      while (code[length] != '"')
        length += code[length] == '\\' ? 2 : 1;
      ++length;
    }
    const llvm::StringRef word = code.take_front(length);
    code = code.drop_front(length);
    if (word == "static" || word == "hls_thread_local")
      return std::nullopt;
    isPrinting = word == "printf" || (isPrinting && word != ";");
    const llvm::StringRef before = text;
    const bool isMember = before.ends_with(". ") || before.ends_with(": : ") ||
                          before.ends_with("- > ") || code.starts_with("::");
    if (!isMember && isOwnName(word))
      text += '$' + std::to_string(numbers.try_emplace(word, numbers.size()).first->second);
    else
      text += word;
    text += ' ';
  }
  return text;
}

} // namespace weir::hls
