#include "AdderGraph.h"
#include "LinearForms.h"
#include "Multiples.h"
#include "Recurrence.h"
#include "Terms.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Arithmetic.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

using namespace arithmetic;

/// A graph is deeper than the sums as written, so it must save this share of the adders, and so
/// many.
constexpr double leastSavedShare = 0.15;
constexpr double leastSavedAdders = 8;
/// About a second's search.
constexpr uint64_t mostPairs = 2'000'000;

/// Sums that have atoms in common, as a matrix and what each row has for itself.
struct Product {
  std::vector<LinearSum> sums;
  std::vector<Atom> inputs;
  AdderGraph graph;
  /// The loop that it is directly in, if that is innermost.
  const Loop *loop = nullptr;
  unsigned width = 0;
  /// The nodes of the graph that have been built.
  std::vector<std::optional<Term>> nodes;
};

/// Sums go together if they share an atom, and leave the same lanes as they are.
std::vector<Product> groupSums(std::vector<LinearSum> sums, const Body &body) {
  llvm::EquivalenceClasses<size_t> together;
  std::map<std::pair<Atom, Lanes>, size_t> firstUser;
  for (const auto &[index, sum] : llvm::enumerate(sums)) {
    together.insert(index);
    Lanes kept = sum.root->lanes;
    for (const Lane *lane : sum.lanes)
      kept = withoutLane(kept, lane);
    for (const LinearForm &row : sum.rows)
      for (const auto &[atom, factor] : row)
        if (!body.ops[atom.id].isStatic)
          together.unionSets(firstUser.try_emplace({atom, kept}, index).first->second, index);
  }
  llvm::MapVector<size_t, Product> groups;
  for (auto [index, sum] : llvm::enumerate(sums))
    groups[together.getLeaderValue(index)].sums.push_back(std::move(sum));
  std::vector<Product> products;
  for (auto &[leader, product] : groups)
    products.push_back(std::move(product));
  return products;
}

/// Finds the product's graph. Returns whether that is worth building.
bool solve(Product &product, const Body &body) {
  std::map<Atom, unsigned> rowsUsing;
  std::map<std::pair<unsigned, Point>, double> costs;
  for (LinearSum &sum : product.sums) {
    costs.merge(sum.costs);
    product.width = std::max(product.width, sum.root->width());
    for (const LinearForm &row : sum.rows)
      for (const auto &[atom, factor] : row)
        rowsUsing[atom] += body.ops[atom.id].isStatic ? 0 : 1;
  }
  for (const auto &[atom, rows] : rowsUsing)
    if (rows > 1)
      product.inputs.push_back(atom);
  const double before = llvm::sum_of(llvm::make_second_range(costs));
  if (product.inputs.size() < 2 || before < 2 * leastSavedAdders)
    return false;

  Matrix matrix;
  double after = 0;
  for (const LinearSum &sum : product.sums)
    for (const LinearForm &row : sum.rows) {
      matrix.emplace_back(product.inputs.size());
      for (const auto &[atom, factor] : row)
        if (rowsUsing.at(atom) > 1)
          matrix.back()[llvm::lower_bound(product.inputs, atom) - product.inputs.begin()] = factor;
        else
          after += digitsOf(factor);
    }
  if (pairsOfDigits(matrix) > mostPairs)
    return false;
  // A deeper graph would lengthen a recurrence.
  for (const LinearSum &sum : product.sums)
    if (product.loop && feeds(*sum.root, sum.root, *product.loop))
      for (const Atom &input : product.inputs)
        if (feeds(*sum.root, &body.ops[input.id], *product.loop))
          return false;
  product.graph = findAdderGraph(matrix, product.inputs.back().id < product.sums.front().root->id);
  after += static_cast<double>(product.graph.adders.size());
  product.nodes.resize(product.inputs.size() + product.graph.adders.size());
  return before - after >= std::max(leastSavedAdders, leastSavedShare * before);
}

