#include "weir/Graph/Parser.h"

#include "Graph/Fold.h"
#include "Reader.h"
#include "weir/Graph/Clone.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Graph/Verifier.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

namespace weir {
namespace {

using namespace text;

constexpr unsigned unnumbered = ~0U;

/// `%sum.7`, `%7` or `%sum`.
struct Label {
  std::string name;
  unsigned id = unnumbered;
  Location where;

  auto key() const { return std::pair(name, id); }
};

/// A use in a loop's header, of a value that its body may define.
using Operand = std::variant<Op *, Label>;

class Parser {
public:
  Parser(std::string_view text, std::string_view file) : in(text, file, *kernel) {}

  std::unique_ptr<Kernel> run() && {
    declareRecords();
    in.rewind();
    if (!in.nextLine())
      in.expected("'kernel'");
    in.expect("kernel");
    in.expect("@");
    kernel->name = in.name();
    in.attributes(*kernel);
    while (in.nextLine() && readDeclaration())
      continue;
    readRegion(body.top);
    if (in.accept("return"))
      body.returned = resolve(operand());
    if (in.nextLine())
      in.expected("the end of the text");
    renumber();
    refuseIf(findDefect(*kernel, Phase::Source));
    return std::move(kernel);
  }

private:
  std::optional<Memory::Role> acceptRole() {
    for (const auto [role, name] : llvm::enumerate(roleNames))
      if (in.accept(name))
        return static_cast<Memory::Role>(role);
    return std::nullopt;
  }

  /// Records refer to each other, so all of them exist before the attributes of any are read.
  void declareRecords() {
    for (; in.nextLine(); in.skipLine()) {
      const Location where = in.here();
      if (const auto role = acceptRole())
        in.declare(kernel->memories).role = *role;
      forEachRecordList(
          [&]<typename Record>(std::deque<Record> &records) {
            if (in.here() == where && !std::same_as<Record, Memory> && in.accept(keywordOf<Record>))
              in.declare(records);
          },
          *kernel);
      if (!kernel->lanes.empty() && kernel->lanes.back().id != kernel->lanes.size() - 1)
        Reader::refuse(where, "lanes are declared in order, from 0");
    }
  }

  bool readDeclaration() {
    const Location where = in.here();
    if (in.accept("schedule"))
      in.attributes(body.schedule);
    else if (acceptRole())
      read(in.reference<Memory>());
    forEachRecordList(
        [&]<typename Record>(std::deque<Record> &) {
          if (in.here() == where && !std::same_as<Record, Memory> && in.accept(keywordOf<Record>))
            read(in.reference<Record>());
        },
        *kernel);
    return in.here() != where;
  }

  void read(auto &record) { in.attributes(record); }

  void read(Memory &memory) {
    in.expect(":");
    memory.element = in.type();
    while (in.accept("[")) {
      Dimension &dimension = memory.dimensions.emplace_back();
      in.read(dimension.size);
      dimension.isBanked = in.accept("banks");
      in.expect("]");
    }
    const Location where = in.here();
    in.attributes(memory);
    if (!memory.contents.empty() && (memory.contents.size() != memory.elements() ||
                                     memory.contents.get(0).getBitWidth() != memory.element.width))
      Reader::refuse(where, "the contents differ from the memory in size or in type");
    if (llvm::any_of(memory.requestedSplits, [](Split split) { return split.factor == 0; }))
      Reader::refuse(where, "a split needs a factor of at least 1");
  }

  void read(Channel &channel) {
    in.expect(":");
    channel.element = in.type();
    if (in.accept("depth"))
      in.read(channel.depth);
    in.attributes(channel);
  }

  Label label() {
    Label label{.where = in.here()};
    in.expect("%");
    const bool isQuoted = in.isAt("\"");
    label.name = in.name();
    if (!isQuoted && !llvm::StringRef(label.name).getAsInteger(10, label.id))
      label.name.clear();
    else if (in.accept("."))
      in.read(label.id);
    return label;
  }

  Op *constant(const llvm::APInt &value, Type type) {
    Op *&known = constants[type.isFloat][value];
    if (!known) {
      known = &body.ops.emplace_back(Op{.type = type, .value = value, .isStatic = true});
      known->range = inferRange(*known);
    }
    return known;
  }

  Op *truth() { return constant(llvm::APInt(1, 1), Type{1}); }

  Operand operand() {
    if (in.isAt("%"))
      return label();
    const Type type = in.type();
    return constant(in.constant(type), type);
  }

