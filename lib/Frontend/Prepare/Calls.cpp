#include "Calls.h"

#include "Steps.h"
#include "weir/Graph/Calls.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace weir::frontend {
namespace {

using llvm::dyn_cast;

/// On a function: the index of its `inline off` pragma, or empty for any other `inline`.
constexpr llvm::StringLiteral inlineAttribute = "weir.inline";
constexpr llvm::StringLiteral keptAttribute = "weir.kept";
constexpr llvm::StringLiteral ownerTag = "weir.owner";

/// The instructions, over all its copies, from which a function is not copied at all.
constexpr double mostCopied = 8192;
/// A call costs cycles and registers, which fewer instructions do not repay.
constexpr double leastSize = 48;
/// In adders, for a function that is shared only if that proves to pay.
constexpr double leastArea = 100;
/// Stands for the trip count of an unrolled loop.
constexpr double unrolledCopies = 8;
constexpr double mostRecordedCopies = 256;

struct Site {
  enum class Place { Plain, Unrolled, Pipelined, Task };

  llvm::CallInst *call = nullptr;
  Place place = Place::Plain;
  bool isInLoop = false;
  bool isUnrolled = false;
  bool isMarked = false;
};

/// A function of the user's. The figures include its callees.
struct Node {
  Callee callee;
  std::vector<Site> sites;
  double size = 0;
  double area = 0;
  /// A loop that is not unrolled.
  bool hasLoop = false;
  /// It does not return, or is recursive.
  bool mustBeInlined = false;
  bool isInline = false;
  bool isInstantiated = false;
  bool isKept = false;
  bool isHuge = false;
};

double areaOf(const llvm::Instruction &instruction) {
  constexpr double product = 20;
  constexpr double ram = 100;
  constexpr uint64_t leastRamBytes = 512;
  if (const auto *local = dyn_cast<llvm::AllocaInst>(&instruction)) {
    const auto bytes = local->getAllocationSize(local->getDataLayout());
    return bytes && *bytes >= leastRamBytes ? ram : 0;
  }
  const bool isLarge = instruction.getOpcode() == llvm::Instruction::Mul ||
                       instruction.isIntDivRem() || instruction.getType()->isFloatingPointTy();
  if (llvm::isa<llvm::BinaryOperator>(instruction))
    return isLarge ? product : 1;
  const auto *call = dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || callee->isDeclaration())
    return 0;
  // The library's number types multiply and divide in functions.
  const std::string name = plainName(*callee);
  return name.starts_with("operator*") || name.starts_with("operator/") ? product : 1;
}

class CallMarker {
public:
  explicit CallMarker(Lifting &target) : lifting(target), program(target.program) {}

  void run() {
    for (llvm::Function &function : lifting.module())
      if (!function.isDeclaration() && !program.isLibrary(function))
        survey(function);
    for (auto &[function, node] : nodes)
      node.callee.isLimited = limited.contains(node.callee.name);
    llvm::SetVector<llvm::Function *> threads;
    threads.insert(&lifting.top);
    for (auto &[function, node] : nodes)
      for (const Site &site : node.sites)
        if (site.place == Site::Place::Task)
          threads.insert(site.call->getCalledFunction());
    for (llvm::Function *root : threads)
      chooseIn(*root);
    record();
  }

private:
  Node &calleeOf(const Site &site) { return nodes.find(site.call->getCalledFunction())->second; }

