#include "AdderGraph.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <queue>

namespace weir::arithmetic {
namespace {

using Multiple = AdderGraph::Multiple;
using Sum = std::vector<Multiple>;
using Row = std::vector<int64_t>;

/// Up to this many pairs of digits, the search takes some ten milliseconds and is thorough.
constexpr uint64_t fewPairs = 40'000;
/// The patterns that occur equally often and are compared by what they would destroy.
constexpr size_t breadth = 32;
/// Steps on rows and columns are sought in matrices of up to this many entries.
constexpr size_t mostStepEntries = 1024;

void addDigits(Sum &sum, Multiple of, int64_t factor) {
  for (; factor != 0; factor /= 2, ++of.shift)
    if (factor % 2 != 0) {
      const int64_t digit = 2 - (factor & 3);
      sum.push_back({of.node, of.shift, of.isNegative != (digit < 0)});
      factor -= digit;
    }
}

/// Builds sums on a graph that grows.
class Summer {
public:
  explicit Summer(unsigned inputs) : graph{inputs}, depths(inputs) {}

  std::vector<std::optional<Multiple>> addAll(std::vector<Sum> sums);
  std::optional<Multiple> add(const Sum &sum);

  AdderGraph graph;

private:
  /// Two terms, whatever their common shift and sign.
  using Pattern = uint64_t;
  using Candidate = std::tuple<int, unsigned, Pattern>;

  static bool isOrdered(const Multiple &a, const Multiple &b) {
    return std::tie(a.node, a.shift) < std::tie(b.node, b.shift);
  }
  static bool isAtSamePlace(const Multiple &a, const Multiple &b) {
    return a.node == b.node && a.shift == b.shift;
  }
  static Pattern patternOf(Multiple a, Multiple b);
  static Sum::const_iterator findPartner(const Sum &sum, const Multiple &first, Pattern pattern);
  Multiple add(Multiple a, Multiple b);
  void count(const Multiple &term, llvm::ArrayRef<Multiple> others, int change);
  void offer(Pattern pattern, int occurrences);
  int conflictsOf(Pattern pattern, const std::vector<Sum> &sums) const;
  std::optional<Pattern> choose(const std::vector<Sum> &sums);
  void recode(Sum &sum);
  void takeOut(Pattern pattern, std::vector<Sum> &sums);

