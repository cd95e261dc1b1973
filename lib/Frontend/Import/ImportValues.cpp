#include "Importer.h"
#include "Opcodes.h"

#include <fmt/format.h>

namespace weir::frontend {

using llvm::dyn_cast;
using Predicate = llvm::CmpInst::Predicate;

Type Importer::typeOf(const llvm::Value &value) const {
  llvm::Type *type = value.getType();
  if (type->isFloatingPointTy() && !type->isFloatTy() && !type->isDoubleTy())
    refuse("unsupported-type", "only 'float' and 'double' have floating-point hardware",
           "use one of those, or 'ap_fixed'");
  return frontend::typeOf(type, layout);
}

Op *Importer::valueOf(llvm::Value *value) {
  if (Op *known = values.lookup(value))
    return known;
  if (const auto *integer = dyn_cast<llvm::ConstantInt>(value))
    return build.constant(integer->getValue());
  if (auto *formula = dyn_cast<llvm::ConstantExpr>(value)) {
    const std::unique_ptr<llvm::Instruction, llvm::ValueDeleter> instruction(
        formula->getAsInstruction());
    return importValue(*instruction);
  }
  const Type type = typeOf(*value);
  const auto *constant = dyn_cast<llvm::Constant>(value);
  if (!constant)
    bug(build.location, "a value of the IR is used before it is imported");
  std::vector<uint8_t> bytes(layout.getTypeAllocSize(value->getType()));
  writeBytes(*constant, bytes.data(), layout, [](const llvm::Constant &) { return 0; });
  return build.constant(readBits(bytes.data(), type.width), type.isFloat);
}

void Importer::importInstruction(llvm::Instruction &instruction) {
  if (auto *store = dyn_cast<llvm::StoreInst>(&instruction)) {
    llvm::Value *stored = store->getValueOperand();
    if (auto *cast = dyn_cast<llvm::PtrToIntOperator>(stored);
        cast && store->hasMetadata(rawCopyTag))
      stored = cast->getPointerOperand();
    if (store->isVolatile())
      accesses.flush();
    Op *value = stored->getType()->isPointerTy() ? addressOf(pointerOf(stored)) : valueOf(stored);
    accesses.store(pointerOf(store->getPointerOperand()), value, predicate);
  } else if (instruction.getType()->isPointerTy()) {
    importPointer(instruction);
  } else {
    Op *value = importValue(instruction);
    values[&instruction] = value;
  }
}

void Importer::importPointer(llvm::Instruction &instruction) {
  Pointer pointer;
  if (auto *step = dyn_cast<llvm::GEPOperator>(&instruction)) {
    pointer = advance(*step);
  } else if (auto *choice = dyn_cast<llvm::SelectInst>(&instruction)) {
    const Pointer ifTrue = pointerOf(choice->getTrueValue());
    const Pointer ifFalse = pointerOf(choice->getFalseValue());
    pointer = choose(build, valueOf(choice->getCondition()), ifTrue, ifFalse);
  } else if (llvm::isa<llvm::FreezeInst>(instruction)) {
    pointer = pointerOf(instruction.getOperand(0));
  } else if (auto *call = dyn_cast<llvm::CallInst>(&instruction)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::stacksave)
      refuseCall(*call);
  } else if (auto *load = dyn_cast<llvm::LoadInst>(&instruction)) {
    pointer = loadPointer(*load);
  } else if (!llvm::isa<llvm::AllocaInst>(instruction)) {
    refuse("unsupported-pointer", "this pointer is made from a number",
           "use an array and a subscript");
  }
  if (!pointer.empty())
    pointers[&instruction] = std::move(pointer);
}

Op *Importer::importValue(llvm::Instruction &instruction) {
  const auto operand = [&](unsigned index) { return valueOf(instruction.getOperand(index)); };
  auto *call = dyn_cast<llvm::CallInst>(&instruction);
  if (const auto opcode = opcodeOf(instruction); opcode && !instruction.getType()->isVectorTy()) {
    llvm::SmallVector<Op *, 2> operands;
    for (llvm::Value *each : call ? call->args() : instruction.operands())
      operands.push_back(valueOf(each));
    return build.create(*opcode, typeOf(instruction), operands);
  }
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Call:
    return importCall(*call);
  case llvm::Instruction::Load:
    if (llvm::cast<llvm::LoadInst>(instruction).isVolatile())
      accesses.flush();
    return accesses.load(pointerOf(instruction.getOperand(0)), typeOf(instruction), predicate);
  case llvm::Instruction::Trunc:
  case llvm::Instruction::BitCast:
  case llvm::Instruction::Freeze:
    return asType(build, operand(0), typeOf(instruction));
  case llvm::Instruction::PtrToInt:
  case llvm::Instruction::PtrToAddr:
    return asType(build, busAddressOf(pointerOf(instruction.getOperand(0))), typeOf(instruction));
  case llvm::Instruction::Select:
  case llvm::Instruction::ICmp:
  case llvm::Instruction::FCmp:
    return importChoice(instruction);
  case llvm::Instruction::ExtractValue:
  case llvm::Instruction::InsertValue:
  case llvm::Instruction::ExtractElement:
  case llvm::Instruction::InsertElement:
    return importMember(instruction);
  default:
    refuse(
        "unsupported-operation",
        fmt::format("weir has no hardware for this operation ('{}')", instruction.getOpcodeName()),
        "write it with integer, 'float' or 'double' arithmetic");
  }
}

