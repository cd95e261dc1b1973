#include "Evaluator.h"

#include "Frontend/Import/Opcodes.h"
#include "weir/Graph/Evaluate.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weir::frontend {
namespace {

using llvm::APInt;
using llvm::dyn_cast;

constexpr unsigned offsetBits = 32;
constexpr size_t maxFrames = 512;
constexpr uint64_t maxObjectBytes = uint64_t{1} << 28;

uint64_t offsetIn(uint64_t address) {
  return address & llvm::maskTrailingOnes<uint64_t>(offsetBits);
}

} // namespace

Evaluator::Evaluator(Program &owner, const llvm::Module &module, uint64_t maxSteps)
    : program(owner), layout(module.getDataLayout()), libraryTable(module.getTargetTriple()),
      library(libraryTable), stepsLeft(maxSteps) {}

uint64_t Evaluator::allocate(Block block) {
  if (freeBlocks.empty()) {
    freeBlocks.push_back(blocks.size());
    blocks.emplace_back();
  }
  const uint64_t index = freeBlocks.back();
  freeBlocks.pop_back();
  blocks[index] = std::move(block);
  return index << offsetBits;
}

uint64_t Evaluator::addressOf(const llvm::Value &object) {
  if (const uint64_t known = addresses.lookup(&object))
    return known;
  const auto *global = dyn_cast<llvm::GlobalVariable>(&object);
  const auto *local = dyn_cast<llvm::AllocaInst>(&object);
  uint64_t size = 0;
  if (global && global->hasInitializer())
    size = layout.getTypeAllocSize(global->getValueType());
  else if (local)
    size = layout.getTypeAllocSize(local->getAllocatedType());
  if (size > maxObjectBytes)
    giveUp();
  const uint64_t address = addresses[&object] =
      allocate({const_cast<llvm::Value *>(&object), std::vector<uint8_t>(size)});
  Block &block = blocks[address >> offsetBits];
  if (global && size != 0)
    writeBytes(*global->getInitializer(), block.bytes.data(), layout,
               [&](const llvm::Constant &pointer) { return valueOf(&pointer).getZExtValue(); });
  if (!global || !(global->isConstant() || isStartUp))
    block.unknown.resize(size, true);
  return address;
}

void Evaluator::assumeInitial(llvm::GlobalVariable &global) {
  blocks[addressOf(global) >> offsetBits].unknown.clear();
}

Evaluator::Block &Evaluator::blockAt(uint64_t address, uint64_t size) {
  const uint64_t index = address >> offsetBits;
  if (index >= blocks.size() || size > blocks[index].bytes.size() ||
      offsetIn(address) > blocks[index].bytes.size() - size)
    giveUp();
  return blocks[index];
}

APInt Evaluator::load(uint64_t address, unsigned bits) {
  const uint64_t size = llvm::divideCeil(bits, 8);
  const Block &block = blockAt(address, size);
  const uint64_t offset = offsetIn(address);
  if (!block.unknown.empty() && block.unknown.find_first_in(offset, offset + size) >= 0)
    giveUp();
  return readBits(&block.bytes[offset], bits);
}

void Evaluator::store(uint64_t address, const APInt &value) {
  const uint64_t size = llvm::divideCeil(value.getBitWidth(), 8);
  Block &block = blockAt(address, size);
  const uint64_t offset = offsetIn(address);
  llvm::StoreIntToMemory(value, &block.bytes[offset], size);
  block.isWritten = true;
  if (!block.unknown.empty())
    block.unknown.reset(offset, offset + size);
}

void Evaluator::move(uint64_t to, uint64_t from, uint64_t size) {
  if (size == 0)
    return;
  const Block &source = blockAt(from, size);
  Block &target = blockAt(to, size);
  std::memmove(&target.bytes[offsetIn(to)], &source.bytes[offsetIn(from)], size);
  target.isWritten = true;
  // Padding is copied too, so an unknown byte matters only once it is loaded, or never written.
  if (!source.unknown.empty() && source.unknown[offsetIn(from)])
    giveUp();
  if (!source.unknown.empty())
    target.unknown.resize(target.bytes.size());
  for (uint64_t i = 0; i < size && !target.unknown.empty(); ++i)
    target.unknown[offsetIn(to) + i] =
        !source.unknown.empty() && source.unknown[offsetIn(from) + i];
}

