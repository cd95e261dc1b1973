#include "NestRewriter.h"
#include "Shapes.h"
#include "weir/Analysis/Linear.h"
#include "weir/Graph/Evaluate.h"
#include "weir/Passes/Bursts.h"
#include "weir/Passes/Transforms.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>

namespace weir {
namespace {

using namespace transforms;

/// The unroller copies a loop this short or makes it a lane, whichever folds better.
constexpr uint64_t mostCopiedTrips = 16;

struct Strip {
  Jam jam;
  uint64_t factor = 1;
};

using Strips = llvm::DenseMap<const Loop *, Strip>;

class Jammer : public NestRewriter {
public:
  Jammer(Kernel &target, const Strips &planned) : NestRewriter(target), strips(planned) {}

  /// Stores whose lanes past the end of a row have room.
  OpSet padded;

private:
  /// A jammed loop around the present operation.
  struct Level {
    const Jam *jam = nullptr;
    const Lane *lane = nullptr;
    /// False in the lanes past the end of the last strip.
    Op *isInside = nullptr;
    /// The same as a comparison in each lane, which tells a burst where to end.
    Op *isBelowCount = nullptr;
  };

  void transform(Loop &old) override {
    // Lanes cannot skip a loop one by one, so those that would are masked instead.
    Op *runs = map(old.op->predicate);
    const bool isMasked = !runs->lanes.empty();
    const llvm::SaveAndRestore masked(guard, !isMasked ? guard
                                             : guard   ? build.bitAnd(guard, runs)
                                                       : runs);
    const auto found = strips.find(&old);
    Op *count = map(old.count());
    Loop &loop =
        build.beginLoop(*old.info, isMasked ? build.boolean(true) : runs,
                        found == strips.end() ? count : countStrips(count, found->second.factor));
    for (const Carried &carried : old.carried)
      bind(carried.variable,
           Builder::named(build.addVariable(loop, map(carried.initial), lanesOf(*carried.variable)),
                          *carried.variable));
    if (found != strips.end())
      openLevel(old, loop, found->second);
    else if (old.index)
      bind(old.index, loop.index);
    rewriteRegion(old.body);
    if (found != strips.end())
      levels.pop_back();
    for (const Carried &carried : old.carried)
      Builder::setNext(map(carried.variable), map(carried.next));
    build.endLoop(map(old.repeat));
    for (const Carried &carried : old.carried) {
      Op *result = Builder::resultOf(map(carried.variable));
      const auto masksTerms = [&](const Level &level) {
        return level.jam->continued.contains(carried.variable);
      };
      bind(carried.result, isMasked && llvm::none_of(levels, masksTerms)
                               ? build.select(runs, result, map(carried.initial))
                               : result);
    }
  }

  Op *countStrips(Op *count, uint64_t factor) {
    if (const auto trips = count->asConstant())
      return build.constant(std::max(count->width(), *trips < INT32_MAX / 2 ? 32U : 64U),
                            static_cast<int64_t>(llvm::divideCeil(*trips, factor)));
    const auto step = static_cast<int64_t>(factor);
    Op *wide = build.resize(count, count->width() + std::bit_width(factor));
    return build.withConstant(Opcode::UDiv, build.withConstant(Opcode::Add, wide, step - 1), step);
  }

  Lanes lanesOf(const Op &variable) const {
    Lanes lanes;
    for (const Level &level : levels)
      if (level.jam->varying.contains(&variable))
        lanes = uniteLanes(lanes, {level.lane});
    return lanes;
  }

  void openLevel(const Loop &old, const Loop &loop, const Strip &strip) {
    Lanes taken;
    for (const Level &level : levels)
      taken = uniteLanes(taken, {level.lane});
    const Lane *lane = kernel.laneOf(static_cast<unsigned>(strip.factor), taken, old.info);
    const unsigned width = loop.index->width();
    Op *first = build.withConstant(Opcode::Mul, loop.index, static_cast<int64_t>(strip.factor));
    Op *index = build.add(first, build.laneIndex(lane, width));
    bind(old.index, Builder::named(build.resize(index, old.index->width()), old.index->name));
    layers[&old] = build.laneIndex(lane);
    for (Memory *memory : strip.jam.privates) {
      addLayers(*memory, old, strip.factor);
      if (isAccumulator(*memory)) {
        memory->requestedSplits.resize(memory->dimensions.size());
        memory->requestedSplits.front() = {Split::Kind::Complete, strip.factor};
      }
    }
    Op *isBelowCount = build.compare(Opcode::ULt, index, build.resize(map(old.count()), width));
    levels.push_back({&strip.jam, lane, isInside(old, loop, lane, isBelowCount), isBelowCount});
    old.info->copies = strip.factor;
  }

