// Finds what each statement must follow, and puts a loop's simultaneous updates in sequence.

#include "Plan.h"

#include "weir/Graph/Fence.h"

#include <llvm/ADT/SetVector.h>

namespace weir::hls {
namespace {

using Kind = Statement::Kind;

/// The lanes along which two accesses of a memory may meet in different instances.
Lanes crossingLanes(const Op &a, const Op &b, const Lanes &domain) {
  Lanes crossing = domain;
  for (const auto [first, second] : llvm::zip(a.subscripts(), b.subscripts()))
    if (first == second && first->isStatic && first->lanes.size() == 1)
      crossing = withoutLane(crossing, first->lanes.front());
  return crossing;
}

/// What one statement touches.
struct Footprint {
  std::vector<std::pair<Statement *, Lanes>> variables;
  std::vector<const Op *> accesses;
};

class Orderer {
public:
  Orderer(Plan &target, Sequences &all) : plan(target), sequences(all) {}

  void order(const Block &block, bool isInTask) {
    std::vector<Statement *> &sequence = sequences[&block];
    const auto firstUpdate = llvm::find_if(
        sequence, [](const Statement *statement) { return statement->kind == Kind::Update; });
    const std::vector<Statement *> updates(firstUpdate, sequence.end());
    sequence.erase(firstUpdate, sequence.end());
    sequenceUpdates(updates, sequence);

    History history{.isInTask = isInTask};
    for (Statement *statement : sequence)
      link(*statement, history);
    for (const Statement *statement : std::vector(sequence)) {
      if (statement->body == nullptr)
        continue;
      if (statement->body->kind != Block::Kind::Dataflow)
        order(*statement->body, isInTask);
      for (const Block::Item &task : statement->body->items)
        order(*task.block, true);
    }
  }

private:
  struct Access {
    const Statement *statement = nullptr;
    const Op *op = nullptr;
  };

  struct History {
    bool isInTask = false;
    /// Each memory's last store, if there was one, and the loads since.
    llvm::DenseMap<const Memory *, std::vector<Access>> accesses{};
    llvm::DenseMap<const Statement *, std::vector<Precedent>> readers{};
    /// The last stream operation, print or assert, and the accesses since.
    const Statement *lastEvent = nullptr;
    std::vector<const Statement *> sinceEvent;
    const Statement *lastAssert = nullptr;
    const Statement *lastVolatile = nullptr;
  };

  void trace(const Op *value, const Lanes &picked, Footprint &footprint) {
    if (value == nullptr)
      return;
    if (Statement *definition = plan.definitionOf(value)) {
      const bool collects = value->is(Opcode::Reduce) || value->is(Opcode::Pack);
      footprint.variables.emplace_back(definition,
                                       collects ? uniteLanes(picked, {value->lane}) : picked);
    } else if (!value->isStatic) {
      traceOperands(*value, picked, footprint);
    }
  }

  void traceOperands(const Op &op, const Lanes &picked, Footprint &footprint) {
    if (op.isAccess() && !isRom(*op.memory))
      footprint.accesses.push_back(&op);
    for (const auto [position, operand] : llvm::enumerate(printedOperandsOf(op)))
      trace(operand, op.is(Opcode::Pick) && position == 0 ? uniteLanes(picked, {op.lane}) : picked,
            footprint);
  }

  Footprint footprintOf(const Statement &statement) {
    Footprint footprint;
    trace(statement.guard, {}, footprint);
    if (statement.copy == nullptr)
      trace(statement.source, {}, footprint);
    if (statement.kind == Kind::Compute) {
      traceOperands(*statement.op, {}, footprint);
      if (statement.op->is(Opcode::Loop))
        trace(statement.op->predicate, {}, footprint);
    }
    if (statement.kind == Kind::Call) {
      const std::vector<Statement *> &inside = sequences.find(statement.body)->second;
      const llvm::DenseSet<const Statement *> own(inside.begin(), inside.end());
      for (const Statement *inner : inside)
        for (const auto &variable : footprintOf(*inner).variables)
          if (!own.contains(variable.first))
            footprint.variables.push_back(variable);
    }
    return footprint;
  }

