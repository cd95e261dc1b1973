#include "Expressions.h"

#include "weir/Passes/NamePorts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::rtl {
namespace {

using Kind = Net::Kind;

/// Whether it selects bits of a name. The low bits of a shift are printed as a cast instead, so
/// that the rest of the shifted word is never stored.
bool isSelection(const Net &net) {
  if (net.is(Opcode::Extract))
    return !net.operands[0]->is(Opcode::LShr) || !net.operands[1].isZero();
  return net.is(Opcode::Pick);
}

bool isRenaming(const Net &net) {
  return isSelection(net) || net.is(Opcode::ZExt) || net.is(Opcode::SExt) || net.is(Opcode::Not);
}

bool alwaysHasName(const Net &net) {
  if (net.isStatic())
    return net.kind == Kind::Table;
  // A product takes its width from its target.
  return net.kind != Kind::Logic || net.is(Opcode::Mul) || net.is(Opcode::Pack) ||
         net.is(Opcode::Bundle) || (!net.name.empty() && (net.lanes.empty() || !isRenaming(net)));
}

const char *symbolOf(Opcode opcode) {
  static const std::map<Opcode, const char *> symbols = {
      {Opcode::Add, "+"},    {Opcode::Sub, "-"},  {Opcode::Mul, "*"},  {Opcode::UDiv, "/"},
      {Opcode::SDiv, "/"},   {Opcode::URem, "%"}, {Opcode::SRem, "%"}, {Opcode::And, "&"},
      {Opcode::Or, "|"},     {Opcode::Xor, "^"},  {Opcode::Shl, "<<"}, {Opcode::LShr, ">>"},
      {Opcode::AShr, ">>>"}, {Opcode::Eq, "=="},  {Opcode::ULt, "<"},  {Opcode::SLt, "<"}};
  return symbols.at(opcode);
}

} // namespace

void Index::add(const Index &other, int64_t factor) {
  constant += other.constant * factor;
  for (const auto &[text, coefficient] : other.terms) {
    const auto same = llvm::find_if(terms, [&](const auto &term) { return term.first == text; });
    (same != terms.end() ? *same : terms.emplace_back(text, 0)).second += coefficient * factor;
  }
  std::erase_if(terms, [](const auto &term) { return term.second == 0; });
}

std::string Index::str() const {
  std::string text;
  const auto append = [&](int64_t coefficient, const std::string &magnitude) {
    text += text.empty() ? (coefficient < 0 ? "-" : "") : (coefficient < 0 ? " - " : " + ");
    text += magnitude;
  };
  for (const auto &[name, coefficient] : terms)
    append(coefficient,
           std::abs(coefficient) == 1 ? name : fmt::format("{}*{}", name, std::abs(coefficient)));
  if (constant != 0 || terms.empty())
    append(constant, std::to_string(std::abs(constant)));
  return text;
}

Expressions::Expressions(const Netlist &source, const Hierarchy &hierarchy)
    : netlist(source), live(hierarchy.live), isNamed(hierarchy.crosses), names(source.nets.size()) {
  chooseNamed();
  for (const Net &net : netlist.nets)
    if (isClockOrReset(net))
      names[net.id] = net.name;
}

void Expressions::enter(const Part &part, bool isDraft) {
  numbersNames = isDraft;
  counters.clear();
  taken = {{netlist.name, 0}, {"ap_clk", 0}, {"ap_rst", 0}, {"ap_rst_n", 0}};
  if (part.parent == nullptr)
    for (const Signal &signal : netlist.signals)
      taken[signal.name];
  Part::Nets visible = part.inputs;
  visible.insert_range(part.outputs);
  visible.insert_range(part.nets);
  for (const Part *child : part.children)
    visible.insert_range(child->outputs);
  for (const Net *net : visible) {
    if (net->kind == Kind::Pin && part.parent == nullptr)
      names[net->id] = net->name;
    else if (net->kind == Kind::Table)
      names[net->id] = claim("PER_LANE");
    else if (isNamed[net->id])
      names[net->id] =
          claim(net->name.empty() ? fmt::format("t_{}", weir::nameOf(net->opcode)) : net->name);
  }
}

