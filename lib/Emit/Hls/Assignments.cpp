// Statements that give a variable its value.

#include "Unit.h"

#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>

namespace weir::hls {
namespace {

using Kind = Statement::Kind;

bool isSignedCombiner(Opcode combiner) {
  return combiner == Opcode::SMin || combiner == Opcode::SMax;
}

const Symbol &addSymbol(Unit &unit, const Statement &statement) {
  const Op &op = *statement.op;
  std::string name = unit.valueNames.of(op);
  if (statement.kind == Kind::Copy)
    name += "_next";
  Symbol symbol{.name = unit.locals.take(name), .type = typeOf(unit, op)};
  if (op.is(Opcode::Reduce) && op.combiner >= Opcode::UMin)
    symbol.type = CppType::ap(op.width(), isSignedCombiner(op.combiner));
  for (const Lane *lane : unit.plan.outerFirst(op.lanes))
    if (!llvm::is_contained(statement.home->bound, lane))
      symbol.dimensions.push_back(lane);
  unit.widest = std::max(unit.widest, op.width());
  return unit.declare(&statement, std::move(symbol));
}

/// Some value that `op` can have, so that what its range promises always holds.
Expr defaultOf(Unit &unit, const Op &op, CppType type) {
  llvm::APInt bits(op.width(), 0);
  if (const Range range = interpret(op.range, op.width(), type.isSigned);
      !op.type.isFloat && range && !range->contains({})) {
    const auto low = static_cast<uint64_t>(range->low);
    const auto high = static_cast<uint64_t>(range->low >> 64);
    bits = llvm::APInt(128, {low, high}).sextOrTrunc(op.width());
  }
  return constantOf(unit, bits, op.type, type.isSigned);
}

Expr targetOf(Unit &unit, const Statement &statement) {
  return elementOf(unit, unit.use(&statement));
}

std::string assignment(const Expr &target, const Expr &value, std::string_view symbol = "=") {
  return fmt::format("{} {} {};", target.text, symbol, assignable(value, target.type));
}

void assign(Unit &unit, const Expr &target, const Expr &value) {
  unit.out().line(assignment(target, value));
}

void assignSlice(Unit &unit, const Expr &word, const Expr &offset, const Op &field) {
  // A bit takes any other value than zero as 1.
  const Expr value = field.width() == 1 ? conditionOf(unit, field) : valueOf(unit, field);
  assign(unit, sliceOf(word, offset, field.width()), value);
}

bool accumulates(const Op &op) { return op.is(Opcode::Reduce) || op.is(Opcode::Pack); }

Expr startOf(Unit &unit, const Op &op, CppType type) {
  if (op.is(Opcode::Pack))
    return literal(0);
  return constantOf(unit, identityOf(op.combiner, op.width()), op.type, type.isSigned);
}

std::string_view compoundOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::Add:
  case Opcode::FAdd:
    return "+=";
  case Opcode::Sub:
  case Opcode::FSub:
    return "-=";
  case Opcode::Mul:
  case Opcode::FMul:
    return "*=";
  case Opcode::And:
    return "&=";
  case Opcode::Or:
    return "|=";
  case Opcode::Xor:
    return "^=";
  default:
    return {};
  }
}

/// `target op= operand`
std::string accumulation(Unit &unit, const Expr &target, Opcode opcode, const Op &operand) {
  if (target.type.kind == CppType::Kind::Bool) {
    const Opcode logic = opcode == Opcode::Mul                            ? Opcode::And
                         : opcode == Opcode::Add || opcode == Opcode::Sub ? Opcode::Xor
                                                                          : opcode;
    return assignment(target, conditionOf(unit, operand), compoundOf(logic));
  }
  Expr value = valueOf(unit, operand, opcode == Opcode::Add);
  if (opcode == Opcode::Add && (value.text == "1" || value.text == "-1"))
    return fmt::format("{}{};", value.text == "1" ? "++" : "--", target.text);
  // AMD's headers warn on each bitwise assignment between different widths.
  if (opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::Xor)
    value = cast(value, target.type.width, target.type.isSigned);
  else if (value.type.kind == CppType::Kind::Opaque)
    value = cast(value, value.type.width, value.type.isSigned);
  return assignment(target, value, compoundOf(opcode));
}

