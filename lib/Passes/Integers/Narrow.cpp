#include "weir/Graph/Calls.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <bit>

namespace weir {
namespace {

/// The low bits of the result depend only on the low bits of these operands.
std::pair<size_t, size_t> modularOperands(const Op &op) {
  if (op.type.isFloat || op.isStatic || op.core != 0)
    return {0, 0};
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Mul:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Not:
  case Opcode::Bundle:
  case Opcode::Argument:
    return {0, op.operands.size()};
  case Opcode::Select:
    return {1, 3};
  case Opcode::Shl:
  case Opcode::Pick:
    return {0, 1};
  case Opcode::Reduce:
    return {0, op.combiner < Opcode::UMin ? 1 : 0};
  default:
    return {0, 0};
  }
}

/// The bits that tell the elements of a dimension apart.
unsigned subscriptBits(const Op &access, size_t place) {
  const Op *subscript = access.subscripts()[place];
  const Port *port = access.memory->port;
  if (subscript->isStatic ||
      (port && (port->protocol == Protocol::AxiMaster || llvm::is_contained(port->shape, 0U))))
    return subscript->width();
  const auto bits =
      static_cast<unsigned>(std::bit_width(access.memory->dimensions[place].size - 1));
  return std::clamp(bits, 1U, subscript->width());
}

/// How many low bits of each value anything reads.
class Demands {
public:
  explicit Demands(const Kernel &kernel)
      : demanded(kernel.body->ops.size()), passed(findPassedMemories(kernel)) {
    const Body &body = *kernel.body;
    walk(body.top, [&](Op &op) {
      if (op.is(Opcode::Store) && isNarrowable(*op.memory))
        words[op.memory].stored.push_back(op.storedValue());
      if (op.isEffect())
        requireForEffect(op);
    });
    if (body.returned)
      requireWhole(body.returned);
    while (!pending.empty())
      propagate(*pending.pop_back_val());
  }

  /// Whether only loads see the words of a RAM, which then need no more bits than those read.
  bool isNarrowable(const Memory &memory) const {
    return !memory.port && memory.role == Memory::Role::Array && !memory.element.isFloat &&
           memory.contents.empty() && !memory.isRegisters() && !passed.contains(&memory);
  }

  /// The bits to compute: those that are read, or fewer if the rest follow from the range.
  unsigned widthOf(const Op &op) const {
    const unsigned needed = std::max(demanded[op.id], 1U);
    if (op.type.isFloat)
      return op.width();
    return op.range ? std::min(needed, op.range->bits()) : needed;
  }

  unsigned widthOf(const Memory &memory) const {
    const auto found = words.find(&memory);
    return found != words.end() ? std::max(found->second.demanded, 1U) : memory.element.width;
  }

private:
  struct Word {
    unsigned demanded = 0;
    llvm::SmallVector<const Op *> stored;
  };

  void require(const Op *op, unsigned bits) {
    bits = std::min(bits, op->width());
    if (bits <= demanded[op->id])
      return;
    demanded[op->id] = bits;
    pending.push_back(op);
  }

  void requireWhole(const Op *op) { require(op, op->width()); }

  void requireForEffect(const Op &op) {
    requireWhole(op.predicate);
    if (op.is(Opcode::Loop))
      requireWhole(op.loop->repeat);
    const size_t whole = op.operands.size() - (op.isAccess() ? op.subscripts().size() : 0);
    for (auto [place, operand] : llvm::enumerate(op.operands))
      if (place >= whole)
        require(operand, subscriptBits(op, place - whole));
      else if (!op.is(Opcode::Store) || !isNarrowable(*op.memory))
        requireWhole(operand);
  }

  /// The bits of operand `place` that the low `bits` of the result come from.
  unsigned neededOf(const Op &op, size_t place) const {
    const unsigned bits = demanded[op.id];
    const unsigned whole = op.operands[place]->width();
    if (const auto [first, end] = modularOperands(op); place >= first && place < end)
      return widthOf(op);
    if (op.is(Opcode::ZExt) || op.is(Opcode::SExt))
      return bits;
    const bool movesDown = op.is(Opcode::LShr) || op.is(Opcode::AShr) || op.is(Opcode::Extract);
    if (const auto distance = op.operands.back()->asConstant(); movesDown && distance)
      return bits + static_cast<unsigned>(*distance);
    return whole;
  }

  void propagate(const Op &op) {
    if (op.is(Opcode::Result)) {
      require(carriedOf(&op).variable, demanded[op.id]);
    } else if (op.is(Opcode::Variable)) {
      require(carriedOf(&op).initial, widthOf(op));
      require(carriedOf(&op).next, widthOf(op));
    } else if (op.is(Opcode::Load) && words.contains(op.memory)) {
      Word &word = words[op.memory];
      if (demanded[op.id] <= word.demanded)
        return;
      word.demanded = demanded[op.id];
      for (const Op *value : word.stored)
        require(value, word.demanded);
    } else if (!op.isEffect() && !op.isStatic) {
      for (auto [place, operand] : llvm::enumerate(op.operands))
        require(operand, neededOf(op, place));
    }
  }