APInt Evaluator::valueOf(const llvm::Value *value) {
  if (const auto *integer = dyn_cast<llvm::ConstantInt>(value))
    return integer->getValue();
  if (auto found = frames.back().find(value); found != frames.back().end())
    return found->second;
  if (llvm::isa<llvm::GlobalValue, llvm::AllocaInst>(value))
    return {64, addressOf(*value)};
  if (const auto *step = dyn_cast<llvm::GEPOperator>(value))
    return computeAddress(*step);
  const auto *constant = dyn_cast<llvm::Constant>(value);
  if (!constant || llvm::isa<llvm::ConstantExpr>(constant))
    giveUp();
  std::vector<uint8_t> bytes(layout.getTypeAllocSize(value->getType()));
  writeBytes(*constant, bytes.data(), layout,
             [&](const llvm::Constant &pointer) { return valueOf(&pointer).getZExtValue(); });
  return readBits(bytes.data(), typeOf(value->getType(), layout).width);
}

llvm::Constant *Evaluator::toConstant(const APInt &value, llvm::Type *type) {
  llvm::Constant *bits = llvm::ConstantInt::get(program.context, value);
  if (type->isIntegerTy() || type->isFloatingPointTy())
    return llvm::ConstantExpr::getBitCast(bits, type);
  if (!type->isPointerTy())
    giveUp();
  if (value.isZero())
    return llvm::Constant::getNullValue(type);
  auto *base = llvm::dyn_cast_or_null<llvm::Constant>(blockAt(value.getZExtValue(), 0).object);
  if (!base)
    giveUp();
  return llvm::ConstantExpr::getGetElementPtr(
      llvm::Type::getInt8Ty(program.context), base,
      llvm::ConstantInt::get(bits->getType(), offsetIn(value.getZExtValue())));
}

APInt Evaluator::computeAddress(const llvm::User &step) {
  uint64_t address = valueOf(step.getOperand(0)).getZExtValue();
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step); ++at) {
    const int64_t index = valueOf(at.getOperand()).sextOrTrunc(64).getSExtValue();
    address += at.isStruct() ? layout.getStructLayout(at.getStructType())->getElementOffset(index)
                             : at.getSequentialElementStride(layout) * index;
  }
  return {64, address};
}

APInt Evaluator::fold(llvm::Instruction &instruction) {
  llvm::SmallVector<llvm::Constant *> operands;
  for (llvm::Value *operand : instruction.operands())
    operands.push_back(llvm::isa<llvm::Constant>(operand)
                           ? llvm::cast<llvm::Constant>(operand)
                           : toConstant(valueOf(operand), operand->getType()));
  const llvm::Constant *result =
      llvm::ConstantFoldInstOperands(&instruction, operands, layout, &library);
  if (!result)
    giveUp();
  return valueOf(result);
}

APInt Evaluator::computeMarker(llvm::CallInst &call, Marker marker) {
  const auto argument = [&](unsigned index) { return valueOf(call.getArgOperand(index)); };
  if (isLabel(call) || marker == Marker::BeginTask || marker == Marker::End ||
      (marker == Marker::Assert && argument(0).isOne()))
    return APInt();
  if (marker != Marker::GetRange && marker != Marker::SetRange)
    giveUp();
  const APInt word = argument(0);
  const int64_t high = argument(1).getSExtValue();
  const int64_t low = argument(2).getSExtValue();
  const unsigned width = word.getBitWidth();
  if (std::min(high, low) < 0 || std::max(high, low) >= width)
    giveUp();
  const unsigned first = std::min(high, low);
  const unsigned length = std::abs(high - low) + 1;
  APInt field =
      marker == Marker::GetRange ? word.extractBits(length, first) : argument(3).trunc(length);
  if (high < low)
    field = field.reverseBits();
  if (marker == Marker::GetRange)
    return field.zext(width);
  APInt changed = word;
  changed.insertBits(field, first);
  return changed;
}

