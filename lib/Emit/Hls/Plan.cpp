#include "Plan.h"

#include "weir/Emit/Hls.h"

#include <llvm/ADT/MapVector.h>

namespace weir::hls {
namespace {

Block *commonBlock(Block *a, Block *b) {
  if (a == nullptr)
    return b;
  while (a != b) {
    if (a->depth < b->depth)
      std::swap(a, b);
    a = a->parent;
  }
  return a;
}

/// Declares each variable in the innermost block that holds all its uses.
void placeVariables(Plan &plan) {
  for (Statement &statement : plan.statements)
    statement.home = statement.block;
  for (const Statement &call : plan.statements)
    if (call.result != nullptr)
      call.result->home = call.body;
  for (Statement &user : plan.statements)
    for (Statement *used : user.uses) {
      used->home = commonBlock(used->home, user.block);
      if (used->guard != nullptr)
        used->needsDefault |=
            used->guard != user.guard ||
            uniteLanes(used->home->bound, used->guard->lanes) != used->home->bound;
    }
  for (const Statement &statement : plan.statements) {
    if (statement.home == statement.block)
      continue;
    Block *outermost = statement.block;
    for (;; outermost = outermost->parent) {
      if (statement.needsDefault && outermost->kind == Block::Kind::If)
        outermost->defaulted.push_back(&statement);
      if (outermost->parent == statement.home)
        break;
    }
    outermost->escaping.push_back(&statement);
  }
}

Block *functionAround(Block *block) {
  while (block->kind != Block::Kind::Top && block->kind != Block::Kind::Dataflow &&
         block->kind != Block::Kind::Task)
    block = block->parent;
  return block;
}

/// The function around `block`, but outside each call whose function must not declare it. Other
/// calls of that function could then not pass their own.
Block *homeAround(Block *block, llvm::function_ref<bool(std::string_view callee)> isLocalTo) {
  Block *home = block;
  for (; block != nullptr; block = block->parent) {
    if (calleeOf(*block).empty())
      continue;
    if (isLocalTo(calleeOf(*block)))
      break;
    home = block->parent->parent;
  }
  return functionAround(home);
}

struct StorageHomes {
  llvm::MapVector<const Memory *, Block *> memories;
  llvm::MapVector<const Channel *, Block *> channels;

