#include "Frontend/Prepare/Markers.h"
#include "Importer.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

constexpr unsigned distanceBits = 32;
constexpr unsigned addressBits = 64;

/// Takes a signed sum not to overflow, as the source may. `assumed` holds what is being proved, so
/// that a counter that starts at zero and only grows passes.
bool isNeverNegative(llvm::Value &value, llvm::ScalarEvolution &evolution,
                     const llvm::Instruction &at, llvm::SmallPtrSetImpl<llvm::Value *> &assumed) {
  constexpr size_t mostValues = 64;
  const llvm::SCEV *form = evolution.getSCEV(&value);
  if (!assumed.insert(&value).second || evolution.isKnownNonNegative(form))
    return true;
  auto *instruction = dyn_cast<llvm::Instruction>(&value);
  const auto *arithmetic = dyn_cast<llvm::OverflowingBinaryOperator>(&value);
  if (llvm::isa<llvm::SExtInst, llvm::PHINode, llvm::SelectInst>(value) ||
      (arithmetic && arithmetic->hasNoSignedWrap() &&
       arithmetic->getOpcode() != llvm::Instruction::Sub))
    return assumed.size() < mostValues &&
           llvm::all_of(
               llvm::drop_begin(instruction->operands(),
                                llvm::isa<llvm::SelectInst>(value) ? 1 : 0),
               [&](llvm::Value *operand) {
                 return isNeverNegative(*operand, evolution, at, assumed);
               });
  // What holds where the pointer is made says nothing of the values of earlier iterations.
  const bool isFixed =
      llvm::isa<llvm::ExtractValueInst>(value) && instruction->getParent()->isEntryBlock();
  return isFixed && evolution.isKnownPredicateAt(llvm::CmpInst::ICMP_SGE, form,
                                                 evolution.getZero(value.getType()), &at);
}

bool isNeverNegative(llvm::Value &value, llvm::ScalarEvolution &evolution,
                     const llvm::Instruction &at) {
  llvm::SmallPtrSet<llvm::Value *, 8> assumed;
  return isNeverNegative(value, evolution, at, assumed);
}

/// Only there does a sign cost anything: as many gates again in the adder of each address.
bool isUnsized(const Target &target) { return target.object && target.object->shape->bytes == 0; }

bool hasBusAddress(const Target &target) {
  return target.object && target.object->port && target.object->port->isAddressUsed;
}

} // namespace

Pointer Importer::pointerOf(llvm::Value *value) {
  if (auto found = pointers.find(value); found != pointers.end())
    return found->second;
  if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(value))
    return {{build.boolean(true), &objects.objectOf(*value, *current)}};
  if (auto *step = dyn_cast<llvm::GEPOperator>(value))
    return advance(*step);
  if (llvm::isa<llvm::Function>(value))
    refuse("indirect-call", "which function this refers to is decided at run time",
           "choose between direct calls with 'if' or 'switch', or use a template argument");
  if (!llvm::isa<llvm::ConstantPointerNull, llvm::UndefValue>(value))
    refuse("unsupported-pointer", "this pointer does not come from a variable or a port",
           "use an array and a subscript");
  return {{build.boolean(true)}};
}

Pointer Importer::advance(llvm::GEPOperator &step) {
  Pointer pointer = pointerOf(step.getPointerOperand());
  // The first index moves the pointer; each later one goes into the type before it.
  llvm::Type *outer = nullptr;
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step);
       outer = at.getIndexedType(), ++at) {
    Op *index = valueOf(at.getOperand());
    for (Target &target : pointer) {
      Offset &offset = target.offset;
      if (at.isStruct())
        offset.constant +=
            layout.getStructLayout(at.getStructType())->getElementOffset(*index->asConstant());
      else if (outer && outer->isArrayTy() && outer->getArrayNumElements() != 0)
        offset.add(index, true, at.getSequentialElementStride(layout),
                   Interval{0, outer->getArrayNumElements() - 1});
      else
        offset.walk(index, true, at.getSequentialElementStride(layout),
                    isUnsized(target) && isNeverNegative(*at.getOperand(), evolution, *current));
    }
  }
  if (auto *instruction = dyn_cast<llvm::Instruction>(&step);
      instruction && instruction->hasMetadata(rawCopyTag))
    for (Target &target : pointer)
      target.offset.mayLeaveMember = true;
  return pointer;
}

