// Inlining blurs which loop or function a pragma was written in, and where a call began and ended.
#include "Frontend/Pragmas/Pragmas.h"
#include "Steps.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// Metadata on a pragma's marker: for each argument, the local variable at that address or null.
constexpr llvm::StringLiteral localsTag = "weir.locals";

/// A scalar loses its address when it becomes SSA values, which only debug records then tie to it.
void tagLocal(llvm::CallInst &marker, unsigned argument, llvm::Value &storage) {
  llvm::SmallVector<llvm::Metadata *> locals;
  for (unsigned index = 0; index < marker.arg_size(); ++index)
    locals.push_back(const_cast<llvm::DILocalVariable *>(localVariableOf(marker, index)));
  for (const llvm::DbgVariableRecord *declaration : llvm::findDVRDeclares(&storage))
    locals[argument] = declaration->getVariable();
  marker.setMetadata(localsTag, llvm::MDNode::get(marker.getContext(), locals));
}

/// Returns the source loop, if the loop has a place in the source.
std::optional<unsigned> markLoop(Program &program, llvm::Loop &loop) {
  const llvm::DILocation *start = nullptr;
  for (llvm::BasicBlock *latch : llvm::predecessors(loop.getHeader()))
    if (llvm::MDNode *node = latch->getTerminator()->getMetadata(llvm::LLVMContext::MD_loop);
        node && loop.contains(latch) && node->getNumOperands() > 1)
      start = dyn_cast<llvm::DILocation>(node->getOperand(1));
  if (!start)
    return std::nullopt;
  const unsigned index =
      program.loopAt(Location::at(start->getFilename(), start->getLine(), start->getColumn()));
  llvm::BasicBlock *header = loop.getHeader();
  llvm::IRBuilder<> builder(header, header->getFirstInsertionPt());
  createMarker(builder, Marker::Loop, nullptr, builder.getInt32(index))->setDebugLoc(start);
  if (loop.isLoopExiting(header))
    for (llvm::BasicBlock *body : llvm::successors(header))
      if (loop.contains(body) && body != header) {
        builder.SetInsertPoint(body, body->getFirstInsertionPt());
        createMarker(builder, Marker::Body, nullptr);
      }
  return index;
}

/// A task that never ends must not make the tasks after it unreachable.
void addFalseExit(llvm::Loop &loop) {
  llvm::BasicBlock *header = loop.getHeader();
  llvm::Function &function = *header->getParent();
  for (llvm::BasicBlock *latch : llvm::to_vector(llvm::predecessors(header))) {
    auto *branch = dyn_cast<llvm::BranchInst>(latch->getTerminator());
    if (!loop.contains(latch) || !branch || branch->isConditional())
      continue;
    auto *exit = llvm::BasicBlock::Create(function.getContext(), "never", &function);
    llvm::Type *result = function.getReturnType();
    llvm::ReturnInst::Create(function.getContext(),
                             result->isVoidTy() ? nullptr : llvm::Constant::getNullValue(result),
                             exit);
    llvm::IRBuilder<> builder(branch);
    builder.CreateCondBr(createMarker(builder, Marker::Forever, builder.getInt1Ty()), header, exit);
    branch->eraseFromParent();
    return;
  }
}

bool hasPragma(const Program &program, llvm::Function &function, llvm::StringRef name) {
  return llvm::any_of(findMarkers(function, Marker::Pragma), [&](llvm::CallInst *call) {
    const PragmaUse use(program, *call);
    return use.is(name) && !use.source.has("off") && !use.source.has("recursive");
  });
}

/// From `start` to the end of the function.
void markRegion(llvm::Instruction &start, bool isInLoop) {
  llvm::IRBuilder<> builder(&start);
  createMarker(builder, Marker::BeginRegion, nullptr);
  for (llvm::BasicBlock &block : *start.getFunction())
    if (!isInLoop && llvm::isa<llvm::ReturnInst>(block.getTerminator())) {
      builder.SetInsertPoint(block.getTerminator());
      createMarker(builder, Marker::End, nullptr);
    }
}

bool startsFreeTask(const llvm::Function &function) {
  return function.getName().starts_with("_ZN4weir6detail10runForever");
}

