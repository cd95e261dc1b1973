// If-conversion of the body of a loop, or of the function.
#include "Importer.h"
#include "weir/Support/Progress.h"

#include <llvm/BinaryFormat/Dwarf.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// Whether a debug record gives the variable's value as it is, not as a formula.
bool isDirect(const llvm::DbgVariableRecord &record) {
  return record.isDbgValue() && !record.hasArgList() &&
         llvm::all_of(record.getExpression()->expr_ops(), [](const auto &operation) {
           return operation.getOp() == llvm::dwarf::DW_OP_LLVM_fragment ||
                  operation.getOp() == llvm::dwarf::DW_OP_LLVM_convert ||
                  operation.getOp() == llvm::dwarf::DW_OP_stack_value;
         });
}

} // namespace

Importer::Importer(Lifting &owner, Kernel &target, Objects &known,
                   llvm::ArrayRef<const Shape *> words)
    : LoopAnalyses(owner.top), lifting(owner), program(owner.program), kernel(target),
      objects(known), portWords(words), layout(owner.top.getDataLayout()),
      build(target, *target.body), accesses(build, known), region(&target.body->top) {}

void Importer::run() {
  promiseInputRanges();
  plans = planLoops(loops, evolution);
  orderBlocks();
  build.location = kernel.location;
  importLevel(nullptr);
  if (lifting.signature.result && !kernel.body->returned)
    kernel.body->returned = build.zero(portWords.back()->wordType());
}

const Loop *Importer::loopAround(const llvm::BasicBlock &block) const {
  return imported.lookup(loops.getLoopFor(&block));
}

/// Reverse postorder, with `then` ahead of `else` as in the source.
void Importer::orderBlocks() {
  std::vector<llvm::BasicBlock *> order;
  llvm::BasicBlock *entry = &lifting.top.getEntryBlock();
  llvm::DenseSet<llvm::BasicBlock *> seen = {entry};
  for (std::vector<std::pair<llvm::BasicBlock *, unsigned>> path = {{entry,
                                                                     llvm::succ_size(entry)}};
       !path.empty();) {
    auto &[block, remaining] = path.back();
    if (remaining == 0) {
      order.push_back(block);
      path.pop_back();
    } else if (llvm::BasicBlock *next = block->getTerminator()->getSuccessor(--remaining);
               seen.insert(next).second) {
      path.emplace_back(next, llvm::succ_size(next));
    }
  }
  for (llvm::BasicBlock *block : llvm::reverse(order)) {
    const llvm::Loop *loop = loops.getLoopFor(block);
    blocksOf[loop].push_back(block);
    if (loops.isLoopHeader(block))
      blocksOf[loop->getParentLoop()].push_back(block);
  }
}

const Importer::Node *Importer::nodeOf(const Level &level, const llvm::BasicBlock *block) const {
  for (const llvm::Loop *loop = loops.getLoopFor(block); loop != level.loop;
       loop = loop->getParentLoop()) {
    if (!loop)
      return nullptr;
    block = loop->getHeader();
  }
  return &level.nodes[level.positions.at(block)];
}

Op *Importer::takenAfter(const Level &level, const Node *from, Edge edge) {
  const Node *node = nodeOf(level, edge.first);
  if (from == &level.nodes.front() && !node->isInCall)
    return build.bitAnd(node->predicate, conditions.at(edge));
  llvm::SmallVector<Op *> steps = {conditions.at(edge)};
  for (; node != from; node = node->dominator)
    steps.push_back(node->local);
  Op *taken = build.boolean(true);
  for (Op *step : llvm::reverse(steps))
    taken = build.bitAnd(taken, step);
  return taken;
}

void Importer::enter(Level &level, size_t position) {
  Node &node = level.nodes[position];
  node.local = node.predicate = build.boolean(true);
  if (position == 0)
    return;
  node.dominator = nodeOf(level, dominators.getNode(node.block)->getIDom()->getBlock());
  const bool joinsAll = std::all_of(node.dominator, static_cast<const Node *>(&node),
                                    [&](const Node &earlier) { return earlier.reach <= position; });
  if (!joinsAll) {
    node.local = build.boolean(false);
    for (const llvm::BasicBlock *from : llvm::predecessors(node.block))
      if (nodeOf(level, from) != &node)
        node.local = build.bitOr(node.local, takenAfter(level, node.dominator, {from, node.block}));
  }
  node.predicate = build.bitAnd(node.dominator->predicate, node.local);
}

Importer::Level Importer::importLevel(llvm::Loop *loop) {
  Level level;
  level.loop = loop;
  for (llvm::BasicBlock *block : blocksOf[loop]) {
    level.positions[block] = level.nodes.size();
    level.nodes.push_back({block});
  }
  const size_t outerSpans = openSpans.size();
  for (auto [position, node] : llvm::enumerate(level.nodes)) {
    enter(level, position);
    predicate = node.predicate;
    llvm::SmallVector<llvm::Loop::Edge, 2> &edges = node.exits;
    if (llvm::Loop *inner = loops.getLoopFor(node.block); inner != loop) {
      importLoop(*inner);
      inner->getExitEdges(edges);
    } else {
      importBlock(node);
      node.predicate = predicate;
      for (llvm::BasicBlock *next : llvm::successors(node.block))
        edges.emplace_back(node.block, next);
      if (llvm::isa<llvm::BranchInst>(node.block->getTerminator()))
        std::ranges::reverse(edges);
    }
    node.isInCall = llvm::any_of(llvm::drop_begin(openSpans, outerSpans),
                                 [](const Span &span) { return span.function; });
    node.reach = edges.empty() ? level.nodes.size() : 0;
    for (const auto &[from, to] : edges)
      if (!conditions.at({from, to})->isZero()) {
        const size_t target = level.positions.lookup(to);
        node.reach = std::max(node.reach, target > position ? target : level.nodes.size());
      }
  }
  while (openSpans.size() > outerSpans)
    closeSpan();
  return level;
}

