#include "Steps.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Local.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

void lowerRange(llvm::CallInst &call, const Leaf &word, bool isRead) {
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<llvm::Value *> arguments = {
      loadLeaf(builder, call.getArgOperand(isRead ? 1 : 0), word), call.getArgOperand(2),
      call.getArgOperand(3)};
  if (!isRead)
    arguments.push_back(loadLeaf(builder, call.getArgOperand(1), word));
  storeLeaf(builder, call.getArgOperand(0), word,
            createMarker(builder, isRead ? Marker::GetRange : Marker::SetRange,
                         arguments.front()->getType(), arguments));
}

void lowerTransfer(llvm::CallInst &call, const Shape &element, bool isRead) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value *value = call.getArgOperand(1);
  const std::vector<Leaf> leaves = leavesOf(element);
  llvm::SmallVector<llvm::Value *> arguments = {call.getArgOperand(0)};
  if (!isRead) {
    for (const Leaf &leaf : leaves)
      arguments.push_back(loadLeaf(builder, value, leaf));
    createMarker(builder, Marker::Write, nullptr, arguments);
    return;
  }
  std::vector<llvm::Type *> types;
  for (const Leaf &leaf : leaves)
    types.push_back(valueTypeOf(*leaf.shape, call.getContext()));
  llvm::Value *word = createMarker(builder, Marker::Read,
                                   llvm::StructType::get(call.getContext(), types), arguments);
  for (auto [index, leaf] : llvm::enumerate(leaves))
    storeLeaf(builder, value, leaf, builder.CreateExtractValue(word, index));
}

void lowerIntrinsic(llvm::CallInst &call, const Variable &intrinsic) {
  llvm::IRBuilder<> builder(&call);
  const std::string &name = intrinsic.name;
  if (name.ends_with("Range"))
    lowerRange(call, {intrinsic.shape}, name == "getRange");
  else if (name == "streamRead" || name == "streamWrite")
    lowerTransfer(call, *intrinsic.shape, name == "streamRead");
  else
    call.replaceAllUsesWith(
        createMarker(builder, name == "streamCanRead" ? Marker::CanRead : Marker::CanWrite,
                     builder.getInt1Ty(), call.getArgOperand(0)));
}

/// The format that does what a printing function does with its last argument, or null.
const char *formatOf(llvm::StringRef function) {
  if (function.consume_front("_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_"))
    return llvm::StringSwitch<const char *>(function)
        .Case("PKc", "%s")
        .Cases({"c", "a", "h"}, "%c")
        .Default(nullptr);
  // Manipulators such as `setw` print nothing.
  if (function.consume_front("_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St"))
    return function.contains("_Set") ? "" : nullptr;
  if (function.consume_front("_ZNSolsE"))
    return llvm::StringSwitch<const char *>(function)
        .Cases({"b", "s", "i"}, "%d")
        .Cases({"t", "j"}, "%u")
        .Cases({"l", "x"}, "%lld")
        .Cases({"m", "y"}, "%llu")
        .Cases({"f", "d"}, "%g")
        .Cases({"PFRSoS_E", "PFRSt8ios_baseS0_E"}, "")
        .Default(nullptr);
  return llvm::StringSwitch<const char *>(function)
      .Case("puts", "%s\n")
      .Case("putchar", "%c")
      .Default(nullptr);
}

/// A call of `operator<<`, `puts` or `putchar`.
void lowerOutput(llvm::CallInst &call, llvm::StringRef format) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value *value = call.getArgOperand(call.arg_size() - 1);
  if (format.empty() && value->getName().starts_with("_ZSt4endl"))
    format = "\n";
  if (value->getType()->isFloatTy())
    value = builder.CreateFPExt(value, builder.getDoubleTy());
  if (value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() < 32)
    value = builder.CreateIntCast(value, builder.getInt32Ty(),
                                  format == "%d" && !value->getType()->isIntegerTy(1));
  llvm::SmallVector<llvm::Value *> arguments = {builder.CreateGlobalString(format)};
  if (format.contains('%'))
    arguments.push_back(value);
  if (!format.empty())
    createMarker(builder, Marker::Print, nullptr, arguments);
  call.replaceAllUsesWith(call.getType()->isPointerTy()
                              ? call.getArgOperand(0)
                              : llvm::Constant::getNullValue(call.getType()));
}