  Op *resolve(const Operand &use) {
    if (Op *const *op = std::get_if<Op *>(&use))
      return *op;
    const auto &label = std::get<Label>(use);
    const auto found = values.find(label.key());
    if (found == values.end())
      Reader::refuse(label.where, "no value of this name is defined here");
    return found->second;
  }

  Op &add(Opcode opcode, Location where) {
    Op &op = body.ops.emplace_back();
    op.opcode = opcode;
    places[&op] = where;
    return op;
  }

  void refuseIf(const std::optional<Defect> &defect) {
    if (defect)
      Reader::refuse(places.lookup(defect->op),
                     fmt::format("this {} {}", nameOf(defect->op->opcode), defect->rule));
  }

  /// Checks `op`, reads its attributes, and lets later lines use it.
  void define(Op &op, const std::optional<Label> &label) {
    refuseIf(findDefect(op));
    const Op defaults = defaultsOf(op);
    Fields<Op>::of(op) = Fields<Op>::of(defaults);
    op.id = label ? label->id : unnumbered;
    in.attributes(op);
    if (in.accept("at"))
      in.read(slots[&op]);
    if (!op.is(Opcode::Dataflow))
      order.push_back(&op);
    if (label.has_value() != (op.width() != 0))
      Reader::refuse(places[&op], "an operation has a name if it has a type, and only then");
    if (!label)
      return;
    op.name = intern(label->name);
    if (!values.emplace(label->key(), &op).second)
      Reader::refuse(label->where, "this name is defined twice");
  }

  void readPredicate(Op &op) {
    if (in.accept("if"))
      op.predicate = resolve(operand());
    else if (op.isEffect())
      op.predicate = truth();
  }

  /// Returns the lanes that are stated.
  Lanes readType(Op &op) {
    if (in.accept(":"))
      op.type = in.type();
    Lanes lanes;
    for (; in.accept("<"); in.expect(">"))
      lanes = uniteLanes(lanes, {&in.reference<Lane>()});
    return lanes;
  }

  Opcode readOpcode() {
    llvm::SmallVector<llvm::StringRef> names;
    for (int code = 0; code <= static_cast<int>(Opcode::Dataflow); ++code)
      names.push_back(nameOf(static_cast<Opcode>(code)));
    return static_cast<Opcode>(in.choice(std::move(names)));
  }

  void readOperands(Op &op) {
    const auto readOperand = [&] { op.operands.push_back(resolve(operand())); };
    if (op.is(Opcode::Input))
      op.port = &in.reference<Port>();
    if (op.isAccess() || op.is(Opcode::Burst))
      op.memory = &in.reference<Memory>();
    if (op.opcode >= Opcode::Read && op.opcode <= Opcode::CanWrite)
      op.channel = &in.reference<Channel>();
    if (op.is(Opcode::Reduce))
      op.combiner = readOpcode();
    if (op.is(Opcode::LaneIndex) || (op.opcode >= Opcode::Reduce && op.opcode <= Opcode::Bundle))
      op.lane = &in.reference<Lane>();
    if (op.is(Opcode::Assert) || op.is(Opcode::Print)) {
      std::string text;
      in.read(text);
      op.text = intern(text);
    }
    if (op.isAccess() || op.channel) {
      if (in.accept("["))
        in.separated("]", readOperand);
      if (op.is(Opcode::Store) || op.is(Opcode::Write)) {
        in.expect(",");
        op.operands.insert(op.operands.begin(), resolve(operand()));
      }
    } else if (!in.isAtEnd() && !in.isAt(":") && !in.isAt("if") && !in.isAt("{") &&
               !in.isAt("at")) {
      do
        readOperand();
      while (in.accept(","));
    }
  }

  void readLoop(Op &op) {
    Loop &loop = body.loops.emplace_back(Loop{&op, &in.reference<LoopInfo>()});
    op.loop = &loop;
    // The attributes of the index come before the count, from which its defaults follow.
    std::optional<Label> index;
    Reader::Mark indexAttributes;
    if (in.isAt("%")) {
      index = label();
      indexAttributes = in.mark();
      Op skipped;
      in.attributes(skipped);
      in.expect("<");
      op.operands.push_back(resolve(operand()));
    }
    readPredicate(op);
    op.lanes = lanesOf(op);
    define(op, std::nullopt);
    if (index) {
      const Reader::Mark end = in.mark();
      in.returnTo(indexAttributes);
      loop.index = &add(Opcode::Index, index->where);
      loop.index->type = loop.count()->type;
      loop.index->loop = &loop;
      define(*loop.index, index);
      in.returnTo(end);
    }
    std::vector<std::pair<Operand, Operand>> updates;
    while (in.nextLine() && readVariable(loop, updates))
      continue;
    readRegion(loop.body);
    for (auto [carried, update] : llvm::zip(loop.carried, updates)) {
      carried.initial = resolve(update.first);
      carried.next = resolve(update.second);
    }
    in.expect("end");
    loop.repeat = in.accept("unless") ? resolve(operand()) : truth();
  }

