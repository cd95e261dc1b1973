#include "TableScanner.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::frontend {
namespace {

namespace tok = clang::tok;
using llvm::APSInt;

/// Clang is quick enough below this.
constexpr size_t minValues = 1024;
constexpr unsigned maxWidth = 1 << 16;

/// A number in the notation of C++, or of the strings that `ap_int` takes.
std::optional<APSInt> parseNumber(llvm::StringRef digits, unsigned radix, bool isNegative) {
  uint64_t small = 0;
  llvm::APInt bits;
  if (!digits.getAsInteger(radix, small))
    bits = llvm::APInt(small >> 63 ? 65 : 64, small);
  else if (digits.size() > maxWidth || digits.getAsInteger(radix, bits))
    return std::nullopt;
  else
    bits = bits.zext(bits.getBitWidth() + 1);
  return APSInt(isNegative ? -bits : bits, false);
}

/// The bits of a floating-point literal's value as a double.
std::optional<APSInt> parseReal(llvm::StringRef text, bool isNegative) {
  const bool isSingle = text.consume_back_insensitive("f");
  llvm::APFloat real(isSingle ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble());
  if (llvm::errorToBool(
          real.convertFromString(text, llvm::RoundingMode::NearestTiesToEven).takeError()) ||
      !real.isFinite())
    return std::nullopt;
  const double value = real.convertToDouble();
  return APSInt(llvm::APInt::doubleToBits(isNegative ? -value : value));
}

llvm::StringRef wordOf(const clang::Token &token) {
  if (token.is(tok::raw_identifier))
    return token.getRawIdentifier();
  return token.isOneOf(tok::identifier, tok::kw_constexpr) ? token.getIdentifierInfo()->getName()
                                                           : "";
}

/// Picks out the brace of each `= {` whose list may be replaced.
class ListFinder {
public:
  bool opensList(const clang::Token &token) {
    const tok::TokenKind before = std::exchange(previous, token.getKind());
    if (token.is(tok::l_brace) && before == tok::equal && !isExcluded)
      return true;
    // Clang itself needs the values of a constexpr table, and the length of an unsized one.
    if (token.isOneOf(tok::semi, tok::l_brace))
      isExcluded = false;
    isExcluded |=
        wordOf(token) == "constexpr" || (token.is(tok::r_square) && before == tok::l_square);
    return false;
  }

private:
  tok::TokenKind previous = tok::unknown;
  bool isExcluded = false;
};

const clang::LangOptions &language() {
  static const clang::LangOptions options = [] {
    clang::LangOptions cxx;
    cxx.CPlusPlus = cxx.CPlusPlus11 = cxx.CPlusPlus14 = cxx.LineComment = cxx.RawStringLiterals =
        true;
    return cxx;
  }();
  return options;
}

/// Reads lists whose elements are numeric literals, `ap_int<W>(literal)` or
/// `ap_int<W>("0x...", 16)`.
class ListReader {
public:
  /// `advance` puts the next token in `current`.
  ListReader(const clang::Token &current, llvm::function_ref<void()> next)
      : token(current), advance(next) {}

  /// Stops at the closing brace, or at what it cannot read.
  bool readList(ScannedTable &table) {
    for (unsigned depth = 0;;) {
      if (accept(tok::l_brace)) {
        table.structure += '{';
        ++depth;
        continue;
      }
      if (token.is(tok::r_brace)) {
        table.structure += '}';
        if (--depth == 0)
          return true;
        advance();
      } else if (!readElement(table)) {
        return false;
      }
      if (!accept(tok::comma) && token.isNot(tok::r_brace))
        return false;
    }
  }

private:
  bool accept(tok::TokenKind kind) { return token.is(kind) && (advance(), true); }
  llvm::StringRef literal() const { return {token.getLiteralData(), token.getLength()}; }

  std::optional<APSInt> readInteger() { return readDigits(accept(tok::minus)); }

  std::optional<APSInt> readDigits(bool isNegative) {
    if (token.isNot(tok::numeric_constant))
      return std::nullopt;
    const llvm::StringRef text = literal();
    advance();
    auto value = parseNumber(text.rtrim("uUlL"), 0, isNegative);
    // The negative of an unsigned literal is a large number, by how much depends on its type.
    const bool mayBeUnsigned = text.contains_insensitive('u') ||
                               (value && text.front() == '0' && !value->abs().isIntN(31));
    if (!value || value->getBitWidth() > 65 ||
        (isNegative && (mayBeUnsigned || value->getBitWidth() > 64)))
      return std::nullopt;
    return value;
  }

  std::optional<APSInt> readString() {
    llvm::StringRef text = literal().drop_front().drop_back();
    advance();
    const bool isNegative = text.consume_front("-");
    if (!text.consume_front("0x") || (accept(tok::comma) && readInteger() != APSInt::get(16)))
      return std::nullopt;
    return parseNumber(text, 16, isNegative);
  }

  bool readElement(ScannedTable &table) {
    const llvm::StringRef type = wordOf(token);
    const bool isTyped = type == "ap_int" || type == "ap_uint";
    const bool isNegative = !isTyped && !accept(tok::plus) && accept(tok::minus);
    const bool isReal =
        token.is(tok::numeric_constant) &&
        literal().find_first_of(literal().starts_with_insensitive("0x") ? "pP" : ".eE") !=
            llvm::StringRef::npos;
    std::optional<APSInt> value = isTyped  ? readTyped(type)
                                  : isReal ? parseReal(literal(), isNegative)
                                           : readDigits(isNegative);
    if (!value)
      return false;
    if (isReal)
      advance();
    table.structure += isReal ? 'r' : 'v';
    table.values.push_back(std::move(*value));
    return true;
  }

