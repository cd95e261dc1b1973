#include "LaneMaps.h"
#include "Passes/Loops/UnrollPlan.h"
#include "weir/Analysis/Dependence.h"
#include "weir/Analysis/Uses.h"
#include "weir/Graph/Calls.h"
#include "weir/Graph/Pragmas.h"
#include "weir/Graph/Predicates.h"
#include "weir/Graph/Rewriter.h"
#include "weir/Passes/Integers.h"
#include "weir/Passes/Memories.h"
#include "weir/Passes/Pipeline.h"
#include "weir/Target/Technology.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace weir {
namespace {

constexpr uint64_t mostSeparateValues = 4096;
constexpr uint64_t mostIndexedElements = 64;
constexpr uint64_t mostRequestedElements = 1024;
constexpr uint64_t fewestAlikeElements = 4;
/// Updates of one element this many iterations apart hide the cycles of its load and store.
constexpr uint64_t leastUpdateDistance = 4;

struct Usage {
  llvm::SmallVector<const Op *> accesses;
  /// The body of the task, or the top region, that holds every access; null if none does.
  const Region *scope = nullptr;
  bool isScopeRepeated = false;
  bool isUsedInLoop = false;
  /// The most accesses in the body of one loop.
  size_t busiest = 0;
  /// Whether a loop updates its elements slowly, one after another.
  bool hasInterleavedUpdates = false;
};

using Usages = llvm::MapVector<Memory *, Usage>;

bool hasInterleavedUpdates(const Loop &loop, const Memory &memory) {
  const llvm::SmallVector<Op *> accesses = accessesOf(loop.body, memory);
  const Range trips = loop.count() ? loop.count()->unsignedRange() : Range{};
  return accesses.size() == 2 && sweeps(loop, *accesses[1]) &&
         (!trips || trips->high >= leastUpdateDistance) &&
         nestDistance(&loop, *accesses[1], *accesses[0]).value_or(leastUpdateDistance) >=
             leastUpdateDistance;
}

/// The locals of the function `fresh` start afresh with each run of `scope`.
void collect(const Region &region, const Region &scope, bool isRepeated, bool isInLoop,
             std::string_view fresh, Usages &usages, uint64_t copies = 1) {
  llvm::DenseMap<const Memory *, size_t> counts;
  for (const Op *op : region) {
    if (op->isAccess()) {
      Usage &usage = usages[op->memory];
      usage.scope = usage.accesses.empty() || usage.scope == &scope ? &scope : nullptr;
      usage.isScopeRepeated = isRepeated && (fresh.empty() || op->memory->declaredIn != fresh);
      usage.isUsedInLoop |= isInLoop;
      usage.accesses.push_back(op);
      counts[op->memory] += instances(op->lanes);
      // Banks serve the iterations that weir itself has put side by side.
      const uint64_t share = op->memory->isIndexedByUnroll ? 1 : std::max<uint64_t>(copies, 1);
      usage.busiest = std::max(usage.busiest, isInLoop ? counts[op->memory] / share : 0);
    } else if (op->is(Opcode::Loop)) {
      collect(op->loop->body, scope, isRepeated, true, fresh, usages, op->loop->info->copies);
      if (op->loop->isInnermost())
        for (Memory *memory : usedMemories(op->loop->body))
          if (hasInterleavedUpdates(*op->loop, *memory))
            usages[memory].hasInterleavedUpdates = true;
    }
    for (const Task *task : op->tasks)
      collect(task->body, task->body, isRepeated || isInLoop, false,
              isCall(*op) ? std::string_view(task->info->callee)
              : isInLoop  ? ""
                          : fresh,
              usages);
  }
}

/// An array as values: one for each index of its plain dimensions, varying along a lane for each
/// of the others.
struct Array {
  Memory *memory = nullptr;
  const Region *scope = nullptr;
  /// For each dimension: its lane, or null.
  llvm::SmallVector<const Lane *, 4> lanes;
  Lanes allLanes;
  size_t count = 1;
  std::vector<Op *> values;
};

/// Whether one access can reach only a small part of a dimension.
bool reachesFew(const Op &subscript, uint64_t size) {
  constexpr uint64_t parts = 4;
  if (subscript.isStatic)
    return parts * instances(subscript.lanes) <= size;
  const Range range = subscript.unsignedRange();
  return range && parts * (range->high - range->low + 1) <= size;
}

const Lane *chooseLane(Kernel &kernel, const Usage &usage, size_t place, const Lanes &taken) {
  const uint64_t size = usage.accesses.front()->memory->dimensions[place].size;
  const Lane *used = nullptr;
  size_t singleStores = 0;
  size_t presets = 0;
  bool isStoredAnywhere = false;
  for (const Op *access : usage.accesses) {
    const Op *subscript = access->subscripts()[place];
    if (access->is(Opcode::Store) && subscript->is(Opcode::Constant))
      ++(access->storedValue()->isStatic && !isStoredAnywhere ? presets : singleStores);
    else if (access->is(Opcode::Store) && reachesFew(*subscript, size) &&
             access->memory->elements() <= mostSeparateValues)
      ++singleStores;
    isStoredAnywhere |= access->is(Opcode::Store) && !subscript->isStatic;
    for (const Lane *lane : subscript->lanes)
      if (!used || (used->count != size && lane->count == size))
        used = lane;
  }
  // Each store to a few elements would put a multiplexer in every lane. Constants that are stored
  // before the first run-time subscript only make up the starting value.
  if (singleStores + (isStoredAnywhere ? 0 : presets) > 2 || size == 1)
    return nullptr;
  // A run-time subscript treats all elements alike, so one body serves them.
  if (!used && !(isStoredAnywhere && size >= fewestAlikeElements))
    return nullptr;
  if (used && used->count == size && !llvm::is_contained(taken, used))
    return used;
  return kernel.laneOf(static_cast<unsigned>(size), taken);
}

bool isCompletelyPartitioned(const Memory &memory) {
  return !memory.requestedSplits.empty() &&
         llvm::all_of(llvm::zip(memory.requestedSplits, memory.dimensions), [](const auto &each) {
           return std::get<0>(each).factor >= std::get<1>(each).size;
         });
}

/// The RAMs that an array could be, with one for each index that lanes or constants tell apart.
uint64_t countRows(const Memory &memory, const Usage &usage) {
  uint64_t rows = 1;
  for (const auto [place, dimension] : llvm::enumerate(memory.dimensions)) {
    const auto subscripts = llvm::map_range(
        usage.accesses, [place](const Op *access) { return access->subscripts()[place]; });
    if (memory.dimensions.size() > 1 &&
        (llvm::all_of(subscripts, std::mem_fn(&Op::isStatic)) ||
         llvm::any_of(subscripts, [](const Op *each) { return !each->lanes.empty(); })))
      rows *= dimension.size;
  }
  return rows;
}

bool deservesRegisters(const Memory &memory, const Usage &usage, bool allowsIndexed, bool infer) {
  const bool isAsked = isCompletelyPartitioned(memory);
  const bool mayInfer = infer && memory.allowsAutomaticBanking;
  if (!isAsked && !mayInfer && memory.elements() >= 4)
    return false;
  uint64_t touched = 0;
  bool isStatic = true;
  for (const Op *access : usage.accesses) {
    touched += instances(access->lanes);
    isStatic &= llvm::all_of(access->subscripts(), std::mem_fn(&Op::isStatic));
  }
  if (isStatic)
    return memory.elements() <= std::max(4 * touched, mostIndexedElements);
  if (!allowsIndexed || (mayInfer && usage.hasInterleavedUpdates))
    return false;
  if (memory.elements() <= mostIndexedElements)
    return isAsked || memory.elements() < 4 || usage.busiest > portsOfRam;
  // Lanes that each keep to a row are better served by a RAM for each row, unless that is tiny.
  const uint64_t rows = countRows(memory, usage);
  return isAsked && memory.elements() <= mostRequestedElements &&
         (!infer || usage.busiest > portsOfRam * rows || memory.elements() <= portsOfRam * rows);
}

std::optional<Array> plan(Kernel &kernel, Memory &memory, const Usage &usage) {
  if (memory.port || memory.role != Memory::Role::Array || !usage.scope)
    return std::nullopt;
  const bool isKept = memory.isStatic || usage.isScopeRepeated;
  // What is left of a promoted static is its load on entry and its store on exit.
  if (isKept && memory.isRegisters() && !usage.isUsedInLoop)
    return std::nullopt;
  if (llvm::any_of(usage.accesses, [](const Op *access) {
        return access->is(Opcode::Store) && !isStaticallyInjective(*access);
      }))
    return std::nullopt;
  Array array{&memory, usage.scope};
  for (auto [place, dimension] : llvm::enumerate(memory.dimensions)) {
    array.lanes.push_back(chooseLane(kernel, usage, place, array.allLanes));
    if (array.lanes.back())
      array.allLanes = uniteLanes(array.allLanes, {array.lanes.back()});
    else
      array.count *= dimension.size;
  }
  if (array.count > mostSeparateValues)
    return std::nullopt;
  memory.isStatic = isKept;
  for (Dimension &dimension : memory.dimensions)
    dimension.isBanked = true;
  return array;
}

/// If `value` is a select that `predicate` decides: the operand that it then chooses.
std::optional<size_t> chosenUnder(const Op *value, const Op *predicate) {
  if (!value->is(Opcode::Select) || !predicate->lanes.empty() || !value->operands[0]->lanes.empty())
    return std::nullopt;
  if (implies(predicate, value->operands[0]))
    return 1;
  return excludes(predicate, value->operands[0]) ? std::optional<size_t>(2) : std::nullopt;
}

/// The loads of ROMs that say where a loop stores to registers.
OpSet findTablesOfPlaces(const Kernel &kernel) {
  OpSet found;
  walkNested(kernel.body->top, [&](const Op &op, llvm::ArrayRef<Loop *> nest) {
    if (nest.empty() || !op.is(Opcode::Store) || op.memory->port ||
        !isCompletelyPartitioned(*op.memory))
      return;
    for (const Op *source : sources(*nest.front(), op.subscripts()))
      if (source->is(Opcode::Load) && source->memory->role == Memory::Role::Rom &&
          !source->memory->port && !source->type.isFloat && source->width() <= 64)
        found.insert(source);
  });
  return found;
}

/// The words of the table bound what a store can reach, so that stores to separate parts of an
/// array do not wait for each other.
Op *withRangeOfTable(Op *load) {
  if (!load->is(Opcode::Load) || load->memory->contents.empty())
    return load;
  const Table &table = load->memory->contents;
  Interval words{UINT64_MAX, 0};
  for (uint64_t index = 0; index < table.size(); ++index) {
    const Wide word = table.get(index).getZExtValue();
    words = {std::min(words.low, word), std::max(words.high, word)};
  }
  load->range = words;
  return load;
}

class Promoter : public Rewriter {
public:
  Promoter(Kernel &target, std::vector<Array> planned)
      : Rewriter(target), arrays(std::move(planned)), places(findTablesOfPlaces(target)) {
    for (Array &array : arrays)
      byMemory[array.memory] = &array;
  }

private:
  /// Where value number `index` stands: a constant or a lane index for each dimension.
  llvm::SmallVector<Op *, 4> positionOf(const Array &array, size_t index) {
    llvm::SmallVector<Op *, 4> position(array.lanes.size());
    for (size_t place = position.size(); place-- > 0;) {
      const uint64_t size = array.memory->dimensions[place].size;
      position[place] =
          array.lanes[place] ? build.laneIndex(array.lanes[place]) : build.number(index % size);
      index /= array.lanes[place] ? 1 : size;
    }
    return position;
  }

