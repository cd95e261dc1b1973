#include "Editor.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace weir::reuse {

void Editor::atStart(const Region &region, Action action) {
  starts[&region].push_back(std::move(action));
}

void Editor::atEnd(const Region &region, Action action) {
  std::vector<Action> &actions = ends[&region];
  actions.insert(actions.begin(), std::move(action));
}

Op *Editor::rewrite(Op &old) {
  const auto found = substitutes.find(&old);
  return found == substitutes.end() ? copy(old) : found->second();
}

void Editor::rewriteRegion(const Region &old) {
  const auto apply = [](const auto &edits, const auto *place) {
    if (const auto found = edits.find(place); found != edits.end())
      for (const Action &action : found->second)
        action();
  };
  apply(starts, &old);
  for (Op *op : old) {
    apply(befores, op);
    visit(*op);
  }
  apply(ends, &old);
}

Op *Editor::recomputeInto(Op *old, Bindings &bindings) {
  if (Op *known = bindings.lookup(old))
    return known;
  if (old->isLeaf() || old->isStatic)
    return map(old);
  Op *value = build.recreate(*old, [&](Op *operand) { return recomputeInto(operand, bindings); });
  return bindings[old] = Builder::named(value, old->name);
}

Op *Editor::recompute(Op *old, Bindings bindings) { return recomputeInto(old, bindings); }

Op *Editor::recompute(const Linear &form, unsigned width, const Bindings &bindings) {
  return materialize(build, form, width,
                     [&](Op *atom) -> Op * { return recompute(atom, bindings); });
}

Op *Editor::allOf(llvm::ArrayRef<Op *> oldConditions, const Bindings &bindings) {
  Op *all = build.boolean(true);
  for (Op *condition : oldConditions)
    all = build.bitAnd(all, recompute(condition, bindings));
  return all;
}

Op *Editor::valueOf(const Linear &form, unsigned width) {
  return materialize(build, form, width, [&](Op *atom) { return map(atom); });
}

Op *Editor::redirect(const Op &access, Memory &memory, llvm::ArrayRef<Op *> subscripts) {
  Op *predicate = map(access.predicate);
  return access.is(Opcode::Store)
             ? build.store(memory, map(access.storedValue()), subscripts, predicate)
             : build.load(memory, subscripts, predicate);
}

/// The old operation knows the range that asserts promise.
Op *Editor::inputOf(const Port &port) {
  for (Op &op : kernel.body->ops)
    if (op.is(Opcode::Input) && op.port == &port)
      return map(&op);
  return build.input(
      *llvm::find_if(kernel.ports, [&](const Port &each) { return &each == &port; }));
}

bool Editor::hasWideInput(const Extent &extent) {
  return llvm::any_of(extent.terms, [&](const Extent::Term &term) {
    return llvm::any_of(term.factors,
                        [&](const Port *port) { return inputOf(*port)->width() > 62; }) ||
           llvm::any_of(term.parts, [&](const Extent &part) { return hasWideInput(part); });
  });
}

Op *Editor::signedValueOf(const Extent &extent, unsigned width) {
  Op *sum = build.constant(width, 0);
  int64_t threshold = 0;
  for (const Extent::Term &term : extent.terms) {
    if (extent.isTest && term.factors.empty() && term.parts.empty()) {
      threshold -= term.coefficient;
      continue;
    }
    Op *product = build.constant(width, term.coefficient);
    for (const Port *port : term.factors)
      product = build.mul(build.resize(inputOf(*port), width, port->element.isSigned), product);
    Op *holds = build.boolean(true);
    for (const Extent &part : term.parts)
      if (Op *value = signedValueOf(part, width); part.isTest)
        holds = build.bitAnd(holds, value);
      else
        product = build.mul(value, product);
    sum = build.add(sum, build.select(holds, product, build.zero(product->type)));
  }
  if (!extent.isTest && llvm::isPowerOf2_64(extent.divisor))
    return build.withConstant(Opcode::AShr, sum, llvm::Log2_64(extent.divisor));
  Op *isNegative = build.withConstant(Opcode::SLt, sum, threshold);
  if (extent.isTest)
    return build.bitNot(isNegative);
  // The complement of a quotient of the complement rounds down.
  const auto flipped = [&](Op *value) {
    return build.select(isNegative, build.bitNot(value), value);
  };
  Op *magnitude = build.binary(Opcode::SMax, sum, build.bitNot(sum));
  return flipped(build.withConstant(Opcode::UDiv, magnitude, extent.divisor));
}

Op *Editor::valueOf(const Extent &extent, uint64_t largest) {
  const bool hasParts =
      llvm::any_of(extent.terms, [](const Extent::Term &term) { return !term.parts.empty(); });
  // A comparison must see all of a 64-bit argument, and its sign.
  Op *sum = signedValueOf({extent.terms}, hasParts && hasWideInput(extent) ? 72 : 64);
  sum = build.withConstant(Opcode::SMax, sum, 0);
  sum = build.withConstant(Opcode::UDiv, sum, extent.divisor);
  return build.resize(build.withConstant(Opcode::UMin, sum, static_cast<int64_t>(largest)), 64);
}

Op *Editor::valueOf(const Size &size) {
  Op *factor = build.constant(64, static_cast<int64_t>(size.factor));
  return size.isConstant() ? factor : build.mul(valueOf(*size.extent, size.largestExtent), factor);
}

Op *Editor::tripsOf(const Loop &loop) {
  Op *count = build.resize(recompute(loop.count()), 64);
  return build.select(recompute(loop.op->predicate), count, build.constant(64, 0));
}

Channel &Editor::addChannel(std::string name, Type element, Location location) {
  return kernel.channels.emplace_back(Channel{std::move(name), location, element});
}

Memory &Editor::addBuffer(std::string name, Type element, uint64_t words, Location location) {
  Memory &memory = kernel.memories.emplace_back(Memory{std::move(name), location, element});
  memory.dimensions = {{words}};
  memory.role = Memory::Role::Reuse;
  memory.allowsAutomaticBanking = false;
  return memory;
}

LoopInfo &Editor::addLoop(std::string name, Location location, bool isHelper) {
  LoopInfo &info = kernel.loopInfos.emplace_back();
  info.name = std::move(name);
  info.location = location;
  info.isHelper = isHelper;
  return info;
}

unsigned bitsFor(uint64_t largest) { return std::max<unsigned>(std::bit_width(largest), 1); }

} // namespace weir::reuse
