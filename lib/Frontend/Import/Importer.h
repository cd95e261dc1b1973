#pragma once

#include "Accesses.h"
#include "Frontend/Prepare/LoopAnalyses.h"
#include "Frontend/Prepare/StoredPointers.h"
#include "LoopPlan.h"
#include "Tasks.h"

#include <llvm/IR/IntrinsicInst.h>

namespace weir::frontend {

/// Builds the graph of the flattened top function. Branches become predicates and selects.
class Importer : LoopAnalyses {
public:
  /// `words` holds the packed element of each port.
  Importer(Lifting &owner, Kernel &target, Objects &known, llvm::ArrayRef<const Shape *> words);

  void run();

  /// The graph's loop that a block of the IR is directly in, or null.
  const Loop *loopAround(const llvm::BasicBlock &block) const;
  const llvm::LoopInfo &irLoops() const { return loops; }
  /// Null if no operation stands for it.
  Op *importedAs(const llvm::Value &value) const { return values.lookup(&value); }
  bool isReadBySource(const Memory &memory) const { return accesses.isReadBySource(memory); }

  std::vector<Span> spans;
  /// The operations that stand for the values of each scalar variable.
  llvm::DenseMap<const llvm::DILocalVariable *, llvm::SmallVector<Op *, 2>> versions;
  /// Whether it starts an `hls::task`.
  bool hasFreeTasks = false;
  /// Loops that stand for `memcpy` and the like.
  llvm::DenseSet<const LoopInfo *> generatedLoops;

private:
  using Edge = std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>;

  /// A block, or a whole inner loop, in the acyclic body of a loop or of the function.
  struct Node {
    llvm::BasicBlock *block = nullptr;
    const Node *dominator = nullptr;
    /// When it runs, given that its dominator does; and given that the body does.
    Op *local = nullptr;
    Op *predicate = nullptr;
    /// It ends within a call that stays one, whose own condition `predicate` leaves out.
    bool isInCall = false;
    /// The furthest position that it leads to; past the end if it can leave the body.
    size_t reach = 0;
    /// The first is the one that is taken when no other is.
    llvm::SmallVector<llvm::Loop::Edge, 2> exits;
  };

  struct Level {
    llvm::Loop *loop = nullptr;
    std::vector<Node> nodes;
    llvm::DenseMap<const llvm::BasicBlock *, size_t> positions;
  };

  /// How a pointer crosses iterations: as one of `bases`, and a distance from it in `unit`s.
  struct PointerCoding {
    Pointer bases;
    int64_t unit = 1;
    bool onlyRises = true;
  };

  /// A value of the IR that the loop's variables hold.
  struct Carry {
    llvm::Value *value = nullptr;
    PointerCoding coding;
    llvm::SmallVector<Op *, 2> variables;
  };

  // ImportControl.cpp
  void orderBlocks();
  Level importLevel(llvm::Loop *loop);
  void enter(Level &level, size_t position);
  const Node *nodeOf(const Level &level, const llvm::BasicBlock *block) const;
  /// When `edge` is taken, given that `from`, which dominates it, runs.
  Op *takenAfter(const Level &level, const Node *from, Edge edge);
  void importBlock(const Node &node);
  template <class Value>
  std::optional<Value> choiceOf(const Node &node, llvm::PHINode &phi,
                                llvm::function_ref<Value(llvm::Value *)> import,
                                llvm::function_ref<Value(Op *, Value, Value)> select);
  void importPhi(const Node &node, llvm::PHINode &phi);
  void importBranch(llvm::Instruction &end);
  void applyNames(const llvm::Instruction &instruction);

  // ImportLoops.cpp
  void importLoop(llvm::Loop &source);
  LoopInfo &describeLoop(llvm::Loop &source);
  void bindInduction(llvm::Loop &source, llvm::PHINode &phi, Op *iteration);
  void nameIndex(llvm::Loop &source, Loop &loop);
  Carry beginCarry(llvm::Loop &source, llvm::Value &value, llvm::Value *initial);
  void addVariables(Loop &loop, Carry &carry);
  Op *closeLoop(llvm::Loop &source, Loop &loop, const Level &level);
  void setNext(const Carry &carry, llvm::Value &next);
  void bindCarried(const Carry &carry, bool isAfterLoop);
  std::vector<Carry> carryResults(llvm::Loop &source, Loop &loop, llvm::ArrayRef<Carry> phis);
  void finishTest(llvm::Loop &source, const Loop &loop, llvm::ArrayRef<Carry> phis,
                  llvm::ArrayRef<Carry> results, Op *leftEarly);

