#include "Opcodes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weir::frontend {
namespace {

std::optional<Opcode> opcodeOfIntrinsic(llvm::Intrinsic::ID intrinsic) {
  namespace id = llvm::Intrinsic;
  static const llvm::DenseMap<id::ID, Opcode> opcodes = {
      {id::umin, Opcode::UMin},      {id::umax, Opcode::UMax},   {id::smin, Opcode::SMin},
      {id::smax, Opcode::SMax},      {id::fabs, Opcode::FAbs},   {id::sqrt, Opcode::FSqrt},
      {id::minnum, Opcode::FMin},    {id::maxnum, Opcode::FMax}, {id::minimumnum, Opcode::FMin},
      {id::maximumnum, Opcode::FMax}};
  const auto found = opcodes.find(intrinsic);
  return found == opcodes.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

std::optional<Opcode> opcodeOf(const llvm::Instruction &instruction) {
  using Ir = llvm::Instruction;
  static const llvm::DenseMap<unsigned, Opcode> opcodes = {{Ir::Add, Opcode::Add},
                                                           {Ir::Sub, Opcode::Sub},
                                                           {Ir::Mul, Opcode::Mul},
                                                           {Ir::UDiv, Opcode::UDiv},
                                                           {Ir::SDiv, Opcode::SDiv},
                                                           {Ir::URem, Opcode::URem},
                                                           {Ir::SRem, Opcode::SRem},
                                                           {Ir::And, Opcode::And},
                                                           {Ir::Or, Opcode::Or},
                                                           {Ir::Xor, Opcode::Xor},
                                                           {Ir::Shl, Opcode::Shl},
                                                           {Ir::LShr, Opcode::LShr},
                                                           {Ir::AShr, Opcode::AShr},
                                                           {Ir::ZExt, Opcode::ZExt},
                                                           {Ir::SExt, Opcode::SExt},
                                                           {Ir::FAdd, Opcode::FAdd},
                                                           {Ir::FSub, Opcode::FSub},
                                                           {Ir::FMul, Opcode::FMul},
                                                           {Ir::FDiv, Opcode::FDiv},
                                                           {Ir::FNeg, Opcode::FNeg},
                                                           {Ir::FPExt, Opcode::FConvert},
                                                           {Ir::FPTrunc, Opcode::FConvert},
                                                           {Ir::SIToFP, Opcode::SIntToFloat},
                                                           {Ir::UIToFP, Opcode::UIntToFloat},
                                                           {Ir::FPToSI, Opcode::FloatToSInt},
                                                           {Ir::FPToUI, Opcode::FloatToUInt}};
  if (const auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
    return opcodeOfIntrinsic(call->getIntrinsicID());
  const auto found = opcodes.find(instruction.getOpcode());
  return found == opcodes.end() ? std::nullopt : std::optional(found->second);
}

Type typeOf(llvm::Type *type, const llvm::DataLayout &layout) {
  return {static_cast<unsigned>(layout.getTypeSizeInBits(type)),
          type->isFloatTy() || type->isDoubleTy()};
}

unsigned bitOffsetOf(llvm::Type *aggregate, llvm::ArrayRef<unsigned> path,
                     const llvm::DataLayout &layout) {
  llvm::Type *index = llvm::Type::getInt32Ty(aggregate->getContext());
  llvm::SmallVector<llvm::Value *> indices = {llvm::ConstantInt::get(index, 0)};
  for (const unsigned step : path)
    indices.push_back(llvm::ConstantInt::get(index, step));
  return layout.getIndexedOffsetInType(aggregate, indices) * 8;
}

void writeBytes(const llvm::Constant &constant, uint8_t *bytes, const llvm::DataLayout &layout,
                llvm::function_ref<uint64_t(const llvm::Constant &)> addressOf) {
  const auto write = [&](const llvm::APInt &bits) {
    llvm::StoreIntToMemory(bits, bytes, llvm::divideCeil(bits.getBitWidth(), 8));
  };
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return;
  if (const auto *integer = llvm::dyn_cast<llvm::ConstantInt>(&constant))
    write(integer->getValue());
  else if (const auto *real = llvm::dyn_cast<llvm::ConstantFP>(&constant))
    write(real->getValueAPF().bitcastToAPInt());
  else if (const auto *data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant))
    llvm::copy(data->getRawDataValues(), bytes);
  else if (llvm::Operator::getOpcode(&constant) == llvm::Instruction::IntToPtr)
    writeBytes(*llvm::cast<llvm::Constant>(constant.getOperand(0)), bytes, layout, addressOf);
  else if (!llvm::isa<llvm::ConstantAggregate>(constant))
    write(llvm::APInt(64, addressOf(constant)));
  else
    for (const llvm::Use &member : constant.operands()) {
      auto *record = llvm::dyn_cast<llvm::StructType>(constant.getType());
      const uint64_t offset =
          record ? layout.getStructLayout(record)->getElementOffset(member.getOperandNo())
                 : layout.getTypeAllocSize(member->getType()) * member.getOperandNo();
      writeBytes(*llvm::cast<llvm::Constant>(member), bytes + offset, layout, addressOf);
    }
}

llvm::APInt readBits(const uint8_t *bytes, unsigned bits) {
  llvm::APInt value(llvm::alignTo(bits, 8), 0);
  llvm::LoadIntFromMemory(value, bytes, value.getBitWidth() / 8);
  return value.trunc(bits);
}

} // namespace weir::frontend
