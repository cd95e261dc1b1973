// Decides which operations are statements. It goes backwards, so that all the uses of a value are
// known when its turn comes. A value that only one guard's statements use sinks under that guard.

#include "Plan.h"

namespace weir::hls {
namespace {

using Kind = Statement::Kind;

/// Operations nested into one statement, casts aside.
constexpr unsigned mostNested = 7;

/// Where a statement stands in its region: just before the operation at `anchor`.
struct Place {
  const Block *sequence = nullptr;
  size_t anchor = 0;
  unsigned nested = 0;
};

/// One use of a value, or the sum of several.
struct Use {
  unsigned count = 1;
  /// Null if the uses are in different regions.
  const Block *sequence = nullptr;
  Statement *statement = nullptr;
  size_t anchor = 0;
  const Op *guard = nullptr;
  Lanes lanes;
  /// It is printed twice, subscripted, or needed where no expression can stand.
  bool needsVariable = false;
  /// It is not evaluated exactly once each time that the statement runs.
  bool isConditional = false;
  /// Set if it is evaluated exactly when this select takes the arm `takesTrue`.
  const Op *select = nullptr;
  bool takesTrue = false;
  /// A lane function needs it from its caller.
  bool isArgument = false;

  void add(const Use &other) {
    count += other.count;
    sequence = sequence == other.sequence ? sequence : nullptr;
    guard = guard == other.guard ? guard : nullptr;
    anchor = std::min(anchor, other.anchor);
    isArgument |= other.isArgument;
  }
};

bool isCast(const Op &op) {
  return op.is(Opcode::ZExt) || op.is(Opcode::SExt) ||
         (op.is(Opcode::Extract) && op.operands[1]->isZero());
}

/// Whether `op` reads better repeated than under a made-up name.
bool isTrivial(const Op &op) {
  const bool isComparison = op.is(Opcode::Eq) || op.is(Opcode::ULt) || op.is(Opcode::SLt);
  if (op.is(Opcode::Pick))
    return op.operands[1]->is(Opcode::Constant);
  if (isComparison)
    return op.operands[0]->is(Opcode::Constant) || op.operands[1]->is(Opcode::Constant);
  return isCast(op) || (op.is(Opcode::Not) && op.width() == 1);
}

bool staysBelow(const Op &value, Wide limit) {
  const Range range = value.unsignedRange();
  return range && range->high < limit;
}

/// Whether the C++ for `op` subscripts or repeats its operand at `position`.
bool needsVariable(const Op &op, size_t position) {
  const Op &operand = *op.operands[position];
  switch (op.opcode) {
  case Opcode::UMin:
  case Opcode::UMax:
  case Opcode::SMin:
  case Opcode::SMax:
    return true;
  case Opcode::Reduce:
    return op.combiner >= Opcode::UMin;
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::URem:
  case Opcode::SRem:
    return position == 1;
  case Opcode::Shl:
  case Opcode::LShr:
  case Opcode::AShr:
  case Opcode::Extract:
    return position == 1 && !staysBelow(operand, Wide{1} << 32);
  case Opcode::Insert:
    return position == 2;
  case Opcode::Pick:
    return position == 0 || !staysBelow(operand, op.lane->count);
  default:
    return false;
  }
}

class StatementFormer {
public:
  explicit StatementFormer(Plan &target) : plan(target) {}

  Sequences run() {
    formRegion(plan.body.top, *plan.top, nullptr);
    for (auto &[block, sequence] : sequences) {
      std::ranges::reverse(sequence);
      llvm::stable_sort(sequence, [&](const Statement *a, const Statement *b) {
        return places[a].anchor < places[b].anchor;
      });
    }
    return std::move(sequences);
  }

private:
  /// What is known of the rest of a region, seen from the operation at `position`.
  struct Cursor {
    Block &block;
    bool isInTask = false;
    size_t position = 0;
    /// No load may move past these.
    size_t nextBarrier = 0;
    llvm::DenseMap<const Memory *, size_t> nextStore{};
  };

  void formRegion(const Region &region, Block &block, const Loop *loop) {
    Cursor cursor{.block = block, .position = region.size(), .nextBarrier = region.size()};
    functions.insert_range(findLaneFunctions(plan, region, loop));
    for (const Block *around = &block; around != nullptr; around = around->parent)
      cursor.isInTask |= around->kind == Block::Kind::Task;
    if (loop != nullptr)
      formUpdates(*loop, cursor);
    if (&block == plan.top && plan.body.returned != nullptr)
      formAssignment(Kind::Return, nullptr, plan.body.returned, cursor);
    for (const Op *op : llvm::reverse(region)) {
      --cursor.position;
      formOperation(*op, cursor);
      if (op->is(Opcode::Store))
        cursor.nextStore[op->memory] = cursor.position;
      // A task's write may hand a memory to another task.
      if (op->is(Opcode::Loop) || op->is(Opcode::Dataflow) ||
          (cursor.isInTask && op->is(Opcode::Write)))
        cursor.nextBarrier = cursor.position;
    }
  }