void Importer::importBlock(const Node &node) {
  for (llvm::Instruction &instruction : *node.block) {
    current = &instruction;
    if (const Location where = program.locate(instruction))
      progress.location = build.location = where;
    applyNames(instruction);
    if (auto *phi = dyn_cast<llvm::PHINode>(&instruction)) {
      if (node.dominator)
        importPhi(node, *phi);
    } else if (instruction.isTerminator()) {
      importBranch(instruction);
    } else {
      importInstruction(instruction);
    }
  }
  accesses.flush();
}

/// LLVM merges nested joins into one phi. The choice is rebuilt as the branches made it, one test
/// at a time, so that a counter's update stays as short as it was written.
template <class Value>
std::optional<Value> Importer::choiceOf(const Node &node, llvm::PHINode &phi,
                                        llvm::function_ref<Value(llvm::Value *)> import,
                                        llvm::function_ref<Value(Op *, Value, Value)> select) {
  // What the phi will be, for each node from which it can be reached with a defined value.
  llvm::SmallDenseMap<const llvm::BasicBlock *, Value> outcomes;
  const auto outcomeOf = [&](Edge edge) -> std::optional<Value> {
    if (edge.second != node.block) {
      const auto found = outcomes.find(edge.second);
      return found == outcomes.end() ? std::nullopt : std::optional(found->second);
    }
    llvm::Value *incoming = phi.getIncomingValueForBlock(edge.first);
    return llvm::isa<llvm::UndefValue>(incoming) ? std::nullopt : std::optional(import(incoming));
  };
  std::optional<Value> outcome;
  for (const Node &from : llvm::reverse(llvm::make_range(node.dominator, &node))) {
    outcome.reset();
    for (const Edge edge : from.exits)
      if (const std::optional<Value> next = outcomeOf(edge))
        outcome = outcome ? select(conditions.at(edge), *next, *outcome) : *next;
    if (outcome)
      outcomes[from.block] = *outcome;
  }
  return outcome;
}

void Importer::importPhi(const Node &node, llvm::PHINode &phi) {
  llvm::Value *any = llvm::PoisonValue::get(phi.getType());
  if (phi.getType()->isPointerTy()) {
    const auto pointer = choiceOf<Pointer>(
        node, phi, [&](llvm::Value *value) { return pointerOf(value); },
        [&](Op *when, const Pointer &a, const Pointer &b) { return choose(build, when, a, b); });
    pointers[&phi] = pointer ? *pointer : pointerOf(any);
    return;
  }
  const auto value = choiceOf<Op *>(
      node, phi, [&](llvm::Value *each) { return valueOf(each); },
      [&](Op *when, Op *a, Op *b) { return build.select(when, a, b); });
  values[&phi] = value ? *value : valueOf(any);
}

void Importer::importBranch(llvm::Instruction &end) {
  const llvm::BasicBlock *from = end.getParent();
  const auto add = [&](const llvm::BasicBlock *to, Op *condition) {
    Op *&known = conditions[{from, to}];
    known = known ? build.bitOr(known, condition) : condition;
  };
  if (auto *choice = dyn_cast<llvm::SwitchInst>(&end)) {
    Op *matched = build.boolean(false);
    for (const auto &option : choice->cases()) {
      Op *matches = build.compare(Opcode::Eq, valueOf(choice->getCondition()),
                                  valueOf(option.getCaseValue()));
      add(option.getCaseSuccessor(), matches);
      matched = build.bitOr(matched, matches);
    }
    return add(choice->getDefaultDest(), build.bitNot(matched));
  }
  auto *branch = dyn_cast<llvm::BranchInst>(&end);
  if (!branch && end.getNumSuccessors() != 0)
    refuse("unsupported-operation", "this jump has no fixed target", "use 'switch'");
  if (!branch)
    return;
  if (branch->isUnconditional())
    return add(branch->getSuccessor(0), build.boolean(true));
  const auto plan = plans.find(loops.getLoopFor(from));
  const bool neverLeaves = plan != plans.end() && plan->second.exiting == from &&
                           plan->second.testsFirst && plan->second.isExact;
  Op *condition = neverLeaves ? build.boolean(branch->getSuccessor(0) != plan->second.exit)
                              : valueOf(branch->getCondition());
  add(branch->getSuccessor(0), condition);
  add(branch->getSuccessor(1), build.bitNot(condition));
}

void Importer::applyNames(const llvm::Instruction &instruction) {
  for (const llvm::DbgVariableRecord &record :
       llvm::filterDbgVars(instruction.getDbgRecordRange())) {
    Op *op = isDirect(record) ? values.lookup(record.getVariableLocationOp(0)) : nullptr;
    if (!op)
      continue;
    if (op->is(Opcode::ZExt) && record.getVariable()->getType()->getName() == paddedTypeName)
      op = op->operands.front();
    if (op->name.empty() && !op->isStatic)
      versions[record.getVariable()].push_back(op);
    Builder::named(op, intern(record.getVariable()->getName()));
  }
}

void Importer::refuse(std::string name, std::string message, std::string remedy) const {
  program.refuse(*current, std::move(name), std::move(message), std::move(remedy));
}

} // namespace weir::frontend
