// Finds the calls of <cmath> and <cstring> that weir links its own functions to. LLVM would fold
// the first with the host's library, but all stages of a verification must compute the same bits.
#include "Parse.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weir::frontend {
namespace {

/// The C function for an instruction that the graph has no operation for, or empty.
std::string functionFor(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (!call && instruction.getOpcode() != llvm::Instruction::FRem)
    return "";
  const llvm::Type *type = instruction.getOperand(0)->getType();
  const llvm::StringRef name =
      call ? llvm::Intrinsic::getBaseName(call->getIntrinsicID()).split('.').second : "fmod";
  if ((!type->isFloatTy() && !type->isDoubleTy()) ||
      llvm::is_contained(
          {"fabs", "sqrt", "minnum", "maxnum", "minimumnum", "maximumnum", "copysign", "fmuladd"},
          name) ||
      name.contains('.'))
    return "";
  return name.str() + (type->isFloatTy() ? "f" : "");
}

void replaceByCall(llvm::Instruction &instruction, const std::string &name) {
  llvm::IRBuilder<> builder(&instruction);
  auto *intrinsic = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::SmallVector<llvm::Value *> arguments(intrinsic ? intrinsic->args()
                                                       : instruction.operands());
  // `frexp` and `modf` give their second result through a pointer.
  auto *pair = llvm::dyn_cast<llvm::StructType>(instruction.getType());
  if (pair) {
    llvm::BasicBlock &entry = instruction.getFunction()->getEntryBlock();
    arguments.push_back(
        llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(pair->getElementType(1)));
  }
  llvm::SmallVector<llvm::Type *> types;
  for (const llvm::Value *argument : arguments)
    types.push_back(argument->getType());
  llvm::Value *result = builder.CreateCall(
      instruction.getModule()->getOrInsertFunction(
          name, llvm::FunctionType::get(pair ? pair->getElementType(0) : instruction.getType(),
                                        types, false)),
      arguments);
  if (pair) {
    result = builder.CreateInsertValue(llvm::PoisonValue::get(pair), result, 0);
    result = builder.CreateInsertValue(
        result, builder.CreateLoad(pair->getElementType(1), arguments.back()), 1);
  }
  instruction.replaceAllUsesWith(result);
  instruction.eraseFromParent();
}

bool isCalledWithoutBody(const llvm::Function &function) {
  return function.isDeclaration() && !function.use_empty();
}

} // namespace

std::vector<std::string> findMathCalls(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
      if (const std::string name = functionFor(instruction); !name.empty())
        replaceByCall(instruction, name);

  std::vector<std::string> names;
  for (const llvm::Function &function : module)
    if (isCalledWithoutBody(function) && !function.isIntrinsic() && !function.arg_empty() &&
        !function.getName().starts_with("_Z") && function.getArg(0)->getType()->isFPOrFPVectorTy())
      names.push_back(function.getName().str());
  return names;
}

std::vector<std::string> findStringCalls(const llvm::Module &module) {
  std::vector<std::string> names;
  for (const char *name : {"memchr", "memcmp", "strcmp", "strlen", "strncmp"})
    if (const llvm::Function *function = module.getFunction(name);
        function && isCalledWithoutBody(*function))
      names.emplace_back(name);
  return names;
}

} // namespace weir::frontend