APInt Evaluator::computeCall(llvm::CallInst &call) {
  const auto number = [&](unsigned index) {
    return valueOf(call.getArgOperand(index)).getZExtValue();
  };
  if (const auto marker = markerOf(call))
    return computeMarker(call, *marker);
  if (llvm::isa<llvm::MemTransferInst>(call)) {
    move(number(0), number(1), number(2));
    return APInt();
  }
  if (llvm::isa<llvm::MemSetInst>(call)) {
    const APInt byte(8, number(1));
    for (uint64_t at = number(0), end = at + number(2); at != end; ++at)
      store(at, byte);
    return APInt();
  }
  if (call.getIntrinsicID() == llvm::Intrinsic::expect)
    return valueOf(call.getArgOperand(0));
  auto *callee = llvm::dyn_cast_or_null<llvm::Function>(
      blockAt(valueOf(call.getCalledOperand()).getZExtValue(), 0).object);
  if (!callee || callee->isDeclaration() || callee->arg_size() != call.arg_size())
    return fold(call);
  llvm::SmallVector<APInt> arguments;
  for (const llvm::Value *argument : call.args())
    arguments.push_back(valueOf(argument));
  return invoke(*callee, arguments);
}

APInt Evaluator::compute(llvm::Instruction &instruction) {
  const auto operand = [&](unsigned index) { return valueOf(instruction.getOperand(index)); };
  const auto width = [&] { return typeOf(instruction.getType(), layout).width; };
  const auto isPlain = [](const llvm::Value *value) {
    llvm::Type *type = value->getType();
    return type->isIntOrPtrTy() || type->isFloatTy() || type->isDoubleTy();
  };
  if (const auto opcode = opcodeOf(instruction);
      opcode && isPlain(&instruction) && isPlain(instruction.getOperand(0))) {
    llvm::SmallVector<APInt, 2> operands;
    for (unsigned i = 0; i + llvm::isa<llvm::CallInst>(instruction) < instruction.getNumOperands();
         ++i)
      operands.push_back(operand(i));
    return evaluate(*opcode, typeOf(instruction.getType(), layout), operands);
  }
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Alloca:
    stack.push_back(allocate(
        {nullptr,
         std::vector<uint8_t>(std::min<uint64_t>(
             layout.getTypeAllocSize(llvm::cast<llvm::AllocaInst>(instruction).getAllocatedType()),
             maxObjectBytes))}));
    return {64, stack.back()};
  case llvm::Instruction::Load:
    return load(operand(0).getZExtValue(), width());
  case llvm::Instruction::Store:
    store(operand(1).getZExtValue(), operand(0));
    return APInt();
  case llvm::Instruction::GetElementPtr:
    return computeAddress(instruction);
  case llvm::Instruction::Trunc:
  case llvm::Instruction::BitCast:
  case llvm::Instruction::PtrToInt:
  case llvm::Instruction::IntToPtr:
  case llvm::Instruction::Freeze:
    return operand(0).zextOrTrunc(width());
  case llvm::Instruction::ICmp:
    return {1, llvm::ICmpInst::compare(operand(0), operand(1),
                                       llvm::cast<llvm::ICmpInst>(instruction).getPredicate())};
  case llvm::Instruction::Select:
    return operand(operand(0).isOne() ? 1 : 2);
  case llvm::Instruction::ExtractValue:
    return operand(0).extractBits(
        width(), bitOffsetOf(instruction.getOperand(0)->getType(),
                             llvm::cast<llvm::ExtractValueInst>(instruction).getIndices(), layout));
  case llvm::Instruction::Call:
    return computeCall(llvm::cast<llvm::CallInst>(instruction));
  default:
    return fold(instruction);
  }
}

void Evaluator::execute(llvm::Instruction &instruction) {
  current = &instruction;
  if (stepsLeft-- == 0)
    giveUp();
  APInt result = compute(instruction);
  if (!instruction.getType()->isVoidTy())
    frames.back()[&instruction] = std::move(result);
}

