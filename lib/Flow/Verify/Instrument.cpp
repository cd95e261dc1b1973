#include "Instrument.h"

#include "Statements.h"
#include "weir/Support/Diagnostics.h"
#include "weir/Support/Output.h"

#include <fmt/format.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weir::verify {
namespace {

using llvm::Value;

// These agree with hlslib/sim/footprint.cpp.
constexpr uint64_t addressMask = (uint64_t{1} << 48) - 1;
constexpr unsigned readFlag = 0, writeFlag = 1, volatileFlag = 2, opaqueFlag = 4;

/// A function that takes tagged pointers has a symbol of its name and this.
constexpr const char *tracedSuffix = ".traced";

bool mayBeTagged(const Value *pointer) {
  llvm::SmallVector<const Value *> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 32);
  return !llvm::all_of(objects, llvm::IsaPred<llvm::AllocaInst, llvm::Constant>);
}

class Tracer {
public:
  explicit Tracer(llvm::Module &module)
      : module(module), builder(module.getContext()),
        report(module.getOrInsertFunction("weirAccess", builder.getVoidTy(), builder.getPtrTy(),
                                          builder.getInt64Ty(), builder.getInt32Ty())) {
    llvm::cast<llvm::Function>(report.getCallee())->setDoesNotThrow();
  }

  void trace(llvm::Function &function) {
    for (llvm::Instruction *instruction :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function))))
      trace(*instruction);
    if (function.hasExternalLinkage() || function.hasWeakLinkage())
      markerOf(function)->setInitializer(builder.getInt8(0));
    if (llvm::GlobalVariable *marker =
            module.getNamedGlobal(function.getName().str() + tracedSuffix))
      marker->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  }

private:
  void trace(llvm::Instruction &instruction) {
    const unsigned order = instruction.isVolatile() ? volatileFlag : 0;
    if (auto *load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
      return access(load->getOperandUse(0), sizeOf(load->getType()), readFlag | order);
    if (auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      return access(store->getOperandUse(1), sizeOf(store->getValueOperand()->getType()),
                    writeFlag | order);
    if (auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction))
      return traceCall(*call, order);
    const bool testsNull =
        llvm::any_of(instruction.operands(), llvm::IsaPred<llvm::ConstantPointerNull>);
    if (llvm::isa<llvm::ICmpInst, llvm::PtrToIntInst>(instruction) && !testsNull)
      for (llvm::Use &operand : instruction.operands())
        if (isSuspect(operand))
          operand = untagged(operand);
  }

  void traceCall(llvm::CallBase &call, unsigned order) {
    llvm::Function *callee = call.getCalledFunction();
    const llvm::StringRef name = callee != nullptr ? callee->getName() : "";
    const bool compares = name == "memcmp" || name == "bcmp";
    if (llvm::isa<llvm::MemIntrinsic>(call) || compares ||
        llvm::is_contained({"memcpy", "memmove", "memset"}, name)) {
      access(call.getArgOperandUse(1), call.getArgOperand(2), readFlag | order);
      access(call.getArgOperandUse(0), call.getArgOperand(2), (compares ? 0 : writeFlag) | order);
      return;
    }
    if (name == "strlen" && callee->isDeclaration()) {
      llvm::Use &text = call.getArgOperandUse(0);
      Value *length = builder.CreateCall(callee, untagged(text));
      return access(text, builder.CreateAdd(length, builder.getInt64(1)), readFlag);
    }
    for (llvm::Use &argument : call.args()) {
      if (!isSuspect(argument))
        continue;
      if (llvm::Type *copied = call.getParamByValType(argument.getOperandNo()))
        access(argument, sizeOf(copied), readFlag);
      else if (callee != nullptr && !callee->isIntrinsic() && callee->isDeclarationForLinker())
        passOutside(argument, *callee);
    }
  }

  /// The linker decides whether the callee is in another of the kernel's files, or in a library.
  void passOutside(llvm::Use &argument, llvm::Function &callee) {
    Value *pointer = argument;
    Value *plain = untagged(argument);
    Value *isTraced = builder.CreateIsNotNull(markerOf(callee));
    argument = builder.CreateSelect(isTraced, pointer, plain);
    reportIfTagged(builder.CreateSelect(isTraced, plain, pointer), builder.getInt64(0), opaqueFlag);
  }

  llvm::GlobalVariable *markerOf(const llvm::Function &function) {
    const std::string name = function.getName().str() + tracedSuffix;
    if (llvm::GlobalVariable *marker = module.getNamedGlobal(name))
      return marker;
    return new llvm::GlobalVariable(module, builder.getInt8Ty(), true,
                                    llvm::GlobalValue::ExternalWeakLinkage, nullptr, name);
  }

  static bool isSuspect(const Value *value) {
    return value->getType()->isPointerTy() && mayBeTagged(value);
  }

  Value *sizeOf(llvm::Type *type) {
    return builder.getInt64(module.getDataLayout().getTypeStoreSize(type));
  }

  /// Leaves the builder just before the user.
  Value *untagged(llvm::Use &pointer) {
    builder.SetInsertPoint(llvm::cast<llvm::Instruction>(pointer.getUser()));
    return builder.CreateIntrinsic(pointer->getType(), llvm::Intrinsic::ptrmask,
                                   {pointer.get(), builder.getInt64(addressMask)});
  }

  void access(llvm::Use &operand, Value *bytes, unsigned flags) {
    if (!isSuspect(operand))
      return;
    Value *pointer = operand;
    operand = untagged(operand);
    reportIfTagged(pointer, builder.CreateZExt(bytes, builder.getInt64Ty()), flags);
  }

  void reportIfTagged(Value *pointer, Value *bytes, unsigned flags) {
    Value *isTagged = builder.CreateICmpUGT(
        pointer, builder.CreateIntToPtr(builder.getInt64(addressMask), pointer->getType()));
    builder.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(isTagged, builder.GetInsertPoint(), false));
    builder.CreateCall(report, {pointer, bytes, builder.getInt32(flags)});
  }

  llvm::Module &module;
  llvm::IRBuilder<> builder;
  llvm::FunctionCallee report;
};

