#include "ManualBursts.h"

#include "LoopAnalyses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

/// Twice what `num_read_outstanding` can be.
constexpr unsigned mostOpenRequests = 512;

/// The calls for one direction of one port.
struct Traffic {
  /// (port, direction, first element, length)
  std::vector<llvm::CallInst *> requests;
  /// (port, direction): the element that is next
  std::vector<llvm::CallInst *> steps;
};

/// How often `step` runs after each run of `request`, in 32 bits. Null if that is not known.
const llvm::SCEV *countSteps(llvm::CallInst &step, llvm::CallInst &request, LoopAnalyses &facts) {
  llvm::ScalarEvolution &evolution = facts.evolution;
  llvm::Type *type = request.getArgOperand(3)->getType();
  const llvm::Loop *around = facts.loops.getLoopFor(request.getParent());
  if (!around->contains(&step) || !facts.dominators.dominates(&request, &step))
    return nullptr;
  const llvm::SCEV *times = evolution.getOne(type);
  for (llvm::BasicBlock *block = step.getParent();;) {
    const llvm::Loop *loop = facts.loops.getLoopFor(block);
    if (!loop->getLoopLatch() || !facts.dominators.dominates(block, loop->getLoopLatch()))
      return nullptr;
    if (loop == around)
      return times;
    const llvm::SCEV *trips = evolution.getBackedgeTakenCount(loop);
    if (block == loop->getHeader() || loop->getExitingBlock() != loop->getHeader() ||
        !loop->getLoopPredecessor() || llvm::isa<llvm::SCEVCouldNotCompute>(trips))
      return nullptr;
    // A request for less than nothing would be a fault of the source.
    if (const auto *most = llvm::dyn_cast<llvm::SCEVSMaxExpr>(trips);
        most && most->getNumOperands() == 2 && most->getOperand(0)->isZero())
      trips = most->getOperand(1);
    times = evolution.getMulExpr(times, evolution.getTruncateOrZeroExtend(trips, type));
    block = loop->getLoopPredecessor();
  }
}

/// Whether each request is used up before the next is made.
bool isOneAtATime(const Traffic &traffic, LoopAnalyses &facts) {
  if (traffic.requests.size() != 1)
    return false;
  llvm::CallInst &request = *traffic.requests.front();
  if (!facts.loops.getLoopFor(request.getParent()))
    return true;
  const llvm::SCEV *left = facts.evolution.getSCEV(request.getArgOperand(3));
  for (llvm::CallInst *step : traffic.steps) {
    const llvm::SCEV *times = countSteps(*step, request, facts);
    if (!times)
      return false;
    left = facts.evolution.getMinusSCEV(left, times);
  }
  return left->isZero();
}

/// A plain counter lets the accesses burst.
void lowerToCounter(const Traffic &traffic, llvm::IRBuilder<> &entry) {
  llvm::Value *next = entry.CreateAlloca(entry.getInt64Ty());
  entry.CreateStore(entry.getInt64(0), next);
  for (llvm::CallInst *request : traffic.requests)
    llvm::IRBuilder<>(request).CreateStore(request->getArgOperand(2), next);
  for (llvm::CallInst *step : traffic.steps) {
    llvm::IRBuilder<> builder(step);
    llvm::Value *element = builder.CreateLoad(builder.getInt64Ty(), next);
    builder.CreateStore(builder.CreateNSWAdd(element, builder.getInt64(1)), next);
    step->replaceAllUsesWith(element);
  }
}

