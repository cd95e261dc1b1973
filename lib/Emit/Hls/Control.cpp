// Blocks, loops and effects.

#include "Unit.h"

#include "weir/Analysis/VitisRules.h"
#include "weir/Graph/Fence.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Support/SourceText.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace weir::hls {
namespace {

using Kind = Statement::Kind;

void writeScope(Unit &unit, const Block &block) {
  unit.locals.enter();
  const Op *outer = std::exchange(unit.guard, block.guard);
  writeBlock(unit, block);
  unit.guard = outer;
  unit.locals.leave();
}

void writeLaneLoop(Unit &unit, const Block &block) {
  for (const Block::Item &item : block.items)
    if (item.statement != nullptr)
      startReduction(unit, *item.statement);
  openLaneLoop(unit, *block.lane, true);
  writeBlock(unit, block);
  closeLaneLoop(unit, *block.lane);
}

bool isElseOf(const Block *first, const Block *second) {
  return second != nullptr && first->kind == Block::Kind::If && second->kind == Block::Kind::If &&
         isComplement(first->guard, second->guard);
}

std::string_view directionOf(DependenceFact::Kind kind) {
  switch (kind) {
  case DependenceFact::Kind::ReadAfterWrite:
    return "raw";
  case DependenceFact::Kind::WriteAfterRead:
    return "war";
  default:
    return "waw";
  }
}

bool isInsideLoop(const Block *block) {
  while (block->kind == Block::Kind::If)
    block = block->parent;
  return block->kind == Block::Kind::Loop;
}

/// Vitis would otherwise merge a nest that weir left apart, and void its dependence pragmas.
bool staysUnflattened(const Statement &statement) {
  const LoopInfo &info = *statement.op->loop->info;
  return (isInsideLoop(statement.block) && !info.isLeftToFlatten) ||
         (info.flattenOff && findPragma(info.pragmas, "loop_flatten") != nullptr);
}

void writeLoopPragmas(Unit &unit, const Statement &statement) {
  const Loop &loop = *statement.op->loop;
  const LoopInfo &info = *loop.info;
  Writer &out = unit.out();
  if (info.pipelineOff)
    out.pragma("HLS pipeline off");
  else if (loop.isInnermost())
    out.pragma(
        pipelineOf(unit, info.pipelinePragma, info.requestedII, unit.kernel.schedule()[info].ii));
  if (isCanonicalDataflowLoop(loop)) {
    const Op *region = *llvm::find_if(loop.body, std::mem_fn(&Op::isEffect));
    unit.regionsInLoops.insert(region);
    writeDataflowPragma(unit, *region);
  } else if (staysUnflattened(statement)) {
    out.pragma("HLS loop_flatten off");
  }
  const Pragma *hint = findPragma(info.pragmas, "loop_tripcount");
  const bool isAsWritten = hint != nullptr && !info.knownTrips && info.copies == 0 &&
                           info.absorbed.empty() &&
                           llvm::all_of(hint->settings, [&](const Pragma::Option &option) {
                             return numberOf(*hint, option.key).has_value();
                           });
  if (const auto most = info.knownTrips ? info.knownTrips : info.maxTripsHint;
      most && !loop.constantTrips())
    out.pragma("HLS loop_tripcount " +
               (isAsWritten ? hint->options : fmt::format("max={}", *most)));
  writeDependences(unit, info, loop.body);
  repeatPragmas(unit, info.pragmas);
}

/// The counter's own name, unless a value computed from the iteration number bears it.
std::string indexNameOf(const Loop &loop) {
  if (!loop.index->name.empty())
    return std::string(loop.index->name);
  const std::string &name = loop.info->indexName;
  const bool isBorne =
      llvm::any_of(loop.body, [&](const Op *op) { return op->name == name; }) ||
      llvm::any_of(loop.carried, [&](const Carried &each) { return each.variable->name == name; });
  return name.empty() || isBorne ? "trip" : name;
}

std::string forHeaderOf(Unit &unit, const Loop &loop) {
  const Op *bound = printedOperandsOf(*loop.op).front();
  Expr count = exactValueOf(unit, *bound, bound != loop.count());
  CppType type = CppType::ap(loop.count()->width(), false);
  if (count.fits(64, count.mayBeNegative())) {
    count = toNative(count);
    type = count.type.promotesToInt() ? CppType{} : CppType::native(64, false);
  }
  const Symbol &index = unit.declare(loop.index, {unit.locals.take(indexNameOf(loop)), type});
  return fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", type.spelling(), index.name,
                     count.atLeast(Precedence::Shift));
}

