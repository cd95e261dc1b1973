#include "Steps.h"

#include <fmt/format.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// Otherwise a variable that is written piece by piece would seem to live across iterations.
/// Arrays are left alone, so that reading an unwritten element can be reported.
void zeroScalars(llvm::IRBuilderBase &builder, llvm::Value *base, const Leaf &part) {
  const Shape &shape = *part.shape;
  if (shape.is(Shape::Kind::Scalar))
    storeLeaf(builder, base, part,
              llvm::Constant::getNullValue(valueTypeOf(shape, builder.getContext())));
  for (const Shape::Field &field : shape.fields)
    zeroScalars(builder, base, {field.shape, part.byteOffset + field.byteOffset});
}

/// LLVM keeps track of which SSA values a variable with debug information takes.
void trackName(const Variable &variable, llvm::IntrinsicInst &declaration) {
  const llvm::DILocation *where = declaration.getDebugLoc().get();
  llvm::DISubprogram *scope = declaration.getFunction()->getSubprogram();
  const Shape &shape = *variable.shape;
  if (!scope || variable.name.empty() || shape.is(Shape::Kind::Pointer) || shape.bytes == 0)
    return;
  llvm::LLVMContext &context = declaration.getContext();
  llvm::DIBuilder debug(*declaration.getModule());
  auto *type = debug.createBasicType(shape.bits < shape.storageBits ? paddedTypeName : "plain",
                                     shape.bytes * 8, llvm::dwarf::DW_ATE_unsigned);
  // Pragmas find a scalar by this node, so two of one name and line must not share it.
  auto *local = llvm::MDNode::replaceWithDistinct(
      debug
          .createAutoVariable(scope, variable.name, scope->getFile(), variable.location.line, type)
          ->clone());
  auto *record = llvm::DbgVariableRecord::createDVRDeclare(
      declaration.getArgOperand(0), local, debug.createExpression(),
      where ? where : llvm::DILocation::get(context, 0, 0, scope));
  declaration.getParent()->insertDbgRecordBefore(record, declaration.getIterator());
}

llvm::AllocaInst *createLocal(Program &program, llvm::Function &function, const Shape &shape) {
  llvm::IRBuilder<> entry(&function.getEntryBlock(), function.getEntryBlock().begin());
  llvm::AllocaInst *local =
      entry.CreateAlloca(llvm::ArrayType::get(entry.getInt8Ty(), shape.bytes));
  program.attach(*local, program.addVariable({.shape = &shape}));
  return local;
}

void checkWord(const Parameter &parameter, const Shape &word) {
  constexpr uint64_t maxWordBytes = 1 << 15;
  const auto refuse = [&](const char *what, const char *remedy) {
    fail(error("unsupported-port", parameter.location,
               fmt::format("'{}' cannot be a port: {}", parameter.name, what))
             .help(remedy));
  };
  if (word.contains(Shape::Kind::Pointer))
    refuse("it holds a pointer", "pass what it points to as an argument of its own");
  if (word.contains(Shape::Kind::Stream))
    refuse("it holds a stream beside other data",
           "pass the streams by reference, in an argument of their own");
  if (word.bytes > maxWordBytes)
    refuse("one element is larger than 32 KiB", "pass the arrays in it as arguments of their own");
}

void checkPortType(const Parameter &parameter) {
  if (parameter.passing != Port::Passing::Stream)
    return checkWord(parameter, *parameter.element);
  for (const Leaf &stream : leavesOf(*parameter.element))
    checkWord(parameter, *stream.shape->element);
}

