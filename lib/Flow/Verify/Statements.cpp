#include "Statements.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <map>

namespace weir::verify {
namespace {

using llvm::BasicBlock;
using llvm::Function;
using llvm::StringRef;

/// The kernel's file may also hold its testbench, or a model that only the testbench calls.
llvm::SetVector<Function *> functionsOfKernel(llvm::Module &module, const std::string &symbol) {
  llvm::SetVector<Function *> functions;
  Function *kernel = module.getFunction(symbol);
  if (kernel != nullptr && !kernel->isDeclaration())
    functions.insert(kernel);
  else
    functions.insert_range(llvm::make_pointer_range(module));
  for (size_t next = 0; next < functions.size(); ++next)
    for (llvm::Instruction &instruction : llvm::instructions(functions[next]))
      for (llvm::Value *operand : instruction.operands())
        if (auto *callee = llvm::dyn_cast<Function>(operand))
          functions.insert(callee);
  return functions;
}

/// As after a failed assertion.
bool leadsToAbort(const BasicBlock *block) {
  for (unsigned steps = 0; block != nullptr && steps < 16; ++steps) {
    if (llvm::isa<llvm::UnreachableInst>(block->getTerminator()))
      return true;
    const auto *call = llvm::dyn_cast<llvm::InvokeInst>(block->getTerminator());
    block = call != nullptr ? call->getNormalDest() : block->getSingleSuccessor();
  }
  return false;
}

/// The first place of a statement in the block. Only in an arm is a bare jump one, as `break` is.
const llvm::DILocation *placeOf(const BasicBlock &block, bool isArm) {
  for (const llvm::Instruction &instruction : block) {
    const auto *branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    const bool isJump = branch != nullptr && branch->isUnconditional();
    if (!instruction.isLifetimeStartOrEnd() && (isArm || !isJump) &&
        !(llvm::isa<llvm::ReturnInst>(instruction) && instruction.getNumOperands() == 0) &&
        instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0)
      return instruction.getDebugLoc().get();
  }
  return nullptr;
}

/// What the instruction gives when two numbers are equal, if it compares them.
std::optional<bool> valueIfEqual(const llvm::Instruction &instruction) {
  if (const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
    if (comparison->isEquality() && comparison->getOperand(0)->getType()->isIntegerTy() &&
        comparison->getName().starts_with("cmp"))
      return comparison->getPredicate() == llvm::CmpInst::ICMP_EQ;
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr || call->getCalledFunction() == nullptr || !call->getType()->isIntegerTy(1))
    return std::nullopt;
  // Mangled `operator==` and `operator!=` of a template.
  const StringRef name = call->getCalledFunction()->getName();
  if (name.contains("eqI") || name.contains("neI"))
    return name.contains("eqI");
  return std::nullopt;
}

class Marker {
public:
  Marker(llvm::Module &module, const Instrumentation &options)
      : module(module), options(options), builder(module.getContext()) {}

  void mark(Function &function) {
    const llvm::DISubprogram *source = function.getSubprogram();
    if (function.isDeclaration() || source == nullptr || !isUsers(*source))
      return;
    entry = nullptr;
    set(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), builder.getTrue(), nullptr);
    for (BasicBlock &block : function) {
      if (leadsToAbort(&block))
        continue;
      const StringRef kind = block.getName().take_until(llvm::isDigit);
      const bool isArm = llvm::is_contained({"if.then", "if.else", "sw.bb", "sw.default"}, kind);
      const bool follows = llvm::is_contained(
          {"for.body", "while.body", "if.end", "for.end", "while.end", "sw.epilog"}, kind);
      if (const llvm::DILocation *place = isArm || follows ? placeOf(block, isArm) : nullptr)
        set(block.getFirstInsertionPt(), builder.getTrue(), place);
      if (options.marksConditions)
        markConditions(block, kind);
    }
  }

  std::vector<std::string> records;

private:
  bool isUsers(const llvm::DISubprogram &source) const {
    const std::string path =
        (std::filesystem::path(source.getDirectory().str()) / source.getFilename().str())
            .lexically_normal();
    return !path.starts_with(options.library) && !StringRef(path).contains("/include/c++/") &&
           !path.starts_with("/usr/include/");
  }

  void markConditions(BasicBlock &block, StringRef kind) {
    if (kind == "cond.true" || kind == "cond.false")
      set(block.getFirstInsertionPt(), builder.getTrue(), nullptr);
    for (llvm::Instruction *instruction : llvm::to_vector(llvm::make_pointer_range(block))) {
      const std::optional<bool> equal = valueIfEqual(*instruction);
      // A branch has marks of its own.
      if (!equal || llvm::any_of(instruction->users(), llvm::IsaPred<llvm::BranchInst>))
        continue;
      builder.SetInsertPoint(instruction->getNextNode());
      llvm::Value *holds = *equal ? instruction : builder.CreateNot(instruction);
      set(builder.GetInsertPoint(), holds, nullptr);
    }
  }

