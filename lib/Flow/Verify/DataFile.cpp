#include "DataFile.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Regex.h>

namespace weir::verify {
namespace {

using llvm::StringRef;

/// numpy.lib.format: a magic string, a version, the length of a Python dictionary, that, the data.
class NpyReader {
public:
  NpyReader(DataFile &file, StringRef afterMagic) : file(file), rest(afterMagic) {}

  void read() {
    const bool isFirstVersion = take(2).front() == 1;
    header = take(numberIn(take(isFirstVersion ? 2 : 4)));
    llvm::SmallVector<StringRef> parts = find(R"('descr': *'([<>|=])([biuf])([1248])')");
    if (parts.empty() || (parts[2] == "f" && parts[3] == "1"))
      file.refuse("its elements are not integers, booleans or floats of up to 64 bits");
    isBigEndian = parts[1] == ">";
    kind = parts[2].front();
    itemBytes = parts[3].front() - '0';

    const uint64_t count = readShape();
    if (rest.size() != llvm::SaturatingMultiply<uint64_t>(count, itemBytes))
      file.refuse(fmt::format("its shape calls for {} elements, but it holds {} bytes of data",
                              count, rest.size()));
    const bool isColumnMajor = !find("'fortran_order': *True").empty();
    for (uint64_t index = 0; index < count; ++index) {
      const uint64_t position = isColumnMajor ? columnMajor(index) : index;
      file.numbers.push_back({textOf(numberIn(rest.substr(position * itemBytes, itemBytes)))});
    }
  }

private:
  StringRef take(uint64_t bytes) {
    if (rest.size() < bytes)
      file.refuse("it ends inside its header");
    const StringRef taken = rest.take_front(bytes);
    rest = rest.drop_front(bytes);
    return taken;
  }

  llvm::SmallVector<StringRef> find(const char *pattern) const {
    llvm::SmallVector<StringRef> parts;
    llvm::Regex(pattern).match(header, &parts);
    return parts;
  }

  uint64_t readShape() {
    const llvm::SmallVector<StringRef> parts = find(R"('shape': *\(([0-9, L]*)\))");
    if (parts.empty())
      file.refuse("its header has no shape");
    llvm::SmallVector<StringRef> sizes;
    llvm::SplitString(parts[1], sizes, ", L");
    uint64_t count = 1;
    for (const StringRef text : sizes) {
      if (!llvm::to_integer(text, file.shape.emplace_back(), 10))
        file.refuse("its shape is too large");
      count = llvm::SaturatingMultiply(count, file.shape.back());
    }
    return count;
  }

  uint64_t columnMajor(uint64_t rowMajor) const {
    uint64_t position = 0;
    for (const uint64_t size : llvm::reverse(file.shape)) {
      position = position * size + rowMajor % size;
      rowMajor /= size;
    }
    return position;
  }

  uint64_t numberIn(StringRef bytes) const {
    uint64_t number = 0;
    for (size_t index = 0; index < bytes.size(); ++index)
      number = number << 8 | bytes.bytes_begin()[isBigEndian ? index : bytes.size() - 1 - index];
    return number;
  }

  std::string textOf(uint64_t bits) const {
    if (kind == 'i')
      return std::to_string(llvm::SignExtend64(bits, 8 * itemBytes));
    if (kind != 'f')
      return std::to_string(bits);
    const llvm::fltSemantics &format = itemBytes == 2   ? llvm::APFloat::IEEEhalf()
                                       : itemBytes == 4 ? llvm::APFloat::IEEEsingle()
                                                        : llvm::APFloat::IEEEdouble();
    return fmt::format("{}",
                       llvm::APFloat(format, llvm::APInt(8 * itemBytes, bits)).convertToDouble());
  }