/// Overwrites an argument where the function keeps it, whatever the ABI made of passing it.
void bindArgument(Lifting &lifting, unsigned index, llvm::IRBuilderBase &builder,
                  llvm::Value *storage) {
  Program &program = lifting.program;
  const Parameter &parameter = lifting.signature.parameters[index];
  const Shape *shape = parameter.element;
  if (parameter.passing == Port::Passing::Value) {
    const std::vector<Leaf> leaves = leavesOf(*shape);
    std::vector<llvm::Type *> types;
    for (const Leaf &leaf : leaves)
      types.push_back(valueTypeOf(*leaf.shape, program.context));
    llvm::Value *input =
        createMarker(builder, Marker::Input, llvm::StructType::get(program.context, types),
                     builder.getInt32(index));
    for (auto [position, leaf] : llvm::enumerate(leaves))
      storeLeaf(builder, storage, leaf, builder.CreateExtractValue(input, position));
    return;
  }
  for (const uint64_t size : llvm::reverse(parameter.dimensions))
    shape = program.shapes.array(shape, size);
  // LLVM takes any other global to be at an address that is not null.
  const bool mayBeNull =
      parameter.passing == Port::Passing::Pointer || parameter.passing == Port::Passing::Array;
  auto *global = new llvm::GlobalVariable(
      lifting.module(), llvm::ArrayType::get(builder.getInt8Ty(), 0), false,
      mayBeNull ? llvm::GlobalValue::ExternalWeakLinkage : llvm::GlobalValue::ExternalLinkage,
      nullptr, "port." + parameter.name);
  program.attach(*global,
                 program.addVariable({parameter.name, parameter.location, shape, false, index}));
  lifting.portStorage[index] = global;
  builder.CreateStore(global, storage);
}

/// Gives the top function storage of its own for what the ABI passes by address.
void localiseArguments(Lifting &lifting) {
  llvm::Function &top = lifting.top;
  for (const Parameter &parameter : lifting.signature.parameters)
    checkPortType(parameter);
  lifting.portStorage.resize(lifting.signature.parameters.size());
  const std::optional<Parameter> &result = lifting.signature.result;
  if (!result)
    return;
  checkPortType(*result);
  llvm::AllocaInst *local = createLocal(lifting.program, top, *result->element);
  if (top.hasStructRetAttr())
    top.getArg(0)->replaceAllUsesWith(local);
  for (llvm::BasicBlock &block : top)
    if (auto *exit = dyn_cast<llvm::ReturnInst>(block.getTerminator())) {
      llvm::IRBuilder<> builder(exit);
      const std::vector<Leaf> leaves = leavesOf(*result->element);
      std::vector<llvm::Value *> values;
      llvm::Value *returned = exit->getReturnValue();
      if (returned && leaves.size() == 1 &&
          returned->getType() == valueTypeOf(*leaves.front().shape, top.getContext())) {
        values.push_back(returned);
      } else {
        if (returned)
          builder.CreateStore(returned, local);
        for (const Leaf &leaf : leaves)
          values.push_back(loadLeaf(builder, local, leaf));
      }
      createMarker(builder, Marker::Return, nullptr, values);
    }
}

void fillFromTable(Lifting &lifting, llvm::IRBuilderBase &builder, llvm::Value *storage,
                   unsigned index) {
  const Variable &variable = lifting.program.variables[index];
  llvm::Constant *contents = llvm::ConstantDataArray::get(builder.getContext(), variable.contents);
  auto *table = new llvm::GlobalVariable(lifting.module(), contents->getType(), true,
                                         llvm::GlobalValue::InternalLinkage, contents);
  lifting.program.attach(*table, index);
  if (variable.isConst && llvm::isa<llvm::AllocaInst>(storage))
    storage->replaceAllUsesWith(table);
  else
    builder.CreateMemCpy(storage, {}, table, {}, variable.contents.size());
}

