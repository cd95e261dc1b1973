#include "HostLayout.h"

#include "weir/Graph/Pointers.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::hardware {
namespace {

/// A number in an element, and the bits at which it starts.
struct Number {
  const DataType *type = nullptr;
  unsigned inWord = 0;
  unsigned inMemory = 0;

  bool moves() const { return inWord != inMemory; }
  bool needsSign() const { return type->isSigned && type->bits != 8 * type->bytes; }
};

void addNumbers(const Number &part, std::vector<Number> &numbers) {
  const DataType &type = *part.type;
  if (type.kind == DataType::Kind::Struct) {
    for (const DataType::Field &field : type.fields)
      addNumbers(
          {&field.type, part.inWord + field.bitOffset, part.inMemory + (8 * field.byteOffset)},
          numbers);
  } else if (type.kind == DataType::Kind::Array) {
    const DataType &element = type.fields.front().type;
    const unsigned stride = type.bitStride != 0 ? type.bitStride : element.bits;
    for (unsigned index = 0; index < type.count; ++index)
      addNumbers(
          {&element, part.inWord + (index * stride), part.inMemory + (8 * index * element.bytes)},
          numbers);
  } else {
    numbers.push_back(part);
  }
}

std::vector<Number> numbersOf(const DataType &type) {
  std::vector<Number> numbers;
  addNumbers({&type}, numbers);
  return numbers;
}

/// Adds `value` to `parts`, with zeros between `end`, where they stop, and `start`.
void append(std::vector<Bits> &parts, unsigned &end, unsigned start, Bits value) {
  parts.push_back(padBelow(value, start - end));
  end = start + value.width();
}

/// Counts the beats that move, and says whether the present one ends its word.
std::pair<Bits, Bits> countBeats(const std::string &name, const Stream &beats, unsigned count) {
  Netlist &netlist = *beats.valid->owner;
  const Bits index = netlist.state(name + "_part", indexBits(count));
  const Bits isLast = equal(index, count - 1);
  netlist.update(index, select(isLast, index.like(0), index + index.like(1)), beats.moves());
  return {index, isLast};
}

} // namespace

Bits fromHostBytes(Bits bytes, const DataType &type) {
  const std::vector<Number> numbers = numbersOf(type);
  if (llvm::none_of(numbers, std::mem_fn(&Number::moves)))
    return bytes.resize(type.bits);
  std::vector<Bits> parts;
  unsigned end = 0;
  for (const Number &number : numbers)
    append(parts, end, number.inWord, bytes.slice(number.inMemory, number.type->bits));
  return concat(parts).resize(type.bits);
}

Bits toHostBytes(Bits word, const DataType &type) {
  const std::vector<Number> numbers = numbersOf(type);
  if (llvm::none_of(numbers, [](const Number &each) { return each.moves() || each.needsSign(); }))
    return word.resize(8 * type.bytes);
  std::vector<Bits> parts;
  unsigned end = 0;
  for (const Number &number : numbers)
    append(parts, end, number.inMemory,
           word.slice(number.inWord, number.type->bits)
               .resize(8 * number.type->bytes, number.type->isSigned));
  return concat(parts).resize(8 * type.bytes);
}

Stream splitIntoBeats(const std::string &name, const Stream &words, const Port &port) {
  const unsigned count = beatsPerElement(port);
  if (count == 1)
    return words;
  Netlist &netlist = *words.valid->owner;
  const unsigned width = 8 * beatBytes(port);
  const Stream beats =
      Stream::of(name + "_beat", words.valid, netlist.wire(name + "_beat_data", width));
  const auto [index, isLast] = countBeats(name, beats, count);
  netlist.drive(beats.data, extract(toHostBytes(words.data, port.element),
                                    padBelow(index, llvm::Log2_32(width)), width));
  words.accept(beats.ready & isLast);
  return beats;
}

Stream joinBeats(const std::string &name, const Stream &words, const Port &port) {
  const unsigned count = beatsPerElement(port);
  if (count == 1 && llvm::none_of(numbersOf(port.element), std::mem_fn(&Number::moves)))
    return words;
  Netlist &netlist = *words.valid->owner;
  const unsigned width = 8 * beatBytes(port);
  const Stream beats = Stream::of(name + "_beat", netlist.wire(name + "_beat_valid", 1),
                                  netlist.wire(name + "_beat_data", width));
  Bits bytes = beats.data;
  Bits isLast = netlist.boolean(true);
  if (count > 1) {
    isLast = countBeats(name, beats, count).second;
    const Bits earlier = netlist.reg(name + "_earlier_beats", (count - 1) * width);
    bytes = concat({earlier, beats.data});
    netlist.update(earlier, bytes.slice(width, earlier.width()), beats.moves());
  }
  beats.accept(~isLast | words.ready);
  netlist.drive(words.valid, beats.valid & isLast);
  netlist.drive(words.data, fromHostBytes(bytes, port.element));
  return beats;
}

} // namespace weir::hardware
