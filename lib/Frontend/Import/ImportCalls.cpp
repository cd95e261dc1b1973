#include "Importer.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {

using llvm::dyn_cast;

Op *Importer::importCall(llvm::CallInst &call) {
  if (const auto marker = markerOf(call))
    return importMarker(call, *marker);
  // Empty assembly code is a barrier for the compiler alone.
  if (const auto *code = dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
      code && code->getAsmString().empty() && call.arg_empty() && call.getType()->isVoidTy()) {
    accesses.flush();
    return nullptr;
  }
  auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(&call);
  if (intrinsic && call.getType()->isVoidTy())
    return nullptr;
  if (!intrinsic || call.arg_empty() || call.getArgOperand(0)->getType()->isPointerTy())
    refuseCall(call);
  const auto operands =
      llvm::map_to_vector(call.args(), [&](llvm::Value *each) { return valueOf(each); });
  if (Op *value = expandIntrinsic(build, *intrinsic, operands))
    return value;
  refuseCall(call);
}

Op *Importer::importMarker(llvm::CallInst &call, Marker marker) {
  llvm::StringRef text;
  switch (marker) {
  case Marker::Forever:
    return build.boolean(true);
  case Marker::BeginTask:
    llvm::getConstantStringInfo(call.getArgOperand(0), text);
    if (const auto *body = dyn_cast<llvm::Function>(call.getArgOperand(call.arg_size() - 1)))
      text = intern(plainName(*body));
    hasFreeTasks |= call.arg_size() > 1;
    [[fallthrough]];
  case Marker::BeginRegion:
    accesses.flush();
    openSpans.push_back(
        {text.str(), build.location, region, static_cast<unsigned>(kernel.body->ops.size())});
    return nullptr;
  case Marker::BeginCall:
  case Marker::EndCall:
  case Marker::Argument:
  case Marker::Result:
    return importCallMarker(call, marker);
  case Marker::Pragma:
    if (!openSpans.empty() && openSpans.back().region == region)
      openSpans.back().markers.push_back(&call);
    return nullptr;
  case Marker::End:
    if (!openSpans.empty() && openSpans.back().region == region)
      closeSpan();
    return nullptr;
  case Marker::Input: {
    const int64_t port = constantArgument(call, 0);
    wordLeaves[&call] = leavesOf(*portWords[port]);
    Port &source = portAt(kernel, port);
    return build.input(source, uncheckedInputs.contains(&call) ? Range() : source.promised);
  }
  case Marker::Return: {
    Op *&returned = kernel.body->returned;
    Op *value = packLeaves(*portWords.back(), call.args());
    returned = returned ? build.select(predicate, value, returned) : value;
    return nullptr;
  }
  case Marker::Read:
  case Marker::Write:
  case Marker::CanRead:
  case Marker::CanWrite:
    return importTransfer(call, marker);
  case Marker::GetRange:
  case Marker::SetRange:
    return importRange(call, marker == Marker::GetRange);
  case Marker::Assert:
    llvm::getConstantStringInfo(call.getArgOperand(1), text);
    addEffect(Opcode::Assert, valueOf(call.getArgOperand(0)), text);
    return nullptr;
  case Marker::Print:
    importPrint(call);
    return nullptr;
  default:
    return nullptr;
  }
}

void Importer::closeSpan() {
  accesses.flush();
  Span span = std::move(openSpans.back());
  openSpans.pop_back();
  span.end = kernel.body->ops.size();
  (openSpans.empty() ? spans : openSpans.back().children).push_back(std::move(span));
}

Op *Importer::importRange(llvm::CallInst &call, bool isRead) {
  Op *word = valueOf(call.getArgOperand(0));
  Op *high = valueOf(call.getArgOperand(1));
  Op *low = valueOf(call.getArgOperand(2));
  Op *value = isRead ? nullptr : valueOf(call.getArgOperand(3));
  const unsigned width = word->width();
  Op *span = build.sub(high, low);
  if (const auto *known = dyn_cast<llvm::SCEVConstant>(evolution.getMinusSCEV(
          evolution.getSCEV(call.getArgOperand(1)), evolution.getSCEV(call.getArgOperand(2)))))
    span = build.constant(known->getAPInt());

  if (span->is(Opcode::Constant) && span->value.abs().ult(width)) {
    const bool isReversed = span->value.isNegative();
    const auto length = static_cast<unsigned>(span->value.abs().getZExtValue() + 1);
    Op *first = isReversed ? high : low;
    Op *field = isRead ? build.extract(word, first, length) : build.resize(value, length);
    field = isReversed ? reverseBits(build, field) : field;
    return isRead ? build.resize(field, width) : build.insert(word, field, first);
  }

  const auto forwards = [&](Op *bits, Op *last, Op *first) {
    Op *length = build.withConstant(Opcode::Add, build.sub(last, first), 1);
    Op *mask = build.bitNot(build.binary(Opcode::Shl, build.constant(width, -1), length));
    if (isRead)
      return build.bitAnd(build.binary(Opcode::LShr, bits, first), mask);
    Op *kept = build.bitAnd(bits, build.bitNot(build.binary(Opcode::Shl, mask, first)));
    return build.bitOr(kept, build.binary(Opcode::Shl, build.bitAnd(value, mask), first));
  };
  Op *result = forwards(word, high, low);
  Op *isReversed = build.compare(Opcode::SLt, high, low);
  if (isReversed->isZero() || low->isZero())
    return result;
  Op *top = build.constant(high->width(), width - 1);
  Op *mirroredHigh = build.sub(top, high);
  Op *mirroredLow = build.sub(top, low);
  Op *mirrored = forwards(reverseBits(build, word), mirroredHigh, mirroredLow);
  return build.select(isReversed, isRead ? mirrored : reverseBits(build, mirrored), result);
}