  Op *isInside(const Loop &old, const Loop &loop, const Lane *lane, Op *isBelowCount) {
    const auto trips = old.constantTrips();
    if (!trips)
      return isBelowCount;
    const auto rest = static_cast<int64_t>(*trips % lane->count);
    if (rest == 0)
      return build.boolean(true);
    // One comparison serves all lanes.
    return build.bitOr(build.withConstant(Opcode::ULt, build.laneIndex(lane), rest),
                       build.bitNot(build.equals(loop.index, *trips / lane->count)));
  }

  Op *rewrite(Op &old) override {
    for (const Level &level : levels) {
      if (Op *arm = level.jam->bypasses.lookup(&old))
        return map(arm);
      if (const auto fold = level.jam->folds.find(&old); fold != level.jam->folds.end())
        return foldLanes(old, fold->second);
    }
    Op op = layered(old);
    const bool isOnBus =
        op.memory && op.memory->port && op.memory->port->protocol == Protocol::AxiMaster;
    // An access that is the same in every lane is wanted by the first, which is always inside.
    for (const Level &level : levels)
      if (op.isEffect() && !(padded.contains(&old) && &level == &levels.back()) &&
          (level.jam->varying.contains(&old) || op.predicate->variesAlong(level.lane)))
        op.predicate = build.bitAnd(op.predicate, isOnBus ? level.isBelowCount : level.isInside);
    // A load that only a mask makes differ must not make its value differ.
    for (const Level &level : levels)
      if (op.is(Opcode::Load) && !level.jam->varying.contains(&old) &&
          op.predicate->variesAlong(level.lane))
        op.predicate = build.reduce(Opcode::Or, level.lane, op.predicate);
    if (op.is(Opcode::Assert)) {
      Op *holds = build.bitOr(build.bitNot(op.predicate), op.operands[0]);
      while (!holds->lanes.empty())
        holds = build.reduce(Opcode::And, holds->lanes.back(), holds);
      op.operands = {holds};
      op.predicate = build.boolean(true);
    }
    return build.create(std::move(op));
  }

  /// `fold` is that of the outermost loop, whose conditions include those of the others.
  Op *foldLanes(const Op &old, const Jam::Fold &fold) {
    const auto reducing = llvm::make_filter_range(
        llvm::reverse(levels), [&](const Level &level) { return level.jam->folds.contains(&old); });
    Op *counts = build.boolean(true);
    for (const auto &[condition, value] : fold.conditions)
      counts = build.bitAnd(counts, value ? map(condition) : build.bitNot(map(condition)));
    for (const Level &level : reducing)
      counts = build.bitAnd(counts, level.isInside);
    const Opcode combiner = old.is(Opcode::Sub) ? Opcode::Add : old.opcode;
    Op *term = map(old.operands[fold.termPlace]);
    term = combiner == Opcode::Add
               ? zeroUnless(counts, term)
               : build.select(counts, term, build.constant(identityOf(combiner, term->width())));
    for (const Level &level : reducing)
      term = build.reduce(combiner, level.lane, term);
    return build.binary(old.opcode, map(old.operands[1 - fold.termPlace]), term);
  }

  /// Clears one factor of a product: it is narrower, and the sum can stay in the DSP blocks.
  Op *zeroUnless(Op *condition, Op *term) {
    if (condition->isAllOnes())
      return term;
    if (term->is(Opcode::ZExt) || term->is(Opcode::SExt))
      return build.create(term->opcode, term->type, zeroUnless(condition, term->operands[0]));
    if (!term->is(Opcode::Mul))
      return build.select(condition, term, build.zero(term->type));
    const auto copies = [&](const Op *factor) {
      return factor->isStatic ? UINT64_MAX : instances(uniteLanes(factor->lanes, condition->lanes));
    };
    const size_t place = copies(term->operands[1]) < copies(term->operands[0]) ? 1 : 0;
    return build.mul(zeroUnless(condition, term->operands[place]), term->operands[1 - place]);
  }

