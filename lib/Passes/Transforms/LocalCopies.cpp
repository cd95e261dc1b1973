#include "NestRewriter.h"
#include "Shapes.h"
#include "weir/Passes/Transforms.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>

namespace weir {
namespace {

using namespace transforms;

/// More than any FPGA holds.
constexpr uint64_t mostCopiedBits = uint64_t{1} << 29;

/// How a port and its copy are kept equal.
struct Copy {
  Memory *local = nullptr;
  bool isFetched = false;
  bool isReturned = false;
  /// Of the loops that move it.
  std::vector<uint64_t> trips;
};

/// How many elements behind a pointer the kernel surely touches, with none beyond them; or 0.
uint64_t reachOf(const Region &top, const Memory &memory, Opcode kind) {
  Range all = Interval{0, 0};
  for (const Op *access : accessesOf(top, memory))
    all = uniteRanges(all, linearizeSubscript(access->subscripts().front(), 0).range());
  if (!all || all->low != 0 || all->high >= mostCopiedBits)
    return 0;
  const auto count = static_cast<uint64_t>(all->high) + 1;
  return touchesAll(top, memory, kind, count) ? count : 0;
}

std::optional<Copy> planCopy(const Kernel &kernel, const Port &port) {
  const Memory *memory = port.memory;
  const Region &top = kernel.body->top;
  if (!memory || memory->dimensions.empty() || port.isVolatile || port.aliasGroup != 0 ||
      memory->reuse != Memory::Reuse::Automatic || accessesOf(top, *memory).empty() ||
      !llvm::is_contained({Protocol::AxiMaster, Protocol::AxiLite, Protocol::Memory},
                          port.protocol))
    return std::nullopt;
  Copy copy{.isReturned = isStoredIn(top, *memory)};
  uint64_t elements = memory->elements();
  // Only a declared array promises that all of its elements exist. An element that the source
  // leaves alone must not be written.
  if (port.passing == Port::Passing::Pointer)
    elements = memory->dimensions.size() != 1
                   ? 0
                   : reachOf(top, *memory, copy.isReturned ? Opcode::Store : Opcode::Load);
  else if (copy.isReturned && !storesAll(top, *memory))
    return std::nullopt;
  if (elements == 0 || elements > mostCopiedBits / memory->element.width)
    return std::nullopt;
  copy.isFetched = !copy.isReturned || (port.isRead && readsOldContents(top, *memory));
  if (memory->dimensions.size() == 1)
    copy.trips = findShape(kernel, *memory, elements).sizes;
  else
    for (const Dimension &dimension : memory->dimensions)
      copy.trips.push_back(dimension.size);
  return copy;
}

class Copier : public Rewriter {
public:
  using Rewriter::Rewriter;

  llvm::MapVector<Memory *, Copy> copies;

private:
  void rewriteRegion(const Region &old) override {
    if (&old != &kernel.body->top)
      return Rewriter::rewriteRegion(old);
    for (const auto &[memory, copy] : copies)
      if (copy.isFetched)
        move(*memory, *copy.local, memory->name + "_fetch", copy.trips, {});
    Rewriter::rewriteRegion(old);
    for (const auto &[memory, copy] : copies)
      if (copy.isReturned)
        move(*copy.local, *memory, memory->name + "_return", copy.trips, {});
  }

  void move(Memory &from, Memory &to, const std::string &name, llvm::ArrayRef<uint64_t> trips,
            llvm::SmallVector<Op *> indices) {
    build.location = from.location;
    Op *always = build.boolean(true);
    if (indices.size() == trips.size()) {
      for (const uint64_t count : trips.drop_front(from.dimensions.size())) {
        indices[1] = build.add(
            build.withConstant(Opcode::Mul, indices[0], static_cast<int64_t>(count)), indices[1]);
        indices.erase(indices.begin());
      }
      build.store(to, build.load(from, indices, always), indices, always);
      return;
    }
    const LoopInfo like{.indexName = fmt::format("i{}", indices.size()), .location = from.location};
    Op *count = build.constant(32, static_cast<int64_t>(trips[indices.size()]));
    indices.push_back(build.beginLoop(copyRecord(kernel, like, name), always, count).index);
    move(from, to, name, trips, indices);
    build.endLoop();
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (Memory *local = copies.lookup(op.memory).local)
      op.memory = local;
    return build.create(std::move(op));
  }
};

} // namespace

void copyPorts(Kernel &kernel, const Choices &choices, Choices &applied) {
  bool hasTasks = false;
  walk(kernel.body->top, [&](const Op &op) { hasTasks |= op.is(Opcode::Dataflow); });
  if (hasTasks || kernel.pipelinePragma)
    return;
  Copier copier(kernel);
  for (const Port &port : kernel.ports)
    if (auto copy = choices.copies.contains(port.name) ? planCopy(kernel, port) : std::nullopt) {
      const Memory &memory = *port.memory;
      copy->local =
          &kernel.memories.emplace_back(Memory{.name = freeMemoryName(kernel, port.name + "_copy"),
                                               .location = memory.location,
                                               .element = memory.element,
                                               .isSigned = memory.isSigned,
                                               .dimensions = memory.dimensions});
      if (memory.dimensions.size() == 1)
        copy->local->dimensions = {{llvm::product_of(copy->trips, uint64_t{1})}};
      // A tile that is fetched again must not be kept a second time.
      port.memory->reuse = Memory::Reuse::Off;
      copier.copies[port.memory] = *copy;
      applied.copies.insert(port.name);
    }
  if (!copier.copies.empty())
    copier.run();
}

} // namespace weir
