#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"

#include <fmt/format.h>

#include <bit>

namespace weir {
namespace {

/// Below this, a search saves no comparison.
constexpr unsigned shortestRow = 3;

/// A count of the lanes in which `comparison` has the value `counted`.
struct Count {
  const Op *comparison = nullptr;
  bool counted = true;
  /// Which operand of the comparison comes from the table.
  size_t side = 0;
  /// From the comparison's operand down to the load.
  llvm::SmallVector<const Op *, 2> resizings;
  const Op *load = nullptr;
  size_t dimension = 0;
};

std::optional<Count> matchCount(const Op &reduce) {
  const Lane *lane = reduce.lane;
  Count count;
  const Op *op = reduce.operands[0];
  if (reduce.combiner != Opcode::Add || lane->count < shortestRow || !op->is(Opcode::ZExt))
    return std::nullopt;
  for (op = op->operands[0]; op->is(Opcode::Not) && op->width() == 1; op = op->operands[0])
    count.counted = !count.counted;
  if (!op->is(Opcode::SLt) && !op->is(Opcode::ULt))
    return std::nullopt;
  count.comparison = op;
  count.side = op->operands[0]->variesAlong(lane) ? 0 : 1;
  if (op->operands[1 - count.side]->variesAlong(lane))
    return std::nullopt;
  for (op = op->operands[count.side]; op->is(Opcode::SExt) || op->is(Opcode::ZExt) ||
                                      (op->is(Opcode::Extract) && op->operands[1]->isZero());
       op = op->operands[0])
    count.resizings.push_back(op);
  if (!op->is(Opcode::Load) || op->memory->role != Memory::Role::Rom ||
      op->memory->contents.empty() || op->predicate->variesAlong(lane))
    return std::nullopt;
  count.load = op;
  const auto varies = [&](const Op *subscript) { return subscript->variesAlong(lane); };
  count.dimension = llvm::find_if(op->operands, varies) - op->operands.begin();
  const Op *index = op->operands[count.dimension];
  while (index->is(Opcode::ZExt) || (index->is(Opcode::Extract) && index->operands[1]->isZero() &&
                                     index->range == index->operands[0]->range))
    index = index->operands[0];
  if (llvm::count_if(op->operands, varies) != 1 || !index->is(Opcode::LaneIndex) ||
      lane->count > op->memory->dimensions[count.dimension].size)
    return std::nullopt;
  return count;
}

/// The table as rows along the searched dimension, of words as the comparison sees them.
class Rows {
public:
  explicit Rows(const Count &counted) : count(counted), memory(*counted.load->memory) {
    for (const Dimension &dimension : llvm::drop_begin(memory.dimensions, count.dimension + 1))
      stride *= dimension.size;
  }

  uint64_t size() const { return memory.elements() / length(); }

  llvm::APInt at(uint64_t row, uint64_t place) const {
    llvm::APInt word =
        memory.contents.get((((row / stride * length()) + place) * stride) + (row % stride));
    for (const Op *resizing : llvm::reverse(count.resizings))
      word = resizing->is(Opcode::SExt) ? word.sext(resizing->width())
                                        : word.zextOrTrunc(resizing->width());
    return word;
  }

  /// Whether all rows rise; nothing if they neither all rise nor all fall.
  std::optional<bool> rise(unsigned used) const {
    const bool isSigned = count.comparison->is(Opcode::SLt);
    bool mayRise = true;
    bool mayFall = true;
    for (uint64_t row = 0; row < size(); ++row)
      for (unsigned place = 1; place < used; ++place) {
        const llvm::APInt a = at(row, place - 1);
        const llvm::APInt b = at(row, place);
        mayRise &= isSigned ? a.sle(b) : a.ule(b);
        mayFall &= isSigned ? a.sge(b) : a.uge(b);
      }
    return mayRise || mayFall ? std::optional(mayRise) : std::nullopt;
  }

private:
  uint64_t length() const { return memory.dimensions[count.dimension].size; }