  // ImportPointers.cpp
  Pointer pointerOf(llvm::Value *value);
  Pointer advance(llvm::GEPOperator &step);
  PointerCoding codingOf(const llvm::Loop &loop, llvm::Value &pointer);
  llvm::SmallVector<Op *, 2> encode(const PointerCoding &coding, const Pointer &pointer);
  Pointer decode(const PointerCoding &coding, llvm::ArrayRef<Op *> parts);
  Pointer loadPointer(llvm::LoadInst &load);
  /// A number that `loadPointer` can turn back into `pointer`.
  Op *addressOf(const Pointer &pointer);
  /// The same, but the true address where the kernel has been given that.
  Op *busAddressOf(const Pointer &pointer);
  Op *comparePointers(llvm::ICmpInst &comparison);

  // ImportValues.cpp
  Op *valueOf(llvm::Value *value);
  Type typeOf(const llvm::Value &value) const;
  void importInstruction(llvm::Instruction &instruction);
  void importPointer(llvm::Instruction &instruction);
  Op *importValue(llvm::Instruction &instruction);
  Op *importChoice(llvm::Instruction &instruction);
  Op *importMember(llvm::Instruction &instruction);
  Op *compareIntegers(llvm::CmpInst::Predicate relation, Op *a, Op *b);
  Op *compareFloats(llvm::CmpInst::Predicate relation, Op *a, Op *b);

  // ImportCalls.cpp
  void promiseInputRanges();
  Op *importCall(llvm::CallInst &call);
  Op *importMarker(llvm::CallInst &call, Marker marker);
  Op *importRange(llvm::CallInst &call, bool isRead);
  Op *importTransfer(llvm::CallInst &call, Marker marker);
  Op *packLeaves(const Shape &word, llvm::User::op_range leaves);
  void importPrint(llvm::CallInst &call);
  void addEffect(Opcode opcode, llvm::ArrayRef<Op *> operands, llvm::StringRef text);
  void closeSpan();
  Op *importCallMarker(llvm::CallInst &call, Marker marker);
  [[noreturn]] void refuseRecursion(llvm::CallInst &call);
  [[noreturn]] void refuseCall(llvm::CallInst &call);
  [[noreturn]] void refuse(std::string name, std::string message, std::string remedy) const;

  Lifting &lifting;
  Program &program;
  Kernel &kernel;
  Objects &objects;
  llvm::ArrayRef<const Shape *> portWords;
  const llvm::DataLayout &layout;
  Builder build;
  Accesses accesses;

  StoredPointers storedPointers{lifting.top};
  LoopPlans plans;
  /// The nodes of each level, in an order in which all edges lead forward.
  llvm::DenseMap<const llvm::Loop *, std::vector<llvm::BasicBlock *>> blocksOf;

  const llvm::Instruction *current = nullptr;
  Op *predicate = nullptr;
  const Region *region = nullptr;
  llvm::DenseMap<const llvm::Value *, Op *> values;
  llvm::DenseMap<const llvm::Value *, Pointer> pointers;
  /// For the words that `Input` and `Read` markers give: where their leaves are.
  llvm::DenseMap<const llvm::Value *, std::vector<Leaf>> wordLeaves;
  /// When an edge is taken, given that its node runs.
  llvm::DenseMap<Edge, Op *> conditions;
  llvm::DenseMap<const llvm::Loop *, const Loop *> imported;
  llvm::DenseSet<const llvm::Value *> uncheckedInputs;
  std::vector<Span> openSpans;
  UniqueNames loopNames;
};

/// The first port of the top function's argument `index`.
Port &portAt(Kernel &kernel, size_t index);

/// The operations that one of LLVM's intrinsics stands for; null if it has none.
Op *expandIntrinsic(Builder &build, llvm::IntrinsicInst &call, llvm::ArrayRef<Op *> operands);
Op *reverseBits(Builder &build, Op *value);

} // namespace weir::frontend
