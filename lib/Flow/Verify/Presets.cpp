#include "Presets.h"

#include "Records.h"
#include "weir/Emit/Testbench.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <numeric>

namespace weir::verify {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::StringRef;

APFloat parseReal(StringRef text, const llvm::fltSemantics &format) {
  const bool isNegative = text.consume_front("-");
  text.consume_front("+");
  APFloat value(format);
  if (text.starts_with_insensitive("inf"))
    return APFloat::getInf(format, isNegative);
  if (text.equals_insensitive("nan"))
    return APFloat::getQNaN(format, isNegative);
  llvm::cantFail(value.convertFromString(text, APFloat::rmNearestTiesToEven));
  return isNegative ? -value : value;
}

/// Hexadecimal and binary give the bits of any type. Nothing if the type cannot hold the number.
std::optional<APInt> toBits(StringRef text, const DataType &type) {
  if (text.ends_with_insensitive("true") || text.ends_with_insensitive("false"))
    text = text.ends_with_insensitive("true") ? "1" : "0";
  StringRef digits = text.ltrim("+-");
  const unsigned radix = digits.consume_front_insensitive("0x")   ? 16
                         : digits.consume_front_insensitive("0b") ? 2
                                                                  : 10;
  const unsigned bits = type.kind == DataType::Kind::Bool ? 1 : type.bits;
  const bool isFloat = type.kind == DataType::Kind::Float;
  const int fraction = fractionBits(type);
  if (APInt value;
      (radix != 10 || (!isFloat && fraction == 0)) && !digits.getAsInteger(radix, value)) {
    value = value.zext(std::max(value.getBitWidth(), bits) + 1);
    if (text.starts_with('-'))
      value.negate();
    const bool isPattern = radix != 10 && !value.isNegative();
    const bool fits = type.isSigned && !isPattern ? value.isSignedIntN(bits) : value.isIntN(bits);
    return fits ? std::optional(value.trunc(bits).zext(type.bits)) : std::nullopt;
  }
  if (isFloat)
    return parseReal(text, bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble())
        .bitcastToAPInt();

  const APFloat scaled =
      scalbn(parseReal(text, APFloat::IEEEquad()), fraction, APFloat::rmNearestTiesToEven);
  llvm::APSInt value(bits, !type.isSigned);
  bool isExact = false;
  if (scaled.convertToInteger(value, APFloat::rmNearestTiesToEven, &isExact) ==
          APFloat::opInvalidOp ||
      (type.kind != DataType::Kind::ApFixed && !scaled.isInteger()))
    return std::nullopt;
  return value.zext(type.bits);
}

/// The elements that the port must be given, or 0 if any number will do.
uint64_t elementsOf(const Port &port) {
  const bool isOpen = port.passing == Port::Passing::Stream || isUnbounded(port);
  return isOpen ? 0
                : std::accumulate(port.shape.begin(), port.shape.end(), uint64_t{1},
                                  std::multiplies{});
}

void checkSize(const DataFile &file, const Port &port, size_t numbersInElement) {
  const uint64_t wanted = elementsOf(port) * numbersInElement;
  const size_t given = file.numbers.size();
  if (wanted != 0 && given != wanted)
    file.refuse(fmt::format("'{}' takes {} numbers, not {}", port.name, wanted, given));
  if (given % numbersInElement != 0)
    file.refuse(fmt::format("each element of '{}' takes {} numbers, and there are {}", port.name,
                            numbersInElement, given));
  if (given == 0 && file.shape.empty())
    file.refuse("it holds no number");
  if (port.shape.size() > 1 && wanted != 0 && numbersInElement == 1 &&
      file.shape.size() == port.shape.size() && file.shape != port.shape)
    file.refuse(fmt::format("its shape is ({}), and that of '{}' is ({})",
                            fmt::join(file.shape, ", "), port.name, fmt::join(port.shape, ", ")));
}

std::vector<APInt> toWords(DataFile file, const Port &port) {
  const std::vector<Leaf> leaves = leavesOf(port.element);
  if (file.path.empty() && file.numbers.size() == 1 && elementsOf(port) != 0)
    file.numbers.resize(elementsOf(port) * leaves.size(), DataFile::Number(file.numbers.front()));
  checkSize(file, port, leaves.size());
  std::vector<APInt> words(file.numbers.size() / leaves.size(), APInt(port.element.bits, 0));
  for (const auto &[index, number] : llvm::enumerate(file.numbers)) {
    const Leaf &leaf = leaves[index % leaves.size()];
    const std::optional<APInt> bits = toBits(number.text, *leaf.type);
    if (!bits)
      file.refuse(fmt::format("{} is no value of '{}', the type of {}{}", number.text.substr(0, 40),
                              leaf.type->spelling, port.name, leaf.path),
                  &number);
    words[index / leaves.size()].insertBits(*bits, leaf.bitOffset);
  }
  return words;
}

const Port &inputNamed(StringRef name, const Kernel &kernel) {
  std::vector<std::string> inputs;
  for (const Port &port : kernel.ports) {
    const bool isOutputOnly = port.passing == Port::Passing::Return ||
                              (port.passing == Port::Passing::Stream && port.isWritten);
    if (isOutputOnly)
      continue;
    if (port.name == name)
      return port;
    inputs.push_back(port.name);
  }
  refuseSetting(fmt::format("'{}' has no input '{}' to --set", kernel.name, name.str()),
                fmt::format("its ports are: {}", fmt::join(inputs, ", ")));
}

} // namespace

DataFile dataOf(const std::string &value) {
  if (!isNumber(value) && std::filesystem::exists(value))
    return parseDataFile(value, readFile(value));
  if (!isNumber(StringRef(value).take_until([](char c) { return c == ',' || c == ' '; })))
    refuseSetting(fmt::format("'{}' is neither a number nor a file", value),
                  "write --set n=5, --set taps=1,2,1 or --set image=image.npy");
  return parseDataFile("", value);
}

void refuseSetting(const std::string &message, const std::string &remedy) {
  fail(error("bad-setting", {}, message).help(remedy), ExitCode::Usage);
}

int fractionBits(const DataType &type) {
  int integerBits = 0;
  if (type.kind != DataType::Kind::ApFixed ||
      StringRef(type.spelling).split(',').second.ltrim().consumeInteger(10, integerBits))
    return 0;
  return static_cast<int>(type.bits) - integerBits;
}

PortData readPresets(const std::vector<std::string> &settings, const Kernel &kernel) {
  PortData data;
  for (const std::string &setting : settings) {
    const auto [name, value] = StringRef(setting).split('=');
    if (value.empty())
      refuseSetting(fmt::format("'--set {}' gives no value", setting),
                    "write PORT=VALUE or PORT=FILE");
    const Port &port = inputNamed(name, kernel);
    if (!data.emplace(dataName(port), toWords(dataOf(value.str()), port)).second)
      refuseSetting(fmt::format("'{}' is set twice", port.name), "leave out one of them");
  }
  return data;
}

} // namespace weir::verify
