// Pure operations as C++ expressions.

#include "Unit.h"

#include "weir/Graph/Arguments.h"
#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weir::hls {
namespace {

using Kind = CppType::Kind;

bool isNested(const Unit &unit, const Op &op) { return unit.plan.definitionOf(&op) == nullptr; }

/// Adds what the graph knows of `op` to what its text shows.
Expr refined(Expr value, const Op &op) {
  if (op.type.isFloat)
    return value;
  for (const bool isSigned : {false, true}) {
    const Range known = interpret(op.range, op.width(), isSigned);
    if (!known || !value.fits(op.width(), isSigned))
      continue;
    const Interval both = value.range ? Interval{std::max(known->low, value.range->low),
                                                 std::min(known->high, value.range->high)}
                                      : *known;
    if (both.low <= both.high)
      value.range = both;
  }
  return value;
}

/// Counts down `room` for each operation in the expression for a static value.
bool isShortExpression(const Op &op, int &room) {
  --room;
  return room >= 0 && !needsStatement(op) &&
         llvm::all_of(op.operands, [&](const Op *each) { return isShortExpression(*each, room); });
}

Expr sumOf(Unit &unit, const Op &op) {
  const Expr a = valueOf(unit, *op.operands[0], unit.plan.isSigned(op));
  const Op &right = *op.operands[1];
  Expr plain = arithmetic(op.opcode, a, valueOf(unit, right), op.width());
  if (!right.is(Opcode::Constant) || !right.value.isNegative() || plain.fits(op.width(), false))
    return plain;
  if (op.is(Opcode::Mul))
    return arithmetic(Opcode::Mul, a, valueOf(unit, right, true), op.width());
  return arithmetic(op.is(Opcode::Add) ? Opcode::Sub : Opcode::Add, a,
                    constantOf(unit, -right.value, op.type, false), op.width());
}

Expr bitwiseOf(Unit &unit, const Op &op) {
  const Op &a = *op.operands[0];
  const Op &b = *op.operands[1];
  if (op.width() > 1)
    return arithmetic(op.opcode, valueOf(unit, a), valueOf(unit, b), op.width());
  const std::string_view symbol = op.is(Opcode::And) ? "&&" : op.is(Opcode::Or) ? "||" : "!=";
  const Expr left = conditionOf(unit, a);
  return infix(left, symbol, conditionOf(unit, b), CppType::boolean());
}

/// Whether equality of the two is tested with fewer casts on their signed values.
bool comparesSigned(Unit &unit, const Op &a, const Op &b) {
  const auto casts = [&](bool isSigned) {
    return llvm::count_if(std::array{&a, &b}, [&](const Op *side) {
      if (side->is(Opcode::Constant))
        return false;
      if (isNested(unit, *side) && !side->isLeaf())
        return side->is(Opcode::SExt) != isSigned;
      return !valueOf(unit, *side).fits(side->width(), isSigned);
    });
  };
  return casts(true) < casts(false);
}

Expr comparisonOf(Unit &unit, const Op &op, bool isNegated) {
  const Op *a = op.operands[0];
  const Op *b = op.operands[1];
  const bool isEquality = op.is(Opcode::Eq);
  const bool isSigned = isEquality ? comparesSigned(unit, *a, *b) : op.is(Opcode::SLt);
  const bool isSwapped = a->is(Opcode::Constant);
  if (isSwapped)
    std::swap(a, b);
  const std::string_view symbol = isEquality  ? (isNegated ? "!=" : "==")
                                  : isSwapped ? (isNegated ? "<=" : ">")
                                              : (isNegated ? ">=" : "<");
  const Expr left = exactValueOf(unit, *a, isSigned);
  return compare(left, symbol, exactValueOf(unit, *b, isSigned));
}

/// `ap_int` cuts a shift amount to 32 bits, so a wider one is first limited to `most`.
Expr amountOf(Unit &unit, const Op &amount, unsigned most) {
  Expr value = exactValueOf(unit, amount, false);
  if (value.isBelow(Wide{1} << 31) || value.type == CppType::ap(32, false))
    return value;
  if (value.fits(32, false))
    return cast(value, 32, false);
  const Expr limit = literal(static_cast<int>(most));
  Expr limited = choose(compare(value, "<", limit), toNative(cast(value, 31, false)), limit, {});
  limited.range = Interval{0, most};
  return limited;
}

Expr shiftOf(Unit &unit, const Op &op) {
  const Op &value = *op.operands[0];
  const Expr amount = amountOf(unit, *op.operands[1], op.width());
  if (op.is(Opcode::Shl)) {
    // A product grows by itself, where a shift would need a cast.
    const Expr shifted = valueOf(unit, value);
    if (amount.isBelow(11) && amount.range->isPoint() &&
        (op.isStatic || shifted.type.width < op.width()))
      return arithmetic(Opcode::Mul, shifted, literal(1 << amount.range->low), op.width());
    return shiftLeft(shifted, amount, op.width());
  }
  return shiftRight(exactValueOf(unit, value, op.is(Opcode::AShr)), amount);
}

Expr divisionOf(Unit &unit, const Op &op) {
  const bool isSigned = op.is(Opcode::SDiv) || op.is(Opcode::SRem);
  const Expr dividend = exactValueOf(unit, *op.operands[0], isSigned);
  Expr divisor = exactValueOf(unit, *op.operands[1], isSigned);
  if (divisor.mayEqual(0))
    divisor = exact(choose(compare(divisor, "==", literal(0)), literal(1), divisor,
                           CppType::ap(op.width(), isSigned)),
                    op.width(), isSigned);
  return divide(dividend, op.is(Opcode::UDiv) || op.is(Opcode::SDiv) ? "/" : "%", divisor);
}

Expr extremeOf(Unit &unit, const Op &op) {
  const bool isSigned = op.is(Opcode::SMin) || op.is(Opcode::SMax);
  const Expr a = exactValueOf(unit, *op.operands[0], isSigned);
  const Expr b = exactValueOf(unit, *op.operands[1], isSigned);
  return choose(compare(a, op.is(Opcode::UMin) || op.is(Opcode::SMin) ? "<" : ">", b), a, b,
                CppType::ap(op.width(), isSigned));
}

/// The indices along its lane for which a static value is being written, if they are few enough to
/// try each.
std::vector<unsigned> indicesFor(Unit &unit, const Op &op) {
  constexpr unsigned mostIndices = 256;
  if (!op.isStatic || op.lanes.size() != 1 || op.lanes.front()->count > mostIndices)
    return {};
  const auto found = unit.liveIndices.find(op.lanes.front());
  if (found != unit.liveIndices.end())
    return found->second;
  const auto all = llvm::seq(op.lanes.front()->count);
  return {all.begin(), all.end()};
}

/// `lane - 1`, for a formula that comes to no more than that in the lanes that use it.
std::optional<Expr> asShiftedIndex(Unit &unit, const Op &op) {
  if (op.isLeaf() || op.width() < 2 || op.width() > 32 || op.lanes.size() != 1 ||
      !unit.liveIndices.contains(op.lanes.front()))
    return std::nullopt;
  const std::vector<unsigned> indices = indicesFor(unit, op);
  const auto shiftAt = [&](unsigned index) {
    return static_cast<int64_t>(evaluateStatic(op, index).getZExtValue()) - index;
  };
  if (indices.empty() || !llvm::all_equal(llvm::map_range(indices, shiftAt)) ||
      !llvm::isInt<16>(shiftAt(indices.front())))
    return std::nullopt;
  const auto shift = static_cast<int>(shiftAt(indices.front()));
  Expr value = unit.laneIndices[op.lanes.front()];
  if (shift != 0)
    value = arithmetic(shift < 0 ? Opcode::Sub : Opcode::Add, value, literal(std::abs(shift)), 32);
  value.range = Interval{Wide{indices.front()} + shift, Wide{indices.back()} + shift};
  return value;
}

Expr selectionOf(Unit &unit, const Op &op) {
  const Op &test = *op.operands[0];
  if (&test == unit.guard && test.lanes.empty())
    return valueOf(unit, *op.operands[1]);
  const CppType type = typeOf(unit, op);
  std::array<std::vector<unsigned>, 2> takers;
  for (const unsigned index : indicesFor(unit, test))
    takers[evaluateStatic(test, index).isOne()].push_back(index);
  const auto armOf = [&](bool isTrue) {
    const llvm::SaveAndRestore outer(unit.liveIndices);
    if (!takers[isTrue].empty())
      unit.liveIndices[test.lanes.front()] = takers[isTrue];
    const Op &arm = *op.operands[isTrue ? 1 : 2];
    return type.kind == Kind::Bool ? conditionOf(unit, arm) : valueOf(unit, arm, type.isSigned);
  };
  if (takers[0].empty() != takers[1].empty())
    return armOf(takers[0].empty());
  const Expr condition = conditionOf(unit, test);
  const Expr ifTrue = armOf(true);
  return choose(condition, ifTrue, armOf(false), type);
}

Expr extractionOf(Unit &unit, const Op &op) {
  const Op &whole = *op.operands[0];
  const Op &start = *op.operands[1];
  Expr word = valueOf(unit, whole);
  const bool isInside =
      start.unsignedRange() && start.unsignedRange()->high + op.width() <= whole.width();
  const bool isSliceable = word.type.kind == Kind::Ap && word.type.width >= whole.width() &&
                           word.precedence == Precedence::Postfix;
  if (start.isZero() && isInside && !(isSliceable && whole.width() > 64))
    return word;
  if (isInside && isSliceable && (start.isStatic || start.is(Opcode::Constant)))
    return sliceOf(word, exactValueOf(unit, start, false), op.width());
  return shiftRight(isInside ? word : exact(word, whole.width(), false),
                    amountOf(unit, start, whole.width()));
}

Expr concatenationOf(Unit &unit, const Op &op) {
  std::optional<Expr> whole;
  unsigned offset = op.width();
  for (const Op *part : llvm::reverse(op.operands)) {
    const bool isHighest = offset == op.width();
    offset -= part->width();
    if (part->isZero())
      continue;
    Expr piece = isHighest ? valueOf(unit, *part) : exactValueOf(unit, *part, false);
    if (offset > 0)
      piece = shiftLeft(piece, literal(static_cast<int>(offset)), op.width());
    // A sum keeps a subscript affine for whoever reads it next.
    whole = whole ? arithmetic(op.isStatic ? Opcode::Add : Opcode::Or, *whole, piece, op.width())
                  : piece;
  }
  return whole.value_or(literal(0));
}

Expr pickOf(Unit &unit, const Op &op) {
  const auto count = static_cast<int>(op.lane->count);
  Expr index = exactValueOf(unit, *op.operands[1], false);
  if (!index.isBelow(count)) {
    index = choose(compare(index, "<", literal(count)), toNative(exact(index, 31, false)),
                   literal(0), {});
    index.range = Interval{0, count - 1};
  }
  const Expr outer = std::exchange(unit.laneIndices[op.lane], index);
  const llvm::SaveAndRestore live(unit.liveIndices);
  unit.liveIndices.erase(op.lane);
  Expr picked = valueOf(unit, *op.operands[0]);
  unit.laneIndices[op.lane] = outer;
  return picked;
}

Expr floatOperationOf(Unit &unit, const Op &op) {
  const CppType type = typeOf(unit, op);
  const Expr a = valueOf(unit, *op.operands[0]);
  const auto binary = [&](std::string_view symbol) {
    return infix(a, symbol, valueOf(unit, *op.operands[1]), type);
  };
  const auto call = [&](std::string_view function) {
    unit.includes.insert("cmath");
    const std::string rest =
        op.operands.size() > 1 ? ", " + valueOf(unit, *op.operands[1]).text : "";
    return Expr::primary(fmt::format("std::{}({}{})", function, a.text, rest), type);
  };
  switch (op.opcode) {
  case Opcode::FAdd:
    return binary("+");
  case Opcode::FSub:
    return binary("-");
  case Opcode::FMul:
    return binary("*");
  case Opcode::FDiv:
    return binary("/");
  case Opcode::FEq:
    return binary("==");
  case Opcode::FLt:
    return binary("<");
  case Opcode::FLe:
    return binary("<=");
  case Opcode::FNeg:
    return prefix("-", a, type);
  case Opcode::FSqrt:
    return call("sqrt");
  case Opcode::FAbs:
    return call("fabs");
  case Opcode::FMin:
    return call("fmin");
  case Opcode::FMax:
    return call("fmax");
  case Opcode::FConvert:
    return Expr::primary(fmt::format("{}({})", type.spelling(), a.text), type);
  case Opcode::FloatToSInt:
  case Opcode::FloatToUInt: {
    // Unlike a C cast, this is defined for every float.
    const CppType integer = CppType::ap(op.width(), op.is(Opcode::FloatToSInt));
    return Expr::primary(fmt::format("{}({})", integer.spelling(), a.text), integer);
  }
  default:
    bug(op.location, fmt::format("no C++ for '{}'", nameOf(op.opcode)));
  }
}

Expr indexOf(Unit &unit, const Op &op) {
  Expr index = elementOf(unit, unit.use(&op));
  if (const Range count = op.loop->count()->unsignedRange(); count && index.range)
    index.range = Interval{0, std::clamp<Wide>(count->high - 1, 0, index.range->high)};
  return index;
}

Expr inputOf(Unit &unit, const Port &port) {
  if (port.isAddressUsed)
    return Expr::primary(fmt::format("uint64_t({}{})",
                                     port.passing == Port::Passing::Reference ? "&" : "",
                                     unit.use(&port).name),
                         CppType::native(64, false));
  return fromPortType(unit, port.element, unit.use(&port).name);
}

Expr expressionFor(Unit &unit, const Op &op) {
  switch (op.opcode) {
  case Opcode::Input:
    return inputOf(unit, *op.port);
  case Opcode::LaneIndex:
    return unit.laneIndices[op.lane];
  case Opcode::Index:
    return indexOf(unit, op);
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Mul:
    return sumOf(unit, op);
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return divisionOf(unit, op);
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
    return bitwiseOf(unit, op);
  case Opcode::Not:
    return negationOf(unit, *op.operands[0]);
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
    return shiftOf(unit, op);
  case Opcode::UMin:
  case Opcode::UMax:
  case Opcode::SMin:
  case Opcode::SMax:
    return extremeOf(unit, op);
  case Opcode::Eq:
  case Opcode::ULt:
  case Opcode::SLt:
    return comparisonOf(unit, op, false);
  case Opcode::Select:
    return selectionOf(unit, op);
  case Opcode::ZExt:
  case Opcode::SExt:
    return exactValueOf(unit, *op.operands[0], op.is(Opcode::SExt));
  case Opcode::Extract:
    return extractionOf(unit, op);
  case Opcode::Concat:
    return concatenationOf(unit, op);
  case Opcode::Argument:
    return valueOf(unit, *op.operands[0], typeOf(unit, op).isSigned);
  case Opcode::Bitcast:
    return bitcast(unit, valueOf(unit, *op.operands[0]), op.width(), op.type.isFloat);
  case Opcode::SIntToFloat:
  case Opcode::UIntToFloat:
    return integerToFloat(unit, exactValueOf(unit, *op.operands[0], op.is(Opcode::SIntToFloat)),
                          typeOf(unit, op));
  case Opcode::Pick:
    return pickOf(unit, op);
  case Opcode::Load:
  case Opcode::Read:
    return fetch(unit, op);
  case Opcode::CanRead:
  case Opcode::CanWrite: {
    if (const Port *port = op.channel->port; port && isDirectIo(unit.kernel, *port))
      return Expr::primary(
          streamMember(unit, *op.channel, op.is(Opcode::CanRead) ? "valid()" : "ready()"),
          CppType::boolean());
    const std::string test =
        streamMember(unit, *op.channel, op.is(Opcode::CanRead) ? "empty" : "full");
    return prefix("!", Expr::primary(test + "()", CppType::boolean()), CppType::boolean());
  }
  default:
    return floatOperationOf(unit, op);
  }
}

} // namespace

