#include "WordCounts.h"

#include "Dataflow.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Trips.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::dataflow {
namespace {

/// Counts words as polynomials. Each task computes its own copy of a size, so equal expressions
/// get one number.
class WordCounter {
public:
  using Count = std::map<std::vector<unsigned>, Fraction>;

  /// Nothing where a loop's length or a condition changes from word to word.
  std::optional<Count> count(llvm::ArrayRef<Transfer> transfers) {
    Count total;
    for (const Transfer &transfer : transfers) {
      const auto levels = llvm::ArrayRef(transfer.levels).drop_front();
      const auto *outermost = llvm::find_if(levels, std::mem_fn(&Level::isLoop));
      Count words{{{}, 1}};
      const auto multiplyBy = [&](Op *value, const Linear &form) {
        words = product(words, expand(form));
        return outermost == levels.end() || isInvariant(value, *outermost->op->loop);
      };
      const auto onlyIf = [&](Op *test) { return multiplyBy(test, linearize(test)); };
      for (const Level &level : levels)
        if (const Loop *loop = level.isLoop() ? level.op->loop : nullptr;
            !onlyIf(level.op->predicate) ||
            (loop && !(loop->isCounted() && multiplyBy(loop->count(), countOf(*loop)))))
          return std::nullopt;
      if (!onlyIf(transfer.op->predicate))
        return std::nullopt;
      for (const auto &[factors, coefficient] : words)
        total[factors] = total[factors] + coefficient;
    }
    std::erase_if(total, [](const auto &term) { return term.second == 0; });
    return total;
  }

private:
  Count product(const Count &left, const Polynomial &right) {
    Count result;
    for (const auto &[known, scale] : left)
      for (const auto &[further, coefficient] : right.terms) {
        std::vector<unsigned> factors = known;
        for (const Polynomial::Factor &factor : further)
          // A condition counts once, however often it is tested.
          if (factor.atom->width() != 1 || !llvm::is_contained(factors, numberOf(factor.atom)))
            factors.push_back(numberOf(factor.atom));
        llvm::sort(factors);
        result[factors] = result[factors] + scale * coefficient;
      }
    return result;
  }

  unsigned numberOf(const Op *op) {
    if (const auto known = numbers.find(op); known != numbers.end())
      return known->second;
    std::vector<uintptr_t> key{static_cast<uintptr_t>(op->opcode), op->width()};
    if (op->is(Opcode::Input))
      key.push_back(reinterpret_cast<uintptr_t>(op->port));
    else if (op->isLeaf() || op->isEffect() || op->operands.empty())
      key.push_back(op->id);
    else
      for (const Op *operand : op->operands)
        key.push_back(numberOf(operand));
    const unsigned number = expressions.try_emplace(key, expressions.size()).first->second;
    return numbers[op] = number;
  }

  llvm::DenseMap<const Op *, unsigned> numbers;
  std::map<std::vector<uintptr_t>, unsigned> expressions;
};

/// Runs the counted loops around transfers, with each value from outside them at `size` or at its
/// bound.
class Enumerator {
public:
  Enumerator(const Kernel &kernel, uint64_t sample) : size(sample) {
    for (const Op &op : kernel.body->ops)
      if (op.is(Opcode::Input)) {
        uint64_t &value = arguments.try_emplace(op.port, size).first->second;
        value = clamp(op, value);
      }
  }

  std::optional<uint64_t> count(llvm::ArrayRef<Transfer> transfers) {
    uint64_t words = 0;
    for (const Transfer &transfer : transfers) {
      const auto levels = llvm::ArrayRef(transfer.levels).drop_front();
      const auto *outermost = llvm::find_if(levels, std::mem_fn(&Level::isLoop));
      firstInside = (outermost != levels.end() ? outermost->op : transfer.op)->id;
      if (!add(*transfer.op, levels, words))
        return std::nullopt;
    }
    return words;
  }

private:
  static uint64_t clamp(const Op &op, uint64_t value) {
    const Range range = op.unsignedRange();
    return range ? static_cast<uint64_t>(std::clamp<Wide>(value, range->low, range->high)) : value;
  }

  bool add(const Op &transfer, llvm::ArrayRef<Level> levels, uint64_t &words) {
    const PartialWord runs = valueOf((levels.empty() ? &transfer : levels.front().op)->predicate);
    if (!runs || runs->isZero() || levels.empty()) {
      words += runs ? runs->getZExtValue() : 0;
      return runs.has_value();
    }
    if (!levels.front().isLoop())
      return add(transfer, levels.drop_front(), words);
    const Loop &loop = *levels.front().op->loop;
    const PartialWord trips = loop.isCounted() ? valueOf(loop.count()) : std::nullopt;
    for (uint64_t index = 0; trips && trips->ugt(index); ++index) {
      indices[loop.index] = index;
      if (!add(transfer, levels.drop_front(), words))
        return false;
    }
    return trips.has_value();
  }

  PartialWord valueOf(const Op *op) {
    const auto number = [&](uint64_t value) {
      return llvm::APInt(64, value).zextOrTrunc(op->width());
    };
    if (--effort < 0 || !op->lanes.empty())
      return std::nullopt;
    if (op->is(Opcode::Constant))
      return op->value;
    if (op->is(Opcode::Input))
      return number(arguments.lookup(op->port));
    if (const auto index = indices.find(op); index != indices.end())
      return number(index->second);
    if (op->isLeaf() || op->isEffect() || op->operands.empty())
      return op->id < firstInside ? PartialWord(number(clamp(*op, size))) : std::nullopt;
    return evaluatePartly(*op, [&](const Op *operand) { return valueOf(operand); });
  }

  uint64_t size;
  int64_t effort = 50'000;
  unsigned firstInside = 0;
  llvm::DenseMap<const Port *, uint64_t> arguments;
  llvm::DenseMap<const Op *, uint64_t> indices;
};

} // namespace

Balance compareCounts(llvm::ArrayRef<Transfer> writes, llvm::ArrayRef<Transfer> reads) {
  WordCounter counter;
  const auto written = counter.count(writes);
  const auto read = counter.count(reads);
  if (!written || !read)
    return Balance::Unknown;
  const auto isConstant = [](const WordCounter::Count &count) {
    return count.size() == 1 && count.contains({});
  };
  // A reader that asks for too much is refused later.
  const bool isStarved =
      isConstant(*written) && isConstant(*read) && written->at({}) < read->at({});
  return written == read || isStarved ? Balance::LeavesNone : Balance::MayLeaveWords;
}

bool isSeenUnbalanced(const Kernel &kernel, llvm::ArrayRef<Transfer> writes,
                      llvm::ArrayRef<Transfer> reads) {
  // Sizes that most groups of words divide.
  return llvm::any_of(std::array{16U, 24U}, [&](uint64_t size) {
    Enumerator enumerator(kernel, size);
    const auto written = enumerator.count(writes);
    const auto read = enumerator.count(reads);
    return written && read && *written > *read;
  });
}

} // namespace weir::dataflow
