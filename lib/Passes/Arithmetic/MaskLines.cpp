#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"
#include "weir/Target/Technology.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace weir {
namespace {

/// A tap costs a LUT for each bit, and so does each run of words between taps.
constexpr unsigned leastWordsPerTap = 8;
constexpr unsigned leastWords = 32;

/// A variable with one lane, each word of which takes another word or a value from outside.
class Line {
public:
  Line(const Carried &shifted, const Loop &loop)
      : carried(shifted), lane(shifted.variable->lanes.front()) {
    parts.insert(carried.variable);
    for (const Op *op : loop.body)
      if (op->lanes == carried.variable->lanes &&
          llvm::any_of(op->operands, [&](const Op *operand) { return parts.contains(operand); }) &&
          isRouting(*op))
        parts.insert(op);
  }

  /// Works out `delays` and `enablingValue`. False if it is no such variable.
  bool trace();
  /// The operation and index that decide one instance of a part, for one value of `enable`.
  std::pair<Op *, unsigned> follow(Op *op, unsigned index, bool isSet) const;

  const Carried &carried;
  const Lane *lane;
  /// The variable, and the operations that only move its words about.
  OpSet parts;
  /// The shifts after which each word has come from outside.
  std::vector<unsigned> delays;
  /// If set, the words move only where this is `enablingValue`.
  Op *enable = nullptr;
  bool enablingValue = true;

private:
  bool isRouting(const Op &op) {
    return op.is(Opcode::Pick) ? op.operands[1]->isStatic
                               : op.is(Opcode::Select) && admits(op.operands[0]);
  }
  /// Whether nothing but the lane's index and `enable` decides a condition.
  bool admits(Op *condition);
  uint64_t valueAt(const Op &op, unsigned index, bool isSet) const;
};

bool Line::admits(Op *condition) {
  if (condition->isStatic)
    return true;
  if (condition->lanes.empty())
    return (enable = enable ? enable : condition) == condition;
  return llvm::is_contained({Opcode::And, Opcode::Or, Opcode::Not}, condition->opcode) &&
         llvm::all_of(condition->operands, [&](Op *term) { return admits(term); });
}

uint64_t Line::valueAt(const Op &op, unsigned index, bool isSet) const {
  if (op.isStatic)
    return evaluateStatic(op, llvm::ArrayRef(index)).getLimitedValue(lane->count - 1);
  if (&op == enable)
    return isSet ? 1 : 0;
  llvm::SmallVector<llvm::APInt, 2> terms;
  for (const Op *term : op.operands)
    terms.emplace_back(1, valueAt(*term, index, isSet));
  return evaluate(op.opcode, op.type, terms).getZExtValue();
}

std::pair<Op *, unsigned> Line::follow(Op *op, unsigned index, bool isSet) const {
  while (parts.contains(op) && op != carried.variable)
    if (op->is(Opcode::Pick)) {
      index = valueAt(*op->operands[1], index, isSet);
      op = op->operands[0];
    } else {
      op = op->operands[valueAt(*op->operands[0], index, isSet) != 0 ? 1 : 2];
    }
  return {op, index};
}

bool Line::trace() {
  const auto keeps = [&](unsigned word, bool isSet) {
    return follow(carried.next, word, isSet) == std::pair(carried.variable, word);
  };
  enablingValue = !keeps(0, true);
  std::vector<std::optional<unsigned>> sources;
  for (unsigned word = 0; word < lane->count; ++word) {
    if (enable != nullptr && !keeps(word, !enablingValue))
      return false;
    const auto [op, index] = follow(carried.next, word, enablingValue);
    sources.push_back(op == carried.variable ? std::optional(index) : std::nullopt);
  }
  delays.resize(lane->count);
  for (unsigned word = 0; word < lane->count; ++word) {
    std::vector<unsigned> path;
    std::optional<unsigned> at = word;
    for (; at && delays[*at] == 0; at = sources[*at])
      if (path.push_back(*at); path.size() > lane->count)
        return false;
    for (unsigned delay = at ? delays[*at] : 0; const unsigned each : llvm::reverse(path))
      delays[each] = ++delay;
  }
  return true;
}

bool isTap(const Op &op) { return op.is(Opcode::Pick) && op.operands[1]->is(Opcode::Constant); }

/// Whether nothing but a few taps looks at the line.
bool isHidden(const Line &line, const Loop &loop, llvm::ArrayRef<unsigned> uses) {
  unsigned taps = 0;
  unsigned inside = 1;
  unsigned all = uses[line.carried.result->id];
  for (const Op *part : line.parts)
    all += uses[part->id];
  for (const Op *op : loop.body)
    for (const Op *operand : op->operands)
      if (line.parts.contains(operand))
        (line.parts.contains(op) ? inside : taps) += line.parts.contains(op) || isTap(*op) ? 1 : 0;
  return all == inside + taps && taps * leastWordsPerTap <= line.lane->count;
}

class LineMasker : public Rewriter {
public:
  explicit LineMasker(Kernel &target) : Rewriter(target) {
    const std::vector<unsigned> uses = countUses(*kernel.body);
    findLines(kernel.body->top, uses);
  }