void describeLoop(Unit &unit, const Loop &loop) {
  const LoopInfo &info = *loop.info;
  if (!info.absorbed.empty()) {
    std::vector<std::string_view> names;
    names.reserve(info.absorbed.size());
    for (const LoopInfo *outer : info.absorbed) {
      quoteSource(unit, outer->location);
      names.push_back(outer->name);
    }
    quoteSource(unit, info.location);
    unit.out().comment(fmt::format("Merged with {}, so that the pipeline does not drain.",
                                   fmt::join(names, ", ")));
  }
  quoteSource(unit, info.location);
}

void writeLoop(Unit &unit, const Statement &statement) {
  const Loop &loop = *statement.op->loop;
  Writer &out = unit.out();
  const bool isGuarded = !statement.op->predicate->isAllOnes();
  const bool isEndedByBody = !loop.repeat->isAllOnes();
  if (isGuarded)
    out.open("if (" + conditionOf(unit, *statement.op->predicate).text + ")");
  std::string more;
  if (isEndedByBody) {
    more = unit.declare(statement.body, {unit.locals.take("more"), CppType::boolean()}).name;
    out.line(fmt::format("bool {} = true;", more));
  }
  describeLoop(unit, loop);
  out.label(unit.function().labels.take(loop.info->name));
  unit.locals.enter();
  const bool hasCount = loop.count() != nullptr;
  // Vitis drops `loop_flatten` from a `do`.
  const bool isDo = !hasCount && isEndedByBody && !staysUnflattened(statement);
  out.open(hasCount ? forHeaderOf(unit, loop) : isDo ? "do" : "while (true)");
  writeLoopPragmas(unit, statement);
  writeBlock(unit, *statement.body);
  if (isEndedByBody && !isDo)
    out.line(fmt::format("if (!{}) break;", more));
  out.close(isDo ? fmt::format(" while ({});", more) : "");
  unit.locals.leave();
  if (isGuarded)
    out.close();
}

/// The C type that `printf` takes for each argument of `format`.
std::vector<std::string_view> argumentTypesOf(llvm::StringRef format) {
  std::vector<std::string_view> types;
  while (format.contains('%')) {
    format = format.split('%').second;
    const llvm::StringRef options =
        format.take_front(format.find_first_not_of("-+ #0123456789.hljztL"));
    format = format.drop_front(options.size());
    const bool isSigned =
        format.starts_with("d") || format.starts_with("i") || format.starts_with("c");
    if (format.consume_front("%"))
      continue;
    if (options.contains("ll"))
      types.emplace_back(isSigned ? "long long" : "unsigned long long");
    else if (options.find_first_of("ljzt") != llvm::StringRef::npos)
      types.emplace_back(isSigned ? "long" : "unsigned long");
    else
      types.emplace_back(isSigned ? "int" : "unsigned");
  }
  return types;
}

void writePrint(Unit &unit, const Op &op) {
  unit.includes.insert("cstdio");
  std::string arguments = stringLiteral(op.text);
  for (const auto [type, operand] : llvm::zip(argumentTypesOf(op.text), op.operands)) {
    const bool isSigned = !type.starts_with("unsigned");
    const Expr value = operand->type.isFloat ? valueOf(unit, *operand)
                                             : toNative(exactValueOf(unit, *operand, isSigned));
    const bool isReady = operand->type.isFloat || (type == "int" && value.type.promotesToInt());
    arguments +=
        ", " + (isReady ? value.text : fmt::format("static_cast<{}>({})", type, value.text));
  }
  unit.out().line(fmt::format("std::printf({});", arguments));
}

void writeOperation(Unit &unit, const Statement &statement) {
  const Op &op = *statement.op;
  // Vitis wants a dataflow loop to be all that its function does.
  if (op.is(Opcode::Loop) && isCanonicalDataflowLoop(*op.loop) &&
      (statement.block->items.size() > 1 || statement.block->kind == Block::Kind::Loop))
    return writeApart(unit, op.loop->info->name + "_tasks", [&] { writeLoop(unit, statement); });
  if (op.is(Opcode::Loop))
    return writeLoop(unit, statement);
  if (op.is(Opcode::Dataflow))
    return writeDataflow(unit, statement);
  quoteSource(unit, op.location);
  if (isFenced(op))
    writeFence(unit, op);
  switch (op.opcode) {
  case Opcode::Store:
  case Opcode::Write:
    return unit.out().line(send(unit, op));
  case Opcode::Assert:
    unit.includes.insert("cassert");
    return unit.out().line(fmt::format("assert({});", conditionOf(unit, *op.operands[0]).text));
  case Opcode::Print:
    return writePrint(unit, op);
  default:
    return writeValue(unit, statement);
  }
}

} // namespace