  void formUpdates(const Loop &loop, Cursor &cursor) {
    for (const Carried &carried : llvm::reverse(loop.carried))
      if (carried.next != carried.variable)
        formAssignment(Kind::Update, carried.variable, carried.next, cursor);
    if (!loop.repeat->isAllOnes())
      formAssignment(Kind::Repeat, nullptr, loop.repeat, cursor);
  }

  Statement &formAssignment(Kind kind, const Op *variable, const Op *source, Cursor &cursor) {
    Statement &statement = add({.kind = kind,
                                .op = variable,
                                .source = source,
                                .domain = variable != nullptr ? variable->lanes : Lanes{}},
                               {&cursor.block, cursor.position});
    note(source, useBy(statement));
    return statement;
  }

  void formOperation(const Op &op, Cursor &cursor) {
    if (op.is(Opcode::Burst))
      return;
    const auto found = uses.find(&op);
    if (found == uses.end() && !op.isEffect())
      return;
    const Op *function = functions.lookup(&op);
    if (function == &op)
      return formCall(op, Use(found->second), cursor);
    Block &sequence = function != nullptr ? *plan.definitionOf(function)->body : cursor.block;
    if (found == uses.end())
      return formEffect(op, cursor);
    const Use use = found->second;
    if (op.isEffect() ? nestsLoad(op, use, cursor) : nestsValue(op, use, sequence)) {
      places[use.statement].nested += isCast(op) || op.is(Opcode::Pick) ? 0
                                      : op.is(Opcode::Select)           ? 2
                                                                        : 1;
      return noteOperands(op, use);
    }
    if (op.isEffect())
      return formEffect(op, cursor);
    Statement &statement = addValue(Kind::Compute, op, use, sequence, cursor);
    noteOperands(op, useBy(statement));
  }

  Statement &addValue(Kind kind, const Op &op, const Use &use, const Block &sequence,
                      const Cursor &cursor) {
    const bool sinks = use.sequence == &sequence && use.guard != nullptr &&
                       uniteLanes(domainOf(op), use.guard->lanes) == domainOf(op) &&
                       uniteLanes(op.lanes, use.guard->lanes) == op.lanes;
    Statement &statement = add({.kind = kind,
                                .op = &op,
                                .guard = sinks ? use.guard : nullptr,
                                .domain = kind == Kind::Call ? op.lanes : domainOf(op)},
                               {&sequence, sinks ? use.anchor : cursor.position});
    plan.definitions[&op] = &statement;
    return statement;
  }

  void formCall(const Op &op, const Use &use, Cursor &cursor) {
    Statement &call = addValue(Kind::Call, op, use, cursor.block, cursor);
    call.body = &plan.addBlock(Block::Kind::LaneFunction, nullptr);
    call.body->bound = op.lanes;
    calls[call.body] = &call;
    call.result = &add({.op = &op, .domain = domainOf(op)}, {call.body, cursor.position});
    noteOperands(op, useBy(*call.result));
  }

  void formEffect(const Op &op, Cursor &cursor) {
    const bool isLoop = op.is(Opcode::Loop);
    const bool isGuarded = !op.predicate->isAllOnes();
    Statement &statement =
        add({.op = &op, .guard = isGuarded && !isLoop ? op.predicate : nullptr, .domain = op.lanes},
            {&cursor.block, cursor.position});
    plan.definitions[&op] = &statement;

    Use predicate = useBy(statement);
    predicate.guard = nullptr;
    predicate.lanes = op.predicate->lanes;
    predicate.isConditional = true;
    note(op.predicate, predicate);
    Use operand = useBy(statement);
    operand.needsVariable = isLoop;
    for (const Op *each : printedOperandsOf(op))
      note(each, operand);

    if (isLoop)
      formLoop(statement, cursor);
    if (op.is(Opcode::Dataflow))
      formTasks(statement, cursor);
  }

  void formLoop(Statement &statement, Cursor &cursor) {
    const Loop &loop = *statement.op->loop;
    statement.body = &plan.addBlock(Block::Kind::Loop, &cursor.block);
    formRegion(loop.body, *statement.body, &loop);
    for (const Carried &carried : llvm::reverse(loop.carried)) {
      Statement &start =
          formAssignment(Kind::Initialise, carried.variable, carried.initial, cursor);
      plan.definitions[carried.variable] = &start;
      plan.definitions[carried.result] = &start;
      statement.uses.push_back(&start);
    }
  }