  bool hasWork() const { return !lines.empty(); }

private:
  /// Keeping the words takes a cycle on each side of the loop, so it must run only once.
  void findLines(const Region &region, llvm::ArrayRef<unsigned> uses) {
    for (const Op *op : region) {
      for (const Task *task : op->tasks)
        if (!isCall(*op))
          findLines(task->body, uses);
      if (!op->is(Opcode::Loop) || !op->loop->isInnermost() || !op->predicate->isAllOnes())
        continue;
      for (const Carried &carried : op->loop->carried) {
        const Lanes &lanes = carried.variable->lanes;
        if (lanes.size() != 1 || instances(lanes) < leastWords ||
            !carried.initial->is(Opcode::Constant))
          continue;
        Line line(carried, *op->loop);
        if (line.parts.contains(carried.next) && isHidden(line, *op->loop, uses) && line.trace())
          lines.push_back(std::move(line));
      }
    }
  }

  void rewriteLoop(Loop &old) override {
    llvm::MapVector<const Line *, Op *> kept;
    for (const Line &line : lines) {
      const Op &variable = *line.carried.variable;
      if (variable.loop != &old)
        continue;
      Memory &words = kernel.memories.emplace_back(Memory{.name = std::string(variable.name)});
      words.location = variable.location;
      words.element = variable.type;
      words.dimensions = {{line.lane->count, true}};
      words.isStatic = true;
      kept[&line] = build.load(words, build.laneIndex(line.lane), build.boolean(true));
    }
    if (kept.empty())
      return copyLoop(old);
    Loop &loop = openLoop(old);
    for (const auto &[line, words] : kept) {
      Op *variable = map(line->carried.variable);
      carriedOf(variable).initial = words;
      const unsigned longest = *llvm::max_element(line->delays);
      Op *none = build.constant(std::bit_width(longest), 0);
      shifts[line] =
          Builder::named(build.addVariable(loop, none, {}, Interval{0, longest}), "filled");
    }
    rewriteRegion(old.body);
    for (const auto &[line, count] : std::exchange(shifts, {})) {
      Op *counts = build.bitNot(build.equals(count, *llvm::max_element(line->delays)));
      if (Op *enable = map(line->enable))
        counts = build.bitAnd(counts, line->enablingValue ? enable : build.bitNot(enable));
      Builder::setNext(count,
                       build.select(counts, build.withConstant(Opcode::Add, count, 1), count));
    }
    closeLoop(old);
    for (const auto &[line, words] : kept)
      build.store(*words->memory, map(line->carried.result), words->operands, words->predicate);
  }

  Op *tap(const Line &line, Op *from, unsigned place, bool isSet) {
    const auto [op, index] = line.follow(from, place, isSet);
    Op *word = build.pick(line.lane, map(op), build.number(index));
    if (op != line.carried.variable)
      return word;
    return build.select(build.withConstant(Opcode::ULt, shifts.lookup(&line), line.delays[index]),
                        map(line.carried.initial), word);
  }

  Op *rewrite(Op &old) override {
    for (const auto &[line, count] : shifts)
      if (isTap(old) && line->parts.contains(old.operands[0])) {
        const unsigned place = *old.operands[1]->asConstant();
        Op *ifSet = tap(*line, old.operands[0], place, true);
        Op *ifClear = tap(*line, old.operands[0], place, false);
        return ifSet == ifClear ? ifSet : build.select(map(line->enable), ifSet, ifClear);
      }
    return copy(old);
  }

  std::deque<Line> lines;
  /// How often each line of the present loop has shifted, up to its length.
  llvm::MapVector<const Line *, Op *> shifts;
};

} // namespace

void maskDelayLines(Kernel &kernel, PassContext &context) {
  if (context.device.family == Family::Ice40)
    return;
  LineMasker masker(kernel);
  if (masker.hasWork())
    masker.run();
}

} // namespace weir