  bool readVariable(Loop &loop, std::vector<std::pair<Operand, Operand>> &updates) {
    if (!in.isAt("%"))
      return false;
    const Reader::Mark start = in.mark();
    const Label name = label();
    if (!in.accept("=") || !in.accept("variable")) {
      in.returnTo(start);
      return false;
    }
    updates.emplace_back().first = operand();
    in.expect("then");
    updates.back().second = operand();
    Op &variable = add(Opcode::Variable, name.where);
    variable.loop = &loop;
    variable.lanes = readType(variable);
    define(variable, name);
    in.expect("->");
    Op &result = add(Opcode::Result, in.here()) = variable;
    result.opcode = Opcode::Result;
    loop.carried.push_back({.variable = &variable, .result = &result});
    define(result, label());
    return true;
  }

  void readTasks(Op &op) {
    in.nextLine();
    while (in.accept("task")) {
      op.tasks.push_back(&body.tasks.emplace_back(Task{&in.reference<TaskInfo>()}));
      in.nextLine();
      readRegion(op.tasks.back()->body);
    }
    in.expect("end");
    order.push_back(&op);
  }

  /// Starts on the region's first line, and stops on the one after its last.
  void readRegion(Region &region) {
    const Reader::Nesting nesting(in);
    for (; !in.isAtEnd() && !in.isAt("end") && !in.isAt("task") && !in.isAt("return");
         in.nextLine()) {
      const Location where = in.here();
      std::optional<Label> name;
      if (in.isAt("%")) {
        name = label();
        in.expect("=");
      }
      Op &op = add(readOpcode(), where);
      if (op.isLeaf() ? !op.is(Opcode::Input) && !op.is(Opcode::LaneIndex)
                      : op.is(Opcode::Loop) && name)
        Reader::refuse(where, fmt::format("a {} is not written like this", nameOf(op.opcode)));
      if (op.is(Opcode::Loop))
        readLoop(op);
      else
        readOperation(op, name);
      if (!op.isLeaf() && !op.isStatic)
        region.push_back(&op);
    }
  }

  void readOperation(Op &op, const std::optional<Label> &name) {
    if (op.isAccess() && (op.inBurst = in.accept(".")))
      in.expect("burst");
    readOperands(op);
    readPredicate(op);
    const Lanes stated = readType(op);
    refuseIf(findDefect(op));
    op.lanes = lanesOf(op);
    if (!stated.empty() && stated != op.lanes)
      Reader::refuse(places[&op], "these are not the lanes of its operands");
    op.isStatic = !op.isEffect() && !op.is(Opcode::Input) &&
                  llvm::all_of(op.operands, std::mem_fn(&Op::isStatic));
    define(op, name);
    if (op.is(Opcode::Dataflow))
      readTasks(op);
  }

  /// Moves each operation to the place that is its id. The ids of the text give the order if it
  /// has one for every operation; otherwise the text's own order does.
  void renumber() {
    if (llvm::none_of(order, [](const Op *op) { return op->id == unnumbered; }))
      llvm::stable_sort(order, [](const Op *a, const Op *b) { return a->id < b->id; });
    for (Op &op : body.ops)
      if (op.is(Opcode::Constant))
        order.push_back(&op);
    std::deque<Op> sorted;
    for (Op *op : order) {
      op->id = static_cast<unsigned>(sorted.size());
      const Location where = places.lookup(op);
      if (!slots.empty())
        body.schedule.slots.push_back(slots.lookup(op));
      places[&sorted.emplace_back(*op)] = where;
    }
    body.ops.swap(sorted);
    relinkOperations(body);
  }

  std::unique_ptr<Kernel> kernel = std::make_unique<Kernel>();
  Body &body = *kernel->body;
  Reader in;
  std::map<std::pair<std::string, unsigned>, Op *> values;
  /// Of integers, and of floats.
  llvm::DenseMap<llvm::APInt, Op *> constants[2];
  /// As a `Builder` would have made them. Constants are left out.
  std::vector<Op *> order;
  llvm::DenseMap<const Op *, Location> places;
  llvm::DenseMap<const Op *, Schedule::Slot> slots;
};

} // namespace

std::unique_ptr<Kernel> parseKernel(std::string_view text, std::string_view file) {
  return Parser(text, file).run();
}

} // namespace weir
