#include "weir/Graph/Printer.h"

#include "Syntax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/raw_ostream.h>

#include <cmath>

namespace weir {
namespace {

using namespace text;

/// Static values share operands, so spelling one out whole can take exponential room.
constexpr unsigned spelledLevels = 6;

std::string inQuotes(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(text, stream);
  return '"' + escaped + '"';
}

std::string typeText(Type type) {
  return fmt::format("{}{}", type.isFloat ? 'f' : 'i', type.width);
}

std::string laneText(const Lane *lane) { return fmt::format("lane{}x{}", lane->id, lane->count); }

std::string typeText(const Op &op) {
  std::string text = op.width() == 0 ? "" : " : " + typeText(op.type);
  for (const Lane *lane : op.lanes)
    text += " <" + laneText(lane) + ">";
  return text;
}

std::string integerText(const llvm::APInt &value) {
  return llvm::toString(value, 10, value.getBitWidth() >= 16);
}

std::string constantText(const Op &op) {
  if (!op.type.isFloat)
    return integerText(op.value);
  const double value = op.width() == 32 ? op.value.bitsToFloat() : op.value.bitsToDouble();
  // Only its bits keep the payload of a NaN.
  return std::isnan(value) ? "0x" + llvm::toString(op.value, 16, false)
                           : fmt::format("{:#}", value);
}

class Printer {
public:
  Printer(const Kernel &printed, Detail detail)
      : kernel(printed), isWhole(detail == Detail::Whole) {}

  std::string run() && {
    if (isWhole) {
      forEachRecordList([&](const auto &records) { nameRecords(records); }, kernel);
      numberOperations();
    }
    line("kernel @{}{}", nameText(kernel.name), attributes(kernel));
    ++depth;
    if (isWhole) {
      forEachRecordList([&](const auto &records) { declareAll(records); }, kernel);
      if (const std::string table = attributes(schedule); !table.empty())
        line("schedule{}", table);
      for (const Op *op : floating)
        print(*op);
    } else {
      declareAll(llvm::make_pointee_range(usedMemories(kernel.body->top)));
      declareAll(llvm::make_pointee_range(usedChannels(kernel.body->top)));
    }
    --depth;
    print(kernel.body->top);
    if (kernel.body->returned)
      line("  return {}", reference(kernel.body->returned));
    return std::move(text);
  }

private:
  template <typename... Args> void line(fmt::format_string<Args...> format, Args &&...arguments) {
    text += std::string(2 * depth, ' ') + fmt::format(format, std::forward<Args>(arguments)...);
    text += '\n';
  }

  template <typename Record> void nameRecords(const std::deque<Record> &records) {
    llvm::StringMap<unsigned> counts;
    if constexpr (!std::same_as<Record, Lane>)
      for (const Record &record : records)
        if (const unsigned count = ++counts[record.name]; count > 1)
          suffixes[&record] = count;
  }

  /// Passes compare ids, so the text keeps their order, though not the gaps that dead code left.
  void numberOperations() {
    numbers.resize(kernel.body->ops.size());
    llvm::SmallVector<const Op *> pending;
    const auto keep = [&](const Op *op) {
      if (op && !op->is(Opcode::Constant) && std::exchange(numbers[op->id], 1) == 0)
        pending.push_back(op);
    };
    keep(kernel.body->returned);
    walk(kernel.body->top, [&](const Op &op) {
      keep(&op);
      if (!op.is(Opcode::Loop))
        return;
      keep(op.loop->index);
      for (const Carried &carried : op.loop->carried)
        for (const Op *value : {carried.variable, carried.result})
          keep(value);
    });
    while (!pending.empty())
      forEachUse(*pending.pop_back_val(), keep);
    unsigned next = 0;
    for (const Op &op : kernel.body->ops) {
      if (numbers[op.id] == 0)
        continue;
      numbers[op.id] = next++;
      if (op.isStatic || op.is(Opcode::Input))
        floating.push_back(&op);
    }
  }