  void visit(const Region &region, Block *function, const Plan &plan) {
    for (const Op *op : region) {
      if (op->isAccess() && op->memory->port == nullptr && !isRom(*op->memory))
        memories[op->memory] = commonBlock(memories[op->memory], function);
      if (op->channel != nullptr && op->channel->port == nullptr)
        channels[op->channel] = commonBlock(channels[op->channel], function);
      if (op->is(Opcode::Loop))
        visit(op->loop->body, function, plan);
      if (op->is(Opcode::Dataflow))
        for (const Block::Item &item : plan.definitionOf(op)->body->items)
          visit(item.block->task->body, item.block, plan);
    }
  }
};

/// Declares each memory and FIFO in the innermost function that holds all its uses.
void placeStorage(Plan &plan) {
  StorageHomes homes;
  homes.visit(plan.body.top, plan.top, plan);
  for (const auto &[memory, block] : homes.memories)
    homeAround(block, [&](std::string_view callee) {
      return !memory->isStatic &&
             (memory->declaredIn == callee || memory->role == Memory::Role::Reuse);
    })->memories.push_back(memory);
  for (const auto &[channel, block] : homes.channels)
    homeAround(block, [&](std::string_view callee) {
      return !channel->isStatic && (channel->declaredIn == callee || !channel->isDeclared);
    })->channels.push_back(channel);
}

uint64_t countNested(const Plan &plan, const Op *op) {
  if (op == nullptr || op->isLeaf() || op->isStatic || plan.definitionOf(op) != nullptr)
    return 0;
  uint64_t count = 1;
  for (const Op *operand : op->operands)
    count += countNested(plan, operand);
  return count;
}

uint64_t countExpanded(const Plan &plan, const Block &block, uint64_t copies) {
  uint64_t count = copies * countNested(plan, block.guard);
  for (const auto &[statement, inner] : block.items) {
    if (inner != nullptr) {
      const bool isUnrolled = inner->kind == Block::Kind::Lane;
      count += countExpanded(plan, *inner, isUnrolled ? copies * inner->lane->count : copies);
      continue;
    }
    count += copies * (1 + countNested(plan, statement->source));
    if (statement->body != nullptr)
      count += countExpanded(plan, *statement->body, 1);
    if (statement->kind == Statement::Kind::Compute)
      for (const Op *operand : statement->op->operands)
        count += copies * countNested(plan, operand);
  }
  return count;
}

} // namespace

Plan::Plan(const Body &source) : body(source), signVotes(voteOnSigns(source)) {
  walk(body.top, [&](const Op &op) {
    for (const Lane *lane : op.lanes)
      ++popularity[lane];
    if (op.is(Opcode::Read) && isSigned(op))
      signedChannels.insert(op.channel);
  });
  top = &addBlock(Block::Kind::Top, nullptr);
  Sequences sequences = formStatements(*this);
  orderStatements(*this, sequences);
  groupStatements(*this, sequences);
  placeVariables(*this);
  placeStorage(*this);
}

bool Plan::isOuter(const Lane *a, const Lane *b) const {
  return std::pair(popularity.lookup(b), a->id) < std::pair(popularity.lookup(a), b->id);
}

Lanes Plan::outerFirst(Lanes lanes) const {
  llvm::sort(lanes, [&](const Lane *a, const Lane *b) { return isOuter(a, b); });
  return lanes;
}

bool Plan::isSigned(const Op &op) const {
  const Range asSigned = op.signedRange();
  if (op.width() == 1 || (asSigned && asSigned->low >= 0))
    return false;
  if (signVotes[op.id] != 0)
    return signVotes[op.id] > 0;
  return op.range && op.range->low < 0;
}

Block &Plan::addBlock(Block::Kind kind, Block *parent) {
  return blocks.emplace_back(
      Block{.kind = kind, .parent = parent, .depth = parent != nullptr ? parent->depth + 1 : 0});
}

Lanes domainOf(const Op &op) {
  if (op.is(Opcode::Reduce) || op.is(Opcode::Pack))
    return uniteLanes(op.lanes, {op.lane});
  return op.is(Opcode::Bundle) ? withoutLane(op.lanes, op.lane) : op.lanes;
}

llvm::ArrayRef<Op *> printedOperandsOf(const Op &op) {
  const Op *count = op.is(Opcode::Loop) ? op.loop->count() : nullptr;
  const bool isClamped = count != nullptr && count->is(Opcode::SMax) &&
                         count->operands[1]->isZero() && count->width() <= 32;
  return isClamped ? llvm::ArrayRef(count->operands).take_front() : llvm::ArrayRef(op.operands);
}

bool needsStatement(const Op &op) {
  if (op.is(Opcode::Concat))
    return op.width() > 64 || op.operands.size() > 4;
  return op.is(Opcode::Reduce) || op.is(Opcode::Pack) || op.is(Opcode::Bundle) ||
         op.is(Opcode::Insert);
}

bool isComplement(const Op *a, const Op *b) {
  return (a->is(Opcode::Not) && a->operands[0] == b) || (b->is(Opcode::Not) && b->operands[0] == a);
}

bool isRom(const Memory &memory) { return memory.role == Memory::Role::Rom; }

std::string_view calleeOf(const Block &block) {
  return block.task != nullptr ? std::string_view(block.task->info->callee) : "";
}

} // namespace weir::hls

uint64_t weir::predictExpansion(const Body &body) {
  const hls::Plan plan(body);
  return hls::countExpanded(plan, *plan.top, 1);
}
