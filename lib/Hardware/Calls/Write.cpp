// Turns functions back into operations, with multiplexers where their calls differ.

#include "Function.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace weir::hardware::calls {
namespace {

constexpr Type bit{1};

class BodyWriter {
public:
  explicit BodyWriter(Folded &target) : folded(target) {}

  Region write(Function &function, Block &block) {
    Region region;
    for (auto [place, run] : llvm::enumerate(block.runs)) {
      writeRun(function, run, region);
      if (place < block.barriers.size())
        writeBarrier(function, *block.barriers[place], region);
    }
    return region;
  }

  /// A parameter that differs among the calls becomes an operand of each, and heads the body. Any
  /// other simply is its value.
  void passArguments() {
    for (auto &[function, ops] : callsOf) {
      std::vector<llvm::SmallVector<Op *, 3>> given;
      for (Op *op : ops)
        given.push_back(std::exchange(op->operands, {}));
      Region head;
      for (auto [place, parameter] : llvm::enumerate(function->parameters)) {
        llvm::SmallVector<Op *> values;
        for (const auto &operands : given)
          values.push_back(operands[place]);
        Op *any = *llvm::find_if(values, std::identity());
        if (llvm::all_of(values, [&](const Op *value) { return value == any; })) {
          parameter.op->operands = {any};
          continue;
        }
        head.push_back(parameter.op);
        for (auto [op, value] : llvm::zip(ops, values))
          op->operands.push_back(value != nullptr ? value : folded.constant(any->type, 0));
      }
      Region &body = ops.front()->tasks.front()->body;
      body.insert(body.begin(), head.begin(), head.end());
    }
  }

private:
  /// Whether the present call is one of `sites`.
  Op *isAmong(Function &function, Sites sites) {
    llvm::sort(sites);
    Op *&known = selectors[{&function, sites}];
    if (known == nullptr) {
      known = folded.parameter(*folded.constant(bit, 0));
      known->name = "is_caller";
      function.add(known).selects = std::move(sites);
    }
    return known;
  }

  Op *restrict(Function &function, const Variant &variant, Region *region) {
    Op *predicate = variant.op->predicate;
    if (variant.sites.size() == function.sites.size())
      return predicate;
    Op *isOwn = isAmong(function, variant.sites);
    if (predicate->isAllOnes())
      return isOwn;
    Op *both =
        folded.create(Opcode::And, bit, {isOwn, predicate}, folded.schedule[*variant.op].cycle);
    if (region != nullptr)
      region->push_back(both);
    return both;
  }

  /// A balanced tree of selects. Those that are in no region choose among steady values.
  Op *choose(Function &function, llvm::ArrayRef<Variant> variants, unsigned cycle, Region *region) {
    if (variants.size() == 1)
      return variants.front().op;
    const llvm::ArrayRef<Variant> first = variants.take_front(variants.size() / 2);
    Sites sites;
    for (const Variant &variant : first)
      llvm::append_range(sites, variant.sites);
    Op *choice = folded.create(Opcode::Select, first.front().op->type,
                               {isAmong(function, sites), choose(function, first, cycle, region),
                                choose(function, variants.drop_front(first.size()), cycle, region)},
                               cycle);
    if (region != nullptr)
      region->push_back(choice);
    return choice;
  }

  void writeEffect(Function &function, std::vector<Variant> &variants, Region &region) {
    Op *result = variants.front().op;
    const bool isChosen = variants.size() > 1 && result->width() != 0;
    if (isChosen) {
      Op *first = variants.front().op = folded.create(result->opcode, result->type, {});
      std::swap(*first, *result);
      std::swap(first->id, result->id);
      std::swap(folded.schedule.slots[first->id], folded.schedule.slots[result->id]);
    }
    for (const Variant &variant : variants) {
      variant.op->predicate = restrict(function, variant, &region);
      region.push_back(variant.op);
    }
    if (!isChosen)
      return;
    const Op &first = *variants.front().op;
    const unsigned ready = folded.schedule.readyCycle(first);
    const Op &choice = *choose(function, variants, ready, &region);
    result->opcode = choice.opcode;
    result->operands = choice.operands;
    result->lanes = first.lanes;
    result->name = first.name;
    result->location = first.location;
    folded.schedule.slots[result->id] = {ready};
    region.back() = result;
  }