void writeReduction(Unit &unit, const Op &op, const Expr &target) {
  const Op &operand = *op.operands[0];
  if (op.combiner < Opcode::UMin)
    return unit.out().line(accumulation(unit, target, op.combiner, operand));
  const Expr value = exactValueOf(unit, operand, target.type.isSigned);
  const bool isLeast = op.combiner == Opcode::UMin || op.combiner == Opcode::SMin;
  assign(unit, target,
         choose(compare(value, isLeast ? "<" : ">", target), value, target, target.type));
}

void writeInsertion(Unit &unit, const Statement &statement) {
  const Op &op = *statement.op;
  const Op &field = *op.operands[1];
  define(unit, statement, valueOf(unit, *op.operands[0]));
  const Expr word = targetOf(unit, statement);
  const Expr offset = exactValueOf(unit, *op.operands[2], false);
  if (offset.isBelow(Wide{op.width()} - field.width() + 1))
    return assignSlice(unit, word, offset, field);

  unit.out().open("if (" + compare(offset, "<", literal(static_cast<int>(op.width()))).text + ")");
  const Expr amount = toNative(exact(offset, 31, false));
  const auto placed = [&](const Expr &bits) {
    return shiftLeft(cast(bits, op.width(), false), amount, op.width());
  };
  const Expr mask = constantOf(unit, llvm::APInt::getAllOnes(field.width()), field.type, false);
  const Expr kept = arithmetic(Opcode::And, word, complement(placed(mask), op.width()), op.width());
  assign(unit, word,
         arithmetic(Opcode::Or, kept, placed(exactValueOf(unit, field, false)), op.width()));
  unit.out().close();
}

void writeConcatenation(Unit &unit, const Statement &statement) {
  define(unit, statement, literal(0));
  int offset = 0;
  for (const Op *part : statement.op->operands) {
    if (!part->isZero())
      assignSlice(unit, targetOf(unit, statement), literal(offset), *part);
    offset += static_cast<int>(part->width());
  }
}

void writeBundle(Unit &unit, const Statement &statement) {
  if (statement.home == statement.block)
    declareAhead(unit, statement);
  const Op &op = *statement.op;
  for (const auto [index, operand] : llvm::enumerate(op.operands)) {
    unit.laneIndices[op.lane] = literal(static_cast<int>(index));
    const Expr target = targetOf(unit, statement);
    assign(unit, target, valueOf(unit, *operand, target.type.isSigned));
  }
}

bool isNested(const Unit &unit, const Op &op) {
  return !op.isLeaf() && !op.isStatic && unit.plan.definitionOf(&op) == nullptr;
}

bool isStep(const Unit &unit, const Op &variable, const Op &next) {
  return isNested(unit, next) && !compoundOf(next.opcode).empty() && next.operands[0] == &variable;
}

/// Whether `next` chooses among values of which one keeps or steps the variable.
bool isBranching(const Unit &unit, const Op &variable, const Op &next) {
  return isNested(unit, next) && next.is(Opcode::Select) &&
         llvm::any_of(llvm::drop_begin(next.operands), [&](const Op *arm) {
           return arm == &variable || isStep(unit, variable, *arm) ||
                  isBranching(unit, variable, *arm);
         });
}

/// Writes `head target = next` as a person would, where `next` is built on the variable itself.
void writeChange(Unit &unit, const std::string &head, const Expr &target, const Op &variable,
                 const Op &next) {
  Writer &out = unit.out();
  if (!isBranching(unit, variable, next))
    return out.line((head.empty() ? "" : head + ' ') +
                    (isStep(unit, variable, next)
                         ? accumulation(unit, target, next.opcode, *next.operands[1])
                         : assignment(target, valueOf(unit, next, target.type.isSigned))));
  if (!head.empty())
    out.open(head);
  const Op *rest = &next;
  while (isBranching(unit, variable, *rest)) {
    const bool isInverted = rest->operands[1] == &variable;
    const Op &condition = *rest->operands[0];
    const Expr test = isInverted ? negationOf(unit, condition) : conditionOf(unit, condition);
    writeChange(unit, fmt::format("{}if ({})", rest == &next ? "" : "else ", test.text), target,
                variable, *rest->operands[isInverted ? 2 : 1]);
    rest = rest->operands[isInverted ? 1 : 2];
  }
  if (rest != &variable)
    writeChange(unit, "else", target, variable, *rest);
  if (!head.empty())
    out.close();
}

} // namespace