  /// What a value of the element is named after.
  static Op nameOf(const Array &array, size_t index) {
    const Memory &memory = *array.memory;
    Op like;
    like.name = intern(array.count == 1 ? memory.name : fmt::format("{}_{}", memory.name, index));
    like.pragma = findPragma(memory.pragmas, "reduce");
    return like;
  }

  void rewriteRegion(const Region &old) override {
    auto owned = llvm::make_filter_range(arrays, [&](Array &array) { return array.scope == &old; });
    for (Array &array : owned) {
      build.location = array.memory->location;
      for (size_t index = 0; index < array.count; ++index)
        array.values.push_back(
            array.memory->isStatic
                ? Builder::named(
                      build.load(*array.memory, positionOf(array, index), build.boolean(true)),
                      nameOf(array, index))
                : build.zero(array.memory->element));
    }
    Rewriter::rewriteRegion(old);
    for (Array &array : owned)
      for (size_t index = 0; index < array.count && array.memory->isStatic; ++index)
        build.store(*array.memory, array.values[index], positionOf(array, index),
                    build.boolean(true));
  }

  void rewriteLoop(Loop &old) override {
    llvm::SetVector<Array *> stored;
    walk(old.body, [&](Op &op) {
      Array *array = op.is(Opcode::Store) ? byMemory.lookup(op.memory) : nullptr;
      if (array && !array->values.empty())
        stored.insert(array);
    });
    Loop &loop = openLoop(old);
    std::vector<std::pair<Op **, Op *>> variables;
    for (Array *array : stored)
      for (auto [index, value] : llvm::enumerate(array->values)) {
        value =
            Builder::named(build.addVariable(loop, value, array->allLanes), nameOf(*array, index));
        value->location = array->memory->location;
        variables.emplace_back(&value, value);
      }
    rewriteRegion(old.body);
    closeLoop(old);
    for (auto [value, variable] : variables)
      Builder::setNext(variable, std::exchange(*value, Builder::resultOf(variable)));
  }