/// `std::sort` partitions by recursion and then sorts by insertion. The second step, without its
/// trust in the first, is enough. Returns whether the call is no longer needed.
bool lowerSortStep(llvm::CallInst &call, llvm::StringRef name) {
  if (name.consume_front("_ZSt22__final_insertion_sort"))
    if (llvm::Function *plain =
            call.getModule()->getFunction("_ZSt16__insertion_sort" + name.str()))
      call.setCalledFunction(plain);
  return name.starts_with("_ZSt16__introsort_loop");
}

/// Returns whether the call is no longer needed.
bool lowerCall(const Program &program, llvm::CallInst &call, const llvm::Function &callee) {
  const llvm::StringRef name = callee.getName();
  if (const Variable *intrinsic = program.variableOf(callee)) {
    lowerIntrinsic(call, *intrinsic);
    return true;
  }
  if (const char *format = formatOf(name)) {
    lowerOutput(call, format);
    return true;
  }
  if (!callee.isDeclaration())
    return lowerSortStep(call, name);
  if (call.getIntrinsicID() == llvm::Intrinsic::threadlocal_address) {
    call.replaceAllUsesWith(call.getArgOperand(0));
    return true;
  }
  if (name == "printf" || name == "fprintf") {
    llvm::IRBuilder<> builder(&call);
    createMarker(builder, Marker::Print, nullptr,
                 llvm::SmallVector<llvm::Value *>(llvm::drop_begin(call.args(), name != "printf")));
  } else if (name != "fflush" && !name.ends_with("_atexit") &&
             !name.starts_with("llvm.invariant.")) {
    return false;
  }
  call.replaceAllUsesWith(llvm::Constant::getNullValue(call.getType()));
  return true;
}

/// What to say when the program ends itself by this call, or null for other calls.
llvm::Value *failureText(llvm::CallInst &call, const llvm::Function &callee) {
  const llvm::StringRef name = callee.getName();
  if (name == "__assert_fail")
    return call.getArgOperand(0);
  if (name == "abort" || name == "exit" || name == "llvm.trap" || name.contains("__throw_") ||
      name.contains("__glibcxx_assert_fail"))
    return llvm::IRBuilder<>(&call).CreateGlobalString("!\"" + plainName(callee) + "\"");
  return nullptr;
}

/// Turns each branch to a failure into a check on the path that goes on.
void lowerFailure(llvm::CallInst &call, llvm::Value *text) {
  llvm::BasicBlock *failure = call.getParent();
  const auto check = [&](llvm::IRBuilder<> &builder, llvm::Value *condition) {
    createMarker(builder, Marker::Assert, nullptr, {condition, text})
        ->setDebugLoc(call.getDebugLoc());
  };
  if (&failure->front() == &call)
    for (llvm::BasicBlock *from : llvm::to_vector(llvm::predecessors(failure))) {
      auto *branch = dyn_cast<llvm::BranchInst>(from->getTerminator());
      if (!branch || !branch->isConditional())
        continue;
      llvm::IRBuilder<> builder(branch);
      const bool failsIfTrue = branch->getSuccessor(0) == failure;
      check(builder,
            failsIfTrue ? builder.CreateNot(branch->getCondition()) : branch->getCondition());
      branch->setCondition(builder.getInt1(!failsIfTrue));
      llvm::ConstantFoldTerminator(from);
    }
  llvm::IRBuilder<> builder(&call);
  check(builder, builder.getFalse());
}

} // namespace

void lowerLibraryCalls(Lifting &lifting, llvm::Function &function) {
  std::vector<llvm::CallInst *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = dyn_cast<llvm::CallInst>(&instruction); call && call->getCalledFunction())
      calls.push_back(call);
  for (llvm::CallInst *call : calls) {
    const llvm::Function &callee = *call->getCalledFunction();
    llvm::Value *text = failureText(*call, callee);
    if (text)
      lowerFailure(*call, text);
    if (text || lowerCall(lifting.program, *call, callee))
      call->eraseFromParent();
  }
  llvm::removeUnreachableBlocks(function);
}

} // namespace weir::frontend