CppType typeOf(const Unit &unit, const Op &op) {
  const bool isSliced = op.is(Opcode::Pack) || op.is(Opcode::Insert);
  return isSliced ? CppType::ap(op.width(), unit.plan.isSigned(op))
                  : CppType::of(op.type, unit.plan.isSigned(op));
}

Expr constantOf(Unit &unit, const llvm::APInt &bits, Type type, bool isSigned) {
  if (type.isFloat) {
    const std::optional<Expr> finite = floatLiteral(bits);
    return finite ? *finite : bitcast(unit, literal(bits, false), type.width, true);
  }
  Expr value = literal(bits, isSigned);
  if (value.range)
    return value;
  // Digits in a string are parsed at run time, so each such constant is made once.
  std::string &name = unit.helpers[value.text];
  if (name.empty()) {
    name = unit.globals.take("constant");
    unit.smallTables.line(
        fmt::format("static const {} {} = {};", value.type.spelling(), name, value.text));
  }
  return Expr::primary(unit.tableNamespace + "::" + name, value.type);
}

Expr valueOf(Unit &unit, const Op &op, bool prefersSigned) {
  if (op.is(Opcode::Constant))
    return constantOf(unit, op.value, op.type, prefersSigned);
  if (const Statement *definition = unit.plan.definitionOf(&op))
    return refined(elementOf(unit, unit.use(definition)), op);
  if (std::optional<Expr> index = asShiftedIndex(unit, op))
    return *index;
  if (int room = 48; op.isStatic && !isShortExpression(op, room))
    return refined(tabulate(unit, op), op);
  return compute(unit, op);
}

