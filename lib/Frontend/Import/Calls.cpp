#include "Calls.h"

#include "Frontend/Pragmas/Pragmas.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Rewriter.h"

#include <fmt/format.h>

namespace weir::frontend {
namespace {

class CallChooser {
public:
  CallChooser(const Kernel &kernel, llvm::ArrayRef<Span> spans) {
    std::vector<const Op *> waiting;
    walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
      if (op.is(Opcode::Argument) && !op.text.empty())
        waiting.push_back(&op);
      if (!op.is(Opcode::Print) || !op.text.empty())
        return;
      Start &start = starts[&op] = {std::exchange(waiting, {})};
      for (const Loop *loop : nest) {
        start.isPipelined |= loop->info->pipelinePragma && !loop->info->pipelineOff;
        start.isUnrolled |= loop->info->unrollFactor.value_or(1) != 1;
      }
    });
    gather(spans, nullptr, kernel.pipelinePragma != nullptr);
    for (const auto &[function, calls] : groups)
      for (const Op *start : calls.size() > 1 || function.second->staysAlone
                                 ? llvm::ArrayRef(calls)
                                 : llvm::ArrayRef<const Op *>()) {
        chosen.starts.insert(start);
        for (const Op *argument : starts[start].arguments)
          chosen.arguments[argument] = start;
      }
  }

  ChosenCalls chosen;

private:
  struct Start {
    std::vector<const Op *> arguments;
    bool isPipelined = false;
    bool isUnrolled = false;
  };

  void gather(llvm::ArrayRef<Span> spans, const Span *task, bool isPipelined) {
    for (const Span &span : spans) {
      const Start &start = starts[span.start];
      if (span.function && !isPipelined && !start.isPipelined &&
          (!start.isUnrolled || span.function->isLimited))
        // Unrolling will make several calls of it.
        groups[{task, span.function}].insert(groups[{task, span.function}].end(),
                                             start.isUnrolled ? 2 : 1, span.start);
      gather(span.children, span.function ? task : &span, isPipelined || span.calls);
    }
  }

  llvm::DenseMap<const Op *, Start> starts;
  std::map<std::pair<const Span *, const Callee *>, std::vector<const Op *>> groups;
};

/// `Op::text` tells the parameters apart until the last round, which removes it.
class ArgumentBounder : public Rewriter {
public:
  explicit ArgumentBounder(Kernel &target) : Rewriter(target) {
    walk(kernel.body->top, [&](const Op &op) {
      if (!op.is(Opcode::Argument))
        return;
      const Op &value = *op.operands.front();
      Range &range = ranges.try_emplace({op.text, op.width()}, value.range).first->second;
      range = uniteRanges(range, value.range);
      arguments.push_back(&op);
    });
    for (auto &[parameter, range] : ranges)
      if (range && (parameter.second > Interval::maxBits ||
                    range->high - range->low >= (Wide{1} << parameter.second) - 1))
        range.reset();
    isLast = llvm::all_of(arguments, [&](const Op *op) {
      const Range &range = ranges[{op->text, op->width()}];
      return !range || (op->range && op->range->high - op->range->low <= range->high - range->low);
    });
  }

  std::vector<const Op *> arguments;
  bool isLast = false;

private:
  Op *rewrite(Op &old) override {
    Op op = prototypeOf(old);
    if (old.is(Opcode::Argument)) {
      op.range = ranges[{old.text, old.width()}];
      op.text = isLast ? "" : old.text;
    }
    return build.create(std::move(op));
  }

  std::map<std::pair<std::string_view, unsigned>, Range> ranges;
};

} // namespace

Op *Importer::importCallMarker(llvm::CallInst &call, Marker marker) {
  if (marker == Marker::Argument || marker == Marker::Result) {
    Op *value = valueOf(call.getArgOperand(0));
    Op copy;
    copy.opcode = Opcode::Argument;
    copy.type = value->type;
    copy.operands = {value};
    if (marker == Marker::Argument)
      copy.text =
          intern(fmt::format("{} {}", constantArgument(call, 1), constantArgument(call, 2)));
    return build.create(std::move(copy));
  }
  accesses.flush();
  if (marker == Marker::EndCall) {
    if (openSpans.empty() || openSpans.back().region != region || !openSpans.back().function)
      refuse("unsupported-operation", "this call ends in another loop than it began in",
             "inline its function");
    predicate = openSpans.back().start->predicate;
    closeSpan();
    return nullptr;
  }
  const Callee &callee = lifting.callees[constantArgument(call, 0)];
  // An effect that can never happen is not built, so a dead call gets a condition that only
  // later proves false.
  Op *condition = predicate->isZero() ? build.create(Opcode::Argument, {1}, predicate) : predicate;
  Span &span = openSpans.emplace_back(callee.name, build.location, region,
                                      static_cast<unsigned>(kernel.body->ops.size()));
  span.function = &callee;
  Op start;
  start.opcode = Opcode::Print;
  start.predicate = condition;
  span.start = build.create(std::move(start));
  predicate = build.boolean(true);
  return build.constant(32, 0);
}

ChosenCalls chooseCalls(const Kernel &kernel, llvm::ArrayRef<Span> spans) {
  return CallChooser(kernel, spans).chosen;
}

TaskInfo recordOfCopy(const Callee &callee) {
  return {.location = callee.candidate, .function = callee.name, .callee = callee.symbol};
}

void noteOwners(const Lifting &lifting, const Objects &objects) {
  for (const llvm::Instruction &instruction : lifting.top.getEntryBlock()) {
    const auto *local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    const Object *object = local ? objects.find(*local) : nullptr;
    if (!object)
      continue;
    for (auto [key, memory] : object->memories)
      memory->declaredIn = ownerOf(*local);
    for (auto [key, channel] : object->channels) {
      channel->declaredIn = ownerOf(*local);
      for (Channel *member : channel->members)
        member->declaredIn = channel->declaredIn;
    }
  }
}

void finishCalls(const Lifting &lifting, PragmaLog &log) {
  Kernel &kernel = log.kernel;
  llvm::StringMap<const Pragma *> pragmas;
  for (const Callee &callee : lifting.callees) {
    if (callee.pragma)
      pragmas[callee.symbol] = &log.record(lifting.program.pragmas[*callee.pragma]);
    for (unsigned copy = 0; copy < callee.copies; ++copy)
      kernel.taskInfos.push_back(recordOfCopy(callee));
  }
  for (TaskInfo &info : kernel.taskInfos)
    if (const Pragma *pragma = pragmas.lookup(info.callee))
      attach(info.pragmas, pragma);

  // An argument may be computed from those of the call around it.
  constexpr unsigned mostRounds = 8;
  for (unsigned round = 1; !lifting.callees.empty(); ++round) {
    ArgumentBounder bounder(kernel);
    if (bounder.arguments.empty())
      return;
    bounder.isLast |= round == mostRounds;
    bounder.run();
    if (bounder.isLast)
      return;
  }
}

} // namespace weir::frontend