  std::vector<unsigned> demanded;
  llvm::DenseSet<const Memory *> passed;
  llvm::DenseMap<const Memory *, Word> words;
  llvm::SmallVector<const Op *> pending;
};

bool mayBeNegative(const Op &op) { return op.range && op.range->low < 0; }

Opcode unsignedFormOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::SLt:
    return Opcode::ULt;
  case Opcode::SMin:
    return Opcode::UMin;
  case Opcode::SMax:
    return Opcode::UMax;
  case Opcode::SDiv:
    return Opcode::UDiv;
  case Opcode::SRem:
    return Opcode::URem;
  case Opcode::AShr:
    return Opcode::LShr;
  default:
    return opcode;
  }
}

class Narrower : public Rewriter {
public:
  explicit Narrower(Kernel &target) : Rewriter(target), demands(target) {
    for (Memory *memory : usedMemories(kernel.body->top))
      memory->element.width = demands.widthOf(*memory);
  }

private:
  Op *widen(Op *narrow, const Op &old) {
    return build.resize(Builder::named(narrow, old.name), old.width(), mayBeNegative(old));
  }

  void rewriteLoop(Loop &old) override {
    Op *count = map(old.count());
    if (const Range range = count ? count->unsignedRange() : Range{})
      count = build.resize(count, range->bits());
    llvm::SmallVector<Op *> variables;
    for (const Carried &carried : old.carried)
      variables.push_back(build.resize(map(carried.initial), demands.widthOf(*carried.variable)));
    Loop &loop = build.beginLoop(*old.info, map(old.op->predicate), count);
    if (old.index)
      bind(old.index, widen(loop.index, *old.index));
    for (auto [carried, variable] : llvm::zip(old.carried, variables)) {
      variable =
          build.addVariable(loop, variable, carried.variable->lanes, carried.variable->range);
      variable->location = carried.variable->location;
      bind(carried.variable, widen(variable, *carried.variable));
    }
    rewriteRegion(old.body);
    for (auto [carried, variable] : llvm::zip(old.carried, variables))
      Builder::setNext(variable, build.resize(map(carried.next), variable->width()));
    build.endLoop(map(old.repeat));
    for (auto [carried, variable] : llvm::zip(old.carried, variables))
      bind(carried.result, widen(Builder::resultOf(variable), *carried.variable));
  }

  /// For operations that read all of their first `count` operands, as numbers.
  Op *narrowByValue(Op op, size_t count) {
    const unsigned width = op.width();
    const bool isEquality = op.is(Opcode::Eq);
    const auto reading = [&](bool isSigned) {
      const auto rangeAt = [&](size_t place) {
        return interpret(op.operands[place]->range, op.operands[0]->width(), isSigned);
      };
      return uniteRanges(rangeAt(0), rangeAt(count - 1));
    };
    Range range = reading(unsignedFormOf(op.opcode) != op.opcode);
    if (const Range other = reading(true);
        isEquality && other && (!range || other->bits() < range->bits()))
      range = other;
    // The most negative number divided by -1 needs one more bit.
    const unsigned bits = range ? range->bits() + (op.is(Opcode::SDiv) ? 1 : 0) : UINT_MAX;
    if (bits >= op.operands[0]->width())
      return build.create(std::move(op));
    if (range->low >= 0)
      op.opcode = unsignedFormOf(op.opcode);
    for (Op *&operand : llvm::MutableArrayRef(op.operands).take_front(count))
      operand = build.resize(operand, bits);
    op.type.width = std::min(width, bits);
    return build.resize(build.create(std::move(op)), width, range->low < 0);
  }

  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (old.isAccess())
      for (size_t place = 0, first = op.operands.size() - op.subscripts().size();
           place < op.subscripts().size(); ++place)
        op.operands[first + place] =
            build.resize(op.operands[first + place], subscriptBits(old, place));
    if (old.is(Opcode::Store) && demands.isNarrowable(*old.memory))
      op.operands.front() = build.resize(op.storedValue(), old.memory->element.width);
    if (old.is(Opcode::Load) && demands.isNarrowable(*old.memory)) {
      op.type = old.memory->element;
      return build.resize(build.create(std::move(op)), old.width());
    }
    if (old.isEffect() || old.isStatic || old.isLeaf())
      return build.create(std::move(op));
    if (const auto [first, end] = modularOperands(old); first < end) {
      op.type.width = demands.widthOf(old);
      for (size_t place = first; place < end; ++place)
        op.operands[place] = build.resize(op.operands[place], op.type.width);
      return widen(build.create(std::move(op)), old);
    }
    if (old.is(Opcode::LShr) || old.is(Opcode::AShr)) {
      const auto distance = op.operands[1]->asConstant();
      if (!distance || *distance >= old.width())
        return narrowByValue(std::move(op), 1);
      const auto first = static_cast<unsigned>(*distance);
      return build.resize(build.extract(op.operands[0], first, old.width() - first), old.width(),
                          old.is(Opcode::AShr));
    }
    const bool readsNumbers = (old.opcode >= Opcode::UDiv && old.opcode <= Opcode::SRem) ||
                              (old.opcode >= Opcode::UMin && old.opcode <= Opcode::SLt);
    return readsNumbers ? narrowByValue(std::move(op), 2) : build.create(std::move(op));
  }

  Demands demands;
};

