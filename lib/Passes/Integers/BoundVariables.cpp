#include "Passes/Loops/LanePlan.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

namespace weir {
namespace {

/// Each guess costs a walk of the body, for each variable.
constexpr size_t mostWork = 500'000;
constexpr size_t mostGuesses = 6;

const Op *withoutExtension(const Op *op) {
  while ((op->is(Opcode::ZExt) || op->is(Opcode::SExt)) && op->range &&
         op->range == op->operands[0]->range)
    op = op->operands[0];
  return op;
}

bool isOffset(const Op *op) { return op->is(Opcode::Add) && op->operands[1]->is(Opcode::Constant); }

/// The range of `op` where `condition` has the value `holds`.
Range rangeWhere(const Op *op, const Op *condition, bool holds) {
  const bool isOrder = condition->is(Opcode::SLt) || condition->is(Opcode::ULt);
  if (!isOrder && !condition->is(Opcode::Eq))
    return op->range;
  const size_t side = condition->operands[0]->is(Opcode::Constant) ? 1 : 0;
  const Op *tested = condition->operands[side];
  if (isOffset(tested) && tested->operands[0] == op)
    return subtractRanges(rangeWhere(tested, condition, holds), tested->operands[1]->range);
  if (withoutExtension(op) != withoutExtension(tested))
    return isOffset(op)
               ? addRanges(rangeWhere(op->operands[0], condition, holds), op->operands[1]->range)
               : op->range;
  const bool isSigned =
      condition->is(Opcode::SLt) || (!isOrder && tested->range && tested->range->low < 0);
  Range range = interpret(tested->range, tested->width(), isSigned);
  const Range limit = interpret(condition->operands[1 - side]->range, tested->width(), isSigned);
  if (!range || !limit || range != tested->range)
    return op->range;
  if (isOrder && holds == (side == 0))
    range->high = std::min(range->high, limit->high - (holds ? 1 : 0));
  else if (isOrder)
    range->low = std::max(range->low, limit->low + (holds ? 1 : 0));
  else if (!holds && limit->isPoint())
    range = Interval{range->low + (range->low == limit->low ? 1 : 0),
                     range->high - (range->high == limit->low ? 1 : 0)};
  return range->low <= range->high ? range : op->range;
}

void refresh(Op &op) {
  if (op.isEffect())
    return;
  op.range = inferRange(op);
  if (!op.is(Opcode::Select) || op.type.isFloat)
    return;
  const Range refined = uniteRanges(rangeWhere(op.operands[1], op.operands[0], true),
                                    rangeWhere(op.operands[2], op.operands[0], false));
  if (refined && (!op.range || op.range->contains(*refined)))
    op.range = refined;
}

/// The range of the next value, supposing that of the variable.
Range nextRange(const Loop &loop, const Carried &carried, const Range &supposed) {
  carried.variable->range = supposed;
  for (Op *op : loop.body)
    refresh(*op);
  return carried.next->range;
}

Range boundSum(const Loop &loop, const Carried &carried) {
  const Range trips = loop.count() ? loop.count()->unsignedRange() : Range{};
  if (!trips || combinerOf(loop, carried) != Opcode::Add)
    return {};
  const Range step = nextRange(loop, carried, Interval{0, 0});
  return addRanges(carried.initial->range, multiplyRanges(step, Interval{0, trips->high}));
}

/// Tries ranges that end near a constant which the update compares with, and ranges that the
/// update reaches by itself, until one is closed under it.
Range findClosedRange(const Loop &loop, const Carried &carried) {
  const Range start = carried.initial->range;
  llvm::SmallVector<Range> guesses;
  const OpSet update = sources(loop, carried.next);
  for (const Op *op : loop.body)
    if (op->opcode >= Opcode::Eq && op->opcode <= Opcode::SLt && update.contains(op))
      for (const Op *operand : op->operands)
        if (operand->is(Opcode::Constant) && guesses.size() < mostGuesses)
          guesses.push_back(uniteRanges(uniteRanges(start, Interval{0, 0}), operand->range));
  guesses.push_back(start);
  for (Range guess : guesses)
    for (unsigned round = 0; guess && round < 3; ++round) {
      const Range next = nextRange(loop, carried, guess);
      if (next && guess->contains(*next))
        return guess;
      guess = uniteRanges(guess, next);
    }
  return {};
}

void boundRegion(const Region &region) {
  for (Op *op : region) {
    refresh(*op);
    for (const Task *task : op->tasks)
      boundRegion(task->body);
    if (!op->is(Opcode::Loop))
      continue;
    const Loop &loop = *op->loop;
    boundRegion(loop.body);
    if (loop.carried.size() * loop.body.size() > mostWork)
      continue;
    for (const Carried &carried : loop.carried) {
      if (carried.variable->range || carried.variable->type.isFloat ||
          carried.variable->width() == 1)
        continue;
      Range range = boundSum(loop, carried);
      if (!range || range->bits() >= carried.variable->width())
        range = findClosedRange(loop, carried);
      if (range && range->bits() > carried.variable->width())
        range.reset();
      nextRange(loop, carried, range);
      carried.result->range = range;
    }
  }
}

} // namespace

void boundVariables(Kernel &kernel, PassContext &) {
  // The ranges are tried out in place, on a body that is then replaced.
  boundRegion(kernel.body->top);
  Rewriter(kernel).run();
}

} // namespace weir