  /// Updates a variable only when no other update still needs its old value. Where that is
  /// impossible, as in a swap or a shift along lanes, the new value waits in a copy.
  void sequenceUpdates(llvm::ArrayRef<Statement *> updates, std::vector<Statement *> &sequence) {
    struct Pending {
      unsigned readers = 0;
      llvm::SetVector<Statement *> reads;
      bool isDone = false;
    };
    llvm::DenseMap<const Statement *, Statement *> updateOf;
    llvm::DenseMap<const Statement *, Pending> pending;
    for (Statement *update : updates) {
      updateOf[plan.definitionOf(update->op)] = update;
      pending[update] = {};
    }
    for (Statement *update : updates)
      for (const auto &[definition, picked] : footprintOf(*update).variables) {
        Statement *other = updateOf.lookup(definition);
        if (other != nullptr && (other != update || !picked.empty()) &&
            pending[update].reads.insert(other))
          ++pending[other].readers;
      }

    std::deque<Statement *> ready;
    const auto release = [&](const Statement *update) {
      for (Statement *other : pending[update].reads.takeVector())
        if (--pending[other].readers == 0)
          ready.push_back(other);
    };
    for (Statement *update : updates)
      if (pending[update].readers == 0)
        ready.push_back(update);
    for (Statement *next : updates) {
      for (; !ready.empty(); ready.pop_front()) {
        sequence.push_back(ready.front());
        pending[ready.front()].isDone = true;
        release(ready.front());
      }
      if (pending[next].isDone)
        continue;
      Statement &copy = plan.statements.emplace_back(*next);
      copy.kind = Kind::Copy;
      next->copy = &copy;
      next->uses.push_back(&copy);
      next->precedents.push_back({&copy});
      sequence.push_back(&copy);
      release(next);
    }
    sequence.insert(sequence.end(), ready.begin(), ready.end());
  }

  void link(Statement &statement, History &history) {
    const Footprint footprint = footprintOf(statement);
    if (statement.kind == Kind::Update) {
      Statement *variable = plan.definitionOf(statement.op);
      statement.uses.push_back(variable);
      llvm::append_range(statement.precedents, history.readers[variable]);
    }
    for (const auto &[definition, apart] : footprint.variables) {
      statement.uses.push_back(definition);
      statement.precedents.push_back({definition, apart});
      if (definition->kind == Kind::Initialise)
        history.readers[definition].push_back({&statement, apart});
    }
    // A store's nested loads come before it.
    for (const Op *access : llvm::reverse(footprint.accesses))
      linkAccess(statement, *access, history);

    const auto follow = [&](const Statement *other) {
      if (other != nullptr)
        statement.precedents.push_back({other});
    };
    follow(history.lastAssert);
    if (statement.kind == Kind::Compute && keepsItsPlace(*statement.op))
      follow(std::exchange(history.lastVolatile, &statement));
    // A stream between tasks may act as the semaphore of a memory.
    if (history.isInTask && !footprint.accesses.empty()) {
      follow(history.lastEvent);
      history.sinceEvent.push_back(&statement);
    }
    if (statement.kind == Kind::Compute && statement.op->opcode >= Opcode::Read) {
      follow(std::exchange(history.lastEvent, &statement));
      llvm::for_each(std::exchange(history.sinceEvent, {}), follow);
      if (statement.op->is(Opcode::Assert))
        history.lastAssert = &statement;
    }
  }

  static void linkAccess(Statement &statement, const Op &op, History &history) {
    std::vector<Access> &earlier = history.accesses[op.memory];
    const bool isStore = op.is(Opcode::Store);
    for (const Access &other : earlier) {
      if (!isStore && !other.op->is(Opcode::Store) && !op.inBurst)
        break;
      if (other.statement != &statement)
        statement.precedents.push_back(
            {other.statement, crossingLanes(op, *other.op, statement.domain)});
    }
    if (isStore)
      earlier.clear();
    earlier.push_back({&statement, &op});
  }

  Plan &plan;
  Sequences &sequences;
};

} // namespace

void orderStatements(Plan &plan, Sequences &sequences) {
  Orderer(plan, sequences).order(*plan.top, false);
}

} // namespace weir::hls
