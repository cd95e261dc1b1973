#include "Markers.h"

#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

constexpr llvm::StringLiteral prefix = "weir.";

} // namespace

llvm::CallInst *createMarker(llvm::IRBuilderBase &builder, Marker marker, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments) {
  result = result ? result : builder.getVoidTy();
  std::string name = prefix.str() + static_cast<char>('a' + static_cast<int>(marker)) + '.';
  llvm::raw_string_ostream(name) << *result;
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  llvm::Function *function = module.getFunction(name);
  if (!function) {
    function = llvm::Function::Create(llvm::FunctionType::get(result, true),
                                      llvm::Function::ExternalLinkage, name, module);
    function->setDoesNotThrow();
    function->setWillReturn();
    if (marker == Marker::GetRange || marker == Marker::SetRange || marker == Marker::Input) {
      function->setDoesNotAccessMemory();
      function->setSpeculatable();
    } else {
      function->setOnlyAccessesInaccessibleMemory();
      // No pass will then thread a jump through it, or split its loop in two.
      function->setConvergent();
    }
  }
  return builder.CreateCall(function, arguments);
}

std::optional<Marker> markerOf(const llvm::Value &value) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || !callee->getName().starts_with(prefix))
    return std::nullopt;
  return static_cast<Marker>(callee->getName()[prefix.size()] - 'a');
}

bool isLabel(const llvm::Value &value) {
  const auto marker = markerOf(value);
  return marker == Marker::Pragma || marker == Marker::Loop || marker == Marker::Body ||
         marker == Marker::Keep;
}

std::vector<llvm::CallInst *> findMarkers(llvm::Function &function, Marker marker) {
  std::vector<llvm::CallInst *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (markerOf(instruction) == marker)
      calls.push_back(llvm::cast<llvm::CallInst>(&instruction));
  return calls;
}

int64_t constantArgument(const llvm::CallInst &call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getSExtValue();
}

llvm::CallInst *loopMarkerOf(llvm::BasicBlock &header) {
  for (llvm::Instruction &instruction : header)
    if (markerOf(instruction) == Marker::Loop)
      return llvm::cast<llvm::CallInst>(&instruction);
  return nullptr;
}

bool PragmaUse::is(llvm::StringRef name) const {
  return source.name == name && !source.problem && number("if") != 0;
}

std::optional<int64_t> PragmaUse::number(llvm::StringRef key) const {
  const PragmaOption *option = source.find(key);
  if (!option || !llvm::isa<llvm::ConstantInt>(call.getArgOperand(option->argument)))
    return std::nullopt;
  return constantArgument(call, option->argument);
}

} // namespace weir::frontend