llvm::BasicBlock *Evaluator::runBlock(llvm::BasicBlock *from, llvm::BasicBlock &block) {
  llvm::SmallVector<APInt> incoming;
  for (const llvm::PHINode &phi : block.phis())
    incoming.push_back(valueOf(phi.getIncomingValueForBlock(from)));
  for (auto [phi, value] : llvm::zip(block.phis(), incoming))
    frames.back()[&phi] = std::move(value);
  llvm::Instruction *end = block.getTerminator();
  for (llvm::Instruction &instruction :
       llvm::make_range(block.getFirstNonPHIIt(), end->getIterator()))
    execute(instruction);

  current = end;
  if (stepsLeft-- == 0 || llvm::isa<llvm::UnreachableInst>(end))
    giveUp();
  if (auto *branch = dyn_cast<llvm::BranchInst>(end))
    return branch->getSuccessor(branch->isConditional() &&
                                valueOf(branch->getCondition()).isZero());
  if (auto *choice = dyn_cast<llvm::SwitchInst>(end))
    return choice
        ->findCaseValue(llvm::ConstantInt::get(program.context, valueOf(choice->getCondition())))
        ->getCaseSuccessor();
  return nullptr;
}

std::pair<llvm::BasicBlock *, llvm::BasicBlock *>
Evaluator::runFrom(llvm::BasicBlock *from, llvm::BasicBlock *block,
                   llvm::function_ref<bool(llvm::BasicBlock *)> isInside) {
  while (block && isInside(block)) {
    llvm::BasicBlock *next = runBlock(from, *block);
    from = std::exchange(block, next);
  }
  return {from, block};
}

APInt Evaluator::invoke(llvm::Function &function, llvm::ArrayRef<APInt> arguments) {
  if (frames.size() > maxFrames)
    giveUp();
  const size_t stackSize = stack.size();
  Frame &frame = frames.emplace_back();
  for (auto [parameter, value] : llvm::zip(function.args(), arguments))
    frame[&parameter] = value;
  const llvm::Instruction *end = runFrom(nullptr, &function.getEntryBlock(), [](auto *) {
                                   return true;
                                 }).first->getTerminator();
  APInt result = end->getNumOperands() == 0 ? APInt() : valueOf(end->getOperand(0));
  frames.pop_back();
  for (; stack.size() > stackSize; stack.pop_back())
    freeBlocks.push_back(stack.back() >> offsetBits);
  return result;
}

void Evaluator::call(llvm::Function &function) { std::ignore = invoke(function, {}); }

llvm::Constant *Evaluator::resultOf(llvm::Instruction &instruction) {
  const auto found = frames.back().find(&instruction);
  return found == frames.back().end() ? nullptr : toConstant(found->second, instruction.getType());
}

std::vector<llvm::Value *> Evaluator::writtenObjects() const {
  std::vector<llvm::Value *> objects;
  for (const Block &block : blocks)
    if (block.object && block.isWritten)
      objects.push_back(block.object);
  return objects;
}

llvm::Constant *Evaluator::contentsOf(llvm::Value &object) {
  const llvm::ArrayRef<uint8_t> bytes = blockAt(addressOf(object), 0).bytes;
  const Shape &shape = *program.shapeOf(object);
  if (!shape.contains(Shape::Kind::Pointer))
    return llvm::ConstantDataArray::get(program.context, bytes);
  std::vector<llvm::Constant *> parts;
  uint64_t done = 0;
  for (const Leaf &leaf : leavesOf(shape))
    if (leaf.shape->is(Shape::Kind::Pointer)) {
      parts.push_back(
          llvm::ConstantDataArray::get(program.context, bytes.slice(done, leaf.byteOffset - done)));
      parts.push_back(toConstant(readBits(&bytes[leaf.byteOffset], 64),
                                 llvm::PointerType::getUnqual(program.context)));
      done = leaf.byteOffset + leaf.shape->bytes;
    }
  parts.push_back(llvm::ConstantDataArray::get(program.context, bytes.drop_front(done)));
  return llvm::ConstantStruct::getAnon(parts, true);
}

} // namespace weir::frontend