  /// Selects among `values` by the subscripts of the plain dimensions from `place` on.
  Op *choose(const Array &array, llvm::ArrayRef<Op *> values, llvm::ArrayRef<Op *> subscripts,
             size_t place, const LaneChoice &choice, const Op *predicate) {
    while (place < subscripts.size() && array.lanes[place])
      ++place;
    if (place == subscripts.size()) {
      Op *value = values.front();
      while (const auto side = chosenUnder(value, predicate))
        value = value->operands[*side];
      return pickAll(build, value, choice);
    }
    const uint64_t size = array.memory->dimensions[place].size;
    const auto rowAt = [&](uint64_t index) {
      const size_t length = values.size() / size;
      return choose(array, values.slice(index * length, length), subscripts, place + 1, choice,
                    predicate);
    };
    if (const auto index = subscripts[place]->asConstant(); index || size == 1)
      return rowAt(std::min(index.value_or(0), size - 1));
    Op *subscript = subscripts[place];
    Interval reach{0, size - 1};
    if (const Range range = subscript->unsignedRange();
        !subscript->isStatic && reachesFew(*subscript, size) && range && reach.contains(*range))
      reach = *range;
    llvm::SmallVector<Op *> rows;
    Lanes taken;
    for (auto index = static_cast<uint64_t>(reach.low); index <= reach.high; ++index) {
      rows.push_back(rowAt(index));
      taken = uniteLanes(taken, rows.back()->lanes);
    }
    const Lane *lane = kernel.laneOf(static_cast<unsigned>(rows.size()), taken);
    return build.pick(lane, build.bundle(lane, rows),
                      build.withConstant(Opcode::Add, subscript, -static_cast<int64_t>(reach.low)));
  }

