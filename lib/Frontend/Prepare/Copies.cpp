// Clang copies and clears objects as bytes. Hardware moves elements of their true width.
#include "Frontend/Pragmas/Alias.h"
#include "Steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// Up to this many leaves are copied without a loop, so that they may still become SSA values.
constexpr uint64_t maxSeparateLeaves = 4;
/// Loops over at most this many leaves are unrolled.
constexpr uint64_t maxUnrolledLeaves = 64;

/// What a run of bytes holds: whole elements of this shape, if it is not null.
struct Contents {
  const Shape *element = nullptr;
  bool isPort = false;
  /// There is one element, and the run may stop short of its padding.
  bool isSingle = false;
  /// Behind a pointer argument, whose type says less of the bytes than that of a variable.
  bool isUnsized = false;
};

/// Its size without padding at the end, which an assignment does not copy.
uint64_t dataBytes(const Shape &shape) {
  if (shape.is(Shape::Kind::Scalar))
    return shape.storageBits / 8;
  if (shape.is(Shape::Kind::Array) && shape.count != 0)
    return shape.bytes - shape.element->bytes + dataBytes(*shape.element);
  return shape.fields.empty()
             ? shape.bytes
             : shape.fields.back().byteOffset + dataBytes(*shape.fields.back().shape);
}

/// Whether every one of its bits holds data, so that it can stand for any other bytes.
bool isDense(const Shape &shape) {
  if (shape.is(Shape::Kind::Array))
    return isDense(*shape.element);
  if (shape.isLeaf())
    return shape.is(Shape::Kind::Scalar) && shape.bits == shape.bytes * 8;
  uint64_t bytes = 0;
  for (const Shape::Field &field : shape.fields)
    bytes += isDense(*field.shape) ? field.shape->bytes : 0;
  return bytes == shape.bytes;
}

Contents contentsAt(Program &program, llvm::Value *pointer, std::optional<uint64_t> length,
                    const llvm::DataLayout &layout) {
  StaticPlace place = placeOf(pointer, layout);
  const Variable *variable = program.variableOf(*place.root);
  bool mayLeaveMember = false;
  const bool isUnsized = variable && variable->port && variable->shape->bytes == 0;
  for (const Shape *shape = variable ? variable->shape : nullptr;
       shape && (shape->bytes + shape->count != 0 || (isUnsized && shape == variable->shape));) {
    const auto fits = [&](const Shape &part) {
      return place.offset == 0 && place.stride % part.bytes == 0;
    };
    if (shape->bytes != 0 && length >= dataBytes(*shape) && length <= shape->bytes &&
        place.offset == 0 && place.stride == 0)
      return {shape, variable->port.has_value(), true, isUnsized};
    if (shape->is(Shape::Kind::Array) && shape->element->bytes != 0) {
      shape = shape->element;
      place.offset = llvm::mod(place.offset, shape->bytes);
      if (fits(*shape) && (length ? *length % shape->bytes == 0 : !shape->is(Shape::Kind::Array)))
        return {mayLeaveMember && !isDense(*shape) ? nullptr : shape, variable->port.has_value(),
                false, isUnsized};
      if (place.stride % shape->bytes == 0)
        place.stride = 0;
    } else if (const Shape::Field *field = shape->fieldAt(place.offset)) {
      place.offset -= field->byteOffset;
      if (shape->fields.size() > 1) {
        if (length && place.offset + *length > field->shape->bytes)
          break;
        mayLeaveMember |= !length;
      }
      shape = field->shape;
    } else {
      break;
    }
  }
  return {nullptr, variable && variable->port.has_value()};
}

class CopyLowering {
public:
  CopyLowering(Lifting &owner, llvm::MemIntrinsic &target, bool touchesPort)
      : lifting(owner), program(owner.program), call(target), builder(&target),
        isPort(touchesPort) {
    builder.CollectMetadataToCopy(&target, {program.context.getMDKindID(rawCopyTag)});
  }