void quoteSource(Unit &unit, Location location) {
  if (!location || !unit.function().quoted.emplace(location.file, location.line).second)
    return;
  constexpr size_t longestQuote = 72;

  llvm::StringRef code = llvm::StringRef(sourceLine(location)).split("//").first.trim();
  const bool isCut = code.size() > longestQuote;
  if (isCut)
    code = code.take_front(code.take_front(longestQuote).find_last_of(' ') + 1);
  unit.out().comment(fmt::format("{}:{}: {}{}", llvm::sys::path::filename(location.file).str(),
                                 location.line, code.str(), isCut ? "..." : ""));
}

void openLaneLoop(Unit &unit, const Lane &lane, bool isLabelled) {
  const LoopInfo *origin = lane.origin;
  if (isLabelled && origin != nullptr && !origin->name.starts_with("loop_"))
    unit.out().label(unit.function().labels.take(origin->name));
  unit.locals.enter();
  const std::string name = unit.locals.take(
      origin != nullptr && !origin->indexName.empty() ? origin->indexName : "lane");
  unit.laneIndices[&lane] = {name, Precedence::Postfix, CppType{}, Interval{0, lane.count - 1}};
  unit.out().open(fmt::format("for (int {0} = 0; {0} < {1}; ++{0})", name, lane.count));
  unit.out().pragma("HLS unroll");
}

void closeLaneLoop(Unit &unit, const Lane &lane) {
  unit.out().close();
  unit.laneIndices.erase(&lane);
  unit.locals.leave();
}

void writeStatement(Unit &unit, const Statement &statement) {
  const Op *source = statement.source;
  if (source != nullptr && !source->isLeaf() && unit.plan.definitionOf(source) == nullptr)
    quoteSource(unit, source->location);
  switch (statement.kind) {
  case Kind::Compute:
    return writeOperation(unit, statement);
  case Kind::Call:
    return writeCall(unit, statement);
  case Kind::Initialise:
  case Kind::Copy:
    return define(unit, statement, valueOf(unit, *source, unit.plan.isSigned(*statement.op)));
  case Kind::Update:
    return writeUpdate(unit, statement);
  case Kind::Repeat:
    return unit.out().line(
        fmt::format("{} = {};", unit.use(statement.block).name, conditionOf(unit, *source).text));
  case Kind::Return: {
    const DataType &type = unit.kernel.ports.back().element;
    return unit.out().line(
        fmt::format("return {};", toPortType(unit, type, valueOf(unit, *source, type.isSigned))));
  }
  }
}

void writeDependences(Unit &unit, const LoopInfo &info, const Region &body) {
  if (info.dependences.empty())
    return;
  llvm::DenseSet<const Memory *> loaded;
  llvm::DenseSet<const Memory *> stored;
  walk(body, [&](const Op &op) {
    if (op.isAccess())
      (op.is(Opcode::Load) ? loaded : stored).insert(op.memory);
  });
  for (const DependenceFact &fact : info.dependences) {
    // Only the hardware repeats calls in a loop, so what passes proved of that does not hold here.
    if (info.repeatsCall && fact.pragma == nullptr)
      continue;
    const bool needsLoad = fact.kind != DependenceFact::Kind::WriteAfterWrite;
    if (!stored.contains(fact.memory) || (needsLoad && !loaded.contains(fact.memory)))
      continue;
    const void *object =
        fact.memory->port != nullptr ? static_cast<const void *>(fact.memory->port) : fact.memory;
    // An array that is declared inside the loop carries nothing, and needs no pragma to say so.
    if (!unit.isDeclared(object))
      continue;
    const std::string promise = fact.distance
                                    ? fmt::format("distance={} dependent=true", *fact.distance)
                                    : "dependent=false";
    unit.out().pragma(fmt::format("HLS dependence variable={} type=inter direction={} {}",
                                  unit.use(object).name, directionOf(fact.kind), promise));
  }
}

void writeBlock(Unit &unit, const Block &block) {
  for (size_t position = 0; position < block.items.size(); ++position) {
    const auto [statement, inner] = block.items[position];
    if (statement != nullptr) {
      writeStatement(unit, *statement);
      continue;
    }
    const Block *next =
        position + 1 < block.items.size() ? block.items[position + 1].block : nullptr;
    const Block *otherwise = isElseOf(inner, next) ? next : nullptr;
    for (const Block *each : {static_cast<const Block *>(inner), otherwise})
      if (each != nullptr)
        prepareFor(unit, *each);
    if (inner->kind == Block::Kind::Lane) {
      writeLaneLoop(unit, *inner);
      continue;
    }
    unit.out().open("if (" + conditionOf(unit, *inner->guard).text + ")");
    writeScope(unit, *inner);
    if (otherwise != nullptr) {
      unit.out().reopen("else");
      writeScope(unit, *otherwise);
      ++position;
    }
    unit.out().close();
  }
}

} // namespace weir::hls
