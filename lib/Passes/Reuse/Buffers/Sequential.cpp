// Streams whose pace data decide: each access is a beat, or beats move on demand.

#include "Sequence.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::reuse {
namespace {

bool isOutput(const Demand &demand) {
  return llvm::any_of(demand.accesses, std::mem_fn(&Access::isStore));
}

class Sequential : public Plan {
public:
  /// With a `total` in `proof`, the elements after it are dropped, or sent as zeros.
  explicit Sequential(const Demand &wanted, Sequence proof = {})
      : demand(wanted), sequence(std::move(proof)) {
    hasHoles = sequence.total && isOutput(demand);
  }

  void apply(Editor &editor, const Stream &stream) override {
    for (const Access &access : demand.accesses)
      editor.replace(access.op, [this, stream, &editor, op = access.op]() -> Op * {
        const auto subscripts = editor.map(op->subscripts());
        Op *predicate = editor.map(op->predicate);
        // A load of an output only keeps the fields that the next store leaves out.
        if (op->is(Opcode::Load))
          return isOutput(demand) ? editor.build.zero(op->type)
                                  : stream.read(editor, predicate, subscripts);
        stream.write(editor.build, editor.map(op->storedValue()), predicate, subscripts);
        return nullptr;
      });
    if (sequence.total)
      editor.atEnd(*demand.region, [this, stream, &editor] { moveRest(editor, stream); });
  }

private:
  void moveRest(Editor &editor, const Stream &stream) const {
    Builder &build = editor.build;
    build.location = demand.memory->location;
    Op *size = countsOf(editor, demand.frame.sizes).front();
    Op *total = build.resize(editor.valueOf(*sequence.total, sequence.bits), size->width());
    Op *first = build.binary(Opcode::UMin, total, size);
    const LoopInfo model{.name = demand.memory->name + "_rest", .location = build.location};
    buildNest(editor, build.sub(size, first), model, [&](llvm::ArrayRef<Op *> index) {
      Op *position = build.add(first, index.front());
      if (hasHoles)
        stream.write(build, build.zero(stream.element), build.boolean(true), position);
      else
        stream.read(editor, build.boolean(true), position);
    });
  }

  const Demand &demand;
  const Sequence sequence;
};

/// A load first receives the elements up to its own. An output is sent at the end, up to the
/// furthest store.
class OnDemand : public Plan {
public:
  explicit OnDemand(const Demand &wanted) : demand(wanted) {
    span = std::min(demand.frame.largest(),
                    demand.frame.isFolded ? usableSize(*demand.memory, 0) : UINT64_MAX);
    storedBits = llvm::SaturatingMultiply<uint64_t>(span, demand.memory->element.width);
    hasHoles = isOutput(demand);
  }

  void apply(Editor &editor, const Stream &stream) override {
    const Memory &array = *demand.memory;
    const auto add = [&](const std::string &suffix, Type type) {
      return &editor.kernel.memories.emplace_back(
          Memory{array.name + suffix, array.location, type});
    };
    buffer = add("_frame", array.element);
    buffer->dimensions = {{span}};
    buffer->isSigned = array.isSigned;
    furthest = add("_end", {bitsFor(span)});
    if (array.dimensions.size() > 1)
      for (const auto [dimension, size] : llvm::enumerate(demand.frame.sizes))
        position.push_back(add(fmt::format("_at{}", dimension + 1), {bitsFor(size.largest())}));
    editor.atStart(*demand.region, [this, &editor] { start(editor); });
    for (const Access &access : demand.accesses)
      editor.replace(access.op,
                     [=, this, &editor, &access] { return serve(editor, stream, access); });
    if (hasHoles)
      editor.atEnd(*demand.region, [=, this, &editor] {
        Op *end = editor.build.load(*furthest, {}, editor.build.boolean(true));
        move(editor, stream, editor.build.zero(end->type), end);
      });
  }

private:
  void start(Editor &editor) const {
    Builder &build = editor.build;
    build.location = demand.memory->location;
    Op *always = build.boolean(true);
    build.store(*furthest, build.zero(furthest->element), {}, always);
    for (Memory *counter : position)
      build.store(*counter, build.zero(counter->element), {}, always);
    if (hasHoles)
      buildNest(editor, countsOf(editor, Size{span}),
                {.name = demand.memory->name + "_clear", .location = build.location},
                [&](llvm::ArrayRef<Op *> index) {
                  build.store(*buffer, build.zero(buffer->element), index, always);
                });
  }

