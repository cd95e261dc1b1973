#include "LaneMaps.h"

#include "weir/Graph/Evaluate.h"

namespace weir {
namespace {

using PartialTable = llvm::ArrayRef<std::optional<int64_t>>;

bool fits(PartialTable table, llvm::function_ref<int64_t(int64_t)> formula) {
  return llvm::all_of(llvm::enumerate(table), [&](const auto &entry) {
    return !entry.value() || *entry.value() == formula(static_cast<int64_t>(entry.index()));
  });
}

/// A look-up at a static position; where the table is undefined, any index will do.
Op *lookUp(Builder &build, PartialTable table, Op *position, unsigned count) {
  if (const auto place = position->asConstant())
    return build.number(static_cast<uint64_t>(table[*place].value_or(0)));
  const auto placeOf = [&](int64_t value) { return llvm::find(table, value) - table.begin(); };
  const int64_t start = placeOf(0);
  const int64_t stride = placeOf(1) - start;
  Op *place = build.resize(position, 32);
  // A formula keeps the emitted text independent of the number of lanes.
  const auto distance = [&](int64_t at) {
    return std::max<int64_t>(stride < 0 ? start - at : at - start, 0);
  };
  if (stride != 0 &&
      fits(table, [&](int64_t at) { return distance(at) / std::abs(stride) % count; })) {
    Op *origin = build.constant(32, start);
    Op *steps = stride < 0 ? build.sub(origin, build.binary(Opcode::UMin, place, origin))
                           : build.sub(build.binary(Opcode::UMax, place, origin), origin);
    return build.withConstant(Opcode::URem,
                              build.withConstant(Opcode::UDiv, steps, std::abs(stride)), count);
  }
  llvm::SmallVector<Op *> entries;
  for (const auto &entry : table)
    entries.push_back(build.constant(32, entry.value_or(0)));
  const Lane *lane = position->lanes.front();
  return build.bundle(lane, entries);
}

Op *isDefinedAt(Builder &build, PartialTable table, Op *position) {
  if (const auto place = position->asConstant())
    return build.boolean(table[*place].has_value());
  const auto isDefined = [](const auto &entry) { return entry.has_value(); };
  const auto *first = llvm::find_if(table, isDefined);
  const auto *end = std::find_if_not(first, table.end(), isDefined);
  if (std::none_of(end, table.end(), isDefined)) {
    Op *place = build.resize(position, 32);
    return build.bitAnd(build.bitNot(build.withConstant(Opcode::ULt, place, first - table.begin())),
                        build.withConstant(Opcode::ULt, place, end - table.begin()));
  }
  llvm::SmallVector<Op *> entries;
  for (const auto &entry : table)
    entries.push_back(build.boolean(entry.has_value()));
  return build.bundle(position->lanes.front(), entries);
}

} // namespace

Op *pickAll(Builder &build, Op *value, LaneChoice choice) {
  llvm::erase_if(choice, [&](const auto &each) {
    const auto [lane, index] = each;
    return !value->variesAlong(lane) || build.resize(index, 32) == build.laneIndex(lane);
  });
  Lanes inIndices;
  for (const auto &[lane, index] : choice)
    inIndices = uniteLanes(inIndices, index->lanes);
  if (choice.size() > 1)
    for (auto &[lane, index] : choice)
      if (llvm::is_contained(inIndices, lane)) {
        const Lane *spare = build.kernel.laneOf(lane->count, uniteLanes(inIndices, value->lanes));
        value = build.pick(std::exchange(lane, spare), value, build.laneIndex(spare));
      }
  for (const auto &[lane, index] : choice)
    value = build.pick(lane, value, index);
  return value;
}

std::optional<InverseMap> InverseMap::of(const Op &subscript, uint64_t size) {
  constexpr uint64_t largestTable = 1 << 20;
  if (!subscript.isStatic || subscript.lanes.empty() || size > largestTable)
    return std::nullopt;
  InverseMap inverse;
  inverse.lanes = subscript.lanes;
  inverse.indices.assign(subscript.lanes.size(), std::vector<std::optional<int64_t>>(size));
  bool isInjective = true;
  forEachInstance(subscript.lanes, [&](llvm::ArrayRef<unsigned> place) {
    const uint64_t value = evaluateStatic(subscript, place).getLimitedValue();
    if (value >= size)
      return;
    isInjective &= !inverse.indices.front()[value];
    for (auto [table, index] : llvm::zip(inverse.indices, place))
      table[value] = index;
  });
  return isInjective ? std::optional(std::move(inverse)) : std::nullopt;
}

Op *InverseMap::apply(Builder &build, Op *position, LaneChoice &choice) const {
  for (auto [lane, table] : llvm::zip(lanes, indices))
    choice.emplace_back(lane, lookUp(build, table, position, lane->count));
  return isDefinedAt(build, indices.front(), position);
}

bool isStaticallyInjective(const Op &access) {
  Lanes seen;
  for (auto [subscript, dimension] : llvm::zip(access.subscripts(), access.memory->dimensions)) {
    if (subscript->lanes.empty())
      continue;
    const Lanes all = uniteLanes(seen, subscript->lanes);
    if (all.size() != seen.size() + subscript->lanes.size() ||
        !InverseMap::of(*subscript, dimension.size))
      return false;
    seen = all;
  }
  return seen == access.lanes;
}

} // namespace weir