/// C++ cannot copy a volatile class, so the library casts that away in these two functions.
void restoreVolatile(llvm::Function &function) {
  if (!function.getName().starts_with("_ZN4weir6detail12loadVolatile") &&
      !function.getName().starts_with("_ZN4weir6detail13storeVolatile"))
    return;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *copy = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction))
      copy->setVolatile(llvm::ConstantInt::getTrue(function.getContext()));
}

/// Puts locals in registers, so that few accesses need a check. None of these passes moves an
/// access under a condition, which would hide it from calls that make it in the source.
void simplify(llvm::Module &module) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  llvm::cantFail(llvm::unwrap(LLVMRunPasses(
      llvm::wrap(&module),
      "always-inline,cgscc(inline,function(sroa,early-cse,sccp,simplifycfg)),globaldce", nullptr,
      options)));
  LLVMDisposePassBuilderOptions(options);
}

} // namespace

void instrument(const std::filesystem::path &bitcode, const Instrumentation &options) {
  llvm::LLVMContext context;
  const std::string contents = readFile(bitcode);
  auto parsed = llvm::parseBitcodeFile({contents, "kernel"}, context);
  if (!parsed)
    fail(error("tool-failed", {},
               "cannot read what the compiler wrote: " + llvm::toString(parsed.takeError()))
             .help("WEIR_CXX must name Clang 22"),
         ExitCode::Usage);
  llvm::Module &module = **parsed;
  if (llvm::Function *kernel = module.getFunction(options.symbol)) {
    kernel->removeFnAttr(llvm::Attribute::AlwaysInline);
    kernel->addFnAttr(llvm::Attribute::NoInline);
    // Keeps LLVM from drawing conclusions about a call from the body.
    kernel->addFnAttr(llvm::Attribute::NoBuiltin);
  }
  const std::vector<std::string> statements = markStatements(module, options);
  llvm::StripDebugInfo(module);
  llvm::for_each(module, restoreVolatile);
  simplify(module);
  listStatements(module, statements);
  if (options.marksConditions)
    traceOtherComparisons(module);
  Tracer tracer(module);
  for (llvm::Function &function : module)
    if (!function.isDeclarationForLinker())
      tracer.trace(function);
  // LLVM takes minutes to optimise a function as large as a grid of inlined tasks.
  constexpr unsigned mostOptimised = 50'000;
  for (llvm::Function &function : module)
    if (function.getInstructionCount() > mostOptimised) {
      function.removeFnAttr(llvm::Attribute::AlwaysInline);
      function.addFnAttr(llvm::Attribute::NoInline);
      function.addFnAttr(llvm::Attribute::OptimizeNone);
    }

  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::WriteBitcodeToFile(module, stream);
  writeFile(bitcode, result);
}

std::string keyOf(const Instrumentation &options) {
  // Raise this with each change to what this file or Statements.cpp makes.
  constexpr unsigned version = 5;
  return fmt::format("instrumented {} {} {} {}", version, options.symbol, options.library,
                     options.marksConditions);
}

} // namespace weir::verify