class MatrixBuilder : public Rewriter {
public:
  MatrixBuilder(Kernel &target, const Technology &technology) : Rewriter(target) {
    const std::vector<unsigned> uses = countUses(*kernel.body);
    const auto plan = [&](const Region &region, const Loop *loop) {
      for (const Op *op : region)
        if (suitsMultiples(*op) && !(loop && feeds(*op, op, *loop)))
          picked.insert(op);
      for (Product &product : groupSums(findLinearSums(region, uses, technology), *kernel.body)) {
        product.loop = loop;
        if (solve(product, *kernel.body))
          add(products.emplace_back(std::move(product)));
      }
    };
    // A longer II lets products take turns on a few multipliers instead.
    if (kernel.requestedII.value_or(1) == 1)
      plan(kernel.body->top, nullptr);
    walk(kernel.body->top, [&](const Op &op) {
      for (const Task *task : op.tasks)
        plan(task->body, nullptr);
      if (op.is(Opcode::Loop) && op.loop->info->requestedII.value_or(1) == 1)
        plan(op.loop->body, op.loop->isInnermost() ? op.loop : nullptr);
    });
  }

  bool hasWork() const { return !products.empty() || !picked.empty(); }

private:
  struct Place {
    Product *product = nullptr;
    const LinearSum *sum = nullptr;
    size_t firstRow = 0;
  };

  void add(Product &product) {
    size_t row = 0;
    for (const LinearSum &sum : product.sums) {
      places[sum.root] = {&product, &sum, row};
      row += sum.rows.size();
    }
  }

  Term termOf(const Atom &atom) {
    Op &old = kernel.body->ops[atom.id];
    Op *value = map(&old);
    for (const Lane *lane : old.lanes)
      if (const auto index = atom.point.find(lane->id); index != atom.point.end())
        value = build.pick(lane, value, build.number(index->second));
    return {build.resize(value, atom.bits), atom.isSigned};
  }

  Term termOf(Product &product, AdderGraph::Multiple multiple) {
    std::optional<Term> &node = product.nodes[multiple.node];
    if (!node && multiple.node < product.inputs.size()) {
      node = termOf(product.inputs[multiple.node]);
    } else if (!node) {
      const auto &[a, b] = product.graph.adders[multiple.node - product.inputs.size()];
      const Term first = termOf(product, a);
      node = addTerms(build, first, termOf(product, b), product.width);
    }
    return node->shifted(multiple.shift, multiple.isNegative);
  }

  /// What a loop carries round is added last.
  Op *buildRow(const Place &place, size_t row) {
    Product &product = *place.product;
    const Op &root = *place.sum->root;
    std::vector<Term> terms = {{build.zero({1})}};
    std::vector<Term> carried;
    for (const auto &[atom, factor] : place.sum->rows[row]) {
      if (llvm::binary_search(product.inputs, atom))
        continue;
      const bool isCarried = product.loop && feeds(root, &kernel.body->ops[atom.id], *product.loop);
      for (const SignedDigit &digit : signedDigits(llvm::APInt(64, factor, true)))
        (isCarried ? carried : terms)
            .push_back(termOf(atom).shifted(digit.position, digit.isNegative));
    }
    Term total = sumTerms(build, terms, root.width());
    if (const auto &output = product.graph.outputs[place.firstRow + row])
      total = addTerms(build, termOf(product, *output), total, root.width());
    if (!carried.empty())
      total = addTerms(build, total, sumTerms(build, carried, root.width()), root.width());
    return valueOf(build, total, significanceOf(root).bits);
  }

  Op *rewrite(Op &old) override {
    if (picked.contains(&old))
      return pickMultiples(build, old, [&](Op *operand) { return map(operand); });
    const auto found = places.find(&old);
    if (found == places.end())
      return copy(old);
    const Place &place = found->second;
    llvm::SmallVector<Op *> values;
    for (size_t row = 0; row < place.sum->rows.size(); ++row)
      values.push_back(buildRow(place, row));
    for (const Lane *lane : llvm::reverse(place.sum->lanes)) {
      llvm::SmallVector<Op *> bundles;
      for (size_t first = 0; first < values.size(); first += lane->count)
        bundles.push_back(build.bundle(lane, llvm::ArrayRef(values).slice(first, lane->count)));
      values = std::move(bundles);
    }
    return build.resize(values.front(), old.width(), significanceOf(old).isSigned);
  }

  std::deque<Product> products;
  /// Products with too many lanes for a graph. Any that are in one after all are left unused.
  OpSet picked;
  llvm::DenseMap<const Op *, Place> places;
};

} // namespace

void buildAdderGraphs(Kernel &kernel, PassContext &context) {
  MatrixBuilder builder(kernel, technologyOf(context.device.family));
  if (builder.hasWork())
    builder.run();
}

} // namespace weir
