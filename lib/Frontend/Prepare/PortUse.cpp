#include "PortUse.h"

#include "Frontend/Pragmas/Alias.h"
#include "OffsetRanges.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ReplaceConstant.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;
using Reach = PortUse::Reach;

/// Whether the way from `block` to `end` does nothing but compute, as in the rest of `a && b`.
bool onlyComputes(const llvm::BasicBlock *block, const llvm::BasicBlock *end) {
  while (block != end) {
    const auto *branch = dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (!branch || !block->getSinglePredecessor() ||
        !llvm::is_contained(llvm::successors(block), end) ||
        llvm::any_of(*block, std::mem_fn(&llvm::Instruction::mayHaveSideEffects)))
      return false;
    block = branch->getSuccessor(branch->isConditional() && branch->getSuccessor(0) == end ? 1 : 0);
  }
  return true;
}

/// What only an `assert` asks must not decide the interface.
bool onlyFeedsAsserts(const llvm::User &user, unsigned depth = 0) {
  constexpr unsigned maxDepth = 8;
  const auto feeds = [&](const llvm::User *next) { return onlyFeedsAsserts(*next, depth + 1); };
  if (markerOf(user) == Marker::Assert)
    return true;
  if (depth == maxDepth)
    return false;
  if (const auto *branch = dyn_cast<llvm::BranchInst>(&user))
    return llvm::any_of(llvm::seq(2U), [&](unsigned side) {
      const llvm::BasicBlock *end = branch->getSuccessor(side);
      return onlyComputes(branch->getSuccessor(1 - side), end) &&
             llvm::all_of(llvm::make_pointer_range(end->phis()), feeds);
    });
  return llvm::isa<llvm::CmpInst, llvm::BinaryOperator, llvm::CastInst, llvm::SelectInst,
                   llvm::PHINode>(user) &&
         llvm::all_of(user.users(), feeds);
}

bool isInLoop(llvm::BasicBlock &block) {
  return llvm::any_of(llvm::depth_first(&block), [&](llvm::BasicBlock *later) {
    return llvm::is_contained(llvm::successors(later), &block);
  });
}

class UseFinder {
public:
  explicit UseFinder(Lifting &owner)
      : uses(owner.portStorage.size()), lifting(owner), layout(owner.top.getDataLayout()),
        storedPointers(owner.top) {
    for (llvm::Instruction &instruction : llvm::instructions(lifting.top)) {
      if (llvm::Value *pointer = llvm::getLoadStorePointerOperand(&instruction))
        for (const unsigned port : portsOf(*pointer))
          noteAccess(instruction, port);
      if (auto *comparison = dyn_cast<llvm::ICmpInst>(&instruction);
          comparison && comparison->getOperand(0)->getType()->isPointerTy())
        noteComparison(*comparison);
      noteNumbers(instruction, instruction);
    }
  }

  std::vector<PortUse> uses;

private:
  using Ports = llvm::SmallVector<unsigned, 2>;

  static bool overlap(const Ports &left, const Ports &right) {
    return llvm::any_of(left, [&](unsigned port) { return llvm::is_contained(right, port); });
  }

  Ports portsOf(llvm::Value &pointer) {
    Ports ports;
    for (const llvm::Value *root : storedPointers.rootsOf(pointer))
      if (const Variable *variable = lifting.program.variableOf(*root); variable && variable->port)
        ports.push_back(*variable->port);
    llvm::sort(ports);
    return ports;
  }

  void noteAccess(llvm::Instruction &access, unsigned port) {
    PortUse &use = uses[port];
    llvm::Type *type = llvm::getLoadStoreType(&access);
    const uint64_t size = layout.getTypeStoreSize(type);
    const StaticPlace place = placeOf(llvm::getLoadStorePointerOperand(&access), layout);
    const uint64_t unit = llvm::MinAlign(llvm::MinAlign(size, place.offset), place.stride);
    use.isFloat = type->isFloatingPointTy() && unit == size &&
                  (use.unit == 0 || (use.isFloat && use.unit == unit));
    use.unit = llvm::MinAlign(use.unit, unit);
    use.isVolatile |= access.isVolatile();
    bool &isDone = llvm::isa<llvm::LoadInst>(access) ? use.isLoaded : use.isStored;
    use.isRepeated =
        use.isRepeated || (access.isVolatile() && (isDone || isInLoop(*access.getParent())));
    isDone = true;

    const Parameter &parameter = lifting.signature.parameters[port];
    if (access.isVolatile() &&
        (parameter.element->leaves() != 1 ||
         leavesOf(*parameter.element).front().shape->storageBits != 8 * size))
      use.partialAccess = &access;
    const bool mayBeScalar =
        parameter.passing == Port::Passing::Reference ||
        (parameter.passing == Port::Passing::Pointer && parameter.dimensions.size() == 1);
    if (!mayBeScalar || use.reach == Reach::Beyond)
      return;
    const Reach reach = reachOf(access, place, size, port);
    if (reach > use.reach) {
      use.reach = reach;
      use.stray = &access;
    }
  }