  void survey(llvm::Function &function) {
    if (nodes.contains(&function))
      return;
    active.insert(&function);
    Node node{{plainName(function), function.getName().str()}};
    const llvm::StringRef asked = function.getFnAttribute(inlineAttribute).getValueAsString();
    if (unsigned index = 0; !asked.getAsInteger(10, index))
      node.callee.pragma = index;
    node.isInline = function.hasFnAttribute(inlineAttribute) && !node.callee.pragma;

    const llvm::LoopInfo loops{llvm::DominatorTree(function)};
    // Null stands for the function itself.
    llvm::DenseSet<const llvm::Loop *> pipelined;
    llvm::DenseSet<const llvm::Loop *> unrolled;
    for (llvm::CallInst *marker : findMarkers(function, Marker::Pragma)) {
      const PragmaUse use(program, *marker);
      const llvm::Loop *loop = use.scope() >= 0 ? loops.getLoopFor(marker->getParent()) : nullptr;
      if (use.is("pipeline") && !use.source.has("off") && use.scope() != LostScope)
        pipelined.insert(loop);
      if (use.is("unroll") && !use.source.has("off") && loop)
        unrolled.insert(loop);
      if (use.is("allocation") && use.source.word("type") == "function")
        limited.insert(plainFunctionName(use.source.word("instances")));
      node.isInstantiated |= use.is("function_instantiate");
    }
    const auto isUnrolled = [&](const llvm::Loop *loop) {
      bool isInPipeline = pipelined.contains(nullptr);
      for (const llvm::Loop *outer = loop->getParentLoop(); outer; outer = outer->getParentLoop())
        isInPipeline |= pipelined.contains(outer);
      return isInPipeline || unrolled.contains(loop);
    };
    node.hasLoop = !llvm::all_of(loops.getLoopsInPreorder(), isUnrolled);

    for (llvm::BasicBlock &block : function) {
      Site site{.place = pipelined.contains(nullptr) ? Site::Place::Pipelined : Site::Place::Plain};
      for (const llvm::Loop *loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop()) {
        site.isInLoop = true;
        site.isUnrolled |= isUnrolled(loop);
        site.place = std::max(site.place, pipelined.contains(loop)  ? Site::Place::Pipelined
                                          : unrolled.contains(loop) ? Site::Place::Unrolled
                                                                    : Site::Place::Plain);
      }
      surveyBlock(block, site, node);
    }
    active.erase(&function);
    node.mustBeInlined |= recursive.contains(&function);
    nodes[&function] = std::move(node);
  }

