#include "weir/Graph/Builder.h"

#include "Fold.h"
#include "weir/Graph/Constraints.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/Hashing.h>

#include <bit>

namespace weir {
namespace {

using llvm::APInt;

bool isCommutative(Opcode opcode) { return isCombiner(opcode) || opcode == Opcode::Eq; }

size_t hashOf(const Op &op) {
  size_t hash = (static_cast<size_t>(op.opcode) * 8191) + op.width();
  if (op.is(Opcode::Constant))
    return (hash * 31) + llvm::hash_value(op.value);
  size_t operands = 0;
  for (const Op *operand : op.operands)
    operands = (operands * (isCommutative(op.opcode) ? 1 : 31)) + llvm::hash_value(operand->id);
  return (hash * 31) + operands;
}

bool isSameValue(const Op &a, const Op &b) {
  if (a.opcode != b.opcode || a.type != b.type || a.lane != b.lane || a.port != b.port ||
      a.combiner != b.combiner || a.range != b.range)
    return false;
  if (a.is(Opcode::Constant))
    return a.value == b.value;
  return a.operands == b.operands || (isCommutative(a.opcode) && a.operands[0] == b.operands[1] &&
                                      a.operands[1] == b.operands[0]);
}

Op *foldLoad(Builder &build, const Op &load) {
  const Memory &memory = *load.memory;
  if (memory.role != Memory::Role::Rom)
    return nullptr;
  uint64_t address = 0;
  for (auto [subscript, dimension] : llvm::zip(load.operands, memory.dimensions)) {
    const auto index = subscript->asConstant();
    if (!index || *index >= dimension.size)
      return nullptr;
    address = (address * dimension.size) + *index;
  }
  return memory.contents.empty() ? build.zero(load.type)
                                 : build.constant(memory.contents.get(address), load.type.isFloat);
}

Op *fold(Builder &build, const Op &op) {
  if (op.isStatic && op.lanes.empty())
    return build.constant(evaluateStatic(op, {}), op.type.isFloat);
  if (op.range && op.range->isPoint() && op.range->signedBits() <= 64)
    return build.constant(op.width(), static_cast<int64_t>(op.range->low));
  if (op.isLeaf())
    return nullptr;
  for (auto *rules : {foldArithmetic, foldLogic, foldBits, foldLanes})
    if (Op *folded = rules(build, op))
      return folded;
  return nullptr;
}

Op prototypeFor(Opcode opcode, Type type, llvm::ArrayRef<Op *> operands, Op *predicate = nullptr) {
  Op op;
  op.opcode = opcode;
  op.type = type;
  op.operands.assign(operands.begin(), operands.end());
  op.predicate = predicate;
  return op;
}

Op alongLane(Op op, const Lane *lane) {
  op.lane = lane;
  return op;
}

} // namespace

Lanes lanesOf(const Op &op) {
  Lanes lanes = op.predicate ? op.predicate->lanes : Lanes{};
  for (const Op *operand : op.operands)
    if (!operand->lanes.empty())
      lanes = uniteLanes(lanes, operand->lanes);
  switch (op.opcode) {
  case Opcode::LaneIndex:
  case Opcode::Bundle:
    return uniteLanes(lanes, {op.lane});
  case Opcode::Reduce:
  case Opcode::Pack:
    return withoutLane(lanes, op.lane);
  case Opcode::Pick:
    return uniteLanes(withoutLane(op.operands[0]->lanes, op.lane), op.operands[1]->lanes);
  default:
    return lanes;
  }
}

Range indexRange(const Op &count) {
  const Range trips = count.unsignedRange();
  return trips ? Range(Interval{0, std::max<Wide>(trips->high - 1, 0)}) : Range();
}

Builder::Builder(Kernel &owner, Body &target) : kernel(owner), body(target), scopes(2) {
  scopes.back().region = &body.top;
}

Op *Builder::allocate(Op prototype) {
  prototype.id = static_cast<unsigned>(body.ops.size());
  if (!prototype.location)
    prototype.location = location;
  Op *op = &body.ops.emplace_back(std::move(prototype));
  if (!op->isLeaf() && !op->isStatic)
    scopes.back().region->push_back(op);
  return op;
}

Op *Builder::share(Op prototype) {
  const size_t hash = hashOf(prototype);
  const bool isGlobal = prototype.isLeaf() || prototype.isStatic;
  for (size_t depth = isGlobal ? 1 : scopes.size(); depth-- > (isGlobal ? 0 : 1);)
    for (auto [at, end] = scopes[depth].shared.equal_range(hash); at != end; ++at)
      if (isSameValue(*at->second, prototype))
        return named(at->second, prototype);
  Op *op = allocate(std::move(prototype));
  (isGlobal ? scopes.front() : scopes.back()).shared.emplace(hash, op);
  return op;
}

Op *Builder::create(Op op) {
  op.lanes = lanesOf(op);
  if (op.isEffect()) {
    op.range.reset();
    op.isStatic = false;
    if (op.predicate->isZero() || (op.is(Opcode::Assert) && op.operands[0]->isAllOnes()))
      return op.width() == 0 ? nullptr : zero(op.type);
    Op *folded = op.is(Opcode::Load) ? foldLoad(*this, op) : nullptr;
    return folded ? folded : allocate(std::move(op));
  }
  if (op.core != 0 && !llvm::all_of(dataOperands(op), std::mem_fn(&Op::isStatic))) {
    // Folding would take it off its unit.
    Op plain = op;
    plain.operands.truncate(dataOperands(op).size());
    op.range = inferRange(plain);
    return share(std::move(op));
  }
  op.operands.truncate(dataOperands(op).size());
  op.core = 0;
  if (op.constraints.empty() && !op.isLeaf())
    op.constraints = constraints;
  if (op.is(Opcode::Argument)) {
    op.range = inferRange(op);
    return op.range && op.range->isPoint() ? op.operands.front() : allocate(std::move(op));
  }
  if (isCommutative(op.opcode) && isConstant(op.operands[0]))
    std::swap(op.operands[0], op.operands[1]);
  op.isStatic = !op.is(Opcode::Input) && llvm::all_of(op.operands, std::mem_fn(&Op::isStatic));
  op.range = inferRange(op);
  if (op.is(Opcode::Constant))
    op.name = {};
  else if (Op *folded = fold(*this, op))
    return named(folded, op);
  return share(std::move(op));
}

Op *Builder::create(Opcode opcode, Type type, llvm::ArrayRef<Op *> operands) {
  return create(prototypeFor(opcode, type, operands));
}

Op *Builder::recreate(const Op &old, llvm::function_ref<Op *(Op *)> replaceOperand) {
  Op prototype = old;
  for (Op *&operand : prototype.operands)
    operand = replaceOperand(operand);
  prototype.range = {};
  prototype.name = {};
  prototype.pragma = nullptr;
  return create(std::move(prototype));
}

Op *Builder::named(Op *op, std::string_view name) {
  if (op && !name.empty() && op->name.empty() && !isConstant(op))
    op->name = intern(name);
  return op;
}

Op *Builder::named(Op *op, const Op &like) {
  if (op && op->name.empty() && !isConstant(op))
    op->pragma = like.pragma;
  return named(op, like.name);
}

Op *Builder::constant(const APInt &value, bool isFloat) {
  Op op = prototypeFor(Opcode::Constant, {value.getBitWidth(), isFloat}, {});
  op.value = value;
  return create(std::move(op));
}

Op *Builder::constant(unsigned width, int64_t value) {
  return constant(APInt(64, static_cast<uint64_t>(value)).sextOrTrunc(width));
}

Op *Builder::zero(Type type) { return constant(APInt::getZero(type.width), type.isFloat); }

Op *Builder::boolean(bool value) { return constant(1, value ? 1 : 0); }

Op *Builder::number(uint64_t value) {
  return constant(APInt(std::max<unsigned>(std::bit_width(value), 1), value));
}

Op *Builder::input(Port &port, Range known) {
  const Type value{port.element.bits, port.element.kind == DataType::Kind::Float};
  Op op = prototypeFor(Opcode::Input, port.isAddressUsed ? Type{64} : value, {});
  op.port = &port;
  op.range = known;
  op.name = intern(port.name);
  return create(std::move(op));
}

Op *Builder::laneIndex(const Lane *lane, unsigned width) {
  // One index of one width for each lane keeps linear forms comparable.
  return resize(create(alongLane(prototypeFor(Opcode::LaneIndex, {32}, {}), lane)), width);
}

Op *Builder::binary(Opcode opcode, Op *a, Op *b) { return create(opcode, a->type, {a, b}); }

Op *Builder::bitNot(Op *a) { return create(Opcode::Not, a->type, {a}); }

Op *Builder::withConstant(Opcode opcode, Op *a, int64_t b) {
  if (opcode == Opcode::Shl || opcode == Opcode::LShr || opcode == Opcode::AShr)
    return binary(opcode, a, number(static_cast<uint64_t>(b)));
  const bool isComparison = opcode == Opcode::Eq || opcode == Opcode::ULt || opcode == Opcode::SLt;
  return create(opcode, isComparison ? Type{1} : a->type, {a, constant(a->width(), b)});
}

Op *Builder::compare(Opcode opcode, Op *a, Op *b) { return create(opcode, {1}, {a, b}); }

Op *Builder::equals(Op *a, uint64_t b) {
  if (std::cmp_greater(std::bit_width(b), a->width()))
    return boolean(false);
  return compare(Opcode::Eq, a, constant(APInt(a->width(), b)));
}

Op *Builder::select(Op *condition, Op *ifTrue, Op *ifFalse) {
  return create(Opcode::Select, ifTrue->type, {condition, ifTrue, ifFalse});
}

Op *Builder::resize(Op *a, unsigned width, bool isSigned) {
  if (width == a->width())
    return a;
  if (width < a->width())
    return extract(a, 0U, width);
  return create(isSigned ? Opcode::SExt : Opcode::ZExt, {width}, {bitcast(a, false)});
}

Op *Builder::extract(Op *word, Op *offset, unsigned width) {
  return create(Opcode::Extract, {width}, {bitcast(word, false), offset});
}

Op *Builder::extract(Op *word, unsigned offset, unsigned width) {
  return extract(word, number(offset), width);
}

Op *Builder::insert(Op *word, Op *field, Op *offset) {
  return create(Opcode::Insert, {word->width()},
                {bitcast(word, false), bitcast(field, false), offset});
}

Op *Builder::concat(llvm::ArrayRef<Op *> lowestFirst) {
  Op op = prototypeFor(Opcode::Concat, {}, {});
  for (Op *part : lowestFirst) {
    op.operands.push_back(bitcast(part, false));
    op.type.width += part->width();
  }
  return create(std::move(op));
}

Op *Builder::bitcast(Op *a, bool toFloat) {
  return a->type.isFloat == toFloat ? a : create(Opcode::Bitcast, {a->width(), toFloat}, {a});
}

Op *Builder::reduce(Opcode combiner, const Lane *lane, Op *value) {
  Op op = alongLane(prototypeFor(Opcode::Reduce, value->type, {value}), lane);
  op.combiner = combiner;
  return create(std::move(op));
}

Op *Builder::pack(const Lane *lane, Op *value) {
  return create(alongLane(
      prototypeFor(Opcode::Pack, {value->width() * lane->count}, {bitcast(value, false)}), lane));
}

Op *Builder::pick(const Lane *lane, Op *value, Op *index) {
  return create(alongLane(prototypeFor(Opcode::Pick, value->type, {value, index}), lane));
}

Op *Builder::bundle(const Lane *lane, llvm::ArrayRef<Op *> values) {
  return create(alongLane(prototypeFor(Opcode::Bundle, values.front()->type, values), lane));
}

Op *Builder::load(Memory &memory, llvm::ArrayRef<Op *> subscripts, Op *predicate) {
  Op op = prototypeFor(Opcode::Load, memory.element, subscripts, predicate);
  op.memory = &memory;
  return create(std::move(op));
}

Op *Builder::store(Memory &memory, Op *value, llvm::ArrayRef<Op *> subscripts, Op *predicate) {
  Op op = prototypeFor(Opcode::Store, {}, {value}, predicate);
  llvm::append_range(op.operands, subscripts);
  op.memory = &memory;
  return create(std::move(op));
}

Op *Builder::read(Channel &channel, Op *predicate, llvm::ArrayRef<Op *> subscripts) {
  Op op = prototypeFor(Opcode::Read, channel.element, subscripts, predicate);
  op.channel = &channel;
  return create(std::move(op));
}

Op *Builder::write(Channel &channel, Op *value, Op *predicate, llvm::ArrayRef<Op *> subscripts) {
  Op op = prototypeFor(Opcode::Write, {}, {value}, predicate);
  llvm::append_range(op.operands, subscripts);
  op.channel = &channel;
  return create(std::move(op));
}

Loop &Builder::beginLoop(LoopInfo &info, Op *predicate, Op *count) {
  Loop &loop = body.loops.emplace_back();
  loop.info = &info;
  loop.repeat = boolean(true);
  Op op = prototypeFor(Opcode::Loop, {}, count ? llvm::ArrayRef(count) : llvm::ArrayRef<Op *>(),
                       predicate);
  op.loop = &loop;
  op.location = info.location;
  loop.op = allocate(std::move(op));
  if (count) {
    Op index = prototypeFor(Opcode::Index, count->type, {});
    index.loop = &loop;
    index.name = intern(info.indexName);
    index.location = info.location;
    index.range = indexRange(*count);
    loop.index = allocate(std::move(index));
  }
  scopes.push_back({&loop.body, &loop});
  return loop;
}

Op *Builder::addVariable(Loop &loop, Op *initial, const Lanes &lanes, Range known) {
  Op op = prototypeFor(Opcode::Variable, initial->type, {});
  op.loop = &loop;
  op.lanes = uniteLanes(lanes, initial->lanes);
  op.range = known;
  op.range = inferRange(op);
  Op *variable = allocate(op);
  op.opcode = Opcode::Result;
  loop.carried.push_back({variable, initial, variable, allocate(std::move(op))});
  return variable;
}

void Builder::setNext(Op *variable, Op *next) { carriedOf(variable).next = next; }

Op *Builder::resultOf(const Op *variable) { return named(carriedOf(variable).result, *variable); }

void Builder::endLoop(Op *repeat) {
  if (repeat)
    scopes.back().loop->repeat = repeat;
  scopes.pop_back();
}

Task &Builder::beginTask(TaskInfo &info) {
  Task &task = body.tasks.emplace_back();
  task.info = &info;
  scopes.push_back({&task.body});
  return task;
}

void Builder::endTask() { scopes.pop_back(); }

Op *Builder::dataflow(llvm::ArrayRef<Task *> tasks, Op *predicate) {
  Op op = prototypeFor(Opcode::Dataflow, {}, {}, predicate);
  op.tasks = tasks.vec();
  return create(std::move(op));
}

} // namespace weir
