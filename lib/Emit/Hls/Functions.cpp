// The top function, and the functions for dataflow regions, tasks and lanes. A function's
// parameters are whatever its text turns out to use.

#include "Unit.h"

#include "weir/Analysis/Trips.h"
#include "weir/Graph/Calls.h"
#include "weir/Graph/Pragmas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weir::hls {
namespace {

std::string bodyOf(const Function &function, llvm::ArrayRef<std::string> pragmas) {
  Writer head;
  for (const std::string &pragma : pragmas)
    head.pragma(pragma);
  for (const std::string &pragma : function.limits)
    head.pragma(pragma);
  for (const auto &[memory, partitions] : function.tablePragmas)
    for (const std::string &pragma : partitions)
      head.pragma(pragma);
  return head.text + function.out.text;
}

std::string parameterFor(const Symbol &symbol, const Lane *dropped) {
  if (!symbol.parameter.empty())
    return withName(symbol.parameter, symbol.name);
  std::string dimensions;
  for (const Lane *lane : symbol.dimensions)
    if (lane != dropped)
      dimensions += fmt::format("[{}]", lane->count);
  return fmt::format("{}{} {}{}", dimensions.empty() ? "" : "const ", symbol.type.spelling(),
                     symbol.name, dimensions);
}

void beginFunction(Unit &unit, const Lane *lane = nullptr) {
  Function function;
  function.lane = lane;
  if (!unit.functions.empty()) {
    function.isInCall = unit.function().isInCall;
    function.constants = unit.function().constants;
  }
  unit.functions.push_back(std::move(function));
  unit.locals.enter();
}

struct Call {
  std::string function;
  std::vector<std::string> arguments;

  std::string text() const { return fmt::format("{}({})", function, fmt::join(arguments, ", ")); }
};

/// An equal function that comes from the same `source` function takes its place.
Call endFunction(Unit &unit, std::string_view result, std::string_view wantedName,
                 llvm::ArrayRef<std::string> pragmas, std::string_view source = {}) {
  const Function function = std::move(unit.function());
  unit.functions.pop_back();
  unit.locals.leave();
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const auto &[object, symbol] : function.parameters) {
    parameters.push_back(parameterFor(symbol, function.lane));
    if (function.constants.contains(object) && !parameters.back().starts_with("const "))
      parameters.back().insert(0, "const ");
    arguments.push_back(
        llvm::is_contained(symbol.dimensions, function.lane)
            ? fmt::format("{}[{}]", symbol.name, unit.laneIndices[function.lane].text)
        : unit.functions.size() == 1 && !symbol.argument.empty() ? symbol.argument
                                                                 : symbol.name);
  }
  const std::string body = bodyOf(function, pragmas);
  std::string own;
  const auto key =
      source.empty()
          ? std::nullopt
          : withoutNames(fmt::format("{}) {}", fmt::join(parameters, ", "), body),
                         [&](llvm::StringRef word) {
                           return unit.locals.hasGiven(word) || function.labels.hasGiven(word) ||
                                  llvm::any_of(function.parameters, [&](const auto &each) {
                                    return each.second.name == word;
                                  });
                         });
  std::string &name = key ? unit.functionsByText[fmt::format("{} {}", source, *key)] : own;
  if (!name.empty())
    return {unit.functionNamespace + "::" + name, std::move(arguments)};
  name = unit.globals.take(wantedName);
  Writer &out = unit.finishedFunctions;
  out.blankLine();
  out.open(fmt::format("static {} {}({})", result, name, fmt::join(parameters, ", ")));
  out.text += body;
  out.close();
  return {unit.functionNamespace + "::" + name, std::move(arguments)};
}

bool isStraight(const Region &body) {
  return llvm::none_of(
      body, [](const Op *op) { return op->is(Opcode::Loop) || op->is(Opcode::Dataflow); });
}

std::string dataflowOf(Unit &unit, const Block &region) {
  const Pragma *asked = nullptr;
  for (const Block::Item &item : region.items)
    if (asked == nullptr)
      asked = findPragma(item.block->task->info->pragmas, "dataflow");
  const bool startsAtOnce = asked != nullptr && asked->has("disable_start_propagation");
  return fmt::format("HLS dataflow{}{}", startsAtOnce ? " disable_start_propagation" : "",
                     ignoredOptionsOf(unit, asked));
}

/// Vitis looks for `stable` in the function that holds the region.
void repeatStable(Unit &unit, std::vector<std::string> &pragmas) {
  for (const Port &port : unit.kernel.ports) {
    const Pragma *stable =
        findPragma(port.memory != nullptr ? port.memory->pragmas : port.pragmas, "stable");
    if (stable != nullptr && unit.function().parameters.contains(&port))
      llvm::append_range(pragmas, repeatsOf(unit, {stable}, unit.use(&port).name));
  }
}

/// The arrays of numbers that a body only reads. They are `const` whether or not they are ports.
std::set<const void *> findConstants(const Region &body) {
  std::set<const void *> read;
  std::set<const void *> written;
  walk(body, [&](const Op &op) {
    if (!op.isAccess() || op.memory->dimensions.empty())
      return;
    if (const Port *port = op.memory->port; port == nullptr)
      (op.is(Opcode::Load) ? read : written).insert(op.memory);
    else if (port->element.kind <= DataType::Kind::ApInt && !port->isVolatile &&
             !port->isReinterpreted)
      (op.is(Opcode::Load) ? read : written).insert(port);
  });
  std::erase_if(read, [&](const void *array) { return written.contains(array); });
  return read;
}

