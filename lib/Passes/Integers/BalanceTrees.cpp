#include "weir/Analysis/Uses.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <queue>

namespace weir {
namespace {

/// Short chains of conditions stay as written, where other passes can read them.
constexpr size_t fewestBitTerms = 8;

struct Term {
  Op *value = nullptr;
  bool isNegated = false;
  /// Conditions, and the values that they must have, for the term to count.
  llvm::SmallVector<std::pair<Op *, bool>, 1> conditions;
};

struct Tree {
  Opcode combiner = Opcode::Add;
  std::vector<Term> terms;
  const Loop *loop = nullptr;
};

std::optional<Opcode> combinerOf(const Op &op) {
  if (op.is(Opcode::Sub))
    return Opcode::Add;
  return isCombiner(op.opcode) && !op.is(Opcode::Mul) ? std::optional(op.opcode) : std::nullopt;
}

/// For `c ? s + x : s` and its mirror image: the operand that holds the step.
std::optional<size_t> conditionalStep(const Op &op) {
  if (op.is(Opcode::Select))
    for (const size_t side : {1, 2}) {
      const Op &step = *op.operands[side];
      const Op *base = op.operands[3 - side];
      if (combinerOf(step) &&
          (step.operands[0] == base || (step.operands[1] == base && !step.is(Opcode::Sub))))
        return side;
    }
  return std::nullopt;
}

class Forest {
public:
  llvm::DenseMap<const Op *, Tree> trees;

  explicit Forest(const Body &body) : uses(countUses(body)) { scan(body.top, nullptr); }

private:
  void scan(const Region &region, const Loop *loop) {
    const OpSet local(region.begin(), region.end());
    for (Op *op : llvm::reverse(region)) {
      if (op->is(Opcode::Loop))
        scan(op->loop->body, op->loop);
      for (const Task *task : op->tasks)
        scan(task->body, nullptr);
      const auto side = conditionalStep(*op);
      const auto combiner = combinerOf(side ? *op->operands[*side] : *op);
      if (!combiner || absorbed.contains(op))
        continue;
      trees[op] = {*combiner, collect(op, *combiner, local), loop};
    }
  }

  std::vector<Term> collect(Op *root, Opcode combiner, const OpSet &local) {
    std::vector<Term> terms;
    // With each term, how many of its uses the tree accounts for.
    llvm::SmallVector<std::pair<Term, unsigned>> pending = {{{root}, uses[root->id]}};
    while (!pending.empty()) {
      auto [term, ownUses] = pending.pop_back_val();
      Op *op = term.value;
      const auto push = [&, &term = term](Op *value, bool negates, unsigned count) {
        pending.emplace_back(Term{value, term.isNegated != negates, term.conditions}, count);
      };
      const auto side = conditionalStep(*op);
      const Op *step = side ? op->operands[*side] : op;
      const bool isOwned = local.contains(op) && uses[op->id] == ownUses;
      const bool isShared = side && uses[step->id] != 1;
      const bool isModular = combiner < Opcode::UMin;
      const bool keepsLowBits = (op->is(Opcode::Extract) && op->operands[1]->isZero()) ||
                                ((op->is(Opcode::ZExt) || op->is(Opcode::SExt)) &&
                                 op->operands[0]->width() >= root->width());
      if (isOwned && isModular && keepsLowBits) {
        push(op->operands[0], false, 1);
      } else if (!isOwned || combinerOf(*step) != combiner || (isShared && op != root)) {
        terms.push_back(std::move(term));
        continue;
      } else if (side) {
        Op *base = op->operands[3 - *side];
        push(step->operands[step->operands[0] == base ? 1 : 0], step->is(Opcode::Sub), 1);
        pending.back().first.conditions.emplace_back(op->operands[0], *side == 1);
        push(base, false, isShared ? 0 : 2);
      } else {
        push(op->operands[1], op->is(Opcode::Sub), 1);
        push(op->operands[0], false, 1);
      }
      absorbed.insert(op);
      if (!isShared)
        absorbed.insert(step);
    }
    return terms;
  }

  std::vector<unsigned> uses;
  OpSet absorbed;
};

class Balancer : public Rewriter {
public:
  explicit Balancer(Kernel &target) : Rewriter(target), forest(*target.body) {}

private:
  struct Node {
    /// Fewer lanes first, so that what they share is computed once; then by arrival.
    std::tuple<bool, uint64_t, unsigned, size_t> order;
    Op *value = nullptr;
    bool isNegated = false;

    bool operator<(const Node &other) const { return order > other.order; }
  };

  /// A value on a recurrence, as what the loop carries combined with everything else.
  struct Stage {
    Opcode combiner = Opcode::Add;
    Op *carried = nullptr;
    Node rest;
  };

  /// A rough count of adders on the longest path to a new value.
  unsigned arrivalOf(const Op *op) {
    for (; arrivals.size() <= op->id;)
      arrivals.push_back(estimate(build.opWithId(static_cast<unsigned>(arrivals.size()))));
    return arrivals[op->id];
  }

