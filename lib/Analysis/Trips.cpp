#include "weir/Analysis/Trips.h"

#include "weir/Graph/Evaluate.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

namespace weir {
namespace {

constexpr uint64_t longestSimulation = 1024;

/// Runs what a loop's end depends on, on the values that constants decide.
class ConstantRun {
public:
  explicit ConstantRun(const Loop &loop) : repeat(loop.repeat) {
    const llvm::DenseSet<const Op *> own(loop.body.begin(), loop.body.end());
    llvm::SetVector<const Op *> needed;
    needed.insert(repeat);
    for (size_t next = 0; next < needed.size(); ++next) {
      const Op *op = needed[next];
      if (op->is(Opcode::Variable) && op->loop == &loop) {
        variables.push_back(&carriedOf(op));
        needed.insert(variables.back()->next);
      } else if (own.contains(op) && isComputed(*op)) {
        needed.insert_range(op->operands);
      }
    }
    for (const Op *op : loop.body)
      if (needed.contains(op) && isComputed(*op))
        slice.push_back(op);
    for (const Carried *carried : variables)
      words[carried->variable] = valueOf(carried->initial);
  }

  /// Whether another iteration may follow this one.
  bool step() {
    for (const Op *op : slice)
      words[op] = evaluatePartly(*op, [&](const Op *operand) { return valueOf(operand); });
    const auto repeats = valueOf(repeat);
    llvm::SmallVector<PartialWord> next;
    for (const Carried *carried : variables)
      next.push_back(valueOf(carried->next));
    isSettled = true;
    for (auto [carried, word] : llvm::zip(variables, next))
      isSettled &= std::exchange(words[carried->variable], word) == word;
    return !repeats || repeats->isOne();
  }

  /// Every further step would be like the last.
  bool isSettled = false;

private:
  static bool isComputed(const Op &op) { return !op.isEffect() && op.lanes.empty() && !op.lane; }

  PartialWord valueOf(const Op *op) const {
    return op->is(Opcode::Constant) ? op->value : words.lookup(op);
  }

  const Op *repeat;
  std::vector<const Carried *> variables;
  std::vector<const Op *> slice;
  llvm::DenseMap<const Op *, PartialWord> words;
};

} // namespace

PartialWord evaluatePartly(const Op &op, llvm::function_ref<PartialWord(const Op *)> valueOf) {
  llvm::SmallVector<PartialWord, 3> known;
  for (const Op *operand : op.operands)
    known.push_back(valueOf(operand));
  if (op.is(Opcode::Select) && known[0])
    return known[known[0]->isOne() ? 1 : 2];
  llvm::SmallVector<llvm::APInt, 3> values;
  for (const PartialWord &word : known) {
    if (word &&
        ((op.is(Opcode::And) && word->isZero()) || (op.is(Opcode::Or) && word->isAllOnes())))
      return word;
    if (word)
      values.push_back(*word);
  }
  return values.size() == known.size() ? PartialWord(evaluate(op.opcode, op.type, values))
                                       : PartialWord();
}

std::optional<uint64_t> mostTrips(const Loop &loop, uint64_t limit) {
  const Range count = loop.count() ? loop.count()->unsignedRange() : Range{};
  if (count && count->high <= limit)
    return static_cast<uint64_t>(count->high);
  if (loop.repeat->isAllOnes())
    return std::nullopt;
  ConstantRun run(loop);
  for (uint64_t trips = 1; trips <= std::min(limit, longestSimulation) && !run.isSettled; ++trips)
    if (!run.step())
      return trips;
  return std::nullopt;
}

bool isFreeRunning(const Task &task) {
  return llvm::any_of(task.body, [](const Op *op) {
    return op->is(Opcode::Loop) && op->predicate->isAllOnes() && op->loop->count() == nullptr &&
           op->loop->repeat->isAllOnes();
  });
}

} // namespace weir