  const Count &count;
  const Memory &memory;
  uint64_t stride = 1;
};

class Searcher : public Rewriter {
public:
  Searcher(Kernel &target, PassContext &given) : Rewriter(target), context(given) {}

private:
  /// The entries that level `level` of `levels` may compare with. Past `used`, the last repeats.
  /// They stand in reverse if a true comparison leads to the left, so that no address is inverted.
  Memory &levelTable(const Count &count, const Rows &rows, unsigned used, unsigned level,
                     unsigned levels, bool isReversed) {
    const Memory &source = *count.load->memory;
    Memory &table = kernel.memories.emplace_back(Memory{
        .name = fmt::format("{}_level{}", source.name, level),
        .location = source.location,
        .element = count.comparison->operands[0]->type,
        .isSigned = count.comparison->is(Opcode::SLt),
        .dimensions = source.dimensions,
        .role = Memory::Role::Rom,
        .isStatic = true,
    });
    const uint64_t entries = uint64_t{1} << level;
    table.dimensions.erase(table.dimensions.begin() + static_cast<ptrdiff_t>(count.dimension));
    if (level > 0)
      table.dimensions.push_back({entries});
    table.contents = Table(table.element.width, table.elements());
    for (uint64_t row = 0; row < rows.size(); ++row)
      for (uint64_t entry = 0; entry < entries; ++entry) {
        const uint64_t place = (((2 * entry) + 1) << (levels - 1 - level)) - 1;
        table.contents.set((row * entries) + (isReversed ? entries - 1 - entry : entry),
                           rows.at(row, std::min<uint64_t>(place, used - 1)));
      }
    return table;
  }

  Op *search(const Op &reduce, const Count &count, const Rows &rows, bool rises) {
    const unsigned used = reduce.lane->count;
    const auto levels = static_cast<unsigned>(std::bit_width(used));
    // The value that the comparison has at the start of a row, before it flips.
    const bool leading = rises == (count.side == 0);
    Op *key = map(count.comparison->operands[1 - count.side]);
    Op *path = nullptr;
    for (unsigned level = 0; level < levels; ++level) {
      llvm::SmallVector<Op *, 4> subscripts = map(count.load->subscripts());
      subscripts.erase(subscripts.begin() + count.dimension);
      if (path)
        subscripts.push_back(path);
      Op *entry = build.load(levelTable(count, rows, used, level, levels, !leading), subscripts,
                             map(count.load->predicate));
      Op *holds = count.side == 0 ? build.compare(count.comparison->opcode, entry, key)
                                  : build.compare(count.comparison->opcode, key, entry);
      path = Builder::named(path ? build.concat({holds, path}) : holds, "path");
    }
    Op *all = build.constant(levels, used);
    Op *position = build.binary(Opcode::UMin, leading ? path : build.bitNot(path), all);
    return build.resize(leading == count.counted ? position : build.sub(all, position),
                        reduce.width());
  }

  Op *rewrite(Op &old) override {
    const auto count = old.is(Opcode::Reduce) ? matchCount(old) : std::nullopt;
    if (!count)
      return copy(old);
    const Memory &table = *count->load->memory;
    const Rows rows(*count);
    const auto rises = rows.rise(old.lane->count);
    if (!rises) {
      context.diagnostics.report(
          remark("table-not-sorted", count->load->location,
                 fmt::format("all {} comparisons with '{}' are built: its rows are not sorted",
                             old.lane->count, table.name))
              .help("sort each row, which leaves the count unchanged, and it becomes a binary "
                    "search"));
      return copy(old);
    }
    count->load->memory->replacement = Memory::Replacement::Search;
    return search(old, *count, rows, *rises);
  }

  PassContext &context;
};

} // namespace

void buildSearchTrees(Kernel &kernel, PassContext &context) { Searcher(kernel, context).run(); }

} // namespace weir