  Reach reachOf(llvm::Instruction &access, const StaticPlace &place, uint64_t size, unsigned port) {
    const Shape &element = *lifting.signature.parameters[port].element;
    llvm::GlobalVariable &storage = *lifting.portStorage[port];
    if (size > element.bytes)
      return Reach::Beyond;
    const llvm::ConstantRange starts(llvm::APInt(64, 0), llvm::APInt(64, element.bytes - size + 1));
    if (place.root == &storage && place.stride == 0)
      return starts.contains(llvm::APInt(64, place.offset, true)) ? Reach::Element : Reach::Beyond;
    if (!offsets)
      offsets.emplace(lifting.top, storedPointers);
    if (starts.contains(offsets->of(access, storage)))
      return Reach::Element;
    const bool stepsOverElements = place.stride != 0 && place.stride % element.bytes == 0;
    return stepsOverElements || size == element.bytes || walksElements(*place.root, element.bytes)
               ? Reach::Beyond
               : Reach::Members;
  }

  /// Whether a pointer that a loop or a choice decides is moved by whole elements, as by `in++`.
  bool walksElements(llvm::Value &pointer, uint64_t bytes) const {
    const auto isChoice = llvm::IsaPred<llvm::PHINode, llvm::SelectInst>;
    llvm::SmallSetVector<llvm::Value *, 4> sources;
    sources.insert(&pointer);
    for (size_t next = 0; next < sources.size(); ++next) {
      if (!isChoice(sources[next]))
        continue;
      for (llvm::Value *operand : llvm::cast<llvm::User>(sources[next])->operand_values()) {
        const StaticPlace place = placeOf(operand, layout);
        const uint64_t step = std::gcd<uint64_t>(std::abs(place.offset), place.stride);
        // A walk through the members may start just past them, and go back.
        const bool isStart = llvm::isa<llvm::PHINode>(sources[next]) && !isChoice(place.root) &&
                             std::cmp_equal(place.offset, bytes) &&
                             isInLoop(*llvm::cast<llvm::PHINode>(sources[next])->getParent());
        if (!isStart && step != 0 && step % bytes == 0)
          return true;
        sources.insert(place.root);
      }
    }
    return false;
  }

  /// The ports that `pointer` may be as they were passed, with no step taken from there.
  Ports unmovedPortsOf(llvm::Value &pointer) {
    llvm::SmallSetVector<llvm::Value *, 4> sources;
    sources.insert(&pointer);
    Ports ports;
    for (size_t next = 0; next < sources.size(); ++next)
      if (llvm::isa<llvm::GlobalVariable, llvm::LoadInst>(sources[next]))
        ports.append(portsOf(*sources[next]));
      else if (llvm::isa<llvm::PHINode, llvm::SelectInst>(sources[next]))
        sources.insert_range(llvm::cast<llvm::User>(sources[next])->operand_values());
    return ports;
  }

  /// Which way a `memmove` must run between aliased ports depends on their addresses.
  void noteDirection(llvm::ICmpInst &comparison) {
    Ports ports = portsOf(*comparison.getOperand(0));
    ports.append(portsOf(*comparison.getOperand(1)));
    llvm::erase_if(ports, [&](unsigned port) { return !isAliased(lifting, port); });
    if (!llvm::all_equal(ports))
      for (const unsigned port : ports)
        uses[port].addressUse = &comparison;
  }

  void noteComparison(llvm::ICmpInst &comparison) {
    if (comparison.hasMetadata(rawCopyTag))
      return noteDirection(comparison);
    if (onlyFeedsAsserts(comparison))
      return;
    llvm::Value &a = *comparison.getOperand(0);
    llvm::Value &b = *comparison.getOperand(1);
    for (const auto &[pointer, other] : {std::pair(&a, &b), std::pair(&b, &a)})
      if (llvm::isa<llvm::ConstantPointerNull>(other))
        for (const unsigned port : unmovedPortsOf(*pointer))
          if (canBeNull(port))
            uses[port].identityTest = &comparison;

    const Ports left = portsOf(a);
    const Ports right = portsOf(b);
    if (left.empty() || right.empty() || overlap(left, right))
      return;
    const bool isIdentity = comparison.isEquality() && llvm::isa<llvm::GlobalVariable>(a) &&
                            llvm::isa<llvm::GlobalVariable>(b);
    for (const unsigned port : llvm::concat<const unsigned>(left, right))
      (isIdentity ? uses[port].identityTest : uses[port].addressUse) = &comparison;
    if (!isIdentity)
      noteSameArray(left, right);
  }

