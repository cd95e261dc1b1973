#pragma once

#include "Frontend/Program.h"
#include "TableScanner.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

namespace weir::frontend {

/// Begins the names of the variables that instantiate templates named as top functions.
inline constexpr llvm::StringLiteral topVariablePrefix = "__weir_top_";

/// One translation unit on its way to IR.
struct Unit {
  Program &program;
  llvm::ArrayRef<std::string> tops;
  TableScanner &scanner;
  /// No other unit can call its functions, so code is needed only for what a top reaches.
  bool isAlone = false;

  std::unique_ptr<llvm::Module> module;
  /// Exceptions must not pass through Clang, so a refusal waits here.
  std::optional<Diagnostic> problem;
};

/// Generates `unit.module`, and records in the program what the IR will not say.
std::unique_ptr<clang::ASTConsumer> createConsumer(clang::CompilerInstance &compiler, Unit &unit);

} // namespace weir::frontend
