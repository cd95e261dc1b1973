#include "Fold.h"

#include "weir/Graph/Evaluate.h"

namespace weir {
namespace {

/// Whether `op` is `stride` times the index along its only lane.
bool countsBy(const Op *op, uint64_t stride) {
  if (!op->isStatic || op->lanes.size() != 1)
    return false;
  if (op->unsignedRange() != Interval{0, Wide{stride} * (op->lanes[0]->count - 1)})
    return false;
  if (op->is(Opcode::LaneIndex))
    return true;
  return llvm::all_of(llvm::enumerate(staticValues(*op)),
                      [&](const auto &each) { return each.value() == each.index() * stride; });
}

Op *foldReduce(Builder &build, const Op &op, Op *value) {
  if (value->variesAlong(op.lane))
    return nullptr;
  if (op.combiner == Opcode::Add)
    return build.withConstant(Opcode::Mul, value, op.lane->count);
  if (op.combiner == Opcode::Xor && op.lane->count % 2 == 0)
    return build.zero(op.type);
  return op.combiner == Opcode::Mul ? nullptr : value;
}

Op *foldPack(Builder &build, const Op &op, Op *value) {
  if (op.lane->count == 1)
    return build.pick(op.lane, value, build.number(0));
  if (!value->is(Opcode::Extract) || value->operands[0]->variesAlong(op.lane))
    return nullptr;
  const Op *offset = value->operands[1];
  return offset->variesAlong(op.lane) && countsBy(offset, value->width())
             ? build.resize(value->operands[0], op.width())
             : nullptr;
}

Op *foldExtractOfPack(Builder &build, const Op &op, const Op &pack) {
  Op *value = pack.operands[0];
  Op *offset = op.operands[1];
  const unsigned stride = value->width();
  if (const auto first = offset->asConstant();
      first && *first < pack.width() && *first % stride + op.width() <= stride)
    return build.extract(build.pick(pack.lane, value, build.number(*first / stride)),
                         static_cast<unsigned>(*first % stride), op.width());
  if (op.width() <= stride && countsBy(offset, stride) &&
      offset->lanes[0]->count <= pack.lane->count)
    return build.resize(build.pick(pack.lane, value, build.laneIndex(offset->lanes[0])),
                        op.width());
  return nullptr;
}

/// Whether picking from the operands instead adds no hardware.
bool isWiring(const Op *op, const Lane *lane) {
  if (op->lane)
    return false;
  if (op->is(Opcode::Extract))
    return op->operands[1]->isStatic && !op->operands[0]->variesAlong(lane);
  return op->isStatic;
}

Op *foldPick(Builder &build, const Lane *lane, Op *value, Op *index) {
  if (!value->variesAlong(lane) || (index->variesAlong(lane) && countsBy(index, 1)))
    return value;
  if (index->is(Opcode::ZExt))
    return build.pick(lane, value, index->operands[0]);
  if (value->is(Opcode::LaneIndex))
    return build.resize(index, value->width());
  if (isConstant(index)) {
    const uint64_t place = index->value.getLimitedValue();
    if (place >= lane->count)
      return build.zero(value->type);
    if (index != build.number(place))
      return build.pick(lane, value, build.number(place));
    if (value->is(Opcode::Bundle) && value->lane == lane)
      return build.pick(lane, value->operands[place], index);
    if (value->is(Opcode::Select) && value->operands[0]->isStatic)
      if (const Op *condition = build.pick(lane, value->operands[0], index); isConstant(condition))
        return build.pick(lane, value->operands[condition->isZero() ? 2 : 1], index);
  }
  // Wiring is free, so a choice among few of its ends must not become one among many of its starts.
  if (value->is(Opcode::Pick) && value->operands[1]->isStatic &&
      (index->isStatic || value->lane->count <= lane->count) &&
      (value->lane == lane || !value->operands[0]->variesAlong(lane)))
    return build.pick(value->lane, value->operands[0], build.pick(lane, value->operands[1], index));
  if (!index->isStatic || !isWiring(value, lane))
    return nullptr;
  llvm::SmallVector<Op *, 3> operands;
  for (Op *operand : value->operands)
    operands.push_back(build.pick(lane, operand, index));
  return build.create(value->opcode, value->type, operands);
}

Op *foldBundle(const Op &op) {
  Op *first = op.operands.front();
  if (llvm::all_equal(op.operands))
    return first;
  const auto isOwnPick = [&](const auto &each) {
    const Op *pick = each.value();
    return pick->is(Opcode::Pick) && pick->lane == op.lane &&
           pick->operands[0] == first->operands[0] &&
           pick->operands[1]->asConstant() == each.index();
  };
  return llvm::all_of(llvm::enumerate(op.operands), isOwnPick) ? first->operands[0] : nullptr;
}

} // namespace

Op *foldLanes(Builder &build, const Op &op) {
  Op *a = op.operands.front();
  switch (op.opcode) {
  case Opcode::Reduce:
    return foldReduce(build, op, a);
  case Opcode::Pack:
    return foldPack(build, op, a);
  case Opcode::Pick:
    return foldPick(build, op.lane, a, op.operands[1]);
  case Opcode::Bundle:
    return foldBundle(op);
  case Opcode::Extract:
    return a->is(Opcode::Pack) ? foldExtractOfPack(build, op, *a) : nullptr;
  default:
    return nullptr;
  }
}

} // namespace weir