llvm::Instruction &firstStatementOf(llvm::Function &function) {
  return *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

std::vector<llvm::CallInst *> callsOf(llvm::Function &function) {
  std::vector<llvm::CallInst *> calls;
  for (llvm::User *user : function.users())
    if (auto *call = dyn_cast<llvm::CallInst>(user))
      calls.push_back(call);
  return calls;
}

/// In C++ all calls of a function share its `hls::task`s, but inlining would give each its own.
void checkReachedOnce(const Program &program, llvm::Function &starter) {
  llvm::SetVector<llvm::Function *> chain;
  for (llvm::Function *function = &starter; chain.insert(function);) {
    const std::vector<llvm::CallInst *> calls = callsOf(*function);
    if (calls.size() > 1)
      program.refuse(*calls.front(), "task-started-twice",
                     "the tasks of '" + plainName(starter) + "' are reached by more than one call",
                     "call it once in a loop, or give each call an instance of a template");
    if (!calls.empty())
      function = calls.front()->getFunction();
  }
}

/// The functions whose calls are tasks.
llvm::SetVector<llvm::Function *> markRegions(Lifting &lifting) {
  const Program &program = lifting.program;
  llvm::SetVector<llvm::Function *> callers;
  for (llvm::Function &function : lifting.module())
    for (llvm::CallInst *call : findMarkers(function, Marker::Pragma))
      if (const PragmaUse use(program, *call); use.is("dataflow") && use.scope() != LostScope &&
                                               (callers.insert(&function) || use.scope() >= 0))
        markRegion(use.scope() >= 0 ? *call : firstStatementOf(function), use.scope() >= 0);

  // A function that starts an `hls::task`, through the library, is a region without a pragma.
  std::vector<llvm::Function *> starters;
  for (llvm::Function &function : lifting.module())
    if (startsFreeTask(function))
      starters.push_back(&function);
  for (size_t next = 0; next < starters.size(); ++next)
    for (llvm::CallInst *call : callsOf(*starters[next])) {
      llvm::Function *caller = call->getFunction();
      if (!callers.insert(caller))
        continue;
      if (program.isLibrary(*caller))
        starters.push_back(caller);
      else
        markRegion(firstStatementOf(*caller), false);
    }
  for (llvm::Function *starter : starters)
    for (llvm::CallInst *call : callsOf(*starter))
      if (!program.isLibrary(*call->getFunction()))
        checkReachedOnce(program, *call->getFunction());
  return callers;
}

void markTask(const Program &program, llvm::CallInst &call) {
  llvm::Function *callee = call.getCalledFunction();
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<llvm::Value *> arguments = {builder.CreateGlobalString(plainName(*callee))};
  if (startsFreeTask(*callee))
    arguments = {builder.CreateGlobalString("task"), call.getArgOperand(0)};
  createMarker(builder, Marker::BeginTask, nullptr, arguments);
  // The task gets the pragmas that describe its own function as a whole, but not its callees'.
  for (llvm::CallInst *marker : findMarkers(*callee, Marker::Pragma))
    if (const PragmaUse use(program, *marker);
        use.scope() == FunctionScope &&
        llvm::all_of(marker->args(), llvm::IsaPred<llvm::ConstantInt>) &&
        ((use.is("inline") && use.source.has("off")) ||
         llvm::is_contained({"allocation", "expression_balance", "latency", "loop_merge",
                             "performance", "protocol"},
                            llvm::StringRef(use.source.name)))) {
      llvm::SmallVector<llvm::Value *> copied(marker->args());
      copied[PragmaScope] = builder.getInt32(InheritedScope);
      createMarker(builder, Marker::Pragma, nullptr, copied);
    }
  builder.SetInsertPoint(call.getNextNode());
  createMarker(builder, Marker::End, nullptr);
}

/// Tags the `unroll` pragmas of loops whose bodies start tasks, themselves or by a dissolved call.
void tagUnrolledTasks(const Program &program, llvm::Function &function,
                      const llvm::SetVector<llvm::Function *> &callers) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const auto startsTask = [&](const llvm::Instruction &instruction) {
    const auto *call = dyn_cast<llvm::CallInst>(&instruction);
    return call &&
           (markerOf(*call) == Marker::BeginTask || callers.contains(call->getCalledFunction()));
  };
  for (llvm::CallInst *call : findMarkers(function, Marker::Pragma))
    if (const PragmaUse use(program, *call);
        use.is("unroll") && use.scope() >= 0 && !use.source.find("factor") &&
        !use.source.has("off") &&
        llvm::any_of(
            loops.getLoopFor(call->getParent())->blocks(),
            [&](const llvm::BasicBlock *block) { return llvm::any_of(*block, startsTask); }))
      call->setMetadata(unrollsTasksTag, llvm::MDNode::get(function.getContext(), {}));
}

} // namespace