void Expressions::chooseNamed() {
  const size_t count = netlist.nets.size();
  std::vector<unsigned> uses(count);
  // Logic that several lanes use is computed once, as if it had several users.
  const auto noteUse = [&](Bits net, const Lanes &lanes) {
    uses[net->id] += instances(lanes) > instances(net->lanes) ? 2 : 1;
  };
  for (const Net &net : netlist.nets) {
    if (!live[net.id] || net.isStatic())
      continue;
    for (const Bits operand : net.operands)
      noteUse(operand, net.lanes);
    // Verilog selects bits only of a name.
    if (isSelection(net) || net.is(Opcode::SExt)) {
      const Net &word = *net.operands.front();
      isNamed[word.id] = isNamed[word.id] || !isSelection(word);
    }
  }
  for (const Ram &ram : netlist.rams) {
    for (const Bits input : inputsOf(ram))
      noteUse(input, ram.lanes);
    // Synthesis takes a read and a write for one port only if they name the same address.
    for (const Ram::Access &port : ram.ports)
      if (port.writeEnable && port.readData)
        noteUse(port.address, ram.lanes);
  }
  for (const Instance &instance : netlist.blocks)
    for (const auto &[pin, input] : instance.inputs)
      noteUse(input, instance.output->lanes);
  for (const Netlist::Output &output : netlist.outputs)
    noteUse(output.value, {});
  for (const Message &message : netlist.messages) {
    noteUse(message.when, {});
    for (const Bits argument : message.arguments)
      isNamed[argument->id] = !argument->isStatic();
  }

  constexpr unsigned mostOperators = 5;
  std::vector<unsigned> operators(count);
  for (const Net &net : netlist.nets) {
    if (net.isStatic() || alwaysHasName(net) || isNamed[net.id]) {
      isNamed[net.id] = alwaysHasName(net) || !net.isStatic();
      continue;
    }
    unsigned &inside = operators[net.id];
    for (const Bits operand : net.operands)
      inside += operators[operand->id];
    inside += isRenaming(net) ? 0 : 1;
    isNamed[net.id] = inside > (uses[net.id] > 1 ? 0 : mostOperators);
    inside = isNamed[net.id] ? 0 : inside;
  }
}

std::string Expressions::claim(std::string_view wanted) {
  if (numbersNames)
    return fmt::format("n{}", ++taken[""]);
  std::string base = toIdentifier(wanted);
  if (base.size() > 1 && base.back() == '_')
    base.pop_back();
  if (isReservedWord(base))
    base += "_r";
  std::string name = base;
  while (!taken.try_emplace(name).second)
    name = fmt::format("{}_{}", base, ++taken[base]);
  return name;
}

Scope Expressions::scopeOf(const Lanes &lanes) {
  Scope scope;
  for (const Lane *lane : lanes) {
    std::string &counter = counters[lane];
    if (counter.empty() && lane->origin != nullptr && !lane->origin->indexName.empty())
      counter = claim(lane->origin->indexName);
    else if (counter.empty())
      counter = claim(Netlist::isBankLane(lane) ? "bank" : "lane");
    scope[lane].terms = {{counter, 1}};
  }
  return scope;
}

std::string Expressions::loopOver(const Lane *lane, std::string_view counterType) {
  const std::string counter = scopeOf({lane}).at(lane).str();
  if (lane->count <= vivadoLoopLimit)
    return fmt::format("for ({0} {1} = 0; {1} < {2}; {1}++)", counterType, counter, lane->count);
  return fmt::format("for ({0} {3} = 0; {3} < {2}; {3} += {4}) "
                     "for ({0} {1} = {3}; {1} < {2} && {1} < {3} + {4}; {1}++)",
                     counterType, counter, lane->count, claim(counter + "_first"), vivadoLoopLimit);
}

Index Expressions::instanceIn(const Lanes &lanes, const Scope &scope) {
  Index index;
  uint64_t stride = instances(lanes);
  for (const Lane *lane : lanes)
    index.add(scope.at(lane), static_cast<int64_t>(stride /= lane->count));
  return index;
}