  /// Only a copy between pointer arguments can be longer than 4 GiB.
  /// With `areWords`, both ends hold whole elements.
  void run(const Shape &element, bool mayBeLong, bool areWords) {
    auto *transfer = dyn_cast<llvm::MemTransferInst>(&call);
    const Ends start{call.getRawDest(), transfer ? transfer->getRawSource() : nullptr};
    llvm::Value *length = builder.CreateZExtOrTrunc(call.getLength(), builder.getInt32Ty());
    const llvm::DataLayout &layout = call.getDataLayout();
    if (llvm::isa<llvm::MemMoveInst>(call) &&
        !areDistinct(placeOf(start.to, layout).root, placeOf(start.from, layout).root))
      backwards = builder.Insert(new llvm::ICmpInst(llvm::CmpInst::ICMP_UGT, start.to, start.from));
    if (backwards)
      llvm::cast<llvm::Instruction>(backwards)->setMetadata(rawCopyTag,
                                                            llvm::MDNode::get(program.context, {}));
    if (backwards && !isMultiple(element.bytes))
      return repeat(start, *program.shapes.integer(8, 1), length, false);

    llvm::Value *size = builder.getInt32(element.bytes);
    llvm::Value *count = mayBeLong ? builder.CreateTrunc(countOf(element.bytes), length->getType())
                                   : builder.CreateUDiv(length, size);
    // The partial word goes first, so that its loads need not wait for the burst.
    const bool merges = areWords && element.is(Shape::Kind::Scalar) && isDense(element) &&
                        !call.isVolatile() && !llvm::isa<llvm::Constant>(length);
    if (merges && !isMultiple(element.bytes))
      mergeBytes(advance(start, element.bytes, count), element, builder.CreateURem(length, size));
    repeat(start, element, count, false);
    if (!merges && !isMultiple(element.bytes))
      repeat(advance(start, element.bytes, count), *program.shapes.integer(8, 1),
             builder.CreateURem(length, size), false);
  }

private:
  struct Ends {
    llvm::Value *to;
    /// Null for `memset`.
    llvm::Value *from;
  };

  bool areDistinct(llvm::Value *a, llvm::Value *b) const {
    const auto mayOverlap = [&](const llvm::Value *root) {
      const Variable *variable = program.variableOf(*root);
      return variable && variable->port && isAliased(lifting, *variable->port);
    };
    return a != b && llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(a) &&
           llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(b) &&
           !(mayOverlap(a) && mayOverlap(b));
  }

  /// The length in whole elements, without a division where it is written as `n * sizeof(T)`.
  llvm::Value *countOf(uint64_t size) {
    using namespace llvm::PatternMatch;
    llvm::Value *count = nullptr;
    uint64_t factor = 0;
    if (match(call.getLength(), m_c_Mul(m_Value(count), m_ConstantInt(factor))) &&
        factor % size == 0)
      return builder.CreateMul(count, builder.getInt64(factor / size));
    return builder.CreateUDiv(call.getLength(), builder.getInt64(size));
  }

  bool isMultiple(uint64_t size) const {
    llvm::Value *length = call.getLength();
    if (auto *product = dyn_cast<llvm::BinaryOperator>(length);
        product && product->getOpcode() == llvm::Instruction::Mul)
      for (llvm::Value *factor : product->operands())
        if (llvm::isa<llvm::ConstantInt>(factor) &&
            llvm::cast<llvm::ConstantInt>(factor)->getValue().urem(size) == 0)
          return true;
    if (auto *constant = dyn_cast<llvm::ConstantInt>(length))
      return constant->getValue().urem(size) == 0;
    return llvm::isPowerOf2_64(size) &&
           llvm::computeKnownBits(length, call.getDataLayout()).countMinTrailingZeros() >=
               llvm::Log2_64(size);
  }

  Ends advance(Ends ends, uint64_t stride, llvm::Value *index) {
    llvm::Type *step = llvm::ArrayType::get(builder.getInt8Ty(), stride);
    index = builder.CreateZExt(index, builder.getInt64Ty());
    return {builder.CreateInBoundsGEP(step, ends.to, index),
            ends.from ? builder.CreateInBoundsGEP(step, ends.from, index) : nullptr};
  }

