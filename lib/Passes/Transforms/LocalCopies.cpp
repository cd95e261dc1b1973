#include "NestRewriter.h"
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
};

std::optional<Copy> planCopy(const Kernel &kernel, const Port &port) {
  const Memory *memory = port.memory;
  // Only a declared array promises that all of its elements exist.
  if (!memory || port.passing == Port::Passing::Pointer || memory->dimensions.empty() ||
      memory->elements() == 0 || memory->elements() > mostCopiedBits / memory->element.width ||
      port.isVolatile || port.aliasGroup != 0 || memory->reuse != Memory::Reuse::Automatic ||
      !llvm::is_contained({Protocol::AxiMaster, Protocol::AxiLite, Protocol::Memory},
                          port.protocol))
    return std::nullopt;
  const Region &top = kernel.body->top;
  const llvm::SmallVector<Op *> accesses = accessesOf(top, *memory);
  const auto isStore = [](const Op *op) { return op->is(Opcode::Store); };
  if (accesses.empty())
    return std::nullopt;
  if (llvm::none_of(accesses, isStore))
    return Copy{.isFetched = true};
  // An element that the source leaves alone must not be written.
  if (!storesAll(top, *memory))
    return std::nullopt;
  const auto first = llvm::find_if(top, [&](Op *op) { return !accessesOf({op}, *memory).empty(); });
  return Copy{.isFetched = port.isRead && !overwrites(*first, *memory), .isReturned = true};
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
        move(*memory, *copy.local, memory->name + "_fetch", {});
    Rewriter::rewriteRegion(old);
    for (const auto &[memory, copy] : copies)
      if (copy.isReturned)
        move(*copy.local, *memory, memory->name + "_return", {});
  }

  void move(Memory &from, Memory &to, const std::string &name, llvm::SmallVector<Op *> indices) {
    build.location = from.location;
    Op *always = build.boolean(true);
    if (indices.size() == from.dimensions.size()) {
      build.store(to, build.load(from, indices, always), indices, always);
      return;
    }
    const LoopInfo like{.indexName = fmt::format("i{}", indices.size()), .location = from.location};
    Op *count = build.constant(32, static_cast<int64_t>(from.dimensions[indices.size()].size));
    indices.push_back(build.beginLoop(copyRecord(kernel, like, name), always, count).index);
    move(from, to, name, indices);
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
      copier.copies[port.memory] = *copy;
      applied.copies.insert(port.name);
    }
  if (!copier.copies.empty())
    copier.run();
}

} // namespace weir