  Op *load(const Array &array, llvm::ArrayRef<Op *> subscripts, const Op *predicate) {
    LaneChoice choice;
    for (auto [lane, subscript] : llvm::zip(array.lanes, subscripts))
      if (lane)
        choice.emplace_back(lane, subscript);
    return choose(array, array.values, subscripts, 0, choice, predicate);
  }

  /// Keeps an enclosing condition outermost, so that an array that is set and used in one branch
  /// never depends on what it held before.
  Op *update(Op *value, Op *isHit, Op *word, const Op *predicate) {
    const auto side = chosenUnder(value, predicate);
    if (!side)
      return build.select(isHit, word, value);
    llvm::SmallVector<Op *, 3> operands = value->operands;
    operands[*side] = update(operands[*side], isHit, word, predicate);
    return build.create(Opcode::Select, value->type, operands);
  }

  void store(Array &array, const Op &old) {
    const llvm::SmallVector<Op *, 4> subscripts = map(old.subscripts());
    llvm::SmallVector<std::optional<InverseMap>, 4> inverses;
    for (auto [subscript, dimension] : llvm::zip(subscripts, array.memory->dimensions))
      inverses.push_back(InverseMap::of(*subscript, dimension.size));
    size_t first = 0;
    size_t end = array.count;
    // Leading constant subscripts narrow the search.
    for (auto [lane, subscript, dimension] :
         llvm::zip(array.lanes, subscripts, array.memory->dimensions)) {
      if (lane)
        continue;
      if (subscript->asConstant().value_or(dimension.size) >= dimension.size)
        break;
      const size_t length = (end - first) / dimension.size;
      first += length * subscript->value.getZExtValue();
      end = first + length;
    }
    for (size_t index = first; index < end; ++index) {
      LaneChoice choice;
      Op *isHit = build.boolean(true);
      for (auto [position, subscript, inverse] :
           llvm::zip(positionOf(array, index), subscripts, inverses)) {
        const unsigned width = std::max(position->width(), subscript->width());
        isHit =
            build.bitAnd(isHit, inverse ? inverse->apply(build, position, choice)
                                        : build.compare(Opcode::Eq, build.resize(subscript, width),
                                                        build.resize(position, width)));
      }
      if (isHit->isZero())
        continue;
      isHit = build.bitAnd(pickAll(build, map(old.predicate), choice), isHit);
      Op *&value = array.values[index];
      value = Builder::named(
          update(value, isHit, pickAll(build, map(old.storedValue()), choice), map(old.predicate)),
          nameOf(array, index));
    }
  }

