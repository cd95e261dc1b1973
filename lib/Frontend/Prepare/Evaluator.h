#pragma once

#include "Markers.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/TargetLibraryInfo.h>

namespace weir::frontend {

/// Runs IR at compile time. LLVM's own evaluator stops at loops.
class Evaluator {
public:
  /// Thrown where a value is needed that only the running kernel will have.
  struct Stuck {
    const llvm::Instruction *instruction = nullptr;
  };

  Evaluator(Program &owner, const llvm::Module &module, uint64_t maxSteps);

  /// Whether mutable globals still hold their initial values.
  bool isStartUp = false;
  /// Says so of one global.
  void assumeInitial(llvm::GlobalVariable &global);

  void call(llvm::Function &function);
  /// Runs one instruction whose operands are constants.
  void execute(llvm::Instruction &instruction);
  /// Enters `block` from `from`, and goes on while `isInside`. Returns the edge that it left by.
  std::pair<llvm::BasicBlock *, llvm::BasicBlock *>
  runFrom(llvm::BasicBlock *from, llvm::BasicBlock *block,
          llvm::function_ref<bool(llvm::BasicBlock *)> isInside);

  /// The last value of an instruction that `execute` or `runFrom` ran, or null.
  llvm::Constant *resultOf(llvm::Instruction &instruction);
  /// The globals, and the allocas of that function, that were stored to.
  std::vector<llvm::Value *> writtenObjects() const;
  llvm::Constant *contentsOf(llvm::Value &object);

private:
  using Frame = llvm::DenseMap<const llvm::Value *, llvm::APInt>;

  /// An address is the index of a block times 2^32, plus an offset.
  struct Block {
    llvm::Value *object = nullptr;
    std::vector<uint8_t> bytes;
    /// Empty if all bytes are known.
    llvm::BitVector unknown;
    bool isWritten = false;
  };

  uint64_t addressOf(const llvm::Value &object);
  uint64_t allocate(Block block);
  Block &blockAt(uint64_t address, uint64_t size);
  llvm::APInt load(uint64_t address, unsigned bits);
  void store(uint64_t address, const llvm::APInt &value);
  void move(uint64_t to, uint64_t from, uint64_t size);

  llvm::APInt valueOf(const llvm::Value *value);
  llvm::Constant *toConstant(const llvm::APInt &value, llvm::Type *type);
  llvm::BasicBlock *runBlock(llvm::BasicBlock *from, llvm::BasicBlock &block);
  llvm::APInt compute(llvm::Instruction &instruction);
  llvm::APInt computeAddress(const llvm::User &step);
  llvm::APInt computeCall(llvm::CallInst &call);
  llvm::APInt computeMarker(llvm::CallInst &call, Marker marker);
  llvm::APInt fold(llvm::Instruction &instruction);
  llvm::APInt invoke(llvm::Function &function, llvm::ArrayRef<llvm::APInt> arguments);
  [[noreturn]] void giveUp() const { throw Stuck{current}; }

  Program &program;
  const llvm::DataLayout &layout;
  llvm::TargetLibraryInfoImpl libraryTable;
  llvm::TargetLibraryInfo library;
  uint64_t stepsLeft;
  const llvm::Instruction *current = nullptr;
  std::deque<Frame> frames = std::deque<Frame>(1);
  /// The first is null.
  std::deque<Block> blocks = std::deque<Block>(1);
  std::vector<uint64_t> freeBlocks;
  /// The blocks of the allocas of all active calls.
  std::vector<uint64_t> stack;
  llvm::DenseMap<const llvm::Value *, uint64_t> addresses;
};

} // namespace weir::frontend