Index Expressions::indexOf(const Net &known, const Scope &scope) const {
  if (known.kind != Kind::Constant && known.kind != Kind::Affine) {
    const std::string text = term(known, scope).text;
    return {0,
            {{known.width < 32 ? fmt::format("{{{}'d0, {}}}", 32 - known.width, text)
                               : fmt::format("32'({})", text),
              1}}};
  }
  Index index{static_cast<int64_t>(known.values.front().getZExtValue())};
  for (const auto &[lane, step] : llvm::zip(known.lanes, known.steps))
    index.add(scope.at(lane), step);
  return index;
}

Scope Expressions::picked(const Net &pick, Scope scope) const {
  Index index = indexOf(*pick.operands[1], scope);
  scope[pick.lane] = std::move(index);
  return scope;
}

std::optional<Expressions::Place> Expressions::placeOf(const Net &net, const Scope &scope) const {
  if (!nameOf(net).empty()) {
    Place place{&net};
    place.offset.add(instanceIn(net.lanes, scope), net.width);
    return place;
  }
  if (net.is(Opcode::Pick))
    return placeOf(*net.operands[0], picked(net, scope));
  std::optional<Place> place =
      net.is(Opcode::Extract) ? placeOf(*net.operands[0], scope) : std::nullopt;
  if (place)
    place->offset.add(indexOf(*net.operands[1], scope), 1);
  return place;
}

std::string Expressions::select(const Place &place, unsigned width) const {
  const std::string &name = nameOf(*place.vector);
  if (width == place.vector->totalBits())
    return name;
  if (width == 1)
    return fmt::format("{}[{}]", name, place.offset.str());
  if (place.offset.terms.empty())
    return fmt::format("{}[{}:{}]", name, place.offset.constant + width - 1, place.offset.constant);
  return fmt::format("{}[{} +: {}]", name, place.offset.str(), width);
}

std::string Expressions::part(const Net &net, const Scope &scope, const Index &offset,
                              unsigned width) const {
  Place place = *placeOf(net, scope);
  place.offset.add(offset, 1);
  return select(place, width);
}

Expressions::Text Expressions::term(const Net &net, const Scope &scope) const {
  if (const std::optional<Place> place = placeOf(net, scope))
    return {select(*place, net.width)};
  return formula(net, scope);
}

std::string Expressions::operand(Bits net, const Scope &scope) const {
  const Text text = term(*net, scope);
  return text.isCompound ? "(" + text.text + ")" : text.text;
}

/// Lane indices are signed in Verilog, and so is whatever is made of them alone.
std::string Expressions::unsignedOperand(Bits net, const Scope &scope) const {
  const bool mayBeSigned = !net->lanes.empty() && !placeOf(*net, scope) && !net->is(Opcode::ZExt);
  return mayBeSigned ? "$unsigned(" + use(net, scope) + ")" : operand(net, scope);
}

Expressions::Text Expressions::arithmetic(const Net &net, const Scope &scope) const {
  const Bits a = net.operands[0];
  const Bits b = net.operands[1];
  const auto joined = [&](const std::string &left, const std::string &right) {
    return fmt::format("{} {} {}", left, symbolOf(net.opcode), right);
  };
  const auto asSigned = [&](Bits side) { return "$signed(" + use(side, scope) + ")"; };
  switch (net.opcode) {
  case Opcode::AShr:
    return {"$unsigned(" + joined(asSigned(a), operand(b, scope)) + ")"};
  case Opcode::SDiv:
  case Opcode::SRem:
    return {"$unsigned(" + joined(asSigned(a), asSigned(b)) + ")"};
  case Opcode::SLt:
    return {joined(asSigned(a), asSigned(b)), true};
  case Opcode::Mul: {
    if (net.isSigned)
      return {joined(asSigned(a), asSigned(b)), true};
    // A narrow operand must keep its own width.
    const auto factor = [&](Bits side) {
      return term(*side, scope).isCompound || side->is(Opcode::Not) ? "{" + use(side, scope) + "}"
                                                                    : unsignedOperand(side, scope);
    };
    return {joined(factor(a), factor(b)), true};
  }
  case Opcode::ULt:
  case Opcode::UDiv:
  case Opcode::URem:
    return {joined(unsignedOperand(a, scope), unsignedOperand(b, scope)), true};
  default:
    const bool isChain = a->is(net.opcode) && !net.is(Opcode::Eq);
    return {joined(isChain ? use(a, scope) : operand(a, scope), operand(b, scope)), true};
  }
}