Importer::PointerCoding Importer::codingOf(const llvm::Loop &loop, llvm::Value &pointer) {
  llvm::SetVector<llvm::Value *> sources;
  sources.insert(&pointer);
  PointerCoding coding;
  Pointer roots;
  uint64_t unit = 0;
  bool entersMember = false;
  for (size_t next = 0; next < sources.size(); ++next) {
    auto *instruction = dyn_cast<llvm::Instruction>(sources[next]);
    if (!instruction || !loop.contains(instruction)) {
      if (!llvm::isa<llvm::UndefValue>(sources[next]))
        roots.append(pointerOf(sources[next]));
      continue;
    }
    if (llvm::isa<llvm::LoadInst>(instruction)) {
      roots.emplace_back();
      coding.onlyRises = false;
      for (llvm::Value *root : storedPointers.rootsOf(*instruction)) {
        roots.append(pointerOf(root));
        unit = std::gcd(unit, storedPointers.alignmentIn(*root));
        entersMember = true;
      }
      continue;
    }
    for (llvm::Value *operand : instruction->operands())
      if (operand->getType()->isPointerTy())
        sources.insert(operand);
    if (auto *step = dyn_cast<llvm::GEPOperator>(instruction)) {
      llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4> terms;
      llvm::APInt constant(addressBits, 0);
      step->collectOffset(layout, addressBits, terms, constant);
      unit = std::gcd(unit, constant.abs().getZExtValue());
      coding.onlyRises &= constant.isNonNegative();
      for (const auto &[index, stride] : terms) {
        unit = std::gcd(unit, stride.abs().getZExtValue());
        coding.onlyRises &=
            stride.isNonNegative() && evolution.isKnownNonNegative(evolution.getSCEV(index));
      }
      entersMember |= step->getNumIndices() > 1;
    }
  }

  for (const Target &root : roots) {
    auto *base =
        llvm::find_if(coding.bases, [&](const Target &each) { return each.object == root.object; });
    if (base == coding.bases.end()) {
      coding.bases.push_back(root);
      coding.bases.back().offset.mayLeaveMember |= entersMember;
    } else if (base->offset != root.offset) {
      unit = std::gcd(unit, std::gcd(base->offset.granule(), root.offset.granule()));
      base->offset.mayLeaveMember = true;
      coding.onlyRises = false;
    }
  }
  if (coding.bases.empty())
    coding.bases.emplace_back();
  coding.unit = static_cast<int64_t>(unit);
  return coding;
}

llvm::SmallVector<Op *, 2> Importer::encode(const PointerCoding &coding, const Pointer &pointer) {
  Op *choice = build.constant(llvm::Log2_64(coding.bases.size()) + 1, 0);
  Op *distance = build.constant(distanceBits, 0);
  for (const Target &target : pointer) {
    const auto *base = llvm::find_if(
        coding.bases, [&](const Target &each) { return each.object == target.object; });
    if (base == coding.bases.end())
      continue;
    choice = build.select(target.guard,
                          build.constant(choice->width(), base - coding.bases.begin()), choice);
    Offset difference = target.offset;
    difference.constant -= base->offset.constant;
    for (const Term &term : base->offset.terms) {
      auto *same = llvm::find_if(difference.terms, [&](const Term &other) {
        return other.index == term.index && other.stride == term.stride;
      });
      if (same != difference.terms.end())
        difference.terms.erase(same);
      else
        difference.add(term.index, term.isSigned, -term.stride);
    }
    if (coding.unit != 0)
      distance = build.select(target.guard, flatten(build, difference, coding.unit, distanceBits),
                              distance);
  }
  return {distance, choice};
}

