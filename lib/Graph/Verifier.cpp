#include "weir/Graph/Verifier.h"

#include "weir/Graph/Constraints.h"
#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>

namespace weir {
namespace {

bool hasValidOperandCount(const Op &op) {
  const size_t count = op.operands.size();
  if (op.isLeaf())
    return count == 0;
  switch (op.opcode) {
  case Opcode::Not:
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::Argument:
  case Opcode::Bitcast:
  case Opcode::FSqrt:
  case Opcode::FNeg:
  case Opcode::FAbs:
  case Opcode::FConvert:
  case Opcode::SIntToFloat:
  case Opcode::UIntToFloat:
  case Opcode::FloatToSInt:
  case Opcode::FloatToUInt:
  case Opcode::Reduce:
  case Opcode::Pack:
  case Opcode::Assert:
    return count == 1;
  case Opcode::Select:
  case Opcode::Insert:
    return count == 3;
  case Opcode::Burst:
    return count == 2 || (count == 3 && op.operands[2]->asConstant() > 1);
  case Opcode::DotProduct:
    return count >= 5 && count % 2 == 1;
  case Opcode::Bundle:
    return count == op.lane->count;
  case Opcode::Load:
  case Opcode::Store:
    return count == op.memory->dimensions.size() + (op.is(Opcode::Store) ? 1 : 0);
  case Opcode::Concat:
  case Opcode::Write:
    return count >= 1;
  case Opcode::Read:
  case Opcode::CanRead:
  case Opcode::CanWrite:
  case Opcode::Print:
    return true;
  case Opcode::Loop:
    return count <= 1;
  case Opcode::Dataflow:
    return count == 0;
  default:
    return count == 2;
  }
}

bool isInteger(const Op *op) { return !op->type.isFloat; }

bool hasValidValueTypes(const Op &op) {
  const Type first = op.operands.front()->type;
  const Type last = op.operands.back()->type;
  const bool isUniform =
      llvm::all_of(op.operands, [&](const Op *operand) { return operand->type == op.type; });
  const bool hasIntegers = isInteger(&op) && llvm::all_of(op.operands, isInteger);
  uint64_t totalWidth = 0;
  for (const Op *operand : op.operands)
    totalWidth += operand->width();
  switch (op.opcode) {
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
  case Opcode::DotProduct:
  case Opcode::Insert:
    return hasIntegers && first == op.type;
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return hasIntegers && op.width() == 1 && first == last;
  case Opcode::FEq:
  case Opcode::FLt:
  case Opcode::FLe:
    return op.type == Type{1} && first.isFloat && first == last;
  case Opcode::Select:
    return first == Type{1} && op.operands[1]->type == op.type && last == op.type;
  case Opcode::ZExt:
  case Opcode::SExt:
    return hasIntegers && first.width < op.width();
  case Opcode::Extract:
    return hasIntegers;
  case Opcode::Concat:
    return hasIntegers && totalWidth == op.width();
  case Opcode::Pack:
    return hasIntegers && totalWidth * op.lane->count == op.width();
  case Opcode::Reduce:
    return hasIntegers && isUniform && isCombiner(op.combiner);
  case Opcode::Pick:
    return first == op.type && !last.isFloat;
  case Opcode::Argument:
    return first == op.type;
  case Opcode::Bitcast:
    return first.width == op.width();
  case Opcode::FConvert:
  case Opcode::FloatToSInt:
  case Opcode::FloatToUInt:
    return first.isFloat && op.type.isFloat == op.is(Opcode::FConvert);
  case Opcode::SIntToFloat:
  case Opcode::UIntToFloat:
    return op.type.isFloat && !first.isFloat;
  case Opcode::Bundle:
    return isUniform;
  default:
    return isUniform && op.type.isFloat == (op.opcode >= Opcode::FAdd);
  }
}

bool hasValidTypes(const Op &op) {
  const auto element = [&] { return op.memory ? op.memory->element : op.channel->element; };
  switch (op.opcode) {
  case Opcode::Input:
    return op.width() > 0 && op.width() == (op.port->isAddressUsed ? 64 : op.port->element.bits);
  case Opcode::LaneIndex:
    return op.type == Type{32};
  case Opcode::Load:
  case Opcode::Read:
    return op.type == element() && llvm::all_of(op.subscripts(), isInteger);
  case Opcode::Store:
  case Opcode::Write:
    return op.width() == 0 && op.storedValue()->type == element() &&
           llvm::all_of(op.subscripts(), isInteger);
  case Opcode::CanRead:
  case Opcode::CanWrite:
    return op.type == Type{1};
  case Opcode::Assert:
    return op.width() == 0 && op.operands[0]->type == Type{1};
  case Opcode::Print:
    return op.width() == 0;
  default:
    if (op.isEffect())
      return op.width() == 0 && llvm::all_of(op.operands, isInteger);
    return op.width() > 0 && (op.isLeaf() || hasValidValueTypes(op));
  }
}

/// The rule that `op` breaks by itself, or null.
const char *brokenRule(const Op &op) {
  if (const Op *isNeeded = neededBit(op); isNeeded != nullptr && isNeeded->type == Type{1}) {
    Op plain = op;
    plain.operands.pop_back();
    plain.core = 0;
    return brokenRule(plain);
  }
  if (!hasValidOperandCount(op))
    return op.isAccess() ? "needs one subscript for each dimension"
                         : "has the wrong number of operands";
  if (!hasValidTypes(op))
    return "has operands or a result of the wrong type";
  if (!op.isEffect())
    return op.predicate ? "is no effect, and so takes no predicate" : nullptr;
  if (!op.predicate || op.predicate->type != Type{1})
    return "needs a one-bit predicate";
  if (!op.isAccess() && !op.lanes.empty())
    return "varies along a lane, which of all effects only a load or store can";
  if (op.channel && !op.channel->members.empty() && op.subscripts().size() != 1)
    return "needs one subscript, to choose among the streams of its array";
  if (op.is(Opcode::Store) && op.memory->role == Memory::Role::Rom)
    return "writes a ROM";
  return nullptr;
}

bool isLowered(const Op &op) {
  const bool isDivision = op.opcode >= Opcode::UDiv && op.opcode <= Opcode::SRem;
  const bool isFloatArithmetic = op.opcode >= Opcode::FAdd && op.opcode <= Opcode::FloatToUInt;
  return !isDivision && !isFloatArithmetic && !op.is(Opcode::Reduce) &&
         !(op.is(Opcode::Loop) && op.loop->count());
}

const char *brokenRule(const Op &op, Phase phase, const Schedule &schedule) {
  if (phase >= Phase::Unrolled && op.channel && !op.channel->members.empty())
    return "still names an array of streams";
  if (phase >= Phase::Banked && op.isAccess()) {
    if (const Port *port = op.memory->port;
        port && !op.memory->dimensions.empty() &&
        (port->protocol == Protocol::Axis || port->protocol == Protocol::Fifo))
      return "still treats a streamed array as a memory";
    if (op.is(Opcode::Store) && instances(op.lanes) > 1 && op.memory->banks() == 1 && !op.inBurst)
      return "still has several lanes store to one bank";
  }
  if (phase >= Phase::Lowered && op.core == 0 && !isLowered(op))
    return "is not lowered";
  if (phase >= Phase::Scheduled && op.is(Opcode::Loop) && op.loop->isInnermost() &&
      schedule[*op.loop->info].ii == 0)
    return "is not scheduled";
  return nullptr;
}

class Verifier {
public:
  Verifier(const Body &checked, Phase reached)
      : body(checked), phase(reached), isVisible(checked.ops.size()) {
    verify(body.top);
    if (body.returned)
      use(*body.returned, body.returned);
  }