Expressions::Text Expressions::formula(const Net &net, const Scope &scope) const {
  if (net.kind == Kind::Constant)
    return {literal(net.values.front())};
  if (net.kind == Kind::Affine)
    return {fmt::format(net.width > 32 ? fmt::runtime("{{{2}'d0, 32'({1})}}")
                                       : fmt::runtime("{0}'({1})"),
                        net.width, indexOf(net, scope).str(), net.width - 32)};
  const Bits first = net.operands.front();
  switch (net.opcode) {
  case Opcode::Not:
    if (first->is(Opcode::Eq) && nameOf(*first).empty())
      return {operand(first->operands[0], scope) + " != " + operand(first->operands[1], scope),
              true};
    return {"~" + operand(first, scope)};
  case Opcode::Select:
    return {fmt::format("{} ? {} : {}", operand(first, scope), operand(net.operands[1], scope),
                        net.operands[2]->is(Opcode::Select) ? use(net.operands[2], scope)
                                                            : operand(net.operands[2], scope)),
            true};
  case Opcode::ZExt:
    return {fmt::format("{{{}, {}}}", literal(llvm::APInt(net.width - first.width(), 0)),
                        use(first, scope))};
  case Opcode::SExt:
    return {fmt::format("{{{{{}{{{}}}}}, {}}}", net.width - first.width(),
                        part(*first, scope, {first.width() - 1}, 1), use(first, scope))};
  case Opcode::Pick:
    return term(*first, picked(net, scope));
  case Opcode::Extract:
    if (placeOf(*first, scope))
      return {part(*first, scope, indexOf(*net.operands[1], scope), net.width)};
    if (net.operands[1].isZero())
      return {fmt::format("{}'({})", net.width, use(first, scope))};
    return {fmt::format("{}'({} >> {})", net.width, operand(first, scope),
                        operand(net.operands[1], scope))};
  case Opcode::Concat: {
    std::vector<std::string> parts;
    for (const Bits piece : llvm::reverse(net.operands))
      parts.push_back(use(piece, scope));
    return {fmt::format("{{{}}}", fmt::join(parts, ", "))};
  }
  default:
    return arithmetic(net, scope);
  }
}

std::string literal(const llvm::APInt &value) {
  const unsigned width = value.getBitWidth();
  constexpr unsigned longest = 256;
  if (width == 1)
    return value.isZero() ? "1'b0" : "1'b1";
  // Verilator limits the width of one number.
  if (value.getActiveBits() < 16 && width <= 32768)
    return fmt::format("{}'d{}", width, value.getZExtValue());
  if (width <= longest)
    return fmt::format("{}'h{}", width, llvm::StringRef(llvm::toString(value, 16, false)).lower());
  std::vector<std::string> parts;
  for (unsigned low = 0; low < width; low += longest)
    parts.push_back(literal(value.extractBits(std::min(longest, width - low), low)));
  std::ranges::reverse(parts);
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string rangeOf(uint64_t bits) { return bits == 1 ? "" : fmt::format("[{}:0] ", bits - 1); }

/// Text that cannot end a line comment.
static std::string commentSafe(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](char c) { return !llvm::isPrint(c) || c == '\\'; }, '?');
  return safe;
}

void Lines::add(std::string_view code, std::string_view comment) {
  constexpr size_t columns = 100;
  for (size_t indent = size_t{2} * depth;; indent = 2 * depth + 4) {
    const size_t room = columns - std::min<size_t>(indent, columns / 2);
    size_t end = code.size() <= room ? std::string_view::npos : code.rfind(' ', room);
    if (code.size() > room && end == std::string_view::npos)
      end = code.find(' ');
    text.append(indent, ' ').append(code.substr(0, end));
    if (end == std::string_view::npos)
      break;
    text += '\n';
    code.remove_prefix(end + 1);
  }
  if (hasComments && !comment.empty())
    text.append(code.empty() ? "// " : "  // ").append(commentSafe(comment));
  text += '\n';
}

void Lines::verbatim(std::string_view line) { text.append(line).append("\n"); }

void Lines::open(std::string_view code) {
  if (!code.empty())
    add(code);
  ++depth;
}

void Lines::close(std::string_view code) {
  --depth;
  if (!code.empty())
    add(code);
}

} // namespace weir::rtl