  DataFile &file;
  StringRef rest;
  StringRef header;
  bool isBigEndian = false;
  char kind = 'u';
  unsigned itemBytes = 1;
};

/// Spreadsheets write "2,000" and 2.000 for two thousand, which read as other numbers.
void checkGrouping(const DataFile &file, const DataFile::Number &cell, char separator) {
  static const llvm::Regex points(R"(^[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+$)");
  const StringRef text = StringRef(cell.text).trim(" \t");
  if (separator == ';' ? points.match(text.trim('"'))
                       : text.count('"') == 1 && isNumber(text.drop_front()))
    file.refuse(fmt::format("'{}' may be part of a number with a thousands separator; save the "
                            "file without those, and with commas and decimal points",
                            text.str()),
                &cell);
}

/// Where semicolons separate the cells, a comma is a decimal mark.
std::vector<DataFile::Number> splitLine(const DataFile &file, StringRef line, unsigned number,
                                        char separator) {
  std::vector<DataFile::Number> found;
  for (const StringRef cell : llvm::split(line.rtrim(" \t,;"), separator)) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(cell, words, " \t\"");
    const auto at = [&](StringRef text) {
      return DataFile::Number{text.str(), number,
                              static_cast<unsigned>(text.data() - line.data() + 1)};
    };
    if (words.empty() && !line.trim(" \t,;\"").empty()) {
      const DataFile::Number empty = at(cell);
      file.refuse("a cell is empty", &empty);
    }
    checkGrouping(file, at(cell), separator);
    for (const StringRef word : words)
      llvm::replace(found.emplace_back(at(word)).text, ',', '.');
  }
  return found;
}

/// A comment starts at a `#` that starts a word. A spreadsheet's error cell does too: `#DIV/0!`.
StringRef withoutComment(StringRef line) {
  static const llvm::Regex errorCell(
      R"(^(#[^ #,;"]+[!?]|#(N/A|NV|N/D|N/B|N/V|GETTING_DATA))("| *([,;	]|$)| +[-+.0-9#])|^#+ *[,;	])");
  for (size_t at = 0; (at = line.find('#', at)) != StringRef::npos; ++at) {
    const StringRef before = line.take_front(at);
    const bool startsCell =
        before.rtrim(" \"").ends_with(',') || before.rtrim(" \"").ends_with(';');
    if (errorCell.match(line.substr(at)) || (startsCell && !line.substr(at).starts_with("# ")))
      return line;
    if (before.empty() || llvm::isSpace(before.back()) || line.substr(at).starts_with("# "))
      return before;
  }
  return line;
}

/// Whether a word may be a label, and is not a number gone wrong: `1.5x`, `$3`, or a typeset minus.
bool isLabel(const DataFile::Number &word) {
  const StringRef text = StringRef(word.text).ltrim("([");
  if (isNumber(text) || (text.starts_with('#') && text.size() > 1) || text.starts_with("Err:"))
    return false;
  // In UTF-8, these begin the signs and spaces of Latin-1, of mathematics and of full-width text.
  const bool startsWithSign = text.find_first_of("\xc2\xe2\xef") == 0;
  return text.find_first_of("0123456789") == StringRef::npos || llvm::isAlpha(text.front()) ||
         text.front() == '_' || (!llvm::isASCII(text.front()) && !startsWithSign);
}

void readText(DataFile &file, StringRef text) {
  if (text.contains('\0'))
    file.refuse("it is neither a .npy file nor UTF-8 text");
  text.consume_front("\xef\xbb\xbf");
  const char separator = text.contains(';') && !file.path.empty() ? ';' : ',';
  // Of the last row that did not end with a separator.
  size_t columns = 0;
  for (unsigned number = 1; !text.empty(); ++number) {
    const StringRef line = text.take_until([](char c) { return c == '\n' || c == '\r'; });
    text = text.drop_front(line.size());
    text.consume_front("\r");
    text.consume_front("\n");
    const StringRef row = withoutComment(line).rtrim();
    const std::vector<DataFile::Number> found = splitLine(file, row, number, separator);
    const size_t cells = row.count(separator) + 1;
    if (!row.ends_with(separator) && !row.empty()) {
      columns = cells;
    } else if (cells == columns && !found.empty() && isNumber(found.front().text)) {
      const DataFile::Number last{"", number, static_cast<unsigned>(row.size() + 1)};
      file.refuse("a cell is empty", &last);
    }
    const bool isHeading = file.numbers.empty() && !text.empty() && llvm::all_of(found, isLabel);
    if (!isHeading)
      llvm::append_range(file.numbers, found);
  }
  for (const DataFile::Number &number : file.numbers)
    if (!isNumber(number.text))
      file.refuse(fmt::format("'{}' is not a number", number.text.substr(0, 40)), &number);
}

} // namespace

void DataFile::refuse(const std::string &problem, const Number *where) const {
  const bool isLocated = where != nullptr && where->line != 0 && !path.empty();
  fail(error("bad-data", isLocated ? Location::at(path, where->line, where->column) : Location{},
             isLocated
                 ? problem
                 : fmt::format("cannot use {}: {}",
                               path.empty() ? "the value of --set" : '\'' + path + '\'', problem)),
       ExitCode::Usage);
}

bool isNumber(StringRef text) {
  if (text.starts_with('+') || text.starts_with('-'))
    text = text.drop_front();
  const auto isAll = [&](StringRef digits) {
    return !text.empty() && text.find_first_not_of(digits) == StringRef::npos;
  };
  constexpr const char *decimal = "0123456789";
  if (text.consume_front_insensitive("0x"))
    return isAll("0123456789abcdefABCDEF");
  if (text.consume_front_insensitive("0b"))
    return isAll("01");
  static const llvm::Regex real(
      R"(^(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,4})?|inf|infinity|nan|true|false)$)",
      llvm::Regex::IgnoreCase);
  constexpr size_t longest = 20000;
  return text.size() < longest && (isAll(decimal) || real.match(text));
}

DataFile parseDataFile(std::string path, StringRef contents) {
  DataFile file{std::move(path)};
  if (contents.consume_front("\x93NUMPY"))
    NpyReader(file, contents).read();
  else
    readText(file, contents);
  return file;
}

} // namespace weir::verify