  void formTasks(Statement &statement, Cursor &cursor) {
    statement.body = &plan.addBlock(Block::Kind::Dataflow, &cursor.block);
    for (const Task *task : statement.op->tasks) {
      Block &block = plan.addBlock(Block::Kind::Task, statement.body);
      block.task = task;
      statement.body->items.push_back({.block = &block});
      formRegion(task->body, block, nullptr);
    }
  }

  bool hasRoom(const Op &op, const Use &use, const Block &sequence) {
    // `sum = sum + x` needs no second variable called `sum`.
    const Op *user = use.statement->op;
    const bool keepsName = op.name.empty() || (user != nullptr && user->name == op.name);
    return keepsName && use.count == 1 && use.sequence == &sequence && !use.needsVariable &&
           use.lanes == op.lanes && places[use.statement].nested < mostNested;
  }

  bool nestsValue(const Op &op, const Use &use, const Block &sequence) {
    // A lane function sees only its own lane.
    if (op.is(Opcode::Pick) && use.isArgument)
      return false;
    if (isTrivial(op) && (op.name.empty() || (isCast(op) && op.name == op.operands[0]->name)))
      return true;
    // A choice within a choice is legible only as the branches of an update.
    if (op.is(Opcode::Select) && use.isConditional && use.statement->kind != Kind::Update)
      return false;
    return !needsStatement(op) && hasRoom(op, use, sequence);
  }

  bool nestsLoad(const Op &op, const Use &use, const Cursor &cursor) {
    if (!op.is(Opcode::Load) || op.inBurst || op.isVolatile() || !hasRoom(op, use, cursor.block))
      return false;
    const auto store = cursor.nextStore.find(op.memory);
    if (!isRom(*op.memory) && (use.anchor > cursor.nextBarrier ||
                               (store != cursor.nextStore.end() && use.anchor > store->second)))
      return false;
    // All lanes load before any of them stores.
    const Op *user = use.statement->op;
    if (user != nullptr && user->memory == op.memory && !op.lanes.empty() &&
        user->subscripts() != op.subscripts())
      return false;
    if (use.select != nullptr) {
      const Op *condition = use.select->operands[0];
      if (use.takesTrue ? op.predicate == condition : isComplement(op.predicate, condition))
        return true;
    }
    if (op.predicate->isAllOnes() && isRom(*op.memory))
      return true;
    return !use.isConditional &&
           (use.guard != nullptr ? op.predicate == use.guard : op.predicate->isAllOnes());
  }

  /// `use` is how the text of `op` is used.
  void noteOperands(const Op &op, const Use &use) {
    for (size_t position = 0; position < op.operands.size(); ++position) {
      Use inner = use;
      inner.needsVariable |= needsVariable(op, position);
      // Another lane's value must exist even where that lane's guard fails.
      if (op.is(Opcode::Pick) && use.guard != nullptr && use.guard->variesAlong(op.lane))
        inner.guard = nullptr;
      if (op.is(Opcode::Select) && position > 0) {
        inner.select = use.isConditional ? nullptr : &op;
        inner.takesTrue = position == 1;
        inner.isConditional = true;
      } else if (op.width() == 1 && (op.is(Opcode::And) || op.is(Opcode::Or))) {
        inner.select = nullptr;
        inner.isConditional = true;
      }
      note(op.operands[position], inner);
    }
  }

  void note(const Op *value, Use use) {
    if (value->isLeaf() || value->isStatic)
      return;
    Statement *call = calls.lookup(use.sequence);
    if (call != nullptr && functions.lookup(value) != call->op) {
      use = useBy(*call);
      use.needsVariable = true;
      use.isArgument = true;
    }
    const auto [entry, isFirst] = uses.try_emplace(value, use);
    if (!isFirst)
      entry->second.add(use);
  }

  Use useBy(Statement &statement) {
    const Place &place = places[&statement];
    return {.sequence = place.sequence,
            .statement = &statement,
            .anchor = place.anchor,
            .guard = statement.guard,
            .lanes = statement.domain};
  }

  Statement &add(Statement prototype, Place place) {
    Statement &statement = plan.statements.emplace_back(std::move(prototype));
    places[&statement] = place;
    sequences[place.sequence].push_back(&statement);
    return statement;
  }

  Plan &plan;
  Sequences sequences;
  llvm::DenseMap<const Op *, Use> uses;
  llvm::DenseMap<const Statement *, Place> places;
  llvm::DenseMap<const Block *, Statement *> calls;
  llvm::DenseMap<const Op *, const Op *> functions;
};

} // namespace

Sequences formStatements(Plan &plan) { return StatementFormer(plan).run(); }

} // namespace weir::hls
