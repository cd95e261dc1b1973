#include "Importer.h"

#include <fmt/format.h>

namespace weir::frontend {

LoopInfo &Importer::describeLoop(llvm::Loop &source) {
  const llvm::CallInst *marker = loopMarkerOf(*source.getHeader());
  const SourceLoop unmarked{.purpose = "elements"};
  const SourceLoop &written = marker ? program.loops[constantArgument(*marker, 0)] : unmarked;
  LoopInfo &info = kernel.loopInfos.emplace_back();
  info.location = program.locate(marker ? marker->getDebugLoc().get() : source.getStartLoc().get());
  if (!info.location)
    info.location = build.location;
  info.name =
      loopNames.claim(!written.label.empty()
                          ? written.label
                          : fmt::format("{}_{}", written.purpose.empty() ? "loop" : written.purpose,
                                        info.location.line));
  info.indexName = written.indexName;
  if (written.isUnrolled)
    info.unrollFactor = 0;
  if (!written.purpose.empty() && !written.movesPort)
    generatedLoops.insert(&info);
  return info;
}

void Importer::bindInduction(llvm::Loop &source, llvm::PHINode &phi, Op *iteration) {
  llvm::Value *start = phi.getIncomingValueForBlock(source.getLoopPreheader());
  Op *step = valueOf(plans.at(&source).steps.lookup(&phi));
  if (phi.getType()->isPointerTy()) {
    Pointer pointer = pointerOf(start);
    for (Target &target : pointer)
      target.offset.walk(iteration, false, step->value.getSExtValue());
    pointers[&phi] = pointer;
    return;
  }
  Op *distance = build.resize(iteration, step->width());
  values[&phi] = step->is(Opcode::Constant) && step->value.isNegative()
                     ? build.sub(valueOf(start), build.mul(distance, build.constant(-step->value)))
                     : build.add(valueOf(start), build.mul(distance, step));
}

/// The variables start at `initial`, or at zero if that is null.
Importer::Carry Importer::beginCarry(llvm::Loop &source, llvm::Value &value, llvm::Value *initial) {
  Carry carry{&value};
  if (!value.getType()->isPointerTy()) {
    carry.variables = {initial ? valueOf(initial) : build.zero(valueOf(&value)->type)};
    return carry;
  }
  carry.coding = codingOf(source, value);
  carry.variables = encode(carry.coding, initial ? pointerOf(initial) : Pointer());
  return carry;
}

void Importer::addVariables(Loop &loop, Carry &carry) {
  for (Op *&variable : carry.variables)
    variable = build.addVariable(loop, variable);
}

void Importer::setNext(const Carry &carry, llvm::Value &next) {
  const llvm::SmallVector<Op *, 2> parts = next.getType()->isPointerTy()
                                               ? encode(carry.coding, pointerOf(&next))
                                               : llvm::SmallVector<Op *, 2>{valueOf(&next)};
  for (auto [variable, part] : llvm::zip(carry.variables, parts))
    Builder::setNext(variable, part);
}

void Importer::bindCarried(const Carry &carry, bool isAfterLoop) {
  llvm::SmallVector<Op *, 2> parts = carry.variables;
  if (isAfterLoop)
    for (Op *&part : parts) {
      // LLVM reuses a loop's `&streams[1]` after it. That must stay a constant, and it may, since
      // a use is reached only through its definition.
      Op *next = carriedOf(part).next;
      const bool isFixed = next->is(Opcode::Constant) && !llvm::isa<llvm::PHINode>(carry.value);
      part = isFixed ? next : Builder::resultOf(part);
    }
  if (carry.value->getType()->isPointerTy())
    pointers[carry.value] = decode(carry.coding, parts);
  else
    values[carry.value] = parts.front();
}

/// Values of the last iteration that are used after the loop.
std::vector<Importer::Carry> Importer::carryResults(llvm::Loop &source, Loop &loop,
                                                    llvm::ArrayRef<Carry> phis) {
  const LoopPlan &plan = plans.at(&source);
  const auto needsCarrying = [&](const llvm::Use &use) {
    const auto *user = llvm::cast<llvm::Instruction>(use.getUser());
    return !source.contains(user) && !(isLabel(*user) && use->getType()->isPointerTy()) &&
           !(plan.testsFirst && plan.isExact &&
             dominators.dominates(llvm::BasicBlockEdge(plan.exiting, plan.exit), use));
  };
  std::vector<Carry> results;
  for (llvm::BasicBlock *block : source.blocks())
    for (llvm::Instruction &value : *block) {
      if (llvm::none_of(value.uses(), needsCarrying))
        continue;
      const auto *feeds = llvm::find_if(phis, [&](const Carry &phi) {
        return llvm::cast<llvm::PHINode>(phi.value)->getIncomingValueForBlock(
                   source.getLoopLatch()) == &value;
      });
      if (feeds != phis.end()) {
        results.emplace_back(*feeds).value = &value;
        continue;
      }
      Carry &carry = results.emplace_back(beginCarry(source, value, nullptr));
      addVariables(loop, carry);
      setNext(carry, value);
      if (const Op *last = values.lookup(&value))
        Builder::named(carry.variables.front(), last->name);
    }
  return results;
}

/// Runs the header once more, as the source does before it finds that the count has run out.
void Importer::finishTest(llvm::Loop &source, const Loop &loop, llvm::ArrayRef<Carry> phis,
                          llvm::ArrayRef<Carry> results, Op *leftEarly) {
  for (const Carry &phi : phis)
    bindCarried(phi, true);
  for (auto [phi, step] : plans.at(&source).steps)
    bindInduction(source, *phi, loop.count());
  for (llvm::Instruction &instruction : *source.getHeader())
    if (!llvm::isa<llvm::PHINode>(instruction) && !instruction.isTerminator())
      importInstruction(instruction);

  for (const Carry &result : results) {
    llvm::Value *value = result.value;
    Op *tested = values.lookup(value);
    const Pointer testedPointer = pointers.lookup(value);
    bindCarried(result, true);
    if (llvm::cast<llvm::Instruction>(value)->getParent() != source.getHeader())
      continue;
    if (tested)
      values[value] = build.select(leftEarly, values[value], tested);
    else
      pointers[value] = choose(build, leftEarly, pointers[value], testedPointer);
  }
}

void Importer::importLoop(llvm::Loop &source) {
  const LoopPlan &plan = plans.at(&source);
  current = source.getHeader()->getTerminator();
  std::vector<Carry> phis;
  for (llvm::PHINode &phi : source.getHeader()->phis())
    if (!plan.steps.contains(&phi))
      phis.push_back(
          beginCarry(source, phi, phi.getIncomingValueForBlock(source.getLoopPreheader())));
  Loop &loop =
      build.beginLoop(describeLoop(source), predicate, plan.count ? valueOf(plan.count) : nullptr);
  imported[&source] = &loop;
  build.location = loop.info->location;
  for (Carry &phi : phis) {
    addVariables(loop, phi);
    bindCarried(phi, false);
  }
  for (auto [phi, step] : plan.steps)
    bindInduction(source, *phi, loop.index);
  nameIndex(source, loop);

  const Region *outer = std::exchange(region, &loop.body);
  const Level level = importLevel(&source);
  region = outer;
  for (const Carry &phi : phis)
    setNext(phi,
            *llvm::cast<llvm::PHINode>(phi.value)->getIncomingValueForBlock(source.getLoopLatch()));
  const std::vector<Carry> results = carryResults(source, loop, phis);
  Op *leftEarly = closeLoop(source, loop, level);
  if (plan.testsFirst)
    return finishTest(source, loop, phis, results, leftEarly);
  for (const Carry &result : results)
    bindCarried(result, true);
}

/// The counter's name belongs to the iteration number only if the two are equal.
void Importer::nameIndex(llvm::Loop &source, Loop &loop) {
  const auto isIndex = [&](const auto &entry) {
    const Op *value = values.lookup(entry.first);
    return value && value == build.resize(loop.index, value->width());
  };
  if (loop.index && loop.constantTrips() != 1U && !loop.info->indexName.empty() &&
      llvm::none_of(plans.at(&source).steps, isIndex))
    loop.index->name = intern(loop.info->indexName += "_step");
}

/// Sets the condition of each exit. Returns whether the loop ended before its count did.
Op *Importer::closeLoop(llvm::Loop &source, Loop &loop, const Level &level) {
  const LoopPlan &plan = plans.at(&source);
  llvm::SmallVector<llvm::Loop::Edge> edges;
  source.getExitEdges(edges);
  // One exit needs no flag: it is the one taken when no other is.
  const Edge last = plan.count      ? Edge(plan.exiting, plan.exit)
                    : edges.empty() ? Edge()
                                    : Edge(edges.back());
  llvm::MapVector<Edge, Op *> flags;
  Op *leaves = build.boolean(false);
  for (const Edge edge : edges)
    if ((edge != last || !plan.count || !plan.isExact) && !flags.contains(edge)) {
      Op *taken = takenAfter(level, &level.nodes.front(), edge);
      leaves = build.bitOr(leaves, taken);
      Builder::setNext(flags[edge] = build.addVariable(loop, build.boolean(false)), taken);
    }
  build.endLoop(build.bitNot(leaves));

  build.location = loop.info->location;
  Op *other = build.boolean(false);
  for (auto [edge, flag] : flags)
    if (edge != last)
      other = build.bitOr(other, conditions[edge] = Builder::resultOf(flag));
  conditions[last] = build.bitNot(other);
  return flags.contains(last) ? build.bitOr(other, Builder::resultOf(flags[last])) : other;
}

} // namespace weir::frontend
