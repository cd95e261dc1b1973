#pragma once

#include "weir/Graph/Op.h"

#include <llvm/IR/Instructions.h>

namespace weir::frontend {

/// The graph's opcode for an instruction or call that has an exact counterpart.
std::optional<Opcode> opcodeOf(const llvm::Instruction &instruction);

/// Structs, arrays and vectors are integers that hold their bytes.
Type typeOf(llvm::Type *type, const llvm::DataLayout &layout);

/// The bit at which a member of such an integer starts.
unsigned bitOffsetOf(llvm::Type *aggregate, llvm::ArrayRef<unsigned> path,
                     const llvm::DataLayout &layout);

/// Writes the bytes of `constant` over zeros. `addressOf` gives those of pointers.
void writeBytes(const llvm::Constant &constant, uint8_t *bytes, const llvm::DataLayout &layout,
                llvm::function_ref<uint64_t(const llvm::Constant &)> addressOf);

llvm::APInt readBits(const uint8_t *bytes, unsigned bits);

} // namespace weir::frontend
