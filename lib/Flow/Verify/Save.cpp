#include "Save.h"

#include "Presets.h"
#include "weir/Emit/Testbench.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cmath>
#include <numeric>

namespace weir::verify {
namespace {

using llvm::APInt;
using Kind = DataType::Kind;

/// The digits of a double.
constexpr unsigned exactBits = 53;

bool isReal(const DataType &type) { return type.kind == Kind::Float || fractionBits(type) != 0; }

double realOf(const APInt &bits, const DataType &type) {
  if (type.kind != Kind::Float)
    return std::ldexp(bits.roundToDouble(type.isSigned), -fractionBits(type));
  const llvm::fltSemantics &format = type.bits == 16   ? llvm::APFloat::IEEEhalf()
                                     : type.bits == 32 ? llvm::APFloat::IEEEsingle()
                                                       : llvm::APFloat::IEEEdouble();
  return llvm::APFloat(format, bits).convertToDouble();
}

std::string textOf(const APInt &bits, const DataType &type) {
  if (!isReal(type))
    return llvm::toString(bits, 10, type.isSigned);
  if (type.kind != Kind::Float && type.bits > exactBits)
    return "0x" + llvm::toString(bits, 16, false);
  const double value = realOf(bits, type);
  return type.kind == Kind::Float && type.bits == 32 ? fmt::format("{}", static_cast<float>(value))
                                                     : fmt::format("{}", value);
}

/// The narrowest that holds every number of an element exactly.
std::optional<NpyType> npyTypeOf(const std::vector<Leaf> &leaves) {
  const auto any = [&](auto holds) {
    return llvm::any_of(leaves, [&](const Leaf &leaf) { return holds(*leaf.type); });
  };
  if (!any([](const DataType &type) { return type.kind != Kind::Float || type.bits != 32; }))
    return NpyType{'f', 4};
  if (any(isReal)) {
    const bool isExact = !any(
        [](const DataType &type) { return type.kind != Kind::Float && type.bits > exactBits; });
    return isExact ? std::optional(NpyType{'f', 8}) : std::nullopt;
  }
  const bool isSigned = any([](const DataType &type) { return type.isSigned; });
  unsigned bits = 8;
  for (const Leaf &leaf : leaves)
    bits = std::max(bits, leaf.type->bits + (isSigned && !leaf.type->isSigned ? 1 : 0));
  return bits <= 64 ? std::optional(NpyType{isSigned ? 'i' : 'u', std::bit_ceil(bits) / 8})
                    : std::nullopt;
}

/// The calls, the port's dimensions and the numbers of an element, each where there are several.
std::vector<uint64_t> shapeOf(const Port &port, uint64_t calls, uint64_t elements) {
  std::vector<uint64_t> shape = port.shape;
  const uint64_t declared = std::accumulate(shape.begin(), shape.end(), 1ULL, std::multiplies{});
  if (port.passing == Port::Passing::Stream || declared * calls != elements)
    shape = {elements};
  else if (calls != 1)
    shape.insert(shape.begin(), calls);
  if (const size_t numbers = leavesOf(port.element).size(); numbers != 1)
    shape.push_back(numbers);
  return shape;
}

void appendNpy(std::string &bytes, const APInt &bits, const DataType &type, NpyType stored) {
  uint64_t word = 0;
  if (stored.kind == 'f' && stored.bytes == 8)
    word = std::bit_cast<uint64_t>(realOf(bits, type));
  else
    word = stored.kind == 'i' && type.isSigned ? bits.getSExtValue() : bits.getZExtValue();
  appendBytes(bytes, word, stored.bytes);
}

} // namespace

bool isNpy(llvm::StringRef path) { return path.ends_with_insensitive(".npy"); }

std::string npyHeader(NpyType type, const std::vector<uint64_t> &shape) {
  constexpr size_t prefixBytes = 10, alignment = 64;
  std::string text =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", type.kind,
                  type.bytes, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  text.resize(llvm::alignTo(prefixBytes + text.size() + 1, alignment) - prefixBytes - 1, ' ');
  text += '\n';
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

void appendBytes(std::string &bytes, uint64_t word, unsigned count) {
  for (unsigned byte = 0; byte < count; ++byte)
    bytes += static_cast<char>(word >> 8 * byte);
}

std::vector<SaveRequest> readSaveRequests(const std::vector<std::string> &words,
                                          const Kernel &kernel) {
  std::vector<SaveRequest> requests;
  for (const std::string &word : words) {
    const auto [name, path] = llvm::StringRef(word).split('=');
    if (path.empty())
      refuseSetting(fmt::format("'--save {}' names no file", word), "write PORT=FILE");
    std::vector<std::string> outputs;
    const Port *found = nullptr;
    for (const Port &port : kernel.ports) {
      if (!port.isWritten && port.passing != Port::Passing::Return)
        continue;
      outputs.push_back(dataName(port));
      found = outputs.back() == name ? &port : found;
    }
    if (found == nullptr)
      refuseSetting(fmt::format("'{}' has no output '{}' to --save", kernel.name, name.str()),
                    fmt::format("its outputs are: {}", fmt::join(outputs, ", ")));
    if (isNpy(path) && !npyTypeOf(leavesOf(found->element)))
      refuseSetting(fmt::format("no type of a .npy file holds each value of '{}'", name.str()),
                    "save it as text");
    requests.push_back({found, path.str()});
  }
  return requests;
}

void save(const SaveRequest &request, const std::vector<PortData> &calls) {
  const Port &port = *request.port;
  std::vector<APInt> words;
  for (const PortData &call : calls)
    llvm::append_range(words, call.at(dataName(port)));
  const std::vector<Leaf> leaves = leavesOf(port.element);
  const std::vector<uint64_t> shape = shapeOf(port, calls.size(), words.size());
  const std::optional<NpyType> stored = isNpy(request.path) ? npyTypeOf(leaves) : std::nullopt;
  const uint64_t columns = shape.size() > 1 ? shape.back() : 1;

  std::string contents = stored ? npyHeader(*stored, shape) : "";
  uint64_t count = 0;
  for (const APInt &word : words)
    for (const Leaf &leaf : leaves) {
      const APInt bits = word.extractBits(leaf.type->bits, leaf.bitOffset);
      if (stored)
        appendNpy(contents, bits, *leaf.type, *stored);
      else
        contents += textOf(bits, *leaf.type) + (++count % columns == 0 ? '\n' : ',');
    }
  writeFile(request.path, contents);
}

} // namespace weir::verify