/// A parameter that is declared as an array of streams is subscripted within that size. Only this
/// shows that tasks which each get a row of a larger array share no stream.
void keepDeclaredSize(llvm::Value &storage, const Shape &array) {
  if (llvm::count_if(storage.users(), llvm::IsaPred<llvm::StoreInst>) != 1)
    return;
  for (llvm::User *load : storage.users())
    for (llvm::User *user : llvm::make_early_inc_range(load->users())) {
      auto *step = dyn_cast<llvm::GetElementPtrInst>(user);
      if (!llvm::isa<llvm::LoadInst>(load) || !step || step->getNumIndices() != 1 ||
          step->hasAllConstantIndices())
        continue;
      llvm::IRBuilder<> builder(step);
      step->replaceAllUsesWith(
          builder.CreateInBoundsGEP(llvm::ArrayType::get(step->getSourceElementType(), array.count),
                                    load, {builder.getInt64(0), step->getOperand(1)}));
      step->eraseFromParent();
    }
}

void lowerDeclaration(Lifting &lifting, llvm::IntrinsicInst &declaration, unsigned index) {
  Program &program = lifting.program;
  const Variable &variable = program.variables[index];
  llvm::IRBuilder<> builder(&declaration);
  llvm::Function &function = *declaration.getFunction();
  const auto &parameters = lifting.signature.parameters;
  const auto port = llvm::find_if(parameters, [&](auto &each) { return each.variable == index; });
  const bool isPort = &function == &lifting.top && port != parameters.end();
  if (isPort && llvm::isa<llvm::Argument>(declaration.getArgOperand(0)))
    declaration.getArgOperand(0)->replaceAllUsesWith(
        createLocal(program, function, *variable.shape));

  llvm::Value *storage = declaration.getArgOperand(0);
  if (auto *local = dyn_cast<llvm::AllocaInst>(storage)) {
    program.attach(*local, index);
    local->setDebugLoc(declaration.getDebugLoc());
  }
  if (!variable.contents.empty())
    return fillFromTable(lifting, builder, storage, index);
  trackName(variable, declaration);
  if (const Shape *array = variable.referent; array && array->is(Shape::Kind::Array) &&
                                              array->count > 1 &&
                                              array->element->is(Shape::Kind::Stream))
    keepDeclaredSize(*storage, *array);
  if (isPort)
    bindArgument(lifting, port - parameters.begin(), builder, storage);
  else if (variable.mayBeUninitialised)
    zeroScalars(builder, storage, {variable.shape});
}

} // namespace

void lowerDeclarations(Lifting &lifting, llvm::Function &function) {
  if (&function == &lifting.top)
    localiseArguments(lifting);
  std::vector<llvm::IntrinsicInst *> declarations;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction);
        call && call->getIntrinsicID() == llvm::Intrinsic::var_annotation)
      declarations.push_back(call);
  for (llvm::IntrinsicInst *call : declarations) {
    if (const auto index = annotatedVariable(*call->getArgOperand(1)))
      lowerDeclaration(lifting, *call, *index);
    call->eraseFromParent();
  }

  llvm::BasicBlock &entry = function.getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  for (llvm::Instruction &instruction : entry)
    if (const Variable *variable = lifting.program.variableOf(instruction);
        variable && variable->name.empty() && variable->mayBeUninitialised)
      zeroScalars(builder, &instruction, {variable->shape});
}

llvm::Value *loadLeaf(llvm::IRBuilderBase &builder, llvm::Value *base, const Leaf &leaf) {
  llvm::LLVMContext &context = builder.getContext();
  if (leaf.byteOffset != 0)
    base = builder.CreateInBoundsPtrAdd(base, builder.getInt64(leaf.byteOffset));
  return builder.CreateTrunc(
      builder.CreateAlignedLoad(storageTypeOf(*leaf.shape, context), base, llvm::Align(1)),
      valueTypeOf(*leaf.shape, context));
}

void storeLeaf(llvm::IRBuilderBase &builder, llvm::Value *base, const Leaf &leaf,
               llvm::Value *value) {
  if (leaf.byteOffset != 0)
    base = builder.CreateInBoundsPtrAdd(base, builder.getInt64(leaf.byteOffset));
  builder.CreateAlignedStore(
      builder.CreateZExt(value, storageTypeOf(*leaf.shape, builder.getContext())), base,
      llvm::Align(1));
}

} // namespace weir::frontend