  Op *serve(Editor &editor, const Stream &stream, const Access &access) const {
    Builder &build = editor.build;
    const unsigned width = furthest->element.width;
    Op *address = build.constant(width, 0);
    for (const auto [subscript, size] : llvm::zip(access.subscripts, demand.frame.sizes))
      address = build.add(build.mul(address, build.resize(editor.valueOf(size), width)),
                          editor.valueOf(subscript, width));
    if (access.isStore() == hasHoles) {
      Op *before = build.load(*furthest, {}, build.boolean(true));
      Op *end = build.binary(Opcode::UMax, before, build.withConstant(Opcode::Add, address, 1));
      end = build.select(editor.map(access.op->predicate), end, before);
      if (!hasHoles)
        move(editor, stream, before, end);
      build.store(*furthest, end, {}, build.boolean(true));
    }
    return editor.redirect(*access.op, *buffer, address);
  }

  /// Moves the elements from `first` up to `end` between the stream and the buffer.
  void move(Editor &editor, const Stream &stream, Op *first, Op *end) const {
    Builder &build = editor.build;
    const LoopInfo model{.name = demand.memory->name + (hasHoles ? "_send" : "_receive"),
                         .location = demand.memory->location};
    buildNest(editor, build.sub(end, first), model, [&](llvm::ArrayRef<Op *> index) {
      Op *always = build.boolean(true);
      Op *address = build.add(first, index.front());
      const std::vector<Op *> subscripts = position.empty() ? std::vector{address} : step(editor);
      if (hasHoles)
        stream.write(build, build.load(*buffer, address, always), always, subscripts);
      else
        build.store(*buffer, stream.read(editor, always, subscripts), address, always);
    });
  }

  /// Returns the subscripts of this beat, and counts on to the next.
  std::vector<Op *> step(Editor &editor) const {
    Builder &build = editor.build;
    std::vector<Op *> subscripts(position.size());
    Op *carries = build.boolean(true);
    for (auto [subscript, counter, size] :
         llvm::reverse(llvm::zip(subscripts, position, demand.frame.sizes))) {
      subscript = build.load(*counter, {}, build.boolean(true));
      Op *next = build.withConstant(Opcode::Add, subscript, 1);
      Op *wraps =
          build.compare(Opcode::Eq, next, build.resize(editor.valueOf(size), next->width()));
      build.store(*counter, build.select(wraps, build.zero(next->type), next), {}, carries);
      carries = build.bitAnd(carries, wraps);
    }
    return subscripts;
  }

  const Demand &demand;
  Memory *buffer = nullptr;
  /// One more than the furthest element that has been used.
  Memory *furthest = nullptr;
  /// For an array of several dimensions, the subscripts of the next beat.
  std::vector<Memory *> position;
};

} // namespace

std::unique_ptr<Plan> planSequential(const Demand &demand, bool endsEarly, Obstacle &obstacle) {
  if (demand.accesses.empty())
    return nullptr;
  const Sequence proof = proveSequence(demand);
  if (proof.culprit)
    obstacle = {proof.culprit, "this access is perhaps not of the next element in row-major order"};
  if (!proof.isProved)
    return nullptr;
  const bool isWhole =
      demand.frame.isConstant() && proof.total && proof.total->isConstant() &&
      (proof.total->constant & llvm::maxUIntN(proof.bits)) == demand.frame.largest();
  if (endsEarly || isWhole)
    return std::make_unique<Sequential>(demand);
  return proof.total && demand.frame.sizes.size() == 1 ? std::make_unique<Sequential>(demand, proof)
                                                       : nullptr;
}

std::unique_ptr<Plan> planAsPromised(const Demand &demand) {
  return std::make_unique<Sequential>(demand);
}

std::unique_ptr<Plan> planOnDemand(const Demand &demand) {
  return std::make_unique<OnDemand>(demand);
}

} // namespace weir::reuse
