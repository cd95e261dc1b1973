#include "TableScanner.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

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

/// Reads lists whose elements are integer literals, `ap_int<W>(literal)` or
/// `ap_int<W>("0x...", 16)`.
class ListReader {
public:
  explicit ListReader(llvm::StringRef text)
      : lexer(clang::SourceLocation(), language(), text.begin(), text.begin(), text.end()) {
    advance();
  }

  /// Moves to the brace of the next `= {` whose list may be replaced.
  bool findList() {
    for (tok::TokenKind previous = tok::unknown; token.isNot(tok::eof); advance()) {
      if (token.is(tok::l_brace) && previous == tok::equal && !isExcluded)
        return true;
      // Clang itself needs the values of a constexpr table, and the length of an unsized one.
      if (token.isOneOf(tok::semi, tok::l_brace))
        isExcluded = false;
      isExcluded |= word() == "constexpr" || (token.is(tok::r_square) && previous == tok::l_square);
      previous = token.getKind();
    }
    return false;
  }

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
      } else if (auto value = readElement()) {
        table.structure += 'v';
        table.values.push_back(std::move(*value));
      } else {
        return false;
      }
      if (!accept(tok::comma) && token.isNot(tok::r_brace))
        return false;
    }
  }

  const char *tokenEnd() const { return lexer.getBufferLocation(); }

private:
  static const clang::LangOptions &language() {
    static const clang::LangOptions options = [] {
      clang::LangOptions cxx;
      cxx.CPlusPlus = cxx.CPlusPlus11 = cxx.CPlusPlus14 = cxx.LineComment = cxx.RawStringLiterals =
          true;
      return cxx;
    }();
    return options;
  }

  void advance() { lexer.LexFromRawLexer(token); }
  bool accept(tok::TokenKind kind) { return token.is(kind) && (advance(), true); }
  llvm::StringRef word() const {
    return token.is(tok::raw_identifier) ? token.getRawIdentifier() : "";
  }
  llvm::StringRef literal() const { return {token.getLiteralData(), token.getLength()}; }

  std::optional<APSInt> readInteger() {
    const bool isNegative = accept(tok::minus);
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

  std::optional<APSInt> readElement() {
    const llvm::StringRef type = word();
    if (type != "ap_int" && type != "ap_uint")
      return readInteger();
    advance();
    const auto width = accept(tok::less) ? readInteger() : std::nullopt;
    if (!width || *width < 1 || *width > maxWidth || !accept(tok::greater) || !accept(tok::l_paren))
      return std::nullopt;
    const auto value = token.is(tok::string_literal) ? readString() : readInteger();
    if (!value || !accept(tok::r_paren))
      return std::nullopt;
    return APSInt(value->sextOrTrunc(width->getZExtValue()), type == "ap_uint");
  }

  clang::Lexer lexer;
  clang::Token token;
  bool isExcluded = false;
};

/// Follows C++'s rules for initialising an aggregate, in which inner braces may be left out.
class Filler {
public:
  Filler(const ScannedTable &table, uint8_t *target)
      : rest(table.structure), next(table.values.data()), bytes(target) {}

  bool fill(const Shape &shape, uint64_t offset) {
    const bool hasBraces = rest.consume_front("{");
    const auto hasMore = [&] { return !rest.starts_with("}"); };
    if (shape.isLeaf() && hasMore() && !fillLeaf(shape, offset))
      return false;
    for (const Shape::Field &field : shape.fields)
      if (hasMore() && !fill(*field.shape, offset + field.byteOffset))
        return false;
    for (uint64_t i = 0; shape.is(Shape::Kind::Array) && i < shape.count && hasMore(); ++i)
      if (!fill(*shape.element, offset + (i * shape.element->bytes)))
        return false;
    return !hasBraces || rest.consume_front("}");
  }

private:
  bool fillLeaf(const Shape &leaf, uint64_t offset) {
    if (!rest.consume_front("v"))
      return false;
    const APSInt &value = *next++;
    llvm::StoreIntToMemory(leaf.scalarKind == DataType::Kind::Bool ? llvm::APInt(1, !value.isZero())
                                                                   : value.extOrTrunc(leaf.bits),
                           bytes + offset, llvm::divideCeil(leaf.bits, 8));
    return true;
  }

  llvm::StringRef rest;
  const APSInt *next;
  uint8_t *bytes;
};

} // namespace

std::optional<std::vector<uint8_t>> ScannedTable::layOut(const Shape &shape) const {
  std::vector<uint8_t> bytes(shape.bytes);
  if (!Filler(*this, bytes.data()).fill(shape, 0))
    return std::nullopt;
  return bytes;
}

std::optional<std::string> TableScanner::scan(llvm::StringRef text) {
  if (text.size() < 2 * minValues)
    return std::nullopt;
  std::string replaced;
  const char *copied = text.begin();
  for (ListReader reader(text); reader.findList();) {
    const char *start = reader.tokenEnd();
    ScannedTable table;
    if (!reader.readList(table) || table.values.size() < minValues)
      continue;
    const size_t index = tables.size();
    tables.push_back(std::move(table));
    if (declined.contains(index))
      continue;
    replaced.append(copied, start);
    replaced += fmt::format("{}({})", tableFunction.str(), index);
    copied = reader.tokenEnd() - 1;
    replaced.append(std::count(start, copied, '\n'), '\n');
  }
  if (replaced.empty())
    return std::nullopt;
  return replaced.append(copied, text.end());
}

} // namespace weir::frontend