  void noteSameArray(const Ports &left, const Ports &right) {
    if (left.size() == 1 && right.size() == 1)
      uses[std::max(left[0], right[0])].begin = std::min(left[0], right[0]);
  }

  bool canBeNull(unsigned port) const {
    return lifting.portStorage[port]->hasExternalWeakLinkage();
  }

  /// `user` is `instruction`, or a constant expression in it.
  void noteNumbers(llvm::User &user, llvm::Instruction &instruction) {
    using namespace llvm::PatternMatch;
    llvm::Value *a = nullptr;
    llvm::Value *b = nullptr;
    // A copy only moves the pointer.
    if (llvm::isa<llvm::StoreInst>(user) && instruction.hasMetadata(rawCopyTag))
      return;
    if ((llvm::Operator::getOpcode(&user) == llvm::Instruction::Sub ||
         llvm::isa<llvm::ICmpInst>(user)) &&
        match(user.getOperand(0), m_PtrToIntOrAddr(m_Value(a))) &&
        match(user.getOperand(1), m_PtrToIntOrAddr(m_Value(b)))) {
      const Ports left = portsOf(*a);
      const Ports right = portsOf(*b);
      // The base cancels in a distance within one argument.
      if (overlap(left, right))
        return;
      if (!onlyFeedsAsserts(instruction))
        noteSameArray(left, right);
    }
    for (llvm::Value *operand : user.operands())
      if (match(operand, m_PtrToIntOrAddr(m_Value(a)))) {
        if (!onlyFeedsAsserts(instruction))
          for (const unsigned port : portsOf(*a))
            uses[port].addressUse = &instruction;
      } else if (auto *formula = dyn_cast<llvm::ConstantExpr>(operand)) {
        noteNumbers(*formula, instruction);
      }
  }

  Lifting &lifting;
  const llvm::DataLayout &layout;
  StoredPointers storedPointers;
  std::optional<OffsetRanges> offsets;
};

/// Puts `begin + (end - begin)` in the place of `end`.
void reachThrough(Lifting &lifting, unsigned begin, unsigned end, const llvm::Instruction &cause) {
  llvm::GlobalVariable *from = lifting.portStorage[begin];
  llvm::GlobalVariable *to = lifting.portStorage[end];
  llvm::convertUsersOfConstantsToInstructions({to}, &lifting.top);
  llvm::BasicBlock &entry = lifting.top.getEntryBlock();
  llvm::IRBuilder<llvm::NoFolder> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation(cause.getDebugLoc());
  const uint64_t bytes = lifting.signature.parameters[end].element->bytes;
  llvm::Value *distance = builder.CreateSub(builder.CreatePtrToInt(to, builder.getInt64Ty()),
                                            builder.CreatePtrToInt(from, builder.getInt64Ty()));
  distance = llvm::isPowerOf2_64(bytes) ? builder.CreateAShr(distance, llvm::Log2_64(bytes))
                                        : builder.CreateSDiv(distance, builder.getInt64(bytes));
  to->replaceUsesWithIf(
      builder.CreateGEP(llvm::ArrayType::get(builder.getInt8Ty(), bytes), from, distance),
      [](llvm::Use &use) {
        return llvm::isa<llvm::Instruction>(use.getUser()) &&
               !llvm::isa<llvm::PtrToIntInst, llvm::CallInst>(use.getUser());
      });
}

} // namespace

std::vector<PortUse> findPortUses(Lifting &lifting) {
  const std::vector<Parameter> &parameters = lifting.signature.parameters;
  const std::vector<PortUse> uses = UseFinder(lifting).uses;
  bool hasChanged = false;
  for (unsigned end = uses.size(); end-- > 0;) {
    const std::optional<unsigned> begin = uses[end].begin;
    if (!begin || uses[end].unit == 0 || (!uses[end].isStored && !uses[*begin].isStored) ||
        parameters[end].dimensions != std::vector<uint64_t>{0} ||
        parameters[end].declaration != parameters[*begin].declaration)
      continue;
    reachThrough(lifting, *begin, end, *uses[end].addressUse);
    hasChanged = true;
  }
  return hasChanged ? UseFinder(lifting).uses : uses;
}

} // namespace weir::frontend