  std::string nameText(llvm::StringRef name) const {
    const bool isPlain =
        !name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, isNameCharacter);
    return isPlain || !isWhole ? name.str() : inQuotes(name);
  }

  std::string reference(const Op *op, unsigned levels = spelledLevels) const {
    if (op->is(Opcode::Constant))
      return (isWhole ? typeText(op->type) + " " : "") + constantText(*op);
    if (!isWhole && op->is(Opcode::LaneIndex))
      return laneText(op->lane);
    if (!isWhole && op->isStatic && levels > 0)
      return fmt::format("{}({})", nameOf(op->opcode), references(op->operands, levels - 1));
    if (!isWhole && op->is(Opcode::Input))
      return "%" + op->port->name;
    return fmt::format("%{}{}", op->name.empty() ? "" : nameText(op->name) + ".",
                       isWhole ? numbers[op->id] : op->id);
  }

  std::string references(llvm::ArrayRef<Op *> ops, unsigned levels = spelledLevels) const {
    return llvm::join(llvm::map_range(ops, [&](const Op *op) { return reference(op, levels); }),
                      ", ");
  }

  static std::string spell(const Lane *lane) { return lane ? laneText(lane) : "none"; }
  static std::string spell(const std::string &value) { return inQuotes(value); }
  static std::string spell(Interval range) { return fmt::format("{}..{}", range.low, range.high); }

  std::string spell(const Location &location) const {
    if (location == Location{})
      return "none";
    const bool isImplied = &location != &kernel.location && location.file == kernel.location.file;
    return fmt::format("{}{}:{}", isImplied ? "" : inQuotes(location.file) + ":", location.line,
                       location.column);
  }

  static std::string spell(const Table &table) {
    std::string words;
    for (uint64_t index = 0; index < table.size(); ++index)
      words += (index == 0 ? "" : ", ") + integerText(table.get(index));
    return fmt::format("i{} [{}]", table.empty() ? 1 : table.get(0).getBitWidth(), words);
  }

  template <typename T> std::string spell(const T &value) const {
    if constexpr (std::is_pointer_v<T>) {
      if (!value)
        return "none";
      const unsigned suffix = suffixes.lookup(value);
      return "@" + nameText(value->name) + (suffix ? fmt::format("#{}", suffix) : "");
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(enumeratorNames<T>().at(static_cast<size_t>(value)));
    } else if constexpr (IsOptional<T>) {
      return value ? spell(*value) : "none";
    } else if constexpr (IsList<T>) {
      const auto each = [&](const auto &element) { return spell(element); };
      return "[" + llvm::join(llvm::map_range(value, each), ", ") + "]";
    } else if constexpr (HasFields<T>) {
      return "{" + differences(value, T()) + "}";
    } else {
      return fmt::to_string(value);
    }
  }

  template <typename Record>
  std::string differences(const Record &record, const Record &defaults) const {
    llvm::SmallVector<std::string> items;
    forEachField(
        [&](llvm::StringRef key, const auto &field, const auto &usual) {
          if (const std::string value = spell(field); value != spell(usual))
            items.push_back(value == "true" ? key.str() : key.str() + "=" + value);
        },
        record, defaults);
    return llvm::join(items, ", ");
  }

  static std::string braced(const std::string &items) {
    return items.empty() ? "" : " {" + items + "}";
  }

  template <typename Record> std::string attributes(const Record &record) const {
    return isWhole ? braced(differences(record, Record())) : "";
  }

  std::string attributes(const Op &op) const {
    if (!isWhole)
      return "";
    Op numbered = op;
    Op defaults = defaultsOf(op);
    numbered.id = numbers[op.id];
    // A value has its id in its name.
    defaults.id = op.width() == 0 ? ~0U : numbered.id;
    const std::string slot = attributes(schedule[op]);
    return braced(differences(numbered, defaults)) + (slot.empty() ? "" : " at" + slot);
  }

  void declareAll(const auto &records) {
    for (const auto &record : records)
      declare(record);
  }

  template <typename Record> void declare(const Record &record) {
    line("{} {}{}", keywordOf<Record>.data(), spell(&record), attributes(record));
  }