void markScopes(Lifting &lifting, llvm::Function &function) {
  Program &program = lifting.program;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::DenseMap<const llvm::Loop *, std::optional<unsigned>> sourceLoops;
  for (llvm::Loop *loop : loops.getLoopsInPreorder())
    sourceLoops[loop] = markLoop(program, *loop);

  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *call = dyn_cast<llvm::CallInst>(&instruction);
    if (!call || call->getCalledOperand()->getName() != pragmaFunction)
      continue;
    const SourcePragma &pragma = program.pragmas[constantArgument(*call, PragmaId)];
    llvm::Loop *loop = loops.getLoopFor(call->getParent());
    llvm::IRBuilder<> builder(call);
    int scope = &function == &lifting.top ? TopScope : FunctionScope;
    if (pragma.loop && loop && !sourceLoops[loop]) {
      // A function without debug information does not say where its loops are.
      llvm::IRBuilder<> header(loop->getHeader(), loop->getHeader()->getFirstInsertionPt());
      createMarker(header, Marker::Loop, nullptr, header.getInt32(*pragma.loop));
      sourceLoops[loop] = pragma.loop;
    }
    if (pragma.loop)
      scope = sourceLoops.lookup(loop) == pragma.loop ? static_cast<int>(*pragma.loop) : LostScope;
    llvm::SmallVector<llvm::Value *> arguments(call->args());
    arguments[PragmaScope] = builder.getInt32(scope);
    createMarker(builder, Marker::Pragma, nullptr, arguments);
    call->eraseFromParent();
  }

  for (llvm::Loop *loop : loops)
    if (loop->hasNoExitBlocks() && &function != &lifting.top)
      addFalseExit(*loop);
}

void markTasks(Lifting &lifting) {
  const Program &program = lifting.program;
  llvm::SetVector<llvm::Function *> callers = markRegions(lifting);
  for (size_t next = 0; next < callers.size(); ++next) {
    for (llvm::Instruction &instruction : llvm::instructions(*callers[next])) {
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || (program.isLibrary(*callee) && !startsFreeTask(*callee)))
        continue;
      // The calls of a function that is dissolved into a region are tasks of that region.
      if (hasPragma(program, *callee, "inline"))
        callers.insert(callee);
      else
        markTask(program, *call);
    }
    tagUnrolledTasks(program, *callers[next], callers);
  }

  for (llvm::Function &function : lifting.module())
    for (llvm::CallInst *call : findMarkers(function, Marker::Pragma))
      if (const PragmaUse use(program, *call); use.is("inline") && use.scope() != InheritedScope) {
        lifting.spentPragmas.push_back(constantArgument(*call, PragmaId));
        call->eraseFromParent();
      }
}

bool releaseScalars(Lifting &lifting) {
  bool changed = false;
  for (llvm::CallInst *call : findMarkers(lifting.top, Marker::Pragma))
    for (llvm::Use &argument : call->args()) {
      if (!argument->getType()->isPointerTy())
        continue;
      llvm::Value *root = placeOf(argument, call->getDataLayout()).root;
      const Shape *shape =
          llvm::isa<llvm::AllocaInst>(root) ? lifting.program.shapeOf(*root) : nullptr;
      if (!shape || shape->contains(Shape::Kind::Array) || shape->contains(Shape::Kind::Stream))
        continue;
      if (shape->leaves() == 1)
        tagLocal(*call, argument.getOperandNo(), *root);
      argument = llvm::Constant::getNullValue(argument->getType());
      changed = true;
    }
  return changed;
}

const llvm::DILocalVariable *localVariableOf(const llvm::CallInst &marker, unsigned argument) {
  const llvm::MDNode *locals = marker.getMetadata(localsTag);
  return locals ? llvm::cast_or_null<llvm::DILocalVariable>(locals->getOperand(argument)) : nullptr;
}

} // namespace weir::frontend