Op *Importer::packLeaves(const Shape &word, llvm::User::op_range leaves) {
  if (word.isLeaf())
    return valueOf(*leaves.begin());
  llvm::SmallVector<Op *> parts;
  uint64_t end = 0;
  for (auto [leaf, value] : llvm::zip(leavesOf(word), leaves)) {
    if (leaf.bitOffset > end)
      parts.push_back(build.constant(leaf.bitOffset - end, 0));
    parts.push_back(asInteger(build, valueOf(value)));
    end = leaf.bitOffset + leaf.shape->bits;
  }
  return parts.empty() ? build.zero(word.wordType()) : build.resize(build.concat(parts), word.bits);
}

Op *Importer::importTransfer(llvm::CallInst &call, Marker marker) {
  Op *result = nullptr;
  bool isFound = false;
  accesses.forEachChannel(pointerOf(call.getArgOperand(0)), [&](Channel &channel,
                                                                llvm::ArrayRef<Op *> member,
                                                                Op *guard) {
    const Shape &word = objects.wordOf(channel);
    if (word.contains(Shape::Kind::Pointer) || word.contains(Shape::Kind::Stream))
      refuse("unsupported-pointer", "the elements of this stream hold a pointer or a stream",
             "send a subscript instead");
    isFound = true;
    Op *when = build.bitAnd(predicate, guard);
    if (marker == Marker::Write) {
      build.write(channel, packLeaves(word, llvm::drop_begin(call.args())), when, member);
      return;
    }
    Op *value = nullptr;
    if (marker == Marker::Read) {
      value = build.read(channel, when, member);
      // Streams that a pointer chooses between may lay out their words differently.
      if (result) {
        Op *moved = build.zero(result->type);
        for (auto [from, to] : llvm::zip(leavesOf(word), wordLeaves[&call]))
          moved = word.isLeaf()
                      ? value
                      : build.insert(moved, build.extract(value, from.bitOffset, from.shape->bits),
                                     build.number(to.bitOffset));
        value = moved;
      } else {
        wordLeaves[&call] = leavesOf(word);
      }
    } else {
      Op test;
      test.opcode = marker == Marker::CanRead ? Opcode::CanRead : Opcode::CanWrite;
      test.type = {1};
      test.operands.assign(member.begin(), member.end());
      test.predicate = when;
      test.channel = &channel;
      value = build.create(std::move(test));
    }
    result = result ? build.select(guard, value, result) : value;
  });
  if (!isFound)
    refuse("unsupported-pointer", "this does not refer to a stream",
           "pass the stream by reference");
  return result;
}

void Importer::addEffect(Opcode opcode, llvm::ArrayRef<Op *> operands, llvm::StringRef text) {
  accesses.flush();
  Op effect;
  effect.opcode = opcode;
  effect.operands.assign(operands.begin(), operands.end());
  effect.predicate = predicate;
  effect.text = intern(text);
  build.create(std::move(effect));
}

void Importer::refuseRecursion(llvm::CallInst &call) {
  const llvm::Function &callee = *call.getCalledFunction();
  Diagnostic problem =
      program.explain(call, "recursion",
                      fmt::format("'{}' calls itself, to a depth that constants do not limit to {}",
                                  plainName(callee), maxUnfoldedLevels));
  problem.notes.erase(llvm::unique(problem.notes), problem.notes.end());
  for (const llvm::Instruction &inner : llvm::instructions(callee))
    if (const auto *again = dyn_cast<llvm::CallInst>(&inner);
        again && again->getCalledOperand() == &callee && !program.isLibrary(callee)) {
      if (problem.location != program.locate(*again))
        problem.notes.emplace(problem.notes.begin(), problem.location,
                              fmt::format("in '{}', called here", plainName(callee)));
      problem.location = program.locate(*again);
      break;
    }
  fail(std::move(problem).help("use a loop, or recursion over a template argument"));
}

void Importer::refuseCall(llvm::CallInst &call) {
  const auto *callee = dyn_cast<llvm::Function>(call.getCalledOperand());
  if (call.isInlineAsm())
    refuse("unsupported-operation", "assembly code cannot become hardware", "write it in C++");
  if (!callee)
    refuse("indirect-call", "which function this calls is decided at run time",
           "choose between direct calls with 'if' or 'switch', or use a template argument");
  const llvm::StringRef symbol = callee->getName();
  const std::string name = plainName(*callee);
  if (name.starts_with("operator new") || name.starts_with("operator delete") ||
      llvm::is_contained({"malloc", "calloc", "realloc", "free", "aligned_alloc"}, symbol))
    refuse("heap-allocation", "hardware has no heap to allocate from",
           "declare an array of the largest size that is needed");
  if (symbol.starts_with("__cxa_") && symbol.contains("exception"))
    refuse("exception", "hardware cannot throw an exception", "use 'assert', or return a status");
  if (callee->isVarArg() && !callee->isDeclaration())
    refuse("unsupported-operation", fmt::format("'{}' takes a variable number of arguments", name),
           "use a template or an array");
  if (!callee->isDeclaration())
    refuseRecursion(call);
  refuse("undefined-function",
         fmt::format("'{}' has no body to make hardware from", llvm::demangle(symbol)),
         "add the source that defines it, or hide the call with '#ifndef __SYNTHESIS__'");
}

} // namespace weir::frontend