  std::vector<unsigned> depths;
  llvm::DenseMap<Pattern, int> counts;
  /// By occurrences, then by preference. An entry whose count has fallen since is put back.
  std::priority_queue<Candidate> candidates;
};

constexpr unsigned nodeBits = 24;
constexpr unsigned farthest = 128;
/// For the distance between the two terms, and whether their signs differ.
constexpr unsigned placeBits = 9;

Summer::Pattern Summer::patternOf(Multiple a, Multiple b) {
  if (!isOrdered(a, b))
    std::swap(a, b);
  const uint64_t nodes = (uint64_t{a.node} << nodeBits) | b.node;
  return (nodes << placeBits) | ((farthest + b.shift - a.shift) << 1) |
         (a.isNegative != b.isNegative);
}

Sum::const_iterator Summer::findPartner(const Sum &sum, const Multiple &first, Pattern pattern) {
  if (first.node != pattern >> (placeBits + nodeBits))
    return sum.end();
  return llvm::find_if(sum, [&](const Multiple &second) {
    return isOrdered(first, second) && patternOf(first, second) == pattern;
  });
}

Multiple Summer::add(Multiple a, Multiple b) {
  const Multiple sum{static_cast<unsigned>(depths.size()), std::min(a.shift, b.shift),
                     a.isNegative && b.isNegative};
  graph.adders.push_back({{a.node, a.shift - sum.shift, a.isNegative != sum.isNegative},
                          {b.node, b.shift - sum.shift, b.isNegative != sum.isNegative}});
  depths.push_back(std::max(depths[a.node], depths[b.node]) + 1);
  return sum;
}

/// The shallowest terms first, and among those the neighbours in weight, whose adder is narrow.
std::optional<Multiple> Summer::add(const Sum &sum) {
  const auto isLater = [&](const Multiple &a, const Multiple &b) {
    return std::tie(depths[a.node], a.shift, a.node) > std::tie(depths[b.node], b.shift, b.node);
  };
  std::priority_queue terms(sum.begin(), sum.end(), isLater);
  while (terms.size() > 1) {
    const Multiple first = terms.top();
    terms.pop();
    const Multiple second = terms.top();
    terms.pop();
    terms.push(add(first, second));
  }
  return terms.empty() ? std::nullopt : std::optional(terms.top());
}

void Summer::offer(Pattern pattern, int occurrences) {
  if (occurrences < 2)
    return;
  const uint64_t nodes = pattern >> placeBits;
  // A deep node is new, and so takes part in few other patterns.
  candidates.push(
      {occurrences, depths[nodes >> nodeBits] + depths[nodes % (1U << nodeBits)], pattern});
}

void Summer::count(const Multiple &term, llvm::ArrayRef<Multiple> others, int change) {
  for (const Multiple &other : others) {
    const Pattern pattern = patternOf(term, other);
    const int occurrences = counts[pattern] += change;
    if (change > 0)
      offer(pattern, occurrences);
  }
}

/// Three is 4 - 1 as well as 2 + 1. Takes the form whose terms have more in common with other sums.
void Summer::recode(Sum &sum) {
  for (size_t low = 0; low < sum.size(); ++low)
    for (size_t high = 0; high < sum.size(); ++high) {
      const Multiple a = sum[low];
      const Multiple b = sum[high];
      const bool isSum = a.isNegative == b.isNegative;
      if (a.node != b.node || b.shift != a.shift + (isSum ? 1 : 2))
        continue;
      const Sum given{a, b};
      const Sum other{{a.node, a.shift, !a.isNegative},
                      {a.node, a.shift + (isSum ? 2 : 1), b.isNegative}};
      Sum rest = sum;
      rest.erase(rest.begin() + std::max(low, high));
      rest.erase(rest.begin() + std::min(low, high));
      if (llvm::any_of(rest, [&](const Multiple &term) { return isAtSamePlace(term, other[1]); }))
        continue;
      const auto worth = [&](const Sum &pair, int own) {
        int total = 0;
        const auto weigh = [&](const Multiple &x, const Multiple &y) {
          const int others = counts.lookup(patternOf(x, y)) - own;
          total += others * others * others;
        };
        weigh(pair[0], pair[1]);
        for (const Multiple &term : rest) {
          weigh(pair[0], term);
          weigh(pair[1], term);
        }
        return total;
      };
      if (worth(other, 0) <= worth(given, 1))
        continue;
      for (const auto &[pair, change] : {std::pair(&given, -1), std::pair(&other, 1)}) {
        count(pair->front(), rest, change);
        count(pair->back(), rest, change);
        count(pair->front(), pair->back(), change);
      }
      sum[low] = other[0];
      sum[high] = other[1];
    }
}

/// The chances of other patterns that are lost if this one is taken.
int Summer::conflictsOf(Pattern pattern, const std::vector<Sum> &sums) const {
  int lost = 0;
  for (const Sum &sum : sums)
    for (const Multiple &a : sum) {
      const auto partner = findPartner(sum, a, pattern);
      if (partner == sum.end())
        continue;
      for (const Multiple &other : sum)
        for (const Multiple *own : {&a, &*partner})
          lost += &other != &a && &other != &*partner && counts.lookup(patternOf(*own, other)) > 1;
    }
  return lost;
}

/// Among the first few of those that occur most, the one that harms the others least.
std::optional<Summer::Pattern> Summer::choose(const std::vector<Sum> &sums) {
  std::vector<Candidate> rivals;
  while (!candidates.empty() && rivals.size() < breadth &&
         (rivals.empty() || std::get<0>(candidates.top()) == std::get<0>(rivals.front()))) {
    const Candidate top = candidates.top();
    candidates.pop();
    const auto [occurrences, preference, pattern] = top;
    if (const int now = counts.lookup(pattern); now < occurrences)
      offer(pattern, now);
    else if (now == occurrences && (rivals.empty() || rivals.back() != top))
      rivals.push_back(top);
  }
  std::optional<std::pair<int, Pattern>> best;
  for (const Candidate &rival : rivals) {
    const Pattern pattern = std::get<2>(rival);
    if (const int lost = conflictsOf(pattern, sums); !best || lost < best->first)
      best = {lost, pattern};
    candidates.push(rival);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

void Summer::takeOut(Pattern pattern, std::vector<Sum> &sums) {
  std::optional<Multiple> shared;
  bool isFirstNegative = false;
  for (Sum &sum : sums)
    for (size_t index = 0; index < sum.size(); ++index) {
      const Multiple a = sum[index];
      const auto partner = findPartner(sum, a, pattern);
      if (partner == sum.end())
        continue;
      const Multiple b = *partner;
      sum.erase(partner);
      count(b, sum, -1);
      std::erase_if(sum, [&](const Multiple &term) { return isAtSamePlace(a, term); });
      count(a, sum, -1);
      if (!shared) {
        shared = add(a, b);
        isFirstNegative = a.isNegative != shared->isNegative;
      }
      const Multiple both{shared->node, std::min(a.shift, b.shift),
                          a.isNegative != isFirstNegative};
      count(both, sum, 1);
      sum.push_back(both);
      index = -1;
    }
}

std::vector<std::optional<Multiple>> Summer::addAll(std::vector<Sum> sums) {
  for (const Sum &sum : sums)
    for (size_t index = 0; index < sum.size(); ++index)
      for (const Multiple &other : llvm::ArrayRef(sum).take_front(index))
        ++counts[patternOf(sum[index], other)];
  for (const auto &[pattern, occurrences] : counts)
    offer(pattern, occurrences);
  const size_t recodingPeriod = 2 + (counts.size() / (fewPairs / 8));
  for (size_t taken = 0;; ++taken) {
    if (taken % recodingPeriod == 0)
      llvm::for_each(sums, [&](Sum &sum) { recode(sum); });
    std::optional<Pattern> pattern = choose(sums);
    if (!pattern) {
      llvm::for_each(sums, [&](Sum &sum) { recode(sum); });
      pattern = choose(sums);
    }
    if (!pattern)
      break;
    takeOut(*pattern, sums);
  }
  std::vector<std::optional<Multiple>> results;
  for (const Sum &sum : sums)
    results.push_back(add(sum));
  return results;
}

unsigned digitsIn(const Row &row) { return llvm::sum_of(llvm::map_range(row, digitsOf)); }

Matrix transposed(const Matrix &matrix) {
  Matrix result(matrix.front().size());
  for (const Row &row : matrix)
    for (auto [column, entry] : llvm::zip(result, row))
      column.push_back(entry);
  return result;
}

/// Takes `factor` times row `from` off row `to`, which costs one addition to undo.
struct Step {
  int saved = 0;
  size_t to = 0;
  size_t from = 0;
  int64_t factor = 0;
};

Step bestStep(const Matrix &matrix) {
  Step best;
  for (const auto &[to, row] : llvm::enumerate(matrix)) {
    const auto digits = static_cast<int>(digitsIn(row));
    for (const auto &[from, other] : llvm::enumerate(matrix))
      for (const int64_t factor : {1, -1, 2, -2}) {
        int saved = to == from ? 0 : digits;
        for (size_t column = 0; column < row.size() && saved > best.saved; ++column)
          saved -= static_cast<int>(digitsOf(row[column] - (factor * other[column])));
        if (saved > best.saved)
          best = {saved, to, from, factor};
      }
  }
  return best;
}

/// Simplifies rows and columns while a step saves `least` digits, and then shares sums.
AdderGraph build(Matrix matrix, std::optional<int> least) {
  Summer summer(matrix.front().size());
  Sum inputs;
  for (unsigned input = 0; input < summer.graph.inputs; ++input)
    inputs.push_back({input});
  const auto plus = [&](std::optional<Multiple> a, std::optional<Multiple> b, int64_t factor) {
    Sum sum(a ? 1 : 0, a.value_or(Multiple()));
    if (b)
      addDigits(sum, *b, factor);
    return summer.add(sum);
  };
  std::vector<Step> rowSteps;
  while (least) {
    const Step down = bestStep(matrix);
    const Step across = bestStep(transposed(matrix));
    if (std::max(down.saved, across.saved) < *least)
      break;
    if (down.saved >= across.saved) {
      for (auto [own, other] : llvm::zip(matrix[down.to], matrix[down.from]))
        own -= down.factor * other;
      rowSteps.push_back(down);
    } else {
      for (Row &row : matrix)
        row[across.to] -= across.factor * row[across.from];
      inputs[across.from] = *plus(inputs[across.from], inputs[across.to], across.factor);
    }
  }
  std::vector<Sum> sums(matrix.size());
  for (auto [sum, row] : llvm::zip(sums, matrix))
    for (const auto &[input, factor] : llvm::zip(inputs, row))
      addDigits(sum, input, factor);
  std::vector<std::optional<Multiple>> outputs = summer.addAll(std::move(sums));
  for (const Step &step : llvm::reverse(rowSteps))
    outputs[step.to] = plus(outputs[step.to], outputs[step.from], step.factor);
  summer.graph.outputs = std::move(outputs);
  return std::move(summer.graph);
}

} // namespace

unsigned digitsOf(int64_t value) {
  const auto size = static_cast<uint64_t>(std::abs(value));
  return std::popcount((3 * size) ^ size);
}

uint64_t pairsOfDigits(const Matrix &matrix) {
  uint64_t pairs = 0;
  for (const Row &row : matrix)
    pairs += uint64_t{digitsIn(row)} * digitsIn(row) / 2;
  return pairs;
}

AdderGraph findAdderGraph(const Matrix &matrix, bool mayCancel) {
  AdderGraph best = build(matrix, std::nullopt);
  if (!mayCancel || matrix.size() * matrix.front().size() > mostStepEntries)
    return best;
  for (const int least : {4, 3, 6, 5}) {
    if (AdderGraph other = build(matrix, least); other.adders.size() < best.adders.size())
      best = std::move(other);
    if (pairsOfDigits(matrix) > fewPairs)
      break;
  }
  return best;
}

} // namespace weir::arithmetic