class TableNarrower : public Rewriter {
public:
  explicit TableNarrower(Kernel &target) : Rewriter(target) {
    llvm::DenseMap<const Memory *, llvm::SmallVector<const Op *>> stored;
    walk(kernel.body->top, [&](const Op &op) {
      if (op.is(Opcode::Store))
        stored[op.memory].push_back(op.storedValue());
    });
    // The memories that a shared function takes for one parameter keep one width.
    std::vector<std::vector<Memory *>> sets = findCounterparts(kernel);
    const llvm::DenseSet<const Memory *> passed = findPassedMemories(kernel);
    for (Memory *memory : usedMemories(kernel.body->top))
      if (!passed.contains(memory))
        sets.push_back({memory});
    for (const std::vector<Memory *> &set : sets) {
      Range range = Interval{0, 0};
      for (const Memory *memory : set) {
        const bool isTable = memory->role == Memory::Role::Rom && !memory->contents.empty();
        const bool isState =
            memory->isStatic && memory->port == nullptr && memory->dimensions.empty();
        range = !memory->element.isFloat && memory->element == set.front()->element &&
                        (isTable || isState)
                    ? uniteRanges(range, rangeOfStores(*memory, stored.lookup(memory)))
                    : Range();
      }
      if (range)
        narrow(set, *range);
    }
  }

private:
  /// The signed range of the stored values. One that only copies a load of the memory adds nothing.
  static Range rangeOfStores(const Memory &memory, llvm::SmallVector<const Op *> values) {
    Range range = Interval{0, 0};
    for (llvm::DenseSet<const Op *> seen; range && !values.empty();) {
      const Op *value = values.pop_back_val();
      if (!seen.insert(value).second || (value->is(Opcode::Load) && value->memory == &memory))
        continue;
      if (value->is(Opcode::Select))
        values.append({value->operands[1], value->operands[2]});
      else
        range = uniteRanges(range, value->signedRange());
    }
    return range;
  }

  static void narrow(llvm::ArrayRef<Memory *> memories, Interval stores) {
    const unsigned width = memories.front()->element.width;
    unsigned asUnsigned = stores.low < 0 ? width : std::max(stores.bits(), 1U);
    unsigned asSigned = stores.signedBits();
    for (const Memory *memory : memories)
      for (uint64_t index = 0;
           index < memory->contents.size() && std::min(asUnsigned, asSigned) < width; ++index) {
        const llvm::APInt word = memory->contents.get(index);
        asUnsigned = std::max(asUnsigned, word.getActiveBits());
        asSigned = std::max(asSigned, word.getSignificantBits());
      }
    if (std::min(asUnsigned, asSigned) >= width)
      return;
    for (Memory *memory : memories) {
      memory->isSigned = asSigned < asUnsigned;
      memory->element.width = std::min(asUnsigned, asSigned);
      Table narrowed(memory->element.width, memory->contents.size());
      for (uint64_t index = 0; index < narrowed.size(); ++index)
        narrowed.set(index, memory->contents.get(index));
      memory->contents = std::move(narrowed);
    }
  }

  Op *rewrite(Op &old) override {
    if (!old.isAccess())
      return copy(old);
    Op access = prototypeOf(old);
    if (old.is(Opcode::Store)) {
      if (!old.storedValue()->type.isFloat)
        access.operands.front() = build.resize(access.storedValue(), old.memory->element.width);
      return build.create(std::move(access));
    }
    access.type = old.memory->element;
    return build.resize(build.create(std::move(access)), old.width(), old.memory->isSigned);
  }
};

} // namespace

void narrowTables(Kernel &kernel, PassContext &) { TableNarrower(kernel).run(); }

void narrowWidths(Kernel &kernel, PassContext &) { Narrower(kernel).run(); }

} // namespace weir