void writeTasks(Unit &unit, const Block &region) {
  declareStorage(unit, region);
  for (const Block::Item &item : region.items) {
    beginFunction(unit);
    declareStorage(unit, *item.block);
    const Task &task = *item.block->task;
    if (!task.info->callee.empty()) {
      unit.function().isInCall = true;
      unit.function().constants = findConstants(task.body);
    }
    std::vector<std::string> pragmas = repeatsOf(unit, task.info->pragmas);
    pragmas.insert(pragmas.begin(), "HLS inline off");
    if (const LoopInfo *calls = task.info->calls; calls != nullptr && isStraight(task.body)) {
      pragmas.push_back(pipelineOf(unit, calls->pipelinePragma, calls->requestedII, 1));
      writeDependences(unit, *calls, task.body);
    }
    writeBlock(unit, *item.block);
    const TaskInfo &info = *task.info;
    Call call = endFunction(unit, "void", info.callee.empty() ? info.name : info.function, pragmas,
                            info.function.empty() ? info.location.str() : info.function);
    for (const Pragma &pragma : unit.kernel.pragmas)
      if (const auto limit = numberOf(pragma, "limit");
          limit && !info.callee.empty() && limitedFunction(pragma) == info.function) {
        unit.repeated.insert(&pragma);
        unit.function().limits.insert(
            fmt::format("HLS allocation function instances={} limit={}", call.function, *limit));
      }
    if (isFreeRunning(task)) {
      unit.includes.insert("hls_task.h");
      call.arguments.insert(call.arguments.begin(), call.function);
      call.function = "hls_thread_local hls::task " + unit.locals.take(task.info->name + "_task");
    }
    unit.out().line(call.text() + ";");
  }
}

/// The dataflow region that is all of the top function, or null.
const Block *wholeDataflow(const Block &top) {
  const Statement *only = top.items.size() == 1 ? top.items.front().statement : nullptr;
  const bool isDataflow = only != nullptr && only->body != nullptr && isRegion(*only->op);
  return isDataflow ? only->body : nullptr;
}

} // namespace

const Symbol &Unit::declare(const void *object, Symbol symbol) {
  symbol.depth = functions.size();
  return symbols[object] = std::move(symbol);
}

const Symbol &Unit::use(const void *object) {
  const auto found = symbols.find(object);
  if (found == symbols.end())
    bug(kernel.location, "the emitted C++ uses a variable before declaring it");
  for (size_t depth = found->second.depth; depth < functions.size(); ++depth)
    functions[depth].parameters.insert({object, found->second});
  return found->second;
}

void writeCall(Unit &unit, const Statement &call) {
  const Op &op = *call.op;
  quoteSource(unit, op.location);
  beginFunction(unit, op.lanes.front());
  writeBlock(unit, *call.body);
  const Symbol result = unit.use(call.result);
  unit.out().line(fmt::format("return {};", result.name));
  const Call made =
      endFunction(unit, result.type.spelling(), result.name + "_lane",
                  {"HLS inline off", "HLS pipeline II=1 style=flp"}, op.location.str());
  define(unit, call, Expr::primary(made.text(), result.type));
}

void writeApart(Unit &unit, std::string_view name, llvm::function_ref<void()> write) {
  const bool isInCall = unit.function().isInCall;
  beginFunction(unit);
  write();
  std::vector<std::string> pragmas = {"HLS inline off"};
  repeatStable(unit, pragmas);
  const Call call = endFunction(unit, "void", name, pragmas, isInCall ? name : "");
  unit.out().line(call.text() + ";");
}

void writeDataflow(Unit &unit, const Statement &statement) {
  if (isCall(*statement.op)) {
    quoteSource(unit, statement.op->location);
    return writeTasks(unit, *statement.body);
  }
  if (unit.regionsInLoops.contains(statement.op))
    return writeTasks(unit, *statement.body);
  writeApart(unit, "tasks", [&] {
    writeDataflowPragma(unit, *statement.op);
    writeTasks(unit, *statement.body);
  });
}

void writeDataflowPragma(Unit &unit, const Op &region) {
  unit.out().pragma(dataflowOf(unit, *unit.plan.definitionOf(&region)->body));
}

std::string writeTopFunction(Unit &unit) {
  const Kernel &kernel = unit.kernel;
  beginFunction(unit);
  declarePorts(unit);
  preparePassedArrays(unit);
  writeInterface(unit);
  const std::string interface = std::exchange(unit.out().text, {});

  std::vector<std::string> pragmas;
  const Block &top = *unit.plan.top;
  if (const Block *region = wholeDataflow(top)) {
    pragmas.push_back(dataflowOf(unit, *region));
    writeTasks(unit, *region);
  } else {
    declareStorage(unit, top);
    if (const LoopInfo *calls = kernel.calls;
        calls != nullptr && kernel.schedule()[*calls].ii != 0) {
      pragmas.push_back(pipelineOf(unit, calls->pipelinePragma, calls->requestedII, 1));
      writeDependences(unit, *calls, kernel.body->top);
    }
    writeBlock(unit, top);
  }
  Writer out;
  // A testbench in C calls it by the name that C++ does not allow.
  if (nameInCpp(kernel.name) != kernel.name && kernel.symbol == kernel.name)
    out.line(fmt::format("{} asm(\"{}\");", signatureOf(kernel), kernel.symbol));
  out.open(signatureOf(kernel));
  out.text += interface;
  out.blankLine();
  out.text += bodyOf(unit.function(), pragmas);
  out.close();
  return out.text;
}

} // namespace weir::hls