  /// Effects keep their order, and each value follows the last effect that it needs.
  void writeRun(Function &function, Run &run, Region &region) {
    llvm::DenseMap<const Op *, size_t> places;
    for (const auto [place, variants] : llvm::enumerate(run.effects))
      places[variants.front().op] = place + 1;
    std::vector<Region> following(run.effects.size() + 1);
    for (Op *value : run.values) {
      size_t place = 0;
      for (const Op *operand : value->operands)
        place = std::max(place, places.lookup(operand));
      following[places[value] = place].push_back(value);
    }
    for (const auto [place, values] : llvm::enumerate(following)) {
      llvm::append_range(region, values);
      if (place < run.effects.size())
        writeEffect(function, run.effects[place], region);
    }
  }

  /// What `call` passes for `parameter`; null if it has no use for it. `relay` is the parameter of
  /// the caller that brings it from further out.
  Op *argumentOf(const Call &call, const Parameter &parameter, Parameter *&relay) {
    if (!parameter.selects.empty())
      return folded.constant(bit, std::ranges::binary_search(parameter.selects, call.site) ? 1 : 0);
    const auto found = parameter.values.find(call.site);
    if (found == parameter.values.end())
      return nullptr;
    const Op &old = *found->second;
    Function &caller = *call.caller->function;
    if (Op *value = call.caller->values.lookup(&old))
      return value->is(Opcode::Argument) ? value->operands.front() : value;
    if (old.isStatic || caller.info == nullptr)
      return folded.leaf(old);
    if (relay == nullptr)
      relay = &caller.add(folded.parameter(*parameter.op));
    relay->values[call.caller->site] = &old;
    return relay->op;
  }

  void writeCall(Function &caller, const Op &prototype, llvm::ArrayRef<Call *> calls,
                 Region &region) {
    Function &callee = *calls.front()->function;
    Variant call{folded.create(Opcode::Dataflow, {}, {})};
    call.op->location = prototype.location;
    call.op->predicate = prototype.predicate;
    for (const Call *each : calls)
      call.sites.push_back(each->caller->site);
    call.op->predicate = restrict(caller, call, nullptr);
    Task &task = *call.op->tasks.emplace_back(
        &folded.body->tasks.emplace_back(Task{calls.front()->op->tasks.front()->info}));
    callsOf[&callee].push_back(call.op);
    if (callsOf[&callee].size() == 1)
      task.body = write(callee, callee.body);
    for (const Parameter &parameter : callee.parameters) {
      llvm::MapVector<Op *, Sites> users;
      Parameter *relay = nullptr;
      for (const Call *each : calls)
        if (Op *value = argumentOf(*each, parameter, relay))
          users[value].push_back(each->caller->site);
      std::vector<Variant> variants;
      for (auto &[value, sites] : users)
        variants.push_back({value, std::move(sites)});
      call.op->operands.push_back(variants.empty() ? nullptr
                                                   : choose(caller, variants, 0, nullptr));
    }
    region.push_back(call.op);
  }

  void writeBarrier(Function &function, Barrier &barrier, Region &region) {
    Op &op = *barrier.op;
    llvm::MapVector<const Function *, std::vector<Call *>> callees;
    for (Call *call : barrier.calls)
      callees[call->function].push_back(call);
    for (const auto &[callee, calls] : callees)
      writeCall(function, op, calls, region);
    if (!callees.empty())
      return;
    region.push_back(&op);
    if (op.is(Opcode::Loop))
      op.loop->body = write(function, barrier.blocks.front());
    for (auto [task, block] : llvm::zip(op.tasks, barrier.blocks))
      task->body = write(function, block);
  }

  Folded &folded;
  llvm::MapVector<Function *, std::vector<Op *>> callsOf;
  std::map<std::pair<const Function *, Sites>, Op *> selectors;
};

/// Analyses take an operation to precede a loop if its id does.
void renumber(Body &body) {
  std::vector<Op *> ordered;
  walk(body.top, [&](Op &op) {
    ordered.push_back(&op);
    if (op.is(Opcode::Loop))
      for (const Carried &carried : op.loop->carried)
        ordered.insert(ordered.end(), {carried.variable, carried.result});
  });
  std::vector<bool> isPlaced(body.ops.size());
  for (const Op *op : ordered)
    isPlaced[op->id] = true;
  std::vector<Schedule::Slot> slots;
  const auto number = [&](Op &op) {
    slots.push_back(body.schedule[op]);
    op.id = slots.size() - 1;
  };
  for (Op &op : body.ops)
    if (!isPlaced[op.id])
      number(op);
  for (Op *op : ordered)
    number(*op);
  body.schedule.slots = std::move(slots);
}

} // namespace

void writeBody(Folded &folded, Function &top) {
  BodyWriter writer(folded);
  folded.body->top = writer.write(top, top.body);
  writer.passArguments();
  renumber(*folded.body);
}

} // namespace weir::hardware::calls