  Op *rewrite(Op &old) override {
    Array *array = old.isAccess() ? byMemory.lookup(old.memory) : nullptr;
    if (!array)
      return places.contains(&old) ? withRangeOfTable(copy(old)) : copy(old);
    if (old.is(Opcode::Load))
      return load(*array, map(old.subscripts()), map(old.predicate));
    store(*array, old);
    return nullptr;
  }

  std::vector<Array> arrays;
  llvm::DenseMap<const Memory *, Array *> byMemory;
  OpSet places;
};

/// An array that a loop carries is storage, which the report lists; any other is just wires.
void noteRegisters(const Kernel &kernel, llvm::ArrayRef<Memory *> promoted) {
  std::set<std::string> carriedFrom;
  walk(kernel.body->top, [&](const Op &op) {
    if (op.is(Opcode::Loop))
      for (const Carried &carried : op.loop->carried)
        carriedFrom.insert(carried.variable->location.str());
  });
  for (Memory *memory : promoted)
    memory->isPromoted = carriedFrom.contains(memory->location.str());
}

void promote(Kernel &kernel, PassContext &context, bool allowsIndexed) {
  Usages usages;
  collect(kernel.body->top, kernel.body->top, false, false, "", usages);
  std::vector<Array> arrays;
  // A shared function reaches each array that it is passed in the same way.
  const llvm::DenseSet<const Memory *> passed = findPassedMemories(kernel);
  for (auto &[memory, usage] : usages) {
    if (passed.contains(memory) || !deservesRegisters(*memory, usage, allowsIndexed, context.infer))
      continue;
    if (auto array = plan(kernel, *memory, usage)) {
      const auto indexed = llvm::count_if(usage.accesses, [](const Op *access) {
        return !llvm::all_of(access->subscripts(), std::mem_fn(&Op::isStatic));
      });
      context.budget.checkOperations(
          3.0 * static_cast<double>(array->count) * static_cast<double>(indexed), memory->location,
          fmt::format("keeping '{}' in registers", memory->name),
          "partition only the dimensions whose subscripts are constant after unrolling");
      arrays.push_back(std::move(*array));
    }
  }
  if (arrays.empty())
    return;
  const auto promoted = llvm::map_to_vector(arrays, std::mem_fn(&Array::memory));
  Promoter(kernel, std::move(arrays)).run();
  runNested(simplify, kernel, context);
  noteRegisters(kernel, promoted);
}

} // namespace

void promoteArrays(Kernel &kernel, PassContext &context) { promote(kernel, context, false); }

void promoteIndexedArrays(Kernel &kernel, PassContext &context) {
  // The width of a table's words tells the plan how little each store reaches.
  if (!findTablesOfPlaces(kernel).empty())
    runNested(narrowTables, kernel, context);
  promote(kernel, context, true);
}

} // namespace weir