Pointer Importer::decode(const PointerCoding &coding, llvm::ArrayRef<Op *> parts) {
  Pointer pointer = coding.bases;
  for (auto [index, target] : llvm::enumerate(pointer)) {
    target.guard = pointer.size() == 1 ? build.boolean(true) : build.equals(parts[1], index);
    target.offset.walk(parts[0], true, coding.unit, coding.onlyRises && isUnsized(target));
  }
  return pointer;
}

Op *Importer::addressOf(const Pointer &pointer) {
  Op *address = build.constant(addressBits, 0);
  for (Target target : pointer)
    if (target.object) {
      target.offset.constant += target.object->address();
      address = build.select(target.guard, flatten(build, target.offset, 1, addressBits), address);
    }
  return address;
}

Op *Importer::busAddressOf(const Pointer &pointer) {
  Op *address = addressOf(pointer);
  for (const Target &target : llvm::make_filter_range(pointer, hasBusAddress))
    address = build.select(
        target.guard,
        build.add(build.input(*target.object->port), flatten(build, target.offset, 1, addressBits)),
        address);
  return address;
}

Pointer Importer::loadPointer(llvm::LoadInst &load) {
  Op *address = accesses.load(pointerOf(load.getPointerOperand()), {addressBits}, predicate);
  Op *number = build.extract(address, Object::offsetBits, addressBits - Object::offsetBits);
  Pointer pointer = {{build.equals(number, 0)}};
  for (llvm::Value *root : storedPointers.rootsOf(load)) {
    Object &object = objects.objectOf(*root, load);
    Target &target =
        pointer.emplace_back(build.equals(number, object.address() >> Object::offsetBits), &object);
    const uint64_t unit = storedPointers.alignmentIn(*root);
    const unsigned zeros = llvm::Log2_64(unit);
    const unsigned width = isUnsized(target)
                               ? std::min(zeros + distanceBits, Object::offsetBits - 1)
                               : llvm::Log2_64(object.shape->bytes) + 1;
    if (zeros < std::min(width, distanceBits - 1)) {
      target.offset.walk(build.extract(address, zeros, width - zeros), isUnsized(target), unit);
      target.offset.mayLeaveMember = true;
    }
  }
  return pointer;
}

Op *Importer::comparePointers(llvm::ICmpInst &comparison) {
  const Pointer left = pointerOf(comparison.getOperand(0));
  const Pointer right = pointerOf(comparison.getOperand(1));
  Op *result = build.boolean(false);
  for (const Target &a : left)
    for (const Target &b : right) {
      const auto unit = static_cast<int64_t>(
          std::max<uint64_t>(std::gcd(a.offset.granule(), b.offset.granule()), 1));
      const auto numberOf = [&](const Target &target) {
        if (a.object == b.object)
          return flatten(build, target.offset, unit, distanceBits);
        return build.constant(distanceBits, target.object ? target.object->number + 1 : 0);
      };
      const bool needsAddresses =
          (hasBusAddress(a) || !a.object) && (hasBusAddress(b) || !b.object);
      const auto addressOfTarget = [&](const Target &target) {
        return busAddressOf({{build.boolean(true), target.object, target.offset}});
      };
      Op *first = needsAddresses ? addressOfTarget(a) : numberOf(a);
      Op *holds = needsAddresses
                      ? compareIntegers(comparison.getPredicate(), first, addressOfTarget(b))
                      : compareIntegers(comparison.getSignedPredicate(), first, numberOf(b));
      result = build.bitOr(result, build.bitAnd(build.bitAnd(a.guard, b.guard), holds));
    }
  return result;
}

} // namespace weir::frontend