  std::optional<APSInt> readTyped(llvm::StringRef type) {
    advance();
    const auto width = accept(tok::less) ? readInteger() : std::nullopt;
    if (!width || *width < 1 || *width > maxWidth || !accept(tok::greater) || !accept(tok::l_paren))
      return std::nullopt;
    const auto value = token.is(tok::string_literal) ? readString() : readInteger();
    if (!value || !accept(tok::r_paren))
      return std::nullopt;
    return APSInt(value->sextOrTrunc(width->getZExtValue()), type == "ap_uint");
  }

  const clang::Token &token;
  llvm::function_ref<void()> advance;
};

} // namespace

std::optional<size_t> TableScanner::add(ScannedTable table) {
  if (table.values.size() < minValues)
    return std::nullopt;
  tables.push_back(std::move(table));
  return declined.contains(tables.size() - 1) ? std::nullopt : std::optional(tables.size() - 1);
}

std::optional<std::string> TableScanner::scan(llvm::StringRef text) {
  std::optional<std::string> deferred = deferNpy(text);
  std::optional<std::string> scanned = scanLists(deferred ? *deferred : text);
  return scanned ? scanned : deferred;
}

std::optional<std::string> TableScanner::deferNpy(llvm::StringRef text) {
  if (!text.contains("fromNpy"))
    return std::nullopt;
  tables.emplace_back();
  if (declined.contains(tables.size() - 1))
    return std::nullopt;
  // A use that needs a constant is then an error, after which the text is parsed as written.
  std::string replaced = text.str();
  const auto overwrite = [&](llvm::StringRef word, llvm::StringRef other) {
    replaced.replace(word.begin() - text.begin(), word.size(), other);
  };
  static const llvm::Regex declaration(
      "^(constexpr) (unsigned char|auto [[:alnum:]_]+ = (weir::)?(fromNpy)<)");
  clang::Lexer lexer(clang::SourceLocation(), language(), text.begin(), text.begin(), text.end());
  int depth = 0;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    depth += token.is(tok::l_brace) ? 1 : token.is(tok::r_brace) ? -1 : 0;
    llvm::SmallVector<llvm::StringRef> parts;
    if (depth == 0 && wordOf(token) == "constexpr" &&
        declaration.match(text.substr(wordOf(token).begin() - text.begin()).split('\n').first,
                          &parts)) {
      overwrite(parts[1], "const    ");
      if (!parts[4].empty())
        overwrite(parts[4], "loadNpy");
    }
  }
  return replaced;
}

std::optional<std::string> TableScanner::scanLists(llvm::StringRef text) {
  if (text.size() < 2 * minValues)
    return std::nullopt;
  std::string replaced;
  const char *copied = text.begin();
  clang::Lexer lexer(clang::SourceLocation(), language(), text.begin(), text.begin(), text.end());
  clang::Token token;
  const auto advance = [&] { lexer.LexFromRawLexer(token); };
  ListFinder finder;
  for (advance(); token.isNot(tok::eof); advance()) {
    if (!finder.opensList(token))
      continue;
    const char *start = lexer.getBufferLocation();
    ScannedTable table;
    const std::optional<size_t> index =
        ListReader(token, advance).readList(table) ? add(std::move(table)) : std::nullopt;
    if (token.is(tok::eof))
      break;
    if (!index)
      continue;
    replaced.append(copied, start);
    replaced += fmt::format("{}({})", tableFunction.str(), *index);
    copied = lexer.getBufferLocation() - 1;
    replaced.append(std::count(start, copied, '\n'), '\n');
  }
  if (replaced.empty())
    return std::nullopt;
  return replaced.append(copied, text.end());
}

void TableScanner::readExpanded(clang::Preprocessor &preprocessor, const clang::Token &brace) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  std::vector<clang::Token> tokens;
  clang::Token token = brace;
  const auto advance = [&] {
    preprocessor.Lex(token);
    tokens.push_back(token);
  };
  // `scan` has had its say on a list that is written out.
  const auto isElsewhere = [&](const clang::Token &each) {
    return sources.getFileID(each.getLocation()) != sources.getFileID(brace.getLocation());
  };
  ScannedTable table;
  if (ListReader(token, advance).readList(table) && llvm::any_of(tokens, isElsewhere))
    if (const std::optional<size_t> index = add(std::move(table))) {
      tokens.assign(5, token);
      for (auto [each, kind] : llvm::zip(tokens, std::array{tok::identifier, tok::l_paren,
                                                            tok::numeric_constant, tok::r_paren}))
        each.setKind(kind);
      tokens[0].setIdentifierInfo(preprocessor.getIdentifierInfo(tableFunction));
      preprocessor.CreateString(std::to_string(*index), tokens[2], token.getLocation(),
                                token.getLocation());
    }
  auto copy = std::make_unique<clang::Token[]>(tokens.size());
  llvm::copy(tokens, copy.get());
  preprocessor.EnterTokenStream(std::move(copy), tokens.size(), /*DisableMacroExpansion=*/true,
                                /*IsReinject=*/true);
}

std::function<void(const clang::Token &)> TableScanner::watch(clang::Preprocessor &preprocessor) {
  return [this, &preprocessor, finder = ListFinder(),
          isReading = false](const clang::Token &token) mutable {
    // A parser that may go back would see the tokens that are taken here a second time.
    if (!finder.opensList(token) || isReading || preprocessor.isBacktrackEnabled() ||
        preprocessor.getSourceManager().isInSystemHeader(token.getLocation()))
      return;
    const llvm::SaveAndRestore outer(isReading, true);
    readExpanded(preprocessor, token);
  };
}

} // namespace weir::frontend
