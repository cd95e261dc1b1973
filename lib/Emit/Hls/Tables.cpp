// Constant tables. Their elements are C integers where possible, because a compiler takes a
// hundred times as long over a table of class type.

#include "Unit.h"

#include "weir/Graph/Evaluate.h"

#include <fmt/format.h>

namespace weir::hls {
namespace {

/// A table of more words goes into the header.
constexpr uint64_t mostInlineWords = 64;
/// Past this many banks, the innermost are joined into wide words.
constexpr uint64_t mostPartitions = 1024;
constexpr uint64_t widestWord = 4096;

CppType elementTypeOf(Type type, bool isSigned) {
  if (type.isFloat || type.width == 1 || type.width > 64)
    return CppType::of(type, isSigned);
  return CppType::native(type.width, isSigned);
}

std::string wordText(Unit &unit, const llvm::APInt &word, Type element, CppType type) {
  if (element.isFloat)
    return constantOf(unit, word, element, false).text;
  if (element.width > 64)
    return literal(word, type.isSigned).text;
  if (!type.isSigned) {
    const uint64_t value = word.getZExtValue();
    return fmt::format_int(value).str() + (value > INT64_MAX ? "U" : "");
  }
  const int64_t value = word.getSExtValue();
  return value == INT64_MIN ? "INT64_MIN" : fmt::format_int(value).str();
}

class ContentsWriter {
public:
  ContentsWriter(Unit &owner, Writer &target, const Memory &source, CppType declared)
      : unit(owner), out(target), memory(source), type(declared) {}

  /// `head{...}tail`, with a line for each short row.
  void write(std::string_view head, size_t dimension, std::string_view tail) {
    const uint64_t size = memory.dimensions[dimension].size;
    const auto open = [&] { out.open(head.empty() ? head : head.substr(0, head.size() - 1)); };
    if (dimension + 1 < memory.dimensions.size()) {
      open();
      for (uint64_t row = 0; row < size; ++row)
        write("", dimension + 1, ",");
      return out.close(tail);
    }
    constexpr size_t lineLength = 84;
    std::string words;
    bool isOpen = false;
    for (uint64_t column = 0; column < size; ++column) {
      const std::string word = nextWord();
      if (!words.empty() && words.size() + word.size() > lineLength) {
        if (!std::exchange(isOpen, true))
          open();
        out.line(std::exchange(words, {}) + ',');
      }
      words += words.empty() ? word : ", " + word;
    }
    if (!isOpen)
      return out.line(fmt::format("{}{{{}}}{}", head, words, tail));
    out.line(words);
    out.close(tail);
  }

  std::string nextWord() {
    const llvm::APInt word = memory.contents.empty() ? llvm::APInt(memory.element.width, 0)
                                                     : memory.contents.get(next++);
    return wordText(unit, word, memory.element, type);
  }

private:
  Unit &unit;
  Writer &out;
  const Memory &memory;
  CppType type;
  uint64_t next = 0;
};

const Symbol &defineTable(Unit &unit, const void *object, const Memory &memory) {
  const CppType type = elementTypeOf(memory.element, memory.isSigned);
  const std::string name = unit.globals.take(memory.name);
  unit.widest = std::max(unit.widest, type.width);
  Writer &out = memory.elements() > mostInlineWords ? unit.largeTables : unit.smallTables;
  out.blankLine();
  writeContents(unit, out,
                fmt::format("static const {} {}{}", type.spelling(), name, dimensionsOf(memory)),
                memory, type);
  return unit.tables[object] = {.name = unit.tableNamespace + "::" + name, .type = type};
}

std::vector<std::string> pragmasFor(Unit &unit, const Memory &memory, const Symbol &table) {
  std::vector<std::string> pragmas;
  uint64_t partitions = memory.banks();
  uint64_t wordWidth = table.type.width;
  for (size_t position = memory.dimensions.size(); position > 0; --position) {
    const Dimension &dimension = memory.dimensions[position - 1];
    if (!dimension.isBanked)
      continue;
    const bool isJoined = partitions > mostPartitions && wordWidth * dimension.size <= widestWord;
    if (isJoined) {
      partitions /= dimension.size;
      wordWidth *= dimension.size;
    }
    pragmas.insert(pragmas.begin(),
                   fmt::format("HLS array_{} variable={} type=complete dim={}",
                               isJoined ? "reshape" : "partition", table.name, position));
  }
  // Constant subscripts make such a table fold away, whether or not it is partitioned.
  if (partitions > mostPartitions && memory.isRegisters())
    pragmas.clear();
  llvm::append_range(pragmas, repeatsOf(unit, memory, table.name));
  return pragmas;
}

/// The value of a static operation in every lane, as a memory with a dimension for each.
Memory evaluateAll(const Plan &plan, const Op &op) {
  Memory memory{.name = op.name.empty() ? "per_lane" : std::string(op.name),
                .element = op.type,
                .isSigned = plan.isSigned(op),
                .contents = Table(op.width(), instances(op.lanes))};
  for (const Lane *lane : op.lanes)
    memory.dimensions.push_back({lane->count, true});
  uint64_t word = 0;
  forEachInstance(op.lanes, [&](llvm::ArrayRef<unsigned> indices) {
    memory.contents.set(word++, evaluateStatic(op, indices));
  });
  return memory;
}

} // namespace

std::string dimensionsOf(const Memory &memory) {
  std::string text;
  for (const Dimension &dimension : memory.dimensions)
    text += fmt::format("[{}]", dimension.size);
  return text;
}

void writeContents(Unit &unit, Writer &out, std::string_view head, const Memory &memory,
                   CppType type) {
  ContentsWriter contents(unit, out, memory, type);
  if (memory.dimensions.empty())
    out.line(fmt::format("{} = {};", head, contents.nextWord()));
  else
    contents.write(fmt::format("{} = ", head), 0, ";");
}

void passTable(Unit &unit, const Memory &memory) {
  const Symbol &table = useTable(unit, memory);
  unit.declare(&memory, {.name = unit.locals.take(memory.name),
                         .type = table.type,
                         .parameter = fmt::format("const {} ${}", table.type.spelling(),
                                                  dimensionsOf(memory)),
                         .argument = table.name});
}

const Symbol &useTable(Unit &unit, const Memory &memory) {
  if (unit.isDeclared(&memory) && unit.functions.size() > 1)
    return unit.use(&memory);
  const auto found = unit.tables.find(&memory);
  const Symbol &table =
      found != unit.tables.end() ? found->second : defineTable(unit, &memory, memory);
  if (!unit.function().tablePragmas.contains(&memory))
    unit.function().tablePragmas[&memory] = pragmasFor(unit, memory, table);
  return table;
}

Expr tabulate(Unit &unit, const Op &op) {
  const auto found = unit.tables.find(&op);
  Symbol table = found != unit.tables.end() ? found->second
                                            : defineTable(unit, &op, evaluateAll(unit.plan, op));
  table.dimensions = op.lanes;
  return elementOf(unit, table);
}

} // namespace weir::hls