  void surveyBlock(llvm::BasicBlock &block, const Site &place, Node &node) {
    const double copies = place.isUnrolled ? unrolledCopies : 1;
    bool startsTask = false;
    for (llvm::Instruction &instruction : block) {
      const auto marker = markerOf(instruction);
      node.size += marker ? 0 : 1;
      node.area += copies * areaOf(instruction);
      node.mustBeInlined |= marker == Marker::Forever;
      startsTask = marker == Marker::BeginTask || (startsTask && marker != Marker::End);
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      // An `hls::task` gives its marker a second argument.
      node.mustBeInlined |= marker == Marker::BeginTask && call->arg_size() > 1;
      llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || callee->isDeclaration() || program.isLibrary(*callee))
        continue;
      if (active.contains(callee) || active.size() > mostNested) {
        recursive.insert_range(active);
        continue;
      }
      survey(*callee);
      Site &site = node.sites.emplace_back(place);
      site.call = call;
      site.place = startsTask ? Site::Place::Task : site.place;
      const Node &inner = calleeOf(site);
      node.size += inner.size;
      node.area += copies * inner.area;
      node.hasLoop |= inner.hasLoop && site.place != Site::Place::Pipelined;
      node.mustBeInlined |= inner.mustBeInlined;
    }
  }

  /// A call is no part of a pipeline, so one that has no loop stays only outside all loops.
  static bool mayStay(const Site &site, const Node &callee, bool isInLoop) {
    if (callee.callee.isLimited)
      return site.place <= Site::Place::Unrolled;
    return site.place == Site::Place::Plain && (callee.hasLoop || callee.isHuge || !isInLoop);
  }

  /// Chooses among the functions that `root` calls in sequence.
  void chooseIn(llvm::Function &root) {
    struct Tally {
      /// The calls that reach it, and the copies that they leave if each kept caller is built once.
      double calls = 0;
      double copies = 0;
      std::vector<std::pair<Site *, bool>> sites;
    };
    llvm::DenseMap<const llvm::Function *, Tally> tallies;
    for (auto &[function, node] : llvm::reverse(nodes)) {
      const Tally tally = function == &root ? Tally{1, 1} : tallies.lookup(function);
      if (tally.calls == 0)
        continue;
      const bool isFree = !node.isInline && tally.copies >= 2;
      node.isHuge |= isFree && node.size >= leastSize && tally.calls * node.size >= mostCopied;
      const bool isLarge = isFree && node.hasLoop && node.area >= leastArea;
      const bool isAsked = (node.callee.pragma || node.callee.isLimited) && tally.calls >= 2;
      const bool isAlone = node.callee.pragma && node.hasLoop;
      node.callee.staysAlone = isAlone && lifting.keptCalls == KeptCalls::Large;
      bool isKept = false;
      bool isInLoop = false;
      for (const auto &[site, isRepeated] : tally.sites) {
        isInLoop |= isRepeated;
        if (node.mustBeInlined || !mayStay(*site, node, isRepeated))
          continue;
        const bool isNeeded = isAsked || node.isHuge;
        if (!isNeeded && (isLarge || isAlone))
          node.callee.candidate = program.locate(*site->call);
        isKept |= site->isMarked |= lifting.keptCalls == KeptCalls::Large
                                        ? isNeeded || isLarge || isAlone
                                        : isNeeded && lifting.keptCalls != KeptCalls::None;
      }
      node.isKept |= isKept;
      for (Site &site : node.sites) {
        if (site.place >
            (calleeOf(site).callee.isLimited ? Site::Place::Unrolled : Site::Place::Plain))
          continue;
        const double times = site.isUnrolled ? unrolledCopies : 1;
        Tally &inner = tallies[site.call->getCalledFunction()];
        inner.calls += tally.calls * times;
        inner.copies += (isKept ? 1 : tally.copies) * times;
        inner.sites.emplace_back(&site, isInLoop || site.isInLoop);
      }
    }
  }

  void record() {
    llvm::DenseMap<const llvm::Function *, double> inlined;
    llvm::DenseMap<const llvm::Function *, double> built = {{&lifting.top, 1}};
    llvm::DenseMap<const llvm::Function *, unsigned> indices;
    for (auto &[function, node] : llvm::reverse(nodes)) {
      const double copies =
          inlined.lookup(function) + built.lookup(function) + (node.isKept ? 1 : 0);
      for (const Site &site : node.sites)
        if (!site.isMarked)
          (site.place == Site::Place::Task ? built : inlined)[site.call->getCalledFunction()] +=
              copies * (site.isUnrolled ? mostRecordedCopies : 1);
      Callee &callee = node.callee;
      if (!node.isKept && !callee.pragma && !callee.isLimited && !callee.candidate)
        continue;
      callee.copies = static_cast<unsigned>(
          std::min(inlined.lookup(function), callee.isLimited ? mostRecordedCopies : 2));
      indices[function] = lifting.callees.size();
      lifting.callees.push_back(callee);
      if (node.isKept)
        function->addFnAttr(keptAttribute);
    }
    for (auto &[function, node] : nodes)
      for (const Site &site : node.sites)
        if (site.isMarked)
          mark(*site.call, indices.at(site.call->getCalledFunction()), calleeOf(site));
  }

  static void mark(llvm::CallInst &call, unsigned index, const Node &callee) {
    llvm::IRBuilder<> builder(&call);
    llvm::SmallVector<llvm::Value *> objects = {builder.getInt32(index)};
    for (llvm::Use &argument : call.args()) {
      const bool isPointer = argument->getType()->isPointerTy();
      objects.push_back(isPointer ? argument.get()
                                  : llvm::ConstantPointerNull::get(builder.getPtrTy()));
      if (!callee.isInstantiated && isScalar(*argument))
        argument = createMarker(builder, Marker::Argument, argument->getType(),
                                {argument, objects.front(), builder.getInt32(objects.size())});
    }
    llvm::Value *begin = createMarker(builder, Marker::BeginCall, builder.getInt32Ty(), objects);
    builder.SetInsertPoint(call.getNextNode());
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    if (isScalar(call)) {
      llvm::CallInst *result = createMarker(builder, Marker::Result, call.getType(), &call);
      call.replaceUsesWithIf(result, [&](llvm::Use &use) { return use.getUser() != result; });
    }
    createMarker(builder, Marker::EndCall, nullptr, begin);
  }

  static bool isScalar(const llvm::Value &value) {
    return value.getType()->isIntegerTy() || value.getType()->isFloatTy() ||
           value.getType()->isDoubleTy();
  }

  static constexpr size_t mostNested = 256;

  Lifting &lifting;
  const Program &program;
  /// Callees come before their callers.
  llvm::MapVector<llvm::Function *, Node> nodes;
  llvm::DenseSet<llvm::Function *> active;
  llvm::DenseSet<llvm::Function *> recursive;
  llvm::StringSet<> limited;
};

/// Sends each scalar of an object into the call and out again, and leaves it as it was between.
void passByValue(llvm::CallInst &begin, llvm::CallInst &end, unsigned place,
                 llvm::AllocaInst &object, const Shape &shape) {
  llvm::IRBuilder<> before(&begin);
  llvm::IRBuilder<> after(&end);
  for (const auto &[index, leaf] : llvm::enumerate(leavesOf(shape))) {
    llvm::Value *value = loadLeaf(before, &object, leaf);
    storeLeaf(before, &object, leaf,
              createMarker(
                  before, Marker::Argument, value->getType(),
                  {value, begin.getArgOperand(0), before.getInt32((place * UINT16_MAX) + index)}));
    storeLeaf(
        after, &object, leaf,
        createMarker(after, Marker::Result, value->getType(), loadLeaf(after, &object, leaf)));
  }
}