  void repeat(Ends ends, const Shape &element, llvm::Value *count, bool isInWord) {
    const auto *known = dyn_cast<llvm::ConstantInt>(count);
    const uint64_t leaves = known ? known->getZExtValue() * element.leaves() : UINT64_MAX;
    llvm::Value *reversed = std::exchange(backwards, nullptr);
    if (known && !reversed &&
        (isInWord || known->isOne() || leaves <= maxSeparateLeaves ||
         element.contains(Shape::Kind::Pointer))) {
      for (uint64_t i = 0; i < known->getZExtValue(); ++i)
        copy(advance(ends, element.bytes, builder.getInt64(i)), element, isInWord);
      return;
    }
    emitLoop(count, leaves <= maxUnrolledLeaves && !isPort && !reversed, [&](llvm::Value *index) {
      if (reversed)
        index = builder.CreateSelect(
            reversed, builder.CreateSub(builder.CreateSub(count, builder.getInt32(1)), index),
            index);
      copy(advance(ends, element.bytes, index), element, isInWord);
    });
  }

  /// Copies the first `bytes` bytes of a word, unless those are none.
  void mergeBytes(Ends ends, const Shape &word, llvm::Value *bytes) {
    llvm::Instruction *rest = &*builder.GetInsertPoint();
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(bytes),
                                                           rest->getIterator(), false));
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    llvm::Type *type = builder.getIntNTy(word.bits);
    llvm::Value *kept =
        builder.CreateShl(llvm::Constant::getAllOnesValue(type),
                          builder.CreateZExtOrTrunc(builder.CreateShl(bytes, 3), type));
    llvm::Value *fresh = ends.from ? loadLeaf(builder, ends.from, {&word}) : filler(word);
    llvm::Value *old = builder.CreateBitCast(loadLeaf(builder, ends.to, {&word}), type);
    llvm::Value *taken =
        builder.CreateAnd(builder.CreateBitCast(fresh, type), builder.CreateNot(kept));
    llvm::Value *merged = builder.CreateOr(builder.CreateAnd(old, kept), taken);
    storeLeaf(builder, ends.to, {&word}, builder.CreateBitCast(merged, fresh->getType()));
    builder.SetInsertPoint(rest);
  }

  void emitLoop(llvm::Value *count, bool isUnrolled, llvm::function_ref<void(llvm::Value *)> body) {
    const llvm::DebugLoc where = call.getDebugLoc();
    llvm::BasicBlock *before = builder.GetInsertBlock();
    llvm::BasicBlock *after = before->splitBasicBlock(builder.GetInsertPoint());
    auto *header = llvm::BasicBlock::Create(program.context, "copy", before->getParent(), after);
    auto *first = llvm::BasicBlock::Create(program.context, "element", before->getParent(), after);
    before->getTerminator()->setSuccessor(0, header);

    builder.SetInsertPoint(header);
    builder.SetCurrentDebugLocation(where);
    llvm::PHINode *index = builder.CreatePHI(count->getType(), 2);
    index->addIncoming(builder.getInt32(0), before);
    createMarker(builder, Marker::Loop, nullptr, builder.getInt32(program.loops.size()));
    program.loops.push_back({.purpose = llvm::isa<llvm::MemSetInst>(call) ? "fill" : "copy",
                             .movesPort = isPort,
                             .isUnrolled = isUnrolled});
    builder.CreateCondBr(builder.CreateICmpULT(index, count), first, after);
    builder.SetInsertPoint(first);
    createMarker(builder, Marker::Body, nullptr);
    llvm::Instruction *back = builder.CreateBr(header);
    builder.SetInsertPoint(back);
    body(index);
    index->addIncoming(builder.CreateNUWAdd(index, builder.getInt32(1)), back->getParent());
    builder.SetInsertPoint(after, after->begin());
    builder.SetCurrentDebugLocation(where);
  }

  void copy(Ends ends, const Shape &shape, bool isInWord) {
    startsWord |= !isInWord;
    if (shape.is(Shape::Kind::Array))
      repeat(ends, *shape.element, builder.getInt32(shape.count), isInWord);
    // A struct at a port is one word, which must be written at once.
    for (const Shape::Field &field : shape.fields)
      copy(advance(ends, 1, builder.getInt64(field.byteOffset)), *field.shape, isPort);
    if (!shape.is(Shape::Kind::Scalar) && !shape.is(Shape::Kind::Pointer))
      return;
    storeLeaf(builder, ends.to, {&shape},
              ends.from ? loadLeaf(builder, ends.from, {&shape}) : filler(shape));
    if (std::exchange(startsWord, false) && call.isVolatile() && isPort)
      markVolatile(ends.from ? 2 : 1);
  }

  /// Of the last `count` accesses, those that are not of a local variable. Only the first member of
  /// an element is marked, so that the others join it in one access.
  void markVolatile(unsigned count) {
    for (llvm::Instruction *access = &*builder.GetInsertPoint(); count != 0;) {
      access = access->getPrevNode();
      llvm::Value *pointer = llvm::getLoadStorePointerOperand(access);
      count -= pointer ? 1 : 0;
      if (!pointer || llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer)))
        continue;
      if (auto *load = dyn_cast<llvm::LoadInst>(access))
        load->setVolatile(true);
      else
        llvm::cast<llvm::StoreInst>(access)->setVolatile(true);
    }
  }

  llvm::Value *filler(const Shape &leaf) {
    llvm::Type *type = valueTypeOf(leaf, program.context);
    llvm::Value *bytes = builder.CreateMul(
        builder.CreateZExt(llvm::cast<llvm::MemSetInst>(call).getValue(),
                           builder.getIntNTy(leaf.storageBits)),
        builder.getInt(llvm::APInt::getSplat(leaf.storageBits, llvm::APInt(8, 1))));
    return builder.CreateBitOrPointerCast(builder.CreateTrunc(bytes, builder.getIntNTy(leaf.bits)),
                                          type);
  }

  Lifting &lifting;
  Program &program;
  llvm::MemIntrinsic &call;
  llvm::IRBuilder<> builder;
  bool isPort;
  bool startsWord = false;
  /// For an overlapping move: whether it must start at the end.
  llvm::Value *backwards = nullptr;
};