  /// Makes a `weir::sim::Statement`, and sets it at `point` if `condition` holds.
  void set(BasicBlock::iterator point, llvm::Value *condition, const llvm::DILocation *place) {
    llvm::Type *byte = builder.getInt8Ty();
    auto *type = llvm::StructType::get(byte, byte, builder.getInt32Ty(), builder.getInt32Ty(),
                                       builder.getPtrTy(), builder.getPtrTy());
    auto *record = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                            nullptr, "weir.statement");
    entry = entry != nullptr ? entry : record;
    const bool isNamed = place != nullptr;
    const std::string file = isNamed ? place->getFilename().str() : "";
    llvm::Constant *&name = fileNames[file];
    if (name == nullptr)
      name = builder.CreateGlobalString(file, "", 0, &module);
    record->setInitializer(llvm::ConstantStruct::get(
        type, {builder.getInt8(0), builder.getInt8(isNamed ? 1 : 0),
               builder.getInt32(isNamed ? place->getLine() : 0),
               builder.getInt32(isNamed ? place->getColumn() : 0), name, entry}));
    record->setAlignment(llvm::Align(8));
    records.push_back(record->getName().str());

    builder.SetInsertPoint(point);
    llvm::Value *value = builder.CreateZExt(condition, byte);
    if (!llvm::isa<llvm::Constant>(value))
      value = builder.CreateOr(value, builder.CreateLoad(byte, record));
    builder.CreateStore(value, record);
  }

  llvm::Module &module;
  const Instrumentation &options;
  llvm::IRBuilder<> builder;
  llvm::GlobalVariable *entry = nullptr;
  std::map<std::string, llvm::Constant *> fileNames;
};

bool usesVariable(Function &function) {
  const auto isVariable = [](const llvm::Value *operand) {
    const auto *global = llvm::dyn_cast<llvm::GlobalVariable>(operand->stripInBoundsOffsets());
    return global != nullptr && !global->isConstant() && !global->hasPrivateLinkage() &&
           !global->isDeclaration() && !global->getName().contains("N4weir6detail");
  };
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction &instruction) {
    return llvm::any_of(instruction.operand_values(), isVariable);
  });
}

} // namespace

std::vector<std::string> markStatements(llvm::Module &module, const Instrumentation &options) {
  if (options.library.empty())
    return {};
  Marker marker(module, options);
  bool hasState = false;
  for (Function *function : functionsOfKernel(module, options.symbol)) {
    hasState = hasState || usesVariable(*function);
    marker.mark(*function);
  }
  if (hasState) {
    auto *flag = llvm::cast<llvm::GlobalVariable>(
        module.getOrInsertGlobal("weirHasState", llvm::Type::getInt8Ty(module.getContext())));
    flag->setInitializer(llvm::Constant::getNullValue(flag->getValueType()));
    flag->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  }
  return marker.records;
}

void traceOtherComparisons(llvm::Module &module) {
  llvm::IRBuilder<> builder(module.getContext());
  const auto trace = [&](llvm::Instruction &comparison, unsigned shift, unsigned bits) {
    builder.SetInsertPoint(&comparison);
    llvm::Type *part = builder.getIntNTy(bits);
    const auto partOf = [&](llvm::Value *operand) {
      llvm::Type *whole = builder.getIntNTy(operand->getType()->getScalarSizeInBits());
      return builder.CreateTrunc(builder.CreateLShr(builder.CreateBitCast(operand, whole), shift),
                                 part);
    };
    const bool isConstant = llvm::isa<llvm::Constant>(comparison.getOperand(1));
    const std::string name =
        fmt::format("__sanitizer_cov_trace_{}cmp{}", isConstant ? "const_" : "", bits / 8);
    builder.CreateCall(module.getOrInsertFunction(name, builder.getVoidTy(), part, part),
                       {partOf(comparison.getOperand(1)), partOf(comparison.getOperand(0))});
  };
  for (Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      // The library compares wide words by gathering the differences of their limbs.
      const bool isOfLimbs = instruction.getOpcode() == llvm::Instruction::Xor &&
                             instruction.getType()->isIntegerTy(64) && instruction.hasOneUse() &&
                             instruction.user_back()->getOpcode() == llvm::Instruction::Or;
      if (!isOfLimbs && !llvm::isa<llvm::CmpInst>(instruction))
        continue;
      const llvm::Type *type = instruction.getOperand(0)->getType();
      if (isOfLimbs || type->isDoubleTy() || type->isIntegerTy(128))
        trace(instruction, 0, 64);
      if (type->isIntegerTy(128))
        trace(instruction, 64, 64);
      if (type->isFloatTy())
        trace(instruction, 0, 32);
    }
}

void listStatements(llvm::Module &module, const std::vector<std::string> &records) {
  std::vector<llvm::GlobalValue *> live;
  for (const std::string &name : records) {
    if (llvm::GlobalVariable *record = module.getNamedGlobal(name)) {
      record->setSection("weir_statements");
      live.push_back(record);
    }
  }
  llvm::appendToUsed(module, live);
}

} // namespace weir::verify
