#include "Reader.h"

#include "weir/Support/Spelling.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>

namespace weir::text {
namespace {

constexpr unsigned deepestNesting = 256;
constexpr unsigned widestValue = 1 << 24;
constexpr unsigned longestLane = 1 << 22;
constexpr uint64_t mostTableBits = uint64_t{8} << 30;

} // namespace

Reader::Nesting::Nesting(Reader &owner) : reader(owner) {
  if (reader.depth == deepestNesting)
    refuse(reader.here(), fmt::format("this is nested more than {} deep", deepestNesting));
  ++reader.depth;
}

Reader::Reader(llvm::StringRef text, std::string_view file, Kernel &target)
    : kernel(target), whole(text), position(Location::at(file, 0, 0)) {
  whole.consume_front("\xEF\xBB\xBF");
  rewind();
}

void Reader::rewind() {
  laterLines = whole;
  rest = {};
  position.line = 0;
}

bool Reader::nextLine() {
  if (skipSpace(); !rest.empty())
    expected("the end of the line");
  while (rest.empty() && !laterLines.empty()) {
    std::tie(rest, laterLines) = laterLines.split('\n');
    lineStart = rest.data();
    ++position.line;
    skipSpace();
  }
  return !rest.empty();
}

void Reader::skipSpace() {
  rest = rest.ltrim();
  if (rest.starts_with(";"))
    rest = rest.take_front(0);
}

Location Reader::here() {
  skipSpace();
  const auto column = static_cast<unsigned>(rest.data() ? rest.data() - lineStart : 0);
  return {position.file, std::max(position.line, 1U), column + 1};
}

void Reader::refuse(Location where, std::string message) {
  fail(error("bad-graph", where, std::move(message)));
}

void Reader::expected(llvm::StringRef what) { refuse(here(), "expected " + what.str()); }

void Reader::refuseWord(Location where, llvm::StringRef word,
                        llvm::ArrayRef<llvm::StringRef> valid) {
  fail(error("bad-graph", where,
             word.empty() ? "expected a word" : "'" + word.str() + "' means nothing here")
           .help(suggest(word, std::vector<std::string_view>(valid.begin(), valid.end()))));
}

bool Reader::isAt(llvm::StringRef token) {
  skipSpace();
  return isNameCharacter(token.front()) ? rest.take_while(isNameCharacter) == token
                                        : rest.starts_with(token);
}

bool Reader::accept(llvm::StringRef token) { return isAt(token) && rest.consume_front(token); }

void Reader::expect(llvm::StringRef token) {
  if (!accept(token))
    expected("'" + token.str() + "'");
}

llvm::StringRef Reader::word() {
  skipSpace();
  const llvm::StringRef letters = rest.take_while(isNameCharacter);
  rest = rest.drop_front(letters.size());
  return letters;
}

size_t Reader::choice(llvm::SmallVector<llvm::StringRef> words) {
  const Location where = here();
  const llvm::StringRef given = word();
  if (!llvm::is_contained(words, given))
    refuseWord(where, given, words);
  return llvm::find(words, given) - words.begin();
}

std::string Reader::name() {
  std::string text;
  if (isAt("\""))
    read(text);
  else if (text = word(); text.empty())
    expected("a name");
  return text;
}

std::string Reader::identify(std::string &recordName) {
  expect("@");
  recordName = name();
  return fmt::format("{}#{}", recordName, accept("#") ? number(1, UINT32_MAX) : 1);
}

std::string Reader::identify(Lane &lane) {
  const Location where = here();
  llvm::StringRef spelling = word();
  if (!spelling.consume_front("lane") || spelling.consumeInteger(10, lane.id) ||
      !spelling.consume_front("x") || spelling.getAsInteger(10, lane.count) || lane.count == 0 ||
      lane.count > longestLane)
    refuse(where, "expected a lane, such as 'lane0x4'");
  return fmt::format("{}x{}", lane.id, lane.count);
}

Type Reader::type() {
  const Location where = here();
  llvm::StringRef spelling = word();
  Type type{.isFloat = spelling.consume_front("f")};
  if ((!type.isFloat && !spelling.consume_front("i")) || spelling.getAsInteger(10, type.width) ||
      type.width == 0 || type.width > widestValue ||
      (type.isFloat && type.width != 32 && type.width != 64))
    refuse(where, "expected a type, such as 'i8' or 'f32'");
  return type;
}

llvm::APInt Reader::constant(Type type) {
  const Location where = here();
  const llvm::StringRef spelling = rest.take_while([&](char c) {
    return isNameCharacter(c) || c == '-' || (type.isFloat && (c == '+' || c == '.'));
  });
  rest = rest.drop_front(spelling.size());
  if (type.isFloat && !spelling.starts_with("0x")) {
    llvm::APFloat value(type.width == 32 ? llvm::APFloat::IEEEsingle()
                                         : llvm::APFloat::IEEEdouble());
    if (!llvm::expectedToOptional(
            value.convertFromString(spelling, llvm::APFloat::rmNearestTiesToEven)))
      refuse(where, "expected a number");
    return value.bitcastToAPInt();
  }
  llvm::StringRef digits = spelling;
  const bool isNegative = digits.consume_front("-");
  const unsigned radix = digits.consume_front("0x") ? 16 : 10;
  llvm::APInt magnitude;
  if (digits.getAsInteger(radix, magnitude))
    refuse(where, "expected a number");
  if (magnitude.getActiveBits() > type.width)
    refuse(where, fmt::format("this number does not fit in {} bits", type.width));
  magnitude = magnitude.zextOrTrunc(type.width);
  return isNegative ? -magnitude : magnitude;
}

Wide Reader::number(Wide least, Wide most) {
  const Location where = here();
  const bool isNegative = isAt("-");
  const llvm::APInt bits = constant({127}).zext(128);
  Wide value =
      (Wide{bits.extractBitsAsZExtValue(63, 64)} << 64) + bits.extractBitsAsZExtValue(64, 0);
  if (isNegative && value != 0)
    value = value - (Wide{1} << 126) - (Wide{1} << 126);
  if (value < least || value > most)
    refuse(where, fmt::format("expected a number from {} to {}", least, most));
  return value;
}

void Reader::separated(llvm::StringRef closer, llvm::function_ref<void()> readItem) {
  if (accept(closer))
    return;
  do
    readItem();
  while (accept(","));
  expect(closer);
}

void Reader::read(bool &value) { value = choice({"false", "true"}) == 1; }

void Reader::read(std::string &value) {
  expect("\"");
  value.clear();
  while (!rest.consume_front("\"")) {
    if (rest.empty())
      expected("'\"'");
    uint8_t byte = rest.front();
    rest = rest.drop_front();
    if (byte == '\\' && !rest.consume_front("\\")) {
      if (rest.size() < 2 || !llvm::tryGetHexFromNibbles(rest[0], rest[1], byte))
        expected("two hexadecimal digits");
      rest = rest.drop_front(2);
    }
    value += static_cast<char>(byte);
  }
}

void Reader::read(Location &location) {
  if (accept("none")) {
    location = {};
    return;
  }
  std::string file(kernel.location.file);
  if (isAt("\"")) {
    read(file);
    expect(":");
  }
  location = Location::at(file, 0, 0);
  read(location.line);
  expect(":");
  read(location.column);
}

void Reader::read(Interval &range) {
  constexpr Wide most = Wide{1} << Interval::maxBits;
  range.low = number(-most, most);
  expect("..");
  range.high = number(range.low, most);
}

void Reader::read(Table &table) {
  const Type element = type();
  expect("[");
  const uint64_t count = isAt("]") ? 0 : rest.split(']').first.count(',') + 1;
  if (count * element.width > mostTableBits)
    refuse(here(), "this table holds more than 1 GiB");
  table = Table(element.width, count);
  uint64_t index = 0;
  separated("]", [&] { table.set(index++, constant(element)); });
}

} // namespace weir::text