Op *Importer::importChoice(llvm::Instruction &instruction) {
  if (instruction.getOperand(0)->getType()->isPointerTy())
    return comparePointers(llvm::cast<llvm::ICmpInst>(instruction));
  if (instruction.getOperand(0)->getType()->isVectorTy())
    refuse("unsupported-type", "vector extensions are not supported",
           "use an array or 'hls::vector'");
  Op *a = valueOf(instruction.getOperand(0));
  Op *b = valueOf(instruction.getOperand(1));
  const auto *comparison = dyn_cast<llvm::CmpInst>(&instruction);
  if (!comparison)
    return build.select(a, b, valueOf(instruction.getOperand(2)));
  return comparison->isIntPredicate() ? compareIntegers(comparison->getPredicate(), a, b)
                                      : compareFloats(comparison->getPredicate(), a, b);
}

Op *Importer::importMember(llvm::Instruction &instruction) {
  llvm::Value *whole = instruction.getOperand(0);
  Op *word = valueOf(whole);
  const auto *extraction = dyn_cast<llvm::ExtractValueInst>(&instruction);
  const auto *insertion = dyn_cast<llvm::InsertValueInst>(&instruction);
  Op *offset = nullptr;
  if (const auto leaves = wordLeaves.find(whole); leaves != wordLeaves.end()) {
    offset = build.number(leaves->second[extraction->getIndices().front()].bitOffset);
  } else if (extraction || insertion) {
    offset = build.number(bitOffsetOf(
        whole->getType(), extraction ? extraction->getIndices() : insertion->getIndices(), layout));
  } else {
    Op *index = valueOf(instruction.getOperand(instruction.getNumOperands() - 1));
    offset = build.withConstant(Opcode::Mul, build.resize(index, 32),
                                whole->getType()->getScalarSizeInBits());
  }
  if (insertion || llvm::isa<llvm::InsertElementInst>(instruction))
    return build.insert(word, asInteger(build, valueOf(instruction.getOperand(1))), offset);
  const Type type = typeOf(instruction);
  return asType(build, type.width == word->width() ? word : build.extract(word, offset, type.width),
                type);
}

Op *Importer::compareIntegers(Predicate relation, Op *a, Op *b) {
  if (relation == Predicate::ICMP_EQ)
    return build.compare(Opcode::Eq, a, b);
  if (relation == Predicate::ICMP_NE || llvm::CmpInst::isNonStrictPredicate(relation))
    return build.bitNot(compareIntegers(llvm::CmpInst::getInversePredicate(relation), a, b));
  if (llvm::ICmpInst::isGT(relation))
    std::swap(a, b);
  return build.compare(llvm::CmpInst::isSigned(relation) ? Opcode::SLt : Opcode::ULt, a, b);
}

Op *Importer::compareFloats(Predicate relation, Op *a, Op *b) {
  const auto both = [&](Opcode combiner, Opcode test, Op *first, Op *second, Op *third,
                        Op *fourth) {
    Op *left = build.compare(test, first, second);
    return build.binary(combiner, left, build.compare(test, third, fourth));
  };
  switch (relation) {
  case Predicate::FCMP_FALSE:
    return build.boolean(false);
  case Predicate::FCMP_OEQ:
    return build.compare(Opcode::FEq, a, b);
  case Predicate::FCMP_OLT:
    return build.compare(Opcode::FLt, a, b);
  case Predicate::FCMP_OLE:
    return build.compare(Opcode::FLe, a, b);
  case Predicate::FCMP_OGT:
  case Predicate::FCMP_OGE:
    return compareFloats(llvm::CmpInst::getSwappedPredicate(relation), b, a);
  case Predicate::FCMP_ONE:
    return both(Opcode::Or, Opcode::FLt, a, b, b, a);
  case Predicate::FCMP_ORD:
    return both(Opcode::And, Opcode::FEq, a, a, b, b);
  default:
    return build.bitNot(compareFloats(llvm::CmpInst::getInversePredicate(relation), a, b));
  }
}

} // namespace weir::frontend
