#include "WordCounts.h"

#include "Analysis/RunCounts.h"
#include "Dataflow.h"
#include "weir/Analysis/Polynomial.h"
#include "weir/Analysis/Uses.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::dataflow {
namespace {

/// Counts words as polynomials. Each task computes its own copy of a size, so equal expressions
/// get one number.
class WordCounter {
public:
  using Count = std::map<std::vector<unsigned>, Fraction>;

  /// Nothing where a loop's length or a condition changes from word to word. Unless `isExact`, a
  /// loop up to `n` counts as `n` also where that is negative.
  std::optional<Count> count(llvm::ArrayRef<Transfer> transfers, bool isExact) {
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
            (loop &&
             !(loop->isCounted() &&
               multiplyBy(loop->count(), isExact ? linearize(loop->count()) : countOf(*loop)))))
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

/// How many loops around `transfer` run up to a size that may be negative.
size_t signedSizesOf(const Transfer &transfer) {
  return llvm::count_if(llvm::drop_begin(transfer.levels), [](const Level &level) {
    const Loop *loop = level.isLoop() ? level.op->loop : nullptr;
    return loop && loop->count() && countOf(*loop) != linearize(loop->count());
  });
}

std::vector<Site> sitesOf(llvm::ArrayRef<Transfer> transfers) {
  std::vector<Site> sites;
  for (const Transfer &transfer : transfers) {
    Site &site = sites.emplace_back(Site{{}, {transfer.op->predicate}});
    for (const Level &level : llvm::drop_begin(transfer.levels))
      if (level.isLoop())
        site.loops.push_back(level.op->loop);
      else
        site.conditions.push_back(level.op->predicate);
  }
  return sites;
}

} // namespace

bool leavesNone(llvm::ArrayRef<Transfer> writes, llvm::ArrayRef<Transfer> reads) {
  WordCounter counter;
  const auto areEqual = [&](bool isExact) {
    const auto written = counter.count(writes, isExact);
    return written && written == counter.count(reads, isExact);
  };
  // Loops of 2 and of `n - 2` words write more than `n` where `n` is 1.
  const bool isOneNest = llvm::all_equal(llvm::map_range(writes, std::mem_fn(&Transfer::levels)));
  // Two negative sizes have a positive product, but a nest over them reads nothing.
  const bool readsProducts = llvm::all_of(reads, [&](const Transfer &read) {
    return signedSizesOf(read) <= std::max<size_t>(signedSizesOf(writes.front()), 1);
  });
  return areEqual(true) || (isOneNest && readsProducts && areEqual(false)) ||
         !mayRunMoreOften(sitesOf(writes), sitesOf(reads));
}

} // namespace weir::dataflow
