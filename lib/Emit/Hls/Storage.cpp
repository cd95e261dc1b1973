// Memories and streams: their declarations, and the text of an access.

#include "Unit.h"

#include "weir/Analysis/Trips.h"

#include "weir/Graph/Arguments.h"
#include "weir/Graph/Calls.h"
#include "weir/Graph/Pointers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weir::hls {
namespace {

/// Within its function: one that stays a function declares only what each call starts afresh.
bool isRepeated(const Block *block) {
  for (; block != nullptr && calleeOf(*block).empty(); block = block->parent)
    if (block->kind == Block::Kind::Loop)
      return true;
  return false;
}

/// Whether each iteration of a loop around tasks starts the array afresh. Declared without
/// `static`, it can then be ping-pong memory.
bool startsAfresh(const Unit &unit, const Memory &memory) {
  bool found = false;
  walkNested(unit.plan.body.top, [&](const Op &op, llvm::ArrayRef<Loop *> loops) {
    if (isRegion(op) && !loops.empty())
      found |= llvm::any_of(loops.back()->info->dependences, [&](const DependenceFact &fact) {
        return fact.memory == &memory && fact.kind == DependenceFact::Kind::ReadAfterWrite &&
               !fact.distance && !fact.pragma;
      });
  });
  return found;
}

void writeMemoryPragmas(Unit &unit, const Memory &memory, const std::string &name) {
  Writer &out = unit.out();
  if (memory.isRegisters() && !memory.dimensions.empty())
    out.pragma(fmt::format("HLS array_partition variable={} type=complete dim=0", name));
  else
    for (const auto [position, dimension] : llvm::enumerate(memory.dimensions))
      if (dimension.isBanked)
        out.pragma(fmt::format("HLS array_partition variable={} type=complete dim={}", name,
                               position + 1));
  for (const std::string &line : repeatsOf(unit, memory, name))
    out.pragma(line);
}

void declareMemory(Unit &unit, const Memory &memory, const Block &function) {
  const DataType *port = unit.portTypes.contains(&memory) ? unit.portTypes.at(&memory) : nullptr;
  const CppType type = port != nullptr ? CppType::native(port->bits, port->isSigned)
                                       : CppType::of(memory.element, memory.isSigned);
  const std::string spelling = port != nullptr ? port->spelling : type.spelling();
  const std::string dimensions = dimensionsOf(memory);
  const Symbol &symbol = unit.declare(
      &memory, {.name = unit.locals.take(memory.name),
                .type = type,
                .parameter = spelling + (dimensions.empty() ? " &$" : " $" + dimensions)});
  unit.widest = std::max(unit.widest, type.width);
  // A function that a loop calls must keep what the source declared outside that loop.
  const bool isFresh = function.kind == Block::Kind::Dataflow && startsAfresh(unit, memory);
  const bool isStatic = memory.isStatic || (isRepeated(&function) && !isFresh);
  const std::string head =
      fmt::format("{}{} {}{}", isStatic ? "static " : "", spelling, symbol.name, dimensions);
  if (!memory.contents.empty())
    writeContents(unit, unit.out(), head, memory, type);
  else
    unit.out().line(head + (dimensions.empty() ? " = 0;" : ";"));
  writeMemoryPragmas(unit, memory, symbol.name);
}

void declareChannel(Unit &unit, const Channel &channel, const Block &function) {
  unit.includes.insert("hls_stream.h");
  const CppType type = CppType::of(channel.element, unit.plan.signedChannels.contains(&channel));
  const std::string stream = fmt::format("hls::stream<{}>", type.spelling());
  const Symbol &symbol = unit.declare(
      &channel,
      {.name = unit.locals.take(channel.name), .type = type, .parameter = stream + " &$"});
  unit.widest = std::max(unit.widest, type.width);
  const bool outlivesCall = function.kind == Block::Kind::Dataflow &&
                            llvm::any_of(function.items, [](const Block::Item &item) {
                              return isFreeRunning(*item.block->task);
                            });
  // A task that a loop calls may leave words for its next run.
  const bool isStatic =
      channel.isStatic ||
      (channel.isDeclared && function.kind == Block::Kind::Task && isRepeated(&function));
  const std::string_view storage = outlivesCall ? "hls_thread_local " : isStatic ? "static " : "";
  unit.out().line(fmt::format("{0}{1} {2}(\"{2}\");", storage, stream, symbol.name));
  unit.out().pragma(fmt::format("HLS stream variable={} depth={}", symbol.name,
                                channel.depth + channel.vitisMargin));
  repeatPragmas(unit, channel.pragmas, symbol.name);
}

/// An access is in bounds, so its subscript needs a cast only if two values with the same low
/// bits are possible there.
Expr subscriptOf(Unit &unit, const Op &subscript, uint64_t size) {
  const bool isSigned = mayBeNegative(subscript, size);
  Expr value = valueOf(unit, subscript, isSigned);
  if (value.range && size != 0 && subscript.width() < Interval::maxBits) {
    const Wide modulus = Wide{1} << subscript.width();
    const Wide bound = std::min<Wide>(size, modulus);
    if (value.range->low >= bound - modulus && value.range->high < modulus &&
        value.range->high >= 0 && value.range->low < bound)
      value.range =
          Interval{std::max<Wide>(value.range->low, 0), std::min(value.range->high, bound - 1)};
  }
  value = exact(value, subscript.width(), isSigned);
  const bool isVariable =
      (subscript.is(Opcode::ZExt) ? *subscript.operands[0] : subscript).isLeaf();
  return value.type.kind == CppType::Kind::Opaque && value.precedence == Precedence::Postfix &&
                 !isVariable
             ? cast(value, value.type.width, value.type.isSigned)
             : value;
}

/// `high * scale + low`
Expr recompose(const Expr &high, uint64_t scale, const Expr &low) {
  if (high.text == "0")
    return low;
  const Expr factor = literal(llvm::APInt(64, scale), false);
  const bool isLiteral = high.range && high.range->isPoint() && high.range->low * scale < INT32_MAX;
  const Expr base = isLiteral    ? literal(static_cast<int>(high.range->low * scale))
                    : scale == 1 ? high
                                 : arithmetic(Opcode::Mul, high, factor, 64);
  return low.text == "0" ? base : arithmetic(Opcode::Add, base, low, 64);
}

/// A port keeps its source shape, so a bank and an address become one subscript again.
std::string sourceSubscriptsOf(Unit &unit, const Op &op, const Port &port) {
  const llvm::ArrayRef<Op *> subscripts = op.subscripts();
  const auto subscriptAt = [&](size_t position) {
    return subscriptOf(unit, *subscripts[position],
                       op.memory != nullptr ? op.memory->dimensions[position].size
                                            : port.shape[position]);
  };
  std::string text;
  for (size_t position = 0, source = 0; position < subscripts.size(); ++position, ++source) {
    Expr value = subscriptAt(position);
    const Split::Kind split = op.memory != nullptr && source < port.splits.size()
                                  ? port.splits[source].kind
                                  : Split::Kind::None;
    if (split == Split::Kind::Cyclic || split == Split::Kind::Block) {
      ++position;
      value = recompose(value, op.memory->dimensions[position].size, subscriptAt(position));
    }
    text += '[' + value.text + ']';
  }
  return text;
}

const Port *portOf(const Op &op) {
  return op.memory != nullptr ? op.memory->port : op.channel->port;
}

bool isStream(const Op &op) {
  return op.channel != nullptr &&
         (op.channel->port == nullptr || op.channel->port->passing == Port::Passing::Stream);
}

/// A read of a streamed array takes a beat, so no optimiser may drop it or move it under a branch.
/// A class cannot be read as `volatile`, so there a `volatile` variable needs all of its bits.
Expr takeBeat(Unit &unit, const Port &port, const std::string &element) {
  using Kind = DataType::Kind;
  const DataType &type = port.element;
  if (llvm::is_contained({Kind::Bool, Kind::Integer, Kind::Enum, Kind::Float}, type.kind) &&
      !port.isReinterpreted)
    return fromPortType(
        unit, type, fmt::format("static_cast<const volatile {} &>({})", type.spelling, element));
  const Expr word = fromPortType(unit, type, element);
  const auto define = [](Writer &out, const std::string &name) {
    out.open(fmt::format("template <typename Word> static Word {}(Word word)", name));
    out.pragma("HLS inline");
    out.line("volatile bool taken = word != 0;");
    out.line("(void)&taken;");
    out.line("return word;");
    out.close();
  };
  return Expr::primary(fmt::format("{}({})", unit.helper("take", "take", define), word.text),
                       word.type);
}

bool isDeclaredVolatile(const Port &port) {
  const llvm::StringRef declaration = port.declaration;
  return declaration.starts_with("volatile ") || declaration.starts_with("const volatile ");
}

std::string placeInPort(Unit &unit, const Op &op, const Port &port) {
  const std::string name = unit.use(&port).name;
  const std::string type = fmt::format("{}{}{}", op.width() != 0 ? "const " : "",
                                       port.isVolatile ? "volatile " : "", port.element.spelling);
  const bool isReference = port.passing == Port::Passing::Reference;
  std::string subscripts = sourceSubscriptsOf(unit, op, port);
  if (port.isReinterpreted)
    return fmt::format("(({} *){}{}){}", type, isReference ? "&" : "", name,
                       subscripts.empty() ? "[0]" : subscripts);
  // The word of a reshaped port is a whole row.
  if (port.element.kind == DataType::Kind::Array)
    return name + subscripts;
  // An array of one element may be a scalar port.
  if (subscripts.empty() && !isReference)
    for (auto rank = std::max<ptrdiff_t>(llvm::count(port.declaration, '['), 1); rank > 0; --rank)
      subscripts += "[0]";
  std::string place = name + subscripts;
  if (isReference && !subscripts.empty())
    place = subscripts == "[0]" ? name : fmt::format("(&{}){}", name, subscripts);
  // A struct has no volatile copy constructor or assignment.
  if (port.element.kind == DataType::Kind::Struct)
    return isDeclaredVolatile(port)
               ? fmt::format("const_cast<{} &>({})", port.element.spelling, place)
               : place;
  return port.isVolatile && !isDeclaredVolatile(port)
             ? fmt::format("static_cast<{} &>({})", type, place)
             : place;
}

/// A volatile `ap_int` or `ap_fixed` can only be copied, to and from its own type.
std::string copied(const Port &port, const std::string &value) {
  const bool isClass =
      port.element.kind == DataType::Kind::ApInt || port.element.kind == DataType::Kind::ApFixed;
  return isClass && port.passing != Port::Passing::Stream &&
                 (port.isVolatile || isDeclaredVolatile(port))
             ? fmt::format("{}({})", port.element.spelling, value)
             : value;
}

const Symbol &localOf(Unit &unit, const Op &op) {
  if (op.channel != nullptr)
    return unit.use(op.channel);
  return isRom(*op.memory) ? useTable(unit, *op.memory) : unit.use(op.memory);
}

} // namespace

