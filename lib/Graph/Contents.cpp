#include "Contents.h"

#include <fmt/printf.h>
#include <llvm/ADT/StringRef.h>

namespace weir {
namespace {

bool isStreamedArray(const Port &port) {
  return port.channel != nullptr && port.passing != Port::Passing::Stream;
}

/// Undoes the port's splits; see `Memory`.
std::optional<uint64_t> sourceElement(const Port &port, llvm::ArrayRef<uint64_t> subscripts) {
  uint64_t element = 0;
  for (auto [split, size] : llvm::zip(port.splits, port.shape)) {
    uint64_t index = subscripts.consume_front();
    if (split.kind == Split::Kind::Cyclic)
      index = (index * split.factor) + subscripts.consume_front();
    else if (split.kind == Split::Kind::Block)
      index = (index * llvm::divideCeil(size, split.factor)) + subscripts.consume_front();
    if (index >= size)
      return std::nullopt;
    element = (element * size) + index;
  }
  return element;
}

} // namespace

Wide Contents::valueOf(const Extent &extent) const {
  Wide sum = 0;
  for (const Extent::Term &term : extent.terms) {
    Wide product = term.coefficient;
    for (const Port *factor : term.factors)
      product *= factor->element.isSigned ? Wide{scalar(*factor).getSExtValue()}
                                          : Wide{scalar(*factor).getZExtValue()};
    for (const Extent &part : term.parts)
      product *= valueOf(part);
    sum += product;
  }
  return extent.isTest ? Wide{sum >= 0} : floorDivide(sum, extent.divisor);
}

std::vector<uint64_t> Contents::movedElements(const Port &port) const {
  std::vector<uint64_t> elements = {0};
  for (auto [place, size] : llvm::enumerate(port.shape)) {
    auto count = static_cast<int64_t>(size);
    if (!port.extents.empty())
      count = static_cast<int64_t>(std::clamp<Wide>(valueOf(port.extents[place]), 0, INT64_MAX));
    const uint64_t limit = size == 0 ? data->at(port.name).size() : size;
    std::vector<uint64_t> longer;
    for (const uint64_t outer : elements)
      for (uint64_t index = 0; std::cmp_less(index, count) && index < limit; ++index)
        longer.push_back((outer * size) + index);
    elements = std::move(longer);
  }
  return elements;
}

void Contents::beginCall(const Kernel &kernel, PortData &ports) {
  data = &ports;
  std::erase_if(written, [](const auto &entry) { return !entry.first->isStatic; });
  for (const Port &port : kernel.ports) {
    if (!port.channel)
      continue;
    const std::vector<llvm::APInt> &words = ports[port.name];
    std::deque<llvm::APInt> &waiting = queue(*port.channel);
    waiting.clear();
    if (!isStreamedArray(port))
      waiting.assign(words.begin(), words.end());
    else if (port.isRead)
      for (const uint64_t element : movedElements(port))
        waiting.push_back(words.at(element));
  }
}

void Contents::endCall(const Kernel &kernel) {
  for (const Port &port : kernel.ports) {
    if (!port.channel)
      continue;
    std::vector<llvm::APInt> &words = (*data)[port.name];
    const std::deque<llvm::APInt> &waiting = queue(*port.channel);
    if (!isStreamedArray(port))
      words.assign(waiting.begin(), waiting.end());
    else if (port.isWritten)
      for (auto [element, word] : llvm::zip(movedElements(port), waiting))
        words.at(element) = word;
  }
}

std::optional<uint64_t> Contents::locate(const Memory &memory,
                                         llvm::ArrayRef<uint64_t> subscripts) const {
  uint64_t address = 0;
  for (auto [index, dimension] : llvm::zip(subscripts, memory.dimensions)) {
    // A pointer's length may be unknown; its data then sets the bound.
    if (index >= dimension.size && dimension.size != 0)
      return std::nullopt;
    address = (address * dimension.size) + index;
  }
  if (!memory.port)
    return address;
  if (!memory.port->splits.empty())
    return sourceElement(*memory.port, subscripts);
  return address < data->at(memory.port->name).size() ? std::optional(address) : std::nullopt;
}

std::optional<llvm::APInt> Contents::load(const Memory &memory, uint64_t address) {
  if (memory.port)
    return data->at(memory.port->name).at(address);
  if (memory.role != Memory::Role::Rom) {
    const auto &words = written[&memory];
    if (auto found = words.find(address); found != words.end())
      return found->second;
    if (!memory.isStatic)
      return std::nullopt;
  }
  return memory.contents.empty() ? llvm::APInt::getZero(memory.element.width)
                                 : memory.contents.get(address);
}

void Contents::store(const Memory &memory, uint64_t address, const llvm::APInt &word) {
  (memory.port ? data->at(memory.port->name).at(address) : written[&memory][address]) = word;
}

std::string formatPrint(const Op &print, llvm::ArrayRef<llvm::APInt> arguments) {
  std::string text;
  for (llvm::StringRef rest = print.text; !rest.empty();) {
    const size_t start = rest.find('%');
    text += rest.substr(0, start);
    const size_t end = rest.find_first_of("diouxXcfFeEgGaAp%", start + 1);
    if (start == llvm::StringRef::npos || end == llvm::StringRef::npos)
      break;
    const std::string conversion = rest.slice(start, end + 1).str();
    rest = rest.substr(end + 1);
    if (conversion.back() == '%' || arguments.empty()) {
      text += '%';
      continue;
    }
    const llvm::APInt &word = arguments.consume_front();
    if (llvm::StringRef("fFeEgGaA").contains(conversion.back()))
      text += fmt::sprintf(conversion,
                           word.getBitWidth() == 32 ? word.bitsToFloat() : word.bitsToDouble());
    else if (word.getBitWidth() <= 32)
      text += fmt::sprintf(conversion, static_cast<int>(word.getZExtValue()));
    else
      text += fmt::sprintf(conversion, word.sextOrTrunc(64).getSExtValue());
  }
  return text;
}

} // namespace weir