/// An array stays in memory, however small, so that each call reaches it in the same way.
bool passObjects(Lifting &lifting, llvm::CallInst &begin) {
  constexpr uint64_t mostScalars = 64;
  bool changed = false;
  llvm::SmallPtrSet<llvm::Value *, 4> seen;
  for (llvm::Use &argument : llvm::drop_begin(begin.args())) {
    if (llvm::isa<llvm::ConstantPointerNull>(argument))
      continue;
    auto *object = dyn_cast<llvm::AllocaInst>(placeOf(argument, begin.getDataLayout()).root);
    argument = llvm::Constant::getNullValue(argument->getType());
    changed = true;
    const Shape *shape = object ? lifting.program.shapeOf(*object) : nullptr;
    if (!shape || !begin.hasOneUse() || !seen.insert(object).second ||
        shape->contains(Shape::Kind::Pointer) || shape->contains(Shape::Kind::Stream))
      continue;
    llvm::IRBuilder<> builder(&begin);
    if (shape->contains(Shape::Kind::Array))
      createMarker(builder, Marker::Keep, nullptr, object);
    else if (shape->leaves() <= mostScalars)
      passByValue(begin, *llvm::cast<llvm::CallInst>(begin.user_back()), argument.getOperandNo(),
                  *object, *shape);
  }
  return changed;
}

void replace(llvm::CallInst &marker, llvm::Value *value) {
  marker.replaceAllUsesWith(value);
  marker.eraseFromParent();
}

bool freeConstants(llvm::Function &top) {
  std::map<std::pair<int64_t, int64_t>, std::vector<llvm::CallInst *>> parameters;
  for (llvm::CallInst *marker : findMarkers(top, Marker::Argument))
    parameters[{constantArgument(*marker, 1), constantArgument(*marker, 2)}].push_back(marker);
  bool changed = false;
  // Callers come first, so what they free reaches their callees at once.
  for (const auto &[parameter, markers] : parameters) {
    llvm::Value *first = markers.front()->getArgOperand(0);
    if (!llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(first) ||
        llvm::any_of(markers,
                     [&](llvm::CallInst *each) { return each->getArgOperand(0) != first; }))
      continue;
    for (llvm::CallInst *marker : markers)
      replace(*marker, first);
    changed = true;
  }
  return changed;
}

} // namespace

void noteInlinePragmas(Lifting &lifting) {
  for (llvm::Function &function : lifting.module())
    if (!function.isDeclaration() && !lifting.program.isLibrary(function))
      for (llvm::CallInst *marker : findMarkers(function, Marker::Pragma))
        if (const PragmaUse use(lifting.program, *marker); use.is("inline"))
          function.addFnAttr(inlineAttribute,
                             use.source.has("off") && !use.source.has("recursive")
                                 ? std::to_string(constantArgument(*marker, PragmaId))
                                 : "");
}

void markCalls(Lifting &lifting) { CallMarker(lifting).run(); }

void claimLocals(llvm::Function &function) {
  if (!function.hasFnAttribute(keptAttribute))
    return;
  llvm::LLVMContext &context = function.getContext();
  for (llvm::Instruction &local : function.getEntryBlock())
    if (llvm::isa<llvm::AllocaInst>(local) && !local.hasMetadata(ownerTag))
      local.setMetadata(
          ownerTag, llvm::MDNode::get(context, llvm::MDString::get(context, function.getName())));
}

std::string ownerOf(const llvm::AllocaInst &local) {
  const llvm::MDNode *node = local.getMetadata(ownerTag);
  return node ? llvm::cast<llvm::MDString>(node->getOperand(0))->getString().str() : "";
}

bool settleArguments(Lifting &lifting) {
  const std::vector<llvm::CallInst *> calls = findMarkers(lifting.top, Marker::BeginCall);
  if (calls.empty())
    return false;
  bool changed = false;
  for (llvm::CallInst *begin : calls)
    changed |= passObjects(lifting, *begin);
  // What the function leaves unchanged is still what its caller knew it to be.
  for (llvm::CallInst *result : findMarkers(lifting.top, Marker::Result)) {
    llvm::Value *value = result->getArgOperand(0);
    if (markerOf(*value) == Marker::Argument)
      value = llvm::cast<llvm::CallInst>(value)->getArgOperand(0);
    else if (!llvm::isa<llvm::Constant>(value))
      continue;
    replace(*result, value);
    changed = true;
  }
  return freeConstants(lifting.top) || changed;
}

} // namespace weir::frontend