void preparePassedArrays(Unit &unit) {
  for (const std::vector<Memory *> &set : findCounterparts(unit.kernel)) {
    const auto port = llvm::find_if(set, [](const Memory *memory) {
      return memory->port != nullptr && memory->port->element.kind == DataType::Kind::Integer &&
             memory->port->element.bits <= 64;
    });
    for (const Memory *memory : set) {
      if (memory->port != nullptr || memory->dimensions.empty())
        continue;
      if (isRom(*memory))
        passTable(unit, *memory);
      else if (port != set.end() && memory->element == (*port)->element)
        unit.portTypes[memory] = &(*port)->port->element;
    }
  }
}

void declareStorage(Unit &unit, const Block &function) {
  for (const Memory *memory : function.memories)
    declareMemory(unit, *memory, function);
  for (const Channel *channel : function.channels)
    declareChannel(unit, *channel, function);
  if (!function.memories.empty() || !function.channels.empty())
    unit.out().blankLine();
}

std::string placeOf(Unit &unit, const Op &op) {
  if (const Port *port = portOf(op))
    return placeInPort(unit, op, *port);
  std::string text = localOf(unit, op).name;
  for (const auto [subscript, dimension] : llvm::zip(op.subscripts(), op.memory->dimensions))
    text += '[' + subscriptOf(unit, *subscript, dimension.size).text + ']';
  return text;
}