  std::optional<Defect> defect;

private:
  void require(bool holds, const Op &op, const char *rule) {
    if (!holds && !defect)
      defect = {&op, rule};
  }

  void use(const Op &user, const Op *value) {
    const bool isOurs = value && value->id < body.ops.size() && &body.ops[value->id] == value;
    require(isOurs, user, "uses a value of another body");
    require(!isOurs || value->isStatic || value->is(Opcode::Input) || isVisible[value->id], user,
            "uses a value where that is not defined");
  }

  void hide(const Region &region) {
    for (const Op *op : region) {
      isVisible[op->id] = false;
      if (op->is(Opcode::Loop))
        for (const Carried &carried : op->loop->carried)
          isVisible[carried.result->id] = false;
    }
  }

  void verify(const Loop &loop) {
    for (const Carried &carried : loop.carried)
      use(*loop.op, carried.initial);
    unsigned lastId = loop.op->id;
    for (const Carried &carried : loop.carried) {
      require(lastId < carried.variable->id && carried.variable->id < carried.result->id,
              *carried.variable, "is out of order among the ids of its loop");
      lastId = carried.result->id;
      isVisible[carried.variable->id] = true;
    }
    if (loop.index)
      isVisible[loop.index->id] = true;
    verify(loop.body);
    use(*loop.op, loop.repeat);
    require(loop.repeat->type == Type{1} && loop.repeat->lanes.empty(), *loop.op,
            "needs a one-bit repeat that does not vary");
    for (const Carried &carried : loop.carried) {
      const Op &variable = *carried.variable;
      use(variable, carried.next);
      for (const Op *value : {carried.initial, carried.next}) {
        require(value->type == variable.type, variable, "differs in type from a value it takes");
        require(uniteLanes(variable.lanes, value->lanes) == variable.lanes, variable,
                "lacks a lane of a value it takes");
      }
    }
    hide(loop.body);
    if (loop.index)
      isVisible[loop.index->id] = false;
    for (const Carried &carried : loop.carried) {
      isVisible[carried.variable->id] = false;
      isVisible[carried.result->id] = true;
    }
  }

  void verify(const Region &region) {
    for (const Op *op : region) {
      for (const Op *operand : op->operands)
        use(*op, operand);
      if (op->predicate)
        use(*op, op->predicate);
      if (defect)
        return;
      for (const char *rule : {brokenRule(*op), brokenRule(*op, phase, body.schedule)})
        require(!rule, *op, rule);
      for (const Task *task : op->tasks) {
        verify(task->body);
        hide(task->body);
      }
      // `isOutside` relies on this.
      require(std::exchange(nextId, op->id + 1) <= op->id, *op, "has an id that is out of order");
      if (op->is(Opcode::Loop))
        verify(*op->loop);
      isVisible[op->id] = true;
    }
  }

  const Body &body;
  Phase phase;
  std::vector<bool> isVisible;
  unsigned nextId = 0;
};

} // namespace

std::optional<Defect> findDefect(const Op &op) {
  const char *rule = brokenRule(op);
  return rule ? std::optional(Defect{&op, rule}) : std::nullopt;
}

std::optional<Defect> findDefect(const Kernel &kernel, Phase phase) {
  return Verifier(*kernel.body, phase).defect;
}

void verifyKernel(const Kernel &kernel, Phase phase) {
  if (const auto defect = findDefect(kernel, phase))
    bug(defect->op->location, fmt::format("invalid graph: %{} ({}) {}", defect->op->id,
                                          nameOf(defect->op->opcode), defect->rule));
}

} // namespace weir