Expr exactValueOf(Unit &unit, const Op &op, bool isSigned) {
  return refined(exact(valueOf(unit, op, isSigned), op.width(), isSigned), op);
}

Expr conditionOf(Unit &unit, const Op &op) {
  if (op.is(Opcode::Constant))
    return Expr::primary(op.isZero() ? "false" : "true", CppType::boolean());
  return toBool(valueOf(unit, op));
}

Expr negationOf(Unit &unit, const Op &value) {
  if (value.width() > 1)
    return complement(valueOf(unit, value), value.width());
  if (isNested(unit, value) &&
      (value.is(Opcode::Eq) || value.is(Opcode::ULt) || value.is(Opcode::SLt)))
    return comparisonOf(unit, value, true);
  if (isNested(unit, value) && value.is(Opcode::Not))
    return conditionOf(unit, *value.operands[0]);
  if (isNested(unit, value) && !value.isStatic && (value.is(Opcode::And) || value.is(Opcode::Or))) {
    const Expr left = negationOf(unit, *value.operands[0]);
    return infix(left, value.is(Opcode::And) ? "||" : "&&", negationOf(unit, *value.operands[1]),
                 CppType::boolean());
  }
  return prefix("!", conditionOf(unit, value), CppType::boolean());
}

Expr compute(Unit &unit, const Op &op) {
  Expr value = refined(expressionFor(unit, op), op);
  unit.widest = std::max({unit.widest, value.type.width, op.width()});
  return value;
}

