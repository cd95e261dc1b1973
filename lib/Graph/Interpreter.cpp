#include "weir/Graph/Interpreter.h"

#include "Contents.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Pointers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <list>

namespace weir {
namespace {

using llvm::APInt;

/// One word for each lane instance, in the order of `forEachInstance`.
using Value = llvm::SmallVector<APInt, 1>;

/// How many elements lie before what an `m_axi` pointer points to.
constexpr int64_t wordsBeforePointer = 4096;

/// A few elements of any usual size after the port before, so that `begin` leads to `end`.
APInt baseAddressOf(const Kernel &kernel, const Port &port) {
  const auto place = std::ranges::find(kernel.ports, port.name, &Port::name);
  return {64, 192 * static_cast<uint64_t>(place - kernel.ports.begin() + 1)};
}

/// The last iterations of a loop that touched a word.
struct Touch {
  std::optional<uint64_t> read;
  std::optional<uint64_t> written;
};

struct Frame {
  const Region *region = nullptr;
  const Loop *loop = nullptr;
  uint64_t run = 0;
  size_t next = 0;
  uint64_t iteration = 0;
  std::map<std::pair<const Memory *, uint64_t>, Touch> touches;
};

/// The top function, or a task.
struct Thread {
  std::vector<Frame> frames;
  const TaskInfo *info = nullptr;
  /// Those of the dataflow region that it stands at.
  std::list<Thread> tasks;
};

} // namespace

class Interpreter::Machine {
public:
  Machine(const Kernel &run, Interpreter &owner)
      : kernel(run), options(owner), values(run.body->ops.size()), indices(run.lanes.size()) {
    llvm::DenseMap<const Channel *, const Loop *> scopes;
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (!op.channel || !op.channel->scope)
        return;
      const auto *found = std::ranges::find(nest, op.channel->scope, &Loop::info);
      // A loop that has moved into each of its tasks no longer bounds the stream's life.
      const Loop *scope = found != nest.end() ? *found : nullptr;
      if (const auto [entry, isNew] = scopes.try_emplace(op.channel, scope); entry->second != scope)
        entry->second = nullptr;
    });
    for (const auto [stream, scope] : scopes) {
      declaredIn[scope].push_back(stream);
      llvm::append_range(declaredIn[scope], stream->members);
    }
  }

  void call(PortData &data) {
    contents.beginCall(kernel, data);
    for (const Op &op : kernel.body->ops)
      if (op.is(Opcode::Input))
        values[op.id].clear();
    steps = 0;
    Thread top{{{&kernel.body->top}}};
    while (!top.frames.empty()) {
      const uint64_t before = steps;
      advance(top);
      if (steps == before && !top.frames.empty())
        fail(error("deadlock", blocked->location,
                   fmt::format("'{}' is read, but nothing more will be written to it",
                               channelOf(*blocked).name)),
             ExitCode::Mismatch);
    }
    contents.endCall(kernel);
    if (kernel.body->returned)
      data["return"] = {at(kernel.body->returned)};
  }

