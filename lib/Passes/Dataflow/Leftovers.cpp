// C++ drops the unread words of a local stream at the end of its scope. In a FIFO they would block
// the writer or reach the next call.
#include "Leftovers.h"

#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"

#include <fmt/format.h>

namespace weir::dataflow {
namespace {

/// Whether a value comes from ports alone, and so cannot be the writer's mark of its last word.
bool isPortData(const Op *value) {
  bool holds = true;
  forEachSource(value, [&](const Op &source) {
    holds &= source.is(Opcode::Constant) || (source.is(Opcode::Load) && source.memory->port) ||
             (source.is(Opcode::Read) && source.channel->port);
  });
  return holds;
}

size_t countOps(const Kernel &kernel, llvm::function_ref<bool(const Op &)> isWanted) {
  size_t count = 0;
  walk(kernel.body->top, [&](const Op &op) { count += isWanted(op) ? 1 : 0; });
  return count;
}

bool polls(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= op.is(Opcode::CanRead) || op.is(Opcode::CanWrite); });
  return found;
}

bool isOnlyOne(const Kernel &kernel, const Op &transfer) {
  return countOps(kernel, [&](const Op &op) {
           return op.channel == transfer.channel && op.opcode == transfer.opcode;
         }) == 1;
}

/// Whether the words decide when their reader stops, while their writer goes on regardless.
bool endsOnItsWords(const Kernel &kernel, const Traffic::Link &link) {
  if (link.writer.certainty == Certainty::Data || !isOnlyOne(kernel, *link.writer.op) ||
      !isPortData(link.writer.op->storedValue()))
    return false;
  const Loop *outermost = nullptr;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (&op == link.reader.op && !nest.empty())
      outermost = nest.front();
  });
  return outermost && dependents({outermost->op}, link.reader.op).contains(outermost->repeat);
}

bool mayBeLeftWithWords(const Kernel &kernel, const Traffic &traffic, const Traffic::Link &link) {
  if (link.certainty() == Certainty::Data)
    return endsOnItsWords(kernel, link) && isOnlyOne(kernel, *link.reader.op);
  // The typical call may fail an assertion, and then shows nothing.
  const auto isAssertion = [](const Op &op) { return op.is(Opcode::Assert); };
  return traffic.isComplete && link.writer.words > link.reader.words &&
         isOnlyOne(kernel, *link.reader.op) && countOps(kernel, isAssertion) == 0;
}

} // namespace

void handleLeftovers(const Kernel &kernel, const Traffic &traffic, PassContext &context) {
  // A task that never ends uses its streams across calls, and overlapping calls share them.
  // A task that polls may end before a word arrives that it would have seen in C++.
  llvm::DenseSet<const Channel *> lasting;
  bool hasPollingTask = false;
  walk(kernel.body->top, [&](Op &op) {
    hasPollingTask |= isRegion(op) && polls({&op});
    for (const Task *task : op.tasks)
      if (isFreeRunning(*task))
        lasting.insert_range(usedChannels(task->body));
  });
  for (const Traffic::Link &link : traffic.links) {
    Channel &fifo = *link.channel;
    if (!fifo.isDeclared || fifo.isStatic || !link.writer.op || !link.reader.op)
      continue;
    const bool isBalanced = traffic.isComplete && link.certainty() == Certainty::Fixed &&
                            link.writer.words == link.reader.words;
    fifo.dropsLeftovers =
        !isBalanced && !hasPollingTask && !lasting.contains(&fifo) && kernel.schedule().callII == 0;
    if ((fifo.dropsLeftovers && !fifo.scope) || fifo.sizing == Channel::Sizing::Observed ||
        !mayBeLeftWithWords(kernel, traffic, link))
      continue;
    if (fifo.sizing == Channel::Sizing::Proved)
      fifo.sizing = Channel::Sizing::Observed;
    context.diagnostics.report(
        warning("fifo-depth-unproved", link.reader.op->location,
                fmt::format("{} may leave words in stream '{}', which then block its writer or "
                            "reach its next use",
                            link.certainty() == Certainty::Data ? "some data" : "some arguments",
                            fifo.name))
            .note(link.writer.op->location, "written here")
            .help("read all that is written, or pass the words in an array"));
  }
}

} // namespace weir::dataflow