bool lowerCopy(Lifting &lifting, llvm::MemIntrinsic &call, bool mustLower) {
  Program &program = lifting.program;
  std::optional<uint64_t> length;
  if (const auto *constant = dyn_cast<llvm::ConstantInt>(call.getLength()))
    length = constant->getZExtValue();
  const Contents to = contentsAt(program, call.getRawDest(), length, call.getDataLayout());
  Contents from;
  if (auto *transfer = dyn_cast<llvm::MemTransferInst>(&call))
    from = contentsAt(program, transfer->getRawSource(), length, call.getDataLayout());

  // Fewer and wider leaves make fewer accesses.
  const auto density = [](const Shape *shape) {
    return static_cast<double>(shape->leaves()) / static_cast<double>(shape->bytes);
  };
  const Shape *element = to.element ? to.element : from.element;
  if (to.isUnsized && from.element && (!from.isUnsized || from.element->bytes > to.element->bytes))
    element = from.element;
  if (to.element && from.element && from.isPort && !from.isUnsized &&
      density(from.element) < density(to.element) && from.element->is(Shape::Kind::Scalar) &&
      isDense(*from.element))
    element = from.element;
  // The ends of a move may be less than an element apart.
  if (llvm::isa<llvm::MemMoveInst>(call) && to.element != from.element && !element->isLeaf())
    element = nullptr;
  if (!element || !length) {
    if (!mustLower)
      return false;
    call.setMetadata(rawCopyTag, llvm::MDNode::get(program.context, {}));
  }
  if (!element) {
    const uint64_t unit = std::gcd(length.value_or(1), call.getDestAlign().valueOrOne().value());
    element = program.shapes.integer(unit * 8, unit);
  }
  if (element == to.element ? to.isSingle : element == from.element && from.isSingle)
    call.setLength(element->bytes);
  if (length != 0)
    CopyLowering(lifting, call, to.isPort || from.isPort)
        .run(*element, to.isUnsized && (from.isUnsized || llvm::isa<llvm::MemSetInst>(call)),
             element == to.element &&
                 (element == from.element || llvm::isa<llvm::MemSetInst>(call)));
  call.eraseFromParent();
  return true;
}

} // namespace

bool lowerCopies(Lifting &lifting, bool all) {
  std::vector<llvm::MemIntrinsic *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(lifting.top))
    if (auto *call = dyn_cast<llvm::MemIntrinsic>(&instruction))
      calls.push_back(call);
  bool changed = false;
  for (llvm::MemIntrinsic *call : llvm::reverse(calls))
    changed |= lowerCopy(lifting, *call, all);
  return changed;
}

} // namespace weir::frontend