  void declare(const Memory &memory) {
    std::string shape;
    for (const Dimension &dimension : memory.dimensions)
      shape += fmt::format("[{}{}]", dimension.size, dimension.isBanked ? " banks" : "");
    line("{}{} {} : {}{}{}", memory.port && !isWhole ? "port " : "",
         roleNames.at(static_cast<size_t>(memory.role)).data(), spell(&memory),
         typeText(memory.element), shape, attributes(memory));
  }

  void declare(const Channel &channel) {
    line("{}stream {} : {} depth {}{}", channel.port && !isWhole ? "port " : "", spell(&channel),
         typeText(channel.element), channel.depth, attributes(channel));
  }

  std::string condition(const Op &op) const {
    return op.predicate && !op.predicate->isAllOnes() ? " if " + reference(op.predicate) : "";
  }

  std::string operandsText(const Op &op) const {
    if (op.isAccess() || op.channel) {
      std::string target = op.memory ? spell(op.memory) : spell(op.channel);
      if (!op.subscripts().empty())
        target += "[" + references(op.subscripts()) + "]";
      return " " + (op.width() == 0 ? target + ", " + reference(op.storedValue()) : target);
    }
    std::string words;
    if (op.is(Opcode::Input))
      words += " " + spell(op.port);
    if (op.memory)
      words += " " + spell(op.memory);
    if (op.is(Opcode::Reduce))
      words += fmt::format(" {}", nameOf(op.combiner));
    if (op.lane)
      words += " " + laneText(op.lane);
    if (op.is(Opcode::Assert) || op.is(Opcode::Print))
      words += " " + (isWhole ? inQuotes(op.text) : fmt::format("{:?}", op.text));
    return op.operands.empty() ? words : words + " " + references(op.operands);
  }

  void print(const Loop &loop) {
    const unsigned ii = schedule[*loop.info].ii;
    line("loop {}{}{}{}{}", spell(loop.info),
         loop.index ? fmt::format(" {}{} < {}", reference(loop.index), attributes(*loop.index),
                                  reference(loop.count()))
                    : "",
         condition(*loop.op), ii && !isWhole ? fmt::format(" ii {}", ii) : "",
         attributes(*loop.op));
    for (const Carried &carried : loop.carried)
      line("  {} = variable {} then {}{}{} -> {}{}", reference(carried.variable),
           reference(carried.initial), reference(carried.next), typeText(*carried.variable),
           attributes(*carried.variable), reference(carried.result), attributes(*carried.result));
    print(loop.body);
    line("end{}", loop.repeat->isAllOnes() ? "" : " unless " + reference(loop.repeat));
  }

  void print(const Op &op) {
    if (op.is(Opcode::Loop))
      return print(*op.loop);
    line("{}{}{}{}{}{}{}{}", op.width() ? reference(&op) + " = " : "", nameOf(op.opcode),
         op.inBurst ? ".burst" : "", operandsText(op), condition(op), typeText(op),
         schedule[op].cycle && !isWhole ? fmt::format(" at {}", schedule[op].cycle) : "",
         attributes(op));
    for (const Task *task : op.tasks) {
      line("task {}", spell(task->info));
      print(task->body);
    }
    if (op.is(Opcode::Dataflow) && isWhole)
      line("end");
  }

  void print(const Region &region) {
    ++depth;
    for (const Op *op : region)
      print(*op);
    --depth;
  }

  const Kernel &kernel;
  const Schedule &schedule = kernel.schedule();
  const bool isWhole;
  std::string text;
  size_t depth = 0;
  /// Tells records of one kind and name apart, from 2 up.
  llvm::DenseMap<const void *, unsigned> suffixes;
  /// By id.
  std::vector<unsigned> numbers;
  /// Inputs and static values, which are in no region.
  std::vector<const Op *> floating;
};

} // namespace

std::string printKernel(const Kernel &kernel, Detail detail) {
  return Printer(kernel, detail).run();
}

} // namespace weir