  const Strips &strips;
  llvm::SmallVector<Level> levels;
};

uint64_t lanesFor(const Loop &loop, const Choices &choices) {
  if (loop.info->unrollPragma || !loop.isCounted())
    return 0;
  return std::min(choices.of(loop).lanes, loop.constantTrips().value_or(UINT64_MAX));
}

/// Whether the loop and all inside it are short and lose all their iterations to lanes.
bool isWindow(const Loop &loop, const Choices &choices) {
  return loop.constantTrips() == lanesFor(loop, choices) &&
         loop.constantTrips() <= mostCopiedTrips &&
         llvm::all_of(loopsIn(loop.body),
                      [&](const Loop *each) { return isWindow(*each, choices); });
}

/// Whether the elements that the lanes of `loop` reach may be reached again, by other lanes.
bool overlapsNext(const Linear &subscript, const Loop &loop, uint64_t factor) {
  const uint64_t span = std::abs(subscript.coefficientOf(loop.index)) * factor;
  return span == 0 || llvm::any_of(subscript.terms, [&](const Linear::Term &term) {
           return term.atom != loop.index && std::cmp_less(std::abs(term.coefficient), span);
         });
}

/// Lets the banking pass split the arrays that the lanes of `loop` run along. A window that slides
/// over a port is better served by lines.
void allowBanks(const Loop &loop, const OpSet &varying, uint64_t factor, bool isWindowLoop) {
  for (const Op *access : varying) {
    Memory *memory = access->isAccess() ? access->memory : nullptr;
    for (size_t place = 0; memory && place < memory->dimensions.size(); ++place) {
      Op *subscript = access->subscripts()[place];
      if (!varying.contains(subscript))
        continue;
      if (isAccumulator(*memory)) {
        memory->requestedSplits.resize(memory->dimensions.size());
        memory->requestedSplits[place] = {Split::Kind::Cyclic, factor};
      }
      const Linear form = linearizeSubscript(subscript, memory->dimensions[place].size);
      const bool slides = isWindowLoop && overlapsNext(form, loop, factor);
      // A buffer in front of a wide bus would be one element wide.
      if (!slides && memory->port && mostElementsPerBeat(*memory->port) > 1 &&
          memory->reuse == Memory::Reuse::Automatic && addressStep(*access, loop) == 1)
        memory->reuse = Memory::Reuse::Off;
      if (!slides && (!memory->port || memory->port->protocol == Protocol::Memory))
        memory->isIndexedByUnroll = true;
    }
  }
}

/// Lengthens the rows of a local array to whole strips, where all its users take the same strips
/// along them. The store then needs no mask, so the array can become a stream of strips. Returns
/// that store, or null.
const Op *padRows(const Kernel &kernel, Memory &memory, const Strips &strips,
                  const Choices &choices) {
  if (memory.port || memory.isStatic || memory.role != Memory::Role::Array ||
      memory.dimensions.empty() || !memory.pragmas.empty() || choices.kept.contains(memory.name))
    return nullptr;
  const llvm::SmallVector<Op *> accesses = accessesOf(kernel.body->top, memory);
  uint64_t &size = memory.dimensions.back().size;
  const auto loopOf = [&](const Op *access) -> const Loop * {
    const Linear form = linearizeSubscript(access->subscripts().back(), size);
    const Op *atom = form.terms.size() == 1 ? form.terms[0].atom : nullptr;
    return atom && form == Linear{0, {{form.terms[0].atom, false, 1}}} && atom->is(Opcode::Index) &&
                   atom->loop->constantTrips() == size
               ? atom->loop
               : nullptr;
  };
  const Op *store = accesses.front();
  const auto strip = strips.find(loopOf(store));
  if (!store->is(Opcode::Store) || strip == strips.end() ||
      !llvm::is_contained(strip->first->body, store) || size % strip->second.factor == 0 ||
      !llvm::all_of(llvm::drop_begin(accesses), [&](const Op *access) {
        const Loop *loop = loopOf(access);
        return access->is(Opcode::Load) && loop && loop != strip->first &&
               lanesFor(*loop, choices) == strip->second.factor;
      }))
    return nullptr;
  size = llvm::alignTo(size, strip->second.factor);
  return store;
}

} // namespace

void jamLoops(Kernel &kernel, const Choices &choices, Choices &applied) {
  Strips strips;
  walk(kernel.body->top, [&](const Op &op) {
    const uint64_t factor = op.is(Opcode::Loop) ? lanesFor(*op.loop, choices) : 0;
    if (factor == 0)
      return;
    Loop &loop = *op.loop;
    applied.loops[loop.info->name].lanes = choices.loops.at(loop.info->name).lanes;
    loop.info->unrollFactor = factor;
    if (factor == 1)
      return;
    const bool isWindowLoop = isWindow(loop, choices);
    allowBanks(loop, dependents(loop.body, loop.index), factor, isWindowLoop);
    if (auto jam = isWindowLoop ? std::nullopt : planJam(kernel, loop)) {
      loop.info->unrollFactor = 1;
      strips[&loop] = {std::move(*jam), factor};
    }
  });
  if (strips.empty())
    return;
  Pitches pitches;
  for (const Memory *memory : usedMemories(kernel.body->top))
    if (std::vector<uint64_t> own = pitchesOf(kernel, *memory); !own.empty())
      pitches[memory] = std::move(own);
  Jammer jammer(kernel, strips);
  for (Memory *memory : usedMemories(kernel.body->top))
    if (const Op *store = choices.formsTasks ? padRows(kernel, *memory, strips, choices) : nullptr)
      jammer.padded.insert(store);
  jammer.run();
  spreadOverRows(kernel, pitches);
}

} // namespace weir