void declareAhead(Unit &unit, const Statement &statement) {
  const Op &op = *statement.op;
  const Symbol &symbol = addSymbol(unit, statement);
  std::string declaration = fmt::format("{} {}", symbol.type.spelling(), symbol.name);
  if (symbol.dimensions.empty()) {
    const bool startsHere = accumulates(op) && statement.block->parent == statement.home;
    const Expr start =
        startsHere ? startOf(unit, op, symbol.type) : defaultOf(unit, op, symbol.type);
    return unit.out().line(fmt::format("{} = {};", declaration, assignable(start, symbol.type)));
  }
  for (const Lane *lane : symbol.dimensions)
    declaration += fmt::format("[{}]", lane->count);
  unit.out().line(declaration + ";");
  unit.out().pragma(
      fmt::format("HLS array_partition variable={} type=complete dim=0", symbol.name));
}

void prepareFor(Unit &unit, const Block &block) {
  for (const Statement *statement : llvm::reverse(block.escaping))
    declareAhead(unit, *statement);
  for (const Statement *statement : llvm::reverse(block.defaulted)) {
    Lanes unbound = unit.use(statement).dimensions;
    if (unbound.empty())
      continue;
    llvm::erase_if(unbound,
                   [&](const Lane *lane) { return llvm::is_contained(block.bound, lane); });
    for (const Lane *lane : unbound)
      openLaneLoop(unit, *lane, false);
    const Expr target = targetOf(unit, *statement);
    assign(unit, target, defaultOf(unit, *statement->op, target.type));
    for (const Lane *lane : llvm::reverse(unbound))
      closeLaneLoop(unit, *lane);
  }
}

void startReduction(Unit &unit, const Statement &statement) {
  if (statement.kind != Kind::Compute || !accumulates(*statement.op))
    return;
  if (statement.block->parent == statement.home && unit.use(&statement).dimensions.empty())
    return;
  const Expr target = targetOf(unit, statement);
  assign(unit, target, startOf(unit, *statement.op, target.type));
}

void define(Unit &unit, const Statement &statement, const Expr &value) {
  if (statement.home != statement.block)
    return assign(unit, targetOf(unit, statement), value);
  const Symbol &symbol = addSymbol(unit, statement);
  const bool changes = statement.kind == Kind::Initialise ||
                       (statement.kind == Kind::Compute && needsStatement(*statement.op));
  unit.out().line(fmt::format("{}{} {} = {};", changes ? "" : "const ", symbol.type.spelling(),
                              symbol.name, assignable(value, symbol.type)));
  if (statement.op != nullptr && statement.op->pragma != nullptr)
    repeatPragmas(unit, {statement.op->pragma}, symbol.name);
}

void writeValue(Unit &unit, const Statement &statement) {
  const Op &op = *statement.op;
  if (!needsStatement(op))
    return define(unit, statement, compute(unit, op));
  switch (op.opcode) {
  case Opcode::Reduce:
    return writeReduction(unit, op, targetOf(unit, statement));
  case Opcode::Pack: {
    const Op &field = *op.operands[0];
    const Expr index = unit.laneIndices[op.lane];
    const Expr offset =
        field.width() == 1
            ? index
            : arithmetic(Opcode::Mul, index, literal(static_cast<int>(field.width())), 32);
    return assignSlice(unit, targetOf(unit, statement), offset, field);
  }
  case Opcode::Insert:
    return writeInsertion(unit, statement);
  case Opcode::Concat:
    return writeConcatenation(unit, statement);
  default:
    return writeBundle(unit, statement);
  }
}

void writeUpdate(Unit &unit, const Statement &statement) {
  const Expr target = targetOf(unit, *unit.plan.definitionOf(statement.op));
  if (statement.copy != nullptr)
    return assign(unit, target, targetOf(unit, *statement.copy));
  writeChange(unit, "", target, *statement.op, *statement.source);
}

} // namespace weir::hls