std::string assignable(const Expr &value, CppType type) {
  if (type.kind == Kind::Bool)
    return value.text == "0" ? "false" : value.text == "1" ? "true" : toBool(value).text;
  const bool isBitProxy = value.type.kind == Kind::Opaque && value.type.width == 1;
  return isBitProxy ? toBool(value).text : value.text;
}

Expr elementOf(Unit &unit, const Symbol &symbol) {
  std::string text = symbol.name;
  for (const Lane *lane : symbol.dimensions)
    if (lane != unit.function().lane)
      text += '[' + unit.laneIndices[lane].text + ']';
  return Expr::primary(std::move(text), symbol.type);
}

Expr sliceOf(const Expr &word, const Expr &offset, unsigned width) {
  const CppType type{Kind::Opaque, width, false};
  const Expr low = toNative(offset);
  if (width == 1)
    return Expr::primary(fmt::format("{}[{}]", word.text, low.text), type);
  const auto span = static_cast<int>(width - 1);
  const Expr high = low.range && low.range->isPoint()
                        ? literal(static_cast<int>(low.range->low) + span)
                        : arithmetic(Opcode::Add, low, literal(span), 32);
  return Expr::primary(fmt::format("{}.range({}, {})", word.text, high.text, low.text), type);
}

} // namespace weir::hls