void lowerToQueue(const Traffic &traffic, llvm::IRBuilder<> &entry, Program &program,
                  const Variable &port) {
  llvm::Type *word = entry.getInt32Ty();
  llvm::Type *offset = entry.getInt64Ty();
  const auto addRing = [&](const char *suffix, unsigned bits) {
    llvm::Value *storage =
        entry.CreateAlloca(llvm::ArrayType::get(entry.getIntNTy(bits), mostOpenRequests));
    const Shape *shape =
        program.shapes.array(program.shapes.integer(bits, bits / 8), mostOpenRequests);
    program.attach(*storage, program.addVariable({port.name + suffix, port.location, shape}));
    return storage;
  };
  const auto addCounter = [&] {
    llvm::Value *storage = entry.CreateAlloca(word);
    entry.CreateStore(entry.getInt32(0), storage);
    return storage;
  };
  llvm::Value *firsts = addRing("_firsts", 64);
  llvm::Value *lengths = addRing("_lengths", 32);
  llvm::Value *made = addCounter();
  llvm::Value *finished = addCounter();
  llvm::Value *taken = addCounter();
  const auto slot = [&](llvm::IRBuilder<> &builder, llvm::Value *array, llvm::Value *number) {
    return builder.CreateInBoundsGEP(
        llvm::cast<llvm::AllocaInst>(array)->getAllocatedType(), array,
        {builder.getInt32(0), builder.CreateAnd(number, mostOpenRequests - 1)});
  };
  for (llvm::CallInst *request : traffic.requests) {
    llvm::IRBuilder<> builder(request);
    llvm::Value *length = request->getArgOperand(3);
    llvm::Value *number = builder.CreateLoad(word, made);
    llvm::Value *open = builder.CreateSub(number, builder.CreateLoad(word, finished));
    createMarker(
        builder, Marker::Assert, nullptr,
        {builder.CreateICmpULT(open, builder.getInt32(mostOpenRequests)),
         builder.CreateGlobalString("open_requests < " + std::to_string(mostOpenRequests))});
    builder.CreateStore(request->getArgOperand(2), slot(builder, firsts, number));
    builder.CreateStore(length, slot(builder, lengths, number));
    builder.CreateStore(
        builder.CreateAdd(number, builder.CreateZExt(builder.CreateIsNotNull(length), word)), made);
  }
  for (llvm::CallInst *step : traffic.steps) {
    llvm::IRBuilder<> builder(step);
    llvm::Value *number = builder.CreateLoad(word, finished);
    llvm::Value *before = builder.CreateLoad(word, taken);
    llvm::Value *after = builder.CreateAdd(before, builder.getInt32(1));
    llvm::Value *isLast =
        builder.CreateICmpEQ(after, builder.CreateLoad(word, slot(builder, lengths, number)));
    builder.CreateStore(builder.CreateSelect(isLast, builder.getInt32(0), after), taken);
    builder.CreateStore(builder.CreateAdd(number, builder.CreateZExt(isLast, word)), finished);
    step->replaceAllUsesWith(
        builder.CreateAdd(builder.CreateLoad(offset, slot(builder, firsts, number)),
                          builder.CreateZExt(before, offset)));
  }
}

} // namespace

bool lowerManualBursts(Lifting &lifting) {
  Program &program = lifting.program;
  llvm::MapVector<std::pair<const Variable *, int64_t>, Traffic> ports;
  for (llvm::Instruction &instruction : llvm::instructions(lifting.top)) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (!call || !call->getCalledOperand()->getName().starts_with("__weir_burst_"))
      continue;
    const Variable *port = program.variableOf(*call->getArgOperand(0));
    if (!port || !port->port)
      program.refuse(*call, "unsupported-pointer", "this is not always the same argument",
                     "use each hls::burst_maxi argument of the top function by its own calls");
    Traffic &traffic = ports[{port, constantArgument(*call, 1)}];
    (call->getType()->isVoidTy() ? traffic.requests : traffic.steps).push_back(call);
  }
  if (ports.empty())
    return false;
  std::vector<bool> needsQueue;
  LoopAnalyses facts(lifting.top);
  for (const Traffic &traffic : llvm::make_second_range(ports))
    needsQueue.push_back(!isOneAtATime(traffic, facts));
  for (const auto [place, each] : llvm::enumerate(ports)) {
    const auto &[key, traffic] = each;
    llvm::IRBuilder<> entry(&lifting.top.getEntryBlock(), lifting.top.getEntryBlock().begin());
    if (needsQueue[place])
      lowerToQueue(traffic, entry, program, *key.first);
    else
      lowerToCounter(traffic, entry);
    for (llvm::CallInst *call :
         llvm::concat<llvm::CallInst *const>(traffic.requests, traffic.steps))
      call->eraseFromParent();
  }
  return true;
}

} // namespace weir::frontend
