#pragma once

#include "AstTypes.h"
#include "TableScanner.h"

#include <clang/AST/Expr.h>

namespace weir::frontend {

/// Makes a class be passed by address. The ABI would pack a small one into an integer.
void keepMembersApart(clang::QualType type);

/// Reads function bodies before code is generated for them. It records variables and loops in
/// the program, and changes the AST so that the IR will refer to those records.
class Annotator {
public:
  Annotator(Program &target, AstTypes &source, const std::vector<ScannedTable> &scanned)
      : program(target), types(source), tables(scanned) {}

  void annotate(clang::FunctionDecl &function);
  /// Returns the variable's index in the program.
  unsigned annotate(clang::VarDecl &variable);
  /// Records a variable without changing its declaration.
  unsigned describe(const clang::VarDecl &declared);
  /// If the scanner read its initialiser, moves the values to its record.
  void takeTable(clang::VarDecl &variable);
  /// The same if `weir::loadNpy` initialises it.
  void takeNpy(clang::VarDecl &variable);

private:
  bool holdsOnlyNumbers(clang::QualType type, FixedFormats &formats);
  const Shape *referentOf(clang::QualType type);
  void visit(clang::Stmt *statement, std::optional<unsigned> loop);
  unsigned recordLoop(const clang::Stmt &loop);
  void resolvePragma(clang::CallExpr &marker, std::optional<unsigned> loop);
  clang::Expr *literal(int64_t value, clang::SourceLocation where) const;

  Program &program;
  AstTypes &types;
  const std::vector<ScannedTable> &tables;
  /// A label that waits for its loop.
  std::string label;
  unsigned depth = 0;
  unsigned loopDepth = 0;
  llvm::DenseMap<const clang::VarDecl *, unsigned> variables;
  llvm::DenseSet<const clang::VarDecl *> annotated;
  /// Instances of a template share the statements that do not depend on its arguments.
  llvm::DenseSet<const clang::Stmt *> visited;
};

} // namespace weir::frontend
