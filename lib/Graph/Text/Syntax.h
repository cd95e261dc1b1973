// What the printer and the parser must agree on.
#pragma once

#include "Graph/Fields.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace weir::text {

/// The enumerator's name from the compiler's own spelling of this function, or empty if `Value`
/// has none.
template <auto Value> constexpr std::string_view enumeratorName() {
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("Value = "));
  name = name.substr(0, name.find_first_of(";]"));
  return name.find('(') == std::string_view::npos ? name.substr(name.rfind(':') + 1) : "";
}

template <typename Enum> constexpr auto enumeratorNames() {
  return []<size_t... Values>(std::index_sequence<Values...>) {
    return std::array{enumeratorName<static_cast<Enum>(Values)>()...};
  }(std::make_index_sequence<24>());
}

/// The word that begins the declaration of a record. A memory's is its role.
template <typename Record> constexpr llvm::StringLiteral keywordOf = "memory";
template <> inline constexpr llvm::StringLiteral keywordOf<Pragma> = "pragma";
template <> inline constexpr llvm::StringLiteral keywordOf<Port> = "port";
template <> inline constexpr llvm::StringLiteral keywordOf<Channel> = "stream";
template <> inline constexpr llvm::StringLiteral keywordOf<LoopInfo> = "loopinfo";
template <> inline constexpr llvm::StringLiteral keywordOf<TaskInfo> = "taskinfo";
template <> inline constexpr llvm::StringLiteral keywordOf<Lane> = "lane";
inline constexpr std::array<llvm::StringLiteral, 3> roleNames{"array", "rom", "reuse"};

inline bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// The attributes that `op` has where its text gives none.
Op defaultsOf(const Op &op);

} // namespace weir::text
