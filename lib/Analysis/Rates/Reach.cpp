#include "Control.h"

#include "weir/Analysis/Trips.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <random>
#include <set>

namespace weir {
namespace {

constexpr unsigned mostGuesses = 4000;

bool allows(const Op &input, uint64_t value) {
  if (!input.is(Opcode::Input) || input.width() > 64)
    return false;
  const Range range = input.unsignedRange();
  return range && range->contains({value, value});
}

/// Adds the predicates of `target` and of all that encloses it.
bool collectGuards(const Region &region, const Op &target, std::vector<const Op *> &guards) {
  for (const Op *op : region) {
    const auto holds = [&](const Task *task) { return collectGuards(task->body, target, guards); };
    if (op == &target || llvm::any_of(op->tasks, holds) ||
        (op->is(Opcode::Loop) && collectGuards(op->loop->body, target, guards))) {
      guards.push_back(op->predicate);
      return true;
    }
  }
  return false;
}

/// Evaluates guards as far as the arguments decide them.
class GuardTest {
public:
  GuardTest(const Kernel &source, uint64_t sampled, const Op &target)
      : kernel(source), sample(sampled) {
    collectGuards(kernel.body->top, target, guards);
  }

  bool passes(const ArgumentValues &tried) {
    arguments = &tried;
    words.clear();
    // Each guard is evaluated, so that all their inputs are seen.
    return llvm::count_if(guards, [&](const Op *guard) {
             const PartialWord holds = valueOf(guard);
             return holds && holds->isZero();
           }) == 0;
  }

  /// What the guards have been seen to depend on.
  llvm::SetVector<const Op *> inputs;
  /// Over `std::set`, since `DenseSet` cannot hold the keys -1 and -2.
  llvm::SetVector<uint64_t, std::vector<uint64_t>, std::set<uint64_t>> constants;

private:
  PartialWord valueOf(const Op *op) {
    if (const auto found = words.find(op); found != words.end())
      return found->second;
    PartialWord word;
    if (op->is(Opcode::Input) && op->width() <= 64) {
      inputs.insert(op);
      const auto set = arguments->find(op->port);
      const uint64_t value =
          set != arguments->end() ? set->second : rates::sampleOf(kernel, *op, sample);
      word = llvm::APInt(64, value).zextOrTrunc(op->width());
    } else if (op->is(Opcode::Constant)) {
      word = op->value;
      constants.insert(op->value.getLimitedValue());
    } else if (!op->isLeaf() && !op->lane && !rates::Control::isUnknown(*op) && !op->isEffect()) {
      word = evaluatePartly(*op, [&](const Op *operand) { return valueOf(operand); });
    }
    return words[op] = word;
  }

  const Kernel &kernel;
  const uint64_t sample;
  std::vector<const Op *> guards;
  const ArgumentValues *arguments = nullptr;
  llvm::DenseMap<const Op *, PartialWord> words;
};

} // namespace

std::optional<ArgumentValues> findArgumentsThatReach(const Kernel &kernel, uint64_t sample,
                                                     const Op &op) {
  GuardTest test(kernel, sample, op);
  if (test.passes({}))
    return std::nullopt;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): each compilation must give the same depths.
  std::mt19937_64 random;
  for (unsigned guess = 0; guess < mostGuesses; ++guess) {
    ArgumentValues arguments;
    for (const Op *input : test.inputs) {
      // Small values come first, as they give short runs to trace.
      uint64_t value = random() % (4 + (guess / 4));
      if (random() % 4 == 0 && !test.constants.empty())
        value = test.constants[random() % test.constants.size()] + (random() % 3) - 1;
      if (random() % 4 != 0 && allows(*input, value))
        arguments[input->port] = value;
    }
    if (!test.passes(arguments))
      continue;
    for (const Op *input : test.inputs)
      if (ArgumentValues fewer = arguments; fewer.erase(input->port) != 0 && test.passes(fewer))
        arguments = std::move(fewer);
    return arguments;
  }
  return std::nullopt;
}

} // namespace weir