std::string streamMember(Unit &unit, const Channel &channel, std::string_view method) {
  const Port *port = channel.port;
  if (port == nullptr)
    return fmt::format("{}.{}", unit.use(&channel).name, method);
  const std::string subscripts = memberSubscripts(*port);
  const bool isPointer = subscripts.empty() && port->declaration.find('&') == std::string::npos;
  return fmt::format("{}{}{}{}", unit.use(&argumentOf(unit.kernel, *port)).name, subscripts,
                     isPointer ? "->" : ".", method);
}

void writeFence(Unit &unit, const Op &op) {
  std::string object =
      isStream(op) ? streamMember(unit, *op.channel, "") : unit.use(portOf(op)).name;
  if (isStream(op))
    object = object.ends_with('.') ? object.substr(0, object.size() - 1)
                                   : '*' + object.substr(0, object.size() - 2);
  std::set<std::string> &earlier = unit.function().fenced;
  earlier.erase(object);
  if (!earlier.empty()) {
    unit.includes.insert("hls_fence.h");
    unit.out().line(fmt::format("hls::fence({{{}}}, {{{}}});", fmt::join(earlier, ", "), object));
  }
  earlier.insert(object);
}

Expr fetch(Unit &unit, const Op &op) {
  const std::string object =
      isStream(op) ? streamMember(unit, *op.channel, "read()") : placeOf(unit, op);
  if (const Port *port = portOf(op))
    return op.channel != nullptr && !isStream(op) && !port->isVolatile
               ? takeBeat(unit, *port, copied(*port, object))
               : fromPortType(unit, port->element, copied(*port, object));
  Expr word = Expr::primary(object, localOf(unit, op).type);
  // A table's C type may be wider than its words.
  if (!op.type.isFloat)
    word.range = interpret({}, op.width(), word.type.isSigned);
  return word;
}

std::string send(Unit &unit, const Op &op) {
  const Port *port = portOf(op);
  const CppType type = port != nullptr
                           ? CppType::ap(op.storedValue()->width(), port->element.isSigned)
                           : localOf(unit, op).type;
  const Expr value = valueOf(unit, *op.storedValue(), type.isSigned);
  const std::string text = port != nullptr ? copied(*port, toPortType(unit, port->element, value))
                                           : assignable(value, type);
  if (isStream(op))
    return fmt::format("{}({});", streamMember(unit, *op.channel, "write"), text);
  return fmt::format("{} = {};", placeOf(unit, op), text);
}

} // namespace weir::hls
