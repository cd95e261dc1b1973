#include "Frames.h"

#include "Flow/Verify/Presets.h"
#include "Flow/Verify/Save.h"
#include "weir/Model/Evaluate.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cmath>

namespace weir::verify {
namespace {

const Port &portNamed(const Kernel &kernel, const std::string &name) {
  for (const Port &port : kernel.ports)
    if (port.name == name)
      return port;
  bug(kernel.location, fmt::format("the model's kernel has no port '{}'", name));
}

/// A frame of the right size may still have its axes in another order.
bool suits(const std::vector<uint64_t> &file, const model::Shape &tensor) {
  const auto withoutOnes = [](const auto &sizes) {
    model::Shape shape(sizes.begin(), sizes.end());
    std::erase(shape, 1);
    return shape;
  };
  const model::Shape given = withoutOnes(file);
  const model::Shape wanted = withoutOnes(llvm::drop_begin(tensor, tensor.size() > 1 ? 1 : 0));
  const bool isFlat = given.size() < 2 || (given.size() == 2 && file.size() == 2 &&
                                           given.back() == model::elementsOf(tensor));
  return isFlat || (given.size() >= wanted.size() &&
                    std::equal(wanted.rbegin(), wanted.rend(), given.rbegin()));
}

} // namespace

FramePort::FramePort(const ImportedModel &imported, const model::StreamPort &stream,
                     const Kernel &kernel)
    : stream(stream), tensor(imported.tensorOf(stream)),
      carried(imported.graph.values[stream.carried]), port(portNamed(kernel, stream.name)),
      order(stream.order()) {}

Codes FramePort::encode(const model::Tensor &values) const {
  Codes codes;
  for (const auto [index, element] : llvm::enumerate(order)) {
    const double nearest =
        std::nearbyint((values.data[element] - offsetOf(index)) / scaleOf(index));
    codes.push_back(
        static_cast<int64_t>(std::fmin(std::fmax(nearest, static_cast<double>(stream.lowest)),
                                       static_cast<double>(stream.highest))));
  }
  return codes;
}

model::Tensor FramePort::decode(const Codes &codes) const {
  model::Tensor values{carried.type, carried.shape,
                       std::vector<double>(model::elementsOf(carried.shape))};
  for (const auto [index, element, code] : llvm::enumerate(order, codes))
    values.data[element] = static_cast<double>(code) * scaleOf(index) + offsetOf(index);
  return values;
}

const DataType::Field &FramePort::field(std::string_view name) const {
  for (const DataType::Field &each : port.element.fields)
    if (each.name == name)
      return each;
  bug(port.location, fmt::format("the beats of '{}' have no '{}'", port.name, name));
}

void FramePort::append(const Codes &codes, PortData &call) const {
  llvm::APInt blank(port.element.bits, 0);
  for (const DataType::Field *bytes : {&field("keep"), &field("strb")})
    blank.setBits(bytes->bitOffset, bytes->bitOffset + bytes->type.bits);
  const unsigned slots = stream.beatBits / stream.slotBits, start = field("data").bitOffset;
  std::vector<llvm::APInt> &words = call[dataName(port)];
  for (const auto [index, code] : llvm::enumerate(codes)) {
    if (index % slots == 0)
      words.push_back(blank);
    words.back().insertBits(code & llvm::maxUIntN(stream.slotBits),
                            start + index % slots * stream.slotBits, stream.slotBits);
  }
  words.back().setBit(field("last").bitOffset);
}

std::optional<Codes> FramePort::read(const PortData &call, uint64_t frame) const {
  const std::vector<llvm::APInt> &words = call.at(dataName(port));
  const uint64_t beats = stream.beats();
  if (words.size() / beats <= frame)
    return std::nullopt;
  const unsigned slots = stream.beatBits / stream.slotBits, start = field("data").bitOffset;
  const unsigned last = field("last").bitOffset;
  Codes codes;
  for (size_t index = 0; index < order.size(); ++index) {
    const llvm::APInt &word = words[frame * beats + index / slots];
    if (port.isWritten && word[last] != (index / slots == beats - 1))
      return std::nullopt;
    const uint64_t bits =
        word.extractBitsAsZExtValue(stream.slotBits, start + index % slots * stream.slotBits);
    codes.push_back(stream.lowest < 0 ? llvm::SignExtend64(bits, stream.slotBits)
                                      : static_cast<int64_t>(bits));
  }
  return codes;
}

std::vector<model::Tensor> readFrames(const std::string &value, const model::Value &input) {
  DataFile file = dataOf(value);
  const size_t size = model::elementsOf(input.shape);
  if (file.path.empty() && file.numbers.size() == 1)
    file.numbers.resize(size, DataFile::Number(file.numbers.front()));
  const std::string frame =
      fmt::format("a frame of {} is {}", model::quoted(input.name), model::toString(input.shape));
  if (!suits(file.shape, input.shape))
    file.refuse(fmt::format("its shape is {}, and {}", fmt::join(file.shape, "x"), frame));
  if (file.numbers.empty() || file.numbers.size() % size != 0)
    file.refuse(fmt::format("it holds {} numbers, and {}", file.numbers.size(), frame));
  // A column of labels would otherwise shift every frame but the first.
  const size_t row = llvm::count_if(file.numbers, [&](const DataFile::Number &number) {
    return number.line == file.numbers.front().line;
  });
  if (row % size != 0 && size % row != 0)
    file.refuse(fmt::format("its first row holds {} numbers, and {}", row, frame));
  std::vector<model::Tensor> frames(file.numbers.size() / size, {input.type, input.shape});
  for (const auto &[index, number] : llvm::enumerate(file.numbers)) {
    const llvm::StringRef text = number.text;
    double real = text.equals_insensitive("true") ? 1 : 0;
    const bool isRead = real == 1 || text.equals_insensitive("false") || llvm::to_float(text, real);
    const double held = model::convert(real, input.type);
    if (!isRead || !std::isfinite(held) || (!input.type.isFloat && held != real))
      file.refuse(
          fmt::format("{} is no value of {}", number.text.substr(0, 40), model::quoted(input.name)),
          &number);
    frames[index / size].data.push_back(held);
  }
  return frames;
}

void saveFrames(const std::string &path, const model::Value &tensor,
                const std::vector<model::Tensor> &frames) {
  std::vector<uint64_t> shape(tensor.shape.begin(), tensor.shape.end());
  if (shape.empty() || shape.front() != 1)
    shape.insert(shape.begin(), 1);
  shape.front() = frames.size();
  const bool isFloat = tensor.type.isFloat, isSingle = isFloat && tensor.type.bits <= 32;
  const NpyType stored{isFloat                ? 'f'
                       : tensor.type.isSigned ? 'i'
                                              : 'u',
                       isSingle ? 4 : (tensor.type.bits + 7) / 8};
  const bool isText = !isNpy(path);
  std::string contents = isText ? "" : npyHeader(stored, shape);
  for (const model::Tensor &frame : frames)
    for (const auto [index, number] : llvm::enumerate(frame.data)) {
      const auto single = static_cast<float>(number);
      if (isText)
        contents += (isSingle ? fmt::format("{}", single) : fmt::format("{}", number)) +
                    (index + 1 == frame.data.size() ? '\n' : ',');
      else
        appendBytes(contents,
                    isSingle  ? std::bit_cast<uint32_t>(single)
                    : isFloat ? std::bit_cast<uint64_t>(number)
                              : static_cast<uint64_t>(std::llround(number)),
                    stored.bytes);
    }
  writeFile(path, contents);
}

} // namespace weir::verify