private:
  [[noreturn]] static void refuse(const char *name, const Op &op, std::string message) {
    fail(error(name, op.location, std::move(message)), ExitCode::Mismatch);
  }

  /// The word of `op` at the present lane indices.
  const APInt &at(const Op *op) {
    if (op->is(Opcode::Constant))
      return op->value;
    Value &value = values[op->id];
    if (value.empty() && op->is(Opcode::Input))
      value.push_back(op->port->isAddressUsed ? baseAddressOf(kernel, *op->port)
                                              : contents.scalar(*op->port));
    else if (value.empty())
      forEachInstance(op->lanes, [&](llvm::ArrayRef<unsigned> place) {
        value.push_back(evaluateStatic(*op, place));
      });
    size_t place = 0;
    for (const Lane *lane : op->lanes)
      place = (place * lane->count) + indices[lane->id];
    return value[place];
  }

  APInt along(const Op *op, const Lane *lane, unsigned index) {
    const unsigned saved = std::exchange(indices[lane->id], index);
    APInt word = at(op);
    indices[lane->id] = saved;
    return word;
  }

  void forEachLane(const Lanes &lanes, llvm::function_ref<void()> visit) {
    steps += instances(lanes);
    if (lanes.empty()) {
      visit();
      return;
    }
    forEachInstance(lanes, [&](llvm::ArrayRef<unsigned> place) {
      for (size_t each = 0; each < place.size(); ++each)
        indices[lanes[each]->id] = place[each];
      visit();
    });
  }

  Value gather(const Lanes &lanes, llvm::function_ref<APInt()> compute) {
    Value value;
    forEachLane(lanes, [&] { value.push_back(compute()); });
    return value;
  }

  /// Stands for an unspecified value, so that any use of one shows.
  APInt junk(unsigned width) const {
    return APInt::getSplat(std::max(width, 64U), APInt(64, (steps + 1) * 0x9e3779b97f4a7c15))
        .trunc(width);
  }

  APInt compute(const Op &op) {
    if (op.is(Opcode::Bundle))
      return at(op.operands[indices[op.lane->id]]);
    if (op.is(Opcode::Pick)) {
      const uint64_t index = at(op.operands[1]).getLimitedValue();
      return index < op.lane->count ? along(op.operands[0], op.lane, static_cast<unsigned>(index))
                                    : junk(op.width());
    }
    words.clear();
    if (!op.lane) {
      for (const Op *operand : op.operands)
        words.push_back(at(operand));
      return evaluate(op.opcode, op.type, words);
    }
    for (unsigned index = 0; index < op.lane->count; ++index)
      words.push_back(along(op.operands[0], op.lane, index));
    return combineAlongLane(op, words);
  }

  static void checkFacts(Frame &frame, const Op &op, uint64_t address) {
    using Kind = DependenceFact::Kind;
    const bool isStore = op.is(Opcode::Store);
    Touch *touch = nullptr;
    for (const DependenceFact &fact : frame.loop->info->dependences) {
      if (fact.memory != op.memory)
        continue;
      touch = &frame.touches[{op.memory, address}];
      const auto last = fact.kind == Kind::WriteAfterRead ? touch->read : touch->written;
      if (isStore == (fact.kind == Kind::ReadAfterWrite) || !last || *last == frame.iteration ||
          (fact.distance && frame.iteration - *last >= *fact.distance))
        continue;
      fail(error("false-dependence", op.location,
                 fmt::format("iterations {} and {} of '{}' both touch element {} of '{}'", *last,
                             frame.iteration, frame.loop->info->name, address, op.memory->name))
               .note(fact.pragma ? fact.pragma->location : frame.loop->info->location,
                     "this was promised not to happen"),
           ExitCode::Mismatch);
    }
    if (touch)
      (isStore ? touch->written : touch->read) = frame.iteration;
  }

  uint64_t addressOf(Thread &thread, const Op &op) {
    llvm::SmallVector<uint64_t> subscripts;
    for (const Op *subscript : op.subscripts())
      subscripts.push_back(at(subscript).getLimitedValue());
    const APInt *first = mayBeNegative(op) ? &at(op.subscripts().front()) : nullptr;
    const bool isBefore = first && first->isNegative() && first->sge(-wordsBeforePointer);
    if (isBefore)
      subscripts.front() = 0;
    auto address = contents.locate(*op.memory, subscripts);
    if (address && isBefore)
      *address += first->getSExtValue() * wordsInRow(*op.memory);
    if (!address)
      refuse(
          "out-of-bounds", op,
          fmt::format("{}[{}] is outside the array", op.memory->name, fmt::join(subscripts, "][")));
    for (Frame &frame : thread.frames)
      if (frame.loop)
        checkFacts(frame, op, *address);
    if (const Frame &frame = thread.frames.back(); options.onAccess)
      options.onAccess({&op, *address, frame.loop, frame.run, frame.iteration});
    if (op.isVolatile())
      noteVolatile(thread, op, std::to_string(static_cast<int64_t>(*address)));
    return *address;
  }

  static uint64_t wordsInRow(const Memory &memory) {
    uint64_t count = 1;
    for (const Dimension &dimension : llvm::drop_begin(memory.dimensions))
      count *= dimension.size;
    return count;
  }

  /// The word at an address that is negative, and so outside the port's data; else null.
  APInt *wordBeforePointer(const Memory &memory, uint64_t address) {
    if (static_cast<int64_t>(address) >= 0)
      return nullptr;
    const APInt initial = APInt(64, -address).zextOrTrunc(memory.element.width);
    return &beforePointers.try_emplace({&memory, address}, initial).first->second;
  }

  void noteVolatile(const Thread &thread, const Op &op, const std::string &detail) {
    const std::string &name = (op.memory ? op.memory->port : op.channel->port)->name;
    const std::string line = fmt::format("{} {} {}\n", nameOf(op.opcode), name, detail);
    options.volatileAccesses[name] += line;
    options.volatileAccesses["*"] += line;
    if (!thread.info)
      options.volatileAccesses[""] += line;
  }

  APInt load(Thread &thread, const Op &op) {
    if (at(op.predicate).isZero())
      return junk(op.width());
    const uint64_t address = addressOf(thread, op);
    if (const APInt *before = wordBeforePointer(*op.memory, address))
      return *before;
    const auto word = contents.load(*op.memory, address);
    if (!word && options.checksUnwrittenReads && !options.uncheckedLoads.contains(&op))
      refuse(
          "unwritten-read", op,
          fmt::format("element {} of '{}' is read before it is written", address, op.memory->name));
    return word.value_or(junk(op.width()));
  }

  void store(Thread &thread, const Op &op) {
    const uint64_t address = addressOf(thread, op);
    if (APInt *before = wordBeforePointer(*op.memory, address))
      *before = at(op.storedValue());
    else
      contents.store(*op.memory, address, at(op.storedValue()));
  }

  const Channel &channelOf(const Op &op) {
    const std::vector<Channel *> &members = op.channel->members;
    if (members.empty())
      return *op.channel;
    const uint64_t index = at(op.subscripts().front()).getLimitedValue();
    if (index >= members.size())
      refuse("out-of-bounds", op,
             fmt::format("{}[{}] is outside the array", op.channel->name, index));
    return *members[index];
  }

  /// False if it blocks.
  bool read(const Op &op) {
    const Channel &channel = channelOf(op);
    std::deque<APInt> &queue = contents.queue(channel);
    if (queue.empty() && options.refill && channel.port &&
        (channel.port->passing == Port::Passing::Stream || isVolatileStream(*channel.port)))
      queue.push_back(options.refill(*channel.port));
    if (op.is(Opcode::CanRead)) {
      values[op.id] = {APInt(1, queue.empty() ? 0 : 1)};
      isPolling |= queue.empty();
    } else if (queue.empty()) {
      blocked = &op;
      return false;
    } else {
      values[op.id] = {std::move(queue.front())};
      queue.pop_front();
    }
    return true;
  }

  /// False if it blocks. Other depths suit the order of the schedule, which this does not follow.
  bool write(const Op &op) {
    const Channel &channel = channelOf(op);
    std::deque<APInt> &queue = contents.queue(channel);
    if (channel.handsOver && queue.size() >= channel.depth) {
      blocked = &op;
      return false;
    }
    queue.push_back(at(op.storedValue()));
    return true;
  }

  void assign(const Loop &loop, Op *Carried::*target, Op *Carried::*source) {
    llvm::SmallVector<Value> next;
    for (const Carried &carried : loop.carried)
      next.push_back(gather(carried.variable->lanes, [&] { return at(carried.*source); }));
    for (size_t each = 0; each < next.size(); ++each)
      values[(loop.carried[each].*target)->id] = std::move(next[each]);
  }

  bool startsIteration(const Loop &loop, uint64_t iteration) {
    if (!loop.index)
      return true;
    values[loop.index->id] = {APInt(64, iteration).zextOrTrunc(loop.index->width())};
    return at(loop.count()).ugt(iteration);
  }

  void enterLoop(Thread &thread, const Loop &loop) {
    assign(loop, &Carried::variable, &Carried::initial);
    if (at(loop.op->predicate).isOne() && startsIteration(loop, 0))
      thread.frames.push_back({&loop.body, &loop, ++runs});
    else
      assign(loop, &Carried::result, &Carried::variable);
  }

  void leaveRegion(Thread &thread) {
    Frame &frame = thread.frames.back();
    if (const Loop *loop = frame.loop) {
      if (++steps > options.stepLimit)
        refuse("step-limit", *loop->op,
               fmt::format("'{}' still runs after {} steps", loop->info->name, options.stepLimit));
      for (const Channel *stream : declaredIn.lookup(loop))
        contents.queue(*stream).clear();
      const bool repeats = at(loop->repeat).isOne() && !loop->info->repeatsCall;
      assign(*loop, &Carried::variable, &Carried::next);
      frame.next = 0;
      if (repeats && startsIteration(*loop, ++frame.iteration))
        return;
      assign(*loop, &Carried::result, &Carried::variable);
    }
    thread.frames.pop_back();
  }

  /// False until all tasks have ended.
  bool runTasks(Thread &thread, const Op &op) {
    if (thread.tasks.empty())
      for (const Task *task : op.tasks)
        thread.tasks.push_back({{{&task->body}}, task->info});
    for (auto task = thread.tasks.begin(); task != thread.tasks.end();) {
      if (llvm::none_of(thread.tasks, [&](const Thread &other) {
            return llvm::is_contained(task->info->after, other.info);
          }))
        advance(*task);
      steps += task->frames.empty() ? 1 : 0;
      task = task->frames.empty() ? thread.tasks.erase(task) : std::next(task);
    }
    return thread.tasks.empty();
  }

  /// Performs an effect that has no lanes and whose predicate holds. False if it blocks.
  bool perform(Thread &thread, const Op &op) {
    if (op.isVolatile() && op.channel)
      noteVolatile(thread, op,
                   op.is(Opcode::Write) && !op.storedValue()->type.isFloat
                       ? llvm::toString(at(op.storedValue()), 16, false)
                       : "");
    switch (op.opcode) {
    case Opcode::Read:
    case Opcode::CanRead:
      return read(op);
    case Opcode::Write:
      return write(op);
    case Opcode::CanWrite:
      values[op.id] = {APInt(1, 1)};
      return true;
    case Opcode::Assert:
      if (at(op.operands[0]).isZero())
        refuse("assertion-failed", op, fmt::format("assertion failed: {}", op.text));
      return true;
    case Opcode::Print:
      words.clear();
      for (const Op *operand : op.operands)
        words.push_back(at(operand));
      options.printed += formatPrint(op, words);
      return true;
    case Opcode::Dataflow:
      return runTasks(thread, op);
    default:
      return true;
    }
  }

  bool execute(Thread &thread, const Op &op) {
    if (!op.isEffect())
      values[op.id] = gather(op.lanes, [&] { return compute(op); });
    else if (op.is(Opcode::Load))
      values[op.id] = gather(op.lanes, [&] { return load(thread, op); });
    else if (op.is(Opcode::Store))
      forEachLane(op.lanes, [&] {
        if (at(op.predicate).isOne())
          store(thread, op);
      });
    else if (op.is(Opcode::Loop))
      enterLoop(thread, *op.loop);
    else if (at(op.predicate).isOne())
      return perform(thread, op) && ++steps != 0;
    else if (op.width() != 0)
      values[op.id] = {junk(op.width())};
    return true;
  }

  /// Runs until the thread ends, blocks, or has polled an empty channel in this iteration.
  void advance(Thread &thread) {
    while (!thread.frames.empty()) {
      const size_t depth = thread.frames.size() - 1;
      const Frame &frame = thread.frames[depth];
      if (frame.next == frame.region->size()) {
        leaveRegion(thread);
        if (std::exchange(isPolling, false))
          return;
      } else if (execute(thread, *(*frame.region)[frame.next])) {
        ++thread.frames[depth].next;
      } else {
        return;
      }
    }
  }

  const Kernel &kernel;
  Interpreter &options;
  Contents contents;
  std::map<std::pair<const Memory *, uint64_t>, APInt> beforePointers;
  /// The streams that end with each iteration of a loop.
  llvm::DenseMap<const Loop *, std::vector<const Channel *>> declaredIn;
  std::vector<Value> values;
  /// The present index along each lane, by id.
  std::vector<unsigned> indices;
  llvm::SmallVector<APInt, 4> words;
  uint64_t steps = 0;
  uint64_t runs = 0;
  const Op *blocked = nullptr;
  bool isPolling = false;
};

std::string dataName(const Port &port) {
  return port.passing == Port::Passing::Return ? "return" : port.name;
}

Interpreter::Interpreter(const Kernel &kernel)
    : machine(std::make_unique<Machine>(kernel, *this)) {}

Interpreter::~Interpreter() = default;

void Interpreter::call(PortData &data) { machine->call(data); }

} // namespace weir