  unsigned estimate(const Op &op) const {
    if (op.isStatic || op.isLeaf())
      return 0;
    unsigned latest = 1;
    for (const Op *operand : op.operands)
      latest = std::max(latest, arrivals[operand->id]);
    const bool isWiring =
        (op.opcode >= Opcode::ZExt && op.opcode <= Opcode::Bitcast) || op.is(Opcode::Shl);
    return latest + (isSlow(op) || op.is(Opcode::Reduce) ? 4 : isWiring ? 0 : 1);
  }

  /// Whether `op` is, give or take a reset or a change of width, a variable that `root` updates.
  bool isFedBack(const Op *op, const Op &root, const Loop *loop, unsigned depth = 0) {
    if (op->is(Opcode::Variable) && op->loop == loop) {
      auto [entry, isNew] = updates.try_emplace(op);
      if (isNew)
        entry->second = sources(*loop, carriedOf(op).next);
      return entry->second.contains(&root);
    }
    const bool passesOn =
        (op->opcode >= Opcode::Select && op->opcode <= Opcode::Extract) || op->is(Opcode::Pick);
    return passesOn && depth < 5 &&
           llvm::any_of(
               op->operands,
               [&](const Op *operand) {
                 return operand->width() > 1 && isFedBack(operand, root, loop, depth + 1);
               });
  }

  Node combine(Opcode combiner, Node a, Node b) {
    if (a.isNegated || (a.value->isStatic && !b.isNegated))
      std::swap(a, b);
    Op *value = build.binary(a.isNegated == b.isNegated ? combiner : Opcode::Sub, a.value, b.value);
    const bool isCarried = std::get<0>(a.order) || std::get<0>(b.order);
    return nodeOf(value, a.isNegated, isCarried);
  }

  Node nodeOf(Op *value, bool isNegated, bool isCarried) {
    return {{isCarried, instances(value->lanes), arrivalOf(value), serial++}, value, isNegated};
  }

  Node join(Opcode combiner, llvm::ArrayRef<Node> parts) {
    std::priority_queue<Node> nodes(parts.begin(), parts.end());
    const auto take = [&] {
      const Node node = nodes.top();
      nodes.pop();
      return node;
    };
    while (nodes.size() > 1) {
      const Node first = take();
      nodes.push(combine(combiner, first, take()));
    }
    return nodes.top();
  }

  /// The two halves of a term that is an earlier step of the recurrence which `root` is on.
  const Stage *stageOf(const Term &term, const Op &root, const Tree &tree) {
    const auto found = stages.find(term.value);
    if (found == stages.end() || !term.conditions.empty() || term.isNegated ||
        term.value->width() != root.width())
      return nullptr;
    const Stage &stage = found->second;
    return stage.combiner == tree.combiner && isFedBack(stage.carried, root, tree.loop) ? &stage
                                                                                        : nullptr;
  }

  Op *rewrite(Op &old) override {
    const auto found = forest.trees.find(&old);
    if (found == forest.trees.end())
      return copy(old);
    const Tree &tree = found->second;
    Op *identity = build.constant(identityOf(tree.combiner, old.width()));
    llvm::SmallVector<Node> fresh;
    llvm::SmallVector<Node> fedBack;
    Op *carried = nullptr;
    for (const Term &term : tree.terms) {
      const Stage *stage = stageOf(term, old, tree);
      Op *source = stage ? stage->carried : term.value;
      if (stage)
        fresh.push_back(stage->rest);
      Op *counts = build.boolean(true);
      for (const auto &[condition, holds] : term.conditions)
        counts = build.bitAnd(counts, holds ? map(condition) : build.bitNot(map(condition)));
      Op *value = build.select(counts, build.resize(map(source), old.width()), identity);
      const bool isCarried = isFedBack(source, old, tree.loop);
      (isCarried ? fedBack : fresh).push_back(nodeOf(value, term.isNegated, isCarried));
      if (isCarried && term.conditions.empty() && !term.isNegated)
        carried = source;
    }
    const bool isLong = fresh.size() + fedBack.size() >=
                        (old.width() == 1 && tree.combiner != Opcode::Xor ? fewestBitTerms : 3);
    const bool isStage = carried != nullptr && fedBack.size() == 1 && !fresh.empty();
    if (isStage) {
      fresh = {join(tree.combiner, fresh)};
      stages[&old] = {tree.combiner, carried, fresh.front()};
    }
    if (!isLong)
      return copy(old);
    llvm::append_range(fresh, fedBack);
    const Node whole = join(tree.combiner, fresh);
    return whole.isNegated ? build.sub(identity, whole.value) : whole.value;
  }

  Forest forest;
  size_t serial = 0;
  llvm::DenseMap<const Op *, Stage> stages;
  std::vector<unsigned> arrivals;
  llvm::DenseMap<const Op *, OpSet> updates;
};

} // namespace

void balanceTrees(Kernel &kernel, PassContext &) { Balancer(kernel).run(); }

} // namespace weir
